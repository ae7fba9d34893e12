"""The real cluster, Pulumi and clock of `efa-stack rollout`."""

import contextlib
import time
from collections.abc import Collection, Sequence

from efa_stack.cli import cordoning, installed
from efa_stack.cli.rollout import printing, pulumi_up
from efa_stack.cli.rollout.agenda import Agenda
from efa_stack.cli.stacks import Identity
from efa_stack.cli.traffic import trial as traffic_trial
from efa_stack.cluster.reader import Reader
from efa_stack.core import commands, errors, text
from efa_stack.core.report import Problem
from efa_stack.core.rollout.fleet import CORDON_MARK


def read(reader: Reader, stack: Identity) -> Agenda:
    """Leave out the components of other stacks, which our runs cannot move."""
    return Agenda({entry.key: entry.report for entry in installed.diagnose(reader) if stack.owns(entry.owner)})


def no_rollout(stack: Identity) -> errors.Refusal:
    remedy = (
        f"Run `pulumi config set --path efa-stack:efa.rollout.maxUnavailable 10% --stack {stack.name}`, then this "
        "again. GPUs have the same key. In a program of your own, set `rollout` and run `pulumi up` once."
    )
    return errors.Refusal(errors.Fault(f"stack {stack.name}", "has neither `rollout` nor `pools`", remedy))


class LiveWorld(contextlib.AbstractContextManager["LiveWorld"]):
    def __init__(self, reader: Reader, stack: Identity, test: traffic_trial.Options) -> None:
        self._reader, self._stack, self._test = reader, stack, test
        self._cordons = cordoning.Cordons(reader, stack.prefix)
        self._watches = contextlib.ExitStack()
        self._watch_anew()

    def __exit__(self, *_: object) -> None:
        self._watches.close()

    def now(self) -> float:
        return time.monotonic()

    def look(self, *, fresh: bool = False) -> Agenda:
        if self._has_run:
            self._watch_anew()
        elif fresh:
            self._reader.recheck()
        self._looked_at = self.now()
        agenda = read(self._reader.cached(), self._stack)
        if not agenda.fleets:
            causes = [problem.cause for report in agenda.reports.values() for problem in report.problems]
            what = "shows no rollout on its cluster" + (f" ({text.some(causes)})" if causes else "")
            raise errors.Refusal(errors.Fault(f"stack {self._stack.name}", what, "`efa-stack status` says more."))
        return agenda

    def wait(self, seconds: float) -> bool:
        return self._changes.wait(seconds) or self.now() >= self._looked_at + self._changes.longest_pause

    def change_cordons(self, *, lift: Collection[str], cordon: Collection[str]) -> None:
        """Lifting comes first, so that the limit holds in between."""
        if lifted := [name for name in sorted(lift) if self._cordons.lift(name)]:
            printing.say(f"Lifted the cordon of {text.nodes(lifted)}.")
        if cordoned := [name for name in sorted(cordon) if self._cordons.set(name)]:
            printing.say(f"Cordoned {text.nodes(cordoned)}.")

    def take_over_cordons(self) -> None:
        """Those of a killed command are ours, unless someone has since lifted them or set their own."""
        for name in self._cordons.marked():
            self._cordons.drop_stale_mark(name)

    def lift_all_cordons(self) -> None:
        try:
            self.change_cordons(lift=self._cordons.marked(), cordon=())
        except errors.Refusal as refusal:
            remedy = commands.Destination(self._reader.context, self._reader.kubeconfig).complete(
                f"Run this command again. Or, for each node with the annotation {CORDON_MARK}, run "
                f"`kubectl uncordon NODE`, `kubectl annotate node NODE {CORDON_MARK}-` and "
                f"`kubectl label node NODE {CORDON_MARK}-`."
            )
            raise errors.Refusal(*refusal.faults, errors.Fault("the rollout's cordons", "may remain", remedy)) from None

    def start_up(self) -> pulumi_up.Up:
        self._has_run = True
        return pulumi_up.Up(self._stack.reference, printing.relay)

    def verify(self, nodes: Collection[str]) -> Sequence[Problem]:
        return traffic_trial.of_wave(self._reader, self._test, nodes)

    def _watch_anew(self) -> None:
        """A reader remembers which APIs the cluster has, and a run may install some."""
        self._watches.close()
        self._reader = Reader(self._reader.connection, self._reader.kubeconfig)
        self._changes = self._watches.enter_context(self._reader.watching())
        self._has_run, self._looked_at = False, self.now()
