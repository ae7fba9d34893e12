"""Registry Secrets that the stack makes from its own secrets."""

import base64
import json

import pulumi
import pytest
from google.protobuf import json_format

from efa_stack import Cluster, Efa, EfaSettings, Refusal
from tests.unit.preflight.stacks import PREBUILT
from tests.unit.preflight.world import new

LOGIN = {"server": "example.com", "username": "robot", "password": "hunter2"}
USES = {"driver": PREBUILT | {"registrySecret": "mine"}, "kmmNamespace": "kmm", "imagePullSecrets": ["mine", "theirs"]}
NAME = "efa-pull-secret-efa-system.mine"


def program(logins=lambda: {"mine": LOGIN}, **settings):
    def run():
        Efa("efa", EfaSettings(**USES | settings), cluster=Cluster(context="memory", pull_secrets=logins()))

    return run


def secrets(engine):
    return sorted(name for name, request in engine.requests.items() if request.type.endswith(":Secret"))


def auths(engine):
    data = json_format.MessageToDict(engine.requests[NAME].object)["data"]["value"]
    return json.loads(base64.b64decode(data[".dockerconfigjson"]))["auths"]


def test_it_is_made_in_each_namespace_that_names_it_before_what_pulls(engine):
    engine.run(program())
    assert secrets(engine) == [NAME, "efa-pull-secret-kmm.mine"]
    assert "efa-pull-secret-kmm.mine" in engine.after["efa-module"]
    assert NAME in engine.after["efa-plugin"]


@pytest.mark.parametrize(
    "logins",
    [
        lambda: {"mine": LOGIN},
        lambda: {"mine": [LOGIN | {"password": "hunter2\n"}]},
        lambda: {"mine": LOGIN | {"password": pulumi.Output.secret("hunter2")}},
        lambda: pulumi.Output.secret({"mine": LOGIN}),
    ],
    ids=["plain", "piped", "secret-password", "all-secret"],
)
def test_the_login_is_a_secret_of_its_object_alone(engine, logins):
    engine.run(program(logins))
    assert auths(engine) == {
        "example.com": {"username": "robot", "password": "hunter2", "auth": "cm9ib3Q6aHVudGVyMg=="}
    }
    assert {"data", "__inputs"} <= set(engine.requests[NAME].additionalSecretOutputs)
    assert "hunter2" not in str(engine.requests) + str(engine.state)


def test_a_password_may_be_unknown_in_a_preview(engine):
    engine.preview = True
    engine.run(program(lambda: {"mine": LOGIN | {"password": pulumi.CustomResource("x:y:Robot", "robot", {}).id}}))
    assert NAME in secrets(engine)


@pytest.mark.parametrize(
    ("logins", "words"),
    [
        ({"mine": LOGIN | {"pasword": "hunter2"}}, r"pullSecrets.mine.pasword: is not a setting"),
        ({"mine": LOGIN | {"username": "robot:hunter2"}}, "no colon"),
        ({"mine": LOGIN | {"server": "robot:hunter2@example.com"}}, "must be a registry"),
        ({"mine": LOGIN | {"password": ""}}, "password: is required"),
        ({"mine": [LOGIN, LOGIN]}, "no server twice"),
        ({"Mine!": LOGIN}, "lower-case"),
        ([LOGIN], "must be a map"),
        ({"mine": "hunter2"}, "must have a server, a username and a password"),
        ({"quay": {"io": LOGIN}}, "`--path` needs brackets"),
    ],
)
def test_a_bad_login_is_refused_and_not_repeated(engine, logins, words):
    with pytest.raises(Refusal, match=words) as refusal:
        engine.run(program(lambda: logins))
    assert "hunter2" not in str(refusal.value)


def test_a_secret_that_was_made_by_hand_is_not_taken(engine):
    engine.world.write(new("Namespace", "kmm"))
    engine.world.write(new("Secret", "mine", "kmm"))
    with pytest.raises(Refusal, match="Secret kmm/mine: exists and is not ours"):
        engine.run(program())


def test_a_user_who_may_not_write_secrets_is_refused_first(engine):
    engine.world.api.forbidden.add("secrets")
    with pytest.raises(Refusal, match=r"(?s)patch, watch secrets in kmm.*pull-secrets-deployer"):
        engine.run(program())


def test_it_is_not_withdrawn_from_under_what_uses_it(engine):
    engine.run(program())
    with pytest.raises(Refusal, match="Secret kmm/mine would be deleted while efa still uses it"):
        engine.run(program(dict))


def test_it_goes_with_the_last_setting_that_names_it(engine, monkeypatch):
    warnings = []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, **_: warnings.append(message))
    engine.run(program(driver=PREBUILT))
    engine.run(program(driver=PREBUILT, imagePullSecrets=[]))
    assert "Secret efa-system/mine stays, as it is named by pod" in warnings[-1]
    engine.run(program(driver=PREBUILT, imagePullSecrets=[]))
    assert secrets(engine) == []
    assert "has mine, which nothing uses" in warnings[-1]


def test_it_stays_while_a_pod_or_a_loaded_driver_still_names_it(engine):
    engine.run(program())
    pod = new("Pod", "old", "efa-system") | {"spec": {"imagePullSecrets": [{"name": "mine"}]}}
    loaded = {"name": "other", "namespace": "kmm", "imageRepoSecret": {"name": "mine"}}
    engine.world.api.put(pod)
    engine.world.api.put(new("NodeModulesConfig", "gone-0") | {"status": {"modules": [loaded]}})
    engine.preview = True
    engine.run(program(lambda: {"new": LOGIN}, driver=PREBUILT | {"registrySecret": "new"}, imagePullSecrets=["new"]))
    kept = [name for name in secrets(engine) if list(engine.requests[name].ignoreChanges) == ["*"]]
    assert kept == [NAME, "efa-pull-secret-kmm.mine"]


@pytest.mark.parametrize(
    ("fields", "owner", "words"),
    [({"type": "Opaque"}, "efa", "a Secret's type cannot change"), ({}, "gpu", "a Secret with a name of its own")],
)
def test_a_namesake_that_cannot_be_handed_over(engine, fields, owner, words):
    secret = new("Secret", "mine", "kmm") | fields
    secret["metadata"]["annotations"] = {"efa-stack/owner": f"project/stack/{owner}"}
    engine.world.write(new("Namespace", "kmm"))
    engine.world.write(secret)
    with pytest.raises(Refusal, match=words):
        engine.run(program())
