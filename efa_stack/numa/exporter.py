"""One pool's exporter: its DaemonSet and its ConfigMap."""

import posixpath

import yaml

from efa_stack.core import manifests, objects
from efa_stack.core.objects import Json, dig
from efa_stack.numa import kubelet, names
from efa_stack.numa.groups import Group
from efa_stack.numa.manifests import METRICS_PORT, METRICS_PORT_NAME
from efa_stack.numa.selinux import Policy
from efa_stack.numa.settings import DEFAULT_IMAGE, NumaSettings

CONFIG_HASH = "configmap.hash"

_POOL_LABEL = "efa-stack/numa-pool"
_SHARED_POOL = "shared-pool-container"
_KUBELET_MOUNT = "/host-var-lib-kubelet"
_FINGERPRINT_DUMP = "/run/pfpstatus"
_VERBOSITY = {"Normal": 2, "Debug": 4, "Trace": 6, "TraceAll": 8}
_FINGERPRINTING = {
    # The binary's default is on.
    "Disabled": ["--pods-fingerprint=false"],
    "Enabled": ["--pods-fingerprint", "--pods-fingerprint-method=all"],
    "EnabledExclusiveResources": ["--pods-fingerprint", "--pods-fingerprint-method=with-exclusive-resources"],
}


def config_map(settings: NumaSettings, group: Group) -> Json:
    data = {"config.yaml": yaml.safe_dump(_config(settings, group))}
    manifest = manifests.config_map(names.EXPORTER + group.name, settings.namespace, data)
    manifest["metadata"]["labels"] = {
        "numaresourcesoperator.nodetopology.openshift.io/name": names.INSTANCE,
        "nodegroup.nodetopology.openshift.io/machineconfigpool": group.name,
    }
    return manifest


def config_hash(settings: NumaSettings, group: Group) -> str:
    """The exporter reads its config once, so its pods carry a hash of their own pool's."""
    return f"SHA256:{objects.digest(_config(settings, group), 64)}"


def daemon_set(settings: NumaSettings, group: Group, policy: Policy | None) -> Json:
    """`policy` is None on a cluster without SCCs."""
    mounted = _volumes(group, open_shift=policy is not None)
    context = objects.compact({"runAsUser": 0, "runAsGroup": 0, "seLinuxOptions": policy.options if policy else None})
    common = {"image": settings.image_spec or DEFAULT_IMAGE, "terminationMessagePolicy": "FallbackToLogsOnError"}
    exporter = {
        "name": "resource-topology-exporter",
        "command": [f"/bin/{names.PROGRAM}"],
        "args": _arguments(settings, group, open_shift=policy is not None),
        "env": _env(group),
        "ports": [{"name": METRICS_PORT_NAME, "containerPort": METRICS_PORT}],
        "securityContext": context,
        "volumeMounts": [mount for _, mount in mounted],
    }
    # The exporter learns the shared pool from this container's CPUs, so it requests none. It traps TERM because a
    # shell that is process 1 would ignore it, and hold up every drain for the grace period.
    sleep = "trap 'exit 0' TERM; while true; do sleep 3600 & wait; done"
    shared_pool = {"name": _SHARED_POOL, "command": ["/bin/sh", "-c", sleep]}
    alone = {"labelSelector": {"matchLabels": names.POD_LABELS}, "topologyKey": "kubernetes.io/hostname"}
    pod = {
        "serviceAccountName": names.ACCOUNT,
        "priorityClassName": "system-node-critical",
        "imagePullSecrets": manifests.references(settings.image_pull_secrets),
        "nodeSelector": dig(group.selector, "matchLabels"),
        "affinity": manifests.node_affinity(dig(group.selector, "matchExpressions", default=[]))
        | {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [alone]}},
        "tolerations": [toleration.manifest() for toleration in group.entry.config.tolerations],
        "readinessGates": [{"conditionType": gate} for gate in ("PodresourcesFetched", "NodeTopologyUpdated")],
        "containers": [exporter | common, shared_pool | common],
        "volumes": [volume for volume, _ in mounted],
    }
    annotations = {CONFIG_HASH: config_hash(settings, group), manifests.REQUIRED_SCC: policy.scc if policy else None}
    return manifests.daemon_set(
        names.EXPORTER + group.name,
        settings.namespace,
        selector=names.POD_LABELS | {_POOL_LABEL: group.name},
        annotations=objects.compact(annotations),
        pod=pod,
        strategy=manifests.rolling(settings.max_unavailable),
    )


