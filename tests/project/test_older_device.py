"""A device that still runs the first release shares the vault without loss. These tests run that release's code."""

import subprocess

ADDED = ("cues", "until", "anchor", "authorized", "contests")


def by_id(shown):
    return {item["id"]: item for item in shown["items"]}


def test_it_reads_its_own_fields_and_keeps_the_added_ones_through_an_edit(device, first_release, tmp_path):
    (tmp_path / "cwd/pay.py").write_bytes(b"LIMIT = 500\n")
    subprocess.run(["git", "init", "-q"], check=True)
    device.ok("open", "s")
    rule = device.ok("add", "s", "facts", "The limit is 100", "--tag", "U")["id"]
    guess = device.ok(
        *("add", "s", "facts", "The limit is 500", "--tag", "I", "--confidence", "low", "--source", "pay.py:1"),
        *("--cues", "cap, 100% (max)", "--until", "2099-01-01", "--supersedes", rule, "--authorized", 'go "on" (now)'),
    )["id"]
    before = by_id(device.ok("show", "s"))[guess]
    assert all(before[name] for name in ADDED[:4])

    seen = by_id(first_release("show", "s"))[guess]
    assert (seen["hypothesis"], seen["source"], seen["supersedes"]) == (True, "pay.py:1", rule)
    assert seen["text"].startswith("The limit is 500 (until: 2099-01-01)")

    for confidence in ("medium", "high"):
        first_release("edit", "s", guess, "--confidence", confidence, agent="codex")
    after = by_id(device.ok("show", "s"))[guess]
    assert [after[name] for name in ("text", *ADDED)] == [before[name] for name in ("text", *ADDED)]
    assert after["confidence"] == "high"


def test_its_writes_and_syncs_keep_verdicts_and_leave_an_archived_session_there(device, first_release):
    then, now = "2031-01-05T10:00Z", "2031-06-05T10:00Z"
    device.ok("open", "s", "--project", "shop", now=then)
    fact = device.ok("add", "s", "facts", "The port is 80", "--tag", "I", "--confidence", "high", now=then)["id"]
    todo = device.ok("add", "s", "todos", "Migrate", now=then)["id"]
    device.ok("close", "s", now=then)
    device.ok("archive", "--yes", now=now)
    device.ok("retire", fact, "--why", "moved", now=now)
    device.ok("tick", "s", todo, now=now)

    first_release("remember", "Bob owns billing", "--project", "shop", "--tag", "U", now=now)
    assert not first_release("sync", now=now)["conflicts"]
    shown = device.ok("show", "s", now=now)
    assert (shown["tier"], [item["standing"] for item in shown["items"]]) == ("cold", ["retired", "done"])
    assert "hand-edit" not in [event["action"] for event in device.ok("changes", now=now)["events"]]
