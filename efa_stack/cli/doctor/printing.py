"""What `efa-stack doctor` prints. The text groups and cuts its lists to fit a screen, and the JSON has all."""

import collections
import dataclasses
import json
import math
import textwrap
from collections.abc import Iterator, Sequence

import yaml

from efa_stack.cli.doctor.checkup import Checkup, Readiness
from efa_stack.cli.doctor.needs import Needs
from efa_stack.core import errors, nodes, text
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.doctor.hosts import Host

MOST_GROUPS = 6
MOST_PLUGINS = 2
MOST_PROBLEMS = 4
MOST_NEEDS = 3
_NAMES_SHOWN = 2
_WIDEST_CELL = 44
_READY, _NOT_JUDGED = "Ready", "-"
_HEADLINES = {
    Readiness.READY: "Ready",
    Readiness.PENDING: "Not ready",
    Readiness.NO_DEVICES: "No devices",
    Readiness.UNKNOWN: "Unknown",
}


def as_json(checkup: Checkup) -> str:
    conclusion, needs = checkup.conclusion, checkup.needs
    document = {
        "context": checkup.context,
        "platform": _platform(checkup),
        "status": conclusion.verdict.value,
        "summary": conclusion.summary,
        "nodeCount": None if checkup.survey.nodes is None else len(checkup.survey.nodes),
        "nodes": [_node(checkup, host) for host in checkup.hosts],
        "plugins": [
            {"daemonSet": plugin.path, "installedBy": plugin.installer, "dra": plugin.is_dra, "image": plugin.image}
            for plugin in checkup.plugins
        ],
        "components": {
            entry.key: {"owner": entry.owner, "status": entry.report.status, "summary": entry.report.summary}
            for entry in checkup.components
        },
        "problems": [
            problem.output(every_node=True) | {"note": problem.severity is Severity.NOTE}
            for problem in conclusion.problems
        ],
        "needs": [dataclasses.asdict(need) for need in needs.items] if needs else [],
        "config": needs.config if needs else None,
        "unread": [{"what": entry.what, "reason": entry.reason, "remedy": entry.remedy} for entry in checkup.unread],
        "missingRights": _rights(checkup),
    }
    return json.dumps(document, indent=2)


def refusal_as_json(refusal: errors.Refusal) -> str:
    document = {
        "status": Readiness.UNKNOWN.value,
        "summary": "nothing could be read",
        "error": text.printable(str(refusal)),
    }
    return json.dumps(document, indent=2)


def _node(checkup: Checkup, host: Host) -> Json:
    state = checkup.conclusion.states.get(host.node.name)
    problem = state.problem if state else None
    driver = host.driver_title(checkup.survey)
    if state and host.is_module_loaded and (version := state.facts.get("driver")):
        driver = f"KMM, {version}"
    return {
        "name": host.node.name,
        "instanceType": host.node.instance_type,
        "zone": host.node.labels.get(nodes.ZONE, ""),
        "takes": host.takes,
        "attached": host.attached.count if host.attached else None,
        "offered": host.offered,
        "resources": host.resources,
        "driver": driver,
        "plugin": host.plugin_title(checkup.survey),
        "ready": problem is None if state else None,
    } | ({"cause": problem.cause, "detail": text.printable(problem.detail)} if problem else {})


def as_text(checkup: Checkup, columns: int) -> str:
    """`columns` is the width of the terminal, or 0 if there is none."""
    conclusion, listed = checkup.conclusion, checkup.survey.nodes
    size = "" if listed is None else f", {text.count(len(listed), 'node')}, of which {len(checkup.hosts)} can have EFA"
    caveat = ", though not everything could be read" if checkup.unread and conclusion.verdict is Readiness.READY else ""
    headlines = [
        f"Context {checkup.context}: {_platform(checkup)}{size}",
        f"{_HEADLINES[conclusion.verdict]}: {conclusion.summary}{caveat}",
    ]
    sections = [
        headlines,
        [*_table(checkup, columns), *_runners(checkup)],
        [*_problems(conclusion.problems), *_unread(checkup)],
        list(_needs(checkup.needs)) if checkup.needs else [],
    ]
    # Line by line, so that no label or message can add a line of its own.
    blocks = ["\n".join(text.printable(line.replace("\n", "\\n")) for line in lines) for lines in sections if lines]
    return "\n\n".join(blocks)


def _platform(checkup: Checkup) -> str:
    if not checkup.survey.platform.open_shift:
        return "Kubernetes"
    version = checkup.release.version if checkup.release else None
    return f"OpenShift {version[0]}.{version[1]}" if version else "OpenShift"


