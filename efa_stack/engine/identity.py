"""The guard against running a stack on another cluster than last time.

The provider cannot see that a context was repointed. So the UID of the kube-system namespace is kept as a stack
output, and compared on the next run.
"""

import time

import pulumi

from efa_stack.core import errors, objects, text
from efa_stack.core.objects import Json

# A file backend rewrites its files in place as the run begins, and a read at that moment finds one empty.
_READ_PAUSES = (0.1, 0.3, 1.0)


def _previous_outputs() -> Json:
    """Return what a StackReference to this stack would, but at once, so that this check comes before all others."""
    stack = f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
    pauses = iter(_READ_PAUSES)
    while True:
        try:
            answer = pulumi.runtime.invoke("pulumi:pulumi:readStackOutputs", {"name": stack}).value
            return dict(objects.dig(answer, "outputs", default={}))
        except Exception as error:  # The SDK raises nothing narrower.
            if (pause := next(pauses, None)) is None:
                what = f"its last outputs cannot be read: {text.clip(str(error))}"
                raise errors.Refusal(errors.Fault(f"stack {stack}", what, "Check the state backend.")) from None
            time.sleep(pause)


class Identity:
    def __init__(self, cluster_name: str, context: str, kubeconfig: str | None) -> None:
        self._context = context
        self._id_output, self._route_output = f"{cluster_name}Id", f"{cluster_name}Context"
        self._route = f"{context} in {kubeconfig}" if kubeconfig else context
        outputs = _previous_outputs()
        self._stored = {key: outputs[key] for key in (self._id_output, self._route_output) if key in outputs}
        # Exported now, so that a run that is refused for any reason does not forget them.
        for key, value in self._stored.items():
            pulumi.export(key, value)

    @property
    def has_same_route(self) -> bool:
        """Whether the context and kubeconfig are named as in the last run."""
        return bool(self._stored.get(self._route_output) == self._route)

    def confirm(self, live: str, pinned: str | None) -> None:
        expected = pinned or self._stored.get(self._id_output, live)
        if live != expected:
            source = "efa-stack:clusterId is" if pinned else "this stack was run on"
            remedy = (
                f"Point the context back. To move the stack on purpose, set efa-stack:clusterId to {live} "
                "and follow docs/state.md."
            )
            what = f"leads to another cluster: its id is {live}, and {source} {expected}"
            raise errors.Refusal(errors.Fault(f"context {self._context}", what, remedy))
        pulumi.export(self._id_output, live)
        pulumi.export(self._route_output, self._route)
