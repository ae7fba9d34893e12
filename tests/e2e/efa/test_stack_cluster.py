"""The commands find a stack's cluster through the real CLI, secrets included."""

import shutil

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import P4D
from tests.e2e.support import status

SPEC = {"platform": "kubernetes", "nodeGroups": [P4D]}


def test_status_goes_where_up_went_or_says_that_it_did_not(start_cluster, new_stack):
    ours, other = start_cluster(SPEC), start_cluster({"platform": "kubernetes"})
    # $KUBECONFIG leads to the other cluster, by a context of the same name.
    stack = new_stack(other)
    write_kubeconfig(stack.project / "kube", ours)
    stack.pulumi("config", "set", "--secret", "kubernetes:kubeconfig", "./kube")
    assert status(stack, "--stack", "dev") == (1, {})
    stack.up()

    folder = stack.project
    stack.project = folder / "below"
    stack.project.mkdir()
    code, report = status(stack, "--stack", "dev")
    assert (code, report["efa"]["status"]) == (0, "Ready")

    passphrase = stack.env.pop("PULUMI_CONFIG_PASSPHRASE")
    locked = stack.cli("status", check=False)
    assert (locked.code, "passphrase must be set" in locked.stderr) == (2, True), locked.output
    assert status(stack, "--stack", "dev", "--kubeconfig", "../kube")[0] == 0

    stack.env["PULUMI_CONFIG_PASSPHRASE"] = passphrase
    shutil.copy(other.kubeconfig, folder / "kube")
    repointed = stack.cli("status", check=False)
    assert (repointed.code, "leads to another cluster" in repointed.stderr) == (2, True), repointed.output
    assert stack.outputs()["clusterId"] in repointed.stderr
