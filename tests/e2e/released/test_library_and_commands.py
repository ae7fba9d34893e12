"""A new stack from a program that was written for the release, and each command with each of the release's flags."""

import json
import subprocess

import yaml

from tests.e2e.released import comparisons
from tests.e2e.released.restore import recorded
from tests.e2e.support import advertised
from tools.release import fixture as fixtures
from tools.release import stage

FIXTURE = recorded("library-forms")
STATUS_KEYS = FIXTURE.read("observed.yaml")["edge"]["statusKeys"]
VERIFY_KEYS = ["status", "nodes.efa", "nodes.passed", "problems", "skipped"]
PAIR_KEYS = [f"pairs[].{key}" for key in ("server", "client", "zone", "passed")]
PASSED_KEYS = [*VERIFY_KEYS, *PAIR_KEYS, "pairs[].megabytesPerSecond", "pairs[].microsecondsPerTransfer"]
FAILED_KEYS = [
    *VERIFY_KEYS,
    *PAIR_KEYS,
    "pairs[].cause",
    "pairs[].detail",
    *(f"problems[].{key}" for key in ("cause", "count", "detail", "nodes", "remedy")),
]
BY_CONTEXT = ("--context", "edge", "--kubeconfig", "kubeconfig.yaml")

OPERATOR_IMAGE = "registry.example.com/openshift-kmm/ocp-efa-kmm:linux-5.14"
EFA_DRIVER = {"apiVersion": "efa.fms.io/v1alpha1", "kind": "EfaDriver"}
OPERATOR_DUMP = [
    EFA_DRIVER | {"metadata": {"name": "ocp"}, "spec": {"awsEfaInstallerVer": "1.34.0"}},
    EFA_DRIVER | {"metadata": {"name": "spare"}, "spec": {}},
    {
        "kind": "Module",
        "metadata": {"name": "ocp-efa"},
        "spec": {"moduleLoader": {"container": {"kernelMappings": [{"containerImage": OPERATOR_IMAGE}]}}},
    },
]


def run(stack, code, *arguments):
    finished = stack.cli(*arguments, check=False)
    assert finished.code == code, finished.output
    return finished


def report(stack, code, keys, *arguments):
    document = json.loads(run(stack, code, *arguments, "--json").stdout)
    assert comparisons.missing_keys(keys, document) == [], document
    return document


def identities(resources, manifests):
    """Return what no edition may change: URNs, names, selectors and the tags of the driver's images."""
    fixed = set()
    for resource in filter(fixtures.is_object, resources):
        manifest = manifests[fixtures.logical_name(resource)]
        fixed.add((resource["urn"], resource["id"]))
        if manifest["kind"] == "DaemonSet":
            fixed.add((resource["urn"], json.dumps(manifest["spec"]["selector"], sort_keys=True)))
        if manifest["kind"] == "Module":
            mappings = manifest["spec"]["moduleLoader"]["container"]["kernelMappings"]
            fixed.add((resource["urn"], frozenset(mapping["containerImage"] for mapping in mappings)))
    return fixed


def check_the_program(stack, cluster, cluster_ids):
    stack.up()
    comparisons.assert_outputs_kept(comparisons.released_outputs(FIXTURE, cluster_ids), stack.outputs())
    released = identities(FIXTURE.read("state.yaml"), FIXTURE.read("manifests.yaml"))
    assert released - identities(stack.resources(), comparisons.declared(stack)) == set()
    own = cluster.api.get("ConfigMap", "job-defaults", "default")
    assert own["data"] == {"resource": "fms.io/efa", "status": "Ready"}

    writes = len(cluster.writes)
    other_id = "00000000-0000-0000-0000-000000000000"
    stack.write_config(FIXTURE.text(fixtures.STACK_FILE, {"edge": other_id}))
    elsewhere = stack.up(check=False)
    assert elsewhere.code != 0 and other_id in elsewhere.output, elsewhere.output
    stack.write_config(FIXTURE.text(fixtures.STACK_FILE, cluster_ids))
    # With its preview, which stops it before the program's own resource goes.
    destroy = stack.pulumi("destroy", "--yes", check=False)
    assert destroy.code != 0 and "protect" in destroy.output, destroy.output
    assert cluster.writes[writes:] == []


