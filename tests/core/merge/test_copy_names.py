"""Each sync tool's conflict copies, of notes and of journals, and the names that only look like one."""

import pytest
from core.merge.notes import under

from memvault.core.merge.copies import certain_original, copy_certainty, is_temporary

NOTE = "context/s/CONTEXT.md"
CERTAIN = [
    "{n}.sync-conflict-20260131-093612-ABCDEF7.{x}",
    "{n}.sync-conflict-20260131-093612-ABCDEF7.sync-conflict-20260201-000000-ZYXWVU1.{x}",
    "{n} (Jo's conflicted copy 2026-01-31).{x}",
    "{n} (Jo's conflicted copy 2026-01-31 (1)).{x}",
    "{n} (Jo's conflicted copy 2026-01-31) (2).{x}",
    "{n} (In Konflikt stehende Kopie von Jo 2026-01-31).{x}",
    "{n} (copie en conflit de Jo 2026-01-31).{x}",
    "{n} (Jo の競合コピー 2026-01-31).{x}",
    "{n} (Case Conflict).{x}",
    "{n} (Case Conflict 1).{x}",
    "{n} (Unicode Encoding Conflict).{x}",
    "{n} [Conflict].{x}",
    "{n}.dup.{x}",
    "{n} (conflicted copy 2026-01-31 093612).{x}",
    "{n} (conflicted copy jo 2026-01-31 093612).{x}",
    "{n} (case clash from 2026-01-31 093612).{x}",
    "{n}_conflict-20260131-093612.{x}",
    "{n} (Conflicted copy Jo's phone 202601310936).{x}",
    "{n}.{x}.conflict1",
    "{n}.conflict2.{x}",
    "{n}.{x}..path1",
    "{n} (conflict_on_2026-01-31).{x}",
    "{n} (conflict #1_on_2026-01-31).{x}",
    "{n} (conflict_on_2026-01-31_was_deleted).{x}",
]
DOUBTFUL = ["{n} 2.{x}", "{n} 2 2.{x}", "{n} (1).{x}", "{n}-LAPTOP.{x}", "{n}-LAPTOP-2.{x}", "{n} (conflict notes).{x}"]
TEMPORARY = [
    ".syncthing.{n}.{x}.tmp",
    "~syncthing~{n}.{x}.tmp",
    "{n}.{x}.4f2a.partial",
    ".{n}.{x}.~1a2b",
    "{n}.{x}.orig",
]


@pytest.mark.parametrize("stem", ["CONTEXT", "2026-01-31"])
def test_names(stem):
    def certainties(forms):
        return {form: copy_certainty(form.format(n=stem, x="md"), f"{stem}.md") for form in forms}

    assert certainties(CERTAIN) == dict.fromkeys(CERTAIN, True)
    assert certainties(DOUBTFUL) == dict.fromkeys(DOUBTFUL, False)
    assert certainties(TEMPORARY) == dict.fromkeys(TEMPORARY)
    assert all(is_temporary(form.format(n=stem, x="md")) for form in TEMPORARY)


@pytest.mark.parametrize("name", ["Peace (conflict resolution).md", "Gulf (1990 conflict).md", "merge.conflict.md"])
def test_a_persons_own_use_of_the_word_is_no_copy(name):
    assert certain_original(name) is None


def test_every_copy_of_a_note_is_folded_in_and_set_aside(device):
    device.ok("open", "s")
    text, forms = device.read(NOTE), CERTAIN + DOUBTFUL
    for n, form in enumerate(forms + TEMPORARY):
        device.write(f"context/s/{form.format(n='CONTEXT', x='md')}", under(text, "## Todos", f"- [ ] copy {n}"))
    device.ok("sync")
    assert sorted(device.texts("s")) == sorted(f"copy {n}" for n in range(len(forms)))
    assert len(list((device.root / "context/s").iterdir())) == 1 + len(TEMPORARY)
    assert len(list((device.root / "context/_archive/_conflicts/s").iterdir())) == len(forms)


def test_every_copy_of_a_journal_is_read(device):
    device.ok("open", "s")
    empty = device.read(NOTE)
    device.ok("add", "s", "todos", "only in the journal")
    device.write(NOTE, empty)
    (journal,) = device.root.glob("context/_changes/*/*.ndjson")
    stem = journal.stem
    for form in CERTAIN + DOUBTFUL + TEMPORARY:
        journal = journal.rename(journal.with_name(form.format(n=stem, x="ndjson")))
        assert device.texts("s") == ([] if form in TEMPORARY else ["only in the journal"]), form


