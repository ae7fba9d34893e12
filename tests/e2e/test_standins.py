"""The stand-ins, driven by manifests written here: right ones work, and wrong ones fail as on a cluster."""

from collections.abc import Iterator

import pytest

from sandbox.api import ApiError
from sandbox.cluster import Sandbox, StandInError
from sandbox.crds import kmm
from sandbox.spec import ClusterSpec

REGISTRY = "image-registry.openshift-image-registry.svc:5000"
IBM_PLUGIN = "ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1"
RESOURCE = "fms.io/efa"
SOCKETS = "/var/lib/kubelet/device-plugins"
BUILD = {"dockerfileConfigMap": {"name": "recipe"}}
SIGN = {"keySecret": {"name": "keys"}, "certSecret": {"name": "keys"}, "filesToSign": ["/opt/lib/modules/efa.ko"]}
WORKER = "kmm.node.kubernetes.io/worker-action"
PULLER = "kmm.node.kubernetes.io/image-owner"


@pytest.fixture(scope="module")
def cluster() -> Iterator[Sandbox]:
    with Sandbox({"version": "4.20", "podSecurity": "baseline", "nodeGroups": [{"name": "plain"}]}) as started:
        yield started


class Case:
    """One node and one namespace, so that tests can share a cluster."""

    def __init__(self, cluster, name, device="efa1", **group):
        self.cluster, self.api, self.name = cluster, cluster.api, name
        self.label = f"feature.node.kubernetes.io/{name}"
        self.ready_label = f"kmm.node.kubernetes.io/{name}.efa.ready"
        [self.node] = cluster.add_nodes({"name": name, "efa": {"device": device, "count": 4}, **group})
        self.machine = cluster.machine(self.node)
        self.pinned = {self.label: "true", "kubernetes.io/hostname": self.node}
        privileged = {"pod-security.kubernetes.io/enforce": "privileged"}
        self.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": privileged}})

    def apply(self, api_version, kind, name, **fields):
        metadata = {"name": name, "namespace": self.name}
        return self.api.apply({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields})

    def install(self):
        self.rule()
        self.module()
        self.plugin()
        self.cluster.until(lambda: self.advertised() == 4)

    def rule(self, devices="^efa[0-9a-f]$", group="nfd.k8s-sigs.io"):
        expressions = {"vendor": {"op": "In", "value": ["1d0f"]}, "device": {"op": "InRegexp", "value": [devices]}}
        efa = {
            "name": "efa",
            "labels": {self.label: "true"},
            "labelsTemplate": self.label + ".count={{ len .pci.device }}",
            "matchFeatures": [{"feature": "pci.device", "matchExpressions": expressions}],
        }
        scanned = {"name": "scanned", "labels": {f"{self.label}.scanned": "true"}}
        self.apply(f"{group}/v1alpha1", "NodeFeatureRule", self.name, spec={"rules": [efa, scanned]})
        self.cluster.until(lambda: f"{self.label}.scanned" in self.labels())

    def module(
        self, tag="v1", regexp=r"^5\.14\.", dockerfile="FROM $DTK_AUTO", container=None, grant=True, made=None, **spec
    ):
        """`made` says how the image comes to be, in place of a plain build."""
        self.apply("v1", "ServiceAccount", "loader")
        if grant:
            role = {"kind": "ClusterRole", "name": "system:openshift:scc:privileged"}
            subjects = [{"kind": "ServiceAccount", "name": "loader", "namespace": self.name}]
            self.apply("rbac.authorization.k8s.io/v1", "RoleBinding", "loader", roleRef=role, subjects=subjects)
        self.apply("v1", "ConfigMap", "recipe", data={"dockerfile": dockerfile})
        mapping = {
            "regexp": regexp,
            "containerImage": f"{REGISTRY}/{self.name}/efa:${{KERNEL_FULL_VERSION}}-{tag}",
            **({"build": BUILD} if made is None else made),
        }
        container = {"inTreeModulesToRemove": ["efa"]} if container is None else container
        loader = {
            "serviceAccountName": "loader",
            "container": {"modprobe": {"moduleName": "efa"}, "kernelMappings": [mapping], **container},
        }
        spec = {"selector": self.pinned, "moduleLoader": loader, **spec}
        self.apply("kmm.sigs.x-k8s.io/v1beta1", "Module", "efa", spec=spec)

    def plugin(self, privileged_allowed=True):
        self.apply("v1", "ServiceAccount", "plugin")
        self.api.apply(
            {
                "apiVersion": "security.openshift.io/v1",
                "kind": "SecurityContextConstraints",
                "metadata": {"name": self.name},
                "allowPrivilegedContainer": privileged_allowed,
                "allowHostDirVolumePlugin": True,
                "runAsUser": {"type": "RunAsAny"},
                "seLinuxContext": {"type": "RunAsAny"},
                "volumes": ["secret"],
                "users": [f"system:serviceaccount:{self.name}:plugin"],
            }
        )
        container = {
            "name": "plugin",
            "image": IBM_PLUGIN,
            "command": ["/usr/local/bin/ocp-efa-device-plugin"],
            "securityContext": {"privileged": True},
            "volumeMounts": [{"name": "dev", "mountPath": "/dev"}, {"name": "sockets", "mountPath": SOCKETS}],
        }
        pod = {
            "serviceAccountName": "plugin",
            "nodeSelector": {**self.pinned, self.ready_label: ""},
            "containers": [container],
            "volumes": [
                {"name": "dev", "hostPath": {"path": "/dev"}},
                {"name": "sockets", "hostPath": {"path": SOCKETS}},
            ],
        }
        template = {"metadata": {"labels": {"app": "plugin"}}, "spec": pod}
        self.apply(
            "apps/v1",
            "DaemonSet",
            "plugin",
            spec={"selector": {"matchLabels": {"app": "plugin"}}, "template": template},
        )

    def image(self, tag="v1"):
        return f"{REGISTRY}/{self.name}/efa:{self.machine.kernel}-{tag}"

    def labels(self):
        return self.api.get("Node", self.node)["metadata"]["labels"]

    def advertised(self, resource=RESOURCE):
        return int(self.api.get("Node", self.node)["status"]["allocatable"].get(resource, 0))

    def counters(self):
        return self.api.get("Module", "efa", self.name).get("status", {}).get("moduleLoader")

    def builds(self):
        return [(build.image, build.succeeded) for build in self.cluster.builds if f"/{self.name}/" in build.image]

    def image_state(self, tag="v1"):
        status = (self.api.get("ModuleImagesConfig", "efa", self.name) or {}).get("status", {})
        return {entry["image"]: entry["status"] for entry in status.get("imagesStates", [])}.get(self.image(tag))

    def pods(self, selector):
        return self.api.list("Pod", self.name, selector)

    def actions(self):
        return [change.action for change in self.machine.history]

    def configured(self):
        """The config that KMM wants on the node."""
        entries = (self.api.get("NodeModulesConfig", self.node) or {}).get("spec", {}).get("modules")
        return entries[0]["config"] if entries else {}

    def stuck_workers(self):
        """What each of KMM's worker pods is waiting for."""
        statuses = []
        for pod in self.pods(WORKER):
            statuses += pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
        return {status["state"].get("waiting", {}).get("reason") for status in statuses}


