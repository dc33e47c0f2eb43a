import re
import shutil

import pytest
from handwritten import NOW, ago, session
from support import WINDOWS, needs

from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import links_in

MARKUP = "<img src=x onerror=alert(1)>"
FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture
def team(device):
    session(device, "auth", "## Key Facts\n- [U] Tea ^codex-abc123\n## Change Log\n- began\n", days=5, project="shop")
    device.ok("score", "--record", now=ago(20))
    device.ok("index")
    name, project = ("it's &lt;", "a&b") if WINDOWS else ("it's <b>", "a&b <i>")  # No file there has < in its name.
    session(device, name, f"## Key Facts\n- {MARKUP} | [[x]]\n", days=60, project=project)
    session(device, "w" * 80, days=1, status="active")
    device.write("memory/work/shop/MEMORY.md", "## Related Memories\n- [[blog/MEMORY]]\n")
    device.write("memory/work/blog/MEMORY.md", "")
    device.write(f"memory/work/{project}/MEMORY.md", "")
    return device


def report(device, out):
    assert device.ok("score", "--out", out, now=NOW)["out"]
    return out.read_text()


def test_the_markdown_report_has_the_facts_and_inert_text(team, tmp_path):
    before = team.snapshot()
    text = report(team, tmp_path / "new" / "report.md")
    assert team.snapshot() == before
    assert "**Score: 25 / 100.** Down 25.0 since 2031-05-12." in text
    for row in ("| provenance | 1 / 2 | 50 |", "| 2031-05-12 12:00 | 50 |", "| codex | 0 | 1 / 1 |", "| blog | shop |"):
        assert row in text
    assert re.findall(r"\*\* \(\+([\d.]+)\)", text) == ["16.7", "16.7", "11.1", "11.1", "11.1", "8.3"]
    assert not re.search(r"(?<!\\)<[a-z]", text)
    assert links_in(Note(text)) == []


def test_a_report_in_the_vault_replaces_only_an_earlier_report(team):
    team.write("Mine.md", "My note")
    before = team.snapshot()
    for _ in range(2):
        assert team.ok("score", "--out", team.root / "reports/now.md")["out"] == "reports/now.md"
    assert {path: data for path, data in team.snapshot().items() if path != "reports/now.md"} == before
    team.write("SETTINGS.md", "---\nprivate: [Diary]\n---\n")
    for path in ("Mine.md", "MOC.md", "context/new/CONTEXT.md", "references/notes/r.md", "Diary/r.md"):
        team.fails(4, "score", "--record", "--out", team.root / path)
    team.ok("score", "--out", team.root / "references/notes/r.md", "--authorized", "File the report")


def test_bad_names_and_dry_runs_write_nothing(team, tmp_path):
    team.fails(2, "score", "--out", tmp_path / "report.pdf")
    team.fails(2, "score", "--out", tmp_path)
    before = team.snapshot()
    team.ok("score", "--out", tmp_path / "report.html", "--record", "--dry-run")
    assert (list(tmp_path.glob("report*")), team.snapshot()) == ([], before)


def test_an_empty_vault_has_a_report(device, tmp_path):
    for name in ("r.md", "r.html"):
        assert "nothing to measure yet" in report(device, tmp_path / name)


def test_the_page_is_bounded(device, tmp_path):
    for n in range(1500):
        session(device, f"s{n}", "## Key Facts\n- Untagged\n", days=n / 7, importance=n % 10 / 10, agent=f"a{n}")
    page = report(device, tmp_path / "r.html")
    assert len(page) < 200_000
    assert "25 projects that need most care, of 1,500" in page


@needs("chromium")
def test_the_page_in_chromium(team, tmp_path):
    from playwright.sync_api import sync_playwright

    out = tmp_path / "report.html"
    report(team, out)
    backgrounds, requests, messages = set(), set(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for width, scheme in ((1200, "light"), (360, "dark")):
            page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True)
            page.on("request", lambda request: requests.add(request.url))
            page.on("console", lambda message: messages.append(message.text))
            page.goto(out.as_uri())
            for summary in page.locator("summary").all():
                summary.click()
            assert page.evaluate("document.documentElement.scrollWidth") == width
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert page.inner_text("#score .gauge b") == "25"
            assert MARKUP in page.inner_text("#findings")
            assert ("a&b" if WINDOWS else "a&b <i>") in page.inner_text("#projects")
            selectors = (
                "img, script",
                "#components li",
                ".trend circle.point",
                ".decay circle",
                ".links path",
                "#fixes ol li",
            )
            assert [page.locator(selector).count() for selector in selectors] == [0, 6, 2, 3, 1, 6]
    assert (len(backgrounds), requests, messages) == (2, {out.as_uri()}, [])


def test_health_leads_the_report_and_has_a_trend_by_project(device, tmp_path):
    device.ok("open", "s", "--project", "shop", now=ago(9))
    device.ok("add", "s", "facts", "The port is 80", "--tag", "U", now=ago(9))
    before = device.ok("score", "--record", now=ago(9))
    for text in ("The port is not 80", "Bob owns billing", "Lunch is at noon"):
        device.ok("add", "s", "facts", text, "--tag", "U", now=ago(8))
    after = device.ok("score", now=NOW)
    assert (before["health"], after["health"], after["project_health"]) == (100, 50, {"shop": 50})
    assert "Health: 50 / 100. `memvault review` has 1 question. Lowest: shop 50." in device.run("score", now=NOW).out
    for name in ("r.md", "r.html"):
        page = report(device, tmp_path / name)
        assert page.index("The port is not 80") < page.index("Fixes that gain most")
        assert "Down 50 since" in page
        assert "50 (-50)" in page
