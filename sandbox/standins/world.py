"""What the stand-ins share: the API, the cache, the machines and the registry."""

import collections
import contextlib
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from typing import TypeVar

from sandbox import crds
from sandbox.api import Api, Object, kind_of
from sandbox.control_plane import ControlPlane
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.admission import AdmissionServer
from sandbox.standins.cache import Cache, key_of
from sandbox.standins.container_logs import Logs
from sandbox.standins.machine import Machine
from sandbox.standins.member import Member
from sandbox.standins.registry import Registry

_S = TypeVar("_S", bound=Member)


class World:
    admission: AdmissionServer

    def __init__(self, spec: ClusterSpec, api: Api, plane: ControlPlane) -> None:
        self.plane = plane
        self.spec = spec
        self.api = api
        self.stopping = threading.Event()
        self.cache = Cache(api, self.stopping, self.spawn)
        self.registry = Registry(spec, self.images_changed)
        self.machines: dict[str, Machine] = {}
        self.container_logs = Logs()
        self.every_stand_in: list[Member] = []
        self.crashes: list[str] = []
        self.messages: collections.deque[str] = collections.deque(maxlen=200)
        api.on_write = self.cache.record

    @property
    def stand_ins(self) -> list[Member]:
        return [stand_in for stand_in in self.every_stand_in if not stand_in.dormant]

    def start(self, stand_ins: list[Member]) -> None:
        for stand_in in stand_ins:
            stand_in.start()
            for webhook in stand_in.webhooks():
                self.admission.register(webhook)
        for stand_in in stand_ins:
            stand_in.dormant = False
            self.spawn(stand_in.work)

    def stand_in(self, kind: type[_S]) -> _S:
        for candidate in self.every_stand_in:
            if isinstance(candidate, kind):
                return candidate
        raise LookupError(f"this cluster has no {kind.__name__} stand-in")

    def install_crds(self, definitions: list[Object]) -> None:
        for kind in crds.install(self.api, definitions):
            self.cache.watch(kind)

    def machine_changed(self, machine: Machine) -> None:
        for stand_in in self.stand_ins:
            stand_in.machine_changed(machine)

    def images_changed(self) -> None:
        for stand_in in self.stand_ins:
            stand_in.images_changed()

    def delete(self, obj: Object) -> None:
        """Deletes this very object, with no grace period, and never a successor of the same name."""
        namespace, name = key_of(obj)
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": obj["metadata"]["uid"]}}
        self.api.delete(kind_of(obj), name, namespace, options)
        if not obj["metadata"].get("finalizers"):
            self.cache.forget(obj)

    def report(self, obj: Object, status: Object) -> Object:
        """Writes the status if it differs, and returns the object as it then is."""
        return obj if obj.get("status") == status else self.api.replace_status(obj, status)

    def event(self, about: Object, reason: str, message: str, *, warning: bool = False) -> None:
        namespace, name = key_of(about)
        subject = {"apiVersion": about["apiVersion"], "kind": about["kind"], "uid": about["metadata"]["uid"]}
        event = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": f"{name}.{uuid.uuid4().hex[:16]}", "namespace": namespace or "default"},
            "involvedObject": {**subject, "name": name, "namespace": namespace},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message,
            "count": 1,
            "firstTimestamp": objects.now(),
            "lastTimestamp": objects.now(),
        }
        self.api.create(event)

    def log(self, source: str, message: str) -> None:
        line = f"{source}: {message}"
        if line not in list(self.messages)[-10:]:
            self.messages.append(line)

    def spawn(self, run: Callable[[], None]) -> None:
        def guarded() -> None:
            with self.recording_crashes():
                run()

        threading.Thread(target=guarded, daemon=True).start()

    @contextlib.contextmanager
    def recording_crashes(self) -> Iterator[None]:
        """Keeps an exception on a background thread for the sandbox to raise on the test's."""
        try:
            yield
        except Exception:
            if not self.stopping.is_set():
                self.crashes.append(traceback.format_exc())

    def stop(self) -> None:
        self.stopping.set()
        for stand_in in self.stand_ins:
            stand_in.set_paused(False)
