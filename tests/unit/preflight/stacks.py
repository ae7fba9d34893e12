"""Pulumi in memory: it runs the preflight, writes what differs from its state, and deletes by name what is dropped."""

import contextlib
import copy
import dataclasses
import itertools

import pytest

from efa_stack import catalog
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, plan
from efa_stack.preflight import last_state, run, situation
from efa_stack.preflight.last_state import CLUSTER, Ref
from efa_stack.preflight.stack import Request, Stack
from tests.unit.preflight.api import key_of

_NONCES = itertools.count()
PREBUILT = {"mode": "prebuilt", "image": "example.com/efa"}


class Stopped(Exception):
    """The run ended before its deletes."""


@dataclasses.dataclass
class Resource:
    outputs: dict
    inputs: dict | None = None
    retain: bool = False


@dataclasses.dataclass
class Result:
    outcome: run.Decisions
    written: list = dataclasses.field(default_factory=list)
    """Each object with the state that had written it before, which is None for people's and "new" for none."""
    deleted: list = dataclasses.field(default_factory=list)

    @property
    def warnings(self):
        planned = [warning for component in self.outcome.plans for warning in component.warnings]
        return "\n".join([*planned, *self.outcome.deletes.warnings])


class MemoryStack:
    def __init__(self, world, name="dev", backend=None):
        self.world, self.name = world, name
        self.backend = [] if backend is None else backend
        self.backend.append(self)
        self.cluster_urn = "efa-stack:index:Cluster::cluster"
        self.parent = ""
        """The types above the components, each followed by "$"."""
        self.state = {}
        self.checkpoint_reads = 0

    def resources(self):
        self.checkpoint_reads += 1
        return {urn: copy.deepcopy(resource.outputs) for urn, resource in self.state.items()}

    def has_stack(self, name):
        return any(f"project/{stack.name}" == name for stack in self.backend)

    def is_declared(self, urn):
        return urn == self.cluster_urn

    def preflight(self, config=None, names=None, **options):
        """`config` has each component's settings by key. Return the situation and the outcome, or raise a refusal."""
        stored = self.state[self.cluster_urn].outputs if self.cluster_urn in self.state else {}
        stack = Stack("project", self.name, self.cluster_urn, stored, self, f"n{next(_NONCES)}", **options)
        stack = dataclasses.replace(stack, has_other_clusters=bool(self.state) and not stored)
        requests = [
            Request(catalog.definition(key), (names or {}).get(key, key), catalog.settings_model(key)(**settings))
            for key, settings in ({"efa": {}} if config is None else config).items()
        ]
        reader = Reader(self.world.api)
        run.check_rights(reader, requests, preview=stack.preview)
        here = situation.read(reader, stack)
        return here, run.finish(here, requests, [], catalog.definition)

    def up(self, config=None, *, stop_after=None, refresh=False, **options):
        """`stop_after` is the number of resources after which the run is killed."""
        if refresh:
            self.refresh()
        here, outcome = self.preflight(config, **options)
        result = Result(outcome)
        with contextlib.suppress(Stopped):
            self._update(here, result, itertools.count() if stop_after is None else iter(range(stop_after)))
        self.world.reconcile()
        return result

    def refresh(self):
        for urn, resource in list(self.state.items()):
            if resource.inputs and (live := self.world.api.objects.get(key_of(resource.inputs))):
                resource.outputs = resource.outputs | copy.deepcopy(live)
            elif resource.inputs:
                del self.state[urn]

    def destroy(self):
        result = Result(run.Decisions([], None))
        self._delete(set(self.state), result)
        self.world.reconcile()
        return result

    def as_released(self):
        """Take from the state and the cluster all that format 1 lacks."""
        del self.state[self.cluster_urn].outputs["inventory"]
        for resource in self.state.values():
            live = self.world.api.objects.get(key_of(resource.inputs)) if resource.inputs else None
            for obj in filter(None, [resource.inputs, resource.inputs and resource.outputs, live]):
                obj["metadata"]["annotations"].pop("efa-stack/state", None)
                if "settings" in obj.get("data", {}):
                    obj["data"] = {"settings": obj["data"]["settings"]}

    def _update(self, here, result, budget):
        plans = [planned for planned in result.outcome.plans if planned.prepared]
        names = {planned.request.key: planned.request.name for planned in plans}
        urns = {key: f"{self.parent}{last_state.component_type(key)}::{name}" for key, name in names.items()}
        if not (plans or here.last.held):
            return
        inventory = run.next_inventory(here, plans, urns).dumps()
        self.state[self.cluster_urn] = Resource({"clusterId": here.cluster_id, "inventory": inventory})
        declared = {self.cluster_urn, *urns.values()}
        for planned in plans:
            key = planned.request.key
            self.state[urns[key]] = Resource({})
            steps = [(CLUSTER, self.cluster_urn, step) for step in planned.namespaces]
            for holder, parent, step in [*steps, *((key, urns[key], step) for step in planned.objects)]:
                if next(budget, None) is None:
                    raise Stopped
                token = Ref.of(step.manifest).token(patch=step.patch)
                urn = last_state.child(parent, token, step.key)
                self._move(here.last.urns(holder, step.key, token), urn)
                manifest = plan.fill(step.manifest, lambda later, gates=planned.gates: self._pass(gates, later))
                self._register(urn, step, manifest, here.stack.owner(last_state.name_of(parent)), result)
                declared.add(urn)
        for left in result.outcome.deletes.left:
            urn = last_state.child(self.cluster_urn, left.ref.token(), left.key)
            self._move([left.held.urn], urn)
            self.state[urn].retain = True
            declared.add(urn)
        self._delete(self.state.keys() - declared, result)

    def _pass(self, gates, later):
        self.world.reconcile()
        verdict = next(gate for gate in gates if gate.key == later.gate).probe()
        if verdict.pending:
            raise Stopped
        return later.compute(verdict.found)

    def _move(self, aliases, urn):
        if urn not in self.state and (old := next(filter(self.state.__contains__, aliases), None)):
            self.state[urn] = self.state.pop(old)

    def _register(self, urn, step, manifest, owner, result):
        inputs, old = copy.deepcopy(manifest), self.state.get(urn)
        ours = {"efa-stack/owner": owner, "pulumi.com/patchFieldManager": "efa-stack", "pulumi.com/patchForce": "true"}
        annotations = inputs["metadata"]["annotations"] = ours | inputs["metadata"].get("annotations", {})
        for name in step.kept_annotations if old else ():
            annotations.pop(name, None)
            annotations |= {key: value for key, value in old.inputs["metadata"]["annotations"].items() if key == name}
        key = key_of(inputs)
        live = self.world.api.objects.get(key)
        if old and old.inputs == inputs and _is_as_recorded(inputs, old.outputs):
            old.retain = step.retain
            return
        is_update = old and key_of(old.inputs) == key and not step.recreate
        if (is_update and not live) or (key[1] and not self.world.get("Namespace", key[1])):
            raise Stopped
        if old and key_of(old.inputs) != key:
            self._delete([urn], result)
        result.written.append((key, self.world.writers.get(key) if live else "new"))
        outputs = copy.deepcopy(self.world.write(inputs, self)) | {"__fieldManager": "efa-stack"}
        self.state[urn] = Resource(outputs, inputs, step.retain)

    def _delete(self, urns, result):
        for urn in sorted(urns, key=lambda urn: ("Namespace::" in urn, urn)):
            resource = self.state.pop(urn)
            if resource.inputs and not resource.retain:
                result.deleted += self.world.delete(key_of(resource.inputs))


def _is_as_recorded(inputs, outputs):
    if isinstance(inputs, dict) and isinstance(outputs, dict):
        return all(_is_as_recorded(value, outputs.get(key)) for key, value in inputs.items())
    return inputs == outputs


def refusal(attempt, *arguments, **options):
    """Return the words with which a run is refused."""
    with pytest.raises(errors.Refusal) as refused:
        attempt(*arguments, **options)
    return str(refused.value)
