"""A kubeconfig's text and registry logins as Pulumi secrets, through the real engine."""

import base64
import json
import subprocess

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import ALL_OFFERED, MULTI_ARCH_PLUGIN, SMALL, efa
from tests.e2e.engine.scenes import HOST, HOST_RESOURCE, is_running, printed_command, what_runs, write_program
from tests.e2e.support import advertised, changed, marked, refused, status

# The ConfigMap stands for a cloud's cluster: its id, and so the kubeconfig, is unknown whenever it is to be made.
PROGRAM = """
import pathlib
config = pulumi.Config("cloud")
cloud = pulumi.ProviderResource("kubernetes", "cloud", {"context": "sandbox"}, pulumi.ResourceOptions(version="4.25.0"))
made = pulumi.CustomResource(
    "kubernetes:core/v1:ConfigMap",
    "eks",
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": config.get("name") or "eks"}},
    pulumi.ResourceOptions(provider=cloud),
)
cluster = Cluster(kubeconfig=made.id.apply(lambda _: pathlib.Path("text").read_text()))
pulumi.export("efa", Efa("efa", EfaSettings(enabled=not config.get_bool("off")), cluster=cluster).outputs)
"""


def stored_anywhere(stack, *secrets):
    """Return the files with one of the secrets: of the state and its history, and the output of each run."""
    files = [path for folder in ("state", "runs") for path in (stack.directory / folder).rglob("*") if path.is_file()]
    assert files
    return [path for path in [*files, stack.config_file] if any(text.encode() in path.read_bytes() for text in secrets)]


def test_a_program_that_makes_its_cluster(start_cluster, new_stack):
    cloud, cluster = start_cluster({"platform": "kubernetes"}), start_cluster(HOST)
    stack = new_stack(cloud)
    write_program(stack, PROGRAM)
    stack.write_config("config: {}")
    write_kubeconfig(stack.project / "text", cluster, context="aws")

    preview = stack.preview()
    assert "every check of the cluster is put off" in preview.output
    assert changed(stack.up()) == changed(preview)
    assert advertised(cluster, HOST_RESOURCE) == ALL_OFFERED
    assert stack.up().steps == []
    assert status(stack, "--stack", "dev")[0] == 0

    job, before = cluster.run_job("p4d-0", HOST_RESOURCE), what_runs(cluster)
    stack.configure({"cloud:name": "renamed"})
    unknown = stack.preview()
    assert "put off" in unknown.output
    assert {name for name, step in changed(unknown).items() if step != "update"} == {"eks"}
    write_kubeconfig(stack.project / "text", cluster, context="renewed")
    stack.up()
    assert what_runs(cluster) == before

    stack.write_config("config: {cloud:name: renamed, cloud:off: true}")
    refusal = refused(cluster, stack.up, "job-")
    write_kubeconfig(stack.project / "text", cloud)
    stack.write_config("config: {cloud:name: renamed}")
    refused(cloud, stack.up, "leads to another cluster")
    assert is_running(cluster, job), refusal.output

    stack.destroy()
    assert marked(cluster) == {}
    assert stored_anywhere(stack, cluster.token, cloud.token) == []


def test_stack_config_with_a_secret_kubeconfig_and_a_registry_login(start_cluster, new_stack, tmp_path):
    cluster = start_cluster(SMALL | {"images": {MULTI_ARCH_PLUGIN: "private"}})
    logins = {"efa-stack:pullSecrets": {"mine": {"server": "example.com", "username": "robot"}}}
    stack = new_stack(cluster, logins | efa(devicePlugin={"image": MULTI_ARCH_PLUGIN}, imagePullSecrets=["mine"]))
    stack.pulumi("config", "rm", "kubernetes:context")
    stack.env["KUBECONFIG"] = str(tmp_path / "none")
    stack.pulumi("config", "set", "--secret", "kubernetes:kubeconfig", cluster.kubeconfig.read_text())

    def set_password(password):
        stack.pulumi("config", "set", "--secret", "--path", "efa-stack:pullSecrets.mine.password", password)

    def live_login():
        secret = cluster.api.get("Secret", "mine", "efa-system")
        login = json.loads(base64.b64decode(secret["data"][".dockerconfigjson"]))["auths"]["example.com"]
        return login["password"], secret["metadata"]["uid"], secret["data"][".dockerconfigjson"]

    set_password("0123456")
    stack.pulumi("up", "--yes", "--diff")
    assert advertised(cluster) == ALL_OFFERED
    assert status(stack, "--stack", "dev")[0] == 0
    assert stack.up("--refresh").steps == []
    first, before = live_login(), what_runs(cluster)

    set_password('hunter2 "$x"')
    assert changed(stack.up("--diff")) == {"efa-pull-secret-efa-system.mine": "update"}
    second = live_login()
    assert (first[:2], second[:2]) == (("0123456", first[1]), ('hunter2 "$x"', first[1]))
    assert what_runs(cluster) == before

    for key, value in {"server": "example.org", "username": "robot", "password": "visible"}.items():
        stack.pulumi("config", "set", "--plaintext", "--path", f"efa-stack:pullSecrets.other.{key}", value)
    refused(cluster, stack.preview, "the password of other stands in clear")

    stack.pulumi("config", "rm", "efa-stack:pullSecrets")
    command = printed_command(refused(cluster, stack.up, "would be deleted while efa still uses it"), "kubectl")
    subprocess.run(["bash", "-c", command], cwd=stack.project, env=stack.env, check=True)
    assert "Left in the cluster" in stack.up("--diff").output
    stack.up()
    assert live_login() == second
    assert stored_anywhere(stack, cluster.token, "0123456", "hunter2", first[2], second[2]) == []
