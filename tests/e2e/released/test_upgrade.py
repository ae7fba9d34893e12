"""Today's code on each stack that the release left, while jobs hold its devices."""

import pytest

from sandbox.api import kind_of
from tests.e2e.released import comparisons
from tests.e2e.released.restore import STACKS, recorded, restore
from tests.e2e.released.roles import grant_released
from tests.e2e.support import status
from tools.release import fixture as fixtures
from tools.release import observations, stage

# These stacks run with no more than the release's roles, and the others as the administrator.
ROLES = {
    "openshift": ["efa"],
    "tuning": ["efa", "efa-tuning"],
    "gpu": ["efa", "gpu"],
    "numa": ["numa"],
    "dpu": ["dpu"],
    "fec": ["fec"],
}


def start_jobs(cluster):
    """Hold each kind of device on one node that offers it."""
    offering = {}
    for node, effects in observations.effects(cluster)["nodes"].items():
        offering |= dict.fromkeys(effects["devices"], node)
    return [cluster.run_job(node, resource) for resource, node in offering.items()]


def object_uids(fixture, clusters):
    resources, manifests = fixture.read("state.yaml"), fixture.read("manifests.yaml")
    uids = {}
    for resource in filter(fixtures.is_object, resources):
        name = fixtures.logical_name(resource)
        metadata = manifests[name]["metadata"]
        api = clusters[fixtures.context_of(resource, resources)].api
        live = api.get(kind_of(manifests[name]), metadata["name"], metadata.get("namespace"))
        uids[name] = live and (live["metadata"]["uid"], live["metadata"].get("deletionTimestamp"))
    return uids


def pod_lives(cluster):
    return {
        f"{pod['metadata']['namespace']}/{pod['metadata']['name']}": {
            "uid": pod["metadata"]["uid"],
            "deleted": pod["metadata"].get("deletionTimestamp"),
            "phase": pod["status"]["phase"],
            "restarts": [container["restartCount"] for container in pod["status"].get("containerStatuses", [])],
        }
        for pod in cluster.api.list("Pod")
    }


def what_runs(cluster):
    cluster.settle()
    effects = observations.effects(cluster)
    histories = {node: list(cluster.machine(node).history) for node in effects["nodes"]}
    return {"pods": pod_lives(cluster), "loads and reboots": histories, "builds": len(cluster.builds), **effects}


def destructive(run):
    return [(operation, urn) for operation, urn in run.steps if operation not in ("create", "update")]


def assert_status_as_released(stack, fixture):
    for context, observed in fixture.read("observed.yaml").items():
        code, report = status(stack, "--context", context)
        assert (code, comparisons.missing_keys(observed["statusKeys"], report)) == (0, []), report


@pytest.mark.parametrize("name", STACKS)
def test_an_upgrade_disturbs_nothing(name, start_cluster, new_stack):
    fixture = recorded(name)
    stack, *started = restore(name, start_cluster, new_stack)
    clusters = dict(zip((site.context for site in fixture.sites), started, strict=True))
    for cluster in started:
        # NUMA export offers no device.
        assert start_jobs(cluster) or name == "numa"
    outputs, uids = stack.outputs(), object_uids(fixture, clusters)
    running = [what_runs(cluster) for cluster in started]

    def act_as(user):
        if name in ROLES:
            grant_released(started[0], user, *(f"{role}-{user}" for role in ROLES[name]))
            stage.log_in(stack, clusters, user)

    act_as("reader")
    assert_status_as_released(stack, fixture)
    assert destructive(stack.preview()) == []

    act_as("deployer")
    assert destructive(stack.up()) == []
    released = comparisons.reaching_nodes(fixture.read("manifests.yaml"))
    assert comparisons.reaching_nodes(comparisons.declared(stack)) == released
    comparisons.assert_outputs_kept(outputs, stack.outputs())

    assert stack.up().steps == []
    comparisons.assert_outputs_kept(outputs, stack.outputs())
    assert object_uids(fixture, clusters) == uids
    assert [what_runs(cluster) for cluster in started] == running
