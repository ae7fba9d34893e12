"""When a look from before Pulumi's diffs may end an update."""

import types

import pytest

from efa_stack.core.report import Report, Status
from efa_stack.engine import head_start

EARLY, FRESH = Report(Status.READY, "early"), Report(Status.READY, "fresh")


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    stopped = types.SimpleNamespace(monotonic=lambda: 1000)
    monkeypatch.setattr(head_start, "time", stopped)
    return stopped


def begun(first=lambda: EARLY, **stored):
    looks = iter([first, lambda: FRESH])
    live = {key: {"metadata": {"resourceVersion": "95"}} for key in ("record", "plugin")}
    early = head_start.HeadStart(lambda: next(looks)(), live)
    early.begin().exception()
    for key, version in ({"record": "95"} | stored).items():
        early.note_stored(key, {"resourceVersion": version})
    return early


@pytest.mark.parametrize("version", ["95", "94", "96", "9", "100", None])
def test_it_counts_only_if_the_state_has_no_later_version_of_an_object(version):
    assert begun(plugin=version).in_an_update() is (EARLY if version in ("95", "94", "9") else FRESH)


def test_it_does_not_count_while_an_object_is_unaccounted_for():
    assert begun().in_an_update() is FRESH


def test_it_counts_once():
    early = begun(plugin="95")
    assert [early.in_an_update(), early.in_an_update()] == [EARLY, FRESH]


def test_it_does_not_count_after_a_wait():
    early = begun(plugin="95")
    early.note_wait()
    assert early.in_an_update() is FRESH


def test_it_does_not_count_after_a_minute_in_pulumis_queue(clock):
    early = begun(plugin="95")
    clock.monotonic = lambda: 1060
    assert early.in_an_update() is FRESH


@pytest.mark.parametrize("first", [lambda: Report(Status.PENDING, "early"), lambda: 1 / 0])
def test_only_a_pass_counts(first):
    assert begun(first, plugin="95").in_an_update() is FRESH
