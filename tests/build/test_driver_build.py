"""The Dockerfile that we ship, run by buildah. A compile takes seconds, so each one answers several questions."""

import os
import re
import subprocess

import pytest

from efa_stack.efa.driver import recipe
from tests.build import installers

EL8 = "RHEL8/x86_64/efa-driver/efa-2.5.0-1.el8.x86_64.rpm"
EL9 = "ROCKYLINUX9/x86_64/efa-driver/efa-3.3.1-1.el9.x86_64.rpm"
EL10 = "RHEL10/x86_64/efa-driver/efa-3.3.1-1.el10.x86_64.rpm"
AMAZON = "ALINUX2023/x86_64/efa-driver/efa-3.3.1-1.amzn2023.x86_64.rpm"
SUSE = "SUSE/x86_64/efa-driver/efa-3.3.1-1.sles15.x86_64.rpm"
PEER_MEMORY = "ROCKYLINUX9/x86_64/efa-nv-peermem-1.2.3-1.el9.x86_64.rpm"
SIBLINGS = [
    "ROCKYLINUX9/x86_64/efa-config-1.18-1.el9.noarch.rpm",
    "ROCKYLINUX9/x86_64/efa-profile-1.7-1.el9.noarch.rpm",
    PEER_MEMORY,
]
RDMA_CORE = ["host/kernel/drivers/infiniband/core/ib_core.ko", "host/kernel/drivers/infiniband/core/ib_uverbs.ko"]


@pytest.fixture(scope="module")
def unconfigurable_rpm():
    """Source that ends the build as soon as cmake runs, for tests of the steps before that."""
    return installers.source_rpm(extra_cmake='message(FATAL_ERROR "reached the source")')


def vermagic(module):
    return subprocess.check_output(["/usr/sbin/modinfo", "-F", "vermagic", module], text=True).split()[0]


def assert_fails(build, start):
    assert not build.succeeded, build.log
    assert len(build.messages) == 1, build.log
    assert build.messages[0].startswith(f"efa-stack: {start}"), build.log
    # OpenShift keeps the last five lines in a failed Build's status.
    assert build.messages[0] in build.log.splitlines()[-5:]


def test_old_layout_gives_a_module_that_kmm_loads_on_the_target_kernel(operator, toolkit, kernel, recipe_for):
    # AWS's projects enable C, so that cmake runs makes of its own under our cap.
    rpm = installers.source_rpm(probes=7, extra_cmake="enable_language(C)")

    build = operator.build(recipe_for({EL8: rpm}, jobs=3), kernel, toolkit)

    assert build.succeeded, build.log
    assert "probes: 7 ran, at most 3 together" in build.log
    worker = operator.worker(build.image, kernel, toolkit)
    assert vermagic(worker.modules / "extra/efa.ko") == kernel != os.uname().release
    assert worker.would_load(recipe.modprobe(peer_memory=False)) == [*RDMA_CORE, "extra/efa.ko"]


def test_real_time_kernel_gets_signed_driver_and_peer_memory(operator, driver_rpm, recipe_for):
    kernel = "5.14.0-427.68.1.el9_4.x86_64+rt"
    toolkit = operator.builder_image(kernel)
    inputs = recipe_for({EL9: driver_rpm, PEER_MEMORY: installers.source_rpm("efa_nv_peermem")}, peer_memory=True)

    build = operator.build(inputs, kernel, toolkit)
    assert build.succeeded, build.log
    for whole_directory in (False, True):
        build = operator.sign(build.image, recipe.module_files(inputs), kernel, whole_directory=whole_directory)
        assert build.succeeded, build.log

    worker = operator.worker(build.image, kernel, toolkit)
    ours = ["extra/efa.ko", "extra/efa_nv_peermem.ko"]
    assert worker.would_load(recipe.modprobe(peer_memory=True)) == [*RDMA_CORE, *ours]
    for module in ours:
        assert vermagic(worker.modules / module) == kernel
        assert (worker.modules / module).read_bytes().endswith(b"signed" * 2)
    # Why `recipe.modprobe` does without modulesLoadingOrder: in either order, it loads one module of the two.
    for first, second in [("efa", "efa_nv_peermem"), ("efa_nv_peermem", "efa")]:
        loaded = worker.would_load({"moduleName": first, "modulesLoadingOrder": [first, second]})
        assert f"extra/{second}.ko" not in loaded


