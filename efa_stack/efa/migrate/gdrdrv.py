"""ocp-efa-operator's `GdrdrvDriver`, which no stack can take over: our GDRCopy is a part of the GPU driver's pod.

From the operator's controllers/gdrdrv_controller.go, commit a75f112e5677.
"""

import re
from collections.abc import Sequence

from efa_stack.core import errors, text
from efa_stack.core.objects import Api, Json
from efa_stack.efa.migrate import dumps

DRIVERS = Api("efa.fms.io/v1alpha1", "GdrdrvDriver", "gdrdrvdrivers", namespaced=False)

_STEPS = """\
Its Modules and its plugin go on working after the hand-over, but nothing builds gdrdrv for a new GPU driver.
  To replace it: take fms.io/gdrdrv out of your pods' requests, since /dev/gdrdrv then comes with the GPU.
  Once no job uses it, run `kubectl patch gdrdrvdriver {name} --type merge -p '{{"metadata": {{"finalizers": null}}}}'`
  and `kubectl delete gdrdrvdriver {name}`, which removes its objects and unloads the module.
  Then set gdrcopy.enabled in the ClusterPolicy of NVIDIA's GPU Operator, or `gdrcopy: {{}}` under efa-stack:gpu
  if that installs the GPU driver. Either reloads the GPU driver."""


def warnings(documents: Sequence[Json]) -> list[errors.Fault]:
    names = {str(dumps.at(raw, "metadata", "name")) for raw in documents if raw.get("kind") == DRIVERS.kind}
    return [
        errors.Fault(
            f"{DRIVERS.kind} {text.clip(name)}",
            "is not taken over",
            _STEPS.format(name=name if re.fullmatch(r"[a-z0-9][-a-z0-9.]{0,252}", name) else "NAME"),
        )
        for name in sorted(names)
    ]
