"""Reading an item's fields from its text, wherever a wrap or a person's words have left them."""

from __future__ import annotations

from memvault.core.markdown.escapes import unescape_inline
from memvault.core.markdown.fields import (
    ADDED_FIELDS,
    BY_LABEL,
    CONFIDENCES,
    FIRST_FIELDS,
    UNREADABLE,
    confidence_named,
    labels,
)
from memvault.core.text.dates import day_of
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

_FIELD_START = pattern(rf"(?i)(?<!\\)([(（]\s*({labels(FIRST_FIELDS)})\s*[:：]\s*)")
# `(until: 2031-02-03)`, or `(authorized: "drop it (the rule)")`.
_ADDED_FIELD = pattern(
    rf'(?i)\s?(?<!\\)[(（]\s*({labels(ADDED_FIELDS)})\s*[:：]\s*+("[^"]*+"|(?:[^()（）]|\(purged\)){{1,80}}+)[)）]'
)
# `%%cues: ship, go live%%`. After an edit by the first release, each `%%` is `%\%`.
_HIDDEN_FIELD = pattern(rf"\s?%\\?%({labels(ADDED_FIELDS, hidden=True)}):([^%]*+)%\\?%")
_ADDED_LABELS = tuple(field.label for field in ADDED_FIELDS if not field.hidden)
_NEXT_FIELD = pattern(r"(?i)\s*[,;]\s*(source|because|confidence)\s*:\s*")  # `(confidence: high, source: the log)`
_CLOSED = pattern(r"(?:[^()（）]|[(（][^()（）]*+[)）])*+[)）]")
# `(confidence so far: low)`
_RATED_LOW = pattern(r"(?i)(?<!\\)[(（]((?:[^()]|\([^()]*+\)){10,90}?)[:：]\s*low\s*[)）]")
# `(until: about 2031-02-03, I think)`
_DAY_AMONG_WORDS = pattern(r"(?i)(?<!\\)[(（]\s*until\s*[:：](?:[^()]|\([^()]*+\)){0,200}?(\d{4}-\d\d-\d\d)")
_ID = pattern(r"(?<![A-Za-z0-9-])[a-z0-9][a-z0-9-]*-[0-9a-f]{6}(?![A-Za-z0-9-])")


def take_fields(text: str, fields: dict[str, str]) -> str:
    """Move the fields into `fields`, and return what is left. One that holds a person's own words is left too."""
    text = _take_added_fields(text, fields)
    if "until" in text and (found := _DAY_AMONG_WORDS.search(text)) and day_of(found[1]):
        fields.setdefault("until", found[1])
    text = _take_first_fields(text, fields)
    if "confidence" not in fields and "low" in text and any(map(_spells_confidence, _RATED_LOW.findall(text))):
        fields["confidence"] = "low"
    return text


def _spells_confidence(label: str) -> bool:
    """Whether it is that word, with others typed before, inside or after it."""
    rest = "confidence"
    for typed in label.lower().split():  # Its pieces stand among them, in order.
        rest = rest.removeprefix(typed)
    return not rest


def _take_added_fields(text: str, fields: dict[str, str]) -> str:
    """An added field counts only in its proper form."""

    def take(found: re.Match[str]) -> str:
        field, written = BY_LABEL[found[1].lower()], one_line(found[2])
        if field.name == "contests":  # A formatter escapes its brackets.
            written = written.replace("\\", "")
        before, _, after = field.form.partition("{}")
        value: str | None = unescape_inline(written.removeprefix(before).removesuffix(after))
        if field.name == "until":
            value = day_of(written)
        if not value or not written.startswith(before) or not written.endswith(after):
            return found[0]
        fields.setdefault(field.name, value)
        return ""

    if "%" in text:
        text = _HIDDEN_FIELD.sub(take, text)
    lower = text.lower()
    return _ADDED_FIELD.sub(take, text) if any(map(lower.__contains__, _ADDED_LABELS)) else text


def _take_first_fields(text: str, fields: dict[str, str]) -> str:
    """Likewise for the first release's fields, which count in any form."""
    if "(" not in text and "（" not in text:
        return text
    text, *parts = _FIELD_START.split(text)
    for opening, label, part in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        name = BY_LABEL[one_line(label).lower()].name
        end = _value_end(name, part)
        value = one_line(part[:end])
        if name == "confidence" and (more := _NEXT_FIELD.search(value)):
            _keep(fields, BY_LABEL[more[1].lower()].name, value[more.end() :])
            value = value[: more.start()]
        if _keep(fields, name, unescape_inline(value)):
            text = text.rstrip() + part[end + 1 :].rstrip()
        else:
            text += opening + part
    return text


def _value_end(name: str, part: str) -> int:
    """A reason or source may hold brackets, so it ends at the last one of the line that closes it."""
    if (last := len(part) - 1) >= 0 and part[last] == ")" and part[:last].isalpha():  # As in `low)`.
        return last
    closed = None if name in ("why", "source") else _CLOSED.match(part)
    if closed and not _NEXT_FIELD.search(closed[0]):
        return closed.end() - 1
    end, depth = 0, 1
    for line in part.split("\n") if "\n" in part else (part,):
        end += len(line) + 1
        depth += line.count("(") + line.count("（") - line.count(")") - line.count("）")
        if depth <= 0:
            break
    closing = max(part.rfind(")", 0, end), part.rfind("）", 0, end))
    return len(part) if closing < 0 else closing


def _keep(fields: dict[str, str], name: str, value: str) -> bool:
    """Returns whether `fields` now says all that the value did."""
    if name == "confidence":  # Of two, the lower counts.
        word = confidence_named(value)
        fields[name] = max(word, fields[name], key=(*CONFIDENCES, UNREADABLE).index) if name in fields else word
        return word != UNREADABLE
    if name == "supersedes" and (named := _ID.search(value)):
        return fields.setdefault(name, named[0]) == value.lstrip("^")
    return fields.setdefault(name, value) == value
