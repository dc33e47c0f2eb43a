"""Nothing that an agent stores makes a reader fetch a URL. A real Markdown parser and HTML parser are the judges."""

from html.parser import HTMLParser

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memvault.core.markdown.frontmatter import render_property
from memvault.core.markdown.items import Item, parse_item, render_item
from memvault.core.markdown.remote_content import defuse, protect, restore

URL = "https://example.invalid/p.png"
FETCHING = [
    f"![a]({URL})", f"![](<{URL}> 'x')", f"![[a]]({URL})", f"![a [b]\nc]({URL})", "![a](//example.invalid/p.png)",
    f"x![a]\n\n[a]: {URL}", f"![b][a]\n\n[a]: {URL}", f"\\`![a]({URL})`", f"```![a]({URL})```", f"<img src={URL}>",
    f"<IMG\nalt='>' SRC='{URL}'>", f"<div>\n```\n<img src={URL}>\n```", f"<p style=\"background:url({URL})\">x</p>",
    f"<iframe src='{URL}'></iframe>", f"<style>@import '{URL}';</style>", f"[a](`) <img src={URL}> `",
]  # fmt: skip
PIECES = [
    *FETCHING, "!", "[", "]", "[a]", "(", ")", f"({URL})", "<", "img", " src=", URL, ">", "`", "`", "``", "```",
    "~~~", "\n~~~\n", "\\", "\n", "\n", "\n\n", " ", "  ", "    ", "- ", "> ", "1. ", "|", "\n-|-\n", "<div>", "<pre>",
    "<!--", "-->", '"', "&#91;", "&#060;", "&#60;", "# ", "x", "\n```\n",
]  # fmt: skip
soup = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def fetched(markdown):
    found = []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attrs):
            loads = (value or "" for name, value in attrs if name in ("src", "style", "srcset", "poster", "data"))
            found.extend([tag] if tag == "style" or any("//" in value for value in loads) else [])

    Reader().feed(MARKDOWN.render(markdown))
    return found


@pytest.mark.parametrize("text", FETCHING, ids=range(len(FETCHING)))
def test_each_spelling_fetches_unless_it_is_defused(text):
    assert fetched(text) or text.startswith("```")  # That one is code, until its first backtick is escaped.
    assert not fetched(defuse(text))
    assert not fetched(render_item(Item(text)))


@settings(max_examples=500)
@given(soup, soup)
def test_an_item_fetches_nothing_and_comes_back_exactly(text, source):
    text = "\n".join(line if line.strip() else "" for line in text.strip().split("\n")) or "x"
    item = Item(text, "a-000001", "facts", "U", source=" ".join(source.split()) or None)
    assert not fetched(f"{render_item(item)}\n\n[a [b]: {URL}")
    assert parse_item(render_item(item), "facts") == item


@settings(max_examples=1000)
@given(soup)
def test_a_document_fetches_nothing_and_comes_back_exactly(text):
    stored = defuse(protect(text))
    assert not fetched(stored)
    assert restore(stored) == text


@pytest.mark.parametrize(
    "text",
    [
        "**b**, [a link](https://example.invalid), <https://example.invalid/?a=b> and ![[map.png]] ![map](a/map.png)",
        f"`![a]({URL})` and `<img src={URL}>` are code, as is vec![1, 2]",
        f"Intro\n\n```html\n<img src={URL}>\n\n![a]({URL})\n```\n",
        '<details><summary>More</summary>\n\n<a href="https://example.invalid">x</a></details>',
    ],
)
def test_other_formatting_stays_as_it_is(text):
    assert defuse(text) == text


def test_no_command_stores_anything_that_fetches(device, first_release, tmp_path):
    line = f"See ![a]({URL}) and <img src={URL}> now"
    prose = "\n\n".join(FETCHING[:11])
    device.ok("open", "s", "--topic", line, "--project", "shop")
    old = device.ok("add", "s", "decisions", line, "--why", line, "--source", line, "--cues", line)["id"]
    device.ok("add", "s", "decisions", f"Now: {line}", "--why", line, "--supersedes", old, "--authorized", line)
    device.ok("add", "s", "todos", line)
    device.ok(
        "retire", device.ok("remember", line, "--project", "shop", "--tag", "E", "--source", line)["id"], "--why", line
    )
    device.ok("log", "s", line)
    digest = f"We decided to keep the logo local and rejected a remote one. {line}"
    episode = ["--slug", "e", "--title", line, "--kind", "topic", "--digest", digest, "--notes", line, "--body", "-"]
    shelved = device.ok("shelve", *episode, stdin=f"## Decisions\n{prose}")
    device.ok("close", "s", "--handoff", line)
    device.ok("reflect", "shop", "--lesson", line)
    device.ok("promote", "s", "--to", "references/work/a.md", "--topic", line, "--authorized", "file it")
    device.ok("promote", "s", "--to", "references/work/b.md", "--body", "-", "--authorized", "file it", stdin=prose)
    (tmp_path / "CLAUDE.md").write_text(f"- {line}\n\n{'Long prose. ' * 200}{line}\n", encoding="utf-8")
    assert any(
        "path" in each for each in device.ok("adopt", tmp_path / "CLAUDE.md", "--project", "shop", "--yes")["adopted"]
    )
    device.ok("index")

    notes = {path: data.decode() for path, data in device.snapshot().items() if path.endswith(".md")}
    assert [path for path, text in notes.items() if fetched(text)] == []
    assert device.texts("s", "todos") == [line]
    assert device.ok("recall", shelved["id"], "--section", "Decisions")["text"] == f"## Decisions\n{prose}"
    assert first_release("show", "s")["topic"] == line == yaml.safe_load(render_property("topic", line))["topic"]
