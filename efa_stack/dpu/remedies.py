"""The advice that a diagnosis and its notes share."""

from efa_stack.dpu import manifests
from efa_stack.dpu.settings import DpuSettings


def start_vendor_plugin(settings: DpuSettings) -> str:
    return f"Start the vendor's plugin. If it starts after the daemon, run {restart(settings, manifests.DAEMON)}."


def restart(settings: DpuSettings, daemon_set: str) -> str:
    return f"`kubectl -n {settings.namespace} rollout restart daemonset/{daemon_set}`"
