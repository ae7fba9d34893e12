"""`efa-stack import`: what serves EFA now as stack config, and the commands for a hand-over. It changes nothing."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from efa_stack import config
from efa_stack.cli import common
from efa_stack.cli import project as pulumi_project
from efa_stack.cli.migrate import chart as migrate_chart
from efa_stack.cluster import kubeconfig_files, lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, kmm_apis, objects, text
from efa_stack.core.objects import Json
from efa_stack.efa.migrate import chart, dumps, gdrdrv, migration, printing
from efa_stack.efa.settings import KEY
from efa_stack.efa.state import EFA_DRIVERS


def migrate(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE]", help="A saved EfaDriver, Helm values or DaemonSet, or -. Default: the cluster's."
        ),
    ] = None,
    stack: Annotated[
        str | None, typer.Option("--stack", "-s", help="The stack that takes over. Default: the selected stack.")
    ] = None,
    context: Annotated[str | None, typer.Option(help="The kubeconfig context. Default: the stack's.")] = None,
    kubeconfig: common.Kubeconfig = None,
    project: Annotated[str | None, typer.Option(help="The Pulumi project. Default: the name in Pulumi.yaml.")] = None,
    operator_namespace: Annotated[str | None, typer.Option(help="Default: found on the cluster.")] = None,
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", help="That of AWS's plugin. Default: found on the cluster.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The EfaDriver, Helm release or DaemonSet to take, if there are several.")
    ] = None,
    keep_driver: Annotated[
        bool, typer.Option("--keep-driver", help="Keep the operator's driver image, so nothing reloads.")
    ] = False,
    script: Annotated[
        Path | None, typer.Option(help="Write the commands to this file instead.", dir_okay=False)
    ] = None,
) -> None:
    """Turn ocp-efa-operator's EfaDriver, or AWS's Helm chart, into stack config and hand-over commands.

    The config goes to standard output and the commands to standard error. It only reads.

    Exits 0 when both are written, and 2 when it can take nothing over.
    """
    path = _absolute(kubeconfig_files.checked(kubeconfig, "--kubeconfig")) if kubeconfig else None
    if file is None:
        reader = common.connect(None if context else stack, context, kubeconfig)
        where, documents = f"context {reader.context}", _live_drivers(reader)
    else:
        where = "standard input" if file == "-" else file
        reader, documents = None, dumps.objects_in(_read(file, where), where)
    destination = printing.NewStack(project or _project_name(), stack, context, path)

    imported = None
    if not (migration.has_driver(documents) or operator_namespace or keep_driver):
        choice = chart.Choice(where, name, namespace)
        if reader:
            imported = migrate_chart.from_cluster(reader, choice, destination)
        else:
            imported = migrate_chart.from_file(documents, choice, destination)
    if imported is None:
        driver = migration.choose(documents, where, name)
        namespace = operator_namespace or namespace or migration.operator_namespace(driver, documents)
        if context and not reader and (keep_driver or not namespace):
            reader = Reader.connect(context, kubeconfig)
        if reader:
            documents = [*_live_objects(reader, driver), *documents]
        imported = _from_operator(driver, documents, namespace, destination, keep_driver=keep_driver)

    if script:
        _write(script, imported.script)
    typer.echo(printing.stack_file(imported.config, destination), nl=False)
    typer.echo(f"# Add the config to the stack, then run {script} with `sh`." if script else imported.script, err=True)
    # As comments, so that standard error stays a script.
    warnings = "\n".join(f"warning: {warning}" for warning in imported.warnings)
    for line in [*imported.advice.splitlines(), *warnings.splitlines()]:
        typer.echo(f"# {text.printable(line)}", err=True)


def _from_operator(
    driver: migration.EfaDriver,
    documents: list[Json],
    namespace: str | None,
    destination: printing.NewStack,
    *,
    keep_driver: bool,
) -> printing.Imported:
    namespace = namespace or migration.operator_namespace(driver, documents)
    warnings = []
    if not namespace:
        namespace = migration.USUAL_NAMESPACE
        what = f"is not given, and the operator's DaemonSet was not found, so {namespace} is assumed"
        warnings.append(errors.Fault("--operator-namespace", what, "`kubectl get daemonsets -A` shows the right one."))

    settings = migration.convert(driver, namespace)
    if keep_driver:
        settings["driver"] = migration.kept_driver(driver, documents)
    warnings += [*migration.obstacles(settings), *gdrdrv.warnings(documents)]
    return printing.Imported({KEY: settings}, migration.script(driver, namespace, destination), warnings)


def _live_drivers(reader: Reader) -> list[Json]:
    return reader.items(EFA_DRIVERS, lambda raw: raw) if reader.serves(EFA_DRIVERS) else []


def _live_objects(reader: Reader, driver: migration.EfaDriver) -> list[Json]:
    labels = f"{migration.OPERATOR_LABEL}={driver.name}"
    plugins = reader.items(objects.DAEMON_SETS, lambda raw: raw | {"kind": "DaemonSet"}, labels=labels)
    module = reader.get(kmm_apis.MODULES, driver.module_name, driver.spec.kmm_namespace)
    kind = {"kind": gdrdrv.DRIVERS.kind}
    served = reader.serves(gdrdrv.DRIVERS)
    others = lookups.if_permitted(lambda: reader.items(gdrdrv.DRIVERS, lambda raw: raw | kind)) if served else None
    return [*plugins, *([module] if module else []), *(others or [])]


def _absolute(path: str) -> str:
    return str(Path(os.path.expanduser(path)).absolute())  # noqa: PTH111 (pathlib raises for an unknown user)


def _read(file: str, where: str) -> bytes:
    """Read no more than it takes to see that the input is too large."""
    if file == "-" and sys.stdin is None:
        raise errors.Refusal(errors.Fault(where, "is closed", "Pipe the EfaDriver or the values in, or name a file."))
    try:
        if file == "-":
            return sys.stdin.buffer.read(dumps.MAX_BYTES + 1)
        with Path(file).open("rb") as stream:
            return stream.read(dumps.MAX_BYTES + 1)
    except OSError as error:
        raise errors.Refusal(errors.Fault(where, f"cannot be read: {error.strerror}")) from None


def _write(path: Path, content: str) -> None:
    try:
        path.write_text(content, encoding="utf-8")
    except OSError as error:
        raise errors.Refusal(errors.Fault("--script", f"{path} cannot be written: {error.strerror}")) from None


def _project_name() -> str:
    nearest = pulumi_project.nearest()
    return nearest.name if nearest else config.NAMESPACE
