"""Keeping an unsigned driver off the nodes.

KMM 2.7 pushes a build to its final tag and signs it there (internal/buildsign/resource/common.go). A new rebuild
trigger makes it forget that the signature is still due, and it then loads whatever the tag holds
(internal/controllers/mic_reconciler.go). So the trigger stays while such an image is wanted, and the Module lists the
tags that it has left behind unsigned.
"""

from collections.abc import Iterable, Iterator, Mapping

from efa_stack.core import errors, frozen, kmm_apis, text
from efa_stack.core.objects import Json, dig
from efa_stack.efa.driver import kmm, remedies, work
from efa_stack.efa.driver.source import KernelDriver, tag_of

LEFT_UNSIGNED = "efa-stack/unsigned-tags"


@frozen.dataclass
class Unsigned:
    """The images that are in their registry without a signature, as far as KMM knows now."""

    in_use: frozenset[str] = frozenset()
    """Those that a node waits for."""
    others: frozenset[str] = frozenset()

    @classmethod
    def among(cls, image_config: Json | None, builds: Iterable[work.Build]) -> "Unsigned":
        states = kmm.image_states(image_config)
        images = {image for image, state in states.items() if state == "NeedsSigning"}
        for build in builds:
            state = states.get(build.image)
            # After a failed signature KMM builds again, and the failed Build may have been deleted.
            if (build.signs and state != "Exists") or (state == "DoesNotExist" and not build.failed):
                images.add(build.image)
        in_use = {entry["image"] for entry in dig(image_config, "spec", "images", default=[])}
        return cls(frozenset(images & in_use), frozenset(images - in_use))

    def still_wanted(self, driver: KernelDriver) -> list[str]:
        return sorted(image for image in self.in_use if any(kmm.fits(name, image) for name in driver.templates))


@frozen.dataclass
class Records:
    """What ModuleBuildSignConfigs say of their images. Each keeps the result of its last action on each."""

    signed: frozenset[str] = frozenset()
    overwritten: frozenset[str] = frozenset()
    """Those that one of them has pushed and not signed, which undoes any other's signature."""

    @classmethod
    def of(cls, build_configs: Iterable[Json | None]) -> "Records":
        signed, overwritten = set(), set()
        for config in build_configs:
            for result in dig(config, "status", "images", default=[]):
                outcome = result.get("action"), result.get("status")
                if outcome == ("SignImage", "Success"):
                    signed.add(result["image"])
                elif outcome != ("BuildImage", "Failure"):
                    overwritten.add(result["image"])
        return cls(frozenset(signed), frozenset(overwritten))


def is_used_by(module: Json | None) -> bool:
    return any("sign" in mapping for mapping in kmm.mappings(dig(module, "spec")))


def annotations(live: Json | None, unsigned: Unsigned, *, forgets: bool) -> Mapping[str, str]:
    """`forgets` says that the run changes the trigger, after which only we know of the unsigned images."""
    tags = _left_unsigned(live)
    if forgets:
        tags |= {tag_of(image) for image in unsigned.in_use | unsigned.others}
    return {LEFT_UNSIGNED: " ".join(sorted(tags))} if tags else {}


def faults(driver: KernelDriver, live: Json | None) -> Iterator[errors.Fault]:
    present = {mapping["containerImage"] for mapping in kmm.mappings(dig(live, "spec"))}
    new_tags = [tag_of(template) for template in driver.templates if template not in present]
    if unsigned := [tag for tag in _left_unsigned(live) if any(kmm.fits(new, tag) for new in new_tags)]:
        what = f"these settings ask for {text.some(unsigned)}, which was built and never signed, and KMM would load it"
        forget = remedies.command(driver, f"annotate {kmm_apis.MODULE_CRD} {driver.module_name} {LEFT_UNSIGNED}-")
        listed = text.some(_left_unsigned(live), 20)
        remedy = f"Delete these tags from the registry: {listed}. Then run {forget}, which only lifts this refusal."
        yield errors.Fault(f"{driver.key}.signing", what, remedy)


def _left_unsigned(live: Json | None) -> set[str]:
    return set(dig(live, "metadata", "annotations", LEFT_UNSIGNED, default="").split())
