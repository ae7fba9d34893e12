"""The values of AWS's chart (aws/eks-charts, stable/aws-efa-k8s-device-plugin, v0.4.2 to v0.5.30)."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import pydantic
from pydantic import Field

from efa_stack.core import advice, errors, fields, nodes, settings, text
from efa_stack.core.objects import Json
from efa_stack.efa import target
from efa_stack.efa.migrate import chart, chart_fields
from efa_stack.efa.migrate.chart_fields import Lenient, Map

_REPOSITORY, _, _TAG = target.AWS.image.rpartition(":")
# The chart's template has this one, whatever the values say.
_ALWAYS_TOLERATED = settings.Toleration.model_construct(key="CriticalAddonsOnly", operator="Exists")


def _no_nulls(value: object) -> object:
    """A null may be meant to remove a label, but Helm renders it, which can select the empty value."""
    if isinstance(value, dict) and (empty := [str(key) for key, item in value.items() if item is None]):
        raise ValueError(
            f'has no value for {text.clip(text.some(empty))}: remove the key, or write "" if that is meant'
        )
    return value


class _Image(Lenient):
    repository: Annotated[str, fields.matching(r"\S+", "an image's repository", 512)] | None = None
    tag: Annotated[str, fields.matching(r"\w[-\w.]*(@sha256:[0-9a-f]{64})?", "an image's tag")] | None = None


class _InstanceLabels(Lenient):
    keys: tuple[fields.LabelKey, ...] = (nodes.INSTANCE_TYPE,)
    values: tuple[fields.LabelValue, ...] = ()


class _Values(Lenient):
    image: _Image = Field(default_factory=_Image)
    node_selector: Annotated[fields.Labels, pydantic.BeforeValidator(_no_nulls)] = Field(default_factory=dict)
    tolerations: tuple[settings.Toleration, ...] = ()
    image_pull_secrets: tuple[chart_fields.NamedSecret, ...] = ()
    supported_instance_labels: _InstanceLabels | None = None
    update_strategy: chart_fields.Strategy = Field(default_factory=chart_fields.Strategy)
    resources: Map = Field(default_factory=dict)
    security_context: Map = Field(default_factory=dict)
    additional_pod_annotations: Map = Field(default_factory=dict)
    additional_pod_labels: Map = Field(default_factory=dict)
    name_override: fields.ObjectName | None = None
    fullname_override: fields.ObjectName | None = None


def among(documents: Sequence[Json], where: str) -> Json | None:
    """Return the chart's values, which a parent chart holds under the chart's name."""
    bare = [raw for raw in documents if "kind" not in raw]
    nested = [raw[chart.NAME] or {} for raw in bare if chart.NAME in raw]
    candidates = nested or [raw for raw in bare if raw.keys() & settings.keys(_Values)]
    if len(candidates) > 1:
        what = f"has {len(candidates)} documents of values"
        raise errors.Refusal(errors.Fault(where, what, "`helm get values --all` prints them merged."))
    if candidates:
        return candidates[0]
    return {} if list(documents) == [{}] else None


def read(raw: Json, live_image: str | None = None) -> chart.ChartPlugin:
    """What the values leave out of the image depends on the chart's version, so `live_image` is the better default."""
    values = settings.parse(_Values, raw, "values")
    lost = list(_unknown(values, ""))
    selector = dict(values.node_selector)
    if supported := values.supported_instance_labels:
        selector = chart_fields.as_selector("supportedInstanceLabels", supported.keys, supported.values, selector, lost)
    chart_fields.container(values.resources, values.security_context, lost)
    chart_fields.pod_marks("additionalPodAnnotations", values.additional_pod_annotations, lost)
    chart_fields.pod_marks("additionalPodLabels", values.additional_pod_labels, lost)
    for key, name in {"nameOverride": values.name_override, "fullnameOverride": values.fullname_override}.items():
        if name:
            lost.append(chart_fields.dropped(key, "the stack names its DaemonSet itself"))
    return chart.ChartPlugin(
        image=_image(values.image, live_image, lost),
        node_selector=selector,
        tolerations=chart_fields.tolerations([_ALWAYS_TOLERATED, *values.tolerations]),
        pull_secrets=[secret.name for secret in values.image_pull_secrets],
        max_unavailable=chart_fields.max_unavailable(values.update_strategy, lost),
        warnings=lost,
        daemon_set=(values.fullname_override or "")[:63].removesuffix("-"),
    )


def _image(image: _Image, live_image: str | None, lost: chart_fields.Lost) -> str:
    if image.tag:
        return f"{image.repository or _REPOSITORY}:{image.tag}"
    if live_image and live_image.startswith(f"{image.repository or _REPOSITORY}:"):
        return live_image
    what = f"is not among the values, and depends on the chart's version, so {_TAG} is assumed"
    lost.append(errors.Fault("image.tag", what, "`helm get values --all` has it. The script stops if it is another."))
    return f"{image.repository or _REPOSITORY}:{_TAG}"


def _unknown(section: Lenient, prefix: str) -> Iterator[errors.Fault]:
    for key, value in section.others.items():
        # Helm gives every subchart a `global`.
        if value not in (None, {}):
            close = advice.closest(key, settings.keys(type(section)))
            what = "is not carried over: the chart has no such value, and ignores it too"
            yield errors.Fault(text.clip(f"{prefix}{key}"), what, f"Was {close} meant?" if close else "")
    for name, field in type(section).model_fields.items():
        if isinstance(inner := getattr(section, name), Lenient):
            yield from _unknown(inner, f"{prefix}{field.alias}.")
