"""Hides credentials in free text, such as a log. It goes by their shape, so a bare password in a sentence stays."""

import dataclasses
import functools
import re
import urllib.parse
from collections.abc import Iterator

from efa_stack.core.report import Problem, Report
from efa_stack.core.secrets import NONE, Secrets

HIDDEN = "[hidden]"

_WORDS = (
    r"pass(?:word|wd|phrase)|pwd|token|secret|credential|signature|cookie|license|"
    r"(?:api|access|private|account)[-_]?key|authorization|auth(?![a-z])|_pass(?![a-z])|_key(?![a-z])|"
    r"key-data|dockerconfigjson|dockercfg"
)
_NAMES_A_CREDENTIAL = re.compile(_WORDS, re.IGNORECASE)
_NAMES_ITS_PLACE = re.compile(r"(?:name|file|path|dir)$", re.IGNORECASE)
_SHORTEST_CREDENTIAL = 6
"""A shorter text would be found all over a log."""

_URL = re.compile(r"(?<=[A-Za-z0-9]://)[^\s\"<>`]+")
_HOST = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?=[/?#]|[.,:;')\\]*$)")
_VALUE = r"""(?:"(?:\\.|[^"\n])*"?|\\"[^"\n]*"?|'[^'\n]*'?|\[[^\]\s]*,[^\]\n]*\]?|\S+)"""
# Go joins errors with colons, as in "failed to fetch anonymous token: unexpected status: 401".
_NEXT_ERROR = r"(?<=: )(?:unexpected|failed|unable|cannot|not|invalid|expired|secrets?|get|post)(?: |:|$)"
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z)", re.DOTALL)
# The last lines of a log can start inside a key.
_END_OF_A_KEY = re.compile(r"\A[A-Za-z0-9+/=\s]*-----END [A-Z ]*PRIVATE KEY-----")
# Each keeps its first group, and hides the rest.
_AFTER_A_NAME = tuple(
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"""((?:authorization|cookie)\\?["']? ?[:=] *)[^\n]+""",
        # A variable of a container, as YAML, JSON or Go prints it.
        rf"""((?:{_WORDS})[\w.-]{{0,40}}\\?["']?,?\s{{0,40}}\\?["']?(?<!\w)value\\?["']?: *){_VALUE}""",
        rf"""((?:{_WORDS})[\w.-]{{0,40}}\\?["']?[ \t]{{0,40}}(?:=>|:=|[:=])[ \t]*+)(?!{_NEXT_ERROR}){_VALUE}""",
        rf"(<[\w-]{{0,40}}(?:{_WORDS})[\w-]{{0,40}}>)[^<\n]+(?=</)",
        rf"(\blogin (?:\S{{1,200}} ){{0,6}}?(?:-p|password) +){_VALUE}",
        rf"(--[\w-]{{0,40}}(?:{_WORDS})[\w-]{{0,40}} +)(?!-){_VALUE}",
        r"(\b(?:bearer|basic) +)(?-i:(?![a-z]+(?: |$)))[\w.~+/=-]{12,}",
        r"((?: -u| -U| --user| --proxy-user|creds)[ =]+)[^\s:]+:\S+",
        r"(\?)[\w.%-]+=\S+",
        r"""((?<![^\s="']))[\w.%-]+:(?!//)\S{1,200}(?=@(?!sha\d)[\w-])""",
    )
)
_TOKEN = re.compile(
    r"\b(?:eyJ[\w-]{8,}(?:\.[\w-]+){0,2}|sha256~[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|(?:gh[pousr]_|github_pat_|dckr_pat_|glpat-|hf_|nvapi-|pul-|xox[a-z]-)[\w-]{16,})"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/]{40,}={0,2}")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CUT_WORDS = re.compile(r"(?<!\S)\S* \.\.\. \S*")
_SHORTEST_CLIPPED = 300


def redact(message: str) -> str:
    """Of a URL only the scheme and host stay: a token can be in its path too."""
    # A colour between a name and its value would keep them apart.
    message = _END_OF_A_KEY.sub(HIDDEN, _PRIVATE_KEY.sub(HIDDEN, _COLOUR.sub("", message)))
    message = _URL.sub(lambda url: _host_alone(url[0]), message)
    for pattern in _AFTER_A_NAME:
        message = pattern.sub(rf"\1{HIDDEN}", message)
    return _LONG_RUN.sub(_unless_readable, _TOKEN.sub(HIDDEN, message))


def of_report(verdict: Report, secrets: Secrets = NONE) -> Report:
    """A detail can quote a build's last lines, a container's last words or a registry's signed URL."""

    @functools.cache
    def hidden(detail: str) -> str:
        # The secrets go first: of one that is a URL, `redact` would leave the host.
        return redact(secrets.scrub(without_cut_words(detail)))

    def redacted(problem: Problem) -> Problem:
        return dataclasses.replace(problem, detail=hidden(problem.detail), parts=tuple(map(redacted, problem.parts)))

    states = tuple(
        dataclasses.replace(state, problem=redacted(state.problem)) if state.problem else state
        for state in verdict.nodes
    )
    return dataclasses.replace(verdict, problems=tuple(map(redacted, verdict.problems)), nodes=states)


def without_cut_words(message: str) -> str:
    """Where `text.clip` has cut a line, half a credential can be left, which has no shape to know it by."""
    lines = message.split("\n")
    return "\n".join(_CUT_WORDS.sub("...", line) if len(line) > _SHORTEST_CLIPPED else line for line in lines)


def hosts_in(message: str) -> set[str]:
    """Return those of its URLs, without their ports."""
    hosts = (_HOST.match(url.rpartition("@")[2]) for url in _URL.findall(message))
    return {re.sub(r":\d+$", "", host[0]) for host in hosts if host}


def credentials_in(name: str, value: str) -> set[str]:
    """Return what must not show anywhere of a variable or setting, as a program may print it with no name beside it."""
    credentials = {part for url in _URL.findall(value) for part in _credentials_of_url(url)}
    if _NAMES_A_CREDENTIAL.search(name) and not _NAMES_ITS_PLACE.search(name):
        credentials.add(value.strip())
    return {part for part in credentials if len(part) >= _SHORTEST_CREDENTIAL}


def _credentials_of_url(url: str) -> Iterator[str]:
    user, colon, password = url.rpartition("@")[0].partition(":")
    parameters = [parameter.rpartition("=")[2] for parameter in url.partition("?")[2].split("&")]
    for part in (password if colon else user, *parameters):
        yield from (part, urllib.parse.unquote(part))


def _host_alone(url: str) -> str:
    """`url` lacks its scheme."""
    login, at, rest = url.rpartition("@")
    host = _HOST.match(rest)
    # Either the password has such a character, or the @ is in the path and what follows it is no host.
    if not host or re.search(r"[/?#]", login):
        return HIDDEN
    tail = rest[host.end() :]
    return f"{f'{HIDDEN}@' if at else ''}{host[0]}{f'/{HIDDEN}' if re.match(r'[/?#].', tail) else tail}"


def _unless_readable(run: re.Match[str]) -> str:
    """Base64 mixes cases and digits. A digest has no capitals, and a path or a name in camel case has few."""
    capitals = sum(map(str.isupper, run[0]))
    return HIDDEN if capitals * 4 >= len(run[0]) else run[0]
