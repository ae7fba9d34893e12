"""How our objects are recognised."""

from efa_stack.core.objects import Json, dig

OWNER = "efa-stack/owner"
"""The annotation on every object of ours: project/stack/component."""
STATE = "efa-stack/state"
"""The annotation that tells apart two Pulumi states of the same names. Objects from format 1 have none."""
SECRETS = "efa-stack/secrets"
FIELD_MANAGER = "efa-stack"
MANAGER_ANNOTATION = "pulumi.com/patchFieldManager"
FORCE_ANNOTATION = "pulumi.com/patchForce"


def owner_of(obj: Json) -> str | None:
    owner: str | None = dig(obj, "metadata", "annotations", OWNER)
    return owner


def is_marked(obj: Json) -> bool:
    """Tell whether it belongs to any stack of ours."""
    return bool(owner_of(obj))


def state_of(obj: Json) -> str:
    return str(dig(obj, "metadata", "annotations", STATE, default=""))


def was_declared(obj: Json) -> bool:
    """Tell whether some stack of ours has written the object, whatever has become of its mark."""
    return str(dig(obj, "metadata", "annotations", MANAGER_ANNOTATION)).startswith(FIELD_MANAGER)
