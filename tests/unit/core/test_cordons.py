import dataclasses
import itertools
import random

import pytest

from efa_stack.core.rollout import cordons, waves
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member

OURS, THEIRS = {"cordon": Cordon.OURS}, {"cordon": Cordon.THEIRS}
SEEDS = range(150)


def old(names, *jobs, **more):
    return [Member(name, "old", "new", frozenset(jobs), **more) for name in names]


def new(names, *jobs, **more):
    return [Member(name, "new", "new", frozenset(jobs), **more) for name in names]


def chosen(limit, *groups, last_wave=""):
    return "".join(sorted(cordons.choose(Fleet(list(itertools.chain(*groups)), limit, frozenset(last_wave)))))


def test_a_job_is_cordoned_whole_or_not_at_all_and_the_largest_first():
    assert chosen(4, old("a", "small"), old("bc", "medium"), old("def", "large")) == "adef"


def test_the_nodes_of_a_job_that_have_moved_are_left_alone():
    assert chosen(2, new("abc", "job"), old("de", "job")) == "de"


def test_a_cordon_does_not_give_way_to_another_job():
    assert chosen(2, old("a", "small", **OURS), old("bc", "large")) == "a"


def test_a_cordon_gives_way_to_an_idle_node():
    assert chosen(2, old("ab", "job", **OURS), old("c")) == "c"


def test_no_more_idle_nodes_are_cordoned_than_the_next_wave_takes():
    assert chosen(2, old("abc"), old("d", **OURS)) == "ad"


def test_a_shared_node_stays_cordoned_for_its_second_job():
    assert chosen(2, old("a", "second", **OURS), old("bcd", "second"), old("ef", "other")) == "a"


def test_a_job_larger_than_the_limit_is_cordoned_alone():
    assert chosen(2, old("abc", "large"), old("d", "small")) == "abc"
    assert chosen(2, old("abc", "large"), old("d", "small", **OURS)) == "d"
    assert chosen(2, old("abc", "large"), old("d", closed=True)) == "d"


def test_the_nodes_that_a_large_job_has_left_stay_cordoned_for_the_next_waves():
    assert chosen(1, new("a", **OURS), old("bc", **OURS), old("d", "large", **OURS), old("e")) == "bcd"


def test_cordons_beyond_a_lowered_limit_are_lifted():
    assert chosen(1, old("a", "one", **OURS), old("b", "two", **OURS), old("c", **OURS)) == "c"


def test_a_node_that_has_moved_keeps_its_cordon_until_it_works_and_no_other_is_cordoned_meanwhile():
    assert chosen(3, new("a", **OURS), new("b", offers=False, **OURS), old("c"), last_wave="ab") == "b"


def test_a_node_that_is_not_ready_gives_up_its_place_unless_it_has_just_moved():
    dead = old("a", "stuck", ready=False, **OURS) + new("b", ready=False, offers=False, **OURS)
    assert chosen(1, dead, old("c", "job"), last_wave="x") == "c"
    assert chosen(1, dead, old("c", "job"), last_wave="b") == "b"


def test_a_closed_node_takes_a_place():
    assert chosen(2, old("a", closed=True, ready=False), old("b", "one"), old("c", "two")) == "b"


def test_the_cordon_of_someone_else_is_neither_taken_nor_counted():
    assert chosen(1, old("a", "job", **THEIRS), new("b", **THEIRS), old("c", "job")) == "c"


def test_a_place_is_left_for_an_idle_node_that_someone_else_has_cordoned():
    assert chosen(2, old("a", **THEIRS), old("b", "one"), old("c", "two")) == "b"


class Crowd:
    """A fleet whose queue fills every free slot before the rollout can look."""

    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.limit, self.slots, self.largest = dice.randint(1, 5), dice.randint(1, 3), dice.randint(1, 8)
        self.nodes = {member.name: member for member in old(f"n{number}" for number in range(dice.randint(2, 16)))}
        self.ends, self.now, self.numbers = {}, 0, itertools.count()
        self.run_jobs()
        for name in dice.sample(sorted(self.nodes), dice.randint(0, 2)):
            self.change([name], **THEIRS)

    @property
    def fleet(self):
        return Fleet(list(self.nodes.values()), self.limit)

    def named(self, cordon):
        return {name for name, member in self.nodes.items() if member.cordon is cordon}

    def change(self, names, **fields):
        for name in names:
            self.nodes[name] = dataclasses.replace(self.nodes[name], **fields)

    def run_jobs(self):
        self.now += 1
        for name, member in self.nodes.items():
            self.change([name], jobs=frozenset(job for job in member.jobs if self.ends[job] > self.now))
        while free := [name for name in sorted(self.named(Cordon.NONE)) if len(self.nodes[name].jobs) < self.slots]:
            job = f"job-{next(self.numbers)}"
            self.ends[job] = self.now + self.dice.randint(1, 6)
            for name in self.dice.sample(free, min(len(free), self.dice.randint(1, self.largest))):
                self.change([name], jobs=self.nodes[name].jobs | {job})


@pytest.mark.parametrize("flapping", [False, True])
def test_a_full_queue_starves_no_node_and_the_limit_holds_throughout(flapping):
    for seed in SEEDS:
        crowd = Crowd(seed)
        theirs, large_job = crowd.named(Cordon.THEIRS), set()
        while crowd.fleet.remaining:
            # A node moves at least once in the time of the longest job, and once more for a node that flaps.
            assert crowd.now < 14 * len(crowd.nodes), seed
            crowd.change(crowd.nodes, ready=True)
            if flapping and crowd.now < 20:
                crowd.change([crowd.dice.choice(sorted(crowd.nodes))], ready=False)
            before, wanted = crowd.named(Cordon.OURS), cordons.choose(crowd.fleet)
            crowd.change(before - wanted, cordon=Cordon.NONE)
            crowd.change(wanted, **OURS)
            if len(wanted) > crowd.limit and not wanted <= before:
                assert frozenset.intersection(*(crowd.nodes[name].jobs for name in wanted)), seed
                large_job = wanted
            assert crowd.named(Cordon.THEIRS) == theirs, seed
            assert cordons.choose(crowd.fleet) == wanted, seed

            wave = waves.choose(crowd.fleet)
            out = wanted.union(wave)
            assert len(out) <= crowd.limit or out <= large_job, seed
            assert set(wave) <= wanted | theirs, seed
            crowd.change(wave, revision="new")
            crowd.run_jobs()
        assert cordons.choose(crowd.fleet) == set(), seed
