"""The rights that the NUMA component needs."""

from efa_stack.core import objects, pools, rights
from efa_stack.core.platform import Platform, rights_for_release
from efa_stack.numa import kubelet, manifests, state, topology
from efa_stack.numa.settings import NumaSettings

WIDEST = NumaSettings.model_validate({"nodeGroups": [{"poolName": "worker"}], "allowReboot": ["worker"]})
"""Settings that need every right, for the shipped ClusterRoles."""
FROM_EDITION_3 = rights.to(topology.TOPOLOGIES, "delete")
"""To grant `manifests.OWNER_RULE`. The first release's roles lack it, so it is asked for once the edition is known."""


def needed(settings: NumaSettings, platform: Platform) -> list[rights.Right]:
    namespace = settings.namespace
    required = [
        *rights.to_run_daemon_sets(namespace),
        # Other publishers can be in any namespace.
        *rights.to(objects.DAEMON_SETS, "list"),
        *rights.to(objects.PODS, "list"),
        *rights.to(state.OPERATORS, "list"),
        *rights.to(objects.CRDS, "get", name=topology.CRD_NAME),
        *rights.to_grant(manifests.POD_RULES, namespace),
        *rights.to_grant(manifests.CLUSTER_RULES),
    ]
    if settings.install_crd:
        required += rights.to_declare(objects.CRDS)
    if platform.open_shift:
        required += [*rights.to_declare(objects.SCCS), *rights.to_declare(manifests.SERVICES, namespace)]
        required += [*rights_for_release(), *rights.to(kubelet.KUBELET_CONFIGS, "list")]
        # Writing a MachineConfig is root on the nodes, so it is not asked of a user who approves no reboot.
        may_write = settings.allow_reboot or any(group.asks_for_custom_policy for group in settings.node_groups)
        required += [right for right in pools.rights_for_configs() if may_write or not right.writes]
    return required
