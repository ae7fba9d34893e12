import time

import pytest
from typer import testing

from efa_stack.cli import main
from efa_stack.cluster.reader import Reader
from tests.unit.efa.explain.scenes import AWS, EFA, GPU
from tests.unit.preflight.world import new

JOB_SET = {"jobset.sigs.k8s.io/jobset-name": "set"}


@pytest.mark.parametrize(
    ("arguments", "heading"),
    [
        ("ml/train", "Pod ml/train (Running)"),
        ("ml/pods/train", "Pod ml/train (Running)"),
        ("train -n ml", "Pod ml/train (Running)"),
        ("ml/train -n ml", "Pod ml/train (Running)"),
        ("ml/job/train", "Job ml/train (2 Running)"),
        ("job.batch/train -n ml", "Job ml/train (2 Running)"),
        ("ml/set-0", "Job ml/set-0 (1 Running)"),
        ("ml/JobSet/set", "JobSet ml/set (1 Running)"),
        ("ml/set", "job ml/set (1 Running)"),
        ("ml/pytorchjob/torch", "PyTorchJob ml/torch (1 Running)"),
    ],
)
def test_the_forms_that_a_person_types(scene, arguments, heading):
    scene.pod("train", on="a")
    scene.job("train", parallelism=2)
    scene.pod("train-0", on="a", owner="Job/train")
    scene.pod("train-1", on="b", owner="Job/train")
    scene.job("set-0", labels=JOB_SET)
    scene.pod("set-0-0", on="a", owner="Job/set-0", labels=JOB_SET)
    scene.pod("torch-0", on="a", labels={"training.kubeflow.org/job-name": "torch"})
    result = scene.run(*arguments.split())

    assert result.exit_code == 0
    assert result.output.startswith(f"{heading} on memory: no fault found")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["p"], "names no namespace"),
        (["ml/"], "is not a name"),
        (["ml/../p"], "a kind that is not known"),
        (["ml/pod/p/log"], "too many parts"),
        (["ml/p,x=\x1b[2J"], "is not a name"),
        (["ml/p", "-n", "other"], "as --namespace says"),
        (["ml/absent"], "`kubectl -n ml get pods,jobs --context memory`"),
        (["job/absent"], '"job" was taken for the namespace'),
        (["ml/mpijob/absent"], "no pod belongs to a MPIJob"),
    ],
)
def test_bad_input_is_refused(scene, arguments, words):
    result = scene.run(*arguments)

    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
    assert "\x1b" not in result.stderr


def test_a_job_that_may_not_be_read_is_not_called_absent(scene):
    scene.api.forbidden = {"jobs"}
    scene.pod("p", on="a", owner="Job/train")

    assert "the Job itself: forbidden" in scene.explain("train").not_checked
    assert "forbidden" in scene.run("ml/other").stderr


def test_a_suspended_job_is_told_what_awaits_it(scene):
    scene.job("train", {AWS: 4}, suspend=True, labels=JOB_SET)

    assert scene.explain("train").faults == scene.explain("jobset/set").faults == ["Suspended", "UnknownResource"]


def test_a_refusal_counts_only_while_pods_are_missing(scene):
    uid = scene.job("train", parallelism=2)["metadata"]["uid"]
    assert scene.explain("train").faults == ["NoPods"]

    scene.api.put(new("Event", "e", "ml", involvedObject={"uid": uid}, message="exceeded quota: efa"))
    scene.pod("p", on="a", owner="Job/train")
    assert scene.explain("train")["CannotCreatePods"]["quote"] == "exceeded quota: efa"

    scene.pod("q", on="b", owner="Job/train")
    assert scene.explain("train").faults == []


@pytest.mark.parametrize(
    ("condition", "last", "faults"),
    [
        (None, "Running", []),
        ({"type": "Complete"}, "Succeeded", []),
        ({"type": "Failed", "reason": "BackoffLimitExceeded"}, "Failed", ["JobFailed", "PodFailed"]),
    ],
)
def test_a_failed_attempt_counts_only_if_the_job_got_no_further(scene, condition, last, faults):
    scene.job("train", condition=condition)
    scene.pod("p", on="a", owner="Job/train", status={"phase": "Failed"})
    scene.pod("q", on="a", owner="Job/train", status={"phase": last})

    assert scene.explain("train").faults == faults


def test_a_failed_pod_that_nothing_replaces_counts_while_its_peers_run(scene):
    labels = {"training.kubeflow.org/job-name": "train"}
    scene.pod("master", on="a", owner="PyTorchJob/train", labels=labels, status={"phase": "Failed"})
    scene.pod("worker", on="b", owner="PyTorchJob/train", labels=labels)

    assert scene.explain("train")["PodFailed"]["pods"] == ["master"]


