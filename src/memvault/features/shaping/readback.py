"""Reading signals back, which happens only on request. The journal keeps what was read; the note is not changed."""

from __future__ import annotations

from collections import Counter

from memvault.core.store.workspace import Workspace
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.shaping.signal_commands import READBACK, Shaping
from memvault.features.shaping.signals import Signal, fingerprint
from memvault.records import Record, Result


class Signals(Result):
    session: str
    state: str
    count: int
    records: list[Signal]


class ShapingSummary(Result):
    """Enough to take the work up again."""

    session: str
    state: str
    total: int
    by_type: dict[str, int]
    shapes: list[Signal]
    decisions: list[Signal]
    open_gates: list[Signal]
    tensions: list[Signal]
    discarded: list[Signal]
    approval: Signal | None
    obstacles: list[str]  # What keeps SYNTHESIS from starting.


class Position(Record):
    state: str
    open_gates: list[Signal]
    decisions: list[Signal]  # Each with its `question`. `basis` marks an inference, and `edited` a change by hand.


def position(ws: Workspace, session: str) -> Position | None:
    """Where a session's shaping stands, or None if it has no signal. This is no readback, and writes nothing."""
    shaping = Shaping(ws, session)
    progress = shaping.progress
    return Position(progress.state, progress.open_gates, progress.of_type("decision")) if shaping.signals else None


def tail(ws: Workspace, session: str, limit: int | None) -> Signals:
    """The last `limit` signals, or all. It is a readback if none that is unread is left out."""
    if limit is not None and limit < 1:
        raise MemvaultError("bad_limit", f"The limit is {limit}.", "Give a whole number of one or more.")
    shaping = Shaping(ws, session)
    for edit in shaping.unaccepted_edits():
        ws.warn(edit)
    first = 0 if limit is None else max(0, len(shaping.signals) - limit)
    if any(shaping.was_read(shaping.signals[:end]) for end in range(first, len(shaping.signals))):
        _note_readback(shaping)
    return Signals(shaping.session, shaping.progress.state, len(shaping.signals) - first, shaping.signals[first:])


def summary(ws: Workspace, session: str) -> ShapingSummary:
    shaping = Shaping(ws, session)
    _note_readback(shaping)
    progress = shaping.progress
    return ShapingSummary(
        shaping.session, progress.state, len(shaping.signals), dict(Counter(signal.type for signal in shaping.signals)),
        progress.of_type("shape"), progress.of_type("decision"), progress.open_gates, progress.of_type("tension"),
        progress.of_type("discard"), progress.approval, shaping.obstacles(read_back=True),
    )  # fmt: skip


def _note_readback(shaping: Shaping) -> None:
    if not shaping.was_read(shaping.signals):
        with Transaction(shaping.ws) as tx:
            seen = {"seen": fingerprint(shaping.signals)}
            tx.event(READBACK, shaping.draft.path, "read the signals back", session=shaping.session, data=seen)
            tx.commit()
