"""The `Gpu` component."""

from efa_stack.engine.component import Component
from efa_stack.gpu.definition import DEFINITION
from efa_stack.gpu.settings import GpuSettings


class Gpu(Component[GpuSettings]):
    """Takes the NVIDIA GPU nodes of a cluster to where pods can request their GPUs."""

    _definition = DEFINITION
