"""Generic reads. A read that fails raises; it is never an empty result."""

import concurrent.futures
import copy
import dataclasses
import functools
import urllib.parse
from collections.abc import Callable, Iterable
from typing import TypeVar

from efa_stack.cluster import transport
from efa_stack.core import objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.core.rights import Right

PAGE_SIZE = 500
MAX_UNPAGED = 750
"""As many large nodes as parse in about 100 MiB."""
LIST_ATTEMPTS = 3
_JSON = "application/json"
_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"
_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

T = TypeVar("T")


class Reader:
    def __init__(self, connection: transport.Transport, kubeconfig: str | None = None) -> None:
        self.connection = connection
        self.context = connection.context
        self.kubeconfig = kubeconfig
        self._discovered: dict[str, dict[str, Api]] = {}
        self._may_lag = False

    @classmethod
    def connect(cls, context: str, kubeconfig: str | None = None) -> "Reader":
        return cls(transport.Transport(context, kubeconfig), kubeconfig)

    def cached(self) -> "Reader":
        """Return a reader whose long lists come from the API server's cache, which is moments behind.

        That will do for a wait, which looks again. A guard looks once, so it never uses one.
        """
        lagging = copy.copy(self)
        lagging._may_lag = True
        return lagging

    @functools.cached_property
    def platform(self) -> Platform:
        versions = {"v1"}
        for group in self.connection.request("GET", "/apis", seconds=transport.CONNECT_SECONDS)["groups"]:
            versions.update(version["groupVersion"] for version in group["versions"])
        return Platform(frozenset(versions))

    def find(self, api_version: str, kind: str) -> Api | None:
        """Return the API that serves a kind, with the scope that it has on this cluster."""
        if api_version not in self.platform.api_versions:
            return None
        if api_version not in self._discovered:
            resources = self.connection.request("GET", _root(api_version))["resources"]
            self._discovered[api_version] = {
                resource["kind"]: Api(api_version, resource["kind"], resource["name"], resource["namespaced"])
                for resource in resources
                if "/" not in resource["name"]
            }
        return self._discovered[api_version].get(kind)

    def deletable_in_namespaces(self) -> list[Api]:
        """Return one version of every kind whose objects go when their namespace is deleted."""
        by_kind: dict[tuple[str, str], Api] = {}
        for api_version in sorted(self.platform.api_versions):
            for resource in self.connection.request("GET", _root(api_version))["resources"]:
                if resource["namespaced"] and {"list", "delete"} <= set(resource["verbs"] or ()):
                    api = Api(api_version, resource["kind"], resource["name"])
                    by_kind.setdefault((api.group, api.kind), api)
        return list(by_kind.values())

    def serves(self, api: Api) -> bool:
        return self.find(api.api_version, api.kind) is not None

    def get(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        """Return the object, or None if it does not exist."""
        try:
            found: Json = self.connection.request("GET", path(api, namespace, name))
        except transport.Rejected as rejected:
            if rejected.status == 404:
                return None
            raise
        return found

    def items(
        self,
        api: Api,
        parse: Callable[[Json], T | None],
        *,
        namespace: str | None = None,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        most: int | None = None,
    ) -> list[T]:
        """List objects page by page, keeping only what `parse` returns for each, and no more than `most`."""
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": str(min(most or PAGE_SIZE, PAGE_SIZE))}
        accept = _METADATA_LIST if metadata_only else _JSON
        found: list[T] = []
        attempts = 1
        while True:
            try:
                page = self.connection.request(
                    "GET",
                    path(api, namespace),
                    query={key: value for key, value in query.items() if value},
                    accept=accept,
                    seconds=transport.LIST_SECONDS,
                )
            except transport.Rejected as rejected:
                if rejected.status != 410 or attempts == LIST_ATTEMPTS:
                    raise
                # The server has forgotten the moment that the earlier pages show.
                attempts, found, query["continue"] = attempts + 1, [], ""
                continue
            found.extend(item for item in map(parse, page["items"] or []) if item is not None)
            query |= {"continue": page["metadata"].get("continue", ""), "limit": str(PAGE_SIZE)}
            if not query["continue"] or (most and len(found) >= most):
                return found[:most]

    def recent(
        self,
        api: Api,
        parse: Callable[[Json], T | None],
        *,
        namespace: str | None = None,
        labels: str = "",
        most: int | None = None,
    ) -> list[T]:
        """Like `items`, but a `cached` reader asks the API server's cache if the objects are few enough for one answer.

        A paged list can make the server decode every object in etcd: a second for 5,000 nodes, however few match.
        Its cache answers at once and is moments behind, but does not page.
        """
        if not self._may_lag:
            return self.items(api, parse, namespace=namespace, labels=labels, most=most)
        matching = len(self.names(api, namespace=namespace, labels=labels))
        if matching > MAX_UNPAGED:
            return self.items(api, parse, namespace=namespace, labels=labels, most=most)
        found = self._unpaged(path(api, namespace), _JSON, labelSelector=labels)["items"] if matching else []
        return [item for item in map(parse, found or []) if item is not None][:most]

    def names(self, api: Api, *, namespace: str | None = None, labels: str = "") -> list[str]:
        """List names alone. A table row is a hundredth of a node."""
        return [row["Name"] for row in self._rows(api, namespace, labels)]

    def kernels(self, labels: str) -> set[str]:
        """Return the kernel versions that the matching nodes run."""
        return {row["Kernel-Version"].partition(" ")[0] for row in self._rows(objects.NODES, None, labels)}

    def _rows(self, api: Api, namespace: str | None, labels: str) -> list[Json]:
        table = self._unpaged(path(api, namespace), _TABLE, labelSelector=labels, includeObject="None")
        columns = [column["name"] for column in table["columnDefinitions"] or []]
        return [dict(zip(columns, row["cells"], strict=True)) for row in table["rows"] or []]

    def _unpaged(self, where: str, accept: str, **query: str) -> Json:
        if self._may_lag:
            query["resourceVersion"] = "0"
        answer: Json = self.connection.request("GET", where, query=query, accept=accept, seconds=transport.LIST_SECONDS)
        return answer

    def nodes(self, labels: str = "", *, keep: Callable[[Node], bool] = bool, most: int | None = None) -> list[Node]:
        def parse(raw: Json) -> Node | None:
            node = Node.parse(raw)
            return node if keep(node) else None

        return self.recent(objects.NODES, parse, labels=labels, most=most)

    def denied(self, rights: Iterable[Right]) -> list[Right]:
        """Return the rights that the user lacks. Asking stores nothing, and every user may ask."""
        needed = sorted({right for right in rights if self.platform.serves_group(right.group)})
        if not needed or self._is_admin:
            return []
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            return [right for right, held in zip(needed, pool.map(self._may, needed), strict=True) if not held]

    @functools.cached_property
    def _is_admin(self) -> bool:
        return self._may(Right("*", "*", "*"))

    def _may(self, right: Right) -> bool:
        resource, _, subresource = right.resource.partition("/")
        attributes = dataclasses.asdict(right) | {"resource": resource, "subresource": subresource}
        review = {"spec": {"resourceAttributes": attributes}}
        answer = self.connection.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body=review)
        return bool(answer["status"]["allowed"])


def path(api: Api, namespace: str | None = None, name: str | None = None) -> str:
    scope = ["namespaces", namespace] if api.namespaced and namespace else []
    parts = [urllib.parse.quote(part, safe=":") for part in [*scope, api.plural, name] if part]
    return "/".join([_root(api.api_version), *parts])


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
