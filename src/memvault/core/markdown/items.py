"""An item: one list entry with its continuation lines, tag, fields and block id."""

from __future__ import annotations

import re

from memvault.core.markdown.escapes import FIELDS, escape_inline, escape_text, unescape_inline, unescape_text
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.text.digests import digest
from memvault.core.text.names import HAND
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.records import Record

TAGS = ("U", "I", "E", "D")
CONFIDENCES = ("high", "medium", "low")

BULLET = pattern(r"([ \t]*)(?:[-*+•]|\d{1,9}[.)])(?:[ \t\u00a0]+|$)")
_DETAIL = pattern(r"[ \t]*(?:(?:[-*+•]|\d{1,9}[.)])(?:[ \t\u00a0]|$)|```|~~~|[>|])")
_CHECKBOX = pattern(r"\[([^\]UIEDuied])\](?:[ \t]+|$)")
_AS_WRITTEN = {f"`[{tag}]` " for tag in TAGS}
_TAG = pattern(
    r"(\*\*|__|\*|)(`?)\\?[\[【［]([UIEDuied])(?:[ ,:/-]+((?i:high|medium|low)))?\\?[\]】］](?![(\[])\2:?\1[:：]?\s*"
)
_FIELD_START = pattern(rf"(?<!\\)[(（]\s*({'|'.join(FIELDS)})\s*[:：]\s*", re.I)
_NEXT_FIELD = pattern(r"\s*[,;]\s*(source|because|confidence)\s*:\s*", re.I)
_LOOSE_CONFIDENCE = pattern(
    r"(?:\bconf(?:idence)?|置信度|信心)\W{0,4}(high|medium|med|low|高|中|低)|\b(high|medium|low)[ -]confidence"
    r"|^[(\[](high|medium|low)[)\]]",
    re.I,
)
_LOOSE_REASON = pattern(r"(?:\bbecause\b|\b(?:reason|rationale|why)\s*:|因为|(?:原因|理由)[:：])\W*(\w.*)", re.I)
_LOOSE_SOURCE = pattern(r"(?:\bsource\s*:|来源[:：])\s*(\S.*)|(https?://\S+)", re.I)
_CONFIDENCE_WORDS = {"med": "medium", "高": "high", "中": "medium", "低": "low"}


class Item(Record):
    text: str
    id: str = ""
    section: str = ""
    tag: str | None = None
    confidence: str | None = None
    source: str | None = None
    why: str | None = None
    supersedes: str | None = None
    edited_by: str | None = None
    done: bool | None = None  # None: the item has no checkbox.
    line: int = 0
    nested: bool = False

    @property
    def author(self) -> str | None:
        """The agent that the id names. None for a line that a person typed."""
        name, _, suffix = self.id.rpartition("-")
        return name if name not in ("", HAND) and _is_hex(suffix, 6) else None

    @property
    def hypothesis(self) -> bool:
        """An inference that nobody has rated counts too: it must not pass for a fact."""
        return self.confidence == "low" or (self.tag == "I" and self.confidence is None)


def _is_hex(text: str, digits: int) -> bool:
    return len(text) == digits and not text.strip("0123456789abcdef")


def split_block_id(line: str) -> tuple[str, str]:
    """The line without its trailing ` ^id`, and the id ("" if it has none)."""
    rest, caret, name = line.rstrip().rpartition("^")
    if caret and rest[-1:].isspace() and name.isascii() and name.replace("-", "").isalnum():
        return rest.rstrip(), name
    return line, ""


def split_tag(text: str) -> tuple[str | None, str | None, str]:
    """The tag at the very start of `text`, a confidence written inside it, and the rest."""
    if text[:6] in _AS_WRITTEN:  # Compiling the pattern would be a fiftieth of a write.
        return text[2], None, text[6:].lstrip()
    if text[:1].isalnum() or not (found := _TAG.match(text)):
        return None, None, text
    return found[3].upper(), found[4] and found[4].lower(), text[found.end() :]


def stands_alone(content: str) -> bool:
    """Whether a nested bullet is an item of its own. Without tag, checkbox or id it is its parent's detail."""
    return bool(split_block_id(content)[1] or _CHECKBOX.match(content) or split_tag(content)[0])


def _text_end(lines: list[str]) -> int:
    """The number of lines above the item's details."""
    end = next((n for n in range(1, len(lines)) if _DETAIL.match(lines[n])), len(lines))
    while end > 1 and not lines[end - 1].strip():
        end -= 1
    return end


def split_details(raw: str) -> tuple[str, str]:
    """An item's own lines, and the list, code, quote or table that someone typed under it. Commands escape those."""
    head = "\n".join((lines := raw.split("\n"))[: _text_end(lines)])
    return head, raw[len(head) :]


def _id_line(lines: list[str]) -> int:
    """Where the block id stands, or should: at the end of the text, before any details."""
    if len(lines) == 1:
        return 0
    end = _text_end(lines)
    return next((n for n in range(end - 1, -1, -1) if split_block_id(lines[n])[1]), end - 1)


