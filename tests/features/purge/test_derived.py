"""What memvault makes of a text is erased or reported with it, and what it adds to a note is left whole."""

import json
import shutil
from unittest import mock

import pytest
from support import Device

from memvault.core.markdown.fields import FIELDS
from memvault.core.markdown.items import Item, parse_item, render_item
from memvault.core.policy.eraser import PURGED, Eraser
from memvault.core.policy.purged import Purges
from memvault.core.store import files

LEAK = "Ada Quartz lives at 12 Elm Street in Springfield"
NOTE = "context/s/CONTEXT.md"
MEMORY = "memory/work/shop/MEMORY.md"
NOW = "2031-02-03T14:05:00Z"


@pytest.fixture(autouse=True)
def session(device):
    device.ok("open", "s", "--project", "shop", now=NOW)


def holders(device, *traces):
    places = (path for top in (device.root, device.state) for path in top.rglob("*") if path.is_file())
    return [path for path in places if any(trace.encode() in path.read_bytes().lower() for trace in traces)]


def cleaned(text, leak):
    purges = Purges()
    purges.erasers[""] = Eraser(leak)
    return purges.clean(text)


def shelve(device, slug, body="Move", **options):
    flags = ("--slug", slug, "--title", "Move", "--kind", "topic", "--digest", "Moving was decided.", "--body", "-")
    return device.ok("shelve", *flags, stdin=f"## Decisions\n{body}\n", **options)["path"]


def test_cut_quotations_terms_and_link_reasons_go_and_their_lines_stay_generated(device):
    for padding in (55, 18, 0):
        device.ok("add", "s", "facts", f"{'word ' * padding}{LEAK}", "--tag", "U")
    device.ok("log", "s", f"Told that {LEAK}")
    device.ok("close", "s")
    for project, fact in (("shop", LEAK), ("post", f"Post: {LEAK}"), ("yard", "Roses need pruning")):
        device.ok("remember", fact, "--project", project, "--tag", "U")
    device.ok("reflect", "shop")
    device.ok("link", "--yes")
    assert "auto: shares" in device.read(MEMORY)
    assert 'came back to "ada quartz"' in device.read(MEMORY)

    assert device.ok("purge", LEAK, "--yes")["findings"] == []
    assert holders(device, "quartz", "springfield", "elm street") == []
    device.ok("reflect", "shop")
    device.ok("link", "--yes")
    assert f'came back to "{PURGED}"' not in device.read(MEMORY)
    assert device.read(MEMORY).count("(auto") == 1


@pytest.mark.parametrize("lead", ["", "a long preamble about the house move that "])
def test_each_file_that_keeps_a_slug_of_it_is_reported_without_it(device, lead):
    shelve(device, lead + LEAK)
    device.ok("open", f"{lead}{LEAK}!", "--project", "shop")
    done = device.ok("purge", LEAK, "--yes")
    assert "quartz" not in json.dumps(done).lower()
    left = {path for path, data in device.snapshot().items() if b"ada-quartz" in data}
    named = {path for path in left if "quartz" in path}
    reported = [found["path"] for found in done["findings"]]
    assert left - named <= set(reported)
    assert len([path for path in reported if PURGED in path]) == len(named) == 2


@pytest.mark.parametrize("leak", ["2031", "14:05", "02-03"])
def test_dates_and_counts_that_match_by_chance_stay(device, leak):
    item = device.ok("add", "s", "facts", f"The PIN is {leak}", "--tag", "U", "--until", "2031-02-03", now=NOW)["id"]
    log = device.ok("log", "s", "Called", now=NOW)["path"]
    episode = shelve(device, "move", now=NOW)
    before = {path: device.read(path) for path in (NOTE, log, episode)}
    device.ok("purge", leak, "--yes", now=NOW)
    assert [device.read(path) for path in (log, episode)] == [before[log], before[episode]]
    expected = before[NOTE].replace(f"PIN is {leak}", f"PIN is {PURGED}")
    assert device.read(NOTE).partition("<!-- rev")[0] == expected.partition("<!-- rev")[0]
    assert device.ok("why", item)["written"] == NOW
    device.ok("doctor", now=NOW)


