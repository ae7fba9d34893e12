"""What an installed sriov-fec-operator has made. Its own pods need no manifest to be checked, so theirs are bare."""

from sandbox import crds
from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.fec import cards, daemon

NAMESPACE = "vran-acceleration-operators"
REGISTRY = "upstream.example.com/"
LABEL = "fpga.intel.com/intel-accelerator-present"

DISCOVERY: Object = {
    "VendorID": {"8086": "", "1172": ""},
    "Class": "12",
    "SubClass": "00",
    "Devices": {device: kind.mode for device, kind in cards.KINDS.items()} | {"0b32": ""},
    "NodeLabel": LABEL,
}
POOLS: list[Object] = [
    {"resourceName": kind.resource, "deviceType": "accelerator", "selectors": {"devices": [kind.vf_device]}}
    for kind in cards.KINDS.values()
]


def definitions(spec: ClusterSpec) -> list[Object]:
    node_spec = crds.record("physicalFunctions", physicalFunctions=crds.array(crds.ANYTHING), drainSkip=crds.BOOLEAN)
    schemas = {daemon.KIND: crds.record(spec=node_spec, status=crds.ANYTHING), "SriovFecClusterConfig": None}
    minimal = [
        crds.define(kind, daemon.API_VERSION, namespaced=True, schema=schema) for kind, schema in schemas.items()
    ]
    return [
        crds.upstream_or(crd, spec, f"fec/sriovfec.intel.com_{crd['spec']['names']['plural']}.yaml") for crd in minimal
    ]


def manifests() -> list[Object]:
    on_cards = {"nodeSelector": {LABEL: ""}}
    return [
        objects.namespace(NAMESPACE, {"pod-security.kubernetes.io/enforce": "privileged"}),
        _workload("Deployment", "sriov-fec-controller-manager", "sriov-fec-operator", {}),
        _workload("DaemonSet", "accelerator-discovery", "n3000-labeler", {}),
        _workload("DaemonSet", "sriov-fec-daemonset", "sriov-fec-daemon", on_cards),
        _workload("DaemonSet", "sriov-device-plugin", "device-plugin", on_cards, daemon.PLUGIN_LABELS),
    ]


def _workload(kind: str, name: str, image: str, pod: Object, labels: dict[str, str] | None = None) -> Object:
    labels = labels or {"app": name}
    template = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": name, "image": REGISTRY + image}], **pod},
    }
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": NAMESPACE},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }
