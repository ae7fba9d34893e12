"""Registry logins, and the Secret that holds them."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Annotated

import pydantic
from pydantic import Field

from efa_stack.core import errors, fields, settings, text

KEY = "efa-stack:pullSecrets"
_SERVER = r"(?:https?://)?[A-Za-z0-9*][-A-Za-z0-9.*]*(?::\d{1,5})?(?:/[-\w./]*)?"
_MAX_PASSWORD = 64 * 1024
_SET_AS_SECRET = f"In stack config, set it with `pulumi config set --secret --path {KEY}.NAME.password`."


def _verbatim(value: object) -> str:
    """A password may be a whole key file. Only the line break that a pipe adds is no part of it."""
    if not isinstance(value, str):
        raise ValueError("must be text: put it in quotes")
    if not 0 < len(value.rstrip("\r\n")) <= _MAX_PASSWORD:
        raise ValueError(f"must have from 1 to {_MAX_PASSWORD} characters")
    return value.rstrip("\r\n")


class Login(settings.Section):
    server: Annotated[str, fields.matching(_SERVER, "a registry, such as registry.example.com:5000")] = Field(
        description="The registry, as images' names spell it."
    )
    username: Annotated[str, fields.matching(r"[!-9;-~]+", "a name with no colon or space")] = Field(
        description="The user or robot account."
    )
    password: Annotated[str, pydantic.BeforeValidator(_verbatim)] = Field(
        repr=False, description="Its password or token. Stack config needs `--secret` for it."
    )

    @property
    def auth(self) -> str:
        return _base64(f"{self.username}:{self.password}")


def _one_per_server(logins: tuple[Login, ...]) -> tuple[Login, ...]:
    if not logins or len({login.server for login in logins}) < len(logins):
        raise ValueError("must have at least one login, and no server twice")
    return logins


def _listed(value: object) -> object:
    if isinstance(value, Mapping) and len(value) == 1 and all(isinstance(item, Mapping) for item in value.values()):
        raise ValueError("""is not a login. For a name with a dot, `--path` needs brackets: '["quay.io"].password'""")
    if not isinstance(value, Mapping | Login | list | tuple):
        raise ValueError("must have a server, a username and a password")
    return [value] if isinstance(value, Mapping | Login) else value


Logins = Annotated[tuple[Login, ...], pydantic.BeforeValidator(_listed), pydantic.AfterValidator(_one_per_server)]
PullSecrets = dict[fields.ObjectName, Logins]


class _Stack(settings.Section):
    pull_secrets: PullSecrets = Field(default_factory=dict)


def parse(written: object) -> PullSecrets:
    try:
        return settings.parse(_Stack, {"pullSecrets": written}, "").pull_secrets
    except errors.Refusal as refusal:
        raise errors.Refusal(*(_as_written(fault, written) for fault in refusal.faults)) from None


def _as_written(fault: errors.Fault, written: object) -> errors.Fault:
    where = f"efa-stack:{fault.where.removeprefix('.')}"
    for name, entry in written.items() if isinstance(written, Mapping) else ():
        if isinstance(entry, Mapping):
            where = where.replace(f"{KEY}.{name}[0]", f"{KEY}.{name}")
    is_missing = where.endswith(".password") and fault.what == "is required"
    return errors.Fault(where, fault.what, _SET_AS_SECRET if is_missing else fault.remedy)


def clear_text_faults(stored: object) -> list[errors.Fault]:
    """`stored` is the key's value in the stack file, where a secret is a map with the key `secure`."""
    entries = stored.items() if isinstance(stored, Mapping) else ()
    names = [
        str(name)
        for name, entry in entries
        for login in (entry if isinstance(entry, list) else [entry])
        if isinstance(login, Mapping) and isinstance(login.get("password"), str)
    ]
    what = f"the password of {text.printable(text.some(names))} stands in clear in the stack file"
    return [errors.Fault(KEY, what, _SET_AS_SECRET)] if names else []


def data(logins: Sequence[Login]) -> dict[str, str]:
    """Return a Secret's data, as `kubectl create secret docker-registry` writes it."""
    auths = {
        login.server: {"username": login.username, "password": login.password, "auth": login.auth} for login in logins
    }
    return {".dockerconfigjson": _base64(json.dumps({"auths": auths}, sort_keys=True))}


def _base64(plain: str) -> str:
    return base64.b64encode(plain.encode()).decode()
