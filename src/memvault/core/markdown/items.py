"""An item: one list entry with its continuation lines, tag, fields and block id."""

from __future__ import annotations

from memvault.core.markdown.escapes import escape_inline, escape_text, label_before_a_stroke, unescape_text
from memvault.core.markdown.fields import CONFIDENCES, FIELDS, Field, ItemFields, confidence_named
from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.markdown.verdicts import read_verdict
from memvault.core.text.digests import digest
from memvault.core.text.names import HAND
from memvault.core.text.patterns import pattern
from memvault.core.text.stand_ins import lru_cache
from memvault.core.text.tokens import one_line
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

TAGS = ("U", "I", "E", "D")

BULLET = pattern(r"([ \t]*)(?:[-*+•]|\d{1,9}[.)])(?:[ \t\u00a0]+|$)")
_DETAIL = pattern(r"[ \t]*(?:(?:[-*+•]|\d{1,9}[.)])(?:[ \t\u00a0]|$)|```|~~~|[>|])")
_CHECKBOX = pattern(r"\[([^\]UIEDuied])\](?:[\s\u200b\u2060\ufeff]+|$)")
_ESCAPED_CHECKBOX = pattern(r"\\\[([\sxX/-])\\\](?:\s+|$)")  # As a formatter that knows no checkboxes leaves it.
_AS_WRITTEN = {f"`[{tag}]` " for tag in TAGS}
_TAG = pattern(
    r"(\*\*|__|\*|)(`?)\\?[\[【［]([UIEDuied])(?:[ ,:/-]+((?i:high|medium|low)))?\\?[\]】］](?![(\[])\2:?\1[:：]?\s*"
)
_OPEN_BOXES = " /-"  # Empty, in progress and cancelled. Obsidian shows any other as ticked.
_LOOSE_CONFIDENCE = pattern(
    r"(?i)(?:\bconf(?:idence)?|置信度|信心)\W{0,4}(high|medium|med|low|高|中|低)|\b(high|medium|low)[ -]confidence"
    r"|^[(\[](high|medium|low)[)\]]",
)
_LOOSE_REASON = pattern(r"(?i)(?:\bbecause\b|\b(?:reason|rationale|why)\s*:|因为|(?:原因|理由)[:：])\W*(\w.*)")
_LOOSE_SOURCE = pattern(r"(?i)(?:\bsource\s*:|来源[:：])\s*(\S.*)|(https?://\S+)")
_MOST_EARLIER_IDS = 20

PURGED = "(purged)"  # What stands in place of a text that `purge` has erased.
AUTHOR = "memvault"
# How a mark starts: a line under a claim of a lasting memory, which tells a reader its standing.
ENDED, DISPUTED = MARKS = ("- **No longer holds:**", "- **Disputed:**")
_WRAPPED_MARK = pattern(
    rf"\n\s*[-*+]\s+(\*\*(?:No\s+longer\s+holds|Disputed):\*\*[^*]{{0,1000}}?\^{AUTHOR}-[0-9a-f]{{6}})(?!.)"
)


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
    def earlier_ids(self) -> list[str]:
        """The ids that a typed item had before more lines were typed under it."""
        lines = self.text.split("\n", _MOST_EARLIER_IDS) if self.id.startswith(f"{HAND}-") else []
        return [_hand_id(self.section, " ".join(lines[:n])) for n in range(1, len(lines))]

    @property
    def ruled_ids(self) -> tuple[str, ...]:
        """The ids that it corrects, or that its verdict names."""
        corrected = (self.supersedes,) if self.supersedes else ()
        verdict = read_verdict(self.verdict) if self.verdict else None
        return (*corrected, verdict.claim, *verdict.others) if verdict else corrected


def _hand_id(section: str, text: str) -> str:
    return f"{HAND}-{digest(f'{section} {one_line(text)}', 6)}"


def _is_hex(text: str, digits: int) -> bool:
    return len(text) == digits and not text.strip("0123456789abcdef")


