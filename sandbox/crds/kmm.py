"""KMM's CRDs, cut down to the fields of the chosen version."""

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import ANYTHING, BOOLEAN, INTEGER, STRING, STRING_MAP, STRINGS, array, record
from sandbox.spec import ClusterSpec

API_VERSION = "kmm.sigs.x-k8s.io/v1beta1"

_FIRST_VERSION_OF_FIELD = {
    "spec.moduleLoader.container.inTreeModulesToRemove": "2.1",
    "spec.moduleLoader.container.kernelMappings.inTreeModulesToRemove": "2.1",
    "spec.tolerations": "2.3",
    "spec.devicePlugin.initContainer": "2.4",
    "spec.devicePlugin.automountServiceAccountToken": "2.6",
    "spec.imageRebuildTriggerGeneration": "2.6",
    "status.imageRebuildTriggerGeneration": "2.6",
    "spec.dra": "2.7",
    "status.dra": "2.7",
}
_FIRST_VERSION_OF_IMAGE_FIELD = {
    "spec.pushBuiltImage": "2.5",
    "spec.images.dirName": "2.6",
    "spec.tolerations": "2.6",
    "spec.imageRebuildTriggerGeneration": "2.6",
    "status.imageRebuildTriggerGeneration": "2.6",
}

_REFERENCE = record(name=STRING)
_TLS = record(insecure=BOOLEAN, insecureSkipTLSVerify=BOOLEAN)
_TOLERATIONS = array(record(key=STRING, operator=STRING, value=STRING, effect=STRING, tolerationSeconds=INTEGER))
_BUILD = record(
    "dockerfileConfigMap",
    dockerfileConfigMap=_REFERENCE,
    buildArgs=array(record("name", "value", name=STRING, value=STRING)),
    baseImageRegistryTLS=_TLS,
    kanikoParams=record(tag=STRING),
    secrets=array(_REFERENCE),
    selector=STRING_MAP,
)


def definitions(spec: ClusterSpec) -> list[Object]:
    release = "openshift-2.7" if spec.kmm_since("2.1") else "openshift-2.0"
    module_release = release if spec.openshift or spec.kmm_release in ("2.0", "2.7") else "upstream-v2.6.0"
    minimal_module = crds.define("Module", API_VERSION, namespaced=True, schema=_module_schema())
    module = crds.upstream_or(minimal_module, spec, f"kmm/module-{module_release}.yaml")
    _drop_later_fields(module, _FIRST_VERSION_OF_FIELD, spec)
    if not spec.kmm_since("2.4"):
        _schema_of(module)["properties"]["spec"]["required"] = ["moduleLoader", "selector"]
    node_config = crds.define("NodeModulesConfig", API_VERSION, namespaced=False)
    # Neither upstream file fits 2.1 to 2.3, which have later fields in the config and a time in place of the boot ID.
    if spec.kmm_release == "2.0" or spec.kmm_since("2.4"):
        node_config = crds.upstream_or(node_config, spec, f"kmm/nodemodulesconfig-{release}.yaml")
    definitions = [module, node_config]
    if spec.kmm_since("2.4"):
        images = crds.define("ModuleImagesConfig", API_VERSION, namespaced=True, schema=_images_schema())
        images = crds.upstream_or(images, spec, "kmm/moduleimagesconfig-openshift-2.7.yaml")
        _drop_later_fields(images, _FIRST_VERSION_OF_IMAGE_FIELD, spec)
        definitions += [images, crds.define("ModuleBuildSignConfig", API_VERSION, namespaced=True)]
    return definitions


def _schema_of(crd: Object) -> Object:
    schema: Object = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    return schema


def _drop_later_fields(crd: Object, first_versions: dict[str, str], spec: ClusterSpec) -> None:
    for path, version in first_versions.items():
        if spec.kmm_since(version):
            continue
        *parents, field = path.split(".")
        parent = _schema_of(crd)
        for name in parents:
            parent = parent["properties"][name]
            parent = parent.get("items", parent)
        parent["properties"].pop(field, None)
        if rules := parent.get("x-kubernetes-validations"):
            parent["x-kubernetes-validations"] = [rule for rule in rules if f"self.{field}" not in rule["rule"]]


def _images_schema() -> Object:
    image = record(
        "image",
        "kernelVersion",
        image=STRING,
        kernelVersion=STRING,
        build=_BUILD,
        sign=ANYTHING,
        skipWaitMissingImage=BOOLEAN,
        registryTLS=_TLS,
        dirName={**STRING, "default": "/opt"},
    )
    return record(
        spec=record(
            images=array(image),
            imageRepoSecret=_REFERENCE,
            imagePullPolicy={**STRING, "default": "IfNotPresent"},
            pushBuiltImage=BOOLEAN,
            imageRebuildTriggerGeneration=INTEGER,
            tolerations=_TOLERATIONS,
        ),
        status=record(
            "imagesStates",
            imagesStates=array(record("image", "status", image=STRING, status=STRING)),
            imageRebuildTriggerGeneration=INTEGER,
        ),
    )


def _module_schema() -> Object:
    load_and_unload = record(load=STRINGS, unload=STRINGS)
    image_fields = {
        "containerImage": STRING,
        "inTreeModuleToRemove": STRING,
        "inTreeModulesToRemove": STRINGS,
        "registryTLS": _TLS,
        "sign": ANYTHING,
        "build": _BUILD,
    }
    container = record(
        "kernelMappings",
        "modprobe",
        kernelMappings={
            **array(record("containerImage", literal=STRING, regexp=STRING, **image_fields)),
            "minItems": 1,
        },
        modprobe=record(
            moduleName=STRING,
            dirName={**STRING, "default": "/opt"},
            firmwarePath=STRING,
            parameters=STRINGS,
            modulesLoadingOrder=STRINGS,
            args=load_and_unload,
            rawArgs=load_and_unload,
        ),
        imagePullPolicy=STRING,
        version=STRING,
        **image_fields,
    )
    counters = record(nodesMatchingSelectorNumber=INTEGER, desiredNumber=INTEGER, availableNumber=INTEGER)
    return record(
        spec=record(
            "selector",
            selector=STRING_MAP,
            moduleLoader=record("container", container=container, serviceAccountName=STRING),
            devicePlugin=record(
                "container",
                container=ANYTHING,
                initContainer=ANYTHING,
                serviceAccountName=STRING,
                automountServiceAccountToken=BOOLEAN,
                volumes=array(ANYTHING),
            ),
            dra=ANYTHING,
            imageRepoSecret=_REFERENCE,
            imageRebuildTriggerGeneration=INTEGER,
            tolerations=_TOLERATIONS,
        ),
        status=record(
            moduleLoader=counters, devicePlugin=counters, dra=counters, imageRebuildTriggerGeneration=INTEGER
        ),
    )
