"""The objects that all exporters share.

The operator's NetworkPolicies are not among them: they assume an API server on port 6443.
"""

from efa_stack.core import editions, manifests, objects
from efa_stack.core.objects import Api, Json
from efa_stack.numa import names, topology
from efa_stack.numa.selinux import SelinuxType

SERVICES = Api("v1", "Service", "services")
METRICS_PORT = 2112
METRICS_PORT_NAME = "metrics-port"

# The exporter sets its own pod's readiness gates (resource-topology-exporter v0.19.3, pkg/podreadiness).
POD_RULES = [manifests.rule(objects.PODS, "get"), manifests.rule(objects.PODS, "update", subresource="status")]
CLUSTER_RULES = [
    manifests.rule(topology.TOPOLOGIES, "create", "update", "patch", "get", "list"),
    manifests.rule(objects.NODES, "list", "watch"),
]
OWNER_RULE = manifests.rule(topology.TOPOLOGIES, "delete")
"""OpenShift lets only one who may delete an object give it an owner (kubernetes, plugin/pkg/admission/gc)."""


def role(namespace: str) -> Json:
    return manifests.new(objects.ROLES, names.ACCOUNT, namespace, rules=POD_RULES)


def cluster_role(edition: int) -> Json:
    rules = CLUSTER_RULES if edition < editions.THIRD else [*CLUSTER_RULES, OWNER_RULE]
    return manifests.new(objects.CLUSTER_ROLES, names.ACCOUNT, rules=rules)


def binding(api: Api, namespace: str) -> Json:
    kind = api.kind.removesuffix("Binding")
    return manifests.binding(api, names.ACCOUNT, namespace, role_kind=kind, role=names.ACCOUNT, account=names.ACCOUNT)


def scc(selinux_type: SelinuxType, namespace: str) -> Json:
    return manifests.scc(
        selinux_type.scc,
        namespace,
        names.ACCOUNT,
        volumes=["configMap", "downwardAPI", "emptyDir", "hostPath", "projected", "secret"],
        seLinuxContext={"type": "MustRunAs", "seLinuxOptions": selinux_type.options},
    )


def metrics_service(namespace: str) -> Json:
    port = {"name": METRICS_PORT_NAME, "protocol": "TCP", "port": METRICS_PORT, "targetPort": METRICS_PORT_NAME}
    spec = {"selector": names.POD_LABELS, "ports": [port]}
    manifest = manifests.new(SERVICES, names.METRICS_SERVICE, namespace, spec=spec)
    manifest["metadata"]["annotations"] = {
        "service.beta.openshift.io/serving-cert-secret-name": names.METRICS_SECRET,
        # The provider would wait for endpoints, and the pods cannot start until this Service has given them the Secret
        # (pulumi-kubernetes 4.25, provider/pkg/await/service.go).
        "pulumi.com/skipAwait": "true",
    }
    return manifest
