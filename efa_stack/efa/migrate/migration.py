"""An `EfaDriver` of ocp-efa-operator, turned into stack config and the commands that hand its objects over."""

import re
from collections.abc import Sequence

from efa_stack.core import errors, fields, frozen, kmm_apis, objects, settings, text
from efa_stack.core.objects import Json
from efa_stack.efa import target
from efa_stack.efa.migrate import dumps, printing
from efa_stack.efa.settings import KEY, EfaSettings, InstallerVersion
from efa_stack.efa.state import EFA_DRIVERS

OPERATOR_LABEL = "ocp-efa-operator.fms.io"
USUAL_NAMESPACE = "ocp-efa-operator"
"""Where the operator's README installs it."""


class Spec(settings.Section):
    """An EfaDriver's `spec`, with the defaults of the operator's CRD."""

    kmm_namespace: fields.Name = "openshift-kmm"
    aws_efa_installer_ver: InstallerVersion = "1.26.1"
    device_plugin_service_account: fields.Name = "ocp-efa-operator-efa-device-plugin-sa"
    open_shift: bool = True
    node_selector: fields.Labels = {}  # noqa: RUF012 (pydantic copies it)
    efa_device_plugin_image: fields.Image = target.IBM.image
    image_pull_secrets: fields.ObjectNames = ()


class _Identity(settings.Section):
    name: fields.ObjectName
    namespace: fields.Name | None = None


@frozen.dataclass
class EfaDriver:
    name: str
    spec: Spec
    ignored: tuple[str, ...] = ()
    """Further EfaDrivers, for which the operator has made nothing."""

    @property
    def module_name(self) -> str:
        return f"{self.name}-efa"


def has_driver(documents: Sequence[Json]) -> bool:
    return bool(_of_kind(documents, EFA_DRIVERS.kind))


def choose(documents: Sequence[Json], where: str, name: str | None = None) -> EfaDriver:
    """Return the EfaDriver that the operator acts on, or the named one."""
    active: list[tuple[str, object]] = []
    ignored = []
    for raw in _of_kind(documents, EFA_DRIVERS.kind):
        own = settings.parse(
            _Identity, {"name": dumps.at(raw, "metadata", "name")}, f"{where}: EfaDriver metadata"
        ).name
        if dumps.at(raw, "status", "condition") == "Ignored":
            ignored.append(own)
        elif name in (None, own) and (own, raw.get("spec")) not in active:
            active.append((own, raw.get("spec")))
    if not active:
        what = f"has no EfaDriver{f' named {name}' if name else ''}{' that is not Ignored' if ignored else ''}"
        if kinds := {repr(raw.get("kind")) for raw in documents if raw.get("kind") != EFA_DRIVERS.kind}:
            what += f" (other kinds in it: {text.clip(text.some(kinds))})"
        remedy = (
            "`kubectl get efadrivers -o yaml` prints what is needed. "
            "From AWS's chart, the DaemonSet is, or what `helm get values --all` prints. "
            "One that has been handed over is not read again."
        )
        raise errors.Refusal(errors.Fault(where, what, remedy))
    if len(active) > 1:
        what = f"has {len(active)} different EfaDrivers ({text.some(own for own, _ in active)})"
        raise errors.Refusal(errors.Fault(where, what, "A stack takes one. Choose it with --name, or remove the rest."))
    [(own, spec)] = active
    return EfaDriver(own, settings.parse(Spec, spec, f"EfaDriver {own}: spec"), tuple(sorted(set(ignored) - {own})))


def operator_namespace(driver: EfaDriver, documents: Sequence[Json]) -> str | None:
    """Return the namespace of the operator's DaemonSet, if that is among the objects."""
    plugin = _named(documents, "DaemonSet", f"{driver.module_name}-device-plugin")
    if plugin is None:
        return None
    identity = {key: dumps.at(plugin, "metadata", key) for key in ("name", "namespace")}
    return settings.parse(_Identity, identity, "DaemonSet metadata").namespace


def convert(driver: EfaDriver, namespace: str) -> Json:
    """Return the value of `efa-stack:efa`. It spells out the operator's defaults, because ours differ."""
    spec = driver.spec
    return objects.compact(
        {
            "name": driver.name,
            "namespace": namespace,
            "kmmNamespace": spec.kmm_namespace,
            "openShift": spec.open_shift,
            "nodeSelector": dict(sorted(spec.node_selector.items())),
            "imagePullSecrets": list(spec.image_pull_secrets),
            "driver": {"mode": "build", "installerVersion": spec.aws_efa_installer_ver},
            "devicePlugin": {
                "flavor": target.IBM.name,
                "image": spec.efa_device_plugin_image,
                "serviceAccount": spec.device_plugin_service_account,
            },
        }
    )


def kept_driver(driver: EfaDriver, documents: Sequence[Json]) -> Json:
    """Return a `driver` section that names the images that the operator built, so that KMM reloads nothing."""
    module = _named(documents, kmm_apis.MODULES.kind, driver.module_name)
    images = {}
    mappings = dumps.at(module, "spec", "moduleLoader", "container", "kernelMappings") or []
    if not isinstance(mappings, list):
        where = f"Module {driver.module_name}: spec.moduleLoader.container.kernelMappings"
        raise errors.Refusal(errors.Fault(where, "must be a list", "Save the Module again, or give --context."))
    for mapping in mappings:
        if series := re.fullmatch(r".*:linux-(\d+\.\d+)", str(dumps.at(mapping, "containerImage"))):
            images[series[1]] = series[0]
    if not images:
        what = f"needs Module {driver.spec.kmm_namespace}/{driver.module_name} as the operator made it, and found none"
        raise errors.Refusal(errors.Fault("--keep-driver", what, "Give --context, or add the Module to the file."))
    (_, image), *others = sorted(images.items())
    section = {
        "mode": "prebuilt",
        "image": image,
        "overrides": [{"series": series, "image": image} for series, image in others],
        "futureKernels": False,
        "installerVersion": driver.spec.aws_efa_installer_ver,
    }
    return objects.compact(section)


def obstacles(config: Json) -> list[errors.Fault]:
    """Return what `pulumi up` will ask for. Config that it could not even load is refused here."""
    parsed = settings.parse(EfaSettings, config, KEY)
    return list(target.Target(parsed, bool(parsed.open_shift)).driver.faults())


def script(driver: EfaDriver, namespace: str, destination: printing.NewStack) -> str:
    values = {
        "name": driver.name,
        "namespace": namespace,
        "kmm_namespace": driver.spec.kmm_namespace,
        "account": driver.spec.device_plugin_service_account,
        "has_scc": str(driver.spec.open_shift).lower(),
        "drivers": " ".join([*driver.ignored, driver.name]),
    }
    comments = [
        "Hands the objects of ocp-efa-operator over to efa-stack. It restarts no plugin and reloads no driver.",
        "Run it as a file, with `sh`. It stops at the first error, and can be run again.",
    ]
    return printing.script("hand_over.sh", comments, values, destination)


def _of_kind(documents: Sequence[Json], kind: str) -> list[Json]:
    return [raw for raw in documents if raw.get("kind") == kind]


def _named(documents: Sequence[Json], kind: str, name: str) -> Json | None:
    return next((raw for raw in _of_kind(documents, kind) if dumps.at(raw, "metadata", "name") == name), None)
