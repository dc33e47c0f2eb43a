import shutil

import pytest
from handwritten import NOW, session
from support import DATA, Device, needs_data

from memvault import Vault

DECIDED = "## Decisions\n- [D] Use SQLite (because: no server)\n"


def script(device, name, *args):
    done = device.spawn(*args, "--json", script=name, now=NOW)
    assert done.code == 0, done
    return done.json


def test_each_script_runs_with_only_the_standard_library(device, tmp_path):
    session(device, "old", DECIDED, days=20, project="shop")
    named, work = ("--vault", device.root), device.root / "memory/work"
    assert script(device, "vault-index.py", *named, "--notify")["sessions"][0]["tier"] == "warm"
    assert script(device, "provenance-check.py", *named)["findings"] == []
    assert script(device, "decay-score.py", *named, "--score-threshold", "0.3")["ranking"][0]["suggest_archive"]
    assert script(device, "reflect.py", "--work", work)["changed"] == ["memory/work/shop/MEMORY.md"]
    assert script(device, "reflect.py", "--work", work / "shop")["path"] == "memory/work/shop/MEMORY.md"
    assert script(device, "vault-archive.py", *named, "--days", "10", "--yes")["archived"] == ["old"]
    assert script(device, "governance-score.py", *named, "--out", tmp_path / "r.html")["score"] == 80
    assert device.spawn("--work", device.root / "context", script="reflect.py").code == 2


def test_reflection_on_logs_outside_any_vault(device, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    assert device.spawn("--work", logs, script="reflect.py").code == 2
    (logs / "2031-01-01.md").write_text(
        "The cache warmup is slow.\n- Decided to use SQLite because it needs no server\n"
    )
    (logs / "2031-01-02.md").write_text("- Cache warmup again\n- [ ] Profile it\n")
    printed = device.spawn("--work", logs, script="reflect.py").out
    for words in ('came back to "cache warmup" in 2 notes', "Decided to use SQLite", "Open todo: Profile it"):
        assert words in printed
    assert len(list(logs.iterdir())) == 2
    changes = [script(device, "reflect.py", "--work", logs, "--out", logs / "out.md")["changed"] for _ in range(2)]
    assert changes == [True, False]
    assert printed.strip() in (logs / "out.md").read_text()


@needs_data
@pytest.mark.parametrize("name", ["kepano", "obsidian-help"])
def test_the_automations_change_no_note_of_a_real_vault(tmp_path, name):
    shutil.copytree(DATA / "vaults" / name, tmp_path / "vault", copy_function=shutil.copyfile)
    device = Device(tmp_path / "vault", tmp_path / "state", "laptop")
    before = device.snapshot()
    Vault.init(device.root)
    session(device, "old", f"{DECIDED}## Change Log\n- began\n", days=90)
    for command in (["index"], ["provenance"], ["reflect", "old"], ["decay"], ["archive", "--yes"]):
        device.ok(*command, now=NOW)
    assert device.ok("score", "--out", tmp_path / "r.html", now=NOW)["score"] == 100
    assert before.items() <= device.snapshot().items()


def test_context_update_says_what_a_correction_superseded(device):
    device.ok("open", "s")
    old = device.ok("add", "s", "facts", "The port is 80", "--tag", "U")["id"]
    change = ("--mark", "+", "--section", "facts", "--summary", "The port is 8443", "--tag", "U", "--supersedes", old)
    logged = script(device, "context-update.py", "log", "--context", device.root / "context/s", *change)
    assert logged["superseded"] == [old]
