"""Runs a release's `pulumi up` on a sandbox, and writes down what it left."""

import contextlib
import graphlib
import json
import re
import tempfile
import uuid
from pathlib import Path

from sandbox.api import Object
from sandbox.cluster import Sandbox
from sandbox.workspace import Stack
from tools.release import fixture as fixtures
from tools.release import observations, stage

# Times and the recording machine's paths. Pulumi does without them.
_DROPPED = ("created", "modified", "sourcePosition", "stackTrace")


def record(fixture: fixtures.Fixture, checkout: Path) -> None:
    with contextlib.ExitStack() as cleanup:
        directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))

        def new_stack(cluster: Sandbox, program: Path = checkout) -> Stack:
            stack = Stack(cluster, directory, program=program, python=checkout / ".venv" / "bin" / "python")
            cleanup.callback(stack.close)
            return stack

        staged = stage.set_up(fixture, lambda spec: cleanup.enter_context(Sandbox(spec)), new_stack)
        staged.stack.up()
        resources = _portable(staged.stack.resources(), staged.cluster_ids)
        observed = {context: _observe(staged, context) for context in staged.clusters}

    objects = [resource for resource in resources if fixtures.is_object(resource)]
    manifests = {fixtures.logical_name(resource): _take_manifest(resource) for resource in objects}
    assert len(manifests) == len(objects), "two objects share a logical name"
    fixtures.write(fixture.folder / "state.yaml", resources)
    fixtures.write(fixture.folder / "manifests.yaml", manifests)
    fixtures.write(fixture.folder / "observed.yaml", observed)


def _observe(staged: stage.Stage, context: str) -> Object:
    status = json.loads(staged.stack.cli("status", "--json", "--context", context).stdout)
    cluster = staged.clusters[context]
    cluster.settle()
    return {"effects": observations.effects(cluster), "statusKeys": observations.key_paths(status)}


def _portable(resources: list[Object], cluster_ids: dict[str, str]) -> list[Object]:
    """Return the state without what differs between two recordings."""
    text = json.dumps([{key: entry[key] for key in entry if key not in _DROPPED} for entry in resources])
    for context, cluster_id in cluster_ids.items():
        text = text.replace(cluster_id, fixtures.id_placeholder(context))
    for resource in resources:
        if resource["type"].startswith("pulumi:providers:"):
            text = text.replace(resource["id"], str(uuid.uuid5(uuid.NAMESPACE_URL, resource["urn"])))
    return _in_stable_order(json.loads(text))


def _in_stable_order(resources: list[Object]) -> list[Object]:
    """Pulumi lists resources as they finish. It needs only that each comes after those that it refers to."""
    by_urn = {resource["urn"]: resource for resource in resources}
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for urn, resource in by_urn.items():
        resource.get("dependencies", []).sort()
        if by_property := resource.pop("propertyDependencies", None):
            # To Pulumi, an empty list is the same as none.
            resource["propertyDependencies"] = {name: sorted(urns) for name, urns in by_property.items() if urns}
        provider = resource.get("provider", "").rpartition("::")[0]
        sorter.add(urn, *filter(None, [resource.get("parent"), provider, *resource.get("dependencies", [])]))
    sorter.prepare()
    ordered = []
    while sorter.is_active():
        ready = sorted(sorter.get_ready())
        ordered += [by_urn[urn] for urn in ready]
        sorter.done(*ready)
    return ordered


def _take_manifest(resource: Object) -> Object:
    """Remove a resource's inputs and outputs, and return the manifest from which a restore makes both again."""
    manifest, outputs = resource.pop("inputs"), resource.pop("outputs")
    notes = {key: value for key, value in outputs.items() if key.startswith("__")}
    notes["__fieldManager"] = re.sub(r"-[0-9a-f]{8}$", "-00000000", notes["__fieldManager"])
    assert notes == fixtures.provider_outputs(manifest, {}), f"a restore would not reproduce {resource['urn']}"
    return dict(json.loads(json.dumps(manifest).replace(outputs["metadata"]["uid"], fixtures.OWN_UID)))
