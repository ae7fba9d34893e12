"""Our frozen dataclasses behave as the library's do."""

import dataclasses

from efa_stack.core import frozen


@frozen.dataclass
class Login:
    user: str
    password: str = dataclasses.field(default="", repr=False)
    note: str = dataclasses.field(default="", compare=False)


@frozen.dataclass
class Robot(Login):
    pass


def test_values_are_equal_by_their_class_and_compared_fields():
    assert {Login("a", "x", "one"), Login("a", "x", "two")} == {Login("a", "x")}
    assert Login("a", "x") not in (Login("a", "y"), Login("b", "x"), Robot("a", "x"), ("a", "x"))


def test_a_hidden_field_is_not_shown():
    assert repr(Robot("a", "secret", "n")) == "Robot(user='a', note='n')"
