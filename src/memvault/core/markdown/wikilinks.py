"""Wikilinks: finding them, writing them, and following them as Obsidian does."""

from __future__ import annotations

import posixpath

from memvault.core.markdown.blocks import CHANGE, PROSE, REV, split_lines
from memvault.core.markdown.escapes import without_comments
from memvault.core.markdown.fences import CODE_SPAN, FENCES, fence_after
from memvault.core.text.names import fold
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from memvault.core.markdown.note import Note

_LINK = pattern(r"!?(?<!\\)\[\[([^\[\]\n]+)\]\]")  # [[folder/Note#Heading|label]], or an embed: ![[photo.png]]
_INNER = pattern(r"\[\[(?<!\\\[\[)([^\[\]\n]+)\]\]")  # The same, sought five times as fast.
_PLACEHOLDER = pattern(r"\{\{|\{%|<%|\$\{")  # `{{date}}`, `{% if … %}`, `<% tp.file.title %>`, `${name}`
_CONTAINERS = pattern(r"[\s>]*(?:[-*+] +)?")  # What may stand before a fence: `> - `
_CELL_END = pattern(r"(?<!\\)\|")
_UNSPELLED = frozenset("#|^[]")
_UNSAFE_LABEL = str.maketrans("[]|<>`\\", "()/‹›'/")


class Link(Record):
    target: str  # Empty for a link within the note.
    fragment: str  # A heading, or `^id`.
    label: str  # Empty if it has none.
    line: int = 0

    @property
    def block_id(self) -> str | None:
        return self.fragment[1:] if self.fragment.startswith("^") else None

    @property
    def words(self) -> str:
        """What a reader sees of it."""
        return self.label or f"{self.target}{'#' if self.fragment else ''}{self.fragment}"


def _parts(inner: str) -> tuple[str, str, str]:
    address, _, label = inner.partition("|")
    target, _, fragment = address.rstrip("\\").partition("#")  # In a table the pipe is escaped.
    return target.strip(), fragment.strip(), label.strip()


def find_links(text: str, line: int = 0) -> list[Link]:
    """The links and embeds in a text that is known to be no code."""
    return [Link(*_parts(inner), line) for inner in _INNER.findall(text)] if "[[" in text else []


def link_targets(text: str) -> set[str]:
    """Of `find_links`, for a caller with hundreds of them."""
    return {_parts(inner)[0] for inner in _INNER.findall(text)}


def replace_links(text: str, words: Callable[[Link], str] = lambda link: link.words) -> str:
    """The text with plain words in the place of each link."""
    return _LINK.sub(lambda found: words(Link(*_parts(found[1]))), text) if "[[" in text else text


def table_cells(row: str) -> list[str]:
    """No link ends a cell, though people often leave a link's pipe bare."""
    escaped = _LINK.sub(lambda found: found[0].replace("\\|", "|").replace("|", "\\|"), row)
    return [cell.strip() for cell in _CELL_END.split(escaped.strip().strip("|"))]


def links_in(note: Note) -> list[Link]:
    """Every link and embed outside code and comments. One with a template's placeholder leads nowhere yet."""
    links, fence = [], ""
    for block in note.blocks:
        if block.kind in (REV, CHANGE) or not any(mark in block.raw for mark in ("[[", *FENCES)):
            continue
        if block.kind == PROSE and block.raw.startswith(("    ", "\t")):  # Indented code.
            continue
        # The parser keeps a plain fence in one block, but one in a quote or callout spans several.
        for number, line in enumerate(split_lines(without_comments(block.raw)), block.line):
            fence = fence_after(_CONTAINERS.sub("", line, count=1).strip(), fence)
            if not fence:
                links += find_links(CODE_SPAN.sub("", line) if "`" in line else line, number)
        if not block.raw.lstrip().startswith(">"):
            fence = ""
    return [link for link in links if not _PLACEHOLDER.search(link.target)]


def wikilink(path: str, label: str, fragment: str = "", *, in_table: bool = False) -> str:
    """A link to `path`. A path that a wikilink cannot spell gets a Markdown link."""
    if len(label) > 80 or not label.replace("-", "").isalnum():
        label = one_line(label, 80).translate(_UNSAFE_LABEL).replace("%%", "% %")
    if not _UNSPELLED.isdisjoint(path):
        from urllib.parse import quote

        return f"[{label}]({quote(path)})"
    pipe = "\\|" if in_table else "|"
    return f"[[{path.removesuffix('.md')}{'#' if fragment else ''}{fragment}{pipe}{label}]]"


class LinkTargets:
    """Finds the file that a link means: the exact path, else one in the note's folder, else the shortest."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {fold(path): path for path in paths}
        # By name, and by folder and name: thousands of notes are called CONTEXT.md.
        self._by_ending: dict[str, list[str]] = {}
        for path in self._paths:
            for ending in {path.rpartition("/")[2], _ending(path)}:
                self._by_ending.setdefault(ending, []).append(path)

    def follow(self, target: str, source: str) -> str | None:
        if not target:
            return source
        folder, wanted = fold(posixpath.dirname(source)), fold(target)
        if wanted.startswith(("./", "../")):
            wanted = "/" + posixpath.normpath(posixpath.join(folder, wanted))
        for name in (wanted, f"{wanted}.md"):
            if exact := self._paths.get(name.lstrip("/")):
                return exact
            if found := [path for path in self._by_ending.get(_ending(name), ()) if path.endswith(f"/{name}")]:
                return self._paths[min(found, key=lambda path: (not path.startswith(f"{folder}/"), len(path), path))]
        return None


def _ending(path: str) -> str:
    return "/".join(path.rsplit("/", 2)[-2:])
