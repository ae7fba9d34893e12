"""`efa-stack import` on the values of AWS's chart, and on a saved DaemonSet."""

import copy
import json
import re

import pytest
import yaml

from efa_stack.cluster.reader import Reader
from efa_stack.efa import hardware
from efa_stack.efa.target import AWS
from tests.e2e.efa import aws_chart
from tests.unit.cli.test_import import CLEAR_SCREEN, DRIVER, efa, run
from tests.unit.efa.live import Cluster

TYPES = [name for name in hardware.MOST_INTERFACES if not name.startswith("ml.")]
CRITICAL = {"key": "CriticalAddonsOnly", "operator": "Exists"}
GPU = {"key": "nvidia.com/gpu", "value": "true", "effect": "NoSchedule"}
GIVEN = {
    "image": {"repository": "mirror.example.com/efa", "tag": "v0.5.19"},
    "nodeSelector": {"pool": "training"},
    "tolerations": [GPU],
    "imagePullSecrets": [{"name": "mirror"}],
    "updateStrategy": {"rollingUpdate": {"maxUnavailable": "25%"}},
}
COMPUTED = GIVEN | {
    "supportedInstanceLabels": {"keys": ["node.kubernetes.io/instance-type"], "values": TYPES},
    "securityContext": {"privileged": True, "runAsUser": 0, "runAsNonRoot": False, "allowPrivilegeEscalation": True},
    "resources": {"requests": {"cpu": "10m", "memory": "20Mi"}},
    **{key: {} for key in ("additionalPodLabels", "additionalPodAnnotations", "global")},
    **dict.fromkeys(["nameOverride", "fullnameOverride"], ""),
}
CONFIG = {
    "name": "aws",
    "namespace": "efa",
    "nodeSelector": {"pool": "training"},
    "tolerations": [CRITICAL, GPU],
    "imagePullSecrets": ["mirror"],
    "driver": {"mode": "host"},
    "devicePlugin": {"flavor": "aws", "image": "mirror.example.com/efa:v0.5.19", "maxUnavailable": "25%"},
}


def rendered(**pod):
    plugin = aws_chart.daemon_set(TYPES, [GPU], nodeSelector=GIVEN["nodeSelector"], **pod)
    del plugin["metadata"]["namespace"]
    plugin["spec"]["updateStrategy"] |= GIVEN["updateStrategy"]
    plugin["spec"]["template"]["spec"]["imagePullSecrets"] = GIVEN["imagePullSecrets"]
    plugin["spec"]["template"]["spec"]["containers"][0]["image"] = CONFIG["devicePlugin"]["image"]
    return plugin


def warned(result):
    return re.findall(r"^# warning: (.*?): ", result.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    "data",
    [
        yaml.safe_dump(GIVEN),
        f"USER-SUPPLIED VALUES:\n{yaml.safe_dump(GIVEN)}",
        f"COMPUTED VALUES:\n{yaml.safe_dump(COMPUTED)}",
        f"COMPUTED VALUES:\n{yaml.safe_dump(COMPUTED)}".replace("\n", "\r\n").encode("utf-16"),
        json.dumps(COMPUTED),
        yaml.safe_dump({"image": {"tag": "the-parents"}, aws_chart.CHART: GIVEN}),
        yaml.safe_dump(GIVEN | {"supportedInstanceLabels": None, "resources": None}),
        yaml.safe_dump_all([{"kind": "ConfigMap"}, rendered(dnsPolicy="ClusterFirst", securityContext={})]),
    ],
    ids=["file", "helm", "all", "powershell", "json", "subchart", "nulls", "manifest"],
)
def test_every_form_gives_the_same_config_and_no_warning(data):
    result = run(data, "--namespace", "efa")
    assert (efa(result), warned(result)) == (CONFIG, [])


