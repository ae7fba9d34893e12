"""OperatorGroups, and the copy of a CSV in each namespace that its group targets (operators/olm/operatorgroup.go)."""

from sandbox.api import ApiError, Object
from sandbox.crds.olm import API_VERSION, CSV
from sandbox.standins import objects
from sandbox.standins.cache import Cache, Key, key_of
from sandbox.standins.objects import dig
from sandbox.standins.olm import bundles
from sandbox.standins.olm.controller import Controller

ALL = [""]


def targets(cache: Cache, group: Object) -> list[str]:
    if named := dig(group, "spec.targetNamespaces"):
        return sorted(named)
    if selector := dig(group, "spec.selector.matchLabels"):
        return sorted(
            namespace["metadata"]["name"]
            for namespace in cache.list("Namespace")
            if objects.selects(selector, namespace)
        )
    return ALL


def unfit(cache: Cache, namespace: str, bundle: bundles.Bundle) -> tuple[str, str] | None:
    """The reason and message with which the namespace's groups fail a CSV."""
    groups = cache.list("OperatorGroup", namespace)
    if not groups:
        return "NoOperatorGroup", "csv in namespace with no operatorgroups"
    if len(groups) > 1:
        return (
            "TooManyOperatorGroups",
            "csv created in namespace with multiple operatorgroups, can't pick one automatically",
        )
    watched = targets(cache, groups[0])
    if not watched:
        return "NoTargetNamespaces", "no targetNamespaces are matched operatorgroups namespace selection"
    if watched == ALL:
        mode, scope = "AllNamespaces", "all namespaces"
    elif watched == [namespace]:
        mode, scope = "OwnNamespace", "own namespace"
    elif len(watched) == 1:
        mode, scope = "SingleNamespace", "one namespace"
    else:
        mode, scope = "MultiNamespace", f"{len(watched)} namespaces"
    if mode in bundle.modes:
        return None
    return "UnsupportedOperatorGroup", f"{mode} InstallModeType not supported, cannot configure to watch {scope}"


class Groups(Controller):
    watches = ("OperatorGroup", CSV, "Namespace")

    def reconcile(self) -> None:
        for group in self.cache.list("OperatorGroup"):
            self.world.report(
                group, {"namespaces": targets(self.cache, group), "lastUpdated": group["metadata"]["creationTimestamp"]}
            )
        originals = self._originals_by_copy()
        for csv in self.cache.list(CSV):
            if bundles.COPIED_FROM not in objects.labels(csv):
                originals.pop(key_of(csv), None)
            elif key_of(csv) not in originals:
                self.world.delete(csv)
        for (namespace, name), original in originals.items():
            try:
                self._copy(original, name, namespace)
            except ApiError as error:
                # The namespace has begun to go.
                if error.status not in (403, 404):
                    raise

    def _originals_by_copy(self) -> dict[Key, Object]:
        namespaces = [
            namespace["metadata"]["name"]
            for namespace in self.cache.list("Namespace")
            if not objects.is_deleting(namespace)
        ]
        originals: dict[Key, Object] = {}
        for csv in self.cache.list(CSV):
            home, bundle = csv["metadata"]["namespace"], bundles.of_csv(self.spec, csv)
            if not bundle or "status" not in csv or unfit(self.cache, home, bundle):
                continue
            for group in self.cache.list("OperatorGroup", home):
                watched = targets(self.cache, group)
                originals |= {
                    (namespace, bundle.csv_name): csv
                    for namespace in namespaces
                    if watched == ALL or namespace in watched
                }
        return originals

    def _copy(self, original: Object, name: str, namespace: str | None) -> None:
        home = original["metadata"]["namespace"]
        metadata = {"labels": {bundles.COPIED_FROM: home}}
        copy = self.cache.get(CSV, name, namespace) or self.api.create(
            objects.new(API_VERSION, CSV, name, namespace, metadata=metadata, spec=original["spec"])
        )
        message = f"The operator is running in {home} but is managing this namespace"
        if bundles.COPIED_FROM in objects.labels(copy):
            self.world.report(copy, original["status"] | {"reason": "Copied", "message": message})