def split_block_id(line: str) -> tuple[str, str]:
    """The line without its trailing ` ^id`, and the id ("" if it has none)."""
    rest, caret, name = line.rstrip().rpartition("^")
    if caret and rest[-1:].isspace() and name.isascii() and name.replace("-", "").isalnum():
        return rest.rstrip(), name
    return line, ""


def signed(line: str) -> str:
    """A line that memvault generates has a hash of its text for a block id, so an edit to it shows."""
    return f"{line} ^{AUTHOR}-{digest(one_line(BULLET.sub('', line, count=1)), 6)}"


def is_signed(line: str) -> bool:
    """Whether the line is generated, and nobody has touched it."""
    text, block_id = split_block_id(line)
    return block_id == split_block_id(signed(text))[1]


def is_mark(text: str) -> bool:
    """A mark says nothing of its own, so it is never shown, searched or compared as an item."""
    return f"^{AUTHOR}-" in text and text.lstrip().startswith(MARKS) and is_signed(text.rstrip())


def without_wrapped_marks(lines: str) -> str:
    """Once a formatter has wrapped a mark, and perhaps escaped its links, it is part of its claim's block."""

    def unless_edited(found: re.Match[str]) -> str:
        return "" if is_signed("- " + one_line(found[1]).replace("\\", "")) else found[0]

    return _WRAPPED_MARK.sub(unless_edited, lines)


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


def _text_end(raw: str) -> int:
    """Where the list, code, quote or table starts that someone typed under an item. Commands escape those."""
    lines = raw.split("\n")
    end = next((n for n in range(1, len(lines)) if _DETAIL.match(lines[n])), len(lines))
    while end > 1 and not lines[end - 1].strip():
        end -= 1
    return len("\n".join(lines[:end]))


def split_own(raw: str, *, cites: bool = False) -> tuple[str, str, str]:
    """An item's own lines, its block id ("" if it has none), and whatever a person typed after those."""
    if "\n" not in raw:
        own, item_id = split_block_id(raw)
        if "-" in item_id or "^" not in raw:
            return own, item_id, ""
    end = _text_end(raw)
    if "^" in raw:
        from memvault.core.markdown.displaced import find_block_id

        if found := find_block_id(raw, end, cites=cites):
            beside, newline, under = raw[found.end() :].partition("\n")
            return raw[: found.start()].rstrip(), found[1], (beside if beside.strip() else "") + newline + under
    return raw[:end], "", raw[end:]


def parse_item(raw: str, section: str = "", line: int = 0, nested: bool = False, *, cites: bool = False) -> Item:
    """Read an item from its lines, joined by newlines. Its text includes what a person typed after it."""
    return Item.from_sparse(vars(_parsed(raw, section, cites)) | {"line": line, "nested": nested})


@lru_cache(maxsize=256)  # After a write, the index and the views each read the note.
def _parsed(raw: str, section: str, cites: bool) -> Item:
    own, item_id, typed = split_own(raw, cites=cites)
    if typed and "^memvault-" in typed:
        typed = without_wrapped_marks(typed)
    bullet = BULLET.match(own.partition("\n")[0])
    assert bullet is not None
    item = Item("", item_id, section)
    lead, struck_whole, body = _take_leading_marks(item, _dedent(own[bullet.end() :], bullet.end()).lstrip())
    typed = typed and _dedent(typed, bullet.end())
    fields = {"confidence": item.confidence} if item.confidence else {}
    # No command ends a stroke after the id or a field, so one that ends there is a person's, wherever it starts.
    strikes_marks = typed.startswith("~~") and body.count("~~") == 1
    if ":" in raw or "：" in raw:
        from memvault.core.markdown.written_fields import take_fields

        whole, body = body, take_fields(body, fields)
        strikes_marks |= whole != body and whole.count("~~") == 2 and whole.rstrip().endswith((")~~", "%%~~"))
        if typed and item_id:
            take_fields(typed[: _text_end(typed)], fields)
    if early := body.partition("~~")[0] if strikes_marks else label_before_a_stroke(body):
        lead, body = lead + early, body[len(early) :]
    if body.startswith("~~"):
        from memvault.core.markdown.displaced import unstrike

        # The stroke may end after the id, and else words there are no part of what was struck.
        body, typed = (body, typed) if "~~" in body[2:] else (body + typed, "")
        unstruck = unstrike(body, whole=struck_whole)
        item.struck, body = unstruck is not None, unstruck or body
    body = f"{lead}{body}{typed}".strip()
    text = item.text = unescape_text(body)
    vars(item).update(fields, id=item_id or _hand_id(section, text))
    if item.confidence not in (None, *CONFIDENCES):  # A mark that cannot be read lowers trust.
        item.confidence = None if item.tag == "I" else "low"
    elif item.tag == "I" and not item.confidence and (word := _loose(_LOOSE_CONFIDENCE, body, True)):
        item.confidence = confidence_named(word)
    item.source = item.source or _loose(_LOOSE_SOURCE, text, item.tag == "E")
    item.why = item.why or _loose(_LOOSE_REASON, text, item.tag == "D")
    item.supersedes = (item.supersedes or "").lstrip("^") or None
    return item


