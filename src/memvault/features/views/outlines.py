"""Outlines: what each session and lasting memory holds, kept in the catalog's cache and found by project or by id.

They let a write reach the views that it bears on without a sweep of the vault. An outline comes from its note's
text alone, so every device that has the same notes draws the same views. The journals are asked only where a standing
depends on which of two items came first.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM
from memvault.core.markdown.items import is_signed
from memvault.core.policy.gate import hide_purged
from memvault.core.store import files, layout
from memvault.core.store.kinds import SUMMARIZED_KINDS
from memvault.core.text.digests import digest
from memvault.core.text.names import fold, safe_name
from memvault.core.text.ndjson import json_line, parse_json
from memvault.errors import MemvaultError
from memvault.features.knowledge.claims import CLAIM_KINDS, Claim, claims_in
from memvault.features.knowledge.standing import Rulings, Standing, named_ids, standing_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from sqlite3 import Connection
    from typing import Any

    from memvault.core.markdown.note import Note
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace

USERS = "."  # In place of a project, for the user memories. No folder can have this name.
TIERS = ("hot", "warm", "cold")
RULE, GUESS = "rule", "guess"  # The parts of a page, beside the kinds of claim.
SAYING_PARTS = (RULE, "decision", "fact", GUESS)
_TEXT_KEPT = 1000
_LEFT_OUT = ("id", "line", "nested", "path", "session", "project", "anchor", "cues")
_BLANK = Claim("").fields()
_AMONG = "IN (SELECT value FROM json_each(?))"


def folder_name(project: str) -> str:
    try:
        return safe_name(project, "project")
    except MemvaultError:
        return f"project-{digest(project, 6)}"


def project_key(note: Summary) -> str:
    """One name for the notes of a project, however each spells it."""
    return USERS if note.kind == "user" else fold(folder_name(note.project))


def part_of(claim: Claim, standing: Standing) -> str:
    """Where a page shows the claim. Empty if it has fallen, or is no claim."""
    if not standing.stands or claim.kind not in CLAIM_KINDS:
        return ""
    if claim.kind in ("todo", "question"):
        return claim.kind
    return GUESS if not standing.settled else RULE if claim.from_user else claim.kind


def update_outlines(ws: Workspace, notes: list[Summary], gone: Iterable[str] | None) -> None:
    """Read those of the notes that have changed, and mark the pages that they bear on as stale.

    `gone` names the notes that no longer exist. None means that `notes` are all there are.
    """
    catalog = ws.catalog
    by_name = {layout.live_path(note.path): note for note in notes}
    signatures = catalog.files(*SUMMARIZED_KINDS) if gone is None else catalog.signatures(n.path for n in notes)
    named = json_line([*by_name, *(gone or ())])

    def work(db: Connection) -> None:
        sql = "SELECT name, signature FROM outlines"
        kept = dict(db.execute(sql) if gone is None else db.execute(f"{sql} WHERE name {_AMONG}", (named,)))
        changed: set[str] = set()
        for name in kept.keys() - by_name.keys():
            changed |= _replace(db, name, None, "", ([], []))
        for name, note in by_name.items():
            seen, place = signatures.get(note.path, ""), f"{note.path} {note.project}"
            if not seen or kept.get(name) != f"{place} {seen}":
                signature = f"{place} {seen and files.trusted(seen)}"
                changed |= _replace(db, name, note, signature, _read(ws, note))
        if gone is None:
            db.execute("INSERT OR IGNORE INTO derived VALUES ('', 'outlines', '', 'true')")
        # With no outline before, every project's page is stale already.
        if changed and (kept or gone is not None):
            projects = f"SELECT project FROM outlines WHERE name {_AMONG}"
            bearing = json_line(list(_reach(db, changed)[1]))
            db.execute(f"UPDATE pages SET drawn = '' WHERE project IN ({projects})", (bearing,))

    catalog.cache.use(work)


def have_been_swept(ws: Workspace) -> bool:
    """Whether every note has had an outline since the cache was last emptied."""
    return bool(ws.catalog.remembered("outlines", ""))


def _read(ws: Workspace, summary: Summary) -> tuple[list[Any], list[str]]:
    """Each item as id, part, the ids that it names, and its fields; then the lines that memvault has generated."""
    try:
        note = ws.catalog.parsed(ws.read_text(summary.path) or "")
    except MemvaultError:
        return [], []
    alone, rows = Rulings((), ""), []
    claims = claims_in(note, "", summary.name if summary.kind == "session" else "", "", {})
    for claim in hide_purged(ws, claims):  # Sync may have brought a purged text back, and a view must not spread it.
        fields = {name: value for name, value in claim.fields().items() if value and name not in _LEFT_OUT}
        fields["text"] = claim.text[:_TEXT_KEPT]
        rows.append([claim.id, part_of(claim, standing_of(claim, alone)), named_ids(claim), fields])
    return rows, [] if summary.kind == "session" else _generated(note)


def _generated(note: Note) -> list[str]:
    lines = (block.text for block in note.of_kind(ITEM) if "^memvault-" in block.raw and block.section != "related")
    return [line.strip() for line in lines if is_signed(line)]


def _replace(
    db: Connection, name: str, note: Summary | None, signature: str, value: tuple[list[Any], list[str]]
) -> set[str]:
    """Returns the ids of the items that differ, and those that they name."""
    columns = "project, title, updated, value"
    before = db.execute(f"SELECT {columns} FROM outlines WHERE name = ?", (name,)).fetchone()
    after = None
    if note:
        after = (project_key(note), folder_name(note.project), note.updated or 0, json_line(value))
        tier = TIERS.index(note.tier) if note.kind == "session" else None
        row = (name, signature, tier, *after)
        db.execute(f"INSERT OR REPLACE INTO outlines (name, signature, tier, {columns}) VALUES (?,?,?,?,?,?,?)", row)
    else:
        db.execute("DELETE FROM outlines WHERE name = ?", (name,))
    for project in {row[0] for row in (before, after) if row}:
        db.execute("INSERT INTO pages (project) VALUES (?) ON CONFLICT DO UPDATE SET drawn = ''", (project,))
    old, new = parse_json(before[3])[0] if before else [], value[0]
    was, now = _id_rows(name, old), _id_rows(name, new)
    db.executemany("DELETE FROM ids WHERE id = ? AND name = ? AND named_by = ?", was - now)
    db.executemany("INSERT OR IGNORE INTO ids VALUES (?, ?, ?)", now - was)
    unchanged = {row[0]: row for row in old}
    differing = [row for row in new if unchanged.pop(row[0], None) != row] + list(unchanged.values())
    return {row[0] for row in differing} | {item_id for item_id, _, _ in was ^ now}


def _id_rows(name: str, rows: list[Any]) -> set[tuple[str, str, str]]:
    """Each id that the note holds, and each that it names with the id of the item that does."""
    return {(row[0], name, "") for row in rows} | {(named, name, row[0]) for row in rows for named in row[2]}


def _reach(db: Connection, ids: set[str]) -> tuple[set[str], set[str]]:
    """The ids that are tied to those by corrections, verdicts and reasons, and the notes that hold them."""
    tied = set(ids)
    names: set[str] = set()
    while ids:
        asked = (json_line(list(ids)),)
        rows = db.execute(f"SELECT name, named_by FROM ids WHERE id {_AMONG}", asked).fetchall()
        names.update(name for name, _ in rows)
        named = db.execute(f"SELECT id FROM ids WHERE named_by != '' AND named_by {_AMONG}", asked)
        ids = {*(named_by for _, named_by in rows if named_by), *(item_id for (item_id,) in named)} - tied
        tied |= ids
    return tied, names


class Outline:
    def __init__(self, name: str, project: str, title: str, tier: int | None, updated: float, value: str) -> None:
        self.name = name  # The note's path. A session has its live one, archived or not.
        self.project = project
        self.title = title  # The project's name, as this note spells it.
        self.tier = "" if tier is None else TIERS[tier]  # Empty for a lasting memory.
        self.updated = updated
        self.rows, self.generated = parse_json(value)

    def claim(self, row: list[Any]) -> Claim:
        place = {"id": row[0], "path": self.name, "session": layout.owner_of(self.name) if self.tier else ""}
        return Claim(*(_BLANK | row[3] | place).values())  # Every field in its order is the quick way.


class Outlines:
    """Some notes, with the standing of their claims. Only a claim that is ruled on or shown is made whole."""

    def __init__(self, ws: Workspace, names: Iterable[str], today: str) -> None:
        wanted = list(dict.fromkeys(map(layout.live_path, names)))

        def work(db: Connection) -> tuple[dict[str, Outline], set[str]]:
            notes = _load(db, wanted)
            rows = [row for note in notes.values() for row in note.rows]
            sql = f"SELECT id FROM ids WHERE id {_AMONG} AND named_by != ''"
            ruled = {item_id for (item_id,) in db.execute(sql, (json_line([row[0] for row in rows]),))}
            tied, holders = _reach(db, ruled | {row[0] for row in rows if row[2]})
            return notes | _load(db, list(holders - notes.keys())), tied

        notes, self.tied = ws.catalog.cache.use(work)
        self.notes = [notes[name] for name in wanted if name in notes]
        tied = (notes[name].claim(row) for name in sorted(notes) for row in notes[name].rows if row[0] in self.tied)
        self.rulings = Rulings(tied, today)
        self._times: dict[str, float] = {}
        if self.rulings.turn_on_times:
            claims = self.rulings.by_id.values()
            for name in {claim.path for claim in claims}:
                self._times |= ws.journal.item_times(name)
            self.rulings = Rulings(map(self._timed, claims), today)
        self._parts: dict[str, dict[str, list[Any]]] = {}

    def standing(self, claim: Claim) -> Standing:
        return standing_of(self._timed(claim), self.rulings)

    def _timed(self, claim: Claim) -> Claim:
        return claim.replace(added=self._times[claim.id]) if claim.id in self._times and not claim.added else claim

    def parts(self, note: Outline) -> dict[str, list[Any]]:
        """The rows of the claims that stand, by part, in the note's order. Concurrent versions count once."""
        if note.name not in self._parts:
            parts = self._parts[note.name] = {}
            for row in {row[0]: row for row in note.rows}.values():
                part = row[1]
                if row[0] in self.tied or "until" in row[3]:
                    claim = note.claim(row)
                    part = part_of(claim, self.standing(claim))
                if part:
                    parts.setdefault(part, []).append(row)
        return self._parts[note.name]

    def count(self, part: str, notes: list[Outline]) -> int:
        return sum(len(self.parts(note).get(part, ())) for note in notes)

    def latest(self, part: str, notes: list[Outline]) -> Iterator[Claim]:
        """Note by note, each from its end."""
        return (note.claim(row) for note in notes for row in reversed(self.parts(note).get(part, ())))


