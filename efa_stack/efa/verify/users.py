"""The pods that may be using a node's EFA devices, whether or not the scheduler knows of it."""

import posixpath
from collections.abc import Mapping, Sequence

from efa_stack.core import claims, frozen
from efa_stack.core.claims import ResourceClaim
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa import target
from efa_stack.efa.dra import slices

_DEVICES = "/dev/infiniband"


@frozen.dataclass
class Suspect:
    pod: Pod
    mounts_devices: bool

    @classmethod
    def parse(cls, raw: Json) -> "Suspect | None":
        pod = Pod.parse(raw)
        # Plugins and monitoring agents mount devices too, but hold no accelerator.
        return cls(pod, _mounts_devices(raw)) if pod.devices or pod.has_claims else None


def among(
    suspects: Sequence[Suspect], allocated: Sequence[ResourceClaim] | None, published: Mapping[str, slices.Published]
) -> list[Pod]:
    """A test beside such a pod would slow its job, and would itself be slow enough to convict the node.

    `allocated` is None if the claims could not be read. Then any claim may be for EFA.
    """
    mounting = {str(suspect.pod) for suspect in suspects if suspect.mounts_devices}
    pods = claims.with_claimed_devices((suspect.pod for suspect in suspects), allocated or ())
    return [
        pod
        for pod in slices.with_efa_claims(pods, published)
        if pod.holds(target.HELD)
        or (pod.has_claims and allocated is None)
        or (str(pod) in mounting and (pod.devices or pod.claimed))
    ]


def _mounts_devices(raw: Json) -> bool:
    volumes = dig(raw, "spec", "volumes", default=[])
    paths = [posixpath.normpath(volume["hostPath"]["path"]) for volume in volumes if "hostPath" in volume]
    return any(path == "/dev" or f"{path}/".startswith(f"{_DEVICES}/") for path in paths)
