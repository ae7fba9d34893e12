"""The real Pulumi CLI, on a scratch copy of a program and pointed at a sandbox."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from sandbox import programs, runs
from sandbox.cluster import Sandbox

REPOSITORY = Path(__file__).parent.parent
PYTHON = Path(sys.executable)
TIMEOUT_SECONDS = 300

PASSPHRASE = "sandbox"
# The salt of that public passphrase. With a fixed one, a rewritten stack file still matches the state.
SALT = "v1:cWHGKQhTgxM=:v1:Eua2x0H3/Ovkb4Ms:exfLr595HAeJJZ8yZxKTEB/MMfXNZw=="

ENGINE_COMMANDS = {"up", "preview", "destroy", "refresh"}
UNATTENDED = ["--skip-preview", "--yes"]
# These could lead a run to the user's own account, cluster or proxy.
WITHHELD_PREFIXES = ("PULUMI_", "KUBE")
WITHHELD = {"http_proxy", "https_proxy", "all_proxy"}


class Stack:
    """One stack with its own project folder, Pulumi home and state, all under `directory / name`.

    With no `program` the project folder stays empty and no stack is made, which leaves both to `pulumi new`.
    """

    def __init__(
        self,
        cluster: Sandbox,
        directory: Path,
        config: Mapping[str, Any] | None = None,
        program: Path | None = REPOSITORY,
        name: str = "dev",
        python: Path = PYTHON,
    ) -> None:
        self.name = name
        self.directory = directory / name
        self.project = self.directory / "project"
        self.config_file = self.project / f"Pulumi.{name}.yaml"
        self.timeout: float = TIMEOUT_SECONDS
        self._started: list[runs.Running] = []

        self.project.mkdir(parents=True)
        self.env = _isolated_environment(self.directory, cluster.kubeconfig, python)
        self._shortcuts = _shortcuts(self.directory, python)
        self.env |= self._shortcuts
        if program:
            _copy_program(program, self.project, python)
            self.configure(config or {})
            self._init()

    def _init(self) -> None:
        """Writes the files that the pinned CLI's `stack init` does, which spares a start and a key derivation."""
        if pulumi_cli() != programs.program("pulumi"):
            self.pulumi("stack", "init", self.name)
            return
        settings = (self.project / "Pulumi.yaml").resolve()
        project, path_hash = yaml.safe_load(settings.read_text())["name"], hashlib.sha1(bytes(settings)).hexdigest()
        checkpoint = {"version": 3, "checkpoint": {"stack": f"organization/{project}/{self.name}"}}
        files = {
            "state/.pulumi/meta.yaml": "version: 1\n",
            f"state/.pulumi/stacks/{project}/{self.name}.json": json.dumps(checkpoint),
            f"home/.pulumi/workspaces/{project}-{path_hash}-workspace.json": json.dumps({"stack": self.name}),
        }
        for path, text in files.items():
            (self.directory / path).parent.mkdir(parents=True, exist_ok=True)
            (self.directory / path).write_text(text)

    def drop_shortcuts(self) -> None:
        """Makes each run cost what it costs a user, for a benchmark."""
        self.env = {name: value for name, value in self.env.items() if name not in self._shortcuts}

    def add_provider(self) -> None:
        """Gives the project a copy of `provider/` as the package efa-stack, with this Python's packages."""
        folder = self.directory / "provider"
        shutil.copytree(REPOSITORY / "provider", folder, ignore=shutil.ignore_patterns(".venv"))
        # A new CLI installs a package's requirements before it reads the schema, which must not touch this environment.
        (folder / "requirements.txt").write_text("")
        venv.create(folder / ".venv", symlinks=True)
        [packages] = folder.glob(".venv/lib/*/site-packages")
        (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
        file = self.project / "Pulumi.yaml"
        plugins = {"providers": [{"name": "efa-stack", "path": str(folder)}]}
        file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"plugins": plugins}, sort_keys=False))

    def configure(self, config: Mapping[str, Any]) -> None:
        """Replaces the stack's configuration."""
        self.write_config(yaml.safe_dump({"config": {"kubernetes:context": "sandbox", **config}}, sort_keys=False))

    def write_config(self, text: str) -> None:
        """Replaces the stack file with `text`, as a person would type it."""
        self.config_file.write_text(text if "encryptionsalt:" in text else f"{text}\nencryptionsalt: {SALT}\n")

    def rename(self, name: str) -> None:
        """Runs `pulumi stack rename`, which moves the stack file too."""
        self.pulumi("stack", "rename", name)
        self.name, self.config_file = name, self.project / f"Pulumi.{name}.yaml"

    def up(self, *flags: str, check: bool = True) -> runs.Run:
        return self.start("up", *flags).finish(check=check)

    def preview(self, *flags: str, check: bool = True) -> runs.Run:
        return self.start("preview", *flags).finish(check=check)

    def destroy(self, *flags: str, check: bool = True) -> runs.Run:
        return self.start("destroy", *flags).finish(check=check)

    def pulumi(self, *arguments: str, check: bool = True) -> runs.Run:
        """Runs any Pulumi command. Unlike `up`, it confirms nothing and skips no preview."""
        return self._launch("pulumi", *arguments).finish(check=check)

    def cli(self, *arguments: str, check: bool = True) -> runs.Run:
        """Runs `efa-stack` in the project folder."""
        return self.start_cli(*arguments).finish(check=check)

    def start(self, command: str, *flags: str) -> runs.Running:
        """Starts `up`, `preview`, `destroy` or `refresh`, and does not wait for it."""
        return self._launch("pulumi", command, *([] if command == "preview" else UNATTENDED), *flags)

    def start_cli(self, *arguments: str) -> runs.Running:
        return self._launch("efa-stack", *arguments)

    def resources(self) -> list[dict[str, Any]]:
        """The resources in the state, read from the checkpoint to spare a start of the CLI."""
        (checkpoint,) = self.directory.glob(f"state/.pulumi/stacks/*/{self.name}.json")
        latest = json.loads(checkpoint.read_text())["checkpoint"].get("latest", {})
        return list(latest.get("resources", []))

    def outputs(self) -> dict[str, Any]:
        roots = (resource for resource in self.resources() if resource["type"] == "pulumi:pulumi:Stack")
        return dict(next(roots, {}).get("outputs", {}))

    def close(self) -> None:
        """Kills the commands that are still running."""
        for running in self._started:
            running.kill()

    def _launch(self, *command: str) -> runs.Running:
        folder = self.directory / "runs" / f"{len(self._started):03}"
        folder.mkdir(parents=True)
        if command[0] == "pulumi" and ENGINE_COMMANDS.intersection(command[1:2]):
            command = (*command, "--event-log", str(runs.event_log(folder)))
        env = self.env | {"NO_COLOR": "1"}
        running = runs.Running(command, cwd=self.project, env=env, folder=folder, timeout=self.timeout)
        self._started.append(running)
        return running


