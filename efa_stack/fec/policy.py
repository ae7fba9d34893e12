"""A policy: the `spec` of a SriovFecClusterConfig, and a name.

Nothing guards a node config, and the daemon wipes a card before it finds a fault. So the rules of upstream's schema
and webhook are all here (sriov-fec-operator v2.12.1, api/sriovfec/v2/).
"""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

import pydantic
from pydantic import Field

from efa_stack.core import fields, sriov
from efa_stack.core.settings import Section

PfDriver = Literal["pci-pf-stub", "pci_pf_stub", "igb_uio", "vfio-pci"]
VfDriver = Literal["pci-pf-stub", "igb_uio", "vfio-pci"]
"""Those that the device plugin selects."""
PciAddress = Annotated[
    str,
    fields.matching(r"(?i)[0-9a-f]{4}:[0-9a-f]{2}:[01][0-9a-f]\.[0-7]", 'an address in quotes, such as "0000:af:00.0"'),
    # The inventory is in lower case.
    pydantic.AfterValidator(str.lower),
]
Sha1 = Annotated[str, fields.matching(r"[0-9a-fA-F]{40}", "40 hexadecimal digits")]
Queues = Annotated[fields.Count, Field(le=32, description="This VF's queue count.")]

MOST_N3000_QUEUES = 32


class VfQueues(Section):
    vf0: Queues
    vf1: Queues
    vf2: Queues
    vf3: Queues
    vf4: Queues
    vf5: Queues
    vf6: Queues
    vf7: Queues


class Link(Section):
    bandwidth: fields.Count = Field(description="Its weight in the card's bandwidth.")
    load_balance: fields.Count = Field(description="Its load-balancing watermark.")
    queues: VfQueues = Field(description=f"At most {MOST_N3000_QUEUES} in all.")


class N3000(Section):
    network_type: Literal["FPGA_5GNR", "FPGA_LTE"] = Field(description="It must match the card's image.")
    pf_mode: Literal[False] | None = Field(None, description="The only supported value.")
    flr_timeout: fields.Count | None = Field(None, description="The reset timeout, for `FPGA_LTE` only.")
    uplink: Link = Field(description="The uplink's queues.")
    downlink: Link = Field(description="The downlink's queues.")

    def violations(self, vf_amount: int) -> Iterator[str]:
        for name, link in (("uplink", self.uplink), ("downlink", self.downlink)):
            if (total := sum(link.queues.model_dump().values())) > MOST_N3000_QUEUES:
                yield f"{name}.queues sum to {total}, and the most is {MOST_N3000_QUEUES}"
        if self.flr_timeout and self.network_type != "FPGA_LTE":
            yield "flrTimeout must be 0 or absent unless networkType is FPGA_LTE"


class QueueGroups(Section):
    num_queue_groups: fields.Count = Field(le=16, description="The operation's queue groups.")
    num_aqs_per_groups: fields.Count = Field(ge=1, le=16, description="Each group's atomic queues.")
    aq_depth_log2: fields.Count = Field(ge=1, le=12, description="Each queue's depth, as a binary logarithm.")


class Acc100(Section):
    most_groups: ClassVar[int] = 8

    num_vf_bundles: fields.Count = Field(ge=1, le=16, description="It must equal `vfAmount`.")
    pf_mode: Literal[False] | None = Field(None, description="The only supported value.")
    # The CRD has no default, and the daemon would pass 0 on (v2.12.1, pkg/daemon/bbdevconfig_ini_generator.go).
    max_queue_size: Literal[1024] = Field(1024, description="The only supported value.")
    uplink_4g: QueueGroups = Field(alias="uplink4G", description="For 4G decoding.")
    downlink_4g: QueueGroups = Field(alias="downlink4G", description="For 4G encoding.")
    uplink_5g: QueueGroups = Field(alias="uplink5G", description="For 5G decoding.")
    downlink_5g: QueueGroups = Field(alias="downlink5G", description="For 5G encoding.")

    def violations(self, vf_amount: int) -> Iterator[str]:
        if self.num_vf_bundles != vf_amount:
            yield f"numVfBundles is {self.num_vf_bundles}, and must equal vfAmount, which is {vf_amount}"
        total = sum(value.num_queue_groups for _, value in self if isinstance(value, QueueGroups))
        if total > self.most_groups:
            yield f"numQueueGroups sum to {total}, and the most is {self.most_groups}"


