"""One score for each likely note, from its words, its best passage, its date and, at level 2, its meaning."""

from __future__ import annotations

from memvault.errors import MemvaultError
from memvault.features.search import lexical
from memvault.features.search.index import totals
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from memvault.core.store.workspace import Workspace
    from memvault.core.text.periods import Period
    from memvault.features.search.filters import Scope
    from memvault.features.search.lexical import Candidate
    from memvault.features.search.question import Question

    # Note -> its similarity to the question, and the passage that is most alike.
    Likeness = dict[int, tuple[float, int]]

POOL = 40  # How many notes are scored closely, beyond the number asked for.
PASSAGE_SHARE = 0.6  # The rest is the whole note's.
DATE_BONUS = 0.5
DAYS_TO_REPORT = 7  # What happened on a day is often written down in the week after it.
LITERAL_BONUS = 0.5
PHRASE_BONUS = 2.0
NAME_BONUS = 1.0  # For the note whose name or title is the query.
MEANING_WEIGHT = 0.3
SUPERSEDED_SHARE = 0.5


class Match(Record):
    """A passage of a note, by number. None stands for the note as a whole."""

    note: int
    passage: int | None
    score: float
    correction: tuple[int, int] | None = None  # The note and passage of the item that supersedes this one.


def rank(
    ws: Workspace, db: Connection, question: Question, scope: Scope, limit: int, likeness: Likeness
) -> list[Match]:
    """The best passage of each note, best first. A superseded item comes with its correction above it."""
    terms = lexical.weigh(db, question)
    notes = lexical.likely_notes(db, question, terms, scope, limit + POOL)
    if not question.strict:
        notes.update(sorted(likeness, key=likeness.__getitem__, reverse=True)[: limit + POOL])
    candidates = sorted(lexical.load(db, notes), key=lambda each: (-each.time, each.path))
    lexical.score(candidates, terms, totals(db)[1])
    top_whole = max((each.whole for each in candidates), default=0) or 1
    top_near = max((near for each in candidates for near in each.near.values()), default=0) or 1
    # Word scores are relative to this vault's best. Scaled by how much of the question that one holds, they can
    # be compared between vaults, and leave more to meaning when the words match poorly.
    answered = (1 + max((each.words for each in candidates), default=0)) / (1 + len(terms))
    alike = [similarity for similarity, _ in likeness.values()] or [0.0]
    least, spread = min(alike), max(alike) - min(alike)
    matches = []
    for candidate in candidates:
        bonus, exact = _exactness(ws, candidate, question)
        if question.strict and not all(map(candidate.holds, question.phrases)):
            continue
        base = (1 - PASSAGE_SHARE) * candidate.whole / top_whole + bonus + _timeliness(candidate.day, question.periods)
        passages: dict[int | None, float] = {n: PASSAGE_SHARE * near / top_near for n, near in candidate.near.items()}
        if candidate.note in likeness:
            similarity, passage = likeness[candidate.note]
            base += MEANING_WEIGHT / answered * ((similarity - least) / spread if spread else 1)
            passages = passages or {passage: 0.0}
        matches += _best_passages(db, candidate, scope, base, passages, exact)
    matches = [each.replace(score=each.score * answered) for each in matches if each.score > 0]
    return _with_corrections(sorted(matches, key=lambda each: -each.score))[:limit]


def latest(db: Connection, scope: Scope, limit: int) -> list[Match]:
    """With no question: the newest notes that pass the filters, or their items if a tag is asked for."""
    passage, source = (
        ("passage", f"JOIN items ON note = notes.id AND {scope.item_where}") if scope.tag else ("NULL", "")
    )
    rows = db.execute(
        f"SELECT notes.id, {passage} FROM notes {source} WHERE {scope.where} ORDER BY time DESC, path, 2 LIMIT {limit}",
        scope.values,
    ).fetchall()
    matches = [Match(note, n, 0.0, _corrections(db, note).get(n)) for note, n in rows]
    return sorted(matches, key=lambda each: each.correction is not None)


def _timeliness(day: int | None, periods: list[Period]) -> float:
    if day is None:
        return 0.0
    late = [max(0, day - period.last) for period in periods if day >= period.first]
    return DATE_BONUS * max(0.0, 1 - min(late) / (DAYS_TO_REPORT + 1)) if late else 0.0


