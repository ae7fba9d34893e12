"""Records the fixtures of a release: `python -m tools.release CHECKOUT FOLDER [STACK...]`.

Check the release out in a folder of its own, and run `make setup` there. Copy the last folder of tests/released, give
each new example a folder under stacks/ with a clusters.yaml, add the new keys to every-setting.yaml, and record into
the copy. The same release always gives the same files. The tests find their fixtures through `RELEASE`, in
tests/e2e/released/restore.py and tests/unit/test_released.py. v1 is commit 3a46dce.

A person writes each stack's clusters.yaml and Pulumi.dev.yaml. These are recorded:

- state.yaml is Pulumi's state, without the objects' contents.
- manifests.yaml has every object as it was declared.
- observed.yaml has what the nodes then offered, and the keys of `status --json`.
- surface.yaml and rbac/ have the exports, the settings with their defaults, and the shipped roles.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from tools.release import fixture as fixtures
from tools.release import recorder

_PROGRAM_FILES = ("Pulumi.yaml", "__main__.py")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.release", description="Record the fixtures of a release.")
    parser.add_argument("checkout", type=Path, help="a checkout of the release, in which `make setup` has run")
    parser.add_argument("folder", type=Path, help="the release's folder under tests/released")
    parser.add_argument("stacks", nargs="*", help="the stacks to record; all by default")
    arguments = parser.parse_args()
    checkout, folder = arguments.checkout.absolute(), arguments.folder.absolute()

    python = checkout / ".venv" / "bin" / "python"
    if not python.exists():
        parser.error(f"{python} does not exist. Run `make setup` in {checkout}.")
    examples = _examples(checkout)
    names = arguments.stacks or sorted({*examples, *(path.name for path in folder.glob("stacks/*"))})
    for name in names:
        if not (clusters := folder / "stacks" / name / "clusters.yaml").exists():
            parser.error(f"{clusters} does not exist. Write it to say which clusters {name} runs on.")

    shutil.copytree(checkout / "deploy" / "rbac", folder / "rbac", dirs_exist_ok=True)
    # Isolated, so that the interpreter finds its own efa_stack and not the one in this checkout.
    surface = subprocess.check_output([python, "-I", Path(__file__).with_name("surface.py")])
    fixtures.write(folder / "surface.yaml", json.loads(surface))
    for name in names:
        print(f"==> Recording {name}", flush=True)
        fixture = fixtures.Fixture(folder / "stacks" / name)
        for file, source in examples.get(name, {}).items():
            shutil.copy(source, fixture.folder / file)
        recorder.record(fixture, checkout)


def _examples(checkout: Path) -> dict[str, dict[str, Path]]:
    """Return the files that the release ships for each of its stacks, by their names in a fixture."""
    examples = {"demo": {fixtures.STACK_FILE: checkout / "Pulumi.dev.yaml"}}
    for stack_file in checkout.glob("examples/Pulumi.*.yaml"):
        examples[stack_file.name.split(".")[1]] = {fixtures.STACK_FILE: stack_file}
    for program in checkout.glob("examples/*/__main__.py"):
        examples[program.parent.name] = {file: program.with_name(file) for file in _PROGRAM_FILES}
    return examples


if __name__ == "__main__":
    main()
