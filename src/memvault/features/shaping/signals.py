"""A signal as an item of a session's SIGNALS.md, and where a session's signals leave its shaping.

    - `4 gate strategy=ASK check=91b0e4aa` Who will read it? ^claude-3f9a2c

Signals are ordered by number, then id. Two devices may give out one number, and no clock is read.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM
from memvault.core.markdown.items import PURGED, Item, parse_item, render_item
from memvault.core.merge.rev import ARCHIVED
from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.records import Finding, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace

SECTION = "signals"
_HEADER = pattern(r"`(\d{1,9}) ([a-z]+)((?: [a-z]+=[^\s`]+)*)` ")
_EFFECT = "\nEffect: "
_MARKS = ("strategy", "state", "closes", "basis", "seen", "waives")

TYPES = ("mode", "shape", "gate", "decision", "discard", "tension", "source", "artifact")
TAIL_LIMIT = 5
READING, SHAPING, SYNTHESIS = STATES = ("READING_ALIGNMENT", "SHAPING", "SYNTHESIS")
STRATEGIES = ("ASK", "PROPOSE", "DEFER", "STOP")
APPROVAL = "approval"


class Signal(Record):
    id: str
    seq: int
    type: str
    text: str
    effect: str = ""
    strategy: str = ""  # Of a gate.
    state: str = ""  # That a mode signal enters.
    closes: str = ""  # The gate that this answers, or the earlier signal that it supersedes.
    basis: str = ""  # "inferred" if the operator did not say so.
    seen: str = ""  # What an approval, or the step into SYNTHESIS, was given for.
    waives: str = ""  # The edits by hand that the operator had accepted when this was appended.
    # Worked out on reading:
    question: str = ""  # The text of the gate that this answers.
    edited: bool = False  # It is no longer as it was written.


def _checksum(signal: Signal, marks: dict[str, str]) -> str:
    """Of the line as it is stored, marks unknown to this release included. Vaults hold it, so it must never change.

    White space is left out, so that a formatter changes nothing.
    """
    named = (f"{name}={value}" for name, value in sorted(marks.items()))
    parts = (signal.id, str(signal.seq), signal.type, signal.text, signal.effect, *named)
    return digest("\n".join(map(one_line, parts)), 8)


def render_signal(signal: Signal) -> str:
    marks = {name: value for name in _MARKS if (value := getattr(signal, name))}
    marks |= {"effect": "below"} if signal.effect else {}
    marks["check"] = _checksum(signal, marks)
    header = " ".join([str(signal.seq), signal.type, *(f"{name}={value}" for name, value in marks.items())])
    return render_item(Item(f"`{header}` {signal.text}{_EFFECT + signal.effect if signal.effect else ''}", signal.id))


def parse_signal(item: Item) -> tuple[Signal, bool] | None:
    """The signal, and whether it is as it was written. A purge is the one change that is allowed."""
    header = _HEADER.match(item.text)
    if not header:
        return None
    marks = dict(mark.split("=", 1) for mark in header[3].split())
    text, effect = item.text[header.end() :], ""
    if "effect" in marks and _EFFECT in text:
        text, _, effect = text.rpartition(_EFFECT)
    known = {name: marks.get(name, "") for name in _MARKS}
    signal = Signal(item.id, int(header[1]), header[2], text, effect).replace(**known)
    stated = marks.pop("check", None)
    return signal, stated == _checksum(signal, marks) or PURGED in item.text


def read_signals(ws: Workspace, draft: Draft) -> tuple[list[Signal], list[Finding]]:
    """The signals in order, and each sign that one was changed or removed."""
    signals: dict[str, Signal] = {}
    findings = []
    restore = f"Put the line back as it was; `memvault history {draft.session}` shows it. To correct a signal, add one."
    for item in draft.note.items():
        if parsed := parse_signal(item):
            signal = signals.setdefault(item.id, parsed[0])
            if not parsed[1]:
                signal.edited = True
                findings.append(Finding(draft.path, item.line, "signal_changed", f"{item.id} was changed.", restore))
        elif item.section == SECTION:
            fix = "Remove it, and record it with `memvault shape append`."
            findings.append(Finding(draft.path, item.line, "not_a_signal", "This line is not a signal.", fix))
    purged = any(PURGED in signal.text + signal.effect for signal in signals.values())
    for name in _removed(ws, draft):
        if name not in signals and (name or not purged):
            findings.append(Finding(draft.path, 1, "signal_missing", f"{name or 'A line'} was removed.", restore))
    return sorted(signals.values(), key=lambda signal: (signal.seq, signal.id)), findings


def _removed(ws: Workspace, draft: Draft) -> list[str]:
    """The ids of signals that `rev` counts as removed. Where no journal holds the line, the id is ""."""
    gone = [key for key, count in draft.state.counts.items() if not count % 2 and key != ARCHIVED]
    journaled = ws.journal.about(draft.name) if gone else None
    names = []
    for entry in (journaled.find(key).entry for key in gone if journaled):
        if entry is None:
            names.append("")
        elif entry.kind == ITEM and (parsed := parse_signal(parse_item(entry.text.lstrip("\n")))):
            names.append(parsed[0].id)
    return list(dict.fromkeys(names))


def fingerprint(signals: Iterable[Signal]) -> str:
    """An approval is left out: it answers a readback, and must not call for another."""
    return digest(" ".join(sorted(signal.id for signal in signals if signal.type != APPROVAL)), 10)


def needs_operator(signal: Signal) -> bool:
    """Whether only the operator may close it: it asks for their word, or is their word."""
    return signal.strategy == "ASK" or (signal.type in ("shape", "decision", "discard") and not signal.basis)


class Progress:
    """Where shaping stands, worked out from the set of signals alone, so that every device agrees."""

    def __init__(self, signals: list[Signal]) -> None:
        self.signals = signals
        self._by_id = {signal.id: signal for signal in signals}
        closed = {earlier.id for earlier in map(self._closed_by, signals) if earlier}
        self.current = [signal for signal in signals if signal.id not in closed]
        self.open_gates = self.of_type("gate")
        # An approval names all that it covers. Anything more voids it, whenever and wherever that was written.
        self.covered = fingerprint(
            s for s in signals if s.type in ("gate", "decision") or s.closes or s.state == SHAPING
        )
        approvals = self.of_type(APPROVAL)
        self.approval = next((signal for signal in reversed(approvals) if signal.seen == self.covered), None)
        self.approval_void = bool(approvals) and not self.approval
        modes = self.of_type("mode")
        entered = any(signal.state == SYNTHESIS and signal.seen == self.covered for signal in modes)
        self.state = SYNTHESIS if entered and self.approval else SHAPING if modes else READING

    def of_type(self, name: str) -> list[Signal]:
        """Without those that are answered or superseded."""
        return [signal for signal in self.current if signal.type == name]

    def behind(self, signal: Signal) -> Iterator[Signal]:
        """The signal that this one closes, then the one that that closed, and so on."""
        while (earlier := self._closed_by(signal)) and earlier.seq < signal.seq:
            yield earlier
            signal = earlier

    def question_of(self, signal: Signal) -> str:
        """The text of the gate that it answers, even if it took an earlier answer's place."""
        return next((earlier.text for earlier in self.behind(signal) if earlier.type == "gate"), "")

    def _closed_by(self, signal: Signal) -> Signal | None:
        """An older release lets an inference name the operator's word as superseded. Then both stand."""
        earlier = self._by_id.get(signal.closes)
        return None if earlier and signal.basis and needs_operator(earlier) else earlier

    def obstacles(self, read_back: bool) -> list[str]:
        """What keeps SYNTHESIS from starting."""
        if self.state == SYNTHESIS:
            return []
        found = ["Shaping has not begun."] if self.state == READING else []
        found += [f"Gate {gate.id} ({gate.strategy}) is open: {one_line(gate.text, 80)}" for gate in self.open_gates]
        if not read_back:
            found.append("The state has not been read back since the last signal.")
        if self.approval_void:
            found.append("The approval is void: a gate, a decision or a return to shaping is not covered by it.")
        elif not self.approval:
            found.append("The operator's approval is not recorded.")
        return found