def pulumi_cli() -> Path:
    """The pinned CLI, or the one in the folder that `EFA_STACK_PULUMI` names."""
    if folder := os.environ.get("EFA_STACK_PULUMI"):
        return Path(folder, "pulumi").resolve(strict=True)
    return programs.program("pulumi")


def _copy_program(program: Path, project: Path, python: Path) -> None:
    shutil.copy(program / "__main__.py", project)
    settings = yaml.safe_load((program / "Pulumi.yaml").read_text())
    settings["runtime"] = {"name": "python", "options": {"virtualenv": str(python.parent.parent)}}
    (project / "Pulumi.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))


def _isolated_environment(directory: Path, kubeconfig: Path, python: Path) -> dict[str, str]:
    """Lays out a home, a backend and the programs under `directory`, and returns the variables that select them."""
    home, state, commands = directory / "home", directory / "state", directory / "bin"
    plugin = home / ".pulumi" / "plugins" / f"resource-kubernetes-v{programs.PROVIDER_VERSION}"
    for folder in (plugin, state, commands):
        folder.mkdir(parents=True)
    (plugin / programs.PROVIDER).symlink_to(programs.program(programs.PROVIDER))
    (commands / "pulumi").symlink_to(pulumi_cli())
    (commands / "kubectl").symlink_to(programs.program("kubectl"))

    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(WITHHELD_PREFIXES) and name.lower() not in WITHHELD
    }
    return inherited | {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(commands), str(python.parent), os.environ["PATH"]]),
        "KUBECONFIG": str(kubeconfig),
        "KUBECACHEDIR": str(home / ".kube" / "cache"),
        "PULUMI_HOME": str(home / ".pulumi"),
        "PULUMI_BACKEND_URL": f"file://{state}",
        "PULUMI_CONFIG_PASSPHRASE": PASSPHRASE,
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        # Each CLI uses the language host beside it, whatever is on PATH.
        "PULUMI_IGNORE_AMBIENT_PLUGINS": "true",
        # `--event-log` is one of them.
        "PULUMI_DEBUG_COMMANDS": "true",
    }


def _shortcuts(directory: Path, python: Path) -> dict[str, str]:
    """Variables that make a run cheaper without changing what it does."""
    # Every run calls `python -m pip list` to find the plugins. This stand-in repeats pip's answer.
    modules = directory / "modules"
    modules.mkdir()
    (modules / "pip.py").write_text(f"print({_installed_packages(python)!r})\n")
    # What the program's `__main__.py` does for itself. It saves a third of the start of `efa-stack`.
    (modules / "sitecustomize.py").write_text(
        "import atexit, gc\ngc.set_threshold(200_000)\natexit.register(gc.freeze)\n"
    )
    return {
        "PYTHONPATH": str(modules),
        # Empty, so that the program's modules are compiled once.
        "PYTHONDONTWRITEBYTECODE": "",
        # The CLI and its plugins live for seconds, and have little to gain from collecting garbage.
        "GOGC": "400",
    }


@functools.cache
def _installed_packages(python: Path) -> str:
    command = [str(python), "-m", "pip", "list", "--verbose", "--format", "json", "--disable-pip-version-check"]
    return subprocess.check_output(command, text=True, timeout=TIMEOUT_SECONDS)
