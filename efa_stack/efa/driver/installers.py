"""AWS's installers, and which devices and kernels their drivers know."""

import re

from efa_stack.core import frozen

Version = tuple[int, int, int]

FIRST_DRIVER: dict[str, Version] = {"efa1": (1, 9, 0), "efa2": (2, 1, 0), "efa3": (2, 12, 0), "efa4": (3, 3, 0)}
"""The first of AWS's drivers that knows each device."""


@frozen.dataclass
class Installer:
    driver: Version
    sha256: str | None = None


# Part of the image tag. A config that names no version must keep getting this one, or an upgrade reloads its driver.
DEFAULT_INSTALLER = "1.51.0"

SAFE_ON_RHEL_9_8: Version = (1, 49, 0)
"""An installer before it failed to compile there (aws/aws-parallelcluster#7417). The true floor is not known."""

INSTALLERS = {
    "1.26.1": Installer((2, 5, 0), "c616994c924f54ebfabfab32b7fe8ac56947fae00a0ff453d975e298d174fc96"),
    "1.29.1": Installer((2, 6, 0), "178b263b8c25845b63dc93b25bcdff5870df5204ec509af26f43e8d283488744"),
    "1.30.0": Installer((2, 6, 0), "876ab9403e07a0c3c91a1a34685a52eced890ae052df94857f6081c5f6c78a0a"),
    "1.32.0": Installer((2, 8, 0), "5f7233760be57f6fee6de8c09acbfbf59238de848e06048dc54d156ef578fc66"),
    "1.34.0": Installer((2, 10, 0), "bd68839e741b0afd3ec2e37d50603803cfa7a279c120f0a736cc57c2ff2d7fdc"),
    "1.38.1": Installer((2, 13, 0), "83923374afd388b1cfcf4b3a21a2b1ba7cf46a01a587f7b519b8386cb95e4f81"),
    "1.41.0": Installer((2, 15, 0), "3506354cdfbe31ff552fe75f5d0d9bb7efd29cf79bd99457347d29c751c38f9f"),
    "1.42.0": Installer((2, 15, 3)),
    "1.43.0": Installer((2, 17, 2)),
    "1.47.0": Installer((3, 0, 0)),
    "1.49.0": Installer((3, 1, 0), "cf2e9281a2328a243c76f911a490faed43ca0fecfe4733c25e34b2e92a32c309"),
    "1.50.0": Installer((3, 3, 0), "fa6dff8593d866866c13cb4640d9059835cd4efa427971f100ab40c97bef2841"),
    "1.51.0": Installer((3, 3, 1), "83993044fa4df3dc2f8b5c2f7051d61b9689441be023a2c92ea51d3f53f2465c"),
}


def installer_url(version: str) -> str:
    return f"https://efa-installer.amazonaws.com/aws-efa-installer-{version}.tar.gz"


def driver_with_checksum(sha256: str) -> Version | None:
    return next((installer.driver for installer in INSTALLERS.values() if installer.sha256 == sha256), None)


def first_driver_for_kernel(kernel: str) -> Version | None:
    """Return the first of AWS's drivers that compiles for a kernel, where its release notes name one."""
    series = re.match(r"(\d+)\.(\d+)", kernel)
    if series and (int(series[1]), int(series[2])) >= (6, 17):
        return (2, 17, 3)
    return (2, 15, 1) if _rhel_release(kernel) >= (9, 6) else None


def predates_rhel_9_8(installer: str) -> bool:
    return tuple(map(int, installer.split("."))) < SAFE_ON_RHEL_9_8


def is_doubtful(installer: str, kernel: str) -> bool:
    return predates_rhel_9_8(installer) and (9, 8) <= _rhel_release(kernel) < (10, 0)


def _rhel_release(kernel: str) -> tuple[int, int]:
    rhel = re.search(r"\.el(\d+)(?:_(\d+))?", kernel)
    return (int(rhel[1]), int(rhel[2] or 0)) if rhel else (0, 0)


def in_tree_driver_lacks(device: str, kernel: str) -> bool:
    """Tell whether a RHEL kernel's own driver is known not to have the device."""
    newest = {"el9_2": "efa1", "el9_4": "efa2"}
    return any(f".{release}." in kernel and device > known for release, known in newest.items())


def dotted(version: Version) -> str:
    return ".".join(map(str, version))
