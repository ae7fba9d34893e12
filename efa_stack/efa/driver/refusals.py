"""Why KMM has made no pod or build where one is due. It only logs that, so the evidence is in the namespace."""

from efa_stack.core.causes import Shared
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.driver import remedies
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.images.state import POD_SECURITY_LABEL, ImageStatus
from efa_stack.efa.driver.source import KernelDriver


def nothing_started(driver: KernelDriver, status: ImageStatus, what: str, *, privileged: bool = False) -> Problem:
    """`what` is the thing that is due, such as "pod to load the driver"."""
    absent, limits = f"KMM has not yet made a {what}", status.limits
    afterwards = remedies.with_effect(status, remedies.RETRIES_BY_ITSELF)
    if limits.pod_security == "restricted" or (privileged and limits.pod_security == "baseline"):
        detail = f"{absent}, and namespace {driver.namespace} enforces Pod Security level {limits.pod_security}"
        label = f"`kubectl label --overwrite namespace {driver.namespace} {POD_SECURITY_LABEL}=privileged`"
        return Problem(Shared.POD_SECURITY_REFUSED, Severity.STUCK, detail, f"Run {label}. {afterwards}")
    if limits.quotas:
        quota = limits.quotas[0]
        detail = f"{absent}, and ResourceQuota {quota.name} {quota.obstacle}"
        remedy = f"Raise or remove it with {remedies.command(driver, f'edit resourcequota {quota.name}')}. {afterwards}"
        return Problem(Shared.POD_REFUSED, Severity.STUCK, detail, remedy)
    remedy = (
        f"{remedies.controller_log(driver)} says why. Look for a refusal by Pod Security, an SCC or an admission "
        "policy, and for a missing Secret."
    )
    if limits.quotas is None:
        remedy += " A quota can be the cause too: this user may not list the namespace's ResourceQuotas."
    return Problem(DriverCause.KMM_STARTS_NOTHING, Severity.STUCK, absent, remedy)
