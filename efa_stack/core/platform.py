"""What kind of cluster this is."""

from efa_stack.core import frozen, objects, rights


@frozen.dataclass
class Platform:
    """What API discovery shows, which needs no rights."""

    api_versions: frozenset[str]

    def serves(self, api: objects.Api) -> bool:
        return api.api_version in self.api_versions

    def serves_group(self, group: str) -> bool:
        return any(version.rpartition("/")[0] == group for version in self.api_versions)

    @property
    def open_shift(self) -> bool:
        """Whether SCCs apply, as they do on MicroShift too."""
        return self.serves(objects.SCCS)


@frozen.dataclass
class Release:
    """An OpenShift cluster's own account of itself."""

    version: tuple[int, int] | None
    """Of the last completed install or upgrade. None while the first has not completed."""
    hosted: bool


def rights_for_release() -> list[rights.Right]:
    return [
        *rights.to(objects.CLUSTER_VERSIONS, "get", name="version"),
        *rights.to(objects.INFRASTRUCTURES, "get", name="cluster"),
    ]
