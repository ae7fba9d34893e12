"""What stays on the nodes when the component goes. A destroy runs no program, and so cannot remove VFs."""

from efa_stack.core import report, text
from efa_stack.fec.state import Inventory


def leftovers(inventory: Inventory, *, daemon_stays: bool) -> list[str]:
    """Say what removing the component leaves, in lines short enough that Pulumi prints them whole."""
    if not (cards := configured_cards(inventory)):
        return ["No VFs are left."]
    lines = [f"VFs are left on {card}." for card in cards[: report.MAX_LISTED]]
    if len(cards) > len(lines):
        lines.append(f"`efa-stack status` lists all {len(cards)} cards, until the component is removed.")
    lines.append("To remove them first, set `policies: []` and run `pulumi up`.")
    if daemon_stays:
        return [*lines, "Otherwise the operator's daemon keeps them, and the same step removes them later."]
    return [
        *lines,
        "Otherwise nothing advertises them, and those of a vfio-pci card stop working.",
        "To remove them later, reboot the node or write 0 to /sys/bus/pci/devices/<address>/sriov_numvfs.",
    ]


def configured_cards(inventory: Inventory) -> list[str]:
    cards = []
    for name in sorted(inventory.configs.keys() & {node.name for node in inventory.nodes}):
        config = inventory.configs[name]
        cards += [f"{name} {card.address} ({text.count(card.vfs, 'VF')})" for card in config.cards if card.vfs]
    return cards
