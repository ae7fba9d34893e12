"""Every form of the library that the release documents."""

import pulumi
import pulumi_kubernetes

from efa_stack import (
    Cluster,
    Dpu,
    DpuSettings,
    Efa,
    EfaSettings,
    Fec,
    FecSettings,
    Gpu,
    GpuSettings,
    Numa,
    NumaSettings,
)
from efa_stack.dpu import settings as dpu_settings
from efa_stack.efa import settings as efa_settings
from efa_stack.gpu import settings as gpu_settings
from efa_stack.numa import settings as numa_settings

cluster = Cluster(
    "edge",
    context="edge",
    kubeconfig="kubeconfig.yaml",
    protect=True,
    cluster_id=pulumi.Config().require("clusterId"),
)

fabric = EfaSettings(
    node_selector={"node-role.kubernetes.io/training": ""},
    driver=efa_settings.Driver(
        installer_version="1.51.0",
        peer_memory=True,
        overrides=[efa_settings.Override(series="6.12", installer_version="1.50.0")],
    ),
    device_plugin=efa_settings.DevicePlugin(flavor="ibm"),
    wait=efa_settings.Wait(ready_seconds=120, min_devices_per_node=32),
)
gpus = GpuSettings(driver=gpu_settings.Driver(mode="toolkit"))
topology = NumaSettings(node_groups=[numa_settings.NodeGroup(pool_name="worker")])
cards = DpuSettings(mode="host", device_plugin=dpu_settings.DevicePlugin(resource_name="ipu_vf"))
radio = FecSettings.model_validate({"enabled": False})

Efa.check("fabric", fabric, cluster)
Gpu.check("gpus", gpus, cluster)
Numa.check("topology", topology, cluster)
Dpu.check("cards", cards, cluster)
Fec.check("radio", radio, cluster)

efa = Efa("fabric", fabric, cluster=cluster)
pulumi.export("efa", efa.outputs)
pulumi.export("gpu", Gpu("gpus", gpus, cluster=cluster).outputs)
pulumi.export("numa", Numa("topology", topology, cluster=cluster).outputs)
pulumi.export("dpu", Dpu("cards", cards, cluster=cluster).outputs)
pulumi.export("fec", Fec("radio", radio, cluster=cluster).outputs)

pulumi_kubernetes.core.v1.ConfigMap(
    "job-defaults",
    metadata={"name": "job-defaults", "namespace": "default"},
    data={"resource": efa.ready["resourceName"], "status": efa.ready["status"]},
    opts=pulumi.ResourceOptions(provider=cluster.provider),
)
