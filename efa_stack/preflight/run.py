"""The preflight's steps: rights, the situation, each component's plan, the deletes, and the next inventory."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, frozen, marks, prerequisites, rights
from efa_stack.preflight import components, deletes, last_state
from efa_stack.preflight.components import ComponentPlan
from efa_stack.preflight.definition import Definition
from efa_stack.preflight.deletes import Deletes
from efa_stack.preflight.last_state import CLUSTER, LOCK, LOCK_TYPE, PROVIDER, PROVIDER_TYPE, Held, LastState, Ref
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request


@frozen.dataclass
class Decisions:
    plans: Sequence[ComponentPlan]
    deletes: Deletes


def check_rights(reader: Reader, requests: Iterable[Request], *, preview: bool) -> None:
    needed: list[rights.Right] = []
    for request in requests:
        shared = rights.of_every_component(request.settings.namespace)
        if request.settings.enabled:
            needed += [*shared, *request.definition.needs(request.settings, reader.platform)]
        else:
            needed += [right for right in shared if not right.writes and not right.namespace]
    asked = [right for right in needed if not (preview and right.writes)]
    errors.refuse(rights.missing(reader.context, reader.denied(asked)))


def plan(here: Situation, requests: Sequence[Request], earlier: Sequence[ComponentPlan] = ()) -> list[ComponentPlan]:
    """Return a plan for each request, or raise one refusal. `earlier` are the run's other components."""
    plans: list[ComponentPlan] = []
    faults: list[errors.Fault] = []
    for request in requests:
        with errors.collect(faults):
            errors.refuse(_second_of_a_kind(request, [*earlier, *plans]))
            planned = _plan_one(here, request, [*earlier, *plans])
            errors.refuse(_shared_objects(planned, [*earlier, *plans]))
            plans.append(planned)
        if request.key == prerequisites.COMPONENT:
            # The others would only add that NFD or KMM is missing, and advise the key that is already set.
            errors.refuse(faults)
    errors.refuse(faults)
    return plans


def _plan_one(here: Situation, request: Request, before: Iterable[ComponentPlan]) -> ComponentPlan:
    """Plan a component for the cluster as it will be when its turn comes."""
    arrival = next(filter(None, (planned.brings for planned in before)), None)
    if arrival and request.settings.enabled and not here.has_installed:
        here = dataclasses.replace(here, reader=_foreseen(here, request, arrival))
    planned = components.plan(here, request)
    if planned.brings:
        _foreseen(here, request, planned.brings)
    return planned


def _foreseen(here: Situation, request: Request, arrival: prerequisites.Arrival) -> Reader:
    """Refuse unless the user has the rights in the API groups that are to come, which no earlier check could cover."""
    from efa_stack.cluster import foreseen

    reader = foreseen.Foreseen(here.reader, arrival)
    check_rights(reader, [request], preview=here.stack.preview)
    return reader


def finish(
    here: Situation,
    requests: Sequence[Request],
    earlier: Sequence[ComponentPlan],
    definition_of: Callable[[str], Definition[Any]],
) -> Decisions:
    """Plan the last components, and switch off those that the state holds and the program no longer asks for."""
    asked = {request.key for request in [*requests, *(planned.request for planned in earlier)]}
    removals = []
    for key in sorted(here.last.components - asked):
        definition = definition_of(key)
        name = min(here.last.owners.get(key) or [f"//{key}"]).split("/", 2)[2]
        removals.append(Request(definition, name, definition.settings.model_validate({"enabled": False})))
    plans = plan(knowing_all(here, requests), [*requests, *removals], earlier)
    return Decisions(plans, deletes.plan(here, [*earlier, *plans]))


def knowing_all(here: Situation, requests: Iterable[Request]) -> Situation:
    """Return the situation of a run that has no further component."""
    required: set[prerequisites.Prerequisite] = set()
    for request in requests:
        if request.settings.enabled:
            required |= prerequisites.behind(request.definition.needs(request.settings, here.reader.platform))
    return dataclasses.replace(here, required=required)


def _second_of_a_kind(request: Request, others: Iterable[ComponentPlan]) -> Iterator[errors.Fault]:
    for other in others:
        if other.request.key == request.key and other.prepared and request.settings.enabled:
            what = f"is declared by both {other.request.name} and {request.name}"
            yield errors.Fault(f"efa-stack:{request.key}", what, "A cluster has one component of each kind.")


def _shared_objects(planned: ComponentPlan, others: Iterable[ComponentPlan]) -> Iterator[errors.Fault]:
    """The cluster shows only what earlier runs have claimed."""
    ours = {Ref.of(step.manifest) for step in planned.objects if not step.patch}
    for other in others:
        for ref in sorted(ours & {Ref.of(step.manifest) for step in other.objects}):
            what = f"is declared by both {other.request.name} and {planned.request.name}"
            yield errors.Fault(str(ref), what, "Give each component a namespace of its own.")


def next_inventory(here: Situation, plans: Sequence[ComponentPlan], urns: Mapping[str, str]) -> LastState:
    """Return all that the state can hold however this run ends. `urns` has those of the components, by key."""
    last, cluster_urn = here.last, here.stack.cluster_urn
    declared = {Held(CLUSTER, PROVIDER, last_state.child(cluster_urn, PROVIDER_TYPE, PROVIDER))}
    owners, contents = dict(last.owners), dict(last.contents)
    for planned in plans:
        if planned.content is None:
            continue
        key = planned.request.key
        declared.add(Held(key, LOCK, last_state.child(urns[key], LOCK_TYPE, LOCK)))
        for holder, parent, steps in [(key, urns[key], planned.objects), (CLUSTER, cluster_urn, planned.namespaces)]:
            for step in steps:
                ref = Ref.of(step.manifest)
                urn = last_state.child(parent, ref.token(patch=step.patch), step.key)
                declared.add(Held(holder, step.key, urn, None if step.patch else ref))
        # A former mark is forgotten once no object carries it, since a new stack may be given that name.
        carried = {marks.owner_of(live) or "" for live in planned.live.values() if live}
        is_whole = all(entry in declared for entry in last.of(key))
        owners[key] = frozenset(
            {planned.claim.owner, *(planned.claim.marks & carried if is_whole else planned.claim.marks)}
        )
        contents[key] = planned.content
    # The components that wait for an install are declared after this is stored. The next run asks the checkpoint.
    is_installing = any(planned.brings for planned in plans)
    if is_installing:
        contents = {key: content for key, content in contents.items() if key in urns}
    settled = last.held <= declared and not is_installing
    is_marked_anew = any(
        marks.FORCE_ANNOTATION not in step.kept_annotations for planned in plans for step in planned.namespaces
    )
    former = last.owners.get(CLUSTER, frozenset()) if is_marked_anew or not settled else frozenset()
    owners[CLUSTER] = former | {here.stack.owner(here.stack.cluster_name)}
    return LastState(last.state, last.held | declared, owners, contents, settled)
