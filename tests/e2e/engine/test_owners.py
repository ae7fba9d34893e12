"""One owner for each component, and a record that survives what people do to it."""

import json

import pytest

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import SMALL, efa
from tests.e2e.engine.scenes import HOST, kubernetes_resources, what_runs
from tests.e2e.support import causes, changed, marked, refused, status


def is_first_write(request):
    return request.method == "PATCH" and "dryRun" not in request.path


@pytest.mark.parametrize(
    ("name", "settings"), [("dev", {}), ("other", {"name": "other", "namespace": "other"})], ids=["same", "different"]
)
def test_of_two_first_runs_at_once_one_owns_the_cluster(start_cluster, new_stack, proxy_for, tmp_path, name, settings):
    cluster = start_cluster(HOST)
    proxy = proxy_for(cluster)
    slow, quick = new_stack(cluster, efa(**settings), name=name), new_stack(cluster)
    slow.env["KUBECONFIG"] = str(write_kubeconfig(tmp_path / "config", cluster, server=proxy.url))
    held = proxy.hold(is_first_write)
    running = slow.start("up")
    cluster.until(lambda: held.hits)

    quick.up()
    before = what_runs(cluster)
    held.released.set()
    lost = running.finish()
    assert lost.code != 0 and ("first-run" if name == "dev" else "OtherOwner") in lost.output, lost.output
    refused(cluster, slow.up, "efa-stack/dev/efa")
    assert quick.up().steps == []

    slow.destroy()
    assert what_runs(cluster)[1:] == before[1:]
    assert status(quick)[0] == 0


def test_a_state_that_was_taken_over_from_is_refused(start_cluster, new_stack):
    cluster = start_cluster(HOST)
    protect = {"efa-stack:protect": True}
    former, latter = new_stack(cluster, protect), new_stack(cluster)
    former.up()
    before = what_runs(cluster)

    assert "takes efa over from another Pulumi state" in latter.up().output
    refused(cluster, former.up, "belongs to another Pulumi state that is also named efa-stack/dev/efa")
    former.configure(protect | efa(enabled=False))
    former.up()
    former.up()
    assert kubernetes_resources(former) == []
    assert latter.up().steps == []
    assert what_runs(cluster) == before


def test_a_record_that_is_edited_or_copied_stops_no_run(start_cluster, new_stack):
    cluster = start_cluster(HOST)
    stack = new_stack(cluster)
    stack.up()
    written = cluster.api.get("ConfigMap", "efa-stack-efa", "efa-system")
    metadata = {key: written["metadata"][key] for key in ("name", "labels", "annotations")}
    cluster.api.create(written | {"metadata": metadata | {"namespace": "default"}})
    later = json.loads(written["data"]["settings"]) | {"fromALaterRelease": 1}
    cluster.api.patch("ConfigMap", "efa-stack-efa", {"data": {"settings": json.dumps(later)}}, "efa-system")
    assert status(stack)[0] == 0

    cluster.api.patch("ConfigMap", "efa-stack-efa", {"data": dict.fromkeys(written["data"], "{oops")}, "efa-system")
    assert list(causes(status(stack)[1]["efa"])) == ["RecordUnreadable"]
    assert changed(stack.up()) == {"efa-record": "update"}
    assert cluster.api.get("ConfigMap", "efa-stack-efa", "efa-system")["data"] == written["data"]
    assert stack.up().steps == []


def test_settings_that_never_applied_are_named(start_cluster, new_stack, proxy_for, tmp_path):
    cluster = start_cluster(HOST)
    proxy = proxy_for(cluster)
    stack = new_stack(cluster)
    stack.up()
    stack.env["KUBECONFIG"] = str(write_kubeconfig(tmp_path / "config", cluster, server=proxy.url))
    proxy.fail(lambda request: is_first_write(request) and "/daemonsets/" in request.path, 403, times=None)

    stack.configure(efa(imagePullSecrets=["login"]))
    assert stack.up(check=False).code != 0
    code, report = status(stack)
    assert (code, list(causes(report["efa"]))) == (1, ["NotApplied"])

    proxy.heal()
    stack.configure({})
    stack.up()
    assert status(stack)[0] == 0


def test_a_secret_setting_is_in_clear_neither_in_the_state_nor_in_the_record(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    url = "https://mirror.example.com/aws-efa-installer-1.51.0.tar.gz?token=hunter2"
    stack = new_stack(cluster, efa(driver={"installerUrl": url}, imagePullSecrets=["hunter2"]))
    stack.up()
    objects = marked(cluster)

    stack.configure({})
    stack.pulumi("config", "set", "--secret", "--path", "efa-stack:efa.driver.installerUrl", url)
    stack.pulumi("config", "set", "--secret", "--path", "efa-stack:efa.imagePullSecrets[0]", "hunter2")
    for flags in ([], ["--refresh"]):
        run = stack.up("--diff", *flags)
        assert "hunter2" not in json.dumps(stack.resources())
    assert run.steps == []
    assert "hunter2" not in run.output
    assert "hunter2" not in json.dumps(cluster.api.get("ConfigMap", "efa-stack-efa", "efa-system"))
    assert marked(cluster) == objects
    assert status(stack)[0] == 0
