import itertools
import math

import pytest

from efa_stack.cluster import pace
from efa_stack.cluster.pace import News, Pace


def periods(*news, look_seconds=0.01, looks=20):
    """Return the times between the starts of looks, when each look is followed by the same news."""
    now, starts, pacing = 0, [], Pace(0)
    for _ in range(looks):
        now = max(now, pacing.due(now))
        pacing.begin(now)
        starts.append(now)
        now += look_seconds
        for item in news:
            pacing.note(item, now)
    return [round(later - earlier, 2) for earlier, later in itertools.pairwise(starts)]


def test_with_no_news_no_look_is_due():
    assert periods(looks=2) == [math.inf]


@pytest.mark.parametrize(("look_seconds", "period"), [(0.01, 0.2), (0.4, 0.5), (30, 31)])
def test_a_burst_of_changes_leaves_a_rest_between_looks(look_seconds, period):
    assert set(periods(News.CHANGED, look_seconds=look_seconds)) == {period}


def test_a_change_after_a_quiet_spell_is_looked_at_at_once():
    pacing = Pace(0)
    pacing.begin(0)
    assert pacing.due(0.1) == math.inf
    pacing.note(News.CHANGED, 60)
    assert pacing.due(60) <= 60


def test_what_cannot_be_watched_is_polled_each_second_whatever_else_changes():
    assert set(periods(News.BLIND)) == set(periods(News.BLIND, News.CHANGED)) == {1}


@pytest.mark.parametrize("more", [(), (News.CHANGED,), (News.BLIND,)])
def test_consistent_lists_back_off(more):
    between = periods(News.LISTED_CONSISTENTLY, *more)
    assert between[0] == 0.21 and set(between[8:]) == {4.01}


def test_one_look_without_a_consistent_list_ends_the_back_off():
    pacing = Pace(0)
    for news in [*[News.LISTED_CONSISTENTLY] * 10, News.CHANGED]:
        pacing.note(news, 0)
        pacing.begin(0)
    pacing.note(News.LISTED_CONSISTENTLY, 0)
    assert pacing.due(0) == pace.SHORTEST_PERIOD


def test_looks_by_the_clock_are_frequent_only_after_a_change_and_never_undo_a_back_off():
    pacing = Pace(0)
    pacing.note(News.CHANGED, 100)
    assert (pacing.longest_pause(105), pacing.longest_pause(111)) == (1, 5)
    pacing.note(News.LISTED_CONSISTENTLY, 101)
    assert pacing.longest_pause(101) > pace.LONGEST_BACK_OFF
