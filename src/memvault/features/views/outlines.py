"""Outlines: what each session and lasting memory holds, kept in the catalog's cache and found by project or by id.

They let a write reach the views that it bears on without a sweep of the vault. An outline comes from its note's
text alone, so every device that has the same notes draws the same views. The journals are asked only where a standing
depends on which of two items came first.
"""

from __future__ import annotations

from zlib import crc32

from memvault.core.markdown.blocks import ITEM
from memvault.core.markdown.items import is_signed
from memvault.core.policy.gate import hide_purged
from memvault.core.store import files, layout
from memvault.core.store.cache import AMONG, OR_UPDATE, packed, unpacked
from memvault.core.store.kinds import SUMMARIZED_KINDS
from memvault.core.text.digests import digest
from memvault.core.text.names import fold, safe_name
from memvault.core.text.ndjson import json_line
from memvault.errors import MemvaultError
from memvault.features.knowledge.claims import CLAIM_KINDS, Claim, claims_in
from memvault.features.knowledge.standing import Rulings, Standing, named_ids, standing_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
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
# An outline keeps a letter for each row: the first of its part, or one of these.
NO_PART, _TO_ASK = "-", "?"


class OutlinesLost(Exception):
    """The cache has failed and been emptied while they were in use."""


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
    signatures = (
        catalog.files(*SUMMARIZED_KINDS) if gone is None else catalog.signatures((n.path for n in notes), lately=True)
    )
    named = json_line([*by_name, *(gone or ())])

    def work(db: Connection) -> None:
        sql = "SELECT name, signature FROM outlines"
        kept = dict(db.execute(sql) if gone is None else db.execute(f"{sql} WHERE name {AMONG}", (named,)))
        changed: set[str] = set()
        for name in kept.keys() - by_name.keys():
            changed |= _replace(db, name, None, "", ([], []))
        for name, note in by_name.items():
            seen, place = signatures.get(note.path, ""), f"{note.path} {note.project}"
            if not seen or kept.get(name) != f"{place} {seen}":
                signature = f"{place} {seen and files.trusted(seen)}"
                changed |= _replace(db, name, note, signature, _read(ws, note))
        if gone is None:
            db.execute("INSERT OR IGNORE INTO derived VALUES ('', 'outlines', '', ?)", (packed(True),))
        # With no outline before, every project's page is stale already.
        if changed and (kept or gone is not None):
            projects = f"SELECT project FROM outlines WHERE name {AMONG}"
            bearing = json_line(list(_reach(db, changed)[1]))
            db.execute(f"UPDATE pages SET drawn = '' WHERE project IN ({projects})", (bearing,))
            db.execute(f"UPDATE outlines SET parts = NULL WHERE name {AMONG}", (bearing,))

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
        fields = {name: value for name, value in vars(claim).items() if value and name not in _LEFT_OUT}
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
    columns = "project, title, updated, version"
    before = db.execute(f"SELECT {columns} FROM outlines WHERE name = ?", (name,)).fetchone()
    old, new, after = (_value(db, name) or ([], []))[0], value[0], None
    if note:
        kept = packed(value)
        after = (project_key(note), folder_name(note.project), note.updated or 0, crc32(kept))
        tier = TIERS.index(note.tier) if note.kind == "session" else None
        row = (name, signature, tier, *after)
        db.execute(f"INSERT OR REPLACE INTO outlines (name, signature, tier, {columns}) VALUES (?,?,?,?,?,?,?)", row)
        db.execute(f"INSERT INTO outline_rows VALUES (?, ?) {OR_UPDATE}", (name, kept))
    else:
        for table in ("outlines", "outline_rows"):
            db.execute(f"DELETE FROM {table} WHERE name = ?", (name,))
    for project in {row[0] for row in (before, after) if row}:
        db.execute("INSERT INTO pages (project) VALUES (?) ON CONFLICT DO UPDATE SET drawn = ''", (project,))
    was, now = _id_rows(name, old), _id_rows(name, new)
    db.executemany("DELETE FROM ids WHERE id = ? AND name = ? AND named_by = ?", was - now)
    db.executemany("INSERT OR IGNORE INTO ids VALUES (?, ?, ?)", now - was)
    unchanged = {row[0]: row for row in old}
    differing = [row for row in new if unchanged.pop(row[0], None) != row] + list(unchanged.values())
    return {row[0] for row in differing} | {item_id for item_id, _, _ in was ^ now}


def _value(db: Connection, name: str) -> tuple[list[Any], list[str]] | None:
    found = db.execute("SELECT value FROM outline_rows WHERE name = ?", (name,))
    return next((unpacked(value) for (value,) in found), None)


