"""Which policy wins a card, and when a spec is written."""

import pytest
from hypothesis import given, settings, strategies

from efa_stack.fec import matching
from tests.unit.fec.worlds import (
    FIRST,
    SECOND,
    acc100,
    acc200,
    applied,
    assigned,
    card,
    config,
    inventory,
    n3000,
    node,
    parse,
    policy,
)


def winners(assignment):
    return [winner.name for winner in assignment.winners.values()]


def test_a_winner_is_written_whole_with_the_queue_size_that_the_daemon_needs():
    function = policy(queues=acc100(maxQueueSize=1024))["physicalFunction"]
    assert assigned(parse(policy())).spec == {
        "physicalFunctions": [{"pciAddress": FIRST, **function}],
        "drainSkip": True,
    }


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ({}, True),
        ({"vendorID": "8086", "deviceID": "0d5c", "pciAddress": FIRST, "maxVirtualFunctions": 16}, True),
        ({"maxVirtualFunctions": 0, "deviceID": ""}, True),
        ({"vendorID": "1172"}, False),
        ({"vendorID": "8086", "deviceID": "57c0"}, False),
        ({"pciAddress": SECOND}, False),
        ({"maxVirtualFunctions": 8}, False),
        ({"driver": "vfio-pci"}, False),
    ],
)
def test_every_given_field_of_the_selector_must_be_equal(selector, matches):
    assert bool(assigned(parse(policy(acceleratorSelector=selector))).winners) == matches


def test_only_selected_nodes_with_cards_are_assigned():
    labels = {"site": "x"}
    nodes = [node("a", labels | {"du": ""}), node("b", labels), node("c"), node("new", labels), node("bare", labels)]
    configs = [config("a"), config("b"), config("c"), config("unlabelled"), config("bare", cards=[])]
    assignments = matching.assign(
        parse(policy(nodeSelector={"du": ""}), nodeSelector=labels), inventory(*configs, nodes=nodes)
    )
    assert {assignment.node.name: winners(assignment) for assignment in assignments} == {"a": ["p"], "b": []}


@settings(derandomize=True, max_examples=30, deadline=None)
@given(strategies.lists(strategies.integers(-2, 2), min_size=1, max_size=5))
def test_the_highest_priority_wins_and_then_the_later(priorities):
    assignment = assigned(parse(*(policy(f"p{at}", priority=priority) for at, priority in enumerate(priorities))))
    best = [at for at, priority in enumerate(priorities) if priority == max(priorities)]
    assert winners(assignment) == [f"p{best[-1]}"]
    assert bool(assignment.ties) == (len(best) > 1)


def test_items_are_sorted_by_address():
    functions = assigned(parse(policy()), card(SECOND), card(FIRST)).spec["physicalFunctions"]
    assert [function["pciAddress"] for function in functions] == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("first", "second", "skips"), [(False, False, False), (False, True, True), (False, None, True)]
)
def test_the_drain_is_skipped_if_any_winner_says_so(first, second, skips):
    policies = [
        policy("loser", priority=-1, drainSkip=True),
        policy("first", acceleratorSelector={"pciAddress": FIRST}, drainSkip=first),
        policy("second", acceleratorSelector={"pciAddress": SECOND}, drainSkip=second),
    ]
    assert assigned(parse(*policies), card(FIRST), card(SECOND)).spec["drainSkip"] is skips


@pytest.mark.parametrize("skips", [True, False])
def test_a_node_that_loses_its_policy_is_emptied_and_keeps_drain_skip(skips):
    [assignment] = matching.assign(parse(), inventory(applied(parse(policy(drainSkip=skips)))))
    assert (assignment.needs_write, assignment.spec) == (True, {"physicalFunctions": [], "drainSkip": skips})


def test_an_untouched_node_without_winners_is_not_written():
    assert not assigned(parse()).needs_write


def test_a_spec_that_is_only_spelt_differently_is_not_written():
    cards = [card(FIRST, "57c0"), card(SECOND, "57c0")]
    theirs = policy(queues=acc200(maxQueueSize=1024, fftLut={"fftUrl": "", "fftChecksum": ""}))["physicalFunction"]
    live = inventory(
        config(cards=cards, spec={"physicalFunctions": [theirs | {"pciAddress": at} for at in (SECOND, FIRST)]})
    )
    [same] = matching.assign(parse(policy(queues=acc200(pfMode=False), drainSkip=False)), live)
    [other] = matching.assign(parse(policy(queues=acc200(1), vfs=1, drainSkip=False)), live)
    assert (same.needs_write, other.needs_write) == (False, True)


@pytest.mark.parametrize(
    ("chosen", "device", "words"),
    [
        (policy(), "57c0", "has bbDevConfig.acc100, and the ACC200"),
        (policy(), "0b32", "cannot configure"),
        (policy(queues=n3000()), "5052", "has networkType FPGA_5GNR"),
        (policy(queues=n3000(), vfs=17), "0d8f", "asks for 17 VFs"),
    ],
)
def test_a_policy_that_does_not_suit_the_card_is_not_written(chosen, device, words):
    assignment = assigned(parse(chosen), card(device=device))
    [misfit] = assignment.misfits
    assert words in misfit
    assert not assignment.needs_write


@pytest.mark.parametrize("skips", [True, False])
def test_a_lone_node_must_skip_the_drain(skips):
    [assignment] = matching.assign(parse(policy(drainSkip=skips)), inventory(config(), single_node=True))
    assert assignment.needs_write is skips