def test_right_manifests_bring_efa_and_deleting_them_takes_it_away(cluster):
    case = Case(cluster, "good")
    case.install()
    assert case.labels()[f"{case.label}.count"] == "4"
    assert case.label not in cluster.api.get("Node", "plain-0")["metadata"]["labels"]
    history = [(change.action, change.source) for change in case.machine.history]
    assert history == [("unload", "in-tree"), ("load", case.image())]
    assert case.builds() == [(case.image(), True)]
    with pytest.raises(ApiError, match="contains one or more Module"):
        cluster.api.delete("Namespace", "good")

    job = cluster.run_job(case.node, RESOURCE, 4)
    cluster.api.delete("DaemonSet", "plugin", "good")
    cluster.until(lambda: case.advertised() == 0)
    cluster.api.delete("Module", "efa", "good")
    cluster.until(lambda: "CrashLoopBackOff" in case.stuck_workers())
    assert case.machine.driver == case.image()
    assert case.ready_label in case.labels()

    cluster.api.delete("Pod", job["metadata"]["name"], "jobs")
    cluster.until(lambda: not cluster.api.get("Module", "efa", "good"))
    assert case.machine.driver is None
    cluster.api.delete("NodeFeatureRule.nfd.k8s-sigs.io", "good", "good")
    cluster.until(lambda: not [label for label in case.labels() if "good" in label])
    gone = [each.kind for each in cluster.deletions if each.namespace == "good"]
    assert gone.index("DaemonSet") < gone.index("Module") < gone.index("NodeFeatureRule")