def _id_rows(name: str, rows: list[Any]) -> set[tuple[str, str, str]]:
    """Each id that the note holds, and each that it names with the id of the item that does."""
    return {(row[0], name, "") for row in rows} | {(named, name, row[0]) for row in rows for named in row[2]}


def _reach(db: Connection, ids: set[str]) -> tuple[set[str], set[str]]:
    """The ids that are tied to those by corrections, verdicts and reasons, and the notes that hold them."""
    tied = set(ids)
    names: set[str] = set()
    while ids:
        asked = (json_line(list(ids)),)
        rows = db.execute(f"SELECT name, named_by FROM ids WHERE id {AMONG}", asked).fetchall()
        names.update(name for name, _ in rows)
        named = db.execute(f"SELECT id FROM ids WHERE named_by != '' AND named_by {AMONG}", asked)
        ids = {*(named_by for _, named_by in rows if named_by), *(item_id for (item_id,) in named)} - tied
        tied |= ids
    return tied, names


class Outline:
    in_doubt = False  # Whether a line of it can change while the note stays the same.
    asked: Sequence[Any] = ()  # The rows whose standing has been looked up.
    _value: tuple[list[Any], list[str]] | None = None

    def __init__(
        self, ws: Workspace, name: str, title: str, tier: int | None, parts: str | None, version: int, signature: str
    ) -> None:
        self._ws = ws
        self.signature = signature  # It ends with that of the file, if that could be trusted.
        self.name = name  # The note's path. A session has its live one, archived or not.
        self.title = title  # The project's name, as this note spells it.
        self.tier = "" if tier is None else TIERS[tier]  # Empty for a lasting memory.
        self.parts = parts  # A letter for each row. None until `Outlines` has ruled on them.
        self.is_unruled = parts is None
        self.version = version  # Changes whenever its rows do.

    @property
    def rows(self) -> list[Any]:
        return self._loaded()[0]

    @property
    def generated(self) -> list[str]:
        return self._loaded()[1]

    def _loaded(self) -> tuple[list[Any], list[str]]:
        """A page counts the claims of all a project's notes, but shows those of a few."""
        self._value = self._value or self._ws.catalog.cache.use(lambda db: _value(db, self.name))
        if self._value is None:
            raise OutlinesLost
        return self._value

    def rows_in(self, part: str) -> list[Any]:
        """Those of the claims that stand, in the note's order."""
        letters = self.parts or ""
        return [row for row, at in zip(self.rows, letters, strict=False) if at == part[0]] if part[0] in letters else []

    def claim(self, row: list[Any]) -> Claim:
        session = layout.owner_of(self.name) if self.tier else ""
        return Claim.from_sparse({**row[3], "id": row[0], "path": self.name, "session": session})


class Outlines:
    """Some notes, with the standing of their claims.

    Each row's part is kept until an item that is tied to it changes. So `rulings` covers just the notes that have
    changed, and the claims that are in doubt, pinned or have a last day. With `whole` it covers every claim.
    """

    def __init__(self, ws: Workspace, chosen: list[Outline], today: str, *, whole: bool = False) -> None:
        self.notes = chosen
        notes = {note.name: note for note in chosen}
        for note in self.notes:
            if whole or note.is_unruled:
                note.parts = _TO_ASK * len(note.rows)
            if _TO_ASK in (note.parts or ""):
                note.asked = note.rows_in(_TO_ASK)
        self.tied, holders = ws.catalog.cache.use(lambda db: _tied(db, [r for note in self.notes for r in note.asked]))
        notes |= {note.name: note for note in of_notes(ws, holders - notes.keys())}
        tied = [
            notes[n].claim(row) for n in sorted(holders & notes.keys()) for row in notes[n].rows if row[0] in self.tied
        ]
        self.rulings = timeless = Rulings(tied, today)
        self._times: dict[str, float] = {}
        if timeless.turn_on_times:
            for name in {claim.path for claim in tied}:
                self._times |= ws.journal.item_times(name)
            self.rulings = Rulings(map(self._timed, timeless.by_id.values()), today)
        doubted = _doubted(Rulings(tied, "") if any(claim.until for claim in tied) else timeless)
        self._ws, self._lasting = ws, {note.name: self._rule(note, doubted) for note in self.notes if note.asked}
        self.keep([note for note in self.notes if note.tier])

    def keep(self, notes: list[Outline]) -> None:
        if kept := [(self._lasting.get(note.name, ""), note.name) for note in notes if note.is_unruled]:
            self._ws.catalog.cache.use(lambda db: db.executemany("UPDATE outlines SET parts = ? WHERE name = ?", kept))

    def _rule(self, note: Outline, doubted: set[str]) -> str:
        """Settle the note's letters for today, and return those that can be kept."""
        last = {row[0]: row for row in note.rows}  # Concurrent versions count once.
        now, lasting = "", ""
        for row, letter in zip(note.rows, note.parts or "", strict=False):
            passing = row[0] in doubted or "until" in row[3] or "contests" in row[3]
            if letter == _TO_ASK:
                claim = note.claim(row) if passing or row[0] in self.tied else None
                part = part_of(claim, self.standing(claim)) if claim else row[1]
                letter = part[0] if part and last[row[0]] is row else NO_PART
            now, lasting = now + letter, lasting + (_TO_ASK if passing else letter)
        note.parts, note.in_doubt = now, _TO_ASK in lasting
        return lasting

    def standing(self, claim: Claim) -> Standing:
        """Of a claim that stands, or of any if this is `whole`."""
        return standing_of(self._timed(claim), self.rulings)

    def _timed(self, claim: Claim) -> Claim:
        return claim.replace(added=self._times[claim.id]) if claim.id in self._times and not claim.added else claim


