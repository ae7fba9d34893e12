"""What a container that compiles a module needs in order to fetch packages: a proxy, mirrors, a CA, an entitlement."""

from efa_stack.core import manifests, objects
from efa_stack.core.objects import Json, dig
from efa_stack.gpu.pods import Mount, host
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.systems import System
from efa_stack.gpu.target import Target

_FILES = "nvidia-build-files"
_TRUSTED_CA = "nvidia-trusted-ca"
_BUNDLE = "ca-bundle.crt"
_PEM_DIRECTORY = "/etc/pki/ca-trust/extracted/pem"
# The paths are those of gpu-operator v26.7.0, controllers/object_controls.go.
_ENTITLEMENT = (
    host("/etc/pki/entitlement", "/run/secrets/etc-pki-entitlement", kind="Directory", read_only=True),
    host("/etc/yum.repos.d/redhat.repo", "/run/secrets/redhat.repo", kind="File", read_only=True),
    host("/etc/rhsm", "/run/secrets/rhsm", kind="Directory", read_only=True),
)


def files(target: Target) -> Json | None:
    """Return the ConfigMap of `driver.build`, if that gives any file."""
    build = target.settings.driver.build
    data = {name: f"{content.rstrip()}\n" for name, content in build.repositories.items()}
    if build.certificates:
        data[_BUNDLE] = f"{build.certificates}\n"
    return manifests.config_map(_FILES, target.settings.namespace, data) if data else None


def trusted_ca(target: Target) -> Json:
    """Return a ConfigMap that OpenShift fills with the certificates that the cluster trusts."""
    manifest = manifests.new(objects.CONFIG_MAPS, _TRUSTED_CA, target.settings.namespace)
    manifest["metadata"]["labels"] = {"config.openshift.io/inject-trusted-cabundle": "true"}
    return manifest


def env(target: Target, snapshot: Snapshot) -> dict[str, str]:
    proxy = target.settings.driver.proxy
    values = {
        "HTTP_PROXY": proxy.http or dig(snapshot.proxy, "spec", "httpProxy"),
        "HTTPS_PROXY": proxy.https or dig(snapshot.proxy, "spec", "httpsProxy"),
        "NO_PROXY": proxy.no_proxy or dig(snapshot.proxy, "spec", "noProxy"),
    }
    variables: dict[str, str] = {}
    for name, value in values.items():
        if value:
            variables |= {name: value, name.lower(): value}
    return variables


def mounts(target: Target, snapshot: Snapshot, system: System, runtime: str) -> list[Mount]:
    build, uses_apt = target.settings.driver.build, system.os in ("ubuntu", "debian")
    directory = "/etc/apt/sources.list.d" if uses_apt else "/etc/yum.repos.d"
    repositories = [name for name in sorted(build.repositories) if name.endswith(".repo") != uses_apt]
    mounted = [_file(name, f"{directory}/{name}") for name in repositories]
    if build.certificates:
        # Ubuntu's image runs update-ca-certificates at its start.
        path = "/usr/local/share/ca-certificates/efa-stack.crt" if uses_apt else f"{_PEM_DIRECTORY}/tls-ca-bundle.pem"
        mounted.append(_file(_BUNDLE, path))
    elif dig(snapshot.proxy, "spec", "trustedCA", "name"):
        mounted.append(_clusters_certificates())
    # CRI-O mounts the host's entitlement by itself.
    if target.is_third and system.os == "rhel" and runtime != "crio" and not (target.open_shift or repositories):
        mounted += _ENTITLEMENT
    return mounted


def _file(key: str, path: str) -> Mount:
    mount = manifests.mount(_FILES, path, read_only=True) | {"subPath": key}
    return Mount({"name": _FILES, "configMap": {"name": _FILES}}, mount)


def _clusters_certificates() -> Mount:
    source = {"name": _TRUSTED_CA, "items": [{"key": _BUNDLE, "path": "tls-ca-bundle.pem"}]}
    return Mount(
        {"name": _TRUSTED_CA, "configMap": source}, manifests.mount(_TRUSTED_CA, _PEM_DIRECTORY, read_only=True)
    )
