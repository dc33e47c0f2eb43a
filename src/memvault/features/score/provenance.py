"""The provenance audit: facts and decisions that do not say how far to trust them, and guesses to verify."""

from __future__ import annotations

from memvault.core.markdown.items import provenance_fault
from memvault.core.markdown.sections import GENERATED_SECTIONS, TAGGED_SECTIONS
from memvault.core.store.kinds import SUMMARIZED_KINDS
from memvault.core.text.tokens import one_line
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.records import Finding, Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memvault.core.markdown.note import Note
    from memvault.core.store.workspace import Workspace

_FIXES = {
    "missing_tag": "Start it with `[U]`, `[I]`, `[E]` or `[D]`.",
    "missing_confidence": "End it with (confidence: high), (confidence: medium) or (confidence: low).",
    "missing_reason": "End it with (because: the reason).",
    "missing_source": "End it with (source: where it came from).",
}
_UNTAGGED_DECISION = "Start it with `[D]` and end it with (because: the reason)."


class Hypothesis(Record):
    path: str
    line: int
    id: str
    text: str
    author: str | None
    confidence: str | None  # None: an inference that nobody has rated.


class Tally(Record):
    """One author's facts and decisions in one note. A person's lines have the author ""."""

    path: str
    author: str
    person: str  # In a team vault, for whom they were written.
    passed: int
    total: int


class Audit(Result):
    passed: int
    total: int
    findings: list[Finding]  # One for each ill-tagged item, then the notes that could not be read.
    hypotheses: list[Hypothesis]


def _audit_note(_: str, note: Note) -> object:
    tallies: dict[tuple[str, str], list[int]] = {}
    faults, guesses = [], []
    for item in note.items():
        if item.hypothesis and not item.contests and item.section not in GENERATED_SECTIONS:
            marked = bool(item.done or item.cancelled or item.until)
            guesses.append((marked, item.line, item.id, one_line(item.text, 500), item.author, item.confidence))
        if item.section not in TAGGED_SECTIONS or (item.nested and not item.tag):
            continue
        fault = provenance_fault(item)
        tally = tallies.setdefault((item.author or "", item.person or ""), [0, 0])
        tally[0] += fault is None
        tally[1] += 1
        if fault:
            code, lack = fault
            decision = item.tag == "D" or (item.section == "decisions" and not item.tag)
            message = f'The {"decision" if decision else "fact"} "{one_line(item.text, 60)}" needs {lack}.'
            faults.append((item.line, code, message, _UNTAGGED_DECISION if decision and not item.tag else _FIXES[code]))
    return [(*who, *counts) for who, counts in tallies.items()], faults, guesses


class AuditedNotes:
    """The audit of every session and lasting memory. Each note is read again only when it has changed."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        notes = ws.catalog.files(*SUMMARIZED_KINDS)
        self._notes: dict[str, Any] = ws.catalog.derive("provenance", notes, _audit_note)

    def total(self) -> int:
        return sum(total for tallies, _, _ in self._notes.values() for *_, total in tallies)

    def tallies(self) -> list[Tally]:
        return [Tally(path, *tally) for path, note in self._notes.items() for tally in note[0]]

    def faults(self) -> list[Finding]:
        return [Finding(path, *fault) for path, note in self._notes.items() for fault in note[1]]

    def hypotheses(self) -> list[Hypothesis]:
        """Those that still stand. Knowledge is asked only about those that have a mark, or that an item names."""
        ruling_on = self._ws.catalog.rulings_index()
        guesses = [(marked, Hypothesis(path, *rest)) for path, note in self._notes.items() for marked, *rest in note[2]]
        asked = {guess.path for marked, guess in guesses if marked or ruling_on({guess.id})}
        known = knowledge_of(self._ws, asked, recorded=True, ruling_on=ruling_on)
        fallen = {item.id for item in known.items if not known.standing(item).stands}
        return [guess for _, guess in guesses if guess.id not in fallen]


def provenance(ws: Workspace) -> Audit:
    notes = AuditedNotes(ws)
    faults, total = notes.faults(), notes.total()
    unread = [*ws.catalog.listing().findings, *ws.catalog.unreadable.values()]
    # An inference with no confidence is among the faults, so it is not listed twice.
    faulty = {(fault.path, fault.line) for fault in faults if fault.code == "missing_confidence"}
    guesses = [guess for guess in notes.hypotheses() if (guess.path, guess.line) not in faulty]
    return Audit(total - len(faults), total, [*faults, *unread], guesses)
