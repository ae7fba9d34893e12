"""What the catalogs offer: each package's CSV, CRDs and accounts."""

import dataclasses
from collections.abc import Callable, Mapping

from sandbox.api import Object
from sandbox.crds import kmm as kmm_crds
from sandbox.crds import nfd as nfd_crds
from sandbox.crds.olm import API_VERSION, CSV
from sandbox.spec import ClusterSpec, InstallFault
from sandbox.standins import access, objects
from sandbox.standins.kmm import names as kmm
from sandbox.standins.nfd import operator as nfd

NFD = "nfd"
KMM = "kernel-module-management"
COPIED_FROM = "olm.copiedFrom"

_MODES = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")
_CONTROL_PLANE = tuple(f"node-role.kubernetes.io/{role}" for role in ("master", "control-plane"))


@dataclasses.dataclass(frozen=True)
class Bundle:
    package: str
    csv_name: str
    version: str
    namespace: str
    """The one that its documentation suggests."""
    modes: tuple[str, ...] = _MODES
    channels: tuple[str, ...] = ("stable",)
    deployments: tuple[str, ...] = ()
    image: str = ""
    environment: Mapping[str, str] = dataclasses.field(default_factory=dict)
    tolerates: tuple[str, ...] = ()
    privileged_accounts: tuple[str, ...] = ()
    crds: Callable[[ClusterSpec], list[Object]] = lambda spec: []

    def fault(self, spec: ClusterSpec) -> InstallFault | None:
        return next((fault for package, fault in spec.olm.faults.items() if package == self.package), None)

    def label(self, namespace: str) -> dict[str, str]:
        """OLM puts it on the Subscription and the CSV."""
        return {f"operators.coreos.com/{f'{self.package}.{namespace}'[:63].rstrip('.-')}": ""}

    @property
    def install_modes(self) -> list[Object]:
        return [{"type": mode, "supported": mode in self.modes} for mode in _MODES]

    def csv(self, namespace: str) -> Object:
        deployments = [{"name": name, "spec": self._deployment(name)} for name in self.deployments]
        spec = {
            "displayName": self.package,
            "version": self.version,
            "installModes": self.install_modes,
            "install": {"strategy": "deployment", "spec": {"deployments": deployments}},
        }
        return objects.new(
            API_VERSION, CSV, self.csv_name, namespace, metadata={"labels": self.label(namespace)}, spec=spec
        )

    def accounts(self, csv: Object) -> list[Object]:
        namespace = csv["metadata"]["namespace"]
        wanted = [objects.new("v1", "ServiceAccount", name, namespace) for name in self.deployments[:1]]
        for name in self.privileged_accounts:
            wanted += [objects.new("v1", "ServiceAccount", name, namespace), access.privileged(name, namespace)]
        return [objects.with_owner(obj, csv) for obj in wanted]

    def _deployment(self, name: str) -> Object:
        container = {
            "name": "manager",
            "image": self.image,
            "env": [{"name": variable, "value": value} for variable, value in self.environment.items()],
            "securityContext": objects.RESTRICTED,
        }
        tolerations = [{"key": key, "effect": "NoSchedule"} for key in self.tolerates]
        pod = {"serviceAccountName": self.deployments[0], "containers": [container], "tolerations": tolerations}
        return {"replicas": 1, **objects.workload(name, pod)}


def by_package(spec: ClusterSpec) -> dict[str, Bundle]:
    """Any other package that the cluster file subscribes to is an operator that does nothing."""
    others = {
        subscription.package: Bundle(
            subscription.package,
            f"{subscription.package}.v1.0.0",
            "1.0.0",
            subscription.namespace,
            channels=(subscription.channel,),
        )
        for subscription in spec.olm.subscriptions
    }
    return others | {NFD: _nfd(spec), KMM: _kmm(spec)}


def of_csv(spec: ClusterSpec, csv: Object) -> Bundle | None:
    """None for a copy, and for a CSV that came from no catalog here."""
    if COPIED_FROM in objects.labels(csv):
        return None
    return next((bundle for bundle in by_package(spec).values() if bundle.csv_name == csv["metadata"]["name"]), None)


def _nfd(spec: ClusterSpec) -> Bundle:
    """From openshift/cluster-nfd-operator, the CSV under manifests/ in each release."""
    version = f"{spec.version}.0-202608010000"
    return Bundle(
        NFD,
        f"nfd.{version}",
        version,
        nfd.NAMESPACE,
        modes=("OwnNamespace", "SingleNamespace", *(["AllNamespaces"] if spec.openshift_minor < 13 else [])),
        deployments=(nfd.DEPLOYMENT,),
        image=f"registry.redhat.io/openshift4/ose-cluster-nfd-rhel9-operator:v{spec.version}",
        environment={nfd.IMAGE_VARIABLE: nfd.operand_image(spec)},
        crds=nfd_crds.definitions,
    )


def _kmm(spec: ClusterSpec) -> Bundle:
    """From rh-ecosystem-edge/kernel-module-management 2.7, bundle/manifests."""
    version = f"{spec.kmm_release}.0"
    return Bundle(
        KMM,
        f"{KMM}.v{version}",
        version,
        kmm.OPERATOR_NAMESPACE,
        modes=("AllNamespaces",),
        channels=("stable", f"release-{spec.kmm_release}"),
        deployments=(kmm.CONTROLLER_DEPLOYMENT, kmm.WEBHOOK_DEPLOYMENT),
        image=f"registry.redhat.io/kmm/{KMM}-rhel9-operator:v{version}",
        tolerates=_CONTROL_PLANE,
        privileged_accounts=(kmm.OPERATOR_LOADER_ACCOUNT,),
        crds=kmm_crds.definitions,
    )
