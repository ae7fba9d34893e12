"""What users' state holds of each example. If a line of a file in pinned/ changes, their upgrade replaces an object."""

from pathlib import Path

import yaml

from sandbox.proxy import write_kubeconfig
from tests.e2e.support import ROOT


def example_stack(new_stack, cluster, name):
    """Return a stack whose file is the example as it is, with the example's context leading to the cluster."""
    text = (ROOT / "examples" / f"Pulumi.{name}.yaml").read_text()
    context = yaml.safe_load(text)["config"]["kubernetes:context"]
    stack = new_stack(cluster)
    stack.write_config(text)
    stack.env["KUBECONFIG"] = str(write_kubeconfig(stack.directory / "kubeconfig", cluster, context=context))
    return stack


def assert_pinned(name, resources):
    found = sorted(_identity(resource) for resource in resources if "efa-stack:index:" in resource["urn"])
    assert found == (Path(__file__).parent / "pinned" / f"{name}.txt").read_text().splitlines()


def _identity(resource):
    inputs = resource.get("inputs") or {}
    metadata, spec = inputs.get("metadata", {}), inputs.get("spec", {})
    path = "/".join(filter(None, [metadata.get("namespace"), metadata.get("name")]))
    selector = spec["selector"]["matchLabels"] if inputs.get("kind") == "DaemonSet" else {}
    immutable = [*(f"{key}={value}" for key, value in sorted(selector.items())), inputs.get("roleRef", {}).get("name")]
    return " ".join(
        filter(None, [resource["urn"].split("::", 2)[2], path, inputs.get("clusterIdentifier"), *immutable])
    )
