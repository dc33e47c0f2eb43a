"""Carrying decisions and open gates over to the session's Decisions and Open Questions."""

from __future__ import annotations

from memvault.core.writing.batches import confirm
from memvault.core.writing.transaction import Transaction
from memvault.features.sessions.items import Provenance, add_item, tick_item
from memvault.features.sessions.lookup import find_session
from memvault.features.shaping.signal_commands import SignalLog
from memvault.records import Result, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.items import Item
    from memvault.core.store.workspace import Workspace
    from memvault.features.shaping.signals import Signal

_SOURCE = "shaping signal "


class Carried(Result):
    ids: list[str]  # The items that were added or ticked.
    path: str


def carry(ws: Workspace, session: str) -> Carried:
    """An item's source names its signal, so carrying twice adds nothing."""
    with Transaction(ws) as tx:
        log = SignalLog(ws, session, tx)
        draft = find_session(ws, session, tx)
        sourced = (item for item in draft.note.items() if item.source and item.source.startswith(_SOURCE))
        carried = {str(item.source).removeprefix(_SOURCE): item for item in sourced}
        by_id = {signal.id: signal for signal in log.signals}
        edits = []
        for signal in log.standing.current:
            if signal.type == "gate" and signal.id not in carried:
                provenance = Provenance(why=f"open {signal.strategy} gate", source=_SOURCE + signal.id)
                edits.append(add_item(ws, draft, "questions", signal.text, provenance))
            elif signal.type == "decision" and signal.id not in carried:
                edits.append(add_item(ws, draft, "decisions", signal.text, _provenance(signal, by_id, carried)))
            elif signal.type != "decision" and (stale := _replaced(signal, by_id, carried)):
                ws.warn(f"{stale.id} in {draft.path} was dropped while shaping. Remove or supersede it.")
        for closed in dict.fromkeys(signal.closes for signal in log.signals):
            if closed in carried and carried[closed].section == "questions" and not carried[closed].done:
                edits.append(tick_item(draft, carried[closed].id))
        if len(edits) > 1:
            confirm(ws, [Step(edit.action, draft.path, edit.summary) for edit in edits])
        if edits:
            said = edits[0].summary if len(edits) == 1 else f"carried {len(edits)} items over from shaping"
            tx.record(draft, "carry", edits[0].id if len(edits) == 1 else draft.name, said)
            tx.commit()
    return Carried([edit.id for edit in edits], draft.path)


def _provenance(decision: Signal, by_id: dict[str, Signal], carried: dict[str, Item]) -> Provenance:
    """What the operator never confirmed goes over as a hypothesis."""
    gate = by_id.get(decision.closes)
    why = f"settles: {gate.text}" if gate and gate.type == "gate" else "decided while shaping"
    old = _replaced(decision, by_id, carried)
    tag, confidence = ("I", "low") if decision.basis else ("D", None)
    return Provenance(tag, confidence, decision.effect or why, _SOURCE + decision.id, old.id if old else None)


def _replaced(signal: Signal, by_id: dict[str, Signal], carried: dict[str, Item]) -> Item | None:
    """The carried decision that this signal supersedes, perhaps through others."""
    while (earlier := by_id.get(signal.closes)) and earlier.seq < signal.seq:
        if earlier.type == "decision" and earlier.id in carried:
            return carried[earlier.id]
        signal = earlier
    return None
