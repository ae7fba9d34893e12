"""The NUMA component's reads, guards, plan and diagnosis, joined."""

import functools
from collections.abc import Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.numa import conditions, diagnosis, groups, guards, plan, rights, snapshot
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Snapshot
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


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
    state = snapshot.read(reader, site.owns, layout, chosen)
    policies = {pool: step.manifest for pool, step in plan.policies(chosen, state).items()}
    if not faults:
        with errors.collect(faults):
            warnings = guards.reboots(settings, state, policies)
    errors.refuse([*guards.faults(settings, state), *faults])

    planned = plan.plan(settings, chosen, state)
    awaited = {group.name: policies[group.name] for group in plan.awaited(settings, chosen)}

    def probe(pool: str) -> Report:
        return diagnosis.rollout(pool, chosen, snapshot.rollouts(reader, awaited))

    seconds = settings.wait.ready_seconds
    gates = [
        Gate(plan.ROLLOUT + pool, (plan.POLICY + pool,), seconds, functools.partial(probe, pool)) for pool in awaited
    ]
    planned = planned.warning_of(warnings)
    return Prepared(planned, tuple(gates), _outputs(paused=False))


def check_removal(settings: NumaSettings, site: Site[NumaSettings]) -> Sequence[str]:
    reader, previous = site.reader, site.previous
    assert previous
    layout = snapshot.layout(reader, settings)
    return tuple(guards.reboots(settings, Snapshot(layout, policies=snapshot.policies(reader, layout)), {}))


def observe(reader: Reader, settings: NumaSettings, look: Look) -> Report:
    layout = snapshot.layout(reader, settings)
    try:
        chosen = groups.resolve(settings, layout)
    except errors.Refusal as refusal:
        return diagnosis.invalid(refusal)
    return diagnosis.diagnose(settings, chosen, snapshot.observe(reader, settings, layout, chosen))


def _frozen(site: Site[NumaSettings]) -> Prepared:
    """Hold what the last run left, whatever the settings say now."""
    reader, previous = site.reader, site.previous
    if previous is None:
        raise errors.Refusal(guards.nothing_to_pause())
    state = snapshot.read(reader, site.owns, snapshot.layout(reader, previous), ())
    common = snapshot.existing(reader, plan.common_objects(previous, state))
    planned = plan.frozen(common, snapshot.configs(reader, previous.namespace), state)
    return Prepared(planned, outputs=_outputs(paused=True), frozen=True)


def _outputs(*, paused: bool) -> dict[str, object]:
    # Every diagnosis replaces these conditions. They stand when a run ends before one, as it does on a failed read.
    return {"paused": paused, "conditions": conditions.of(conditions.INTERNAL_ERROR, "see `problems`")}


DEFINITION = Definition("numa", NumaSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
