"""The SELinux type that lets the exporter ask the kubelet, and the MachineConfig that installs the legacy one."""

import enum

from efa_stack.core import manifests, pools
from efa_stack.core.objects import Json
from efa_stack.numa import names

BUILT_IN_SINCE = (4, 18)

FILE = "/etc/selinux/rte.cil"
_UNIT = f"""\
[Unit]
Description=Install the SELinux policy of the resource topology exporter
Before=kubelet.service

[Service]
Type=oneshot
RemainAfterExit=true
ExecStart=/usr/sbin/semodule -i {FILE}

[Install]
WantedBy=multi-user.target
"""
_ATTRIBUTES = (
    "domain container_domain container_net_domain svirt_sandbox_domain sandbox_net_domain mcs_constrained_type"
)
_SOCKET = "sock_file (append getattr ioctl lock open read write)"


class SelinuxType(enum.Enum):
    BUILT_IN = "container_device_plugin_t"
    CUSTOM = "rte.process"

    @property
    def scc(self) -> str:
        return "resource-topology-exporter" if self is SelinuxType.CUSTOM else "resource-topology-exporter-v2"

    @property
    def options(self) -> Json:
        return {"type": self.value, "level": "s0"}

    @classmethod
    def of(cls, daemon_set: Json) -> "SelinuxType":
        required = manifests.pod_annotation(daemon_set, manifests.REQUIRED_SCC)
        return cls.CUSTOM if required == cls.CUSTOM.scc else cls.BUILT_IN


def machine_config(pool: pools.MachinePool, version: tuple[int, int]) -> Json:
    """Any change to this text reboots users' nodes, so a test pins it."""
    unit = {"name": "rte-selinux-policy-install.service", "enabled": True, "contents": _UNIT}
    return pools.machine_config(names.POLICY + pool.name, pool, files={FILE: _module(version)}, units=[unit])


def emptied(pool: pools.MachinePool) -> Json:
    """Pulumi deletes after a run's last wait. So a run empties the MachineConfig, and the next deletes it."""
    return pools.machine_config(names.POLICY + pool.name, pool, files={})


def installs_policy(config: Json | None) -> bool:
    return FILE in pools.files_of(config)


def _module(version: tuple[int, int]) -> str:
    # From 4.18 the kubelet's sockets have a type of their own, which an older node would not know
    # (k8stopologyawareschedwg/deployer v0.24.2, pkg/assets/selinux).
    socket_types = ["container_var_lib_t", *(["kubelet_var_lib_t"] if version >= BUILT_IN_SINCE else [])]
    grants = [
        ("proc_type", "file (open read)"),
        ("container_var_run_t", "dir (add_name write)"),
        ("container_var_run_t", "file (create open read write)"),
        *((target, _SOCKET) for target in socket_types),
        ("kubelet_t", "unix_stream_socket (connectto)"),
    ]
    statements = [
        "(type process)",
        "(roletype system_r process)",
        *(f"(typeattributeset {attribute} (process))" for attribute in _ATTRIBUTES.split()),
        *(f"(allow process {target} ({permissions}))" for target, permissions in grants),
    ]
    return "(block rte\n" + "".join(f"  {statement}\n" for statement in statements) + ")\n"
