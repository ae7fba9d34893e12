"""The name of the ConfigMap that shows EFA to have revisions."""

from efa_stack.efa.settings import EfaSettings


def name(settings: EfaSettings) -> str:
    """The names of the rules start so too."""
    return f"{settings.name}-efa-rollout"
