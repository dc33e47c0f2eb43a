"""The dashboard's notices that a direct edit dropped agents' items.

Only a device with the edit's journal can write one, and the others must not take it away again. So
a notice is merged, like a Change Log line: it is added in the first days, and removed once the note
has the items back, or much later. Between those times every device keeps what it finds.
"""

from __future__ import annotations

from memvault.core.markdown.escapes import quote
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import layout
from memvault.core.store.events import PURGE
from memvault.core.text.dates import DAY, utc_iso
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import plural

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.core.store.workspace import Workspace

ADDED_DAYS = 3
KEPT_DAYS = 14
NOTICES = 10
_NAMED = 3

_MARK = "<!-- dropped "
# The day, the edit, the first ids and the note's path in hex, since a name may hold anything.
_NOTICE = pattern(rf"- .* {_MARK}(\d{{4}}-\d\d-\d\d) (\S+) (\S+) ((?:[0-9a-f]{{2}})+) -->")
_QUOTATION = pattern(r": “.*”(?: and \d+ more)?(?=\. Restore)")


def notice_lines(ws: Workspace) -> list[str]:
    page = (ws.read(layout.DASHBOARD) or b"").decode(errors="replace")
    found = [line for line in page.splitlines() if _MARK in line]
    lines = [*sorted(found, key=lambda line: (len(line), line)), *_fresh(ws, "".join(found))]
    if not lines:
        return []
    from memvault.features.history.line_changes import absent_ids

    purged = ws.journal.last_time(PURGE)
    kept: dict[str, tuple[str, str]] = {}
    for notice in filter(None, map(_NOTICE.fullmatch, lines)):
        day, edit, ids, note = notice.groups()
        current = edit not in kept and day >= utc_iso(ws.time - KEPT_DAYS * DAY)[:10]
        if current and absent_ids(ws, bytes.fromhex(note).decode(errors="replace"), ids.split(",")) != []:
            # A line that is kept as it was found could outlive the purge of what it quotes.
            kept[edit] = day, _QUOTATION.sub("", notice[0]) if purged and utc_iso(purged) >= day else notice[0]
    return [line for _, line in sorted(kept.values(), reverse=True)[:NOTICES]]


def _fresh(ws: Workspace, shown: str) -> Iterator[str]:
    events = ws.journal.dropping_edits(ws.time - ADDED_DAYS * DAY, limit=2 * NOTICES)
    if not events:
        return
    from memvault.features.history.line_changes import SwapReader, absent_ids, public_id, restoring_command

    reader = SwapReader(ws)
    for event in events:
        swaps = [] if public_id(event) in shown else reader.swaps(event)
        items = [item for swap in swaps if (item := swap.dropped)]
        absent = absent_ids(ws, event.note, [item.id for item in items]) if items else None
        if not (items := [item for item in items if item.id in (absent or ())]):
            continue
        owner = "user memory" if event.note == ws.layout.user_note else layout.owner_of(event.note)
        authors = ", ".join(sorted({quote(item.author or "") for item in items}))
        texts = ", ".join(f"“{'(hypothesis) ' * item.hypothesis}{quote(item.text, 60)}”" for item in items[:_NAMED])
        more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
        ids = ",".join(item.id for item in items[:_NAMED])
        yield (
            f"- A direct edit of {wikilink(layout.lasting_target(event.note), owner)} dropped "
            f"{plural(len(items), 'item')} by {authors}: {texts}{more}. Restore: `{restoring_command(event, swaps)}` "
            f"{_MARK}{event.ts[:10]} {public_id(event)} {ids} {event.note.encode().hex()} -->"
        )
