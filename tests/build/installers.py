"""Miniature EFA installers: AWS's layout and real RPMs around modules of our own."""

import io
import pathlib
import shutil
import subprocess
import tarfile
import tempfile

DRIVER = pathlib.Path(__file__).parent / "driver"

SPEC = """\
Name: {name}
Version: 1.0
Release: 1
Summary: Miniature
License: GPL
AutoReqProv: no
Requires: dkms
%description
%post
exit 1
%files
/usr/src/{name}-1.0
"""


def source_rpm(module="efa", *, probes=0, extra_code="", extra_cmake=""):
    """Return an RPM that holds a module's source. Installing it would fail, as DKMS is absent."""
    name = module.replace("_", "-")
    with tempfile.TemporaryDirectory() as directory:
        top = pathlib.Path(directory)
        source = top / f"root/usr/src/{name}-1.0"
        shutil.copytree(DRIVER, source)
        (source / "module.cmake").write_text(f"set(MODULE {module})\nset(PROBES {probes})\n{extra_cmake}")
        with (source / f"src/{module}.c").open("a") as code:
            code.write(extra_code)
        (top / "package.spec").write_text(SPEC.format(name=name))
        macros = [f"--define={macro} {top}" for macro in ("_topdir", "_tmppath", "_dbpath")]
        command = ["rpmbuild", "-bb", "--quiet", "--buildroot", top / "root", *macros, top / "package.spec"]
        subprocess.run(command, check=True)
        (rpm,) = top.glob("RPMS/*/*.rpm")
        return rpm.read_bytes()


def tarball(files):
    """Return a tar.gz of `{path: content}`."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def installer(rpms):
    """Return an installer that holds `{path below RPMS: content}`."""
    return tarball({f"aws-efa-installer/RPMS/{path}": content for path, content in rpms.items()})
