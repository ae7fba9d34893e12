"""How NVIDIA's driver manager stops the driver's clients through node labels, and starts them again.

From k8s-driver-manager v0.12.0, cmd/driver-manager/main.go. Of its many labels, these are the ones that matter here.
"""

import time
from collections.abc import Iterable

from sandbox.api import Object
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.objects import dig

_PAUSED = "paused-for-driver-upgrade"
_PARTS = ("container-toolkit", "device-plugin")
_CLIENT = "nvidia.com/gpu.deploy.client"
_PATIENCE_SECONDS = 20
"""The real one waits five minutes."""


class Pause:
    """One run of the manager, which reads the labels once. It creates the absent ones of its parts, empty."""

    def __init__(self, stand_in: StandIn, node: str) -> None:
        self._api, self._node = stand_in.api, node
        labels = dig(self._api.get("Node", node), "metadata.labels", {})
        self._found = {key: labels.get(key, "") for key in (f"nvidia.com/gpu.deploy.{part}" for part in _PARTS)}
        if labels.get(_CLIENT):
            self._found[_CLIENT] = labels[_CLIENT]
        self._since: float | None = None

    def begin(self) -> None:
        if self._since is None:
            self._since = time.monotonic()
            self._write({key: _paused(value) for key, value in self._found.items()})

    def end(self) -> None:
        self._write({key: _resumed(value) for key, value in self._found.items()})

    @property
    def has_timed_out(self) -> bool:
        return self._since is not None and time.monotonic() - self._since > _PATIENCE_SECONDS

    def awaited(self, pods: Iterable[Object], namespace: str) -> list[Object]:
        def is_a_part(pod: Object) -> bool:
            apps = [f"nvidia-{part}-daemonset" for part in _PARTS]
            return pod["metadata"]["namespace"] == namespace and objects.labels(pod).get("app") in apps

        def is_a_client(pod: Object) -> bool:
            kinds = [owner["kind"] for owner in dig(pod, "metadata.ownerReferences", []) if owner.get("controller")]
            return _CLIENT in self._found and _CLIENT in pod["spec"].get("nodeSelector", {}) and "DaemonSet" in kinds

        return [pod for pod in pods if is_a_part(pod) or is_a_client(pod)]

    def _write(self, labels: dict[str, str]) -> None:
        self._api.patch("Node", self._node, {"metadata": {"labels": labels}})


def _paused(value: str) -> str:
    if value in ("", "false") or _PAUSED in value:
        return value
    return _PAUSED if value == "true" else f"{value}_{_PAUSED}"


def _resumed(value: str) -> str:
    return "true" if value == _PAUSED else value.replace(_PAUSED, "").strip("_")
