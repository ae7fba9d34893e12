"""A small Kubernetes client that speaks plain dicts."""

import builtins
import contextlib
import dataclasses
import json
import ssl
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib import parse

import urllib3

Object = dict[str, Any]

_AGGREGATED_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_MERGE_PATCH = "application/merge-patch+json"


class ApiError(Exception):
    """The server refused a request, or with `status` 0 gave no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


@dataclasses.dataclass(frozen=True)
class Resource:
    kind: str
    group: str
    version: str
    plural: str
    namespaced: bool

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = "apis" if self.group else "api"
        scope = f"/namespaces/{namespace}" if self.namespaced and namespace else ""
        return f"/{root}/{self.api_version}{scope}/{self.plural}" + (f"/{name}" if name else "")


def kind_of(obj: Object) -> str:
    """The object's kind, qualified by its group."""
    group = obj["apiVersion"].rpartition("/")[0]
    return f"{obj['kind']}.{group}" if group else str(obj["kind"])


class Api:
    """A kind is `Node`, or `NodeFeatureRule.nfd.openshift.io` where two groups share the name."""

    def __init__(self, url: str, token: str, ca_file: Path) -> None:
        self.on_write: Callable[[Object], None] | None = None
        self._token = token
        self._resources: dict[str, builtins.list[Resource]] = {}
        # Made once. Given only the file, urllib3 makes one for each connection.
        tls = ssl.create_default_context(cafile=ca_file)
        self._pool = urllib3.connection_from_url(url, ssl_context=tls, maxsize=64, retries=False)
        self._watches: set[urllib3.BaseHTTPResponse] = set()
        self._closed = False

    def close(self) -> None:
        """Also ends the watches, as the server may live on."""
        self._closed = True
        self._pool.close()
        for response in self._watches.copy():
            # Raised for a watch that has just ended.
            with contextlib.suppress(OSError, RuntimeError, ValueError):
                response.shutdown()

    def get(self, kind: str, name: str, namespace: str | None = None) -> Object | None:
        try:
            return self.request("GET", self._path(kind, name, namespace))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def list(
        self, kind: str, namespace: str | None = None, selector: str | Mapping[str, str] | None = None
    ) -> builtins.list[Object]:
        if isinstance(selector, Mapping):
            selector = ",".join(f"{key}={value}" for key, value in selector.items())
        return self.snapshot(self.resource(kind), namespace, selector or "")[0]

    def create(self, obj: Object) -> Object:
        return self._write("POST", self.resource(kind_of(obj)).path(obj["metadata"].get("namespace")), obj)

    def ensure(self, obj: Object) -> None:
        """Creates the object, unless one has its name."""
        try:
            self.create(obj)
        except ApiError as error:
            if error.status != 409:
                raise

    def apply(self, obj: Object) -> Object:
        path = f"{self._path_of(obj)}?fieldManager=sandbox&force=true"
        return self._write("PATCH", path, obj, "application/apply-patch+yaml")

    def patch(self, kind: str, name: str, merge_patch: Object, namespace: str | None = None) -> Object:
        return self._write("PATCH", self._path(kind, name, namespace), merge_patch, _MERGE_PATCH)

    def patch_status(self, kind: str, name: str, merge_patch: Object, namespace: str | None = None) -> Object:
        """The patch is the content of `status`, with or without that key around it."""
        body = merge_patch if "status" in merge_patch else {"status": merge_patch}
        return self._write("PATCH", f"{self._path(kind, name, namespace)}/status", body, _MERGE_PATCH)

    def replace(self, obj: Object) -> Object:
        return self._write("PUT", self._path_of(obj), obj)

    def replace_status(self, obj: Object, status: Object) -> Object:
        return self._write("PUT", f"{self._path_of(obj)}/status", {**obj, "status": status})

    def delete(self, kind: str, name: str, namespace: str | None = None, options: Object | None = None) -> None:
        """Starts the deletion. An absent object is no error."""
        try:
            self.request("DELETE", self._path(kind, name, namespace), options)
        except ApiError as error:
            if error.status != 404:
                raise

    def snapshot(
        self, resource: Resource, namespace: str | None = None, selector: str = ""
    ) -> tuple[builtins.list[Object], str]:
        """The objects of one resource, and the version from which to watch them."""
        answer = self.request("GET", f"{resource.path(namespace)}?labelSelector={parse.quote(selector)}")
        items = [{**item, "apiVersion": resource.api_version, "kind": resource.kind} for item in answer["items"]]
        return items, answer["metadata"]["resourceVersion"]

    def watch(self, resource: Resource, version: str) -> Iterator[Object]:
        path = f"{resource.path()}?watch=true&resourceVersion={version}"
        try:
            response = self._pool.request("GET", path, headers=self._headers(), preload_content=False, timeout=None)
            with response, contextlib.ExitStack() as watching:
                self._watches.add(response)
                watching.callback(self._watches.remove, response)
                if self._closed:
                    return
                if response.status != 200:
                    raise ApiError(response.status, response.read().decode())
                for line in response:
                    yield json.loads(line)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise ApiError(0, str(error)) from error

    def resource(self, kind: str) -> Resource:
        if kind not in self._resources:
            self.discover()
        candidates = self._resources.get(kind, [])
        if not candidates:
            raise LookupError(f"the cluster does not serve {kind}")
        if len(candidates) > 1 and candidates[0].group:
            qualified = " or ".join(f"{kind}.{resource.group}" for resource in candidates)
            raise LookupError(f"{kind} is ambiguous: use {qualified}")
        return candidates[0]

    def discover(self) -> builtins.list[Resource]:
        by_kind: dict[str, builtins.list[Resource]] = {}
        for root in ("/api", "/apis"):
            for group in self.request("GET", root, accept=_AGGREGATED_DISCOVERY)["items"]:
                for resource in _resources_in(group):
                    # Versions come in order of preference, so the first one with the kind wins.
                    qualified = f"{resource.kind}.{resource.group}"
                    if qualified not in by_kind:
                        by_kind[qualified] = [resource]
                        by_kind.setdefault(resource.kind, []).append(resource)
        self._resources = by_kind
        return [resources[0] for kind, resources in by_kind.items() if "." in kind]

    def request(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        content_type: str = "application/json",
        accept: str = "application/json",
    ) -> Object:
        headers = {**self._headers(), "Content-Type": content_type, "Accept": accept}
        payload = None if body is None else json.dumps(body).encode()
        try:
            response = self._pool.request(method, path, body=payload, headers=headers, timeout=60)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise ApiError(0, f"{method} {path}: {error}") from error
        is_json = "json" in response.headers.get("Content-Type", "")
        answer: Object = json.loads(response.data) if is_json else {"message": response.data.decode()}
        if response.status >= 400:
            raise ApiError(response.status, f"{method} {path}: {answer.get('message')}")
        return answer

    def _write(self, method: str, path: str, body: Object, content_type: str = "application/json") -> Object:
        written = self.request(method, path, body, content_type)
        if self.on_write:
            self.on_write(written)
        return written

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}", "User-Agent": "sandbox"}

    def _path(self, kind: str, name: str, namespace: str | None) -> str:
        resource = self.resource(kind)
        if resource.namespaced and not namespace:
            # The server would answer 404, which reads as "absent" and lets a wrong test pass.
            raise ValueError(f"{kind} {name} needs a namespace")
        return resource.path(namespace, name)

    def _path_of(self, obj: Object) -> str:
        return self._path(kind_of(obj), obj["metadata"]["name"], obj["metadata"].get("namespace"))


def _resources_in(group: Object) -> Iterator[Resource]:
    for version in group["versions"]:
        for entry in version.get("resources", []):
            yield Resource(
                kind=entry["responseKind"]["kind"],
                group=group["metadata"].get("name", ""),
                version=version["version"],
                plural=entry["resource"],
                namespaced=entry["scope"] == "Namespaced",
            )