def _table(checkup: Checkup, columns: int) -> Iterator[str]:
    groups: collections.Counter[tuple[str, ...]] = collections.Counter()
    for host in checkup.hosts:
        facts = _node(checkup, host)
        state = facts.get("cause") or (_READY if facts["ready"] else _NOT_JUDGED)
        if state == _NOT_JUDGED and facts["attached"] == 0:
            state = EfaCause.NO_EFA_ATTACHED
        counts = ["?" if facts[key] is None else str(facts[key]) for key in ("takes", "attached")]
        offers = " ".join([str(host.offered), *host.resources])
        groups[host.node.instance_type or "?", *counts, offers, facts["driver"], facts["plugin"], state] += 1
    if not groups:
        return
    mildness = {_READY: 1, EfaCause.NO_EFA_ATTACHED: 2, _NOT_JUDGED: 3}
    ordered = sorted(groups, key=lambda cells: (mildness.get(cells[-1], 0), -groups[cells], cells))
    rows = [["NODES", "TYPE", "TAKES", "ATTACHED", "OFFERS", "DRIVER", "PLUGIN", "STATE"]]
    for cells in ordered[:MOST_GROUPS]:
        rows.append([str(groups[cells]), *(text.clip(cell, _WIDEST_CELL) for cell in cells)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    yield from _as_paragraphs(rows, columns) if 0 < columns < max(map(len, lines)) else lines
    if hidden := ordered[MOST_GROUPS:]:
        ready = sum(groups[cells] for cells in hidden if cells[-1] == _READY)
        yield f"and {sum(map(groups.__getitem__, hidden))} more, of which {ready} ready; --json has every node"


def _as_paragraphs(rows: Sequence[Sequence[str]], columns: int) -> Iterator[str]:
    """A terminal that wraps the rows of a table puts their cells under the wrong headings."""
    headings = rows[0][2:-1]
    for count, instance_type, *cells, state in rows[1:]:
        yield f"{count} {instance_type}: {state}"
        facts = ", ".join(f"{heading.lower()} {cell}" for heading, cell in zip(headings, cells, strict=True))
        yield from (f"  {line}" for line in textwrap.wrap(facts, max(columns - 2, 1), break_long_words=False))


def _runners(checkup: Checkup) -> Iterator[str]:
    lines = [plugin.describe() for plugin in checkup.plugins]
    yield from _cut(lines, MOST_PLUGINS)
    if components := checkup.components:
        owners = text.some(text.clip(entry.owner.rpartition("/")[0] or entry.owner) for entry in components)
        states = ", ".join(f"{entry.key} is {entry.report.status}" for entry in components)
        yield f"Stack {owners}: {states}. `efa-stack status` lists the nodes."


def _problems(problems: Sequence[Problem]) -> Iterator[str]:
    for problem in problems[:MOST_PROBLEMS]:
        where = ""
        if problem.nodes:
            where = f" on {text.count(len(problem.nodes), 'node')} ({text.some(problem.nodes, _NAMES_SHOWN)})"
        label = "Note: " if problem.severity is Severity.NOTE else ""
        yield f"{label}{problem.cause}{where}: {problem.detail}"
        yield f"    {problem.remedy}"
    if hidden := problems[MOST_PROBLEMS:]:
        yield f"Also {text.some(problem.cause for problem in hidden)}; --json has all"


def _unread(checkup: Checkup) -> Iterator[str]:
    if not checkup.unread:
        return
    yield f"Could not read: {text.some((entry.what for entry in checkup.unread), 8)}"
    if lacking := _rights(checkup):
        yield f"    Ask for the rights to {text.some(lacking, 8)}."
    for entry in [entry for entry in checkup.unread if not (entry.is_forbidden and lacking)][:1]:
        yield f"    For {entry.what}, {text.clip(entry.reason)}"
        if entry.remedy:
            yield f"    {entry.remedy}"


def _rights(checkup: Checkup) -> list[str]:
    return [f"{right.verb} {'.'.join(filter(None, [right.resource, right.group]))}" for right in checkup.denied]


def _needs(needs: Needs) -> Iterator[str]:
    yield "What efa-stack needs here:"
    yield from (f"  {line}" for line in _cut([f"{need.what}: {need.detail}" for need in needs.items], MOST_NEEDS))
    if needs.config:
        yield "Config to start from, in Pulumi.<stack>.yaml:"
        yield "  config:"
        for key, value in needs.config.items():
            in_a_list = yaml.safe_dump([value], default_flow_style=True, width=math.inf)
            yield f"    {key}: {in_a_list.strip()[1:-1]}"


def _cut(lines: Sequence[str], most: int) -> list[str]:
    hidden = len(lines) - most
    return [*lines[:most], f"and {hidden} more; --json has all"] if hidden > 1 else list(lines)
