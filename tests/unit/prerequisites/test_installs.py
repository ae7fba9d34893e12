"""What is installed, what is used as it is, and what is refused."""

import pytest

from efa_stack import catalog
from efa_stack.core import settings
from efa_stack.core.report import Severity
from efa_stack.preflight.last_state import LastState
from tests.unit.preflight.stacks import PREBUILT, MemoryStack, refusal
from tests.unit.preflight.world import new
from tests.unit.prerequisites.clusters import KMM, NFD, Bare

OF_NFD = {"nfd-namespace", "nfd-group", "nfd-subscription", "nfd-instance"}
OF_KMM = {"kmm-namespace", "kmm-group", "kmm-subscription"}
HOST = {"driver": {"mode": "host"}}
NEEDED = {"enabled": True}


def manifests(planned):
    return {step.key: step.manifest for step in planned.objects}


@pytest.mark.parametrize(
    ("given", "others", "keys"),
    [
        ({}, {"efa": {}}, OF_NFD | OF_KMM),
        ({}, {"efa": HOST}, OF_NFD),
        (
            {},
            {"efa": HOST | {"pools": [{"name": "a", "nodes": ["a-0"], "driver": {"mode": "build"}}]}},
            OF_NFD | OF_KMM,
        ),
        ({}, {"efa": {"enabled": False}, "gpu": HOST}, OF_NFD),
        ({}, {"efa": {"enabled": False}}, set()),
        ({"kmm": NEEDED}, {"efa": {"enabled": False}}, OF_KMM),
    ],
)
def test_what_is_needed_follows_from_the_other_components(given, others, keys):
    assert Bare("4.20").declared(given, **others).keys() == keys


@pytest.mark.parametrize(
    ("release", "group", "namespace"),
    [
        ("4.18", "nfd.openshift.io", "efa-system"),
        ("4.19", "nfd.k8s-sigs.io", "efa-system"),
        (None, "nfd.k8s-sigs.io", None),
    ],
)
def test_efa_is_planned_for_the_nfd_that_will_be_there(release, group, namespace):
    rule = manifests(Bare(release).plans()["efa"])["rule"]
    assert (rule["apiVersion"], rule["metadata"].get("namespace")) == (f"{group}/v1alpha1", namespace)


def test_the_other_components_are_checked_before_anything_is_installed():
    cluster = Bare("4.20")
    assert "driver.image: is required" in refusal(cluster.plans, efa={"driver": {"mode": "prebuilt"}})
    cluster.api.forbidden = {"modules"}
    assert "modules.kmm.sigs.x-k8s.io" in refusal(cluster.plans)


def test_the_right_to_make_an_instance_is_checked_before_its_api_exists():
    cluster = Bare("4.20")
    cluster.api.forbidden = {"nodefeaturediscoveries"}
    assert "nodefeaturediscoveries.nfd.openshift.io" in refusal(cluster.plans)


def test_without_the_key_the_refusals_name_it():
    assert refusal(Bare("4.20").stack.up).count("`pulumi config set --path efa-stack:prerequisites.enabled true`") == 2
    assert "efa-stack:prerequisites" in refusal(Bare().stack.up, {"gpu": HOST})


def test_kmm_is_not_installed_off_open_shift():
    assert "on OpenShift only, because upstream publishes no" in refusal(Bare().plans, efa={"driver": PREBUILT})


@pytest.mark.parametrize(
    ("catalogs", "given", "chosen"),
    [
        (["community-operators", "mirror", "redhat-operators"], {}, "redhat-operators"),
        (["cs-community-operator-index-v4-20", "cs-redhat-operator-index-v4-20"], {}, "cs-redhat-operator-index-v4-20"),
        (["community-operators", "redhat-operators"], {"catalog": "community-operators"}, "community-operators"),
    ],
)
def test_the_choice_of_a_catalog(catalogs, given, chosen):
    spec = Bare("4.20", catalogs).declared(given)["kmm-subscription"].manifest["spec"]
    assert (spec["source"], spec["channel"]) == (chosen, "stable")


def test_a_mirror_without_the_stable_channel_gives_its_default():
    cluster = Bare("4.20", [])
    cluster.offer("mirror", ["release-2.5", "release-2.6"])
    assert cluster.declared()["kmm-subscription"].manifest["spec"]["channel"] == "release-2.6"


