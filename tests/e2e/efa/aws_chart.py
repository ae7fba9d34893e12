"""A release of AWS's chart as Helm 4.2.0 left one of v0.5.30, and a `helm` for the three commands that we run."""

import base64
import gzip
import json
import sys

import yaml

RELEASE, NAMESPACE = "efa", "kube-system"
CHART = "aws-efa-k8s-device-plugin"
NAME = f"{RELEASE}-{CHART}"
IMAGE = f"602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/{CHART}:v0.5.20"

# Like the real one, it deletes whatever has a name that the release's manifest lists.
_HELM = """
import base64, gzip, json, subprocess, sys
_, _, context, _, namespace, *words = sys.argv
def kubectl(*arguments, **more):
    return subprocess.check_output(["kubectl", "--context", context, "-n", namespace, *arguments], text=True, **more)
secrets = json.loads(kubectl("get", "secrets", "-l", "owner=helm,status=deployed", "-o", "json"))["items"]
releases = [json.loads(gzip.decompress(base64.b64decode(base64.b64decode(s["data"]["release"])))) for s in secrets]
manifests = {release["name"]: release["manifest"] for release in releases}
if words[0] == "list":
    print(*manifests, sep="\\n")
elif words[:2] == ["get", "manifest"]:
    print(manifests[words[2]])
else:
    [name] = words[1:] if words[0] == "uninstall" else []
    kubectl("delete", "--ignore-not-found", "-f", "-", input=manifests[name])
    kubectl("delete", "secrets", "-l", f"owner=helm,name={name}")
"""


def daemon_set(types, tolerations=(), **pod):
    paths = {"device-plugin": "/var/lib/kubelet/device-plugins", "infiniband-volume": "/dev/infiniband/"}
    volumes = [{"name": name, "hostPath": {"path": path}} for name, path in paths.items()]
    volumes.append({"name": "neuron-tools", "hostPath": {"path": "/opt/aws/neuron/", "type": "DirectoryOrCreate"}})
    container = {
        "name": CHART,
        "image": IMAGE,
        "resources": {"requests": {"cpu": "10m", "memory": "20Mi"}},
        "securityContext": {
            "privileged": True,
            "allowPrivilegeEscalation": True,
            "runAsNonRoot": False,
            "runAsUser": 0,
        },
        "volumeMounts": [{"name": volume["name"], "mountPath": volume["hostPath"]["path"]} for volume in volumes],
    }
    rules = [
        {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": list(types)},
        {"key": "eks.amazonaws.com/compute-type", "operator": "NotIn", "values": ["auto"]},
    ]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": rules}]}}
    spec = {
        "hostNetwork": True,
        "automountServiceAccountToken": False,
        "priorityClassName": "system-node-critical",
        "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}, *tolerations],
        "affinity": {"nodeAffinity": required},
        "containers": [container],
        "volumes": volumes,
    }
    labels = {"name": CHART, "instance": RELEASE, "version": "v0.5.20", "managed-by": "Helm"}
    metadata = {
        "name": NAME,
        "namespace": NAMESPACE,
        "labels": {f"app.kubernetes.io/{key}": value for key, value in labels.items()}
        | {"helm.sh/chart": f"{CHART}-v0.5.30"},
        "annotations": {"meta.helm.sh/release-name": RELEASE, "meta.helm.sh/release-namespace": NAMESPACE},
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": metadata,
        "spec": {
            "selector": {"matchLabels": {"name": NAME}},
            "updateStrategy": {"type": "RollingUpdate"},
            "template": {"metadata": {"labels": {"name": NAME}}, "spec": spec | pod},
        },
    }


def install(cluster, plugin):
    """Also an upgrade."""
    path = f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/{NAME}?fieldManager=helm"
    cluster.api.request("PATCH", path, plugin, "application/apply-patch+yaml")
    record(cluster, plugin)


def record(cluster, *manifests):
    release = {"name": RELEASE, "namespace": NAMESPACE, "manifest": yaml.safe_dump_all(manifests, explicit_start=True)}
    packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(release).encode()))).decode()
    metadata = {
        "name": f"sh.helm.release.v1.{RELEASE}.v1",
        "namespace": NAMESPACE,
        "labels": {"name": RELEASE, "owner": "helm", "status": "deployed", "version": "1"},
    }
    secret = {"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", "data": {"release": packed}}
    cluster.api.apply(secret | {"metadata": metadata})


def write_helm(path):
    path.write_text(f"#!{sys.executable} -S\n{_HELM}")
    path.chmod(0o755)
    return str(path)
