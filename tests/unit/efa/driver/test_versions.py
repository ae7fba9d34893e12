"""What a driver is called in a preview, and which version a node is said to run."""

from dataclasses import replace

import pytest

from efa_stack.efa.driver import diagnosis
from tests.unit.efa.worlds import healthy, node, target

MIRROR = {"installerUrl": "https://mirror.example.com/efa.tar.gz", "image": "registry.example.com/efa"}
TAGGED = {"mode": "prebuilt", "image": "registry.example.com:5000/efa:v7"}


def running(**driver):
    return healthy(target(driver=driver), [node()]).driver


@pytest.mark.parametrize(
    ("driver", "words"),
    [
        ({}, "AWS's driver 3.3.1 (installer 1.51.0), built in the cluster"),
        ({"mode": "host"}, "the nodes' own driver"),
        (TAGGED, "the driver tagged v7, from a prebuilt image"),
        (
            {"installerVersion": "1.60.0", "signing": {"keySecret": "key", "certSecret": "cert"}},
            "the driver of AWS's installer 1.60.0, built and signed in the cluster",
        ),
        (
            {"overrides": [{"series": "6.12", "installerVersion": "1.50.0"}]},
            "AWS's driver 3.3.1 (installer 1.51.0), built in the cluster; "
            "on 6.12 kernels, AWS's driver 3.3.0 (installer 1.50.0)",
        ),
    ],
)
def test_a_driver_describes_itself(driver, words):
    assert target(driver=driver).driver.describe() == words


@pytest.mark.parametrize(
    ("status", "version"),
    [
        (running(), "3.3.1"),
        (replace(running(), nodes=running(installerVersion="1.50.0").nodes), "3.3.0"),
        (running(**MIRROR), "3.3.1"),
        (running(**TAGGED), "v7"),
        (replace(running(), nodes={}), ""),
        (None, "host"),
    ],
)
def test_the_version_that_a_node_runs(status, version):
    assert diagnosis.loaded_version(target().driver, status, node()) == version


def test_settings_without_their_secrets_take_the_wanted_image_from_the_module():
    status = running(**MIRROR)

    assert diagnosis.problem(target().driver, status, node()).cause == "ModuleChanged"
    assert diagnosis.problem(target().driver, replace(status, partial=True), node()) is None
