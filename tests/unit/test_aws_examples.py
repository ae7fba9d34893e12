"""The files in examples/aws agree with each other, with the stack files and with their page."""

import re
import string
from pathlib import Path

import pytest
import yaml

from efa_stack.core import nodes, placement
from efa_stack.core.nodes import Node, Taint
from efa_stack.efa import hardware, labels, plugin
from efa_stack.efa.settings import KEY, EfaSettings
from efa_stack.efa.target import AWS, Target

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PAGE = (ROOT / "docs" / "aws.md").read_text()


def documents(name):
    return list(yaml.safe_load_all((EXAMPLES / name).read_text()))


def stack(name, open_shift):
    return Target(EfaSettings.model_validate(documents(f"Pulumi.{name}.yaml")[0]["config"][KEY]), open_shift)


def node_of(target, spec):
    taints = tuple(Taint(**taint) for taint in spec["taints"])
    return Node("new", {labels.PRESENT: "true", target.driver.ready_label: "", nodes.ARCHITECTURE: "amd64"}, {}, taints)


[MACHINE_SET] = documents("aws/machineset.yaml")
NODE_CLASS, NODE_POOL = documents("aws/karpenter.yaml")
MACHINE, CLAIM = MACHINE_SET["spec"]["template"]["spec"], NODE_POOL["spec"]["template"]["spec"]
REQUIRED = {requirement["key"]: requirement["values"] for requirement in CLAIM["requirements"]}
JOB = documents("nccl-job.yaml")[1]["spec"]


@pytest.mark.parametrize(("target", "spec"), [(stack("openshift", True), MACHINE), (stack("eks", False), CLAIM)])
def test_the_example_stack_and_job_reach_the_nodes(target, spec):
    node = node_of(target, spec)
    assert placement.places(plugin.daemon_set(target, None), node)
    assert node.untolerated(JOB["template"]["spec"]["tolerations"]) == []


def test_karpenters_nodes_have_the_devices_that_the_stack_and_the_job_ask_for():
    [instance_type] = REQUIRED[nodes.INSTANCE_TYPE]
    interfaces = NODE_CLASS["spec"]["networkInterfaces"]
    cards = [entry["networkCardIndex"] for entry in interfaces if entry["interfaceType"] == "efa-only"]
    assert cards == list(range(hardware.MOST_INTERFACES[instance_type]))

    eks, limits = stack("eks", False), JOB["template"]["spec"]["containers"][0]["resources"]["limits"]
    assert eks.flavor is AWS
    assert len(cards) == limits["$EFA_RESOURCE"] == eks.settings.wait.min_devices_per_node
    assert NODE_POOL["spec"]["limits"]["nvidia.com/gpu"] >= JOB["parallelism"] * limits["nvidia.com/gpu"]


def test_the_pool_uses_the_node_class_in_one_zone():
    assert CLAIM["nodeClassRef"]["name"] == NODE_CLASS["metadata"]["name"]
    assert len(REQUIRED[nodes.ZONE]) == 1
    assert {"id": "${SECURITY_GROUP}"} in NODE_CLASS["spec"]["securityGroupSelectorTerms"]


def test_the_machine_set_selects_its_machines_and_gives_them_all_their_interfaces():
    assert nodes.selects(MACHINE_SET["spec"]["selector"], MACHINE_SET["spec"]["template"]["metadata"]["labels"])
    provider = MACHINE["providerSpec"]["value"]
    assert (provider["networkInterfaceType"], hardware.MOST_INTERFACES[provider["instanceType"]]) == ("EFA", 1)


@pytest.mark.parametrize(("direction", "peer"), [("Ingress", "Source"), ("Egress", "Destination")])
def test_the_security_group_allows_everything_within_itself(direction, peer):
    resources = documents("aws/security-group.yaml")[0]["Resources"]
    [group] = [{"Ref": name} for name, resource in resources.items() if resource["Type"] == "AWS::EC2::SecurityGroup"]
    [rule] = [resource for resource in resources.values() if resource["Type"] == f"AWS::EC2::SecurityGroup{direction}"]
    assert rule["Properties"] == {"GroupId": group, "IpProtocol": "-1", f"{peer}SecurityGroupId": group}


@pytest.mark.parametrize(("name", "heading"), [("machineset", "An OpenShift MachineSet"), ("karpenter", "Karpenter")])
def test_the_page_exports_each_variable(name, heading):
    """envsubst leaves an unset one empty, and says nothing."""
    sections = dict(section.split("\n", 1) for section in PAGE.split("\n## "))
    lines = (sections["The security group"] + sections[heading]).splitlines()
    exported = re.findall(r" (\w+)=", " ".join(line for line in lines if line.startswith("export ")))
    used = string.Template((EXAMPLES / "aws" / f"{name}.yaml").read_text()).get_identifiers()
    assert used and set(used) <= set(exported)
