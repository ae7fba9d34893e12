"""Settings and a snapshot in, the objects to declare out."""

from collections.abc import Iterator, Sequence

from efa_stack.core import daemons, objects, placement, text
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

_WORKLOAD_SETTINGS = {"tolerations", "image_pull_secrets", "vfio_token", "labeler", "daemon", "device_plugin"}


def plan(settings: FecSettings, snapshot: Snapshot, assignments: Sequence[Assignment]) -> Plan:
    specs = {entry.node.name: entry.spec for entry in assignments if entry.needs_write}
    # A config that we have once written stays in the plan, so a node that is away or faulty shows no delete.
    patches = [
        patch(settings, config, specs.get(name), after=(SURVEY,))
        for name, config in sorted(snapshot.inventory.configs.items())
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
        for_daemon.append(Declared("crd", node_config.crd(), retain=bool(snapshot.other_use_of_the_crd)))
    for_plugin = Declared("plugin-config", manifests.plugin_config(settings))
    declared = [
        *daemons.declare("labeler", manifests.labeler(settings), *for_labeler),
        *daemons.declare("daemon", manifests.daemon(settings, snapshot.platform), *for_daemon),
        *daemons.declare("plugin", manifests.plugin(settings, snapshot.platform), for_plugin),
    ]
    return list({step.key: step for step in declared}.values())


def _warnings(settings: FecSettings, snapshot: Snapshot, assignments: Sequence[Assignment]) -> Iterator[str]:
    if misfits := [f"{entry.node.name}: {entry.misfits[0]}" for entry in assignments if entry.misfits]:
        yield f"A policy does not suit {text.count(len(misfits), 'node')}, left unchanged. {text.some(misfits)}."
    if ties := [f"on {entry.node.name} {entry.ties[0]}" for entry in assignments if entry.ties and entry.needs_write]:
        yield f"Policies have the same priority: {text.some(ties)}."

    selected = [node for node in snapshot.inventory.nodes if node.has(settings.node_selector)]
    configs = [snapshot.inventory.configs.get(node.name) for node in selected]
    has_daemon = manifests.DAEMON in snapshot.daemon_sets or snapshot.upstream.namespaces
    if settings.policies and not (has_daemon and all(config and config.condition for config in configs)):
        draining = [policy.name for policy in settings.policies if not policy.drain_skip]
        yield "Some nodes have not listed their cards yet. This run configures each that does" + (
            f", and drains it first for policy {text.some(draining)}." if draining else ", with no drain."
        )
    ignored = settings.model_dump(include=_WORKLOAD_SETTINGS, exclude_defaults=True)
    if ignored and snapshot.upstream.namespaces:
        yield f"{KEY}: sriov-fec-operator runs the workloads, so these have no effect: {', '.join(ignored)}."
    if not snapshot.upstream.namespaces:
        loss = "its FEC plugin, and the daemon that keeps a vfio-pci card working"
        yield from placement.eviction_warnings(KEY, settings.tolerations, loss=loss)
