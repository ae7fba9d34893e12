"""Whole traffic tests on a simulated fleet: who is named, who is proven faulty, and in how many rounds."""

import dataclasses
import itertools
import math
import random

import hypothesis
import pytest
from hypothesis import strategies

from efa_stack.core import nodes
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import labels
from efa_stack.efa.verify import pairing, traffic, verdict
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.devices import Device, DevicePair, DeviceSurvey
from efa_stack.efa.verify.symptoms import Measurement
from tests.unit.efa.test_traffic import RUN, causes, node

SPEEDS = {"p5": 10_000, "p4d": 5_000}
DEAD, SLOW = 0, 0.7


@dataclasses.dataclass
class Fleet:
    """`health` is a share of the usual speed, by node or by (node, device). A pair is as slow as its slower end."""

    found: list
    health: dict = dataclasses.field(default_factory=dict)
    seed: int = 0
    noise: float = 0
    """The chance that one result is bad for no reason."""
    mishap: object = None
    """Called with the round's number and the pair's names. What it returns takes the place of their result."""

    def test(self, *, every=True, all_devices=False, min_bandwidth=0, wave=None, named=()):
        self.chance, self.rounds, results = random.Random(self.seed), [], []
        selection = traffic.select(self.found, [], RUN, named=named, every=every)
        selection = traffic.select_wave(self.found, [], RUN, wave) if wave else selection
        selection = traffic.with_each_device(selection, RUN) if all_devices else selection
        selection = dataclasses.replace(selection, min_bandwidth=min_bandwidth)
        while pairs := pairing.next_round(selection, results):
            self.rounds.append([pair.names for pair in pairs])
            assert len(self.rounds) < 100 and len(set(sum(self.rounds[-1], ()))) == 2 * len(pairs)
            for pair in pairs:
                assert traffic.zone(pair.server) == traffic.zone(pair.client)
                mishap = self.mishap and self.mishap(len(self.rounds), pair.names)
                outcome = self._survey(pair, selection) if all_devices else self._exchange(pair, 0, 0)
                results.append(traffic.Result(pair, mishap or outcome))
        return verdict.reach(selection, results)

    def _survey(self, pair, selection):
        counts = [selection.devices[name] for name in pair.names]
        steps = [[step % count for count in counts] for step in range(max(counts))]
        return DeviceSurvey(
            [DevicePair(*(Device(f"dev{at}") for at in step), self._exchange(pair, *step)) for step in steps]
        )

    def _exchange(self, pair, *positions):
        speed = min(
            SPEEDS.get(end.instance_type, 1) * self.health.get((end.name, position), self.health.get(end.name, 1))
            for end, position in zip((pair.server, pair.client), positions, strict=True)
        )
        if self.chance.random() < self.noise:
            speed *= self.chance.choice([DEAD, 0.5])
        return Measurement(speed * self.chance.uniform(0.96, 1.04), 100) if speed else unanswered(pair.names)


def unanswered(names):
    return Problem(TrafficCause.SECURITY_GROUP, Severity.FATAL, "Unresponsive receiver", "", names)


def of_one(cause, name, severity=Severity.FATAL):
    return Problem(cause, severity, "", "", (name,))


def many(count):
    return [node(f"n{number:03}") for number in range(count)]


def lettered(letters, **more):
    return [node(name, **more) for name in letters]


def faulty(outcome):
    return {finding.node for finding in outcome.faulty}


def suspects(outcome):
    return {finding.node for finding in outcome.suspects}


def some_of(found, count, seed):
    return {member.name for member in random.Random(seed).sample(found, count)}


def rounds_for_one_pass(found):
    return math.ceil(len(found) / 2 / pairing.PAIRS_AT_ONCE)


@pytest.mark.parametrize(("size", "seeds"), [(20, 50), (200, 50), (1000, 1)])
def test_exactly_the_three_slow_nodes_are_named_in_a_few_more_rounds_than_one_pass_takes(size, seeds):
    members = many(size)
    for seed in range(seeds):
        slow = some_of(members, 3, seed)
        fleet = Fleet(members, dict.fromkeys(slow, SLOW), seed)
        outcome = fleet.test()
        assert (faulty(outcome), causes(outcome), len(outcome.passed)) == (slow, {"Slow": (*sorted(slow),)}, size - 3)
        assert len(fleet.rounds) <= rounds_for_one_pass(members) + 3, seed


