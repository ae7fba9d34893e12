"""Brings up a stack as the release left it, from its fixtures alone. No code of the product runs."""

import datetime
import json

from sandbox import workspace
from sandbox.api import kind_of
from tests.e2e.support import ROOT
from tools.release import fixture as fixtures
from tools.release import observations, stage

RELEASE = ROOT / "tests" / "released" / "v1"
STACKS = sorted(folder.name for folder in (RELEASE / "stacks").iterdir())
# The release trusts some pods only once they have been ready for 5 s, by times that are in whole seconds.
_PROVEN_AGE = datetime.timedelta(seconds=6)


def recorded(name):
    return fixtures.Fixture(RELEASE / "stacks" / name)


def restore(name, start_cluster, new_stack):
    """Return one of STACKS and its clusters, as in `stack, cluster = restore("demo", start_cluster, new_stack)`.

    The stack's commands run today's code. To change a library program, rewrite `stack.project / "__main__.py"`.
    """
    fixture = recorded(name)
    staged = stage.set_up(fixture, start_cluster, new_stack)
    resources = fixture.read("state.yaml", staged.cluster_ids)
    manifests = fixture.read("manifests.yaml", staged.cluster_ids)
    for resource in filter(fixtures.is_object, resources):
        cluster = staged.clusters[fixtures.context_of(resource, resources)]
        manifest = manifests[fixtures.logical_name(resource)]
        if resource["type"].endswith("Patch"):
            manifest = _for_the_live_object(cluster, manifest)
        resource["inputs"] = manifest
        resource["outputs"] = fixtures.provider_outputs(manifest, _apply(cluster, manifest))
    _import_state(staged.stack, resources)
    for context, observed in fixture.read("observed.yaml").items():
        _settle(staged.clusters[context], observed["effects"])
    return staged.stack, *staged.clusters.values()


def _for_the_live_object(cluster, patch):
    """Wait until a daemon has made the object and reported on it, as the release did before it patched one."""
    metadata = patch["metadata"]

    def reported():
        live = cluster.api.get(kind_of(patch), metadata["name"], metadata.get("namespace"))
        return live if live and "status" in live else None

    uid = cluster.until(reported)["metadata"]["uid"]
    return json.loads(json.dumps(patch).replace(fixtures.OWN_UID, uid))


def _apply(cluster, manifest):
    metadata = manifest["metadata"]
    path = cluster.api.resource(kind_of(manifest)).path(metadata.get("namespace"), metadata["name"])
    query = f"fieldManager={fixtures.field_manager(manifest)}&force=true"
    live = cluster.api.request("PATCH", f"{path}?{query}", manifest, "application/apply-patch+yaml")
    if manifest["kind"] == "CustomResourceDefinition":
        cluster.until(lambda: _serves(cluster, f"{live['spec']['names']['kind']}.{live['spec']['group']}"))
    return live


def _serves(cluster, kind):
    try:
        return cluster.api.resource(kind)
    except LookupError:
        return None


def _import_state(stack, resources):
    secrets = {"type": "passphrase", "state": {"salt": workspace.SALT}}
    exported = {"version": 3, "deployment": {"secrets_providers": secrets, "resources": resources}}
    file = stack.directory / "released-state.json"
    file.write_text(json.dumps(exported))
    stack.pulumi("stack", "import", "--file", str(file))


def _settle(cluster, effects):
    def is_as_recorded():
        cluster.settle()
        return all(map(_is_steady, cluster.api.list("Pod"))) and observations.effects(cluster) == effects

    try:
        cluster.until(is_as_recorded, 120)
    except AssertionError as timeout:
        raise AssertionError(f"the cluster shows {observations.effects(cluster)}, and not {effects}") from timeout


def _is_steady(pod):
    now = datetime.datetime.now(datetime.UTC)
    changes = [condition["lastTransitionTime"] for condition in pod["status"].get("conditions", [])]
    is_new = any(now - datetime.datetime.fromisoformat(change) < _PROVEN_AGE for change in changes)
    return not is_new and "deletionTimestamp" not in pod["metadata"]
