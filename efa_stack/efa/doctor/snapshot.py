"""The reads of `efa-stack doctor`. None is per node, and one that fails is noted."""

import functools
import http
from collections.abc import Callable, Sequence
from typing import TypeVar

from efa_stack.cluster import lookups, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, kmm_apis, objects, rights
from efa_stack.core.objects import Json, dig
from efa_stack.efa import claimable, hardware, neighbours
from efa_stack.efa.doctor import state
from efa_stack.efa.doctor.state import Attached, CountedNode, FailedRead, PublishedCount, Survey
from efa_stack.efa.dra import slices
from efa_stack.efa.state import EFA_DRIVERS

_LISTED = (objects.NODES, objects.DAEMON_SETS, objects.PODS, objects.EVENTS, objects.RESOURCE_SLICES[0])
RIGHTS = tuple(
    right
    for api in (*_LISTED, claimable.CLASSES[0], *state.NODE_FEATURES, kmm_apis.MODULES, EFA_DRIVERS)
    for right in rights.to(api, "list")
)
# So many names fit the 8 KiB of a request line that a proxy allows.
_NAMES_PER_SELECTOR = 100
_LONGEST_LABEL_VALUE = 63
# Each may take half a minute, and a server that is overloaded should get no more.
_MOST_UNANSWERED_IN_A_ROW = 2

T = TypeVar("T")


class Attempts:
    """Reads that may fail, and an account of those that did."""

    def __init__(self) -> None:
        self.unread: list[FailedRead] = []
        self._unanswered = 0

    def read(self, what: str, read: Callable[[], T]) -> T | None:
        if self._unanswered == _MOST_UNANSWERED_IN_A_ROW:
            self.unread.append(FailedRead(what, "it was not asked for, as the API server had stopped answering"))
            return None
        try:
            answer = read()
        except errors.Refusal as refusal:
            self._unanswered = self._unanswered + 1 if isinstance(refusal, transport.Unavailable) else 0
            is_forbidden = isinstance(refusal, transport.Rejected) and refusal.status == http.HTTPStatus.FORBIDDEN
            fault = refusal.faults[0]
            heading, *items = map(str.strip, fault.what.split("\n"))
            self.unread.append(FailedRead(what, f"{heading} {'; '.join(items)}".rstrip(), is_forbidden, fault.remedy))
            return None
        self._unanswered = 0
        return answer


def read(reader: Reader, attempts: Attempts | None = None, *, is_ours: bool) -> Survey:
    """On a cluster of ours, the reads that only the verdict needs are left out."""
    attempts = attempts or Attempts()
    nodes = attempts.read("Nodes", lambda: reader.items(objects.NODES, CountedNode.parse))
    daemon_sets = attempts.read("DaemonSets", lambda: lookups.daemon_sets(reader))
    serving = [raw for raw in daemon_sets or () if neighbours.is_efa_plugin(raw) or neighbours.is_dra_driver(raw)]
    workloads = {}
    for daemon_set in serving:
        path, its_pods = objects.path_of(daemon_set), functools.partial(lookups.workload_of, reader, daemon_set)
        if workload := attempts.read(f"the pods and events of DaemonSet {path}", its_pods):
            workloads[path] = workload
    published = attempts.read("ResourceSlices", lambda: _published(reader))
    modules = attempts.read("KMM's Modules", lambda: _efa_modules(reader))
    classes = operators = scanned = None
    if not is_ours:
        classes = attempts.read("DeviceClasses", lambda: _device_classes(reader)) if published else None
        operators = attempts.read("EfaDrivers", lambda: lookups.names_of(reader, EFA_DRIVERS))
        in_doubt = [entry.node.name for entry in nodes or () if _is_in_doubt(entry)]
        scanned = attempts.read("NFD's NodeFeatures", lambda: _scanned(reader, in_doubt)) if in_doubt else None
    return Survey(
        platform=reader.platform,
        nodes=nodes,
        daemon_sets=None if daemon_sets is None else serving,
        workloads=workloads,
        leaking_gpu_plugins=list(filter(neighbours.leaks_devices, daemon_sets or ())),
        published=published,
        device_classes=classes,
        modules=modules,
        operators=operators or (),
        scanned=scanned or {},
        unread=tuple(attempts.unread),
    )


def _published(reader: Reader) -> dict[str, PublishedCount]:
    api = next(filter(reader.platform.serves, objects.RESOURCE_SLICES), None)
    by_node = slices.by_node(reader.items(api, dict, fields=f"spec.driver={slices.DRIVER}") if api else ())
    counted = {node: PublishedCount(len(efa.usable | efa.unbound), len(efa.usable)) for node, efa in by_node.items()}
    return {node: devices for node, devices in counted.items() if devices.listed}


def _device_classes(reader: Reader) -> list[Json]:
    return reader.items(next(filter(reader.platform.serves, claimable.CLASSES)), dict)


def _efa_modules(reader: Reader) -> list[Json]:
    def if_efa(raw: Json) -> Json | None:
        modprobe = dig(raw, "spec", "moduleLoader", "container", "modprobe", default={})
        return raw if "efa" in [modprobe.get("moduleName"), *dig(modprobe, "modulesLoadingOrder", default=[])] else None

    return reader.items(kmm_apis.MODULES, if_efa) if reader.serves(kmm_apis.MODULES) else []


def _is_in_doubt(listed: CountedNode) -> bool:
    node = listed.node
    may_have_efa = node.is_linux and (hardware.can_have_efa(node) or listed.is_of_unknown_kind)
    offers_all = hardware.MOST_INTERFACES.get(node.instance_type) in neighbours.offers(node).values()
    return may_have_efa and not offers_all and Attached.by_our_rule(node) is None


def _scanned(reader: Reader, names: Sequence[str]) -> dict[str, Attached]:
    """A NodeFeature holds the kernel's whole configuration, so only those in question are read if they are few.

    More selectors would not do for many, as the server goes through all the objects for each.
    """

    def parse(raw: Json) -> tuple[str, Attached] | None:
        attached = Attached.by_nfd(raw)
        return (dig(raw, "metadata", "labels", state.NODE_NAME_LABEL, default=""), attached) if attached else None

    selector = state.NODE_NAME_LABEL
    if len(names) <= _NAMES_PER_SELECTOR and max(map(len, names)) <= _LONGEST_LABEL_VALUE:
        selector += f" in ({','.join(names)})"
    scanned: dict[str, Attached] = {}
    for api in filter(reader.serves, reversed(state.NODE_FEATURES)):
        scanned |= reader.items(api, parse, labels=selector)
    return scanned
