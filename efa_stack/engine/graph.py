"""A plan as Pulumi resources, with the waits between them.

Every planned resource is registered unconditionally, outside any `apply`: one made inside is missing from a first
preview, and deleted by a run that skips the `apply`. A gate only delays a registration, or fills a leaf.
"""

import asyncio
import dataclasses
import functools
import graphlib
from collections.abc import Callable, Sequence
from typing import Any

import pulumi

from efa_stack.cluster import lookups
from efa_stack.core import objects, plan, report, text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Gate
from efa_stack.core.report import Problem, Report, Severity
from efa_stack.engine import failures, head_start, waiting
from efa_stack.engine.session import Session
from efa_stack.preflight.components import ComponentPlan
from efa_stack.preflight.last_state import RECORD
from efa_stack.preflight.records import SOLE_OWNER

_LAST = "ready"


class Graph:
    def __init__(self, parent: pulumi.Resource, session: Session, planned: ComponentPlan) -> None:
        self._parent, self._session, self._planned = parent, session, planned
        self._objects = {declared.key: declared for declared in planned.objects}
        self._gates = {gate.key: gate for gate in planned.gates}
        self._namespaces = session.namespaces(planned)
        self._outcomes: dict[str, pulumi.Output[waiting.Outcome]] = {}
        self._head_start: head_start.HeadStart | None = None
        self.resources: dict[str, pulumi.CustomResource] = {}
        steps: dict[str, Declared | Gate] = {**self._objects, **self._gates}
        self._predecessors = {key: self._before(step) for key, step in steps.items()}
        self._order = list(graphlib.TopologicalSorter(self._predecessors).static_order())
        for key in self._order:
            if gate := self._gates.get(key):
                self._outcomes[key] = self._wait(gate).apply(functools.partial(self._add, gate))
            else:
                self.resources[key] = self._declare(self._objects[key])

    def finish(self, seconds: int, probe: Callable[[], Report]) -> pulumi.Output[waiting.Outcome]:
        """Wait after everything else. The outcome is that of the first gate that failed, if one did."""
        return self._wait(Gate(_LAST, tuple(self._order), seconds, self._with_a_head_start(probe)))

    def _with_a_head_start(self, probe: Callable[[], Report]) -> Callable[[], Report]:
        planned, preview = self._planned, self._session.stack.preview
        patches = self.resources.keys() - planned.live.keys() or any(gate.adds for gate in planned.gates)
        if not all(planned.live.values()) or (not preview and (planned.reconfigured or patches)):
            return probe
        early = self._head_start = head_start.HeadStart(probe, planned.live)

        def begin(_: object) -> None:
            # As a wait's first look does, since another wait's mirrors may lag.
            self._session.situate().reader.recheck()
            early.begin()

        self.resources[RECORD].urn.apply(begin)
        if preview:
            return early.in_a_preview
        for key, resource in self.resources.items():
            vars(resource)["metadata"].apply(functools.partial(early.note_stored, key))
        return early.in_an_update

    def _before(self, step: Declared | Gate) -> tuple[str, ...]:
        first = (RECORD, SOLE_OWNER) if SOLE_OWNER in self._gates else (RECORD,)
        return first[: first.index(step.key)] if step.key in first else (*first, *step.after)

    def _leading_to(self, keys: Sequence[str]) -> list[str]:
        """Return the keys and all that come before them, each after its own predecessors."""
        needed = set(keys)
        for key in reversed(self._order):
            if key in needed:
                needed.update(self._predecessors[key])
        return [key for key in self._order if key in needed]

    def _resources_among(self, keys: Sequence[str]) -> list[pulumi.Resource]:
        """A gate stands for the objects before it."""
        resources: list[pulumi.Resource] = []
        for key in keys:
            resources += self._resources_among(self._predecessors[key]) if key in self._gates else [self.resources[key]]
        return resources

    def _declare(self, declared: Declared) -> pulumi.CustomResource:
        before = self._before(declared)
        needs = self._resources_among(before)
        if namespace := self._namespaces.get(declared.manifest["metadata"].get("namespace")):
            needs.append(namespace)
        gates = [self._found(key) for key in before if key in self._outcomes]
        manifest = plan.fill(declared.manifest, lambda later: self._found(later.gate).apply(later.compute))
        if "roleRef" in manifest and self._session.stack.preview:
            manifest = self._without_dry_run(declared.key, manifest)
        filled = dataclasses.replace(declared, manifest=manifest)
        return self._session.declare(self._planned.request.key, filled, needs, gates)

    def _without_dry_run(self, key: str, binding: Json) -> Json:
        """Hide the role of a new binding from a preview, if that role is new too. The provider then makes no dry run.

        The server would look the role up for a user who may not bind every role, and answer 404
        (kubernetes 1.34, pkg/registry/rbac/clusterrolebinding/policybased/storage.go). An unknown input skips the
        dry run (pulumi-kubernetes 4.25, pkg/provider/provider.go, skipPreview).
        """
        live, role = self._planned.live, binding["roleRef"]
        new = [step.manifest for step in self._objects.values() if not live.get(step.key)]
        is_new = any((obj["kind"], obj["metadata"]["name"]) == (role["kind"], role["name"]) for obj in new)
        unknown = pulumi.Output.from_input(pulumi.UNKNOWN)
        return binding | {"roleRef": role | {"name": unknown}} if is_new and not live.get(key) else binding

    def _add(self, gate: Gate, outcome: waiting.Outcome) -> pulumi.Input[waiting.Outcome]:
        if outcome.failure or gate.adds is None:
            return outcome
        late = gate.adds(outcome.report.found)
        for warning in late.warnings:
            pulumi.log.warn(self._session.display(warning))
        added = [dataclasses.replace(new, after=(*gate.after, *new.after)) for new in late.objects]
        # These skip the ownership check, and a run that does not get here drops them. Only for such is that harmless.
        assert all(new.patch and new.retain for new in added)
        return pulumi.Output.all(*(self._declare(new).id for new in added)).apply(lambda _: outcome)

    def _found(self, gate: str) -> pulumi.Output[Any]:
        return self._outcomes[gate].apply(lambda outcome: require(self._planned.request.name, outcome).found)

    def _wait(self, gate: Gate) -> pulumi.Output[waiting.Outcome]:
        earlier = self._leading_to(self._before(gate))
        keys = [key for key in earlier if key in self.resources]
        reader, live = self._session.situate().reader, self._planned.live
        unverified = [self._objects[key].manifest for key in keys if key in live and not live[key]]

        def probe() -> Report:
            # Pulumi believes its state, so an object that was deleted by hand is still gone after a plain `up`.
            source = reader.anew() if self._planned.brings else reader
            unverified[:] = [manifest for manifest in unverified if not lookups.live(source, manifest)]
            gone = [workloads.missing(objects.describe(manifest)) for manifest in unverified]
            return report.held("objects are missing", *gone) if gone else self._redacted(gate.probe())

        async def run(_: object) -> Any:
            # An id, unlike a URN, is unknown in a first preview, and after a create that failed or was skipped.
            unmade = [key for key in keys if not await self.resources[key].id.is_known()]
            if self._session.stack.preview:
                return pulumi.UNKNOWN if unmade else await self._look_once(gate, probe)
            if unmade:
                return self._skipped(unmade)
            stuck_seconds = self._planned.request.settings.wait.stuck_seconds
            outcome = await waiting.wait(probe, reader, gate.seconds, self._show, waiting.Clock(), stuck_seconds)
            return waiting.Outcome(outcome.report) if gate.key == _LAST and not gate.seconds else outcome

        def past(gates: list[pulumi.Output[waiting.Outcome]]) -> pulumi.Output[Any]:
            # The objects behind a failed gate are never registered, so the gates are asked first, in order.
            if gates:
                return gates[0].apply(lambda outcome: outcome if outcome.failure else past(gates[1:]))
            return pulumi.Output.all(*(self.resources[key].urn for key in keys)).apply(run)

        return past([self._outcomes[key] for key in earlier if key in self._outcomes])

    def _redacted(self, verdict: Report) -> Report:
        """A pipeline's log and the stack's outputs keep what a problem quotes, such as a build's last lines."""
        if not verdict.problems:
            return verdict
        # Its patterns take a while to compile, which a run with nothing to report is spared.
        from efa_stack.core import redaction

        return redaction.of_report(verdict, self._planned.request.secrets)

    async def _look_once(self, gate: Gate, probe: Callable[[], Report]) -> object:
        with failures.without_traceback(self._session.display):
            verdict = await asyncio.to_thread(probe)
        # A preview never fails on these: the update that follows it may be their cure.
        if verdict.pending and verdict.problems and gate.key == _LAST:
            message = f"{verdict.summary} now\n{report.listing(verdict.problems)}"
            pulumi.log.warn(self._session.display(message), resource=self._parent)
        return pulumi.UNKNOWN if verdict.pending else waiting.Outcome(verdict)

    def _skipped(self, keys: Sequence[str]) -> waiting.Outcome:
        detail = f"this run did not make {text.some(objects.describe(self._objects[key].manifest) for key in keys)}"
        remedy = "Mend the error that Pulumi shows for it, or run `pulumi up` without `--target`."
        problem = Problem(Shared.OBJECT_MISSING, Severity.FATAL, detail, remedy)
        return waiting.Outcome(report.held("objects are missing", problem), "waiting cannot help")

    def _show(self, progress: str) -> None:
        if self._head_start:
            self._head_start.note_wait()
        pulumi.log.info(self._session.display(progress), resource=self._parent, ephemeral=True)


def require(name: str, outcome: waiting.Outcome) -> Report:
    """Fail the run if the wait failed. The component has logged why."""
    if outcome.failure:
        raise pulumi.RunError(f"{name} is not ready. Nothing was deleted; `efa-stack status` shows each node.")
    return outcome.report
