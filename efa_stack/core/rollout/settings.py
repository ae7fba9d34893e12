"""The settings `rollout` and `pools`, as far as they are the same in every component."""

import collections
from collections.abc import Sequence
from typing import Annotated, Self, TypeVar

import pydantic
from pydantic import Field

from efa_stack.core import fields
from efa_stack.core.nodes import Node
from efa_stack.core.rolling import Allowance
from efa_stack.core.settings import Section

MAX_POOLS = 32
NO_POOL = ""
"""Stands for the nodes that are in none."""

_HYPERPOD = "ml."
"""SageMaker HyperPod puts this before the type in its nodes' labels."""

_InstanceType = Annotated[str, fields.matching(r"[a-z][-a-z0-9]*(\.[-a-z0-9]+){1,2}", "a type such as p5.48xlarge", 63)]


class Rollout(Section):
    max_unavailable: Allowance = Field(
        "10%", description="The most nodes out of service: a count or a share, rounded up."
    )


class Pool(Section):
    """A node is in the pool if it meets every criterion that is given."""

    name: fields.Name = Field(description="What messages call it.")
    nodes: fields.ObjectNames | None = Field(None, description="Its nodes, by name.")
    instance_types: Annotated[tuple[_InstanceType, ...], pydantic.BeforeValidator(fields.listed)] | None = Field(
        None, description="Its nodes, by instance type."
    )
    node_selector: fields.Labels = Field(default_factory=dict, description="Its nodes, by label.")

    @pydantic.model_validator(mode="after")
    def _says_which_nodes(self) -> Self:
        if self.nodes is None and self.instance_types is None and not self.node_selector:
            raise ValueError("needs `nodes`, `instanceTypes` or `nodeSelector`")
        return self

    @property
    def machine_types(self) -> list[str]:
        return [_machine_type(instance_type) for instance_type in self.instance_types or ()]

    def has(self, node: Node) -> bool:
        return (
            (self.nodes is None or node.name in self.nodes)
            and (self.instance_types is None or machine_type(node) in self.machine_types)
            and node.has(self.node_selector)
        )


def machine_type(node: Node) -> str:
    """Return the instance type as the machine's firmware names it, which is all that NFD can see."""
    return _machine_type(node.instance_type)


def _machine_type(instance_type: str) -> str:
    return instance_type.removeprefix(_HYPERPOD)


def instance_types(machine: str) -> tuple[str, str]:
    """Return the values that a node's label can have for a machine type."""
    return machine, _HYPERPOD + machine


P = TypeVar("P", bound=Pool)


def checked(pools: tuple[P, ...]) -> tuple[P, ...]:
    if len(pools) > MAX_POOLS:
        raise ValueError(f"has more than {MAX_POOLS} pools")
    for name, times in collections.Counter(pool.name for pool in pools).items():
        if times > 1:
            raise ValueError(f"names pool {name} twice")
    return pools


def pool_of(node: Node, pools: Sequence[P]) -> P | None:
    return next((pool for pool in pools if pool.has(node)), None)
