"""The `Gpu` component."""

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.engine.component import Component, Prepared, Site
from efa_stack.engine.graph import Gate
from efa_stack.gpu import guards, plan, rights, snapshot
from efa_stack.gpu.settings import GpuSettings
from efa_stack.gpu.target import Target


class Gpu(Component[GpuSettings]):
    """Takes the NVIDIA GPU nodes of a cluster to where pods can request their GPUs."""

    key = "gpu"
    needs = staticmethod(rights.needed)
    observe = staticmethod(snapshot.observe)

    @staticmethod
    def prepare(settings: GpuSettings, site: Site[GpuSettings]) -> Prepared:
        reader = site.reader
        target = Target.on(reader.platform, settings)
        state = snapshot.read(reader, target)
        errors.refuse(guards.faults(target, state))

        planned = plan.plan(target, state)
        change = guards.Change(state.daemon_sets, plan.daemon_sets(planned), state.nodes, target.node_labels)
        if target.mode == "host" and change.stopped:
            guards.switch_to_host(target, state.nodes, snapshot.workloads(reader, settings.namespace).values())
        warnings = _guard_jobs(reader, change, settings)
        survey = Gate(
            plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: snapshot.survey(reader, target)
        )
        return Prepared(planned.warning_of(warnings), (survey,), target.outputs())

    @staticmethod
    def check_removal(settings: GpuSettings, previous: GpuSettings, reader: Reader) -> tuple[str, ...]:
        live = snapshot.daemon_sets(reader, previous.namespace)
        return _guard_jobs(reader, guards.Change(live, [], snapshot.gpu_nodes(reader), {}), settings)


def _guard_jobs(reader: Reader, change: guards.Change, settings: GpuSettings) -> tuple[str, ...]:
    holders = snapshot.holders(reader) if change.touched else []
    return tuple(guards.reload(change, holders, settings.driver.allow_reload))
