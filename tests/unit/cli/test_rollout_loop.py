"""The course of `efa-stack rollout`, in a world whose clock and Pulumi are made up."""

import dataclasses
import signal

import pytest

from efa_stack.cli.rollout import loop as rollout_loop
from efa_stack.cli.rollout.agenda import Agenda
from efa_stack.cluster import transport
from efa_stack.core import errors
from efa_stack.core.report import STUCK_SECONDS, Problem, Report, Severity, Status
from efa_stack.core.rollout import waves
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member

RUN_SECONDS, CLOSES_AT, OPENS_AT = 10, 3, 7


class Up:
    """Chooses and closes its wave after three seconds, and releases it after seven."""

    def __init__(self, world):
        self.world, self.began, self.wave, self.exit_code = world, world.clock, [], None

    def wait(self, seconds):
        world = self.world
        if self.exit_code is None:
            world.wait(seconds)
            elapsed = world.clock - self.began
            if elapsed == CLOSES_AT and world.runs_work:
                self.wave = waves.choose(world.fleet)
                world.change(self.wave, closed=True)
                world.tidying = []
            if elapsed == OPENS_AT and self.wave:
                world.change(self.wave, closed=False, revision="new", offers=world.driver_works)
                world.waves.append("".join(self.wave))
                world.tidying = [] if world.fleet.remaining else ["drops revision old"]
            if elapsed == RUN_SECONDS:
                self.exit_code = world.run_exit_code
        return self.exit_code

    def cancel(self):
        self.world.log.append("cancel")
        self.exit_code = 255


class World:
    driver_works = runs_work = True
    run_exit_code = 0
    trouble = Severity.WAITING
    refusal = None

    def __init__(self, *members, limit=1):
        self.members, self.limit = {member.name: member for member in members}, limit
        self.clock, self.events, self.signals = 0, {}, []
        self.waves, self.tidying, self.log, self.runs, self.verdicts = [], [], [], [], {}

    @property
    def fleet(self):
        last_wave = frozenset(self.waves[-1] if self.waves else "")
        return Fleet(list(self.members.values()), self.limit, last_wave, self.tidying)

    def change(self, names, **fields):
        for name in names:
            self.members[name] = dataclasses.replace(self.members[name], **fields)

    def cordoned(self, cordon=Cordon.OURS):
        return "".join(name for name, member in self.members.items() if member.cordon is cordon)

    def roll_out(self, seconds=10_000, verify=False):
        return rollout_loop.Loop(self, self.signals, seconds=seconds, verify=verify).run()

    def now(self):
        return self.clock

    def wait(self, seconds):
        self.clock += seconds
        self.events.pop(self.clock, lambda: None)()
        return self.clock % 1 == 0

    def look(self, *, fresh=False):
        if self.refusal:
            raise self.refusal
        broken = tuple(name for name, member in self.members.items() if not member.offers)
        problems = (Problem("NotLoaded", self.trouble, "no driver", "Go back.", broken),) if broken else ()
        return Agenda({"efa": Report(Status.READY, "", problems, fleet=self.fleet), "numa": Report(Status.READY, "")})

    def change_cordons(self, *, lift, cordon):
        self.change(lift, cordon=Cordon.NONE)
        self.change(cordon, cordon=Cordon.OURS)
        self.log += [*(f"lift {name}" for name in sorted(lift)), *(f"cordon {name}" for name in sorted(cordon))]

    def lift_all_cordons(self):
        self.change_cordons(lift=self.cordoned(), cordon=())

    def start_up(self):
        self.runs.append(self.clock)
        self.log.append("up")
        return Up(self)

    def verify(self, nodes):
        self.log.append(f"verify {''.join(sorted(nodes))}")
        return [Problem("Cause", self.verdicts[name], "why", "", (name,)) for name in nodes if name in self.verdicts]


def old(name, *jobs, **more):
    return Member(name, "old", "new", frozenset(jobs), **more)


def test_it_runs_once_for_the_config_once_for_each_wave_and_once_to_tidy(capsys):
    world = World(old("a"), old("b", "train"))
    world.events[100] = lambda: world.change("b", jobs=frozenset())

    assert world.roll_out() == 0
    assert world.log == ["up", "cordon b", "up", "lift b", "up"]
    assert world.runs == [0, 100, 110]
    shown = capsys.readouterr().out
    assert shown.count("efa: 1 of 2 nodes moved; waiting for train on 1 cordoned node") == 1
    assert "Running `pulumi up`, which drops revision old." in shown
    assert "The rollout of efa is complete." in shown


def test_a_finished_rollout_takes_one_run_and_lifts_what_a_killed_command_left():
    world = World(Member("a", "new", "new", cordon=Cordon.OURS), Member("b", "new", "new", cordon=Cordon.THEIRS))
    assert (world.roll_out(), world.log, world.cordoned(Cordon.THEIRS)) == (0, ["up", "lift a"], "b")


def test_a_failed_run_stops_it(capsys):
    world = World(old("a", "train"), old("b", "train"), limit=2)
    world.events[50] = lambda: (world.change("a", jobs=frozenset()), setattr(world, "run_exit_code", 255))

    assert (world.roll_out(), world.waves, world.cordoned()) == (1, ["a"], "")
    assert "error: `pulumi up` failed with exit code 255" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("trouble", "ends_at"),
    [(Severity.FATAL, RUN_SECONDS), (Severity.STUCK, RUN_SECONDS + STUCK_SECONDS), (Severity.WAITING, 500)],
)
def test_a_wave_that_does_not_work_stops_it_even_if_its_run_did_not_wait(trouble, ends_at):
    world = World(old("a"), old("b"))
    world.driver_works, world.trouble = False, trouble
    assert (world.roll_out(seconds=500), world.waves, world.clock) == (1, ["a"], ends_at)


