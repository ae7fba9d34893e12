"""What the Pulumi CLI says of a stack's cluster. A question that fails raises; it is never an absent value."""

import dataclasses
import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from efa_stack.cli import project
from efa_stack.cluster import kubeconfig_files
from efa_stack.core import errors, objects, text

PULUMI_SECONDS = 60
_CLUSTER_TYPE = "efa-stack:index:Cluster"
_KUBECONFIG = "kubernetes:kubeconfig"


class Stack:
    """The named stack, or the selected one."""

    def __init__(self, name: str | None) -> None:
        self._selection = ["--stack", name] if name else []
        self._config = self._ask("config", "--json")

    def context(self) -> str:
        if context := self.value("kubernetes:context"):
            return context
        raise errors.Refusal(
            errors.Fault("kubernetes:context", "is not set in the stack", "Set it, or give --context.")
        )

    def kubeconfig(self) -> str | None:
        """Return the files that `pulumi up` reads, or None for the default one."""
        if value := self.value(_KUBECONFIG):
            path = _as_the_program_sees(kubeconfig_files.checked(value, _KUBECONFIG))
            if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises for a folder that may not be entered)
                remedy = "Give one file's path. A relative one starts from the program's folder."
                raise errors.Refusal(errors.Fault(_KUBECONFIG, "is not the path of a file", remedy))
            return path
        listed = kubeconfig_files.checked(os.environ.get("KUBECONFIG", ""), "$KUBECONFIG").split(os.pathsep)
        return os.pathsep.join(_as_the_program_sees(path) for path in listed if path) or None

    def cluster_ids(self) -> set[str]:
        """Return the ids of the clusters that `pulumi up` accepts. A stack that never ran has none."""
        if pinned := self.value("efa-stack:clusterId"):
            return {pinned.strip()}
        # Unlike `stack output`, an export needs no passphrase, and has the id after an interrupted first run too.
        resources = objects.dig(self._ask("stack", "export"), "deployment", "resources", default=[])
        clusters = [resource for resource in resources if resource["type"] == _CLUSTER_TYPE]
        return {str(uid) for cluster in clusters if (uid := objects.dig(cluster, "outputs", "clusterId"))}

    def value(self, key: str) -> str:
        entry = self._config.get(key, {})
        # The listing leaves out secrets. Decrypting only this one lets other stacks do without their passphrase.
        if entry.get("secret"):
            entry = self._ask("config", "get", key, "--json")
        return str(entry.get("value", ""))

    def _ask(self, *question: str) -> Any:
        return _ask(*question, *self._selection)


@dataclasses.dataclass(frozen=True)
class Identity:
    project: str
    reference: str
    """What `--stack` takes. It may begin with an organization."""

    @property
    def name(self) -> str:
        return self.reference.rpartition("/")[2]

    @property
    def prefix(self) -> str:
        return f"{self.project}/{self.name}"

    def owns(self, mark: str) -> bool:
        return mark.startswith(f"{self.prefix}/")


def identify(name: str | None) -> Identity:
    """Settle which stack is meant. In a command that lasts hours, another may be selected meanwhile."""
    if not (nearest := project.nearest()):
        raise errors.Refusal(
            errors.Fault(str(Path.cwd()), "is in no Pulumi project", "Run this in the project's folder.")
        )
    name = name or os.environ.get("PULUMI_STACK")
    name = name or next((stack["name"] for stack in _ask("stack", "ls", "--json") if stack.get("current")), None)
    if not name:
        raise errors.Refusal(errors.Fault("--stack", "is not given, and no stack is selected", "Give it."))
    return Identity(nearest.name, name)


def _ask(*question: str) -> Any:
    command = ["pulumi", *question]
    try:
        done = subprocess.run([*command, "--non-interactive"], capture_output=True, check=True, timeout=PULUMI_SECONDS)
        return json.loads(done.stdout)
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace") or f"exit code {error.returncode}"
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = str(error)
    except ValueError:
        reason = "its answer is not JSON"
    remedy = "Run this where that command works, in the Pulumi project's folder, or anywhere with --context."
    raise errors.Refusal(errors.Fault(f"`{shlex.join(command)}`", text.clip(reason), remedy))


def _as_the_program_sees(path: str) -> str:
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for an unknown user)
    if expanded.is_absolute():
        return str(expanded)
    if not (nearest := project.nearest()):
        what = "has a relative path, and no Pulumi project is here for it to start from"
        raise errors.Refusal(errors.Fault("the stack's kubeconfig", what, "Run this in the project's folder."))
    return str(nearest.program_folder / expanded)
