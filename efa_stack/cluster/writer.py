"""Our only writes outside Pulumi: the short-lived objects of `efa-stack verify`."""

from efa_stack.cluster import reader, transport
from efa_stack.core.objects import Api, Json


class Writer:
    """Both calls can be repeated, as the transport does when an answer is lost."""

    def __init__(self, connection: transport.Transport) -> None:
        self._connection = connection

    def create(self, api: Api, manifest: Json) -> None:
        self._request("POST", reader.path(api, manifest["metadata"].get("namespace")), manifest, done=409)

    def delete(self, api: Api, name: str, namespace: str | None = None) -> None:
        self._request("DELETE", reader.path(api, namespace, name), None, done=404)

    def _request(self, method: str, path: str, body: Json | None, *, done: int) -> None:
        try:
            self._connection.request(method, path, body=body)
        except transport.Rejected as rejected:
            if rejected.status != done:
                raise
