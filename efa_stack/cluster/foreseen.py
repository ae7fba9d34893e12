"""A cluster as it will be once an install has finished."""

import functools
from collections.abc import Callable
from typing import TypeVar

from efa_stack.cluster.listing import Query
from efa_stack.cluster.reader import Reader
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.core.prerequisites import Arrival

T = TypeVar("T")


class Foreseen(Reader):
    """It adds the APIs and objects of an arrival. The APIs that the cluster does not serve yet are empty."""

    def __init__(self, real: Reader, arrival: Arrival) -> None:
        super().__init__(real.connection, real.kubeconfig)
        self._real, self._arrival = real, arrival
        self._new = {(api.api_version, api.kind): api for api in arrival.apis if not real.serves(api)}

    @functools.cached_property
    def platform(self) -> Platform:
        return Platform(self._real.platform.api_versions | {api_version for api_version, _ in self._new})

    def find(self, api_version: str, kind: str) -> Api | None:
        return self._new.get((api_version, kind)) or self._real.find(api_version, kind)

    def deletable_in_namespaces(self) -> list[Api]:
        return self._real.deletable_in_namespaces()

    def get(self, api: Api, name: str, namespace: str | None = None) -> Json | None:
        if (api.api_version, api.kind) in self._new:
            return None
        expected = (obj for obj in self._expected(api, namespace) if obj["metadata"]["name"] == name)
        return next(expected, None) or super().get(api, name, namespace)

    def _list(
        self, query: Query, parse: Callable[[Json], T | None], most: int | None, expected: int | None = None
    ) -> list[T]:
        if (query.api.api_version, query.api.kind) in self._new:
            return []
        foreseen = [] if query.selectors else map(parse, self._expected(query.api, query.namespace))
        return [*super()._list(query, parse, most, expected), *(item for item in foreseen if item is not None)][:most]

    def _expected(self, api: Api, namespace: str | None) -> list[Json]:
        of_kind = [obj for its_api, obj in self._arrival.objects if its_api == api]
        return [obj for obj in of_kind if namespace in (None, obj["metadata"].get("namespace"))]
