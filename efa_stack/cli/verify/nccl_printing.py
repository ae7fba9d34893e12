"""The outcome of `efa-stack verify --nccl`, as text and as JSON."""

import json

import typer

from efa_stack.core import text
from efa_stack.core.objects import Json
from efa_stack.core.report import Severity
from efa_stack.efa.nccl_log import Fabric, GpuDirect
from efa_stack.efa.verify import traffic
from efa_stack.efa.verify.nccl import pods
from efa_stack.efa.verify.nccl.evidence import Witness
from efa_stack.efa.verify.nccl.verdict import Attempt, Verdict


def print_json(verdict: Verdict) -> None:
    notes = [problem for problem in verdict.problems if problem.severity is Severity.NOTE]
    faults = [problem for problem in verdict.problems if problem.severity is not Severity.NOTE]
    document = {
        "status": verdict.status,
        "nodes": {"efa": verdict.node_count, "passed": 2 if verdict.status == "Passed" else 0},
        "allReduce": _facts(verdict.attempt) if verdict.attempt else None,
        "problems": [problem.output(every_node=True) for problem in faults],
        "skipped": [problem.output(every_node=True) for problem in notes],
    }
    typer.echo(json.dumps(document, indent=2))


def print_text(verdict: Verdict) -> None:
    headline, *lines = _summary(_facts(verdict.attempt)) if verdict.attempt else ["no all-reduce ran"]
    colour = {"Passed": "green", "Failed": "red"}.get(verdict.status, "yellow")
    typer.secho(text.printable(f"{verdict.status}: {headline}"), fg=colour, bold=True)
    lines += [f"{'Skipped, ' if problem.severity is Severity.NOTE else ''}{problem}" for problem in verdict.problems]
    for line in lines:
        typer.echo(text.printable(line))


def _summary(facts: Json) -> list[str]:
    where = f"{facts['launcher']} and {facts['worker']}" + (f" in {facts['zone']}" if facts["zone"] else "")
    bandwidth = "not measured"
    if facts["bytes"] is not None:
        bandwidth = f"{facts['busGigabytesPerSecond']:g} GB/s at {facts['bytes'] / 2**20:g} MiB"
    return [
        f"all-reduce on {facts['gpus']} GPUs of {where}",
        f"Bus bandwidth  {bandwidth}",
        f"Transport      {facts['transport']}",
        f"GPUDirect      {facts['gpuDirect']}",
    ]


def _facts(attempt: Attempt) -> Json:
    evidence = attempt.evidence
    largest = evidence.table.largest if evidence else None
    return {
        "launcher": attempt.launcher.name,
        "worker": attempt.worker.name,
        "zone": traffic.zone(attempt.launcher),
        "gpus": 2 * pods.gpus_of(attempt.launcher),
        "bytes": largest.size if largest else None,
        "busGigabytesPerSecond": largest.bus_bandwidth if largest else None,
        "transport": evidence.transport if evidence else Fabric.UNKNOWN,
        "gpuDirect": evidence.gpu_direct if evidence else GpuDirect.UNKNOWN,
        "logs": [_of_log(witness) for witness in evidence.both] if evidence else [],
    }


def _of_log(witness: Witness) -> Json:
    reading = witness.reading
    return {
        "node": witness.node.name,
        "efaDevices": reading.nics.value,
        "transportLine": reading.transport.line,
        "gpuDirectLine": reading.gpu_direct.line,
    }
