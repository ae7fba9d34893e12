"""What a run refuses or warns of before it changes the driver."""

import re

import pytest

from efa_stack.core.report import Severity
from efa_stack.efa import labels
from tests.unit.efa.driver.recorded import IMAGE, OLDER_IMAGE, REPOSITORY, Cluster, job, node
from tests.unit.efa.live import refusal

OLD = {"installerVersion": "1.49.0"}
EL9_8 = "5.14.0-687.48.1.el9_8.x86_64"
UBUNTU = "6.8.0-1021-aws"
MULTI_ARCH = {"image": "example.com/ocp-efa-device-plugin:v1"}


def warnings(cluster, **settings):
    return "\n".join(cluster.prepare(**settings).plan.warnings)


def container(cluster):
    return cluster.module["spec"]["moduleLoader"]["container"]


def test_the_recorded_cluster_needs_no_change_under_a_job():
    cluster = Cluster()
    cluster.add(job())

    assert "driver" not in warnings(cluster)


@pytest.mark.parametrize(
    ("kmm", "nodes", "driver", "words"),
    [
        ("2.7", [node(device="efa4")], OLD, "DriverTooOld on p5-0: installer 1.49.0 has driver 3.1.0, and device efa4"),
        ("2.7", [node()], {"installerVersion": "1.41.0"}, "el9_6.x86_64 needs 2.15.1"),
        ("2.7", [node(device="efa4")], {"overrides": [{"series": "5.14", **OLD}]}, "Set driver.overrides[0].install"),
        ("2.7", [node(kernel="6.8")], {}, "NoKernelMapping on p5-0"),
        ("2.7", [node(kernel=UBUNTU), node("arm-0", kernel=UBUNTU, architecture="arm64")], {}, "two architectures"),
        ("2.0", [node(kernel="5.14.0-427.68.1.el9_4.x86_64+rt")], {}, "KmmTooOld on p5-0"),
    ],
)
def test_what_the_wait_would_call_fatal_is_refused(kmm, nodes, driver, words):
    cluster = Cluster.before_the_first_run(kmm)
    cluster.efa_nodes = nodes

    assert words in refusal(cluster.prepare, driver=driver, devicePlugin=MULTI_ARCH)


def test_a_downgrade_below_an_attached_device_is_refused_unless_the_wait_can_spare_the_node():
    cluster = Cluster()
    cluster.efa_nodes.append(node("new-0", device="efa4"))

    assert "DriverTooOld on new-0" in refusal(cluster.prepare, driver=OLD)
    assert "DriverTooOld on new-0" in warnings(cluster, driver=OLD, wait={"minReadyPercent": 50})


def test_a_node_that_is_already_beyond_the_driver_stops_no_other_change():
    cluster = Cluster()
    cluster.write(driver=OLD)
    cluster.efa_nodes.append(node("new-0", device="efa4"))

    assert "DriverTooOld" not in warnings(cluster, driver=OLD | {"buildAttempt": 1})


def test_the_survey_of_a_first_run_stops_before_the_module():
    cluster = Cluster.before_the_first_run()
    scanned = node(device="efa4")
    cluster.efa_nodes[0]["metadata"]["labels"] = {
        key: value for key, value in scanned["metadata"]["labels"].items() if "fms.io" not in key
    }
    [survey] = cluster.prepare(driver=OLD).gates

    cluster.efa_nodes = [scanned]
    verdict = survey.probe()

    assert (verdict.pending, verdict.outlook) == (True, Severity.FATAL)
    assert [(problem.cause, problem.nodes) for problem in verdict.problems] == [("DriverTooOld", ("p5-0",))]


@pytest.mark.parametrize("kmm", ["2.3", "2.5", "2.7"])
def test_a_retry_of_a_failed_build_needs_an_approval_of_its_own(kmm):
    cluster = Cluster(kmm)
    cluster.write(driver=OLD)
    cluster.add(job())

    [approval] = re.findall(r"reload-\w+", refusal(cluster.prepare, driver=OLD | {"buildAttempt": 1}))
    assert "approves it" in warnings(cluster, driver=OLD | {"buildAttempt": 1, "allowReload": approval})
    assert "ml/train-0" in refusal(cluster.prepare, driver=OLD | {"buildAttempt": 2, "allowReload": approval})


def test_a_new_attempt_is_free_where_the_wanted_driver_is_loaded():
    cluster = Cluster("2.3")
    cluster.add(job())

    assert "EFA driver" not in warnings(cluster, driver={"buildAttempt": 1})


def test_a_login_that_lets_a_prebuilt_image_be_pulled_is_guarded():
    prebuilt = {"mode": "prebuilt", "image": "example.com/efa:v1"}
    cluster = Cluster("2.3")
    cluster.write(driver=prebuilt)
    cluster.add(job())

    assert "ml/train-0" in refusal(cluster.prepare, driver=prebuilt | {"registrySecret": "login"})


def spelt_out(kmm, manager, field, value, **in_config):
    """Return a busy cluster whose Module has one more field, which `manager` has set."""
    cluster = Cluster(kmm)
    container(cluster)[field] = value
    fields = {"f:spec": {"f:moduleLoader": {"f:container": {f"f:{field}": {}}}}}
    cluster.module["metadata"]["managedFields"].append({"manager": manager, "fieldsV1": fields})
    for section in ("spec", "status"):
        cluster.node_config[section]["modules"][0]["config"] |= in_config
    cluster.add(job())
    return cluster


