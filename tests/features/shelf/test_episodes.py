import os
import subprocess

import pytest
import yaml
from features.shelf.shelf_samples import BODY, NOW, SECRET, TOPICS, flags, shelve
from support import needs

from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import links_in
from memvault.core.text.tokens import count_tokens
from memvault.features.shelf.episodes import read_episode
from memvault.features.views.shelf import render_indexes

INDEX, LEDGER = "memory/episodes/INDEX.md", "memory/episodes/ledger.tsv"


def test_a_taken_slug_never_overwrites(device):
    first = shelve(device)
    second = shelve(device, "## Artifacts\n- notes.txt", slug="Tokens", kind="research")
    assert (first["path"], second["id"]) == (f"{TOPICS}/2031-02-03-tokens.md", "2031-02-03-tokens-2")
    assert "Tokens stay in SQLite." in first["text"]
    assert device.ok("recall", first["id"], "--section", "decisions")["text"] == BODY.strip()


def test_all_faults_come_at_once(device):
    failed = device.fails(2, "shelve", *flags("..", "", "session", "word " * 121), stdin="```\n## Timeline\nx\n```")
    assert [f["code"] for f in failed["faults"]] == ["empty_text", "bad_slug", "long_digest", *["missing_section"] * 2]


@pytest.mark.parametrize(("unit", "most"), [("word ", 120), ("字", 240)])
def test_the_digest_limit(device, unit, most):
    device.fails(2, "shelve", *flags(digest=unit * (most + 1)), stdin=BODY)
    shelve(device, digest=unit * most)


def test_a_title_or_digest_forges_nothing(device):
    digest, title = "Fine.\n## Timeline\n---\n```\n%% <!--", "x]] [[Evil]]\nkind: session"
    made = shelve(device, title=title, digest=digest)
    assert yaml.safe_load(device.read(made["path"]).split("---\n")[1])["kind"] == "topic"
    assert device.ok("recall", made["id"])["sections"] == ["Digest", "Decisions"]
    assert device.ok("recall", made["id"], "--section", "Digest")["text"] == f"## Digest\n{digest}"
    assert [f"{link.target}.md" for link in links_in(Note(device.read(INDEX)))] == [made["path"]]


def test_recall_gives_one_section_and_only_journals_an_access(device):
    made = shelve(device, "## 1. Decisions\n- a\n### Timeline\n```\n## Artifacts\n```\n## Open Threads\n- b\n")
    note = device.read(made["path"])
    assert device.ok("recall", "tokens", "--section", "decisions")["text"].endswith("## Artifacts\n```")
    assert device.ok("recall", made["path"], "--section", "open-threads")["text"] == "## Open Threads\n- b"
    assert "Decisions" in device.fails(2, "recall", made["id"], "--section", "artifacts")["error"]["hint"]
    device.fails(2, "recall", "../../../MOC")
    assert device.read(made["path"]) == note
    assert [event["action"] for event in device.ok("changes")["events"]].count("access") == 2


def test_secrets_are_refused_and_a_dry_run_writes_nothing(device):
    assert SECRET not in str(device.fails(4, "shelve", *flags(), stdin=BODY + SECRET))
    before = device.snapshot()
    assert device.ok("shelve", *flags(), "--dry-run", stdin=BODY)["plan"]
    assert device.snapshot() == before


def test_the_ledger_and_stats(device):
    assert device.ok("stats")["ratio"] == 0
    assert shelve(device, tokens_in=9000, notes="=SUM(A1)\tb\nc")["warnings"]
    assert device.read(LEDGER).splitlines()[1:] == ["2031-02-03\t2031-02-03-tokens\tlive\t9000\t6\t'=SUM(A1) b c"]
    stats, standing = device.ok("stats"), count_tokens(device.read(INDEX)) + 6
    assert (stats["standing_tokens"], stats["shelved_tokens"]) == (standing, 9000)
    assert stats["ratio"] == round(9000 / standing, 2)


def test_views_follow_the_notes_and_their_copies_are_cleared(device):
    device.ok("index")
    assert INDEX not in device.snapshot()
    made = shelve(device)
    device.ok("index")
    before = device.snapshot()
    device.write("memory/episodes/INDEX 2.md", before[INDEX])
    device.write("memory/episodes/ledger (1).tsv", before[LEDGER])
    device.write(INDEX, before[INDEX] + b"stale")
    device.ok("index")
    assert device.snapshot() == before
    os.unlink(device.root / made["path"])
    device.ok("index")
    assert made["id"] not in device.read(INDEX) + device.read(LEDGER)


@pytest.mark.parametrize("count", [1, 113, 1441, 6000])
@pytest.mark.parametrize("word", ["long words ", "数据库"])
def test_the_index_is_small_and_reaches_every_episode(count, word):
    model = read_episode(f"{TOPICS}/2031-02-03-a.md", Note(f"# {word * 40}\n## Digest\n{word * 60}"))
    episodes = [model.replace(path=f"{TOPICS}/2031-02-03-{word[:3] * 6}{n}.md") for n in range(count)]
    views = render_indexes(episodes)
    assert count_tokens(views[INDEX]) < 1500
    first = [f"{link.target}.md" for link in links_in(Note(views[INDEX]))]
    second = [f"{link.target}.md" for page in first if page in views for link in links_in(Note(views[page]))]
    assert sorted(path for path in first + second if path not in views) == sorted(each.path for each in episodes)


@needs("git")
def test_auto_push_is_loud_until_the_episode_reaches_the_remote(device, tmp_path):
    def git(*args):
        return subprocess.run(["git", "-C", device.root, *args], check=True, capture_output=True, text=True).stdout

    device.write("SETTINGS.md", "---\nformat: 1\nauto_push: true\n---\n")
    git("init", "-b", "main")
    git("remote", "add", "origin", str(tmp_path / "remote.git"))
    failed = device.run("shelve", "--json", *flags(), stdin=BODY, now=NOW)
    assert (failed.code, failed.json["id"]) == (5, "2031-02-03-tokens")
    assert "SQLite" in device.read(failed.json["path"])
    git("init", "--bare", "-b", "main", str(tmp_path / "remote.git"))
    assert shelve(device)["path"] in git(f"--git-dir={tmp_path / 'remote.git'}", "ls-tree", "-r", "main")


def test_a_memshelf_shelf_is_a_batch(device, tmp_path):
    folder = tmp_path / "old" / "docs" / "topics"
    folder.mkdir(parents=True)
    head = "# 2030-05-06-dns\n\n---\nkind: topic\ndisplay_title: Переезд DNS\napprox_tokens: 41,000\n---\n"
    (folder / "2030-05-06-dns.md").write_text(f"{head}## Digest\nMoved.\n{BODY}", encoding="utf-16")
    (folder / "broken.md").write_bytes(b"caf\xe9")
    assert len(device.fails(3, "import", tmp_path / "old")["plan"]) == 1
    done = device.ok("import", tmp_path / "old", "--yes")
    assert (done["imported"], done["findings"][0]["path"]) == (["2030-05-06-dns"], "docs/topics/broken.md")
    assert device.ok("recall", "dns")["text"] == f"# Переезд DNS\n\n## Digest\nMoved.\n\n{BODY.strip()}"
    assert "\timport\t41000\t" in device.read(LEDGER)
    assert device.ok("import", tmp_path / "old")["already_shelved"] == ["2030-05-06-dns"]
