"""The components by config key. Each has the same modules under the same names, imported only when used."""

import importlib
from types import ModuleType

from efa_stack.core.settings import ComponentSettings

KEYS = ("efa", "gpu", "numa", "dpu", "fec")


def module(key: str, name: str) -> ModuleType:
    return importlib.import_module(f"efa_stack.{key}.{name}")


def settings_model(key: str) -> type[ComponentSettings]:
    model: type[ComponentSettings] = getattr(module(key, "settings"), f"{key.capitalize()}Settings")
    return model
