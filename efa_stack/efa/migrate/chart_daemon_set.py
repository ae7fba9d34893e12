"""The DaemonSet that AWS's chart or eksctl has made. Unlike a release's values, it shows later edits too."""

from collections.abc import Sequence

from pydantic import Field

from efa_stack.core import errors, fields, manifests, marks, settings, text
from efa_stack.core.objects import Json
from efa_stack.efa import labels
from efa_stack.efa.migrate import chart, chart_fields, dumps
from efa_stack.efa.migrate.chart_fields import Lenient, Lost, Map

_RELEASE = "meta.helm.sh/release-name"
_NOT_AUTO_MODE = (labels.EKS_COMPUTE_TYPE, "NotIn", ("auto",))
_OUR_PATHS = (manifests.DEVICE_PLUGINS, "/dev/infiniband", "/opt/aws/neuron")
_NO_SETTING = "the stack has no setting for it"
# What the stack's pod has too, or the API server fills in.
_AS_OURS = {
    "automountServiceAccountToken": ["false"],
    "dnsPolicy": ["clusterfirst"],
    "hostNetwork": ["true"],
    "imagePullPolicy": ["ifnotpresent"],
    "priorityClassName": ["system-node-critical"],
    "restartPolicy": ["always"],
    "schedulerName": ["default-scheduler"],
    "serviceAccount": ["default"],
    "serviceAccountName": ["default"],
    "terminationGracePeriodSeconds": ["30"],
    "terminationMessagePath": ["/dev/termination-log"],
    "terminationMessagePolicy": ["file", "fallbacktologsonerror"],
}


class _Expression(Lenient):
    key: fields.LabelKey
    operator: str
    values: tuple[fields.LabelValue, ...] = ()


class _Term(Lenient):
    match_expressions: tuple[_Expression, ...] = ()


class _Required(Lenient):
    node_selector_terms: tuple[_Term, ...] = ()


class _NodeAffinity(Lenient):
    required_during_scheduling_ignored_during_execution: _Required = Field(default_factory=_Required)


class _Affinity(Lenient):
    node_affinity: _NodeAffinity = Field(default_factory=_NodeAffinity)


class _Container(Lenient):
    name: str
    image: fields.Image
    resources: Map = Field(default_factory=dict)
    security_context: Map = Field(default_factory=dict)
    volume_mounts: tuple[Map, ...] = ()


class _Pod(Lenient):
    containers: tuple[_Container, ...]
    node_selector: fields.Labels = Field(default_factory=dict)
    tolerations: tuple[settings.Toleration, ...] = ()
    image_pull_secrets: tuple[chart_fields.NamedSecret, ...] = ()
    affinity: _Affinity = Field(default_factory=_Affinity)
    volumes: tuple[Map, ...] = ()


class _Metadata(Lenient):
    name: fields.ObjectName | None = None
    namespace: fields.Name | None = None
    labels: Map = Field(default_factory=dict)
    annotations: Map = Field(default_factory=dict)


class _Template(Lenient):
    metadata: _Metadata = Field(default_factory=_Metadata)
    spec: _Pod


class _Spec(Lenient):
    template: _Template
    update_strategy: chart_fields.Strategy = Field(default_factory=chart_fields.Strategy)
    min_ready_seconds: fields.Count = 0


class _DaemonSet(Lenient):
    metadata: _Metadata
    spec: _Spec


def choose(documents: Sequence[Json], choice: chart.Choice) -> Json | None:
    """Return None if none of the objects is AWS's plugin."""
    plugins = list(filter(_is_theirs, documents))
    chosen = [raw for raw in plugins if _is_meant(raw, choice)]
    if len(chosen) == 1 or not plugins:
        return next(iter(chosen), None)
    names = text.clip(text.some(map(_path, chosen or plugins)))
    if chosen:
        what = f"has {len(chosen)} DaemonSets of AWS's plugin ({names})"
        remedy = "A stack takes one. Choose it with --name or --namespace."
    else:
        what, remedy = "has no DaemonSet of AWS's plugin with that name and namespace", f"It has {names}."
    raise errors.Refusal(errors.Fault(choice.where, what, remedy))


