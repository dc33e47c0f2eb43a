"""An item: one list entry with its continuation lines, tag, fields and block id."""

from __future__ import annotations

import re

from memvault.core.markdown.escapes import escape_inline, escape_text, unescape_inline, unescape_text
from memvault.core.markdown.fields import ADDED_FIELDS, BY_LABEL, FIELDS, FIRST_FIELDS, Field, ItemFields, labels
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.markdown.verdicts import read_verdict
from memvault.core.text.dates import day_of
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
_FIELD_START = pattern(rf"(?<!\\)[(（]\s*({labels(FIRST_FIELDS)})\s*[:：]\s*", re.I)
# `(until: 2031-02-03)`, or `(authorized: "drop it (the rule)")`.
_ADDED_FIELD = pattern(
    rf'[ \t]?(?<!\\)[(（]\s*({labels(ADDED_FIELDS)})\s*[:：]\s*+("[^"]*+"|(?:[^()（）]|\(purged\)){{1,80}}+)[)）]', re.I
)
# `%%cues: ship, go live%%`. After an edit by the first release, each `%%` is `%\%`.
_HIDDEN_FIELD = pattern(rf"[ \t]?%\\?%({labels(ADDED_FIELDS, hidden=True)}):([^%]*+)%\\?%")
_OPEN_BOXES = " /-"  # Empty, in progress and cancelled. Obsidian shows any other as ticked.
_NEXT_FIELD = pattern(r"\s*[,;]\s*(source|because|confidence)\s*:\s*", re.I)
_LOOSE_CONFIDENCE = pattern(
    r"(?:\bconf(?:idence)?|置信度|信心)\W{0,4}(high|medium|med|low|高|中|低)|\b(high|medium|low)[ -]confidence"
    r"|^[(\[](high|medium|low)[)\]]",
    re.I,
)
_LOOSE_REASON = pattern(r"(?:\bbecause\b|\b(?:reason|rationale|why)\s*:|因为|(?:原因|理由)[:：])\W*(\w.*)", re.I)
_LOOSE_SOURCE = pattern(r"(?:\bsource\s*:|来源[:：])\s*(\S.*)|(https?://\S+)", re.I)
_CONFIDENCE_WORDS = {"med": "medium", "高": "high", "中": "medium", "低": "low"}


class _Entry(Record):
    text: str
    id: str = ""
    section: str = ""


class Item(ItemFields, _Entry):
    done: bool | None = None  # None: the item has no checkbox.
    box: str = ""  # What a person put in the checkbox, unless that is a space or an x.
    struck: bool = False  # Whether its whole text is struck through.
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

    @property
    def cancelled(self) -> bool:
        return self.struck or self.box == "-"

    @property
    def ruled_ids(self) -> tuple[str, ...]:
        """The ids that it corrects, or that its verdict names."""
        corrected = (self.supersedes,) if self.supersedes else ()
        verdict = read_verdict(self.verdict) if self.verdict else None
        return (*corrected, verdict.claim, *verdict.others) if verdict else corrected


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
    box = ""
    if lines[0][:1] == "[" and (checkbox := _CHECKBOX.match(lines[0])):
        box, lines[0] = checkbox[1], lines[0][checkbox.end() :]
    struck = _unstrike(lines, at)  # Around the tag and the fields too.
    tag = confidence = None
    # Where no tag is needed, an escaped one is how a text that starts like a tag stays text.
    if section in TAGGED_SECTIONS or not lines[0].startswith("\\"):
        tag, confidence, lines[0] = split_tag(lines[0])
    struck = struck or _unstrike(lines, at)
    fields: dict[str, str] = {}
    for n in {0, at}:
        lines[n] = _take_first_fields(_take_added_fields(lines[n], fields), fields)
    struck = struck or _unstrike(lines, at)
    body = "\n".join(lines).strip()
    text = unescape_text(body)
    item = Item(text, item_id or f"{HAND}-{digest(f'{section} {one_line(text)}', 6)}", section, tag)
    vars(item).update(fields, line=line, nested=nested, struck=struck, box=box.strip(" xX"))
    item.done = box not in _OPEN_BOXES if box else None
    item.confidence = _confidence(fields.get("confidence", confidence), tag, body)
    item.source = item.source or _loose(_LOOSE_SOURCE, text, tag == "E")
    item.why = item.why or _loose(_LOOSE_REASON, text, tag == "D")
    item.supersedes = (item.supersedes or "").lstrip("^") or None
    return item


def _unstrike(lines: list[str], last: int) -> bool:
    """Take away a `~~` that encloses all of the lines up to `last`."""
    if not lines[0].startswith("~~") or not (end := lines[last].rstrip()).endswith("~~"):
        return False
    inner = "\n".join([*lines[:last], end])[2:-2]
    if "~~" in inner or not inner.strip("~ "):
        return False
    lines[: last + 1] = inner.split("\n")
    return True


def _dedent(line: str, width: int) -> str:
    if line.startswith("\t"):
        return line[1:]
    return line[min(width, len(line) - len(line.lstrip(" "))) :]


def _take_added_fields(line: str, fields: dict[str, str]) -> str:
    """Move each added field that has its proper form into `fields`, and return what is left of the line."""

    def take(found: re.Match[str]) -> str:
        field, written = BY_LABEL[found[1].lower()], found[2].strip()
        before, _, after = field.form.partition("{}")
        value: str | None = unescape_inline(written.removeprefix(before).removesuffix(after))
        if field.name == "until":
            value = day_of(written)
        elif field.name == "dated" and written[:10] != day_of(written):
            value = None
        if not value or not written.startswith(before) or not written.endswith(after):
            return found[0]
        fields.setdefault(field.name, value)
        return ""

    if "%" in line:
        line = _HIDDEN_FIELD.sub(take, line)
    lower = line.lower()
    return _ADDED_FIELD.sub(take, line) if any(field.label in lower for field in ADDED_FIELDS) else line


def _take_first_fields(line: str, fields: dict[str, str]) -> str:
    """Likewise for the first release's fields. A value may hold brackets, and ends at its last one."""
    if ":" not in line and "：" not in line:
        return line
    text, *parts = _FIELD_START.split(line)
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        closing = max(part.rfind(")"), part.rfind("）"))
        value, after = (part, "") if closing < 0 else (part[:closing], part[closing + 1 :])
        name = BY_LABEL[name.lower()].name
        if name == "confidence" and (more := _NEXT_FIELD.search(value)):
            fields.setdefault(BY_LABEL[more[1].lower()].name, value[more.end() :].strip())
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
    text = escape_text(item.text)
    first, *rest = (f"~~{text}~~" if item.struck else text).split("\n")
    parts = [
        "-",
        "" if item.done is None else f"[{item.box or ('x' if item.done else ' ')}]",
        f"`[{item.tag}]`" if item.tag else "",
        "\n".join([first, *(f"  {line}" if line else "" for line in rest)]),
        *(_render_field(field, value) for field in FIELDS if (value := getattr(item, field.name))),
        f"^{item.id}" if item.id else "",
    ]
    return " ".join(part for part in parts if part)


def _render_field(field: Field, value: str) -> str:
    """A value gives up the few characters that would end it early."""
    if field.hidden:
        return f"%%{field.label}: {escape_inline(one_line(value.replace('%', ' ').replace('`', ' ')))}%%"
    value = value.replace('"', "'") if '"' in field.form else value
    return f"({field.label}: {field.form.format(escape_inline(one_line(value)))})"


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
