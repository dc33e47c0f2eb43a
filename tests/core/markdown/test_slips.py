"""Small slips and habits of typing that must read like a clean note."""

import pytest

from memvault.core.markdown.items import parse_item
from memvault.core.markdown.note import Note
from memvault.core.markdown.sections import section_name
from memvault.core.markdown.wikilinks import links_in
from memvault.core.text.dates import parse_date

FRONTMATTER = "---\ntopic: Shed\nstatus: done\n---\n## Todos\n"


@pytest.mark.parametrize("above", ["Shed\n", "## Shed\n\n", "<!-- draft -->\n", "# Shed\nA plan\n\n"])
def test_frontmatter_below_a_few_lines_is_edited_in_place(above):
    note = Note(above + FRONTMATTER)
    note.set_property("status", "active")
    assert note.render() == above + FRONTMATTER.replace("done", "active")


@pytest.mark.parametrize(
    "text",
    [
        "Shed\n---\nNote: paint it\n---\n",
        "Shed\n---\ncolour: red\n",
        "Goal\n---\ncolour: red\n---\n",
        "```\n---\ncolour: red\n---\n```\n",
        "---\nhttps://example.org\n---\n",
    ],
)
def test_rules_and_underlines_are_no_frontmatter(text):
    assert Note(text).properties() == {}


def test_a_missing_space_after_the_colon_is_read_and_reported():
    note = Note("---\nupdated:2031-02-03 14:05\nprivate:[Diary]\n---\n")
    assert [(found.value, found.fault) for found in note.properties().values()] == [
        ("2031-02-03 14:05", "no space follows its colon"),
        (["Diary"], "no space follows its colon"),
    ]


@pytest.mark.parametrize(
    ("old", "kept"), [("'a # b'   # why", "   # why"), ("a\t# why", "\t# why"), ("# why", " # why")]
)
def test_setting_a_property_keeps_its_comment(old, kept):
    note = Note(f"---\nstatus: {old}\n---\n")
    note.set_property("status", "done")
    assert note.render() == f"---\nstatus: done{kept}\n---\n"


def test_a_heading_may_say_the_same_in_two_languages():
    titles = ("Key Facts / 关键事实", "待办 Todos", "API 问题", "Goal 决策")
    assert [section_name(title) for title in titles] == ["facts", "todos", None, None]


@pytest.mark.parametrize("line", ["- [I High] A race", "- [I] (high) A race"])
def test_a_confidence_beside_the_tag_counts(line):
    item = parse_item(line, "facts")
    assert (item.tag, item.confidence) == ("I", "high")


def test_comments_and_indented_code_hold_no_link():
    note = Note("<!-- [[a]]\n-->\n\n    [[b]]\n\n- x %%[[c]]\n  y%% [[d]]\n")
    assert [(link.target, link.line) for link in links_in(note)] == [("d", 7)]


@pytest.mark.parametrize(
    "text", ["2031年2月3日 下午2:00", "2031年2月3日 星期一 14点00分", "2031-02-03 (Mon) 2pm", "2031–02–03 14:00"]
)
def test_more_spellings_of_a_date(text):
    assert parse_date(text).isoformat() == "2031-02-03T14:00:00+00:00"


def test_very_long_frontmatter_lines_and_comments_are_read():
    # Each of these once cost the square of its length, which at this size is minutes.
    text = "---\na: b\n" + "#\n" * 100_000 + "c" + " " * 200_000 + "d\n---\n"
    assert list(Note(text).properties()) == ["a"]
