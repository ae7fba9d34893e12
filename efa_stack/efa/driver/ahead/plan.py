"""The ModuleImagesConfigs that make KMM build or check images which no Module asks for yet.

KMM finds a build by its kernel, and never forgets an image that a config has once listed (internal/mbsc/mbsc.go and
internal/buildsign/manager.go, 2.4 to 2.7). In a config that changed its image, the old one's build would be taken for
the new one's. So each image has a config of its own, which also lets one come and go without disturbing the others.
"""

from collections.abc import Iterator, Sequence

from efa_stack.core import frozen, kmm_apis, manifests, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared
from efa_stack.efa.driver import kernels, kmm, module, remedies
from efa_stack.efa.driver.ahead import prebuild, state
from efa_stack.efa.driver.ahead.state import Config
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot

DOCKERFILE = "dockerfile"
"""The key of the Module's Dockerfile."""


@frozen.dataclass
class _Order:
    node: Node
    is_prebuild: bool = False
    builder_image: str | None = None


def declared(driver: KernelDriver, snapshot: DriverSnapshot, movers: Sequence[Node] | None) -> list[Declared]:
    orders = _for_prebuilds(driver, snapshot, with_revisions=movers is not None)
    if movers is not None:
        orders = _for_movers(driver, snapshot, movers, orders) | orders
    steps = [step for _, order in sorted(orders.items()) for step in _steps(driver, snapshot, order)]
    for config in snapshot.ahead.unsigned:
        # Without it nothing would sign the image, and a node that came to need it would load it as it is.
        if config.is_of(driver) and config.node.kernel not in orders:
            steps += _as_it_is(driver, snapshot, config)
    return steps


def noted(dockerfile: Json, ahead: Sequence[Declared]) -> Json:
    """Return the Module's Dockerfile. On the Module itself the note would be an update, which can reload the driver."""
    entries = [entry for step in ahead for entry in dig(step.manifest, "spec", "images", default=[])]
    signs = any("sign" in entry for entry in entries)
    return manifests.annotated(dockerfile, {state.SIGNS_AHEAD: "true"}) if signs else dockerfile


def warnings(driver: KernelDriver, snapshot: DriverSnapshot) -> Iterator[str]:
    listed = {kernels.as_kmm_reads(entry.kernel) for entry in driver.settings.prebuild}
    for config in snapshot.ahead.unsigned:
        if not config.is_of(driver):
            yield f"{config.image} may stay in its registry without a signature. Delete it there."
        elif config.has(state.PREBUILD) and config.node.kernel not in listed:
            delete = remedies.command(driver, f"delete moduleimagesconfig {config.name}")
            yield (
                f"The prebuild of {config.image} stays until it is signed, as KMM pushes it unsigned first and a node "
                f"would load that. To give it up, run {delete}, and then delete the image from its registry."
            )


def _for_prebuilds(driver: KernelDriver, snapshot: DriverSnapshot, *, with_revisions: bool) -> dict[str, _Order]:
    orders = {}
    for entry in driver.settings.prebuild:
        node = prebuild.node_for(driver, snapshot, entry.kernel)
        assert node
        # The Module builds for its own nodes, and of two builds the later could push over the other's signature.
        is_left_to_module = not with_revisions and node.kernel in snapshot.ahead.kernels_in_use
        if snapshot.ahead.config_for(driver, node) or not is_left_to_module:
            orders[node.kernel] = _Order(node, is_prebuild=True, builder_image=entry.builder_image)
    return orders


def _for_movers(
    driver: KernelDriver, snapshot: DriverSnapshot, movers: Sequence[Node], prebuilds: dict[str, _Order]
) -> dict[str, _Order]:
    """The live ones stay while they cover the movers, so that a run with nothing to move changes nothing."""
    wanted = {}
    for kernel, architecture in sorted({(mover.kernel, mover.architecture) for mover in movers}):
        if Series.of(kernel, architecture):
            node = state.node_with(kernel, architecture)
            wanted[node.kernel] = _Order(node)
    live = {
        config.node.kernel: _Order(config.node)
        for config in snapshot.ahead.configs
        if config.is_of(driver) and not config.has(state.PREBUILD)
    }
    return live | wanted if wanted.keys() <= live.keys() | prebuilds.keys() else wanted


