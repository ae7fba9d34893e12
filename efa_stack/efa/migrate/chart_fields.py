"""The parts that the chart's values and a DaemonSet have in common. Each adds what it drops to `lost`."""

from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any

import pydantic

from efa_stack.core import errors, fields, nodes, rolling, settings, text
from efa_stack.core.objects import Json
from efa_stack.efa import hardware
from efa_stack.efa.migrate import dumps

Map = dict[str, Any]
Lost = list[errors.Fault]

_OUR_RESOURCES = {"requests": {"cpu": "10m", "memory": "20Mi"}}
_OUR_SECURITY = {"privileged": "true", "allowPrivilegeEscalation": "true", "runAsNonRoot": "false", "runAsUser": "0"}
_EVERY_TYPE = {name for name in hardware.MOST_INTERFACES if not name.startswith("ml.")}


class Lenient(settings.Section):
    """Keeps the keys that it does not know, so that they can be named. Helm and Kubernetes know no snake_case."""

    model_config = pydantic.ConfigDict(extra="allow", validate_by_name=False)

    @property
    def others(self) -> Json:
        return self.model_extra or {}


class NamedSecret(settings.Section):
    name: fields.ObjectName


class Rolling(Lenient):
    max_unavailable: Annotated[str, fields.matching(r"\d{1,6}%?", "a count or a share")] = "1"
    max_surge: Annotated[str, fields.matching(r"\d{1,6}%?", "a count or a share")] = "0"


class Strategy(Lenient):
    type: Annotated[str, fields.matching("RollingUpdate|OnDelete", "RollingUpdate or OnDelete")] = "RollingUpdate"
    rolling_update: Rolling = pydantic.Field(default_factory=Rolling)


def dropped(where: str, instead: str) -> errors.Fault:
    return errors.Fault(text.clip(where), f"is not carried over: {instead}")


def tolerations(tolerated: Iterable[settings.Toleration]) -> list[Json]:
    return [toleration.model_dump(exclude_defaults=True) for toleration in dict.fromkeys(tolerated)]


def max_unavailable(strategy: Strategy, lost: Lost) -> int | str:
    rolling_update = strategy.rolling_update
    if strategy.type == "OnDelete":
        lost.append(dropped("updateStrategy.type", "the stack replaces the pods itself, here one node at a time"))
    if int(rolling_update.max_surge.rstrip("%")):
        lost.append(dropped("updateStrategy.rollingUpdate.maxSurge", "a node never runs two plugins at once"))
    if not int(rolling_update.max_unavailable.rstrip("%")):
        return 1
    return settings.parse(_Allowed, {"maxUnavailable": rolling_update.max_unavailable}, "updateStrategy").count


class _Allowed(settings.Section):
    count: rolling.Allowance = pydantic.Field(alias="maxUnavailable")


def container(resources: Map, security_context: Map, lost: Lost) -> None:
    for kind, amounts in resources.items():
        for name, amount in amounts.items() if isinstance(amounts, dict) else ():
            if amount != dumps.at(_OUR_RESOURCES, kind, name):
                instead = "the stack's plugin requests 10m of CPU and 20Mi of memory, and has no limits"
                lost.append(dropped(f"resources.{kind}.{name}", instead))
    for key, value in security_context.items():
        if value is not None and str(value).lower() != _OUR_SECURITY.get(key):
            lost.append(dropped(f"securityContext.{key}", "the stack's plugin is privileged and runs as root"))


def pod_marks(where: str, keys: Iterable[str], lost: Lost) -> None:
    if named := text.some(keys, 20):
        lost.append(dropped(f"{where} ({named})", "the stack has no setting for it"))


def as_selector(where: str, keys: Sequence[str], values: Collection[str], selector: Json, lost: Lost) -> Json:
    """Return `selector` with the rule "one of these labels has one of these values", if a selector can say that."""
    if len(keys) == len(set(values)) == 1:
        return {keys[0]: next(iter(values))} | selector
    is_settled = any(selector.get(key) in values for key in keys)
    if not (is_settled or (nodes.INSTANCE_TYPE in keys and set(values) >= _EVERY_TYPE)):
        listed = f"{text.some(keys)} in {text.some(values, 3)}" if values else text.some(keys)
        instead = "the stack serves each node that has an EFA device and meets nodeSelector, whatever its type"
        lost.append(dropped(f"{where} ({listed})", instead))
    return selector
