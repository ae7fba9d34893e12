"""Who is tested with whom in the next round: first the untested, then the suspects against nodes that passed."""

import collections
import itertools
from collections.abc import Iterator, Sequence

from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem
from efa_stack.efa.verify import evidence, traffic
from efa_stack.efa.verify.evidence import Evidence
from efa_stack.efa.verify.traffic import Pair

PAIRS_AT_ONCE = 32
"""A guess at how many pulls of one large image a registry bears."""
MOST_TRIES = 2 * evidence.TRIES
"""Of one suspect. It may have spent the first on other suspects."""
MOST_TURNS = 12
"""Of one witness. Where few nodes pass, the rounds would otherwise grow with the number of suspects."""
_CONTROLS = 2
_FEW_NODES = 20
"""Of one type. Where half of twenty are slow, the chance that each pair has one is 0.6%. With four it is 67%."""

_Request = tuple[Node, Sequence[Node]]
"""A node that needs a test, and the partners that will do, the best first."""


def next_round(selection: traffic.Selection, results: Sequence[traffic.Result]) -> list[Pair]:
    """Return pairs that share no node, or none when the test is over."""
    most = PAIRS_AT_ONCE if selection.every or not all(result.skipped for result in results) else 1
    pairs: list[Pair] = []
    taken: set[str] = set()
    for node, partners in _Needs(Evidence(selection, results), taken).requests():
        partner = next((partner for partner in partners if partner.name not in taken), None)
        if partner and node.name not in taken:
            pairs.append(Pair(node, partner))
            taken.update(pairs[-1].names)
        if len(pairs) == most:
            break
    return pairs


class _Needs:
    def __init__(self, known: Evidence, taken: set[str]) -> None:
        """`taken` grows as the requests are met."""
        self._known, self._taken = known, taken
        gone = {problem.nodes[0] for problem in known.own_problems}
        self._usable = {name: node for name, node in known.nodes.items() if name not in gone}
        self._subjects = {node.name for node in known.selection.subjects(known.results)}
        self._zones = collections.defaultdict(list)
        for node in self._usable.values():
            if node.name not in known.blind:
                self._zones[traffic.zone(node)].append(node)

    def requests(self) -> Iterator[_Request]:
        known = self._known
        untested = [node for name, node in self._usable.items() if name in self._subjects]
        for node in untested:
            if node.name not in self._taken and not known.has_met_its_like(node.name):
                yield node, self._first_partners(node)
        # Those with the fewest tries are the likeliest to be cleared, and then serve as witnesses.
        for node in sorted(self._usable.values(), key=self._tries):
            if node.name in self._taken or self._tries(node) >= MOST_TRIES:
                continue
            if node.name in known.suspects:
                yield node, self._partners_of_suspect(node)
            elif node.name in known.passed and node.name not in known.brisk:
                yield node, self._pacemakers(node)
        yield from self._repeats()
        yield from self._controls()
        yield from self._cross_checks()

    def _first_partners(self, node: Node) -> list[Node]:
        known = self._known
        peers = _nearest(node, self._peers(node))
        if node.name in known.tested:
            peers = [peer for peer in peers if Pair(node, peer).is_alike]
        # The odd one out gets a partner that has passed, so that a failure is its own.
        return sorted(
            peers,
            key=lambda peer: (peer.name not in self._subjects, peer.name in known.tested, peer.name in known.suspects),
        )

    def _partners_of_suspect(self, node: Node) -> list[Node]:
        known = self._known
        if all(map(known.is_accused, known.bad_ends_of(node.name))):
            return []
        met, has_tries_left = known.partners[node.name], self._tries(node) < evidence.TRIES
        witnesses = self._witnesses(node)
        if unmet := [peer for peer in witnesses if peer.name not in met]:
            return unmet if has_tries_left or Pair(node, unmet[0]).shares_place else []
        if not has_tries_left:
            return []
        return witnesses or self._fellow_suspects(node)

    def _fellow_suspects(self, node: Node) -> list[Node]:
        """With no node that passed, new pairs may find one. Only a subject draws in further nodes."""
        known = self._known
        if node.name not in self._subjects or node.name in known.blind:
            return []
        met = known.partners[node.name]
        peers = [peer for peer in self._peers(node) if self._tries(peer) < evidence.TRIES]
        if unmet := [peer for peer in peers if peer.name not in met]:
            return sorted(_nearest(node, unmet), key=self._tries)
        # The same two again tell nothing of who is at fault, but they tell noise from a slow pair.
        readings = [reading for end in known.bad_ends_of(node.name) for reading in known.readings_of(end)]
        return [] if any(isinstance(reading.outcome, Problem) for reading in readings) else peers

    def _pacemakers(self, node: Node) -> list[Node]:
        brisk = self._known.brisk
        if brisk.intersection(self._known.partners[node.name]):
            return []
        return [peer for peer in self._witnesses(node) if peer.name in brisk and Pair(node, peer).is_alike]

    def _repeats(self) -> Iterator[_Request]:
        """A pair that failed though both its nodes pass with others shows whether that was noise or its path."""
        for pair, _ in self._known.disputes:
            is_new = len(self._known.turns_of_pair[frozenset(pair.names)]) == 1
            if is_new and all(name in self._usable for name in pair.names):
                yield pair.server, [pair.client]

    def _controls(self) -> Iterator[_Request]:
        known = self._known
        waiting = {}
        for name in sorted(known.suspects):
            for end in filter(known.is_accused, known.bad_ends_of(name)):
                if not known.is_guilty(end) and len(list(known.controls_for(end))) < _CONTROLS:
                    waiting[traffic.place(known.nodes[name])] = known.nodes[name]
        for node in waiting.values():
            likes = [peer for peer in self._peers(node) if peer.name in known.passed and Pair(node, peer).shares_place]
            idle = sorted((peer for peer in likes if peer.name not in self._taken), key=self._merit)
            if idle:
                yield idle[0], idle[1:]

    def _cross_checks(self) -> Iterator[_Request]:
        """If each pair has one slow end, all look alike. Two such pairs hold two fast nodes, so all four meet."""
        known = self._known
        by_place = collections.defaultdict(list)
        for name, node in self._usable.items():
            if name in self._subjects and name in known.passed and name not in known.blind:
                by_place[traffic.place(node)].append(node)
        for members in by_place.values():
            instance_type, four = members[0].instance_type, members[:4]
            if known.standards.of_type(instance_type).median and known.measured[instance_type] < _FEW_NODES:
                for node, peer in itertools.combinations(four, 2):
                    if frozenset([node.name, peer.name]) not in known.turns_of_pair:
                        yield node, [peer]

    def _witnesses(self, node: Node) -> list[Node]:
        passed = _nearest(node, [peer for peer in self._peers(node) if peer.name in self._known.passed])
        return sorted((peer for peer in passed if self._tries(peer) < MOST_TURNS), key=self._merit)

    def _merit(self, node: Node) -> tuple[bool, int]:
        return node.name not in self._known.brisk, self._tries(node)

    def _peers(self, node: Node) -> list[Node]:
        """Jobs run on one instance type, so another type is a partner only for a node that has no like."""
        others = [peer for peer in self._zones[traffic.zone(node)] if peer is not node]
        instance_type = node.instance_type
        return [peer for peer in others if peer.instance_type == instance_type] or others

    def _tries(self, node: Node) -> int:
        return len(self._known.partners[node.name])


def _nearest(node: Node, peers: list[Node]) -> list[Node]:
    place = traffic.place(node)
    return [peer for peer in peers if traffic.place(peer) == place] or peers
