"""Which catalog and channel a Subscription names."""

from collections.abc import Callable, Sequence

from efa_stack.core import errors, frozen, text
from efa_stack.core.objects import Json, dig
from efa_stack.core.prerequisites import KEY
from efa_stack.prerequisites.olm import MARKETPLACE, Offer, Package

DEFAULT_CATALOG = "redhat-operators"
DEFAULT_CHANNEL = "stable"
LIST_CATALOGS = f"`kubectl -n {MARKETPLACE} get catalogsources,pods`"


@frozen.dataclass
class Origin:
    catalog: str
    channel: str


def choose(
    package: Package, catalog: str | None, channel: str | None, live: Json | None, offers: Callable[[], Sequence[Offer]]
) -> Origin:
    """A live Subscription keeps what the settings leave open, so that a catalog which is down moves nothing."""
    catalog = catalog or dig(live, "spec", "source")
    if catalog and catalog == dig(live, "spec", "source") and channel in (None, dig(live, "spec", "channel")):
        return Origin(catalog, dig(live, "spec", "channel"))
    offer = _offer(package, catalog, [offer for offer in offers() if offer.package == package.name])
    if channel and channel not in offer.channels:
        what = f"is not a channel of {package.name} in catalog {offer.catalog}"
        remedy = f"It has {text.printable(text.some(offer.channels, 10))}."
        raise errors.Refusal(errors.Fault(f"{KEY}.{package.key}.channel", what, remedy))
    preferred = [channel, dig(live, "spec", "channel"), DEFAULT_CHANNEL]
    return Origin(offer.catalog, next((name for name in preferred if name in offer.channels), offer.default_channel))


def _offer(package: Package, catalog: str | None, offers: Sequence[Offer]) -> Offer:
    by_catalog = {offer.catalog: offer for offer in offers}
    if chosen := by_catalog.get(catalog or DEFAULT_CATALOG):
        return chosen
    # The community's catalog has a package named nfd too, which must not stand in while Red Hat's is down.
    mirrors = [name for name in by_catalog if "community" not in name]
    if not catalog and len(mirrors) == 1:
        return by_catalog[mirrors[0]]
    if not catalog and mirrors:
        what = f"must say which of several catalogs to take {package.name} from: {text.some(mirrors)}"
        raise errors.Refusal(errors.Fault(f"{KEY}.catalog", what, f"For example, run {_setting(min(mirrors))}."))
    remedy = (
        f"See whether the catalog is there and its pod runs: {LIST_CATALOGS}. "
        f"A mirrored catalog needs {package.name} among the packages of its ImageSetConfiguration."
    )
    if by_catalog:
        remedy += f" To take it from {min(by_catalog)}, run {_setting(min(by_catalog))}."
    what = (
        f"is not offered by catalog {catalog}" if catalog else "is offered by no catalog of Red Hat's, or mirror of one"
    )
    raise errors.Refusal(errors.Fault(f"{KEY}: package {package.name}", what, remedy))


def _setting(catalog: str) -> str:
    return f"`pulumi config set --path {KEY}.catalog {catalog}`"
