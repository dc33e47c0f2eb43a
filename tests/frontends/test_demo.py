"""The demo tells its story through the real hooks, and the commands that it prints work."""

import json
import re
import subprocess
import sys
from pathlib import Path

from support import REPO, Device, needs

SCRIPT = [sys.executable, "-S", REPO / "scripts/vault-init.py", "--demo", "--dir"]
RULE = r"- \[U\] Never migrate the orders table .* \^claude-\w+"


def output(command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, **options).stdout


def printed(text, command, flags=""):
    (line,) = (line for line in text.splitlines() if re.match(rf"  .* {command} --vault ", line))
    return output(line + flags, shell=True)


def questions(text):
    found = json.loads(printed(text, "review", " --json"))["questions"]
    return {(each["kind"], *(claim["text"] for claim in each["claims"])): each for each in found}


REVERSED = ("replaced", "Keep refresh tokens in Redis", "Keep refresh tokens in Postgres, not in Redis")
EXPIRED = ("expired", "The gateway's sandbox is down")
CHANGED = ("source_changed", "A failed webhook is tried 3 times")


@needs("git")
def test_it_tells_the_story_and_leaves_a_healthy_vault(tmp_path, monkeypatch):
    device = Device(tmp_path / "my demo", tmp_path / "state", "laptop")
    with monkeypatch.context() as user:
        user.setenv("MEMVAULT_OFF", "1")
        text = output([*SCRIPT, device.root])
    assert re.search(RULE, text.partition("a new chat with Codex")[2])
    assert "made up" in text
    assert [path.name for path in (tmp_path / "state").glob("*") if path.name != "bytecode"] == []
    assert list(Path.home().iterdir()) == list(Path.cwd().iterdir()) == []

    made = device.snapshot()
    asked = questions(text)
    assert {REVERSED, EXPIRED, CHANGED} <= asked.keys()
    assert re.search(f"To verify.*{CHANGED[1]}", printed(text, "brief"), re.S)
    assert f"Governance score: {device.ok('score')['score']:g} of 100" in text
    assert {row["tier"] for row in device.ok("index")["sessions"]} == {"hot", "warm", "cold"}
    assert device.ok("link")["links"]
    assert device.ok("doctor")["findings"] == []
    assert questions(output([*SCRIPT, device.root])).keys() == asked.keys()
    assert device.snapshot() == made

    printed(text, "score")
    assert "<html" in Path("report.html").read_text(encoding="utf-8")
    folder = re.search("Run the answers in (.*)", text)[1]
    for question in (REVERSED, CHANGED):
        output([sys.executable, REPO / "scripts/memvault", *asked[question]["answers"][0].split()[1:]], cwd=folder)
    assert not {REVERSED, CHANGED} & questions(text).keys()


def test_it_needs_no_git_and_can_be_a_teams_default_vault(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    text = output([*SCRIPT, tmp_path / "demo", "--team", "--default"])
    assert re.search(RULE, text)
    assert {REVERSED, EXPIRED} <= questions(text).keys()
    assert "auth-refactor" in output([sys.executable, REPO / "scripts/memvault", "index"])


def test_it_stays_out_of_a_vault_in_use(device):
    device.ok("open", "real-work")
    assert device.fails(2, "init", device.root, "--demo")["error"]["code"] == "in_use"


def test_it_never_writes_over_the_users_code(device):
    device.write(".demo/shop-api/payments/retry.py", "mine")
    assert device.fails(2, "init", device.root, "--demo")["error"]["code"] == "in_use"
    assert device.read(".demo/shop-api/payments/retry.py") == "mine"


def test_review_refuses_a_checkout_that_is_not_there(device):
    assert device.fails(2, "review", "--check", "--cwd", "nowhere")["error"]["code"] == "not_a_folder"