def _load(db: Connection, names: list[str]) -> dict[str, Outline]:
    sql = f"SELECT name, project, title, tier, updated, value FROM outlines WHERE name {_AMONG}"
    return {row[0]: Outline(*row) for row in db.execute(sql, (json_line(names),))} if names else {}


def _column(ws: Workspace, sql: str, *values: object) -> list[Any]:
    return ws.catalog.cache.use(lambda db: [value for (value,) in db.execute(sql, values)])


def notes_of_project(ws: Workspace, project: str) -> list[str]:
    """As last seen: the lasting memories, then the sessions with the latest first."""
    sql = "SELECT name FROM outlines WHERE project = ? ORDER BY tier IS NOT NULL, updated DESC, name"
    return _column(ws, sql, project)


def memories_of(ws: Workspace, projects: list[str]) -> list[str]:
    sql = f"SELECT name FROM outlines WHERE project {_AMONG} AND tier IS NULL ORDER BY project, name"
    return _column(ws, sql, json_line(projects))


def changed_notes(ws: Workspace, names: list[str]) -> list[str]:
    """Those whose file is not as it was when it was outlined."""
    sql = f"SELECT name, signature, tier FROM outlines WHERE name {_AMONG}"
    rows = ws.catalog.cache.use(lambda db: db.execute(sql, (json_line(names),)).fetchall())
    kept = {layout.archived_path(name) if tier == 2 else name: signature for name, signature, tier in rows}
    same = (path for path, seen in ws.catalog.signatures(kept).items() if kept[path].endswith(f" {seen}"))
    return sorted(set(names) - set(map(layout.live_path, same)))


def leading_sessions(ws: Workspace, count: int) -> list[str]:
    """As last seen: the active ones, then the done ones, with the latest first."""
    return _column(ws, "SELECT name FROM outlines WHERE tier < 2 ORDER BY tier, updated DESC, name LIMIT ?", count)


def outlined(ws: Workspace, most: int) -> int:
    """How many notes have an outline, counted up to `most`."""
    return int(_column(ws, "SELECT count(*) FROM (SELECT 1 FROM outlines INDEXED BY by_project LIMIT ?)", most)[0])
