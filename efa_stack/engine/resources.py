"""One manifest as one Pulumi resource."""

from typing import Any

import pulumi

from efa_stack.core import marks, secrets
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared
from efa_stack.core.secrets import Secrets
from efa_stack.preflight import deletes
from efa_stack.preflight.last_state import Ref

_IDENTITY = ("apiVersion", "kind", "metadata")


def declare(
    name: str,
    declared: Declared,
    options: pulumi.ResourceOptions,
    *,
    owner: str,
    protect: bool,
    hidden: Secrets = secrets.NONE,
) -> pulumi.CustomResource:
    manifest = declared.manifest
    annotations = {
        # A constant manager lets a stack that lost its state own, and so remove, the fields that it wrote before.
        marks.MANAGER_ANNOTATION: marks.FIELD_MANAGER,
        # The object is ours, so `up --refresh` undoes an edit by hand where it would otherwise fail on the conflict.
        marks.FORCE_ANNOTATION: "true",
    }
    if not declared.patch:
        annotations[marks.OWNER] = owner
    if manifest["kind"] == "DaemonSet":
        # We judge readiness ourselves. Unlike skipAwait, this keeps the wait for the pods to go at a delete.
        # It tells a stale copy by the generation alone, so after a change of the metadata the state can keep the old
        # object, and the next run repeats that update (provider 4.25, pkg/await/condition/observer.go).
        annotations["pulumi.com/waitFor"] = "jsonpath={.metadata.uid}"
    has_secrets = bool(hidden.values) or declared.secret
    if has_secrets:
        # Only an update encrypts the outputs that a run from before the value was secret has stored.
        annotations[marks.SECRETS] = "true"
    metadata = manifest["metadata"] | {"annotations": annotations | manifest["metadata"].get("annotations", {})}
    content = {key: concealed(value, hidden) for key, value in manifest.items() if key not in _IDENTITY}
    if declared.secret:
        content = {key: pulumi.Output.secret(value) for key, value in content.items()}

    ignored = [f'metadata.annotations["{annotation}"]' for annotation in declared.kept_annotations]
    own = pulumi.ResourceOptions(
        # Made first, a replacement of the same name would be what the delete then takes. One of another name would
        # leave a delete pending after a failed run, which no later preflight can see.
        delete_before_replace=True,
        protect=(protect and manifest["kind"] in deletes.PROTECTED_KINDS and not declared.retiring) or None,
        retain_on_delete=declared.retain or None,
        ignore_changes=["*"] if declared.keep else [*ignored, *declared.kept_fields],
        replace_on_changes=["metadata.annotations"] if declared.recreate else None,
        # managedFields, in the metadata, repeats the names in a list.
        additional_secret_outputs=[*content, "metadata", "__inputs"] if has_secrets else None,
    )
    # The SDK's typed classes give the same URNs, take half a second to import, and cannot hold an SCC.
    return pulumi.CustomResource(
        Ref.of(manifest).token(patch=declared.patch),
        name,
        manifest | content | {"metadata": metadata},
        pulumi.ResourceOptions.merge(options, own),
    )


def leave(name: str, ref: Ref, provider: pulumi.ProviderResource, options: pulumi.ResourceOptions) -> None:
    """Declare an object of the state once more, unchanged, so that Pulumi will forget it and not delete it."""
    own = pulumi.ResourceOptions(provider=provider, retain_on_delete=True, ignore_changes=["*"])
    manifest: Json = ref.manifest()
    pulumi.CustomResource(ref.token(), name, manifest, pulumi.ResourceOptions.merge(options, own))


def concealed(value: Any, hidden: Secrets) -> Any:
    """Return a value in which Pulumi encrypts each text that holds a secret."""
    if not hidden.values:
        return value
    if isinstance(value, pulumi.Output):
        return value.apply(lambda known: concealed(known, hidden))
    if isinstance(value, dict):
        return {key: concealed(item, hidden) for key, item in value.items()}
    if isinstance(value, list):
        return [concealed(item, hidden) for item in value]
    return pulumi.Output.secret(value) if isinstance(value, str) and hidden.are_in(value) else value
