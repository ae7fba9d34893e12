"""What of an object may leave the cluster. A text stays only if its field is known to be harmless."""

import json
import re
from collections.abc import Iterator
from typing import Any

from efa_stack.core import marks, record, redaction
from efa_stack.core.objects import Json, dig
from efa_stack.core.secrets import Secrets

LEFT_OUT = "[left out]"

_IMAGES = frozenset({"image", "containerImage", "unsignedImage", "imageSpec", "builderImage", "baseImage"})
_HARMLESS_WORDS = """
    apiVersion kind name namespace uid resourceVersion finalizers fieldPath
    type status state phase reason message logSnippet action component host reportingComponent
    creationTimestamp deletionTimestamp lastTransitionTime lastHeartbeatTime lastUpdateTime startTime startedAt
    finishedAt startTimestamp completionTimestamp firstTimestamp lastTimestamp eventTime timeAdded
    key operator values effect op feature labelsTemplate topologyKey
    providerID architecture bootID bootId kernelVersion kubeletVersion containerRuntimeVersion operatingSystem osImage
    nodeName serviceAccount serviceAccountName priorityClassName runtimeClassName restartPolicy qosClass dnsPolicy
    imageID imagePullPolicy mountPath mountPropagation subPath secretName add drop protocol maxUnavailable maxSurge
    apiGroup apiGroups resources resourceNames verbs users groups volumes allowedCapabilities requiredDropCapabilities
    regexp literal moduleName dirName load unload modulesLoadingOrder inTreeModuleToRemove inTreeModulesToRemove
    filesToSign version channel sourceNamespace installPlanApproval installedCSV currentCSV targetNamespaces
    managementState handler alert expr for class vendor device pciAddress driver
    mode flavor installerVersion awsEfaInstallerVer kernel series pool nodes instanceTypes architectures kmmNamespace
    resourceName minDevicesPerNode registrySecret keySecret certSecret imagePullSecrets kernelModuleType
    deviceClassName allocationMode matchAttribute request requests resource expression string extendedResourceName
"""
_HARMLESS = frozenset(_HARMLESS_WORDS.split()) | _IMAGES
_HARMLESS_MAPS = frozenset(
    {"labels", "matchLabels", "nodeSelector", "selector", "capacity", "allocatable", "requests", "limits", "hostPath"}
)
_FREE_FORM_MAPS = frozenset({"options", "parameters", "volumeAttributes", "binaryData", "stringData"})
"""Their keys are their author's, so one that is called `name` may hold anything."""
_DROPPED = frozenset({"managedFields"})
_HARMLESS_VARIABLES = frozenset(
    {"EFA_INSTALLER_SHA256", "EFA_CMAKE_SHA256", "EFA_BUILD_JOBS", "KERNEL_VERSION", "KERNEL_FULL_VERSION", "DTK_AUTO"}
)
_HARMLESS_ANNOTATIONS = re.compile(
    r"efa-stack/(owner|state|secrets|template|config|cordoned|revision|widened-allowance)|openshift\.io/(required-)?scc"
    r"|nfd\.node\.kubernetes\.io/.*|machineconfiguration\.openshift\.io/(state|reason|currentConfig|desiredConfig)"
)
_HARMLESS_DATA = frozenset({"version", "edition", "urn", "partial", "replacing", "wanted", "protected"})
"""The keys of a record and of the list of revisions."""
_BASE_IMAGE = re.compile(r"^FROM (\S+)", re.MULTILINE)
_SHORTEST_ARGUMENT = 6


class Sieve:
    """It notes the credentials in what it leaves out, to hide them wherever else they turn up."""

    def __init__(self) -> None:
        self._credentials: set[str] = set()

    def harmless(self, obj: Json) -> Json:
        if dig(obj, "metadata", "annotations", marks.SECRETS):
            self._credentials.update(_possible_secrets(obj))
        is_record = record.LABEL in dig(obj, "metadata", "labels", default={})
        kept: Json = self._sifted({key: value for key, value in obj.items() if key != "data"}, "")
        for key, value in dig(obj, "data", default={}).items():
            entry = self._settings(value) if is_record and key == "settings" else self._text(key, value, _HARMLESS_DATA)
            kept.setdefault("data", {})[key] = entry
        return kept

    def redacted(self, value: Any, *, clipped: bool = False) -> Any:
        """Return text or JSON data without credentials. Call it once every object has been through `harmless`.

        `clipped` is for our own messages, which quote a long text without its middle.
        """
        if isinstance(value, dict):
            return {key: self.redacted(item, clipped=clipped) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.redacted(item, clipped=clipped) for item in value]
        if not isinstance(value, str):
            return value
        whole_words = redaction.without_cut_words(value) if clipped else value
        return redaction.redact(Secrets(frozenset(self._credentials)).scrub(whole_words))

    def _sifted(self, value: Any, key: str) -> Any:
        if isinstance(value, list):
            return [self._sifted(item, key) for item in value]
        if not isinstance(value, dict):
            return self._text(key, value, _HARMLESS) if isinstance(value, str) else value
        if key in _FREE_FORM_MAPS:
            return {name: self._leave_out(name, item) for name, item in value.items()}
        if key == "annotations":
            return {
                name: item if _HARMLESS_ANNOTATIONS.fullmatch(name) else self._leave_out("", item)
                for name, item in value.items()
            }
        kept = {}
        for name, item in value.items():
            if name == "value":
                is_harmless = (
                    key in ("tolerations", "taints") or "op" in value or value.get("name") in _HARMLESS_VARIABLES
                )
                kept[name] = item if is_harmless else self._leave_out(str(value.get("name")), item)
            elif key in _HARMLESS_MAPS and isinstance(item, str):
                kept[name] = item
            elif name not in _DROPPED:
                kept[name] = self._sifted(item, name)
        return kept

    def _settings(self, document: str) -> Any:
        try:
            return self._sifted(json.loads(document), "settings")
        except (ValueError, RecursionError):
            return self._leave_out("", document)

    def _text(self, key: str, text: str, harmless: frozenset[str]) -> str:
        return text if key in harmless or not text else self._leave_out(key, text)

    def _leave_out(self, name: str, value: object) -> str:
        if isinstance(value, str):
            self._credentials |= redaction.credentials_in(name, value)
        return LEFT_OUT


def _possible_secrets(obj: Json) -> Iterator[str]:
    """Nothing tells which of a component's settings were set with --secret, so these stand for all that can be."""
    for key, text in _texts(obj):
        for image in [text] if key in _IMAGES else _BASE_IMAGE.findall(text):
            if "/" in image:
                yield from (image, _repository(image))
                yield from _domains(f"https://{image.partition('/')[0]}")
        if key == "buildArgs" and len(text) >= _SHORTEST_ARGUMENT:
            yield text
            yield from _domains(text)


def _domains(text: str) -> set[str]:
    """An error names a host without its URL. One with no dot may be a common word."""
    return {host for host in redaction.hosts_in(text) if "." in host}


def _texts(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text with the name of its field. A `value` has that of its list."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, key if name == "value" else name)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, str):
        yield key, value


def _repository(image: str) -> str:
    return re.sub(r"[:@][^/]*$", "", image)
