"""InstallPlans: once approved, one creates the CRDs and the CSV (operators/catalog/operator.go)."""

from sandbox.api import Object
from sandbox.crds.olm import API_VERSION
from sandbox.standins import objects
from sandbox.standins.cache import key_of
from sandbox.standins.objects import dig
from sandbox.standins.olm import bundles
from sandbox.standins.olm.controller import Controller

COMPLETE = {"phase": "Complete", "conditions": [{"type": "Installed", "status": "True"}]}


def manifest(subscriptions: list[Object], csv_names: list[str]) -> Object:
    """Every Subscription in the namespace owns the plan, and any of them makes it manual."""
    is_manual = any(dig(subscription, "spec.installPlanApproval") == "Manual" for subscription in subscriptions)
    owners = [{**objects.owned_by(subscription)[0], "controller": False} for subscription in subscriptions]
    metadata = {
        "generateName": "install-",
        "namespace": subscriptions[0]["metadata"]["namespace"],
        "ownerReferences": owners,
    }
    spec = {
        "clusterServiceVersionNames": csv_names,
        "approval": "Manual" if is_manual else "Automatic",
        "approved": not is_manual,
        "generation": 1 + max(dig(subscription, "status.installPlanGeneration", 0) for subscription in subscriptions),
    }
    return {"apiVersion": API_VERSION, "kind": "InstallPlan", "metadata": metadata, "spec": spec}


def reference(plan: Object) -> Object:
    """The fields of a Subscription's status that point to its plan."""
    identity = {field: plan["metadata"][field] for field in ("name", "namespace", "uid")}
    return {
        "installPlanRef": {"apiVersion": API_VERSION, "kind": "InstallPlan", **identity},
        "installPlanGeneration": plan["spec"]["generation"],
        "state": "UpgradePending",
    }


class Plans(Controller):
    watches = ("InstallPlan", "Subscription")

    def reconcile(self) -> None:
        for plan in self.cache.list("InstallPlan"):
            self.enqueue(self._advance, *key_of(plan))

    def _advance(self, namespace: str, name: str) -> None:
        plan = self.cache.get("InstallPlan", name, namespace)
        if not plan or dig(plan, "status.phase") in ("Complete", "Failed"):
            return
        # Steps here are instant, and a CSV that came before its Subscription knew of the plan would pass for an orphan.
        if name not in (
            dig(subscription, "status.installPlanRef.name")
            for subscription in self.cache.list("Subscription", namespace)
        ):
            return
        if not dig(plan, "spec.approved"):
            self.world.report(plan, {"phase": "RequiresApproval"})
            return
        plan = self.world.report(plan, {"phase": "Installing"})
        for bundle in bundles.by_package(self.spec).values():
            if bundle.csv_name not in plan["spec"]["clusterServiceVersionNames"]:
                continue
            if bundle.fault(self.spec) == "installPlanFails":
                message = f"error creating csv {bundle.csv_name}: etcdserver: request timed out"
                failure = objects.condition("Installed", False, "InstallComponentFailed", message)
                self.world.report(plan, {"phase": "Failed", "message": message, "conditions": [failure]})
                return
            self.world.install_crds(bundle.crds(self.spec))
            self.api.ensure(bundle.csv(namespace))
        self.world.report(plan, COMPLETE)
