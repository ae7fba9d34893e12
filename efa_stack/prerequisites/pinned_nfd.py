"""The NFD that we install off OpenShift: a master and a worker, with the rights that v0.19.0 uses.

No setting reaches a name or a selector, so no change replaces the worker's DaemonSet.
"""

from collections.abc import Sequence

from efa_stack.core import manifests, nfd, nodes, objects
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared
from efa_stack.prerequisites import nfd_crds
from efa_stack.prerequisites.settings import NFD_IMAGE, NFD_NAMESPACE, Nfd

MASTER_RULES = (
    manifests.rule(objects.NODES, "get", "list", "patch", "update"),
    manifests.rule(objects.NODES, "get", "list", "patch", "update", subresource="status"),
    manifests.rule(objects.NAMESPACES, "list", "watch"),
    *(manifests.rule(api, "get", "list", "watch") for api in (nfd_crds.FEATURES, nfd_crds.RULES, nfd_crds.GROUPS)),
    manifests.rule(nfd_crds.GROUPS, "patch", "update", subresource="status"),
)
WORKER_CLUSTER_RULES = (manifests.rule(objects.NODES, "get"),)
WORKER_RULES = (
    manifests.rule(nfd_crds.FEATURES, "create", "get", "update", "delete"),
    manifests.rule(objects.PODS, "get"),
)

_PORT = 8080
_DROP_IN = "/etc/kubernetes/node-feature-discovery/features.d"
_HOST_PATHS = ("/boot", "/etc/os-release", "/sys", "/usr/lib", "/lib", "/proc/swaps")


def declared(settings: Nfd) -> list[Declared]:
    namespace = Declared("nfd-namespace", manifests.namespace(NFD_NAMESPACE))
    crds = [Declared(f"nfd-crd-{plural}", crd) for plural, crd in nfd_crds.definitions().items()]
    accounts = [
        *(
            Declared(f"{name}-account", manifests.service_account(name, NFD_NAMESPACE))
            for name in (nfd.MASTER, nfd.WORKER)
        ),
        *_cluster_grant(nfd.MASTER, MASTER_RULES),
        *_cluster_grant(nfd.WORKER, WORKER_CLUSTER_RULES),
        *_grant(nfd.WORKER, WORKER_RULES),
    ]
    needs = tuple(step.key for step in [*crds, *accounts])
    programs = [Declared(nfd.MASTER, _master(settings), needs), Declared(nfd.WORKER, _worker(settings), needs)]
    return [namespace, *crds, *accounts, *programs]


def _cluster_grant(account: str, rules: Sequence[Json]) -> list[Declared]:
    name = f"efa-stack-{account}"
    role = Declared(f"{account}-cluster-role", manifests.new(objects.CLUSTER_ROLES, name, rules=list(rules)))
    binding = manifests.binding(
        objects.CLUSTER_ROLE_BINDINGS, name, NFD_NAMESPACE, role_kind="ClusterRole", role=name, account=account
    )
    return [role, Declared(f"{account}-cluster-grant", binding, (role.key,))]


def _grant(account: str, rules: Sequence[Json]) -> list[Declared]:
    role = Declared(f"{account}-role", manifests.new(objects.ROLES, account, NFD_NAMESPACE, rules=list(rules)))
    binding = manifests.binding(
        objects.ROLE_BINDINGS, account, NFD_NAMESPACE, role_kind="Role", role=account, account=account
    )
    return [role, Declared(f"{account}-grant", binding, (role.key,))]


def _master(settings: Nfd) -> Json:
    pod = _pod(nfd.MASTER, settings, {"resources": {"requests": {"cpu": "100m", "memory": "128Mi"}}}) | {
        "priorityClassName": "system-cluster-critical",
        "tolerations": [toleration.manifest() for toleration in settings.master_tolerations],
    }
    labels = {"app": nfd.MASTER}
    template = {"metadata": {"labels": labels}, "spec": objects.compact(pod)}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
    deployment = manifests.new(objects.DEPLOYMENTS, nfd.MASTER, NFD_NAMESPACE, spec=spec)
    # The provider would wait for ten minutes and name no cause
    # (pulumi-kubernetes 4.25, provider/pkg/await/deployment.go).
    return manifests.annotated(deployment, {"pulumi.com/skipAwait": "true"})


def _worker(settings: Nfd) -> Json:
    names = {path: "host" + path.replace("/", "-") for path in _HOST_PATHS}
    mounts = [manifests.mount(name, f"/host-{path[1:]}", read_only=True) for path, name in names.items()]
    volumes = [manifests.host_path(name, path) for path, name in names.items()]
    container = {
        # By default a node's scan goes with its pod and DaemonSet. The labels would follow, and KMM would unload.
        # Owned by the Node, it also needs no nfd-gc (pkg/nfd-worker/nfd-worker.go, v0.19.0).
        "args": ["-owner-refs=node"],
        "resources": {"requests": {"cpu": "5m", "memory": "64Mi"}},
        "volumeMounts": [*mounts, manifests.mount("features-d", _DROP_IN, read_only=True)],
    }
    not_fargate = {"key": "eks.amazonaws.com/compute-type", "operator": "NotIn", "values": ["fargate"]}
    pod = _pod(nfd.WORKER, settings, container) | {
        "priorityClassName": "system-node-critical",
        "tolerations": [{"operator": "Exists"}],
        "affinity": manifests.node_affinity([not_fargate]),
        "volumes": [*volumes, manifests.host_path("features-d", _DROP_IN, "DirectoryOrCreate")],
    }
    return manifests.daemon_set(
        nfd.WORKER, NFD_NAMESPACE, selector={"app": nfd.WORKER}, pod=pod, strategy=manifests.rolling()
    )


def _pod(program: str, settings: Nfd, own: Json) -> Json:
    container = {
        "name": program,
        "image": settings.image or NFD_IMAGE,
        "command": [program],
        "env": manifests.env({}, NODE_NAME="spec.nodeName", POD_NAME="metadata.name", POD_UID="metadata.uid"),
        "readinessProbe": {"httpGet": {"path": "/healthz", "port": _PORT}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
            "runAsNonRoot": True,
        },
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    return {
        "serviceAccountName": program,
        "enableServiceLinks": False,
        "nodeSelector": {nodes.OPERATING_SYSTEM: "linux"},
        "imagePullSecrets": manifests.references(settings.image_pull_secrets),
        "containers": [container | own],
    }
