"""The report's tables by project, by agent and by person."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

from memvault.core.store import layout
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import DAY
from memvault.core.text.names import author_name
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.knowledge.projects import Projects
from memvault.features.score.memory_checks import MemoryCheck
from memvault.features.score.provenance import AuditedNotes, Tally
from memvault.features.score.score import Score
from memvault.features.sessions.todos import open_todos
from memvault.records import Record

MAX_ROWS = 25
BY_HAND = "(typed by hand)"


class Grid(Record):
    """A table of plain text."""

    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    note: str = ""  # What was left out, or why there are no rows.


def shown_points(points: float) -> str:
    return "0" if not points else "< 0.1" if points < 0.05 else f"{points:.1f}"


def ratio(passed: int, total: int) -> str:
    return f"{passed:,} / {total:,}" if total else "–"


def left_out(total: int, shown: int, what: str) -> str:
    return f"The {shown} {what}, of {total:,}." if total > shown else ""


def _tagged(audit: AuditedNotes, group: Callable[[Tally], str]) -> tuple[Counter[str], Counter[str]]:
    """For each group, how many of its facts and decisions are well tagged, and how many it has."""
    passed, total = Counter[str](), Counter[str]()
    for tally in audit.tallies():
        passed[group(tally)] += tally.passed
        total[group(tally)] += tally.total
    return passed, total


def by_project(
    ws: Workspace, score: Score, audit: AuditedNotes, memories: dict[str, MemoryCheck], before: dict[str, float]
) -> Grid:
    """`before` is each project's health as last recorded."""
    projects = Projects(ws)
    owners = {path: layout.owner_of(path) for path in memories}
    owners |= {summary.path: name for name, sessions in projects.sessions.items() for summary in sessions}
    passed, total = _tagged(audit, lambda tally: owners.get(tally.path, ""))
    guesses = Counter(owners.get(guess.path, "") for guess in audit.hypotheses())
    lost: dict[str, float] = defaultdict(float)
    for loss in score.findings:
        lost[owners.get(loss.path, "")] += loss.points
    health = {name: score.project_health.get(name, 100) for name in projects.names()}
    names = sorted(health, key=lambda name: (health[name], -lost[name], -len(projects.sessions.get(name, ())), name))
    rows: list[tuple[str, ...]] = []
    ruling_on = ws.catalog.rulings_index()
    for name in names[:MAX_ROWS]:
        sessions, memory = projects.sessions.get(name, []), ws.layout.project_note(name)
        known = knowledge_of(ws, [memory, *(s.path for s in sessions)], recorded=True, ruling_on=ruling_on)
        expected = any(summary.status == "done" for summary in sessions)
        reflected = memory in memories and memories[memory].reflection_filled
        change = health[name] - before.get(name, health[name])
        cells = (
            name,
            f"{health[name]} ({change:+.0f})" if change else str(health[name]),
            shown_points(lost[name]),
            f"{len(sessions):,}",
            ratio(passed[name], total[name]),
            f"{guesses[name]:,}",
            f"{len(open_todos(known)):,}",
            "yes" if reflected else "missing" if expected else "–",
        )
        rows.append(cells)
    columns = ("Project", "Health", "Points lost", "Sessions", "Well tagged", "Hypotheses", "Open todos", "Reflection")
    note = left_out(len(names), MAX_ROWS, "projects that need most care") if rows else "No projects yet."
    return Grid(columns, rows, note)


def by_agent(ws: Workspace, audit: AuditedNotes) -> Grid:
    opened = Counter(author_name(summary.agent) for summary in ws.catalog.sessions() if summary.agent)
    passed, total = _tagged(audit, lambda tally: tally.author or BY_HAND)
    guesses = Counter(guess.author or BY_HAND for guess in audit.hypotheses())
    writes = Counter({who or BY_HAND: n for who, n in ws.journal.write_counts(ws.time - 30 * DAY).items()})
    names = sorted({*opened, *total, *guesses, *writes}, key=lambda who: (-total[who], -writes[who], who))
    rows: list[tuple[str, ...]] = [
        (who, f"{opened[who]:,}", ratio(passed[who], total[who]), f"{guesses[who]:,}", f"{writes[who]:,}")
        for who in names[:MAX_ROWS]
    ]
    columns = ("Agent", "Sessions opened", "Well tagged", "Hypotheses", "Writes in 30 days")
    return Grid(columns, rows, left_out(len(names), MAX_ROWS, "agents with most facts") if rows else "No agents yet.")


def by_person(audit: AuditedNotes) -> Grid:
    """It has no rows outside a team vault."""
    passed, total = _tagged(audit, lambda tally: tally.person)
    agents: dict[str, set[str]] = defaultdict(set)
    for tally in audit.tallies():
        agents[tally.person].add(tally.author or BY_HAND)
    names = sorted(filter(None, total), key=lambda who: (-total[who], who))
    rows: list[tuple[str, ...]] = [
        (who, ratio(passed[who], total[who]), ", ".join(sorted(agents[who])[:5])) for who in names[:MAX_ROWS]
    ]
    return Grid(("Person", "Well tagged", "Agents"), rows, left_out(len(names), MAX_ROWS, "people with most facts"))
