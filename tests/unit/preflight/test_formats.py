"""The record, the inventory, and what is kept out of them."""

import json

import pytest

from efa_stack import EfaSettings
from efa_stack.core import commands
from efa_stack.core.record import Content
from efa_stack.core.secrets import Secrets
from efa_stack.dpu.settings import DpuSettings
from efa_stack.preflight.last_state import Held, LastState, Ref

URL = "https://example.com/efa.tar.gz?token=hunter2"
GIVEN = {"namespace": "net", "imagePullSecrets": ["a", "b"], "driver": {"installer_url": URL, "mode": "build"}}
SECURE = {"secure": "v1:abc"}


def test_the_inventory_of_format_1_loads():
    stored = (
        '{"owners":{"efa":["p/s/efa"]},"records":{"efa":{"edition":"2","partial":"false","replacing":"{}",'
        '"settings":"{}","urn":"c::cluster","version":"2"}},"resources":[["efa","destroy-lock","a$b::efa-destroy-lock"],'
        '["efa","record","a$c::efa-record","v1","ConfigMap","net","efa-stack-efa"]],"settled":true,"state":"1a","version":1}'
    )
    held = {
        Held("efa", "destroy-lock", "a$b::efa-destroy-lock"),
        Held("efa", "record", "a$c::efa-record", Ref("v1", "ConfigMap", "net", "efa-stack-efa")),
    }
    expected = LastState("1a", held, {"efa": {"p/s/efa"}}, {"efa": Content("{}", 2, "c::cluster")})
    assert LastState.loads(stored) == expected
    assert expected.dumps() == stored


@pytest.mark.parametrize(
    "more",
    [
        {"later": 1},
        {"driver": {"later": {"deep": []}}},
        {"driver": {"mode": "later"}},
        {"driver": {"cmake": {"url": "https://example.com/cmake"}}},
        {"driver": {"overrides": [{"later": 1}]}},
    ],
)
def test_a_setting_that_this_release_cannot_read_is_skipped(more):
    assert Content(json.dumps({"name": "kept"} | more)).load(EfaSettings) == EfaSettings(name="kept")


@pytest.mark.parametrize("settings", ["", "[]", "{oops", "[" * 100_000, "{}"], ids=range(5))
def test_settings_with_too_little_left_are_unknown(settings):
    assert Content(settings).load(DpuSettings) is None


def test_the_stack_file_shows_which_values_are_secret():
    secrets = Secrets.within(GIVEN, {"driver": {"installer_url": SECURE}, "imagePullSecrets": ["a", SECURE]})
    content = Content.of(EfaSettings.model_validate(GIVEN), secrets)
    assert (secrets.values, secrets.exposed, content.partial) == ({URL, "b"}, (), True)
    assert content.load(EfaSettings) == EfaSettings(namespace="net", imagePullSecrets=["a"], driver={"mode": "build"})


@pytest.mark.parametrize("stored", [None, SECURE], ids=["not in the file", "encrypted whole"])
def test_where_it_does_not_all_free_text_is_secret(stored):
    assert Secrets.within(GIVEN, stored).values == {URL, "a", "b"}


def test_a_secret_that_names_objects_is_said_to_stay_in_the_record():
    secrets = Secrets.within(GIVEN, {"namespace": SECURE})
    assert (secrets.values, secrets.paths, secrets.exposed) == ({"net"}, set(), ("namespace",))


def test_secrets_are_scrubbed_from_messages_and_outputs():
    scrubbed = Secrets(frozenset([URL])).scrub({"problems": [{"detail": f"no {URL} here", "count": 1}]})
    assert scrubbed == {"problems": [{"detail": "no [secret] here", "count": 1}]}


@pytest.mark.parametrize(
    ("command", "pasteable"),
    [
        ("kubectl -n a get pods", "kubectl -n a get pods --context 'my; cluster'"),
        ("oc logs x | tail", "oc logs x --context 'my; cluster' | tail"),
        ("kubectl exec x -- ls", "kubectl exec x --context 'my; cluster' -- ls"),
        ("kubectl --context b get pods", "kubectl --context b get pods"),
        ("kubectl config get-contexts", "kubectl config get-contexts"),
        ("pulumi destroy", "pulumi destroy --stack prod"),
        ("pulumi config set --path a.b c", "pulumi config set --path a.b c --stack prod"),
    ],
)
def test_a_command_is_aimed_at_the_runs_cluster_and_stack(command, pasteable):
    assert commands.Destination("my; cluster", stack="prod").complete(f"Run `{command}`.") == f"Run `{pasteable}`."


def test_an_ordinary_word_is_neither_taken_for_a_secret_nor_cut_out_of_a_longer_one():
    assert Secrets.within({"wait": {"minDevicesPerNode": "all"}}, None).values == set()
    assert Secrets(frozenset(["all"])).scrub("allowReload installs all") == "allowReload installs [secret]"


@pytest.mark.parametrize(
    ("message", "in_a_program"),
    [
        (
            "Approve it with `pulumi config set --path efa-stack:efa.driver.allowReload reload-1`.",
            "Approve it by setting EfaSettings' driver.allowReload to reload-1 in the program.",
        ),
        ("Run `pulumi config set efa-stack:edition 2`.", "Set the Cluster's edition to 2 in the program."),
    ],
)
def test_a_program_of_the_users_is_not_told_to_set_stack_config(message, in_a_program):
    assert commands.Destination("a", stack="prod", reads_config=False).complete(message) == in_a_program
