"""The SR-IOV network device plugin, which advertises virtual functions (VFs) to the kubelet."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Annotated

from efa_stack.core import fields, manifests, objects
from efa_stack.core.objects import Json

NAME = "sriov-device-plugin"
CONFIG = "sriovdp-config"
REPOSITORY = "ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin"
PREFIX = "intel.com"
"""Of the resources in a config that names none."""

PciId = Annotated[str, fields.matching(r"[0-9a-f]{4}", 'four lower-case hexadecimal digits in quotes, such as "8086"')]


def config_map(namespace: str, pools: Sequence[Json]) -> Json:
    document = json.dumps({"resourceList": list(pools)}, indent=2)
    return manifests.config_map(CONFIG, namespace, {"config.json": document})


def first_pool(config: Json | None) -> Json:
    """Return the first entry of a live ConfigMap, or none if an edit has left it unreadable."""
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        pool = json.loads(objects.dig(config, "data", "config.json"))["resourceList"][0]
        return {"resourceName": str(pool["resourceName"]), "selectors": dict(pool["selectors"])}
    return {}


def daemon_set(
    config: Json,
    *,
    selector: Mapping[str, str],
    pod: Json,
    container: Json,
    log_level: int,
    host_paths: Sequence[Json] = (),
    annotations: Mapping[str, str],
    max_unavailable: int | str,
) -> Json:
    """Return the plugin for a ConfigMap. `pod` and `container` hold the fields that differ between its users."""
    volumes = [manifests.host_path("devicesock", manifests.DEVICE_PLUGINS), *host_paths]
    mounts = [manifests.mount(volume["name"], volume["hostPath"]["path"]) for volume in volumes]
    plugin = {
        "name": NAME,
        "args": [f"--log-level={log_level}"],
        "securityContext": {"privileged": True},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [*mounts, manifests.mount("config-volume", "/etc/pcidp", read_only=True)],
    }
    spec = {
        "automountServiceAccountToken": False,
        "hostNetwork": True,
        "containers": [plugin | container],
        "volumes": [*volumes, {"name": "config-volume", "configMap": {"name": config["metadata"]["name"]}}],
    }
    return manifests.daemon_set(
        NAME,
        config["metadata"]["namespace"],
        selector=selector,
        annotations={**annotations, manifests.CONFIG_HASH: objects.digest(config["data"])},
        pod=spec | pod,
        strategy=manifests.rolling(max_unavailable),
    )
