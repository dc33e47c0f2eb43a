"""A claim as a line: with its provenance, its day, and whatever its standing asks a reader to know."""

from __future__ import annotations

from zlib import crc32

from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.markdown.wikilinks import replace_links
from memvault.core.text.dates import utc_iso
from memvault.features.brief.lines import PARTS, Line, inert
from memvault.features.knowledge.standing import (
    DISPUTED,
    HYPOTHESIS,
    SOURCE_CHANGED,
    TO_VERIFY,
    UNDERMINED,
    standing_of,
    wording,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from memvault.core.markdown.items import Item
    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.knowledge import Knowledge
    from memvault.features.knowledge.standing import Standing


def item_line(item: Item, part: str, origin: str = "", fetch: str = "") -> Line:
    """An item by its own marks alone. A hypothesis goes to its own part, whichever was asked for."""
    unsourced = item.tag is None and item.section in TAGGED_SECTIONS
    is_open = item.section == "todos" or item.done is False
    box = "[x] " if item.done else "[/] " if item.box == "/" else "[ ] " if is_open else ""
    lead = f"{box}[{item.tag}] " if item.tag else "[untagged] " if unsourced else box
    fields = {
        "person": item.person if item.tag == "U" or item.contests else None,
        "until": item.until,
        "confidence": item.confidence,
        "source": item.source and replace_links(item.source),
        "because": item.why,
        "from": origin,
    }
    # A reason or source that a person put in their own words is already in the text.
    details = {
        name: value
        for name, value in fields.items()
        if value and not (name in ("source", "because") and item.text.endswith(value))
    }
    return Line("verify" if item.hypothesis else part, item.text, lead, "", fetch, 0, details, item.id)


def claim_line(known: Knowledge, claim: Claim, part: str, rank: float = 0, origin: str = "", fetch: str = "") -> Line:
    """A claim that stands. One in doubt is printed under To verify, and keeps the tier of `part`.

    A side of a dispute gives the whole dispute, so the line's id may be that of a stronger side.
    """
    sides = _sides(known, claim)
    line, *weaker = (_one_side(known, side, part, origin if side is claim else "") for side in sides)
    line.sides = [side.replace(lead=f"disputed by this, which is not in force: {side.lead}") for side in weaker]
    line.rank, line.fetch, line.tier = rank, fetch, PARTS[part].tier
    return line


def mark_of(known: Knowledge, claim: Claim) -> str:
    """Changes when a chat that was told the claim should hear of it again. It is too short to give the text away."""
    standing = standing_of(claim, known.rulings)
    if not standing.stands:
        return standing.name
    return checksum(f"{standing.name} {standing.disputed_with} {claim.tag} {claim.text} {claim.why} {claim.until}")


def checksum(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')) & 0xFFFFF:05x}"


def said_once(known: Knowledge, claims: Iterable[Claim], told: Iterable[Claim] = ()) -> Iterator[Claim]:
    """Without those that repeat an earlier one or one of `told`, or that a dispute has already brought along."""
    said = {_saying(claim): claim for claim in told}
    brought: set[str] = set()
    for claim in claims:
        earlier = said.get(saying := _saying(claim))
        in_dispute = claim.id in known.rulings.disputes
        # That the user says so too is news, and so is proof of a guess.
        if earlier is None or in_dispute or _trust(claim) > _trust(earlier):
            said[saying] = claim
            if claim.id not in brought:
                brought.update(side.id for side in (_sides(known, claim) if in_dispute else ()))
                yield claim


def strongest_wordings(known: Knowledge, claims: list[Claim]) -> list[Claim]:
    """Without those that a more trusted claim says in the same words. A correction and a pin keep their place."""
    sayings = [_saying(claim) for claim in claims]
    best: dict[tuple[str, str], tuple[bool, bool]] = {}
    for saying, claim in zip(sayings, claims, strict=True):
        best[saying] = max(best.get(saying, (False, False)), _trust(claim))
    return [
        claim
        for saying, claim in zip(sayings, claims, strict=True)
        if _trust(claim) == best[saying] or claim.supersedes or claim.id in known.rulings.pinned
    ]


def _saying(claim: Claim) -> tuple[str, str]:
    """Two people who say "I use tabs" say two things, and a thing to do is not yet a fact."""
    if claim.kind in ("fact", "decision"):
        return (claim.person or "") if claim.from_user else "", wording(claim)
    return claim.kind, wording(claim)


def _trust(claim: Claim) -> tuple[bool, bool]:
    return claim.from_user, not claim.hypothesis


def _sides(known: Knowledge, claim: Claim) -> list[Claim]:
    """The claim and all that it is in dispute with, the side in force first."""
    sides = {claim.id: claim}
    pending = [claim]
    while pending:
        new = [other for other in known.rulings.disputes.get(pending.pop().id, ()) if other.id not in sides]
        sides.update((other.id, other) for other in new)
        pending += new
    if len(sides) == 1:
        return [claim]
    return sorted(sides.values(), key=lambda side: (standing_of(side, known.rulings).outweighed, side.id))


def _one_side(known: Knowledge, claim: Claim, part: str, origin: str) -> Line:
    standing = known.standing(claim)
    line = item_line(claim, part, origin)
    line.part = "verify" if standing.name in TO_VERIFY else part
    line.added, line.mark = claim.added, mark_of(known, claim)
    line.tail = f" ({inert(doubt)})" if (doubt := _doubt(claim, standing)) else ""
    if claim.added is None and (note := known.notes.get(claim.path)) and note.updated and claim.author:
        line.tail += f" (by {utc_iso(note.updated)[:10]})"  # It came without its journal, so only this much is known.
    if claim.contests:  # It is still the user's rule, whatever its tag now says.
        line.lead = f"{line.lead.partition(f'[{claim.tag}] ')[0]}[U] "
        line.details = {name: value for name, value in line.details.items() if name not in ("confidence", "until")}
    if claim.conflict:
        line.lead += "(one of two conflicting edits) "
    return line


def _doubt(claim: Claim, standing: Standing) -> str:
    """Why a reader should be careful, where the line's own marks do not say."""
    if standing.name in (SOURCE_CHANGED, UNDERMINED):
        return standing.note.removeprefix("VERIFY: ")
    if standing.name == DISPUTED and claim.contests:
        how = f"ends it on {claim.until}" if claim.until else f"marked it down to [{claim.tag}]"
        return f"disputed: {claim.edited_by or 'an agent'} {how}; it stays in force"
    return "a guess that nobody has rated" if standing.name == HYPOTHESIS and not claim.confidence else ""