def test_a_rule_for_efa0_only_leaves_a_newer_node_without_efa(cluster):
    case = Case(cluster, "efa0-only")
    case.rule(devices="^efa0$")
    case.module()
    case.plugin()
    cluster.until(lambda: case.counters() == {})
    assert case.label not in case.labels()
    assert case.advertised() == 0
    case.rule()
    cluster.until(lambda: case.advertised() == 4)


def test_a_mapping_that_misses_the_kernel_leaves_the_node_without_efa(cluster):
    case = Case(cluster, "realtime", kernel="5.14.0-427.68.1.el9_4.x86_64+rt")
    case.rule()
    case.module(regexp=r"\.x86_64$")
    case.plugin()
    cluster.until(lambda: case.counters() == {"nodesMatchingSelectorNumber": 1})
    cluster.settle()
    assert (case.builds(), case.machine.driver, case.advertised()) == ([], "in-tree", 0)
    case.module(regexp=r"\.x86_64")
    cluster.until(lambda: case.advertised() == 4)
    assert case.machine.driver.endswith(".x86_64_rt-v1")


def test_an_scc_that_refuses_the_pod_leaves_the_node_without_efa(cluster):
    case = Case(cluster, "refused")
    case.rule()
    case.module()
    case.plugin(privileged_allowed=False)
    events = cluster.until(lambda: [e for e in cluster.api.list("Event", "refused") if e["reason"] == "FailedCreate"])
    assert "unable to validate against any security context constraint" in events[0]["message"]
    assert "Privileged containers are not allowed" in events[0]["message"]
    assert case.advertised() == 0
    assert cluster.api.get("SecurityContextConstraints", "refused")["volumes"] == ["hostPath", "secret"]


def test_a_module_that_does_not_remove_the_in_tree_driver_leaves_it_loaded(cluster):
    case = Case(cluster, "in-tree")
    case.rule()
    case.module(container={})
    cluster.until(lambda: case.ready_label in case.labels())
    assert case.machine.driver == "in-tree"


def test_a_loader_without_its_grant_loads_nothing(cluster):
    case = Case(cluster, "no-grant")
    case.rule()
    case.module(grant=False)
    cluster.until(lambda: any("no-grant" in line and "unable to validate" in line for line in cluster.log))
    assert case.machine.driver == "in-tree"
    case.module()
    cluster.until(lambda: case.machine.driver == case.image())


def test_a_cordon_unloads_the_driver_unless_it_is_tolerated(cluster):
    case = Case(cluster, "cordon")
    case.install()
    cluster.cordon(case.node)
    cluster.until(lambda: case.machine.driver is None and case.ready_label not in case.labels())
    case.module(tolerations=[{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}])
    cluster.until(lambda: case.machine.driver == case.image())


