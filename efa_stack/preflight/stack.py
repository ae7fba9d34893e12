"""What the preflight is told about the run that it prepares."""

from collections.abc import Mapping
from typing import Any, Protocol

from efa_stack.core import frozen, secrets
from efa_stack.core.objects import Json
from efa_stack.core.secrets import Secrets
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight import last_state
from efa_stack.preflight.definition import Definition

ID, ROUTE, INVENTORY = "clusterId", "clusterContext", "inventory"
"""The outputs of a `Cluster`."""
KUBECONFIG = "clusterKubeconfig"
"""One more, and a secret, where a program of the user's gives the kubeconfig as text."""


class Backend(Protocol):
    """Pulumi's backend. A run that only adds and updates asks it nothing."""

    def resources(self) -> Mapping[str, Json]:
        """Return the outputs of every resource in this stack's state, by the tail of its URN."""

    def has_stack(self, name: str) -> bool:
        """Tell whether a "project/stack" exists."""

    def is_declared(self, urn: str) -> bool:
        """Tell whether this run has registered a resource so far."""


@frozen.dataclass
class Stack:
    """One `Cluster` of one Pulumi run."""

    project: str
    name: str
    cluster_urn: str
    stored: Json
    """The outputs that the last run gave the `Cluster`."""
    backend: Backend
    nonce: str
    """New in each run."""
    has_other_clusters: bool = False
    """The stack's last outputs show a `Cluster`, though this one has stored nothing."""
    cluster_id: str | None = None
    edition: int | None = None
    protect: bool = False
    preview: bool = False
    pull_secrets: frozenset[str] = frozenset()
    """The names of the registry Secrets that it has logins for."""

    @property
    def cluster_name(self) -> str:
        return last_state.name_of(self.cluster_urn)

    def owner(self, component: str) -> str:
        """Return the mark on the objects of the component, or the `Cluster`, that has this name."""
        return f"{self.project}/{self.name}/{component}"

    def full_urn(self, urn: str) -> str:
        return f"urn:pulumi:{self.name}::{self.project}::{urn}"


@frozen.dataclass
class Request:
    """One component as the program asks for it."""

    definition: Definition[Any]
    name: str
    settings: ComponentSettings
    secrets: Secrets = secrets.NONE

    @property
    def key(self) -> str:
        return self.definition.key
