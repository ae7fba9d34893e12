"""New names and parents, for the stack and inside a program. None of them reaches a job."""

import subprocess

import pytest

from tests.e2e.efa.clusters import SMALL, plugin_pods
from tests.e2e.engine.scenes import HOST, HOST_RESOURCE, is_running, what_runs, write_program
from tests.e2e.released.restore import restore
from tests.e2e.support import advertised, marked, refused, status

PLAIN = 'Efa("efa", EfaSettings(), cluster=Cluster(context="sandbox"))'
PLATFORM = 'platform = pulumi.ResourceOptions(parent=pulumi.ComponentResource("example:index:Platform", "platform"))\n'


@pytest.mark.parametrize("released", [False, True])
def test_a_renamed_stack_carries_on(start_cluster, new_stack, released):
    if released:
        stack, cluster = restore("eks", start_cluster, new_stack)
    else:
        stack = new_stack(cluster := start_cluster(HOST))
        stack.up()
    job = cluster.run_job(min(advertised(cluster, HOST_RESOURCE)), HOST_RESOURCE, 1)
    restart = ["kubectl", "--context", "sandbox", "-n", "efa-system", "rollout"]
    for verb in ("restart", "status"):
        subprocess.run([*restart, verb, "daemonset/aws-efa-device-plugin"], env=stack.env, check=True, timeout=120)
    objects, pods = marked(cluster), plugin_pods(cluster)

    stack.rename("prod")
    assert stack.up().changes.keys() == {"update"}
    assert stack.up().steps == []
    assert (marked(cluster), plugin_pods(cluster)) == (objects, pods)
    assert is_running(cluster, job)
    assert status(stack, "--stack", "prod")[1]["efa"]["owner"] == "efa-stack/prod/efa"


def test_a_program_that_is_rearranged_carries_on_or_is_refused(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster)
    write_program(stack, PLAIN)
    stack.up()
    job = cluster.run_job("p4d-0", "fms.io/efa", 4)["metadata"]["name"]
    before = what_runs(cluster)

    write_program(stack, PLATFORM + 'Efa("network", EfaSettings(), cluster=Cluster(context="sandbox"), opts=platform)')
    stack.up()
    assert what_runs(cluster) == before

    write_program(stack, 'Cluster(context="sandbox")')
    refused(cluster, stack.up, f"jobs/{job} on p4d-0", "by setting EfaSettings' driver.allowReload to reload-")
    write_program(stack, 'Cluster(context="sandbox")\nraise SystemExit(0)')
    refused(cluster, stack.up, "ended before its deletes were checked")
    write_program(stack, 'cluster = Cluster(context="sandbox")\nEfa("efa", no_such_name, cluster=cluster)')
    assert "no_such_name" in stack.up(check=False).output

    write_program(stack, 'Efa("efa", EfaSettings(), cluster=Cluster("east", context="sandbox"))')
    for _ in range(2):
        refused(cluster, stack.up, "was efa-stack:index:Cluster::cluster", "aliases=")
    write_program(stack, PLAIN)
    stack.up()

    late = """
        moved = pulumi.ResourceOptions(aliases=["urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster"])
        east = Cluster("east", context="sandbox", opts=moved)
        east.provider.id.apply(lambda _: Efa("efa", EfaSettings(), cluster=east) and None)
    """
    write_program(stack, late)
    stack.up()
    assert stack.up().steps == []
    assert what_runs(cluster) == before


def test_a_released_program_gets_a_parent_in_the_run_that_upgrades_it(start_cluster, new_stack):
    stack, *clusters = restore("two-clusters", start_cluster, new_stack)
    objects = list(map(marked, clusters))
    program = stack.project / "__main__.py"
    text = program.read_text().replace("cluster=east)", "cluster=east, opts=platform)")
    program.write_text(text.replace("east = Cluster", PLATFORM + "east = Cluster"))

    stack.up()
    assert stack.up().steps == []
    assert list(map(marked, clusters)) == objects

    swapped = text.replace("cluster=east, opts=platform)", "cluster=WEST)").replace("cluster=west", "cluster=east")
    program.write_text(swapped.replace("WEST", "west").replace("east = Cluster", PLATFORM + "east = Cluster"))
    refused(clusters[0], stack.up, "than the one that east-efa was installed on")


def test_components_of_one_name_and_a_check_with_other_settings_get_their_own(start_cluster, new_stack):
    cluster = start_cluster(HOST)
    stack = new_stack(cluster)
    program = """
        cluster = Cluster(context="sandbox")
        Efa.check("x", EfaSettings(name="checked"), cluster)
        Efa("x", EfaSettings(name="built"), cluster=cluster)
        Gpu("x", GpuSettings(driver=Driver(mode="host")), cluster=cluster)
    """
    write_program(stack, program)

    stack.up()
    daemon_sets = {name.removeprefix("DaemonSet ") for name in marked(cluster) if name.startswith("DaemonSet")}
    assert {name for name in daemon_sets if "efa" in name} == {"built-efa-device-plugin"}
    assert any("nvidia" in name for name in daemon_sets)
