"""Reading signals back, which happens only on request. The journal keeps what was read; the note is not changed."""

from __future__ import annotations

from memvault.core.policy.gate import hide_purged
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.shaping.signal_commands import READBACK, SignalLog
from memvault.features.shaping.states import fingerprint
from memvault.features.shaping.vocabulary import count_types
from memvault.records import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.shaping.signals import Signal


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


def tail(ws: Workspace, session: str, limit: int | None) -> Signals:
    """The last `limit` signals, or all. It is a readback if none that is unread is left out."""
    if limit is not None and limit < 1:
        raise MemvaultError("bad_limit", f"The limit is {limit}.", "Give a whole number of one or more.")
    log = SignalLog(ws, session)
    first = 0 if limit is None else max(0, len(log.signals) - limit)
    if any(log.was_read(log.signals[:end]) for end in range(first, len(log.signals))):
        _note_readback(log)
    return Signals(log.session, log.standing.state, len(log.signals) - first, hide_purged(ws, log.signals[first:]))


def summary(ws: Workspace, session: str) -> ShapingSummary:
    log = SignalLog(ws, session)
    _note_readback(log)
    hide_purged(ws, log.signals)
    standing = log.standing
    return ShapingSummary(
        log.session, standing.state, len(log.signals), count_types([signal.type for signal in log.signals]),
        standing.of_type("shape"), standing.of_type("decision"), standing.open_gates, standing.of_type("tension"),
        standing.of_type("discard"), standing.approval, log.obstacles(read_back=True),
    )  # fmt: skip


def _note_readback(log: SignalLog) -> None:
    if not log.was_read(log.signals):
        with Transaction(log.ws) as tx:
            seen = {"seen": fingerprint(log.signals)}
            tx.event(READBACK, log.draft.path, "read the signals back", session=log.session, data=seen)
            tx.commit()