def test_a_plugin_that_starts_before_the_driver_after_a_reboot_offers_nothing(cluster):
    case = Case(cluster, "reboot", device="efa4")
    case.install()
    cluster.reboot(case.node)
    cluster.until(lambda: case.machine.driver == case.image())
    cluster.settle()
    assert case.advertised() == 0


def test_a_new_tag_after_a_failed_build_needs_the_rebuild_trigger(cluster):
    cluster.set_builds(fail_when=["RUN broken"])
    case = Case(cluster, "trap")
    case.rule()
    case.module(dockerfile="RUN broken")
    cluster.until(lambda: [each for each in cluster.api.list("Build", "trap") if each["status"]["phase"] == "Failed"])
    case.module(tag="v2")
    cluster.until(lambda: "ImagePullBackOff" in case.stuck_workers())
    assert case.builds() == [(case.image("v1"), False), (case.image("v1"), True)]
    case.module(tag="v2", imageRebuildTriggerGeneration=1)
    cluster.until(lambda: case.machine.driver == case.image("v2"))


def test_a_failed_signature_is_built_again_without_end_and_a_new_trigger_loads_it_unsigned(cluster):
    case = Case(cluster, "signing")
    case.rule()
    case.module(made={"build": BUILD, "sign": SIGN})
    cluster.until(lambda: case.image_state() == "NeedsSigning" and not cluster.api.list("Build", "signing"))

    cluster.set_builds(fail_signing=True)
    case.apply("v1", "Secret", "keys", stringData={"key": "wrong", "cert": "right"})
    cluster.until(lambda: len(case.builds()) >= 3)
    signature = cluster.api.list("Build", "signing", "kmm.openshift.io/build.type=SignImage")[0]
    assert (signature["status"]["phase"], signature["spec"].get("nodeSelector") or {}) == ("Failed", {})

    cluster.set_builds(fail_signing=False)
    case.apply("v1", "Secret", "keys", stringData={"key": "right", "cert": "right"})
    cluster.until(lambda: case.machine.driver == case.image())
    assert cluster.is_signed(case.image())

    unsigned = {"build": BUILD, "sign": SIGN | {"keySecret": {"name": "absent"}}}
    case.module(tag="v2", made=unsigned)
    cluster.until(lambda: case.image_state("v2") == "NeedsSigning")
    case.module(tag="v2", made=unsigned, imageRebuildTriggerGeneration=1)
    cluster.until(lambda: case.machine.driver == case.image("v2"))
    assert not cluster.is_signed(case.image("v2"))


def test_a_loader_that_is_stuck_in_its_init_container_keeps_its_old_image(cluster):
    case = Case(cluster, "stuck", secureBoot=True)
    case.rule()
    case.module(grant=False)
    cluster.until(case.configured)
    cluster.delete_image(case.image())
    case.module()
    cluster.until(lambda: "ImagePullBackOff" in case.stuck_workers())
    case.module(tag="v2")
    cluster.until(lambda: case.configured()["containerImage"] == case.image("v2"))
    cluster.settle()
    [loader] = case.pods(WORKER)
    assert loader["spec"]["initContainers"][0]["image"] == case.image("v1")

    cluster.api.delete("Pod", loader["metadata"]["name"], "stuck")
    cluster.until(lambda: "CrashLoopBackOff" in case.stuck_workers())
    assert "Key was rejected" in "".join(cluster.log)
    assert "Key was rejected" not in str(case.pods(WORKER))
    assert case.machine.driver is None


def test_an_unloader_is_never_withdrawn_and_a_dropped_pull_policy_starts_one(cluster):
    case = Case(cluster, "policy")
    spelt_out = {"inTreeModulesToRemove": ["efa"], "imagePullPolicy": "IfNotPresent"}
    case.rule()
    case.module(container=spelt_out)
    case.plugin()
    cluster.until(lambda: case.advertised() == 4)
    job = cluster.run_job(case.node, RESOURCE)

    case.module()
    cluster.until(lambda: "CrashLoopBackOff" in case.stuck_workers())
    assert case.configured()["imagePullPolicy"] == ""
    case.module(container=spelt_out)
    cluster.until(lambda: case.configured()["imagePullPolicy"] == "IfNotPresent")
    cluster.api.delete("Pod", job["metadata"]["name"], "jobs")
    cluster.until(lambda: case.actions() == ["unload", "load", "unload", "load"])


