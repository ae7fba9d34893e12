"""NFD's CRDs, and OpenShift's operator, which copies rules from its old API group to the new one."""

import yaml

from sandbox.api import Object
from sandbox.crds import nfd as nfd_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.cache import key_of
from sandbox.standins.nfd import features
from sandbox.standins.objects import dig
from sandbox.standins.olm import deployments

NAMESPACE = "openshift-nfd"
DEPLOYMENT = "nfd-controller-manager"
IMAGE_VARIABLE = "NODE_FEATURE_DISCOVERY_IMAGE"
INSTANCE = "NodeFeatureDiscovery"
OLD_RULE = f"NodeFeatureRule.{nfd_crds.OLD_GROUP}"
NEW_RULE = f"NodeFeatureRule.{nfd_crds.NEW_GROUP}"


def rule_kind(spec: ClusterSpec) -> str:
    """The rules that the cluster's master reads at first."""
    return OLD_RULE if spec.openshift and spec.openshift_minor < 19 else NEW_RULE


def operand_image(spec: ClusterSpec) -> str:
    suffix = "-rhel9" if spec.openshift_minor >= 13 else ""
    return f"registry.redhat.io/openshift4/ose-node-feature-discovery{suffix}@sha256:{spec.openshift_minor:064x}"


class Operator(StandIn):
    name = "nfd"
    deployment = DEPLOYMENT

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift or not spec.nfd_runs_in_pods

    @classmethod
    def starts_later(cls, spec: ClusterSpec) -> bool:
        return spec.nfd == "absent"

    def crds(self) -> list[Object]:
        return nfd_crds.definitions(self.spec)

    def start(self) -> None:
        self._serves_new_group = rule_kind(self.spec) == NEW_RULE
        if self.spec.nfd == "installed":
            self.set_paused(True)
        if self.spec.openshift:
            if self.spec.nfd != "absent":
                self.enqueue(self._create_instance)
            if self._serves_new_group:
                self._keep_copies()

    def upgrade(self) -> None:
        """Moves from OpenShift's operator 4.18 to 4.19."""
        if self._serves_new_group:
            raise ValueError("NFD already reads nfd.k8s-sigs.io: start from OpenShift 4.18 or earlier")
        self.world.install_crds([nfd_crds.openshift_rule_in_new_group(self.spec)])
        self._serves_new_group = True
        self._copy_rules()
        self._keep_copies()

    def _create_instance(self) -> None:
        spec: Object = {"workerConfig": {"configData": yaml.safe_dump(features.OPENSHIFT_SAMPLE)}}
        if self.spec.openshift_minor < 17:
            spec["operand"] = {"image": operand_image(self.spec)}
        for deployment in deployments.available(self.cache, DEPLOYMENT):
            namespace = deployment["metadata"]["namespace"]
            if not self.cache.list(INSTANCE, namespace):
                self.api.ensure(objects.new(f"{nfd_crds.OLD_GROUP}/v1", INSTANCE, "nfd-instance", namespace, spec=spec))

    def _keep_copies(self) -> None:
        for kind in (OLD_RULE, NEW_RULE):
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._copy_rules))

    def _copy_rules(self) -> None:
        originals = self.cache.list(OLD_RULE)
        for copy in self.cache.list(NEW_RULE):
            # The garbage collector does this too, but is slow to notice a kind that an upgrade added.
            owners = dig(copy, "metadata.ownerReferences", [])
            is_copy = any(owner["apiVersion"].startswith(nfd_crds.OLD_GROUP) for owner in owners)
            if is_copy and objects.owner_uid(copy) not in [original["metadata"]["uid"] for original in originals]:
                self.world.delete(copy)
        for original in originals:
            namespace, name = key_of(original)
            existing = self.cache.get(NEW_RULE, name, namespace)
            if objects.is_deleting(original) or dig(existing, "spec") == original["spec"]:
                continue
            metadata = {"name": name, "namespace": namespace, "ownerReferences": objects.owned_by(original)}
            api_version = f"{nfd_crds.NEW_GROUP}/v1alpha1"
            self.api.apply(
                {"apiVersion": api_version, "kind": "NodeFeatureRule", "metadata": metadata, "spec": original["spec"]}
            )