def parse_item(raw: str, section: str = "", line: int = 0, nested: bool = False) -> Item:
    """Read an item from its lines, joined by newlines."""
    lines = raw.split("\n")
    bullet = BULLET.match(raw if len(lines) == 1 else lines[0])
    assert bullet is not None
    lines = [lines[0][bullet.end() :], *(_dedent(rest, bullet.end()) for rest in lines[1:])]
    at = _id_line(lines)
    lines[at], item_id = split_block_id(lines[at])
    done = None
    if lines[0][:1] == "[" and (box := _CHECKBOX.match(lines[0])):
        done, lines[0] = box[1] != " ", lines[0][box.end() :]
    tag = confidence = None
    # Where no tag is needed, an escaped one is how a text that starts like a tag stays text.
    if section in TAGGED_SECTIONS or not lines[0].startswith("\\"):
        tag, confidence, lines[0] = split_tag(lines[0])
    fields: dict[str, str] = {}
    for n in {0, at}:
        lines[n] = _take_fields(lines[n], fields)
    body = "\n".join(lines).strip()
    text = unescape_text(body)
    item_id = item_id or f"{HAND}-{digest(f'{section} {one_line(text)}', 6)}"
    return Item(
        text, item_id, section, tag, _confidence(fields.get("confidence", confidence), tag, body),
        fields.get("source") or _loose(_LOOSE_SOURCE, text, tag == "E"),
        fields.get("because") or _loose(_LOOSE_REASON, text, tag == "D"),
        fields.get("supersedes", "").lstrip("^") or None, fields.get("edited by"), done, line, nested,
    )  # fmt: skip


def _dedent(line: str, width: int) -> str:
    if line.startswith("\t"):
        return line[1:]
    return line[min(width, len(line) - len(line.lstrip(" "))) :]


def _take_fields(line: str, fields: dict[str, str]) -> str:
    """Move each `(name: value)` into `fields`, and return what is left of the line."""
    if ":" not in line and "：" not in line:
        return line
    text, *parts = _FIELD_START.split(line)
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        closing = max(part.rfind(")"), part.rfind("）"))
        value, after = (part, "") if closing < 0 else (part[:closing], part[closing + 1 :])
        name = name.lower()
        if name == "confidence" and (more := _NEXT_FIELD.search(value)):
            fields.setdefault(more[1].lower(), value[more.end() :].strip())
            value = value[: more.start()]
        fields.setdefault(name, unescape_inline(value.strip()))
        text = text.rstrip() + after.rstrip()
    return text


def _confidence(written: str | None, tag: str | None, body: str) -> str | None:
    word = (written or _loose(_LOOSE_CONFIDENCE, body, tag == "I") or "").lower()
    word = _CONFIDENCE_WORDS.get(word, word)
    return word if word in CONFIDENCES else None


def _loose(spelling: re.Pattern[str], text: str, needed: bool) -> str | None:
    """What a person wrote in their own words in place of a field."""
    found = spelling.search(text) if needed else None
    return found[found.lastindex or 0] if found else None


def render_item(item: Item) -> str:
    """The item's lines, joined by newlines."""
    values = (item.confidence, item.source, item.why, item.supersedes, item.edited_by)
    first, *rest = escape_text(item.text).split("\n")
    parts = [
        "-",
        "" if item.done is None else "[x]" if item.done else "[ ]",
        f"`[{item.tag}]`" if item.tag else "",
        "\n".join([first, *(f"  {line}" if line else "" for line in rest)]),
        *(f"({name}: {escape_inline(one_line(v))})" for name, v in zip(FIELDS, values, strict=True) if v),
        f"^{item.id}" if item.id else "",
    ]
    return " ".join(part for part in parts if part)


def with_checkbox(raw: str, item_id: str, done: bool) -> str:
    """The item's lines with only the checkbox changed, and the id written out if it was not."""
    lines = raw.split("\n")
    bullet = BULLET.match(lines[0])
    assert bullet is not None
    content = lines[0][bullet.end() :]
    box = _CHECKBOX.match(content)
    lines[0] = f"{bullet[0]}[{'x' if done else ' '}]{content[3:] if box else ' ' + content}"
    at = _id_line(lines)
    if not split_block_id(lines[at])[1]:
        lines[at] = f"{lines[at].rstrip()} ^{item_id}"
    return "\n".join(lines)


def provenance_fault(item: Item) -> tuple[str, str] | None:
    """The code of what a fact or decision lacks, and the words for it."""
    if item.tag is None:
        return "missing_tag", "a provenance tag"
    if item.tag == "I" and not item.confidence:
        return "missing_confidence", "a confidence (high, medium or low)"
    if item.tag == "D" and not item.why:
        return "missing_reason", "its reason"
    if item.tag == "E" and not item.source:
        return "missing_source", "its source"
    return None
