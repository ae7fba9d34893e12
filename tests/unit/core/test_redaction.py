import pytest

from efa_stack.core import redaction, text


@pytest.mark.parametrize(
    "message",
    [
        "HTTPS_PROXY=http://me:CANARY@proxy:3128",
        "http://me:CAN@ARY/CANARY#@proxy:3128/",
        "proxy me:CANARY@proxy:3128 refused",
        "https://CANARY@git.example.com/repo.git",
        'Get "https://mirror.example.com/CANARY/efa.tar.gz": 404',
        "https://mirror.example.com?mail=a@CANARY",
        "https://mirror.example.com/@CANARY/x",
        "http://me:CANARY",
        "GET /v2/token?scope=pull&x=CANARY",
        "Authorization: Digest user=me, response=CANARY",
        "sent Bearer CANARY0123456789",
        '{"auth": "CANARY", "password":"two CANARY words"}',
        r'err="{\"token\":\"CANARY\"}"',
        "AWS_SECRET_ACCESS_KEY=CANARY",
        "DB_PASS: CANARY",
        "\x1b[36mpassword\x1b[0m=CANARY",
        "\x1b[1mpassword\x1b[m\x1b[K=CANARY",
        "password   : CANARY",
        "password => CANARY",
        "password=not:CANARY",
        r'{"password": "a\"CANARY"}',
        "tokens: [a, CANARY]",
        "Authorization : Bearer CANARY",
        "<password>CANARY</password>",
        "- name: HF_TOKEN\n  value: CANARY",
        '{"name":"HF_TOKEN","value":"CANARY"}',
        r"{\"name\":\"HF_TOKEN\",\"value\":\"CANARY\"}",
        "{Name:HF_TOKEN Value:CANARY ValueFrom:nil}",
        "client-key-data: CANARY",
        ".dockerconfigjson: CANARY",
        "podman login -u me -p CANARY quay.io",
        "machine example.com login me password CANARY",
        "dckr_pat_CANARYabcdefghijklmnop",
        "CANARY==\n-----END EC PRIVATE KEY-----",
        "login --password CANARY",
        "curl -u me:CANARY host",
        "eyJhbGciOiJSUzI1NiJ9.CANARY.CANARY",
        "sha256~CANARYCANARYCANARYCANARY",
        "AKIACANARYCANARY0000",
        "hf_CANARYabcdefghijklmnop",
        "-----BEGIN EC PRIVATE KEY-----\nCANARY\n-----END EC PRIVATE KEY-----",
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQCANARY",
    ],
)
def test_a_credential_is_hidden(message):
    assert "CANARY" not in redaction.redact(message)


@pytest.mark.parametrize(
    "message",
    [
        "modprobe: ERROR: could not insert 'efa': Key was rejected by service",
        "unauthorized: access to the requested resource is not authorized",
        "pull access denied, authorization failed: no basic auth credentials",
        f"registry.example.com:5000/efa/driver:1.2@sha256:{'0123abcd' * 8} cannot be pulled",
        "failed to fetch anonymous token: unexpected status: 401 Unauthorized",
        'cannot get secret: secrets "quay" not found',
        "basic initialization failed",
        "Secret login has no entry key",
        "/tmp/opt/lib/modules/extra/drivers/infiniband/hw/efa is missing",
        "see https://example.com:6443.",
        "Run `pulumi config set --secret --path efa-stack:pullSecrets.a.password`.",
    ],
)
def test_a_cause_stays_readable(message):
    assert redaction.redact(message) == message


@pytest.mark.parametrize(
    "piece", ["a", "a:", "token", "a://", "?a", "--a", "-----BEGIN ", '"a:', "eyJ-", "login ", "<token"]
)
def test_a_credential_after_a_long_line_is_hidden(piece):
    """These lines are the worst for a pattern that backtracks."""
    assert "CANARY" not in redaction.redact(piece * (100_000 // len(piece)) + "\npassword=CANARY")


def test_the_credentials_of_a_variable():
    assert redaction.credentials_in("PROXY", "http://me:p%40ssword@proxy?sig=abcdefgh&v=1") == {
        "p%40ssword",
        "p@ssword",
        "abcdefgh",
    }
    assert redaction.credentials_in("API_TOKEN", "hunter22") == {"hunter22"}
    assert redaction.credentials_in("SECRET_NAME", "efa-system") == redaction.credentials_in("A", "efa-system") == set()


def test_only_a_line_that_is_long_enough_to_have_been_clipped_loses_words():
    clipped = text.clip(f"{'x ' * 70}me:CANARY{'4' * 200}CANARY@proxy {'y ' * 65}")
    kept = redaction.without_cut_words(f"Building efa ... FAILED\n{clipped}")
    assert "CANARY" in clipped and "CANARY" not in kept and kept.startswith("Building efa ... FAILED\nx x")