def _take_leading_marks(item: Item, text: str) -> tuple[str, bool, str]:
    """Set the checkbox and the tag. Returns any words before them, whether a `~~` opened before them, and the rest."""
    stroke = "~~" if text.startswith("~~") else ""
    rest = text.removeprefix(stroke)
    checkbox = _CHECKBOX.match(rest) if rest[:1] == "[" else None
    if checkbox := checkbox or (
        _ESCAPED_CHECKBOX.match(rest) if rest[:1] == "\\" and item.section == "todos" else None
    ):
        box, rest = checkbox[1].strip() or " ", rest[checkbox.end() :]
        item.done, item.box = box not in _OPEN_BOXES, box.strip(" xX")
        text = stroke + rest
    if not stroke and rest.startswith("~~"):
        stroke, rest = "~~", rest[2:]
    # Where no tag is needed, an escaped one is how a text that starts like a tag stays text.
    if item.section in TAGGED_SECTIONS or not rest.startswith("\\"):
        item.tag, item.confidence, rest = split_tag(rest)
    if item.tag:
        return "", bool(stroke), stroke + rest
    # A command starts each todo with a checkbox, and each fact or decision with a tag.
    if not checkbox and item.section in ("todos", *TAGGED_SECTIONS) and "[" in text and "verdict:" not in text:
        from memvault.core.markdown.displaced import split_lead

        lead, marked = split_lead(text, box=item.section == "todos")
        if lead and item.author:
            if lead.startswith("~~") and lead.count("~~") == 1:  # The words were typed inside the stroke.
                lead, marked = lead[2:], f"~~{marked.removeprefix('~~')}"
            return lead, *_take_leading_marks(item, marked)[1:]
    return "", False, text


def _dedent(text: str, width: int) -> str:
    """Each line after the first, without the item's indentation."""
    if "\n" not in text:
        return text
    first, *rest = text.split("\n")
    cuts = (1 if line.startswith("\t") else min(width, len(line) - len(line.lstrip(" "))) for line in rest)
    return "\n".join([first, *(line[cut:] for line, cut in zip(rest, cuts, strict=True))])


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
    own, written, typed = split_own(raw, cites=f"^{item_id}" not in raw)
    own, after = (own, raw[len(own) :]) if written else (own.rstrip(), f" ^{item_id}{typed}")
    bullet = BULLET.match(own.partition("\n")[0])
    assert bullet is not None
    lead, content = "", own[bullet.end() :]
    if not _CHECKBOX.match(content) and parse_item(f"{own} ^a-000000", "todos").done is not None:
        from memvault.core.markdown.displaced import split_lead

        lead, content = split_lead(content, box=True) if content[0] != "\\" else ("", content)
        lead, content = (f"{lead}~~", content[2:]) if content.startswith("~~") else (lead, content)
    box = _CHECKBOX.match(content) or _ESCAPED_CHECKBOX.match(content)
    rest = content[content.index("]") + 1 :] if box else f" {content}"
    return f"{bullet[0]}{lead}[{'x' if done else ' '}]{rest}{after}"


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
