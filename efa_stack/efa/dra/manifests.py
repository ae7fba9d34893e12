"""dranet's pod, its rights and the DeviceClass. The pod asks for no more than that of AWS's chart aws-dranet 1.0.0."""

from efa_stack.core import manifests, objects
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared
from efa_stack.efa.dra import access, slices
from efa_stack.efa.target import Target

CONTAINER = "dranet"
_PORT = 9177
_ROLE, _BINDING = "dra-role", "dra-binding"

# AWS's chart goes by the product's name, which the pci.ids in dranet v1.2.0 has only for efa0 to efa3. Of Amazon's
# network cards, EFA is the one that has no interface, and the one that has RDMA.
_FILTER = (
    f'"dra.net/pciVendor" in attributes && attributes["dra.net/pciVendor"].StringValue == "{slices.AMAZON}"'
    ' && !("dra.net/ifName" in attributes)'
)
# A selector that reads an attribute which a device lacks fails the whole allocation (aws/aws-k8s-tester#791).
_ATTRIBUTES = f'device.attributes["{slices.DRIVER}"]'
_SELECTOR = (
    f'device.driver == "{slices.DRIVER}"'
    f' && has({_ATTRIBUTES}.pciVendor) && {_ATTRIBUTES}.pciVendor == "{slices.AMAZON}"'
    f" && has({_ATTRIBUTES}.rdma) && {_ATTRIBUTES}.rdma"
)

_STATE = {
    "plugins": "/var/lib/kubelet/plugins",
    "plugins-registry": "/var/lib/kubelet/plugins_registry",
    "nri": "/var/run/nri",
    "database": "/var/run/dranet",
}


def pod(target: Target) -> Json:
    state = [manifests.host_path(name, path, "DirectoryOrCreate") for name, path in _STATE.items()]
    followed = [
        manifests.host_path("netns", "/var/run/netns", "DirectoryOrCreate"),
        # The kubelet holds the pod back until this exists. dranet may take a minute to notice a later kernel driver.
        manifests.host_path("infiniband", "/dev/infiniband", "Directory"),
    ]
    container = {
        "name": CONTAINER,
        "image": target.plugin_image,
        "args": [
            "/dranet",
            "--hostname-override=$(NODE_NAME)",
            f"--bind-address=:{_PORT}",
            "--cloud-provider-hint=AWS",
            f"--filter={_FILTER}",
        ],
        "env": manifests.env({}, NODE_NAME="spec.nodeName"),
        "securityContext": _security_context(target),
        "resources": {"requests": {"cpu": "100m", "memory": "50Mi"}},
        "readinessProbe": {"httpGet": {"path": "/healthz", "port": _PORT}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [
            *(_mount(volume) for volume in state),
            *(_mount(volume, "HostToContainer") for volume in followed),
            manifests.mount("tmp", "/tmp"),
        ],
    }
    return {
        "automountServiceAccountToken": True,
        "hostNetwork": True,
        "containers": [container],
        "volumes": [*state, *followed, {"name": "tmp", "emptyDir": {"medium": "Memory", "sizeLimit": "10Mi"}}],
    }


def shared(target: Target) -> dict[str, Json]:
    """Return, by key, what all of a stack's DaemonSets of dranet share on any platform."""
    name, namespace = f"{target.settings.name}-efa-dra", target.settings.namespace
    binding = manifests.binding(
        objects.CLUSTER_ROLE_BINDINGS,
        name,
        namespace,
        role_kind=objects.CLUSTER_ROLES.kind,
        role=name,
        account=target.plugin_account,
    )
    selectors = [{"cel": {"expression": _SELECTOR}}]
    return {
        _ROLE: manifests.new(objects.CLUSTER_ROLES, name, rules=list(access.RULES)),
        _BINDING: binding,
        "device-class": manifests.new(objects.DEVICE_CLASSES, slices.DEVICE_CLASS, spec={"selectors": selectors}),
    }


def declared(target: Target, account: str) -> list[Declared]:
    """`account` is the key of dranet's ServiceAccount."""
    steps = [
        Declared(key, manifest, after=(account, _ROLE) if key == _BINDING else ())
        for key, manifest in shared(target).items()
    ]
    if target.open_shift:
        steps.append(Declared("dra-scc", _scc(target), after=(account,)))
    return steps


def _scc(target: Target) -> Json:
    return manifests.scc(
        target.scc_name,
        target.settings.namespace,
        target.plugin_account,
        volumes=["emptyDir", "hostPath", "projected"],
        allowHostNetwork=True,
        runAsUser={"type": "MustRunAs", "uid": 0},
        seccompProfiles=["runtime/default"],
    )


def _security_context(target: Target) -> Json:
    context = {
        "runAsUser": 0,
        "runAsGroup": 0,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "readOnlyRootFilesystem": True,
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    # SELinux keeps an ordinary container from the kubelet's and the runtime's sockets.
    return context | ({"seLinuxOptions": {"type": "spc_t"}} if target.open_shift else {})


def _mount(volume: Json, propagation: str | None = None) -> Json:
    return manifests.mount(volume["name"], volume["hostPath"]["path"], propagation=propagation)