def test_runs_that_change_nothing_are_repeated_ever_more_slowly_and_then_given_up(capsys):
    world = World(old("a"))
    world.runs_work = False

    assert (world.roll_out(seconds=None), world.cordoned()) == (1, "")
    pauses = [later - earlier - RUN_SECONDS for earlier, later in zip(world.runs[1:], world.runs[2:], strict=False)]
    assert tuple(pauses) == rollout_loop.RETRY_PAUSES
    assert "10 runs in a row passed, and another is still due, which moves efa on 1 node (a)" in capsys.readouterr().err


def test_the_time_limit_ends_a_wait_and_names_what_is_left(capsys):
    world = World(old("a", "train"), old("b", ready=False))
    assert (world.roll_out(seconds=60), world.clock, world.log) == (1, 60, ["up", "cordon a", "lift a"])
    shown = capsys.readouterr()
    assert "waiting for NotReady 1 node (b)" in shown.out
    assert "error: time ran out after 60 s\nefa: 0 of 2 nodes moved." in shown.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_wait_and_lifts_only_our_cordons(number):
    world = World(old("a", "train"), old("b", "train", cordon=Cordon.THEIRS))
    world.events[30] = lambda: world.signals.append(number)
    assert (world.roll_out(), world.clock) == (128 + number, 30)
    assert (world.log, world.cordoned(Cordon.THEIRS)) == (["up", "cordon a", "lift a"], "b")


@pytest.mark.parametrize(
    ("signals_at", "moved", "left_closed"), [([11], "a", False), ([14], "ab", False), ([14, 15], "a", True)]
)
def test_a_run_is_cancelled_only_while_it_has_no_node_closed_or_at_a_second_signal(
    signals_at, moved, left_closed, capsys
):
    world = World(old("a"), old("b"), old("c"))
    world.events = dict.fromkeys(signals_at, lambda: world.signals.append(signal.SIGINT))

    assert (world.roll_out(), "".join(world.waves)) == (130, moved)
    assert world.log == ["up", "cordon b", "up", "lift b", "cancel"]
    assert ("Out of service until the next `pulumi up`: 1 node (b)" in capsys.readouterr().err) == left_closed


def test_the_time_limit_lets_a_closed_wave_open():
    world = World(old("a"), old("b"))
    assert (world.roll_out(seconds=CLOSES_AT + 1), world.waves, world.log) == (1, ["a"], ["up", "cancel"])


def test_it_outlasts_an_outage_and_warns_once(capsys):
    world = World(old("a", "train"))
    world.events[20] = lambda: setattr(
        world, "refusal", transport.Unavailable(errors.Fault("context prod", "does not answer"))
    )
    world.events[900] = lambda: (setattr(world, "refusal", None), world.change("a", jobs=frozenset()))

    assert world.roll_out() == 0
    assert capsys.readouterr().err == "warning: context prod: does not answer\n"


def test_it_outlasts_the_refusals_of_a_starting_server_but_not_a_lost_right():
    def forbidden_until(end):
        world = World(old("a", "train"))
        world.events[20] = lambda: setattr(world, "refusal", transport.Rejected(403, errors.Fault("prod", "forbidden")))
        world.events[end] = lambda: (setattr(world, "refusal", None), world.change("a", jobs=frozenset()))
        return world

    assert forbidden_until(STUCK_SECONDS).roll_out() == 0
    with pytest.raises(transport.Rejected):
        forbidden_until(900).roll_out()


def test_each_wave_is_tested_before_its_cordons_are_lifted_and_what_was_skipped_is_named(capsys):
    world = World(old("a"), old("b"))
    world.verdicts["a"] = Severity.NOTE

    assert world.roll_out(verify=True) == 0
    assert world.log == ["up", "verify a", "cordon b", "up", "verify b", "lift b", "up"]
    shown = capsys.readouterr()
    assert "Traffic passed on 1 node (b)." in shown.out
    assert "traffic was not tested on 1 node (a)" in shown.err


@pytest.mark.parametrize(("broken", "moved"), [("b", ["a", "b"]), ("c", ["a", "b", "c"])])
def test_a_failed_test_stops_it_even_in_the_last_wave(broken, moved, capsys):
    world = World(old("a"), old("b"), old("c"))
    world.verdicts[broken] = Severity.FATAL

    assert (world.roll_out(verify=True), world.waves, world.cordoned()) == (1, moved, "")
    assert f"Cause on 1 node ({broken}): why" in capsys.readouterr().err


def test_a_jobs_name_is_shown_and_not_obeyed(capsys):
    World(old("a", "\x1b[2Jtrain")).roll_out(seconds=20)
    assert "waiting for \\x1b[2Jtrain" in capsys.readouterr().out


def test_components_share_the_cordons_the_limit_and_the_runs():
    def agenda(efa, gpu):
        fleets = {"efa": Fleet(efa, 1), "gpu": Fleet(gpu, 1)}
        return Agenda({key: Report(Status.READY, "", fleet=fleet) for key, fleet in fleets.items()})

    assert agenda([old("a", "one")], [old("b", "two")]).cordons() == {"a"}
    assert agenda([old("a", ready=False)], [old("b", "two")]).cordons() == {"b"}
    assert agenda([old("a")], [old("b")]).work() == ["moves efa on 1 node (a)"]
    both = agenda([old("a"), old("b")], [old("a", "uses-gpus"), old("b")])
    assert (both.cordons(), both.work()) == ({"b"}, ["moves efa on 1 node (b)", "moves gpu on 1 node (b)"])
    assert not agenda([], [old("b", "two")]).is_done
