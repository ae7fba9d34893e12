"""The registry Secrets that a component's objects name and the stack has logins for. The engine adds the logins."""

import dataclasses
from collections.abc import Iterable, Iterator

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, kmm_apis, logins, manifests, marks, objects, rights, text
from efa_stack.core.objects import SECRETS, Json, dig
from efa_stack.core.plan import Declared, Plan
from efa_stack.preflight import ownership
from efa_stack.preflight.last_state import PULL_SECRET, Ref
from efa_stack.preflight.ownership import Claim
from efa_stack.preflight.situation import Situation

_TYPE = "kubernetes.io/dockerconfigjson"


def rights_in(namespace: str) -> list[rights.Right]:
    return rights.to_declare(SECRETS, namespace)


def added(here: Situation, key: str, standing: Claim, plan: Plan) -> Plan:
    """Go by the objects and not by the settings: a revision that nodes have yet to leave still needs its Secret."""
    named = {_ref(Ref.of(step.manifest).namespace, name) for step in plan.objects for name in _names(step.manifest)}
    wanted = {ref for ref in named if ref.name in here.stack.pull_secrets}
    held = {entry.ref for entry in here.last.of(key) if entry.ref and entry.key.startswith(PULL_SECRET)}
    errors.refuse(_rights_faults(here, wanted | held))

    faults: list[errors.Fault] = []
    secrets, warnings = [_declared(ref) for ref in sorted(wanted)], list(plan.warnings)
    for ref in sorted(wanted | held):
        if (live := lookups.live(here.reader, ref.manifest())) is None:
            continue
        if ref in wanted:
            faults += _faults_of_a_namesake(here, standing, live)
        elif standing.owns(live) and ref in named:
            faults.append(_withdrawn(key, live))
        elif standing.owns(live) and (users := _users(here.reader, ref)):
            secrets.append(dataclasses.replace(_declared(ref), keep=True))
            warnings.append(f"{ref} stays, as it is named by {text.some(users)}. A run deletes it once nothing does.")
    errors.refuse(faults)

    # They also go last, since KMM pulls a driver's image to unload it.
    keys = tuple(secret.key for secret in secrets)
    after = [dataclasses.replace(step, after=(*step.after, *keys)) for step in plan.objects]
    return Plan((*secrets, *after), tuple(warnings))


def _ref(namespace: str, name: str) -> Ref:
    return Ref(SECRETS.api_version, SECRETS.kind, namespace, name)


def _declared(ref: Ref) -> Declared:
    manifest = manifests.new(SECRETS, ref.name, ref.namespace, type=_TYPE)
    return Declared(f"{PULL_SECRET}{ref.namespace}.{ref.name}", manifest, secret=True)


def _names(value: object) -> Iterator[str]:
    """Yield the pull secrets of pods and their templates, and of KMM's objects."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _names(item)
    elif isinstance(value, dict):
        references: list[Json] = [*value.get("imagePullSecrets", ()), *filter(None, [value.get("imageRepoSecret")])]
        yield from (reference.get("name", "") for reference in references)
        yield from _names(list(value.values()))


def _users(reader: Reader, secret: Ref) -> list[str]:
    """A pod outlives its template. KMM unloads a driver with the Secret that it was loaded with.

    It notes that Secret in the node's status (internal/controllers/nmc_reconciler.go, 2.7).
    """

    def pod(raw: Json) -> str | None:
        return f"pod {raw['metadata']['name']}" if secret.name in _names(raw["spec"]) else None

    def driver(raw: Json) -> str | None:
        loaded = [item for item in dig(raw, "status", "modules", default=[]) if item["namespace"] == secret.namespace]
        return f"the driver on {raw['metadata']['name']}" if secret.name in _names(loaded) else None

    running = "status.phase!=Succeeded,status.phase!=Failed"
    pods = reader.items(objects.PODS, pod, namespace=secret.namespace, fields=running)
    # Only a user with EFA's roles may list these, and only EFA has a Module.
    configs = kmm_apis.NODE_CONFIGS
    drivers = lookups.if_permitted(lambda: reader.items(configs, driver)) if reader.serves(configs) else []
    return [*pods, *(drivers or ())]


def _rights_faults(here: Situation, secrets: Iterable[Ref]) -> list[errors.Fault]:
    needed = [right for secret in secrets for right in rights_in(secret.namespace)]
    denied = here.reader.denied(right for right in needed if not (here.stack.preview and right.writes))
    remedy = (
        "Bind the ClusterRole efa-stack-pull-secrets-deployer to this user with a RoleBinding in that namespace. "
        "A preview needs only efa-stack-pull-secrets-reader. `efa-stack roles pull-secrets` prints both."
    )
    return [dataclasses.replace(fault, remedy=remedy) for fault in rights.missing(here.reader.context, denied)]


def _faults_of_a_namesake(here: Situation, standing: Claim, live: Json) -> Iterator[errors.Fault]:
    """The check of every object's owner comes later, and its remedies would not work for these."""
    owner = marks.owner_of(live) or ""
    if not standing.owns(live) and owner != standing.owner and owner.startswith(here.stack.owner("")):
        what = f"is made for {owner.rpartition('/')[2]}, another component of this stack"
        yield errors.Fault(objects.describe(live), what, "Give each component a Secret with a name of its own.")
    elif live.get("type", _TYPE) != _TYPE:
        what = f"exists with another type than {_TYPE}, and a Secret's type cannot change"
        yield errors.Fault(objects.describe(live), what, "Delete it, or choose another name.")


def _withdrawn(key: str, live: Json) -> errors.Fault:
    """Nodes that have their images would stay ready, and the next to join could pull nothing."""
    secret = Ref.of(live)
    what = f"no longer has {secret.name}, so {secret} would be deleted while {key} still uses it"
    remedy = (
        "Put it back until no setting names it and any rollout has ended. "
        f"To keep the Secret and manage it yourself, run {ownership.release_command(live)}."
    )
    return errors.Fault(logins.KEY, what, remedy)
