"""The EFA component's reads, guards, plan and diagnosis, joined."""

from collections.abc import Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.objects import Json
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.efa import diagnosis, guards, plan, rights, snapshot, tuning
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import kmm
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: EfaSettings, site: Site[EfaSettings]) -> Prepared:
    reader = site.reader
    target = Target.on(reader.platform, settings)
    state = snapshot.read(reader, target)

    faults = list(guards.faults(target, state))
    warnings: list[str] = []
    machine_config = None
    if not faults:
        with errors.collect(faults):
            planned_module = driver_plan.predicted_module(target.driver, state.driver)
            warnings += _guard_jobs(reader, target, state.driver.module, planned_module, settings.driver.allow_reload)
    with errors.collect(faults):
        machine_config = tuning.machine_config(settings, state.machines)
        warnings += tuning.guard(settings, state.machines, machine_config)
    errors.refuse(faults)

    planned = plan.plan(target, state, machine_config)
    survey = Gate(
        plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: snapshot.survey(reader.cached(), target)
    )
    return Prepared(planned.warning_of(warnings), (survey,), target.outputs())


def check_removal(settings: EfaSettings, site: Site[EfaSettings]) -> Sequence[str]:
    reader, previous = site.reader, site.previous
    assert previous
    target = Target.on(reader.platform, previous)
    state = snapshot.read(reader, target)
    warnings = tuning.guard(settings, state.machines, None)
    return [*warnings, *_guard_jobs(reader, target, state.driver.module, None, settings.driver.allow_reload)]


def observe(reader: Reader, settings: EfaSettings, look: Look) -> Report:
    target = Target.on(reader.platform, settings)
    return diagnosis.diagnose(target, snapshot.observe(reader, target, detailed=look.detailed))


def _guard_jobs(
    reader: Reader, target: Target, live: Json | None, planned: Json | None, allowed: bool | str
) -> list[str]:
    """Read the nodes only if the Module changes, and the pods only if that reaches a node."""
    if kmm.instructions(live) == kmm.instructions(planned):
        return []
    change = driver_guards.Change(live, planned, snapshot.efa_nodes(reader))
    if not change.matters:
        return []
    holders = snapshot.holders(reader)
    usage = snapshot.usage(reader, target, change.nodes, holders)
    if not target.driver.uses_kmm:
        driver_guards.switch_to_host(change, usage)
    return guards.approve(driver_guards.reload(change, usage), holders, allowed)


DEFINITION = Definition("efa", EfaSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
