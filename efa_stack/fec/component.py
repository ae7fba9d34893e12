"""The `Fec` component."""

from efa_stack.engine.component import Component
from efa_stack.fec.definition import DEFINITION
from efa_stack.fec.settings import FecSettings


class Fec(Component[FecSettings]):
    """Gives each FEC card the VFs that its policy asks for, and takes them to where pods can request them."""

    _definition = DEFINITION
