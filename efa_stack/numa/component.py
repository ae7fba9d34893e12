"""The `Numa` component."""

import functools

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.engine.component import Component, Prepared, Site
from efa_stack.engine.graph import Gate
from efa_stack.numa import conditions, groups, guards, plan, rights, snapshot
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Snapshot


class Numa(Component[NumaSettings]):
    """Makes chosen nodes publish their CPUs, memory and devices per NUMA zone."""

    key = "numa"
    needs = staticmethod(rights.needed)
    observe = staticmethod(snapshot.observe)

    @staticmethod
    def prepare(settings: NumaSettings, site: Site[NumaSettings]) -> Prepared:
        if settings.paused:
            return _frozen(site)
        reader = site.reader
        layout = snapshot.layout(reader, settings)
        faults: list[errors.Fault] = []
        chosen: list[groups.Group] = []
        warnings: list[str] = []
        with errors.collect(faults):
            chosen = groups.resolve(settings, layout)
        state = snapshot.read(reader, site.owner, layout, chosen)
        policies = {pool: step.manifest for pool, step in plan.policies(chosen, state).items()}
        if not faults:
            with errors.collect(faults):
                warnings = guards.reboots(settings, state, policies)
        errors.refuse([*guards.faults(settings, state), *faults])

        planned = plan.plan(settings, chosen, state)
        awaited = {group.name: policies[group.name] for group in plan.awaited(settings, chosen)}
        probe = functools.partial(snapshot.rollout, reader, chosen, awaited)
        seconds = settings.wait.ready_seconds
        gates = [
            Gate(plan.ROLLOUT + pool, (plan.POLICY + pool,), seconds, functools.partial(probe, pool))
            for pool in awaited
        ]
        planned = planned.warning_of(warnings)
        return Prepared(planned, tuple(gates), _outputs(paused=False))

    @staticmethod
    def check_removal(settings: NumaSettings, previous: NumaSettings, reader: Reader) -> tuple[str, ...]:
        layout = snapshot.layout(reader, settings)
        return tuple(guards.reboots(settings, Snapshot(layout, policies=snapshot.policies(reader, layout)), {}))


def _frozen(site: Site[NumaSettings]) -> Prepared:
    """Hold what the last run left, whatever the settings say now."""
    reader, previous = site.reader, site.previous
    if previous is None:
        raise errors.Refusal(guards.nothing_to_pause())
    state = snapshot.read(reader, site.owner, snapshot.layout(reader, previous), ())
    common = snapshot.existing(reader, plan.common_objects(previous, state))
    planned = plan.frozen(common, snapshot.configs(reader, previous.namespace), state)
    return Prepared(planned, outputs=_outputs(paused=True), frozen=True)


def _outputs(*, paused: bool) -> dict[str, object]:
    # Every diagnosis replaces these conditions. They stand when a run ends before one, as it does on a failed read.
    return {"paused": paused, "conditions": conditions.of(conditions.INTERNAL_ERROR, "see `problems`")}
