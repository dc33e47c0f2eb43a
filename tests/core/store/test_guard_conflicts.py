"""While SETTINGS.md or POLICY.md is in conflict, the strictest side holds."""

import pytest

from memvault.core.store.settings import Settings

COPIES = [
    "{}.sync-conflict-20310203-101500-ABCDEFG.md",
    "{} (Jo's conflicted copy 2031-02-03).md",
    "{} 2.md",
    "{}-Jos-Surface.md",
    "{}.dup.md",
]
WAYS = [*COPIES, "markers", "markers inside", "no original"]


def conflict(device, guard, frame, ours, theirs, way):
    """`frame` is the file, with `{}` for the lines that the two sides differ in."""
    markers = "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> origin/main"
    files = {f"{guard}.md": frame.format(ours)}
    if way == "markers":
        files[f"{guard}.md"] = markers.format(frame.format(ours), frame.format(theirs)) + "\n"
    elif way == "markers inside":
        files[f"{guard}.md"] = frame.format(markers.format(ours, theirs))
    elif way == "no original":
        (device.root / f"{guard}.md").unlink()
        files = {f"{guard}.md.conflict1": frame.format(ours), f"{guard}.md.conflict2": frame.format(theirs)}
    else:
        files[way.format(guard)] = frame.format(theirs)
    for path, text in files.items():
        device.write(path, text)


def settings_conflict(device, ours, theirs, way=COPIES[0]):
    conflict(device, "SETTINGS", "---\n{}\n---\n# Settings\n", ours, theirs, way)


def found(device, word):
    return {hit["path"] for hit in device.ok("search", word)["results"]}


@pytest.mark.parametrize("way", WAYS)
def test_a_folder_that_either_side_calls_private_is_private(device, way):
    for folder in ("diary", "tax", "open"):
        device.write(f"{folder}/a.md", "zebra\n")
    assert len(found(device, "zebra")) == 3
    settings_conflict(device, "private: [tax]", "private:\n  - diary", way)
    assert found(device, "zebra") == {"open/a.md"}


def test_a_list_that_a_text_merge_has_doubled_counts_twice(device):
    device.write("SETTINGS.md", "---\nprivate: [diary]\nprivate: []\n---\n")
    assert Settings(str(device.root)).is_private("diary/a.md")


def test_a_project_that_either_side_switches_off_is_off(device):
    settings_conflict(device, "projects_off: [shop]", "projects_off: tax, diary")
    assert Settings(str(device.root)).names("projects_off") == ["shop", "tax", "diary"]


@pytest.mark.parametrize("flipped", [False, True])
def test_the_other_guards_take_their_safe_value(device, flipped):
    sides = [
        "format: 1\nauto_push: true\nschedule_archive: 1d\nschedule_link: 1d",
        "format: 2\nteam: true\nschedule_link: 1d",
    ]
    settings_conflict(device, *(reversed(sides) if flipped else sides))
    settings = Settings(str(device.root))
    assert (settings.number("format", 1), settings.flag("team"), settings.flag("auto_push")) == (2, True, False)
    assert (settings.text("schedule_archive", "off"), settings.text("schedule_link", "off")) == ("off", "1d")


@pytest.mark.parametrize("way", WAYS)
def test_every_sides_rules_hold_and_only_what_all_allow_is_allowed(device, way):
    device.ok("open", "s")
    ours, theirs = "refuse badge: EMP-\\d+\nallow EMP-1\nallow EMP-2", "allow EMP-1\nrefuse case: CASE-\\d+"
    conflict(device, "POLICY", "# Policy\n```policy\n{}\n```\n", ours, theirs, way)
    for text in ("EMP-2", "CASE-7"):
        assert device.fails(4, "add", "s", "todos", text)["error"]["code"] == "policy"
    device.ok("add", "s", "todos", "EMP-1")


def test_a_fault_in_a_copy_is_reported_under_its_name(device):
    device.ok("open", "s")
    conflict(device, "POLICY", "```policy\n{}\n```\n", "mask email", "refuse badge: (", "{} 2.md")
    assert "POLICY 2.md, line 2" in device.fails(4, "add", "s", "todos", "x")["error"]["message"]


def test_a_copy_is_reported_and_a_note_with_a_like_name_is_no_side(device):
    device.ok("open", "s")
    device.write("POLICY.md", "```policy\nrefuse badge: EMP-\\d+\nallow EMP-1\n```\n")
    device.write("POLICY-travel.md", "Book trains early.\n")
    device.write("SETTINGS-LAPTOP.md", "---\nprivate: [diary]\n---\n")
    device.ok("add", "s", "todos", "EMP-1")
    assert [finding["path"] for finding in device.ok("sync")["conflicts"]] == ["SETTINGS-LAPTOP.md"]


@pytest.mark.parametrize("name", [".SETTINGS.md.icloud", COPIES[0].format("SETTINGS")])
def test_nothing_is_read_while_a_side_cannot_be(device, name):
    (device.root / "SETTINGS.md").unlink()
    device.write(name, b"caf\xe9")
    assert device.fails(2, "search", "zebra")["error"]["code"] == "bad_settings"
