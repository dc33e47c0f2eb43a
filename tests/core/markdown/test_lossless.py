"""Parsing and rendering give back every byte, and an edit touches only its own lines."""

import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, needs_data

from memvault.core.markdown.escapes import quote, unquote
from memvault.core.markdown.items import Item, render_item
from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import links_in
from memvault.core.text.encoding import decode, encode

PIECES = [
    "---", "...", "## Todos", "## Key Facts", "# Title", "### Sub", "- ", "* ", "1. ", "1", ")", ".", "- [ ] ", "[x] ",
    "`[U]` ", "[I]", "【U】", "**", "*", "`", "```", "~~~", "%%", "%", "<!--", "-->", "<!-- rev 0000: -->", "<b>", "<",
    " ^codex-123456", "^", "(confidence: low)", "(source: ", "(because: x)", "(", "（", "\\", "\\\\", "|", "[[Pond]]",
    "key: value", "tags: [a, b]", '"', "'", ":", "#", "=======", "===", "<<<<<<< HEAD", ">>>>>>> x", "> ", "$$",
    "word", "明天", " ", "  ", "\t", "\n", "\n", "\n", "\n\n", "\u2028", "\u00a0", "\x85", "_", "+", "•",
]  # fmt: skip
soup = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
any_file = st.lists(st.sampled_from([*PIECES, "\r\n", "\r", "\x0c"]) | st.text(max_size=4), max_size=40).map("".join)

SKELETON = "---\nstatus: active\n---\n## Key Facts\n- `[U]` first ^a-000001\n\n## Todos\n\n## Change Log\n"


def stored(text):
    """The form in which the write path accepts a text."""
    return "\n".join(line if line.strip() else "" for line in text.strip().split("\n"))


@settings(max_examples=1500)
@given(any_file)
def test_any_text_is_read_and_rendered_unchanged(text):
    note = Note(text)
    note.items(), note.properties(), note.title(), links_in(note)
    assert note.render() == text


@needs_data
def test_every_note_of_the_public_vaults_is_rendered_unchanged():
    paths = list((DATA / "vaults").rglob("*.md"))
    assert len(paths) > 400
    for path in paths:
        text, encoding = decode(path.read_bytes())
        note = Note(text)
        note.items(), note.properties(), links_in(note)
        assert encode(note.render(), encoding) == path.read_bytes(), path


@needs_data
def test_editing_a_public_note_only_inserts_lines():
    for path in (DATA / "vaults").rglob("*.md"):
        text = decode(path.read_bytes())[0].rstrip("\n") + "\n"
        note = Note(text)
        note.append("todos", "- [ ] new ^a-000001")
        note.set_property("memvault_test", "yes")
        matcher = difflib.SequenceMatcher(None, text.split("\n"), note.render().split("\n"), autojunk=False)
        assert {op for op, *_ in matcher.get_opcodes()} == {"equal", "insert"}, path
        again = Note(note.render())
        assert again.get("memvault_test") == "yes", path
        assert [block.section for block in again.blocks_with_id("a-000001")] == ["todos"], path


@settings(max_examples=3000)
@given(
    soup.map(stored).filter(bool), soup.map(lambda text: " ".join(text.split())), st.sampled_from(["facts", "todos"])
)
def test_an_items_text_comes_back_exactly_and_forges_nothing(text, source, section):
    shape = {"tag": "U"} if section == "facts" else {"done": False}
    item = Item(text, "claude-abcdef", section, source=source or None, **shape)
    note = Note(SKELETON)
    note.append(section, render_item(item))
    note.append(section, "- last ^a-000002")
    again = Note(note.render())
    assert [found.id for found in again.items()] == ["a-000001", "claude-abcdef", "a-000002"]
    assert again.items()[1].replace(line=0) == item
    assert [block.text for block in again.of_kind("heading")] == ["## Key Facts", "## Todos", "## Change Log"]
    assert not again.of_kind("rev")


@given(soup)
def test_quoted_text_is_one_inert_line(text):
    quoted = quote(text)
    assert unquote(quoted) == " ".join(text.split())
    assert not links_in(Note(quoted))
    assert "%%" not in quoted
    assert "|" not in quoted.replace("\\\\", "").replace("\\|", "")


@pytest.mark.parametrize("encoding", ["", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_is_kept(encoding):
    data = encode("é 明天\r\n", encoding)
    assert decode(data) == ("é 明天\r\n", encoding)


@pytest.mark.parametrize("opener", ["```\n", "%%\n", "<!--\n", "- a\n  ```\n", "`", "[[", "(source: ", "\\", "- ", " "])
def test_long_runs_of_openers_do_not_take_quadratic_time(opener):
    # With a quadratic parser these sizes would run for hours, so finishing is the check.
    text = "## Key Facts\n- x " + opener * 60_000
    note = Note(text)
    note.items(), links_in(note), render_item(Item(opener * 60_000))
    assert note.render() == text
