"""What NFD's worker finds on a machine, and the labels that it asks for by itself."""

import re
from collections.abc import Sequence

from sandbox.api import Object
from sandbox.spec import ClusterSpec, Model
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig

Attributes = dict[str, str]
Features = dict[str, Attributes | list[Attributes]]
"""A feature is one set of attributes, or a list of instances that each have their own."""

_LABELLED_PCI_CLASSES = ("03", "0b40", "12")
OPENSHIFT_SAMPLE = {
    "sources": {"pci": {"deviceClassWhitelist": [*_LABELLED_PCI_CLASSES, "0200"], "deviceLabelFields": ["vendor"]}}
}


class Options(Model):
    label_sources: tuple[str, ...] = ("all",)
    """The sources that give labels of their own. Rules see the features of the others too."""


def discover(machine: Machine, cluster: ClusterSpec) -> Features:
    devices: list[Attributes] = []
    for card in machine.pci:
        identity = {"vendor": card.vendor, "device": card.device, "class": card.pci_class}
        devices += [{**identity, "subsystem_vendor": card.vendor, "subsystem_device": card.device}] * card.count
    return {
        "pci.device": devices,
        "kernel.version": _kernel_version(machine),
        "kernel.loadedmodule": dict.fromkeys(["ena", "nvme", *machine.modules], ""),
        "system.osrelease": _os_release(machine, cluster),
        "system.name": {"nodename": machine.name},
        "system.dmiid": _firmware(machine, cluster),
    }


def _firmware(machine: Machine, cluster: ClusterSpec) -> Attributes:
    """The worker reads `product_name` from v0.17 on, which OpenShift has from 4.18 (source/system/system.go)."""
    if cluster.openshift and cluster.openshift_minor < 18:
        return {"sys_vendor": "Amazon EC2"}
    return {"sys_vendor": "Amazon EC2", "product_name": machine.instance_type.removeprefix("ml.")}


def worker_labels(machine: Machine, cluster: ClusterSpec, config: Object | None = None) -> dict[str, str]:
    """`config` is the content of a worker's own nfd-worker.conf."""
    if config is None:
        config = OPENSHIFT_SAMPLE if cluster.openshift else {}
    labels = {f"kernel-version.{name}": value for name, value in _kernel_version(machine).items()}
    labels |= {f"system-os_release.{name}": value for name, value in _os_release(machine, cluster).items()}
    classes = tuple(dig(config, "sources.pci.deviceClassWhitelist", _LABELLED_PCI_CLASSES))
    fields = dig(config, "sources.pci.deviceLabelFields", ["class", "vendor"])
    for card in machine.pci:
        if card.count and card.pci_class.startswith(classes):
            attributes = {"class": card.pci_class, "vendor": card.vendor, "device": card.device}
            name = "_".join(value for field, value in attributes.items() if field in fields)
            labels[f"pci-{name}.present"] = "true"
    sources = dig(config, "core.labelSources", Options.model_validate(cluster.options.get("nfd", {})).label_sources)
    return {key: value for key, value in labels.items() if _is_enabled(key.partition("-")[0], sources)}


def _is_enabled(source: str, sources: Sequence[str]) -> bool:
    """As in node-feature-discovery v0.19, docs/reference/worker-configuration-reference.md, core.labelSources."""
    return ("all" in sources or source in sources) and f"-{source}" not in sources


def _kernel_version(machine: Machine) -> Attributes:
    full = re.sub(r"[^A-Za-z0-9._-]", "_", machine.kernel).strip("-_.")
    parts = re.fullmatch(r"(?P<major>\d+)(\.(?P<minor>\d+))?(\.(?P<revision>\d+))?(-.*)?", full)
    return {"full": full, **(parts.groupdict(default="") if parts else {})}


def _os_release(machine: Machine, cluster: ClusterSpec) -> Attributes:
    if old := re.search(r"CoreOS (4(\d\d)\.(\d)(\d+)\.\d+-\d)", machine.os_image):
        release = {"ID": "rhcos", "VERSION_ID": f"4.{old[2]}", "RHEL_VERSION": f"{old[3]}.{old[4]}"}
        release |= {"OSTREE_VERSION": old[1], "OPENSHIFT_VERSION": f"4.{old[2]}"}
    elif new := re.search(r"CoreOS ((\d+\.\d+)\.\d+-\d)", machine.os_image):
        release = {"ID": "rhel", "VERSION_ID": new[2], "OSTREE_VERSION": new[1], "OPENSHIFT_VERSION": cluster.version}
    else:
        vendor = machine.os_image.split()[0].lower()
        version = re.search(r"\d{4}|\d+(\.\d+)?", machine.os_image)
        release = {
            "ID": {"amazon": "amzn", "red": "rhel"}.get(vendor, vendor),
            "VERSION_ID": version[0] if version else "",
        }
    parts = zip(("VERSION_ID.major", "VERSION_ID.minor"), release["VERSION_ID"].split("."), strict=False)
    return release | dict(parts)
