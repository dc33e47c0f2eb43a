"""Each page's commands, run as they are printed, in a scratch home where the guide has been followed."""

import re
import shutil

import pytest
from new_user import Home
from support import REPO, WINDOWS, missing

WITH_OWN_TESTS = ("guide.md", "obsidian.md", "teams.md", "syncing.md", "commands.md")
PAGES = sorted(page.name for page in REPO.glob("docs/*.md") if page.name not in WITH_OWN_TESTS)


@pytest.fixture(scope="module")
def after_the_guide(tmp_path_factory):
    if WINDOWS or not shutil.which("git"):
        pytest.skip("Windows has no POSIX shell" if WINDOWS else missing("git"))
    home = Home(tmp_path_factory.mktemp("manual"))
    home.follow("guide.md")
    home.save()
    return home


@pytest.fixture
def home(after_the_guide):
    after_the_guide.restore()
    return after_the_guide


def test_the_guides_lead_to_adopted_memory_two_agents_and_a_team_report(home):
    start = """echo '{"session_id": "1", "cwd": "."}' | memvault hook session-start --host codex"""
    told = home.ok(start)
    assert [text in told for text in ("Never deploy on Fridays", "customer's email", "Postgres")] == [True] * 3
    assert [text in told for text in ("Redis", "after 30 s")] == [False] * 2
    assert [(home.path / hooks).is_file() for hooks in (".claude/settings.json", ".codex/hooks.json")] == [True] * 2
    home.follow("obsidian.md")
    home.follow("teams.md")
    report = (home.path / "shop/report.html").read_text(encoding="utf-8")
    assert [text in report for text in ("By person", "Ana", "every step explained")] == [True, True, False]


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples(home, page):
    home.follow(page)


def test_two_devices_end_with_both_todos(home):
    home.follow("syncing.md")
    desk = (home.path / "desk/context/auth/CONTEXT.md").read_text(encoding="utf-8")
    assert [desk.count(f"- [ ] {todo} ^") for todo in ("Write the rollback", "Tell support")] == [1, 1]


def test_a_transcript_that_is_wrong_fails(home):
    for step in (("memvault todos", "Nothing to do."), ("memvault show nothing",), ("memvault todos", "[exit 1]")):
        with pytest.raises(AssertionError):
            home.replay(*step)


def test_the_api_example(capsys):
    page = (REPO / "docs/api.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], {})
    found, refused = capsys.readouterr().out.splitlines()
    assert found.startswith("context/auth/CONTEXT.md ")
    assert refused.startswith("4 red_line ")