def test_own_builder_image_with_dash_builds_with_cmake_from_a_mirror(operator, driver_rpm, recipe_for, server):
    kernel = "6.12.0-211.22.1.el10_2.x86_64"
    image = operator.builder_image(kernel, shell="dash", without=["cmake"], scripts={"dnf": "echo dnf ran"})
    cmake = installers.tarball({"cmake-3.31-linux-x86_64/bin/cmake": b'#!/bin/sh\nexec /usr/bin/cmake "$@"\n'})
    url, sha256 = server.publish("cmake.tar.gz", cmake)
    inputs = recipe_for({EL10: driver_rpm}, builder_image=image, cmake_url=url, cmake_sha256=sha256)

    build = operator.build(inputs, kernel, toolkit=None)

    assert build.succeeded, build.log
    assert "dnf ran" not in build.log
    worker = operator.worker(build.image, kernel, image)
    assert worker.would_load(recipe.modprobe(peer_memory=False)) == [*RDMA_CORE, "extra/efa.ko"]


@pytest.mark.parametrize(
    ("target", "offered", "expected"),
    [
        ("5.14.0-570.49.1.el9_6.x86_64", [AMAZON, EL10, EL9, SUSE], EL9),
        ("6.12.0-212.el10.x86_64", [AMAZON, EL10, EL9, SUSE], EL10),
        ("6.12.90-120.164.amzn2023.x86_64", [AMAZON, EL10, EL9, SUSE], AMAZON),
        ("5.14.0-284.25.1.el9_2.x86_64", [AMAZON, EL8, SUSE], EL8),
        ("6.8.0-1021-aws", [SUSE], SUSE),
    ],
)
def test_source_comes_from_the_closest_distribution(
    operator, recipe_for, unconfigurable_rpm, target, offered, expected
):
    inputs = recipe_for(dict.fromkeys([*SIBLINGS, *offered], unconfigurable_rpm))

    build = operator.build(inputs, target, operator.builder_image(target, in_tree=False))

    assert re.findall(r"^Building efa from aws-efa-installer/RPMS/(.*)", build.log, re.MULTILINE) == [expected]
    assert_fails(build, f"cannot configure efa for kernel {target}")


def test_rpm_that_cannot_be_unpacked_is_passed_over(operator, toolkit, kernel, recipe_for, unconfigurable_rpm):
    build = operator.build(recipe_for({EL10: b"a newer format", EL9: unconfigurable_rpm}), kernel, toolkit)

    assert f"Building efa from aws-efa-installer/RPMS/{EL9}" in build.log


def test_wrong_checksum_fails_before_anything_is_unpacked(operator, toolkit, kernel, recipe_for, driver_rpm):
    inputs = recipe_for({EL9: driver_rpm}, installer_sha256="0" * 64)

    build = operator.build(inputs, kernel, toolkit)

    assert_fails(build, f"wrong checksum for the EFA installer from {inputs.installer_url}: expected SHA-256 000")
    assert "Building efa from" not in build.log


def test_siblings_are_not_taken_for_a_missing_rpm(operator, toolkit, kernel, recipe_for, driver_rpm):
    build = operator.build(recipe_for(dict.fromkeys(SIBLINGS, driver_rpm)), kernel, toolkit)

    assert_fails(build, "the installer holds no efa-VERSION RPM")


def test_installer_without_peer_memory_fails_when_it_is_wanted(operator, toolkit, kernel, recipe_for, driver_rpm):
    build = operator.build(recipe_for({EL8: driver_rpm}, peer_memory=True), kernel, toolkit)

    assert_fails(build, "the installer holds no efa-nv-peermem-VERSION RPM")


def test_compile_error_fails_below_the_compiler_output(operator, toolkit, kernel, recipe_for):
    rpm = installers.source_rpm(extra_code="#error this kernel is too new\n")

    build = operator.build(recipe_for({EL9: rpm}), kernel, toolkit)

    assert_fails(build, f"efa does not compile for kernel {kernel}")
    assert "this kernel is too new" in build.log


def test_missing_in_tree_modules_fail_the_build(operator, kernel, recipe_for, driver_rpm):
    build = operator.build(recipe_for({EL9: driver_rpm}), kernel, operator.builder_image(kernel, in_tree=False))

    assert_fails(build, "efa needs ib_")


