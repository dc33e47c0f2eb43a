"""The manual matches the product."""

import ast
import inspect
import json
import re
import runpy

import pytest
from support import REPO

from memvault import Vault
from memvault.frontends.cli import commands
from memvault.frontends.cli.command import Command

PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]


def headings(page):
    """As GitHub spells them in a link."""
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(REPO / "tests/project/reference.py"))
    assert reference["PAGE"].read_text(encoding="utf-8") == reference["render"](), "run: make docs"


@pytest.mark.parametrize("name", commands.COMMANDS)
def test_each_command_has_help_with_an_example(device, name):
    loaded = commands.load(name)
    parts = [loaded] if isinstance(loaded, Command) else loaded.values()
    assert any(part.examples for part in parts)
    assert f"  {name} " in device.run("--help").out
    done = device.spawn(name, "--help")
    assert (done.code, done.err) == (0, "")
    assert f"memvault {name}" in done.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text)
    targets = [(page.parent / (path or page.name), heading) for path, heading in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path.name, heading) for path, heading in targets if heading and heading not in headings(path)] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_the_code_names_only_pages_that_exist():
    sources = (path for top in ("src", "benchmarks", "skill", "templates") for path in (REPO / top).rglob("*"))
    texts = (path.read_text(encoding="utf-8") for path in sources if path.suffix in (".py", ".md"))
    named = {page for text in texts for page in re.findall(r"docs/[a-z]+\.md", text)}
    assert named
    assert [page for page in named if not (REPO / page).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_chores_and_files_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    targets = re.findall(r"^([\w-]+):", (REPO / "Makefile").read_text(encoding="utf-8"), re.M)
    assert set(re.findall(r"(?:^|`)make ([\w-]+)", text, re.M)) <= set(targets)
    paths = re.findall(r"\b(?:benchmarks|tests|core|features|frontends)/[\w/]+\.py", text)
    assert [path for path in paths if not (REPO / path).exists() and not (REPO / "src/memvault" / path).exists()] == []


def test_the_api_page_has_each_method_argument_and_option():
    page = (REPO / "docs/api.md").read_text(encoding="utf-8")
    fields = re.search(r"`FIELDS` stands for `(.*?)`", page)[1]
    listed = dict(re.findall(r"^(\w+)\((.*)\)$", page.replace("FIELDS)", f"{fields})"), re.M))
    methods = {name: method for name, method in inspect.getmembers(Vault, inspect.isroutine) if name[0] != "_"}
    assert listed == {name: arguments(method) for name, method in methods.items()}
    # The options are declared only for the type checker.
    runner = ast.parse((REPO / "src/memvault/runner.py").read_text(encoding="utf-8"))
    options = next(node for node in ast.walk(runner) if isinstance(node, ast.ClassDef) and node.name == "Options")
    assert [field.target.id for field in options.body[1:] if f"`{field.target.id}`" not in page] == []


def arguments(method):
    own = (each for each in inspect.signature(method).parameters.values() if each.name not in ("self", "options"))
    return ", ".join(each.name + ("" if each.default is each.empty else "=") for each in own)


def test_each_setting_is_in_the_schema_and_in_the_settings_note():
    source = "\n".join(path.read_text(encoding="utf-8") for path in REPO.glob("src/**/*.py"))
    read = set(re.findall(r'settings\.(?:text|names|choice|flag|number)\(\s*"(\w+)"', source))
    known = json.loads((REPO / "src/memvault/schemas/settings.json").read_text())["properties"].keys()
    note = (REPO / "templates/SETTINGS.md").read_text(encoding="utf-8")
    assert len(read) > 5
    assert read <= known
    assert [name for name in known if f"`{name}`" not in note] == []
