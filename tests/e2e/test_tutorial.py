"""The tutorial's own commands, typed into the shell that it opens."""

import contextlib
import os
import subprocess
import sys
import time

from sandbox import runs
from tests import transcripts
from tests.e2e.support import ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text()
END = "the command ended with"
STEP_SECONDS = 600
SETTLE_SECONDS = 60
# They only read, and a person comes to them later than a test does.
LOOKS = ("efa-stack status", "efa-stack explain", "kubectl get")


class Shell:
    """What `make shell` runs once the programs are installed."""

    def __init__(self, cluster_file, log):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "sandbox", "shell", cluster_file],
                cwd=ROOT,
                env=os.environ | {"NO_COLOR": "1", "COLUMNS": "120"},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def run(self, command):
        """Return the exit code and the output."""
        start, deadline = len(self.log.read_text()), time.monotonic() + STEP_SECONDS
        self.process.stdin.write(f"{{ {command}\n}} </dev/null\necho {END} $?\n".encode())
        self.process.stdin.flush()
        while True:
            output, _, code = self.log.read_text()[start:].partition(END)
            if code.endswith("\n"):
                return int(code), output
            assert self.process.poll() is None and time.monotonic() < deadline, f"{command}\n{output}"
            time.sleep(runs.POLL_SECONDS)

    def close(self):
        runs.end_session(self.process)


def follow(shell, step):
    deadline = time.monotonic() + (SETTLE_SECONDS if step.command.startswith(LOOKS) else 0)
    code, output = shell.run(step.command)
    while not step.shows(output) and time.monotonic() < deadline:
        code, output = shell.run(step.command)
    assert step.shows(output), f"{step.command} printed:\n{output}"
    return code


def test_the_tutorial_prints_what_its_page_shows(cleanup, tmp_path):
    cluster_file = PAGE.partition("\nmake shell CLUSTER=")[2].split()[0]
    shell = cleanup.enter_context(contextlib.closing(Shell(cluster_file, tmp_path / "terminal")))
    assert "`sandbox --help`" in shell.run("true")[1]
    assert shell.run("sandbox mend p4d-9") == (1, "error: there is no node p4d-9; `kubectl get nodes` lists them\n")

    codes = [(step.command, follow(shell, step)) for step in transcripts.steps(PAGE)]

    assert [(command, code) for command, code in codes if code] == [
        ("efa-stack doctor", 1),
        ("efa-stack status --node p4d-1", 1),
    ]
    applied = shell.run("efa-stack roles efa logs | kubectl apply -f - --output name")[1]
    assert [name.partition("/efa-stack-")[2] for name in applied.split()] == ["efa-reader", "efa-deployer", "logs"]
    shell.process.communicate(b"exit 0\n", STEP_SECONDS)
    assert shell.process.returncode == 0, shell.log.read_text()
