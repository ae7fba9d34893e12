"""Every stand-in. Each decides from the cluster's spec whether it takes part."""

from sandbox.standins import dpu, efa_plugins, fec, gpu, kubelet, machine_config, numa, pingpong
from sandbox.standins.base import StandIn
from sandbox.standins.kmm import images, loader, modules
from sandbox.standins.nfd import master
from sandbox.standins.openshift import builds, platform

STAND_INS: tuple[type[StandIn], ...] = (
    kubelet.Kubelet,
    platform.OpenShift,
    builds.BuildController,
    master.Nfd,
    modules.ModuleController,
    images.ImageController,
    loader.Loader,
    efa_plugins.EfaPlugins,
    gpu.Gpu,
    numa.Numa,
    machine_config.MachineConfigOperator,
    dpu.Dpu,
    fec.Fec,
    pingpong.PingPong,
)
