"""What the labeler and the daemon need from their pods. Each check returns the discovery file, or raises."""

import json
import re

from sandbox.api import Object
from sandbox.standins import sriov_plugin
from sandbox.standins.containers import Container
from sandbox.standins.fec import cards
from sandbox.standins.objects import dig
from sandbox.standins.world import World

_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Verb, group, resource, and whether it is needed in every namespace.
_LABELER_RIGHTS = [("get", "", "nodes", True), ("update", "", "nodes", True)]
_DAEMON_RIGHTS = [
    ("create", "sriovfec.intel.com", "sriovfecnodeconfigs", False),
    ("watch", "sriovfec.intel.com", "sriovfecnodeconfigs", False),
    ("update", "sriovfec.intel.com", "sriovfecnodeconfigs/status", False),
    ("update", "coordination.k8s.io", "leases", False),
    ("patch", "", "nodes", True),
    ("delete", "", "pods", True),
    ("create", "", "pods/eviction", True),
    ("get", "apps", "daemonsets", True),
]


class StartError(Exception):
    """Why the container exits."""


def labeler(world: World, container: Container) -> Object:
    _require_env(container, NODENAME="spec.nodeName")
    _require_rights(world, container, _LABELER_RIGHTS)
    return dict(json.loads(_file(world, container, "/labeler-workspace/config/accelerators.json")))


def daemon(world: World, container: Container) -> Object:
    _require_env(container, NODENAME="spec.nodeName", SRIOV_FEC_NAMESPACE="metadata.namespace")
    _require_rights(world, container, _DAEMON_RIGHTS)
    is_root = world.spec.openshift or dig(container.spec, "securityContext.runAsUser") == 0
    if not (container.privileged and is_root):
        raise StartError("write /sys/bus/pci/drivers_probe: permission denied")
    for path in ("/dev/vfio", "/lib/modules", "/sys/kernel/security"):
        if not container.sees_host_path(path):
            raise StartError(f"{path}: no such file or directory")
    if not re.fullmatch(_UUID, _file(world, container, "/sriov_config/vfiotoken")):
        raise StartError("the VFIO token is not a UUID")
    vrb = json.loads(_file(world, container, "/sriov_config/config/accelerators_vrb.json"))
    if any(cards.is_listed(card, vrb) for card in cards.installed(container.machine)):
        raise StartError('no matches for kind "SriovVrbNodeConfig"')
    return dict(json.loads(_file(world, container, "/sriov_config/config/accelerators.json")))


def _file(world: World, container: Container, path: str) -> str:
    if (content := sriov_plugin.mounted_file(world.cache, container, path)) is None:
        raise StartError(f"open {path}: no such file or directory")
    return content


def _require_env(container: Container, **field_paths: str) -> None:
    declared = {
        variable["name"]: dig(variable, "valueFrom.fieldRef.fieldPath") for variable in container.spec.get("env", [])
    }
    for name, path in field_paths.items():
        if declared.get(name) != path:
            raise StartError(f"environment variable {name} is not set")


def _require_rights(world: World, container: Container, rights: list[tuple[str, str, str, bool]]) -> None:
    namespace, pod = container.pod["metadata"]["namespace"], container.pod["spec"]
    user = f"system:serviceaccount:{namespace}:{pod['serviceAccountName']}"
    if pod.get("automountServiceAccountToken") is False:
        raise StartError("unable to load in-cluster configuration")
    for verb, group, target, everywhere in rights:
        resource, _, subresource = target.partition("/")
        attributes = {"verb": verb, "group": group, "resource": resource, "subresource": subresource}
        review = {"user": user, "resourceAttributes": attributes | {"namespace": "" if everywhere else namespace}}
        answer = world.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": review})
        if not answer["status"]["allowed"]:
            raise StartError(f"{user} cannot {verb} {target}")
