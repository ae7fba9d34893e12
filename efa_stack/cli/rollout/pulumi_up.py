"""One `pulumi up`, as a child process."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from typing import BinaryIO

from efa_stack.core import errors

_FLAGS = ("--yes", "--skip-preview", "--non-interactive", "--suppress-outputs", "--color", "never")
_HEARTBEAT = b"@ updating."
_CHUNK_BYTES = 1 << 20


class Up:
    def __init__(self, stack: str, show: Callable[[str], None]) -> None:
        self._show = show
        self._read = 0
        self._unfinished_line = b""
        # A file and not a pipe, so that the run outlives our being killed, releases its wave and leaves no lock.
        self._output: BinaryIO = tempfile.TemporaryFile()  # noqa: SIM115 (closed when the process ends)
        try:
            self._process = subprocess.Popen(
                ["pulumi", "up", "--stack", stack, *_FLAGS],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                # Out of reach of the terminal's Ctrl-C, which could come while the run has nodes closed.
                process_group=0,
            )
        except OSError as error:
            self._output.close()
            raise errors.Refusal(errors.Fault("`pulumi up`", f"cannot be started: {error}")) from None

    def wait(self, seconds: float) -> int | None:
        """Show what it has printed, and return its exit code once it has ended."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        if not self._output.closed:
            self._relay()
        return self._process.returncode

    def cancel(self) -> None:
        """Pulumi takes the first of these as a wish to stop, and a second as an order."""
        self._process.send_signal(signal.SIGINT)

    def _relay(self) -> None:
        # The child shares the file's position, which `pread` leaves alone.
        while chunk := os.pread(self._output.fileno(), _CHUNK_BYTES, self._read):
            self._read += len(chunk)
            self._unfinished_line += chunk
        *lines, self._unfinished_line = self._unfinished_line.split(b"\n")
        if self._process.returncode is not None:
            lines.append(self._unfinished_line)
            self._output.close()
        for line in lines:
            if line.strip() and not line.startswith(_HEARTBEAT):
                self._show(line.decode(errors="replace").rstrip().expandtabs())
