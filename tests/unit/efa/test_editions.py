"""What edition 2 adds, and that edition 1 stays as it was released."""

import base64
import gzip
import tomllib
import urllib.parse
from dataclasses import replace

import pytest

from efa_stack.core import manifests, placement, pools
from efa_stack.efa import plugin
from tests.unit.efa.live import HOST, Cluster, refusal
from tests.unit.efa.worlds import node, target

LOCKED = {"pool": "efa", "lockedMemory": True}
ALLOWED = LOCKED | {"allowReboot": "efa"}
OURS = "/etc/crio/crio.conf.d/99-efa-memlock.conf"
NOFILE = '[crio.runtime]\ndefault_ulimits = [\n  "nofile=1048576",\n]\n'


def template_hash(edition, open_shift=True, **settings):
    return manifests.template_hash(plugin.daemon_set(replace(target(open_shift, **settings), edition=edition), None))


def test_edition_1_has_the_released_pods_and_mode_host_keeps_them():
    released = [template_hash(1), template_hash(1, devicePlugin={"flavor": "aws"}), template_hash(1, False)]
    assert released == ["429f19ce6f", "5ab74ab8ce", "fa598538e3"]
    assert template_hash(2, False) == template_hash(1, False)


@pytest.mark.parametrize("flavor", ["ibm", "aws"])
def test_in_edition_2_the_plugin_needs_a_file_that_only_our_driver_has(flavor):
    pod = placement.pod_spec(plugin.daemon_set(target(devicePlugin={"flavor": flavor}), None))
    [volume] = [volume for volume in pod["volumes"] if volume["hostPath"].get("type") == "File"]
    assert volume["hostPath"]["path"] == "/sys/bus/pci/drivers/efa/module/version"
    assert volume["name"] in [mount["name"] for mount in pod["containers"][0]["volumeMounts"]]


def crio_file(name, content=NOFILE, **contents):
    source = {"source": f"data:,{urllib.parse.quote(content)}"}
    return {"path": f"/etc/crio/crio.conf.d/{name}", "contents": source | contents}


def with_files(*files):
    cluster = Cluster(node(more_labels={"pool": "efa"}))
    cluster.add_pool(rendered=files)
    return cluster


def limits(prepared):
    source = pools.files_of(prepared.plan.manifest("tuning"))[OURS]
    return tomllib.loads(base64.b64decode(source.partition(",")[2]).decode())["crio"]["runtime"]["default_ulimits"]


ZIPPED = {"source": f"data:;base64,{base64.b64encode(gzip.compress(NOFILE.encode())).decode()}", "compression": "gzip"}
THEIRS = '[crio.runtime]\ndefault_ulimits = ["memlock=64:64", "nproc=9"]'


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ([], []),
        ([crio_file("00-default"), crio_file("01-log", "[crio.runtime]\nlog_level = 'debug'")], ["nofile=1048576"]),
        ([crio_file("00-default", **ZIPPED)], ["nofile=1048576"]),
        ([crio_file("50-theirs", THEIRS), crio_file("00-default")], ["nproc=9"]),
        ([crio_file("99-efa-memlock.conf")], []),
    ],
    ids=["none", "4.20", "compressed", "the last list", "our own"],
)
def test_locked_memory_keeps_the_pools_other_limits_from_edition_2(files, kept):
    cluster = with_files(*files)
    assert limits(cluster.prepare(driver=HOST, tuning=ALLOWED)) == [*kept, "memlock=-1:-1"]
    first = cluster.prepare(1, driver=HOST, tuning=ALLOWED)
    assert limits(first) == ["memlock=-1:-1"]
    assert [all(limit in fix for limit in kept) for fix in first.lacks] == ([True] if kept else [])


def test_limits_that_cannot_be_known_stop_only_the_edition_that_needs_them():
    unreadable, unrendered = with_files(crio_file("50-theirs", "[not toml")), with_files()
    unrendered.delete("MachineConfig", "rendered-efa")
    for cluster, words in [(unreadable, "50-theirs cannot be read"), (unrendered, "has no rendered config yet")]:
        assert words in refusal(cluster.prepare, driver=HOST, tuning=ALLOWED)
        assert limits(cluster.prepare(1, driver=HOST, tuning=ALLOWED)) == ["memlock=-1:-1"]


def test_a_file_that_overrides_ours_and_another_pools_limits_are_warned_of():
    cluster = with_files(crio_file("99-zz"))
    other = cluster.add_pool("other", [crio_file("50-theirs", THEIRS)])
    other["spec"]["machineConfigSelector"] = {}
    tuning = ALLOWED | {"allowReboot": "efa,other"}
    overridden, dropped, _ = cluster.prepare(driver=HOST, tuning=tuning).plan.warnings
    assert "no effect in pool efa" in overridden and "pool other, and drops its nproc=9" in dropped


def test_a_move_to_edition_2_goes_through_the_usual_guards():
    cluster = with_files(crio_file("00-default"))
    cluster.up(1, tuning=ALLOWED)
    cluster.run_job("a")
    kept = cluster.prepare(1, tuning=LOCKED)
    assert (len(kept.lacks), kept.plan.warnings) == (2, ())

    message = refusal(cluster.prepare, tuning=LOCKED)
    assert all(words in message for words in ("allowReboot efa", "other default_ulimits", "ml/train on a"))
    assert "EFA driver" not in message
    assert cluster.prepare(tuning=ALLOWED, driver={"allowReload": True}).lacks == []
