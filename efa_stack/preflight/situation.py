"""Where a run stands: on which cluster, with which last state, and beside whose records."""

import dataclasses
from collections.abc import Collection, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, frozen, objects
from efa_stack.core.prerequisites import Prerequisite
from efa_stack.core.record import Record
from efa_stack.core.rollout.convoy import Convoy
from efa_stack.preflight import checkpoint, stack
from efa_stack.preflight.last_state import LastState
from efa_stack.preflight.stack import Stack


@frozen.dataclass
class Situation:
    reader: Reader
    stack: Stack
    cluster_id: str
    last: LastState
    records: Sequence[Record]
    is_exact: bool
    """`last` holds no resource that a run planned and never made."""
    required: Collection[Prerequisite] = tuple(Prerequisite)
    """What the run's components require. All, in a program that declares them one by one."""
    has_installed: bool = False
    """This run's install has finished, so the cluster shows what it has brought."""
    convoy: Convoy = dataclasses.field(default_factory=Convoy, compare=False)

    def exact(self) -> "Situation":
        if self.is_exact:
            return self
        return dataclasses.replace(self, last=checkpoint.read(self.reader, self.stack, self.last), is_exact=True)


def read(reader: Reader, run: Stack) -> Situation:
    """Refuse unless the context leads to the cluster that this stack was run on."""
    cluster_id = _confirmed_id(reader, run)
    records = lookups.records(reader)
    if stack.ID not in run.stored:
        errors.refuse(_move_faults(run, cluster_id))
        return Situation(reader, run, cluster_id, LastState(run.nonce), records, is_exact=True)
    inventory = stored_inventory(run)
    situation = Situation(reader, run, cluster_id, inventory, records, is_exact=False)
    # A program can declare a component after the inventory has been stored. Its record then tells of it.
    recorded = {entry.component for entry in records if entry.state == inventory.state}
    return situation if inventory.settled and recorded <= inventory.components else situation.exact()


def stored_inventory(run: Stack) -> LastState:
    """Return the inventory, or an empty one that is not settled if the last run stored none."""
    if stack.INVENTORY not in run.stored:
        return LastState(run.nonce, settled=False)
    try:
        return LastState.loads(run.stored[stack.INVENTORY])
    except (ValueError, KeyError, TypeError, AttributeError):
        remedy = "Restore the state from a backup, or remove that output with `pulumi state edit`."
        what = f"its output {stack.INVENTORY} in the state cannot be read"
        raise errors.Refusal(errors.Fault(f"Cluster {run.cluster_name}", what, remedy)) from None


def _confirmed_id(reader: Reader, run: Stack) -> str:
    """The provider cannot see that a context was repointed. The UID of the kube-system namespace shows it.

    The provider compares only its inputs (pulumi-kubernetes 4.25, provider/pkg/provider/provider.go, DiffConfig).
    """
    where = f"context {reader.context}"
    live = objects.dig(reader.get(objects.NAMESPACES, "kube-system"), "metadata", "uid")
    if not live:
        what = "shows no kube-system namespace, so it is unknown which cluster it leads to"
        raise errors.Refusal(errors.Fault(where, what, "See that `kubectl get namespace kube-system` works."))
    expected = run.cluster_id or run.stored.get(stack.ID, live)
    if live != expected:
        source = "efa-stack:clusterId is" if run.cluster_id else "this stack was run on"
        remedy = (
            "Point the context back. To move the stack on purpose, "
            f"run `pulumi config set efa-stack:clusterId {live}` and follow `efa-stack manual state`."
        )
        what = f"leads to another cluster: its id is {live}, and {source} {expected}"
        raise errors.Refusal(errors.Fault(where, what, remedy))
    return str(live)


def _move_faults(run: Stack, cluster_id: str) -> list[errors.Fault]:
    """A `Cluster` with a new name or parent looks new. Pulumi would delete all that is under the old one."""
    others = checkpoint.clusters(run.backend.resources()) if run.has_other_clusters else {}
    return [
        moved(run, urn)
        for urn, outputs in others.items()
        if outputs[stack.ID] == cluster_id and not run.backend.is_declared(urn)
    ]


def moved(run: Stack, former: str) -> errors.Fault:
    remedy = (
        "Give the Cluster its old name and parent back, and run `pulumi up`. To move it after that, "
        f"pass opts=pulumi.ResourceOptions(aliases=[{run.full_urn(former)!r}])."
    )
    what = f"was {former} in the last run, and Pulumi would delete all that is under that"
    return errors.Fault(f"Cluster {run.cluster_name}", what, remedy)