def test_noise_that_does_not_repeat_blames_no_node():
    members = many(200)
    for seed in range(20):
        slow = some_of(members, 3, seed)
        outcome = Fleet(members, dict.fromkeys(slow, SLOW), seed, noise=0.02).test()
        assert (faulty(outcome), suspects(outcome)) == (slow, set()), seed


def test_a_failure_that_does_not_repeat_is_a_note_on_a_green_run():
    fleet = Fleet(
        lettered("abcd"), mishap=lambda number, names: (number, names) == (1, ("a", "b")) and unanswered(names)
    )
    outcome = fleet.test()
    meetings = sum(("a", "b") in pairs for pairs in fleet.rounds)
    assert (outcome.status, len(outcome.passed), meetings) == ("Passed", 4, 2)
    assert outcome.notes == ["No node is blamed for a bad result that did not repeat: a with b."]


def test_a_pair_that_never_works_together_fails_the_run_and_convicts_neither():
    outcome = Fleet(lettered("abcd"), mishap=lambda _, names: set(names) == {"a", "b"} and unanswered(names)).test()
    assert (causes(outcome), faulty(outcome), outcome.passed) == ({"SecurityGroup": ("a", "b")}, set(), {"c", "d"})


@pytest.mark.parametrize("health", [DEAD, SLOW])
def test_both_ends_of_a_pair_can_be_faulty(health):
    assert faulty(Fleet(lettered("abcdef"), {"a": health, "b": health}).test()) == {"a", "b"}


def test_when_no_pair_passed_new_pairs_find_the_sound_nodes():
    outcome = Fleet(lettered("abcd"), {"a": DEAD, "c": DEAD}).test()
    assert (faulty(outcome), outcome.passed) == ({"a", "c"}, {"b", "d"})


@pytest.mark.parametrize("dead", "abc")
def test_three_nodes_are_enough_for_proof(dead):
    outcome = Fleet(lettered("abc"), {dead: DEAD}).test()
    assert (faulty(outcome), suspects(outcome)) == ({dead}, set())


@pytest.mark.parametrize(("health", "cause"), [(DEAD, "SecurityGroup"), (SLOW, "Slow")])
def test_a_zone_of_two_nodes_proves_nothing_against_either(health, cause):
    outcome = Fleet([*lettered("abcd"), *lettered("yz", zone="far")], {"z": health}).test()
    assert (causes(outcome), faulty(outcome), suspects(outcome)) == ({cause: ("y", "z")}, set(), {"y", "z"})
    assert "no node of its type and node group that passed" in outcome.suspects[0].doubt


def test_a_slow_result_in_a_zone_of_two_is_tried_again():
    slow_once = lambda number, names: number == 1 and "z" in names and Measurement(10, 100)  # noqa: E731
    assert Fleet([*lettered("abcd"), *lettered("yz", zone="far")], mishap=slow_once).test().status == "Passed"


def test_each_instance_type_has_a_median_of_its_own():
    outcome = Fleet([*lettered("abcdef"), *lettered("wxyz", kind="p4d")], {"z": SLOW}).test()
    assert (faulty(outcome), suspects(outcome)) == ({"z"}, set())
    assert outcome.medians == pytest.approx(SPEEDS, rel=0.04)
    assert "more than 15% below the median of p4d" in outcome.faulty[0].problem.detail


def test_a_pair_of_two_instance_types_is_not_slow_and_convicts_no_one():
    members = [node("a", kind="p4d"), *lettered("bcde")]
    assert Fleet(members).test().status == "Passed"
    outcome = Fleet(members, {"a": DEAD}).test()
    assert (faulty(outcome), suspects(outcome), len(outcome.passed)) == (set(), {"a"}, 4)


def test_a_slow_node_does_not_hide_behind_a_partner_of_a_slower_type():
    assert faulty(Fleet([node("a", kind="p4d"), *lettered("bcdef")], {"b": SLOW}).test()) == {"b"}


@pytest.mark.parametrize("found", [lettered("abc"), lettered("abcdef", kind="")], ids=["too-few", "no-type"])
def test_without_a_median_only_the_minimum_makes_a_node_slow(found):
    fleet, usual = Fleet(found, {"a": SLOW}), SPEEDS.get(found[0].instance_type, 1)
    outcome = fleet.test()
    assert outcome.status == "Passed" and "was not judged" in outcome.notes[0]
    outcome = fleet.test(min_bandwidth=0.9 * usual)
    assert faulty(outcome) == {"a"} and "below --min-bandwidth" in outcome.faulty[0].problem.detail


