"""The `Dpu` component."""

from efa_stack.dpu.definition import DEFINITION
from efa_stack.dpu.settings import DpuSettings
from efa_stack.engine.component import Component


class Dpu(Component[DpuSettings]):
    """Takes the hosts of DPUs, or the cards themselves, to where pods can request their devices."""

    _definition = DEFINITION
