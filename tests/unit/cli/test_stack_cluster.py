"""A command that goes by a stack reaches the cluster that `pulumi up` does, or says why not."""

import dataclasses
import json

import pytest
from typer.testing import CliRunner

from efa_stack.cli import common, stacks
from efa_stack.cli.main import app
from efa_stack.core import errors
from efa_stack.packaged import schema

KUBECONFIG = "kubernetes:kubeconfig"
LIVE = "live-uid"


@dataclasses.dataclass
class Connection:
    context: str
    kubeconfig: str | None

    def request(self, method, path):
        assert (method, path) == ("GET", "/api/v1/namespaces/kube-system")
        return {"metadata": {"uid": LIVE}}


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path):
    monkeypatch.setattr("efa_stack.cluster.transport.Transport", Connection)
    (tmp_path / "kube").touch()


def connection(kubeconfig=None):
    return common.connect("dev", None, kubeconfig).connection


def run_on(*uids):
    clusters = [{"type": "efa-stack:index:Cluster", "outputs": {"clusterId": uid}} for uid in uids]
    return {"resources": [{"type": "pulumi:pulumi:Stack"}, *clusters]}


def test_secret_values_are_decrypted(pulumi_stack, tmp_path):
    pulumi_stack({KUBECONFIG: str(tmp_path / "kube")}, secret=[KUBECONFIG, "kubernetes:context"])
    assert connection() == Connection("prod", str(tmp_path / "kube"))


def test_the_passphrase_is_needed_only_for_a_secret_that_is_used(pulumi_stack, monkeypatch):
    monkeypatch.delenv("PULUMI_CONFIG_PASSPHRASE")
    pulumi_stack({KUBECONFIG: "kube", "efa-stack:efa": "{}"}, secret=[KUBECONFIG, "efa-stack:efa"], state=run_on(LIVE))
    assert connection("mine") == Connection("prod", "mine")
    with pytest.raises(errors.Refusal, match=f"`pulumi config get {KUBECONFIG} .*passphrase must be set"):
        connection()


@pytest.mark.parametrize(("main", "folder"), [("", ""), ("main: src/", "src"), ("main: src/stack.py", "src")])
def test_relative_paths_start_from_the_programs_folder(pulumi_stack, tmp_path, monkeypatch, main, folder):
    (tmp_path / "Pulumi.yaml").write_text(f"name: efa-stack\n{main}")
    for name in ("src", "docs"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "kube").touch()
    monkeypatch.chdir("docs")
    monkeypatch.setenv("KUBECONFIG", "one:/two")

    pulumi_stack({KUBECONFIG: "./kube"})
    assert connection().kubeconfig == str(tmp_path / folder / "kube")
    pulumi_stack()
    assert connection().kubeconfig == f"{tmp_path / folder / 'one'}:/two"


@pytest.mark.parametrize("value", ["hunter2", "kube:kube", "users:\n- user: {token: hunter2}"])
def test_a_kubeconfig_that_up_refuses_is_refused_and_not_quoted(pulumi_stack, value):
    pulumi_stack({KUBECONFIG: value})
    with pytest.raises(errors.Refusal, match=f"{KUBECONFIG}: is not the path of a file") as refusal:
        connection()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("command", ["status", "verify", "import"])
@pytest.mark.parametrize(
    ("stack", "message"),
    [
        ({"state": run_on("old")}, f"leads to another cluster: its id is {LIVE}, and the stack's clusterId is old"),
        ({"state": run_on(LIVE), "config": {"efa-stack:clusterId": "new"}}, "the stack's clusterId is new"),
        ({"state": "unreadable"}, "`pulumi stack export --stack dev`: error: the bucket does not answer"),
    ],
    ids=["repointed", "pinned", "unreadable"],
)
def test_a_cluster_that_may_not_be_the_stacks_is_refused(pulumi_stack, command, stack, message):
    pulumi_stack(**stack)
    result = CliRunner().invoke(app, [command, "--stack", "dev"], catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    "stack",
    [
        {"state": None},
        {"state": {"resources": [{"type": "efa-stack:index:Cluster"}]}},
        {"state": run_on("another-of-the-stack", LIVE)},
        {"state": run_on("old"), "config": {"efa-stack:clusterId": LIVE}},
    ],
    ids=["never-run", "refused-first-run", "two-clusters", "moving"],
)
def test_a_cluster_that_up_accepts_is_accepted(pulumi_stack, stack):
    pulumi_stack(**stack)
    assert connection() == Connection("prod", None)


TEXT = json.dumps({"current-context": "aws", "contexts": [{"name": "aws"}]})


def of_a_program(*clusters, **inputs):
    resources = []
    for name in clusters:
        resources.append({"type": "efa-stack:index:Cluster", "urn": f"urn::{name}", "outputs": {"clusterId": LIVE}})
        provider = {"type": "pulumi:providers:kubernetes", "urn": f"urn::provider-{name}", "parent": f"urn::{name}"}
        resources.append(provider | {"inputs": inputs})
    return {"config": {"kubernetes:context": ""}, "state": {"resources": resources}}


def test_a_secret_text_in_stack_config_needs_no_context(pulumi_stack):
    pulumi_stack({"kubernetes:context": "", KUBECONFIG: TEXT}, secret=[KUBECONFIG])
    connected = connection()
    assert (connected.context, connected.kubeconfig.text) == ("aws", TEXT)
    assert connected.kubeconfig.printed_by == "pulumi config get kubernetes:kubeconfig --stack dev"


def test_a_program_of_the_users_is_followed_to_its_cluster(pulumi_stack):
    pulumi_stack(**of_a_program("east", context="aws", kubeconfig={"plaintext": json.dumps(TEXT)}))
    connected = connection()
    assert (connected.context, connected.kubeconfig.text) == ("aws", TEXT)
    assert connected.kubeconfig.printed_by == "pulumi stack output --show-secrets eastKubeconfig --stack dev"
    assert connection("mine") == Connection("aws", "mine")

    pulumi_stack(**of_a_program("east", context="east", kubeconfig=""))
    assert connection() == Connection("east", None)


def test_the_packaged_component_is_followed_whatever_the_config_says(pulumi_stack):
    state = of_a_program("east", context="east", kubeconfig="")["state"]
    state["resources"].append({"type": schema.TOKEN})
    pulumi_stack({"kubernetes:context": "tools", KUBECONFIG: "kube", "efa-stack:clusterId": "another"}, state=state)
    assert connection() == Connection("east", None)


@pytest.mark.parametrize("name", ["My.Fleet", "on", "No"])
def test_a_projects_name_is_read_as_pulumi_reads_it(pulumi_stack, tmp_path, name):
    (tmp_path / "Pulumi.yaml").write_text(f"name: {name}")
    assert stacks.identify("dev").owns(f"{name}/dev/efa")


@pytest.mark.parametrize(("clusters", "words"), [((), "no run has tied"), (("east", "west"), "east, west")])
def test_a_stack_with_no_one_cluster_names_the_flag(pulumi_stack, clusters, words):
    pulumi_stack(**of_a_program(*clusters, context="aws"))
    with pytest.raises(errors.Refusal, match=f"(?s){words}.*ive --context"):
        connection()