def test_a_doubtful_name_needs_evidence(device):
    for name in ("s", "other"):
        device.ok("open", name, "--project", "p")
        device.ok("add", name, "todos", f"of {name}")
    body = device.read(NOTE).partition("<!-- rev")[0]
    own = {
        "context/s/CONTEXT 2.md": "My second thoughts.\n\n## Todos\n- [ ] mine\n",
        "context/s/CONTEXT (1).md": device.read("context/other/CONTEXT.md"),
        "context/s/CONTEXT-excerpt.md": body.partition("\n---\n")[2],
        "context/s/CONTEXT (conflict ideas).md": "- [ ] mine too\n",
    }
    for path, text in own.items():
        device.write(path, text)
    device.write("context/s/CONTEXT 3.md", under(body, "## Todos", "- [ ] a copy that lost its rev"))
    device.ok("sync")
    assert device.texts("s") == ["of s", "a copy that lost its rev"]
    assert {path: device.read(path) for path in own} == own


MEMORY = "memory/work/shop/MEMORY.md"
OLD, NEW = "Invoices were mailed on paper", "Stripe confirms invoices"


@pytest.fixture
def memory(device):
    for text in (OLD, NEW):
        device.ok("remember", text, "--project", "shop", "--tag", "U")
    return device.read(MEMORY)


def less(text, words):
    return "".join(line for line in text.splitlines(keepends=True) if words not in line)


def asked_about(device, command="sync"):
    found = device.run(command, "--json").json
    return [(f["path"], f["code"]) for f in found["conflicts" if command == "sync" else "findings"]]


@pytest.mark.parametrize("suffix", ["-2025-history", " 1", " 2", " (1)", "-LAPTOP"])
@pytest.mark.parametrize("how", ["split", "moved", "made from"])
def test_a_note_split_off_or_made_from_another_stays_is_found_and_is_asked_about(device, memory, suffix, how):
    path = MEMORY.replace(".md", f"{suffix}.md")
    own = {"split": less(memory, NEW), "moved": memory, "made from": less(memory, NEW).replace("mailed", "filed")}[how]
    device.write(path, own)
    device.write(MEMORY, memory if how == "made from" else less(memory, OLD))
    assert asked_about(device) == asked_about(device, "doctor") == [(path, "possible_copy")]
    device.ok("remember", "Refunds take a week", "--project", "shop", "--tag", "U")
    assert device.read(path) == own
    assert NEW in device.read(MEMORY)
    assert path in {hit["path"] for hit in device.ok("search", "paper")["results"]}


@pytest.mark.parametrize("suffix", ["-backup", "-OLD", " 1", " 2025"])
def test_an_untouched_backup_stays(device, memory, suffix):
    device.write(path := MEMORY.replace(".md", f"{suffix}.md"), memory)
    device.ok("remember", "Refunds take a week", "--project", "shop", "--tag", "U")
    assert asked_about(device) == [(path, "possible_copy")]


def test_either_answer_ends_the_question(device, memory):
    mine, copy = (MEMORY.replace(".md", f"-{name}.md") for name in ("history", "other"))
    device.write(mine, less(less(memory, NEW), "<!-- rev"))
    device.write(copy, memory.replace("paper", "blue paper"))
    assert asked_about(device) == [(copy, "possible_copy")]
    (device.root / copy).rename(device.root / MEMORY.replace(".md", " (conflicted copy).md"))
    assert asked_about(device) == []
    assert "blue paper" in device.read(MEMORY)
    assert (device.root / mine).exists()


def test_a_copy_that_holds_another_devices_write_is_folded_in_whatever_its_name(device, memory):
    device.ok("remember", "Refunds take a week", "--project", "shop", "--tag", "U")
    device.write(path := MEMORY.replace(".md", "-Jos-Surface.md"), device.read(MEMORY))
    device.write(MEMORY, memory)
    assert asked_about(device) == []
    assert not (device.root / path).exists()


def test_a_tools_copy_with_a_rewording_is_folded_in(device, memory):
    device.write(MEMORY.replace(".md", " 2.md"), memory.replace("paper", "blue paper"))
    assert asked_about(device) == [(MEMORY, "concurrent_edit")]
    assert "blue paper" in device.read(MEMORY)


def test_a_note_that_no_command_wrote_is_left_alone_even_if_it_quotes_markers(device):
    text = "## Goal\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n<!-- rev 0000: -->\n```\n"
    device.write(NOTE, text)
    device.ok("sync")
    assert device.read(NOTE) == text
