"""What the end-to-end tests share."""

import json
import re
import shlex
from pathlib import Path

import yaml

from sandbox.proxy import write_kubeconfig

ROOT = Path(__file__).parents[2]
CLUSTERS = ROOT / "sandbox" / "clusters"

_BUILT_IN = ("Namespace", "ConfigMap", "ServiceAccount", "DaemonSet")
_RBAC = ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")


def changed(run):
    """Return the run's steps as {logical name: operation}."""
    return {urn.rpartition("::")[2]: operation for operation, urn in run.steps}


def refused(cluster, attempt, *words):
    """Run `attempt`, which must fail with all the words, no traceback and no write. Return the run."""
    before = len(cluster.writes)
    run = attempt(check=False)
    assert run.code != 0, run.output
    assert "Traceback" not in run.output, run.output
    assert [word for word in words if word not in run.output] == [], run.output
    assert cluster.writes[before:] == []
    return run


def paste(stack, message):
    """Run each `pulumi config set` in a message, as its reader would."""
    commands = dict.fromkeys(re.findall(r"`pulumi (config set [^`]*)`", message))
    assert commands, message
    for command in commands:
        stack.pulumi(*shlex.split(command))


def failed(stack, key, *causes, flags=()):
    """Run an `up` whose wait must fail for these causes, store `Pending` and delete nothing. Return the run."""
    run = stack.up(*flags, check=False)
    assert run.code != 0, run.output
    assert "Traceback" not in run.output, run.output
    assert "delete" not in run.changes
    outputs = stack.outputs()[key]
    assert outputs["status"] == "Pending"
    assert set(causes) <= {problem["cause"] for problem in outputs["problems"]}, run.output
    assert all(cause in run.output for cause in causes), run.output
    return run


def marked(cluster, *more_kinds):
    """Return the UID of each object that carries our mark, by "Kind name"."""
    custom = [crd["spec"] for crd in cluster.api.list("CustomResourceDefinition")]
    served = {spec["names"]["kind"] for spec in custom} & {"SecurityContextConstraints", "Module"}
    rules = [f"NodeFeatureRule.{spec['group']}" for spec in custom if spec["names"]["kind"] == "NodeFeatureRule"]
    found = {}
    for kind in [*_BUILT_IN, *_RBAC, *served, *rules, *more_kinds]:
        for obj in cluster.api.list(kind):
            if "efa-stack/owner" in obj["metadata"].get("annotations", {}):
                found[f"{kind} {obj['metadata']['name']}"] = obj["metadata"]["uid"]
    return found


def advertised(cluster, resource="fms.io/efa"):
    """Return how much of the resource each node offers, for those that offer any."""
    counts = {
        node["metadata"]["name"]: node["status"]["allocatable"].get(resource) for node in cluster.api.list("Node")
    }
    return {name: int(count) for name, count in counts.items() if count not in (None, "0")}


def status(stack, *flags):
    """Return the exit code and the JSON of `efa-stack status`."""
    run = stack.cli("status", "--json", *(flags or ["--context", "sandbox"]), check=False)
    assert run.stdout, run.output
    return run.code, json.loads(run.stdout)


def causes(report):
    """Return {cause: nodes} of a component's output or status."""
    return {problem["cause"]: problem["nodes"] for problem in report["problems"]}


def grant(cluster, user, *roles):
    """Bind shipped ClusterRoles, such as "efa-reader", to one of the sandbox's users. Return their kubeconfig."""
    shipped = {}
    for path in (ROOT / "deploy" / "rbac").glob("*.yaml"):
        shipped |= {role["metadata"]["name"]: role for role in yaml.safe_load_all(path.read_text())}
    for role in roles:
        cluster.api.apply(shipped[f"efa-stack-{role}"])
        cluster.api.apply(
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRoleBinding",
                "metadata": {"name": f"{user}-{role}"},
                "roleRef": {
                    "apiGroup": "rbac.authorization.k8s.io",
                    "kind": "ClusterRole",
                    "name": f"efa-stack-{role}",
                },
                "subjects": [{"kind": "User", "name": user}],
            }
        )
    return str(write_kubeconfig(cluster.directory / f"{user}.kubeconfig", cluster, token=cluster.token_for(user)))