def check_status(stack):
    assert report(stack, 0, STATUS_KEYS, "status", *BY_CONTEXT)["efa"]["owner"] == "library-forms/dev/fabric"
    assert report(stack, 0, STATUS_KEYS, "status", "--stack", "dev", "--watch")["efa"]["status"] == "Ready"
    assert "efa: Ready" in run(stack, 0, "status", "-s", "dev", "-w").stdout
    assert "absent" in run(stack, 2, "status", "--context", "absent").stderr


def check_verify(stack, cluster):
    passed = report(stack, 0, PASSED_KEYS, "verify", *BY_CONTEXT, "--all", "--namespace", "default")
    assert (passed["status"], passed["nodes"]["passed"]) == ("Passed", 2)

    cluster.set_image_fault("example.com/gone", "unpullable")
    pair = ("--node", "p5-0", "--node", "p5-1")
    image = ("--image", "example.com/gone:1", "--pull-secret", "login", "--timeout", "60")
    assert report(stack, 1, FAILED_KEYS, "verify", "--stack", "dev", *pair, *image)["status"] == "Failed"
    assert "--node" in run(stack, 2, "verify", "-s", "dev", "--node", "p5-0").stderr


def check_import(stack):
    dump = yaml.safe_dump_all(OPERATOR_DUMP)
    (stack.project / "saved.yaml").write_text(dump)
    choice = ("--name", "ocp", "--operator-namespace", "operators")
    output = ("--project", "platform", "--stack", "blue", "--keep-driver", "--script", "hand-over.sh")
    config = yaml.safe_load(run(stack, 0, "import", "saved.yaml", *choice, *BY_CONTEXT, *output).stdout)["config"]
    efa = config["efa-stack:efa"]
    assert config["kubernetes:context"] == "edge"
    assert config["kubernetes:kubeconfig"] == str(stack.project / "kubeconfig.yaml")
    assert (efa["name"], efa["namespace"], efa["driver"]["image"]) == ("ocp", "operators", OPERATOR_IMAGE)
    script = (stack.project / "hand-over.sh").read_text()
    assert "platform" in script and "blue" in script

    command = ["efa-stack", "import", "-", *choice, "-s", "green"]
    piped = subprocess.run(
        command, input=dump, cwd=stack.project, env=stack.env, capture_output=True, text=True, timeout=120
    )
    assert piped.returncode == 0, piped.stderr
    assert yaml.safe_load(piped.stdout)["config"]["efa-stack:efa"]["driver"]["installerVersion"] == "1.34.0"
    assert "library-forms" in piped.stderr and "green" in piped.stderr
    assert "EfaDriver" in run(stack, 2, "import").stderr


def check_a_pool_at_zero(stack, cluster):
    for node in advertised(cluster):
        cluster.remove_node(node)
    assert report(stack, 3, VERIFY_KEYS, "verify", *BY_CONTEXT)["status"] == "NoDevices"
    cluster.until(lambda: stack.cli("status", *BY_CONTEXT, check=False).code == 3)


def test_a_released_program_and_the_released_commands(start_cluster, new_stack):
    staged = stage.set_up(FIXTURE, start_cluster, new_stack)
    stack, cluster = staged.stack, staged.clusters["edge"]
    # This one lacks the context, so a run that ignores the kubeconfig that it was given fails.
    stack.env["KUBECONFIG"] = str(cluster.kubeconfig)
    assert json.loads(run(stack, 1, "status", "--json").stdout) == {}

    check_the_program(stack, cluster, staged.cluster_ids)
    check_status(stack)
    check_verify(stack, cluster)
    check_import(stack)
    check_a_pool_at_zero(stack, cluster)
