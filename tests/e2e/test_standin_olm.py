"""The stand-in for OLM: each way in which an install hangs, how it heals, and what an installed operator leaves."""

from pathlib import Path

import pytest

from sandbox import spec as specs
from sandbox.api import ApiError
from sandbox.standins.objects import dig, new
from tests.e2e.test_standins import Case

NFD, KMM = "nfd", "kernel-module-management"
CSV = "ClusterServiceVersion"
MIRROR = "cs-redhat-operator-index-v4-16"
SCANNED = "feature.node.kubernetes.io/kernel-version.major"
BARE = specs.load(Path(__file__).parents[2] / "sandbox/clusters/bare-openshift.yaml")


class Install:
    def __init__(self, cluster, package, namespace):
        self.cluster, self.api, self.package, self.namespace = cluster, cluster.api, package, namespace
        self.api.ensure(new("v1", "Namespace", namespace))

    def group(self, name, *targets):
        spec = {"targetNamespaces": list(targets)}
        self.api.apply(new("operators.coreos.com/v1", "OperatorGroup", name, self.namespace, spec=spec))

    def subscribe(self, **fields):
        spec = {"name": self.package, "source": "redhat-operators", "sourceNamespace": "openshift-marketplace"}
        self.api.apply(
            new("operators.coreos.com/v1alpha1", "Subscription", self.package, self.namespace, spec=spec | fields)
        )

    def unsubscribe(self):
        self.api.delete("Subscription", self.package, self.namespace)

    def status(self):
        return self.api.get("Subscription", self.package, self.namespace).get("status", {})

    def conditions(self):
        true = [each for each in self.status().get("conditions", []) if each["status"] == "True"]
        return {each["type"]: f"{each['reason']}: {each.get('message')}" for each in true}

    def shows(self, condition, text=""):
        self.cluster.until(lambda: condition in (found := self.conditions()) and text in found[condition])

    def csv(self):
        return next((each for each in self.api.list(CSV, self.namespace, "!olm.copiedFrom")), None)

    def reaches(self, phase, reason):
        self.cluster.until(lambda: {"phase": phase, "reason": reason}.items() <= dig(self.csv(), "status", {}).items())

    def approve(self):
        self.shows("InstallPlanPending", "RequiresApproval")
        plan = self.status()["installPlanRef"]["name"]
        self.api.patch("InstallPlan", plan, {"spec": {"approved": True}}, self.namespace)


def scanned(cluster):
    return [node["metadata"]["name"] for node in cluster.api.list("Node", selector=SCANNED)]


def offers(cluster):
    return sorted(
        (each["status"]["packageName"], each["status"]["catalogSource"]) for each in cluster.api.list("PackageManifest")
    )


def serves(cluster, name):
    return cluster.api.get("CustomResourceDefinition", name) is not None


def instance(**spec):
    return new("nfd.openshift.io/v1", "NodeFeatureDiscovery", "mine", "openshift-nfd", spec=spec)


def test_nfd_gets_past_every_obstacle_and_labels_only_with_an_instance_that_has_an_image(start_cluster):
    cluster = start_cluster(
        {"version": "4.16", "nfd": "absent", "kmm": "absent", "olm": {"catalogs": []}, "nodeGroups": BARE.node_groups}
    )
    nfd = Install(cluster, NFD, "openshift-nfd")
    nfd.subscribe()
    nfd.shows("CatalogSourcesUnhealthy", "NoCatalogSourcesFound")
    nfd.group("one")
    nfd.shows("ResolutionFailed", "no operators found from catalog redhat-operators")

    cluster.set_catalogs([{"name": MIRROR}, {"name": "partners", "packages": [NFD], "healthy": False}])
    nfd.subscribe(source=MIRROR)
    nfd.shows("ResolutionFailed", "ErrorPreventedResolution: error using catalogsource openshift-marketplace/partners")
    cluster.until(lambda: offers(cluster) == [(KMM, MIRROR), (NFD, MIRROR)])
    nfd.subscribe(source=MIRROR, channel="4.16")
    cluster.set_catalogs([{"name": MIRROR}, {"name": "partners", "packages": [NFD]}])
    nfd.shows("ResolutionFailed", "no operators found in channel 4.16")
    cluster.until(lambda: offers(cluster) == [(KMM, MIRROR), (NFD, MIRROR), (NFD, "partners")])
    nfd.subscribe(source=MIRROR, name="nfd-operator")
    nfd.shows("ResolutionFailed", "no operators found in package nfd-operator")

    nfd.group("two")
    cluster.settle()
    cluster.set_install_fault(NFD, "bundleUnpackHangs")
    nfd.subscribe(source=MIRROR, installPlanApproval="Manual")
    cluster.settle(1)
    assert "BundleUnpacking" not in nfd.conditions()
    cluster.api.delete("OperatorGroup", "two", nfd.namespace)
    nfd.shows("BundleUnpacking")
    cluster.set_install_fault(NFD, "bundleUnpackFails")
    nfd.shows("BundleUnpackFailed", "DeadlineExceeded")
    cluster.set_install_fault(NFD, "installPlanFails")
    nfd.approve()
    nfd.shows("InstallPlanFailed", "InstallComponentFailed")
    cluster.set_install_fault(NFD, None)
    cluster.settle()
    assert (nfd.csv(), serves(cluster, "nodefeaturerules.nfd.openshift.io")) == (None, False)

    nfd.unsubscribe()
    nfd.subscribe(source=MIRROR)
    nfd.reaches("Failed", "UnsupportedOperatorGroup")
    cluster.until(lambda: nfd.status()["state"] == "AtLatestKnown")
    assert serves(cluster, "nodefeaturerules.nfd.openshift.io")
    nfd.group("one", nfd.namespace)
    nfd.reaches("Succeeded", "InstallSucceeded")
    assert (nfd.conditions(), scanned(cluster)) == ({}, [])

    cluster.api.apply(instance())
    cluster.until(lambda: any("image: Required value" in line for line in cluster.log))
    assert scanned(cluster) == []
    [variable] = dig(nfd.csv(), "spec.install.spec.deployments")[0]["spec"]["template"]["spec"]["containers"][0]["env"]
    assert variable["name"] == "NODE_FEATURE_DISCOVERY_IMAGE"
    cluster.api.apply(instance(operand={"image": variable["value"]}))
    cluster.until(lambda: scanned(cluster) == ["p4d-0", "p4d-1", "worker-0"])

    nfd.group("two")
    nfd.reaches("Failed", "TooManyOperatorGroups")
    for name in ("one", "two"):
        cluster.api.delete("OperatorGroup", name, nfd.namespace)
    nfd.reaches("Failed", "NoOperatorGroup")
    cluster.api.delete("NodeFeatureDiscovery", "mine", nfd.namespace)
    cluster.until(lambda: not cluster.api.list("NodeFeatureDiscovery") and not cluster.api.list("DaemonSet"))


