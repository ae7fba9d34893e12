"""The reads of the prerequisites. None is per node."""

import dataclasses
import time
from collections.abc import Callable, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nfd, nodes, objects, workloads
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.pods import Pod
from efa_stack.prerequisites import nfd_crds, olm, state
from efa_stack.prerequisites.olm import Offer, Operator, Package
from efa_stack.prerequisites.settings import PrerequisitesSettings
from efa_stack.prerequisites.state import NfdState, Snapshot


def read(reader: Reader, settings: PrerequisitesSettings) -> Snapshot:
    needs_kmm = settings.kmm.enabled and reader.platform.open_shift
    return Snapshot(
        platform=reader.platform,
        nfd=_nfd(reader) if settings.nfd.enabled else None,
        kmm=operator(reader, olm.KMM) if needs_kmm else None,
        read_at=time.time(),
    )


def offers(reader: Reader) -> list[Offer]:
    """Several catalogs can offer one name, and a get would return any one of them."""
    return reader.items(olm.PACKAGES, Offer.parse, namespace=olm.MARKETPLACE)


def operator(reader: Reader, package: Package) -> Operator:
    if not reader.platform.serves(olm.SUBSCRIPTIONS):
        return _with_reasons(reader, Operator(package, controller=_controller(reader, package)))
    subscriptions = _objects(reader, olm.SUBSCRIPTIONS, lambda raw: dig(raw, "spec", "name") == package.name)
    subscription = max(subscriptions, key=lambda raw: bool(dig(raw, "status", "installedCSV")), default=None)
    version = _version(reader, package, subscription)
    installed = Operator(
        package, subscription, version, None if subscription or version else _controller(reader, package)
    )
    return _with_reasons(
        reader, dataclasses.replace(installed, groups=_objects(reader, olm.GROUPS, bool, installed.namespace))
    )


def _version(reader: Reader, package: Package, subscription: Json | None) -> Json | None:
    if subscription and (name := dig(subscription, "status", "installedCSV")):
        return reader.get(olm.VERSIONS, name, subscription["metadata"]["namespace"])

    def is_the_original(raw: Json) -> bool:
        is_copy: bool = dig(raw, "status", "reason") == "Copied"
        return str(raw["metadata"]["name"]).startswith(f"{package.name}.") and not is_copy

    # An operator keeps running when its Subscription is deleted.
    return next(iter(_objects(reader, olm.VERSIONS, is_the_original, labels="!olm.copiedFrom")), None)


def _controller(reader: Reader, package: Package) -> Json | None:
    for name in package.controllers:
        for namespace in lookups.namespaces_running(reader, name):
            return reader.get(objects.DEPLOYMENTS, name, namespace)
    return None


def _with_reasons(reader: Reader, installed: Operator) -> Operator:
    if installed.is_ready or not installed.evidence:
        return installed
    plan_name = dig(installed.subscription, "status", "installPlanRef", "name")
    names = [deployment["name"] for deployment in installed.deployments] or installed.package.controllers
    prefixes = tuple(f"{name}-" for name in names)
    pods = reader.items(objects.PODS, Pod.parse, namespace=installed.namespace)
    return dataclasses.replace(
        installed,
        install_plan=reader.get(olm.INSTALL_PLANS, plan_name, installed.namespace) if plan_name else None,
        pods=[pod for pod in pods if pod.name.startswith(prefixes)],
    )


def _nfd(reader: Reader) -> NfdState:
    workers = [daemon_set for daemon_set in lookups.daemon_sets(reader) if nfd.runs(daemon_set, nfd.WORKER)]
    workers.sort(key=lambda daemon_set: not marks.owner_of(daemon_set))
    namespace = workers[0]["metadata"]["namespace"] if workers else None
    masters = _objects(reader, objects.DEPLOYMENTS, lambda raw: nfd.runs(raw, nfd.MASTER), namespace)
    nfd_state = NfdState(
        workers, next(iter(masters), None), takes_rules=bool(workers) and _has_come(reader, state.RULES)
    )
    if reader.platform.open_shift:
        its_operator = operator(reader, olm.NFD)
        nfd_state = dataclasses.replace(nfd_state, operator=its_operator, instance=_instance(reader, its_operator))
    if not (nfd_state.worker or nfd_state.master) and _may_run_unseen(reader, nfd_state):
        return dataclasses.replace(nfd_state, has_only_labels=lookups.has_labels_of_nfd(reader))
    if nfd_state.master and not workloads.has_rolled_out(nfd_state.master):
        selector = nodes.selector(dig(nfd_state.master, "spec", "selector", "matchLabels", default={}))
        pods = reader.items(
            objects.PODS, Pod.parse, namespace=nfd_state.master["metadata"]["namespace"], labels=selector
        )
        nfd_state = dataclasses.replace(nfd_state, master_pods=pods)
    if nfd_state.worker and nfd_state.is_ours:
        selector = f"!{nfd.KNOWN},{nodes.OPERATING_SYSTEM}=linux"
        unlabelled = reader.nodes(selector, keep=lambda node: node.ready, most=lookups.UNSCANNED_SAMPLE)
        nfd_state = dataclasses.replace(nfd_state, unlabelled=unlabelled)
    if nfd_state.worker and (nfd_state.unlabelled or not workloads.has_rolled_out(nfd_state.worker)):
        nfd_state = dataclasses.replace(nfd_state, worker_pods=lookups.workload_of(reader, nfd_state.worker))
    return nfd_state


def _may_run_unseen(reader: Reader, nfd_state: NfdState) -> bool:
    """Tell whether someone else has set up an NFD, of which no workload has been recognised."""
    if nfd_state.operator:
        return bool(nfd_state.operator.evidence and nfd_state.instance) and not nfd_state.is_ours
    definition = reader.get(objects.CRDS, f"{nfd_crds.RULES.plural}.{nfd_crds.RULES.group}")
    return definition is not None and not marks.owner_of(definition)


def _instance(reader: Reader, its_operator: Operator) -> Json | None:
    """It outlives its operator, and the next operator in that namespace takes it up."""
    if not (_has_come(reader, [state.INSTANCES]) if its_operator.evidence else reader.serves(state.INSTANCES)):
        return None
    return next(iter(_objects(reader, state.INSTANCES, bool, its_operator.namespace)), None)


def _has_come(reader: Reader, apis: Sequence[Api]) -> bool:
    """Tell whether any of the APIs is served. They appear in the middle of a wait, long after discovery was read."""
    return any(map(reader.serves, apis)) or any(map(reader.anew().serves, apis))


def _objects(
    reader: Reader, api: Api, keep: Callable[[Json], bool], namespace: str | None = None, *, labels: str = ""
) -> list[Json]:
    def if_kept(raw: Json) -> Json | None:
        return raw | {"kind": api.kind} if keep(raw) else None

    return reader.items(api, if_kept, namespace=namespace, labels=labels)
