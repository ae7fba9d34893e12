"""MachineConfigPools: those that a cluster starts with, and whom each selects."""

from typing import Any

import pydantic

from sandbox import spec
from sandbox.api import Object
from sandbox.crds.machine_config import API_VERSION
from sandbox.standins import objects
from sandbox.standins.machine_config.rendering import ROLE
from sandbox.standins.objects import dig

STOCK = ("master", "worker")


class PoolOptions(spec.Model):
    name: str
    paused: bool = False
    labels: dict[str, str] = pydantic.Field(default_factory=dict)
    kubelet: dict[str, Any] | None = None
    """The content of a KubeletConfig for the pool."""


class Options(spec.Model):
    pools: tuple[PoolOptions, ...] = ()
    render_seconds: pydantic.NonNegativeFloat = 0.5
    reboot_seconds: pydantic.NonNegativeFloat = 0.3


def first_objects(options: Options) -> list[Object]:
    by_name = {name: PoolOptions(name=name) for name in STOCK} | {pool.name: pool for pool in options.pools}
    manifests = []
    for name, pool in by_name.items():
        own_label = {f"pools.operator.machineconfiguration.openshift.io/{name}": ""}
        roles = {"matchExpressions": [{"key": ROLE, "operator": "In", "values": ["worker", name]}]}
        pool_spec = {
            "machineConfigSelector": {"matchLabels": {ROLE: name}} if name in STOCK else roles,
            "nodeSelector": {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}},
            "paused": pool.paused,
        }
        manifests.append(_new("MachineConfigPool", {"name": name, "labels": own_label | pool.labels}, pool_spec))
        if pool.kubelet is not None:
            kubelet = {"machineConfigPoolSelector": {"matchLabels": own_label}, "kubeletConfig": pool.kubelet}
            manifests.append(_new("KubeletConfig", {"name": name}, kubelet))
    return manifests


def owner(node: Object, pools: list[Object]) -> str | None:
    """A node has one pool: master, else a custom one, else worker. With two custom ones it has none."""
    names = {pool["metadata"]["name"] for pool in pools if selects(dig(pool, "spec.nodeSelector"), node)}
    candidates = names & {"master"} or names - {"worker"} or names
    return candidates.pop() if len(candidates) == 1 else None


def selects(selector: Object | None, obj: Object) -> bool:
    """To this operator, an empty selector matches nothing."""
    labels = objects.labels(obj)

    def holds(expression: Object) -> bool:
        value, values = labels.get(expression["key"]), expression.get("values", [])
        verdicts = {"In": value in values, "NotIn": value not in values, "Exists": value is not None}
        return verdicts.get(expression["operator"], value is None)

    expressions = dig(selector, "matchExpressions", [])
    return bool(selector) and objects.selects(dig(selector, "matchLabels", {}), obj) and all(map(holds, expressions))


def _new(kind: str, metadata: Object, content: Object) -> Object:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": content}
