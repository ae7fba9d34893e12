"""An installation of AWS's device plugin, turned into stack config and the commands that hand its pods over."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence

from efa_stack.core import errors, frozen, nodes, objects, prerequisites, settings, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.efa import hardware, labels, target
from efa_stack.efa.migrate import printing
from efa_stack.efa.settings import KEY, EfaSettings

NAME = target.AWS_CHART
USUAL_NAMESPACE = "kube-system"

_STEPS = """\
Hands the pods of AWS's EFA device plugin over to efa-stack. With the config in the stack, run:

  sh FILE           Gives the running pods to a DaemonSet of the stack's. It restarts nothing.
  pulumi up         Installs NFD if it is missing, and has it label the nodes. It restarts nothing.
  pulumi up         Replaces the pods with the stack's own, a few nodes at a time.
  sh FILE finish    Uninstalls the Helm release, which by then has no object left.

`sh FILE back` undoes it, after any of these. Each stops at its first error, and can be run again.
Do not upgrade or roll back the release meanwhile: Helm would start a second plugin on every node.
`pulumi destroy` is no way back: after the second `up` it takes the plugin off every node, unless `back` has run."""
_ADVICE = """\
If the stack's file has a `config` section, as the template's has, merge the two into one.
Take `rollout` and `pools` out of it until the script's `finish` has run: `pulumi up` refuses them in a hand-over."""


@frozen.dataclass
class Choice:
    """Which installation the user means."""

    where: str
    name: str | None = None
    namespace: str | None = None


@frozen.dataclass
class ChartPlugin:
    """What a release's values or its DaemonSet say. Values know neither the namespace nor the DaemonSet's name."""

    image: str
    node_selector: Mapping[str, str]
    tolerations: Sequence[Json]
    pull_secrets: Sequence[str]
    max_unavailable: int | str
    warnings: Sequence[errors.Fault] = ()
    namespace: str | None = None
    daemon_set: str = ""


def convert(plugin: ChartPlugin, destination: printing.NewStack) -> printing.Imported:
    warnings = list(plugin.warnings)
    if not plugin.namespace:
        what = f"is not given, so {USUAL_NAMESPACE} is assumed"
        warnings.append(errors.Fault("--namespace", what, "`helm list --all-namespaces` shows the right one."))
    config = objects.compact(
        {
            # Under the chart's own name, `helm uninstall` would delete our DaemonSet.
            "name": "stack" if plugin.daemon_set == "aws-efa-device-plugin" else "aws",
            # A DaemonSet adopts pods only in its own namespace, and the pull secrets are there too.
            "namespace": plugin.namespace or USUAL_NAMESPACE,
            "nodeSelector": dict(sorted(plugin.node_selector.items())),
            "imagePullSecrets": list(plugin.pull_secrets),
            "driver": {"mode": "host"},
            "devicePlugin": {
                "flavor": target.AWS.name,
                "image": plugin.image,
                "maxUnavailable": plugin.max_unavailable,
            },
        }
    )
    # Even if it is empty, as the default is to tolerate every taint.
    config["tolerations"] = list(plugin.tolerations)
    wanted = target.Target(settings.parse(EfaSettings, config, KEY), open_shift=False)
    values = {
        "namespace": wanted.settings.namespace,
        "theirs": plugin.daemon_set,
        "ours": wanted.plugin_name,
        "container": NAME,
        "image": wanted.plugin_image,
    }
    script = printing.script("chart_hand_over.sh", _STEPS.splitlines(), values, destination)
    # The chart needs no NFD, so the cluster may well have none. One that is there is used.
    return printing.Imported({prerequisites.KEY: {}, KEY: config}, script, warnings, _ADVICE)


def fitted(plugin: ChartPlugin, fleet: Iterable[Node], running: Iterable[str]) -> ChartPlugin:
    """Keep the nodes that the plugin serves, and name those that the stack adds. `running` have a pod of it."""
    with_pod = set(running)
    selected = [node for node in fleet if node.has(plugin.node_selector) and not labels.is_auto_mode(node)]
    tolerations, warnings = list(plugin.tolerations), list(plugin.warnings)
    for node in selected:
        # A pod outlives a NoSchedule taint that came later, but its replacement would not start.
        for taint in _blocking(node, tolerations) if node.name in with_pod else ():
            tolerations.append({"key": taint.key, "operator": "Exists", "effect": taint.effect})
            what = f"also has {taint.key}, since the plugin runs on {node.name} in spite of that taint"
            warnings.append(errors.Fault(f"{KEY}.tolerations", what))
    others = [node for node in selected if node.name not in with_pod and hardware.can_have_efa(node)]
    warnings += _of_other_nodes(others, tolerations)
    return dataclasses.replace(plugin, tolerations=tolerations, warnings=warnings)


def _blocking(node: Node, tolerations: Sequence[Json]) -> list[nodes.Taint]:
    return node.untolerated([*tolerations, *nodes.tolerate_transient_taints()])


def _of_other_nodes(others: Sequence[Node], tolerations: Sequence[Json]) -> Iterator[errors.Fault]:
    tainted = {node.name for node in others if _blocking(node, tolerations)}
    if tainted:
        what = "can have EFA, and a taint keeps the plugin off. If EFA is attached there, `pulumi up` fails"
        yield errors.Fault(text.nodes(tainted), what, "Add the taint to tolerations, or narrow nodeSelector.")
    if added := {node.name for node in others} - tainted:
        what = "can have EFA, and this plugin does not run there. The stack's will, if EFA is attached"
        yield errors.Fault(text.nodes(added), what, "Narrow nodeSelector if that is not wanted.")
