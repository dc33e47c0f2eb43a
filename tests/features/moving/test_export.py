"""Exporting, and reading an export back."""

import json
from pathlib import Path

import pytest
from support import Device

from memvault.core.text.tokens import count_tokens

FIRM = ("--tag", "I", "--confidence", "high")


@pytest.fixture
def shop(device):
    def add(section, text, *flags, **options):
        return device.ok("add", "s", section, text, *flags, now="2031-02-03T10:11:12Z", **options)["id"]

    device.ok("open", "s", "--project", "shop")
    device.ok("remember", "Is on leave in March", "--user", "--tag", "U")
    rule = add("facts", "Deploys freeze on Fridays", "--tag", "U", "--cues", "ship, release")
    add("facts", "Deploys never freeze", *FIRM, "--supersedes", rule, agent="codex")
    add("facts", "The port is 81", *FIRM, "--supersedes", add("facts", "The port is 80", *FIRM))
    add("facts", "The flaky test is a race", "--tag", "I", "--confidence", "low", "--until", "2099-01-01")
    device.ok("pin", add("decisions", "Keep tokens in SQLite\n## not a heading", "--why", "no server"))
    device.ok("retire", add("facts", "Bob owns billing", *FIRM), "--why", "he left")
    device.ok("tick", "s", add("todos", "Migrate"))
    add("todos", "Quote `<!-- memvault export: end -->` in the docs")
    return device


def records(device, *flags, project="shop"):
    text = device.ok("export", "--project", project, "--format", "jsonl", *flags)["text"]
    return [json.loads(line) for line in text.splitlines()]


def test_markdown_gives_what_stands_within_its_budget(shop):
    text = shop.ok("export", "--project", "shop")["text"]
    assert all(said in text for said in ("freeze on Fridays", "port is 81", "because no server", "2031-02-03"))
    assert not any(said in text for said in ("never freeze", "is 80", "race", "Bob", "Migrate", "leave", "\n## not"))
    assert "Fridays (disputed, but in force" in text
    assert "on leave" in shop.ok("export", "--project", "shop", "--user")["text"]
    small = shop.ok("export", "--project", "shop", "--budget", "85")
    assert count_tokens(small["text"]) <= 85 and "SQLite" in small["text"] and small["omitted"]


def test_only_its_own_part_of_a_file_changes_and_adopt_passes_over_it(shop):
    path = Path("AGENTS.md")
    path.write_bytes(top := b"\xef\xbb\xbf# Mine\r\nUse pnpm.\r\n")
    shop.ok("export", "--project", "shop", "--out", path)
    path.write_bytes(path.read_bytes() + (bottom := b"\r\nTyped below.\r\n"))
    shop.ok("add", "s", "facts", "Staging is on 8443", "--tag", "U")
    assert len(shop.ok("adopt", path, "--project", "shop", "--yes")["adopted"]) == 2
    shop.ok("export", "--project", "shop", "--out", path)
    data = path.read_bytes()
    assert data.startswith(top) and data.endswith(bottom) and b"\n" not in data.replace(b"\r\n", b"")
    assert [data.count(said) for said in (b"Fridays", b"8443", b"pnpm")] == [1, 1, 1]

    path.write_bytes(broken := data.replace(b"<!-- memvault export: begin -->", b""))
    shop.fails(2, "export", "--project", "shop", "--out", path)
    shop.fails(4, "export", "--project", "shop", "--format", "jsonl", "--out", path)
    assert path.read_bytes() == broken


def test_json_lines_come_back_whole_in_another_vault(shop, tmp_path):
    other = Device(tmp_path / "other", tmp_path / "other-state", "other")
    other.ok("init", other.root)
    shop.ok("export", "--project", "shop", "--format", "jsonl", "--user", "--out", "all.jsonl")
    assert [found["code"] for found in other.ok("adopt", "all.jsonl", "--project", "shop", "--yes")["skipped"]] == [
        "other_memory"
    ]
    other.ok("adopt", "all.jsonl", "--user", "--yes")

    def essence(device):
        moved = ("path", "session", "dated", "verdicts")
        return {each["id"]: {k: v for k, v in each.items() if k not in moved} for each in records(device, "--user")}

    assert essence(other) == essence(shop)
    assert {each["standing"] for each in records(other)} == {
        "current",
        "disputed",
        "superseded",
        "hypothesis",
        "retired",
        "done",
    }
    for device in (shop, other):
        assert device.ok("adopt", "all.jsonl", "--project", "shop")["adopted"] == []


def test_in_another_project_of_the_same_vault_the_claims_get_ids_of_their_own(shop):
    shop.ok("export", "--project", "shop", "--format", "jsonl", "--out", "shop.jsonl")
    shop.ok("adopt", "shop.jsonl", "--project", "fork", "--yes")
    ours, theirs = records(shop), records(shop, project="fork")
    assert {each["id"] for each in ours}.isdisjoint(each["id"] for each in theirs)
    assert {each["text"]: each["standing"] for each in ours} == {each["text"]: each["standing"] for each in theirs}
    assert shop.ok("adopt", "shop.jsonl", "--project", "fork")["adopted"] == []


def test_a_later_export_brings_what_has_been_ended_since(device, tmp_path):
    device.ok("open", "s", "--project", "shop")
    ids = [device.ok("add", "s", "todos", text)["id"] for text in ("Retired", "Ticked", "Reworded")]
    other = Device(tmp_path / "other", tmp_path / "other-state", "other")
    other.ok("init", other.root)

    def move():
        device.ok("export", "--project", "shop", "--format", "jsonl", "--out", "shop.jsonl")
        return other.ok("adopt", "shop.jsonl", "--project", "shop", "--yes")

    move()
    device.ok("retire", ids[0], "--why", "not wanted")
    device.ok("tick", "s", ids[1])
    device.ok("edit", "s", ids[2], "In other words")
    moved = move()
    assert (moved["retired"], [finding["code"] for finding in moved["skipped"]]) == (ids[:2], ["differs"])
    assert [todo["id"] for todo in other.ok("todos", "--project", "shop")["todos"]] == ids[2:]
    assert move()["retired"] == []
