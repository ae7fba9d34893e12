"""The life of every component: check, declare, wait, report."""

import dataclasses
from typing import Any, ClassVar, Generic, TypeVar

import pulumi

from efa_stack.cluster import lookups
from efa_stack.core import errors, marks, objects, plan, report, rights
from efa_stack.core.objects import Json
from efa_stack.core.report import Report, Status
from efa_stack.core.settings import ComponentSettings
from efa_stack.engine import failures, graph, ownership, waiting
from efa_stack.engine.cluster import Cluster
from efa_stack.preflight.definition import Definition, Look, Prepared, Site

S = TypeVar("S", bound=ComponentSettings)


@dataclasses.dataclass(frozen=True)
class _Checked(Generic[S]):
    prepared: Prepared
    declared: tuple[plan.Declared, ...]
    absent: frozenset[str]
    reconfigured: bool
    in_force: S


class Component(pulumi.ComponentResource, Generic[S]):
    _definition: ClassVar[Definition[Any]]

    outputs: pulumi.Output[Json]
    """The report of this run, also of one that fails. Empty when the component is disabled."""
    ready: pulumi.Output[Json]
    """The same, but only if the run passes. Use it for resources that must come after."""

    def __init__(self, name: str, settings: S, *, cluster: Cluster, opts: pulumi.ResourceOptions | None = None) -> None:
        if name not in cluster.checked:
            self.check(name, settings, cluster)
        checked: _Checked[S] | None = cluster.checked[name]
        super().__init__(f"efa-stack:index:{self._definition.key.capitalize()}", name, None, opts)
        if checked is None:
            self.outputs = self.ready = pulumi.Output.from_input({})
        else:
            self._declare(name, settings, cluster, checked)
        self.register_outputs({})

    @classmethod
    def all_rights(cls, settings: S, cluster: Cluster) -> list[rights.Right]:
        needed = rights.of_every_component(settings.namespace)
        if not settings.enabled:
            return [right for right in needed if not right.writes and not right.namespace]
        return [*needed, *cls._definition.needs(settings, cluster.reader.platform)]

    @classmethod
    @failures.without_traceback()
    def check(cls, name: str, settings: S, cluster: Cluster) -> None:
        """Make every check that can refuse a run, and declare nothing.

        The constructor calls this. A program with several components calls it for each first, so that one's refusal
        comes before another's writes.
        """
        cluster.admit(cls.all_rights(settings, cluster))
        owner = cluster.owner(name)
        ours = [
            record for record in cluster.records if (record.component, record.owner) == (cls._definition.key, owner)
        ]
        previous = ours[0].load(type(settings)) if ours else None
        site = Site(cluster.reader, lambda live: marks.owner_of(live) == owner, previous)
        if not settings.enabled:
            for warning in cls._definition.check_removal(settings, site) if previous else ():
                pulumi.log.warn(warning)
            cluster.checked[name] = None
            return

        errors.refuse(ownership.rival_faults(cls._definition.key, cluster.records, owner))
        errors.refuse(ownership.rename_faults(cls._definition.key, previous, settings) if previous else [])
        errors.refuse(
            cluster.claim(f"efa-stack:{cls._definition.key}", name, "A cluster has one component of each kind.")
        )
        prepared = cls._definition.prepare(settings, site)
        in_force = previous if prepared.frozen and previous else settings
        record = marks.record(cls._definition.key, in_force)
        declared = (plan.Declared(graph.RECORD, record, keep=prepared.frozen), *prepared.plan.objects)
        absent = _check_objects(declared, name, cluster)
        reconfigured = not ours or ours[0].settings != record["data"]["settings"]
        cluster.checked[name] = _Checked(prepared, declared, absent, reconfigured, in_force)

    def _declare(self, name: str, settings: S, cluster: Cluster, checked: _Checked[S]) -> None:
        for warning in checked.prepared.plan.warnings:
            pulumi.log.warn(warning, resource=self)
        steps = graph.Graph(self, name, cluster, [*checked.declared, *checked.prepared.gates], checked.absent)
        # It depends on every object, so a destroy reaches it first and stops there. Protecting the objects themselves
        # would also refuse the removals that a change of config or of the nodes calls for.
        lock = pulumi.ResourceOptions(
            parent=self, depends_on=[*steps.resources.values()], protect=cluster.protect or None
        )
        pulumi.ComponentResource("efa-stack:index:DestroyLock", f"{name}-destroy-lock", None, lock).register_outputs({})

        def probe() -> Report:
            if checked.reconfigured and pulumi.runtime.is_dry_run():
                return Report(Status.PENDING, "the change has not been made")
            return self._definition.observe(cluster.reader.cached(), checked.in_force, Look())

        def publish(outcome: waiting.Outcome) -> Json:
            self._log(name, outcome)
            return checked.prepared.outputs | outcome.report.output()

        def confirm(outputs: Json, outcome: waiting.Outcome) -> Json:
            graph.require(name, outcome)
            return outputs

        outcome = steps.finish(0 if checked.prepared.frozen else settings.wait.ready_seconds, probe)
        self.outputs = outcome.apply(publish)
        # A second step, because an `apply` that raises leaves the stack's old outputs standing, `Ready` included.
        self.ready = pulumi.Output.all(self.outputs, outcome).apply(lambda pair: confirm(*pair))

    def _log(self, name: str, outcome: waiting.Outcome) -> None:
        found = outcome.report
        reason = f" ({outcome.failure})" if outcome.failure else ""
        message = f"{name} is {found.status}: {found.summary}{reason}\n{report.listing(found.problems)}".rstrip()
        if outcome.failure:
            pulumi.log.error(message, resource=self)
        elif found.problems or found.status is not Status.READY:
            pulumi.log.warn(message, resource=self)
        else:
            pulumi.log.info(message, resource=self, ephemeral=True)


def _check_objects(declared: tuple[plan.Declared, ...], name: str, cluster: Cluster) -> frozenset[str]:
    """Refuse objects of our names that are not ours, and return the keys of those that do not exist."""
    faults: list[errors.Fault] = []
    absent = set()
    for step in declared:
        if namespace := step.manifest["metadata"].get("namespace"):
            faults += cluster.check_namespace(namespace)
        if step.patch:
            continue
        faults += cluster.claim(objects.describe(step.manifest), name, "Give each component a namespace of its own.")
        if live := lookups.live(cluster.reader, step.manifest):
            faults += ownership.faults(live, cluster.owner(name))
        else:
            absent.add(step.key)
    errors.refuse(faults)
    return frozenset(absent)