def _exactness(ws: Workspace, candidate: Candidate, question: Question) -> tuple[float, set[int]]:
    """The bonus for quoted phrases and for text that is there as typed, and the passages that earn it."""
    bonus = PHRASE_BONUS if question.phrases and all(map(candidate.holds, question.phrases)) else 0.0
    bonus += NAME_BONUS * candidate.is_named(question.terms)
    held = {text: phrase for text, phrase in question.literals.items() if candidate.holds(phrase)}
    if not held:
        return bonus, set()
    # The index keeps no punctuation or capitals, so for those the note itself is read.
    marked = [text for text in held if text.isupper() or not text.replace(" ", "").isalnum()]
    try:
        source = f"{candidate.path}\n{ws.read_text(candidate.path) or ''}" if marked else ""
    except MemvaultError:
        source = ""
    lower = source.lower()
    typed = len(held) - sum(text not in source if text.isupper() else text.lower() not in lower for text in marked)
    bonus += LITERAL_BONUS * (len(held) / 2 + typed) / len(question.literals)
    return bonus, {passage for phrase in held.values() for passage in candidate.passages_with(phrase)}


def _best_passages(
    db: Connection, candidate: Candidate, scope: Scope, base: float, scores: dict[int | None, float], exact: set[int]
) -> list[Match]:
    """The note's best current passage, and its best superseded one if that answers as well."""
    if scope.tag or scope.agent:
        allowed = _allowed(db, candidate.note, scope, list(scores))
        if scores and not allowed:
            return []
        scores = {n: scores.get(n, 0.0) for n in allowed}
    if not scores:
        return [Match(candidate.note, None, base)]
    own = candidate.own
    order = sorted(scores, key=lambda n: (n not in exact, -own.get(n or 0, 0.0), -scores[n], n))
    corrections = _corrections(db, candidate.note)
    best = max(scores.values())
    current = next((n for n in order if n not in corrections), -1)
    outdated = next((n for n in order if n in corrections), -1)
    if current == order[0] and (outdated == -1 or own.get(outdated or 0, 0.0) < own.get(current or 0, 0.0)):
        return [Match(candidate.note, current, base + best)]
    found = [Match(candidate.note, outdated, base + best, corrections[outdated])]
    if current != -1 and (candidate.note, current) != corrections[outdated]:
        found.insert(0, Match(candidate.note, current, base + scores[current]))
    return found


def _allowed(db: Connection, note: int, scope: Scope, passages: list[int | None]) -> list[int | None]:
    """Those of the passages that have the tag and the author asked for."""
    query = f"SELECT passage, {scope.item_where} FROM items JOIN notes ON notes.id = note WHERE note = :note"
    passes = dict(db.execute(query, {**scope.values, "note": note}))
    if not passages:  # Only the note's name or date matched.
        return [passage for passage, passed in passes.items() if passed][:1]
    prose = not scope.tag and db.execute("SELECT agent FROM notes WHERE id = ?", (note,)).fetchone()[0] == scope.agent
    return [passage for passage in passages if passes.get(passage, prose)]


def _corrections(db: Connection, note: int) -> dict[int | None, tuple[int, int]]:
    """Each superseded passage of the note -> the last in its chain of corrections."""
    correcting = """SELECT new.note, new.passage, new.id FROM items AS new JOIN notes ON notes.id = new.note
        WHERE new.supersedes = ? AND NOT EXISTS (SELECT 1 FROM notes AS twin WHERE twin.path = notes.original)
        ORDER BY notes.time DESC, notes.path, new.passage DESC"""
    superseded = """SELECT passage, id FROM items AS old
        WHERE note = ? AND EXISTS (SELECT 1 FROM items WHERE supersedes = old.id)"""
    found = {}
    for passage, item_id in db.execute(superseded, (note,)).fetchall():
        seen = {item_id}
        while (row := db.execute(correcting, (item_id,)).fetchone()) and (item_id := row[2]) not in seen:
            seen.add(item_id)
            found[passage] = row[:2]
    return found


def _with_corrections(matches: list[Match]) -> list[Match]:
    """A correction takes the rank that the item it supersedes has earned, whatever its own words."""
    placed: dict[tuple[int, int | None], Match] = {}
    for match in matches:
        if match.correction:
            placed.setdefault(match.correction, Match(*match.correction, match.score))
            match = match.replace(score=match.score * SUPERSEDED_SHARE)
        placed.setdefault((match.note, match.passage), match)
    return sorted(placed.values(), key=lambda each: -each.score)
