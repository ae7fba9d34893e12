"""The rights that the DPU component needs."""

from efa_stack.core import rights
from efa_stack.core.platform import Platform
from efa_stack.dpu import state
from efa_stack.dpu.settings import DpuSettings

WIDEST = DpuSettings(mode="dpu")
"""Settings that need every right, for the shipped ClusterRoles."""


def needed(settings: DpuSettings, platform: Platform) -> list[rights.Right]:
    required = [*rights.to_run_daemon_sets(settings.namespace), *rights.to(state.OPERATOR_CONFIGS, "list")]
    if settings.mode == "dpu":
        required += rights.to_declare(state.ATTACHMENTS, settings.namespace)
    if platform.open_shift:
        required += rights.to_grant_privileged(settings.namespace)
    return required
