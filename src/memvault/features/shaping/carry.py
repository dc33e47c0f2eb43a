"""Carrying decisions and open gates over to the session's Decisions and Open Questions."""

from __future__ import annotations

from memvault.core.markdown.fields import ItemFields
from memvault.core.markdown.items import Item
from memvault.core.store.workspace import Workspace
from memvault.core.writing.batches import confirm
from memvault.core.writing.transaction import Transaction
from memvault.features.sessions.items import add_item, tick_item
from memvault.features.sessions.lookup import find_session
from memvault.features.shaping.signal_commands import Shaping
from memvault.features.shaping.signals import Progress, Signal
from memvault.records import Result, Step

_SOURCE = "shaping signal "


class Carried(Result):
    ids: list[str]  # The items that were added or ticked.
    path: str


def carry(ws: Workspace, session: str) -> Carried:
    """An item's source names its signal, so carrying twice adds nothing."""
    with Transaction(ws) as tx:
        shaping = Shaping(ws, session, tx)
        shaping.require_unedited("Nothing was carried")
        draft = find_session(ws, session, tx)
        sourced = (item for item in draft.note.items() if item.source and item.source.startswith(_SOURCE))
        carried = {str(item.source).removeprefix(_SOURCE): item for item in sourced}
        edits = []
        for signal in shaping.progress.current:
            replaced = _replaced(signal, shaping.progress, carried)
            if signal.type == "gate" and signal.id not in carried:
                provenance = ItemFields(why=f"open {signal.strategy} gate", source=_SOURCE + signal.id)
                edits.append(add_item(ws, draft, "questions", signal.text, provenance))
            elif signal.type == "decision" and signal.id not in carried:
                edits.append(add_item(ws, draft, "decisions", signal.text, _provenance(signal, replaced)))
            elif signal.type != "decision" and replaced:
                ws.warn(f"{replaced.id} in {draft.path} was dropped while shaping. Remove or supersede it.")
        for answered in (signal for signal in shaping.signals if signal not in shaping.progress.current):
            if (item := carried.get(answered.id)) and item.section == "questions" and not item.done:
                edits.append(tick_item(draft, item.id))
        if len(edits) > 1:
            confirm(ws, [Step(edit.action, draft.path, edit.summary) for edit in edits])
        if edits:
            said = edits[0].summary if len(edits) == 1 else f"carried {len(edits)} items over from shaping"
            tx.record(draft, "carry", edits[0].id if len(edits) == 1 else draft.name, said)
            tx.commit()
    return Carried([edit.id for edit in edits], draft.path)


def _provenance(signal: Signal, replaced: Item | None) -> ItemFields:
    """An answer goes with its question. What the operator never confirmed goes over as a hypothesis."""
    why = f"settles: {signal.question}" if signal.question else "decided while shaping"
    why += f"; effect: {signal.effect}" if signal.effect else ""
    tag, confidence = ("I", "low") if signal.basis else ("D", None)
    return ItemFields(
        tag=tag,
        confidence=confidence,
        why=why,
        source=_SOURCE + signal.id,
        supersedes=replaced.id if replaced else None,
    )


def _replaced(signal: Signal, progress: Progress, carried: dict[str, Item]) -> Item | None:
    """The item of the decision signal that this one supersedes, perhaps through others."""
    earlier = (each.id for each in progress.behind(signal) if each.type == "decision")
    return next((carried[name] for name in earlier if name in carried), None)
