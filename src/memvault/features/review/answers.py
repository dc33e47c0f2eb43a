"""`retire`, `confirm` and `pin`. Each adds a verdict to the lasting memory that its claim belongs with."""

from __future__ import annotations

from memvault.core.markdown.items import Item
from memvault.core.markdown.verdicts import BOTH, CONFIRM, PIN, REPLACE, RETIRE, VERDICTS_PLACE, Verdict, read_verdict
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.merge.change_summaries import describe
from memvault.core.store import layout
from memvault.core.text.tokens import one_line
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused
from memvault.features.knowledge.claims import VERDICT
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.knowledge.projects import memory_of
from memvault.features.knowledge.standing import EXPIRED, RETIRED
from memvault.features.review import commands
from memvault.features.sessions.items import append_item, require_own_memory, users_words
from memvault.features.sessions.lasting_memories import project_memory
from memvault.features.sessions.lookup import no_item, notes_holding
from memvault.records import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.knowledge import Knowledge

_PAST = {"retire": "retired", "confirm": "confirmed", "pin": "pinned"}


class Ruled(Result):
    id: str  # The claim.
    path: str  # The note that holds the verdict.
    standing: str
    changed: bool = True  # False if it was so already.
    verdict: str | None = None  # The verdict's own id.
    event: str | None = None  # What `undo` takes.


def retire(ws: Workspace, claim_id: str, why: str | None, for_id: str | None) -> Ruled:
    why = one_line(accept_text(ws, why, "reason")) if why and why.strip() else None
    if not (why or for_id):
        raise MemvaultError("usage", "retire needs a reason or a replacement.", 'Give --why "..." or --for NEW_ID.')
    with Transaction(ws) as tx:
        known, claim, new = _find(ws, claim_id, for_id)
        standing = known.standing(claim)
        if new.id in known.rulings.successors(claim.id) if new else standing.name == RETIRED:
            return Ruled(claim.id, claim.path, standing.name, changed=False)
        if new:
            known.require_no_circle(claim.id, new.id)
            _require_standing(known, new, "replace another")
        _require_strength(ws, claim, new)
        said = f"{_link(claim)} is replaced by {_link(new)}" if new else f"{_link(claim)} no longer holds"
        verdict = Verdict(REPLACE, claim.id, (new.id,)) if new else Verdict(RETIRE, claim.id)
        return _rule(tx, claim, "retire", Item(said, why=why, verdict=verdict.written, authorized=users_words(ws)))


def confirm(ws: Workspace, claim_id: str, source: str | None, beside: str | None) -> Ruled:
    source = one_line(accept_text(ws, source, "source")) if source and source.strip() else None
    if source and beside:
        raise MemvaultError("usage", "confirm takes --source or --beside, not both.", "Run it once for each.")
    with Transaction(ws) as tx:
        known, claim, other = _find(ws, claim_id, beside)
        standing = known.standing(claim)
        if other:
            for each in (claim, other):
                _require_standing(known, each, "be confirmed")
            if {claim.id, other.id} in known.rulings.both_true:
                return Ruled(claim.id, claim.path, standing.name, changed=False)
            verdict = Verdict(BOTH, claim.id, (other.id,))
            return _rule(
                tx, claim, "confirm", Item(f"{_link(claim)} and {_link(other)} both hold", verdict=verdict.written)
            )
        if standing.name != EXPIRED:
            _require_standing(known, claim, "be confirmed")
        elif claim.from_user and not ws.is_self(claim.author, claim.person) and not ws.authorized:
            raise _needs_the_user(f"The user said that {claim.id} holds until {claim.until}, and only they extend it.")
        overruled = [other.id for other in known.rulings.disputes.get(claim.id, ()) if other.kind == VERDICT]
        last_day = [claim.until] if standing.name == EXPIRED and claim.until else []
        answered = (*standing.undermined_by, *overruled, *last_day)
        item = Item(f"{_link(claim)} still holds", verdict=Verdict(CONFIRM, claim.id, answered).written)
        _give_source(known, claim, item, source)
        return _rule(tx, claim, "confirm", item)


def pin(ws: Workspace, claim_id: str, clear: bool) -> Ruled:
    with Transaction(ws) as tx:
        known, claim, _ = _find(ws, claim_id, None)
        standing = known.standing(claim)
        if standing.pinned != clear:
            return Ruled(claim.id, claim.path, standing.name, changed=False)
        if not clear:
            _require_standing(known, claim, "be pinned")
            return _rule(tx, claim, "pin", Item(f"{_link(claim)} is pinned", verdict=Verdict(PIN, claim.id).written))
        path, event = claim.path, None
        for item in _pins_of(known, claim):
            require_own_memory(ws, item.path)
            draft = tx.draft(path := item.path)
            for block in draft.note.blocks_with_id(item.id):
                draft.note.remove(block)
            event = tx.record(draft, "unpin", claim.id, describe("unpinned", claim))
        tx.commit()
    return Ruled(claim.id, path, standing.name, event=event.id if event else None)


