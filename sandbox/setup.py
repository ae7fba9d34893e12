"""Installs the pinned programs in the cache and links them into the virtual environment."""

import argparse
import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sandbox import programs

LINKED = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubectl",
    "pulumi",
    "pulumi-language-python",
    "pulumi-language-python-exec",
]
PROVIDER_SOURCE = Path(__file__).parent / "provider"
PROVIDER_MODULE = "github.com/pulumi/pulumi-kubernetes/provider/v4"
GO_PACKAGES = {"go": "1.26"}
DOWNLOAD_SECONDS = 600
BUILD_SECONDS = 3600
PROGRESS_SECONDS = 60


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sandbox.setup", description=__doc__)
    parser.add_argument("--provider", choices=["download", "build"], default="download")
    arguments = parser.parse_args()

    programs.CACHE.mkdir(parents=True, exist_ok=True)
    with (programs.CACHE / "setup.lock").open("w") as lock:
        # Every checkout shares the cache.
        fcntl.flock(lock, fcntl.LOCK_EX)
        install_conda_packages(programs.CONDA_PREFIX, programs.CONDA_PACKAGES)
        install_provider(try_download=arguments.provider == "download")
    link_programs(Path(sys.prefix) / "bin")


def install_conda_packages(prefix: Path, versions: dict[str, str]) -> None:
    # micromamba records a package after its files, so an interrupted run leaves a record missing.
    if all(any(prefix.glob(f"conda-meta/{name}-{version}[.-]*.json")) for name, version in versions.items()):
        return
    pins = [f"{name}={version}" for name, version in versions.items()]
    if not shutil.which("micromamba"):
        sys.exit(
            f"Set-up installs {', '.join(versions)} with micromamba, which is not on PATH.\n"
            "It is a single file and needs no root. Install it, then run `make setup` again:\n"
            "  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
        )
    say(f"Installing {', '.join(pins)} in {prefix}")
    shutil.rmtree(prefix, ignore_errors=True)
    channel = ["--override-channels", "--channel", "conda-forge"]
    run_with_progress(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, *pins])


def install_provider(*, try_download: bool) -> None:
    installed = programs.PROVIDER_FOLDER / programs.PROVIDER
    if installed.exists():
        return
    # Made aside and renamed, so that an interrupted run never leaves half a program.
    with tempfile.TemporaryDirectory(dir=programs.CACHE) as scratch:
        downloaded = download_provider(Path(scratch)) if try_download else None
        binary = downloaded or build_provider(Path(scratch))
        installed.parent.mkdir(exist_ok=True)
        binary.rename(installed)


def download_provider(scratch: Path) -> Path | None:
    version = programs.PROVIDER_VERSION
    say(f"Downloading Pulumi's Kubernetes provider {version}")
    try:
        subprocess.run(
            [programs.program("pulumi"), "plugin", "install", "resource", "kubernetes", version],
            env=os.environ | {"PULUMI_HOME": str(scratch), "PULUMI_SKIP_UPDATE_CHECK": "true"},
            timeout=DOWNLOAD_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        say("The download failed. `make setup PROVIDER=build` does not try it.")
        return None
    return scratch / "plugins" / f"resource-kubernetes-v{version}" / programs.PROVIDER


def build_provider(scratch: Path) -> Path:
    say(f"Building Pulumi's Kubernetes provider {programs.PROVIDER_VERSION}: about 11 minutes on two cores, once")
    go = find_go()
    source = shutil.copytree(PROVIDER_SOURCE, scratch / "source")
    module = subprocess.check_output(
        [go, "mod", "download", "-json", PROVIDER_MODULE], cwd=source, timeout=DOWNLOAD_SECONDS
    )
    shutil.copy(Path(json.loads(module)["Dir"]) / "cmd" / programs.PROVIDER / "schema.json", source)
    linker_flags = f"-s -w -X main.version={programs.PROVIDER_VERSION}"
    run_with_progress(
        [go, "build", "-C", source, "-buildvcs=false", "-trimpath", "-ldflags", linker_flags, "-o", programs.PROVIDER],
        env=os.environ | {"CGO_ENABLED": "0"},
    )
    return source / programs.PROVIDER


def find_go() -> Path:
    if on_path := shutil.which("go"):
        return Path(on_path)
    prefix = programs.CACHE / "go"
    install_conda_packages(prefix, GO_PACKAGES)
    return prefix / "bin" / "go"


def link_programs(folder: Path) -> None:
    for name in LINKED:
        link, target = folder / name, programs.program(name)
        if link.resolve() != target.resolve():
            link.unlink(missing_ok=True)
            link.symlink_to(target)


def run_with_progress(command: list[str | Path], env: dict[str, str] | None = None) -> None:
    """Runs a command that is silent for minutes, and shows that it is still at work."""
    started = time.monotonic()
    with subprocess.Popen(command, env=env) as process:
        while process.returncode is None:
            try:
                process.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                elapsed = time.monotonic() - started
                say(f"Still working, {elapsed / 60:.0f} min so far")
                if elapsed > BUILD_SECONDS:
                    process.kill()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, " ".join(map(str, command)))


def say(message: str) -> None:
    print(f"==> {message}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except subprocess.SubprocessError as error:
        sys.exit(f"{error}\nRun `make setup` again: it keeps the steps that are done.")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run `make setup` again: it keeps the steps that are done.")
