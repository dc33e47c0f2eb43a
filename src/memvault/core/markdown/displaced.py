"""Marks that are not where a command put them, since a person has typed around them or a formatter has wrapped them."""

from __future__ import annotations

from memvault.core.markdown.fields import FIELDS, labels
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

_TYPED_TAG = pattern(r"^\W*[\[【［][UIEDuied][\]】］]")
_BLOCK_ID = pattern(r"(?m)(?<=\s)\^([A-Za-z0-9-]+)(?=[^\S\n]*+$)")
# `^claude-3f9a2c`, wherever it stands, but not in a link or in code.
_AUTHORS_ID = pattern(r"(?<![\\#`\[])\^([a-z0-9][a-z0-9-]{0,80}-[0-9a-f]{6})(?![A-Za-z0-9-])")
_IN_A_FIELD = pattern(r"(?i)[(（]\s*(?:supersedes|source|because)\s*[:：][^()（）]*\Z")
_WRITTEN_TAG = pattern(r"(?:~~)?`\[[UIED]\]`")
_WRITTEN_BOX = pattern(r"(?:~~)?\[[ xX/-]\](?=\s)")
_MARK = pattern(rf"(?i)[(（]\s*(?:{labels(FIELDS)})\s*[:：]|%%(?:{labels(FIELDS, hidden=True)}):|~~")
_NESTED = pattern(r"\n[ \t]*+(?:```|~~~|[-*+]\s)")
_WORD = pattern(r"\w{2,}")
_COMPARED = 300
_OBSIDIANS_ID_LENGTH = 6  # It adds `^k3x9ab` to a block that is linked to and does not end in an id.


def find_block_id(raw: str, text_end: int, *, cites: bool = False) -> re.Match[str] | None:
    """An item's id: the last at the end of a line of its text, or else an author's id that words now follow.

    With `cites`, an id among words is known to be another item's.
    """
    text = raw[:text_end]
    last = next(reversed(list(_BLOCK_ID.finditer(text))), None)
    if cites or (last and len(last[1]) != _OBSIDIANS_ID_LENGTH):
        return last
    # A wrap may have put `>` or `|` at the start of a line. But a fence holds code, and a nested bullet its own id.
    reach = nested.start() if (nested := _NESTED.search(raw, text_end)) else len(raw)
    for found in (*reversed(list(_AUTHORS_ID.finditer(text))), *_AUTHORS_ID.finditer(raw, text_end, reach)):
        if not _IN_A_FIELD.search(raw, max(found.start() - 200, 0), found.start()):
            return found
    return last


def line_endings(note: str) -> dict[str, list[str]]:
    """For each id that ends a line, the text just before it."""
    endings: dict[str, list[str]] = {}
    for found in _BLOCK_ID.finditer(note):
        endings.setdefault(found[1], []).append(note[max(found.start() - _COMPARED, 0) : found.start()])
    return endings


def is_mention(raw: str, found: re.Match[str], endings: dict[str, list[str]]) -> bool:
    """Whether an id among words is another item's: it ends that item, or this one was typed from scratch."""
    if others := endings.get(found[1]):
        own = raw[max(found.start() - _COMPARED, 0) : found.start()]
        return not any(_is_duplicate(own, other) for other in others[:5])
    typed_tag = _TYPED_TAG.search(raw) and not _WRITTEN_TAG.search(raw)
    return bool(typed_tag) and not found[1].startswith("hand-")


def _is_duplicate(text: str, other: str) -> bool:
    """Whether most of the text's words are in the other. With the same written tag, half of either's will do."""
    words = set(_WORD.findall(text))
    if 2 * len(words.intersection(_WORD.findall(other))) > len(words):
        return True
    tag = _WRITTEN_TAG.search(text)
    item = _NESTED.split(other)[-1]
    theirs = set(_WORD.findall(item)) if tag and tag[0] in item else set()
    return bool(words & theirs) and 2 * len(words & theirs) >= min(len(words), len(theirs))


def split_lead(text: str, *, box: bool) -> tuple[str, str]:
    """The words that were typed before a command's checkbox or tag, and the rest."""
    found = (_WRITTEN_BOX if box else _WRITTEN_TAG).search(text)
    return (text[: found.start()], text[found.start() :]) if found else ("", text)


def holds_mark(text: str) -> bool:
    return bool(_MARK.search(text))


def unstrike(text: str, *, whole: bool) -> str | None:
    """The text without the `~~` that strikes it out, or None if it is not. `whole`: the stroke began before the tag.

    Words after the stroke are a remark, as in `~~Port is 80~~ no longer`, unless they put something in the place
    of what was struck, as in `~~80~~ 8443 is the port` or `~~Use Postgres~~ Use SQLite`.
    """
    struck, closed, rest = text[2:].partition("~~")
    if not closed or not struck.strip("~ "):
        return None
    if first := rest.split(maxsplit=1)[:1]:
        replaces = first[0].istitle() or (len(struck.split()) < 3 and len(struck) < len(rest))
        if replaces and first[0][0].isalnum() and not whole and not rest.lstrip(" ").startswith("\n"):
            return None
    return struck + rest.replace("~~", "")
