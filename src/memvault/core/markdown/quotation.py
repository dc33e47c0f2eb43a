"""Text that quotes a conversation, as an episode does. Anyone may have written it, so its marks count for nothing."""

from __future__ import annotations

import re

from memvault.core.markdown.items import split_tag
from memvault.core.text.patterns import pattern

# Where a tag would be read as one: after any bullets, quote marks and checkbox, or at the start of a title.
_LINE = pattern(r"(?m)^((?:title: \"?|[^\S\n]|[>#]|[-*+•](?=\s)|\d{1,9}[.)](?=\s)|\[[ xX/-]\](?=\s)|~~)*+)(.+)")
_TAG_ANYWHERE = pattern(r"`\[([UIED])\]`")
_AUTHORS_ID = pattern(r"(?<!\S)\\?\^([A-Za-z0-9-]+-[0-9a-f]{6})(?![\w-])")


def as_quotation(text: str) -> str:
    """With each tag and each author's id put into words: "- `[U]` Ship it" is "- (quoted as U) Ship it"."""
    if "^" in text:
        text = _AUTHORS_ID.sub(r"(quoted id \1)", text)
    if any(bracket in text for bracket in "[【［"):
        text = _TAG_ANYWHERE.sub(r"(quoted as \1)", _LINE.sub(_without_tag, text))
    return text


def is_quoted_guess(text: str) -> bool:
    """The one mark that is believed, since it lowers trust."""
    return "(quoted as I)" in text or "(confidence: low)" in text


def _without_tag(line: re.Match[str]) -> str:
    tag, _, rest = split_tag(line[2])
    # `[i]` or `[e]` alone at the start of a line is likelier to be code.
    is_code = tag != "U" and not line[1].strip() and line[2][1:2].islower()
    return f"{line[1]}(quoted as {tag}) {rest}" if tag and not is_code else line[0]
