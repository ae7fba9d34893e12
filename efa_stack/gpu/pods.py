"""What our DaemonSets have in common."""

import dataclasses
import re
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, manifests, objects
from efa_stack.core.objects import Json, dig
from efa_stack.gpu import labels
from efa_stack.gpu.target import DRIVERS, PARTS, PLUGIN, Part, Target

PART = "efa-stack/gpu-part"

CREATED = "DirectoryOrCreate"
FROM_HOST = "HostToContainer"
BOTH_WAYS = "Bidirectional"
NO_GPUS = {"NVIDIA_VISIBLE_DEVICES": "void"}


@frozen.dataclass
class Mount:
    volume: Json
    mount: Json


def host(
    path: str, at: str = "", *, kind: str | None = None, read_only: bool = False, propagation: str | None = None
) -> Mount:
    name = "host-" + (re.sub(r"[^a-z0-9]+", "-", path).strip("-") or "root")
    mount = manifests.mount(name, at or path, read_only=read_only, propagation=propagation)
    return Mount(manifests.host_path(name, path, kind), mount)


HOST_ROOT = host("/", "/host", read_only=True, propagation=FROM_HOST)


@frozen.dataclass
class Container:
    name: str
    image: str
    command: Sequence[str]
    env: Mapping[str, str]
    mounts: Sequence[Mount]
    own_fields: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """Variables that take their value from a field of the pod."""
    extra: Json = dataclasses.field(default_factory=dict)

    def with_env(self, values: Mapping[str, str]) -> "Container":
        return dataclasses.replace(self, env={**self.env, **values})

    def manifest(self) -> Json:
        fields = {
            "name": self.name,
            "image": self.image,
            "imagePullPolicy": "IfNotPresent",
            "command": list(self.command),
            "env": manifests.env(self.env, **self.own_fields),
            # Level s0 lets other pods read the files that these put on the node.
            "securityContext": {"privileged": True, "runAsUser": 0, "seLinuxOptions": {"level": "s0"}},
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "volumeMounts": [mounted.mount for mounted in self.mounts],
        }
        return objects.compact(fields | self.extra)


def spec(init: Sequence[Container], main: Sequence[Container], **fields: object) -> Json:
    volumes: dict[str, Json] = {}
    for container in [*init, *main]:
        volumes |= {mounted.volume["name"]: mounted.volume for mounted in container.mounts}
    return {
        "initContainers": [container.manifest() for container in init],
        "containers": [container.manifest() for container in main],
        "volumes": list(volumes.values()),
        **fields,
    }


def daemon_set(
    target: Target,
    part: Part,
    name: str,
    pod: Json,
    *,
    config: str,
    selector: Mapping[str, str] | None = None,
    requirements: Sequence[Json] = (),
    extra_labels: Mapping[str, str] | None = None,
) -> Json:
    settings = target.settings
    deployed = {labels.deploy(part.key): "true"}
    if target.is_third and part not in DRIVERS:
        # The label is absent until a driver pod of this edition has run on the node.
        unpaused = {"key": labels.deploy(part.key), "operator": "NotIn", "values": [labels.PAUSED]}
        deployed, requirements = {}, [*requirements, unpaused]
    affinity = manifests.node_affinity([*target.requirements(part.workload), *requirements])
    placement = {
        "serviceAccountName": part.name,
        "priorityClassName": "system-node-critical",
        "imagePullSecrets": manifests.references(settings.image_pull_secrets),
        "nodeSelector": {**deployed, labels.MODE: target.mode, **(selector or {})},
        "affinity": affinity | (_one_driver_per_node() if part in DRIVERS else {}),
        "tolerations": [toleration.manifest() for toleration in settings.tolerations],
    }
    # The driver manager finds the pods that it must wait for by `app`.
    shared = {PART: part.key, manifests.COMPONENT: part.name, "app": f"{part.name}-daemonset", **(extra_labels or {})}
    annotations = {
        manifests.CONFIG_HASH: config,
        "kubectl.kubernetes.io/default-container": pod["containers"][0]["name"],
    }
    manifest = manifests.daemon_set(
        name,
        settings.namespace,
        selector={manifests.POD: name},
        labels=shared,
        annotations=annotations | ({manifests.REQUIRED_SCC: part.cluster_name} if target.open_shift else {}),
        pod=pod | placement,
        # A new driver pod evicts the node's jobs, and a toolkit pod restarts its container runtime. A job keeps its
        # devices when the plugin restarts.
        strategy=manifests.rolling(settings.device_plugin.max_unavailable) if part is PLUGIN else {"type": "OnDelete"},
    )
    manifest["metadata"]["labels"] = shared
    return manifest


def _one_driver_per_node() -> Json:
    drivers = {"key": manifests.COMPONENT, "operator": "In", "values": [part.name for part in DRIVERS]}
    return manifests.apart_from({"matchExpressions": [drivers]})


def part_of(daemon_set: Json) -> Part | None:
    return next((part for part in PARTS if part.key == dig(daemon_set, "metadata", "labels", PART)), None)
