"""What the kubelet's name for a node's system stands for, where NFD gives no label."""

import pytest

from efa_stack.core.nodes import Node
from efa_stack.gpu.systems import System


@pytest.mark.parametrize(
    ("os_image", "expected"),
    [
        ("Ubuntu 22.04.5 LTS", ("ubuntu", "22.04", "")),
        ("Red Hat Enterprise Linux 9.6 (Plow)", ("rhel", "9.6", "")),
        ("Red Hat Enterprise Linux CoreOS 9.6.20250925-0 (Plow)", ("rhel", "9.6", "9.6.20250925-0")),
        ("Red Hat Enterprise Linux CoreOS 418.94.202503102036-0", ("rhcos", "4.18", "418.94.202503102036-0")),
        ("Rocky Linux 9.4 (Blue Onyx)", ("rocky", "9.4", "")),
        ("Oracle Linux Server 8.10", ("ol", "8.10", "")),
        ("Amazon Linux 2023.8.20250915", ("amzn", "2023", "")),
        ("Talos (v1.11.2)", ("", "", "")),
    ],
)
def test_the_system_follows_from_its_name(os_image, expected):
    system = System.of(Node("a", os_image=os_image))
    assert (system.os, system.version, system.rhcos) == expected
