"""Two components' rollouts as one."""

from efa_stack.core.rollout import cordons, joint
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member


def old(name, *jobs, **more):
    return Member(name, "old", "new", frozenset(jobs), **more)


def new(name, *jobs, **more):
    return Member(name, "new", "new", frozenset(jobs), **more)


def waves(efa, gpu):
    return joint.choose({"efa": efa, "gpu": gpu})


def test_a_job_of_either_component_holds_a_node_back_from_both():
    efa = Fleet([old("a", "efa-job"), old("b"), old("c")], 3)
    gpu = Fleet([old("a"), old("b", "gpu-job"), old("c")], 3)
    assert waves(efa, gpu) == {"efa": ["c"], "gpu": ["c"]}


def test_the_smaller_limit_holds_for_both():
    members = [old("a"), old("b"), old("c")]
    assert waves(Fleet(members, 3), Fleet(members, 2)) == {"efa": ["a", "b"], "gpu": ["a", "b"]}


def test_a_component_with_nothing_to_move_has_no_say():
    assert waves(Fleet([new("a"), new("b")], 1), Fleet([old("a"), old("b")], 2)) == {"efa": [], "gpu": ["a", "b"]}


def test_a_node_that_one_component_cannot_move_yet_waits_for_it():
    efa, gpu = Fleet([old("a", ready=False), old("b")], 1), Fleet([old("a"), old("b")], 1)
    assert waves(efa, gpu) == {"efa": ["b"], "gpu": ["b"]}


def test_a_busy_node_that_one_has_closed_is_released_and_the_other_leaves_it_open():
    efa, gpu = Fleet([old("a", "job", closed=True), old("b")], 1), Fleet([old("a", "job"), old("b")], 1)
    assert waves(efa, gpu) == {"efa": ["a"], "gpu": []}


def test_a_failed_wave_of_one_stops_both_and_keeps_its_cordon():
    efa = Fleet([new("a", cordon=Cordon.OURS), old("b")], 2)
    gpu = Fleet([new("a", offers=False, cordon=Cordon.OURS), old("b")], 2, frozenset("a"))
    assert waves(efa, gpu) == {"efa": [], "gpu": []}
    assert cordons.choose(joint.merged([efa, gpu])) == {"a"}


def test_a_node_that_fails_one_component_can_go_back_in_the_other():
    efa = Fleet([new("a", offers=False), old("b")], 2, frozenset("a"))
    gpu = Fleet([old("a", offers=False), old("b")], 2)
    assert waves(efa, gpu) == {"efa": [], "gpu": ["a"]}
