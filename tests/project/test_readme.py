"""The README, followed from the top in a scratch home folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import REPO, needs, needs_sh

README = (REPO / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.S)


def without_days_and_ids(text):
    return re.sub(r"\d{4}-\d\d-\d\d|(?<=-)[0-9a-f]{6}\b", "…", text)


def at_a_terminal(script, out):
    """Run it in the checkout, and say yes to each plan. Returns how many there were."""
    import pty

    ours, theirs = pty.openpty()
    # `make test` is what runs this test, so make only says what it would do.
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "MAKEFLAGS": "n"}
    with out.open("wb") as stdout:
        shell = subprocess.Popen(
            ["bash", "-euc", script], stdin=theirs, stdout=stdout, stderr=theirs, cwd=REPO, env=env
        )
    os.close(theirs)
    seen, answered = b"", 0
    with shell, open(ours, "r+b", buffering=0) as terminal:
        try:
            while chunk := terminal.read(4096):
                seen += chunk
                if seen.count(b"[y/N]") > answered:
                    terminal.write(b"y\n")
                    answered += 1
        except OSError:  # How Linux says that the other end has closed.
            pass
    assert shell.returncode == 0, seen.decode()
    return answered


@needs("git")
@needs("make")
@needs_sh
def test_its_commands_lead_from_nothing_to_a_team_report(tmp_path):
    home, out = Path.home(), tmp_path / "out"
    assert at_a_terminal("".join(blocks("sh")), out) == 3
    printed = out.read_text(encoding="utf-8")

    (story,) = blocks("text")
    assert without_days_and_ids(story) in without_days_and_ids(printed)
    assert "-m pytest" in printed
    for settings in (".claude/settings.json", ".codex/hooks.json"):
        assert "hook session-start" in (home / settings).read_text(encoding="utf-8")
    brief = printed.rpartition("<memvault-brief>")[2].partition("</memvault-brief>")[0]
    for line in ("Never deploy on Fridays", "Requests time out after 30 s", "Next: add a backoff"):
        assert line in brief
    assert "To verify" not in brief
    assert re.search(r"memvault review +# (.*)", README)[1] in printed
    assert "By person" in (home / "shop/report.html").read_text(encoding="utf-8")


def test_its_figures_repeat_the_figures_page():
    page = (REPO / "docs/figures.md").read_text(encoding="utf-8")
    page += (REPO / "docs/merging.md").read_text(encoding="utf-8").partition("\n## Figures\n")[2]
    rows = re.findall(r"^\|[^|]*\|([^|]*)\|", README.partition("## Figures")[2].partition("\n## ")[0], re.M)
    figures = re.findall(r"\b\d[\d.,]*(?: of [\d,]+| m?s\b)?", " ".join(rows))
    assert len(figures) >= 5
    assert [each for each in figures if not re.search(rf"(?<![\d.]){re.escape(each)}(?!\d)", page)] == []
