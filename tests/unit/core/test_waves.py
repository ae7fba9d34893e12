import dataclasses
import random

from efa_stack.core.rollout import cordons, waves
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member

SEEDS = range(1500)


def old(name, **more):
    return Member(name, "old", "new", **more)


def any_fleet(seed):
    """Return a fleet in any state that a killed run, a lowered limit or an admin can leave."""
    dice = random.Random(seed)
    members = [
        Member(
            f"n{number}",
            dice.choice(["old", "old", "new"]),
            "new",
            frozenset(dice.sample("abcd", dice.choice([0, 0, 1, 1, 2]))),
            ready=dice.random() > 0.1,
            offers=dice.random() > 0.1,
            closed=dice.random() < 0.08,
            cordon=dice.choices(list(Cordon), [6, 2, 1])[0],
        )
        for number in range(dice.randint(1, 12))
    ]
    last_wave = frozenset(member.name for member in members if dice.random() < 0.3)
    return Fleet(members, dice.choice([1, 2, 3, 5, "25%"]), last_wave)


def names(members):
    return {member.name for member in members}


def test_a_wave_takes_first_the_broken_nodes_and_then_the_cordoned_ones():
    members = [old("a"), old("b", cordon=Cordon.THEIRS), old("c", cordon=Cordon.OURS), old("d", offers=False)]
    assert ["".join(waves.choose(Fleet(members, limit))) for limit in (2, 3, 4)] == ["cd", "bcd", "abcd"]


def test_a_busy_node_that_we_have_cordoned_takes_a_place_from_the_wave():
    members = [old("a"), old("b"), old("c", jobs=frozenset(["job"]), cordon=Cordon.OURS)]
    assert waves.choose(Fleet(members, 2)) == ["a"]


def test_a_wave_closes_only_idle_nodes_within_the_limit_and_releases_every_closed_one():
    for seed in SEEDS:
        fleet = any_fleet(seed)
        wave, out = set(waves.choose(fleet)), names(fleet.out)
        closed = names(member for member in fleet.members if member.closed)
        behind = [member for member in fleet.members if member.revision == "old"]
        idle = names(member for member in behind if member.ready and not member.jobs)

        assert closed <= wave <= closed | idle, seed
        assert len(wave) <= max(fleet.limit, len(closed)), seed
        assert len(wave | out) <= fleet.limit or wave <= out, seed
        if fleet.unproven:
            assert wave == closed, seed
        elif idle - wave:
            assert len(wave | out) >= fleet.limit, seed


def test_from_any_state_the_cordons_keep_to_the_limit_or_to_one_job_and_spare_those_of_others():
    for seed in SEEDS:
        fleet = any_fleet(seed)
        wanted = cordons.choose(fleet)
        ours = names(member for member in fleet.members if member.cordon is Cordon.OURS)
        closed = names(member for member in fleet.members if member.closed)
        chosen = [member for member in fleet.members if member.name in wanted]

        assert all(member.cordon is not Cordon.THEIRS for member in chosen), seed
        assert all(member.ready or member in fleet.unproven for member in chosen), seed
        if len(wanted | closed) > fleet.limit and not wanted <= ours | closed:
            assert not closed, seed
            assert frozenset.intersection(*(member.jobs for member in chosen)), seed


def test_the_order_in_which_nodes_are_listed_changes_no_choice():
    for seed in SEEDS:
        fleet = any_fleet(seed)
        mirrored = dataclasses.replace(fleet, members=fleet.members[::-1])
        assert (waves.choose(fleet), cordons.choose(fleet)) == (waves.choose(mirrored), cordons.choose(mirrored)), seed
