"""Finding the notes that know something the journals here do not, at the cost of a stat sweep."""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE
from memvault.core.merge.changelog import event_of
from memvault.core.merge.reading import Reading
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.kinds import MANAGED_KINDS
from memvault.errors import MemvaultError
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.workspace import Workspace


def unjournaled_drafts(ws: Workspace, latest: int, findings: list[Finding]) -> list[Draft]:
    """The notes edited by hand since their last reconcile, and those of the `latest` that are ahead of the journals."""
    marks = ws.catalog.derive("news", ws.catalog.files(*MANAGED_KINDS), _signs)
    findings += ws.catalog.unreadable.values()
    paths = {path for path, (edited, _) in marks.items() if edited}
    if bare := [path for path, (edited, _) in marks.items() if edited is None]:
        written = ws.journal.notes()
        paths.update(path for path in bare if layout.live_path(path) in written)
    for logged, path in sorted(((logged, path) for path, (_, logged) in marks.items()), reverse=True)[:latest]:
        if not all(ws.journal.has_event(event_id) for event_id in logged.split()):
            paths.add(path)
    drafts = []
    for path in sorted(paths):
        try:
            drafts.append(Draft(ws, path))
        except MemvaultError as error:
            findings.append(error.finding(path))
    return drafts


def _signs(_: str, note: Note) -> tuple[bool | None, str]:
    """Whether the text differs from its `rev` (None without one), and the Change Log's event ids, latest first."""
    reading = Reading(note.render())
    logged = " ".join(sorted((event_of(block.text) for block in note.of_kind(CHANGE)), reverse=True))
    return bool(reading.by_hand or reading.merged) if reading.has_rev else None, logged
