"""What the cluster will have once the installs have finished, as far as the other components look."""

from collections.abc import Iterable

from efa_stack.core import kmm_apis, manifests, nfd, objects
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Release
from efa_stack.core.prerequisites import Arrival
from efa_stack.prerequisites import nfd_crds
from efa_stack.prerequisites.state import INSTANCES, RULES, Snapshot

_SERVES_THE_NEW_GROUP = (4, 19)


def expected(snapshot: Snapshot, release: Release | None, missing: Iterable[Json]) -> Arrival:
    """NFD's operator follows the cluster's release, and KMM is taken for the newest. `up` looks again afterwards.

    An operator that is there already speaks for itself. `missing` are the objects that this run makes.
    """
    apis: list[Api] = []
    expected_objects = [(objects.NAMESPACES, obj) for obj in missing if obj["kind"] == objects.NAMESPACES.kind]
    if nfd_state := snapshot.nfd:
        is_there = nfd_state.worker or (nfd_state.operator and nfd_state.operator.is_ready)
        if not (is_there and any(map(snapshot.platform.serves, RULES))):
            apis += [_rules_on_open_shift(release), INSTANCES] if nfd_state.operator else [nfd_crds.RULES]
        expected_objects.append((objects.DAEMON_SETS, running_worker()))
    # OLM makes the ClusterServiceVersion before the CRDs, and replaces those that an earlier KMM has left.
    if (kmm := snapshot.kmm) and not ((kmm.version or kmm.controller) and snapshot.platform.serves(kmm_apis.MODULES)):
        apis += kmm_apis.ALL
        expected_objects.append((objects.CRDS, module_definition()))
    return Arrival(apis, expected_objects)


def _rules_on_open_shift(release: Release | None) -> Api:
    is_old = release and release.version and release.version < _SERVES_THE_NEW_GROUP
    new_group, old_group = nfd.GROUPS
    return Api(f"{old_group if is_old else new_group}/v1alpha1", nfd.RULE_KIND, nfd_crds.RULES.plural)


def running_worker() -> Json:
    pod = {"containers": [{"name": nfd.WORKER, "image": nfd.WORKER, "command": [nfd.WORKER]}]}
    daemon_set = manifests.daemon_set(nfd.WORKER, "foreseen", selector={}, pod=pod, strategy=manifests.rolling())
    return daemon_set | {"status": {"numberReady": 1}}


def module_definition() -> Json:
    """It has only the fields by which KMM's releases are told apart."""
    loader: Json = {"properties": {"container": {"properties": {"inTreeModulesToRemove": {}}}}}
    spec = {"moduleLoader": loader, "tolerations": {}, "imageRebuildTriggerGeneration": {}, "dra": {}}
    version = {"name": "v1beta1", "schema": {"openAPIV3Schema": {"properties": {"spec": {"properties": spec}}}}}
    return manifests.new(objects.CRDS, kmm_apis.MODULE_CRD, spec={"versions": [version]})