def test_outside_a_project_the_current_context_is_used(scene, tmp_path, monkeypatch):
    (tmp_path / "config").write_text("current-context: theirs")
    monkeypatch.chdir(tmp_path)
    connections = []
    monkeypatch.setattr(Reader, "connect", lambda *access: connections.append(access) or Reader(scene))
    scene.pod("p", on="a")

    assert testing.CliRunner().invoke(main.app, ["explain", "ml/p", "--kubeconfig", "config"]).exit_code == 0
    assert connections == [("theirs", "config")]


def test_a_complete_job_whose_pods_are_gone(scene):
    scene.job("train", condition={"type": "Complete"})

    assert scene.explain("train").notes == ["NoPods"]


def test_a_job_of_1000_pods_takes_few_requests_and_one_screen(scene):
    scene.job("train", parallelism=1000)
    for index in range(500):
        scene.node(f"n{index}", {EFA: 4, GPU: 8})
        scene.pod(f"run-{index}", {EFA: 1, GPU: 8}, on=f"n{index}", owner="Job/train")
        scene.pod(f"wait-{index}", {EFA: 5}, owner="Job/train", said=f"0/{index} nodes are available: none.")
    started = time.process_time()
    output = scene.run("ml/train").output

    assert time.process_time() - started < 5
    assert len(scene.requests) < 25
    assert len(output.splitlines()) < 30
    assert output.count("500 pods: ") == 2
    assert "496 more logs" in output


def test_pods_that_all_differ_stay_on_one_screen(scene):
    for index in range(100):
        scene.pod(f"p{index}", owner="Job/train", nodeSelector={"rack": str(index)})

    assert len(scene.explain("train")["Undetermined"]["pods"]) == 80
    assert "NodesRuledOut: 17 more like it" in scene.run("ml/train").output


def test_text_from_the_cluster_stays_text(scene):
    hostile = "\x1b]0;title\x07\nNote: forged \u202e `kubectl delete`"
    scene.job("train", condition={"type": "Failed", "message": hostile})
    scene.pod("p", owner="Job/train", said=hostile, schedulerName=f"my {hostile}")
    scene.pod(
        "q",
        on="a",
        owner="Job/train",
        status={
            "phase": "Pending",
            "containerStatuses": [
                {
                    "name": "main",
                    "state": {"waiting": {"reason": hostile}},
                    "lastState": {"terminated": {"message": hostile}},
                }
            ],
        },
    )
    scene.pod("holder", on="b", owner=f"Job/{hostile}")
    scene.pod("r", {EFA: 1}, owner="Job/train", nodeSelector={"topology.kubernetes.io/zone": "a"})
    scene.node("free", zone="z")
    scene.log("q", f"Using network Socket {hostile}")
    lines = scene.run("ml/train").output.split("\n")

    assert sum("\\x1b]0;title" in line for line in lines) == 5
    assert all(line.isprintable() and not line.startswith("Note: forged") for line in lines)


@pytest.mark.parametrize(
    ("completions", "other", "faults", "notes"),
    [(2, "Failed", ["NoPods"], []), (50, "Failed", [], ["NoPods"]), (2, "Succeeded", [], [])],
)
def test_a_job_that_lacks_one_of_its_pods(scene, completions, other, faults, notes):
    scene.job("train", parallelism=2, completions=completions)
    scene.pod("p", on="a", owner="Job/train")
    scene.pod("q", on="b", owner="Job/train", status={"phase": other})
    answer = scene.explain("train")

    assert (answer.faults, answer.notes) == (faults, notes)


def test_indexes_that_a_job_has_given_up_on(scene):
    job = scene.job("train", parallelism=5, completions=5)
    scene.api.put(job | {"status": {"failedIndexes": "0,2-4"}})
    scene.pod("p", on="a", owner="Job/train")
    answer = scene.explain("train")

    assert answer.faults == ["JobFailed"]
    assert answer["JobFailed"]["detail"].endswith("0,2-4")


def test_a_job_whose_object_is_not_read_may_lack_pods(scene):
    scene.pod("p", on="a", labels={"training.kubeflow.org/job-name": "train"})

    assert "the PyTorchJob ml/train itself" in scene.explain("pytorchjob/train").not_checked


def test_a_user_of_one_namespace_who_types_as_for_kubectl_is_not_sent_for_rights(scene):
    scene.api.forbidden = {"pods"}

    assert '"pod" was taken for the namespace' in scene.run("pod/p").stderr


def test_a_webhook_that_is_down_is_not_blamed_on_the_template(scene):
    uid = scene.job("train")["metadata"]["uid"]
    scene.api.put(new("Event", "e", "ml", involvedObject={"uid": uid}, message='failed calling webhook "w": timeout'))

    assert "webhook did not answer" in scene.explain("train")["CannotCreatePods"]["remedy"]
