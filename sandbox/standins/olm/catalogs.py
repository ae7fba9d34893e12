"""CatalogSources, their health, and the PackageManifests that list what they offer."""

import dataclasses

from sandbox.api import Object
from sandbox.crds import olm as olm_crds
from sandbox.spec import Catalog, ClusterSpec
from sandbox.standins import objects
from sandbox.standins.cache import key_of
from sandbox.standins.objects import dig
from sandbox.standins.olm import bundles
from sandbox.standins.olm.controller import Controller

GLOBAL_NAMESPACE = "openshift-marketplace"


def is_healthy(source: Object) -> bool:
    return bool(dig(source, "status.connectionState.lastObservedState") == "READY")


def offers(spec: ClusterSpec, catalog: Catalog) -> dict[str, bundles.Bundle]:
    offered = bundles.by_package(spec)
    for package in (bundles.NFD, bundles.KMM):
        if package not in catalog.packages:
            del offered[package]
        elif catalog.channels:
            offered[package] = dataclasses.replace(offered[package], channels=tuple(catalog.channels))
    return offered


def behind(spec: ClusterSpec, source: Object) -> Catalog:
    """A CatalogSource that the cluster file does not know has every package."""
    namespace, name = key_of(source)
    declared = (catalog for catalog in spec.olm.catalogs if (catalog.namespace, catalog.name) == (namespace, name))
    return next(declared, Catalog(name=name, namespace=str(namespace)))


class Catalogs(Controller):
    watches = ("CatalogSource",)

    def crds(self) -> list[Object]:
        return olm_crds.definitions()

    def start(self) -> None:
        self.api.create(objects.namespace(GLOBAL_NAMESPACE))
        self.replace(self.spec.olm.catalogs)
        super().start()

    def replace(self, wanted: list[Catalog]) -> None:
        for catalog in self.spec.olm.catalogs:
            if not any((other.namespace, other.name) == (catalog.namespace, catalog.name) for other in wanted):
                self.api.delete("CatalogSource", catalog.name, catalog.namespace)
        self.spec.olm.catalogs = wanted
        for catalog in wanted:
            spec = {"sourceType": "grpc", "image": f"registry.example.com/{catalog.name}:v{self.spec.version}"}
            self.api.ensure(objects.namespace(catalog.namespace))
            self.api.ensure(
                objects.new(olm_crds.API_VERSION, "CatalogSource", catalog.name, catalog.namespace, spec=spec)
            )
        self.enqueue(self.reconcile)

    def reconcile(self) -> None:
        wanted: dict[tuple[str | None, str], Object] = {}
        for source in sorted(self.cache.list("CatalogSource"), key=key_of):
            catalog = behind(self.spec, source)
            answers = catalog.healthy and not self.world.registry.fault(dig(source, "spec.image", ""))
            state = "READY" if answers else "TRANSIENT_FAILURE"
            self.world.report(source, {"connectionState": {"lastObservedState": state}})
            for bundle in offers(self.spec, catalog).values() if answers else ():
                # The real package server lists one name once for each catalog, which a CRD cannot.
                is_taken = (catalog.namespace, bundle.package) in wanted
                name = f"{bundle.package}.{catalog.name}" if is_taken else bundle.package
                wanted[catalog.namespace, name] = _package_manifest(name, catalog, bundle)
        for manifest in self.cache.list("PackageManifest"):
            if dig(wanted.get(key_of(manifest)), "status") == manifest["status"]:
                del wanted[key_of(manifest)]
            else:
                self.world.delete(manifest)
        for manifest in wanted.values():
            self.api.create(manifest)


def _package_manifest(name: str, catalog: Catalog, bundle: bundles.Bundle) -> Object:
    description = {"version": bundle.version, "installModes": bundle.install_modes}
    status = {
        "packageName": bundle.package,
        "catalogSource": catalog.name,
        "catalogSourceNamespace": catalog.namespace,
        "defaultChannel": bundle.channels[0],
        "channels": [
            {"name": channel, "currentCSV": bundle.csv_name, "currentCSVDesc": description}
            for channel in bundle.channels
        ],
    }
    metadata = {"labels": {"catalog": catalog.name, "catalog-namespace": catalog.namespace}}
    return objects.new(
        olm_crds.PACKAGE_API_VERSION, "PackageManifest", name, catalog.namespace, metadata=metadata, status=status
    )
