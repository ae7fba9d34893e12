"""The settings under `efa-stack:numa`: a NUMAResourcesOperator's `spec`, and a few keys of our own."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from efa_stack.core import approval, fields, objects, rolling, settings
from efa_stack.core.approval import Approval
from efa_stack.core.pools import PoolNames
from efa_stack.core.rolling import Allowance
from efa_stack.core.settings import Section
from efa_stack.core.settings import Toleration as Toleration
from efa_stack.core.settings import Wait as Wait
from efa_stack.numa import durations

KEY = "efa-stack:numa"
DEFAULT_IMAGE = (
    "quay.io/k8stopologyawareschedwg/resource-topology-exporter:v0.19.3"
    "@sha256:6e9b01d6b18a38909d523082a06f1a626161f58c72fd0a8f17db2dae9f5e14c3"
)
SELINUX_POLICY = "config.node.openshift-kni.io/selinux-policy"
MAX_ANNOTATIONS = 8
MAX_POOL_NAME = 63
"""It is the value of a label."""

Glob = Annotated[str, fields.matching(r"(?:[-\w.*?]|\[\^?[-\w.]+\])+", "a name, which may hold *, ? and [a-z]")]
HostFile = Annotated[str, fields.matching(r"(?:/\w[-\w.]*){2,}", "the absolute path of a file in a directory")]
Duration = Annotated[str, pydantic.BeforeValidator(durations.positive)]


class Requirement(Section):
    key: fields.LabelKey = Field(description="A label.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = Field(description="The test.")
    values: tuple[fields.LabelValue, ...] = Field((), description="For `In` and `NotIn`.")

    @pydantic.model_validator(mode="after")
    def _values_fit_the_operator(self) -> Self:
        if bool(self.values) != (self.operator in ("In", "NotIn")):
            raise ValueError(f"`operator: {self.operator}` {'takes no' if self.values else 'needs'} values")
        return self


class LabelSelector(Section):
    match_labels: fields.Labels = Field(default_factory=dict, description="Labels that must all match.")
    match_expressions: tuple[Requirement, ...] = Field((), description="Tests that must all hold.")

    def manifest(self) -> objects.Json:
        return self.model_dump(mode="json")

    def requirements(self) -> frozenset[Hashable]:
        expressions = [(test.key, test.operator, frozenset(test.values)) for test in self.match_expressions]
        return frozenset([*self.match_labels.items(), *expressions])


class ExporterConfig(Section):
    pods_fingerprinting: Literal["Disabled", "Enabled", "EnabledExclusiveResources"] = Field(
        "EnabledExclusiveResources", description="Which pods are fingerprinted for the scheduler's cache."
    )
    info_refresh_mode: Literal["Periodic", "Events", "PeriodicAndEvents"] = Field(
        "Periodic", description="Nothing sends events, so every mode polls."
    )
    info_refresh_period: Duration = Field("10s", description="How often to poll, as a Go duration above 0.")
    info_refresh_pause: Literal["Disabled", "Enabled"] = Field(
        "Disabled", description="`Enabled` stops the running exporters publishing."
    )
    tolerations: tuple[Toleration, ...] = Field((), description="For the exporter. Tainted nodes need them.")


class Kubelet(Section):
    config_file: HostFile | None = Field(
        None,
        description="The kubelet's config file. Default: `/var/lib/kubelet/config.yaml`. From edition 3 "
        "EKS's files come first, and drop-ins count too.",
    )
    topology_manager_policy: Literal["none", "best-effort", "restricted", "single-numa-node"] | None = Field(
        None, description="The policy to publish, instead of that file's."
    )
    topology_manager_scope: Literal["container", "pod"] | None = Field(
        None, description="The scope to publish with it. Default: `container`."
    )

    @pydantic.model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.config_file and self.topology_manager_policy:
            raise ValueError("takes configFile or topologyManagerPolicy, not both")
        if self.topology_manager_scope and not self.topology_manager_policy:
            raise ValueError("topologyManagerScope needs topologyManagerPolicy")
        return self


class NodeGroup(Section):
    pool_name: fields.ObjectName | None = Field(
        None,
        max_length=MAX_POOL_NAME,
        description="A MachineConfigPool, or a NodePool on a hosted control plane. On plain Kubernetes, any name.",
    )
    machine_config_pool_selector: LabelSelector | None = Field(
        None, description="Chooses pools by label, instead of `poolName`."
    )
    node_selector: fields.Labels | None = Field(
        None, description="Its nodes' labels. Required on plain Kubernetes, and only there."
    )
    kubelet: Kubelet | None = Field(None, description="The topology policy's source on plain Kubernetes.")
    config: ExporterConfig = Field(default_factory=ExporterConfig, description="How the group's exporters run.")
    annotations: dict[fields.LabelKey, str] = Field(
        default_factory=dict, description=f"At most 8. `{SELINUX_POLICY}: custom` installs the legacy SELinux policy."
    )

    @property
    def asks_for_custom_policy(self) -> bool:
        return self.annotations.get(SELINUX_POLICY) == "custom"

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_is_not_empty(cls, data: Any) -> Any:
        if isinstance(data, dict) and "" in (data.get("poolName"), data.get("pool_name")):
            raise ValueError("poolName is empty")
        return data

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        selects_pools = self.machine_config_pool_selector is not None
        if selects_pools and (self.pool_name or self.node_selector is not None):
            raise ValueError(f"takes {'poolName' if self.pool_name else 'nodeSelector'} or a pool selector, not both")
        if not (selects_pools or self.pool_name or self.node_selector is not None):
            raise ValueError("needs poolName or machineConfigPoolSelector, or on plain Kubernetes nodeSelector")
        if len(self.annotations) > MAX_ANNOTATIONS:
            raise ValueError(f"has more than {MAX_ANNOTATIONS} annotations")
        return self


class PodExclude(Section):
    namespace: Glob | None = Field(None, description="A pattern for its namespace.")
    name: Glob | None = Field(None, description="A pattern for its name. Both must match.")


class NumaSettings(settings.ComponentSettings):
    namespace: fields.Name = Field(
        "numa-system", description="It is made unless it exists, and deleted only if we made it."
    )
    node_groups: tuple[NodeGroup, ...] = Field(
        (), description="Where the exporter runs. On OpenShift it serves metrics on TLS port 2112."
    )
    log_level: Literal["Normal", "Debug", "Trace", "TraceAll"] = Field(
        "Normal", description="The exporter's verbosity."
    )
    pod_excludes: tuple[PodExclude, ...] = Field((), description="Pods that the exporter does not count.")
    image_spec: fields.Image | None = Field(
        None, description="The exporter's image. Default: the standalone resource-topology-exporter v0.19.3."
    )
    image_pull_secrets: fields.ObjectNames = Field((), description="Secrets in `namespace`, for the pods' images.")
    image_pull_policy: Literal["IfNotPresent", "Always", "Never"] | None = Field(
        None, description="For the exporter. Default: Kubernetes' choice."
    )
    max_unavailable: Allowance = rolling.setting()
    install_crd: bool = Field(
        True, description="`false` leaves the NodeResourceTopology CRD to others, even if this stack made it."
    )
    multiple_pools_per_group: bool = Field(False, description="Lets one selector match several pools without warning.")
    allow_reboot: PoolNames = Field((), exclude=True, description="The pools that may reboot.")
    allow_reload: Approval = approval.setting("that reboots nodes while pods hold devices there, or selects no node")
    paused: bool = Field(
        False,
        exclude=True,
        description="`true` stops all changes to this component, except `pulumi destroy`.",
    )

    @pydantic.field_validator("node_groups")
    @classmethod
    def _groups_differ(cls, groups: tuple[NodeGroup, ...]) -> tuple[NodeGroup, ...]:
        selectors = [group.machine_config_pool_selector for group in groups]
        _refuse_twins("poolName", [group.pool_name for group in groups])
        _refuse_twins("machineConfigPoolSelector", [pools.requirements() if pools else None for pools in selectors])
        label_sets = [group.node_selector for group in groups]
        _refuse_twins("nodeSelector", [None if labels is None else frozenset(labels.items()) for labels in label_sets])
        return groups

    @pydantic.model_validator(mode="after")
    def _is_not_both_frozen_and_removed(self) -> Self:
        if self.paused and not self.enabled:
            raise ValueError("`paused` deletes nothing and `enabled: false` deletes everything: remove one")
        return self


def _refuse_twins(key: str, values: Sequence[Hashable]) -> None:
    first: dict[Hashable, int] = {}
    for index, value in enumerate(values):
        if value is not None and first.setdefault(value, index) != index:
            raise ValueError(f"groups {first[value]} and {index} have the same {key}")
