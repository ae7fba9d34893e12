"""The choices that the template writes out are today's."""

import json
import re

import pytest
import yaml

from efa_stack import config, program
from efa_stack.core import editions
from efa_stack.efa.driver import installers
from tests.unit.test_docs import ROOT, SCHEMA


def requirements(folder):
    return [line for line in (ROOT / folder / "requirements.txt").read_text().splitlines() if not line.startswith("#")]


def test_the_stack_file_states_the_safe_choices():
    written = yaml.safe_load((ROOT / "template" / "Pulumi.dev.yaml").read_text())["config"]
    SCHEMA.validate({"config": written | {"kubernetes:context": "prod"}})
    given = config.load({key: json.dumps(value) for key, value in written.items()} | {"kubernetes:context": "prod"})

    assert (given.stack.protect, given.stack.edition, given.warnings) == (True, editions.NEWEST, ())
    assert given.components["efa"].rollout is not None
    pinned = given.components["efa"].driver.installer_version
    assert pinned == installers.DEFAULT_INSTALLER
    assert pinned in installers.INSTALLERS


@pytest.mark.parametrize("page", ["examples/yaml/Pulumi.yaml", "docs/other-languages.md"])
def test_what_users_copy_has_the_same_edition_and_installer(page):
    text = (ROOT / page).read_text()
    assert set(re.findall(r"[eE]dition: +(?:pulumi.Int\()?(\d+)", text)) == {str(editions.NEWEST)}
    assert set(re.findall(r'nstallerVersion: +(?:pulumi.String\()?"(.*?)"', text)) == {installers.DEFAULT_INSTALLER}


@pytest.mark.parametrize(("folder", "source"), [("template", "${EFA_STACK_WHEEL_OR_URL}"), ("provider", "-e ..")])
def test_it_gets_the_tested_provider_and_never_asks_an_index_for_this_package(folder, source):
    [tested] = [line for line in requirements(".") if line.startswith("pulumi-kubernetes==")]
    assert set(requirements(folder)) == {source, tested}


def test_a_key_under_the_projects_own_name_is_pointed_out():
    [warning] = program.misplaced(["fleet:protect", "fleet:region", "efa-stack:efa"], "fleet")
    assert warning.startswith("fleet:protect is not read by efa-stack. Its key is efa-stack:protect")
    assert program.misplaced(["efa-stack:protect"], "efa-stack") == []
