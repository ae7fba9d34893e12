"""What OLM has installed before the sandbox starts.

These operators have Deployments but no pods, so they need no node, and nothing that happens to a node stops them.
A paused Deployment gets no ReplicaSet, and a webhook keeps its controller from reporting that.
"""

from sandbox.api import Object
from sandbox.crds.olm import API_VERSION, GROUP_API_VERSION
from sandbox.spec import OperatorGroup, Subscription
from sandbox.standins import objects
from sandbox.standins.objects import dig
from sandbox.standins.olm import bundles, catalogs, csvs, deployments, plans
from sandbox.standins.olm.bundles import Bundle
from sandbox.standins.olm.controller import Controller
from sandbox.standins.webhooks import Webhook


class Preinstalled(Controller):
    watches = ("Deployment",)

    def crds(self) -> list[Object]:
        return [
            crd for package in self.spec.olm.orphaned for crd in bundles.by_package(self.spec)[package].crds(self.spec)
        ]

    def webhooks(self) -> list[Webhook]:
        def review(request: Object) -> Object:
            return {"status": _available(request["object"])}

        return [
            Webhook(
                "podless.sandbox.example.com",
                "apps",
                "deployments/status",
                ("UPDATE",),
                review,
                mutating=True,
                only_with_label=deployments.PODLESS,
            )
        ]

    def start(self) -> None:
        olm = self.spec.olm
        for group in (OperatorGroup(name="global-operators", namespace="openshift-operators"), *olm.operator_groups):
            self._create_group(group)
        absent = {
            package
            for package, state in ((bundles.NFD, self.spec.nfd), (bundles.KMM, self.spec.kmm))
            if state == "absent"
        }
        for bundle in bundles.by_package(self.spec).values():
            listed = [subscription for subscription in olm.subscriptions if subscription.package == bundle.package]
            if bundle.package not in absent or bundle.package in olm.orphaned:
                self._install(bundle, listed.pop(0) if listed else self._usual_subscription(bundle))
            for subscription in listed:
                self._subscribe(subscription)
        super().start()

    def reconcile(self) -> None:
        for deployment in self.cache.list("Deployment"):
            if deployments.PODLESS in objects.labels(deployment):
                self.world.report(deployment, _available(deployment))

    def _usual_subscription(self, bundle: Bundle) -> Subscription:
        usual = Subscription(package=bundle.package, namespace=bundle.namespace)
        for catalog in self.spec.olm.catalogs:
            if offered := catalogs.offers(self.spec, catalog).get(bundle.package):
                return usual.model_copy(update={"source": catalog.name, "channel": offered.channels[0]})
        return usual

    def _create_group(self, group: OperatorGroup) -> None:
        spec = objects.without_empty({"targetNamespaces": group.target_namespaces})
        self._create_namespace(group.namespace)
        self.api.ensure(objects.new(GROUP_API_VERSION, "OperatorGroup", group.name, group.namespace, spec=spec))

    def _create_namespace(self, name: str) -> None:
        if not self.cache.get("Namespace", name):
            self.api.ensure(objects.namespace(name, objects.PRIVILEGED))

    def _subscribe(self, subscription: Subscription) -> Object:
        spec = {
            "name": subscription.package,
            "channel": subscription.channel,
            "source": subscription.source,
            "sourceNamespace": catalogs.GLOBAL_NAMESPACE,
            "installPlanApproval": subscription.approval,
        }
        self._create_namespace(subscription.namespace)
        return self.api.create(
            objects.new(API_VERSION, "Subscription", subscription.package, subscription.namespace, spec=spec)
        )

    def _install(self, bundle: Bundle, subscription: Subscription) -> None:
        namespace = subscription.namespace
        if not self.cache.list("OperatorGroup", namespace):
            own = [namespace] if "OwnNamespace" in bundle.modes else []
            self._create_group(OperatorGroup(name=namespace, namespace=namespace, target_namespaces=own))
        csv = self.api.create(bundle.csv(namespace))
        if bundle.package not in self.spec.olm.orphaned:
            self._record_install(self._subscribe(subscription), bundle)
        if bundle.fault(self.spec) in ("installHangs", "installCheckFails"):
            return
        for account in bundle.accounts(csv):
            self.api.create(account)
        for deployment in deployments.manifests(csv, None):
            deployment["metadata"]["labels"][deployments.PODLESS] = ""
            self.api.create({**deployment, "spec": {**deployment["spec"], "paused": True}})
        self.api.replace_status(csv, csvs.status(csv, *csvs.SUCCEEDED))

    def _record_install(self, subscription: Object, bundle: Bundle) -> None:
        manifest = plans.manifest([subscription], [bundle.csv_name])
        plan = self.api.create({**manifest, "spec": {**manifest["spec"], "approved": True}})
        self.api.replace_status(plan, plans.COMPLETE)
        installed = {"state": "AtLatestKnown", "currentCSV": bundle.csv_name, "installedCSV": bundle.csv_name}
        self.api.replace_status(subscription, plans.reference(plan) | installed)


def _available(deployment: Object) -> Object:
    counts = dict.fromkeys(
        ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), dig(deployment, "spec.replicas")
    )
    times = dict.fromkeys(("lastUpdateTime", "lastTransitionTime"), deployment["metadata"]["creationTimestamp"])
    condition = objects.condition("Available", True, "MinimumReplicasAvailable") | times
    return {
        "observedGeneration": deployment["metadata"]["generation"],
        "conditions": [condition],
        **objects.without_empty(counts),
    }
