"""The pinned programs behind the sandbox, and where `make setup` keeps them."""

from pathlib import Path

CACHE = Path.home() / ".cache" / "efa-stack"
CONDA_PREFIX = CACHE / "programs"
CONDA_PACKAGES = {
    "etcd": "3.4.16",
    "kubernetes-client": "1.34.3",
    "kubernetes-server": "1.34.3",
    "pulumi-core": "3.125.0",
    "pulumi-sdk-python": "3.125.0",
}

PROVIDER = "pulumi-resource-kubernetes"
# requirements.txt and provider/go.mod pin the same release. After moving it, run `go mod tidy` in provider/.
PROVIDER_VERSION = "4.25.0"
PROVIDER_FOLDER = CACHE / f"provider-{PROVIDER_VERSION}"


def program(name: str) -> Path:
    """The path of a pinned program, such as `etcd`, `kubectl` or `pulumi`."""
    path = PROVIDER_FOLDER / name if name == PROVIDER else CONDA_PREFIX / "bin" / name
    if not path.is_file():
        raise FileNotFoundError(f"{name} is not installed in {path.parent}. Run `make setup`.")
    return path
