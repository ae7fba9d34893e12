"""OpenShift's Machine Config Operator.

It runs on an OpenShift cluster that is not hosted and has this option. The pools master and worker always exist.

    options:
      machineConfig:
        pools: [{name: efa, paused: false, labels: {}, kubelet: {topologyManagerPolicy: restricted}}]
        renderSeconds: 0.5    # how long a pool's status stays stale after a change
        rebootSeconds: 0.3

It renders each pool's MachineConfigs and KubeletConfigs, and degrades a pool whose Ignition is not valid. Then, one
node at a time, it deletes the pods that no DaemonSet owns and reboots the node with the huge pages that its kernel
arguments ask for. It does not cordon, or honour disruption budgets or `maxUnavailable`. That every change reboots is
an assumption. A test reaches it as `cluster.world.stand_in(MachineConfigOperator)`.
"""

from sandbox.standins.machine_config.operator import MachineConfigOperator

__all__ = ["MachineConfigOperator"]