def test_a_pull_pod_that_failed_is_left_as_it_is(cluster):
    case = Case(cluster, "arm", arch="arm64")
    case.rule()
    case.module(made={"build": BUILD | {"selector": {"kubernetes.io/arch": "arm64"}}})
    cluster.until(lambda: case.machine.driver == case.image())
    cluster.cordon(case.node)
    case.module(made={}, tolerations=[{"operator": "Exists"}], imageRebuildTriggerGeneration=1)
    puller, *_ = cluster.until(lambda: [pod for pod in case.pods(PULLER) if pod["status"]["phase"] == "Failed"])
    cluster.settle()
    # The real KMM looks for its pod in a cache, so it can make two (internal/controllers/mic_reconciler.go, 2.7).
    assert puller in case.pods(PULLER)
    assert cluster.real_programs or case.pods(PULLER) == [puller]
    assert case.image_state() is None


def test_a_new_kernel_loses_its_own_driver_to_the_old_loader_and_a_running_build_holds_a_delete(cluster):
    case = Case(cluster, "kernel")
    case.install()
    old_image = case.image()
    cluster.set_builds(seconds=600)
    cluster.reboot(case.node, kernel="5.14.0-570.124.1.el9_6.x86_64")
    cluster.until(lambda: "CrashLoopBackOff" in case.stuck_workers() and cluster.api.list("Build", "kernel"))
    assert case.pods(WORKER)[0]["spec"]["initContainers"][0]["image"] == old_image
    assert (case.machine.driver, case.advertised(), case.ready_label in case.labels()) == (None, 4, True)

    cluster.api.delete("Module", "efa", "kernel", {"propagationPolicy": "Foreground"})
    cluster.until(lambda: "deletionTimestamp" in cluster.api.list("Build", "kernel")[0]["metadata"])
    cluster.settle()
    assert cluster.api.get("Module", "efa", "kernel")
    cluster.set_builds(seconds=0.2)
    cluster.until(lambda: not cluster.api.get("Module", "efa", "kernel"))


def test_a_pull_secret_takes_the_place_of_the_login_to_the_internal_registry(cluster):
    case = Case(cluster, "push")
    case.rule()
    case.module(imageRepoSecret={"name": "mirror"})
    assert cluster.until(case.builds) == [(case.image(), False)]


def test_a_label_that_is_removed_by_hand_comes_back_only_with_a_change_of_rule(cluster):
    case = Case(cluster, "by-hand")
    case.rule()
    cluster.until(lambda: case.label in case.labels())
    cluster.settle()
    cluster.api.patch("Node", case.node, {"metadata": {"labels": {case.label: None}}})
    cluster.settle()
    assert case.label not in case.labels()
    case.rule(devices="^efa")
    cluster.until(lambda: case.label in case.labels())


def test_a_paused_operator_does_nothing_until_it_is_resumed(cluster):
    case = Case(cluster, "paused")
    case.rule()
    cluster.pause("kmm")
    cluster.pause("nfd")
    case.module()
    cluster.api.delete("NodeFeatureRule.nfd.k8s-sigs.io", "paused", "paused")
    cluster.settle(2)
    assert (case.counters(), case.label in case.labels()) == (None, True)
    cluster.resume("kmm")
    cluster.resume("nfd")
    cluster.until(lambda: case.counters() is not None and case.label not in case.labels())


def test_kmm_refuses_a_module_whose_names_are_too_long(cluster):
    case = Case(cluster, "n" * 39)
    with pytest.raises(ApiError, match="combined length"):
        case.module()


