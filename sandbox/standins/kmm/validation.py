"""KMM's validating webhooks."""

import posixpath
import re
from collections.abc import Iterator

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.kmm import names
from sandbox.standins.objects import dig
from sandbox.standins.webhooks import RefusedError

_IN_TREE_FIELDS = {"inTreeModuleToRemove", "inTreeModulesToRemove"}
_NOT_IN_RE2 = re.compile(r"\(\?<?[=!]|(?<!\\)\\[1-9]")


def review_namespace_deletion(request: Object) -> None:
    if names.NAMESPACE_LABEL in objects.labels(request["oldObject"]):
        raise RefusedError("this namespace contains one or more Module resources; delete those first")


def review_module(request: Object, cluster: ClusterSpec) -> None:
    if fault := next(_faults(request["object"], request.get("oldObject"), cluster), None):
        raise RefusedError(fault)


def _faults(module: Object, old: Object | None, cluster: ClusterSpec) -> Iterator[str]:
    version = "spec.moduleLoader.container.version"
    if old and bool(dig(old, version)) != bool(dig(module, version)):
        yield "cannot update to or from an empty version; delete the Module and create it again"
    limit = 41 if cluster.kmm_since("2.7") else 40
    if len(module["metadata"]["name"] + module["metadata"]["namespace"]) > limit:
        yield f"module name and namespace have a combined length of more than {limit} characters"
    for toleration in dig(module, "spec.tolerations", []):
        yield from _toleration_faults(toleration)
    if cluster.kmm_since("2.5" if cluster.openshift else "2.7"):
        roots = ("/dev/", "/sys/", "/var/", "/opt/", *(["/run/"] if cluster.kmm_since("2.7") else []))
        for volume in dig(module, "spec.devicePlugin.volumes", []):
            path = dig(volume, "hostPath.path")
            if path and not f"{posixpath.normpath(path)}/".startswith(roots):
                yield f"hostPath {path} is not allowed"
    if container := dig(module, "spec.moduleLoader.container"):
        yield from _image_faults(container, cluster)
        for number, mapping in enumerate(container["kernelMappings"]):
            yield from (f"kernelMappings[{number}]: {fault}" for fault in _mapping_faults(mapping, container, cluster))
        yield from _modprobe_faults(container["modprobe"])
        if cluster.kmm_since("2.6"):
            yield from _signing_faults(container)


def _toleration_faults(toleration: Object) -> Iterator[str]:
    key, value, effect = (toleration.get(field, "") for field in ("key", "value", "effect"))
    operator = toleration.get("operator") or "Equal"
    if key and not objects.is_label_key(key):
        yield f"invalid toleration key {key}"
    if not key and operator != "Exists":
        yield "a toleration's operator must be Exists when its key is empty"
    if "tolerationSeconds" in toleration and effect != "NoExecute":
        yield "a toleration's effect must be NoExecute when tolerationSeconds is set"
    if operator not in ("Equal", "Exists"):
        yield f"invalid toleration operator {operator}"
    if (operator == "Exists" and value) or not objects.is_label_value(value):
        yield f"invalid toleration value {value}"
    if effect not in ("", "NoSchedule", "PreferNoSchedule", "NoExecute"):
        yield f"invalid toleration effect {effect}"


def _image_faults(holder: Object, cluster: ClusterSpec) -> Iterator[str]:
    if holder.keys() >= _IN_TREE_FIELDS:
        yield "only one of inTreeModuleToRemove and inTreeModulesToRemove can be set"
    image = holder.get("containerImage")
    if image and cluster.kmm_since("2.2") and not re.search("[:@]", image):
        yield f"container image must explicitly set a tag or digest; got: {image}"


def _mapping_faults(mapping: Object, container: Object, cluster: ClusterSpec) -> Iterator[str]:
    pattern = mapping.get("regexp", "")
    if bool(pattern) == bool(mapping.get("literal")):
        yield "exactly one of regexp and literal must be set"
    try:
        re.compile(pattern)
    except re.error as error:
        yield f"invalid regexp: {error}"
    if _NOT_IN_RE2.search(pattern):
        yield "invalid regexp: lookaround and backreferences are not supported"
    if not mapping["containerImage"] and not container.get("containerImage"):
        yield "missing containerImage"
    yield from _image_faults(mapping, cluster)
    if mapping.keys() | container.keys() >= _IN_TREE_FIELDS:
        yield "the mapping and the container must use the same in-tree field"


def _modprobe_faults(modprobe: Object) -> Iterator[str]:
    name, load, unload = modprobe.get("moduleName"), dig(modprobe, "rawArgs.load"), dig(modprobe, "rawArgs.unload")
    if (load or unload) if name else not (load and unload):
        yield "modprobe needs either moduleName, or rawArgs with both load and unload"
    order = modprobe.get("modulesLoadingOrder")
    if order is not None and (len(order) < 2 or len(set(order)) < len(order) or order[0] != name):
        yield "modulesLoadingOrder needs two or more distinct entries, of which the first is moduleName"


def _signing_faults(container: Object) -> Iterator[str]:
    directory = container["modprobe"]["dirName"]
    for holder in (container, *container["kernelMappings"]):
        files = dig(holder, "sign.filesToSign", [])
        if "sign" in holder and not (files and all(file.startswith(f"{directory}/") for file in files)):
            yield f"filesToSign must list files under {directory}"
