"""Policies, nodes and node configs for the FEC tests."""

from efa_stack.core import settings
from efa_stack.core.nodes import Node
from efa_stack.core.platform import Platform
from efa_stack.fec import hardware, matching, node_config
from efa_stack.fec.node_config import Card, NodeConfig
from efa_stack.fec.settings import KEY, FecSettings
from efa_stack.fec.state import Inventory

KUBERNETES = Platform(frozenset({"v1"}))
FIRST, SECOND = "0000:af:00.0", "0000:b0:00.0"
ACC100_VFS = "intel.com/intel_fec_acc100"


def groups(count):
    return {"numQueueGroups": count, "numAqsPerGroups": 16, "aqDepthLog2": 4}


def acc100(bundles=2, **changes):
    operations = dict.fromkeys(["uplink4G", "downlink4G", "uplink5G", "downlink5G"], groups(2))
    return {"acc100": {"numVfBundles": bundles, **operations, **changes}}


def acc200(bundles=2, **changes):
    return {"acc200": acc100(bundles, **{"qfft": groups(8), **changes})["acc100"]}


def link(per_vf=4):
    return {"bandwidth": 3, "loadBalance": 128, "queues": {f"vf{number}": per_vf for number in range(8)}}


def n3000(**changes):
    return {"n3000": {"networkType": "FPGA_5GNR", "uplink": link(), "downlink": link(), **changes}}


def policy(name="p", queues=None, vfs=2, driver="vfio-pci", **more):
    function = {"pfDriver": driver, "vfDriver": "vfio-pci", "vfAmount": vfs, "bbDevConfig": queues or acc100(vfs)}
    return {"name": name, "physicalFunction": function, **more}


def parse(*policies, **more):
    return settings.parse(FecSettings, {"policies": list(policies), **more}, KEY)


def card(address=FIRST, device="0d5c", vfs=0, driver=""):
    return Card(address, "8086", device, driver, 16, vfs)


def node(name="a", labels=None, **more):
    return Node(name, {hardware.LABEL: "", **(labels or {})}, **more)


def config(name="a", cards=None, spec=None, reason=None, observed=None, ours=True):
    """Return a node config as the daemon made it, or with `spec` one that has been written and applied."""
    generation, reason = (2, reason or "Succeeded") if spec else (1, "NotRequested")
    condition = {"type": "Configured", "status": str(reason == "Succeeded"), "reason": reason, "message": "why"}
    inventory = [
        {"pciAddress": listed.address, "vendorID": listed.vendor, "deviceID": listed.device, "driver": listed.driver}
        | {"maxVirtualFunctions": listed.most_vfs, "virtualFunctions": [{}] * listed.vfs}
        for listed in ([card()] if cards is None else cards)
    ]
    annotations = {node_config.REPLACED: f"uid-{name}/1"} if spec and ours else {}
    return NodeConfig.parse(
        {
            "metadata": {"name": name, "uid": f"uid-{name}", "generation": generation, "annotations": annotations},
            "spec": spec or {"physicalFunctions": []},
            "status": {
                "conditions": [condition | {"observedGeneration": observed or generation}],
                "inventory": {"sriovAccelerators": inventory},
            },
        }
    )


def inventory(*configs, nodes=None, **more):
    nodes = [node(live.name) for live in configs] if nodes is None else nodes
    return Inventory(nodes, {live.name: live for live in configs}, **more)


def assigned(wanted, *cards):
    [assignment] = matching.assign(wanted, inventory(config(cards=cards or None)))
    return assignment


def applied(wanted, name="a", vfs=2, **more):
    """Return the config of a node with one ACC100, once the policies have been written."""
    return config(name, [card(vfs=vfs)], assigned(wanted).spec, **more)
