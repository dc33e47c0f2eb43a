"""An item's fields: the one list of them, and how each is written in its line."""

from __future__ import annotations

from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONFIDENCES = ("high", "medium", "low")
UNREADABLE = "?"  # Stands for a confidence that is written, and is none of the three.
_CONFIDENCE_WORDS = {"med": "medium", "高": "high", "中": "medium", "低": "low"}


class ItemFields(Record):
    """What an item says about itself. A record that shows an item inherits these, and so carries them all."""

    tag: str | None = None
    confidence: str | None = None
    source: str | None = None
    why: str | None = None
    supersedes: str | None = None
    edited_by: str | None = None
    cues: str | None = None  # Other words that someone would type when the item matters.
    until: str | None = None  # The last day on which it holds, as YYYY-MM-DD.
    person: str | None = None  # In a team vault, the user for whom it was written.
    authorized: str | None = None  # The user's words, where the item ends a claim on their request.
    contests: str | None = None  # "U" once another agent has demoted the user's claim, or given it an end.
    dated: str | None = None  # When it was first written, if that was before it came into the vault.
    adopted: str | None = None  # Hashes of the statement that it was made from, and of that file's repository.
    anchor: str | None = None  # Fingerprints of the lines that `source` cites.
    verdict: str | None = None  # What this item rules about a claim; see verdicts.py.

    def item_fields(self) -> dict[str, str | None]:
        """These fields alone, to make another record from: `Hit(path=path, **item.item_fields())`."""
        return {name: getattr(self, name) for name in ItemFields._fields}


class ItemView(ItemFields, kw_only=True):
    """An item as `show`, `history` and `why` give it. Each adds what it knows besides."""

    id: str = ""
    section: str
    text: str
    author: str | None = None
    hypothesis: bool = False


def view_of(item: ItemFields) -> dict[str, Any]:
    """Those fields of an item or of another view, to make a view from."""
    return {name: getattr(item, name) for name in ItemView._fields}


class Field(Record):
    """One field as it stands in a line: `(label: value)`, or `%%label: value%%` where reading view hides it."""

    name: str  # In ItemFields.
    label: str
    # An added field counts only in this form, so that older text such as "(person: unknown)" stays text.
    form: str = "{}"
    hidden: bool = False


# The first release takes whatever follows one of its fields for part of that field's value. So added
# fields are written before its own, where it reads them as text and keeps them.
ADDED_FIELDS = (
    Field("until", "until"),
    Field("dated", "dated"),
    Field("person", "person", "@{}"),
    Field("authorized", "authorized", '"{}"'),
    Field("contests", "contests", "[{}]"),
    Field("cues", "cues", hidden=True),
    Field("anchor", "anchor", hidden=True),
    Field("adopted", "adopted", hidden=True),
    Field("verdict", "verdict", hidden=True),
)
FIRST_FIELDS = (
    Field("confidence", "confidence"),
    Field("source", "source"),
    Field("why", "because"),
    Field("supersedes", "supersedes"),
    Field("edited_by", "edited by"),
)
FIELDS = (*ADDED_FIELDS, *FIRST_FIELDS)
# Those that a caller may give. memvault sets the rest.
GIVEN = ("tag", "confidence", "why", "source", "supersedes", "cues", "until")
BY_LABEL = {field.label: field for field in FIELDS}


def labels(fields: tuple[Field, ...], *, hidden: bool = False) -> str:
    """The labels as alternatives of a regular expression."""
    return "|".join(field.label.replace(" ", r"\s+") for field in fields if field.hidden == hidden)


def confidence_named(word: str) -> str:
    word = word.strip("\u200b\u2060\ufeff ").lower()
    word = _CONFIDENCE_WORDS.get(word, word)
    return word if word in CONFIDENCES else UNREADABLE


def visible_fields(item: ItemFields) -> list[tuple[str, str]]:
    """The label and value of each field that a reader sees, in the order in which they are written."""
    return [(field.label, value) for field in FIELDS if not field.hidden and (value := getattr(item, field.name))]
