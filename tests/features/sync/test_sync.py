"""`sync` on one device, with the files that sync tools leave."""

import errno
import shutil

import pytest
from features.sync.carriers import NOTE, carry, new_device
from support import DATA, needs_data

from memvault.core.writing import batches
from memvault.core.writing.publication import Publication

COPIES = [
    "{}.sync-conflict-20310203-140500-ABCDEF7.md",
    "{} (Jo's conflicted copy 2031-02-03).md",
    "{} (conflicted copy 2031-02-03 093612).md",
    "{} (Conflicted copy phone 203102031405).md",
    "{} (conflict_on_2031-02-03).md",
    "{}.md.conflict1",
    "{} [Conflict].md",
    "{} 2.md",
    "{} (1).md",
    "{}-DESKTOP7.md",
]
GARDEN = "# Garden\n\nroses\nbeans\npeas\nleeks\n"


@pytest.mark.parametrize("name", COPIES)
def test_a_sessions_copy_is_folded_in_and_a_users_is_only_reported(device, tmp_path, name):
    desk = new_device(tmp_path, "desk")
    device.ok("open", "plan")
    device.ok("add", "plan", "todos", "Shared")
    carry(device, desk)
    for each in (device, desk):
        each.ok("add", "plan", "todos", f"From {each.name}")
    device.write(f"context/plan/{name.format('CONTEXT')}", desk.read(NOTE))
    own = {"references/Garden.md": GARDEN + "kale\n", f"references/{name.format('Garden')}": GARDEN + "figs\n"}
    for path, text in own.items():
        device.write(path, text)

    before = device.snapshot()
    assert NOTE in device.ok("sync", "--dry-run")["changed"]
    assert device.snapshot() == before
    result = device.ok("sync")
    assert device.texts("plan") == ["Shared", "From laptop", "From desk"]
    assert [found["path"] for found in result["conflicts"]] == list(own)[1:]
    assert {path: device.read(path) for path in own} == own

    stats = {path: path.stat().st_mtime_ns for path in device.root.rglob("*")}
    assert device.ok("sync")["changed"] == []
    assert {path: path.stat().st_mtime_ns for path in device.root.rglob("*")} == stats


def test_copies_of_the_settings_and_the_policy_are_reported(device):
    copies = [COPIES[0].format(stem) for stem in ("POLICY", "SETTINGS")]
    for path in copies:
        device.write(path, "---\nprivate: [Diary]\n---\n")
    result = device.ok("sync")
    assert ([found["path"] for found in result["conflicts"]], result["changed"]) == (copies, [])


def test_ordinary_names_are_no_conflicts(device):
    device.write("Chapter.md", GARDEN)
    device.write("Chapter 2.md", "# Garden\n\nroses\nquite\nanother\ntext\n")
    device.write("Chapter 1.md", GARDEN)
    device.write("Essay (conflict of interest).md", GARDEN)
    assert device.ok("sync")["conflicts"] == []


def test_an_overruled_property_is_named(device, tmp_path):
    desk = new_device(tmp_path, "desk")
    device.ok("open", "plan")
    carry(device, desk)
    for each in (device, desk):
        each.ok("open", "plan", "--topic", each.name)
    device.write(f"context/plan/{COPIES[0].format('CONTEXT')}", desk.read(NOTE))
    (finding,) = device.ok("sync")["findings"]
    assert ("topic: laptop" in finding["message"], device.ok("show", "plan")["topic"]) == (True, "desk")


def test_an_unreadable_note_stops_nothing(device):
    device.ok("open", "plan")
    device.write("context/odd/CONTEXT.md", b"\x81\x00\xff\xfe\x00\x00\x9d")
    for command in ("sync", "changes"):
        assert [found["path"] for found in device.ok(command)["findings"]] == ["context/odd/CONTEXT.md"]


@needs_data
def test_real_vaults_have_no_false_conflicts(device):
    shutil.copytree(DATA / "vaults", device.root / "public", ignore=shutil.ignore_patterns(".git", "*.png"))
    assert device.ok("sync")["conflicts"] == []


@pytest.mark.parametrize("blocked", ["a", "b"])
def test_a_failure_exits_2_only_if_nothing_was_kept(device, monkeypatch, blocked):
    def stage(self, stage=Publication.stage):
        if self.draft.session == blocked:
            raise OSError(errno.ENOSPC, "No space left on device")
        stage(self)

    notes = [device.ok("open", name)["path"] for name in "abc"]
    for path in notes:
        device.write(path, device.read(path).replace("## Todos\n", "## Todos\n- [ ] typed\n"))
    monkeypatch.setattr(batches, "NOTES_PER_COMMIT", 1)
    with monkeypatch.context() as patch:
        patch.setattr(Publication, "stage", stage)
        if blocked == "a":
            device.fails(2, "sync")
        else:
            result = device.ok("sync")
            assert [path for path in notes if path in result["changed"]] == notes[:1]
            left = [found["path"] for found in result["findings"] if found["code"] == "not_done"]
            assert left == [*notes[1:], "memory/user/MEMORY.md"]
    assert {*notes[1:]} <= {*device.ok("sync")["changed"]}
