"""A .tar.gz of a limited size, and its way to the disk."""

import contextlib
import gzip
import io
import os
import re
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from efa_stack.cli import signals
from efa_stack.core import errors, objects

FOLDER = "efa-stack-bundle"
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")


class Archive:
    """The limit is on the tar file before it is compressed, so it holds for the unpacked files too."""

    def __init__(self, most_bytes: int) -> None:
        self._tar = io.BytesIO()
        self._room = most_bytes - 2 * tarfile.BLOCKSIZE
        self.files = 0

    def add(self, path: Sequence[str], content: str, *, spare: int = 0) -> bool:
        """Tell whether the file fitted, with `spare` bytes left over."""
        data = content.encode(errors="backslashreplace")
        member = tarfile.TarInfo("/".join([FOLDER, *map(_plain, path)]))
        member.size, member.mtime = len(data), int(time.time())
        entry = member.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)
        if self._tar.tell() + len(entry) + spare > self._room:
            return False
        self._tar.write(entry)
        self.files += 1
        return True

    def compressed(self) -> bytes:
        return gzip.compress(self._tar.getvalue() + bytes(2 * tarfile.BLOCKSIZE), compresslevel=6)


def _plain(name: str) -> str:
    """Return one part of a path that leads nowhere else on any system. Two names never give the same."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return f"_{objects.digest(name)}_{re.sub(r'[^A-Za-z0-9._-]', '_', name)[-100:]}"


def check_destination(path: Path, *, overwrite: bool) -> None:
    """Refuse before the cluster is read, which can take a minute."""
    with _refusing(path):
        if str(path) == "-" or path.is_symlink() or (path.exists() and not path.is_file()):
            raise errors.Refusal(errors.Fault("--output", f"{path} is not a plain file", "Name a new .tar.gz file."))
        if path.exists() and not overwrite:
            raise FileExistsError
        tempfile.TemporaryFile(dir=path.parent).close()


def save(content: bytes, path: Path, *, overwrite: bool) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    with signals.deferred(), _refusing(path):
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".efa-stack-bundle-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            if not overwrite:
                # Claims the name, which someone may have taken since the check. Not every file system has hard links.
                path.touch(exist_ok=False)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)


@contextlib.contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        remedy = "Name another file, or give --force to replace it."
        raise errors.Refusal(errors.Fault("--output", f"{path} exists", remedy)) from None
    except OSError as error:
        remedy = "Name a file in a folder that exists, has room, and that you may write to."
        raise errors.Refusal(errors.Fault("--output", f"{path} cannot be written: {error.strerror}", remedy)) from None