@pytest.mark.parametrize("field", ["source", "why", "cues", "person", "authorized"])
def test_every_field_that_holds_words_loses_them_and_stays_a_field(field):
    leak = 'the "100%" `code`'
    item = Item("Open the door", "claude-3f9a2c", tag="U", **{field: leak})
    assert parse_item(cleaned(render_item(item), leak)) == item.replace(**{field: PURGED})


def test_a_text_that_runs_over_an_items_marks_leaves_them():
    values = {"until": "2031-02-03", "contests": "U", "confidence": "low", "supersedes": "codex-123456"}
    fields = {field.name: values.get(field.name, "retire codex-123456") for field in FIELDS}
    line = render_item(Item("Open the door", "claude-3f9a2c", tag="I", done=False, **fields))
    item = parse_item(cleaned(line, line))
    assert (item.text, item.id, item.tag, item.done, item.why) == (PURGED, "claude-3f9a2c", "I", False, PURGED)
    assert {name: getattr(item, name) for name in values} == values
    assert item.verdict == "retire codex-123456"


def test_a_line_that_only_looks_like_a_property_is_erased(device):
    shelve(device, "move", "session: zq8V-token\nid: zq8V-token")
    device.write("mine.md", "---\nproject: zq8V-token\n---\n")
    assert device.ok("purge", "zq8V-token", "--yes")["findings"] == []
    assert holders(device, "zq8v") == []


@pytest.mark.parametrize("report", ["report.md", "report.html"])
def test_a_report_in_the_vault_loses_its_cut_and_escaped_forms(device, report):
    leak = f"O'Hara & {LEAK}"
    device.ok("add", "s", "facts", f"{'x' * 70} {leak}", "--tag", "I", "--confidence", "low")
    device.ok("score", "--out", device.root / report)
    assert "Quartz" in device.read(report)
    device.ok("purge", leak, "--yes")
    assert holders(device, "quartz", "hara") == []


def test_the_state_folder_keeps_nothing(device, tmp_path):
    device.ok("add", "s", "todos", LEAK)
    before_moving = Device(shutil.copytree(device.root, tmp_path / "old"), device.state, device.name)
    before_moving.ok("search", "Elm")
    record = {"told": [LEAK], "clock": 12.5}
    for place in ("chats/abc", "of-a-later-release/abc", "hook-errors.log"):
        (device.state / place).parent.mkdir(exist_ok=True)
        (device.state / place).write_text(json.dumps(record), encoding="utf-8")
    device.ok("purge", LEAK, "--yes")
    assert holders(device, "quartz") == []
    assert json.loads((device.state / "chats/abc").read_bytes()) == {"told": [PURGED], "clock": 12.5}


def test_it_fails_while_a_note_cannot_be_replaced(device):
    device.ok("add", "s", "todos", LEAK)
    replace = files._replace

    def held_open(source, target):
        if target.endswith("CONTEXT.md"):
            raise PermissionError(13, "The file is in use")
        replace(source, target)

    with mock.patch.object(files, "_replace", held_open):
        done = device.run("purge", LEAK, "--yes", "--json")
    assert (done.code, done.json["failed"]) == (1, [NOTE])
    device.ok("purge", LEAK, "--yes")
    assert holders(device, "quartz") == []


def test_a_journal_that_a_purge_rewrote_is_no_sign_of_a_cloned_device(device, tmp_path):
    other = Device(shutil.copytree(device.root, tmp_path / "other"), device.state.with_name("other-state"), "desk")
    other.ok("add", "s", "todos", LEAK)
    shutil.copytree(other.root / "context/_changes/desk", device.root / "context/_changes/desk")
    device.ok("purge", LEAK, "--yes")
    other.ok("add", "s", "todos", "Meanwhile")
    [journal] = (other.root / "context/_changes/desk").iterdir()
    device.write(f"context/_changes/desk/{journal.stem} (conflicted copy).ndjson", journal.read_bytes())
    device.ok("sync")
    device.ok("doctor")
