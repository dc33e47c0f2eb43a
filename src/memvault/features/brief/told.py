"""What a chat has been told, and the news about it. A chat's record keeps ids and marks, and never a text."""

from __future__ import annotations

from memvault.core.markdown.items import PURGED
from memvault.features.brief.claim_lines import checksum, claim_line, mark_of
from memvault.features.brief.lines import PINNED, Line, inert
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.knowledge.standing import DONE, EXPIRED, FALLEN, SUPERSEDED, standing_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.knowledge import Knowledge

Told = dict[str, str]  # An item's id -> its mark when it was told. A line that gives no item has an empty mark.

_REMOVED = "removed"
_GONE = (*FALLEN, _REMOVED)


def key_of(line: Line) -> str:
    return line.id if line.mark else f"~{checksum(f'{line.id} {line.text or line.lead}')}"


def marks(lines: Iterable[Line]) -> Told:
    return {key_of(line): line.mark for line in lines}


def untold(lines: Iterable[Line], told: Told) -> list[Line]:
    """Also without those that repeat an earlier one of `lines`."""
    keys = set(told)
    new = []
    for line in lines:
        if (key := key_of(line)) not in keys:
            keys.update((key, *map(key_of, line.sides)))
            new.append(line)
    return new


def news_lines(ws: Workspace, known: Knowledge, told: Told) -> list[Line]:
    """A line for each claim that has fallen or changed since it was told, and for whatever took its place."""
    # What is not among the notes at hand was removed, or was told while the chat worked on something else.
    missing = [item_id for item_id, mark in told.items() if mark and mark not in _GONE and not known.get(item_id)]
    elsewhere = knowledge_of(ws, {path for i in missing for path in ws.journal.notes_holding(i)}) if missing else known
    # The two versions that concurrent edits leave have one id, and the chat may have been told of either.
    versions = {(item.id, mark_of(known, item)) for item in known.items if item.conflict}
    lines: list[Line] = []
    for item_id, mark in told.items():
        holder = known if known.get(item_id) else elsewhere
        claim = holder.get(item_id)
        if claim is None and item_id in missing and not ws.behind:
            lines.append(_removed(item_id))
        elif claim and mark and mark != mark_of(holder, claim) and (item_id, mark) not in versions:
            lines += _news(holder, claim, told)
    return [line.replace(tier=PINNED, rank=n) for n, line in enumerate(untold(lines, {}))]


def _removed(item_id: str) -> Line:
    return Line("fallen", "", "This was removed:", id=item_id, mark=_REMOVED)


def _news(known: Knowledge, claim: Claim, told: Told) -> Iterator[Line]:
    standing = standing_of(claim, known.rulings)
    if claim.text == PURGED:
        yield from [] if told[claim.id] == _REMOVED else [_removed(claim.id)]
        return
    if standing.stands:
        line = claim_line(known, claim, "recalled")
        yield line.replace(lead=f"(changed) {line.lead}")
        return
    heirs = known.rulings.heirs(claim.id) if standing.name == SUPERSEDED else []
    verdict = known.get(standing.retired_by or "")
    if heirs:
        what = f"was superseded by {inert(', '.join(heir.id for heir in heirs))}"
    else:
        what = {DONE: "is done", EXPIRED: "has expired"}.get(standing.name, f"was {standing.name}")
    # The chat has the old text under this id. To repeat it would only make it more prominent.
    details = {"because": verdict.why} if verdict and verdict.why and not heirs else {}
    yield Line("fallen", "", f"This {what}:", details=details, id=claim.id, mark=standing.name)
    for heir in heirs:
        if heir.id not in told and not known.rulings.fall_of(heir):
            yield claim_line(known, heir, "recalled")
