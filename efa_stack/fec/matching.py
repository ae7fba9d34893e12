"""Which policy wins each card, and the spec that follows for its node.

The rules are those of sriov-fec-operator v2.12.1, controllers/sriovfec/sriovfecclusterconfig_controller.go.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import frozen
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.fec import hardware
from efa_stack.fec.causes import FecCause
from efa_stack.fec.node_config import Card, NodeConfig
from efa_stack.fec.policy import AcceleratorSelector, Policy
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Inventory


@frozen.dataclass
class Assignment:
    node: Node
    config: NodeConfig
    winners: Mapping[Card, Policy]
    """In the order of the cards' addresses. Another order would be a new spec, and so a new drain."""
    ties: Sequence[str]
    misfits: Sequence[str]
    """Why the spec must not be written."""

    @property
    def spec(self) -> Json:
        functions = [
            {"pciAddress": card.address, **policy.physical_function.model_dump(exclude_none=True)}
            for card, policy in self.winners.items()
        ]
        return {"physicalFunctions": functions, "drainSkip": not self.drains}

    @property
    def drains(self) -> bool:
        # A cleanup drains only if the setup did.
        return not any(policy.drain_skip for policy in self.winners.values()) if self.winners else self.config.drains

    @property
    def drops_a_card(self) -> bool:
        kept = {card.address for card in self.winners}
        return any(function["pciAddress"] not in kept for function in self.config.functions)

    @property
    def misfit(self) -> Problem | None:
        if not self.misfits:
            return None
        remedy = "Its cards stay as they are. Correct the policy, or narrow its selectors."
        return Problem(FecCause.POLICY_DOES_NOT_FIT, Severity.FATAL, "; ".join(self.misfits), remedy)

    @property
    def needs_write(self) -> bool:
        return not self.misfits and not self.config.means(self.spec)


def assign(settings: FecSettings, inventory: Inventory) -> list[Assignment]:
    """Return an assignment for each selected node whose cards are known, by name."""
    selected = [node for node in inventory.nodes if node.has(settings.node_selector)]
    return [
        _assign(settings.policies, node, config, inventory)
        for node in sorted(selected, key=lambda node: node.name)
        if (config := inventory.configs.get(node.name)) and config.cards
    ]


def _assign(policies: Sequence[Policy], node: Node, config: NodeConfig, inventory: Inventory) -> Assignment:
    # The sort is stable, so of equal priorities the later policy stays later.
    ranked = sorted((policy for policy in policies if node.has(policy.node_selector)), key=lambda rival: rival.priority)
    winners: dict[Card, Policy] = {}
    ties: list[str] = []
    misfits: list[str] = []
    for card in config.cards:
        if not (matching := [policy for policy in ranked if _selects(policy.accelerator_selector, card)]):
            continue
        winner = winners[card] = matching.pop()
        misfits += [f"policy {winner.name} {misfit}" for misfit in _misfits(winner, card)]
        if tied := [policy.name for policy in matching if policy.priority == winner.priority]:
            ties.append(f"policy {winner.name} wins card {card.address} over {', '.join(tied)} only by coming later")
    assignment = Assignment(node, config, winners, ties, misfits)
    if winners and assignment.drains and inventory.single_node:
        misfits = [*misfits, "drainSkip is false, and a lone node cannot be drained"]
    return dataclasses.replace(assignment, misfits=misfits)


def _selects(selector: AcceleratorSelector, card: Card) -> bool:
    pairs = (
        (selector.vendor_id, card.vendor),
        (selector.device_id, card.device),
        (selector.pci_address, card.address),
        (selector.driver, card.driver),
        (selector.max_virtual_functions, card.most_vfs),
    )
    return all(wanted == actual for wanted, actual in pairs if wanted)


def _misfits(policy: Policy, card: Card) -> Iterator[str]:
    function, model = policy.physical_function, hardware.MODELS.get(card.device)
    if model is None:
        yield f"matches device {card.device} at {card.address}, which the daemon cannot configure"
        return
    [key], n3000 = function.bb_dev_config.by_key, function.bb_dev_config.n3000
    if key != model.config_key:
        yield f"has bbDevConfig.{key}, and the {model.name} at {card.address} needs {model.config_key}"
    elif n3000 and n3000.network_type != model.name:
        yield f"has networkType {n3000.network_type}, and the card at {card.address} is {model.name}"
    if function.vf_amount > card.most_vfs:
        yield f"asks for {function.vf_amount} VFs, and the card at {card.address} can have {card.most_vfs}"
