"""`efa-stack explain`: why a pod has no EFA, or too little."""

import dataclasses
import functools
from typing import Annotated

import typer

from efa_stack.cli import common, installed, project
from efa_stack.cli.explain import printing
from efa_stack.cluster import current_context
from efa_stack.cluster.reader import Reader
from efa_stack.core import commands, errors
from efa_stack.core.report import Report
from efa_stack.efa.doctor import diagnosis as doctor_diagnosis
from efa_stack.efa.doctor import hosts, plugins
from efa_stack.efa.doctor import snapshot as doctor_snapshot
from efa_stack.efa.explain import diagnosis, snapshot, subject


def explain(
    what: Annotated[
        str,
        typer.Argument(
            metavar="NAMESPACE/NAME",
            help="A pod, or else a job. NAMESPACE/KIND/NAME says which: pod, job, jobset, pytorchjob, mpijob...",
        ),
    ],
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", help="The namespace, if the argument has none.")
    ] = None,
    stack: common.Stack = None,
    context: common.Context = None,
    kubeconfig: common.Kubeconfig = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every pod and node.")] = False,
) -> None:
    """Say why a pod or a job is Pending, has no EFA or has too little. It only reads.

    Outside a Pulumi project, it uses the kubeconfig's current context.

    Exits 0 when it finds no fault, 1 when it finds one, and 2 when the pod or job cannot be read.
    """
    asked = subject.parse(what, namespace)
    if not (stack or context or project.nearest()):
        context = current_context.of(kubeconfig)
    reader = common.connect(stack, context, kubeconfig)
    destination = commands.Destination(reader.context, reader.kubeconfig)

    try:
        observed = snapshot.Reads(reader).observed(asked, functools.partial(_diagnose_nodes, reader))
    except errors.Refusal as refusal:
        hint = subject.misreading(asked)
        faults = [
            dataclasses.replace(fault, remedy=hint or destination.complete(fault.remedy)) for fault in refusal.faults
        ]
        raise errors.Refusal(*faults) from None
    explanation = diagnosis.explain(observed)
    render = printing.as_json if as_json else printing.as_text
    typer.echo(render(explanation, destination))
    raise typer.Exit(common.EXIT_NOT_READY if explanation.has_fault else 0)


def _diagnose_nodes(reader: Reader, attempts: doctor_snapshot.Attempts) -> Report:
    """Return the diagnosis of `efa-stack status`, or that of `efa-stack doctor` where EFA is not ours."""
    for component in installed.diagnose(reader):
        if component.key == "efa":
            return component.report
    survey = doctor_snapshot.read(reader, is_ours=False)
    attempts.unread += survey.unread
    serving = plugins.of(survey)
    return doctor_diagnosis.diagnose(survey, serving, hosts.of(survey, serving))
