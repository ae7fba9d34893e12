"""The manifests of the labeler, the daemon and the device plugin."""

import json
import typing

from efa_stack.core import daemons, manifests, nodes, objects, sriov
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.fec import hardware, node_config, policy, state
from efa_stack.fec.settings import FecSettings

LABELER = "accelerator-discovery"
DAEMON = "sriov-fec-daemonset"
DAEMON_ACCOUNT = "sriov-fec-daemon"
ACCELERATORS = "supported-accelerators"
TOKEN = "vfio-token"

_CONFIG_APIS = (
    *state.POLICY_APIS,
    node_config.API,
    Api("sriovvrb.intel.com/v1", "SriovVrbNodeConfig", "sriovvrbnodeconfigs"),
)
_LEASES = Api("coordination.k8s.io/v1", "Lease", "leases")
_MANAGE = ("get", "list", "watch", "create", "update", "patch", "delete")

LABELER_RULES = (manifests.rule(objects.NODES, "get", "update"),)
DAEMON_RULES = (
    *(manifests.rule(api, *_MANAGE) for api in (*_CONFIG_APIS, _LEASES, objects.CONFIG_MAPS)),
    *(manifests.rule(api, "get", "update", "patch", subresource="status") for api in _CONFIG_APIS),
)
DRAIN_RULES = (
    manifests.rule(objects.PODS, *_MANAGE),
    manifests.rule(objects.PODS, "create", subresource="eviction"),
    manifests.rule(objects.NODES, "get", "list", "watch", "patch", "update"),
    manifests.rule(objects.DAEMON_SETS, "get"),
)


def accelerators(settings: FecSettings) -> Json:
    def document(devices: dict[str, str]) -> str:
        vendors = {"8086": "Intel", "1172": "Altera"}
        cards = {"VendorID": vendors, "Class": "12", "SubClass": "00", "Devices": devices, "NodeLabel": hardware.LABEL}
        return json.dumps(cards, indent=2)

    names = {device: model.name for device, model in hardware.MODELS.items()} | {hardware.UNCONFIGURABLE: ""}
    # A card in the second file would make the daemon ask for the VRB API's CRD. A VRB1 works as an ACC200
    # (sriov-fec-operator v2.12.1, cmd/daemon/main.go).
    data = {"accelerators.json": document(names), "accelerators_vrb.json": document({})}
    return manifests.config_map(ACCELERATORS, settings.namespace, data)


def token(settings: FecSettings) -> Json:
    # Upstream has a Secret, and repeats it in the plugin's ConfigMap. This way a run needs no rights to Secrets.
    return manifests.config_map(TOKEN, settings.namespace, {"vfiotoken": settings.vfio_token})


def labeler_selector(settings: FecSettings) -> dict[str, str]:
    # The daemon needs Intel's IOMMU.
    return {nodes.ARCHITECTURE: "amd64", **settings.node_selector}


def labeler(settings: FecSettings) -> Json:
    container = {
        "name": LABELER,
        "image": settings.labeler.image,
        "env": manifests.env({}, NODENAME="spec.nodeName"),
        "securityContext": {"readOnlyRootFilesystem": True, "allowPrivilegeEscalation": False},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [manifests.mount("config-volume", "/labeler-workspace/config", read_only=True)],
    }
    pod = _pod(settings, LABELER) | {
        "nodeSelector": labeler_selector(settings),
        "containers": [container],
        "volumes": [{"name": "config-volume", "configMap": {"name": ACCELERATORS}}],
    }
    return manifests.daemon_set(
        LABELER,
        settings.namespace,
        selector={"app": LABELER},
        annotations={manifests.CONFIG_HASH: objects.digest(accelerators(settings)["data"])},
        pod=pod,
        # The labels outlive its pods, so a bad image takes nothing from a node.
        strategy=manifests.rolling(),
    )


