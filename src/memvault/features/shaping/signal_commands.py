"""Appending signals to a vault session. Each call returns a receipt, and never the signals."""

from __future__ import annotations

from functools import cached_property

from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.text.digests import digest, random_hex
from memvault.core.text.tokens import one_line
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused, did_you_mean
from memvault.features.sessions.lookup import find_session
from memvault.features.shaping.signals import (
    APPROVAL,
    READING,
    SECTION,
    SHAPING,
    STATES,
    STRATEGIES,
    SYNTHESIS,
    TYPES,
    Progress,
    Signal,
    fingerprint,
    needs_operator,
    read_signals,
    render_signal,
)
from memvault.records import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memvault.core.store.workspace import Workspace

READBACK = "readback"


class Receipt(Result):
    id: str
    seq: int
    state: str


class Shaping:
    """A session's signals, reconciled: for writing if `tx` is given, else in memory only."""

    def __init__(self, ws: Workspace, session: str, tx: Transaction | None = None) -> None:
        self.ws = ws
        self.session = find_session(ws, session).session
        path = layout.shaping_note(self.session)
        self.draft = tx.draft(path) if tx else Draft(ws, path)
        self.signals, self.findings = read_signals(ws, self.draft)
        self.progress = Progress(self.signals)
        for signal in self.signals:
            signal.question = self.progress.question_of(signal)

    @cached_property
    def _readbacks(self) -> list[object]:
        events = self.ws.journal.of_action(READBACK, session=self.session)
        return [fingerprint([]), *(event.data.get("seen") for event in events)]

    def was_read(self, signals: list[Signal]) -> bool:
        """Whether exactly these signals have been read back."""
        return fingerprint(signals) in self._readbacks

    @cached_property
    def edits(self) -> str:
        """A digest of all that was changed by hand, or "". Accepting it accepts no later edit."""
        changed = [render_signal(signal) for signal in self.signals if signal.edited]
        said = sorted([*(found.message for found in self.findings), *changed])
        return digest(one_line(" ".join(said)), 8) if said else ""

    def unaccepted_edits(self) -> list[str]:
        if self.ws.authorized or any(signal.waives == self.edits and not signal.edited for signal in self.signals):
            return []
        return [f"The log was edited: {found.message}" for found in self.findings]

    def require_unedited(self, lead: str) -> None:
        if edits := self.unaccepted_edits():
            raise Refused(
                "not_ready",
                "\n- ".join([f"{lead}:", *edits]),
                f"Put it back as it was (`memvault shape verify {self.session}` says where). "
                'If the operator made the edit, pass their words with --authorized "...".',
                obstacles=edits,
            )

    def obstacles(self, read_back: bool) -> list[str]:
        return self.progress.obstacles(read_back) + self.unaccepted_edits()

    def add(self, tx: Transaction, kind: str, text: str, **marks: str) -> Receipt:
        taken = {"", *(signal.id for signal in self.signals)}
        signal = Signal("", max((signal.seq for signal in self.signals), default=0) + 1, kind, text).replace(**marks)
        while signal.id in taken or self.ws.journal.knows_item(signal.id):
            signal.id = f"{self.ws.agent}-{random_hex(6)}"
        self.draft.note.append(SECTION, render_signal(signal))
        tx.record(self.draft, "signal", signal.id, f"+ {kind}{' (inferred)' if signal.basis else ''}: {text}")
        self.signals.append(signal)
        self.progress = Progress(self.signals)
        return Receipt(signal.id, signal.seq, self.progress.state)


def append(
    ws: Workspace, session: str, kind: str, text: str, effect: str | None, inferred: bool, supersedes: str | None
) -> Receipt:
    kind = _choice(kind.lower(), TYPES, "type")
    if kind in ("mode", "gate"):
        call = "STATE" if kind == "mode" else f'{"|".join(STRATEGIES)} "TEXT"'
        raise MemvaultError(
            "bad_type", f"A {kind} signal has a command of its own.", f"Run: memvault shape {kind} {session} {call}"
        )
    with Transaction(ws) as tx:
        shaping = Shaping(ws, session, tx)
        if kind == "artifact" and shaping.progress.state != SYNTHESIS:
            raise _refusal(shaping, "There is no artifact before SYNTHESIS")
        if kind == "artifact":
            shaping.require_unedited("There is no artifact of what the operator did not approve")
        earlier = [signal for signal in shaping.progress.current if signal.type not in ("mode", "gate", APPROVAL)]
        closed = _find(shaping, supersedes, earlier, "signal that can be superseded") if supersedes else None
        if closed and inferred and needs_operator(closed):
            raise Refused(
                "needs_operator",
                f"{closed.id} is what the operator said, and an inference does not replace it.",
                "Ask the operator, and record their answer. Until then, record your doubt as a tension.",
            )
        closes = closed.id if closed else ""
        return _commit(tx, shaping, kind, text, effect, closes=closes, basis="inferred" if inferred else "")


