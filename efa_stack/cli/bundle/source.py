"""Reads that never fail and never keep much: what they miss goes into the gaps."""

import http
from collections.abc import Callable, Sequence

from efa_stack.cli.bundle.fields import Sieve
from efa_stack.cli.bundle.gaps import Gaps
from efa_stack.cluster import transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects
from efa_stack.core.objects import Api, Json

MOST_OF_A_KIND = 100
_MOST_OUTAGES = 3
"""Kinds in a row. Each can take half a minute, and one can fail alone, as events with an etcd of their own do."""

Rank = Sequence[float] | None
"""The lowest are kept. None is for an object that does not belong in a bundle."""


class Fetcher:
    def __init__(self, reader: Reader, sieve: Sieve, gaps: Gaps) -> None:
        self.reader, self.sieve, self.gaps = reader, sieve, gaps
        self._outages: set[Api] = set()

    @property
    def is_down(self) -> bool:
        return len(self._outages) >= _MOST_OUTAGES

    def matching(
        self, api: Api, belongs: Callable[[Json], object], namespace: str | None = None, labels: str = ""
    ) -> list[Json]:
        return self.best(api, lambda raw: () if belongs(raw) else None, MOST_OF_A_KIND, namespace, labels)

    def best(
        self,
        api: Api,
        rank: Callable[[Json], Rank],
        most: int,
        namespace: str | None = None,
        labels: str = "",
        fields: str = "",
    ) -> list[Json]:
        """List a kind page by page, and return the objects of the lowest ranks. A kind that is not served has none."""
        kept: dict[str, tuple[tuple[float, ...], Json]] = {}
        paths: set[str] = set()

        def lowest() -> list[str]:
            return sorted(kept, key=lambda path: (kept[path][0], path))

        def consider(raw: Json) -> None:
            place = None
            with self.gaps.noting(f"one of the {what}"):
                place = rank(raw)
            if place is None:
                return
            paths.add(objects.path_of(raw))
            # The items of a list have no kind.
            kept[objects.path_of(raw)] = tuple(place), {"apiVersion": api.api_version, "kind": api.kind} | raw
            if len(kept) > 2 * most:
                for path in lowest()[most:]:
                    del kept[path]

        what = ".".join(filter(None, [api.plural, api.group])) + (f" in {namespace}" if namespace else "")
        if self.is_down:
            self.gaps.unread["the API server had stopped answering"].append(what)
            return []
        if api in self._outages:
            self.gaps.unread["the API server had just failed to list that kind"].append(what)
            return []
        try:
            if served := self.reader.find(api.api_version, api.kind):
                self.reader.items(served, consider, namespace=namespace, labels=labels, fields=fields)
                self._outages = set()
        except errors.Refusal as refusal:
            self._outages = self._outages | {api} if isinstance(refusal, transport.Unavailable) else set()
            self.gaps.unread[_reason(refusal)].append(what)
        if len(paths) > most:
            self.gaps.left_out["those that matter most are kept"].append(f"{len(paths) - most} of {len(paths)} {what}")
        return [kept[path][1] for path in lowest()[:most]]


def _reason(refusal: errors.Refusal) -> str:
    if isinstance(refusal, transport.Rejected) and refusal.status == http.HTTPStatus.FORBIDDEN:
        return "this user may not list them"
    return "; ".join(fault.what for fault in refusal.faults)
