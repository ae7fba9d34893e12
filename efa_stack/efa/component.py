"""The `Efa` component."""

from efa_stack.efa.definition import DEFINITION
from efa_stack.efa.settings import EfaSettings
from efa_stack.engine.component import Component


class Efa(Component[EfaSettings]):
    """Takes the EFA nodes of a cluster to where pods can request their devices."""

    _definition = DEFINITION
