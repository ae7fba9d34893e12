"""How the pods of one job differ from each other."""

import fractions
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from efa_stack.core import text
from efa_stack.core.causes import Cause
from efa_stack.core.rollout.labels import driver_of
from efa_stack.efa import labels
from efa_stack.efa.explain.causes import PeerCause
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.members import TeamMember
from efa_stack.efa.explain.state import Observation


def findings(observed: Observation) -> Iterator[Finding]:
    workload = observed.workload
    teams: dict[str, list[TeamMember]] = {}
    for member in workload.team:
        teams.setdefault(member.team, []).append(member)
    teams.pop("", None)
    examined = {member.name for member in workload.examined}
    for team in teams.values():
        # Pods that have ended need not have run at the same time.
        for finding in _of_a_team([member for member in team if member.node], observed):
            yield finding if any(member.is_active for member in team) else finding.as_note()
        waiting = tuple(member.name for member in team if member.is_waiting and member.name not in examined)
        if waiting and not all(member.is_waiting for member in workload.examined):
            remedy = f"`efa-stack explain {workload.subject.namespace}/{waiting[0]}` says why."
            detail = "other pods of its job have no node, and NCCL starts only when all ranks are there"
            yield Finding(PeerCause.PEERS_PENDING, detail, remedy, is_fault=False, pods=waiting)


def not_checked(observed: Observation) -> Iterator[str]:
    users = [member for member in observed.workload.team if member.efa and observed.node_of(member)]
    if len({member.node for member in users}) < 2:
        return
    if unzoned := {member.node for member in users if not observed.zone_of(member)}:
        yield f"whether the peers are in one zone, as there is no zone label on {text.nodes(unzoned)}"
    if unknown := {member.node for member in users if member.is_active and not _is_driver_known(member, observed)}:
        yield f"whether the peers run one version of the EFA driver, which nothing shows for {text.nodes(unknown)}"


def _of_a_team(placed: Sequence[TeamMember], observed: Observation) -> Iterator[Finding]:
    users = [member for member in placed if member.efa or member.has_unknown_claims]
    if len(zones := _sorted_by(observed.zone_of, users)) > 1:
        remedy = "EFA traffic does not cross zones. Pin the job to one, by nodeSelector or pod affinity."
        yield _difference(PeerCause.PEERS_IN_OTHER_ZONES, "are in different zones", zones, remedy)

    running = [member for member in users if member.is_active]
    drivers = _sorted_by(lambda member: _version(member, observed), running)
    if len(drivers) < 2:
        drivers = _sorted_by(lambda member: _revision(member, observed), running)
    if len(drivers) > 1:
        remedy = f"If the job is slow or hangs, rule this out: select one value of {labels.REVISIONS.driver}."
        if not any(_revision(member, observed) for member in running):
            remedy = "`efa-stack status` says why the nodes differ."
        yield _difference(PeerCause.PEERS_ON_OTHER_DRIVERS, "run on different EFA drivers", drivers, remedy)
    elif len(kernels := _sorted_by(lambda member: _own_drivers_kernel(member, observed), running)) > 1:
        remedy = "A node's own EFA driver comes with its image. Compare /sys/module/efa/version on these nodes."
        how = "run on different kernels, and so perhaps on different EFA drivers"
        yield _difference(PeerCause.PEERS_ON_OTHER_DRIVERS, how, kernels, remedy).as_note()

    ranks = [member for member in placed if member.accelerators and not member.has_unknown_claims]
    if len(shares := _sorted_by(lambda member: str(fractions.Fraction(member.efa, member.accelerators)), ranks)) > 1:
        remedy = "Give every pod the same. NCCL fails between peers that differ in network or in devices for a GPU."
        yield _difference(PeerCause.PEERS_UNEQUAL, "differ in EFA devices for each GPU", shares, remedy)


def _version(member: TeamMember, observed: Observation) -> str:
    """Where the diagnosis knows no version it gives an image's tag, which differs by kernel for one driver."""
    node = observed.node_of(member)
    driver = str(observed.facts(node).get("driver", "")) if node else ""
    return driver if re.fullmatch(r"host|\d+(\.\d+)+", driver) else ""


def _is_driver_known(member: TeamMember, observed: Observation) -> bool:
    version = _version(member, observed)
    return version != "host" and bool(version or _revision(member, observed))


def _own_drivers_kernel(member: TeamMember, observed: Observation) -> str:
    node = observed.node_of(member)
    return node.kernel if node and not _is_driver_known(member, observed) else ""


def _revision(member: TeamMember, observed: Observation) -> str:
    node = observed.node_of(member)
    return driver_of(node.labels.get(labels.REVISIONS.revision, "")) if node else ""


def _sorted_by(key: Callable[[TeamMember], str], team: Sequence[TeamMember]) -> dict[str, list[TeamMember]]:
    """Return the largest group first. A pod of which it is not known is in none."""
    groups: dict[str, list[TeamMember]] = {}
    for member in team:
        if value := key(member):
            groups.setdefault(value, []).append(member)
    return dict(sorted(groups.items(), key=lambda entry: (-len(entry[1]), entry[0])))


def _difference(cause: Cause, how: str, groups: Mapping[str, Sequence[TeamMember]], remedy: str) -> Finding:
    """It names the pods and nodes outside the largest group."""
    listed = [f"{value} for {text.some((member.name for member in group), 2)}" for value, group in groups.items()]
    odd = [member for group in list(groups.values())[1:] for member in group]
    return Finding(
        cause,
        f"the job's pods {how}: {'; '.join(listed[: text.SAMPLE_SIZE])}",
        remedy,
        pods=tuple(member.name for member in odd),
        nodes=tuple(member.node for member in odd),
    )
