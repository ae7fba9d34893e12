"""The components by config key. Each is imported only when it is used."""

from typing import Any

import efa_stack
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight.definition import Definition

KEYS = ("prerequisites", "efa", "gpu", "numa", "dpu", "fec")
"""In the order in which they are planned and declared."""


def definition(key: str) -> Definition[Any]:
    match key:
        case "prerequisites":
            from efa_stack.prerequisites import definition as prerequisites

            return prerequisites.DEFINITION
        case "efa":
            from efa_stack.efa import definition as efa

            return efa.DEFINITION
        case "gpu":
            from efa_stack.gpu import definition as gpu

            return gpu.DEFINITION
        case "numa":
            from efa_stack.numa import definition as numa

            return numa.DEFINITION
        case "dpu":
            from efa_stack.dpu import definition as dpu

            return dpu.DEFINITION
        case "fec":
            from efa_stack.fec import definition as fec

            return fec.DEFINITION
    raise KeyError(key)


def settings_model(key: str) -> type[ComponentSettings]:
    """Unlike `definition`, this imports none of the component's reads, guards and diagnosis."""
    model: type[ComponentSettings] = getattr(efa_stack, f"{key.capitalize()}Settings")
    return model
