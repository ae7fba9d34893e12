import dataclasses
import hashlib

import pytest

from efa_stack.efa.driver import recipe

DEFAULT = recipe.Recipe(installer_url="https://mirror.example/efa.tar.gz", installer_sha256="ab" * 32)
EVERYTHING = recipe.Recipe(
    installer_url="https://other.example/efa.tar.gz",
    installer_sha256="CD" * 32,
    builder_image="registry.example/builder:${KERNEL_FULL_VERSION}",
    base_image="registry.example/base:1",
    peer_memory=True,
    cmake_url="https://other.example/cmake.tar.gz",
    cmake_sha256="EF" * 32,
    jobs=2,
)


@pytest.mark.parametrize(
    ("inputs", "sha256"),
    [
        (DEFAULT, "b907ddfe3ca22f3d76865f2b2499d7687471534aa3838eadaf6b0acd5dbe5552"),
        (EVERYTHING, "1a82105e450428b0b0aeadc161cb407116b55b5e37adfb0b90be33f4f590ef32"),
    ],
    ids=["default", "everything"],
)
def test_dockerfile_is_frozen_because_a_change_reloads_the_driver_on_every_node(inputs, sha256):
    assert hashlib.sha256(recipe.dockerfile(inputs).encode()).hexdigest() == sha256


def test_one_dockerfile_serves_every_installer_mirror_and_job_count():
    override = dataclasses.replace(EVERYTHING, builder_image=None, base_image=None, peer_memory=False)

    assert recipe.dockerfile(override) == recipe.dockerfile(DEFAULT)


def test_driver_toolkit_is_named_only_when_it_is_the_builder():
    assert "\nFROM ${DTK_AUTO} AS builder\n" in recipe.dockerfile(DEFAULT)
    assert "DTK_AUTO" not in recipe.dockerfile(EVERYTHING)


def test_kernel_is_declared_before_the_builder_image_that_names_it():
    assert recipe.dockerfile(EVERYTHING).startswith(
        "ARG KERNEL_FULL_VERSION\nFROM registry.example/builder:${KERNEL_FULL_VERSION} AS builder\n"
    )


@pytest.mark.parametrize("syntax", ["<<", "RUN --", "COPY --link", "# syntax", "$$"])
def test_dockerfile_has_no_syntax_that_needs_buildkit_or_that_kubernetes_rewrites(syntax):
    assert syntax not in recipe.dockerfile(EVERYTHING)


def test_build_args_omit_what_is_not_set():
    assert recipe.build_args(DEFAULT) == {
        "EFA_INSTALLER_URL": "https://mirror.example/efa.tar.gz",
        "EFA_INSTALLER_SHA256": "ab" * 32,
        "EFA_BUILD_JOBS": "4",
    }


def test_build_args_spell_checksums_as_sha256sum_does():
    assert recipe.build_args(EVERYTHING) == {
        "EFA_INSTALLER_URL": "https://other.example/efa.tar.gz",
        "EFA_INSTALLER_SHA256": "cd" * 32,
        "EFA_CMAKE_URL": "https://other.example/cmake.tar.gz",
        "EFA_CMAKE_SHA256": "ef" * 32,
        "EFA_BUILD_JOBS": "2",
    }


def test_every_built_module_is_signed():
    directory = "/opt/lib/modules/${KERNEL_FULL_VERSION}/extra"

    assert recipe.module_files(DEFAULT) == [f"{directory}/efa.ko"]
    assert recipe.module_files(EVERYTHING) == [f"{directory}/efa.ko", f"{directory}/efa_nv_peermem.ko"]


def test_modprobe_names_both_modules_for_loading_and_unloading():
    assert recipe.modprobe(peer_memory=False) == {"moduleName": "efa"}
    assert recipe.modprobe(peer_memory=True) == {
        "moduleName": "efa_nv_peermem",
        "args": {"load": ["--all", "efa"], "unload": ["efa"]},
    }
