"""One manifest as one Pulumi resource."""

import pulumi

from efa_stack.core import marks
from efa_stack.core.objects import Json


def declare(
    name: str, manifest: Json, owner: str, options: pulumi.ResourceOptions, *, patch: bool = False
) -> pulumi.CustomResource:
    annotations = {
        # A constant manager lets a stack that lost its state own, and so remove, the fields that it wrote before.
        "pulumi.com/patchFieldManager": marks.FIELD_MANAGER,
        # The object is ours, so `up --refresh` undoes an edit by hand where it would otherwise fail on the conflict.
        "pulumi.com/patchForce": "true",
    }
    if not patch:
        annotations[marks.OWNER] = owner
    if manifest["kind"] == "DaemonSet":
        # We judge readiness ourselves. Unlike skipAwait, this keeps the wait for the pods to go at a delete.
        annotations["pulumi.com/waitFor"] = "jsonpath={.metadata.uid}"
    metadata = manifest["metadata"] | {"annotations": annotations | manifest["metadata"].get("annotations", {})}

    api_version = manifest["apiVersion"] if "/" in manifest["apiVersion"] else f"core/{manifest['apiVersion']}"
    token = f"kubernetes:{api_version}:{manifest['kind']}{'Patch' if patch else ''}"
    # The SDK's typed classes give the same URNs, take half a second to import, and cannot hold an SCC.
    return pulumi.CustomResource(token, name, manifest | {"metadata": metadata}, options)
