"""The part of CEL that dranet's `--filter` is given in practice (pkg/filter/filter.go). Any more is a crash."""

import ast
import re
from typing import Any

from sandbox.api import Object

DEFAULT = '!("dra.net/type" in attributes) || attributes["dra.net/type"].StringValue != "veth"'
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not "}
_FIELDS = {"StringValue": "string", "BoolValue": "bool", "IntValue": "int"}


def keeps(expression: str, device: Object) -> bool:
    """Like dranet, it keeps a device on which the expression fails."""
    python = re.sub(r'"[^"]*"|&&|\|\||!(?!=)', lambda token: _OPERATORS.get(token[0], token[0]), expression)
    names = {"attributes": device["attributes"], "true": True, "false": False}
    try:
        return not expression or _value(ast.parse(python.strip(), mode="eval").body, names) is True
    except KeyError:
        return True


def _value(node: ast.expr, names: Object) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in names:
            return names[name]
        case ast.Subscript(mapping, key):
            return _value(mapping, names)[_value(key, names)]
        case ast.Attribute(attribute, field) if field in _FIELDS:
            return _value(attribute, names)[_FIELDS[field]]
        case ast.UnaryOp(ast.Not(), operand):
            return not _value(operand, names)
        case ast.BoolOp(operator, operands):
            return (all if isinstance(operator, ast.And) else any)(_value(operand, names) for operand in operands)
        case ast.Compare(left, [ast.In()], [right]):
            return _value(left, names) in _value(right, names)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as comparison], [right]):
            return (_value(left, names) == _value(right, names)) == isinstance(comparison, ast.Eq)
    raise NotImplementedError(f"the dranet stand-in cannot evaluate {ast.unparse(node)}")
