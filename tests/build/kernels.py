"""The target kernel: Debian's installed headers, and its RDMA modules unpacked from the matching package."""

import fcntl
import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest

CACHE = pathlib.Path.home() / ".cache/efa-stack/kernels"
RDMA = "kernel/drivers/infiniband"


def installed_release():
    """Return the newest kernel that has headers here and is not the running one."""
    headers = [path for path in pathlib.Path("/lib/modules").glob("*/build") if path.parent.name != os.uname().release]
    if not headers:
        pytest.fail("No headers of a kernel other than the running one. Install linux-headers-amd64.", pytrace=False)
    return max(headers, key=lambda path: path.stat().st_mtime).parent.name


def rdma_modules(release):
    """Return a directory with the kernel's ib_core and ib_uverbs, which is fetched once."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / release).exists():
            _fetch(release)
    return CACHE / release


def _fetch(release):
    with tempfile.TemporaryDirectory(dir=CACHE) as directory:
        scratch = pathlib.Path(directory)
        subprocess.run(["apt-get", "download", f"linux-image-{release}"], cwd=scratch, check=True)
        (scratch / "core").mkdir()
        unpack = (
            "dpkg-deb --fsys-tarfile *.deb"
            " | tar -x -C core --transform 's,.*/,,' --wildcards '*/ib_core.ko*' '*/ib_uverbs.ko*'"
        )
        subprocess.run(unpack, shell=True, cwd=scratch, check=True)
        (scratch / "core").rename(CACHE / release)


def install(directory, release, *, in_tree=True, headers_say=None):
    """Fill `directory`, an image's /lib/modules/<name>, with `release` under that name."""
    _link_headers(directory / "build", pathlib.Path(f"/lib/modules/{release}/build"), headers_say or directory.name)
    if not in_tree:
        return
    shutil.copytree(rdma_modules(release), directory / RDMA / "core")
    # RHEL ships an efa.ko and Debian does not. depmod goes by the file's name, so any module can play the part.
    (module,) = (directory / RDMA / "core").glob("ib_uverbs.ko*")
    for rival in (f"{RDMA}/hw/efa", "updates"):
        (directory / rival).mkdir(parents=True)
        (directory / rival / module.name.replace("ib_uverbs", "efa")).write_bytes(_without_exports(module))
    for listing in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        (directory / listing).touch()


def _without_exports(module):
    """Return the module with its exports hidden from depmod, so that nothing comes to depend on the copy."""
    return module.read_bytes().replace(b"__crc_", b"__xxx_").replace(b"__ksymtab_strings", b"__xxxxxxx_strings")


def _link_headers(directory, headers, name):
    """Make a tree of links to `headers`, in which the kernel is called `name`."""
    for level in ("", "include", "include/generated"):
        (directory / level).unlink(missing_ok=True)
        (directory / level).mkdir(parents=True)
        for entry in (headers / level).iterdir():
            (directory / level / entry.name).symlink_to(entry.resolve())
    release_header = directory / "include/generated/utsrelease.h"
    release_header.unlink()
    release_header.write_text(f'#define UTS_RELEASE "{name}"\n')
