"""`provider/` under the real engine, used as a generated SDK uses it."""

import json
import textwrap

from efa_stack.packaged import reports
from tests.e2e.efa.clusters import ALL_OFFERED, SMALL, plugin_pods
from tests.e2e.engine.scenes import HOST, HOST_RESOURCE, is_running, pod_in_our_namespace, what_runs
from tests.e2e.support import advertised, marked, status

PREAMBLE = """\
import pathlib
import pulumi

class EfaStack(pulumi.ComponentResource):
    def __init__(self, name, opts=None, **inputs):
        super().__init__("efa-stack:index:EfaStack", name, {"efa": None, "gpu": None} | inputs, opts, remote=True)

"""
IMAGE = "example.com/hunter2/ocp-efa-device-plugin:v1"


def write_program(stack, body):
    (stack.project / "__main__.py").write_text(PREAMBLE + textwrap.dedent(body))


def stack_with_provider(new_stack, cluster):
    stack = new_stack(cluster)
    stack.write_config("config: {}")
    stack.add_provider()
    return stack


def refused(cluster, stack, *words):
    before = len(cluster.writes)
    run = stack.up(check=False)
    assert run.code != 0, run.output
    assert [word for word in words if word not in run.output] == [], run.output
    assert any(words[0] in message and "Traceback" not in message for message in run.messages), run.output
    assert "efa_stack/" not in run.output, run.output
    assert cluster.writes[before:] == []
    return run


def stored(stack, name="training"):
    [component] = [resource for resource in stack.resources() if resource["urn"].endswith(f":EfaStack::{name}")]
    return component["outputs"]


def test_a_life_with_nested_outputs_a_failed_wait_and_a_job(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = stack_with_provider(new_stack, cluster)

    def declare(**more):
        write_program(
            stack,
            f"""
            plugin = pulumi.Output.from_input({{"maxUnavailable": 2, "image": pulumi.Output.secret({IMAGE!r})}})
            driver = pulumi.Output.secret({{"buildJobs": 3}})
            EfaStack("training", context="sandbox", efa={{"devicePlugin": plugin, "driver": driver, **{more!r}}})
            # A second one, which the provider's process runs at the same time.
            EfaStack("gpus", context="sandbox", efa={{"enabled": False}}, gpu={{"driver": {{"mode": "host"}}}})
            """,
        )

    declare(wait={"minNodes": 3})
    waiting = stack.start("up")
    waiting.wait_for("2 of 2 EFA nodes ready; TooFewNodes")
    waiting.interrupt()
    assert waiting.finish().code != 0

    # The program uses no output, which is how a component's failure gets lost.
    declare(wait={"minNodes": 3, "readySeconds": 1})
    run = stack.up(check=False)
    assert run.code != 0
    assert "TooFewNodes" in run.output and "training failed; the error before" in run.output, run.output
    assert reports.EfaReport.model_validate(stored(stack)["efa"]).status == "Pending"

    declare()
    stack.up()
    assert (stored(stack)["efa"]["status"], stored(stack)["gpu"]) == ("Ready", {})
    assert (stored(stack, "gpus")["efa"], stored(stack, "gpus")["gpu"]["status"]) == ({}, "NoDevices")
    assert advertised(cluster) == ALL_OFFERED
    plugin = cluster.api.get("DaemonSet", "aws-efa-device-plugin", "efa-system")["spec"]
    assert plugin["updateStrategy"]["rollingUpdate"]["maxUnavailable"] == 2
    assert plugin["template"]["spec"]["containers"][0]["image"] == IMAGE
    assert "hunter2" not in json.dumps(stack.resources())
    assert stack.up().steps == []
    assert status(stack)[1]["efa"]["owner"] == "efa-stack/dev/training-efa"

    job = cluster.run_job("p4d-0", "fms.io/efa", 4)
    before = what_runs(cluster)
    declare(enabled=False)
    refused(cluster, stack, f"jobs/{job['metadata']['name']} on p4d-0", "EfaSettings' driver.allowReload to reload-")
    write_program(stack, 'EfaStack("serving", context="sandbox")')
    refused(cluster, stack, "serving: is new", "`aliases`")
    assert what_runs(cluster) == before
    assert is_running(cluster, job)


def test_a_bare_cluster_that_the_same_program_makes(start_cluster, new_stack):
    cluster = start_cluster(HOST | {"nfd": "absent"})
    stack = stack_with_provider(new_stack, cluster)

    def declare(efa):
        write_program(
            stack,
            f"""
            import pulumi_kubernetes as kubernetes

            file = pathlib.Path({str(cluster.kubeconfig)!r})
            cloud = pulumi.ResourceOptions(provider=kubernetes.Provider("cloud", kubeconfig=str(file)))
            made = kubernetes.core.v1.ConfigMap("made", opts=cloud)
            kubeconfig = made.id.apply(lambda _: file.read_text())
            login = {{"server": "example.com", "username": "robot", "password": made.id.apply(lambda _: "hunter2")}}
            secrets = {{"registry": [login]}}
            training = EfaStack("training", kubeconfig=kubeconfig, pullSecrets=secrets, prerequisites={{}}, efa={efa!r})
            pulumi.export("efa", training.efa)
            """,
        )

    stack.pulumi("package", "gen-sdk", str(stack.directory / "provider"), "--language", "python", "--out", "sdk")
    assert "class EfaDriverArgs" in (stack.project / "sdk/python/pulumi_efa_stack/_inputs.py").read_text()

    declare({"imagePullSecrets": ["registry"]})
    stack.env["KUBECONFIG"] = str(stack.directory / "none")
    preview = stack.preview()
    assert "put off" in preview.output
    run = stack.up()
    assert set(preview.steps) == set(run.steps)
    assert stack.outputs()["efa"]["nodes"] == {"efa": 2, "ready": 2}
    assert stored(stack)["prerequisites"]["nfd"]["installedBy"] == "efa-stack/dev/training-prerequisites"
    assert "Secret registry" in marked(cluster, "Secret")
    assert "hunter2" not in json.dumps(stack.resources()) + run.output
    assert status(stack, "--stack", "dev")[0] == 0

    # Leaving an object behind takes a declaration after all others, for which a provider gets no signal.
    neighbour = pod_in_our_namespace(cluster)
    declare({"enabled": False})
    assert "Left in the cluster" in stack.up().output
    assert stack.outputs()["efa"] == {}
    assert [name for name in marked(cluster, "Secret") if name.endswith(("efa", "plugin", "registry"))] == []
    cluster.until(lambda: not (plugin_pods(cluster) or advertised(cluster, HOST_RESOURCE)))
    stack.destroy()
    assert is_running(cluster, neighbour)
