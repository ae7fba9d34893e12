"""The reads behind an `ImageStatus`. KMM labels its work with the name of the ModuleImagesConfig."""

from collections.abc import Collection, Iterable

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import kmm_apis, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.efa.driver import kmm, registry, work
from efa_stack.efa.driver.images.state import POD_SECURITY_LABEL, Limits, Quota
from efa_stack.efa.driver.source import KernelDriver


def features(reader: Reader) -> kmm.Features | None:
    # KMM 1 has Modules too, but nothing that says what a node has loaded.
    crd = reader.get(objects.CRDS, kmm_apis.MODULE_CRD) if reader.serves(kmm_apis.NODE_CONFIGS) else None
    return kmm.Features.parse(crd, image_states=reader.serves(kmm_apis.IMAGE_CONFIGS)) if crd else None


def builds(reader: Reader, namespace: str, config_name: str) -> list[work.Build]:
    ours = f"{kmm.MODULE_LABEL}={config_name}"
    if reader.serves(kmm.BUILDS):
        return reader.items(kmm.BUILDS, work.Build.from_build, namespace=namespace, labels=ours)
    not_workers = f"{ours},!{work.ACTION_LABEL}"
    return reader.recent(objects.PODS, work.Build.from_pod, namespace=namespace, labels=not_workers)


def pullers(reader: Reader, namespace: str, config_name: str) -> list[work.ImagePod]:
    ours = f"{work.PULLER_LABEL}={config_name}"
    return reader.recent(objects.PODS, work.ImagePod.parse, namespace=namespace, labels=ours)


def toolkit_tags(reader: Reader) -> frozenset[str]:
    return frozenset(lookups.driver_toolkit(reader) or ())


def registry_config(reader: Reader, driver: KernelDriver) -> Json | None:
    """Return None if the driver's images are elsewhere, or the user may not look."""
    if not registry.is_used_by(driver):
        return None
    if reader.platform.serves(registry.CONFIGS):
        return lookups.if_permitted(lambda: reader.get(registry.CONFIGS, registry.NAME))
    if not reader.platform.serves(objects.CLUSTER_VERSIONS):
        return None
    version = lookups.if_permitted(lambda: reader.get(objects.CLUSTER_VERSIONS, "version"))
    return registry.LEFT_OUT if registry.is_left_out(version) else None


def limits(reader: Reader, namespace: str) -> Limits:
    live = lookups.if_permitted(lambda: reader.get(objects.NAMESPACES, namespace))
    return Limits(
        pod_security=dig(live, "metadata", "labels", POD_SECURITY_LABEL, default=""),
        quotas=lookups.if_permitted(lambda: reader.items(kmm.QUOTAS, Quota.parse, namespace=namespace)),
    )


def unbuildable(
    reader: Reader, installed: kmm.Features, architectures: Iterable[str], tolerations: Collection[Json]
) -> frozenset[str]:
    # Only upstream's build pods get the tolerations, and not in 2.4 and 2.5.
    tolerant = not reader.serves(kmm.BUILDS) and (installed.rebuild_trigger or not installed.image_states)

    def is_free(node: Node) -> bool:
        return node.ready and not node.untolerated(tolerations if tolerant else ())

    return frozenset(
        name for name in architectures if not reader.nodes(f"{nodes.ARCHITECTURE}={name}", keep=is_free, most=1)
    )
