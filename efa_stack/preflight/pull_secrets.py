"""The registry Secrets that a component's objects name and the stack has logins for. The engine adds the logins."""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import errors, manifests, objects, rights
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Plan
from efa_stack.preflight import ownership
from efa_stack.preflight.last_state import PULL_SECRET
from efa_stack.preflight.ownership import Claim
from efa_stack.preflight.situation import Situation

SECRETS = objects.Api("v1", "Secret", "secrets")


def rights_in(namespace: str) -> list[rights.Right]:
    return rights.to_declare(SECRETS, namespace)


def added(here: Situation, key: str, standing: Claim, plan: Plan) -> Plan:
    """Go by the objects and not by the settings: a revision that nodes have yet to leave still needs its Secret."""
    named = {
        (step.manifest["metadata"].get("namespace", ""), name)
        for step in plan.objects
        for name in _names(step.manifest)
    }
    wanted = sorted((namespace, name) for namespace, name in named if name in here.stack.pull_secrets)
    needed = [right for namespace, _ in wanted for right in rights_in(namespace)]
    denied = here.reader.denied(right for right in needed if not (here.stack.preview and right.writes))
    errors.refuse(rights.missing(here.reader.context, denied))
    errors.refuse(_withdrawal_faults(here, key, standing, named - set(wanted)))

    secrets = [
        Declared(
            f"{PULL_SECRET}{namespace}.{name}",
            manifests.new(SECRETS, name, namespace, type="kubernetes.io/dockerconfigjson"),
            secret=True,
        )
        for namespace, name in wanted
    ]
    # They also go last, since KMM pulls a driver's image to unload it.
    keys = tuple(secret.key for secret in secrets)
    after = [dataclasses.replace(step, after=(*step.after, *keys)) for step in plan.objects]
    return Plan((*secrets, *after), plan.warnings)


def _names(value: object) -> Iterator[str]:
    """Yield the pull secrets of pod templates, and of KMM's objects."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _names(item)
    elif isinstance(value, dict):
        references: list[Json] = [*value.get("imagePullSecrets", ()), *filter(None, [value.get("imageRepoSecret")])]
        yield from (reference["name"] for reference in references)
        yield from _names(list(value.values()))


def _withdrawal_faults(
    here: Situation, key: str, standing: Claim, unprovided: set[tuple[str, str]]
) -> Iterator[errors.Fault]:
    """Nodes that have their images would stay ready, and the next to join could pull nothing."""
    for entry in here.last.of(key):
        if not (
            entry.ref and entry.key.startswith(PULL_SECRET) and (entry.ref.namespace, entry.ref.name) in unprovided
        ):
            continue
        live = here.reader.get(SECRETS, entry.ref.name, entry.ref.namespace)
        if live and standing.owns(live):
            keep = ownership.release_command(live)
            what = f"no longer has {entry.ref.name}, so {entry.ref} would be deleted while {key} still uses it"
            remedy = (
                "Put it back until no setting names it and any rollout has ended. "
                f"To keep the Secret and manage it yourself, run {keep}."
            )
            yield errors.Fault("efa-stack:pullSecrets", what, remedy)
