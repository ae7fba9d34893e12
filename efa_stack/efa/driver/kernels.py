"""Kernel series, and the regular expressions by which KMM tells them apart."""

import dataclasses
import functools
import re
from collections.abc import Iterable

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
# Ubuntu's and Bottlerocket's strings name no machine. RE2 has no lookahead, so this says "the last part is none".
_NO_MACHINE = r"(.*\.)?[^.ax][^.]*$"
# That also leaves out an end such as .azl3, which only begins like a machine's name. Live Modules hold the first
# pattern, so these kernels have one of their own.
_NEAR_A_MACHINE = r".*\.(a[^a.]|x[^8.])[^.]*$"


@dataclasses.dataclass(frozen=True, order=True)
class Series:
    """The kernels of one major.minor and architecture. With no version it is a tail, which takes every other."""

    version: tuple[int, ...]
    architecture: str
    names_machine: bool = True
    near_a_machine: bool = False

    @property
    def major_minor(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def regexp(self) -> str:
        start = "^" + "".join(rf"{number}\." for number in self.version)
        if self.names_machine:
            # The optional end is for +rt and +64k.
            return start + rf".*\.{MACHINES[self.architecture]}(\+.*)?$"
        return start + (_NEAR_A_MACHINE if self.near_a_machine else _NO_MACHINE)

    @classmethod
    def _kinds(cls, version: tuple[int, int], architecture: str) -> list["Series"]:
        return [cls(version, architecture), cls(version, architecture, False), cls(version, architecture, False, True)]

    @classmethod
    def of(cls, kernel: str, architecture: str) -> "Series | None":
        """Return None for a kernel string that KMM or we cannot serve."""
        version = re.match(r"(\d+)\.(\d+)\.", kernel)
        if not version or architecture not in MACHINES:
            return None
        candidates = cls._kinds((int(version[1]), int(version[2])), architecture)
        return next((series for series in candidates if re.search(series.regexp, as_kmm_reads(kernel))), None)

    @classmethod
    def from_regexp(cls, regexp: str, build_architecture: str | None) -> "Series | None":
        """Return the series of a live mapping, or None for a tail or a mapping that we did not write."""
        if not (version := re.match(r"\^(\d+)\\\.(\d+)\\\.", regexp)):
            return None
        numbers = (int(version[1]), int(version[2]))
        candidates = [*(cls(numbers, name) for name in MACHINES), *cls._kinds(numbers, build_architecture or "amd64")]
        return next((series for series in candidates if series.regexp == regexp), None)


def as_kmm_reads(kernel: str) -> str:
    """KMM drops a last "+" (internal/controllers/module_reconciler.go, 2.7)."""
    return kernel.removesuffix("+")


def major_minor(kernel: str) -> str:
    return ".".join(kernel.split(".")[:2])


@functools.cache
def in_image_name(kernel: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", as_kmm_reads(kernel))


def served(known: Iterable[Series], *, overridden: Iterable[str], tails: bool, builds: bool) -> list[Series]:
    """Return the series to map, in KMM's order of trial. Of two with one regexp, the earlier in `known` is kept."""
    by_regexp: dict[str, Series] = {}
    for series in known:
        by_regexp.setdefault(series.regexp, series)
    ends = [Series((), architecture) for architecture in MACHINES]
    for near_a_machine in (False, True):
        # A build must pick an architecture, and only the nodes seen so far can say which a bare kernel string has.
        tail = Series((), "amd64", False, near_a_machine)
        alike = [
            series for series in by_regexp.values() if dataclasses.replace(series, version=()).regexp == tail.regexp
        ]
        architectures = sorted({series.architecture for series in alike})
        if len(architectures) == 1 or (architectures and not builds):
            ends.append(dataclasses.replace(tail, architecture=architectures[0]))
        elif not builds and not near_a_machine:
            ends.append(tail)
    # An override must hold for a node that joins later too, which a tail would otherwise catch.
    for version in overridden if tails else ():
        for end in ends:
            series = dataclasses.replace(end, version=tuple(map(int, version.split("."))))
            by_regexp.setdefault(series.regexp, series)
    return [*sorted(by_regexp.values()), *(ends if tails else [])]
