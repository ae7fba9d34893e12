"""A cluster of objects that the real KMM wrote, served from memory, for a test to change one thing in."""

import re
from pathlib import Path

import yaml

from efa_stack.cluster.reader import Reader
from efa_stack.core import plan
from efa_stack.efa import labels
from efa_stack.efa.definition import DEFINITION
from efa_stack.efa.driver import diagnosis, module, snapshot
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target
from efa_stack.preflight.definition import Look, Site
from tests.unit.preflight.api import Api, key_of

RECORDED = yaml.safe_load((Path(__file__).parent / "recorded.yaml").read_text())
NAMESPACE = "efa-system"
KERNEL = "5.14.0-570.49.1.el9_6.x86_64"
REPOSITORY = "image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm"
# The tags that KMM asked for with the default settings, with installer 1.50.0, and with SIGNING.
IMAGE = f"{REPOSITORY}:{KERNEL}-6b985a3938"
OLDER_IMAGE = f"{REPOSITORY}:{KERNEL}-29177fa660"
SIGNED_IMAGE = f"{REPOSITORY}:{KERNEL}-93e77ce648"
SIGNING = {"signing": {"keySecret": "key", "certSecret": "cert"}}

_KMM = "kmm.sigs.x-k8s.io/v1beta1"
_FIRST_RELEASE_OF_FIELD = {"tolerations": "2.3", "imageRebuildTriggerGeneration": "2.6", "dra": "2.7"}


def recorded(name, image=None):
    """Return a copy of a recorded object, if need be as it would be for another image."""
    text = yaml.safe_dump(RECORDED[name], width=1000)
    return yaml.safe_load(re.sub(rf"{REPOSITORY}:{KERNEL}-\w+|example.com/efa:v1", image, text) if image else text)


def node(name="p5-0", *, device="efa1", kernel=KERNEL, architecture="amd64"):
    node_labels = {
        "kubernetes.io/arch": architecture,
        "kubernetes.io/os": "linux",
        "feature.node.kubernetes.io/kernel-version.major": kernel[0],
        "kmm.node.kubernetes.io/efa-system.aws-efa.ready": "",
        labels.PRESENT: "true",
        labels.COUNT: "32",
        labels.DEVICE: device,
        labels.SCAN: labels.RULE.scan,
    }
    info = {
        "kernelVersion": kernel,
        "osImage": "Red Hat Enterprise Linux CoreOS 9.6.20250925-0 (Plow)",
        "bootID": RECORDED["nodeConfig"]["status"]["modules"][0]["bootId"],
    }
    status = {"nodeInfo": info, "conditions": [{"type": "Ready", "status": "True"}]}
    return {"kind": "Node", "metadata": {"name": name, "labels": node_labels}, "status": status}


def job(on="p5-0"):
    container = {"name": "train", "image": "train", "resources": {"limits": {"fms.io/efa": "32"}}}
    spec = {"nodeName": on, "containers": [container]}
    return {"kind": "Pod", "metadata": {"name": "train-0", "namespace": "ml"}, "spec": spec, "status": {}}


def _as_fields(value):
    return {f"f:{name}": _as_fields(item) for name, item in value.items()} if isinstance(value, dict) else {}


