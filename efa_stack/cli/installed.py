"""The components on a cluster, as their records describe them."""

import dataclasses

from efa_stack import catalog
from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import commands, errors, frozen, manifests, objects, redaction, report, rights
from efa_stack.core.causes import Shared
from efa_stack.core.record import Record
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight.definition import Look


@frozen.dataclass
class Diagnosed:
    key: str
    owner: str
    report: Report


def components(reader: Reader) -> list[tuple[str, Record, ComponentSettings | None]]:
    """Return the key, record and settings of each component on the cluster, once the user may read all of it."""
    errors.refuse(rights.missing(reader.context, reader.denied(rights.to(objects.CONFIG_MAPS, "list"))))
    oldest = {record.component: record for record in reversed(lookups.records(reader))}
    recorded = [
        (key, oldest[key], oldest[key].content.load(catalog.settings_model(key)))
        for key in catalog.KEYS
        if key in oldest
    ]
    needed: list[rights.Right] = []
    for key, _, settings in recorded:
        if settings:
            needed += rights.of_every_component(settings.namespace)
            needed += catalog.definition(key).needs(settings, reader.platform)
    reads = [right for right in needed if right.verb in ("get", "list")]
    errors.refuse(rights.missing(reader.context, reader.denied(reads)))
    return recorded


def diagnose(reader: Reader) -> list[Diagnosed]:
    return [
        Diagnosed(key, record.owner, _pasteable(redaction.of_report(_report(reader, record, settings)), reader))
        for key, record, settings in components(reader)
    ]


def unreadable(record: Record) -> Problem:
    detail = f"the settings in ConfigMap {record.path} cannot be read"
    return Problem(Shared.RECORD_UNREADABLE, Severity.FATAL, detail, "Run `pulumi up`, which writes them again.")


def _report(reader: Reader, record: Record, settings: ComponentSettings | None) -> Report:
    if settings is None:
        return report.held("its settings are unknown", unreadable(record))
    look = Look(detailed=True, partial=record.content.partial, edition=record.content.edition)
    verdict = catalog.definition(record.component).observe(reader.cached(), settings, look)
    if not (unapplied := _unapplied(reader, record)):
        return verdict
    outlook = max(verdict.outlook, Severity.STUCK)
    problems = report.grouped([*unapplied, *verdict.problems])
    return dataclasses.replace(verdict, status=Status.PENDING, outlook=outlook, problems=problems)


def _unapplied(reader: Reader, record: Record) -> list[Problem]:
    """The record is written first, so a run that fails leaves it ahead of the objects."""
    problems = []
    for path, old in record.content.replacing.items():
        namespace, _, name = path.partition("/")
        daemon_set = (
            reader.get(objects.DAEMON_SETS, name, namespace) if namespace == record.namespace and name else None
        )
        if daemon_set and manifests.pod_annotation(daemon_set, manifests.TEMPLATE_HASH) == old:
            detail = f"DaemonSet {path} is still as it was before the last change of settings"
            remedy = (
                "Unless a run is under way, the last one did not write it or it was undone. Run `pulumi up --refresh`."
            )
            problems.append(Problem(Shared.NOT_APPLIED, Severity.STUCK, detail, remedy))
    return problems


def _pasteable(verdict: Report, reader: Reader) -> Report:
    return dataclasses.replace(verdict, problems=tuple(pasteable(problem, reader) for problem in verdict.problems))


def pasteable(problem: Problem, reader: Reader) -> Problem:
    destination = commands.Destination(reader.context, reader.kubeconfig)
    return dataclasses.replace(problem, remedy=destination.complete(problem.remedy))
