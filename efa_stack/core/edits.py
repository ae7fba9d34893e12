"""Edits by hand, as an object's managedFields show them.

The API server gives a field to the manager of the request that changed it, and does so before mutating webhooks run
(k8s.io/apiserver v0.33, pkg/endpoints/handlers/patch.go). So a field that a webhook rewrites is still ours.
"""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import frozen, manifests, objects
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared

IMAGES = "efa-stack/images"
"""A DaemonSet's annotation with a hash of each image. An edit that was undone leaves the field with its editor."""
POD_SPEC = ("f:spec", "f:template", "f:spec")
_OUR_MANAGERS = ("efa-stack", "pulumi-kubernetes")


@frozen.dataclass
class EditedImage:
    container: str
    editor: str


def editor(live: Json, *field: str) -> str | None:
    """Return the manager that has taken a field from us. `field` is a path in `fieldsV1`."""
    managers = _managers(live, *field)
    if not managers or any(manager.startswith(_OUR_MANAGERS) for manager in managers):
        return None
    return managers[0] or "an unnamed client"


def edited_image(daemon_set: Json) -> EditedImage | None:
    """Return the first of our containers whose image someone else has set, unless they have set it back."""
    declared = dig(daemon_set, "metadata", "annotations", IMAGES, default="").split(",")
    for kind, container in _containers(daemon_set):
        entry = (*POD_SPEC, f"f:{kind}", f'k:{{"name":"{container["name"]}"}}')
        manager = editor(daemon_set, *entry, "f:image")
        was_added = editor(daemon_set, *entry, "f:name") is not None
        if manager and not was_added and _image_hash(container) not in declared:
            return EditedImage(container["name"], manager)
    return None


def undoes_an_image(live: Json, planned: Json) -> bool:
    """Tell whether writing `planned` takes back an image that someone else has set, and so replaces the pods."""
    return edited_image(live) is not None and not set(_image_hashes(planned)) <= set(_image_hashes(live))


def with_images_noted(step: Declared, live: Json | None) -> Declared:
    """Add the annotation `IMAGES` to a DaemonSet, unless that would be a needless write to a released one.

    The provider can record the object from before a write that changes only metadata, and then repeats the write
    (pulumi-kubernetes 4.25, provider/pkg/await/condition/observer.go).
    """
    if step.manifest["kind"] != objects.DAEMON_SETS.kind:
        return step
    hashes = _image_hashes(step.manifest)
    if live and not dig(live, "metadata", "annotations", IMAGES):
        was_undone = edited_image(live) is not None and _image_hashes(live) == hashes
        if manifests.template_hash(live) == manifests.template_hash(step.manifest) and not was_undone:
            return step
    return dataclasses.replace(step, manifest=manifests.annotated(step.manifest, {IMAGES: ",".join(hashes)}))


def _containers(daemon_set: Json) -> Iterator[tuple[str, Json]]:
    for kind in ("initContainers", "containers"):
        for container in dig(daemon_set, "spec", "template", "spec", kind, default=[]):
            yield kind, container


def _image_hashes(daemon_set: Json) -> list[str]:
    return [_image_hash(container) for _, container in _containers(daemon_set)]


def _image_hash(container: Json) -> str:
    return objects.digest([container["name"], container["image"]], 6)


def _managers(live: Json, *field: str) -> list[str]:
    entries = dig(live, "metadata", "managedFields", default=[])
    return [entry.get("manager", "") for entry in entries if dig(entry, "fieldsV1", *field) is not None]
