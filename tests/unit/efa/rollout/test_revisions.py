"""What pools make of the settings, and the names of revisions, which are a stored format."""

import pytest

from efa_stack.core.rollout.catalog import Catalog
from efa_stack.efa import pools
from efa_stack.efa.rollout.revisions import Revisions
from efa_stack.efa.rollout.state import Live
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import AWS, Target

SHA = "a" * 64
MIRRORED = {"installerVersion": "1.50.0", "installerUrl": "https://mirror.example/efa.tar.gz", "installerSha256": SHA}


def pool(name="p", **settings):
    return {"name": name, "nodes": [name]} | settings


def revisions(catalog=None, partial=False, **settings):
    return Revisions.of(Target(EfaSettings(**settings), open_shift=True), Live(catalog, {}, {}, {}), partial=partial)


def in_pool(own, **settings):
    return pools.targets(Target(EfaSettings(pools=[pool(**own)], **settings), open_shift=True))["p"]


def test_the_names_of_a_revision_are_pinned():
    [target] = revisions(rollout={}).wanted.values()
    names = target.revision, target.driver.module_name, target.plugin_name
    assert names == ("e1f304-e7a6", "aws-efa-e1f304", "aws-efa-plugin-e1f304-e7a6")


def test_a_revision_has_the_image_that_a_stack_without_revisions_has():
    base = Target(EfaSettings(), open_shift=True)
    [target] = revisions(rollout={}).wanted.values()
    assert (target.driver.templates, target.driver.loader_account) == (
        base.driver.templates,
        base.driver.loader_account,
    )


def test_the_same_content_is_the_same_revision_in_a_pool_and_at_the_top():
    canary = revisions(pools=[pool(driver={"installerVersion": "1.50.0", "buildAttempt": 2})]).aim.revisions
    assert canary["p"] == revisions(awsEfaInstallerVer="1.50.0").aim.revisions[""] != canary[""]


@pytest.mark.parametrize("length", range(20, 27))
def test_a_module_fits_kmms_limit_wherever_the_first_one_does(length):
    [target] = revisions(name="n" * length).wanted.values()
    assert len(target.driver.module_name + target.driver.namespace) <= 40
    assert len(target.driver_id) >= 3


def test_another_installer_does_not_inherit_the_mirror():
    assert in_pool({"driver": {"peerMemory": True}}, driver=MIRRORED).driver.image().recipe.installer_sha256 == SHA
    recipe = in_pool({"driver": {"installerVersion": "1.51.0"}}, driver=MIRRORED).driver.image().recipe
    assert ("mirror" in recipe.installer_url, recipe.installer_sha256 == SHA) == (False, False)


def test_a_pool_can_switch_off_what_the_top_switches_on():
    assert not in_pool({"driver": {"peerMemory": False}}, driver={"peerMemory": True}).driver.settings.peer_memory


@pytest.mark.parametrize(
    "top", [{"efaDevicePluginImage": "example.com/ibm:1"}, {"devicePlugin": {"image": "example.com/ibm:1"}}]
)
def test_another_flavour_does_not_inherit_the_image(top):
    assert in_pool({}, **top).plugin_image == "example.com/ibm:1"
    assert in_pool({"devicePlugin": {"flavor": "aws"}}, **top).plugin_image == AWS.image


def test_pools_with_one_driver_share_its_retries_and_prebuilds():
    own = {"buildAttempt": 2, "prebuild": [{"kernel": "6.12.0-1.el10.x86_64"}]}
    shared = revisions(driver={"buildAttempt": 1}, pools=[pool(driver=own, devicePlugin={"flavor": "aws"})])
    [driver] = shared.wanted_drivers.values()
    assert (len(shared.wanted), driver.settings.build_attempt, len(driver.settings.prebuild)) == (2, 3, 1)


def test_two_contents_with_one_name_are_refused():
    by_id = {}
    for number in range(500):
        own = {"mode": "prebuilt", "image": f"example.com/efa:{number}"}
        [name] = revisions(name="n" * 26, driver=own).wanted
        if name in by_id:
            break
        by_id[name] = own
    [fault] = revisions(name="n" * 26, driver=by_id[name], pools=[pool(driver=own)]).faults()
    assert f"both get the name {name}" in fault.what


def test_a_pool_that_would_not_get_its_own_setting_is_refused():
    [fault] = revisions(pools=[pool(driver={"registrySecret": "login"})]).faults()
    assert "has another driver.registrySecret" in fault.what


def test_settings_without_their_secrets_take_the_names_from_the_catalog():
    catalog = Catalog.parse(Catalog({"": "abc123-0000", "p": "host-1111"}).manifest("name", "namespace"))
    assert revisions(catalog, partial=True, pools=[pool()]).aim.revisions == {"": "abc123-0000", "p": "host-1111"}
    assert "abc123-0000" not in revisions(catalog, pools=[pool()]).wanted
