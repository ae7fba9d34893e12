"""Objects whose spec someone has added to with kubectl, if only by `kubectl rollout restart`.

With any update, the provider takes over the fields of kubectl's managers and so removes those that we do not declare
(pulumi-kubernetes 4.25, pkg/await/await.go, fixCSAFieldManagers). That restarts pods or reloads a driver. So a new
mark or a new update strategy, which must disturb nothing, waits for a change that updates the object anyway.
"""

import dataclasses

from efa_stack.core import manifests, marks, objects, rolling
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared


def spared(declared: Declared, live: Json | None) -> Declared:
    if not _has_fields_of_kubectl(live):
        return declared
    kept = dict.fromkeys([*declared.kept_annotations, marks.OWNER, marks.STATE, marks.SECRETS])
    declared = dataclasses.replace(declared, kept_annotations=tuple(kept))
    if declared.manifest["kind"] != objects.DAEMON_SETS.kind or rolling.spares_pods(declared.manifest):
        return declared
    templates = {manifests.template_hash(version) for version in (live, declared.manifest)}
    is_rolling = len(templates) > 1 or (rolling.allowance_of(live) is not None and rolling.is_unfinished(live))
    if is_rolling:
        return declared
    return dataclasses.replace(
        declared, kept_fields=("spec.updateStrategy",), kept_annotations=(*kept, rolling.WIDENED)
    )


def _has_fields_of_kubectl(live: Json | None) -> bool:
    return any(
        entry["manager"].startswith("kubectl") and "f:spec" in dig(entry, "fieldsV1", default={})
        for entry in dig(live, "metadata", "managedFields", default=[])
    )
