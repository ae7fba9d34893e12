"""What `efa-stack status` makes of a node's GPU and EFA drivers together."""

import pytest

from efa_stack.cli import gpu_direct, installed, overview
from efa_stack.cluster import lookups
from efa_stack.core import report
from efa_stack.core.causes import Shared
from efa_stack.core.report import NodeState, Problem, Report, Severity, Status
from efa_stack.gpu.causes import GpuCause

GPU = {"instanceType": "p5.48xlarge", "kernel": "6.8.0-1021-aws", "driver": "595.91.07", "modules": "open"}
DOWN = Problem(Shared.POD_STARTING, Severity.WAITING, "", "")


def ready(*states, problems=()):
    return Report(Status.READY, "", problems, Severity.NOTE, states)


def efa(driver="3.3.0", problem=None):
    return ready(NodeState("a", problem, {"driver": driver}))


@pytest.mark.parametrize(
    ("facts", "beside", "route", "needs", "strictly"),
    [
        ({}, efa(), "DMA-BUF", "", Status.READY),
        ({"modules": "auto"}, efa("host"), "DMA-BUF", "", Status.READY),
        ({"modules": "auto", "driver": "535.261.03"}, efa(), "unknown", "", Status.READY),
        ({"modules": "", "driver": "host"}, efa(), "unknown", "", Status.READY),
        ({"modules": "proprietary"}, efa(), "no", "open kernel modules", Status.PENDING),
        ({"modules": "proprietary", "kernel": "5.14.0"}, efa(), "unknown", "open kernel modules", Status.READY),
        ({"kernel": "4.18.0-372"}, efa("host"), "unknown", "Linux 5.12", Status.READY),
        ({"kernel": "4.18.0-372", "peerMemory": "loaded"}, efa(), "peer memory", "", Status.READY),
        ({}, efa("1.14.2"), "no", "EFA driver 1.16", Status.PENDING),
        ({"modules": "proprietary", "instanceType": "g6.8xlarge"}, efa(), "not needed", "", Status.READY),
        ({}, efa(problem=DOWN), "not ready", "", Status.READY),
        ({}, ready(), "no EFA", "", Status.READY),
    ],
)
def test_a_node_has_a_route_or_is_told_what_it_lacks(facts, beside, route, needs, strictly):
    verdict = gpu_direct.checked(ready(NodeState("a", None, GPU | facts)), beside)
    assert verdict.nodes[0].columns["gpuDirect"] == route
    assert [(needs in note.detail, note.nodes) for note in verdict.problems] == ([(True, ("a",))] if needs else [])
    assert (verdict.status, report.strictly(verdict).status) == (Status.READY, strictly)


@pytest.mark.parametrize(
    ("cause", "route"), [(GpuCause.GPU_DIRECT_BROKEN, "no"), (GpuCause.GPU_DIRECT_UNAVAILABLE, "unknown")]
)
def test_a_driver_that_breaks_it_or_may_leaves_no_route(cause, route):
    note = Problem(cause, Severity.NOTE, "", "", ("a",))
    verdict = gpu_direct.checked(ready(NodeState("a", None, GPU), problems=(note,)), efa())
    assert verdict.nodes[0].facts["gpuDirect"] == route


def test_a_strict_status_fails_on_a_node_without_a_route(monkeypatch):
    gpu = ready(NodeState("a", None, GPU | {"modules": "proprietary"}))
    both = [installed.Diagnosed("efa", "", efa()), installed.Diagnosed("gpu", "", gpu)]
    monkeypatch.setattr(installed, "diagnose", lambda _: both)
    monkeypatch.setattr(lookups, "terminating_namespaces", lambda _: [])
    assert [overview.read(None, strict=strict).exit_code for strict in (False, True)] == [0, 1]