def test_module_made_for_another_kernel_fails_the_build(operator, kernel, recipe_for, driver_rpm):
    image = operator.builder_image(kernel, in_tree=False, headers_say="4.18.0-other")

    build = operator.build(recipe_for({EL9: driver_rpm}), kernel, image)

    assert_fails(build, f"efa was built for kernel 4.18.0-other, not {kernel}")


def test_builder_image_for_another_kernel_is_refused(operator, toolkit, recipe_for):
    build = operator.build(recipe_for({}), "5.14.0-1.el9.x86_64", toolkit)

    assert_fails(build, "the builder image has no headers for kernel 5.14.0-1.el9.x86_64")


def test_missing_programs_are_named_together(operator, kernel, recipe_for):
    image = operator.builder_image(kernel, in_tree=False, without=["cpio", "rpm2cpio"])

    assert_fails(operator.build(recipe_for({}), kernel, image), "the builder image lacks these programs: cpio rpm2cpio")


def test_download_that_is_no_archive_is_named(operator, toolkit, kernel, recipe_for, server):
    url, sha256 = server.publish("login.html", b"<html>")

    build = operator.build(recipe_for({}, installer_url=url, installer_sha256=sha256), kernel, toolkit)

    assert_fails(build, f"the file at {url} is not a tar.gz archive")


def test_shell_syntax_in_a_url_stays_text(operator, toolkit, kernel, recipe_for, server):
    path = "/a;b|c&d'e\"$(uname)`uname`${PATH}{1,2}[1-2]*%s\\n"

    build = operator.build(recipe_for({}, installer_url=server.url + path), kernel, toolkit)

    assert server.requests == [path]
    assert_fails(build, f"cannot download the EFA installer from {server.url}{path}. ")


def test_download_goes_through_the_proxy(operator, toolkit, kernel, recipe_for, server):
    inputs = recipe_for({})

    operator.build(inputs, kernel, toolkit, http_proxy=server.url)

    # Only a request to a proxy carries the whole URL.
    assert server.requests == [inputs.installer_url]


def test_cmake_in_the_image_is_preferred_to_the_mirror(
    operator, toolkit, kernel, recipe_for, server, unconfigurable_rpm
):
    inputs = recipe_for({EL9: unconfigurable_rpm}, cmake_url=f"{server.url}/cmake.tar.gz", cmake_sha256="0" * 64)

    assert "reached the source" in operator.build(inputs, kernel, toolkit).log
    assert server.requests == ["/installer.tar.gz"]


@pytest.mark.parametrize("manager", ["dnf", "microdnf", "yum", "apt-get"])
def test_cmake_comes_from_the_package_manager(operator, kernel, recipe_for, unconfigurable_rpm, manager):
    script = 'case "$*" in install*-y*cmake) ln -s /usr/bin/cmake /bin/cmake ;; update) ;; *) exit 1 ;; esac'
    image = operator.builder_image(kernel, in_tree=False, without=["cmake"], scripts={manager: script})

    assert "reached the source" in operator.build(recipe_for({EL9: unconfigurable_rpm}), kernel, image).log


@pytest.mark.parametrize("scripts", [{}, {"dnf": "exit 1"}], ids=["no package manager", "no repository"])
def test_no_way_to_cmake_names_the_remedies(operator, kernel, recipe_for, driver_rpm, scripts):
    image = operator.builder_image(kernel, in_tree=False, without=["cmake"], scripts=scripts)

    build = operator.build(recipe_for({EL9: driver_rpm}), kernel, image)

    assert_fails(build, "the builder image has no cmake and cannot install it. Set a cmake mirror")


def test_cmake_mirror_is_verified_and_must_run(operator, kernel, recipe_for, server, driver_rpm):
    image = operator.builder_image(kernel, in_tree=False, without=["cmake"])
    url, sha256 = server.publish("cmake.tar.gz", installers.tarball({"cmake-arm/bin/cmake": b"\x7fELF\0"}))

    tampered = operator.build(recipe_for({EL9: driver_rpm}, cmake_url=url, cmake_sha256="0" * 64), kernel, image)
    foreign = operator.build(recipe_for({EL9: driver_rpm}, cmake_url=url, cmake_sha256=sha256), kernel, image)

    assert_fails(tampered, f"wrong checksum for cmake from {url}")
    assert_fails(foreign, f"the archive at {url} holds no bin/cmake that runs on x86_64")
