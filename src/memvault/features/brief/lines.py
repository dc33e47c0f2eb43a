"""A recalled line, the parts of a brief, and the order in which lines get a place."""

from __future__ import annotations

from memvault.core.markdown.escapes import escape_text
from memvault.core.text.names import shell_word
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.records import Record

# Tiers, in the order in which they are served. `budget.choose` says how much each may take.
PINNED = 0  # And news that something which a chat was told no longer holds.
ASKED = 1  # What answers a query or bears on a prompt.
USER = 2  # What the user said.
WORK = 3  # Where the work stands: goals, handoffs, todos and decisions.
NEAR = 4  # The facts of the session itself, and those that someone chose to make lasting.
REST = 5
COUNTED = 6  # Too far down its part to get a place, so its standing has not been looked up.

_FRAME = pattern(r"(?i)[<＜](?=[\W_]{0,8}memvault)")


class Part(Record):
    heading: str
    noun: str  # What its lines are counted as.
    tier: int  # Of a line that has none of its own.
    share: int  # Its turns among the parts of one tier, when the budget runs short.


# In printed order. Whatever an agent may act on comes before "verify".
PARTS = {
    "recalled": Part("", "claim", ASKED, 1),
    "pinned": Part("Pinned", "pinned claim", PINNED, 1),
    "user": Part("The user", "user fact", USER, 6),
    "found": Part("Found for the query", "search hit", ASKED, 1),
    "goal": Part("Goal", "goal line", WORK, 12),
    "status": Part("Status", "status line", WORK, 3),
    "shaping": Part("Shaping in progress", "shaping line", WORK, 8),
    "handoff": Part("Handoff", "handoff line", WORK, 6),
    "todos": Part("Open todos", "todo", WORK, 7),
    "decisions": Part("Decisions", "decision", WORK, 6),
    "facts": Part("Key facts", "fact", NEAR, 4),
    "questions": Part("Open questions", "question", NEAR, 2),
    "artifacts": Part("Artifacts", "artifact", NEAR, 1),
    "sessions": Part("Sessions", "session line", NEAR, 3),
    "project": Part("Project memory", "project fact", NEAR, 4),
    "hints": Part("Hints from reflection", "hint", NEAR, 2),
    "related": Part("Related memories", "related note", REST, 2),
    "verify": Part("To verify (not settled facts)", "", NEAR, 3),
    "changes": Part("Changed by others", "change", WORK, 3),
    "fallen": Part("No longer holds", "fallen claim", PINNED, 1),
}


class Line(Record):
    """One recalled line. Only `text` is ever cut; `lead` and `tail` must already be inert."""

    part: str
    text: str
    lead: str = ""
    tail: str = ""
    fetch: str = ""  # The command that prints it whole. Without one, a larger brief does.
    rank: float = 0  # Within a part, the lowest is kept first. Lines are printed in the order given.
    details: dict[str, str] = {}  # As they were written. Each is printed after the text, as `(name: value)`.
    id: str = ""  # Of the item that the line gives. It is printed last.
    tier: int | None = None
    added: float | None = None  # Printed as its day.
    sides: list[Line] = []  # The weaker sides of a dispute. They are printed under it, and never without it.
    mark: str = ""  # What a chat's record keeps beside the id, once it has been told this line; see told.py.

    @property
    def served_in(self) -> int:
        return PARTS[self.part].tier if self.tier is None else self.tier


def inert(text: str, width: int = 0) -> str:
    """Recalled text as part of one line, where it can pass for no heading, tag, id or frame."""
    line = one_line(text, width)
    if not line.isprintable():
        line = "".join(char for char in line if char >= " " and not "\x7f" <= char <= "\x9f")
    line = escape_text(_FRAME.sub("‹", line) if "<" in line or "＜" in line else line)
    return line.replace("##", "#\\#") if "##" in line else line


def argument(text: str) -> str:
    """A name or query inside a suggested command, where it can forge no frame either."""
    return shell_word(one_line(text).replace("<", "‹"))
