"""The manifests of the daemon, the device plugin and the network attachment."""

import json

from efa_stack.core import daemons, manifests, sriov
from efa_stack.core.objects import Json
from efa_stack.dpu import state
from efa_stack.dpu.settings import CARD_RESOURCE, DpuSettings
from efa_stack.dpu.state import Snapshot

DAEMON = "dpu-daemon"
DAEMON_ACCOUNT = "dpu-daemon-sa"
PLUGIN_ACCOUNT = "sriov-device-plugin-sa"
ATTACHMENT = "dpunfcni-conf"

_SOCKETS = "/var/run/dpu-daemon"
VENDOR_SOCKET = f"{_SOCKETS}/vendor-plugin/vendor-plugin.sock"


def daemon(settings: DpuSettings, snapshot: Snapshot) -> Json:
    cni_root = settings.cni_root or ("/var/lib/cni" if snapshot.has_cluster_version else "/opt/cni")
    container = {
        "name": DAEMON,
        "image": settings.daemon.image,
        "imagePullPolicy": settings.image_pull_policy,
        "args": ["--mode", settings.mode],
        "env": manifests.env({"NAMESPACE": settings.namespace}, K8S_NODE="spec.nodeName"),
        # The image's own user cannot write the host's directories (dpu-operator 4.16, Dockerfile.daemon.rhel).
        "securityContext": {"privileged": True, "runAsUser": 0},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [
            manifests.mount("devicesock", "/var/lib/kubelet"),
            manifests.mount("dpu-daemon-mount", _SOCKETS, propagation="Bidirectional"),
            manifests.mount("cni-dir", "/var/lib/cni"),
            manifests.mount("cni-bin", "/var/lib/cni/bin"),
            manifests.mount("host-run", "/var/run/netns", propagation="Bidirectional"),
            manifests.mount("proc", "/proc"),
        ],
    }
    volumes = [
        manifests.host_path("devicesock", "/var/lib/kubelet"),
        manifests.host_path("dpu-daemon-mount", _SOCKETS),
        manifests.host_path("cni-dir", cni_root),
        # The daemon only logs that it could not copy its CNI plugin here. With this type, a wrong root stops the pod.
        manifests.host_path("cni-bin", f"{cni_root}/bin", "Directory"),
        manifests.host_path("host-run", "/var/run/netns"),
        manifests.host_path("proc", "/proc"),
    ]
    pod = {
        **_pod(settings, DAEMON_ACCOUNT),
        "automountServiceAccountToken": False,
        "hostNetwork": True,
        "hostPID": True,
        "containers": [container],
        "volumes": volumes,
    }
    return manifests.daemon_set(
        DAEMON,
        settings.namespace,
        selector={"app": DAEMON},
        annotations=daemons.privileged(snapshot.platform),
        pod=pod,
        strategy=manifests.rolling(settings.daemon.max_unavailable),
    )


def plugin_config(settings: DpuSettings, snapshot: Snapshot) -> Json:
    plugin = settings.device_plugin
    pool = {"resourceName": plugin.resource_name, "selectors": plugin.selectors}
    config = sriov.config_map(settings.namespace, [pool])
    former = sorted(snapshot.offered_resources - {settings.resource})
    return manifests.annotated(config, {state.FORMER_RESOURCES: ",".join(former)}) if former else config


def plugin(settings: DpuSettings, snapshot: Snapshot) -> Json:
    container = {
        "image": settings.device_plugin.image,
        "imagePullPolicy": settings.image_pull_policy,
        "resources": {"requests": {"cpu": "250m", "memory": "40Mi"}, "limits": {"cpu": "1", "memory": "200Mi"}},
    }
    return sriov.daemon_set(
        plugin_config(settings, snapshot),
        selector={"name": sriov.NAME},
        pod=_pod(settings, PLUGIN_ACCOUNT) | {"priorityClassName": "system-node-critical"},
        container=container,
        log_level=settings.device_plugin.log_level,
        host_paths=[
            manifests.host_path("plugins-registry", "/var/lib/kubelet/plugins_registry"),
            manifests.host_path("log", "/var/log"),
            manifests.host_path("device-info", "/var/run/k8s.cni.cncf.io/devinfo/dp", "DirectoryOrCreate"),
        ],
        annotations=daemons.privileged(snapshot.platform),
        max_unavailable=settings.device_plugin.max_unavailable,
    )


def attachment(settings: DpuSettings) -> Json:
    config = json.dumps({"cniVersion": "0.4.0", "name": "dpu-cni", "type": "dpu-cni"})
    manifest = manifests.new(state.ATTACHMENTS, ATTACHMENT, settings.namespace, spec={"config": config})
    manifest["metadata"]["annotations"] = {"k8s.v1.cni.cncf.io/resourceName": CARD_RESOURCE}
    return manifest


def _pod(settings: DpuSettings, account: str) -> Json:
    # Both DaemonSets go on the same nodes, or one could advertise VFs with no CNI behind them.
    return {
        "serviceAccountName": account,
        "imagePullSecrets": manifests.references(settings.image_pull_secrets),
        "nodeSelector": dict(settings.node_selector),
        "tolerations": [toleration.manifest() for toleration in settings.tolerations],
    }
