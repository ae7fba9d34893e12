"""The ConfigMap that shows a stack to have revisions. It is a stored format, which docs/reference.md describes."""

from collections.abc import Mapping

from efa_stack.core import frozen, manifests
from efa_stack.core.objects import Json, dig
from efa_stack.efa.settings import EfaSettings

KEY = "revisions"


@frozen.dataclass
class Catalog:
    wanted: Mapping[str, str]
    """By pool. `efa-stack status` cannot work these out from settings that lack their secret values."""
    protected: frozenset[str] = frozenset()
    """The drivers whose Modules the state protects, so that the next run cannot drop them."""

    @classmethod
    def parse(cls, raw: Json) -> "Catalog":
        pairs = (entry.partition("=") for entry in dig(raw, "data", "wanted", default="").split())
        protected = dig(raw, "data", "protected", default="").split()
        return cls({pool: revision for pool, _, revision in pairs if revision}, frozenset(protected))

    def manifest(self, settings: EfaSettings) -> Json:
        data = {
            "wanted": " ".join(f"{pool}={revision}" for pool, revision in self.wanted.items()),
            "protected": " ".join(sorted(self.protected)),
        }
        return manifests.config_map(name(settings), settings.namespace, {key: data[key] for key in data if data[key]})


def name(settings: EfaSettings) -> str:
    """The names of the rules start so too."""
    return f"{settings.name}-efa-rollout"
