"""The `Numa` component."""

from efa_stack.engine.component import Component
from efa_stack.numa.definition import DEFINITION
from efa_stack.numa.settings import NumaSettings


class Numa(Component[NumaSettings]):
    """Makes chosen nodes publish their CPUs, memory and devices per NUMA zone."""

    _definition = DEFINITION
