"""`efa-stack manual` and `efa-stack roles`, and the messages that send a user to them."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from efa_stack.cli import main, manual, shipped

ROOT = Path(__file__).parents[3]
ROLES = ROOT / "deploy" / "rbac"
REPOSITORY_PATH = re.compile(
    r"(?<![\w/.$}-])(?:\.\.?/)*"
    r"(?:(?:docs|deploy|examples|template|provider|sandbox|benchmarks|tools|tests|efa_stack)/[\w.-]*|[\w-]+\.md\b)"
)


def run(*arguments):
    return CliRunner().invoke(main.app, arguments)


def names_in(printed):
    return [role["metadata"]["name"] for role in yaml.safe_load_all(printed)]


def strings_in(source):
    """Yield each string that a program can print, which a docstring is only if it is a command's."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield node.value


@pytest.fixture(scope="module")
def messages():
    package = ROOT / "efa_stack"
    in_code = [(path, text) for path in package.rglob("*.py") for text in strings_in(path.read_text())]
    generated = [package / "settings.schema.json", ROOT / "docs" / "causes.md", ROOT / "docs" / "commands.md"]
    files = [*package.rglob("*.sh"), *ROLES.glob("*.yaml"), *(ROOT / "template").glob("Pulumi*"), *generated]
    return in_code + [(path, path.read_text()) for path in files]


def test_no_message_cites_a_path_in_the_repository(messages):
    assert [(path.name, cited) for path, text in messages for cited in REPOSITORY_PATH.findall(text)] == []


@pytest.mark.parametrize(
    ("text", "is_path"),
    [
        ("Install it (docs/install.md).", True),
        ("Bind the roles in deploy/rbac to it", True),
        ("Start from ./examples/", True),
        ("See README.md", True),
        ("https://example.com/docs/efa.md", False),
        ("/opt/tools/bin", False),
    ],
)
def test_what_counts_as_such_a_path(text, is_path):
    assert bool(REPOSITORY_PATH.search(text)) is is_path


def test_every_page_and_role_that_a_message_or_a_page_names_exists(messages):
    pages = [page.read_text() for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]]
    said = "\n".join([*(text for _, text in messages), *pages])
    # NAME and PAGE stand for any.
    name = r"(?![A-Z]+\b)\w[\w-]*"
    cited = set(re.findall(rf"(?:`|^|\$ )efa-stack ((?:manual|roles)(?: {name})+)", said, re.MULTILINE))
    cited |= {f"roles {role}" for role in re.findall(r"ClusterRole (efa-stack-[\w-]+)", said)}
    code = "\n".join(path.read_text() for path in (ROOT / "efa_stack" / "cli").rglob("*.py"))
    cited |= {f"roles {role}" for role in re.findall(r'require_role\(.*"([\w-]+)"\)', code)}
    assert {"manual state", "roles efa-rollout"} <= cited
    assert [command for command in cited if run(*command.split()).exit_code] == []


def test_the_manual_lists_every_page_with_its_title():
    listed = run("manual").stdout
    assert re.search(r"^settings +Settings$", listed, re.MULTILINE)
    assert re.findall(r"^([\w-]+)  ", listed, re.MULTILINE) == sorted(page.stem for page in ROOT.glob("docs/*.md"))


@pytest.mark.parametrize("name", ["settings", "Settings", "settings.md", "settings.md#the-stack"])
def test_a_page_is_printed_whole_by_its_name_or_a_link_to_it(name):
    assert run("manual", name).stdout == (ROOT / "docs" / "settings.md").read_text()


def test_a_cause_is_printed_alone():
    heading, entry, outcome = run("manual", "NoBuildNode").stdout.splitlines()
    assert heading == "Why a node lacks the EFA driver"
    assert entry.startswith("  NoBuildNode: Every node of the architecture is tainted")
    assert outcome.startswith("    stuck: The run fails if")


def test_every_cause_of_the_page_can_be_looked_up():
    page = (ROOT / "docs" / "causes.md").read_text()
    printed = "\n".join(entry for _, entry in manual._causes(page))
    entries = re.findall(r"^- `(\w+)`(: .*)", page, re.MULTILINE)
    assert len(entries) > 200
    assert [name for name, meaning in entries if f"  {name}{meaning}" not in printed] == []


def test_two_causes_of_one_name_are_both_printed():
    assert run("manual", "NotInstalled").stdout.count("  NotInstalled:") == 2


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["manual", "setings"], "setings: there is no such page or cause\n    Did you mean settings?"),
        (["manual", "../examples/nccl-job.yaml"], "is not a page of the manual\n    Such a link leads to a file"),
        (["manual", ""], "there is no such page"),
        (["roles", "efa", "log"], "log: there is no such role\n    Did you mean logs?"),
        (["roles", "--all", "\x1b[2J"], r"\x1b[2J: there is no such role"),
    ],
)
def test_an_unknown_name_is_refused_and_nothing_is_printed(arguments, error):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert error in result.stderr


def test_a_set_of_roles_is_that_of_its_file():
    for file in ROLES.glob("*.yaml"):
        assert list(yaml.safe_load_all(run("roles", file.stem).stdout)) == list(yaml.safe_load_all(file.read_text()))


def test_several_names_give_each_role_once():
    printed = run("roles", "efa-stack-efa-reader", "logs", "efa").stdout
    assert names_in(printed) == ["efa-stack-efa-reader", "efa-stack-logs", "efa-stack-efa-deployer"]


def test_all_the_roles_are_those_listed():
    assert names_in(run("roles", "--all").stdout) == re.findall(r"efa-stack-[\w-]+", run("roles").stdout) != []


def test_an_installation_without_the_files_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(shipped, "_FOLDER", tmp_path)
    assert "this installation: has no roles" in run("roles").stderr


def test_the_commands_work_from_a_wheel_with_no_checkout(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for folder in ("efa_stack", "docs", "deploy"):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)

    def python(*arguments):
        env = {"PYTHONPATH": str(installed)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=env, encoding="utf-8")

    # With neither --wheel nor --sdist, the wheel is built from the sdist, which proves both.
    python("-m", "build", "--no-isolation", source)
    [wheel] = source.glob("dist/*.whl")
    python("-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", installed, wheel)
    shutil.rmtree(source)

    assert python("-c", "import efa_stack; print(efa_stack.__file__)").startswith(str(installed))
    for arguments in (["manual"], ["manual", "rights"], ["roles", "--all"]):
        assert python(installed / "bin" / "efa-stack", *arguments) == run(*arguments).stdout
