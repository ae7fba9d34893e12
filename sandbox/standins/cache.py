"""The stand-ins' shared view of the cluster, kept current by watches and by their own writes."""

import builtins
import collections
import dataclasses
import functools
import threading
from collections.abc import Callable

from sandbox.api import Api, ApiError, Object, Resource, kind_of

Key = tuple[str | None, str]
Handler = Callable[[Object | None, Object | None], None]


@dataclasses.dataclass(frozen=True)
class Deletion:
    kind: str
    name: str
    namespace: str | None
    revision: int


def key_of(obj: Object) -> Key:
    return obj["metadata"].get("namespace"), obj["metadata"]["name"]


def _revision(obj: Object) -> int:
    return int(obj["metadata"]["resourceVersion"])


class Cache:
    """Objects handed out are shared: copy before changing one."""

    def __init__(self, api: Api, stopping: threading.Event, spawn: Callable[[Callable[[], None]], None]) -> None:
        self._api = api
        self._stopping = stopping
        self._spawn = spawn
        self._lock = threading.RLock()
        self._objects: dict[Resource, dict[Key, Object]] = {}
        # Discovery forgets a kind whose CRD is deleted. Here it stays, with no objects.
        self._resource = functools.cache(api.resource)
        self._handlers: dict[Resource, builtins.list[Handler]] = collections.defaultdict(builtins.list)
        self._deletions: builtins.list[Deletion] = []
        # The answer to a write can arrive after the object's deletion, and must not bring it back.
        self._deleted_uids: set[str] = set()

    def get(self, kind: str, name: str, namespace: str | None = None) -> Object | None:
        return self._objects[self._resource(kind)].get((namespace, name))

    def list(self, kind: str, namespace: str | None = None) -> builtins.list[Object]:
        with self._lock:
            stored = self._objects[self._resource(kind)]
            return [obj for (place, _), obj in stored.items() if namespace in (None, place)]

    def deletions(self) -> builtins.list[Deletion]:
        # Watches race each other, but all kinds share etcd's one revision counter.
        return sorted(self._deletions, key=lambda deletion: deletion.revision)

    def watch(self, kind: str) -> None:
        resource = self._resource(kind)
        if resource not in self._objects:
            self._objects[resource] = {}
            version = self._relist(resource)
            self._spawn(lambda: self._follow(resource, version))

    def subscribe(self, kind: str, handler: Handler) -> None:
        """Calls `handler(old, new)` for each object and each later change. It must be quick and make no request."""
        self.watch(kind)
        with self._lock:
            self._handlers[self._resource(kind)].append(handler)
            for obj in self.list(kind):
                handler(None, obj)

    def index(self, kind: str, value_of: Callable[[Object], str | None]) -> Callable[[str], builtins.list[Object]]:
        """A function that finds the objects for which `value_of` gives a value."""
        groups: dict[str | None, dict[Key, Object]] = collections.defaultdict(dict)

        def update(old: Object | None, new: Object | None) -> None:
            if old:
                groups[value_of(old)].pop(key_of(old), None)
            if new:
                groups[value_of(new)][key_of(new)] = new

        def find(value: str) -> builtins.list[Object]:
            with self._lock:
                return builtins.list(groups[value].values())

        self.subscribe(kind, update)
        return find

    def record(self, obj: Object) -> None:
        resource = self._resource(kind_of(obj))
        obj["metadata"].pop("managedFields", None)
        with self._lock:
            if resource not in self._objects or obj["metadata"].get("uid") in self._deleted_uids:
                return
            old = self._objects[resource].get(key_of(obj))
            if old and _revision(old) >= _revision(obj):
                return
            if old and old["metadata"]["uid"] != obj["metadata"]["uid"]:
                self.forget(old)
                old = None
            self._objects[resource][key_of(obj)] = obj
            for handler in self._handlers[resource]:
                handler(old, obj)

    def forget(self, obj: Object) -> None:
        resource = self._resource(kind_of(obj))
        with self._lock:
            self._deleted_uids.add(obj["metadata"]["uid"])
            old = self._objects.get(resource, {}).get(key_of(obj))
            if old and old["metadata"]["uid"] == obj["metadata"]["uid"]:
                del self._objects[resource][key_of(obj)]
                for handler in self._handlers[resource]:
                    handler(old, None)

    def _relist(self, resource: Resource) -> str:
        items, version = self._api.snapshot(resource)
        listed = {item["metadata"]["uid"] for item in items}
        with self._lock:
            for known in builtins.list(self._objects[resource].values()):
                if known["metadata"]["uid"] not in listed and _revision(known) <= int(version):
                    self._record_deletion(known, int(version))
            for item in items:
                self.record(item)
        return version

    def _record_deletion(self, obj: Object, revision: int) -> None:
        namespace, name = key_of(obj)
        self._deletions.append(Deletion(obj["kind"], name, namespace, revision))
        self.forget(obj)

    def _follow(self, resource: Resource, version: str) -> None:
        while not self._stopping.is_set():
            try:
                for event in self._api.watch(resource, version or self._relist(resource)):
                    if event["type"] == "DELETED":
                        self._record_deletion(event["object"], _revision(event["object"]))
                    elif event["type"] != "ERROR":
                        self.record(event["object"])
            except ApiError:
                pass  # The server is restarting or stopping.
            version = ""
            self._stopping.wait(0.3)
