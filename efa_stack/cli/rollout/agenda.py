"""What is left of a stack's rollouts at one moment, across its components."""

from collections.abc import Callable, Mapping

from efa_stack.core import frozen, text
from efa_stack.core.report import Problem, Report, Severity
from efa_stack.core.rollout import cordons, joint
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member


@frozen.dataclass
class Agenda:
    reports: Mapping[str, Report]
    """By component."""

    @property
    def fleets(self) -> dict[str, Fleet]:
        return {key: report.fleet for key, report in self.reports.items() if report.fleet}

    @property
    def is_done(self) -> bool:
        return not any(fleet.remaining or fleet.unproven or fleet.tidying for fleet in self.fleets.values())

    @property
    def cordoned(self) -> frozenset[str]:
        return self._names(lambda member: member.cordon is Cordon.OURS)

    @property
    def closed(self) -> frozenset[str]:
        return self._names(lambda member: member.closed)

    @property
    def unproven(self) -> set[str]:
        return {member.name for fleet in self.fleets.values() for member in fleet.unproven}

    @property
    def last_wave(self) -> set[tuple[str, str]]:
        """The nodes that it moved, each with its revision."""
        return {
            (member.name, member.revision)
            for fleet in self.fleets.values()
            for member in fleet.members
            if member.name in fleet.last_wave and member.has_moved
        }

    @property
    def troubles(self) -> list[Problem]:
        """Why the last wave's nodes do not work."""
        unproven = self.unproven
        problems = [problem for key in self.fleets for problem in self.reports[key].problems]
        return [problem for problem in problems if problem.severity > Severity.NOTE and unproven & set(problem.nodes)]

    @property
    def outlook(self) -> Severity:
        return max((problem.severity for problem in self.troubles), default=Severity.WAITING)

    def cordons(self) -> frozenset[str]:
        return cordons.choose(joint.merged(self.fleets.values()))

    def work(self) -> list[str]:
        """Say what a `pulumi up` would do now."""
        work, waves = [], joint.choose(self.fleets)
        for key, fleet in self.fleets.items():
            if wave := waves[key]:
                work.append(f"moves {key} on {text.nodes(wave)}")
            work += fleet.tidying
        return work

    def _names(self, condition: Callable[[Member], bool]) -> frozenset[str]:
        return frozenset(member.name for fleet in self.fleets.values() for member in fleet.members if condition(member))
