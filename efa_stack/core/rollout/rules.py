"""The four NodeFeatureRules of a rollout. They are a stored format, which the manual describes.

NFD applies rules in the order of their names, a label's last value wins, and a rule sees the `vars` of earlier ones
(kubernetes-sigs/node-feature-discovery v0.19, pkg/nfd-master/nfd-master.go). Pulumi writes an object once a run, so
each step of a wave has a rule of its own. `Close` and `Park` hold only until `Moves` has their wave's number, so one
write both reassigns a wave's nodes and releases them.
"""

import collections
import dataclasses
from collections.abc import Collection, Mapping

from efa_stack.core import frozen, objects
from efa_stack.core.objects import Json, dig
from efa_stack.core.rollout.keys import ASSIGN, CLOSE, MOVE, PARK
from efa_stack.core.rollout.labels import OPEN, Labels, closed_by, parked_by

_NAME = ("system.name", "nodename")
_TYPE = ("system.dmiid", "product_name")
_EARLIER = "rule.matched"


@frozen.dataclass
class Assignment:
    """What a node runs. `pins` has the nodes that existed when it was written, so a new default moves none of them."""

    default: str
    by_type: Mapping[str, str] = dataclasses.field(default_factory=dict)
    pins: Mapping[str, str] = dataclasses.field(default_factory=dict)
    proven: int = 0
    """The last wave whose nodes were seen to work."""

    @classmethod
    def parse(cls, rule: Json | None, labels: Labels) -> "Assignment | None":
        if not (default := dig(_named(rule, "default"), "labels", labels.revision)):
            return None
        return cls(default, _revisions(rule, labels, _TYPE), _revisions(rule, labels, _NAME), _wave(rule))

    @property
    def for_new_nodes(self) -> set[str]:
        return {self.default, *self.by_type.values()}

    def entries(self, labels: Labels) -> list[Json]:
        default = {"name": "default", "labels": labels.of(self.default), "matchFeatures": list(labels.hardware)}
        exceptions = [*_assigning(labels, _TYPE, self.by_type), *_assigning(labels, _NAME, self.pins)]
        return [_stamp(self.proven, f"{labels.stem}.proven"), default, *exceptions]


@frozen.dataclass
class Moves:
    """Where waves have taken nodes, and the last wave that was released."""

    wave: int = 0
    pins: Mapping[str, str] = dataclasses.field(default_factory=dict)
    on_trial: frozenset[str] = frozenset()
    """The nodes that worked before they moved, and so must work before any other does."""
    unloading: frozenset[str] = frozenset()
    """The nodes that stay parked, as their driver has not unloaded. It would, under the next job that got there."""

    @classmethod
    def parse(cls, rule: Json | None, labels: Labels) -> "Moves":
        return cls(_wave(rule), _revisions(rule, labels, _NAME), _nodes(rule, "on-trial"), _nodes(rule, "unloading"))

    def entries(self, labels: Labels) -> list[Json]:
        parked = {labels.driver: parked_by(self.wave), labels.plugin: closed_by(self.wave)}
        return [
            _stamp(self.wave, f"{labels.stem}.released"),
            *_assigning(labels, _NAME, self.pins),
            *_on(self.on_trial, "on-trial", {"vars": {f"{labels.stem}.on-trial": "true"}}),
            *_on(self.unloading, "unloading", {"labels": parked}),
        ]


@frozen.dataclass
class Close:
    """Takes the plugin from a wave's nodes, so that no job can start there."""

    wave: int = 0
    nodes: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, rule: Json | None) -> "Close":
        return cls(_wave(rule), _nodes(rule, "close"))

    def entries(self, labels: Labels) -> list[Json]:
        closing = _on(
            self.nodes, "close", {"labels": {labels.plugin: closed_by(self.wave)}}, _until_released(labels, self.wave)
        )
        return [_stamp(self.wave, f"{labels.stem}.closing"), *closing]


@frozen.dataclass
class Park:
    """Takes the driver from the closed nodes that stayed idle, and gives the plugin back to the others."""

    wave: int = 0
    nodes: frozenset[str] = frozenset()
    reopened: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, rule: Json | None) -> "Park":
        return cls(_wave(rule), _nodes(rule, "park"), _nodes(rule, "reopen"))

    def entries(self, labels: Labels) -> list[Json]:
        in_this_wave = _term((_EARLIER, f"{labels.stem}.closing"), "In", [str(self.wave)])
        return [
            _stamp(self.wave, f"{labels.stem}.parking"),
            *_on(
                self.nodes,
                "park",
                {"labels": {labels.driver: parked_by(self.wave)}},
                _until_released(labels, self.wave),
            ),
            *_on(self.reopened, "reopen", {"labels": {labels.plugin: OPEN}}, in_this_wave),
        ]


