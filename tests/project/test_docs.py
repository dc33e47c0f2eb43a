"""The manual matches the product."""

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
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_each_public_method_is_in_the_api_page():
    page = (REPO / "docs/api.md").read_text(encoding="utf-8")
    methods = [name for name, _ in inspect.getmembers(Vault, inspect.isroutine) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}" not in page] == []


def test_each_setting_is_in_the_schema_and_in_the_settings_note():
    source = "\n".join(path.read_text(encoding="utf-8") for path in REPO.glob("src/**/*.py"))
    read = set(re.findall(r'settings\.(?:text|names|choice|flag|number)\(\s*"(\w+)"', source))
    known = json.loads((REPO / "src/memvault/schemas/settings.json").read_text())["properties"].keys()
    note = (REPO / "templates/SETTINGS.md").read_text(encoding="utf-8")
    assert len(read) > 5
    assert read <= known
    assert [name for name in known if f"`{name}`" not in note] == []
