"""The manifests of the device plugin, or of the DRA driver in its place."""

import dataclasses

from efa_stack.core import editions, manifests, nodes, objects, placement
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.efa import hardware, labels
from efa_stack.efa.dra import manifests as dra
from efa_stack.efa.target import AWS, AWS_CHART, DRA, IBM, Flavor, Target

WAIT_CONTAINER = "wait-for-devices"
_IBM_COMMAND = "/usr/local/bin/ocp-efa-device-plugin"

# IBM's plugin looks once and never again, and KMM's ready label outlives a reboot. So wait until every EFA device
# on the PCI bus has its character device. The arguments are where /sys and /dev are.
WAIT_FOR_DEVICES = f"""\
all_there() {{
  found=
  for pci in "$1"/bus/pci/devices/*; do
    case "$(cat "$pci/vendor"):$(cat "$pci/device")" in 0x{hardware.VENDOR}:0xefa?) ;; *) continue ;; esac
    for verbs in "$pci"/infiniband_verbs/uverbs*; do
      [ -e "$2/infiniband/${{verbs##*/}}" ] || return 1
    done
    found=yes
  done
  [ -n "$found" ]
}}
until all_there "$1" "$2"; do echo "waiting for the EFA driver"; sleep 2; done
"""


# Only AWS's own driver has a version (amzn/amzn-drivers 3.1.0, kernel/linux/efa/src/efa_main.c), and the link `module`
# appears once it has probed every device (Linux, drivers/base/bus.c, bus_add_driver). So this file shows that the
# driver is ours and complete. A volume tests for it with no shell, which AWS's image may lack: the kubelet checks it
# before it starts the pod, after a reboot too, and a container cannot restart while its mount's source is gone.
_OUR_DRIVER = manifests.host_path("driver-version", "/sys/bus/pci/drivers/efa/module/version", "File")

# A node that joins as the default flavour changes has no wave to keep a plugin and dranet apart. Of our pods, only
# the GPUs' name a component.
_APART_FROM_PLUGINS = manifests.apart_from(
    {
        "matchExpressions": [
            {"key": manifests.POD, "operator": "Exists"},
            {"key": manifests.COMPONENT, "operator": "DoesNotExist"},
        ]
    }
)


def scc(target: Target) -> Json:
    return manifests.scc(
        target.scc_name,
        target.settings.namespace,
        target.plugin_account,
        volumes=["hostPath"],
        allowPrivilegedContainer=True,
        allowPrivilegeEscalation=True,
        allowHostNetwork=target.flavor is AWS,
        runAsUser={"type": "MustRunAs", "uid": 0},
    )


def daemon_set(target: Target, live: Json | None) -> Json:
    settings = target.settings
    required: list[Json] = [{"key": labels.EKS_COMPUTE_TYPE, "operator": "NotIn", "values": ["auto"]}]
    if architectures := target.plugin_architectures:
        required.append({"key": nodes.ARCHITECTURE, "operator": "In", "values": sorted(set(architectures))})
    pod = {
        "serviceAccountName": target.plugin_account,
        "automountServiceAccountToken": False,
        "priorityClassName": "system-node-critical",
        "imagePullSecrets": manifests.references(settings.image_pull_secrets),
        "nodeSelector": target.node_selector | ({target.driver.ready_label: ""} if target.driver.uses_kmm else {}),
        "affinity": manifests.node_affinity(required) | (_APART_FROM_PLUGINS if target.flavor is DRA else {}),
        "tolerations": [toleration.manifest() for toleration in settings.tolerations],
        **{IBM: _ibm_pod, AWS: _aws_pod, DRA: dra.pod}[target.flavor](target),
    }
    if target.driver.uses_kmm and target.edition > editions.FIRST:
        _require_our_driver(pod)
    return manifests.daemon_set(
        target.plugin_name,
        settings.namespace,
        # A selector cannot change, and a DaemonSet adopted from ocp-efa-operator has that operator's.
        selector=objects.dig(live, "spec", "selector", "matchLabels") or {manifests.POD: target.plugin_name},
        annotations={manifests.REQUIRED_SCC: target.scc_name} if target.open_shift else {},
        pod=pod,
        strategy=manifests.rolling(settings.device_plugin.max_unavailable),
    )


