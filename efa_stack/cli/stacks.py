"""What the Pulumi CLI says of a stack's cluster. A question that fails raises; it is never an absent value."""

import functools
import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from efa_stack.cli import project
from efa_stack.cluster import kubeconfig_files
from efa_stack.core import errors, frozen, kubeconfigs, objects, text
from efa_stack.core.objects import Json
from efa_stack.preflight.last_state import CLUSTER_TYPE, PROVIDER_TYPE
from efa_stack.preflight.stack import KUBECONFIG as KUBECONFIG_OUTPUT

PULUMI_SECONDS = 60
_PACKAGED_TYPE = "efa-stack:index:EfaStack"
_CONTEXT = "kubernetes:context"
_KUBECONFIG = "kubernetes:kubeconfig"


class PulumiStack:
    """The named stack, or the selected one."""

    def __init__(self, name: str | None) -> None:
        self._name = name
        self._selection = ["--stack", name] if name else []
        self._config = self._ask("config", "--json")

    def access(self, override: str | None) -> tuple[str, kubeconfigs.Kubeconfig]:
        """Return the context and the kubeconfig that `pulumi up` uses. `override` takes the latter's place."""
        printed_by = kubeconfigs.from_config(self._name)
        # A program that brings its own way to the cluster may have these keys for its other resources.
        has_text = any(KUBECONFIG_OUTPUT in objects.dig(cluster, "outputs", default={}) for cluster in self._clusters)
        if not (has_text or self._is_packaged):
            if context := self.value(_CONTEXT):
                return context, override or self._kubeconfig(self.value(_KUBECONFIG), printed_by)
            if kubeconfigs.is_text(value := self.value(_KUBECONFIG)):
                kubeconfig = kubeconfigs.parse(value, _KUBECONFIG, printed_by)
                return kubeconfig.context(_KUBECONFIG), override or kubeconfig
        cluster, provider = self._last_provider()
        context = self._revealed(provider, "context")
        printed_by = kubeconfigs.from_output(cluster, self._name)
        return context, override or self._kubeconfig(self._revealed(provider, "kubeconfig"), printed_by)

    def _kubeconfig(self, value: str, printed_by: str) -> kubeconfigs.Kubeconfig:
        if kubeconfigs.is_text(value):
            return kubeconfigs.parse(value, _KUBECONFIG, printed_by)
        if value:
            path = _as_the_program_sees(kubeconfig_files.checked(value, _KUBECONFIG))
            if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises for a folder that may not be entered)
                remedy = "Give one file's path. A relative one starts from the program's folder."
                raise errors.Refusal(errors.Fault(_KUBECONFIG, "is not the path of a file", remedy))
            return path
        listed = kubeconfig_files.checked(os.environ.get("KUBECONFIG", ""), "$KUBECONFIG").split(os.pathsep)
        return os.pathsep.join(_as_the_program_sees(path) for path in listed if path) or None

    def _last_provider(self) -> tuple[str, Json]:
        """Return the name and the provider of the `Cluster` of a program that has its own way to the cluster."""
        names = {entry.get("urn"): entry.get("urn", "").rpartition("::")[2] for entry in self._clusters}
        providers = [
            (names[entry["parent"]], entry)
            for entry in self._resources
            if entry["type"] == PROVIDER_TYPE and entry.get("parent") in names
        ]
        if len(providers) > 1:
            what = f"has several clusters: {text.some(name for name, _ in providers)}"
            remedy = (
                "Give --context, and --kubeconfig if need be. The outputs that end in Context and Kubeconfig have "
                "them. `efa-stack rollout` serves only a stack with one cluster."
            )
            raise errors.Refusal(errors.Fault("the stack", what, remedy))
        if not providers:
            what = "is not set in the stack, and no run has tied the stack to a cluster"
            raise errors.Refusal(errors.Fault(_CONTEXT, what, "Set it, or give --context."))
        return providers[0]

    def _revealed(self, resource: Json, key: str) -> str:
        value = objects.dig(resource, "inputs", key, default="")
        if isinstance(value, str):
            return value
        resources = objects.dig(self._ask("stack", "export", "--show-secrets"), "deployment", "resources")
        inputs = next(entry["inputs"] for entry in resources if entry["urn"] == resource["urn"])
        return str(json.loads(inputs[key]["plaintext"]))

    @functools.cached_property
    def _resources(self) -> list[Json]:
        # Unlike `stack output`, an export needs no passphrase, and has the id after an interrupted first run too.
        return list(objects.dig(self._ask("stack", "export"), "deployment", "resources", default=[]))

    @property
    def _clusters(self) -> list[Json]:
        return [resource for resource in self._resources if resource["type"] == CLUSTER_TYPE]

    @property
    def _is_packaged(self) -> bool:
        """The component for other languages reads no stack config."""
        return any(resource["type"] == _PACKAGED_TYPE for resource in self._resources)

    def cluster_ids(self) -> set[str]:
        """Return the ids of the clusters that `pulumi up` accepts. A stack that never ran has none."""
        if (pinned := self.value("efa-stack:clusterId")) and not self._is_packaged:
            return {pinned.strip()}
        return {str(uid) for cluster in self._clusters if (uid := objects.dig(cluster, "outputs", "clusterId"))}

    def value(self, key: str) -> str:
        entry = self._config.get(key, {})
        # The listing leaves out secrets. Decrypting only this one lets other stacks do without their passphrase.
        if entry.get("secret"):
            entry = self._ask("config", "get", key, "--json")
        return str(entry.get("value", ""))

    def _ask(self, *question: str) -> Any:
        return _ask(*question, *self._selection)


@frozen.dataclass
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
