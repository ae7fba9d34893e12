"""The guard against running a stack on another cluster than last time.

The provider cannot see that a context was repointed. So the UID of the kube-system namespace is kept as a stack
output, and compared on the next run.
"""

import pulumi

from efa_stack.core import errors


class Identity:
    def __init__(self, cluster_name: str) -> None:
        self._output = f"{cluster_name}Id"
        stack = f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
        # What a StackReference reads, but at once, so that this check comes before all others.
        answer = pulumi.runtime.invoke("pulumi:pulumi:readStackOutputs", {"name": stack}).value or {}
        self._previous: str | None = answer.get("outputs", {}).get(self._output)
        if self._previous:
            # Exported now, so that a run that is refused for any reason does not forget it.
            pulumi.export(self._output, self._previous)

    def confirm(self, live: str, context: str, pinned: str | None) -> None:
        expected = pinned or self._previous or live
        if live != expected:
            source = "efa-stack:clusterId is" if pinned else "this stack was run on"
            remedy = (
                f"Point the context back. To move the stack on purpose, set efa-stack:clusterId to {live} "
                "and follow docs/state.md."
            )
            what = f"leads to another cluster: its id is {live}, and {source} {expected}"
            raise errors.Refusal(errors.Fault(f"context {context}", what, remedy))
        if live != self._previous:
            self._previous = live
            pulumi.export(self._output, live)
