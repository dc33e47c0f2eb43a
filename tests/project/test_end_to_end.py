"""The whole product, in the demo vault and inside other people's."""

import json
import shutil

import pytest
from support import DATA, Device, needs_data


def test_a_command_with_nothing_to_change_writes_no_file(device):
    device.ok("init", device.root, "--demo")

    def stats():
        return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in device.root.rglob("*")}

    before = stats()
    for words in (
        "index", "sync", "provenance", "decay", "score", "link", "archive", "changes", "stats", "doctor", "brief",
        "search webhook", "show auth-refactor", "history auth-refactor", "reflect shop-api",
    ):  # fmt: skip
        device.ok(*words.split())
        assert stats() == before, words


@needs_data
@pytest.mark.parametrize(("name", "query"), [("kepano", "evergreen notes"), ("obsidian-help", "同步")])
def test_everything_runs_in_a_real_vault_and_changes_none_of_its_notes(tmp_path, name, query):
    device = Device(tmp_path / name, tmp_path / "state", "laptop")
    shutil.copytree(DATA / "vaults" / name, device.root, copy_function=shutil.copyfile)
    for folder in (device.root, *filter(lambda path: path.is_dir(), device.root.rglob("*"))):
        folder.chmod(0o755)
    theirs = device.snapshot()
    device.ok("init", device.root)
    for session in ("api", "web"):
        then = {"now": "2001-01-01"}
        device.ok("open", session, **then)
        todo = device.ok("add", session, "todos", "Rotate the signing keys", **then)["id"]
        device.ok("edit", session, todo, "Rotate both signing keys", **then)
        device.ok("tick", session, todo, **then)
        device.ok("apply", session, "-", "--yes", stdin="+ facts [U] Keys expire\n+ goal Rotate keys", **then)
        device.ok("add", session, "decisions", "Rotate monthly", "--why", "audit", **then)
        device.ok("log", session, "Rotated the keys", **then)
        device.ok(
            "remember", f"[U] The {session} signing keys rotate monthly through the gateway", "--project", session
        )
        device.ok("close", session, "--handoff", "Done", **then)
    device.ok(
        "promote",
        next(path for path in sorted(theirs) if path.endswith(".md")),
        "--to",
        "references/notes/one",
        "--authorized",
        "file it",
    )

    def script(name, *args):
        done = device.spawn(*args, "--json", script=name)
        assert done.code == 0, done
        return json.loads(done.out)

    vault = ("--vault", device.root)
    assert len(script("vault-index.py", *vault, "--notify")["sessions"]) == 2
    assert script("context-update.py", "--context", device.root / "context/api", "merge")["changed"] is False
    assert script("provenance-check.py", *vault)["findings"] == []
    assert script("reflect.py", "--work", device.root / "memory/work/api")["path"] == "memory/work/api/MEMORY.md"
    assert script("search.py", *vault, query)["results"][0]["path"] in theirs
    assert len(script("link-memory.py", *vault, "--yes")["links"]) == 1
    assert [row["suggest_archive"] for row in script("decay-score.py", *vault)["ranking"]] == [True, True]
    assert sorted(script("vault-archive.py", *vault, "--yes")["archived"]) == ["api", "web"]
    assert script("governance-score.py", *vault)["score"] == pytest.approx(100 * 5.5 / 6, abs=0.06)
    assert device.ok("changes")["events"]
    device.ok("sync")
    device.run("doctor", "--fix", "--yes")
    after = device.snapshot()
    assert {path: after[path] for path in theirs} == theirs
