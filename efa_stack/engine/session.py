"""One run on one cluster: it feeds the preflight, and declares what that decides."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any

import pulumi

from efa_stack import catalog
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, prerequisites, text
from efa_stack.core.plan import Declared
from efa_stack.core.secrets import Secrets
from efa_stack.engine import failures, monitor, resources
from efa_stack.engine.binding import Binding, ClusterOptions
from efa_stack.preflight import deletes, last_state, run, situation
from efa_stack.preflight.components import ComponentPlan
from efa_stack.preflight.deletes import Deletes
from efa_stack.preflight.last_state import CLUSTER, LOCK_TYPE, PULL_SECRET, Held, Ref
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request


class Session:
    def __init__(self, cluster: pulumi.ComponentResource, options: ClusterOptions) -> None:
        self._cluster, self._options = cluster, options
        engine = monitor.Monitor()
        self._binding = Binding(cluster, options, engine)
        self.stack = self._binding.stack
        self._situation: Situation | None = None
        self._plans: dict[str, ComponentPlan] = {}
        self._components: dict[str, pulumi.Resource] = {}
        self._deletes: Deletes | None = None
        self._is_finished = False
        self._namespaces: dict[str, pulumi.CustomResource] = {}
        self._install: pulumi.Output[Any] | None = None
        engine.before_deletes(self._before_deletes)
        failures.unless_finished(self._has_unchecked_deletes)

    def situate(self, requests: Sequence[Request] = ()) -> Situation:
        """Connect, and refuse unless the user has the rights and the cluster is the stack's."""
        with self._refusals():
            known, access = self._situation, self._options.access
            reader = known.reader if known else Reader.connect(access.context, access.kubeconfig)
            run.check_rights(reader, requests, preview=self.stack.preview)
            self._situation = known or situation.read(reader, self.stack)
            return self._situation

    def plan(self, request: Request) -> ComponentPlan:
        """Return the plan for a component, and make it unless the same request has been checked before."""
        if self._install is not None and request.settings.enabled and request.key not in self._components:
            self._finish_install(self._install)
        known = self._plans.get(request.key)
        if known and (known.request.name, known.request.settings) == (request.name, request.settings):
            return known
        # A check with other settings is superseded, as long as nothing has been declared from it.
        is_superseded = known and known.request.name == request.name and request.key not in self._components
        earlier = [planned for planned in self._plans.values() if not (is_superseded and planned is known)]
        planned = self._planned(self.situate([request]), request, earlier)
        if planned.prepared or is_superseded or not known:
            self._plans[request.key] = planned
        return planned

    def _planned(self, here: Situation, request: Request, earlier: Sequence[ComponentPlan]) -> ComponentPlan:
        with self._refusals():
            [planned] = run.plan(here, [request], earlier)
        return planned

    def plan_all(self, requests: Sequence[Request]) -> None:
        """Plan the program's last components and its deletes. It declares nothing, so it can run in a thread."""
        here = self.situate(requests)
        declared = [planned for key, planned in self._plans.items() if key in self._components or not planned.prepared]
        with self._refusals():
            outcome = run.finish(here, requests, declared, catalog.definition)
        self._plans = {planned.request.key: planned for planned in [*declared, *outcome.plans]}
        self._deletes = outcome.deletes

    def hold_back_until(self, installed: pulumi.Output[Any]) -> None:
        """Plan no further component before an install is ready. A preview goes on with the cluster as foreseen."""
        self._install = None if self.stack.preview else installed

    def _finish_install(self, installed: pulumi.Output[Any]) -> None:
        """Only the installed operators tell which API groups and fields they serve, so the rest is planned again."""
        monitor.wait_for(installed)
        here, self._install = self.situate(), None
        self._situation = dataclasses.replace(here, reader=here.reader.anew(), has_installed=True)
        foreseen = [plan.request for key, plan in self._plans.items() if plan.prepared and key not in self._components]
        if self._deletes is not None:
            self.plan_all(foreseen)
            return
        for request in foreseen:
            del self._plans[request.key]
        for request in foreseen:
            self.plan(request)

    def _has_unchecked_deletes(self) -> bool:
        if self._is_finished:
            return False
        if self._situation is None:
            return bool(self.stack.stored)
        declared = [self._plans[key] for key in self._components]
        return bool(deletes.dropped(self._situation, declared))

    async def _before_deletes(self) -> None:
        """Only now is it known which components a program of the user's has stopped declaring."""
        if self._deletes is None and (self._situation or self.stack.stored):
            await asyncio.to_thread(self.plan_all, ())
        if self._deletes is not None:
            self._declare_deletes(self._deletes)
        self._is_finished = True

    def _declare_deletes(self, planned: Deletes) -> None:
        removals = [warning for plan in self._plans.values() if not plan.prepared for warning in plan.warnings]
        for warning in [*removals, *planned.warnings, *self._unused_logins()]:
            pulumi.log.warn(self.display(warning))
        if self.situate().last.held:
            # The deletes go through the provider, which must have the context that was checked.
            self.provider()

        def moved_from(held: Held) -> pulumi.ResourceOptions:
            aliases = [self.stack.full_urn(held.urn)]
            return pulumi.ResourceOptions(
                parent=self._cluster, aliases=aliases, protect=False, depends_on=self._after([])
            )

        for left in planned.left:
            resources.leave(f"{self.stack.cluster_name}-{left.key}", left.ref, self.provider(), moved_from(left.held))
        for key, lock in planned.unlocked.items():
            name = f"{self.stack.cluster_name}-{key}"
            pulumi.ComponentResource(LOCK_TYPE, name, None, moved_from(lock)).register_outputs({})

    def _unused_logins(self) -> list[str]:
        steps = [step for planned in self._plans.values() for step in planned.objects]
        used = {step.manifest["metadata"]["name"] for step in steps if step.key.startswith(PULL_SECRET)}
        if unused := self._options.pull_secrets.keys() - used:
            return [
                f"efa-stack:pullSecrets has {text.some(unused)}, which nothing uses, so no such Secret is made. "
                "Name it in a component's imagePullSecrets, or in EFA's driver.registrySecret."
            ]
        return []

    def enlist(self, key: str, component: pulumi.Resource) -> None:
        installer = self._plans.get(prerequisites.COMPONENT)
        if installer and installer.prepared and prerequisites.COMPONENT not in {key, *self._components}:
            what = f"is declared before {installer.request.name}, which installs what it needs"
            with self._refusals():
                raise errors.Refusal(errors.Fault(self._plans[key].request.name, what, "Declare Prerequisites first."))
        self._components[key] = component

    def provider(self) -> pulumi.ProviderResource:
        here = self.situate()
        # Only now, so that a first run which was refused on the wrong cluster does not tie the stack to it.
        if self._binding.stored is None:
            self._binding.tie(here, self._inventory(here))
        return self._binding.provider(here.last)

    def _after(
        self, needs: Sequence[pulumi.Resource], waits: Sequence[pulumi.Output[Any]] = ()
    ) -> pulumi.Output[Sequence[pulumi.Input[pulumi.Resource]]]:
        """Return a `depends_on` that also holds a write back until the inventory is stored and the waits are over."""
        self.provider()
        assert self._binding.stored is not None
        # Each wait is an item of its own, so that the needs stay known in a preview where a wait is not.
        return self._binding.stored.apply(lambda _: [*needs, *(wait.apply(lambda _: needs[0]) for wait in waits)])

    async def _inventory(self, here: Situation) -> str:
        """This starts when the program next waits, by which time it has usually declared all its components."""
        plans = [self._plans[key] for key in self._components]
        urns = {key: last_state.tail(str(await parent.urn.future())) for key, parent in list(self._components.items())}
        return run.next_inventory(here, plans, urns).dumps()

    def aliases(self, holder: str, key: str, token: str) -> list[str]:
        """Return where the state has a resource. With these, a new name or parent moves it and deletes nothing."""
        return list(map(self.stack.full_urn, self.situate().last.urns(holder, key, token)))

    def declare(
        self,
        holder: str,
        declared: Declared,
        needs: Sequence[pulumi.Resource] = (),
        waits: Sequence[pulumi.Output[Any]] = (),
    ) -> pulumi.CustomResource:
        """Declare an object of an enlisted component, or a namespace."""
        planned = self._plans.get(holder)
        name = planned.request.name if planned else self.stack.cluster_name
        ref = Ref.of(declared.manifest)
        if declared.key.startswith(PULL_SECRET) and not declared.keep:
            content = {"data": self._options.pull_secrets[ref.name]}
            declared = dataclasses.replace(declared, manifest=declared.manifest | content)
        options = pulumi.ResourceOptions(
            parent=self._components.get(holder, self._cluster),
            provider=self.provider(),
            depends_on=self._after(needs, waits),
            aliases=self.aliases(holder, declared.key, ref.token(patch=declared.patch)),
        )
        return resources.declare(
            f"{name}-{declared.key}",
            declared,
            options,
            owner=self.stack.owner(name),
            protect=self.stack.protect,
            hidden=planned.request.secrets if planned else Secrets(),
        )

    def namespaces(self, planned: ComponentPlan) -> dict[str, pulumi.CustomResource]:
        """Return the resources of those of a component's namespaces that are ours. Components may share one."""
        for declared in planned.namespaces:
            if (name := declared.manifest["metadata"]["name"]) not in self._namespaces:
                self._namespaces[name] = self.declare(CLUSTER, declared)
        return self._namespaces

    def _refusals(self) -> contextlib.AbstractContextManager[None]:
        name = self.stack.cluster_name
        return failures.without_traceback(self.display, "" if name == "cluster" else f"Cluster {name}, ")

    def display(self, message: str) -> str:
        return self._binding.display(message)
