"""Every stand-in. Each decides from the cluster's spec whether it takes part."""

from sandbox.standins import dpu, efa_plugins, fec, gpu, kubelet, leftovers, machine_config, nccl, numa, pingpong
from sandbox.standins.base import StandIn
from sandbox.standins.dranet import driver as dranet
from sandbox.standins.kmm import (
    build_configs,
    builder,
    direct_builds,
    images,
    installation,
    loader,
    modules,
    real_manager,
)
from sandbox.standins.nfd import gpu_operator, instances, master, operator, pod_workers, programs, real_master, workers
from sandbox.standins.olm import catalogs, csvs, groups, plans, preinstalled, subscriptions
from sandbox.standins.openshift import builds, image_registry, platform

STAND_INS: tuple[type[StandIn], ...] = (
    kubelet.Kubelet,
    platform.OpenShift,
    builds.BuildController,
    image_registry.ImageRegistry,
    catalogs.Catalogs,
    preinstalled.Preinstalled,
    subscriptions.Subscriptions,
    plans.Plans,
    csvs.Csvs,
    groups.Groups,
    leftovers.Leftovers,
    operator.Operator,
    instances.Instances,
    programs.Programs,
    gpu_operator.GpuOperatorsNfd,
    workers.Workers,
    pod_workers.PodWorkers,
    master.Master,
    real_master.RealMaster,
    installation.Installation,
    real_manager.RealManager,
    modules.ModuleController,
    images.ImageController,
    build_configs.BuildConfigController,
    direct_builds.DirectBuilds,
    builder.BuildFinalizers,
    loader.Loader,
    dranet.Dranet,
    efa_plugins.EfaPlugins,
    gpu.Gpu,
    numa.Numa,
    machine_config.MachineConfigOperator,
    dpu.Dpu,
    fec.Fec,
    pingpong.PingPong,
    nccl.Nccl,
)