@frozen.dataclass
class Rules:
    assignment: Assignment | None = None
    moves: Moves = dataclasses.field(default_factory=Moves)
    close: Close = dataclasses.field(default_factory=Close)
    park: Park = dataclasses.field(default_factory=Park)

    @classmethod
    def parse(cls, live: Mapping[str, Json | None], labels: Labels) -> "Rules":
        """`live` has the objects by their keys."""
        close, park = Close.parse(live[CLOSE]), Park.parse(live[PARK])
        # Without its rule no wave holds, and making that again must not close the last wave once more.
        moves = Moves.parse(live[MOVE], labels) if live[MOVE] else Moves(max(close.wave, park.wave))
        return cls(Assignment.parse(live[ASSIGN], labels), moves, close, park)

    @property
    def next_wave(self) -> int:
        return max(self.moves.wave, self.close.wave, self.park.wave) + 1

    @property
    def held(self) -> frozenset[str]:
        """The nodes that no wave has released. NFD may not have labelled them yet."""
        parked = self.park.nodes if self.park.wave > self.moves.wave else frozenset()
        closed = self.close.nodes if self.close.wave > self.moves.wave else frozenset()
        return (
            self.moves.unloading
            | parked
            | (closed - self.park.reopened if self.park.wave == self.close.wave else closed)
        )

    @property
    def on_trial(self) -> frozenset[str]:
        return frozenset() if self.assignment and self.assignment.proven >= self.moves.wave else self.moves.on_trial

    def pin(self, node: str) -> str | None:
        return self.moves.pins.get(node) or (self.assignment.pins.get(node) if self.assignment else None)

    def entries(self, key: str, labels: Labels) -> list[Json]:
        rule = {ASSIGN: self.assignment, MOVE: self.moves, CLOSE: self.close, PARK: self.park}[key]
        assert rule
        return rule.entries(labels)


def _stamp(wave: int, variable: str) -> Json:
    return {"name": "wave", "vars": {variable: str(wave)}}


def _until_released(labels: Labels, wave: int) -> Json:
    return _term((_EARLIER, f"{labels.stem}.released"), "Lt", [str(wave)])


def _term(attribute: tuple[str, str], operator: str, values: Collection[str]) -> Json:
    feature, name = attribute
    return {"feature": feature, "matchExpressions": {name: {"op": operator, "value": sorted(values)}}}


def _on(nodes: Collection[str], name: str, gives: Json, *conditions: Json) -> list[Json]:
    """NFD rejects an `In` with no values (OpenShift's NFD 4.22, pkg/apis/nfd/nodefeaturerule/expression.go)."""
    terms = [*conditions, _term(_NAME, "In", nodes)]
    return [{"name": name, **gives, "matchFeatures": terms}] if nodes else []


def _assigning(labels: Labels, attribute: tuple[str, str], revisions: Mapping[str, str]) -> list[Json]:
    by_revision: dict[str, list[str]] = collections.defaultdict(list)
    for value, revision in revisions.items():
        by_revision[revision].append(value)
    return [
        {
            "name": f"{revision}-by-{attribute[1]}",
            "labels": labels.of(revision),
            "matchFeatures": [*labels.hardware, _term(attribute, "In", values)],
        }
        for revision, values in sorted(by_revision.items())
    ]


def _entries(rule: Json | None) -> list[Json]:
    return list(objects.dig(rule, "spec", "rules", default=[]))


def _named(rule: Json | None, name: str) -> Json | None:
    return next((entry for entry in _entries(rule) if entry.get("name") == name), None)


def _nodes(rule: Json | None, entry: str) -> frozenset[str]:
    return frozenset(_values(_named(rule, entry), _NAME))


def _wave(rule: Json | None) -> int:
    number = next(iter(dig(_named(rule, "wave"), "vars", default={}).values()), "")
    return int(number) if number.isdecimal() else 0


def _values(entry: Json | None, attribute: tuple[str, str]) -> list[str]:
    feature, name = attribute
    terms = [term for term in dig(entry, "matchFeatures", default=[]) if term.get("feature") == feature]
    return list(dig(terms[0], "matchExpressions", name, "value", default=[])) if terms else []


def _revisions(rule: Json | None, labels: Labels, attribute: tuple[str, str]) -> dict[str, str]:
    revisions: dict[str, str] = {}
    for entry in _entries(rule):
        if revision := dig(entry, "labels", labels.revision):
            revisions |= dict.fromkeys(_values(entry, attribute), revision)
    return revisions
