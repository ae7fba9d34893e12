"""One component on a simulated cluster, as its user drives it: through the whole preflight, and `efa-stack status`."""

import copy
import dataclasses
import re

from efa_stack import catalog
from efa_stack.cli import overview
from efa_stack.cluster.reader import Reader
from efa_stack.core import record
from efa_stack.core.secrets import Secrets
from tests.unit.preflight import stacks

TAINTED = [{"key": "dedicated", "effect": "NoSchedule"}]


class Live:
    """A subclass has the component's `key`, its usual `settings`, and the name of the DaemonSet that `rolls`."""

    def __init__(self, world):
        self.world, self.stack, self.pasted = world, stacks.MemoryStack(world), {}

    def config(self, changes):
        return {self.key: merged(merged(self.settings, changes), self.pasted)}

    def up(self, *, edition=None, refresh=False, **changes):
        """Run with the usual settings, these changes to them, and all that has been pasted."""
        return self.stack.up(self.config(changes), edition=edition, refresh=refresh)

    def preview(self, **changes):
        [planned] = self.stack.preflight(self.config(changes), preview=True)[1].plans
        return planned

    def refusal(self, **changes):
        return stacks.refusal(self.up, **changes)

    def remove(self):
        """Run with the component's key deleted from the config, apart from what has been pasted since."""
        return self.stack.up({self.key: self.pasted} if self.pasted else {})

    def paste(self, message):
        """Do what each `pulumi config set` in a message does."""
        commands = re.findall(rf"`pulumi config set --path efa-stack:{self.key}\.(\S+) (\S+)`", message)
        assert commands, message
        for path, value in commands:
            for key in reversed(path.split(".")):
                value = {key: False if value == "false" else value}
            self.pasted = merged(self.pasted, value)

    def status(self, *, strict=False):
        [component] = overview.read(Reader(self.world.api), strict=strict).components
        return component.report

    def causes(self, *, strict=False):
        return {problem.cause: list(problem.nodes) for problem in self.status(strict=strict).problems}

    def hide_secrets(self, **changes):
        """Leave the record as a run does whose settings all come from a secret source."""
        written = self.config(changes)[self.key]
        settings = catalog.settings_model(self.key)(**written)
        partial = record.Content.of(settings, Secrets.within(written, None))
        assert partial.partial
        live = self.world.get("ConfigMap", record.name_for(self.key), settings.namespace)
        content = dataclasses.replace(record.Content.parse(live["data"]), settings=partial.settings, partial=True)
        live["data"] = content.data()


def merged(base, changes):
    result = copy.deepcopy(base)
    for key, value in changes.items():
        is_section = isinstance(value, dict) and isinstance(result.get(key), dict) and key != "nodeSelector"
        result[key] = merged(result[key], value) if is_section else value
    return result


def deleted(result):
    return {f"{kind} {name}" for (kind, _, name), _ in result.deleted}
