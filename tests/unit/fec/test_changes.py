"""Changes to a live FEC stack, through the component's reads and guards together."""

import pytest

from efa_stack.core.report import Status
from tests.unit.fec.live import DAEMON, LABELER, NAMESPACE, Fec
from tests.unit.fec.worlds import ACC100_VFS, acc200, policy
from tests.unit.live import deleted
from tests.unit.preflight.stacks import MemoryStack, refusal
from tests.unit.preflight.world import new

CRD = "CustomResourceDefinition sriovfecnodeconfigs.sriovfec.intel.com"
GPUS = "nvidia.com/gpu"
NEXT, TYPO = {"image": "example.com/daemon"}, {"image": "example.com/typo"}
MISFIT = {"policies": [policy(queues=acc200())]}


class Vfio(Fec):
    settings = {"policies": [policy()]}  # noqa: RUF012


@pytest.fixture
def fec():
    live = Vfio()
    live.up()
    return live


@pytest.fixture
def beside():
    """A stack that writes only the specs, as the operator came first."""
    live = Vfio()
    live.world.write(new("Namespace", NAMESPACE))
    live.world.install_operator()
    live.up()
    return live


def test_a_policy_object_of_the_operators_is_refused(beside):
    beside.world.write(new("SriovFecClusterConfig", "theirs", NAMESPACE))
    assert "rewrite every node's spec" in beside.refusal()


def test_a_new_spec_under_a_job_needs_an_id_that_serves_once(fec):
    fec.world.run_job("busy", ACC100_VFS)
    more = {"policies": [policy(vfs=4)]}
    message = fec.refusal(**more)
    assert "programs the cards of 2 nodes" in message and "jobs/job-0 on busy" in message
    fec.paste(message)
    assert "approves it under 1 pod" in fec.up(**more).warnings
    assert "that of another change" in fec.refusal()


def test_only_a_drain_puts_other_devices_at_risk(fec):
    fec.world.run_job("busy", GPUS)
    fec.up(policies=[policy(vfs=4)])
    assert "drains 2 nodes (busy, idle), and devices there are held" in fec.refusal(policies=[policy(drainSkip=False)])


@pytest.mark.parametrize("change", [{"daemon": NEXT}, {"vfioToken": "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"}], ids=str)
def test_a_new_daemon_pod_is_guarded_on_vfio_cards_alone(fec, change):
    other = Fec()
    other.up()
    for live in (fec, other):
        live.world.run_job("busy", ACC100_VFS)
    assert "resets the vfio-pci cards of 2 nodes" in fec.refusal(**change)
    assert other.up(**change).warnings == ""


def test_a_daemon_that_leaves_a_node_stops_its_cards(fec):
    fec.world.run_job("busy", ACC100_VFS)
    assert "stops the vfio-pci cards of 1 node (busy)" in fec.refusal(nodeSelector={"pool": "b"})
    assert "stops the vfio-pci cards of 2 nodes" in refusal(fec.remove)


def test_a_stopped_roll_of_the_daemon_is_guarded_when_it_goes_on_and_not_when_it_is_undone(fec):
    fec.up(daemon=TYPO)
    [behind] = fec.world.working(DAEMON)
    fec.world.run_job(behind, ACC100_VFS)
    assert fec.up(daemon=TYPO).warnings == ""
    assert f"jobs/job-0 on {behind}" in fec.refusal(daemon=TYPO | {"maxUnavailable": 2})
    assert "resets the vfio-pci cards of 1 node" in fec.up().warnings


def test_undoing_a_stopped_roll_is_guarded_for_a_pod_that_kubectl_restarted(fec):
    fec.up(daemon=TYPO)
    [behind] = fec.world.working(DAEMON)
    pod = fec.world.pods(DAEMON)[behind]
    pod["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"] = "2026-01-01T00:00:00Z"
    fec.world.run_job(behind, ACC100_VFS)
    assert f"jobs/job-0 on {behind}" in fec.refusal()


def test_a_new_allowance_does_not_answer_for_a_job_on_a_dead_node(fec):
    fec.world.machines["busy"].ready = False
    fec.world.reconcile()
    fec.up(daemon=NEXT)
    fec.world.run_job("busy", ACC100_VFS)
    assert fec.up(daemon=NEXT | {"maxUnavailable": 5}).warnings == ""


def test_undoing_an_image_that_was_set_by_hand_is_guarded(fec):
    fec.world.edit_image(DAEMON, "example.com/by-hand")
    fec.world.run_job("busy", ACC100_VFS)
    assert "restarts the daemon" in fec.refusal(refresh=True)


@pytest.mark.parametrize(
    ("drain_skip", "resource", "allowed", "written"),
    [
        (True, ACC100_VFS, False, ["node-idle"]),
        (True, ACC100_VFS, "reload-00", ["node-idle"]),
        (True, ACC100_VFS, True, ["node-busy", "node-idle"]),
        (True, GPUS, False, ["node-busy", "node-idle"]),
        (False, GPUS, False, ["node-idle"]),
    ],
)
def test_a_busy_node_that_lists_its_cards_in_mid_run_is_left_for_the_next(drain_skip, resource, allowed, written):
    world = Fec().world
    world.run_job("busy", resource)
    [planned] = (
        MemoryStack(world)
        .up({"fec": {"policies": [policy(drainSkip=drain_skip)], "allowReload": allowed}})
        .outcome.plans
    )
    late = planned.prepared.gates[0].probe().found
    assert [step.key for step in late.objects] == written
    assert "programs the cards of" in late.warnings[0]


