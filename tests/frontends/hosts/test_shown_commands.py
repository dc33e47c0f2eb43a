"""Every command that the skill and the protocol notes show is run, in order, on a new vault."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import REPO

from memvault.core.store.layout import PROTOCOL_NOTES

PAGES = [*sorted((REPO / "skill").rglob("*.md")), *(REPO / "templates" / name for name in PROTOCOL_NOTES)]


def shown(page):
    fences = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())
    lines = (line for language, body in fences for line in body.splitlines() if language in ("sh", ""))
    return [line for line in lines if line.startswith(("memvault ", "python3 "))]


def test_no_shell_line_is_passed_over():
    for page in PAGES:
        lines = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())).splitlines()
        assert set(filter(None, lines)) <= set(shown(page))
        # A host allows a command by how it begins, and asks about a pipe, a redirection or a second command.
        assert not any({"|", ">", "&&", ";", "<<"} & set(shlex.split(line)) for line in shown(page))
    assert len(shown(REPO / "skill/SKILL.md")) >= 6


@pytest.mark.parametrize("page", [page for page in PAGES if shown(page)], ids=lambda page: page.name)
def test_the_commands_run(page, device, transcript):
    Path("guide.md").write_text("# A guide for new engineers\n")
    values = {"TRANSCRIPT": transcript("Which relay?", "The old one"), "CONVERSATION_ID": "chat-1"}
    values |= {"SESSION": "guide", "FILE": "guide.md", "DIR": "notes", "notes.py": str(REPO / "scripts/notes.py")}
    for body in re.findall(r"(?ms)`episode.md`:\s+```markdown\n(.*?)^```", page.read_text()):
        Path("episode.md").write_text(body)
    device.ok("open", "guide")
    for line in shown(page):
        program, *words = (values.get(word, word) for word in shlex.split(line))
        if program == "python3":
            subprocess.run([sys.executable, "-S", *words], check=True, capture_output=True)
            continue
        done = device.run(*words, "--json")
        if done.code == 3 and "carry" in words:  # A batch: the agent shows the plan, and the user agrees.
            done = device.run(*words, "--json", "--yes")
        assert done.code == 0, (line, done)
        if words[0] == "add" or words[:2] == ["shape", "gate"]:
            values["ITEM_ID" if words[0] == "add" else "GATE"] = done.json["id"]
    assert device.run("provenance").code == 0
