"""The APIs of OpenShift's Machine Config Operator."""

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import ANYTHING, BOOLEAN, STRING, STRING_MAP, STRINGS, array, record
from sandbox.spec import ClusterSpec

API_VERSION = "machineconfiguration.openshift.io/v1"

_SELECTOR = record(
    matchLabels=STRING_MAP,
    matchExpressions=array(record("key", "operator", key=STRING, operator=STRING, values=STRINGS)),
)
_SCHEMAS = {
    "MachineConfig": record(spec=record(config=ANYTHING, kernelArguments=STRINGS)),
    "MachineConfigPool": record(
        spec=record(nodeSelector=_SELECTOR, machineConfigSelector=_SELECTOR, paused=BOOLEAN, configuration=ANYTHING),
        status=ANYTHING,
    ),
    "KubeletConfig": record(spec=record(machineConfigPoolSelector=_SELECTOR, kubeletConfig=ANYTHING), status=ANYTHING),
}


def definitions(spec: ClusterSpec) -> list[Object]:
    return [
        crds.upstream_or(
            crds.define(kind, API_VERSION, namespaced=False, schema=schema),
            spec,
            f"openshift/{kind.lower()}s-4.22.yaml",
        )
        for kind, schema in _SCHEMAS.items()
    ]