def lacks(target: Target) -> list[str]:
    if target.edition > editions.FIRST or not target.driver.uses_kmm:
        return []
    return [
        "After a reboot the plugin waits for our driver, where it now can offer the in-tree driver's devices. "
        "That replaces the plugin's pods, and reloads no driver."
    ]


def requires_our_driver(daemon_set: Json) -> bool:
    return any(volume["name"] == _OUR_DRIVER["name"] for volume in placement.pod_spec(daemon_set).get("volumes", []))


def is_handed_over(live: Json | None) -> bool:
    """Tell whether it still has the pods of AWS's chart, which unlike ours need no label of NFD's (docs/chart.md)."""
    return any(container.get("name") == AWS_CHART for container in placement.pod_spec(live).get("containers", []))


def is_held_back(pod: Pod) -> bool:
    """Tell whether a pod that is starting waits for the driver, in its init container or for a host path."""
    return pod.container == WAIT_CONTAINER or pod.reason in ("ContainerCreating", "CreateContainerError")


def as_deployed(target: Target, live: Json) -> Target:
    """Return the target with the live image and its flavour, for settings whose secret values are left out."""
    deployed = {"flavor": flavor_of(live).name, "image": placement.pod_spec(live)["containers"][0]["image"]}
    device_plugin = target.settings.device_plugin.model_copy(update=deployed)
    return dataclasses.replace(target, settings=target.settings.model_copy(update={"device_plugin": device_plugin}))


def flavor_of(live: Json) -> Flavor:
    """AWS's image is run by its entry point. IBM's has none, so we and ocp-efa-operator name its program."""
    containers = placement.pod_spec(live)["containers"]
    if any(container.get("name") == dra.CONTAINER for container in containers):
        return DRA
    commands = [container.get("command", []) for container in containers]
    return IBM if any(_IBM_COMMAND in command for command in commands) else AWS


def _require_our_driver(pod: Json) -> None:
    pod["volumes"].append(_OUR_DRIVER)
    for container in pod["containers"]:
        container["volumeMounts"].append(
            manifests.mount(_OUR_DRIVER["name"], "/run/efa-driver-version", read_only=True)
        )


def _container(target: Target, name: str, volumes: list[Json], **fields: object) -> Json:
    return {
        "name": name,
        "image": target.plugin_image,
        "securityContext": {"privileged": True, "runAsUser": 0},
        "resources": {"requests": {"cpu": "10m", "memory": "20Mi"}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [manifests.mount(volume["name"], volume["hostPath"]["path"]) for volume in volumes],
        **fields,
    }


def _ibm_pod(target: Target) -> Json:
    devices = manifests.host_path("dev", "/dev")
    volumes = [manifests.host_path("device-plugins", manifests.DEVICE_PLUGINS), devices]
    wait = ["/bin/sh", "-c", WAIT_FOR_DEVICES, WAIT_CONTAINER, "/sys", "/dev"]
    return {
        "initContainers": [_container(target, WAIT_CONTAINER, [devices], command=wait)],
        "containers": [_container(target, "device-plugin", volumes, command=[_IBM_COMMAND])],
        "volumes": volumes,
    }


def _aws_pod(target: Target) -> Json:
    volumes = [
        manifests.host_path("device-plugins", manifests.DEVICE_PLUGINS),
        # The kubelet holds the pod back until this exists. AWS's plugin exits, and so looks again, if it finds none.
        manifests.host_path("infiniband", "/dev/infiniband", "Directory"),
        manifests.host_path("neuron", "/opt/aws/neuron", "DirectoryOrCreate"),
    ]
    return {"hostNetwork": True, "containers": [_container(target, "device-plugin", volumes)], "volumes": volumes}
