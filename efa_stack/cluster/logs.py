"""A container's log. It comes from the node, so it can be out of reach while all else can be read."""

import http

from efa_stack.cluster import listing, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, frozen, objects


@frozen.dataclass
class Unread:
    reason: str
    forbidden: bool = False


@frozen.dataclass
class Excerpt:
    text: str
    """It is its author's: nothing in it is escaped."""
    is_cut: bool = False
    """The log goes on past the limit."""

    @property
    def whole_lines(self) -> str:
        """The cut may have taken from a credential what shows it to be one."""
        return self.text.rpartition("\n")[0] if self.is_cut else self.text


def read(
    reader: Reader,
    namespace: str,
    pod: str,
    container: str,
    *,
    most_bytes: int,
    last_lines: int | None = None,
    previous: bool = False,
) -> Excerpt | Unread:
    """Return the start of the log, or of its last lines."""
    # The kubelet does not say whether it stopped at the limit, so one byte more is asked for.
    query = {"container": container, "limitBytes": str(most_bytes + 1), "previous": str(previous).lower()}
    if last_lines is not None:
        query["tailLines"] = str(last_lines)
    try:
        answer = reader.connection.text(f"{listing.path(objects.PODS, namespace, pod)}/log", query)
    except errors.Refusal as refusal:
        if isinstance(refusal, transport.Unavailable) and refusal.reason:
            return Unread(f"the pod's node, or else the API server, does not answer: {refusal.reason}")
        forbidden = isinstance(refusal, transport.Rejected) and refusal.status == http.HTTPStatus.FORBIDDEN
        return Unread("; ".join(fault.what for fault in refusal.faults), forbidden)
    data = answer.encode(errors="surrogateescape")
    return Excerpt(data[:most_bytes].decode(errors="replace"), is_cut=len(data) > most_bytes)
