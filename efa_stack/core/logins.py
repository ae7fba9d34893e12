"""Registry logins, and the Secret that holds them."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Annotated

import pydantic
from pydantic import Field

from efa_stack.core import errors, fields, settings

KEY = "efa-stack:pullSecrets"
_SERVER = r"(?:https?://)?[A-Za-z0-9*][-A-Za-z0-9.*]*(?::\d{1,5})?(?:/[-\w./]*)?"
_MAX_PASSWORD = 64 * 1024


def _verbatim(value: object) -> str:
    """A password may be a whole key file. Only the line break that a pipe adds is no part of it."""
    if not isinstance(value, str):
        raise ValueError("must be text: put it in quotes")
    if not 0 < len(value.rstrip("\r\n")) <= _MAX_PASSWORD:
        raise ValueError(f"must have from 1 to {_MAX_PASSWORD} characters")
    return value.rstrip("\r\n")


class Login(settings.Section):
    server: Annotated[str, fields.matching(_SERVER, "a registry, such as registry.example.com:5000")] = Field(
        description="The registry, as it stands at the start of an image's name."
    )
    username: Annotated[str, fields.matching(r"[!-9;-~]+", "a name with no colon or space")] = Field(
        description="The user or robot account."
    )
    password: Annotated[str, pydantic.BeforeValidator(_verbatim)] = Field(
        repr=False, description="Its password or token. In stack config it must be set with `--secret`."
    )

    @property
    def auth(self) -> str:
        return _base64(f"{self.username}:{self.password}")


def _one_per_server(logins: tuple[Login, ...]) -> tuple[Login, ...]:
    if not logins or len({login.server for login in logins}) < len(logins):
        raise ValueError("must have at least one login, and no server twice")
    return logins


def _listed(value: object) -> object:
    return [value] if isinstance(value, Mapping | Login) else value


Logins = Annotated[tuple[Login, ...], pydantic.BeforeValidator(_listed), pydantic.AfterValidator(_one_per_server)]
PullSecrets = dict[fields.ObjectName, Logins]


class _Stack(settings.Section):
    pull_secrets: PullSecrets = Field(default_factory=dict)


def parse(given: object) -> PullSecrets:
    try:
        return settings.parse(_Stack, {"pullSecrets": given}, "").pull_secrets
    except errors.Refusal as refusal:
        named = (errors.Fault(f"efa-stack:{fault.where[1:]}", fault.what, fault.remedy) for fault in refusal.faults)
        raise errors.Refusal(*named) from None


def data(logins: Sequence[Login]) -> dict[str, str]:
    """Return a Secret's data, as `kubectl create secret docker-registry` writes it."""
    auths = {
        login.server: {"username": login.username, "password": login.password, "auth": login.auth} for login in logins
    }
    return {".dockerconfigjson": _base64(json.dumps({"auths": auths}, sort_keys=True))}


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
