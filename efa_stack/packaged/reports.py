"""The shape of each component's output. The schema is made from these, and a test holds real outputs against them."""

from typing import Any, Literal

import pydantic
from pydantic import Field, alias_generators

_RESOURCE_NAME = "The resource that a pod requests."
_NODE_SELECTOR = "The labels of the nodes that offer it."
_NODES = "How many nodes have the hardware, and how many of those work."
_ROLLOUT = "Only with `rollout` or `pools`."


class Shape(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(alias_generator=alias_generators.to_camel, extra="forbid", defer_build=True)


class Problem(Shape):
    cause: str = Field(description="Its name, as `efa-stack manual causes` lists it.")
    detail: str = Field(description="What was seen.")
    remedy: str = Field(description="What to do.")
    count: int = Field(description="How many nodes have it.")
    nodes: list[str] = Field(description="The first few of them.")


class Report(Shape):
    """What the last run found. It is empty when the component is off."""

    status: Literal["Ready", "Pending", "NoDevices"] | None = Field(None, description="The verdict.")
    problems: list[Problem] | None = Field(None, description="What is wrong or worth knowing, by cause.")


class RolloutProgress(Shape):
    moved: int = Field(description="The nodes that run what the settings ask for.")
    remaining: int = Field(description="The nodes that have yet to move.")


class EfaNodes(Shape):
    efa: int
    ready: int


class EfaReport(Report):
    resource_name: str | None = Field(None, description=_RESOURCE_NAME)
    device_class_name: str | None = Field(None, description="What a ResourceClaim asks for, with the flavour `dra`.")
    node_selector: dict[str, str] | None = Field(None, description=_NODE_SELECTOR)
    kernels: list[str] | None = Field(None, description="The EFA nodes' kernels.")
    nodes: EfaNodes | None = Field(None, description=_NODES)
    rollout: RolloutProgress | None = Field(None, description=_ROLLOUT)


class GpuNodes(Shape):
    gpu: int
    ready: int
    outdated: int


class GpuReport(Report):
    resource_name: str | None = Field(None, description=_RESOURCE_NAME)
    node_selector: dict[str, str] | None = Field(None, description=_NODE_SELECTOR)
    mode: str | None = Field(None, description="Where the driver comes from.")
    drivers: list[str] | None = Field(None, description="The driver's DaemonSets that serve a node.")
    nodes: GpuNodes | None = Field(None, description=_NODES)
    rollout: RolloutProgress | None = Field(None, description=_ROLLOUT)


class NumaNodes(Shape):
    selected: int
    ready: int


class NumaCondition(Shape):
    status: str
    reason: str
    message: str


class NumaGroupReport(Shape):
    pool: str
    daemon_set: str
    ready: bool
    config: dict[str, Any]


class NumaPoolReport(Shape):
    name: str
    updated: bool
    paused: bool
    config: dict[str, Any]


class NumaRelatedObject(Shape):
    group: str
    resource: str
    name: str
    namespace: str | None = None


class NumaReport(Report):
    paused: bool | None = Field(None, description="The setting.")
    conditions: dict[str, NumaCondition] | None = Field(None, description="A NUMAResourcesOperator's, by type.")
    node_groups: list[NumaGroupReport] | None = Field(None, description="The exporter of each pool.")
    machine_config_pools: list[NumaPoolReport] | None = Field(None, description="Where each chosen pool stands.")
    related_objects: list[NumaRelatedObject] | None = Field(None, description="The namespace, CRD and DaemonSets.")
    nodes: NumaNodes | None = Field(None, description="How many nodes the groups select, and how many of those work.")


class DpuNodes(Shape):
    dpu: int
    ready: int


class DpuReport(Report):
    resource_name: str | None = Field(None, description=_RESOURCE_NAME)
    node_selector: dict[str, str] | None = Field(None, description=_NODE_SELECTOR)
    mode: str | None = Field(None, description="The setting.")
    network: str | None = Field(None, description="In mode `dpu`, the network attachment that a pod names.")
    nodes: DpuNodes | None = Field(None, description=_NODES)


class FecNodes(Shape):
    fec: int
    ready: int


class FecReport(Report):
    resources: dict[str, int] | None = Field(None, description="How many VFs are offered, by resource name.")
    workloads: str | None = Field(None, description="Who runs the pods: `efa-stack` or `sriov-fec-operator`.")
    after_destroy: list[str] | None = Field(None, description="What removing the component would leave on the cards.")
    nodes: FecNodes | None = Field(None, description=_NODES)


class Installation(Shape):
    namespace: str
    installed_by: str = Field(description="The project/stack/component that installed it. Empty if others did.")
    operator_version: str = Field(description="Empty unless OLM runs it.")


class PrerequisitesReport(Report):
    nfd: Installation | None = Field(None, description="Absent if it is not needed.")
    kmm: Installation | None = Field(None, description="Absent if it is not needed, and off OpenShift.")


_BY_KEY: dict[str, type[Report]] = {
    "prerequisites": PrerequisitesReport,
    "efa": EfaReport,
    "gpu": GpuReport,
    "numa": NumaReport,
    "dpu": DpuReport,
    "fec": FecReport,
}


def of(key: str) -> type[Report]:
    return _BY_KEY[key]