def open_gate(ws: Workspace, session: str, strategy: str, text: str, effect: str | None) -> Receipt:
    strategy = _choice(strategy.upper(), STRATEGIES, "strategy")
    with Transaction(ws) as tx:
        return _commit(tx, Shaping(ws, session, tx), "gate", text, effect, strategy=strategy)


def answer_gate(ws: Workspace, session: str, gate: str, text: str, effect: str | None, inferred: bool) -> Receipt:
    with Transaction(ws) as tx:
        shaping = Shaping(ws, session, tx)
        closed = _find(shaping, gate, shaping.progress.open_gates, "open gate")
        if inferred and needs_operator(closed):
            raise Refused(
                "needs_operator",
                f"{closed.id} is an ASK gate, and an inference does not settle it.",
                "Ask the operator, and record their answer.",
            )
        return _commit(tx, shaping, "decision", text, effect, closes=closed.id, basis="inferred" if inferred else "")


def approve(ws: Workspace, session: str, words: str) -> Receipt:
    with Transaction(ws) as tx:
        shaping = Shaping(ws, session, tx)
        if shaping.progress.state == READING or shaping.progress.open_gates:
            raise _refusal(shaping, "There is nothing settled to approve yet")
        return _commit(tx, shaping, APPROVAL, words, None, seen=shaping.progress.covered)


def change_mode(ws: Workspace, session: str, state: str, text: str | None) -> Receipt:
    state = _choice(state.upper(), STATES, "state")
    with Transaction(ws) as tx:
        shaping = Shaping(ws, session, tx)
        now = shaping.progress.state
        if state in (now, READING):
            raise MemvaultError(
                "illegal_transition",
                f"The state is already {now}." if state == now else f"There is no way from {now} back to {READING}.",
                f"The order is {' → '.join(STATES)}, with a way back from {SYNTHESIS} to {SHAPING}.",
            )
        if state == SYNTHESIS and shaping.obstacles(shaping.was_read(shaping.signals)):
            raise _refusal(shaping, "SYNTHESIS is refused")
        marks = {"seen": shaping.progress.covered, "waives": shaping.edits} if state == SYNTHESIS else {}
        return _commit(tx, shaping, "mode", f"{now} → {state}" if text is None else text, None, state=state, **marks)


def _commit(tx: Transaction, shaping: Shaping, kind: str, text: str, effect: str | None, **marks: str) -> Receipt:
    text = accept_text(tx.ws, text, "signal")
    effect = one_line(accept_text(tx.ws, effect, "effect")) if effect and effect.strip() else ""
    if shaping.progress.state == SYNTHESIS and (kind in ("gate", "decision") or marks.get("closes")):
        shaping.add(tx, "mode", f"{SYNTHESIS} → {SHAPING}, for a new {kind}", state=SHAPING)
    receipt = shaping.add(tx, kind, text, effect=effect, **marks)
    tx.commit()
    return receipt


def _choice(given: str, choices: Sequence[str], what: str) -> str:
    """The message leaves out what was given: with two arguments swapped, that would be unchecked text."""
    if given not in choices:
        hint = f"{did_you_mean(given, choices)}Use one of: {', '.join(choices)}."
        raise MemvaultError(f"bad_{what}", f"Unknown {what}.", hint)
    return given


def _find(shaping: Shaping, given: str, among: list[Signal], what: str) -> Signal:
    """A signal by its id, or by its number if only one has it."""
    found = [signal for signal in among if given.removeprefix("^") in (signal.id, str(signal.seq))]
    if len(found) != 1:
        problem = f"Two devices gave out number {given}." if found else f"{shaping.session} has no such {what}."
        choices = ", ".join(signal.id for signal in found or among[-10:])
        raise MemvaultError("no_signal", problem, f"Give one of these ids: {choices}." if choices else "It has none.")
    return found[0]


def _refusal(shaping: Shaping, lead: str) -> Refused:
    obstacles = shaping.obstacles(shaping.was_read(shaping.signals))
    progress = shaping.progress
    if progress.state == READING:
        step = f"mode {shaping.session} SHAPING"
    elif progress.open_gates:
        step = f'resolve {shaping.session} {progress.open_gates[0].id} "THE ANSWER"'
    elif not shaping.was_read(shaping.signals):
        step = f"summary {shaping.session}"
    elif not progress.approval:
        step = f'approve {shaping.session} "THE OPERATOR\'S OWN WORDS"'
    else:
        step = f"verify {shaping.session}" if obstacles else f"mode {shaping.session} SYNTHESIS"
    listed = "".join(f"\n- {obstacle}" for obstacle in obstacles)
    return Refused(
        "not_ready", f"{lead}{':' if listed else '.'}{listed}", f"Next: memvault shape {step}", obstacles=obstacles
    )
