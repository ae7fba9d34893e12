"""Resolves the Subscriptions of a namespace into an InstallPlan (operators/catalog/operator.go).

A namespace is resolved as a whole, so one bad Subscription or one silent catalog holds up all the others.
"""

import time

from sandbox.api import Object
from sandbox.crds.olm import CSV
from sandbox.standins import objects
from sandbox.standins.objects import dig
from sandbox.standins.olm import bundles, catalogs, plans
from sandbox.standins.olm.bundles import Bundle
from sandbox.standins.olm.controller import Controller

_OF_RESOLUTION = ("ResolutionFailed", "BundleUnpacking", "BundleUnpackFailed")


class _HeldError(Exception):
    """No plan can be made yet, and every Subscription in the namespace gets this condition."""

    def __init__(self, kind: str, reason: str, message: str = "") -> None:
        super().__init__(message)
        self.condition = objects.condition(kind, True, reason, message)


class Subscriptions(Controller):
    watches = ("Subscription", "OperatorGroup", "InstallPlan", CSV, "CatalogSource", "PackageManifest")

    def start(self) -> None:
        self._unpacking_since: dict[str, float] = {}
        super().start()

    def reconcile(self) -> None:
        for namespace in {subscription["metadata"]["namespace"] for subscription in self.cache.list("Subscription")}:
            self.enqueue(self._sync, namespace)

    def _sync(self, namespace: str) -> None:
        subscriptions = [self._observe(subscription) for subscription in self.cache.list("Subscription", namespace)]
        # With any other number it only logs, and no object says why nothing happens (syncResolvingNamespace).
        if (count := len(self.cache.list("OperatorGroup", namespace))) != 1:
            self.world.log(self.name, f"{namespace}: found {count} operatorGroups, expected 1")
            return
        subscriptions = [self._follow_csv(subscription) for subscription in subscriptions]
        if all(dig(subscription, "status.state") == "UpgradePending" for subscription in subscriptions):
            return
        try:
            resolved = [(subscription, self._resolve(subscription, subscriptions)) for subscription in subscriptions]
            new = [
                (subscription, bundle)
                for subscription, bundle in resolved
                if dig(subscription, "status.currentCSV") != bundle.csv_name
            ]
            for _, bundle in new:
                self._unpack(bundle, namespace)
        except _HeldError as held:
            superseded = ("BundleUnpacking",) if held.condition["type"] == "BundleUnpackFailed" else ()
            for subscription in subscriptions:
                self._report(subscription, [held.condition], dropped=superseded)
            return
        planned = self._plan(subscriptions, [bundle for _, bundle in new]) if new else {}
        for subscription, bundle in resolved:
            fields = {**planned, "currentCSV": bundle.csv_name} if (subscription, bundle) in new else {}
            self._report(subscription, [], dropped=_OF_RESOLUTION, **fields)

    def _observe(self, subscription: Object) -> Object:
        """What the Subscription says of the catalogs and of its plan (operators/catalog/subscription/state.go)."""
        namespace, name = subscription["metadata"]["namespace"], subscription["metadata"]["name"]
        bundle = bundles.by_package(self.spec).get(subscription["spec"]["name"])
        if bundle and not objects.selects(bundle.label(namespace), subscription):
            subscription = self.api.patch(
                "Subscription", name, {"metadata": {"labels": bundle.label(namespace)}}, namespace
            )
        conditions = [self._catalog_health(subscription)]
        if plan := dig(subscription, "status.installPlanRef.name"):
            conditions += _plan_conditions(self.cache.get("InstallPlan", plan, namespace))
        return self._report(
            subscription, conditions, dropped=("InstallPlanMissing", "InstallPlanPending", "InstallPlanFailed")
        )

    def _catalog_health(self, subscription: Object) -> Object:
        kind, visible = "CatalogSourcesUnhealthy", self._visible_sources(subscription)
        target = _target_of(subscription)
        if not visible:
            return objects.condition(
                kind, True, "NoCatalogSourcesFound", "dependency resolution requires at least one catalogsource"
            )
        if all(map(catalogs.is_healthy, visible.values())) and target in visible:
            return objects.condition(
                kind, False, "AllCatalogSourcesHealthy", "all available catalogsources are healthy"
            )
        message = ""
        if target not in visible or not catalogs.is_healthy(visible[target]):
            message = f"targeted catalogsource {target} {'unhealthy' if target in visible else 'missing'}"
        return objects.condition(kind, True, "UnhealthyCatalogSourceFound", message)

    def _visible_sources(self, subscription: Object) -> dict[str, Object]:
        return {
            f"{namespace}/{source['metadata']['name']}": source
            for namespace in (subscription["metadata"]["namespace"], catalogs.GLOBAL_NAMESPACE)
            for source in self.cache.list("CatalogSource", namespace)
        }

    def _follow_csv(self, subscription: Object) -> Object:
        """`AtLatestKnown` means that the CSV exists, in whatever phase. One that is deleted is not made again."""
        name = dig(subscription, "status.currentCSV")
        if not name:
            return subscription
        if self.cache.get(CSV, name, subscription["metadata"]["namespace"]):
            return self._report(subscription, [], state="AtLatestKnown", installedCSV=name)
        return self._report(subscription, [], state="UpgradePending")

    def _resolve(self, subscription: Object, neighbours: list[Object]) -> Bundle:
        """The messages are those of registry/resolver."""
        spec, namespace, name = (
            subscription["spec"],
            subscription["metadata"]["namespace"],
            subscription["metadata"]["name"],
        )
        visible, package = self._visible_sources(subscription), spec["name"]
        for path, source in visible.items():
            if not catalogs.is_healthy(source):
                cause = "failed to list bundles: rpc error: code = Unavailable desc = connection error"
                raise _HeldError(
                    "ResolutionFailed", "ErrorPreventedResolution", f"error using catalogsource {path}: {cause}"
                )

        def unsatisfiable(constraint: str) -> _HeldError:
            message = f"constraints not satisfiable: {constraint}, subscription {name} exists"
            return _HeldError("ResolutionFailed", "ConstraintsNotSatisfiable", message)

        target = visible.get(_target_of(subscription))
        offered = catalogs.offers(self.spec, catalogs.behind(self.spec, target)) if target else {}
        if not offered:
            catalog = f"catalog {spec.get('source')} in namespace {spec.get('sourceNamespace')}"
            raise unsatisfiable(f"no operators found from {catalog} referenced by subscription {name}")
        where = f"package {package} in the catalog referenced by subscription {name}"
        if package not in offered:
            raise unsatisfiable(f"no operators found in {where}")
        bundle = offered[package]
        channel = spec.get("channel") or bundle.channels[0]
        if channel not in bundle.channels:
            raise unsatisfiable(f"no operators found in channel {channel} of {where}")
        if dig(subscription, "status.currentCSV") == bundle.csv_name:
            return bundle
        if spec.get("startingCSV") not in (None, "", bundle.csv_name):
            raise unsatisfiable(f"no operators found with name {spec['startingCSV']} in channel {channel} of {where}")
        existing = self.cache.get(CSV, bundle.csv_name, namespace)
        if existing and bundles.of_csv(self.spec, existing):
            entry = f"{spec['source']}/{spec['sourceNamespace']}/{channel}/{bundle.csv_name}"
            constraints = [
                f"@existing/{namespace}//{bundle.csv_name} and {entry} originate from package {package}",
                f"subscription {name} requires {entry}",
            ]
            if not any(dig(neighbour, "status.installedCSV") == bundle.csv_name for neighbour in neighbours):
                constraints.append(
                    f"clusterserviceversion {bundle.csv_name} exists and is not referenced by a subscription"
                )
            raise unsatisfiable(", ".join(constraints))
        return bundle

    def _unpack(self, bundle: Bundle, namespace: str) -> None:
        if bundle.fault(self.spec) == "bundleUnpackFails":
            message = "Bundle unpacking failed - DeadlineExceeded: Job was active longer than specified deadline"
            raise _HeldError("BundleUnpackFailed", "BundleUnpackFailed", message)
        started = self._unpacking_since.setdefault(bundle.csv_name, time.monotonic())
        remaining = started + self.spec.olm.seconds - time.monotonic()
        if remaining > 0:
            self.enqueue(self._sync, namespace, after=remaining)
        if remaining > 0 or bundle.fault(self.spec) == "bundleUnpackHangs":
            raise _HeldError("BundleUnpacking", "UnpackingInProgress")

    def _plan(self, subscriptions: list[Object], new: list[Bundle]) -> Object:
        """Makes the plan, unless an earlier try did, and returns what a Subscription records of it."""
        manifest = plans.manifest(subscriptions, [bundle.csv_name for bundle in new])
        for plan in self.cache.list("InstallPlan", manifest["metadata"]["namespace"]):
            owners = dig(plan, "metadata.ownerReferences")
            if (owners, plan["spec"].get("generation")) == (
                manifest["metadata"]["ownerReferences"],
                manifest["spec"]["generation"],
            ):
                return plans.reference(plan)
        return plans.reference(self.api.create(manifest))

    def _report(
        self, subscription: Object, conditions: list[Object], dropped: tuple[str, ...] = (), **fields: object
    ) -> Object:
        """Any other condition stays, even one whose cause has gone."""
        by_type = {
            condition["type"]: condition
            for condition in dig(subscription, "status.conditions", [])
            if condition["type"] not in dropped
        }
        by_type |= {condition["type"]: condition for condition in conditions}
        listed = objects.with_times((by_type[kind] for kind in sorted(by_type)), subscription)
        return self.world.report(subscription, dig(subscription, "status", {}) | fields | {"conditions": listed})


def _target_of(subscription: Object) -> str:
    return f"{dig(subscription, 'spec.sourceNamespace')}/{dig(subscription, 'spec.source')}"


def _plan_conditions(plan: Object | None) -> list[Object]:
    phase = dig(plan, "status.phase", "InstallPlanNotYetReconciled")
    if not plan:
        return [objects.condition("InstallPlanMissing", True, "ReferencedInstallPlanNotFound")]
    if phase == "Failed":
        [installed] = plan["status"]["conditions"]
        return [objects.condition("InstallPlanFailed", True, installed["reason"], installed["message"])]
    return [] if phase == "Complete" else [objects.condition("InstallPlanPending", True, phase)]