@pytest.mark.parametrize(("speed", "status"), [(8500, "Passed"), (8499, "Failed")])
def test_slow_is_more_than_15_percent_below_the_median(speed, status):
    exact = lambda _, names: Measurement(speed if "a" in names else 10_000, 100)  # noqa: E731
    assert Fleet(lettered("abcdef"), mishap=exact).test().status == status


@pytest.mark.parametrize(("size", "seeds"), [(40, 10), (200, 2)])
def test_half_the_fleet_can_be_slow(size, seeds):
    members = many(size)
    for seed in range(seeds):
        slow = some_of(members, size // 2, seed)
        fleet = Fleet(members, dict.fromkeys(slow, SLOW), seed)
        assert faulty(fleet.test()) == slow, seed
        assert len(fleet.rounds) <= 4 * rounds_for_one_pass(members) + 5


def test_when_most_nodes_are_slow_so_is_the_median_and_the_run_says_so():
    members = many(20)
    outcome = Fleet(members, {member.name: SLOW for member in members[:14]}).test()
    assert outcome.status == "Passed" and outcome.notes[0].startswith("14 nodes (n000")


@pytest.mark.parametrize(
    ("fault", "passes"),
    [
        ({"mishap": lambda _, names: unanswered(names)}, 3),
        ({"mishap": lambda _, names: of_one(TrafficCause.NO_DEVICE, names[0])}, 2),
        ({"mishap": lambda _, names: of_one(TrafficCause.IMAGE_UNUSABLE, names[0])}, 2),
    ],
    ids=["security-group", "old-libfabric", "image"],
)
def test_a_fault_common_to_all_blames_no_node(fault, passes):
    fleet = Fleet(many(200), **fault)
    outcome = fleet.test()
    assert (outcome.status, faulty(outcome), outcome.passed) == ("Failed", set(), set())
    assert len(fleet.rounds) <= passes * rounds_for_one_pass(fleet.found) + 4


def test_a_minimum_that_no_node_reaches_blames_no_node():
    outcome = Fleet(many(20)).test(min_bandwidth=50_000)
    assert (faulty(outcome), len(suspects(outcome))) == (set(), 20)


def test_a_fault_that_reaches_all_between_rounds_blames_no_node():
    outcome = Fleet(many(8), {"n000": DEAD}, mishap=lambda number, names: number > 1 and unanswered(names)).test()
    assert faulty(outcome) == set() and "no other pair passed afterwards" in outcome.suspects[0].doubt


def test_few_sound_nodes_do_not_make_the_rounds_grow_with_the_fleet():
    members = many(200)
    fleet = Fleet(members, {member.name: DEAD for member in members[2:]})
    assert len(causes(fleet.test())["SecurityGroup"]) == 198
    assert len(fleet.rounds) <= 3 * rounds_for_one_pass(members) + pairing.MOST_TURNS


def taken_by_a_job(name):
    return lambda number, names: number > 1 and name in names and of_one(TrafficCause.BUSY, name, Severity.NOTE)


def test_a_suspect_that_a_job_takes_is_not_proven_faulty_and_the_run_is_red():
    outcome = Fleet(lettered("abcdef"), {"a": DEAD}, mishap=taken_by_a_job("a")).test()
    assert (causes(outcome), faulty(outcome)) == ({"SecurityGroup": ("a",), "Busy": ("a",)}, set())


def test_a_witness_that_a_job_takes_is_replaced_and_has_still_passed():
    outcome = Fleet(lettered("abcdef"), {"a": DEAD}, mishap=taken_by_a_job("c")).test()
    assert (causes(outcome), faulty(outcome), len(outcome.passed)) == ({"SecurityGroup": ("a",)}, {"a"}, 5)


@pytest.mark.parametrize(
    ("cause", "guilty"),
    [
        (TrafficCause.NO_DEVICE, {"a"}),
        (TrafficCause.IMAGE_NOT_PULLED, set()),
        (TrafficCause.LOCKED_MEMORY, set()),
        (TrafficCause.POD_STOPPED, set()),
    ],
)
def test_of_a_nodes_own_troubles_only_a_missing_device_is_guilt(cause, guilty):
    outcome = Fleet(lettered("abcd"), mishap=lambda _, names: "a" in names and of_one(cause, "a")).test()
    assert (causes(outcome), faulty(outcome)) == ({cause: ("a",)}, guilty)


def test_a_pod_that_tcp_cannot_reach_is_named_and_is_not_guilty():
    def cut_off(_, names):
        return "a" in names and dataclasses.replace(unanswered(names), cause=TrafficCause.NO_CONTROL_CONNECTION)

    outcome = Fleet(lettered("abcd"), mishap=cut_off).test()
    assert (causes(outcome), faulty(outcome)) == ({"NoControlConnection": ("a",)}, set())


def test_one_pair_that_fails_draws_in_only_a_few_more_nodes():
    outcome = Fleet(many(200), {"n001": DEAD}).test(every=False)
    assert (faulty(outcome), suspects(outcome)) == ({"n001"}, set()) and len(outcome.passed) < 6
    outcome = Fleet(many(200), mishap=lambda _, names: unanswered(names)).test(every=False)
    assert (faulty(outcome), len(suspects(outcome))) == (set(), 6)


def test_a_wave_is_cleared_of_its_borrowed_partners_fault():
    assert Fleet(lettered("abc"), {"a": DEAD}).test(wave=["c"]).about(["c"]) == []
    assert Fleet(lettered("abc"), {"c": DEAD}).test(wave=["c"]).about(["c"])[0].cause == "SecurityGroup"


@pytest.mark.parametrize("health", [DEAD, SLOW])
def test_one_bad_device_of_32_is_named(health):
    fleet = Fleet(lettered("abcd", devices=32), {("b", 17): health})
    assert fleet.test().status == "Passed"
    [finding] = fleet.test(all_devices=True).faulty
    assert (finding.node, finding.devices) == ("b", ("dev17",))
    assert finding.problem.detail.startswith("dev17 (1 of 32 devices): ")


def test_each_node_can_have_another_dead_device():
    health = {(name, position): DEAD for position, name in enumerate("abcdef")}
    outcome = Fleet(lettered("abcdef", devices=8), health).test(all_devices=True)
    assert {finding.node: finding.devices for finding in [*outcome.faulty, *outcome.suspects]} == {
        name: (f"dev{position}",) for name, position in health
    }


def test_a_device_that_is_slower_on_every_node_is_not_slow():
    health = {(name, 3): SLOW for name in "abcd"}
    assert Fleet(lettered("abcd"), health).test(all_devices=True).status == "Passed"


def test_noise_on_one_device_at_a_time_does_not_add_up_to_guilt():
    for seed in range(10):
        assert faulty(Fleet(lettered("abcdefgh", devices=32), seed=seed, noise=0.01).test(all_devices=True)) == set()


def test_a_node_that_offers_fewer_devices_than_it_has_cannot_pass():
    short = node("a", devices=3)
    members = [dataclasses.replace(short, labels={**short.labels, labels.COUNT: "4"}), *lettered("bc")]
    assert causes(Fleet(members).test(all_devices=True)) == {"NotAdvertised": ("a",)}


def test_a_node_that_was_cordoned_for_a_fault_is_tested_only_by_name_and_stops_no_rollout():
    members = [node("a", unschedulable=True, annotations={nodes.FAULT_MARK: "Slow"}), *lettered("bc")]
    for outcome in (Fleet(members, {"a": DEAD}).test(), Fleet(members, {"a": DEAD}).test(wave=["a", "b"])):
        assert (outcome.status, causes(outcome)) == ("Passed", {"Cordoned": ("a",)})


def in_node_group(member, group):
    return dataclasses.replace(member, labels={**member.labels, "eks.amazonaws.com/nodegroup": group})


def in_machine_set(member, group):
    machine = f"openshift-machine-api/prod-{group}-{member.name}"
    return dataclasses.replace(member, annotations={"machine.openshift.io/machine": machine})


@pytest.mark.parametrize("put", [in_node_group, in_machine_set])
@pytest.mark.parametrize(("size", "guilty"), [(1, set()), (2, set()), (7, {"n000"})])
def test_node_groups_that_cannot_reach_each_other_convict_no_sound_node(put, size, guilty):
    for seed in range(5):
        apart = {"n000", *some_of(many(20)[1:], size - 1, seed)}
        members = [put(member, "one" if member.name in apart else "two") for member in many(20)]
        cut_off = lambda _, names, apart=apart: len(apart.intersection(names)) == 1 and unanswered(names)  # noqa: E731
        outcome = Fleet(members, seed=seed, mishap=cut_off).test()
        assert (faulty(outcome), suspects(outcome)) == (set(), apart if size == 1 else set())
        assert faulty(Fleet(members, {"n000": DEAD}, seed, mishap=cut_off).test()) == guilty


def test_a_minimum_near_the_usual_speed_convicts_only_a_node_that_is_clearly_slower():
    outcome = Fleet(many(60), {"n007": SLOW}).test(min_bandwidth=0.99 * SPEEDS["p5"])
    assert faulty(outcome) == {"n007"}
    assert any("may be chance" in finding.doubt for finding in outcome.suspects)


@pytest.mark.parametrize(
    ("size", "all_devices"), [(3, True), (4, False), (4, True), (5, False), (6, False), (7, False)]
)
def test_slow_nodes_cannot_hide_by_being_one_in_each_pair(size, all_devices):
    members = many(size)
    for slow in itertools.combinations([member.name for member in members], size // 2):
        outcome = Fleet(members, dict.fromkeys(slow, SLOW)).test(all_devices=all_devices)
        assert causes(outcome) == {"Slow": slow}


def test_the_devices_of_one_pair_do_not_pass_for_a_comparison_of_its_nodes():
    assert "was not judged against other nodes" in Fleet(lettered("ab"), {"a": SLOW}).test(all_devices=True).notes[0]


def test_a_node_with_fewer_devices_than_its_likes_is_named():
    members = [node("a", devices=3), *lettered("bcd"), *lettered("yz", kind="p4d", devices=1)]
    assert any("attached to 1 node (a) than" in note for note in Fleet(members).test(all_devices=True).notes)


@pytest.mark.parametrize(
    ("health", "first", "too_little", "enough"),
    [
        ({"a": SLOW}, {}, {"named": "ab", "all_devices": True}, {"named": "abcd"}),
        ({"a": SLOW}, {}, {"named": "abc"}, {"named": "ab", "min_bandwidth": 9000}),
        ({"a": SLOW}, {"min_bandwidth": 9000}, {"named": "abcd"}, {"named": "ab", "min_bandwidth": 9000}),
        ({("a", 2): DEAD}, {"all_devices": True}, {"named": "abcd"}, {"named": "ab", "all_devices": True}),
    ],
)
def test_a_cordoned_node_passes_only_a_test_that_could_show_its_fault(health, first, too_little, enough):
    [finding] = Fleet(lettered("abcd"), health).test(**first).faulty
    mark = {nodes.FAULT_MARK: f"{finding.problem.cause} on a day: {finding.problem.detail}"}
    members = [node("a", unschedulable=True, annotations=mark), *lettered("bcd")]
    unproven, repaired = Fleet(members).test(**too_little), Fleet(members).test(**enough)
    assert (unproven.status, causes(unproven)) == ("Failed", {"RepairNotShown": ("a",)})
    assert "kubectl uncordon" not in str(unproven.notes)
    assert (repaired.status, "kubectl uncordon a" in repaired.notes[-1]) == ("Passed", True)
    assert Fleet(members, health).test(**enough).status == "Failed"


@hypothesis.settings(deadline=None, max_examples=200)
@hypothesis.given(
    strategies.lists(
        strategies.tuples(
            strategies.sampled_from("ab"),
            strategies.sampled_from([*SPEEDS]),
            strategies.sampled_from([1, 1, SLOW, DEAD]),
        ),
        max_size=14,
    ),
    strategies.booleans(),
    strategies.booleans(),
)
def test_on_any_fleet_no_sound_node_is_guilty_and_no_dead_one_passes(members, every, all_devices):
    tested = [node(f"n{at}", zone, kind, 2 if kind == "p5" else 3) for at, (zone, kind, _) in enumerate(members)]
    health = {f"n{at}": share for at, (_, _, share) in enumerate(members)}
    outcome = Fleet(tested, health).test(every=every, all_devices=all_devices)
    assert all(health[name] < 1 for name in faulty(outcome))
    assert all(health[name] > DEAD for name in outcome.passed)
    if every:
        assert sorted([*outcome.passed, *sum(causes(outcome).values(), ())]) == sorted(health)
