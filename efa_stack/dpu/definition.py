"""The DPU component's reads, guards, plan and diagnosis, joined."""

from collections.abc import Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.report import Report
from efa_stack.dpu import diagnosis, guards, plan, rights, snapshot
from efa_stack.dpu.settings import DpuSettings
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: DpuSettings, site: Site[DpuSettings]) -> Prepared:
    state = snapshot.read(site.reader)
    errors.refuse(guards.faults(state))
    return Prepared(plan.plan(settings, state), outputs=diagnosis.outputs(settings))


def check_removal(settings: DpuSettings, site: Site[DpuSettings]) -> Sequence[str]:
    return ()


def observe(reader: Reader, settings: DpuSettings, look: Look) -> Report:
    return diagnosis.diagnose(settings, snapshot.observe(reader, settings))


DEFINITION = Definition("dpu", DpuSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
