"""The OpenShift APIs that the sandbox serves, all as CRDs."""

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import ANYTHING, BOOLEAN, INTEGER, STRING, STRINGS, array, record
from sandbox.spec import ClusterSpec

SCC_SWITCHES = (
    "allowHostDirVolumePlugin",
    "allowHostIPC",
    "allowHostNetwork",
    "allowHostPID",
    "allowHostPorts",
    "allowPrivilegedContainer",
    "readOnlyRootFilesystem",
)
SCC_LISTS = ("allowedCapabilities", "defaultAddCapabilities", "requiredDropCapabilities", "volumes")


def definitions(spec: ClusterSpec) -> list[Object]:
    version = crds.define("ClusterVersion", "config.openshift.io/v1", namespaced=False)
    infrastructure = crds.define("Infrastructure", "config.openshift.io/v1", namespaced=False)
    # A real Build's creator sets its status, so here it is a plain field as well.
    build = crds.define("Build", "build.openshift.io/v1", namespaced=True)
    del build["spec"]["versions"][0]["subresources"]
    return [
        crds.upstream_or(version, spec, "openshift/clusterversions-4.22.yaml"),
        _aws_only(crds.upstream_or(infrastructure, spec, "openshift/infrastructures-4.22.yaml")),
        crds.upstream_or(_constraints(), spec, "openshift/securitycontextconstraints-4.22.yaml"),
        crds.define("ImageStream", "image.openshift.io/v1", namespaced=True),
        build,
    ]


def _aws_only(infrastructure: Object) -> Object:
    """The other platforms' validation rules are slow to compile, and every sandbox would pay for them."""
    sections = infrastructure["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    for section, field in (("spec", "platformSpec"), ("status", "platformStatus")):
        if platforms := sections[section].get("properties", {}).get(field):
            platforms["properties"] = {name: platforms["properties"][name] for name in ("type", "aws")}
            platforms.pop("x-kubernetes-validations", None)
    return infrastructure


def _constraints() -> Object:
    nullable = {"nullable": True}
    lists = (*SCC_LISTS, "users", "groups", "seccompProfiles", "allowedUnsafeSysctls", "forbiddenSysctls")
    schema = record(
        *SCC_SWITCHES,
        *SCC_LISTS,
        "priority",
        priority=INTEGER | nullable,
        allowPrivilegeEscalation=BOOLEAN | nullable,
        defaultAllowPrivilegeEscalation=BOOLEAN | nullable,
        allowedFlexVolumes=array(ANYTHING) | nullable,
        userNamespaceLevel=STRING,
        **dict.fromkeys(SCC_SWITCHES, BOOLEAN),
        **dict.fromkeys(lists, STRINGS | nullable),
        **dict.fromkeys(("runAsUser", "seLinuxContext", "fsGroup", "supplementalGroups"), ANYTHING),
    )
    return crds.define(
        "SecurityContextConstraints",
        "security.openshift.io/v1",
        namespaced=False,
        schema=schema,
        plural="securitycontextconstraints",
    )
