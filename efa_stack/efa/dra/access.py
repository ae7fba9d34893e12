"""What dranet may do, and what it takes to grant that."""

import dataclasses

from efa_stack.core import manifests, objects, rights
from efa_stack.efa.dra import slices

_CLAIMS, _SLICES = objects.RESOURCE_CLAIMS[0], objects.RESOURCE_SLICES[0]

# As in aws/eks-charts, stable/aws-dranet 1.0.0.
_RULES = (
    manifests.rule(objects.NODES, "get"),
    manifests.rule(_CLAIMS, "get"),
    manifests.rule(objects.DEVICE_CLASSES, "get"),
    manifests.rule(_SLICES, "list", "watch", "create", "update", "delete"),
    manifests.rule(_CLAIMS, "patch", "update", subresource="status"),
)
_OWN_STATUS = manifests.rule(
    _CLAIMS, "associated-node:patch", "associated-node:update", subresource="driver", names=[slices.DRIVER]
)
RULES = (*_RULES, _OWN_STATUS)

NEEDED = (
    *rights.to_grant(_RULES),
    *(
        dataclasses.replace(right, name=slices.DRIVER)
        for right in rights.to_grant([_OWN_STATUS])
        if right.group == _CLAIMS.group
    ),
    *rights.to_declare(objects.DEVICE_CLASSES),
    *rights.to(_CLAIMS, "list"),
)
