"""Our only writes outside Pulumi: the short-lived objects of `efa-stack verify`, and the cordons of a rollout."""

from efa_stack.cluster import listing, transport
from efa_stack.core.objects import Api, Json


class Writer:
    """Each call can be repeated, as the transport does when an answer is lost."""

    def __init__(self, connection: transport.Transport) -> None:
        self._connection = connection

    def create(self, api: Api, manifest: Json) -> None:
        self._request("POST", listing.path(api, manifest["metadata"].get("namespace")), manifest, done=409)

    def delete(self, api: Api, name: str, namespace: str | None = None) -> None:
        self._request("DELETE", listing.path(api, namespace, name), None, done=404)

    def merge(self, api: Api, live: Json, patch: Json, *, manager: str) -> bool:
        """Return False if the object has changed or gone since it was read. Unlike an apply, this never makes one."""
        metadata = live["metadata"]
        guarded = patch | {"metadata": {**patch.get("metadata", {}), "resourceVersion": metadata["resourceVersion"]}}
        path = listing.path(api, metadata.get("namespace"), metadata["name"])
        try:
            self._connection.request("PATCH", path, query={"fieldManager": manager}, body=guarded)
        except transport.Rejected as rejected:
            if rejected.status not in (404, 409):
                raise
            return False
        return True

    def _request(self, method: str, path: str, body: Json | None, *, done: int) -> None:
        try:
            self._connection.request(method, path, body=body)
        except transport.Rejected as rejected:
            if rejected.status != done:
                raise
