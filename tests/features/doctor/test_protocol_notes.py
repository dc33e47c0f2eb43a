"""An existing vault is offered the newer protocol notes, and keeps any that its user changed."""

import shutil

import pytest
from support import REPO, Device, needs_symlinks

from memvault.core.store.assets import template
from memvault.core.store.layout import PROTOCOL_NOTES
from memvault.features.doctor.protocol_notes import EDITIONS, edition

PROTOCOL = "AGENT_PROTOCOL.md"


@pytest.fixture
def old(tmp_path):
    shutil.copytree(REPO / "tests/project/formats/1/vault", tmp_path / "old")
    return Device(tmp_path / "old", tmp_path / "old-state", "later")


def offered(result):
    return [name for name in PROTOCOL_NOTES if any(name in note for note in result["notes"])]


@pytest.mark.parametrize("name", PROTOCOL_NOTES)
def test_todays_text_will_be_known_to_later_releases(name):
    assert EDITIONS[name][-1] == edition(template(name)), "add the new edition to EDITIONS"


def test_a_new_vault_is_offered_nothing(device):
    assert offered(device.ok("doctor")) == []


@pytest.mark.parametrize(("ending", "mark"), [("\n", ""), ("\r\n", ""), ("\r\n", "\ufeff")], ids=["LF", "CRLF", "BOM"])
def test_untouched_notes_are_offered_and_replaced_only_on_a_yes(old, ending, mark):
    for name in PROTOCOL_NOTES:
        old.write(name, mark + old.read(name).replace("\n", ending))
    before = old.snapshot()
    for flags in ((), ("--fix",), ("--fix", "--dry-run")):
        result = old.ok("doctor", *flags)
        assert (result["findings"], offered(result)) == ([], list(PROTOCOL_NOTES))
    assert old.snapshot() == before
    result = old.ok("doctor", "--fix", "--yes")
    assert ([finding["path"] for finding in result["fixed"]], offered(result)) == (list(PROTOCOL_NOTES), [])
    for name in PROTOCOL_NOTES:
        assert (old.root / name).read_bytes() == (mark + template(name).replace("\n", ending)).encode()
    assert old.ok("doctor", "--fix", "--yes")["fixed"] == []


@pytest.mark.parametrize(
    "edit",
    [lambda data: data + b"Mine.\n", lambda data: data.replace(b"\n", b" \n", 1), lambda _: b"", lambda _: b"caf\xe9"],
    ids=["a line", "a space", "emptied", "another encoding"],
)
def test_a_changed_note_is_never_overwritten(old, edit):
    note = old.root / PROTOCOL
    note.write_bytes(mine := edit(note.read_bytes()))
    old.run("doctor", "--fix", "--yes")
    old.ok("init", old.root)
    assert note.read_bytes() == mine
    assert old.read("MEMORY.md") == template("MEMORY.md")


def test_the_advice_for_a_changed_note_works(old):
    old.write(PROTOCOL, old.read(PROTOCOL) + "Mine.\n")
    (advice,) = (note for note in old.ok("doctor", "--fix", "--yes")["notes"] if PROTOCOL in note)
    assert "rename yours and run `memvault init`" in advice
    (old.root / PROTOCOL).rename(old.root / "Our protocol.md")
    old.ok("init", old.root)
    assert old.read(PROTOCOL) == template(PROTOCOL)
    old.write(PROTOCOL, template(PROTOCOL) + "Mine.\n")
    assert offered(old.ok("doctor")) == []


@needs_symlinks
def test_a_linked_note_is_left_alone(old, tmp_path):
    shared = (old.root / PROTOCOL).rename(tmp_path / "shared.md")
    before = shared.read_bytes()
    (old.root / PROTOCOL).symlink_to(shared)
    old.run("doctor", "--fix", "--yes")
    assert (old.root / PROTOCOL).is_symlink()
    assert shared.read_bytes() == before


def test_a_classic_vault_of_the_first_release_keeps_its_folders(first_release_script, tmp_path):
    classic = Device(tmp_path / "classic", tmp_path / "classic-state", "older")
    assert classic.spawn("init", classic.root, "--layout", "classic", script=first_release_script).code == 0
    assert len(classic.ok("doctor", "--fix", "--yes")["fixed"]) == len(PROTOCOL_NOTES)
    assert "`user memory/MEMORY.md`" in classic.read("MEMORY.md")
