"""The Operator Lifecycle Manager as we read it, and the two packages that we ask it for."""

from collections.abc import Sequence

from efa_stack.core import frozen, objects
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.pods import Pod

SUBSCRIPTIONS = Api("operators.coreos.com/v1alpha1", "Subscription", "subscriptions")
INSTALL_PLANS = Api("operators.coreos.com/v1alpha1", "InstallPlan", "installplans")
VERSIONS = Api("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "clusterserviceversions")
GROUPS = Api("operators.coreos.com/v1", "OperatorGroup", "operatorgroups")
PACKAGES = Api("packages.operators.coreos.com/v1", "PackageManifest", "packagemanifests")
MARKETPLACE = "openshift-marketplace"
"""The namespace whose catalogs serve every other."""


@frozen.dataclass
class Package:
    key: str
    """Its section in the settings."""
    name: str
    namespace: str
    """Where Red Hat's documentation puts it."""
    controllers: tuple[str, ...]
    """The names that its controller's Deployment has had."""
    watches_all_namespaces: bool

    @property
    def title(self) -> str:
        return f"the {self.key.upper()} operator"


NFD = Package("nfd", "nfd", "openshift-nfd", ("nfd-controller-manager",), watches_all_namespaces=False)
KMM = Package(
    "kmm",
    "kernel-module-management",
    "openshift-kmm",
    ("kmm-operator-controller", "kmm-operator-controller-manager"),
    watches_all_namespaces=True,
)


@frozen.dataclass
class Offer:
    """A package in one catalog."""

    package: str
    catalog: str
    channels: tuple[str, ...]
    default_channel: str

    @classmethod
    def parse(cls, raw: Json) -> "Offer":
        status = raw["status"]
        channels = tuple(channel["name"] for channel in dig(status, "channels", default=[]))
        return cls(status["packageName"], status["catalogSource"], channels, status.get("defaultChannel", ""))


@frozen.dataclass
class Operator:
    """All that a cluster has of one package, whoever installed it. CRDs do not count, as they outlive an operator."""

    package: Package
    subscription: Json | None = None
    version: Json | None = None
    """Its ClusterServiceVersion."""
    controller: Json | None = None
    """Its Deployment, if OLM does not know of it, as after an install with OLM v1 or by hand."""
    install_plan: Json | None = None
    """Like the pods, it is read only while the operator is not ready."""
    pods: Sequence[Pod] = ()
    groups: Sequence[Json] = ()

    @property
    def evidence(self) -> Json | None:
        return self.subscription or self.version or self.controller

    @property
    def namespace(self) -> str:
        return str(dig(self.evidence, "metadata", "namespace", default=self.package.namespace))

    @property
    def is_ready(self) -> bool:
        if self.version:
            return bool(dig(self.version, "status", "phase") == "Succeeded")
        return bool(dig(self.controller, "status", "availableReplicas"))

    @property
    def release(self) -> str:
        return str(dig(self.version, "spec", "version", default=""))

    @property
    def deployments(self) -> list[Json]:
        """As its ClusterServiceVersion describes them."""
        return list(dig(self.version, "spec", "install", "spec", "deployments", default=[]))

    @property
    def group_misfit(self) -> str:
        """Say why the OperatorGroups that are there cannot serve the package, or return ""."""
        names = [group["metadata"]["name"] for group in self.groups]
        if len(names) > 1:
            return f"namespace {self.namespace} has {len(names)} OperatorGroups ({', '.join(names)}), and OLM takes one"
        for group in self.groups:
            targets = dig(group, "spec", "targetNamespaces", default=[])
            is_global = not targets and not objects.compact(dig(group, "spec", "selector", default={}))
            if self.package.watches_all_namespaces and not is_global:
                return (
                    f"OperatorGroup {objects.path_of(group)} does not cover all namespaces, as {self.package.name} must"
                )
            covered = targets or dig(group, "status", "namespaces", default=[])
            if not self.package.watches_all_namespaces and covered != [self.namespace]:
                return f"OperatorGroup {objects.path_of(group)} covers more or less than its own namespace"
        return ""

    @property
    def group_remedy(self) -> str:
        wanted = "no spec" if self.package.watches_all_namespaces else f"targetNamespaces [{self.namespace}]"
        return f"Of those that `kubectl -n {self.namespace} get operatorgroups` lists, keep one, with {wanted}."