@pytest.mark.parametrize("data", ["USER-SUPPLIED VALUES:\nnull\n", "null\n", "{}"])
def test_a_release_with_no_values_has_the_charts_defaults_and_each_guess_is_announced(data):
    result = run(data)
    assert efa(result) == {
        "name": "aws",
        "namespace": "kube-system",
        "tolerations": [CRITICAL],
        "driver": {"mode": "host"},
        "devicePlugin": {"flavor": "aws", "image": AWS.image, "maxUnavailable": 1},
    }
    assert warned(result) == ["image.tag", "--namespace"]
    assert yaml.safe_load(result.stdout)["config"]["efa-stack:prerequisites"] == {}


def test_a_user_of_the_template_is_told_what_to_do_even_if_the_script_goes_to_a_file(tmp_path):
    said = run([GIVEN], "--script", str(tmp_path / "go.sh")).stderr
    assert "merge the two" in said and "\n# Take `rollout` and `pools` out" in said
    assert "rollout" not in run([DRIVER]).stderr


def test_the_cluster_supplies_what_the_values_lack(monkeypatch):
    cluster, live = Cluster(), rendered()
    cluster.add("DaemonSet", "theirs", {"namespace": "efa"}, spec=live["spec"])
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(cluster))
    result = run([GIVEN | {"image": {"repository": "mirror.example.com/efa"}}], "--context", "prod")
    assert (efa(result), warned(result)) == (CONFIG, [])
    assert "\ntheirs=theirs\n" in result.stderr


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"resources": {"requests": {"cpu": "10m"}, "limits": {"memory": "1Gi"}}}, "resources.limits.memory"),
        ({"securityContext": {"capabilities": {"drop": ["ALL"]}}}, "securityContext.capabilities"),
        ({"securityContext": {"privileged": False}}, "securityContext.privileged"),
        ({"additionalPodLabels": {"team": "ml"}}, "additionalPodLabels (team)"),
        ({"additionalPodAnnotations": {"a/b": "c"}}, "additionalPodAnnotations (a/b)"),
        ({"nameOverride": "efa"}, "nameOverride"),
        ({"fullnameOverride": "efa"}, "fullnameOverride"),
        ({"supportedInstanceLabels": {"keys": ["a"], "values": ["x", "y"]}}, "supportedInstanceLabels (a in x, y)"),
        ({"image": GIVEN["image"] | {"pullPolicy": "Always"}}, "image.pullPolicy"),
        ({"node_selector": {"a": "b"}}, "node_selector"),
        ({CLEAR_SCREEN: "1"}, "\\x1b[2J"),
        ({"a\nrm -rf x": "1"}, "a rm -rf x"),
    ],
)
def test_a_value_that_is_not_carried_over_is_named(values, named):
    result = run([GIVEN | values], "--namespace", "efa")
    assert (efa(result), warned(result)) == (CONFIG, [named])