class FftLut(Section):
    fft_url: fields.Url | None = Field(None, description="The table, as a `.tar.gz` file.")
    fft_checksum: Sha1 | None = Field(None, description="The file's SHA-1.")


class Acc200(Acc100):
    most_groups: ClassVar[int] = 16

    qfft: QueueGroups = Field(description="For Fourier transforms.")
    fft_lut: FftLut | None = Field(None, description="A table of window coefficients, replacing the daemon's.")

    @pydantic.field_validator("fft_lut")
    @classmethod
    def _empty_is_absent(cls, table: FftLut | None) -> FftLut | None:
        return None if table == FftLut() else table

    def violations(self, vf_amount: int) -> Iterator[str]:
        yield from super().violations(vf_amount)
        if self.fft_lut and not (self.fft_lut.fft_url and self.fft_lut.fft_checksum):
            yield "fftLut needs both fftUrl and fftChecksum"
        if self.fft_lut and self.fft_lut.fft_url and not self.fft_lut.fft_url.endswith(".tar.gz"):
            yield "fftLut.fftUrl must end in .tar.gz"


class BbDevConfig(Section):
    n3000: N3000 | None = Field(None, description="For an N3000, 5G or LTE.")
    acc100: Acc100 | None = Field(None, description="For an ACC100. Its queue groups sum to at most 8.")
    acc200: Acc200 | None = Field(None, description="For an ACC200 or VRB1. Its queue groups sum to at most 16.")

    @property
    def by_key(self) -> dict[str, N3000 | Acc100]:
        return {key: config for key, config in self if config}


class PhysicalFunction(Section):
    pf_driver: PfDriver = Field(description="The card's own driver. Under Secure Boot only `vfio-pci` works.")
    vf_driver: VfDriver = Field(description="The VFs' driver.")
    vf_amount: fields.Count = Field(ge=1, description="How many VFs to create.")
    bb_dev_config: BbDevConfig = Field(description="The card's queues, under exactly one key.")

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        configs = self.bb_dev_config.by_key
        violations = [] if len(configs) == 1 else ["bbDevConfig needs exactly one of n3000, acc100 and acc200"]
        for key, config in configs.items():
            violations += [f"bbDevConfig.{key}: {violation}" for violation in config.violations(self.vf_amount)]
        if violations:
            raise ValueError("; ".join(violations))
        return self


class AcceleratorSelector(Section):
    vendor_id: sriov.PciId | None = Field(None, alias="vendorID", description="The card's PCI vendor ID.")
    device_id: sriov.PciId | None = Field(None, alias="deviceID", description="Its PCI device ID.")
    pci_address: PciAddress | None = Field(None, description="Its address.")
    driver: PfDriver | None = Field(None, description="Its current driver, which must equal `pfDriver`.")
    max_virtual_functions: fields.Count | None = Field(None, description="Its exact VF capacity.")


class Policy(Section):
    name: fields.ObjectName = Field(description="What messages call it.")
    node_selector: fields.Labels = Field(default_factory=dict, description="Only nodes with these labels.")
    accelerator_selector: AcceleratorSelector = Field(
        default_factory=AcceleratorSelector, description="Only cards that match every given field."
    )
    priority: pydantic.StrictInt = Field(0, description="The higher wins a card; on ties, the later policy.")
    drain_skip: bool = Field(True, description="`false` drains a node before a change, if all its winners say so.")
    physical_function: PhysicalFunction = Field(description="What its cards get.")

    @pydantic.model_validator(mode="after")
    def _keeps_matching(self) -> Self:
        if self.accelerator_selector.driver not in (None, self.physical_function.pf_driver):
            raise ValueError(
                "acceleratorSelector.driver must equal physicalFunction.pfDriver, or the policy stops matching once "
                "it is applied and the next run removes its VFs"
            )
        return self