def _steps(driver: KernelDriver, snapshot: DriverSnapshot, order: _Order) -> list[Declared]:
    key, name = _key_and_name(driver, order.node)
    if driver.mode != "build":
        return [Declared(key, _config(driver, snapshot, order, _entry(driver, order)))]
    text = module.dockerfile_text(driver, order.builder_image)
    own = [_dockerfile(driver, key, name, text)] if order.builder_image else []
    entry = _entry(driver, order)
    if own:
        entry["build"]["dockerfileConfigMap"] = {"name": name}
    # KMM does not watch the Dockerfile (internal/controllers/mbsc_reconciler.go, 2.7). A changed entry makes it look,
    # and then replace a failed build, on any release and without forgetting that a signature is due. The Dockerfile
    # does not use the argument.
    entry["build"]["buildArgs"].append({"name": "EFA_STACK_ATTEMPT", "value": objects.digest(text)})
    after = (own[0].key if own else DOCKERFILE,)
    return [*own, Declared(key, _config(driver, snapshot, order, entry), after=after)]


def _key_and_name(driver: KernelDriver, node: Node) -> tuple[str, str]:
    key = f"ahead-{state.image_id(driver, node)}"
    return key, f"{driver.module_name}-{key}"


def _dockerfile(driver: KernelDriver, key: str, name: str, text: str) -> Declared:
    return Declared(f"{key}-dockerfile", manifests.config_map(name, driver.namespace, {"dockerfile": text}))


def _entry(driver: KernelDriver, order: _Order) -> Json:
    node = order.node
    entry: Json = {"image": driver.image_on(node), "kernelVersion": node.kernel}
    entry |= module.making(driver, driver.image(kernels.major_minor(node.kernel)), node.architecture)
    if sign := entry.get("sign"):
        # It is the Module's controller that fills in the kernel (internal/module/kernelmapper.go, 2.7).
        sign["filesToSign"] = [kmm.image_for(path, node) for path in sign["filesToSign"]]
    return entry


def _config(driver: KernelDriver, snapshot: DriverSnapshot, order: _Order, entry: Json) -> Json:
    features, secret = snapshot.features, driver.settings.registry_secret
    assert features
    live = snapshot.ahead.config_for(driver, order.node)
    signs_in_place = features.signs_in_place and "sign" in entry
    trigger = module.rebuild_trigger(driver) if features.rebuild_trigger else None
    if signs_in_place:
        # A new trigger would make KMM forget that it has signed the image, or that it has not.
        trigger = live.live["spec"].get(kmm.TRIGGER) if live else None
    spec = {
        "images": [entry],
        # A copy on the node that happens to run KMM's check does not show that the registry has the image.
        "imagePullPolicy": "Always",
        "imageRepoSecret": {"name": secret} if secret else None,
        "pushBuiltImage": True if snapshot.ahead.pushes_on_request else None,
        # The field came with the trigger, in 2.6.
        "tolerations": module.tolerations(driver) if features.rebuild_trigger else None,
        kmm.TRIGGER: trigger,
    }
    found_signed = live.has(state.FOUND_SIGNED) if live else entry["image"] in snapshot.ahead.signed
    return _manifest(driver, order, objects.compact(spec), found_signed=found_signed)


def _manifest(driver: KernelDriver, order: _Order, spec: Json, *, found_signed: bool = False) -> Json:
    manifest = manifests.new(kmm_apis.IMAGE_CONFIGS, _key_and_name(driver, order.node)[1], driver.namespace, spec=spec)
    manifest["metadata"]["labels"] = {state.MODULE_LABEL: driver.module_name}
    # A foreground delete would wait for a running build to end.
    annotations = {"pulumi.com/deletionPropagationPolicy": "background"}
    if order.is_prebuild:
        annotations[state.PREBUILD] = "true"
    if found_signed:
        annotations[state.FOUND_SIGNED] = "true"
    return manifests.annotated(manifest, annotations)


def _as_it_is(driver: KernelDriver, snapshot: DriverSnapshot, config: Config) -> list[Declared]:
    key, name = _key_and_name(driver, config.node)
    text = snapshot.ahead.dockerfiles.get(name)
    own = [_dockerfile(driver, key, name, text)] if text else []
    manifest = _manifest(driver, _Order(config.node, config.has(state.PREBUILD)), config.live["spec"])
    return [*own, Declared(key, manifest, after=(own[0].key if own else DOCKERFILE,), keep=True)]
