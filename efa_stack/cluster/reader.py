"""Generic reads. A read that fails raises; it is never an empty result."""

import concurrent.futures
import contextlib
import copy
import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import TypeVar

from efa_stack.cluster import listing, mirrors, transport
from efa_stack.cluster.changes import Changes
from efa_stack.cluster.listing import Query
from efa_stack.core import objects
from efa_stack.core.kubeconfigs import Kubeconfig
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.core.rights import Right

_NO_SUCH_API = "efa-stack.invalid/v1"

T = TypeVar("T")


class Reader:
    def __init__(self, connection: transport.Transport, kubeconfig: Kubeconfig = None) -> None:
        self.connection = connection
        self.context = connection.context
        self.kubeconfig = kubeconfig
        self._discovered: dict[str, dict[str, Api]] = {}
        self._may_lag = False
        self._mirrors = mirrors.Mirrors(connection)
        self._allowed: dict[Right, bool] = {}

    @classmethod
    def connect(cls, context: str, kubeconfig: Kubeconfig = None) -> "Reader":
        return cls(transport.Transport(context, kubeconfig), kubeconfig)

    def cached(self) -> "Reader":
        """Return a reader whose long lists come from the API server's cache, which is moments behind.

        That will do for a wait, which looks again. A guard looks once, so it never uses one.
        """
        lagging = copy.copy(self)
        lagging._may_lag = True
        return lagging

    def anew(self) -> "Reader":
        """Return a reader that has forgotten which APIs the cluster serves, as an install adds some."""
        forgetful = copy.copy(self)
        forgetful._discovered = {}
        vars(forgetful).pop("platform", None)
        return forgetful

    def watching(self) -> contextlib.AbstractContextManager[Changes]:
        """Within this block, the `cached` copies of this reader list each thing once, and then follow it by a watch.

        Blocks may overlap, in any threads, and share their mirrors. A mirrored node has no images or heartbeat
        times, and neither it nor a pod has managed fields.
        """
        return self._mirrors.watching()

    def recheck(self) -> None:
        """Hold each mirror against the server when it is next read.

        Watches lag each by its own amount, and one that hangs is noticed late. So a loop that is about to end on what
        the mirrors show calls this, and looks once more.
        """
        self._mirrors.recheck()

    def is_current(self) -> bool:
        """Tell whether no mirror's watch hangs. It is quicker than `recheck`, and spares another look."""
        return self._mirrors.are_current()

    @functools.cached_property
    def platform(self) -> Platform:
        # A server that is starting lists only some of its groups, with no sign of that. But until it has them all, it
        # answers 503 in place of 404 (k8s.io/apiserver v0.33, pkg/util/notfoundhandler/not_found_handler.go).
        with contextlib.suppress(transport.Rejected):
            self.connection.request("GET", listing.root(_NO_SUCH_API), seconds=transport.CONNECT_SECONDS)
        versions = {"v1"}
        for group in self.connection.request("GET", "/apis", seconds=transport.CONNECT_SECONDS)["groups"]:
            versions.update(version["groupVersion"] for version in group["versions"])
        return Platform(frozenset(versions))

    def find(self, api_version: str, kind: str) -> Api | None:
        """Return the API that serves a kind, with the scope that it has on this cluster."""
        if api_version not in self.platform.api_versions:
            return None
        if api_version not in self._discovered:
            resources = self.connection.request("GET", listing.root(api_version))["resources"]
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
            for resource in self.connection.request("GET", listing.root(api_version))["resources"]:
                if resource["namespaced"] and {"list", "delete"} <= set(resource["verbs"] or ()):
                    api = Api(api_version, resource["kind"], resource["name"])
                    by_kind.setdefault((api.group, api.kind), api)
        return list(by_kind.values())

    def serves(self, api: Api) -> bool:
        return self.find(api.api_version, api.kind) is not None

    def get(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        """Return the object, or None if it does not exist."""
        try:
            alone = Query(api).narrowed_to(name, namespace)
            if self._may_lag and (mirrored := self._mirrors.read(alone, dict)) is not None:
                return next(iter(mirrored), None)
            live: Json = self.connection.request("GET", listing.path(api, namespace, name))
        except transport.Rejected as rejected:
            if rejected.status == 404:
                return None
            raise
        return live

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
        only: Callable[[Json], bool] | None = None,
    ) -> list[T]:
        """List objects page by page, keeping only what `parse` returns for each, and no more than `most`.

        What `only` drops takes no room in a mirror and wakes no wait. It must be the same function at each look.
        """
        return self._list(Query(api, namespace, labels, fields, metadata_only, only=only), parse, most)

    def recent(
        self,
        api: Api,
        parse: Callable[[Json], T | None],
        *,
        namespace: str | None = None,
        labels: str = "",
        metadata_only: bool = False,
        most: int | None = None,
        expected: int | None = None,
    ) -> list[T]:
        """Like `items`, but a `cached` reader asks the API server's cache if one answer can hold the objects.

        It counts them first, unless it is told about how many are `expected`.
        """
        query = Query(api, namespace, labels, metadata_only=metadata_only, may_lag=self._may_lag)
        return self._list(query, parse, most, expected)

    def names(self, api: Api, *, namespace: str | None = None, labels: str = "") -> list[str]:
        query = Query(api, namespace, labels, metadata_only=True, may_lag=self._may_lag)
        mirrored = self._mirrored(query, lambda raw: str(raw["metadata"]["name"]))
        return [row["Name"] for row in listing.rows(self.connection, query)] if mirrored is None else mirrored

    def kernels(self, labels: str) -> set[str]:
        """Return the kernel versions that the matching nodes run."""
        query = Query(objects.NODES, labels=labels, may_lag=self._may_lag)
        if (mirrored := self._mirrored(query, lambda raw: Node.parse(raw).kernel)) is not None:
            return set(mirrored)
        return {row["Kernel-Version"].partition(" ")[0] for row in listing.rows(self.connection, query)}

    def _list(
        self, query: Query, parse: Callable[[Json], T | None], most: int | None, expected: int | None = None
    ) -> list[T]:
        if (mirrored := self._mirrored(query, parse, most)) is not None:
            return mirrored
        return listing.read(self.connection, query, parse, most, expected=expected).items

    def _mirrored(self, query: Query, parse: Callable[[Json], T | None], most: int | None = None) -> list[T] | None:
        if self._may_lag:
            return self._mirrors.read(query, parse, most)
        self._mirrors.note_consistent_list()
        return None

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
        # A wait need not ask at each look: a right that is taken away fails the read itself.
        if not (self._may_lag and right in self._allowed):
            self._allowed[right] = self._review(right)
        return self._allowed[right]

    def _review(self, right: Right) -> bool:
        resource, _, subresource = right.resource.partition("/")
        attributes = dataclasses.asdict(right) | {"resource": resource, "subresource": subresource}
        review = {"spec": {"resourceAttributes": attributes}}
        answer = self.connection.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body=review)
        return bool(answer["status"]["allowed"])
