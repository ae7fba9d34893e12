"""The life of every component: check, declare, wait, report."""

from typing import Any, ClassVar, Generic, TypeVar

import pulumi

from efa_stack.core import report
from efa_stack.core.objects import Json
from efa_stack.core.report import Report, Status
from efa_stack.core.settings import ComponentSettings
from efa_stack.engine import graph, waiting
from efa_stack.engine.cluster import Cluster
from efa_stack.engine.session import Session
from efa_stack.preflight import components, last_state
from efa_stack.preflight.components import ComponentPlan
from efa_stack.preflight.definition import Definition, Prepared
from efa_stack.preflight.last_state import LOCK, LOCK_TYPE
from efa_stack.preflight.stack import Request

S = TypeVar("S", bound=ComponentSettings)


class Component(pulumi.ComponentResource, Generic[S]):
    _definition: ClassVar[Definition[Any]]

    outputs: pulumi.Output[Json]
    """The report of this run, also of one that fails. Empty when the component is disabled."""
    ready: pulumi.Output[Json]
    """The same, but only if the run passes. Use it for resources that must come after."""

    def __init__(self, name: str, settings: S, *, cluster: Cluster, opts: pulumi.ResourceOptions | None = None) -> None:
        planned = cluster._session.plan(Request(self._definition, name, settings))
        super().__init__(last_state.component_type(self._definition.key), name, None, opts)
        if planned.prepared is None:
            self.outputs = self.ready = pulumi.Output.from_input({})
        else:
            self._declare(cluster._session, planned, planned.prepared)
        self.register_outputs({})

    @classmethod
    def check(cls, name: str, settings: S, cluster: Cluster) -> None:
        """Make every check that can refuse a run, and declare nothing.

        The constructor does so too. A program with several components calls this for each first, so that one's refusal
        comes before another's writes.
        """
        cluster._session.plan(Request(cls._definition, name, settings))

    def _declare(self, session: Session, planned: ComponentPlan, prepared: Prepared) -> None:
        request = planned.request
        if prepared.summary and planned.is_first:
            pulumi.log.info(session.display(prepared.summary), resource=self)
        if prepared.forecast:
            pulumi.log.info(session.display(prepared.forecast), resource=self)
        for warning in planned.warnings:
            pulumi.log.warn(session.display(warning), resource=self)
        session.enlist(request.key, self)
        steps = graph.Graph(self, session, planned)
        # It depends on every object, so a destroy reaches it first and stops there. Protecting all the objects would
        # also refuse the removals that a change of config or of the nodes calls for.
        lock = pulumi.ResourceOptions(
            parent=self,
            depends_on=[*steps.resources.values()],
            protect=session.stack.protect or None,
            aliases=session.aliases(request.key, LOCK, LOCK_TYPE),
        )
        pulumi.ComponentResource(LOCK_TYPE, f"{request.name}-{LOCK}", None, lock).register_outputs({})
        here = session.situate()

        def probe() -> Report:
            if planned.reconfigured and here.stack.preview:
                return Report(Status.PENDING, "the change has not been made")
            return components.observe(here, planned)

        def publish(outcome: waiting.Outcome) -> Json:
            self._log(session, request.name, outcome)
            outputs: Json = request.secrets.scrub(prepared.outputs | outcome.report.output())
            return outputs

        def confirm(outputs: Json, outcome: waiting.Outcome) -> Json:
            graph.require(request.name, outcome)
            return outputs

        outcome = steps.finish(0 if prepared.frozen else request.settings.wait.ready_seconds, probe)
        self.outputs = outcome.apply(publish)
        # A second step, because an `apply` that raises leaves the stack's old outputs standing, `Ready` included.
        self.ready = pulumi.Output.all(self.outputs, outcome).apply(lambda pair: confirm(*pair))
        if planned.brings:
            session.hold_back_until(self.ready)

    def _log(self, session: Session, name: str, outcome: waiting.Outcome) -> None:
        verdict = outcome.report
        reason = f" ({outcome.failure})" if outcome.failure else ""
        lines = f"{name} is {verdict.status}: {verdict.summary}{reason}\n{report.listing(verdict.problems)}"
        message = session.display(lines.rstrip())
        if outcome.failure:
            pulumi.log.error(message, resource=self)
        elif verdict.problems or verdict.status is not Status.READY:
            pulumi.log.warn(message, resource=self)
        else:
            pulumi.log.info(message, resource=self, ephemeral=True)