def counts(notes: list[Outline]) -> dict[str, int]:
    """How many claims stand in each part."""
    letters = "".join([note.parts or "" for note in notes])
    return {part: letters.count(part[0]) for part in (*SAYING_PARTS, "todo", "question")}


def _doubted(rulings: Rulings) -> set[str]:
    """The ids of which a view says more than their part, or whose part can change with the day or the journals."""
    undermined = (claim.id for claim in rulings.by_id.values() if rulings.undermining(claim))
    return {*rulings.disputes, *rulings.pinned, *undermined}.union(*rulings.both_true)


def _tied(db: Connection, rows: list[Any]) -> tuple[set[str], set[str]]:
    sql = f"SELECT id FROM ids WHERE id {AMONG} AND named_by != ''"
    ruled = {item_id for (item_id,) in db.execute(sql, (json_line([row[0] for row in rows]),))} if rows else set()
    return _reach(db, ruled | {row[0] for row in rows if row[2]})


def of_notes(ws: Workspace, names: Iterable[str]) -> list[Outline]:
    """In that order, without those that have no outline."""
    wanted = list(dict.fromkeys(map(layout.live_path, names)))
    found = {note.name: note for note in _select(ws, f"name {AMONG}", json_line(wanted))} if wanted else {}
    return [found[name] for name in wanted if name in found]


def of_project(ws: Workspace, project: str) -> list[Outline]:
    """As last seen: the lasting memories, then the sessions with the latest first."""
    return _select(ws, "project = ? ORDER BY tier IS NOT NULL, updated DESC, name", project)


def _select(ws: Workspace, condition: str, value: str) -> list[Outline]:
    sql = f"SELECT name, title, tier, parts, version, signature FROM outlines WHERE {condition}"
    return [Outline(ws, *row) for row in ws.catalog.cache.use(lambda db: db.execute(sql, (value,)).fetchall())]


def _column(ws: Workspace, sql: str, *values: object) -> list[Any]:
    return ws.catalog.cache.use(lambda db: [value for (value,) in db.execute(sql, values)])


def notes_holding(ws: Workspace, ids: Iterable[str]) -> list[str]:
    return _column(ws, f"SELECT DISTINCT name FROM ids WHERE id {AMONG} AND named_by = ''", json_line(list(ids)))


def memories_of(ws: Workspace, projects: list[str]) -> list[str]:
    sql = f"SELECT name FROM outlines WHERE project {AMONG} AND tier IS NULL ORDER BY project, name"
    return _column(ws, sql, json_line(projects))


def changed_notes(ws: Workspace, notes: list[Outline]) -> set[str]:
    """The names of those whose file is not as it was when it was outlined."""
    by_path = {layout.archived_path(note.name) if note.tier == "cold" else note.name: note for note in notes}
    seen = ws.catalog.signatures(by_path, lately=True)
    return {note.name for path, note in by_path.items() if not note.signature.endswith(f" {seen.get(path)}")}


def leading_sessions(ws: Workspace, count: int) -> list[str]:
    """As last seen: the active ones, then the done ones, with the latest first."""
    return _column(ws, "SELECT name FROM outlines WHERE tier < 2 ORDER BY tier, updated DESC, name LIMIT ?", count)


def outlined(ws: Workspace, most: int) -> int:
    """How many notes have an outline, counted up to `most`."""
    return int(_column(ws, "SELECT count(*) FROM (SELECT 1 FROM outlines INDEXED BY by_project LIMIT ?)", most)[0])
