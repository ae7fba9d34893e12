"""buildah with private storage, and stand-ins for the builder and base images. No registry is contacted."""

import dataclasses
import os
import pathlib
import shutil
import subprocess
import tempfile

# The builder image's whole PATH, so that the recipe cannot come to rely on a program unnoticed, nor reach a real
# package manager. They are links into this machine's /usr, which every step sees read-only.
PROGRAMS = """
    as awk basename bash cat chmod cmake cmp cp cpio curl cut depmod dirname echo expr find flock gcc getconf grep gzip
    head ld ln ls make mkdir modinfo modprobe mv nm objcopy objdump readelf rm rpm2cpio sed seq sha256sum sleep sort
    tail tar touch tr uname uniq wc xargs
"""
SEARCH_PATH = "/usr/sbin:/usr/bin"

# As root, buildah keeps caches and locks in /var/lib and /run whatever it is told. Here they end with the process.
PRIVATE_MOUNTS = 'mount -t tmpfs none /var/lib && mount -t tmpfs none /run && exec "$@"'


@dataclasses.dataclass(frozen=True)
class Build:
    image: str
    succeeded: bool
    log: str

    @property
    def messages(self):
        """The recipe's own failure messages."""
        return [line for line in self.log.splitlines() if line.startswith("efa-stack:")]


class Buildah:
    def __init__(self, directory):
        self._directory = directory

    def scratch(self):
        return pathlib.Path(tempfile.mkdtemp(dir=self._directory))

    def build(self, dockerfile, arguments=None, context=None):
        context = context or self.scratch()
        (context / "Dockerfile").write_text(dockerfile)
        options = [f"--build-arg={name}={value}" for name, value in (arguments or {}).items()]
        image = f"localhost/{context.name.replace('_', '0')}"
        result = self._call("build", "--pull-never", "--volume=/usr:/usr:ro", "--tag", image, *options, context)
        return Build(image, result.returncode == 0, result.stdout)

    def image_of(self, root):
        """Return an image of the directory `root`, which must be called that."""
        build = self.build("FROM scratch\nCOPY root/ /\nENV PATH=/bin\nUSER 1001\n", context=root.parent)
        assert build.succeeded, build.log
        return build.image

    def run(self, image, command, volumes):
        """Run a command in a new container and return its output."""
        container = self._output("from", "--pull-never", image).strip()
        options = [f"--volume={volume}" for volume in volumes]
        return self._output("run", "--user=0", *options, container, "--", *command)

    def _output(self, *arguments):
        result = self._call(*arguments)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def _call(self, *arguments):
        storage = ["--storage-driver=vfs", f"--root={self._directory}/storage", f"--runroot={self._directory}/run"]
        return subprocess.run(
            ["unshare", "--mount", "sh", "-c", PRIVATE_MOUNTS, "sh", "buildah", *storage, *arguments],
            env={"PATH": os.environ["PATH"], "TMPDIR": str(self._directory), "BUILDAH_ISOLATION": "chroot"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )


def builder_root(directory, *, shell="bash", without=()):
    """Lay out a builder image with no kernel yet. RHEL's /bin/sh is bash; Debian's is dash."""
    root = directory / "root"
    for name in ("bin", "lib/modules", "tmp"):
        (root / name).mkdir(parents=True)
    # Debian's kernel headers name the compiler by version.
    compilers = [path.name for path in pathlib.Path("/usr/bin").glob("gcc-[0-9]*")]
    for program in {*PROGRAMS.split(), *compilers} - set(without):
        (root / "bin" / program).symlink_to(pathlib.Path(shutil.which(program, path=SEARCH_PATH)).resolve())
    (root / "bin/sh").symlink_to(f"/usr/bin/{shell}")
    (root / "lib64").symlink_to("usr/lib64")
    (root / "lib/x86_64-linux-gnu").symlink_to("/usr/lib/x86_64-linux-gnu")
    return root


def base_root(directory):
    """Lay out a base image that has only what KMM needs."""
    root = directory / "root"
    (root / "bin").mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root / "bin/sh")
    for program in ("mkdir", "cp"):
        (root / "bin" / program).symlink_to("sh")
    return root
