"""A preview whose kubeconfig is unknown: it lists the objects, and leaves every check to the update."""

from collections.abc import Sequence

import pulumi

from efa_stack.cluster import assumed
from efa_stack.cluster.reader import Reader
from efa_stack.core import prerequisites
from efa_stack.engine import assumptions, binding, session
from efa_stack.preflight import put_off, run, situation, stack
from efa_stack.preflight.components import ComponentPlan
from efa_stack.preflight.deletes import Deletes
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request

_NOTICE = (
    "The kubeconfig is not known yet, so every check of the cluster is put off. The update makes them all before it "
    "writes anything there, and may refuse."
)


class PutOffSession(session.Session):
    def __init__(
        self, cluster: pulumi.ComponentResource, options: binding.ClusterOptions, platform: str | None
    ) -> None:
        super().__init__(cluster, options)
        self._platform, self._deletes = platform, Deletes()
        self._requests: list[Request] = []
        self._has_every_request = False
        if stack.ID in self.stack.stored:
            shown = "This preview shows the objects of the last run as they are."
        else:
            shown = "This preview lists the objects that the settings give on a cluster with no nodes."
        pulumi.log.warn(f"{_NOTICE} {shown}", resource=cluster)

    def situate(self, requests: Sequence[Request] = ()) -> Situation:
        self._requests += requests
        # What the state has installed is taken to be there, as it is for a stack that installs nothing.
        installed = situation.stored_inventory(self.stack).components & {prerequisites.COMPONENT}
        stated = [request for request in self._requests if request.key not in installed]
        server = assumed.Server(assumptions.contents(stated, self._platform))
        with self._refusals():
            self._situation = put_off.situate(Reader(server), self.stack)
        if self._has_every_request:
            self._situation = run.knowing_all(self._situation, self._requests)
        return self._situation

    def plan_all(self, requests: Sequence[Request]) -> None:
        self._has_every_request = True
        self.situate(requests)
        for request in requests:
            self.plan(request)

    def _planned(self, here: Situation, request: Request, earlier: Sequence[ComponentPlan]) -> ComponentPlan:
        with self._refusals():
            return put_off.plan(here, request, earlier)

    def provider(self) -> pulumi.ProviderResource:
        if not self._binding.has_provider:
            self._binding.keep()
        return self._binding.provider(situation.stored_inventory(self.stack))
