"""`efa-stack import`: an `EfaDriver` as stack config, and the commands for its hand-over. It changes nothing."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from efa_stack import config
from efa_stack.cli import common
from efa_stack.cli import project as pulumi_project
from efa_stack.cluster import kubeconfig_files
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects
from efa_stack.core.objects import Json
from efa_stack.efa.driver import kmm
from efa_stack.efa.migrate import dumps, migration
from efa_stack.efa.state import EFA_DRIVERS


def migrate(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="A saved EfaDriver in YAML or JSON, or -. Default: the cluster's."),
    ] = None,
    stack: Annotated[
        str | None, typer.Option("--stack", "-s", help="The stack that takes over. Default: the selected stack.")
    ] = None,
    context: Annotated[str | None, typer.Option(help="The kubeconfig context. Default: the stack's.")] = None,
    kubeconfig: common.Kubeconfig = None,
    project: Annotated[str | None, typer.Option(help="The Pulumi project. Default: the name in Pulumi.yaml.")] = None,
    operator_namespace: Annotated[str | None, typer.Option(help="Default: found on the cluster.")] = None,
    name: Annotated[str | None, typer.Option(help="The EfaDriver to take, if there are several.")] = None,
    keep_driver: Annotated[
        bool, typer.Option("--keep-driver", help="Go on loading the operator's driver image, so that nothing reloads.")
    ] = False,
    script: Annotated[
        Path | None, typer.Option(help="Write the commands to this file, not to standard error.", dir_okay=False)
    ] = None,
) -> None:
    """Turn an EfaDriver of ocp-efa-operator into stack config, and print the commands that hand its objects over.

    The config goes to standard output and the commands to standard error. Nothing in the cluster is changed.
    """
    path = _absolute(kubeconfig_files.checked(kubeconfig, "--kubeconfig")) if kubeconfig else None
    if file is None:
        reader = common.connect(None if context else stack, context, kubeconfig)
        where, documents = f"context {reader.context}", _live_drivers(reader)
    else:
        where = "standard input" if file == "-" else file
        reader, documents = None, dumps.objects_in(_read(file, where), where)
    driver = migration.choose(documents, where, name)

    namespace = operator_namespace or migration.operator_namespace(driver, documents)
    if context and not reader and (keep_driver or not namespace):
        reader = Reader.connect(context, kubeconfig)
    if reader:
        documents = [*_live_objects(reader, driver), *documents]
    namespace = namespace or migration.operator_namespace(driver, documents)
    warnings = []
    if not namespace:
        namespace = migration.USUAL_NAMESPACE
        what = f"is not given, and the operator's DaemonSet was not found, so {namespace} is assumed"
        warnings.append(errors.Fault("--operator-namespace", what, "`kubectl get daemonsets -A` shows the right one."))

    settings = migration.convert(driver, namespace)
    if keep_driver:
        settings["driver"] = migration.kept_driver(driver, documents)
    warnings += migration.obstacles(settings)
    destination = migration.Destination(project or _project_name(), stack, context, path)
    commands = migration.script(driver, namespace, destination)
    if script:
        _write(script, commands)
    typer.echo(migration.stack_file(settings, destination), nl=False)
    typer.echo(f"# Add the config to the stack, then run {script} with `sh`." if script else commands, err=True)
    # As comments, so that standard error stays a script.
    for line in "\n".join(f"warning: {warning}" for warning in warnings).splitlines():
        typer.echo(f"# {line}", err=True)


def _live_drivers(reader: Reader) -> list[Json]:
    return reader.items(EFA_DRIVERS, lambda raw: raw) if reader.serves(EFA_DRIVERS) else []


def _live_objects(reader: Reader, driver: migration.EfaDriver) -> list[Json]:
    labels = f"{migration.OPERATOR_LABEL}={driver.name}"
    plugins = reader.items(objects.DAEMON_SETS, lambda raw: raw | {"kind": "DaemonSet"}, labels=labels)
    module = reader.get(kmm.MODULES, driver.module_name, driver.spec.kmm_namespace)
    return [*plugins, module] if module else plugins


def _absolute(path: str) -> str:
    return str(Path(os.path.expanduser(path)).absolute())  # noqa: PTH111 (pathlib raises for an unknown user)


def _read(file: str, where: str) -> bytes:
    """Read no more than it takes to see that the input is too large."""
    if file == "-" and sys.stdin is None:
        raise errors.Refusal(errors.Fault(where, "is closed", "Pipe the EfaDriver in, or name a file."))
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
