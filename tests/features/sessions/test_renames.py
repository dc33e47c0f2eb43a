"""A session's or project's folder that a person renames, moves or copies."""

import shutil
import subprocess
import unicodedata

import pytest
from support import Device, needs

EARLY = "2031-01-05T10:00:00Z"
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


@pytest.fixture(autouse=True)
def fact(device):
    device.ok("open", "s", "--project", "shop", now=EARLY)
    device.ok("shape", "gate", "s", "STOP", "Legal has not cleared this", now=EARLY)
    device.ok("remember", "Stripe confirms invoices", "--project", "shop", "--tag", "U", now=EARLY)
    return device.ok("add", "s", "facts", "Deploys freeze on Fridays", "--tag", "U", now=EARLY)["id"]


def move(device, old, new):
    (device.root / old).rename(device.root / new)


def folders(device, parent="context"):
    return sorted(path.name for path in (device.root / parent).iterdir() if path.name[0] != "_")


def second(device, tmp_path):
    shutil.copytree(device.root, tmp_path / "other")
    return Device(tmp_path / "other", tmp_path / "other-state", "desktop")


def send(source, target, *paths):
    for path in paths:
        shutil.copytree(source.root / path, target.root / path, dirs_exist_ok=True)


@pytest.mark.parametrize("first", [("sync",), ("show", "s"), ("show", "login"), ("open", "s"), ("log", "login", "x")])
@pytest.mark.parametrize("to", ["context/login", "context/_archive/login"])
def test_everything_follows_a_session_whichever_command_meets_it_first(device, fact, first, to):
    move(device, "context/s", to)
    device.ok(*first)
    assert device.ok("add", "s", "todos", "By the old name")["path"] == "context/login/CONTEXT.md"
    shutil.rmtree(device.state / "cache")
    assert folders(device) == folders(device, "memory/shaping") == ["login"]
    assert device.texts("login") == device.texts("s")
    assert device.ok("why", fact)["written"] == EARLY
    assert {"open", "signal", "rename"} <= {event["action"] for event in device.ok("history", "login")["events"]}
    assert len(device.ok("shape", "summary", "login")["open_gates"]) == 1
    device.ok("shape", "verify", "s")
    device.ok("doctor")


def test_reading_follows_a_rename_and_writes_nothing(device, fact):
    move(device, "context/s", "context/login")
    before = device.snapshot()
    assert device.ok("why", fact)["path"] == "context/login/CONTEXT.md"
    assert device.ok("shape", "verify", "login")["record_count"] == 1
    assert device.snapshot() == before


def test_a_rename_is_found_though_the_property_was_changed_to_match(device):
    move(device, "context/s", "context/login")
    note = "context/login/CONTEXT.md"
    device.write(note, device.read(note).replace('session: "s"', 'session: "login"'))
    assert device.ok("add", "s", "todos", "Next")["path"] == note


def test_doctor_says_where_a_link_to_the_old_name_should_lead(device):
    device.ok("log", "s", "Called legal")
    move(device, "context/s", "context/login")
    device.ok("sync")
    [finding] = device.fails(1, "doctor")["findings"]
    assert "now called login" in finding["fix"]


def test_renaming_twice_and_back(device):
    for old, new in (("s", "login"), ("login", "auth"), ("auth", "s")):
        move(device, f"context/{old}", f"context/{new}")
        device.ok("add", new, "todos", f"In {new}")
    device.ok("add", "login", "todos", "Last")
    assert folders(device) == folders(device, "memory/shaping") == ["s"]
    assert device.texts("auth", "todos") == ["In login", "In auth", "In s", "Last"]


@pytest.mark.parametrize("names", [("s", "login"), ("login", "s")])
def test_another_session_takes_the_old_name(device, names):
    device.ok("open", "t")
    device.ok("add", "t", "todos", "Of t")
    move(device, "context/s", "context/login")
    move(device, "context/t", "context/s")
    for name in names:
        device.ok("add", name, "todos", f"To {name}")
    assert device.texts("login") == ["Deploys freeze on Fridays", "To login"]
    assert device.texts("s") == device.texts("t") == ["Of t", "To s"]
    assert [len(device.ok("shape", "summary", name)["open_gates"]) for name in ("login", "s")] == [1, 0]


def test_a_note_typed_under_the_old_name_is_a_session_of_its_own(device):
    move(device, "context/s", "context/login")
    device.ok("sync")
    device.write("context/s/CONTEXT.md", "## Todos\n- [ ] Something else\n")
    device.ok("sync")
    assert (device.texts("s"), device.texts("login")) == (["Something else"], ["Deploys freeze on Fridays"])


@pytest.mark.parametrize("written", ["s", "copy"])
def test_a_copy_is_no_rename_even_when_its_original_is_deleted(device, written):
    shutil.copytree(device.root / "context/s", device.root / "context/copy")
    device.ok("sync")
    device.ok("add", written, "todos", "Only here")
    shutil.rmtree(device.root / "context/s")
    device.ok("sync")
    assert [name for name in ("s", "copy") if "Only here" in device.texts(name)] == [written]
    assert device.ok("shape", "summary", "copy")["open_gates"] == []


def test_an_earlier_copy_does_not_claim_a_rename(device):
    shutil.copytree(device.root / "context/s", device.root / "context/copy")
    device.ok("sync")
    move(device, "context/s", "context/login")
    device.ok("show", "copy")
    assert device.ok("show", "s")["session"] == "login"


