"""Settings and a snapshot in, the objects to declare out."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence

from efa_stack.core import editions, objects, pools
from efa_stack.core import manifests as shared
from efa_stack.core.deployed import Deployed
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Plan
from efa_stack.numa import exporter, manifests, names, selinux, topology
from efa_stack.numa.groups import Group
from efa_stack.numa.selinux import SelinuxType
from efa_stack.numa.settings import KEY, NumaSettings
from efa_stack.numa.state import Snapshot

CRD = "crd"
# The start of the key of each of a pool's steps. Its name follows.
CONFIG, POLICY, ROLLOUT, EXPORTER = "config-", "policy-", "rollout-", "exporter-"


def plan(settings: NumaSettings, groups: Sequence[Group], snapshot: Snapshot, edition: int = editions.NEWEST) -> Plan:
    common = common_objects(settings, snapshot, edition)
    declared = [*common, *policies(settings, groups, snapshot).values()]
    gated = {group.name for group in awaited(settings, groups)}
    for group in groups:
        after = [*(step.key for step in common), CONFIG + group.name]
        if any(step.key == POLICY + group.name for step in declared):
            after.append(POLICY + group.name)
        if group.name in gated:
            after.append(ROLLOUT + group.name)
        selinux_type = group.selinux_type if group.name in gated else _type_without_waiting(group, snapshot)
        daemon_set = exporter.daemon_set(settings, group, selinux_type if snapshot.layout.has_sccs else None)
        declared.append(Declared(CONFIG + group.name, exporter.config_map(settings, group)))
        declared.append(Declared(EXPORTER + group.name, daemon_set, after=tuple(after)))
    return Plan(tuple(declared), tuple(_warnings(settings, groups, snapshot)))


def common_objects(settings: NumaSettings, snapshot: Snapshot, edition: int = editions.NEWEST) -> list[Declared]:
    namespace = settings.namespace
    declared = [
        Declared("account", shared.service_account(names.ACCOUNT, namespace)),
        Declared("role", manifests.role(namespace)),
        Declared("cluster-role", manifests.cluster_role(edition)),
        Declared("binding", manifests.binding(objects.ROLE_BINDINGS, namespace), after=("role",)),
        Declared("cluster-binding", manifests.binding(objects.CLUSTER_ROLE_BINDINGS, namespace), ("cluster-role",)),
    ]
    if snapshot.layout.has_sccs:
        declared.append(Declared("scc", manifests.scc(SelinuxType.BUILT_IN, namespace)))
        declared.append(Declared("legacy-scc", manifests.scc(SelinuxType.CUSTOM, namespace)))
        declared.append(Declared("metrics", manifests.metrics_service(namespace)))
    # One that we made stays declared when the user says to leave it: dropping it would delete it, and every topology.
    if snapshot.owns_crd or (settings.install_crd and snapshot.crd is None):
        # `destroy` runs no program, so each run decides for it.
        retain = not settings.install_crd or bool(snapshot.other_use_of_the_crd)
        declared.append(Declared(CRD, topology.crd(), keep=not settings.install_crd, retain=retain))
    return declared


def policies(settings: NumaSettings, groups: Iterable[Group], snapshot: Snapshot) -> dict[str, Declared]:
    """Return the MachineConfigs by pool. That of a paused pool is neither made, changed nor deleted."""
    by_pool = _held_policies(snapshot)
    for group in groups:
        if group.pool is None or group.paused:
            continue
        if group.selinux_type is SelinuxType.CUSTOM:
            assert snapshot.layout.release and snapshot.layout.release.version
            config = selinux.machine_config(group.pool, snapshot.layout.release.version)
            by_pool[group.name] = Declared(POLICY + group.name, config)
        elif settings.wait.ready_seconds and selinux.installs_policy(snapshot.policies.get(group.name)):
            by_pool[group.name] = Declared(POLICY + group.name, selinux.emptied(group.pool))
    return by_pool


def _held_policies(snapshot: Snapshot) -> dict[str, Declared]:
    held = [pool.name for pool in snapshot.layout.pools if pool.paused and pool.name in snapshot.policies]
    return {pool: _kept(POLICY + pool, snapshot.policies[pool]) for pool in held}


def awaited(settings: NumaSettings, groups: Iterable[Group]) -> list[Group]:
    """Return the groups whose exporter is declared only once their nodes have rebooted into the policy."""
    waits = settings.wait.ready_seconds > 0
    return [group for group in groups if waits and group.selinux_type is SelinuxType.CUSTOM and not group.paused]


def blocked(groups: Sequence[Group], snapshot: Snapshot, deployed: Deployed) -> dict[str, set[str]]:
    """Return, by DaemonSet, the nodes where its pod may not start, for another exporter or for want of the policy."""
    by_daemon_set: dict[str, set[str]] = {}
    for group in groups:
        name = names.EXPORTER + group.name
        held = {node for other in deployed.daemon_sets.keys() - {name} for node in deployed.pods(other)}
        for node in filter(group.selects, deployed.nodes):
            pool = pools.pool_of(node, snapshot.layout.pools)
            is_shared = any(other.selects(node) for other in groups if other is not group)
            if is_shared or (group.selinux_type is SelinuxType.CUSTOM and pool and pool.paused):
                held.add(node.name)
        by_daemon_set[name] = held
    return by_daemon_set


def paused(common: Iterable[Declared], configs: Mapping[str, Json], snapshot: Snapshot) -> Plan:
    """Declare again all that is live, as what is left out is deleted. `common` are the shared objects that exist."""
    present = {step.key: step for step in common}
    declared = [
        dataclasses.replace(step, keep=True, after=tuple(key for key in step.after if key in present))
        for step in present.values()
    ]
    declared += [_kept(CONFIG + pool, live) for pool, live in configs.items()]
    declared += [_kept(POLICY + pool, live) for pool, live in snapshot.policies.items()]
    keys = {step.key for step in declared}
    for pool, live in snapshot.exporters.items():
        declared.append(_kept(EXPORTER + pool, live, *present, *sorted(keys & {CONFIG + pool, POLICY + pool})))
    return Plan(tuple(declared), (f"{KEY}.paused is true, so this run changes none of the component's objects.",))


def _kept(key: str, live: Json, *after: str) -> Declared:
    metadata = {field: live["metadata"].get(field) for field in ("name", "namespace", "labels")}
    content = {field: live.get(field) for field in ("apiVersion", "kind", "spec", "data")}
    return Declared(key, objects.compact(content | {"metadata": objects.compact(metadata)}), after, keep=True)


def _type_without_waiting(group: Group, snapshot: Snapshot) -> SelinuxType:
    """A running exporter keeps its SELinux type while its pool is paused, or its nodes lack the new one."""
    live = snapshot.exporters.get(group.name)
    if live is None or group.pool is None:
        return group.selinux_type
    # An emptied MachineConfig is among the sources too.
    rendered = snapshot.layout.rendered.get(group.name)
    has_policy = rendered.has_selinux_policy if rendered else names.POLICY + group.name in group.pool.sources
    lacks_it = group.selinux_type is SelinuxType.CUSTOM and not has_policy
    return SelinuxType.of(live) if group.paused or lacks_it else group.selinux_type


def _warnings(settings: NumaSettings, groups: Sequence[Group], snapshot: Snapshot) -> Iterator[str]:
    for index, group in enumerate(settings.node_groups):
        if group.config.info_refresh_mode != "Periodic":
            yield (
                f"{KEY}.nodeGroups[{index}].config.infoRefreshMode: nothing sends the exporter events, "
                f"so it polls every {group.config.info_refresh_period}."
            )
    for index, exclude in enumerate(settings.pod_excludes):
        if not (exclude.namespace and exclude.name):
            yield f'{KEY}.podExcludes[{index}] matches no pod: it needs both namespace and name. "*" matches any.'
    needed = {group.name for group in groups if group.selinux_type is SelinuxType.CUSTOM}
    for pool in sorted(_held_policies(snapshot).keys() - needed):
        yield f"Pool {pool} is paused, so MachineConfig {names.POLICY}{pool} stays. Run again once it is unpaused."
