"""Items, headings and links as people type them."""

import pytest

from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import LinkTargets, links_in, wikilink


def only_item(line, heading="Key Facts"):
    (item,) = Note(f"## {heading}\n{line}\n").items()
    return item


@pytest.mark.parametrize(
    "line",
    [
        "- [U] likes tea", "* `[U]` likes tea", "+ **[U]** likes tea", "1. \\[U\\] likes tea", "-\t[u] likes tea",
        "- 【U】likes tea", "  - [U]: likes tea", "2) **`[U]`** likes tea", "- \\[U] likes tea  ",
    ],
)  # fmt: skip
def test_bullets_and_tags(line):
    item = only_item(line)
    assert (item.tag, item.text, item.done, item.author) == ("U", "likes tea", None, None)
    assert item.id == only_item("- [U] likes tea").id


@pytest.mark.parametrize("text", ["[09:15] hello", "[U](https://example.org) a link", "[[U]] a wikilink"])
def test_other_brackets_are_no_tag(text):
    assert (only_item(f"- {text}").tag, only_item(f"- {text}").text) == (None, text)


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("- [I] a race (Confidence: Low)", "confidence", "low"),
        ("- [I, medium] a race", "confidence", "medium"),
        ("- [I] a race, low confidence", "confidence", "low"),
        ("- [I] 竞态（置信度：低）", "confidence", "low"),
        ("- [I] a race (confidence: high, source: the log)", "source", "the log"),
        ("- [I] a race (confidence: perhaps)", "confidence", None),
        ("- [D] SQLite because there is no server", "why", "there is no server"),
        ("- [D] SQLite (because: simple (one file))", "why", "simple (one file)"),
        ("- [E] 600 a minute, see https://example.org/quota", "source", "https://example.org/quota"),
        ("- [U] typed ^my-id", "author", None),
        ("- [U] by an agent ^claude-code-3f9a2c", "author", "claude-code"),
    ],
)
def test_fields(line, field, value):
    assert getattr(only_item(line), field) == value


def test_an_inference_with_no_confidence_is_a_hypothesis():
    assert only_item("- [I] a race").hypothesis
    assert not only_item("- [I] a race (confidence: high)").hypothesis


def test_a_nested_bullet_is_an_item_only_with_a_tag_checkbox_or_id():
    note = Note("## Key Facts\n- [U] parent ^a-000001\n\t- a detail\n\t- [I] child (confidence: low)\n- [U] next\n")
    assert [(item.id[:2], item.tag, item.text) for item in note.items()] == [
        ("a-", "U", "parent\n- a detail"),
        ("ha", "I", "child"),
        ("ha", "U", "next"),
    ]


@pytest.mark.parametrize(
    "heading",
    ["## TODOs", "## todo", "## 待办", "## 3. Todos", "## ✅ To-do:", "## **Todos** (3)", "### Todos ##", "##Todos",
     "Todos\n-----", "# 五、待办事项"],
)  # fmt: skip
def test_decorated_headings(heading):
    assert [item.section for item in Note(f"{heading}\n- [ ] x\n").items()] == ["todos"]


def test_code_holds_no_heading_item_or_link():
    text = "## Key Facts\n```\n## Todos\n- [ ] no [[a]]\n```\n- `## Todos` and `[[b]]`\n> ```\n> [[c]]\n> ```\n[[d]]\n"
    note = Note(text)
    assert [item.section for item in note.items()] == ["facts"]
    assert [link.target for link in links_in(note)] == ["d"]
    note.append("todos", "- [ ] new")
    assert note.render() == text + "\n## Todos\n- [ ] new\n"


def test_both_of_two_headings_are_read_and_the_first_takes_new_items():
    note = Note("## Todos\n- [ ] a\n\n## Notes\n\n## Todos\n- [ ] b\n")
    note.append("todos", "- [ ] c")
    assert [item.text for item in Note(note.render()).items()] == ["a", "c", "b"]


def test_links_resolve_as_in_obsidian():
    note = Note(
        "| [[Pond\\|the pond]] |\n[[Pond.md]] ![[map.png]] [[Pond#^id]] [[pond#A heading|x]] [[#Here]] [[Lake]]"
    )
    targets = LinkTargets(["garden/Pond.md", "_attachments/map.png", "a.md"])
    found = [targets.follow(link.target, "a.md") for link in links_in(note)]
    pond = "garden/Pond.md"
    assert found == [pond, pond, "_attachments/map.png", pond, pond, "a.md", None]


def test_a_shared_name_resolves_by_exact_path_then_folder_then_length():
    targets = LinkTargets(["MEMORY.md", "b/long/Pond.md", "a/Pond.md", "b/MEMORY.md", "x/data/CONTEXT.md"])
    assert targets.follow("MEMORY", "b/n.md") == "MEMORY.md"
    assert targets.follow("Pond", "b/long/n.md") == "b/long/Pond.md"
    assert targets.follow("Pond", "n.md") == "a/Pond.md"
    assert targets.follow("../a/Pond", "b/n.md") == "a/Pond.md"
    assert targets.follow("a/CONTEXT", "n.md") is None


def test_a_label_cannot_break_out_of_its_link():
    (link,) = links_in(Note(wikilink("a/b.md", "x]] [[evil|y\nz")))
    assert link.target == "a/b"
