"""The reads of `efa-stack import` for AWS's plugin. Each returns None if that plugin is not what it was given."""

import dataclasses
from collections.abc import Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.objects import Json
from efa_stack.efa.migrate import chart, chart_daemon_set, chart_values
from efa_stack.efa.migrate.printing import Imported, NewStack


def from_cluster(reader: Reader, choice: chart.Choice, destination: NewStack) -> Imported | None:
    live = chart_daemon_set.choose(lookups.daemon_sets(reader), choice)
    return chart.convert(_fitted(chart_daemon_set.read(live), reader, live), destination) if live else None


def from_file(documents: Sequence[Json], choice: chart.Choice, destination: NewStack) -> Imported | None:
    if saved := chart_daemon_set.choose(documents, choice):
        plugin = chart_daemon_set.read(saved)
        return chart.convert(dataclasses.replace(plugin, namespace=plugin.namespace or choice.namespace), destination)
    values = chart_values.among(documents, choice.where)
    if values is None:
        return None
    if choice.name and not destination.context:
        raise errors.Refusal(errors.Fault("--name", "is looked up on the cluster", "Give --context too."))
    if not destination.context or (choice.namespace and not choice.name):
        return chart.convert(dataclasses.replace(chart_values.read(values), namespace=choice.namespace), destination)

    reader = Reader.connect(destination.context, destination.kubeconfig)
    live = chart_daemon_set.choose(lookups.daemon_sets(reader), choice)
    if live is None:
        return chart.convert(chart_values.read(values), destination)
    running = chart_daemon_set.read(live)
    plugin = chart_values.read(values, running.image)
    plugin = dataclasses.replace(plugin, namespace=running.namespace, daemon_set=running.daemon_set)
    return chart.convert(_fitted(plugin, reader, live), destination)


def _fitted(plugin: chart.ChartPlugin, reader: Reader, live: Json) -> chart.ChartPlugin:
    return chart.fitted(plugin, reader.nodes(), lookups.workload_of(reader, live).pods)
