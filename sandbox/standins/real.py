"""Runs an operator's own program in place of its stand-in."""

import os
import signal
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from sandbox.api import Object
from sandbox.standins.base import StandIn

# Nothing tells when a real program has finished its work. nfd-master, the slower one, gathers changes for a second.
_QUIET_SECONDS = 1.5


class RealProgram(StandIn):
    variable: ClassVar[str]
    """The environment variable that names the program's folder."""
    program: ClassVar[str]
    works_on: ClassVar[tuple[str, ...]]
    """The program counts as busy while objects of these kinds keep changing."""

    @classmethod
    def folder(cls) -> Path | None:
        folder = os.environ.get(cls.variable)
        return Path(folder).expanduser().resolve() if folder else None

    def start(self) -> None:
        self.launched = False
        self._last_change = time.monotonic()
        for kind in self.works_on:
            self.cache.subscribe(kind, self._note_change)

    def launch(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        folder = self.folder()
        assert folder
        if not (folder / self.program).is_file():
            raise FileNotFoundError(f"{self.variable} names {folder}, which holds no {self.program}")
        self._command = folder / self.program, arguments, environment
        self.world.plane.start_program(*self._command)
        self.launched = True
        self._note_change(None, None)

    def restart(self) -> None:
        if self.launched:
            self.world.plane.stop_program(self.program)
            self.world.plane.start_program(*self._command)
            if self._paused:
                self.world.plane.signal(self.program, signal.SIGSTOP)
            self._note_change(None, None)

    @property
    def idle(self) -> bool:
        return super().idle and (self._paused or time.monotonic() - self._last_change > _QUIET_SECONDS)

    def set_paused(self, paused: bool, by: str = "test") -> None:
        was_paused = self._paused
        super().set_paused(paused, by)
        if self._paused != was_paused and self.launched:
            self.world.plane.signal(self.program, signal.SIGSTOP if paused else signal.SIGCONT)
            self._note_change(None, None)

    def errors(self) -> list[str]:
        """The lines that the program has logged as errors, which klog starts with E."""
        lines = self.world.plane.log_of(self.program) if self.launched else []
        return [f"{self.name}: {line}" for line in lines if line.startswith("E")]

    def _note_change(self, old: Object | None, new: Object | None) -> None:
        self._last_change = time.monotonic()
