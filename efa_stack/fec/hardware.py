"""The cards that the daemon can configure."""

from efa_stack.core import frozen, sriov

LABEL = "fpga.intel.com/intel-accelerator-present"
"""The labeler gives it, with an empty value, to each node that has a card."""


@frozen.dataclass
class CardModel:
    name: str
    """As the daemon knows it. It selects the mode of `pf_bb_config`."""
    vendor: str
    vf_device: str
    config_key: str
    """Its key under `bbDevConfig`."""
    resource_name: str

    @property
    def resource(self) -> str:
        return f"{sriov.PREFIX}/{self.resource_name}"


MODELS = {
    "0d8f": CardModel("FPGA_5GNR", "8086", "0d90", "n3000", "intel_fec_5g"),
    "5052": CardModel("FPGA_LTE", "1172", "5050", "n3000", "intel_fec_lte"),
    "0d5c": CardModel("ACC100", "8086", "0d5d", "acc100", "intel_fec_acc100"),
    "57c0": CardModel("ACC200", "8086", "57c1", "acc200", "intel_fec_acc200"),
}
"""By the device ID of the physical function."""
UNCONFIGURABLE = "0b32"
"""A device that the daemon lists and has no mode for."""
RESOURCES = frozenset(model.resource for model in MODELS.values())