def test_a_folder_that_was_only_away_for_a_moment_is_not_merged_into_its_copy(device, tmp_path):
    shutil.copytree(device.root / "context/s", device.root / "context/copy")
    move(device, "context/s", "../away")
    device.ok("show", "copy")
    move(device, "../away", "context/s")
    device.ok("sync")
    assert folders(device) == ["copy", "s"]


@pytest.mark.parametrize("journals", ["first", "last", "never"])
def test_a_rename_arrives_by_sync_in_any_order(device, tmp_path, journals):
    other = second(device, tmp_path)
    other.ok("sync")
    move(device, "context/s", "context/login")
    device.ok("sync")
    steps = [lambda: send(device, other, "context/login"), lambda: shutil.rmtree(other.root / "context/s", True)]
    if journals != "never":
        steps.insert(0 if journals == "first" else 2, lambda: send(device, other, "context/_changes/laptop"))
    for step in steps:
        step()
        other.ok("sync")
    other.ok("add", "s", "todos", "Next")
    assert folders(other) == ["login"]
    assert other.texts("login") == ["Deploys freeze on Fridays", "Next"]
    assert len(other.ok("shape", "summary", "login")["open_gates"]) == 1


def test_writes_under_the_old_names_on_another_device_join_the_renamed_folders(device, tmp_path):
    other = second(device, tmp_path)
    move(device, "context/s", "context/login")
    move(device, "memory/work/shop", "memory/work/store")
    device.ok("sync")
    other.ok("add", "s", "todos", "Meanwhile")
    log = other.ok("log", "s", "Logged")["path"]
    other.ok("shape", "gate", "s", "ASK", "Who?")
    send(other, device, "context/s", "memory")
    device.ok("sync")
    assert folders(device) == folders(device, "memory/shaping") == ["login"]
    assert folders(device, "memory/work") == ["store"]
    assert "Meanwhile" in device.texts("login")
    assert "Logged" in device.read(log.replace("shop", "store"))
    assert len(device.ok("shape", "summary", "login")["open_gates"]) == 2


@pytest.mark.parametrize("journals", [True, False])
def test_a_renamed_project_keeps_its_sessions_and_its_old_name(device, journals):
    move(device, "memory/work/shop", "memory/work/store")
    if not journals:
        shutil.rmtree(device.root / "context/_changes")
    device.ok("add", "s", "todos", "Write the migration")
    for name in ("store", "shop"):
        assert [todo["project"] for todo in device.ok("todos", "--project", name)["todos"]] == ["store"]
        assert len(device.ok("search", "freeze", "--project", name)["results"]) == 1
    assert device.ok("show", "s")["project"] == "store"
    assert "Stripe confirms" in device.ok("brief", "s")["text"]
    device.ok("remember", "New", "--project", "shop", "--tag", "U")
    device.ok("log", "s", "Logged")
    assert folders(device, "memory/work") == ["store"]


@pytest.mark.parametrize(("made", "stored"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)], ids=["nfd", "nfc"])
def test_a_name_is_one_in_either_unicode_form(device, made, stored):
    (device.root / "context" / made).mkdir()
    device.ok("open", made)
    item = device.ok("add", made, "todos", "First", now=EARLY)["id"]
    device.ok("shape", "gate", made, "ASK", "Who?")
    move(device, f"context/{made}", f"context/{stored}")
    for name in (made, stored):
        device.ok("add", name, "todos", f"By {len(name)} characters")
        assert len(device.ok("shape", "summary", name)["open_gates"]) == 1
    assert len(folders(device)) == 2
    assert len(device.texts(made)) == 3
    assert device.ok("why", item)["written"] == EARLY


def test_purging_a_session_reaches_what_was_written_under_each_name(device):
    move(device, "context/s", "context/login")
    device.ok("add", "login", "todos", "After the rename")
    device.ok("purge", "--session", "login", "--yes")
    left = b"".join(data for path, data in device.snapshot().items() if "/" in path)
    assert [word for word in (b"Fridays", b"Legal", b"After the", b"login") if word in left] == []
    assert device.ok("open", "s")["created"]


def test_a_purge_reaches_a_session_that_another_device_renamed_meanwhile(device, tmp_path):
    other = second(device, tmp_path)
    move(other, "context/s", "context/login")
    other.ok("sync")
    device.ok("purge", "--session", "s", "--yes")
    send(device, other, "context/_changes/laptop")
    other.ok("sync")
    left = b"".join(data for path, data in other.snapshot().items() if "/" in path)
    assert [word for word in (b"Fridays", b"Legal") if word in left] == []


@needs("git")
def test_a_renamed_project_keeps_its_repository(device):
    subprocess.run(["git", "init", "-q"], check=True)
    device.ok("open", "first")
    old = device.ok("log", "first", "Began")["path"].rpartition("/")[0]
    move(device, old, "memory/work/storefront")
    assert device.ok("open", "second")["project"] == "storefront"


def test_a_device_on_the_first_release_loses_nothing_under_either_name(device, first_release):
    move(device, "context/s", "context/login")
    device.ok("sync")
    for name in ("s", "login"):
        first_release("add", name, "todos", f"To {name}")
    device.ok("sync")
    assert folders(device) == ["login"]
    texts = {item["text"] for item in first_release("show", "login")["items"]}
    assert texts == {"Deploys freeze on Fridays", "To s", "To login"}
    assert len(first_release("shape", "summary", "login")["open_gates"]) == 1


def test_a_rename_that_only_the_first_release_has_met_is_found_later(device, first_release, fact):
    move(device, "context/s", "context/login")
    first_release("add", "login", "todos", "Next")
    assert device.texts("s") == ["Deploys freeze on Fridays", "Next"]
    assert device.ok("why", fact)["written"] == EARLY
