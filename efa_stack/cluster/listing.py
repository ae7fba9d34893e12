"""The requests that list objects: in pages from etcd, or at once from the API server's cache."""

import dataclasses
import urllib.parse
from collections.abc import Callable
from typing import Generic, TypeVar

from efa_stack.cluster import transport
from efa_stack.core import frozen
from efa_stack.core.objects import Api, Json

PAGE_SIZE = 500
MAX_UNPAGED = 750
"""As many large nodes as parse in about 100 MiB."""
LIST_ATTEMPTS = 3
JSON = "application/json"
_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"
_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

T = TypeVar("T")


@frozen.dataclass
class Query:
    api: Api
    namespace: str | None = None
    labels: str = ""
    fields: str = ""
    metadata_only: bool = False
    may_lag: bool = False
    """The API server's cache may answer."""
    only: Callable[[Json], bool] | None = None
    """What a selector cannot say."""

    @property
    def path(self) -> str:
        return path(self.api, self.namespace)

    @property
    def selectors(self) -> dict[str, str]:
        selectors = {"labelSelector": self.labels, "fieldSelector": self.fields}
        return {key: value for key, value in selectors.items() if value}

    def keeps(self, raw: Json) -> bool:
        return self.only is None or self.only(raw)

    def narrowed_to(self, name: str, namespace: str | None) -> "Query":
        escaped = name.translate({ord(special): f"\\{special}" for special in "\\,="})
        fields = ",".join(filter(None, [self.fields, f"metadata.name={escaped}"]))
        return dataclasses.replace(self, namespace=namespace if self.api.namespaced else None, fields=fields)


@frozen.dataclass
class Listed(Generic[T]):
    items: list[T]
    version: str = ""
    """The moment that the list shows, from which a watch can go on. An API that has no watch gives none."""


def read(
    connection: transport.Transport,
    query: Query,
    parse: Callable[[Json], T | None],
    most: int | None = None,
    *,
    expected: int | None = None,
) -> Listed[T]:
    """List objects, keeping only what `parse` returns for each, and no more than `most`.

    A paged list can make the server decode every object in etcd: a second for 5,000 nodes, however few match.
    Its cache answers at once and is moments behind, but does not page. So the objects are counted first, unless the
    caller knows how many are `expected`.
    """
    if not query.may_lag:
        return _paged(connection, query, parse, most)
    if expected is None:
        table = _unpaged(connection, query, _TABLE, includeObject="None")
        if not (expected := len(table["rows"] or [])):
            return Listed([], _version(table))
    if expected > MAX_UNPAGED:
        return _paged(connection, query, parse, most)
    page = _unpaged(connection, query, _accept(query))
    return Listed(_parsed(page, query, parse)[:most], _version(page))


def rows(connection: transport.Transport, query: Query) -> list[Json]:
    """Return the columns that kubectl would print. A row is a hundredth of a node."""
    table = _unpaged(connection, query, _TABLE, includeObject="None")
    columns = [column["name"] for column in table["columnDefinitions"] or []]
    return [dict(zip(columns, row["cells"], strict=True)) for row in table["rows"] or []]


def path(api: Api, namespace: str | None = None, name: str | None = None) -> str:
    scope = ["namespaces", namespace] if api.namespaced and namespace else []
    parts = [urllib.parse.quote(part, safe=":") for part in [*scope, api.plural, name] if part]
    return "/".join([root(api.api_version), *parts])


def root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _paged(
    connection: transport.Transport, query: Query, parse: Callable[[Json], T | None], most: int | None
) -> Listed[T]:
    paging = {"limit": str(min(most or PAGE_SIZE, PAGE_SIZE))}
    items: list[T] = []
    attempts = 1
    while True:
        try:
            page = _request(connection, query, _accept(query), paging)
        except transport.Rejected as rejected:
            if rejected.status != 410 or attempts == LIST_ATTEMPTS:
                raise
            # The server has forgotten the moment that the earlier pages show.
            attempts, items, paging = attempts + 1, [], {"limit": paging["limit"]}
            continue
        items += _parsed(page, query, parse)
        # Or two pages of large nodes would be in memory at once.
        page = {"metadata": page["metadata"]}
        paging = {"limit": str(PAGE_SIZE), "continue": page["metadata"].get("continue", "")}
        if not paging["continue"] or (most and len(items) >= most):
            return Listed(items[:most], _version(page))


def _unpaged(connection: transport.Transport, query: Query, accept: str, **options: str) -> Json:
    return _request(connection, query, accept, options | ({"resourceVersion": "0"} if query.may_lag else {}))


def _request(connection: transport.Transport, query: Query, accept: str, options: dict[str, str]) -> Json:
    answer: Json = connection.request(
        "GET", query.path, query=query.selectors | options, accept=accept, seconds=transport.LIST_SECONDS
    )
    return answer


def _accept(query: Query) -> str:
    return _METADATA_LIST if query.metadata_only else JSON


def _parsed(page: Json, query: Query, parse: Callable[[Json], T | None]) -> list[T]:
    return [item for item in map(parse, filter(query.keeps, page["items"] or [])) if item is not None]


def _version(page: Json) -> str:
    return str(page.get("metadata", {}).get("resourceVersion", ""))
