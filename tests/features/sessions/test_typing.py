"""People and formatters type in real notes, and agents go on using them."""

import re

import pytest
from typist import LawBroken, Typist

from memvault.core.markdown import displaced, loose_items, written_fields
from memvault.core.markdown.items import render_item
from memvault.features.sessions import typed_words

NOTE = "context/s/CONTEXT.md"


@pytest.mark.parametrize("seed", [0, 1, 34, 1025, 1053, 1083, 2032, 5286])
def test_no_word_is_lost_and_no_claim_gains_trust(tmp_path, seed):
    Typist(tmp_path / "vault", seed).play(30)


@pytest.mark.parametrize(
    ("owner", "rule", "off", "law", "seed"),
    [
        (loose_items, "read_loosely", lambda *_: None, "more trusted", 0),
        (displaced, "_AUTHORS_ID", re.compile(r"(?!)"), "more trusted", 0),
        (written_fields, "_ID", re.compile(r"(?!)"), "more trusted", 5),
        (typed_words, "rewritten", lambda _, new, __: render_item(new), "lost", 3),
        (typed_words, "typed_inside", lambda *_, **__: [], "lost", 7),
    ],
    ids=["lazy lines", "an id among words", "words in a field", "words after an item", "words inside an item"],
)
def test_with_a_rule_switched_off_a_law_is_broken(tmp_path, monkeypatch, owner, rule, off, law, seed):
    def play_until_broken():
        for each in range(seed, seed + 40):
            Typist(tmp_path / f"vault{each}", each).play(30)

    monkeypatch.setattr(owner, rule, off)
    with pytest.raises(LawBroken, match=f"^{law}"):
        play_until_broken()


@pytest.fixture
def todo(device):
    device.ok("open", "s")
    return device.ok("add", "s", "todos", "Run the migration")["id"]


def type_in(device, old, new):
    device.write(NOTE, device.read(NOTE).replace(old, new, 1))


@pytest.mark.parametrize(
    "typed", ["\n  Not before Bob signs off.", " not before Bob signs off", ", Bob first\n\t- or Ann"]
)
def test_words_after_an_item_outlive_its_authors_commands(device, todo, typed):
    type_in(device, f"^{todo}", f"^{todo}{typed}")
    device.ok("edit", "s", todo, "Write and run it")
    device.ok("tick", "s", todo)
    assert f"- [x] Write and run it ^{todo}{typed}\n" in device.read(NOTE)
    assert device.fails(4, "remove", "s", todo)["error"]["code"] == "red_line"


def test_words_typed_into_an_item_are_kept_under_its_new_text(device, todo):
    type_in(device, "migration ^", "migration, but NOT on prod ^")
    device.ok("tick", "s", todo)
    assert device.fails(4, "remove", "s", todo)["error"]["code"] == "red_line"
    assert "NOT on prod" in device.ok("edit", "s", todo, "Write and run it")["warnings"][0]
    assert device.texts("s") == ["Write and run it\nTyped by hand: but NOT on prod"]


@pytest.mark.parametrize(("typed", "text"), [("migrations ^", "Do it"), ("migration today ^", "Do it today")])
def test_a_corrected_word_or_one_that_the_agent_repeats_is_not_kept_twice(device, todo, typed, text):
    type_in(device, "migration ^", typed)
    device.ok("edit", "s", todo, text)
    assert device.texts("s") == [text]


def test_a_typed_claim_stays_superseded_when_a_line_is_typed_under_it(device, todo):
    type_in(device, "## Key Facts\n", "## Key Facts\n- [U] Port is 80\n")
    (old,) = (item["id"] for item in device.ok("show", "s")["items"] if item["section"] == "facts")
    device.ok("add", "s", "facts", "Port is 8443", "--tag", "U", "--supersedes", old)
    type_in(device, "Port is 80\n", "Port is 80\n  or it was\n")
    assert "Port is 80" not in device.ok("brief", "s")["text"].partition("## Changed by")[0]


def test_a_mark_that_a_formatter_wrapped_is_no_part_of_its_claim_and_is_not_doubled(device):
    path = device.ok("remember", "Unrelated", "--project", "shop", "--tag", "U")["path"]
    device.write(path, device.read(path).replace("## Key Facts\n", "## Key Facts\n- [U] Port is 80\n"))
    old = device.ok("show", "--project", "shop")["items"][0]
    device.ok("remember", "Port is 8443", "--project", "shop", "--tag", "U", "--supersedes", old["id"])
    device.ok("sync")
    device.write(path, device.read(path).replace(" is replaced by ", " is\n    replaced by "))
    assert "\n    replaced by " in device.read(path)
    now = device.ok("show", "--project", "shop")["items"][0]
    assert (now["id"], now["text"]) == (old["id"], "Port is 80")
    device.ok("sync")
    assert device.read(path).count("No longer holds") == 1


def test_text_between_two_rules_is_read_as_text(device):
    text = "# Me\n\n---\nNote: zebra #okapi\n- [U] likes tea\n\nStatus: narwhal\n---\n"
    device.write("memory/user/MEMORY.md", text)
    device.write("references/notes/me.md", text)
    device.ok("open", "s")
    assert "- [U] likes tea" in device.ok("brief", "s")["text"]
    assert [len(device.ok("search", word)["results"]) for word in ("okapi", "narwhal")] == [2, 2]
    filed = device.ok("promote", "references/notes/me.md", "--to", "references/work/", "--authorized", "file it")
    assert device.read(filed["path"]).endswith(f"---\n{text}")
    device.ok("doctor", "--no-hosts")
