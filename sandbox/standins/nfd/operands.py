"""NFD's master, worker and garbage collector, as its chart and OpenShift's operator deploy them."""

from sandbox.api import Object
from sandbox.crds.nfd import NEW_GROUP
from sandbox.standins import access, objects
from sandbox.standins.nfd import pod_workers, programs

CONTROL_PLANE = [
    {"key": f"node-role.kubernetes.io/{role}", "effect": "NoSchedule"} for role in ("master", "control-plane")
]

_RULES = {
    "master": programs.MASTER_RULES,
    "worker": programs.WORKER_RULES,
    "gc": (
        access.Rule("", ("nodes",), ("list", "watch")),
        access.Rule(NEW_GROUP, ("nodefeatures",), ("list", "delete")),
    ),
}
_VARIABLES = {"NODE_NAME": "spec.nodeName", "POD_NAME": "metadata.name", "POD_UID": "metadata.uid"}
_HOST_PATHS = ("/boot", "/etc/os-release", "/sys", "/usr/lib", "/lib")


def manifests(prefix: str, namespace: str, image: str, worker_config: str, worker_placement: Object) -> list[Object]:
    """The objects are named `<prefix>-master` and so on. `worker_placement` is part of the worker's pod spec."""
    config_map = f"{prefix}-worker-conf"
    made = [objects.new("v1", "ConfigMap", config_map, namespace, data={"nfd-worker.conf": worker_config})]
    for part, rules in _RULES.items():
        name = f"{prefix}-{part}"
        container: Object = {
            "name": part,
            "image": image,
            "command": [f"nfd-{part}"],
            "env": [{"name": key, "valueFrom": {"fieldRef": {"fieldPath": path}}} for key, path in _VARIABLES.items()],
            "securityContext": objects.RESTRICTED,
        }
        pod: Object = {"serviceAccountName": name, "containers": [container], "tolerations": CONTROL_PLANE}
        if part == "worker":
            volumes: dict[str, Object] = {f"/host-{path[1:]}": {"hostPath": {"path": path}} for path in _HOST_PATHS}
            volumes[pod_workers.CONFIG_DIRECTORY] = {"configMap": {"name": config_map}}
            container["volumeMounts"] = [
                {"name": _name_of(path), "mountPath": path, "readOnly": True} for path in volumes
            ]
            pod |= {
                "volumes": [{"name": _name_of(path), **source} for path, source in volumes.items()],
                **worker_placement,
            }
        kind = "DaemonSet" if part == "worker" else "Deployment"
        made += access.account_with(name, namespace, rules)
        made.append(objects.new("apps/v1", kind, name, namespace, spec=objects.workload(name, pod)))
    return made


def _name_of(mount_path: str) -> str:
    return mount_path[1:].replace("/", "-")
