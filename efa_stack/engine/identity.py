"""The guard against running a stack on another cluster than last time.

The provider cannot see that a context was repointed. So the UID of the kube-system namespace is kept as an output of
the `Cluster` resource, and compared on the next run. A stack output would not do: an interrupted run stores none.
"""

import pulumi

from efa_stack.core import errors, objects
from efa_stack.core.objects import Json

_ID, _ROUTE = "clusterId", "clusterContext"


def _previous_outputs(resource: pulumi.Resource) -> Json:
    """A resource keeps its outputs until it registers new ones. An invoke, unlike an Output, gives them at once."""
    answer = pulumi.runtime.invoke("pulumi:pulumi:getResource", {"urn": resource.urn}).value
    return dict(objects.dig(answer, "state", default={}))


class Identity:
    def __init__(self, cluster: pulumi.ComponentResource, name: str, context: str, kubeconfig: str | None) -> None:
        self._cluster, self._name, self._context = cluster, name, context
        self._route = f"{context} in {kubeconfig}" if kubeconfig else context
        self._stored = _previous_outputs(cluster)
        # Exported now, so that a run that is refused for any reason still shows them.
        self._export(self._stored)

    @property
    def has_same_route(self) -> bool:
        """Whether the context and kubeconfig are named as in the last run."""
        return bool(self._stored.get(_ROUTE) == self._route)

    def confirm(self, live: str, pinned: str | None) -> None:
        expected = pinned or self._stored.get(_ID, live)
        if live != expected:
            source = "efa-stack:clusterId is" if pinned else "this stack was run on"
            remedy = (
                f"Point the context back. To move the stack on purpose, set efa-stack:clusterId to {live} "
                "and follow docs/state.md."
            )
            what = f"leads to another cluster: its id is {live}, and {source} {expected}"
            raise errors.Refusal(errors.Fault(f"context {self._context}", what, remedy))

    def store(self, live: str) -> None:
        outputs = {_ID: live, _ROUTE: self._route}
        self._cluster.register_outputs(outputs)
        self._export(outputs)

    def _export(self, outputs: Json) -> None:
        for key, value in outputs.items():
            pulumi.export(self._name + key.removeprefix("cluster"), value)
