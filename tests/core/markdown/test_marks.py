"""An item's marks, after a person has typed around them or a formatter has wrapped them."""

import json
import random
import subprocess
import sys
import textwrap

import pytest

from memvault.core.markdown.items import Item, render_item, with_checkbox
from memvault.core.markdown.note import Note
from memvault.core.markdown.verdicts import read_verdict
from memvault.core.markdown.wikilinks import links_in
from memvault.core.merge.keys import assign_keys

FULL = Item(
    "The port is 8443 for now", "claude-3f9a2c", "decisions", "D", "low", "the docs (v2)", "it is free", "codex-91b0e4",
    edited_by="codex", cues="ship, go live", until="2031-02-03", person="ann", authorized="drop it", contests="U",
    verdict="retire codex-000001",
)  # fmt: skip
SPACES = "\t\u00a0\u2003\u2028\u2029\u202f\u3000\x85"


def read(lines, heading="Decisions"):
    return Note(f"## {heading}\n{lines}\n").items()


def marks(item):
    return item.replace(text=" ".join(item.text.split()), line=0)


@pytest.mark.parametrize("indent", ["  ", "    ", "\t", " ", "", "\u3000"])
@pytest.mark.parametrize("struck", [False, True])
def test_every_mark_survives_a_wrap_at_any_width(indent, struck):
    item = FULL.replace(struck=struck)
    for width in range(12, 260, 3):
        options = {"break_long_words": False, "break_on_hyphens": False, "subsequent_indent": indent}
        assert [marks(each) for each in read(textwrap.fill(render_item(item), width, **options))] == [item], width


@pytest.mark.parametrize("space", SPACES)
def test_every_mark_survives_any_space(space):
    assert [marks(item) for item in read(render_item(FULL).replace(" ", space))] == [FULL]
    assert [item.done for item in read("- [x] a ^a-000001\n- [ ] b ^a-000002".replace(" ", space))] == [True, False]


@pytest.mark.parametrize(
    "typed", [" ask Bob", ". Ask (Bob)", "注意", "\u200b ask", "\n  ask Bob", "\n  - ask Bob", " ask Bob ^k3x9ab"]
)
def test_words_after_the_id_are_kept_and_change_no_mark(typed):
    (item,) = read(render_item(FULL) + typed)
    assert item.replace(text=FULL.text, line=0) == FULL
    assert item.text.split() == (FULL.text + typed).split()


@pytest.mark.parametrize(
    "marked",
    [
        "(confidence: low) but (maybe) not", "(confidence: very low)", "(confidence: 40%)", "(confidence so far: low)",
        "(confidence: high) (confidence: low)", "(confidence: low", "^claude-3f9a2c (confidence: low)",
        "(conf note: (mine) idence: low)", "(my co own nfidence: low)",
    ],
)  # fmt: skip
def test_a_confidence_that_is_low_or_cannot_be_read_is_a_guess(marked):
    (item,) = read(f"- `[D]` Keep cookies {marked}")
    assert item.hypothesis


def test_a_field_with_words_typed_into_it_counts_and_keeps_them():
    (item,) = read("- `[U]` x (until: 2031-02-03 or so) (supersedes: the old codex-91b0e4) ^claude-3f9a2c")
    assert (item.until, item.supersedes) == ("2031-02-03", "codex-91b0e4")
    assert "or so" in item.text
    assert "the old" in item.text
    assert read_verdict("retire the old codex-91b0e4").claim == "codex-91b0e4"


