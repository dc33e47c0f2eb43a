"""Appending signals to a vault session. Each call returns a receipt, and never the signals."""

from __future__ import annotations

from functools import cached_property

from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.text.digests import random_hex
from memvault.core.text.tokens import one_line
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused, did_you_mean
from memvault.features.sessions.lookup import find_session
from memvault.features.shaping.signals import SECTION, Signal, read_signals, render_signal
from memvault.features.shaping.states import (
    APPROVAL,
    READING,
    SHAPING,
    STATES,
    STRATEGIES,
    SYNTHESIS,
    Standing,
    fingerprint,
)
from memvault.features.shaping.vocabulary import TYPES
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


class SignalLog:
    """A session's signals, reconciled: for writing if `tx` is given, else in memory only."""

    def __init__(self, ws: Workspace, session: str, tx: Transaction | None = None) -> None:
        self.ws = ws
        self.session = find_session(ws, session).session
        path = layout.shaping_note(self.session)
        self.draft = tx.draft(path) if tx else Draft(ws, path)
        self.signals, self.findings = read_signals(ws, self.draft)
        self.standing = Standing(self.signals)

    @cached_property
    def _readbacks(self) -> list[object]:
        events = self.ws.journal.events("action = ? AND session = ?", READBACK, self.session)
        return [fingerprint([]), *(event.data.get("seen") for event in events)]

    def was_read(self, signals: list[Signal]) -> bool:
        """Whether exactly these signals have been read back."""
        return fingerprint(signals) in self._readbacks

    def obstacles(self, read_back: bool) -> list[str]:
        faults = [] if self.ws.authorized else [f"The log was edited: {found.message}" for found in self.findings]
        return self.standing.obstacles(read_back) + faults

    def add(self, tx: Transaction, kind: str, text: str, **marks: str) -> Receipt:
        taken = {"", *(signal.id for signal in self.signals)}
        signal = Signal("", max((signal.seq for signal in self.signals), default=0) + 1, kind, text, **marks)
        while signal.id in taken or self.ws.journal.knows_item(signal.id):
            signal.id = f"{self.ws.agent}-{random_hex(6)}"
        self.draft.note.append(SECTION, render_signal(signal))
        tx.record(self.draft, "signal", signal.id, f"+ {kind}{' (inferred)' if signal.basis else ''}: {text}")
        self.signals.append(signal)
        self.standing = Standing(self.signals)
        return Receipt(signal.id, signal.seq, self.standing.state)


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
        log = SignalLog(ws, session, tx)
        if kind == "artifact" and log.standing.state != SYNTHESIS:
            raise _refusal(log, "There is no artifact before SYNTHESIS")
        earlier = [signal for signal in log.standing.current if signal.type not in ("mode", "gate", APPROVAL)]
        closes = _find(log, supersedes, earlier, "signal that can be superseded") if supersedes else ""
        return _commit(tx, log, kind, text, effect, closes=closes, basis="inferred" if inferred else "")


def open_gate(ws: Workspace, session: str, strategy: str, text: str, effect: str | None) -> Receipt:
    strategy = _choice(strategy.upper(), STRATEGIES, "strategy")
    with Transaction(ws) as tx:
        return _commit(tx, SignalLog(ws, session, tx), "gate", text, effect, strategy=strategy)


def resolve_gate(ws: Workspace, session: str, gate: str, text: str, effect: str | None, inferred: bool) -> Receipt:
    with Transaction(ws) as tx:
        log = SignalLog(ws, session, tx)
        closes = _find(log, gate, log.standing.open_gates, "open gate")
        if inferred and any(each.id == closes and each.strategy == "ASK" for each in log.standing.open_gates):
            raise Refused(
                "needs_operator",
                f"{closes} is an ASK gate, and an inference does not settle it.",
                "Ask the operator, and record their answer.",
            )
        return _commit(tx, log, "decision", text, effect, closes=closes, basis="inferred" if inferred else "")


def approve(ws: Workspace, session: str, words: str) -> Receipt:
    with Transaction(ws) as tx:
        log = SignalLog(ws, session, tx)
        if log.standing.state == READING or log.standing.open_gates:
            raise _refusal(log, "There is nothing settled to approve yet")
        return _commit(tx, log, APPROVAL, words, None, seen=log.standing.covered)


def change_mode(ws: Workspace, session: str, state: str, text: str | None) -> Receipt:
    state = _choice(state.upper(), STATES, "state")
    with Transaction(ws) as tx:
        log = SignalLog(ws, session, tx)
        now = log.standing.state
        if state in (now, READING):
            raise MemvaultError(
                "illegal_transition",
                f"The state is already {now}." if state == now else f"There is no way from {now} back to {READING}.",
                f"The order is {' → '.join(STATES)}, with a way back from {SYNTHESIS} to {SHAPING}.",
            )
        if state == SYNTHESIS and log.obstacles(log.was_read(log.signals)):
            raise _refusal(log, "SYNTHESIS is refused")
        seen = log.standing.covered if state == SYNTHESIS else ""
        return _commit(tx, log, "mode", f"{now} → {state}" if text is None else text, None, state=state, seen=seen)


def _commit(tx: Transaction, log: SignalLog, kind: str, text: str, effect: str | None, **marks: str) -> Receipt:
    text = accept_text(tx.ws, text, "signal")
    effect = one_line(accept_text(tx.ws, effect, "effect")) if effect and effect.strip() else ""
    if log.standing.state == SYNTHESIS and (kind in ("gate", "decision") or marks.get("closes")):
        log.add(tx, "mode", f"{SYNTHESIS} → {SHAPING}, for a new {kind}", state=SHAPING)
    receipt = log.add(tx, kind, text, effect=effect, **marks)
    tx.commit()
    return receipt


def _choice(given: str, choices: Sequence[str], what: str) -> str:
    """The message leaves out what was given: with two arguments swapped, that would be unchecked text."""
    if given not in choices:
        hint = f"{did_you_mean(given, choices)}Use one of: {', '.join(choices)}."
        raise MemvaultError(f"bad_{what}", f"Unknown {what}.", hint)
    return given


def _find(log: SignalLog, given: str, among: list[Signal], what: str) -> str:
    """A signal by its id, or by its number if only one has it."""
    found = [signal.id for signal in among if given.removeprefix("^") in (signal.id, str(signal.seq))]
    if len(found) != 1:
        problem = f"Two devices gave out number {given}." if found else f"{log.session} has no such {what}."
        choices = ", ".join(found or [signal.id for signal in among[-10:]])
        raise MemvaultError("no_signal", problem, f"Give one of these ids: {choices}." if choices else "It has none.")
    return found[0]


def _refusal(log: SignalLog, lead: str) -> Refused:
    obstacles = log.obstacles(log.was_read(log.signals))
    standing = log.standing
    if standing.state == READING:
        step = f"mode {log.session} SHAPING"
    elif standing.open_gates:
        step = f'resolve {log.session} {standing.open_gates[0].id} "THE ANSWER"'
    elif not log.was_read(log.signals):
        step = f"summary {log.session}"
    elif not standing.approval:
        step = f'approve {log.session} "THE OPERATOR\'S OWN WORDS"'
    else:
        step = f"verify {log.session}" if obstacles else f"mode {log.session} SYNTHESIS"
    listed = "".join(f"\n- {obstacle}" for obstacle in obstacles)
    return Refused(
        "not_ready", f"{lead}{':' if listed else '.'}{listed}", f"Next: memvault shape {step}", obstacles=obstacles
    )
