"""A note's rows in the full-text index."""

from __future__ import annotations

from sqlite3 import Connection

from memvault.core.merge.copies import certain_original, is_temporary
from memvault.core.store import layout
from memvault.core.store.kinds import KINDS
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import ISO_DAY, first_date
from memvault.core.text.names import author_name, fold
from memvault.core.text.patterns import pattern
from memvault.core.text.terms import term_lines
from memvault.errors import MemvaultError
from memvault.features.search.documents import Document
from memvault.features.search.filters import status_name, zone_of

_OURS = pattern(r"(?m)^# How this memory is organised|is part of the \[\[AGENT_PROTOCOL")  # As the template has it.


def drop_note(db: Connection, path: str) -> None:
    if row := db.execute("SELECT id FROM notes WHERE path = ?", (path,)).fetchone():
        db.execute("DELETE FROM notes WHERE id = ?", row)
        db.execute("DELETE FROM items WHERE note = ?", row)
        db.execute("DELETE FROM mentions WHERE note = ?", row)
        db.execute("DELETE FROM texts WHERE rowid = ?", row)


def add_note(ws: Workspace, db: Connection, path: str, signature: str, modified: float) -> bool:
    """Index one file. False if it could not be read just now, and must be tried again."""
    folder, slash, name = path.rpartition("/")
    original = folder + slash + (certain_original(name) or name)
    kind = ws.layout.kind_of(original)
    text = fault = None
    settled = True
    if (KINDS[kind].searched or original == layout.MEMORY_NOTE) and not is_temporary(name):
        try:
            text = ws.read_text(path)
            settled = text is not None
        except MemvaultError as error:
            fault, settled = f"{error.message} {error.hint}", error.code != "unreadable"
    if text and original == layout.MEMORY_NOTE and not _OURS.search(text):
        kind = "note"  # Other tools keep their memory under this name, and `init` leaves it in place.
    document = Document(path, kind, text) if text is not None and KINDS[kind].searched else None
    if document is None or (kind == "user" and not document.passages and not document.ruled_ids):
        db.execute("INSERT INTO notes (path, signature, fault) VALUES (?, ?, ?)", (path, signature * settled, fault))
    else:
        if original == path and kind == "session":
            original = layout.live_path(path)
        _add_document(db, document, signature, modified, None if original == path else original)
    return settled


def _add_document(db: Connection, document: Document, signature: str, modified: float, original: str | None) -> None:
    path, kind, get = document.path, document.kind, document.properties.get
    body = term_lines("\n".join([passage.searched for passage in document.passages]))
    day = ISO_DAY.search(f"{document.name} {get('span', '')}")
    dated = first_date(get("date"), day[0] if day else None, get("created"))
    updated = first_date(get("updated"), get("modified"))
    about, changed = dated or updated, updated or dated
    owner = layout.owner_of(path)
    project = owner if KINDS[kind].belongs_to == "project" else get("project", owner if kind == "session" else "")
    note = db.execute(
        "INSERT INTO notes VALUES (NULL, ?, ?, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            path, signature, len(body), kind, original, zone_of(path, kind),
            status_name(get("status", "active" if kind == "session" else "")),
            fold(document.names), fold(project.strip("[]")), author_name(get("agent", "")) if get("agent") else None,
            about.toordinal() if about else None, changed.timestamp() if changed else modified,
            "".join([passage.shape for passage in document.passages]),
        ),
    ).lastrowid  # fmt: skip
    db.execute("INSERT INTO texts (rowid, names, body) VALUES (?, ?, ?)", (note, term_lines(document.names), body))
    if document.ruled_ids:
        db.executemany("INSERT INTO mentions VALUES (?, ?)", [(note, each) for each in document.ruled_ids])
    items = [(n, passage.item) for n, passage in enumerate(document.passages) if passage.item]
    if items:
        rows = [(note, n, item.author, item.tag) for n, item in items]
        db.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", rows)
