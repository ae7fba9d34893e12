"""What ocp-efa-operator and OLM leave in a cluster, with the fields and owners that they give each object."""

from sandbox import crds
from sandbox.api import kind_of

NAME = "ocp"
NAMESPACE = "efa-operator"
KMM_NAMESPACE = "openshift-kmm"
ACCOUNT = "ocp-efa-operator-efa-device-plugin-sa"
LABEL = "ocp-efa-operator.fms.io"
PRESENT = "feature.node.kubernetes.io/fms.io.efa.present"
DRIVER_IMAGE = "image-registry.openshift-image-registry.svc:5000/openshift-kmm/ocp-efa-kmm:linux-5.14"
DEPLOYMENT = "ocp-efa-operator-controller-manager"
OLM = "operators.coreos.com/v1alpha1"

OBJECTS = {
    "NodeFeatureRule.nfd.openshift.io": (NAME, NAMESPACE),
    "ConfigMap": ("ocp-efa-kmm-dockerfile", KMM_NAMESPACE),
    "Module": ("ocp-efa", KMM_NAMESPACE),
    "SecurityContextConstraints": (f"ocp-{ACCOUNT}", None),
    "DaemonSet": ("ocp-efa-device-plugin", NAMESPACE),
    "ServiceAccount": (ACCOUNT, NAMESPACE),
}


def install(cluster, spec):
    """Install the operator through OLM, with an active EfaDriver and an ignored one."""
    definitions = [crds.define(kind, OLM, namespaced=True) for kind in ("Subscription", "ClusterServiceVersion")]
    crds.install(cluster.api, [*definitions, crds.define("EfaDriver", "efa.fms.io/v1alpha1", namespaced=False)])

    def create(api_version, kind, name, namespace=None, *, owner=None, metadata=None, **fields):
        metadata = {"name": name, "namespace": namespace, **(metadata or {})}
        if owner:
            reference = {key: owner[key] for key in ("apiVersion", "kind")}
            reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
            metadata["ownerReferences"] = [reference | {"blockOwnerDeletion": True}]
        # Both this operator's program and KMM's are called `manager`, so the server merges their fields.
        obj = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
        path = cluster.api.resource(kind_of(obj)).path(namespace)
        return cluster.api.request("POST", f"{path}?fieldManager=manager", obj)

    create("v1", "Namespace", NAMESPACE)
    create(OLM, "Subscription", "ocp-efa-operator-v0-0-1-sub", NAMESPACE, spec={"name": "ocp-efa-operator"})
    create(OLM, "Subscription", "another", NAMESPACE, spec={"name": "another-operator"})
    csv = create(OLM, "ClusterServiceVersion", "ocp-efa-operator.v0.0.1", NAMESPACE)
    olm_labels = {"labels": {"olm.managed": "true", f"operators.coreos.com/ocp-efa-operator.{NAMESPACE}": ""}}
    linked = [{"name": "linked-by-openshift"}]
    create("v1", "ServiceAccount", ACCOUNT, NAMESPACE, owner=csv, metadata=olm_labels, imagePullSecrets=linked)
    create("apps/v1", "Deployment", DEPLOYMENT, NAMESPACE, owner=csv, spec=controller())

    finalizer = {"finalizers": [f"{LABEL}/finalizer"]}
    driver = create("efa.fms.io/v1alpha1", "EfaDriver", NAME, metadata=finalizer, spec=spec)
    cluster.api.replace_status(driver, {"condition": "Ready"})
    spare = create("efa.fms.io/v1alpha1", "EfaDriver", "spare", spec={})
    cluster.api.replace_status(spare, {"condition": "Ignored"})

    plain = {"owner": driver, "metadata": {"labels": {LABEL: NAME}}}
    of_kmm = {"owner": driver, "metadata": {"labels": {LABEL: NAME, "modName": "efa"}}}
    recipe = "ARG DTK_AUTO\nFROM ${DTK_AUTO}\nRUN echo installer 1.26.1\n"
    create("nfd.openshift.io/v1alpha1", "NodeFeatureRule", NAME, NAMESPACE, **plain, spec=_rules())
    create("v1", "ConfigMap", *OBJECTS["ConfigMap"], **of_kmm, data={"dockerfile": recipe})
    create("kmm.sigs.x-k8s.io/v1beta1", "Module", *OBJECTS["Module"], **of_kmm, spec=_module(spec))
    create("security.openshift.io/v1", "SecurityContextConstraints", f"ocp-{ACCOUNT}", **plain, **_scc())
    create("apps/v1", "DaemonSet", *OBJECTS["DaemonSet"], **plain, spec=plugin(spec))


def controller():
    labels = {"control-plane": "controller-manager"}
    container = {"name": "manager", "image": "ghcr.io/foundation-model-stack/ocp-efa-operator:v0.0.1"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    return {"selector": {"matchLabels": labels}, "template": template}


def _rules():
    def device(expression):
        return [{"feature": "pci.device", "matchExpressions": {"device": expression}}]

    present = {"labels": {"fms.io.efa.present": "true"}, "matchFeatures": device({"op": "In", "value": ["efa0"]})}
    count = {"labelsTemplate": "fms.io.dev.count={{ .pci.device | len }}", "matchFeatures": device({"op": "Exists"})}
    return {"rules": [{"name": "efa", **present}, {"name": "efa", **count}]}


def _module(spec):
    container = {
        "inTreeModuleToRemove": "efa",
        "modprobe": {"moduleName": "efa"},
        "kernelMappings": [{"regexp": r"^5\.14.*\.x86_64$", "containerImage": DRIVER_IMAGE}],
        "build": {"dockerfileConfigMap": {"name": OBJECTS["ConfigMap"][0]}},
    }
    return {"moduleLoader": {"container": container}, "selector": spec["nodeSelector"] | {PRESENT: "true"}}


def _scc():
    denied = ("allowHostIPC", "allowHostNetwork", "allowHostPID", "allowHostPorts", "readOnlyRootFilesystem")
    strategies = ("fsGroup", "runAsUser", "seLinuxContext", "supplementalGroups")
    return {
        **dict.fromkeys(("allowHostDirVolumePlugin", "allowPrivilegeEscalation", "allowPrivilegedContainer"), True),
        **dict.fromkeys(denied, False),
        **{field: {"type": "RunAsAny"} for field in strategies},
        "priority": 10,
        "allowedCapabilities": [""],
        "forbiddenSysctls": ["*"],
        "volumes": ["secret", "persistentVolumeClaim"],
        "users": [f"system:serviceaccount:{NAMESPACE}:{ACCOUNT}"],
    }


def plugin(spec):
    labels = {LABEL: OBJECTS["DaemonSet"][0]}
    paths = {"dev": "/dev", "plugins-dir": "/var/lib/kubelet/device-plugins/"}
    term = {"matchExpressions": [{"key": PRESENT, "operator": "In", "values": ["true"]}]}
    container = {
        "name": "device-plugin",
        "image": "ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1",
        "imagePullPolicy": "Always",
        "command": ["/usr/local/bin/ocp-efa-device-plugin"],
        "securityContext": {"privileged": True, "runAsUser": 0},
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in paths.items()],
    }
    pod = {
        "serviceAccountName": ACCOUNT,
        "nodeSelector": spec["nodeSelector"],
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}},
        "containers": [container],
        "volumes": [{"name": name, "hostPath": {"path": path, "type": "Directory"}} for name, path in paths.items()],
    }
    return {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
