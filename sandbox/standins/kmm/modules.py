"""KMM's Module controller: decides which node gets which config."""

from sandbox.api import Object
from sandbox.crds import kmm as kmm_crds
from sandbox.standins import objects
from sandbox.standins.cache import Key, key_of
from sandbox.standins.kmm import direct_builds, images, mappings, names
from sandbox.standins.kmm.controller import Controller
from sandbox.standins.objects import dig

# A pass looks at every node, so a burst of changes is gathered into one.
_BATCH_SECONDS = 0.05


def entries(node_config: Object | None, section: str) -> dict[Key, Object]:
    """The modules in the `spec` or `status` of a NodeModulesConfig."""
    return {(entry["namespace"], entry["name"]): entry for entry in dig(node_config, f"{section}.modules", [])}


class ModuleController(Controller):
    def start(self) -> None:
        self._images: images.ImageController | direct_builds.DirectBuilds
        if self.spec.kmm_since("2.4"):
            self._images = self.world.stand_in(images.ImageController)
            self.cache.subscribe(names.IMAGES_CONFIG, lambda old, new: self._wake_all())
        else:
            self._images = self.world.stand_in(direct_builds.DirectBuilds)
        for kind in ("Module", "Node", "NodeModulesConfig"):
            self.cache.subscribe(kind, lambda old, new: self._wake_all())

    def images_changed(self) -> None:
        self._wake_all()

    def _wake_all(self) -> None:
        for module in self.cache.list("Module"):
            self.enqueue(self._reconcile, *key_of(module), after=_BATCH_SECONDS)

    def _reconcile(self, namespace: str, name: str) -> None:
        module = self.cache.get("Module", name, namespace)
        if not module:
            return
        if objects.is_deleting(module):
            self._finalize(module)
            return
        self._label_namespace(namespace, "")
        finalizers = dig(module, "metadata.finalizers", [])
        if names.FINALIZER not in finalizers:
            module = self._set_finalizers(module, [*finalizers, names.FINALIZER])
        tolerations = dig(module, "spec.tolerations", [])
        selected = [node for node in self.cache.list("Node") if objects.selects(module["spec"]["selector"], node)]
        targets = [node for node in selected if mappings.can_run_on(node, tolerations, self.spec)]
        kernels = dict.fromkeys(mappings.kernel_of(node) for node in targets)
        resolved = {kernel: mappings.resolve(module, kernel, self.spec) for kernel in kernels}
        wanted_images: dict[str, Object] = {}
        for mapped in filter(None, resolved.values()):
            wanted_images.setdefault(mapped.image["image"], mapped.image)
        existing = self._images.request(module, list(wanted_images.values()))

        version = dig(module, "spec.moduleLoader.container.version")
        kept = set()
        for node in targets:
            wanted = resolved[mappings.kernel_of(node)]
            node_version = objects.labels(node).get(names.version_label(namespace, name)) if version else None
            if wanted and (node_version or not version):
                kept.add(node["metadata"]["name"])
                if wanted.image["image"] in existing and node_version == (version or None):
                    self._configure(node, module, wanted.config)
        self._withdraw(module, kept)
        self._report(module, len(targets))

    def _configure(self, node: Object, module: Object, config: Object) -> None:
        namespace, name = module["metadata"]["namespace"], module["metadata"]["name"]
        in_operator_namespace = self.spec.openshift and namespace == names.OPERATOR_NAMESPACE
        default_account = names.OPERATOR_LOADER_ACCOUNT if in_operator_namespace else "default"
        entry = {
            "name": name,
            "namespace": namespace,
            "config": config,
            "serviceAccountName": dig(module, "spec.moduleLoader.serviceAccountName") or default_account,
            **objects.without_empty({field: module["spec"].get(field) for field in ("imageRepoSecret", "tolerations")}),
        }
        current = self.cache.get("NodeModulesConfig", node["metadata"]["name"])
        if entries(current, "spec").get((namespace, name)) == entry:
            return
        base = current or {"metadata": {"name": node["metadata"]["name"], "ownerReferences": objects.owned_by(node)}}
        marks = {names.configured_label(namespace, name): "", names.in_use_label(namespace, name): ""}
        write = self.api.replace if current else self.api.create
        write(
            {
                "apiVersion": kmm_crds.API_VERSION,
                "kind": "NodeModulesConfig",
                "metadata": {**base["metadata"], "labels": objects.labels(current) | marks},
                "spec": {"modules": list((entries(current, "spec") | {(namespace, name): entry}).values())},
            }
        )

    def _withdraw(self, module: Object, kept_nodes: set[str]) -> None:
        mark = names.configured_label(module["metadata"]["namespace"], module["metadata"]["name"])
        for node_config in self.cache.list("NodeModulesConfig"):
            metadata, configured = node_config["metadata"], entries(node_config, "spec")
            if metadata["name"] not in kept_nodes and key_of(module) in configured:
                del configured[key_of(module)]
                patch = {
                    "metadata": {"resourceVersion": metadata["resourceVersion"], "labels": {mark: None}},
                    "spec": {"modules": list(configured.values()) or None},
                }
                self.api.patch("NodeModulesConfig", metadata["name"], patch)

    def _report(self, module: Object, targets: int) -> None:
        desired = available = 0
        for node_config in self.cache.list("NodeModulesConfig"):
            if entry := entries(node_config, "spec").get(key_of(module)):
                desired += 1
                available += entry["config"] == dig(entries(node_config, "status").get(key_of(module)), "config")
        counters = {"nodesMatchingSelectorNumber": targets, "desiredNumber": desired, "availableNumber": available}
        status = {"moduleLoader": objects.without_empty(counters), "devicePlugin": {}}
        if module.get("status") != status:
            self.api.replace_status(module, status)

    def _finalize(self, module: Object) -> None:
        namespace, name = module["metadata"]["namespace"], module["metadata"]["name"]
        neighbours = [other for other in self.cache.list("Module") if other["metadata"]["namespace"] == namespace]
        if all(objects.is_deleting(other) for other in neighbours):
            self._label_namespace(namespace, None)
        self._withdraw(module, set())
        mark = names.in_use_label(namespace, name)
        in_use = any(mark in objects.labels(config) for config in self.cache.list("NodeModulesConfig"))
        if not in_use:
            self.let_go(module, names.FINALIZER)

    def _set_finalizers(self, module: Object, finalizers: list[str]) -> Object:
        metadata = module["metadata"]
        patch = {"metadata": {"resourceVersion": metadata["resourceVersion"], "finalizers": finalizers}}
        return self.api.patch("Module", metadata["name"], patch, metadata["namespace"])

    def _label_namespace(self, namespace: str, value: str | None) -> None:
        if objects.labels(self.cache.get("Namespace", namespace)).get(names.NAMESPACE_LABEL) != value:
            self.api.patch("Namespace", namespace, {"metadata": {"labels": {names.NAMESPACE_LABEL: value}}})