def _config(settings: NumaSettings, group: Group) -> Json:
    excludes = [
        {"namespacePattern": exclude.namespace, "namePattern": exclude.name}
        for exclude in settings.pod_excludes
        if exclude.namespace and exclude.name
    ]
    return objects.compact({"kubelet": dict(group.kubelet or {}), "podExclude": excludes})


def _kubelet_file(group: Group) -> str:
    return (group.entry.kubelet and group.entry.kubelet.config_file) or kubelet.DEFAULT_FILE


def _arguments(settings: NumaSettings, group: Group, *, open_shift: bool) -> list[str]:
    config = group.entry.config
    arguments = [
        "--sysfs=/host-sys",
        "--podresources-socket=unix:///host-podresources/kubelet.sock",
        f"-v={_VERBOSITY[settings.log_level]}",
        "--refresh-node-resources",
        "--add-nrt-owner=false",
        # Only OpenShift issues the certificate.
        f"--metrics-mode={'httptls' if open_shift else 'disabled'}",
        *_FINGERPRINTING[config.pods_fingerprinting],
        f"--sleep-interval={config.info_refresh_period}",
    ]
    if config.info_refresh_mode != "Periodic":
        arguments.append("--notify-file=/run/rte/notify")
    if config.info_refresh_pause == "Enabled":
        arguments.append("--no-publish")
    if group.kubelet is None:
        arguments.append(f"--kubelet-config-file={_KUBELET_MOUNT}/{posixpath.basename(_kubelet_file(group))}")
    elif group.entry.kubelet:
        arguments.append(f"--topology-manager-policy={group.kubelet[kubelet.POLICY]}")
        arguments.append(f"--topology-manager-scope={group.kubelet[kubelet.SCOPE]}")
    return arguments


def _env(group: Group) -> list[Json]:
    values = {"REFERENCE_CONTAINER_NAME": _SHARED_POOL, "METRICS_PORT": str(METRICS_PORT)}
    if group.entry.config.pods_fingerprinting != "Disabled":
        values["PFP_STATUS_DUMP"] = _FINGERPRINT_DUMP
    return manifests.env(
        values, NODE_NAME="spec.nodeName", REFERENCE_NAMESPACE="metadata.namespace", REFERENCE_POD_NAME="metadata.name"
    )


def _volumes(group: Group, *, open_shift: bool) -> list[tuple[Json, Json]]:
    """Return each volume with its mount."""
    mounted: list[tuple[Json, Json]] = []

    def add(volume: Json, path: str, *, read_only: bool = False) -> None:
        mounted.append((volume, manifests.mount(volume["name"], path, read_only=read_only)))

    add(manifests.host_path("host-sys", "/sys", "Directory"), "/host-sys", read_only=True)
    add(manifests.host_path("host-podresources", "/var/lib/kubelet/pod-resources", "Directory"), "/host-podresources")
    add({"name": "config", "configMap": {"name": names.EXPORTER + group.name}}, "/etc/resource-topology-exporter/")
    if group.entry.config.info_refresh_mode != "Periodic":
        add(manifests.host_path("host-run-rte", "/run/rte", "DirectoryOrCreate"), "/host-run-rte")
    if group.entry.config.pods_fingerprinting != "Disabled":
        add({"name": "run-pfpstatus", "emptyDir": {"medium": "Memory", "sizeLimit": "8Mi"}}, _FINGERPRINT_DUMP)
    if open_shift:
        add(
            {"name": "metrics-cert", "secret": {"secretName": names.METRICS_SECRET}},
            "/etc/secrets/rte/",
            read_only=True,
        )
    if group.kubelet is None:
        add(
            manifests.host_path("host-kubelet", posixpath.dirname(_kubelet_file(group))), _KUBELET_MOUNT, read_only=True
        )
    return mounted
