import os
import shutil

import pytest

from efa_stack.efa.driver import recipe
from tests.build import images, installers, kernels, kmm, mirror

PACKAGES = {
    "buildah": "buildah",
    "busybox": "busybox-static",
    "cmake": "cmake",
    "cpio": "cpio",
    "curl": "curl",
    "depmod": "kmod",
    "make": "make",
    "rpm2cpio": "rpm2cpio",
    "rpmbuild": "rpm",
}


@pytest.fixture(scope="session", autouse=True)
def _machine():
    missing = [package for program, package in PACKAGES.items() if not shutil.which(program, path=images.SEARCH_PATH)]
    if missing:
        pytest.fail(f"The driver build tests need: apt-get install {' '.join(missing)}", pytrace=False)
    if os.geteuid() != 0:
        pytest.fail("The driver build tests need root, for buildah's mounts and chroot.", pytrace=False)


@pytest.fixture(scope="session")
def kernel():
    return kernels.installed_release()


@pytest.fixture(scope="session")
def operator(tmp_path_factory, kernel):
    directory = tmp_path_factory.mktemp("buildah")
    yield kmm.Kmm(images.Buildah(directory), kernel)
    shutil.rmtree(directory)


@pytest.fixture(scope="session")
def toolkit(operator, kernel):
    return operator.builder_image(kernel)


@pytest.fixture(scope="session")
def driver_rpm():
    return installers.source_rpm()


@pytest.fixture
def server():
    with mirror.Mirror() as running:
        yield running
        running.shutdown()


@pytest.fixture
def recipe_for(server, operator):
    """Serve an installer with the given RPMs, and return a recipe for it."""

    def serve(rpms, **fields):
        url, sha256 = server.publish("installer.tar.gz", installers.installer(rpms))
        defaults = {"installer_url": url, "installer_sha256": sha256, "base_image": operator.base_image}
        return recipe.Recipe(**defaults | fields)

    return serve
