"""The objects that a run writes first, its namespaces and records, of which two runs at once must not both make one.

The provider applies over whatever exists (pulumi-kubernetes 4.25, provider/pkg/await/await.go, Creation). So one of
these that does not exist yet is applied without force, by a field manager that no other state uses: the API server then
refuses the second of two runs.
"""

from efa_stack.core import manifests, marks
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared

_REVISION = "efa-stack/revision"
_HOW_WRITTEN = (marks.MANAGER_ANNOTATION, marks.FORCE_ANNOTATION, _REVISION)


def declare(key: str, manifest: Json, live: Json | None, *, owner: str, state: str) -> Declared:
    """How an object was first written stays as it is in the state, until its content has to change."""
    if live is None:
        return Declared(key, manifests.annotated(manifest, _exclusive(state)), kept_annotations=_HOW_WRITTEN)
    if marks.owner_of(live) == owner and marks.state_of(live) in ("", state) and _contains(live, manifest):
        return Declared(key, manifest, kept_annotations=_HOW_WRITTEN)
    # Pulumi compares with its state and not with the cluster, so it mends a hand edit only if some input is new.
    return Declared(key, manifests.annotated(manifest, {_REVISION: live["metadata"].get("resourceVersion", "")}))


def recreate(key: str, manifest: Json, *, state: str, nonce: str) -> Declared:
    """Declare an object that does not exist so that it is made, even if the state believes in it."""
    return Declared(key, manifests.annotated(manifest, _exclusive(state) | {_REVISION: nonce}), recreate=True)


def _exclusive(state: str) -> dict[str, str]:
    return {marks.MANAGER_ANNOTATION: f"{marks.FIELD_MANAGER}-first-run-{state}", marks.FORCE_ANNOTATION: "false"}


def _contains(live: object, wanted: object) -> bool:
    if isinstance(live, dict) and isinstance(wanted, dict):
        return all(_contains(live.get(key), value) for key, value in wanted.items())
    return live == wanted
