"""A plan as Pulumi resources, with the waits between them.

Every planned resource is registered unconditionally, outside any `apply`: one made inside is missing from a first
preview, and deleted by a run that skips the `apply`. A gate only delays a registration, or fills a leaf.
"""

import asyncio
import dataclasses
import functools
from collections.abc import Callable, Collection, Iterable
from typing import Any

import pulumi

from efa_stack.cluster import lookups
from efa_stack.core import objects, plan, report, workloads
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.engine import failures, resources, waiting
from efa_stack.engine.cluster import Cluster

RECORD = "record"
_LAST = "ready"


class Graph:
    def __init__(
        self,
        parent: pulumi.Resource,
        name: str,
        cluster: Cluster,
        steps: Iterable[plan.Declared | Gate],
        absent: Collection[str],
    ) -> None:
        """`absent` holds the keys of the objects that did not exist when the run began."""
        self._parent, self._name, self._cluster, self._absent = parent, name, cluster, absent
        self._steps = {step.key: step for step in steps}
        self._outcomes: dict[str, pulumi.Output[waiting.Outcome]] = {}
        self.resources: dict[str, pulumi.CustomResource] = {}
        for key in self._leading_to(self._steps):
            step = self._steps[key]
            if isinstance(step, Gate):
                self._outcomes[key] = self._wait(step).apply(functools.partial(self._add, step))
            else:
                self.resources[key] = self._declare(step)

    def finish(self, seconds: int, probe: Callable[[], Report]) -> pulumi.Output[waiting.Outcome]:
        """Wait after everything else. The outcome is that of the first gate that failed, if one did."""
        return self._wait(Gate(_LAST, tuple(self._steps), seconds, probe))

    def _before(self, step: plan.Declared | Gate) -> tuple[str, ...]:
        return () if step.key == RECORD else (RECORD, *step.after)

    def _leading_to(self, keys: Iterable[str]) -> list[str]:
        """Return the keys and all that come before them, each after its own predecessors."""
        order: dict[str, None] = {}

        def visit(key: str) -> None:
            if key not in order:
                for earlier in self._before(self._steps[key]):
                    visit(earlier)
                order[key] = None

        for key in keys:
            visit(key)
        return list(order)

    def _resources_before(self, step: plan.Declared | Gate) -> list[pulumi.Resource]:
        found: list[pulumi.Resource] = []
        for key in self._before(step):
            found += [self.resources[key]] if key in self.resources else self._resources_before(self._steps[key])
        return found

    def _declare(self, declared: plan.Declared) -> pulumi.CustomResource:
        namespace = declared.manifest["metadata"].get("namespace")
        depends_on: list[pulumi.Input[pulumi.Resource]] = [*self._resources_before(declared)]
        depends_on += self._cluster.namespace(namespace) if namespace else []
        for key in declared.after:
            if key in self._outcomes:
                depends_on.append(self._found(key).apply(lambda _: self.resources[RECORD]))
        return resources.declare(
            f"{self._name}-{declared.key}",
            plan.fill(declared.manifest, lambda later: self._found(later.gate).apply(later.compute)),
            self._cluster.owner(self._name),
            pulumi.ResourceOptions(
                parent=self._parent,
                provider=self._cluster.provider,
                depends_on=depends_on,
                retain_on_delete=declared.retain or None,
                ignore_changes=["*"] if declared.keep else None,
            ),
            patch=declared.patch,
        )

    def _add(self, gate: Gate, outcome: waiting.Outcome) -> pulumi.Input[waiting.Outcome]:
        if outcome.failure or gate.adds is None:
            return outcome
        late = gate.adds(outcome.report.found)
        for warning in late.warnings:
            pulumi.log.warn(warning)
        added = [dataclasses.replace(new, after=(*gate.after, *new.after)) for new in late.objects]
        # These skip the ownership check, and a run that does not get here drops them. Only for such is that harmless.
        assert all(new.patch and new.retain for new in added)
        return pulumi.Output.all(*(self._declare(new).id for new in added)).apply(lambda _: outcome)

    def _found(self, gate: str) -> pulumi.Output[Any]:
        return self._outcomes[gate].apply(lambda outcome: require(self._name, outcome).found)

    def _wait(self, gate: Gate) -> pulumi.Output[waiting.Outcome]:
        earlier = self._leading_to(self._before(gate))
        unverified = [key for key in earlier if key in self._absent]

        def probe() -> Report:
            # Pulumi believes its state, so an object that was deleted by hand is still gone after a plain `up`.
            unverified[:] = [key for key in unverified if not lookups.live(self._cluster.reader, self._manifest(key))]
            gone = [workloads.missing(objects.describe(self._manifest(key))) for key in unverified]
            return report.held("objects are missing", *gone) if gone else gate.probe()

        async def run(_: object) -> Any:
            if pulumi.runtime.is_dry_run():
                with failures.without_traceback():
                    found = await asyncio.to_thread(probe)
                # A preview never fails on these: the update that follows it may be their cure.
                if found.pending and found.problems and gate.key == _LAST:
                    pulumi.log.warn(f"{found.summary} now\n{report.listing(found.problems)}", resource=self._parent)
                return pulumi.UNKNOWN if found.pending else waiting.Outcome(found)
            show = functools.partial(pulumi.log.info, resource=self._parent, ephemeral=True)
            outcome = await waiting.wait(probe, gate.seconds, show, waiting.Clock())
            return waiting.Outcome(outcome.report) if gate.key == _LAST and not gate.seconds else outcome

        def past(gates: list[pulumi.Output[waiting.Outcome]]) -> pulumi.Output[Any]:
            # The ids of the objects behind a failed gate never come, so the gates are asked first, in order.
            if gates:
                return gates[0].apply(lambda outcome: outcome if outcome.failure else past(gates[1:]))
            # An id, unlike a URN, is unknown in a first preview and after a failed create.
            return pulumi.Output.all(*(self.resources[key].id for key in earlier if key in self.resources)).apply(run)

        return past([self._outcomes[key] for key in earlier if key in self._outcomes])

    def _manifest(self, key: str) -> objects.Json:
        step = self._steps[key]
        assert isinstance(step, plan.Declared)
        return step.manifest


def require(name: str, outcome: waiting.Outcome) -> Report:
    """Fail the run if the wait failed. The component has logged why."""
    if outcome.failure:
        raise pulumi.RunError(f"{name} is not ready. Nothing was deleted; `efa-stack status` shows each node.")
    return outcome.report
