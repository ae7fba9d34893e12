"""Settings and a snapshot in, the objects to declare out.

An object is declared if it is missing or ours. One that someone else made is used as it is.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence

from efa_stack.core import objects
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared, Later, Plan
from efa_stack.core.prerequisites import KEY
from efa_stack.prerequisites import catalogs, olm, operators, pinned_nfd
from efa_stack.prerequisites.olm import Offer, Operator
from efa_stack.prerequisites.settings import Nfd, PrerequisitesSettings
from efa_stack.prerequisites.state import NfdState, Snapshot

OPERATOR_READY = "nfd-operator"
"""The gate before a new NodeFeatureDiscovery, which finds the installed operator."""
INSTANCE = "nfd-instance"

Owns = Callable[[Json], bool]


def subscriptions(snapshot: Snapshot, owns: Owns) -> list[Operator]:
    """Return the operators whose Subscription is, or is to be, ours."""
    candidates = [snapshot.kmm]
    if (nfd := snapshot.nfd) and nfd.operator and (nfd.operator.evidence or _needs_an_operator(nfd, owns)):
        candidates.insert(0, nfd.operator)
    return [operator for operator in candidates if operator and (operator.evidence is None or owns(operator.evidence))]


def _needs_an_operator(nfd: NfdState, owns: Owns) -> bool:
    """A worker that runs without an operator is another NFD, unless our own instance has brought it."""
    return not (nfd.worker or nfd.master) or bool(nfd.instance and owns(nfd.instance))


def candidates(
    settings: PrerequisitesSettings, snapshot: Snapshot, owns: Owns, offers: Callable[[], Sequence[Offer]]
) -> list[Declared]:
    """Return all that the installs consist of, whether or not someone else has made a part."""
    declared = []
    for operator in subscriptions(snapshot, owns):
        declared += _operator(settings, operator, owns, offers)
    if (nfd := snapshot.nfd) and nfd.operator:
        declared += _instance(settings.nfd, nfd, nfd.operator, owns)
    elif nfd and installs_pinned_nfd(nfd, owns):
        declared += pinned_nfd.declared(settings.nfd)
    return declared


def installs_pinned_nfd(nfd: NfdState, owns: Owns) -> bool:
    workload = nfd.worker or nfd.master
    return nfd.operator is None and not nfd.has_only_labels and (workload is None or owns(workload))


def plan(parts: Sequence[Declared], live: Mapping[str, Json | None], owns: Owns) -> Plan:
    """`live` has the object of each part by its key."""
    ours = [step for step in parts if (obj := live[step.key]) is None or owns(obj)]
    keys = {OPERATOR_READY, *(step.key for step in ours)}
    return Plan(
        tuple(dataclasses.replace(step, after=tuple(key for key in step.after if key in keys)) for step in ours)
    )


def _operator(
    settings: PrerequisitesSettings, operator: Operator, owns: Owns, offers: Callable[[], Sequence[Offer]]
) -> list[Declared]:
    package = operator.package
    channel = settings.nfd.channel if package is olm.NFD else settings.kmm.channel
    source = catalogs.choose(package, settings.catalog, channel, operator.subscription, offers)
    declared = [Declared(f"{package.key}-namespace", operators.namespace(package))]
    if not operator.groups or any(map(owns, operator.groups)):
        declared.append(Declared(f"{package.key}-group", operators.group(package)))
    subscription = operators.subscription(package, source, settings.install_plan_approval)
    return [*declared, Declared(f"{package.key}-subscription", subscription, (f"{package.key}-group",))]


def _instance(settings: Nfd, nfd: NfdState, operator: Operator, owns: Owns) -> list[Declared]:
    if nfd.instance and owns(nfd.instance):
        # Between two versions, nothing says what the operator takes.
        operand = operators.operand(operator, settings.image) if operator.is_ready else _last_operand(nfd.instance)
        return [Declared(INSTANCE, operators.instance(operator.namespace, operand), keep=not operator.is_ready)]
    if nfd.instance or nfd.worker or nfd.master:
        return []
    later = Later(OPERATOR_READY, lambda installed: operators.operand(installed, settings.image))
    return [Declared(INSTANCE, operators.instance(operator.namespace, later), (OPERATOR_READY,))]


def _last_operand(instance: Json) -> Json:
    keys = ("image", "imagePullPolicy", "workerTolerations")
    return objects.compact({key: dig(instance, "spec", "operand", key) for key in keys})


def warnings(settings: PrerequisitesSettings, planned: Plan) -> Iterator[str]:
    keys = {step.key for step in planned.objects}
    subscribes, is_pinned = bool(keys & {"nfd-subscription", "kmm-subscription"}), "nfd-worker" in keys
    has_effect = {
        "catalog": subscribes,
        "installPlanApproval": subscribes,
        "nfd.channel": "nfd-subscription" in keys,
        "nfd.image": is_pinned or INSTANCE in keys,
        "nfd.imagePullSecrets": is_pinned,
        "nfd.masterTolerations": is_pinned,
        "kmm.channel": "kmm-subscription" in keys,
    }
    written = settings.model_dump(exclude_defaults=True)
    if ignored := [key for key, applies in has_effect.items() if not applies and dig(written, *key.split("."))]:
        yield f"{KEY}: these concern nothing that this stack installs, so they have no effect: {', '.join(ignored)}."
