"""The components on a cluster, as their records describe them."""

import dataclasses

from efa_stack import catalog
from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, rights
from efa_stack.core.report import Report
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight.definition import Look


@dataclasses.dataclass(frozen=True)
class Diagnosed:
    key: str
    owner: str
    report: Report


def components(reader: Reader) -> list[tuple[str, str, ComponentSettings]]:
    """Return the key, owner and settings of each component on the cluster, once the user may read all of it."""
    errors.refuse(rights.missing(reader.context, reader.denied(rights.to(objects.CONFIG_MAPS, "list"))))
    records = [record for record in lookups.records(reader) if record.component in catalog.KEYS]
    records.sort(key=lambda record: catalog.KEYS.index(record.component))
    found = [
        (record.component, record.owner, record.load(catalog.settings_model(record.component))) for record in records
    ]
    needed: list[rights.Right] = []
    for key, _, settings in found:
        needed += rights.of_every_component(settings.namespace)
        needed += catalog.definition(key).needs(settings, reader.platform)
    errors.refuse(
        rights.missing(reader.context, reader.denied(right for right in needed if right.verb in ("get", "list")))
    )
    return found


def diagnose(reader: Reader) -> list[Diagnosed]:
    return [
        Diagnosed(key, owner, catalog.definition(key).observe(reader.cached(), settings, Look(detailed=True)))
        for key, owner, settings in components(reader)
    ]
