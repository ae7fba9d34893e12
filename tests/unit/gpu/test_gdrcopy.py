"""GDRCopy: the sidecar, the device in pods, and the link in the diagnosis."""

from efa_stack.core.report import Status
from efa_stack.gpu.target import DRIVER
from tests.unit.gpu import worlds
from tests.unit.gpu.live import PLUGIN, Gpu

ON = {"name": "GDRCOPY_ENABLED", "value": "true"}
HOST = {"driver": {"mode": "host"}, "containerToolkit": {"enabled": False}}


def containers(target, node, **fields):
    [driver] = worlds.of_part(worlds.daemon_sets(target, [node], **fields), DRIVER)
    return {container["name"]: container for container in driver["spec"]["template"]["spec"]["containers"]}


def test_the_sidecar_has_the_image_for_the_nodes_system():
    sidecar = containers(worlds.target(gdrcopy={}), worlds.node())["nvidia-gdrcopy-ctr"]
    assert sidecar["image"] == "nvcr.io/nvidia/cloud-native/gdrdrv:v2.6-ubuntu24.04"
    assert containers(worlds.target(gdrcopy={"enabled": False}), worlds.node()) == containers(
        worlds.target(), worlds.node()
    )


def test_on_openshift_the_driver_toolkit_compiles_it():
    found = containers(
        worlds.target(True, gdrcopy={}), worlds.rhcos(), toolkit_images={worlds.RHCOS: "example.com/dtk"}
    )
    sidecar = found["nvidia-gdrcopy-ctr"]
    assert sidecar["command"] == ["ocp_dtk_entrypoint", "gdrcopy-ctr-run-with-dtk"]
    assert "/mnt/shared-nvidia-driver-toolkit" in [mount["mountPath"] for mount in sidecar["volumeMounts"]]
    assert ON in found["openshift-driver-toolkit-ctr"]["env"] and ON in found["nvidia-driver-ctr"]["env"]


def test_it_is_refused_with_a_precompiled_driver():
    assert "gdrcopy: is compiled against the driver's source" in Gpu().refusal(
        gdrcopy={}, driver={"mode": "precompiled"}
    )


def test_switching_it_on_restarts_no_driver_and_names_the_nodes_that_lack_it():
    gpu = Gpu()
    gpu.up()
    gpu.up(gdrcopy={})
    gpu.world.machines["later"] = Gpu.machine("b")
    gpu.world.reconcile()
    assert gpu.causes()["GdrcopyNotLoaded"] == ["busy", "idle"]
    assert [state.facts["gdrcopy"] for state in gpu.status().nodes] == ["no", "no", "yes"]
    assert (gpu.status().status, gpu.status(strict=True).status) == (Status.READY, Status.PENDING)


def test_in_mode_host_the_node_must_have_the_module():
    gpu = Gpu()
    gpu.world.machines["busy"].features["kernel.loadedmodule"] = {"gdrdrv": ""}
    gpu.up(gdrcopy={}, **HOST)
    assert ON in gpu.world.pods(PLUGIN)["busy"]["spec"]["containers"][0]["env"]
    assert (gpu.status().status, gpu.causes()) == (Status.PENDING, {"GdrcopyNotLoaded": ["idle"]})