@pytest.mark.parametrize(
    ("catalogs", "given", "words"),
    [
        ([], {}, "offered by no catalog"),
        (["community-operators"], {}, "prerequisites.catalog community-operators`"),
        (["a", "b"], {}, "which of several catalogs to take nfd from: a, b"),
        (["a"], {"catalog": "typo"}, "is not offered by catalog typo"),
        (["a"], {"kmm": {"channel": "typo"}}, "kmm.channel: is not a channel of kernel-module-management in catalog a"),
    ],
)
def test_a_package_that_cannot_be_had_is_refused_and_nothing_else_is_blamed(catalogs, given, words):
    message = refusal(Bare("4.20", catalogs).plans, given)
    assert words in message and "is not installed" not in message


def test_a_subscription_keeps_its_catalog_until_another_is_set():
    cluster = Bare("4.20", ["mirror"])
    cluster.install(kmm=NEEDED)
    cluster.offer("redhat-operators")
    assert cluster.install(kmm=NEEDED).written == []
    cluster.install(kmm=NEEDED, catalog="redhat-operators")
    assert cluster.get("Subscription", KMM, "openshift-kmm")["spec"]["source"] == "redhat-operators"


def test_a_cluster_without_olm_is_refused():
    cluster = Bare("4.20")
    cluster.api.kinds = {version: kinds for version, kinds in cluster.api.kinds.items() if "coreos" not in version}
    assert "has no Operator Lifecycle Manager" in refusal(cluster.plans)


def test_a_namespace_and_a_group_that_are_there_are_used():
    cluster = Bare("4.20")
    cluster.api.put(new("Namespace", "openshift-kmm"))
    cluster.group("openshift-kmm")
    assert cluster.declared().keys() == OF_NFD | {"kmm-subscription"}


@pytest.mark.parametrize(
    ("namespace", "groups", "words"),
    [
        ("openshift-kmm", [["openshift-kmm"]], "does not cover all namespaces"),
        ("openshift-nfd", [[]], "covers more or less than its own namespace"),
        ("openshift-kmm", [[], []], "has 2 OperatorGroups"),
    ],
)
def test_a_group_that_cannot_serve_is_refused(namespace, groups, words):
    cluster = Bare("4.20")
    for number, targets in enumerate(groups):
        cluster.group(namespace, f"group-{number}", targets)
    assert words in refusal(cluster.plans)


@pytest.mark.parametrize(
    "theirs",
    [
        lambda cluster: cluster.subscription(KMM, "openshift-operators"),
        lambda cluster: (cluster.operator(KMM), cluster.remove(cluster.get("Subscription", KMM, "openshift-kmm"))),
        lambda cluster: cluster.their_program("Deployment", "kmm-operator-controller", "elsewhere", "manager"),
    ],
    ids=["a subscription", "an orphaned version", "a controller alone"],
)
def test_no_second_kmm_is_installed(theirs):
    cluster = Bare("4.20")
    theirs(cluster)
    assert cluster.declared().keys() == OF_NFD


def test_a_copy_of_a_version_or_kmms_hub_is_no_kmm():
    cluster = Bare("4.20")
    cluster.api.put(new("ClusterServiceVersion", f"{KMM}.v2.7.0", "jobs", status={"reason": "Copied"}))
    cluster.api.put(new("ClusterServiceVersion", f"{KMM}-hub.v2.7.0", "jobs", status={"phase": "Succeeded"}))
    assert cluster.declared().keys() == OF_NFD | OF_KMM


@pytest.mark.parametrize("release", [None, "4.20"])
@pytest.mark.parametrize(("kind", "command"), [("DaemonSet", "nfd-worker"), ("Deployment", "/usr/bin/nfd-master")])
def test_no_second_nfd_is_installed(release, kind, command):
    cluster = Bare(release)
    cluster.their_program(kind, "gpu-operator-node-feature-discovery", "gpu-operator", command)
    planned = cluster.plans({"nfd": {"image": "example.com/nfd"}}, efa=HOST)["prerequisites"]
    assert planned.prepared.plan.objects == ()
    assert "no effect: nfd.image" in planned.warnings[0]


