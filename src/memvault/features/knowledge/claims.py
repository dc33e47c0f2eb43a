"""What a session or a lasting memory says: its items as claims, and its paragraphs. No I/O."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE, Block
from memvault.core.markdown.escapes import without_comments
from memvault.core.markdown.items import AUTHOR, Item
from memvault.core.markdown.sections import GENERATED_SECTIONS, SESSION_SECTIONS
from memvault.core.merge.keys import flagged_edits
from memvault.core.text.dates import timestamp, utc_iso
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from memvault.core.markdown.note import Note

CLAIM_KINDS = ("fact", "decision", "todo", "question")
VERDICT = "verdict"

_KIND_OF_SECTION = {"facts": "fact", "decisions": "decision", "todos": "todo", "questions": "question"}


class Claim(Item):
    """An item in its place. Goals, status lines, artifacts, handoffs and verdicts have a standing too."""

    kind: str = ""  # One of CLAIM_KINDS, VERDICT, or the name of one of those other sections.
    path: str = ""
    session: str = ""  # Empty in a lasting memory.
    project: str = ""  # Empty in the user's memory.
    added: float | None = None  # None until a journal here has seen it.
    conflict: bool = False  # One of several versions that concurrent edits left.

    @property
    def is_claim(self) -> bool:
        return self.kind in CLAIM_KINDS

    @property
    def added_iso(self) -> str | None:
        return None if self.added is None else utc_iso(self.added)

    @property
    def searched(self) -> str:
        """All the words that it may be found by."""
        return " ".join(filter(None, (self.text, self.why, self.source, self.cues)))

    @property
    def from_user(self) -> bool:
        """Whether the user said it, even if another agent has since marked it down."""
        return self.tag == "U" or bool(self.contests)

    @property
    def is_users_word(self) -> bool:
        """Whether it may end one of the user's claims: they said it, asked for it or typed it."""
        return self.from_user or bool(self.authorized) or self.author is None

    def speaks_for(self, other: Claim) -> bool:
        """Likewise, but in a team what one person says ends what another said only if they ask for just that."""
        from memvault.core.store.people import person_key

        another_person = self.person and other.person and person_key(self.person) != person_key(other.person)
        return bool(self.authorized) if another_person else self.is_users_word


class Paragraph(Record):
    """What a person typed that is no list entry. It has no id, and so no standing."""

    section: str
    text: str
    line: int


class KnownNote(Record):
    path: str
    kind: str  # session, project or user.
    session: str
    project: str
    topic: str
    status: str
    updated: float | None
    items: list[Claim]
    paragraphs: list[Paragraph]
    stamp: str = ""  # Changes whenever the rest could.
    named_ids: list[str] = []  # Those that its items rule on or rest on.


def kind_of(item: Item, *, in_session: bool) -> str:
    """Empty for an item that says nothing to remember, such as a list under a session's own extra heading."""
    if item.verdict:
        return VERDICT
    # Generated lines quote claims, and are never claims themselves.
    if item.author == AUTHOR or item.section in ("changelog", "related"):
        return ""
    kind = _KIND_OF_SECTION.get(item.section)
    if not kind and in_session and item.section in SESSION_SECTIONS:
        return item.section
    if not kind and item.done is not None:
        return "todo"
    # People keep lasting facts under headings of their own. In a session, such a line needs a tag.
    kind = kind or ("fact" if item.tag or not in_session else "")
    return "decision" if kind == "fact" and item.tag == "D" else kind


def claims_in(note: Note, path: str, session: str, project: str, added: Mapping[str, float]) -> list[Claim]:
    flagged = flagged_edits(note)
    place: dict[str, Any] = {"path": path, "session": session, "project": project}
    return [
        Claim.from_sparse(
            vars(item)
            | place
            | {"kind": kind, "added": timestamp(item.dated) or added.get(item.id), "conflict": item.id in flagged}
        )
        for item in note.items()
        if (kind := kind_of(item, in_session=bool(session)))
    ]


def paragraphs_in(note: Note, *, in_session: bool) -> Iterator[Paragraph]:
    run: list[Block] = []
    for block in [*note.body(), Block(ITEM, "", "")]:
        if block.reads_as == PROSE:
            run.append(block)
        elif run:
            section, text = run[0].section, " ".join(filter(None, map(visible_text, run)))
            if text and (section in SESSION_SECTIONS if in_session else section not in GENERATED_SECTIONS):
                yield Paragraph(section, text, run[0].line)
            run = []


def visible_text(block: Block) -> str:
    """What a reader sees of a block of prose: nothing of a comment or a rule."""
    text = without_comments(block.text)
    return text.strip() if text.strip("-*_=|: \t\n") else ""
