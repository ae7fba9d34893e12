"""An API server that answers from a few assumed objects, for a preview that cannot reach the real one yet."""

from collections.abc import Mapping, Sequence
from typing import Any

from efa_stack.cluster import listing, transport
from efa_stack.core import errors
from efa_stack.core.objects import Api, Json


class Server(transport.Transport):
    """It grants every right. Its objects have no labels, so a list with a selector is empty."""

    def __init__(self, contents: Mapping[Api, Sequence[Json]]) -> None:
        self.context, self.kubeconfig = "(not known yet)", None
        groups = [{"versions": [{"groupVersion": api.api_version}]} for api in contents]
        self._documents: dict[str, Json] = {"/apis": {"groups": groups}}
        self._lists: dict[str, list[Json]] = {}
        for api, items in contents.items():
            served = self._documents.setdefault(listing.root(api.api_version), {"resources": []})
            served["resources"].append({"kind": api.kind, "name": api.plural, "namespaced": api.namespaced})
            for item in items:
                namespace, name = item["metadata"].get("namespace"), item["metadata"]["name"]
                self._documents[listing.path(api, namespace, name)] = item
                for path in {listing.path(api), listing.path(api, namespace)}:
                    self._lists.setdefault(path, []).append(item)

    def request(self, method: str, path: str, *, query: Mapping[str, str] | None = None, **_: Any) -> Any:
        if method == "POST":
            return {"status": {"allowed": True}}
        if query is not None:
            items = [] if query.keys() & {"labelSelector", "fieldSelector"} else self._lists.get(path, [])
            return {"metadata": {}, "items": items, "columnDefinitions": [], "rows": []}
        if path not in self._documents:
            raise transport.Rejected(404, errors.Fault(path, "is not assumed to exist"))
        return self._documents[path]