@pytest.mark.parametrize("platform", ["openshift", "kubernetes"])
@pytest.mark.parametrize("minor", range(8))
def test_each_kmm_version_has_a_valid_module_crd_with_its_own_fields(cluster, platform, minor):
    crd = kmm.definitions(ClusterSpec(platform=platform, kmm=f"2.{minor}"))[0]
    crd["metadata"]["name"], crd["spec"]["group"] = "modules.example.com", "example.com"
    accepted = cluster.api.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", crd)
    fields = accepted["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
    assert ("tolerations" in fields) == (minor >= 3)
    assert ("imageRebuildTriggerGeneration" in fields) == (minor >= 6)


def test_an_old_cluster_on_minimal_crds_survives_an_nfd_upgrade_and_a_restart():
    spec = {"version": "4.18", "kmm": "2.0", "crds": "minimal"}
    with pytest.raises(StandInError, match="does not evaluate the template action"), Sandbox(spec) as cluster:
        case = Case(cluster, "old")
        case.rule(group="nfd.openshift.io")
        with pytest.raises(ApiError, match="field not declared in schema"):
            case.module()
        case.module(container={"inTreeModuleToRemove": "efa"})
        case.plugin()
        cluster.until(lambda: case.advertised() == 4)

        cluster.upgrade_nfd()
        cluster.restart_apiserver()
        copy = cluster.api.get("NodeFeatureRule.nfd.k8s-sigs.io", "old", "old")
        assert copy["metadata"]["ownerReferences"][0]["apiVersion"] == "nfd.openshift.io/v1alpha1"
        assert [change.action for change in case.machine.history] == ["unload", "load"]
        cluster.reboot(case.node)
        cluster.settle()
        assert (case.machine.driver, case.ready_label in case.labels()) == ("in-tree", True)
        cluster.api.delete("NodeFeatureRule.nfd.openshift.io", "old", "old")
        cluster.until(lambda: case.machine.driver is None)

        # Last, what a stand-in cannot simulate must stop the test instead of passing for "no match".
        rule = {"name": "x", "labelsTemplate": "{{ printf 1 }}", "matchFeatures": [{"feature": "pci.device"}]}
        case.apply("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "unsupported", spec={"rules": [rule]})
        cluster.until(lambda: False)
    assert not cluster.directory.exists()


def test_plain_kubernetes_builds_in_a_pod_and_runs_the_aws_plugin():
    with Sandbox({"platform": "kubernetes", "kmm": "2.6", "images": {".ecr.": "unpullable"}}) as cluster:
        case = Case(cluster, "eks", otherUverbs=2, hostDriverSupports=[])
        case.rule()
        paths = {"sockets": SOCKETS, "devices": "/dev/infiniband/"}
        container = {
            "name": "plugin",
            "image": "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin:v0.5.20",
            "securityContext": {"privileged": True},
            "volumeMounts": [{"name": name, "mountPath": path} for name, path in paths.items()],
        }
        volumes = [{"name": name, "hostPath": {"path": path}} for name, path in paths.items()]
        pod = {"hostNetwork": True, "containers": [container], "volumes": volumes}
        case.apply("v1", "ServiceAccount", "default")
        case.apply("v1", "Pod", "plugin", spec=pod)

        def plugin_says(text):
            return text in str(cluster.api.get("Pod", "plugin", "eks")["status"])

        cluster.until(lambda: plugin_says("no basic auth credentials"))
        cluster.set_image_fault(".ecr.", None)
        cluster.until(lambda: plugin_says("No valid EFA devices found"))

        mapping = {"literal": case.machine.kernel, "containerImage": "example.com/efa:1", "build": BUILD}
        case.module(grant=False, container={"kernelMappings": [mapping]})
        cluster.until(lambda: case.advertised("vpc.amazonaws.com/efa") == 4)
        assert [each for each in cluster.deletions if each.kind == "Pod" and each.name.startswith("efa-build-")]
