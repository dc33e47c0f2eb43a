"""The parts of a note that memvault put there, which a purge must leave or treat specially. No I/O."""

from __future__ import annotations

import re

from memvault.core.markdown.fields import FIELDS, Field, labels
from memvault.core.markdown.sections import section_name
from memvault.core.text.patterns import pattern

Span = tuple[int, int]

# The values that hold nobody's words. Any other field's value is text, and is erased like the rest.
_VALUES = {
    "confidence": "high|medium|low",
    "supersedes": r"[\w-]+",
    "until": r"[\d-]{10}",
    "contests": "U",
    "anchor": "[^%\n]*",
    "verdict": r"[\w -]*",
}
_BLOCK_ID = r"\^[A-Za-z0-9-]+-[0-9a-f]{6,16}(?:-[0-9a-f]{4})?"
_FIELD_ENDS = rf"(?= \((?:{labels(FIELDS)}): | %%|\s+\^|[ \t\r]*$)"


def _field(field: Field) -> str:
    opens, closes = map(re.escape, ("%%", "%%") if field.hidden else "()")
    before, after = map(re.escape, field.form.split("{}"))
    value = f"({_VALUES[field.name]})" if field.name in _VALUES else "[^\n]*?"
    return rf"( ?(?<!\\){opens}{field.label}: {before}){value}({after}{closes}){_FIELD_ENDS}"


# Nobody typed these, so a secret or a purged text that is found wholly inside one is there by chance.
_STAMPS = (
    r"^(<!-- rev .*?-->)",
    rf"(\s{_BLOCK_ID})(?=\s*$)",
    r"^(- `\d+ [a-z]+(?: [a-z]+=[\w-]+)* check=[0-9a-f]{8}` ?)",  # A signal's header.
    r"^(shelve_id: \"?[0-9a-f]{16}\b\"?)",
)
# In each pattern, the groups are the structure, and what lies between them is text.
_PROPERTIES = (
    r"^((?:updated|date|span|created|last_access): \"?\d{4}-[\d:TZ+. -]+\"?)",
    r"^((?:importance|access_count|approx_tokens): [\d.]+)\r?$",
    r"^((?:status|kind|mode): \"?(?:active|done|topic|research|session|live|import)\"?)\r?$",
    r"^((?:topic|title|agent|source|notes|repository|tags): [\"\[]*).*?([\"\]]*)\r?$",
    r"^\ufeff?(---)\r?$",
)
_FRAME = (
    r"^(- \d{4}-\d\d-\d\d \d\d:\d\dZ · )\S+( · )",  # A line of a Change Log.
    r"^(- (?:\[.\] )?(?:`\[[UIED]\]` )?)",
    rf"(#{_BLOCK_ID}|\(source: shaping signal [\w-]+\))",
    r"(\]\] \d\d:\d\d)\)",  # When a line of a daily log was written.
    *map(_field, FIELDS),
)
# These tie a note to a file or folder. Erasing them would cut the tie and leave the name, so they are reported.
_NAMING_PROPERTIES = (r"^((?:session: |project: |id: \"?\d{4}-).*)",)
_NAMING_LINKS = (r"(\[\[(?:[^\[\]|\n]*/CONTEXT|(?:context|memory|work memory)/[^\[\]|#\n]*))(?=[|#\]\\])",)
# Lines and fields in which memvault has cut or respelled a text.
_RESTATED = (
    r"^(.* \^(?:log|memvault)-.*)",
    r"^((?:title|topic): .*)",
    rf"(%%(?:{labels(FIELDS, hidden=True)}): .*?%%|\(authorized: \".*?\"\))",
)
_FRONTMATTER = pattern(r"(?s)\ufeff?---\r?\n.*?\n---")
_HEADING = pattern(r"(?m)^#{1,6} (.{1,40}?)\r?$")
_EPISODE_HEADINGS = ("Digest", "Timeline", "Open threads", "Raw excerpts")
_EPISODE_ID = pattern(r"\d{4}-\d\d-\d\d-[\w-]+")
_DATE = pattern(r"(?:19|20)\d\d-[01]\d-[0-3]\d(?!\d)(?:[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?)?")


def outside_structure(text: str, spans: list[Span]) -> list[Span]:
    """Without those that lie wholly in a stamp."""
    marked = _marked(text, _groups(text, _STAMPS)) if spans else b""
    return [(start, end) for start, end in spans if 0 in marked[start:end]]


def erasable(text: str, spans: list[Span], *, keep_names: bool) -> list[Span]:
    """The pieces of those spans that are text. Digits that happen to be part of a date are none."""
    if not spans:
        return spans
    in_dates = _marked(text, [found.span() for found in _DATE.finditer(text)])
    headings = (found for found in _HEADING.finditer(text) if section_name(found[1]) or found[1] in _EPISODE_HEADINGS)
    parts = [*_groups(text, (*_STAMPS, *_FRAME)), *_groups(_frontmatter(text), _PROPERTIES)]
    marked = _marked(text, [*parts, *(found.span() for found in headings), *(_names(text) if keep_names else ())])
    pieces = []
    for start, end in spans:
        if 0 in in_dates[start:end] or (_DATE.match(text, start, end) and text[end : end + 1] != "T"):
            for run in re.finditer(b"\0+", marked[start:end]):
                piece = text[start + run.start() : start + run.end()]
                if piece.strip():
                    lead, trail = len(piece) - len(piece.lstrip()), len(piece) - len(piece.rstrip())
                    pieces.append((start + run.start() + lead, start + run.end() - trail))
    return pieces


def restated(text: str) -> list[Span]:
    return _groups(text, _RESTATED)


def names_in(text: str) -> list[str]:
    """Each place where the text names a session, a project or an episode."""
    return [*(text[start:end] for start, end in _names(text)), *_EPISODE_ID.findall(text)]


def without_dates(text: str) -> str:
    return _DATE.sub(" ", text)


def _names(text: str) -> list[Span]:
    return [*_groups(_frontmatter(text), _NAMING_PROPERTIES), *_groups(text, _NAMING_LINKS)]


def _frontmatter(text: str) -> str:
    return found[0] if (found := _FRONTMATTER.match(text)) else ""


def _groups(text: str, patterns: tuple[str, ...]) -> list[Span]:
    matches = (found for each in patterns for found in re.finditer(each, text, re.M))
    return [found.span(group) for found in matches for group in range(1, found.re.groups + 1)]


def _marked(text: str, spans: list[Span]) -> bytearray:
    marked = bytearray(len(text))
    for start, end in spans:
        marked[start:end] = b"\1" * (end - start)
    return marked
