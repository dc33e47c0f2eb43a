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
_NOTICE = pattern(rf"- .* ({_MARK}(\d{{4}}-\d\d-\d\d) (\S+) (\S+) ((?:[0-9a-f]{{2}})+) -->)")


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
        mark, day, edit, ids, note = notice.groups()
        note = bytes.fromhex(note).decode(errors="replace")
        current = edit not in kept and day >= utc_iso(ws.time - KEPT_DAYS * DAY)[:10]
        if current and absent_ids(ws, note, ids.split(",")) != []:
            # A line that is kept as it was found could outlive the purge of what it quotes.
            unquoted = _notice(ws, note, "what an agent wrote", f"memvault undo {edit} --dropped --yes", mark)
            kept[edit] = day, unquoted if purged and utc_iso(purged) >= day else notice[0]
    return [line for _, line in sorted(kept.values(), reverse=True)[:NOTICES]]


def _fresh(ws: Workspace, shown: str) -> Iterator[str]:
    events = ws.journal.dropping_edits(ws.time - ADDED_DAYS * DAY, limit=2 * NOTICES)
    if not events:
        return
    from memvault.features.history.line_changes import public_id
    from memvault.features.history.timeline import Timeline

    for edit in Timeline(ws, (event for event in events if public_id(event) not in shown)).events():
        items = [line for line in edit.lines if line.id in edit.dropped]
        if not edit.restore:
            continue
        authors = ", ".join(sorted({quote(item.author or "") for item in items}))
        texts = ", ".join(f"“{'(hypothesis) ' * item.hypothesis}{quote(item.text, 60)}”" for item in items[:_NAMED])
        more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
        mark = f"{_MARK}{edit.ts[:10]} {edit.id} {','.join(edit.dropped[:_NAMED])} {edit.note.encode().hex()} -->"
        yield _notice(ws, edit.note, f"{plural(len(items), 'item')} by {authors}: {texts}{more}", edit.restore, mark)


def _notice(ws: Workspace, note: str, what: str, restore: str, mark: str) -> str:
    """Only `mark` is ever read back."""
    owner = "user memory" if note == ws.layout.user_note else layout.owner_of(note)
    link = wikilink(layout.lasting_target(note), owner)
    return f"- A direct edit of {link} dropped {what}. Restore: `{restore}` {mark}"
