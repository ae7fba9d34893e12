"""The files of a bundle."""

import datetime
import importlib.metadata
import io
import json
from collections.abc import Iterator, Sequence

import yaml

from efa_stack.cli import overview
from efa_stack.cli.bundle import choice, collecting, gaps, pod_logs
from efa_stack.cli.bundle.archive import Archive
from efa_stack.cli.bundle.fields import Sieve
from efa_stack.cli.bundle.source import Fetcher
from efa_stack.cli.overview import Overview
from efa_stack.cli.status import logs as status_logs
from efa_stack.cli.status import node as status_node
from efa_stack.cli.status import printing as status_printing
from efa_stack.cli.status.logs import Quotes
from efa_stack.cluster.reader import Reader
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json

NEVER_COLLECTED = (
    "Secrets, the kubeconfig, jobs' pods and logs, other people's Modules, and the values of environment variables, "
    "arguments and most annotations are never collected. Of a ResourceClaim for EFA, only its name, its pods' names "
    "and the devices that it asks for and holds are."
)
_ROOM_FOR_THE_INDEX = 512 * 1024
"""`Gaps.output` is bounded, and two files hold it."""

_File = tuple[Sequence[str], str]


def fill(archive: Archive, reader: Reader) -> Json:
    """Return the index, which says what is missing."""
    source = Fetcher(reader, Sieve(), gaps.Gaps())
    for path, content in _files(source):
        if not archive.add(path, content, spare=_ROOM_FOR_THE_INDEX):
            source.gaps.left_out["they do not fit into --max-size"].append("/".join(path))
    for missing in (source.gaps.unread, source.gaps.left_out):
        for why in list(missing):
            things = missing.pop(why)
            missing[source.sieve.redacted(why, clipped=True)] += things
    index = {
        "version": importlib.metadata.version("efa-stack"),
        "collectedAt": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        **source.gaps.output(),
    }
    heading = f"Collected by efa-stack {index['version']} at {index['collectedAt']}. Start with status.txt."
    archive.add(["README.txt"], "\n".join([heading, NEVER_COLLECTED, *gaps.lines(index), ""]))
    archive.add(["index.json"], json.dumps(index, indent=2, ensure_ascii=False))
    return index


def _files(source: Fetcher) -> Iterator[_File]:
    """Yield them in the order of their worth, as the last may not fit."""
    sieve = source.sieve
    whole = _diagnosis(source)
    nodes = choice.nodes(source, whole)
    collected = collecting.collect(source, nodes)
    # All of them first: any may hold a credential that another file repeats.
    sifted = [sieve.harmless(raw) for raw in [*collected.objects, *nodes]]
    events = {
        namespace: list(map(sieve.harmless, of_namespace))
        for namespace, of_namespace in collected.events.items()
        if of_namespace
    }

    quotes = status_logs.read(source.reader, whole) if whole else {}
    if whole:
        yield ["status.txt"], sieve.redacted(_text(whole, quotes), clipped=True)
        for node in nodes if whole.components else ():
            if chain := _chain(source, whole, node):
                yield ["nodes", f"{node['metadata']['name']}.txt"], sieve.redacted(chain, clipped=True)
    for obj in sifted:
        kind = ".".join(filter(None, [obj["kind"], obj["apiVersion"].rpartition("/")[0]]))
        place = filter(None, [obj["metadata"].get("namespace"), f"{obj['metadata']['name']}.yaml"])
        yield ["objects", kind, *place], _yaml(sieve.redacted(obj))
    for namespace, of_namespace in events.items():
        yield ["events", f"{namespace}.yaml"], _yaml(sieve.redacted(of_namespace))
    for log, content in pod_logs.read(source, collected, nodes).items():
        yield ["logs", log.namespace, log.pod, f"{log.container}{'.previous' if log.previous else ''}.log"], content
    if whole:
        yield (
            ["status.json"],
            json.dumps(sieve.redacted(status_printing.document(whole, quotes), clipped=True), indent=1),
        )


def _diagnosis(source: Fetcher) -> Overview | None:
    with source.gaps.noting("the diagnosis"):
        return overview.read(source.reader, strict=False)
    return None


def _chain(source: Fetcher, whole: Overview, node: Json) -> str:
    with source.gaps.noting(f"the chain of {node['metadata']['name']}"):
        return _text(status_node.narrowed(whole, Node.parse(node), source.reader), {})
    return ""


def _text(shown: Overview, quotes: Quotes) -> str:
    buffer = io.StringIO()
    status_printing.print_text(shown, quotes, buffer)
    return buffer.getvalue()


def _yaml(data: object) -> str:
    return yaml.dump(data, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False, width=1000)
