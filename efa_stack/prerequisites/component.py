"""The `Prerequisites` component."""

from efa_stack.engine.component import Component
from efa_stack.prerequisites.definition import DEFINITION
from efa_stack.prerequisites.settings import PrerequisitesSettings


class Prerequisites(Component[PrerequisitesSettings]):
    """Installs NFD and KMM where they are missing. Declare it before the components that need them."""

    _definition = DEFINITION
