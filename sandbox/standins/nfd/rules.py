"""Evaluates NodeFeatureRules against one node's features."""

import re
from collections.abc import Callable, Iterable

from sandbox.api import Object
from sandbox.standins.nfd.features import Attributes, Features

_Matches = dict[str, list[Attributes]]

_RANGE = re.compile(r"\{\{\s*range\s+\.([\w.]+)\s*\}\}(.*?)\{\{\s*end\s*\}\}", re.DOTALL)
_ACTION = re.compile(r"\{\{\s*(.*?)\s*\}\}")
_COMPARISONS: dict[str, tuple[int, Callable[..., bool]]] = {
    "Gt": (1, lambda number, bound: number > bound),
    "Ge": (1, lambda number, bound: number >= bound),
    "Lt": (1, lambda number, bound: number < bound),
    "Le": (1, lambda number, bound: number <= bound),
    "GtLt": (2, lambda number, low, high: low < number < high),
    "GeLe": (2, lambda number, low, high: low <= number <= high),
}


class RuleError(Exception):
    """A mistake in a rule, which then yields nothing."""


def evaluate(rules: Iterable[Object], features: Features, log: Callable[[str], None]) -> dict[str, str]:
    labels: dict[str, str] = {}
    earlier: Attributes = {}
    features = {**features, "rule.matched": earlier}
    for rule in rules:
        try:
            matches = _match_rule(rule, features)
            if matches is None:
                continue
            new_labels, variables = _output(rule, "labels", matches), _output(rule, "vars", matches)
        except RuleError as error:
            log(f"rule {rule['name']}: {error}")
            continue
        earlier.update(new_labels | variables)
        for key, value in new_labels.items():
            resolved = _resolve(value, features)
            if resolved is not None:
                labels[key] = resolved
    return labels


def _match_rule(rule: Object, features: Features) -> list[_Matches] | None:
    """One entry for each matcher that holds; a template runs once for each."""
    alternatives = [_match_terms(alternative["matchFeatures"], features) for alternative in rule.get("matchAny", [])]
    matches = [match for match in alternatives if match is not None]
    if alternatives and not matches:
        return None
    if not rule.get("matchFeatures"):
        return matches
    required = _match_terms(rule["matchFeatures"], features)
    return None if required is None else [*matches, required]


def _match_terms(terms: list[Object], features: Features) -> _Matches | None:
    matches: _Matches = {}
    for term in terms:
        name = term["feature"].lower()
        elements = _match_term(term, features[name]) if name in features else None
        if elements is None:
            return None
        matches.setdefault(name, []).extend(elements)
    return matches


def _match_term(term: Object, feature: Attributes | list[Attributes]) -> list[Attributes] | None:
    if "matchName" in term:
        raise NotImplementedError("the NFD stand-in does not evaluate matchName")
    if "matchExpressions" not in term:
        return []
    expressions = term["matchExpressions"]
    if isinstance(feature, list):
        return [instance for instance in feature if _all_hold(expressions, instance)] or None
    if not _all_hold(expressions, feature):
        return None
    return [{"Name": name, "Value": feature.get(name, "")} for name in sorted(expressions)]


def _all_hold(expressions: Object, attributes: Attributes) -> bool:
    return all(_holds(test["op"], test.get("value", []), attributes.get(name)) for name, test in expressions.items())


def _holds(operator: str, values: list[str], actual: str | None) -> bool:
    if bool(values) == (operator in ("Exists", "DoesNotExist", "IsTrue", "IsFalse")):
        raise RuleError(f"{operator} takes {'no' if values else 'a'} value")
    if actual is None:
        return operator == "DoesNotExist"
    try:
        if operator == "InRegexp":
            return any(re.search(pattern, actual) for pattern in values)
        if operator in _COMPARISONS:
            count, compare = _COMPARISONS[operator]
            bounds = [int(value) for value in values]
            if len(bounds) != count or bounds != sorted(set(bounds)):
                raise RuleError(f"{operator} takes {count} ascending values")
            return compare(int(actual), *bounds)
    except (ValueError, re.error) as error:
        raise RuleError(str(error)) from error
    return {
        "In": actual in values,
        "NotIn": actual not in values,
        "Exists": True,
        "DoesNotExist": False,
        "IsTrue": actual == "true",
        "IsFalse": actual == "false",
    }[operator]


def _output(rule: Object, field: str, matches: list[_Matches]) -> dict[str, str]:
    output: dict[str, str] = {}
    for match in matches:
        lines = [line.strip() for line in _render(rule.get(f"{field}Template", ""), match).splitlines()]
        for line in filter(None, lines):
            key, separator, value = line.partition("=")
            if not separator:
                raise RuleError(f"template line {line!r} is not key=value")
            output[key] = value
    return output | dict(rule.get(field, {}))


def _render(template: str, matches: _Matches) -> str:
    """The part of Go's template language that rules use: `len`, `range` and an element's attributes."""

    def elements(name: str) -> list[Attributes]:
        if name not in matches:
            raise RuleError(f"the template names {name}, which the rule did not match")
        return matches[name]

    def expand(text: str, element: Attributes) -> str:
        return _ACTION.sub(lambda action: act(action[1], element), text)

    def act(action: str, element: Attributes) -> str:
        if length := re.fullmatch(r"len\s+\.([\w.]+)|\.([\w.]+)\s*\|\s*len", action):
            return str(len(elements(length[1] or length[2])))
        if not re.fullmatch(r"\.\w+", action):
            raise NotImplementedError(f"the NFD stand-in does not evaluate the template action {action!r}")
        if action[1:] not in element:
            raise RuleError(f"the template names the missing key {action}")
        return element[action[1:]]

    template = re.sub(r"-\}\}\s*", "}}", re.sub(r"\s*\{\{-", "{{", template))
    return expand(
        _RANGE.sub(lambda loop: "".join(expand(loop[2], element) for element in elements(loop[1])), template), {}
    )


def _resolve(value: str, features: Features) -> str | None:
    if not value.startswith("@"):
        return value
    domain, _, rest = value[1:].partition(".")
    name, _, attribute = rest.partition(".")
    feature = features.get(f"{domain}.{name}")
    return feature.get(attribute) if isinstance(feature, dict) else None