def test_no_spec_is_written_once_a_policy_object_has_come_in_mid_run():
    world = Fec().world
    [planned] = MemoryStack(world).up({"fec": {"policies": [policy()]}}).outcome.plans
    world.write(new("SriovFecClusterConfig", "theirs", NAMESPACE))
    assert planned.prepared.gates[0].probe().problems[0].cause == "OperatorConflict"


def test_a_policy_that_does_not_suit_a_known_card_is_refused_unless_its_nodes_are_spared(fec):
    assert "would end in PolicyDoesNotFit on busy, idle" in fec.refusal(**MISFIT)
    one = {"policies": [policy(), policy("q", acc200(), nodeSelector={"pool": "a"}, priority=1)]}
    assert "does not suit 1 node" in fec.up(**one, wait={"minReadyPercent": 50}).warnings


def test_a_policy_that_was_unsuitable_before_gets_a_warning():
    live = Fec()
    assert "does not suit 2 nodes" in live.up(**MISFIT).warnings


def test_a_policy_that_goes_to_no_card_is_refused_with_no_job_and_an_empty_list_is_not(fec):
    message = fec.refusal(policies=[policy(nodeSelector={"pool": "trianing"})])
    assert "removes the VFs of 2 nodes" in message and "selects no card for policy p" in message
    waiting = policy("later", nodeSelector={"pool": "none"})
    assert fec.up(policies=[policy(), waiting]).warnings == ""
    assert "removes the VFs" in fec.up(policies=[waiting]).warnings


def test_beside_the_operator_a_selection_that_goes_to_no_node_is_refused_too(beside):
    assert "selects no FEC node, where there were 2" in beside.refusal(nodeSelector={"pool": "trianing"})


def test_the_daemon_sets_show_the_selection_after_a_run_that_wrote_only_the_record(fec):
    typo = {"nodeSelector": {"pool": "trianing"}}
    fec.stack.up(fec.config(typo | {"allowReload": True}), stop_after=2)
    assert "selects no FEC node" in fec.refusal(**typo)


def test_beside_the_operator_a_remedy_does_not_send_the_reader_to_our_settings(beside):
    beside.world.delete(("DaemonSet", NAMESPACE, DAEMON))
    assert "rollout restart deployment/sriov-fec-controller-manager" in beside.status().problems[0].remedy


def test_a_card_that_has_gone_fails_a_strict_status(fec):
    fec.world.cardless.add("idle")
    fec.world.reconcile()
    assert (fec.status().status, fec.status(strict=True).status) == (Status.READY, Status.PENDING)


def test_the_crd_goes_with_us_if_nobody_else_has_used_it(fec):
    assert CRD in deleted(fec.remove())


def test_the_crd_stays_for_node_configs_in_another_namespace(fec):
    fec.world.add_config("idle", "other")
    assert CRD not in deleted(fec.remove())


def test_a_destroy_spares_the_crd_if_the_last_run_saw_it_shared(fec):
    fec.world.add_config("idle", "other")
    fec.up()
    assert CRD not in deleted(fec.stack.destroy())


def test_the_crd_stays_if_the_user_cannot_look_into_other_namespaces(fec):
    fec.world.api.forbidden_paths.add("/apis/sriovfec.intel.com/v2/sriovfecnodeconfigs")
    assert "may not look for node configs in other namespaces" in fec.remove().warnings


def test_an_operator_in_another_namespace_keeps_the_crd_and_does_not_excuse_our_daemons_jobs(fec):
    fec.world.install_operator("other", writes=())
    fec.world.run_job("busy", ACC100_VFS)
    fec.paste(fec.refusal())
    message = fec.refusal()
    assert "stops the vfio-pci cards" in message
    fec.paste(message)
    result = fec.up()
    assert f"DaemonSet {DAEMON}" in deleted(result) and CRD not in deleted(result)
    assert "sriov-fec-operator in other relies on it" in result.warnings


def test_the_way_out_works_while_the_operator_has_taken_only_some_workloads(fec):
    fec.world.install_operator(writes=[LABELER])
    assert "OperatorConflict" in fec.causes()
    message = fec.refusal()
    assert "runs the same workloads" in message
    fec.paste(message)
    assert {f"DaemonSet {LABELER}", CRD} & (deleted(fec.up()) | deleted(fec.up())) == set()

    fec.world.install_operator()
    fec.pasted.clear()
    fec.up()
    assert (fec.up().written, fec.status().status) == ([], Status.READY)


def test_once_the_operator_has_taken_every_workload_a_run_leaves_them_to_it(fec):
    fec.world.install_operator()
    fec.world.edit_image(DAEMON, "upstream.example.com/next")
    fec.world.run_job("busy", ACC100_VFS)
    assert deleted(fec.up()) | deleted(fec.up()) == set()
    assert fec.status().status is Status.READY
    assert deleted(fec.stack.destroy()) == {"ConfigMap efa-stack-fec"}


def test_a_broken_labeler_is_named_though_every_node_has_its_label(fec):
    fec.up(labeler=TYPO)
    assert fec.causes() == {"LabelerFailing": ["busy", "idle"]}
    assert (fec.status().status, fec.status(strict=True).status) == (Status.READY, Status.PENDING)


@pytest.mark.parametrize(("change", "is_named"), [({}, True), ({"daemon": NEXT, "labeler": NEXT}, False)])
def test_a_first_preview_off_openshift_says_that_the_default_images_need_a_login(change, is_named):
    assert ("needs a Red Hat login" in Fec().preview(**change).prepared.summary) == is_named