@pytest.mark.parametrize(
    ("strategy", "count", "named"),
    [
        ({"type": "OnDelete"}, 1, ["updateStrategy.type"]),
        ({"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}, 1, ["updateStrategy.rollingUpdate.maxSurge"]),
        ({"rollingUpdate": {"maxSurge": "0%", "maxUnavailable": 3}}, 3, []),
    ],
)
def test_the_update_strategy(strategy, count, named):
    result = run([GIVEN | {"updateStrategy": strategy}], "--namespace", "efa")
    assert (efa(result)["devicePlugin"]["maxUnavailable"], warned(result)) == (count, named)


@pytest.mark.parametrize(
    "data", [{"supportedInstanceLabels": {"values": ["p5.48xlarge"]}}, aws_chart.daemon_set(["p5.48xlarge"])]
)
def test_a_single_instance_type_becomes_a_selector(data):
    assert efa(run([data]))["nodeSelector"] == {"node.kubernetes.io/instance-type": "p5.48xlarge"}


def test_our_daemon_set_never_has_the_name_that_helm_would_delete():
    result = run([{"fullnameOverride": "aws-efa-device-plugin"}])
    assert "\ntheirs=aws-efa-device-plugin\nours=stack-efa-device-plugin\n" in result.stderr


def test_edits_of_the_daemon_set_are_named():
    plugin = rendered(priorityClassName="low", affinity={"podAntiAffinity": {}})
    pod = plugin["spec"]["template"]["spec"]
    pod["containers"][0]["env"] = [{"name": "A"}]
    pod["containers"].append({"name": "sidecar", "image": "a"})
    pod["volumes"].append({"name": "more", "emptyDir": {}})
    named = ["container sidecar", "priorityClassName", "env", "volume more", "affinity.podAntiAffinity"]
    assert warned(run([plugin], "--namespace", "efa")) == named


def eksctls():
    """It has no release, and lists its types under two labels (eksctl, pkg/addons/assets/efa-device-plugin.yaml)."""
    keys = ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type")
    terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": ["a", "b"]}]} for key in keys]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    plugin = aws_chart.daemon_set([], affinity=affinity, serviceAccount="default")
    return plugin | {"metadata": {"name": f"{aws_chart.CHART}-daemonset", "namespace": "kube-system"}}


def test_eksctls_plugin_is_taken_and_one_of_several_can_be_chosen():
    both = [eksctls(), aws_chart.daemon_set(TYPES)]
    result = run(both, "--name", "aws-efa-k8s-device-plugin-daemonset")
    assert efa(result)["devicePlugin"]["image"] == aws_chart.IMAGE
    assert [where.split()[0] for where in warned(result)] == ["affinity.nodeAffinity"]
    assert f"\ntheirs={aws_chart.NAME}\n" in run(both, "--name", aws_chart.RELEASE).stderr


def test_an_efa_driver_comes_first():
    assert efa(run([rendered(), DRIVER]))["devicePlugin"]["flavor"] == "ibm"


def broken(**pod):
    plugin = copy.deepcopy(rendered())
    plugin["spec"]["template"]["spec"] |= pod
    return [plugin]


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        ([{"config": {"a": 1}}], [], "has no EfaDriver"),
        ("# nothing\n", [], "has no EfaDriver"),
        ([GIVEN], ["--keep-driver"], "has no EfaDriver"),
        ([GIVEN, GIVEN], [], "has 2 documents of values"),
        ([GIVEN], ["--name", "efa"], "--name: is looked up on the cluster"),
        ([GIVEN], ["--namespace", "a b"], "efa-stack:efa.namespace:"),
        ([{aws_chart.CHART: "yes"}], [], "values: must be a section"),
        ([{"image": "example.com/efa:1"}], [], "values.image: must be a section"),
        ([{"image": {"tag": "$(id)"}}], [], "values.image.tag: must be an image's tag"),
        ([{"image": {"repository": "a;b"}}], [], "devicePlugin.image: must be an image"),
        ("nodeSelector:\n  pool:\n", [], "values.nodeSelector: has no value for pool: remove the key"),
        ([{"tolerations": {"key": "a"}}], [], "values.tolerations: must be a list"),
        ([{"tolerations": [{"key": "a", "efect": "NoSchedule"}]}], [], "Did you mean effect?"),
        ([{"imagePullSecrets": ["a"]}], [], "values.imagePullSecrets[0]: must be a section"),
        ([{"updateStrategy": {"rollingUpdate": {"maxUnavailable": "150%"}}}], [], "from 1% to 100%"),
        ([eksctls(), rendered()], [], "has 2 DaemonSets of AWS's plugin"),
        ([eksctls()], ["--namespace", "efa"], "It has kube-system/aws-efa-k8s-device-plugin-daemonset."),
        (broken(volumes=5), [], "DaemonSet.spec.template.spec.volumes: must be a list"),
    ],
    ids=lambda value: value[:60] if isinstance(value, str) else None,
)
def test_bad_input_is_refused_and_prints_no_config(data, flags, message):
    result = run(data, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
