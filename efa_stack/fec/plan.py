"""Settings and a snapshot in, the objects to declare out."""

from collections.abc import Iterator, Sequence

from efa_stack.core import daemons, objects, text
from efa_stack.core import manifests as shared
from efa_stack.core.objects import Api, Json
from efa_stack.core.plan import Declared, Plan
from efa_stack.fec import manifests, node_config
from efa_stack.fec.matching import Assignment
from efa_stack.fec.node_config import NodeConfig
from efa_stack.fec.settings import KEY, FecSettings
from efa_stack.fec.state import Snapshot

SURVEY = "survey"
"""The gate after the workloads, which waits for each node's list of cards."""
DAEMON = "daemon"

_WORKLOAD_SETTINGS = {"tolerations", "image_pull_secrets", "vfio_token", "labeler", "daemon", "device_plugin"}


def plan(settings: FecSettings, snapshot: Snapshot, assignments: Sequence[Assignment]) -> Plan:
    specs = {each.node.name: each.spec for each in assignments if each.needs_write}
    # A config that we have once written stays in the plan, so a node that is away or faulty shows no delete.
    patches = [
        patch(settings, config, specs.get(name), after=(SURVEY,))
        for name, config in sorted(snapshot.fleet.configs.items())
        if name in specs or config.replaced
    ]
    workloads = [] if snapshot.upstream.namespaces else _workloads(settings, snapshot)
    return Plan((*workloads, *patches), tuple(_warnings(settings, snapshot, assignments)))


def patch(settings: FecSettings, config: NodeConfig, spec: Json | None, after: tuple[str, ...] = ()) -> Declared:
    # Retained, because the API server refuses to let the only owner of a required field give it up.
    return Declared(f"node-{config.name}", config.patch(settings.namespace, spec), after, patch=True, retain=True)


def _workloads(settings: FecSettings, snapshot: Snapshot) -> list[Declared]:
    def grant(key: str, role: Api, binding: Api, account: str, rules: Sequence[Json]) -> list[Declared]:
        bound = shared.binding(binding, account, settings.namespace, role_kind=role.kind, role=account, account=account)
        return [
            Declared(key, shared.new(role, account, settings.namespace, rules=list(rules))),
            Declared(f"{key}-binding", bound, after=(key,)),
        ]

    cluster_wide = (objects.CLUSTER_ROLES, objects.CLUSTER_ROLE_BINDINGS)
    accelerators = Declared("accelerators", manifests.accelerators(settings))
    for_labeler = [accelerators, *grant("labeler-role", *cluster_wide, manifests.LABELER, manifests.LABELER_RULES)]
    for_daemon = [
        accelerators,
        Declared("token", manifests.token(settings)),
        *grant("daemon-role", objects.ROLES, objects.ROLE_BINDINGS, manifests.DAEMON_ACCOUNT, manifests.DAEMON_RULES),
        *grant("drain-role", *cluster_wide, manifests.DAEMON_ACCOUNT, manifests.DRAIN_RULES),
    ]
    if snapshot.foreign_crd is None:
        # Deleting it deletes the node configs, which must not happen under a running daemon.
        for_daemon.append(Declared("crd", node_config.crd()))
    for_plugin = Declared("plugin-config", manifests.plugin_config(settings))
    declared = [
        *daemons.declare("labeler", manifests.labeler(settings), *for_labeler),
        *daemons.declare(DAEMON, manifests.daemon(settings, snapshot.platform), *for_daemon),
        *daemons.declare("plugin", manifests.plugin(settings, snapshot.platform), for_plugin),
    ]
    return list({step.key: step for step in declared}.values())


def _warnings(settings: FecSettings, snapshot: Snapshot, assignments: Sequence[Assignment]) -> Iterator[str]:
    if misfits := [f"{each.node.name}: {each.misfits[0]}" for each in assignments if each.misfits]:
        yield f"A policy does not suit {text.count(len(misfits), 'node')}, left unchanged. {text.some(misfits)}."
    if ties := [f"on {each.node.name} {each.ties[0]}" for each in assignments if each.ties and each.needs_write]:
        yield f"Policies have the same priority: {text.some(ties)}."

    selected = [node for node in snapshot.fleet.nodes if node.has(settings.node_selector)]
    configs = [snapshot.fleet.configs.get(node.name) for node in selected]
    if settings.policies and (snapshot.daemon_set is None or not all(each and each.condition for each in configs)):
        draining = [policy.name for policy in settings.policies if not policy.drain_skip]
        yield "Some nodes have not listed their cards yet. This run configures each that does" + (
            f", and drains it first for policy {text.some(draining)}." if draining else ", with no drain."
        )
    ignored = settings.model_dump(include=_WORKLOAD_SETTINGS, exclude_defaults=True)
    if ignored and snapshot.upstream.namespaces:
        yield f"{KEY}: sriov-fec-operator runs the workloads, so these have no effect: {', '.join(ignored)}."
