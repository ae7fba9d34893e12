"""One pool's exporter: its DaemonSet and its ConfigMap."""

from collections.abc import Sequence

import yaml

from efa_stack.core import editions, manifests, objects
from efa_stack.core.objects import Json, dig
from efa_stack.numa import kubelet, kubelet_file, names
from efa_stack.numa.groups import Group
from efa_stack.numa.manifests import METRICS_PORT, METRICS_PORT_NAME
from efa_stack.numa.selinux import SelinuxType
from efa_stack.numa.settings import DEFAULT_IMAGE, NumaSettings
from efa_stack.numa.state import Layout

CONFIG_HASH = "configmap.hash"

_POOL_LABEL = "efa-stack/numa-pool"
_SHARED_POOL = "shared-pool-container"
_FINGERPRINT_DUMP = "/run/pfpstatus"
_VERBOSITY = {"Normal": 2, "Debug": 4, "Trace": 6, "TraceAll": 8}
_FINGERPRINTING = {
    # The binary's default is on (resource-topology-exporter v0.19.3, pkg/config/defaults.go).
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


def daemon_set(settings: NumaSettings, group: Group, selinux_type: SelinuxType | None) -> Json:
    """`selinux_type` is None on a cluster without SCCs."""
    mounted = _volumes(group, open_shift=selinux_type is not None)
    context = objects.compact(
        {"runAsUser": 0, "runAsGroup": 0, "seLinuxOptions": selinux_type.options if selinux_type else None}
    )
    image = {"image": settings.image_spec or DEFAULT_IMAGE, "imagePullPolicy": settings.image_pull_policy}
    common = objects.compact(image | {"terminationMessagePolicy": "FallbackToLogsOnError"})
    arguments = _arguments(settings, group, open_shift=selinux_type is not None)
    volumes, mounts = [volume for volume, _ in mounted], [mount for _, mount in mounted]
    init_containers = []
    if from_node := kubelet_file.access(group):
        arguments.append(f"--kubelet-config-file={from_node.path}")
        volumes += from_node.volumes
        mounts.append(from_node.mount)
        init_containers = [init | common | {"securityContext": context} for init in from_node.init_containers]
    exporter = {
        "name": "resource-topology-exporter",
        "command": [f"/bin/{names.PROGRAM}"],
        "args": arguments,
        "env": _env(group),
        "ports": [{"name": METRICS_PORT_NAME, "containerPort": METRICS_PORT}],
        "securityContext": context,
        "volumeMounts": mounts,
    }
    # The exporter learns the shared pool from this container's CPUs, so it requests none. It traps TERM because a
    # shell that is process 1 would ignore it, and hold up every drain for the grace period.
    sleep = "trap 'exit 0' TERM; while true; do sleep 3600 & wait; done"
    shared_pool = {"name": _SHARED_POOL, "command": ["/bin/sh", "-c", sleep]}
    pod = {
        "serviceAccountName": names.ACCOUNT,
        "priorityClassName": "system-node-critical",
        "imagePullSecrets": manifests.references(settings.image_pull_secrets),
        "nodeSelector": dig(group.selector, "matchLabels"),
        "affinity": manifests.node_affinity(dig(group.selector, "matchExpressions", default=[]))
        | manifests.apart_from({"matchLabels": names.POD_LABELS}),
        "tolerations": [toleration.manifest() for toleration in group.entry.config.tolerations],
        "readinessGates": [{"conditionType": gate} for gate in ("PodresourcesFetched", "NodeTopologyUpdated")],
        "initContainers": init_containers,
        "containers": [exporter | common, shared_pool | common],
        "volumes": volumes,
    }
    annotations = {
        CONFIG_HASH: config_hash(settings, group),
        manifests.REQUIRED_SCC: selinux_type.scc if selinux_type else None,
    }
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


def _arguments(settings: NumaSettings, group: Group, *, open_shift: bool) -> list[str]:
    config = group.entry.config
    arguments = [
        "--sysfs=/host-sys",
        "--podresources-socket=unix:///host-podresources/kubelet.sock",
        f"-v={_VERBOSITY[settings.log_level]}",
        "--refresh-node-resources",
        # With its Node for an owner, a topology is deleted when the node has gone (v0.19.3, pkg/nrtupdater).
        f"--add-nrt-owner={'false' if group.edition < editions.THIRD else 'true'}",
        # Only OpenShift issues the certificate.
        f"--metrics-mode={'httptls' if open_shift else 'disabled'}",
        *_FINGERPRINTING[config.pods_fingerprinting],
        f"--sleep-interval={config.info_refresh_period}",
    ]
    if config.info_refresh_mode != "Periodic":
        arguments.append("--notify-file=/run/rte/notify")
    if config.info_refresh_pause == "Enabled":
        arguments.append("--no-publish")
    if group.kubelet and group.entry.kubelet:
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
    return mounted


def lacks(groups: Sequence[Group], layout: Layout) -> list[str]:
    """Return the fixes of edition 3 that these groups go without."""
    older = [group for group in groups if group.edition < editions.THIRD]
    if not older:
        return []
    fixes = ["A node's topology is deleted with the node, where it now stays. That replaces the exporters' pods."]
    if any(group.kubelet is None for group in older):
        fixes.append("The exporter finds the kubelet's config on EKS, and reads the drop-ins that it now ignores.")
    if layout.release:
        fixes.append("A group publishes the policy that its nodes run, where it now merges their KubeletConfigs.")
    return fixes