class Cluster(Api):
    """It starts with the default settings in force, and driver 3.3.1 loaded on p5-0."""

    def __init__(self, kmm="2.7"):
        super().__init__()
        self.kmm = kmm
        self.kinds |= {
            "security.openshift.io/v1": {},
            "build.openshift.io/v1": {"Build": True},
            "image.openshift.io/v1": {"ImageStream": True},
            _KMM: {"Module": True, "NodeModulesConfig": False},
        }
        if kmm >= "2.4":
            self.kinds[_KMM] |= {"ModuleImagesConfig": True, "ModuleBuildSignConfig": True}
        self.settings = {}
        self.module, self.node_config = recorded("module"), recorded("nodeConfig")
        self.image_config = recorded("imageConfig")
        self.efa_nodes = [node()]
        self.others = []
        self.dockerfile = module.dockerfile(self.target().driver)
        self._drop_later_fields()

    @classmethod
    def before_the_first_run(cls, kmm="2.7"):
        cluster = cls(kmm)
        cluster.module = cluster.node_config = cluster.image_config = cluster.dockerfile = None
        return cluster

    def target(self):
        return Target(EfaSettings.model_validate(self.settings), open_shift=True)

    def prepare(self, **settings):
        """Make the checks of a run with these settings."""
        previous = EfaSettings.model_validate(self.settings) if self.module else None
        return DEFINITION.prepare(EfaSettings.model_validate(settings), Site(Reader(self), lambda live: True, previous))

    def planned(self, **settings):
        """Return the manifests of a run by key, once its survey has passed."""
        prepared = self.prepare(**settings)
        series = prepared.gates[0].probe().found
        return {
            step.key: plan.fill(step.manifest, lambda later: later.compute(series)) for step in prepared.plan.objects
        }

    def write(self, **settings):
        """Let a run write the Module and the Dockerfile. KMM has done no more than note the trigger."""
        manifests = self.planned(**settings)
        metadata = recorded("module")["metadata"]
        metadata["annotations"] |= manifests["module"]["metadata"].get("annotations", {})
        metadata["managedFields"][0]["fieldsV1"]["f:spec"] = _as_fields(manifests["module"]["spec"])
        self.module = manifests["module"] | {"metadata": metadata}
        self.settings, self.dockerfile = settings, manifests.get("dockerfile")
        self.set_image_states({})

    def set_image_states(self, states):
        trigger = self.module["spec"].get("imageRebuildTriggerGeneration")
        self.image_config = recorded("imageConfig")
        self.image_config["spec"]["images"] = [{"image": image} for image in states]
        listed = [{"image": image, "status": state} for image, state in states.items()]
        self.image_config["status"] = {"imageRebuildTriggerGeneration": trigger, "imagesStates": listed}

    def add(self, obj):
        self.others.append(obj)
        return obj

    def add_build(self, name, image, **status):
        """Add a recorded Build as one of the present attempt."""
        build = self.add(recorded(name, image))
        build["spec"]["source"]["dockerfile"] = self.dockerfile["data"]["dockerfile"]
        build["status"] = status or build["status"]
        return build

    def problem(self):
        """Return the first broken link of the first node's driver."""
        reader, driver = Reader(self), self.target().driver
        nodes = reader.nodes()
        status = snapshot.with_reasons(reader, driver, snapshot.observe(reader, driver), nodes, {})
        return diagnosis.problem(driver, status, nodes[0])

    def observe(self, **look):
        return DEFINITION.observe(Reader(self), self.target().settings, Look(**look))

    def request(self, *arguments, **options):
        self.objects = {key_of(obj): obj for obj in self._objects()}
        return super().request(*arguments, **options)

    def _objects(self):
        toolkit = {
            "kind": "ImageStream",
            "metadata": {"name": "driver-toolkit", "namespace": "openshift"},
            "spec": {"tags": [{"name": "9.6.20250925-0", "from": {"name": "toolkit"}}]},
        }
        of_kmm = [self._crd(), self.module, self.node_config, self.image_config, self.dockerfile]
        return [*filter(None, of_kmm), toolkit, *self.efa_nodes, *self.others]

    def _crd(self):
        container = {"properties": {"inTreeModulesToRemove": {}} if self.kmm >= "2.1" else {}}
        fields = {name: {} for name, release in _FIRST_RELEASE_OF_FIELD.items() if self.kmm >= release}
        spec = {"properties": fields | {"moduleLoader": {"properties": {"container": container}}}}
        version = {"name": "v1beta1", "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}}
        metadata = {"name": "modules.kmm.sigs.x-k8s.io"}
        return {"kind": "CustomResourceDefinition", "metadata": metadata, "spec": {"versions": [version]}}

    def _drop_later_fields(self):
        for name, release in _FIRST_RELEASE_OF_FIELD.items():
            if self.kmm < release:
                self.module["spec"].pop(name, None)
                self.image_config["status"].pop(name, None)
        [wanted], [loaded] = self.node_config["spec"]["modules"], self.node_config["status"]["modules"]
        if self.kmm < "2.4":
            del loaded["bootId"]
            loaded["lastTransitionTime"] = "2026-01-01T00:00:00Z"
        if self.kmm < "2.2":
            del wanted["config"]["imagePullPolicy"], loaded["config"]["imagePullPolicy"]
