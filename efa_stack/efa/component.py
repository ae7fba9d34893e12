"""The `Efa` component."""

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.objects import Json
from efa_stack.efa import guards, kmm, module, plan, rights, snapshot, tuning
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import Snapshot, Usage
from efa_stack.efa.target import Target
from efa_stack.engine.component import Component, Prepared, Site
from efa_stack.engine.graph import Gate


class Efa(Component[EfaSettings]):
    """Takes the EFA nodes of a cluster to where pods can request their devices."""

    key = "efa"
    needs = staticmethod(rights.needed)
    observe = staticmethod(snapshot.observe)

    @staticmethod
    def prepare(settings: EfaSettings, site: Site[EfaSettings]) -> Prepared:
        reader = site.reader
        target = Target.on(reader.platform, settings)
        state = snapshot.read(reader, target)

        faults = list(guards.faults(target, state))
        warnings: list[str] = []
        machine_config = None
        if not faults:
            with errors.collect(faults):
                warnings += _guard_driver(reader, target, state)
        with errors.collect(faults):
            machine_config = tuning.machine_config(settings, state.machines)
            warnings += tuning.guard(settings, state.machines, machine_config)
        errors.refuse(faults)

        planned = plan.plan(target, state, machine_config)
        survey = Gate(
            plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: snapshot.survey(reader, target)
        )
        return Prepared(planned.warning_of(warnings), (survey,), target.outputs())

    @staticmethod
    def check_removal(settings: EfaSettings, previous: EfaSettings, reader: Reader) -> tuple[str, ...]:
        target = Target.on(reader.platform, previous)
        state = snapshot.read(reader, target)
        warnings = tuning.guard(settings, state.machines, None)
        if disturbance := _disturbance(reader, target, state.module, None):
            warnings += guards.reload(*disturbance, settings.driver.allow_reload)
        return tuple(warnings)


def _guard_driver(reader: Reader, target: Target, state: Snapshot) -> list[str]:
    planned = None
    if target.uses_kmm and state.kmm:
        planned = module.module(target, state.kmm, module.mappings(target, state.module, state.series))
    if not (disturbance := _disturbance(reader, target, state.module, planned)):
        return []
    if planned is None:
        guards.switch_to_host(*disturbance)
    return guards.reload(*disturbance, target.settings.driver.allow_reload)


def _disturbance(
    reader: Reader, target: Target, live: Json | None, planned: Json | None
) -> tuple[guards.Change, Usage] | None:
    """Read the nodes only if the Module changes, and the pods only if that reaches a node."""
    if kmm.instructions(live) == kmm.instructions(planned):
        return None
    change = guards.Change(live, planned, snapshot.efa_nodes(reader))
    return (change, snapshot.usage(reader, target, change.nodes)) if change.matters else None
