"""The docs and the shipped files agree with the code."""

import importlib
import json
import re
from pathlib import Path

import jsonschema
import pytest
import typer.main
import yaml

from efa_stack import catalog, config
from efa_stack.cli import main
from efa_stack.core import settings
from efa_stack.core.causes import Cause
from tools import causes_page, commands_page, reference, settings_page

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE = "\n".join(path.read_text() for path in sorted((ROOT / "efa_stack").rglob("*.py")))
STACK_FILES = [ROOT / "Pulumi.dev.yaml", *sorted((ROOT / "examples").glob("Pulumi.*.yaml"))]
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "efa_stack" / "settings.schema.json").read_text()))


def test_the_generated_files_are_current():
    stale = [path.name for path, text in reference.files().items() if not path.exists() or path.read_text() != text]
    assert stale == [], "run `make docs`"


@pytest.mark.parametrize("path", STACK_FILES, ids=lambda path: path.name)
def test_a_stack_file_fits_the_models_and_the_schema(path):
    document = yaml.safe_load(path.read_text())
    SCHEMA.validate(document)
    values = {key: value if isinstance(value, str) else json.dumps(value) for key, value in document["config"].items()}
    assert config.load(values).context == values["kubernetes:context"]


def test_the_schema_refuses_a_misspelt_key():
    assert not SCHEMA.is_valid({"config": {"kubernetes:context": "a", "efa-stack:efa": {"driver": {"mdoe": "host"}}}})


def test_every_cause_is_described_in_full_sentences():
    described = [cause for module in causes_page.modules() for cause in causes_page.described(module)]
    lacking = [name for name, text in described if not re.fullmatch(r"\S+( \S+){2,}\.( \([\w ;']+\))?", text)]
    assert lacking == [], "put a docstring under each: what it means, and the remedy"


def test_the_page_of_causes_has_every_cause():
    for path in (ROOT / "efa_stack").rglob("*.py"):
        if re.search(r"^class \w+\(.*Cause\):", path.read_text(), re.MULTILINE):
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    causes = [cause.value for kind in Cause.__subclasses__() for cause in kind]
    assert len(causes) > 200
    assert sorted(re.findall(r"^- `(\w+)`:", causes_page.page(), re.MULTILINE)) == sorted(causes)


def test_every_command_gives_its_exit_codes():
    sections = commands_page.page().split("## `efa-stack ")[1:]
    assert len(sections) == len(main.app.registered_commands)
    assert [section.partition("`")[0] for section in sections if "Exits 0 " not in section] == []


def test_the_page_of_commands_has_every_option():
    _, shared, *sections = commands_page.page().split("\n## ")
    commands = typer.main.get_command(main.app).commands
    for (name, command), section in zip(commands.items(), sections, strict=True):
        assert section.startswith(f"`efa-stack {name}`")
        for parameter in command.params:
            usage = parameter.metavar if parameter.param_type_name == "argument" else parameter.opts[0]
            assert re.search(rf"`{re.escape(usage)}[`, ]", section), (name, usage)
            assert parameter.help in section + shared, (name, usage)


def test_every_cause_that_a_run_reports_says_what_the_run_does():
    introduction, *sections = causes_page.page().split("\n## ")
    outcomes = "|".join([*re.findall(r"^- \*(\w+)\*", introduction, re.MULTILINE), "as the node's cause"])
    of_runs = "\n".join(section for section in sections if not section.startswith("What `efa-stack "))
    # Only a command reports this one.
    assert re.findall(rf"^- `(\w+)`: (?!.*\. \((?:{outcomes}))", of_runs, re.MULTILINE) == ["RecordUnreadable"]


def fields_of(model):
    """Yield every key at any depth, with its field and whether it holds a section."""
    sections = settings.sections(model)
    for field in model.model_fields.values():
        yield field.alias, field, field.alias in sections
        if field.alias in sections:
            yield from fields_of(sections[field.alias])


@pytest.mark.parametrize("component", [None, *catalog.KEYS])
def test_the_settings_page_has_every_key_with_its_meaning_and_default(component):
    page = settings_page.page()
    model = catalog.settings_model(component) if component else config.StackSettings
    heading = f"`efa-stack:{component}`" if component else "The stack"
    own = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    assert [key for key in settings.keys(model) if not re.search(rf"`(efa-stack:)?{key}[`.[]", own)] == []
    for key, field, is_section in fields_of(model):
        lines = "\n".join(line for line in page.splitlines() if re.search(rf"[`.:]{key}[`.[]", line))
        assert lines, key
        if (is_section and key in settings_page.SELF_EVIDENT) or settings_page.INHERITED.fullmatch(field.description):
            continue
        assert [part for part in field.description.split(". ") if part not in lines] == [], key
        if isinstance(field.default, str | int):
            default = field.default if isinstance(field.default, str) else json.dumps(field.default)
            assert f"(`{default}`" in lines, key


def test_the_settings_page_describes_a_shared_section_once():
    page = settings_page.page()
    assert re.findall(r"`(\S*keySecret)`", page) == ["driver.signing.keySecret"]
    assert re.findall(r"`(\S*minReadyPercent)`", page) == ["wait.minReadyPercent"]
    assert re.search(r"^- `pools\[\]\.driver`: .*`signing`.* are as in `driver`\.$", page, re.MULTILINE)
    assert "- `pools[].driver.buildAttempt` (number): Added to that of `driver`." in page


def test_every_page_that_a_comment_names_exists():
    assert [page for page in set(re.findall(r"docs/[\w-]+\.md", SOURCE)) if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
