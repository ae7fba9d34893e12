"""Our filter against what dranet finds on a node, and the flaws that it is there for."""

from efa_stack.core import placement
from efa_stack.efa import plugin
from efa_stack.efa.dra import slices
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target
from sandbox.spec import ClusterSpec, NodeGroup
from sandbox.standins.dranet import filters, inventory
from sandbox.standins.machine import Machine

AWS_CHARTS = f'"dra.net/pciDevice" in attributes && attributes["dra.net/pciDevice"].StringValue == "{inventory.EFA}"'


def ours():
    target = Target(EfaSettings(devicePlugin={"flavor": "dra"}), open_shift=False)
    [container] = placement.pod_spec(plugin.daemon_set(target, None))["containers"]
    return next(word.removeprefix("--filter=") for word in container["args"] if word.startswith("--filter="))


def published(expression, device="efa3", **group):
    """Return how many devices are usable, unbound and other cards."""
    nodes = NodeGroup(name="p6", efa={"device": device, "count": 8}, otherUverbs=2, **group)
    listed = inventory.devices(Machine("p6-0", 0, nodes, ClusterSpec(platform="kubernetes")))
    devices = [device for device in listed if filters.keeps(expression, device)]
    node = slices.by_node([{"spec": {"nodeName": "p6-0", "devices": devices}}])["p6-0"]
    return len(node.usable), len(node.unbound), len(node.other_cards)


def test_our_filter_keeps_out_the_other_cards_that_the_default_offers():
    assert (published(filters.DEFAULT), published(ours())) == ((8, 0, 4), (8, 0, 0))


def test_our_filter_keeps_the_efa4_that_the_charts_loses():
    assert (published(AWS_CHARTS), published(AWS_CHARTS, "efa4")) == ((8, 0, 0), (0, 0, 0))
    assert published(ours(), "efa4") == (8, 0, 0)


def test_devices_with_no_kernel_driver_are_listed_and_not_usable():
    assert published(ours(), hostDriverSupports=[]) == (0, 8, 0)
