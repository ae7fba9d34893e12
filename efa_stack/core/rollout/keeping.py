"""Declaring a revision's objects so that its pods stay as they are."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence

from efa_stack.core import edits, manifests, marks, placement, rolling
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared
from efa_stack.core.rollout import steps


def with_pod_fields(daemon_set: Json, **fields: object) -> Json:
    """These are no part of the template's hash, so a pod from before they were set is current."""
    template = daemon_set["spec"]["template"]
    template = template | {"spec": template["spec"] | fields}
    return daemon_set | {"spec": daemon_set["spec"] | {"template": template}}


def selecting(planned: Json, selector: Mapping[str, str], live: Json | None) -> Json:
    """A new selector is a new template to the controller, which would replace every pod unless it is told not to."""
    planned = with_pod_fields(planned, nodeSelector=dict(selector))
    if live is None or manifests.template_hash(live) != manifests.template_hash(planned):
        return planned
    if edits.undoes_an_image(live, planned):
        return planned
    is_new_selector = placement.pod_spec(live).get("nodeSelector") != selector
    # A roll that is under way must go on, or its last pods would stay old for good.
    if rolling.spares_pods(live) or (is_new_selector and not rolling.is_unfinished(live)):
        return rolling.sparing_pods(planned)
    return planned


def as_it_is(key: str, manifest: Json, live: Json, *, keep: bool) -> Declared:
    annotations: Mapping[str, str] = dig(live, "metadata", "annotations", default={})
    notes = {name: value for name, value in annotations.items() if name.startswith("efa-stack/")}
    for mark in (marks.OWNER, marks.STATE):
        notes.pop(mark, None)
    return Declared(key, manifests.annotated(manifest, notes), keep=keep, secret=marks.SECRETS in annotations)


def after_labelling(own: Sequence[Declared], first: Collection[str]) -> list[Declared]:
    """The first revision selects by the labels once every node has them, and no other exists until it does."""
    narrowed = [step.key for step in own if step.key in first]

    def delayed(step: Declared) -> Declared:
        if step.manifest["kind"] not in ("Module", "DaemonSet"):
            return step
        return dataclasses.replace(step, after=(*step.after, steps.LABELLED, *(() if step.key in first else narrowed)))

    return list(map(delayed, own))
