"""Two devices take one slug on one day."""

import os
import shutil

import pytest
from features.shelf.shelf_samples import TOPICS, shelve
from support import Device

NAME = f"{TOPICS}/2031-02-03-tokens"
PATH = f"{NAME}.md"


@pytest.fixture
def rivals(device, tmp_path):
    shutil.copytree(device.root, tmp_path / "other")
    other = Device(tmp_path / "other", tmp_path / "other-state", "desktop")
    shelve(device, "## Decisions\n- from the laptop")
    shelve(other, "## Decisions\n- from the desktop, near Quillhaven", now="2031-02-03T11:00:00Z")
    return device, other


def carry(source, target, folder):
    shutil.copytree(source.root / folder, target.root / folder, dirs_exist_ok=True)


def episodes(device):
    return {path: data.decode() for path, data in device.snapshot().items() if path.startswith(TOPICS)}


def assert_settled(*devices):
    for device in devices:
        device.ok("sync")
        assert episodes(device) == episodes(devices[0])
        assert device.ok("sync")["changed"] == []
    loser, winner = sorted(episodes(devices[0]))
    assert winner == PATH
    assert "laptop" in devices[0].read(winner)
    assert "desktop" in devices[0].ok("recall", loser)["text"]
    return loser


@pytest.mark.parametrize("winner", [0, 1])
@pytest.mark.parametrize(
    "copy", [None, ".sync-conflict-20310203-110000-ABCDEFG.md", " 2.md", "-DESKTOP.md", "rclone", "git"]
)
def test_both_episodes_survive(rivals, winner, copy):
    won, lost = rivals[winner].read(PATH), rivals[1 - winner].read(PATH)
    for device, other in (rivals, rivals[::-1]):
        device.write(PATH, won)
        if copy is None:
            carry(other, device, "context/_changes")
        elif copy == "rclone":
            os.rename(device.root / PATH, device.root / f"{PATH}.conflict1")
            device.write(f"{PATH}.conflict2", lost)
        elif copy == "git":
            device.write(PATH, f"<<<<<<< ours\n{won}=======\n{lost}>>>>>>> theirs\n")
        else:
            device.write(NAME + copy, lost)
    assert_settled(*rivals)


def test_with_no_journal_carried_the_overwritten_device_restores_its_own(rivals):
    laptop, desktop = rivals
    carry(desktop, laptop, TOPICS)
    laptop.ok("sync")
    carry(laptop, desktop, TOPICS)
    loser = assert_settled(laptop, desktop)
    for device in rivals:
        os.unlink(device.root / loser)
        device.ok("sync")
        assert list(episodes(device)) == [PATH]


def test_a_late_copy_adds_nothing_and_a_hand_edit_stays(rivals):
    laptop, desktop = rivals
    carry(desktop, laptop, "context/_changes")
    loser = assert_settled(laptop)
    laptop.write(loser, laptop.read(loser) + "- typed by hand\n")
    laptop.write(f"{NAME} (conflicted copy 2031-02-03).md", desktop.read(PATH))
    assert "typed by hand" in laptop.read(assert_settled(laptop))


def test_edits_on_two_devices_are_both_kept(device):
    text = device.read(shelve(device)["path"])
    device.write(PATH, text + "- here\n")
    device.write(f"{PATH}.conflict1", text + "- there\n")
    device.ok("sync")
    assert sorted(each.split()[-1] for each in episodes(device).values()) == ["here", "there"]


def test_a_deleted_episode_stays_deleted_when_its_slug_is_used_again(device):
    os.unlink(device.root / shelve(device)["path"])
    again = shelve(device)
    device.ok("sync")
    assert list(episodes(device)) == [again["path"]]


def test_a_restored_episode_does_not_bring_back_a_purged_text(rivals):
    laptop, desktop = rivals
    laptop.write(PATH, laptop.read(PATH) + "- Quillhaven too\n")
    laptop.ok("purge", "Quillhaven", "--yes")
    carry(desktop, laptop, "context/_changes")
    assert_settled(laptop)
    assert not any(b"Quillhaven" in data for data in laptop.snapshot().values())
