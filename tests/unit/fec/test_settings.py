"""The rules for a policy."""

import pytest

from efa_stack.core import errors, record
from efa_stack.fec.settings import FecSettings
from tests.unit.fec.worlds import acc100, acc200, groups, link, n3000, parse, policy

TABLE = {"fftUrl": "https://example.com/table.tar.gz", "fftChecksum": "a" * 40}


def refusal(*policies):
    with pytest.raises(errors.Refusal) as raised:
        parse(*policies)
    return str(raised.value)


@pytest.mark.parametrize(
    ("queues", "message"),
    [
        (acc100() | acc200(), "exactly one of"),
        ({"acc100": None}, "exactly one of"),
        ({"vrb2": {}}, "bbDevConfig.vrb2: is not a setting"),
        (acc100(4), "numVfBundles is 4, and must equal vfAmount, which is 2"),
        (acc200(4), "numVfBundles is 4"),
        (acc100(17), "acc100.numVfBundles: must be less than or equal to 16"),
        (acc100(uplink5G=groups(3)), "sum to 9, and the most is 8"),
        (acc200(qfft=groups(9)), "sum to 17, and the most is 16"),
        (acc200(qfft=None), "acc200.qfft: is required"),
        (acc100(uplink5G=groups(1) | {"aqDepthLog2": 13}), "acc100.uplink5G.aqDepthLog2: must be less"),
        (acc100(uplink5G=groups(1) | {"numAqsPerGroups": 0}), "numAqsPerGroups: must be greater"),
        (acc100(pfMode=True), "pfMode: must be False"),
        (acc100(maxQueueSize=512), "maxQueueSize: must be 1024"),
        (acc200(fftLut=TABLE | {"fftChecksum": ""}), "needs both"),
        (acc200(fftLut=TABLE | {"fftUrl": "https://example.com/table.zip"}), "must end in .tar.gz"),
        (n3000(uplink=link(5)), "uplink.queues sum to 40"),
        (n3000(downlink=link(5)), "downlink.queues sum to 40"),
        (n3000(uplink=link(33)), "uplink.queues.vf0: must be less"),
        (n3000(flrTimeout=610), "flrTimeout must be 0"),
    ],
)
def test_bad_queues_are_refused(queues, message):
    refused = refusal(policy(queues=queues))
    assert refused.startswith("efa-stack:fec.policies[0].physicalFunction")
    assert message in refused


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (policy(driver="my-vfio-pci"), "pfDriver: must be"),
        (policy(queues=n3000(), vfs=0), "vfAmount: must be greater"),
        (policy() | {"physicalFunction": policy()["physicalFunction"] | {"vfDriver": "uio"}}, "vfDriver: must be"),
        (policy(acceleratorSelector={"deviceID": "0x0d5c"}), "deviceID: must be four"),
        (policy(acceleratorSelector={"pciAddress": "0000:af:20.0"}), "pciAddress: must be an address"),
        (policy(acceleratorSelector={"driver": "igb_uio"}), "stops matching once it is applied"),
        (policy(priority=True), "priority: must be"),
        (policy(name=None), "name: is required"),
    ],
)
def test_a_bad_policy_is_refused(bad, message):
    assert message in refusal(bad)


def test_violations_are_reported_together():
    refused = refusal(policy(queues=acc100(4, uplink5G=groups(3))), policy("q", n3000(flrTimeout=1)))
    assert all(words in refused for words in ("numVfBundles is 4", "sum to 9", "policies[1]"))


def test_names_differ():
    assert "more than one policy named p" in refusal(policy(), policy())


def test_what_upstream_accepts_loads_again_from_the_record():
    selector = {"vendorID": 8086, "deviceID": "", "pciAddress": "0000:AF:00.0", "maxVirtualFunctions": 0}
    parsed = parse(
        policy("a", acc100(pfMode=False, maxQueueSize=1024), acceleratorSelector=selector, priority=-1),
        policy("b", acc200(fftLut=TABLE), nodeSelector={"node-role.kubernetes.io/worker": ""}),
        policy("c", acc200(fftLut={"fftUrl": "", "fftChecksum": ""}), drainSkip=False),
        policy("d", n3000(networkType="FPGA_LTE", flrTimeout=610)),
    )
    assert parsed.policies[0].accelerator_selector.pci_address == "0000:af:00.0"
    assert record.Content.of(parsed).load(FecSettings) == parsed
