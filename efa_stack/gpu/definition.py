"""The GPU component's reads, guards, plan and diagnosis, joined."""

from collections.abc import Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.gpu import diagnosis, guards, plan, rights, snapshot
from efa_stack.gpu.settings import GpuSettings
from efa_stack.gpu.target import Target
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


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
        plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: snapshot.survey(reader.cached(), target)
    )
    return Prepared(planned.warning_of(warnings), (survey,), target.outputs())


def check_removal(settings: GpuSettings, site: Site[GpuSettings]) -> Sequence[str]:
    reader, previous = site.reader, site.previous
    assert previous
    live = snapshot.daemon_sets(reader, previous.namespace)
    return _guard_jobs(reader, guards.Change(live, [], snapshot.gpu_nodes(reader), {}), settings)


def observe(reader: Reader, settings: GpuSettings, look: Look) -> Report:
    target = Target.on(reader.platform, settings)
    return diagnosis.diagnose(target, snapshot.observe(reader, target, detailed=look.detailed))


def _guard_jobs(reader: Reader, change: guards.Change, settings: GpuSettings) -> tuple[str, ...]:
    holders = snapshot.holders(reader) if change.touched else []
    return tuple(guards.reload(change, holders, settings.driver.allow_reload))


DEFINITION = Definition("gpu", GpuSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
