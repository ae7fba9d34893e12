"""The recorded cluster, with the ModuleImagesConfigs that runs have written and what KMM says of them."""

from efa_stack.cluster.reader import Reader
from efa_stack.core import marks
from efa_stack.efa.driver import kmm
from tests.unit.efa.driver import recorded
from tests.unit.efa.driver.recorded import NAMESPACE, REPOSITORY

NEXT_KERNEL = "5.14.0-687.48.1.el9_8.x86_64"
TOOLKIT = "example.com/driver-toolkit:next"
NEXT = {"kernel": NEXT_KERNEL, "builderImage": TOOLKIT}
# The ends of the tags are those that KMM asked for on the recorded node.
NEXT_IMAGE = f"{REPOSITORY}:{NEXT_KERNEL}-6b985a3938"
NEXT_SIGNED_IMAGE = f"{REPOSITORY}:{NEXT_KERNEL}-93e77ce648"


def prebuild(*entries, **driver):
    return {"driver": {"prebuild": list(entries or [NEXT]), **driver}}


def image_configs(manifests):
    return [manifest for manifest in manifests if manifest["kind"] == "ModuleImagesConfig"]


class Cluster(recorded.Cluster):
    def __init__(self, kmm="2.7"):
        self.ahead, self.paths = {}, []
        super().__init__(kmm)

    @property
    def config(self):
        [config] = image_configs(self.ahead.values())
        return config

    @property
    def image(self):
        return self.config["spec"]["images"][0]["image"]

    def write(self, **settings):
        ahead = [manifest for key, manifest in self.planned(**settings).items() if key.startswith("ahead-")]
        super().write(**settings)
        self.store(ahead)

    def store(self, manifests):
        """Make these the objects for building ahead. One that was there keeps its status."""
        stored = {}
        for manifest in manifests:
            key = manifest["kind"], manifest["metadata"]["name"]
            annotations = manifest["metadata"].get("annotations", {}) | {marks.OWNER: "project/stack/efa"}
            metadata = manifest["metadata"] | {"annotations": annotations}
            stored[key] = self.ahead.get(key, {}) | manifest | {"metadata": metadata}
        self.ahead = stored

    def set_state(self, state, config=None):
        config = config or self.config
        states = [{"image": config["spec"]["images"][0]["image"], "status": state}]
        config["status"] = {"imagesStates": states, kmm.TRIGGER: config["spec"].get(kmm.TRIGGER)}

    def add_build_ahead(self, name, **status):
        """Add a recorded Build as one of the only config's, with the Dockerfile that it names now."""
        owner = self.config["metadata"]["name"]
        build = self.add(recorded.recorded(name, self.image))
        build["metadata"]["name"] = build["metadata"]["name"].replace("aws-efa", owner)
        build["metadata"]["labels"][kmm.MODULE_LABEL] = owner
        build["spec"]["source"]["dockerfile"] = self.ahead.get(("ConfigMap", owner), self.dockerfile)["data"][
            "dockerfile"
        ]
        build["status"] = status or build["status"]
        return build

    def add_puller_ahead(self):
        puller = self.add(recorded.recorded("puller", self.image))
        puller["metadata"]["labels"]["kmm.node.kubernetes.io/image-owner"] = self.config["metadata"]["name"]

    def add_record(self, owner, image, action="SignImage"):
        """Add a ModuleBuildSignConfig whose last action on the image has succeeded."""
        record = self.add(recorded.recorded("buildConfig", image))
        record["metadata"] = {"name": owner, "namespace": NAMESPACE}
        record["status"]["images"][0]["action"] = action
        return record

    def warnings(self, **settings):
        return "\n".join(self.prepare(**settings).plan.warnings)

    def reader(self):
        return Reader(self)

    def request(self, method, path, **options):
        self.paths.append(path)
        return super().request(method, path, **options)

    def _objects(self):
        fields = {"pushBuiltImage": {}} if self.kmm >= "2.5" else {}
        version = {"name": "v1beta1", "schema": {"openAPIV3Schema": {"properties": {"spec": {"properties": fields}}}}}
        metadata = {"name": "moduleimagesconfigs.kmm.sigs.x-k8s.io"}
        crd = {"kind": "CustomResourceDefinition", "metadata": metadata, "spec": {"versions": [version]}}
        return [*super()._objects(), crd, *self.ahead.values()]
