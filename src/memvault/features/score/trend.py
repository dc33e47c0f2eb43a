"""Recorded scores: keeping one, and reading them back for the report's trend."""

from __future__ import annotations

from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import timestamp
from memvault.core.writing.transaction import Transaction
from memvault.features.score.score import Score, shown_score
from memvault.records import Record

SCORE_EVENT = "score"
_PROJECTS_KEPT = 50


class Point(Record):
    time: float
    score: float
    health: float | None = None  # None in what the first release recorded.
    projects: dict[str, float] = {}  # The health of the least healthy.


def present_point(ws: Workspace, result: Score) -> Point | None:
    if result.score is None:
        return None
    worst = sorted(result.project_health.items(), key=lambda each: (each[1], each[0]))[:_PROJECTS_KEPT]
    return Point(ws.time, result.score, result.health, dict(worst))


def record_score(ws: Workspace, result: Score) -> None:
    if (point := present_point(ws, result)) is None:
        ws.warn("There is nothing to measure yet, so no score was recorded.")
        return
    parts = {name: [part.passed, part.total] for name, part in result.components.items()}
    with Transaction(ws) as tx:
        data = {"score": point.score, "components": parts, "health": point.health, "projects": point.projects}
        tx.event(SCORE_EVENT, "vault", f"governance score {shown_score(point.score)}", data=data)
        tx.commit()
    result.recorded = not ws.dry_run


def recorded_scores(ws: Workspace) -> list[Point]:
    """Oldest first. A journal may come from anywhere, so each value is checked."""
    points = []
    for event in ws.journal.of_action(SCORE_EVENT, limit=20_000):
        moment, score, given = timestamp(event.ts), _mark(event.data.get("score")), event.data.get("projects")
        if moment is not None and score is not None:
            marks = ((name, _mark(value)) for name, value in given.items()) if isinstance(given, dict) else ()
            projects = {name: mark for name, mark in marks if mark is not None}
            points.append(Point(moment, score, _mark(event.data.get("health")), projects))
    return sorted(points, key=lambda point: (point.time, point.score))


def _mark(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value <= 100 else None
