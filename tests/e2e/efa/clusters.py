"""Small clusters and objects for the EFA tests."""

P4D = {"name": "p4d", "count": 2, "efa": {"device": "efa0", "count": 4}}
SMALL = {"nodeGroups": [{"name": "worker"}, P4D]}
ALL_OFFERED = {"p4d-0": 4, "p4d-1": 4}
EL10 = {"kernel": "6.12.0-211.22.1.el10_2.x86_64", "osImage": "Red Hat Enterprise Linux CoreOS 10.2.20260622-0"}
MULTI_ARCH_PLUGIN = "example.com/ocp-efa-device-plugin:v1"


def efa(**settings):
    return {"efa-stack:efa": settings}


def plugin_pods(cluster):
    """Return the name of our plugin's pod on each node."""
    pods = cluster.api.list("Pod", "efa-system", "efa-stack/pod")
    return {pod["spec"].get("nodeName"): pod["metadata"]["name"] for pod in pods}


def aws_chart_plugin():
    """Return a DaemonSet like the one that AWS's Helm chart installs."""
    container = {"name": "plugin", "image": "example.com/eks/aws-efa-k8s-device-plugin:v0.5.20"}
    labels = {"name": "aws-efa-k8s-device-plugin"}
    pod = {"containers": [container], "nodeSelector": {"kubernetes.io/hostname": "p4d-1"}}
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": "aws-efa-k8s-device-plugin", "namespace": "kube-system"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    }
