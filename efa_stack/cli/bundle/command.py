"""`efa-stack bundle`: an archive for a support case."""

import json
from pathlib import Path
from typing import Annotated

import typer

from efa_stack.cli import common
from efa_stack.core import text

_MIB = 1024 * 1024


def bundle(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The .tar.gz file to write.")],
    stack: common.Stack = None,
    context: common.Context = None,
    kubeconfig: common.Kubeconfig = None,
    max_size: Annotated[int, typer.Option(min=1, metavar="MIB", help="The archive's limit, packed or unpacked.")] = 20,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print what was written and omitted, as JSON.")] = False,
) -> None:
    """Collect the diagnosis, objects, events and logs for a support case, with no Secret and nothing of a job's.

    Exits 0 when the file is written, whatever the cluster's state, and 2 otherwise.
    """
    # These import every component, which no other command should pay for.
    from efa_stack.cli.bundle import archive, contents, gaps

    archive.check_destination(output, overwrite=force)
    reader = common.connect(stack, context, kubeconfig)
    # A cluster that does not answer at all is an error, not an empty bundle.
    _ = reader.platform
    packed = archive.Archive(max_size * _MIB)
    index = contents.fill(packed, reader)
    content = packed.compressed()
    archive.save(content, output, overwrite=force)

    if as_json:
        written = {"output": str(output), "bytes": len(content), "files": packed.files, "maxBytes": max_size * _MIB}
        typer.echo(json.dumps(written | index, indent=2))
        return
    size = f"{text.count(packed.files, 'file')}, {len(content) / 1024:.0f} KiB; the limit is {max_size} MiB"
    caution = (
        "Logs and messages are free text, in which only what looks like a credential is hidden: look before you send."
    )
    lines = [f"Wrote {output} ({size}).", *gaps.lines(index), contents.NEVER_COLLECTED, caution]
    typer.echo(text.printable("\n".join(lines)))