@pytest.mark.parametrize(
    ("field", "value", "in_config"),
    [
        ("imagePullPolicy", "IfNotPresent", {"imagePullPolicy": "IfNotPresent"}),
        ("registryTLS", {"insecure": True}, {"insecurePull": True}),
    ],
)
def test_a_field_that_was_handed_over_is_dropped_and_reloads_while_that_of_another_stays(field, value, in_config):
    assert "ml/train-0" in refusal(spelt_out("2.7", "efa-stack", field, value, **in_config).prepare)

    of_another = spelt_out("2.7", "a-controller", field, value, **in_config)
    assert "the driver" not in warnings(of_another, driver={"buildAttempt": 1})
    assert of_another.problem() is None


def test_a_field_that_was_set_with_kubectl_goes_with_any_update_and_stops_no_other_run():
    cluster = spelt_out("2.7", "kubectl-edit", "imagePullPolicy", "IfNotPresent", imagePullPolicy="IfNotPresent")

    assert "fields that were set with kubectl" in warnings(cluster)
    assert "ml/train-0" in refusal(cluster.prepare, driver={"futureKernels": False})


def test_kmm_before_2_2_ignores_the_pull_policy():
    cluster = spelt_out("2.1", "efa-stack", "imagePullPolicy", "IfNotPresent")

    assert "EFA driver" not in warnings(cluster)
    assert cluster.problem() is None


@pytest.mark.parametrize(
    ("tolerations", "is_narrow"),
    [
        ([{"operator": "Exists"}], False),
        ([{"operator": "Exists", "effect": "NoSchedule"}, {"operator": "Exists", "effect": "NoExecute"}], False),
        ([{"operator": "Exists", "effect": "NoSchedule"}], True),
        ([{"key": "nvidia.com/gpu", "operator": "Exists"}], True),
        ([], True),
    ],
)
def test_narrowed_tolerations_are_warned_of(tolerations, is_narrow):
    assert ("karpenter.sh/disrupted" in warnings(Cluster(), tolerations=tolerations)) == is_narrow


@pytest.mark.parametrize("has_our_labels", [True, False])
def test_an_installer_before_1_49_on_rhel_9_8_is_warned_of(has_our_labels):
    older = {"installerVersion": "1.47.0", "installerSha256": "a" * 64}
    cluster = Cluster.before_the_first_run()
    assert "RHEL 9.8" not in warnings(cluster, driver=older)

    cluster.efa_nodes = [node(kernel=EL9_8)]
    if not has_our_labels:
        del cluster.efa_nodes[0]["metadata"]["labels"][labels.PRESENT]
    assert "Installer 1.47.0 may not compile for RHEL 9.8" in warnings(cluster, driver=older)
    assert "RHEL 9.8" not in warnings(cluster, driver=OLD)


def test_a_registry_secret_without_a_repository_is_refused_unless_the_stack_has_it_already():
    cluster = Cluster()
    assert "driver.registrySecret: takes the place" in refusal(cluster.prepare, driver={"registrySecret": "mirror"})
    assert "registrySecret" not in warnings(cluster, driver={"registrySecret": "mirror", "image": REPOSITORY})

    cluster.module["spec"]["imageRepoSecret"] = {"name": "mirror"}
    assert "the next build may be refused" in warnings(cluster, driver={"registrySecret": "mirror"})


def test_a_rollback_under_a_job_is_free_while_the_old_driver_is_loaded():
    cluster = Cluster()
    cluster.write(driver={"installerVersion": "1.50.0"})
    cluster.node_config["spec"]["modules"][0]["config"]["containerImage"] = OLDER_IMAGE
    cluster.add(job())

    assert cluster.node_config["status"]["modules"][0]["config"]["containerImage"] == IMAGE
    assert "EFA driver" not in warnings(cluster)


def test_a_node_that_the_wait_would_not_call_fatal_stops_no_run():
    cluster = Cluster()
    dead, tainted = node("dead-0", device="efa4"), node("tainted-0", device="efa4")
    dead["status"]["conditions"][0]["status"] = "False"
    tainted["spec"] = {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}
    cluster.efa_nodes += [dead, tainted]

    assert "DriverTooOld" not in warnings(cluster, driver=OLD, tolerations=[])


def test_a_wider_selection_that_takes_in_a_kernel_without_a_mapping_is_refused():
    cluster = Cluster()
    cluster.efa_nodes[0]["metadata"]["labels"]["pool"] = "training"
    cluster.write(nodeSelector={"pool": "training"})
    cluster.efa_nodes.append(node("odd-0", kernel="6.8"))

    assert "NoKernelMapping on odd-0" in refusal(cluster.prepare)


def test_a_build_that_moves_to_the_right_architecture_is_guarded():
    cluster = Cluster.before_the_first_run()
    cluster.efa_nodes = [node(kernel=UBUNTU)]
    cluster.write(devicePlugin=MULTI_ARCH)
    cluster.efa_nodes = [node(kernel=UBUNTU, architecture="arm64")]
    cluster.add(job())

    assert "reloads or unloads the EFA driver on 1 node" in refusal(cluster.prepare, devicePlugin=MULTI_ARCH)


def test_mode_host_is_refused_while_our_driver_is_loaded():
    assert "only a reboot loads the node's own" in refusal(Cluster().prepare, driver={"mode": "host"})


def test_a_build_needs_kmm():
    cluster = Cluster.before_the_first_run()
    del cluster.kinds["kmm.sigs.x-k8s.io/v1beta1"]

    assert "Kernel Module Management: is not installed" in refusal(cluster.prepare)
