"""Kubernetes objects as plain dicts, and the APIs that serve them."""

import datetime
import hashlib
import json
from typing import Any

from efa_stack.core import frozen

Json = dict[str, Any]


@frozen.dataclass
class Api:
    api_version: str
    kind: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


NODES = Api("v1", "Node", "nodes", namespaced=False)
NAMESPACES = Api("v1", "Namespace", "namespaces", namespaced=False)
PODS = Api("v1", "Pod", "pods")
POD_LOGS = Api("v1", "Pod", "pods/log")
EVENTS = Api("v1", "Event", "events")
CONFIG_MAPS = Api("v1", "ConfigMap", "configmaps")
SECRETS = Api("v1", "Secret", "secrets")
SERVICE_ACCOUNTS = Api("v1", "ServiceAccount", "serviceaccounts")
DAEMON_SETS = Api("apps/v1", "DaemonSet", "daemonsets")
DEPLOYMENTS = Api("apps/v1", "Deployment", "deployments")
ROLES = Api("rbac.authorization.k8s.io/v1", "Role", "roles")
ROLE_BINDINGS = Api("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings")
CLUSTER_ROLES = Api("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", namespaced=False)
CLUSTER_ROLE_BINDINGS = Api(
    "rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", namespaced=False
)
RESOURCE_SLICES = tuple(
    Api(f"resource.k8s.io/{version}", "ResourceSlice", "resourceslices", namespaced=False)
    for version in ("v1", "v1beta2", "v1beta1")
)
"""Newest first. Kubernetes serves v1 from 1.34."""
RESOURCE_CLAIMS = tuple(Api(api.api_version, "ResourceClaim", "resourceclaims") for api in RESOURCE_SLICES)
DEVICE_CLASSES = Api("resource.k8s.io/v1", "DeviceClass", "deviceclasses", namespaced=False)
CRDS = Api("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)
SCCS = Api("security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints", namespaced=False)
IMAGE_STREAMS = Api("image.openshift.io/v1", "ImageStream", "imagestreams")
CLUSTER_VERSIONS = Api("config.openshift.io/v1", "ClusterVersion", "clusterversions", namespaced=False)
INFRASTRUCTURES = Api("config.openshift.io/v1", "Infrastructure", "infrastructures", namespaced=False)


def dig(value: Any, *path: str, default: Any = None) -> Any:
    """Return what is at `path`. The API server leaves out or nulls what is empty, so both give `default`."""
    for key in path:
        if value is None:
            break
        value = value.get(key)
    return default if value is None else value


def compact(fields: Json) -> Json:
    """Return the fields without those that are None or an empty list or map, which the server would drop."""
    return {key: value for key, value in fields.items() if value not in (None, [], {})}


def digest(value: object, length: int = 10) -> str:
    """Return a hash of JSON data. Image tags and node labels hold it, so it never changes between releases."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:length]


def path_of(obj: Json) -> str:
    """Return "namespace/name", or the name alone of a cluster-scoped object."""
    return "/".join(filter(None, [obj["metadata"].get("namespace"), obj["metadata"]["name"]]))


def describe(obj: Json) -> str:
    return f"{obj['kind']} {path_of(obj)}"


def is_true(obj: Json, condition: str) -> bool:
    conditions = dig(obj, "status", "conditions", default=[])
    return any(entry["type"] == condition and entry["status"] == "True" for entry in conditions)


def seconds_of(timestamp: str | None) -> float:
    """Return one of the API's times in seconds since the epoch, and 0 for none."""
    return datetime.datetime.fromisoformat(timestamp).timestamp() if timestamp else 0
