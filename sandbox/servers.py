"""An etcd and an API server that serve one sandbox after another, as starting them is a third of a test's work.

Between two sandboxes, etcd is put back as it was before any controller ran. The API server learns of that through its
watches, as it does of another API server's writes. No finalizer or webhook is asked, so nothing can stay behind.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from sandbox import etcd
from sandbox.api import Api, Object
from sandbox.control_plane import ControlPlane, ServerError

_CRDS = "/registry/apiextensions.k8s.io/customresourcedefinitions/"
# The API server keeps these in step with the CRDs.
_API_SERVICES = "/registry/apiregistration.k8s.io/"
_WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_DISCOVERY_SECONDS = 60
# An idle pair holds about 700 MB.
_MOST_IDLE = 2


class Servers:
    def __init__(self, pod_security: str, *, dra: bool) -> None:
        self.flags = (pod_security, dra)
        self._clean_state: dict[str, etcd.Entry] = {}
        self._definitions: Sequence[Object] = []
        with contextlib.ExitStack() as cleanup:
            self.plane = ControlPlane(_temporary_directory(cleanup), pod_security, dra=dra)
            cleanup.callback(self.plane.stop)
            self.plane.start_api()
            self._own_files = {*self.plane.directory.iterdir(), self.plane.audit_log}
            self.close = cleanup.pop_all().close

    @contextlib.contextmanager
    def installing(self, api: Api, definitions: Sequence[Object]) -> Iterator[None]:
        """Removes what the last sandbox left. The block installs these CRDs, of which some may be there already."""
        if self._clean_state:
            self._rewind(api, definitions)
        yield
        self._clean_state, self._definitions = etcd.read(self.plane.etcd_url), definitions

    def vacate(self) -> None:
        """Ends the sandbox's other programs and removes its files."""
        self.plane.stop_clients()
        for path in set(self.plane.directory.iterdir()) - self._own_files:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def _rewind(self, api: Api, definitions: Sequence[Object]) -> None:
        stored = etcd.read(self.plane.etcd_url)
        wanted_again = {_CRDS + crd["metadata"]["name"] for crd in definitions if crd in self._definitions}
        intact = {key for key, entry in self._clean_state.items() if stored.get(key) == entry}
        kept_crds = wanted_again & intact
        built_in = {key: entry for key, entry in self._clean_state.items() if not key.startswith(_CRDS)}
        etcd.write(
            self.plane.etcd_url,
            delete=[key for key in stored.keys() - built_in.keys() - kept_crds if not key.startswith(_API_SERVICES)],
            put={key: built_in[key] for key in built_in.keys() - intact if not key.startswith(_API_SERVICES)},
        )
        dropped_crds = {key for key in stored if key.startswith(_CRDS)} - kept_crds
        _wait_until_unserved(api, _names(dropped_crds), _names(kept_crds))
        # A list returns once the server's cache has caught up with etcd, and those webhooks no longer answer.
        for kind in _WEBHOOK_KINDS:
            api.list(kind)
        os.truncate(self.plane.audit_log, 0)


class Pool:
    def __init__(self) -> None:
        self._idle: list[Servers] = []

    @contextlib.contextmanager
    def lend(self, pod_security: str, *, dra: bool) -> Iterator[Servers]:
        """Servers are not lent again after a sandbox on them has crashed or failed to start."""
        if matching := [servers for servers in self._idle if servers.flags == (pod_security, dra)]:
            servers = matching[-1]
            self._idle.remove(servers)
        else:
            servers = Servers(pod_security, dra=dra)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(servers.close)
            yield servers
            servers.vacate()
            on_failure.pop_all()
        self._idle.append(servers)
        if len(self._idle) > _MOST_IDLE:
            self._idle.pop(0).close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def _names(crd_keys: set[str]) -> set[str]:
    return {key.removeprefix(_CRDS) for key in crd_keys}


def _groups(crd_names: set[str]) -> set[str]:
    return {name.partition(".")[2] for name in crd_names}


def _wait_until_unserved(api: Api, dropped_crds: set[str], kept_crds: set[str]) -> None:
    emptied_groups = _groups(dropped_crds) - _groups(kept_crds)
    deadline = time.monotonic() + _DISCOVERY_SECONDS
    while True:
        resources = {f"{resource.plural}.{resource.group}" for resource in api.discover()}
        groups = {group["name"] for group in api.request("GET", "/apis")["groups"]}
        lingering = (resources & dropped_crds) | (groups & emptied_groups)
        if not lingering:
            return
        if time.monotonic() > deadline:
            raise ServerError(f"kube-apiserver still serves the last sandbox's {', '.join(sorted(lingering))}")
        time.sleep(0.05)


def _temporary_directory(cleanup: contextlib.ExitStack) -> Path:
    directory = Path(tempfile.mkdtemp(prefix="efa-sandbox-"))
    # If we are killed, the pipe closes and this removes the directory once the servers have died.
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _; sleep 1; rm -rf "$0"', directory], stdin=subprocess.PIPE, start_new_session=True
    )
    cleanup.callback(janitor.communicate)
    cleanup.callback(janitor.kill)
    cleanup.callback(shutil.rmtree, directory, ignore_errors=True)
    return directory
