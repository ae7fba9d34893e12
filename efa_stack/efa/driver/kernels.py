"""Kernel series, and the regular expressions by which KMM tells them apart."""

import dataclasses
import functools
import re
from collections.abc import Iterable

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
# Ubuntu's and Bottlerocket's strings name no machine. RE2 has no lookahead, so this says "the last part is none".
_NO_MACHINE = r"(.*\.)?[^.ax][^.]*$"


@dataclasses.dataclass(frozen=True, order=True)
class Series:
    """The kernels of one major.minor and architecture. With no version it is a tail, which takes every other."""

    version: tuple[int, ...]
    architecture: str
    names_machine: bool = True

    @property
    def major_minor(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def regexp(self) -> str:
        start = "^" + "".join(rf"{number}\." for number in self.version)
        # The optional end is for +rt and +64k.
        return start + (rf".*\.{MACHINES[self.architecture]}(\+.*)?$" if self.names_machine else _NO_MACHINE)

    @classmethod
    def of(cls, kernel: str, architecture: str) -> "Series | None":
        """Return None for a kernel string that KMM or we cannot serve."""
        version = re.match(r"(\d+)\.(\d+)\.", kernel)
        if not version:
            return None
        candidates = [cls((int(version[1]), int(version[2])), architecture, named) for named in (True, False)]
        return next((series for series in candidates if re.search(series.regexp, as_kmm_reads(kernel))), None)

    @classmethod
    def from_regexp(cls, regexp: str, build_architecture: str | None) -> "Series | None":
        """Return the series of a live mapping, or None for a tail or a mapping that we did not write."""
        if not (version := re.match(r"\^(\d+)\\\.(\d+)\\\.", regexp)):
            return None
        numbers = (int(version[1]), int(version[2]))
        candidates = [*(cls(numbers, name) for name in MACHINES), cls(numbers, build_architecture or "amd64", False)]
        return next((series for series in candidates if series.regexp == regexp), None)


def as_kmm_reads(kernel: str) -> str:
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
    # A build must pick an architecture, and only the nodes seen so far can say which a bare kernel string has.
    bare = sorted({series.architecture for series in by_regexp.values() if not series.names_machine})
    if len(bare) == 1 or not builds:
        ends.append(Series((), bare[0] if bare else "amd64", names_machine=False))
    # An override must hold for a node that joins later too, which a tail would otherwise catch.
    for version in overridden if tails else ():
        for end in ends:
            series = dataclasses.replace(end, version=tuple(map(int, version.split("."))))
            by_regexp.setdefault(series.regexp, series)
    return [*sorted(by_regexp.values()), *(ends if tails else [])]