def read(raw: Json) -> chart.ChartPlugin:
    daemon_set = settings.parse(_DaemonSet, raw, "DaemonSet")
    template, pod = daemon_set.spec.template, daemon_set.spec.template.spec
    container = next(candidate for candidate in pod.containers if candidate.name == chart.NAME)
    lost: Lost = []
    selector = _selector(pod, lost)
    chart_fields.container(container.resources, container.security_context, lost)
    chart_fields.pod_marks("pod annotations", template.metadata.annotations, lost)
    chart_fields.pod_marks("pod labels", template.metadata.labels.keys() - {"name"}, lost)
    lost += [chart_fields.dropped(where, _NO_SETTING) for where in _additions(daemon_set.spec, container)]
    return chart.ChartPlugin(
        image=container.image,
        node_selector=selector,
        tolerations=chart_fields.tolerations(pod.tolerations),
        pull_secrets=[secret.name for secret in pod.image_pull_secrets],
        max_unavailable=chart_fields.max_unavailable(daemon_set.spec.update_strategy, lost),
        warnings=lost,
        namespace=daemon_set.metadata.namespace,
        daemon_set=daemon_set.metadata.name or "",
    )


def _is_theirs(raw: Json) -> bool:
    containers = dumps.at(raw, "spec", "template", "spec", "containers")
    if raw.get("kind") != "DaemonSet" or not isinstance(containers, list):
        return False
    is_handed_over = dumps.at(raw, "metadata", "annotations", marks.OWNER)
    return not is_handed_over and any(dumps.at(container, "name") == chart.NAME for container in containers)


def _is_meant(raw: Json, choice: chart.Choice) -> bool:
    names = (None, dumps.at(raw, "metadata", "name"), dumps.at(raw, "metadata", "annotations", _RELEASE))
    namespace = dumps.at(raw, "metadata", "namespace")
    return choice.name in names and (not namespace or choice.namespace in (None, namespace))


def _path(raw: Json) -> str:
    return "/".join(str(part) for key in ("namespace", "name") if (part := dumps.at(raw, "metadata", key)))


def _selector(pod: _Pod, lost: Lost) -> Json:
    """The chart writes one term for each of its label keys, all with the same values."""
    selector = dict(pod.node_selector)
    terms = pod.affinity.node_affinity.required_during_scheduling_ignored_during_execution.node_selector_terms
    keys: list[str] = []
    values: set[str] = set()
    for term in terms:
        rules = [rule for rule in term.match_expressions if (rule.key, rule.operator, rule.values) != _NOT_AUTO_MODE]
        if term.others or [rule.operator for rule in rules] != ["In"]:
            lost.append(chart_fields.dropped("affinity.nodeAffinity", "the stack selects by nodeSelector alone"))
            return selector
        keys.append(rules[0].key)
        values.update(rules[0].values)
    return chart_fields.as_selector("affinity.nodeAffinity", keys, values, selector, lost) if terms else selector


def _additions(spec: _Spec, container: _Container) -> list[str]:
    """Name what a patch or a post-renderer has added."""
    pod = spec.template.spec
    added = [f"container {other.name}" for other in pod.containers if other is not container]
    for key, value in [*pod.others.items(), *container.others.items()]:
        if value not in (None, {}, []) and str(value).lower() not in _AS_OURS.get(key, []):
            added.append(key)
    for volume in pod.volumes:
        if str(dumps.at(volume, "hostPath", "path")).rstrip("/") not in _OUR_PATHS:
            added.append(f"volume {volume.get('name')}")
    added += [f"affinity.{key}" for key in [*pod.affinity.others, *pod.affinity.node_affinity.others]]
    return [*added, "minReadySeconds"] if spec.min_ready_seconds else added
