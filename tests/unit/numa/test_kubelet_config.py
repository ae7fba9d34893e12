"""Reading the policy from a node's files with the real shell, and from a rendered MachineConfig."""

import base64
import gzip
import json
import subprocess

import pytest
import yaml

from efa_stack.core import errors
from efa_stack.numa.rendered import Rendered
from tests.unit.numa.worlds import PLAIN, planned, settings

POLICY, SCOPE = "topologyManagerPolicy", "topologyManagerScope"
KUBEADM, NODEADM = "var/lib/kubelet/config.yaml", "etc/kubernetes/kubelet/config.json"


def read_on_a_node(root, files, **group):
    """Run the planned init container's command, with the node's files where its mounts would show them."""
    exporter = planned(settings({"poolName": "a", "nodeSelector": {}, **group}), PLAIN).manifest("exporter-a")
    [init] = exporter["spec"]["template"]["spec"]["initContainers"]
    mounted = tuple(f"{mount['mountPath']}/" for mount in init["volumeMounts"])
    shell, flag, script, name, *paths = init["command"]
    result, *candidates = [root / path.removeprefix("/") for path in paths]
    result.parent.mkdir(parents=True)
    for path, text in files.items():
        if not f"/host/{path}".startswith(mounted):
            continue
        (root / "host" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / "host" / path).write_text(text)
    done = subprocess.run([shell, flag, script, name, result, *candidates], capture_output=True, text=True, check=False)
    return done.stderr if done.returncode else yaml.safe_load(result.read_text())


@pytest.mark.parametrize(
    ("files", "policy", "scope"),
    [
        ({KUBEADM: "kind: KubeletConfiguration"}, "none", "container"),
        ({KUBEADM: f"# {SCOPE}: pod\n{POLICY}: 'best-effort'\n{POLICY}Options:\n  a: b"}, "best-effort", "container"),
        (
            {NODEADM: "{}", f"{NODEADM}.d/40-nodeadm.conf": json.dumps({POLICY: "restricted"}, indent=4)},
            "restricted",
            "container",
        ),
        (
            {
                NODEADM: json.dumps({POLICY: "restricted", SCOPE: "pod"}),
                f"{NODEADM}.d/40-a.conf": f"{POLICY}: best-effort",
                f"{NODEADM}.d/50-b.conf": f"{POLICY}: single-numa-node",
                f"{NODEADM}.d/60-c.conf.bak": f"{POLICY}: none",
            },
            "single-numa-node",
            "pod",
        ),
        ({"etc/kubernetes/kubelet/kubelet-config.json": json.dumps({SCOPE: "pod"})}, "none", "pod"),
    ],
    ids=["defaults", "yaml", "AL2023", "the last drop-in wins", "AL2"],
)
def test_the_policy_is_the_one_that_the_kubelet_reads(tmp_path, files, policy, scope):
    assert read_on_a_node(tmp_path, files) == {POLICY: policy, SCOPE: scope}


@pytest.mark.parametrize(
    ("text", "policy"),
    [
        (f"{POLICY}: restricted  # was {POLICY}: none", "restricted"),
        (f"maxPods: 110 # {POLICY}: restricted", "best-effort"),
        (f"{POLICY}:\n  restricted\nmaxPods: 110", "restricted"),
        (f'{{\r\n\t"{POLICY}":\t"restricted"\r\n}}', "restricted"),
        (f"{{{POLICY}: restricted}}", "restricted"),
        (f"{POLICY}: none\n{POLICY}: restricted", "restricted"),
        (f'{POLICY}: ""', "none"),
        (json.dumps({POLICY: None}), "none"),
        (f"{POLICY}:\nport: 10250", "none"),
        ("", "best-effort"),
    ],
    ids=repr,
)
def test_a_drop_in_is_read_as_yaml_would_be(tmp_path, text, policy):
    files = {NODEADM: json.dumps({POLICY: "best-effort"}), f"{NODEADM}.d/50-a.conf": text}
    assert read_on_a_node(tmp_path, files) == {POLICY: policy, SCOPE: "container"}


def test_kubeadms_drop_ins_are_read_at_any_depth_and_in_the_kubelets_order(tmp_path):
    drop_ins = {".a.conf": f"{SCOPE}: pod", "10.conf": f"{POLICY}: none", "20 b/1.conf": f"{POLICY}: restricted"}
    files = {f"etc/kubernetes/kubelet.conf.d/{name}": text for name, text in drop_ins.items()}
    assert read_on_a_node(tmp_path, files | {KUBEADM: "{}"}) == {POLICY: "restricted", SCOPE: "pod"}


def test_a_stated_drop_in_brings_those_beside_it(tmp_path):
    directory = "var/lib/rancher/k3s/agent/etc/kubelet.conf.d"
    files = {f"{directory}/00-k3s-defaults.conf": "{}", f"{directory}/10-cli-config.conf": f"{POLICY}: restricted"}
    stated = {"configFile": f"/{directory}/00-k3s-defaults.conf"}
    assert read_on_a_node(tmp_path, files, kubelet=stated)[POLICY] == "restricted"


def test_a_drop_in_that_links_out_of_the_mounts_is_not_passed_over(tmp_path):
    link = tmp_path / "host" / f"{NODEADM}.d/50-a.conf"
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "not-mounted")
    assert f"cannot read /{NODEADM}.d/50-a.conf" in read_on_a_node(tmp_path, {NODEADM: "{}"})


def test_a_stated_file_is_the_only_one_that_counts(tmp_path):
    message = read_on_a_node(tmp_path, {KUBEADM: "{}"}, kubelet={"configFile": "/etc/k0s/kubelet.yaml"})
    assert "at /etc/k0s/kubelet.yaml: set the group's kubelet.configFile" in message


def rendered(**contents):
    files = [{"path": "/etc/kubernetes/kubelet.conf", "contents": contents}]
    return Rendered.parse({"metadata": {"name": "rendered-a"}, "spec": {"config": {"storage": {"files": files}}}})


def encoded(content):
    return f"data:text/plain;charset=utf-8;base64,{base64.b64encode(content).decode()}"


@pytest.mark.parametrize(
    "contents",
    [
        {"source": f"data:,{SCOPE}%3A%20pod"},
        {"source": encoded(json.dumps({SCOPE: "pod"}).encode()), "compression": ""},
        {"source": encoded(gzip.compress(f"{SCOPE}: pod".encode(), mtime=0)), "compression": "gzip"},
    ],
    ids=["quoted", "base64", "gzip"],
)
def test_a_rendered_file_is_read_in_each_of_ignitions_encodings(contents):
    assert rendered(**contents).kubelet == {POLICY: "none", SCOPE: "pod"}


@pytest.mark.parametrize(
    "contents",
    [
        {},
        {"source": "no data"},
        {"source": "data:,text"},
        {"source": "data:,{"},
        {"source": "data:,a", "compression": "gzip"},
    ],
    ids=str,
)
def test_a_rendered_file_that_cannot_be_read_is_refused(contents):
    with pytest.raises(errors.Refusal, match="MachineConfig rendered-a: its /etc/kubernetes/kubelet"):
        rendered(**contents)