@pytest.mark.parametrize(
    ("labelled", "mark", "installs"), [((), None, True), (["a-0"], None, False), (["a-0"], "old/stack/needs", True)]
)
def test_crds_are_no_nfd_unless_they_are_someone_elses_and_nodes_have_its_labels(labelled, mark, installs):
    cluster = Bare()
    cluster.labelled = set(labelled)
    cluster.reconcile()
    cluster.api.kinds["nfd.k8s-sigs.io/v1alpha1"] = {"NodeFeatureRule": False}
    metadata = {"annotations": {"efa-stack/owner": mark}}
    cluster.api.put(new("CustomResourceDefinition", "nodefeaturerules.nfd.k8s-sigs.io", metadata=metadata))
    declared = cluster.declared()
    assert ("nfd-worker" in declared, "nfd-crd-nodefeaturerules" in declared) == (installs, False)
    assert cluster.verdict(nfd=True).problems[0].cause == ("NotInstalled" if installs else "NfdUnseen")


def test_on_open_shift_labels_without_an_operator_are_no_nfd():
    cluster = Bare("4.20")
    cluster.labelled = {"a-0"}
    cluster.reconcile()
    cluster.api.kinds["nfd.k8s-sigs.io/v1alpha1"] = {"NodeFeatureRule": True}
    assert cluster.declared(efa=HOST).keys() == OF_NFD


@pytest.mark.parametrize(
    ("version", "operand"),
    [
        ("4.16.0-202406", {"image": "example.com/nfd:4.16.0-202406"}),
        ("4.18.0", {"imagePullPolicy": "Always"}),
        ("4.19.0", {"workerTolerations": [{"operator": "Exists"}]}),
    ],
)
def test_their_operator_gets_an_instance_that_its_version_understands(version, operand):
    cluster = Bare("4.20")
    cluster.operator(NFD, version, "their-nfd")
    cluster.install(nfd=NEEDED)
    assert cluster.get("NodeFeatureDiscovery", "nfd-instance", "their-nfd")["spec"]["operand"] == operand
    assert cluster.install(nfd=NEEDED).written == []


def test_their_instance_is_left_alone():
    cluster = Bare("4.20")
    cluster.operator(NFD)
    cluster.api.put(new("NodeFeatureDiscovery", "theirs", "openshift-nfd"))
    assert cluster.declared(efa=HOST) == {}


def test_our_instance_stays_as_it_is_while_the_operator_is_upgraded():
    cluster = Bare("4.16")
    version = cluster.operator(NFD, "4.16.0")
    cluster.install(nfd=NEEDED)
    cluster.remove(version)
    assert cluster.declared(efa=HOST)["nfd-instance"].keep


@pytest.mark.parametrize("end", [MemoryStack.destroy, lambda stack: stack.up({})], ids=["destroy", "switch off"])
@pytest.mark.parametrize("release", [None, "4.20"])
def test_only_the_record_ever_goes_and_a_later_stack_uses_the_rest(release, end):
    cluster, needed = Bare(release), {"kmm" if release else "nfd": NEEDED}
    cluster.install(**needed)
    assert cluster.install(**needed).written == []
    gone = {key[2] for key, _ in end(cluster.stack).deleted}
    assert gone == {"efa-stack-prerequisites", "efa-prerequisites"}

    other = MemoryStack(cluster, "other")
    assert {key[2] for key, _ in cluster.install(other, **needed).written} == gone
    other.destroy()
    assert cluster.declared(needed, efa={"enabled": False}) != {}


def test_an_operator_that_is_no_longer_needed_stays_even_under_protect():
    cluster = Bare("4.20")
    cluster.stack.up({"prerequisites": {"kmm": NEEDED}}, protect=True)
    assert "protect" in refusal(cluster.stack.up, {}, protect=True)
    result = cluster.stack.up({"prerequisites": {}}, protect=True)
    assert result.deleted == [] and "Left in the cluster, as others may have come to rely" in result.warnings


