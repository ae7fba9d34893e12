"""The DaemonSets that hand out EFA devices, and who installed each."""

import enum

from efa_stack.core import frozen, marks, objects, placement, text
from efa_stack.core.objects import Json, dig
from efa_stack.core.workloads import Workload
from efa_stack.efa import neighbours, target
from efa_stack.efa.doctor.state import Survey
from efa_stack.efa.migrate.migration import OPERATOR_LABEL

_HELM_RELEASE = "meta.helm.sh/release-name"
_EKS_FIELD_MANAGER = "eks"


class InstalledBy(enum.StrEnum):
    OURS = "efa-stack"
    OPERATOR = "ocp-efa-operator"
    ADD_ON = "EKS add-on"
    HELM = "Helm"
    OTHER = "other"


@frozen.dataclass
class Plugin:
    daemon_set: Json
    workload: Workload | None
    """None if its pods could not be read."""
    installer: InstalledBy
    is_dra: bool

    @property
    def path(self) -> str:
        return objects.path_of(self.daemon_set)

    @property
    def namespace(self) -> str:
        return str(self.daemon_set["metadata"]["namespace"])

    @property
    def name(self) -> str:
        return str(self.daemon_set["metadata"]["name"])

    @property
    def image(self) -> str:
        return str(placement.pod_spec(self.daemon_set)["containers"][0]["image"])

    @property
    def is_aws_plugin(self) -> bool:
        """By the test of `efa-stack import`."""
        return any(entry.get("name") == target.AWS_CHART for entry in placement.pod_spec(self.daemon_set)["containers"])

    @property
    def title(self) -> str:
        """Short enough for a table."""
        if self.is_dra:
            return "efa-stack, DRA" if self.installer is InstalledBy.OURS else "DRA driver"
        if self.installer is InstalledBy.HELM:
            return "AWS's chart" if self.is_aws_plugin else "Helm chart"
        if self.installer is InstalledBy.OTHER:
            return "AWS's plugin" if self.is_aws_plugin else "other plugin"
        return str(self.installer)

    def describe(self) -> str:
        release = dig(self.daemon_set, "metadata", "annotations", _HELM_RELEASE)
        of_helm = f" of Helm release {release}" if self.installer is InstalledBy.HELM and release else ""
        return text.clip(f"{self.title}: DaemonSet {self.path}{of_helm}, {self.image.rpartition('/')[2]}")


def of(survey: Survey) -> list[Plugin]:
    return [
        Plugin(raw, survey.workloads.get(objects.path_of(raw)), _installer(raw), neighbours.is_dra_driver(raw))
        for raw in survey.daemon_sets or ()
    ]


def _installer(daemon_set: Json) -> InstalledBy:
    metadata = daemon_set["metadata"]
    labels = dig(metadata, "labels", default={})
    managed_by = labels.get("app.kubernetes.io/managed-by", "").lower()
    if marks.owner_of(daemon_set):
        return InstalledBy.OURS
    if OPERATOR_LABEL in labels:
        return InstalledBy.OPERATOR
    # Before Helm, as an add-on that is made from a chart keeps the chart's labels.
    if _EKS_FIELD_MANAGER in [managed_by, *(entry.get("manager") for entry in metadata.get("managedFields", []))]:
        return InstalledBy.ADD_ON
    return (
        InstalledBy.HELM if managed_by == "helm" or dig(metadata, "annotations", _HELM_RELEASE) else InstalledBy.OTHER
    )
