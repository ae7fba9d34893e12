"""Takes a CSV through its phases (operators/olm/operator.go), and lets an operator's stand-ins work while it runs."""

import time

from sandbox.api import Object
from sandbox.crds.olm import CSV
from sandbox.standins import containers, objects
from sandbox.standins.cache import key_of
from sandbox.standins.containers import Container, Outcome, Running
from sandbox.standins.objects import dig
from sandbox.standins.olm import bundles, deployments, groups
from sandbox.standins.olm.bundles import Bundle
from sandbox.standins.olm.controller import Controller

SUCCEEDED = ("Succeeded", "InstallSucceeded", "install strategy completed with no errors")

_State = tuple[str, str, str]


def status(csv: Object, phase: str, reason: str, message: str) -> Object:
    is_same_phase = dig(csv, "status.phase") == phase
    since = dig(csv, "status.lastTransitionTime") if is_same_phase else objects.now()
    return {"phase": phase, "reason": reason, "message": message, "lastTransitionTime": since}


class Csvs(Controller):
    watches = (CSV, "OperatorGroup", "Subscription", "Deployment")

    def run_container(self, container: Container) -> Outcome | None:
        if not container.image.startswith("registry.redhat.io/"):
            return None
        bundle = next(
            (known for known in bundles.by_package(self.spec).values() if known.image == container.image), None
        )
        if not bundle:
            return None
        if bundle.fault(self.spec) == "installCheckFails":
            return containers.pull_failure(container.image, "unexpected HTTP status: 503 Service Unavailable")
        remaining = container.started + self.spec.olm.seconds - time.monotonic()
        if remaining > 0:
            return Running(ready=False, ask_again_in=remaining)
        return Running(ready=bundle.fault(self.spec) != "installHangs")

    def reconcile(self) -> None:
        for bundle in bundles.by_package(self.spec).values():
            self._run_programs(bundle)
            for csv in self._originals(bundle):
                self.enqueue(self._advance, *key_of(csv))

    def _originals(self, bundle: Bundle) -> list[Object]:
        named = (csv for csv in self.cache.list(CSV) if csv["metadata"]["name"] == bundle.csv_name)
        return [csv for csv in named if bundles.COPIED_FROM not in objects.labels(csv)]

    def _advance(self, namespace: str, name: str) -> None:
        csv = self.cache.get(CSV, name, namespace)
        if csv and not objects.is_deleting(csv) and (bundle := bundles.of_csv(self.spec, csv)):
            self.world.report(csv, status(csv, *self._next_state(csv, bundle)))

    def _next_state(self, csv: Object, bundle: Bundle) -> _State:
        namespace, phase = csv["metadata"]["namespace"], dig(csv, "status.phase")
        if unfit := groups.unfit(self.cache, namespace, bundle):
            return "Failed", *unfit
        if not phase or dig(csv, "status.reason", "").endswith(("OperatorGroup", "OperatorGroups", "TargetNamespaces")):
            return "Pending", "RequirementsUnknown", "requirements not yet checked"
        if phase == "Pending":
            return "InstallReady", "AllRequirementsMet", "all requirements found, attempting install"
        subscriptions = self.cache.list("Subscription", namespace)
        subscription = next(
            (candidate for candidate in subscriptions if dig(candidate, "status.currentCSV") == bundle.csv_name), None
        )
        wanted = deployments.manifests(csv, subscription)
        if phase == "InstallReady":
            for account in bundle.accounts(csv):
                self.api.apply(account)
            for deployment in wanted:
                self.api.apply(deployment)
            self._run_programs(bundle)
            return "Installing", "InstallSucceeded", "waiting for install components to report healthy"
        return self._check(phase, bundle, wanted)

    def _check(self, phase: str, bundle: Bundle, wanted: list[Object]) -> _State:
        for manifest in wanted:
            namespace, name = key_of(manifest)
            live = self.cache.get("Deployment", name, namespace)
            if not live or not objects.selects(objects.labels(manifest), live):
                return "InstallReady", "NeedsReinstall", f"installing: deployment {name} is missing or has changed"
            if deployments.is_available(live):
                continue
            waiting = f'installing: waiting for deployment {name} to become ready: deployment "{name}" not available'
            if phase == "Succeeded":
                return "Failed", "ComponentUnhealthy", waiting
            if bundle.fault(self.spec) == "installCheckFails":
                cause = (
                    f'deployment {name} not ready before timeout: deployment "{name}" exceeded its progress deadline'
                )
                return "Failed", "InstallCheckFailed", f"install failed: {cause}"
            return (
                ("Pending", "NeedsReinstall", waiting)
                if phase == "Failed"
                else ("Installing", "InstallWaiting", waiting)
            )
        return SUCCEEDED

    def _run_programs(self, bundle: Bundle) -> None:
        """The webhooks come with the Deployments, before anything can answer them, and go with the CSV."""
        csvs = self._originals(bundle)
        homes = {csv["metadata"]["namespace"] for csv in csvs}
        has_succeeded = any(dig(csv, "status.phase") == "Succeeded" for csv in csvs)
        for name in bundle.deployments:
            parts = [stand_in for stand_in in self.world.every_stand_in if stand_in.deployment == name]
            is_deployed = any(self.cache.get("Deployment", name, home) for home in homes)
            is_running = bool(deployments.available(self.cache, name))
            for part in parts:
                if part.dormant or not is_running:
                    part.set_paused(True, by=self.name)
            if is_deployed:
                self.world.start([part for part in parts if part.dormant])
            for part in parts:
                for webhook in part.webhooks():
                    if is_deployed:
                        self.world.admission.register(webhook)
                    elif not csvs:
                        self.world.admission.unregister(webhook)
                if is_running and has_succeeded:
                    part.set_paused(False, by=self.name)
