"""The namespaces that we make. Deleting one deletes all that is in it, so its contents decide whether it may go."""

import concurrent.futures
import dataclasses
from collections.abc import Callable, Collection, Sequence

from efa_stack.cluster import lookups, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, manifests, marks, objects, text
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.plan import Declared
from efa_stack.preflight import first_writes, ownership
from efa_stack.preflight.last_state import CLUSTER, NAMESPACE, Ref
from efa_stack.preflight.situation import Situation

PRECIOUS = (
    objects.PODS,
    objects.DAEMON_SETS,
    objects.CONFIG_MAPS,
    objects.SECRETS,
    Api("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
)
"""Running work and data. A namespace goes only if these can be seen, while other kinds count if they can."""
# Our pods and Services leave these behind, and they carry no owner by which to tell whose they are.
_BY_PRODUCTS = {"Event", "Endpoints", "Lease", "SriovFecNodeConfig"}
# What Kubernetes and OpenShift put into every namespace.
_STOCK = {
    "ServiceAccount": {"default", "builder", "deployer"},
    "ConfigMap": {"kube-root-ca.crt", "openshift-service-ca.crt"},
    "RoleBinding": {"system:deployers", "system:image-builders", "system:image-pullers"},
}
# A build's pod is a by-product, and so is the certificate that OpenShift issues for a Service such as NUMA's.
_MAKERS = ("Build", "Service")
# Of what KMM, OLM and `efa-stack verify` make for us, and of OpenShift's pull secret for each account.
_DERIVED_KEYS = (
    *("kmm.node.kubernetes.io/", "olm.copiedFrom", "efa-stack/verify"),
    *("kubernetes.io/service-account.name", "openshift.io/internal-registry-auth-token."),
)


def declare(here: Situation, name: str, live: Json | None, *, is_entitled: bool) -> Declared | None:
    """Return None for a namespace that someone else made. `is_entitled` is that of the component which needs it."""
    errors.refuse(ownership.deletion_faults(live) if live else [])
    standing = dataclasses.replace(ownership.claim(here, CLUSTER, here.stack.cluster_name), is_entitled=is_entitled)
    if live and not standing.owns(live):
        return None
    manifest = manifests.namespace(name)
    declared = first_writes.declare(NAMESPACE + name, manifest, live, owner=standing.owner, state=here.last.state)
    # `destroy` runs no program, so each run decides for it.
    return dataclasses.replace(
        standing.stamped(declared, live), retain=live is not None and _is_shared(here, name, is_entitled=is_entitled)
    )


def _is_shared(here: Situation, name: str, *, is_entitled: bool) -> bool:
    """A quick look, at the precious kinds that the user may list. It decides for a later destroy, so it may lag."""
    former = set().union(*here.last.owners.values())

    def is_ours(obj: Json) -> bool:
        mark = marks.owner_of(obj) or ""
        is_marked = mark in former or mark.startswith(here.stack.owner(""))
        return is_marked and (is_entitled or marks.state_of(obj) in ("", here.last.state))

    contents, _ = _contents(here.reader.cached(), name, PRECIOUS)
    return bool(_others(contents, is_ours))


def reason_to_keep(reader: Reader, name: str, going: Collection[Ref]) -> str:
    """Return why a namespace must not be deleted with the objects in `going`, or "" if it holds nothing else."""
    try:
        apis = reader.deletable_in_namespaces()
    except (transport.Rejected, transport.Unavailable):
        return "one of the cluster's APIs does not answer, so it may hold something of others'"
    definitions = {ref.name for ref in going if ref.kind == objects.CRDS.kind}
    apis = [api for api in apis if api.kind not in _BY_PRODUCTS and f"{api.plural}.{api.group}" not in definitions]
    contents, denied = _contents(reader, name, apis)
    names = {(ref.kind, ref.name) for ref in going if ref.namespace == name}
    if others := _others(contents, lambda obj: (obj["kind"], obj["metadata"]["name"]) in names):
        return f"it holds {text.some(others)}"
    unseen = [api.plural for api in denied if api in PRECIOUS]
    return f"this user may not list its {text.some(unseen)}" if unseen else ""


def _contents(reader: Reader, namespace: str, apis: Sequence[Api]) -> tuple[list[Json], list[Api]]:
    """Return the objects' metadata, and the kinds that may not be listed."""

    def list_kind(api: Api) -> list[Json] | None:
        # The pods of DaemonSets are many, and their DaemonSets speak for them.
        read, labels = (reader.recent, "!pod-template-generation") if api == objects.PODS else (reader.items, "")
        return lookups.if_permitted(
            lambda: read(
                api, lambda raw: raw | {"kind": api.kind}, namespace=namespace, labels=labels, metadata_only=True
            )
        )

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        listed = dict(zip(apis, pool.map(list_kind, apis), strict=True))
    contents = [obj for items in listed.values() for obj in items or ()]
    return contents, [api for api, items in listed.items() if items is None]


def _others(contents: Sequence[Json], is_ours: Callable[[Json], bool]) -> list[str]:
    """Name what is neither ours nor made for the namespace. An object whose owner is listed is judged by that."""
    uids = {obj["metadata"]["uid"] for obj in contents}

    def is_derived(obj: Json) -> bool:
        metadata = obj["metadata"]
        keys = [*dig(metadata, "labels", default={}), *dig(metadata, "annotations", default={})]
        owners = dig(metadata, "ownerReferences", default=[])
        return (
            metadata["name"] in _STOCK.get(obj["kind"], ())
            or any(key.startswith(_DERIVED_KEYS) for key in keys)
            or any(owner["uid"] in uids or owner["kind"] in _MAKERS for owner in owners)
        )

    return [f"{obj['kind']} {obj['metadata']['name']}" for obj in contents if not (is_ours(obj) or is_derived(obj))]