def test_kmm_works_only_while_its_csv_does_and_its_crds_stay(start_cluster):
    neighbour = {"package": "pipelines", "namespace": "openshift-operators", "approval": "Manual"}
    olm = {"faults": {KMM: "installHangs"}, "subscriptions": [neighbour]}
    cluster = start_cluster(
        {"nfd": "absent", "kmm": "absent", "olm": olm, "podSecurity": "restricted", "nodeGroups": [{"name": "worker"}]}
    )
    nfd = Install(cluster, NFD, "openshift-nfd")
    nfd.group("one", nfd.namespace)
    nfd.subscribe()
    nfd.reaches("Succeeded", "InstallSucceeded")
    cluster.api.apply(instance())
    case = Case(cluster, "late")
    case.rule(group="nfd.openshift.io")

    kmm = Install(cluster, KMM, "openshift-operators")
    kmm.subscribe(installPlanApproval="Automatic")
    kmm.approve()

    def phase():
        csv = cluster.api.get(CSV, kmm.status()["currentCSV"], case.name)
        assert csv is None or dig(csv, "status.reason", "Copied") == "Copied"
        return dig(csv, "status.phase")

    cluster.until(lambda: phase() == "Installing")
    with pytest.raises(ApiError, match=r'500: .*failed calling webhook "vmodule.kb.io".*no endpoints available'):
        case.module()
    with pytest.raises(ApiError, match="failed calling webhook"):
        cluster.api.delete("Namespace", case.name)
    cluster.set_install_fault(KMM, "installCheckFails")
    kmm.reaches("Failed", "InstallCheckFailed")
    cluster.set_install_fault(KMM, None)
    cluster.until(lambda: phase() == "Succeeded")
    case.install()

    name = kmm.status()["installedCSV"]
    kmm.unsubscribe()
    kmm.subscribe()
    kmm.shows("ResolutionFailed", f"clusterserviceversion {name} exists and is not referenced by a subscription")
    cluster.api.delete(CSV, name, kmm.namespace)
    cluster.until(
        lambda: not cluster.api.list("Deployment", kmm.namespace) and not cluster.api.get(CSV, name, case.name)
    )
    cluster.settle()
    cluster.api.delete("Module", "efa", case.name)
    cluster.settle(1)
    assert cluster.api.get("Module", "efa", case.name)["metadata"]["finalizers"]
    kmm.approve()
    cluster.api.delete("DaemonSet", "plugin", case.name)
    cluster.until(lambda: not cluster.api.get("Module", "efa", case.name))


def test_operators_that_are_there_from_the_start_and_a_removed_registry(start_cluster):
    cluster = start_cluster(
        {"nfd": "installed", "olm": {"orphaned": [KMM]}, "imageRegistry": "Removed", "nodeGroups": [{"name": "worker"}]}
    )
    nfd, kmm = Install(cluster, NFD, "openshift-nfd"), Install(cluster, KMM, "openshift-kmm")
    assert [each["spec"]["name"] for each in cluster.api.list("Subscription")] == [NFD]
    assert (nfd.status()["installedCSV"], nfd.conditions()) == (nfd.csv()["metadata"]["name"], {})
    assert [each.csv()["status"]["phase"] for each in (nfd, kmm)] == ["Succeeded"] * 2
    available = {
        each["metadata"]["name"]: each["status"]["availableReplicas"] for each in cluster.api.list("Deployment")
    }
    assert available == dict.fromkeys(["nfd-controller-manager", "kmm-operator-controller", "kmm-operator-webhook"], 1)
    assert cluster.api.list("Pod") == scanned(cluster) == []

    cluster.api.apply(instance())
    cluster.until(lambda: scanned(cluster))
    assert [each["metadata"]["name"] for each in cluster.api.list("NodeFeatureDiscovery")] == ["mine"]

    def registry():
        [available, *_] = cluster.api.get("Config", "cluster")["status"]["conditions"]
        return available["type"], available["status"], available["reason"]

    assert registry() == ("Available", "True", "Removed")
    case = Case(cluster, "removed")
    case.rule()
    case.module()
    cluster.until(
        lambda: [dig(each, "status.reason") for each in cluster.api.list("Build")] == ["PushImageToRegistryFailed"]
    )
    cluster.api.patch("Config", "cluster", {"spec": {"managementState": "Managed"}})
    cluster.until(lambda: registry() == ("Available", "True", "Ready"))
    case = Case(cluster, "managed")
    case.install()