def _find(ws: Workspace, claim_id: str, other_id: str | None) -> tuple[Knowledge, Claim, Claim | None]:
    ids = [given.strip().removeprefix("^") for given in (claim_id, other_id) if given is not None]
    if len(set(ids)) < len(ids):
        raise MemvaultError("usage", f"{ids[0]} was given twice.", "Name two different claims.")
    known = knowledge_of(ws, [path for item_id in ids for path in notes_holding(ws, item_id)])
    found = []
    for item_id in ids:
        if (claim := known.get(item_id)) is None:
            raise no_item(item_id)
        if claim.kind == VERDICT:
            hint = f"`memvault why {item_id}` gives the event that wrote it, and `memvault undo` takes that back."
            raise MemvaultError("not_a_claim", f"{item_id} is a verdict, not a claim.", hint)
        found.append(claim)
    return known, found[0], found[1] if found[1:] else None


def _require_standing(known: Knowledge, claim: Claim, purpose: str) -> None:
    standing = known.standing(claim)
    if not standing.stands:
        hint = f"If it holds again, add it anew, or undo what ended it: `memvault why {claim.id}` shows what that was."
        raise MemvaultError("fallen", f"{claim.id} is {standing.name}, so it cannot {purpose}.", hint)


def _require_strength(ws: Workspace, claim: Claim, new: Claim | None) -> None:
    if ws.authorized:
        return
    if claim.from_user and not (new and new.from_user and new.speaks_for(claim)):
        raise _needs_the_user(f"The user said {claim.id}, and only their word ends it.")
    if new and new.hypothesis and not new.from_user and not claim.hypothesis:
        hint = f"Verify it first, then raise it: {commands.edit(new, '--confidence high')}"
        raise Refused("hypothesis", f"{new.id} is a hypothesis, and cannot replace a firm claim.", hint)


def _needs_the_user(message: str) -> Refused:
    return Refused("needs_authorization", message, 'Ask the user, then pass their words with --authorized "...".')


def _give_source(known: Knowledge, claim: Claim, verdict: Item, source: str | None) -> None:
    """Add a fingerprint of the source as it is in this checkout. Those of other branches stay."""
    latest = known.latest_source(claim)
    # A source with no fingerprint always holds, so a mistyped one would keep the claim from ever being flagged again.
    anchored = any(item.anchor for item in known.sources_of(claim))
    if source:
        verdict.source, verdict.anchor = source, known.checkout.anchor_for(source, needed=anchored)
    elif latest and latest.adopted:
        return  # The file that it was adopted from is no anchor: `adopt` follows that.
    elif latest and latest.source and (anchor := known.checkout.anchor_for(latest.source, latest, needed=anchored)):
        verdict.source, verdict.anchor = latest.source, anchor
    elif latest and known.source_changed(claim):
        raise MemvaultError(
            "no_source",
            f"{latest.source} is no longer in this checkout, so {claim.id} cannot be confirmed by it.",
            f"Say where it can be seen now: memvault confirm {claim.id} --source PATH:LINE",
        )


def _pins_of(known: Knowledge, claim: Claim) -> list[Claim]:
    """A correction inherits the pin of what it replaced, so that pin counts as its own."""
    verdicts = ((item, read_verdict(item.verdict)) for item in known.rulings.by_id.values() if item.verdict)
    return [
        item
        for item, verdict in verdicts
        if verdict and verdict.kind == PIN and claim.id in (verdict.claim, *known.rulings.successors(verdict.claim))
    ]


def _link(claim: Claim) -> str:
    """A verdict never quotes its claim, whose text may be edited or purged. A typed line has no id to link to."""
    return wikilink(layout.lasting_target(claim.path), claim.id, f"^{claim.id}" if claim.author else "")


def _rule(tx: Transaction, claim: Claim, action: str, verdict: Item) -> Ruled:
    ws = tx.ws
    require_own_memory(ws, claim.path)
    draft = project_memory(tx, layout.owner_of(memory_of(ws, claim.project))) if claim.project else tx.draft(claim.path)
    verdict.id = append_item(ws, draft, VERDICTS_PLACE, verdict)
    event = tx.record(draft, action, claim.id, describe(_PAST[action], claim))
    tx.commit()
    after = knowledge_of(ws, [claim.path, draft.path])
    standing = after.standing(after.claim_of(claim)).name
    return Ruled(claim.id, draft.path, standing, verdict=verdict.id, event=event.id if event else None)
