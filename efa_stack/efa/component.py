"""The `Efa` component."""

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.efa import guards, module, plan, rights, snapshot, tuning
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import Snapshot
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
            plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: snapshot.survey(reader, target, state)
        )
        return Prepared(planned.warning_of(warnings), (survey,), target.outputs())

    @staticmethod
    def check_removal(settings: EfaSettings, previous: EfaSettings, reader: Reader) -> tuple[str, ...]:
        target = Target.on(reader.platform, previous)
        state = snapshot.read(reader, target)
        change = guards.Change(state.module, None, state.nodes)
        warnings = tuning.guard(settings, state.machines, None)
        if change.matters:
            warnings += guards.reload(change, snapshot.usage(reader, target, state.nodes), settings.driver.allow_reload)
        return tuple(warnings)


def _guard_driver(reader: Reader, target: Target, state: Snapshot) -> list[str]:
    planned = None
    if target.uses_kmm and state.kmm:
        selected = [node for node in state.nodes if node.has(target.node_selector)]
        planned = module.module(target, state.kmm, module.mappings(target, state.module, selected))
    change = guards.Change(state.module, planned, state.nodes)
    if not change.matters:
        return []
    usage = snapshot.usage(reader, target, state.nodes)
    if planned is None:
        guards.switch_to_host(change, usage)
    return guards.reload(change, usage, target.settings.driver.allow_reload)
