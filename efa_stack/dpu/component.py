"""The `Dpu` component."""

from efa_stack.core import errors
from efa_stack.dpu import diagnosis, guards, plan, rights, snapshot
from efa_stack.dpu.settings import DpuSettings
from efa_stack.engine.component import Component, Prepared, Site


class Dpu(Component[DpuSettings]):
    """Takes the hosts of DPUs, or the cards themselves, to where pods can request their devices."""

    key = "dpu"
    needs = staticmethod(rights.needed)
    observe = staticmethod(snapshot.observe)

    @staticmethod
    def prepare(settings: DpuSettings, site: Site[DpuSettings]) -> Prepared:
        state = snapshot.read(site.reader)
        errors.refuse(guards.faults(state))
        return Prepared(plan.plan(settings, state), outputs=diagnosis.outputs(settings))