def daemon(settings: FecSettings, platform: Platform) -> Json:
    read_only = {
        "/sriov_config": {"name": "vfiotoken", "configMap": {"name": TOKEN}},
        "/sriov_config/config": {"name": "config-volume", "configMap": {"name": ACCELERATORS}},
        "/etc/certificate": {"name": "tlscert", "secret": {"secretName": "tls-cert", "optional": True}},
        "/dev/vfio": manifests.host_path("devvfio", "/dev/vfio"),
        "/lib/modules": manifests.host_path("libmodules", "/lib/modules"),
        "/sys/kernel/security": manifests.host_path("lockdown", "/sys/kernel/security"),
    }
    writable: dict[str, Json] = {"/var/log": {"name": "logs", "emptyDir": {}}, "/tmp": {"name": "tmp", "emptyDir": {}}}
    volumes = read_only | writable
    as_root = {} if platform.open_shift else {"runAsUser": 0, "capabilities": {"add": ["ALL"]}}
    tuning = {"DRAIN_TIMEOUT_SECONDS": "90", "LEASE_DURATION_SECONDS": "600", "SRIOV_FEC_METRIC_GATHER_INTERVAL": "0s"}
    container = {
        "name": DAEMON_ACCOUNT,
        "image": settings.daemon.image,
        "env": manifests.env(tuning, SRIOV_FEC_NAMESPACE="metadata.namespace", NODENAME="spec.nodeName"),
        "ports": [{"name": "bbdevconfig", "containerPort": 8080}],
        "livenessProbe": _probe("/healthz", delay=15, period=20),
        "readinessProbe": _probe("/readyz", delay=5, period=10),
        "securityContext": {"privileged": True, "readOnlyRootFilesystem": True, **as_root},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [
            manifests.mount(volume["name"], path, read_only=path in read_only) for path, volume in volumes.items()
        ],
    }
    pod = _pod(settings, DAEMON_ACCOUNT) | {
        "dnsPolicy": "Default",
        "shareProcessNamespace": None if platform.open_shift else True,
        "containers": [container],
        "volumes": list(volumes.values()),
    }
    read_at_start = objects.digest([accelerators(settings)["data"], token(settings)["data"]])
    return manifests.daemon_set(
        DAEMON,
        settings.namespace,
        selector={"app": DAEMON},
        annotations=daemons.privileged(platform) | {manifests.CONFIG_HASH: read_at_start},
        pod=pod,
        strategy=manifests.rolling(settings.daemon.max_unavailable),
    )


def plugin_config(settings: FecSettings) -> Json:
    drivers = typing.get_args(policy.VfDriver)
    pools = [
        {
            "resourceName": model.resource_name,
            "deviceType": "accelerator",
            "selectors": {"vendors": [model.vendor], "devices": [model.vf_device], "drivers": drivers},
            "additionalInfo": {"*": {"VFIO_TOKEN": settings.vfio_token}},
        }
        for model in hardware.MODELS.values()
    ]
    return sriov.config_map(settings.namespace, pools)


def plugin(settings: FecSettings, platform: Platform) -> Json:
    security = {"privileged": True, "readOnlyRootFilesystem": True}
    return sriov.daemon_set(
        plugin_config(settings),
        # The daemon finds the pod by this label, to restart it once the VFs have changed
        # (sriov-fec-operator v2.12.1, pkg/daemon/device_plugin_controller.go).
        selector={"app": "sriov-device-plugin-daemonset"},
        pod=_pod(settings, sriov.NAME),
        container={"image": settings.device_plugin.image, "securityContext": security},
        log_level=settings.device_plugin.log_level,
        annotations=daemons.privileged(platform),
        max_unavailable=settings.device_plugin.max_unavailable,
    )


def _pod(settings: FecSettings, account: str) -> Json:
    return {
        "serviceAccountName": account,
        "nodeSelector": {**settings.node_selector, hardware.LABEL: ""},
        "tolerations": [toleration.manifest() for toleration in settings.tolerations],
        "imagePullSecrets": manifests.references(settings.image_pull_secrets),
    }


def _probe(path: str, *, delay: int, period: int) -> Json:
    timing = {"initialDelaySeconds": delay, "periodSeconds": period, "timeoutSeconds": 5, "failureThreshold": 3}
    return {"httpGet": {"path": path, "port": 8081}, **timing}
