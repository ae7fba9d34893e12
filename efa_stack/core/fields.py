"""Validated value types for settings.

Users' text ends up in Dockerfiles, commands, regular expressions and selectors. Each type admits only characters
that mean nothing there.
"""

import re
from typing import Annotated, Final

import pydantic
import pydantic_core

KERNEL_VARIABLE = "${KERNEL_FULL_VERSION}"
NUMBER_FOR_TEXT: Final = "number_for_text"
"""As a validation's context, it makes each whole number in a text setting an error of this type."""

_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_SUBDOMAIN = rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*"
_LABEL_VALUE = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"
_PATH_PART = r"[a-z0-9](?:[-a-z0-9._]*[a-z0-9])?"
_REPOSITORY = rf"(?:[A-Za-z0-9][-A-Za-z0-9.]*(?::\d{{1,5}})?/)?{_PATH_PART}(?:/{_PATH_PART})*"
_DIGEST = r"(?:@sha256:[0-9a-f]{64})?"
_KERNEL = re.escape(KERNEL_VARIABLE)
# How Pulumi 3.125 hands over an unquoted 2024-01-02: as Go prints a time.
_GO_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+ [-+]\d{4} \S+"


def _as_text(value: object) -> object:
    """Undo YAML's and `pulumi config set`'s guess at a type. A whole number may have been 0123 or 2.0."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        raise ValueError("was read as a number, which turns 1.10 into 1.1: put it in quotes")
    if isinstance(value, str) and re.fullmatch(_GO_TIME, value):
        raise ValueError("was read as a date: put it in quotes")
    return value.strip() if isinstance(value, str) else value


def matching(pattern: str, expected: str, most: int = 253) -> pydantic.BeforeValidator:
    """Return a validator for text that fits `pattern` whole. Use it as `Annotated[str, matching(...)]`."""

    def check(value: object, info: pydantic.ValidationInfo) -> str:
        if info.context == NUMBER_FOR_TEXT and type(value) is int:
            raise pydantic_core.PydanticCustomError(NUMBER_FOR_TEXT, "is a number")
        if isinstance(value, dict | list):
            raise ValueError(f"is a {'map' if isinstance(value, dict) else 'list'}, and must be one text: {expected}")
        value = _as_text(value)
        if isinstance(value, str) and len(value) > most:
            raise ValueError(f"is longer than {most} characters")
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"must be {expected}")
        return value

    return pydantic.BeforeValidator(check)


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return value


def _in_range(value: int) -> int:
    if not 0 <= value < 2**31:
        raise ValueError(f"must be from 0 to {2**31 - 1}")
    return value


def listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


# Its range is not a `Field`, which would silently replace the narrower one of the setting that uses it.
Count = Annotated[int, pydantic.BeforeValidator(_no_boolean), pydantic.AfterValidator(_in_range)]
Name = Annotated[str, matching(_DNS_LABEL, "lower-case letters, digits and inner hyphens", 63)]
ObjectName = Annotated[str, matching(_SUBDOMAIN, "lower-case letters, digits, and inner hyphens or dots")]
ObjectNames = Annotated[tuple[ObjectName, ...], pydantic.BeforeValidator(listed)]
LabelKey = Annotated[
    str, matching(rf"(?:{_SUBDOMAIN}/)?{_LABEL_VALUE}", "a label key, such as node.kubernetes.io/instance-type", 317)
]
LabelValue = Annotated[
    str,
    matching(rf"(?:{_LABEL_VALUE})?", "a label value: letters, digits and inner - _ .", 63),
    pydantic.BeforeValidator(lambda value: "" if value is None else value),
]
Labels = dict[LabelKey, LabelValue]
Image = Annotated[
    str, matching(rf"{_REPOSITORY}(?::\w[-\w.]{{0,127}})?{_DIGEST}", "an image, such as example.com/team/name:1.2", 512)
]
KernelImage = Annotated[
    str,
    matching(
        rf"{_REPOSITORY}(?::(?:\w|{_KERNEL})(?:[-\w.]|{_KERNEL})*)?{_DIGEST}",
        f"an image, such as example.com/team/name; its tag may hold {KERNEL_VARIABLE} and no other variable",
        512,
    ),
]
Sha256 = Annotated[str, matching(r"[0-9a-fA-F]{64}", "64 hexadecimal digits"), pydantic.AfterValidator(str.lower)]
Url = Annotated[
    str,
    matching(
        r"https?://[-\w.]+(?::\d{1,5})?(?:/[-\w.~%/+=&?:,]*)?",
        "an http or https URL with no user, password, spaces or shell characters",
        2048,
    ),
]