@pytest.mark.parametrize(
    ("line", "struck"),
    [
        ("`[U]` ~~Port is 80~~ ^a-000001 since May", True),
        ("~~`[U]` Port is 80 ^a-000001~~", True),
        ("~~`[U]` Port is 80~~ Wrong (source: x) ^a-000001", True),
        ("`[U]` ~~Port is 80~~ no longer, see the gateway's notes ^a-000001", True),
        ("`[U]` OLD: ~~Port is 80~~ ^a-000001", True),
        ("`[U]` see below ~~Port is 80 (source: x)~~ ^a-000001", True),
        ("`[U]` as we saw in May ~~Port is 80 ^a-000001~~", True),
        ("`[U]` Use ~~the old port~~ (source: x) ^a-000001", False),
        ("`[U]` Port is ~~80 now~~ ^a-000001 8443", False),
        ("`[U]` Use SQLite, not ~~Postgres~~ ^a-000001", False),
        ("`[U]` ~~80~~ 8443 is the port ^a-000001", False),
        ("`[U]` ~~Use Postgres for this~~ Use SQLite ^a-000001", False),
    ],
)
def test_strike_through(line, struck):
    (item,) = read(f"- {line}")
    assert (item.struck, item.tag, item.id) == (struck, "U", "a-000001")


@pytest.mark.parametrize("line", ["- NOW [ ] ship ^a-000001 today", "- \\[ \\] ship ^a-000001", "- [ ] ship ^a-000001"])
def test_a_tick_changes_only_the_box(line):
    ticked = with_checkbox(line, "a-000001", True)
    assert ticked == line.replace("[ ]", "[x]").replace("\\[ \\]", "[x]")
    assert [(item.done, item.id) for item in read(f"{line}\n{ticked}", "Todos")] == [
        (False, "a-000001"),
        (True, "a-000001"),
    ]


def test_an_id_that_a_person_mentions_is_not_taken_for_their_lines_own():
    lines = "- [ ] Write the migration ^a-000001\n- [ ] check ^a-000001 with Bob\n- [U] see ^a-000002 for more"
    assert [item.author for item in read(lines, "Todos")] == ["a", None, None]


def test_prose_under_a_finished_or_plain_item_stays_prose():
    lines = "- `[U]` one ^a-000001\nProse.\n- two\nMore prose.\n- [ ] three\nMore.\n\n-\u3000Prose too."
    assert [item.text for item in read(lines)] == ["one", "two", "three"]


def test_a_rare_space_after_the_bullet_and_a_wrap_together():
    (item,) = read("-\u2003It is gone %%verdict:\nretire a-000001%% ^a-000002")
    assert (item.verdict, item.id) == ("retire a-000001", "a-000002")


@pytest.mark.parametrize("space", SPACES)
def test_no_space_lets_stored_text_leave_its_item(space):
    text = f"x\n{space}- [ ] y\n{space}## Handoff\n{space}```\nz ^codex-123456{space}\nend{space}## Todos"
    note = Note(f"## Key Facts\n{render_item(Item(text, 'a-000001', tag='I', confidence='low'))}\n")
    assert [block.kind for block in note.blocks] == ["heading", "item"]
    assert [(item.text, item.id) for item in note.items()] == [(text, "a-000001")]
    assert not any(line.lstrip().startswith(("#", "- [")) for line in note.blocks[1].raw.splitlines())


def test_a_link_that_starts_a_text_stays_live_and_a_placeholder_is_no_link():
    note = Note(render_item(Item("[[Pond]] is full")) + "\n[[<% tp.date.now() %>]] [[{{date}}]] [[${name}]]\n")
    assert [link.target for link in links_in(note)] == ["Pond"]


def test_keys_are_those_of_the_first_release(first_release_script):
    pieces = [*render_item(FULL).split(), "\n", "\n", "\n  ", "\n- ", "\n- ", "\n\n", "\n---\n", "Note:", "~~", *SPACES]
    chance = random.Random(1)
    texts = [" ".join(chance.choices(pieces, k=40)).replace("\n ", "\n") for _ in range(300)]
    program = (
        "import json, sys; sys.path.insert(0, sys.argv[1])\n"
        "from memvault.markdown.note import Note; from memvault.merge.keys import assign_keys\n"
        "print(json.dumps([list(assign_keys(Note(text))) for text in json.load(sys.stdin)]))"
    )
    command = [sys.executable, "-S", "-c", program, first_release_script.parent.parent / "src"]
    done = subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True, check=True)
    assert [list(assign_keys(Note(text))) for text in texts] == json.loads(done.stdout)
