"""What a driver that is compiled on the node gets to fetch its packages with."""

import pytest

from efa_stack.core import errors
from efa_stack.gpu.target import DRIVER
from tests.unit.gpu import worlds

PEM = "-----BEGIN CERTIFICATE-----\nTUlJQg==\n-----END CERTIFICATE-----\n"
MIRRORS = {"mirror.repo": "[mirror]\nbaseurl=https://mirror.example.com/$basearch", "ubuntu.sources": "Types: deb"}
PROXY = "http://proxy.example.com:3128"
ENTITLEMENT = {"/run/secrets/etc-pki-entitlement", "/run/secrets/redhat.repo", "/run/secrets/rhsm"}


def containers(target, node):
    [driver] = worlds.of_part(worlds.daemon_sets(target, [node]), DRIVER)
    return driver["spec"]["template"]["spec"]["containers"]


def paths(container):
    return {mount["mountPath"] for mount in container["volumeMounts"]}


@pytest.mark.parametrize(
    ("given", "runtime", "is_mounted"),
    [
        ({}, "containerd://2.1.4", True),
        ({}, "cri-o://1.34", False),
        ({"edition": 2}, "containerd://2.1.4", False),
        ({"driver": {"mode": "precompiled"}}, "containerd://2.1.4", False),
        ({"driver": {"build": {"repositories": MIRRORS}}}, "containerd://2.1.4", False),
    ],
)
def test_rhel_gets_the_hosts_entitlement_where_a_build_has_no_other_source(given, runtime, is_mounted):
    [driver] = containers(worlds.target(**given), worlds.node(os="rhel", version="9.6", runtime=runtime))
    assert paths(driver) & ENTITLEMENT == (ENTITLEMENT if is_mounted else set())


@pytest.mark.parametrize(
    ("os", "expected"),
    [
        ("ubuntu", {"/etc/apt/sources.list.d/ubuntu.sources", "/usr/local/share/ca-certificates/efa-stack.crt"}),
        ("rocky", {"/etc/yum.repos.d/mirror.repo", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"}),
    ],
)
def test_both_builds_get_the_proxy_and_their_own_systems_files(os, expected):
    build = {"repositories": MIRRORS, "certificates": PEM}
    target, node = worlds.target(driver={"build": build, "proxy": {"https": PROXY}}, gdrcopy={}), worlds.node(os=os)
    plain = containers(worlds.target(gdrcopy={}), node)
    for container, without in zip(containers(target, node), plain, strict=True):
        assert paths(container) - paths(without) == expected
        assert {"name": "https_proxy", "value": PROXY} in container["env"]
    files = worlds.planned(target, [node]).manifest("build-files")["data"]
    assert files == {name: f"{content}\n" for name, content in MIRRORS.items()} | {"ca-bundle.crt": PEM}


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        ({"repositories": {"../passwd.repo": "x"}}, "a file name that ends in"),
        ({"certificates": PEM + PEM.replace("CERTIFICATE", "PRIVATE KEY")}, "PEM certificates and no key"),
    ],
)
def test_bad_input_is_refused_by_name(build, expected):
    with pytest.raises(errors.Refusal, match=expected) as refusal:
        worlds.target(driver={"build": build})
    assert "TUlJQg" not in str(refusal.value)


def test_a_precompiled_driver_is_said_to_need_no_proxy():
    target = worlds.target(driver={"mode": "precompiled", "proxy": {"https": PROXY}})
    assert "builds nothing" in " ".join(worlds.planned(target, []).warnings)
