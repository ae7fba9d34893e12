"""A command in flight, and what it left behind: exit code, output and Pulumi's engine events."""

import collections
import contextlib
import dataclasses
import json
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

Event = dict[str, Any]

POLL_SECONDS = 0.1


class RunFailed(Exception):
    """A command failed, took too long or never printed what was awaited."""


@dataclasses.dataclass(frozen=True, repr=False)
class Run:
    """A finished command."""

    code: int
    stdout: str
    stderr: str
    seconds: float
    events: list[Event]

    def __repr__(self) -> str:
        return f"Run(code={self.code}, changes={self.changes})"

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def steps(self) -> list[tuple[str, str]]:
        """The operation and URN of each change that the engine began, in order.

        A refresh counts only where it found the object gone or its inputs changed.
        """
        steps = []
        refreshing = set()
        for event in self.events:
            if begun := event.get("resourcePreEvent"):
                step = begun["metadata"]
                if step["op"] == "refresh":
                    refreshing.add(step["urn"])
                elif step["op"] not in ("same", "read"):
                    steps.append((step["op"], step["urn"]))
            elif (ended := event.get("resOutputsEvent")) and ended["metadata"]["urn"] in refreshing:
                step = ended["metadata"]
                refreshing.remove(step["urn"])
                if not step["new"] or step["new"]["inputs"] != step["old"]["inputs"]:
                    steps.append(("refresh", step["urn"]))
        return steps

    @property
    def changes(self) -> dict[str, int]:
        return dict(collections.Counter(operation for operation, _ in self.steps))

    @property
    def messages(self) -> list[str]:
        """Every diagnostic that a person sees, including the progress lines that the final display leaves out."""
        return _messages(self.events)


class Running:
    """A command in a session of its own, which keeps its output in `folder`."""

    def __init__(
        self, command: Sequence[str], *, cwd: Path, env: Mapping[str, str], folder: Path, timeout: float
    ) -> None:
        self._title = shlex.join(command)
        self._folder = folder
        self._started = time.monotonic()
        self._deadline = self._started + timeout
        self._run: Run | None = None
        # Files, because an orphan would hold a pipe open and a full pipe would stall the command.
        with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def wait_for(self, text: str, timeout: float = 120) -> None:
        """Returns once `text` is in the output or in a message."""
        deadline = min(self._deadline, time.monotonic() + timeout)
        while True:
            # Asked before reading, or a last line could slip in between.
            over = self._process.poll() is not None or time.monotonic() > deadline
            outputs = [self._read("stdout"), self._read("stderr"), *_messages(self._events())]
            if any(text in output for output in outputs):
                return
            if over:
                raise RunFailed(f"{self._title} never showed {text!r}:\n{self.kill().output}")
            time.sleep(POLL_SECONDS)

    def interrupt(self) -> None:
        """Ctrl-C: a terminal signals the foreground process group, which Pulumi's plugins have left."""
        os.killpg(self._process.pid, signal.SIGINT)

    def kill(self) -> Run:
        """`kill -9` of the command, and then of whatever it had started."""
        if self._run is None:
            seconds = time.monotonic() - self._started
            end_session(self._process)
            self._run = Run(
                self._process.returncode, self._read("stdout"), self._read("stderr"), seconds, self._events()
            )
        return self._run

    def finish(self, *, check: bool = False) -> Run:
        """Waits for the end. With `check`, a non-zero exit raises."""
        try:
            # `Popen.wait` looks every 50 ms, which would round a benchmark's times by 3%.
            while self._process.poll() is None:
                if time.monotonic() > self._deadline:
                    raise RunFailed(f"{self._title} ran out of time:\n{self.kill().output}")
                time.sleep(0.01)
        finally:
            run = self.kill()
        if check and run.code:
            raise RunFailed(f"{self._title} exited with {run.code}:\n{run.output}")
        return run

    def _read(self, name: str) -> str:
        return (self._folder / name).read_text(errors="replace")

    def _events(self) -> list[Event]:
        log = event_log(self._folder)
        # What follows the last newline is an event that is only half written.
        lines = log.read_bytes().split(b"\n")[:-1] if log.exists() else []
        return [json.loads(line) for line in lines]


def event_log(folder: Path) -> Path:
    """Where the Pulumi command that runs in `folder` is to write its events."""
    return folder / "events.jsonl"


def end_session(leader: subprocess.Popen[bytes]) -> None:
    """Kills a process that was started with `start_new_session`, and its descendants.

    Pulumi gives each plugin a process group, so after a kill only the session still ties them to it.
    """
    leader.kill()
    leader.wait()
    for pid in _session_members(leader.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _session_members(session: int) -> Iterator[int]:
    for pid in psutil.pids():
        with contextlib.suppress(ProcessLookupError):
            if os.getsid(pid) == session:
                yield pid


def _messages(events: list[Event]) -> list[str]:
    diagnostics = (event["diagnosticEvent"] for event in events if "diagnosticEvent" in event)
    texts = (diagnostic["message"].strip() for diagnostic in diagnostics if diagnostic["severity"] != "debug")
    # An empty one only clears a progress line.
    return [text for text in texts if text]
