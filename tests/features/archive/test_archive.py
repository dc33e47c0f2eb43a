import pytest
from handwritten import NOW, ago, session
from support import Device

from memvault import Vault
from memvault.errors import NeedsConfirmation


def archive(device, *flags):
    return device.ok("archive", "--yes", *flags, now=NOW)


def tiers(device):
    return {row["session"]: row["tier"] for row in device.ok("index")["sessions"]}


def test_due_needs_both_the_cutoff_and_low_retention(device):
    session(device, "due", days=31)
    session(device, "not-yet", days=30)
    session(device, "faded-but-recent", days=20, importance="low")
    session(device, "important", days=100, importance="high")
    session(device, "much-used", days=40, access_count=20)
    session(device, "active", days=400, status="active")
    assert archive(device)["archived"] == ["due"]
    assert archive(device, "--days", "35")["archived"] == ["important", "much-used"]
    device.write("SETTINGS.md", "---\narchive_days: 10\n---\n")
    assert archive(device)["archived"] == ["faded-but-recent"]
    assert [name for name, tier in tiers(device).items() if tier != "cold"] == ["active", "not-yet"]


def test_even_one_session_needs_confirming_and_a_dry_run_changes_nothing(device):
    session(device, "old", days=90)
    assert len(device.fails(3, "archive", now=NOW)["plan"]) == 1
    before = device.snapshot()
    assert device.ok("archive", "--dry-run", now=NOW)["archived"] == ["old"]
    assert device.snapshot() == before


def test_a_confirmation_covers_only_the_plan_that_was_shown(device, vault, monkeypatch):
    monkeypatch.setenv("MEMVAULT_NOW", NOW)
    session(device, "old", days=90)
    with pytest.raises(NeedsConfirmation) as shown:
        vault.archive()
    session(device, "older", days=91)
    with pytest.raises(NeedsConfirmation, match="has changed"):
        vault.archive(yes=shown.value.plan_id)


@pytest.mark.parametrize("layout", ["standard", "classic"])
def test_a_hand_written_session_goes_and_comes_back_with_its_files(tmp_path, layout):
    device = Device(Vault.init(tmp_path / "vault", layout=layout).root, tmp_path / "state", "laptop")
    path = session(device, "old", "## Key Facts\n* [U] Tea at four\n", days=90)
    typed = device.read(path)
    device.write("context/old/img/plot.png", b"\x89PNG")
    assert archive(device)["archived"] == ["old"]
    assert not (device.root / "context/old").exists()
    assert device.read("context/_archive/old/CONTEXT.md").startswith(typed)
    assert "context/_archive/old/CONTEXT" in device.read("context/_archive/_index.md")
    assert device.ok("restore", "old", now=NOW)["restored"]
    assert device.read(path).startswith(typed)
    assert device.snapshot()["context/old/img/plot.png"] == b"\x89PNG"
    assert tiers(device) == {"old": "warm"}
    assert archive(device)["archived"] == []  # Restoring was an access.


def test_restore_of_a_live_or_unknown_session(device):
    session(device, "here")
    before = device.snapshot()
    assert device.ok("restore", "here")["restored"] is False
    assert device.snapshot() == before
    assert "'here'" in device.fails(2, "restore", "hear")["error"]["hint"]


def test_a_session_moved_to_the_archive_by_hand_can_be_restored(device):
    session(device, "old", archived=True)
    device.ok("restore", "old")
    assert tiers(device) == {"old": "warm"}


def test_another_note_of_that_name_in_the_archive_is_never_touched(device):
    session(device, "old", "## Goal\n- The second attempt\n", days=90)
    session(device, "old", "## Goal\n- The first attempt\n", days=400, archived=True)
    before = device.snapshot()
    result = archive(device)
    assert (result["archived"], [f["code"] for f in result["findings"]]) == ([], ["archive_taken"])
    assert device.snapshot() == before


def test_a_file_already_in_the_archive_is_not_overwritten(device):
    session(device, "old", days=90)
    device.write("context/old/notes.txt", "new")
    device.write("context/_archive/old/notes.txt", "earlier")
    assert archive(device)["archived"] == ["old"]
    assert device.read("context/_archive/old/notes.txt") == "earlier"
    assert b"new" in device.snapshot().values()


def test_unclear_dates_and_unreadable_notes_are_findings(device):
    session(device, "ambiguous", updated="03/02/2020")
    device.write("context/binary/CONTEXT.md", b"---\nstatus: done\ntopic: caf\xe9\n---\n")
    session(device, "fine", updated="3 Feb 2020")
    result = archive(device, "--days", "0")
    assert result["archived"] == ["fine"]
    assert {f["code"] for f in result["findings"]} == {"ambiguous_date", "unknown_encoding"}


def test_a_reopening_that_only_the_journal_knows_keeps_the_session(device):
    device.ok("open", "s", now=ago(90))
    device.ok("close", "s", now=ago(90))
    stale = device.read("context/s/CONTEXT.md")
    device.ok("open", "s", now=ago(80))
    device.write("context/s/CONTEXT.md", stale)
    assert archive(device)["archived"] == []
