"""Locked memory and huge pages, on pools that reboot node by node."""

import tomllib

from sandbox.standins.machine_config import MachineConfigOperator, rendering
from tests.e2e.support import advertised, causes, changed, paste, refused, status

MEMLOCK = "/etc/crio/crio.conf.d/99-efa-memlock.conf"
P4D = {"name": "p4d", "count": 2, "efa": {"device": "efa0", "count": 4}, "labels": {"node-role.kubernetes.io/efa": ""}}


def tuned(**tuning):
    return {"efa-stack:efa": {"driver": {"mode": "host"}, "tuning": tuning}}


def reboots(cluster):
    machines = cluster.world.machines.values()
    return {machine.name: [change.action for change in machine.history].count("reboot") for machine in machines}


def test_a_pool_reboots_only_when_named_and_is_waited_for(start_cluster, new_stack):
    options = {"machineConfig": {"pools": [{"name": "efa"}]}}
    # The NUMA tests run the same stand-in on the upstream CRDs.
    node_groups = [{"name": "worker"}, P4D]
    cluster = start_cluster({"kmm": "absent", "crds": "minimal", "nodeGroups": node_groups, "options": options})
    operator = cluster.world.stand_in(MachineConfigOperator)
    nofile = '[crio.runtime]\ndefault_ulimits = ["nofile=1048576"]\n'
    cluster.api.create(
        rendering.of_one_file("01-efa-container-runtime", "efa", "/etc/crio/crio.conf.d/00-default", nofile)
    )
    cluster.until(lambda: rendering.file_texts(operator.booted("p4d-1")).get("/etc/crio/crio.conf.d/00-default"))
    cluster.settle()
    for name in ("p4d-0", "p4d-1"):
        cluster.machine(name).history.clear()
    both = {"lockedMemory": True, "hugePages": 512}

    # The custom pool takes the worker role's configs too.
    stack = new_stack(cluster, tuned(pool="worker", allowReboot=["worker"], **both))
    paste(stack, refused(cluster, stack.up, "MachineConfigPool efa", "reboots its 2 nodes").output)
    assert "of pool efa" in stack.preview().output

    stack.configure(tuned(pool="efa", allowReboot="efa", **both))
    operator.hold("p4d-1")
    running = stack.start("up")
    running.wait_for("pool efa has updated 1 of 2 nodes")
    operator.release("p4d-1")
    running.finish(check=True)
    assert reboots(cluster) == {"worker-0": 0, "p4d-0": 1, "p4d-1": 1}
    drop_in = tomllib.loads(rendering.file_texts(operator.booted("p4d-1"))[MEMLOCK])
    assert drop_in == {"crio": {"runtime": {"default_ulimits": ["nofile=1048576", "memlock=-1:-1"]}}}
    assert cluster.api.get("Node", "p4d-1")["status"]["allocatable"]["hugepages-2Mi"] == "1Gi"
    assert advertised(cluster) == {"p4d-0": 4, "p4d-1": 4}

    stack.configure(tuned(pool="efa", **both))
    assert stack.up("--refresh").steps == []

    # An edit that only takes something out, while the pool still says `Updated` and lists our config.
    stack.configure(tuned(pool="efa", allowReboot="efa", hugePages=512))
    job = cluster.run_job("p4d-1", "fms.io/efa")["metadata"]["name"]
    paste(stack, refused(cluster, stack.up, "reboots the 2 nodes of pool efa", f"jobs/{job} on p4d-1").output)
    cluster.pause("machine_config")
    running = stack.start("up")
    running.wait_for("pool efa has updated 0 of 2 nodes")
    operator.hold("p4d-0", "failed to drain node")
    cluster.resume("machine_config")
    running.wait_for("PoolDegraded")
    operator.release("p4d-0")
    assert changed(running.finish(check=True)) == {"efa-record": "update", "efa-tuning": "update"}
    assert MEMLOCK not in rendering.file_texts(operator.booted("p4d-1"))

    cluster.api.patch("MachineConfigPool", "efa", {"spec": {"paused": True}})
    stack.configure(tuned(pool="efa", allowReboot="efa", hugePages=1024))
    assert "once it is unpaused" in stack.up().output
    assert stack.outputs()["efa"]["status"] == "Ready"
    assert "PoolPaused" in causes(stack.outputs()["efa"])
    assert reboots(cluster) == {"worker-0": 0, "p4d-0": 2, "p4d-1": 2}
    cluster.api.patch("MachineConfigPool", "efa", {"spec": {"paused": False}})
    cluster.until(lambda: reboots(cluster)["p4d-1"] == 3)
    assert "PoolPaused" not in causes(status(stack)[1]["efa"])

    # A run that fails keeps the MachineConfig, though its record no longer has `tuning`.
    removal = tuned(allowReboot="efa")
    removal["efa-stack:efa"]["wait"] = {"minNodes": 5, "readySeconds": 1}
    stack.configure(removal)
    assert "TooFewNodes" in stack.up(check=False).output
    stack.configure(tuned())
    refused(cluster, stack.up, "MachineConfigPool efa", "reboots its 2 nodes")

    stack.configure(tuned(allowReboot="efa"))
    assert changed(stack.up())["efa-tuning"] == "delete"
    cluster.until(lambda: reboots(cluster) == {"worker-0": 0, "p4d-0": 4, "p4d-1": 4})
    assert rendering.kernel_arguments(operator.booted("p4d-1")) == []


def test_a_hosted_control_plane_is_told_the_way_there(start_cluster, new_stack):
    cluster = start_cluster({"hosted": True, "kmm": "absent", "crds": "minimal", "nodeGroups": [P4D]})
    stack = new_stack(cluster, tuned(pool="worker", allowReboot="worker", lockedMemory=True))

    refused(cluster, stack.up, "efa-stack:efa.tuning", "hosted control plane", "spec.tuningConfig", "rosa")
