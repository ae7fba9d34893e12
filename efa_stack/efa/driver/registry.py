"""OpenShift's own image registry, which holds the driver's images unless the settings name another."""

from efa_stack.core import text
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.source import INTERNAL_REGISTRY, KernelDriver

CONFIGS = Api("imageregistry.operator.openshift.io/v1", "Config", "configs", namespaced=False)
NAME = "cluster"
LEFT_OUT: Json = {"spec": {"managementState": "LeftOut"}}
"""Stands for the Config of a cluster that was installed without the registry, and so has none."""

_OBJECT = f"{CONFIGS.plural}.{CONFIGS.group} {NAME}"
_MANAGED = """'{"spec":{"managementState":"Managed"}}'"""


def holds(image: str) -> bool:
    return image.startswith(f"{INTERNAL_REGISTRY}/")


def is_used_by(driver: KernelDriver) -> bool:
    return driver.uses_kmm and any(map(holds, driver.templates))


def is_left_out(cluster_version: Json | None) -> bool:
    known, enabled = (
        dig(cluster_version, "status", "capabilities", key, default=[])
        for key in ("knownCapabilities", "enabledCapabilities")
    )
    return "ImageRegistry" in known and "ImageRegistry" not in enabled


def problem(driver: KernelDriver, config: Json | None, image: str) -> Problem | None:
    """A removed registry reports Available too (cluster-image-registry-operator, pkg/operator/status.go)."""
    if not holds(image):
        return None
    elsewhere = f"Or set {driver.short_key}.image to a repository in another registry."
    if config == LEFT_OUT:
        remedy = (
            "Add ImageRegistry to spec.capabilities.additionalEnabledCapabilities with "
            f"`kubectl edit clusterversion version`, which cannot be undone. {elsewhere}"
        )
        detail = "the driver's image belongs in OpenShift's image registry, and the capability ImageRegistry is off"
        return Problem(DriverCause.REGISTRY_REMOVED, Severity.STUCK, detail, remedy)
    if dig(config, "spec", "managementState") == "Removed":
        remedy = (
            f"Run `kubectl patch {_OBJECT} --type merge -p {_MANAGED}`. Where OpenShift sets up no storage by itself, "
            f"as on platform None, give it lasting storage in spec.storage too. {elsewhere}"
        )
        detail = "the driver's image belongs in OpenShift's image registry, which is removed"
        return Problem(DriverCause.REGISTRY_REMOVED, Severity.STUCK, detail, remedy)
    for condition in dig(config, "status", "conditions", default=[]):
        if (condition["type"], condition["status"]) == ("Available", "False"):
            detail = f"OpenShift's image registry is not available: {text.clip(condition.get('message', ''))}"
            remedy = f"Mend what `kubectl describe {_OBJECT}` shows, which is most often its storage. {elsewhere}"
            return Problem(DriverCause.REGISTRY_UNAVAILABLE, Severity.STUCK, detail, remedy)
    return None