def test_no_setting_replaces_the_worker_and_its_scans_belong_to_the_nodes():
    given = {"nfd": {"image": "example.com/nfd", "imagePullSecrets": "login"}, "namespace": "elsewhere"}
    plain, changed = (Bare().declared(each)["nfd-worker"].manifest for each in ({}, given))
    assert (plain["metadata"], plain["spec"]["selector"]) == (changed["metadata"], changed["spec"]["selector"])
    pod = plain["spec"]["template"]["spec"]
    assert (pod["tolerations"], pod["containers"][0]["args"]) == ([{"operator": "Exists"}], ["-owner-refs=node"])


def test_the_inventory_of_a_run_that_installs_sends_the_next_run_to_the_checkpoint():
    cluster = Bare()
    cluster.install(nfd=NEEDED)
    assert not LastState.loads(cluster.stack.state[cluster.stack.cluster_urn].outputs["inventory"]).settled


@pytest.mark.parametrize("given", [{"namespace": "openshift-nfd"}, {"wait": {"readySeconds": 0}}, {"catalog": "a b"}])
def test_settings_that_cannot_work_are_refused(given):
    assert refusal(settings.parse, catalog.settings_model("prerequisites"), given, "it").startswith(f"it.{min(given)}")


def test_starting_over_brings_the_operator_of_our_instance_back_while_its_worker_runs():
    cluster = Bare("4.20")
    version = cluster.operator(NFD)
    cluster.install(nfd=NEEDED)
    cluster.their_program("DaemonSet", "nfd-worker", "openshift-nfd", "nfd-worker")
    cluster.api.kinds["nfd.k8s-sigs.io/v1alpha1"] = {"NodeFeatureRule": True}
    cluster.remove(version)
    cluster.remove(cluster.get("Subscription", NFD, "openshift-nfd"))
    assert cluster.declared(efa=HOST).keys() == {"nfd-subscription", "nfd-instance"}
    assert ("NotInstalled", Severity.NOTE) in {(it.cause, it.severity) for it in cluster.verdict(nfd=True).problems}


def test_an_instance_that_has_outlived_its_operator_gets_no_second():
    cluster = Bare("4.20")
    cluster.api.kinds["nfd.openshift.io/v1"] = {"NodeFeatureDiscovery": True}
    cluster.api.put(new("NodeFeatureDiscovery", "theirs", "openshift-nfd"))
    cluster.labelled = {"a-0"}
    cluster.reconcile()
    assert cluster.declared(efa=HOST).keys() == OF_NFD - {"nfd-instance"}
    assert cluster.verdict(nfd=True).pending


def with_the_crds_of_kmm_2_3(cluster):
    cluster.api.kinds["kmm.sigs.x-k8s.io/v1beta1"] = {"Module": True, "NodeModulesConfig": False}
    version = {"name": "v1beta1", "schema": {"openAPIV3Schema": {"properties": {"spec": {"properties": {}}}}}}
    cluster.api.put(new("CustomResourceDefinition", "modules.kmm.sigs.x-k8s.io", spec={"versions": [version]}))
    return cluster


def test_a_kmm_that_is_there_is_not_taken_for_the_newest_while_nfd_is_installed():
    cluster = with_the_crds_of_kmm_2_3(Bare("4.20"))
    cluster.operator(KMM, "2.3.0")
    assert "is older than 2.4" in refusal(cluster.plans, efa={"rollout": {}})


def test_the_crds_that_an_old_kmm_has_left_do_not_stand_for_the_one_that_comes():
    assert with_the_crds_of_kmm_2_3(Bare("4.20")).plans(efa={"rollout": {}})["efa"].prepared


def test_an_nfd_that_is_there_keeps_its_api_group_while_kmm_is_installed():
    cluster = Bare("4.20")
    cluster.operator(NFD, "4.18.0")
    cluster.api.kinds["nfd.openshift.io/v1alpha1"] = {"NodeFeatureRule": True}
    assert manifests(cluster.plans()["efa"])["rule"]["apiVersion"] == "nfd.openshift.io/v1alpha1"


@pytest.mark.parametrize(
    ("release", "given"), [(None, {"namespace": "node-feature-discovery"}), ("4.20", {"kmmNamespace": "openshift-kmm"})]
)
def test_a_namespace_that_the_install_makes_is_not_planned_twice(release, given):
    names = {step.manifest["metadata"]["name"] for step in Bare(release).plans(efa=given)["efa"].namespaces}
    assert names.isdisjoint(given.values())
