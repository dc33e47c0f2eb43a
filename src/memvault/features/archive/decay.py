"""Decay: how much of a session or episode is still worth keeping at hand, and which sessions are due."""

from __future__ import annotations

from math import exp, inf, log1p

from memvault.core.store import layout
from memvault.core.store.summaries import Summary
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import DAY, timestamp
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.features.sessions.lifecycle import last_used
from memvault.records import Finding, Record, Result

RATE = 0.06
USE_WEIGHT = 0.25
DEFAULT_IMPORTANCE = 0.5


class Retention(Record):
    """`score` is importance × recency × use."""

    score: float
    importance: float
    days: float  # Since the last access.
    recency: float
    access_count: int
    use: float


class RankedSession(Retention):
    session: str
    path: str
    status: str
    suggest_archive: bool  # Done, and under the threshold.


class RankedEpisode(Retention):
    id: str
    path: str
    title: str


class Decay(Result):
    threshold: float
    ranking: list[RankedSession]  # The best kept first. Archived sessions are left out.
    episodes: list[RankedEpisode]
    findings: list[Finding]
    archived: list[str] = []


def recency(importance: float, days: float) -> float:
    return exp(-RATE * (1 - importance) * days)


def use(access_count: int) -> float:
    return 1 + USE_WEIGHT * log1p(access_count)


def retention(importance: float, days: float, access_count: int) -> float:
    return importance * recency(importance, days) * use(access_count)


def decay_threshold(ws: Workspace) -> float:
    return ws.settings.number("decay_threshold", 0.2)


def require_amount(name: str, value: float | None) -> None:
    if value is not None and not 0 <= value < 1e12:
        raise MemvaultError("usage", f"{name} is {value!r}.", "Give a number of zero or more.")


def usage(ws: Workspace, summary: Summary, accesses: dict[str, tuple[float, int]]) -> tuple[float, int]:
    """The days since a session's last access, and its access count. Another device's clock may run ahead."""
    latest, count = last_used(summary, accesses)
    return max(0.0, (ws.time - (latest or 0)) / DAY), count


class ArchiveRule:
    """Chooses the done sessions that are unused for `days` and whose retention is under `threshold`."""

    def __init__(self, ws: Workspace, days: float, threshold: float) -> None:
        self._ws, self._days, self._threshold = ws, days, threshold
        self._accesses = ws.journal.accesses()

    def chooses(self, summary: Summary) -> bool:
        if summary.status != "done" or not summary.dates_clear or layout.is_archived(summary.path):
            return False
        days, count = usage(self._ws, summary, self._accesses)
        return days >= self._days and retention(summary.importance, days, count) < self._threshold

    def reason(self, summary: Summary) -> str:
        days, count = usage(self._ws, summary, self._accesses)
        kept = retention(summary.importance, days, count)
        return f"done, unused for {plural(int(days), 'day')}, retention {kept:.2f}"


def due_rule(ws: Workspace, days: float | None = None) -> ArchiveRule:
    """`days` is a plain cutoff. Without it, a session must be past `archive_days` and under the threshold."""
    require_amount("The number of days", days)
    if days is not None:
        return ArchiveRule(ws, days, inf)
    return ArchiveRule(ws, ws.settings.number("archive_days", 30), decay_threshold(ws))


def due_sessions(ws: Workspace) -> list[Summary]:
    """The done sessions that `archive` would move."""
    return list(filter(due_rule(ws).chooses, ws.catalog.sessions()))


def _factors(importance: float, days: float, count: int) -> tuple[float, float, float, float, int, float]:
    fresh, used = recency(importance, days), use(count)
    return round(importance * fresh * used, 6), importance, round(days, 2), round(fresh, 6), count, round(used, 6)


def rank_sessions(ws: Workspace, threshold: float) -> list[RankedSession]:
    accesses = ws.journal.accesses()
    ranking = []
    for summary in ws.catalog.sessions():
        if summary.dates_clear and not layout.is_archived(summary.path):
            days, count = usage(ws, summary, accesses)
            faded = summary.status == "done" and retention(summary.importance, days, count) < threshold
            factors = _factors(summary.importance, days, count)
            ranking.append(RankedSession(*factors, summary.name, summary.path, summary.status, faded))
    return sorted(ranking, key=lambda ranked: (-ranked.score, ranked.session))


def rank_episodes(ws: Workspace) -> list[RankedEpisode]:
    if not ws.catalog.files("episode"):
        return []
    from memvault.features.shelf.episodes import list_episodes

    accesses = ws.journal.accesses()
    ranking = []
    for episode in list_episodes(ws):
        recalled, count = accesses.get(episode.path, (None, 0))
        if times := [moment for moment in (timestamp(episode.date), recalled) if moment is not None]:
            factors = _factors(DEFAULT_IMPORTANCE, max(0.0, (ws.time - max(times)) / DAY), count)
            ranking.append(RankedEpisode(*factors, episode.id, episode.path, episode.title))
    return sorted(ranking, key=lambda ranked: (-ranked.score, ranked.id))


def decay(ws: Workspace, threshold: float | None) -> Decay:
    require_amount("The threshold", threshold)
    threshold = decay_threshold(ws) if threshold is None else threshold
    findings = ws.catalog.findings()
    return Decay(threshold, rank_sessions(ws, threshold), rank_episodes(ws), findings)
