"""The Pulumi project that the CLI would find from here."""

from pathlib import Path

import yaml

from efa_stack.core import errors, frozen, text

_FILE_NAMES = ("Pulumi.json", "Pulumi.yaml", "Pulumi.yml")


@frozen.dataclass
class Project:
    name: str
    program_folder: Path
    """Where Pulumi runs the program and its providers, and so where their relative paths start."""


def nearest() -> Project | None:
    for folder in [Path.cwd(), *Path.cwd().parents]:
        for name in _FILE_NAMES:
            if (folder / name).is_file():
                return _read(folder / name)
    return None


def _read(file: Path) -> Project:
    try:
        # All as text: for Pulumi a name such as `on` is one, and for PyYAML a boolean.
        document = yaml.load(file.read_bytes(), yaml.BaseLoader)
        name, main = str(document["name"]), file.parent / (document.get("main") or ".")
    except (OSError, yaml.YAMLError, KeyError, TypeError) as error:
        what = f"gives no project name: {text.clip(str(error))}"
        raise errors.Refusal(errors.Fault(str(file), what, "Repair it.")) from None
    return Project(name, main if main.is_dir() else main.parent)
