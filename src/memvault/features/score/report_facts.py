"""The facts of the governance report, cut to a bounded size. Both formats draw on these and on nothing else."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from itertools import islice

from memvault.core.policy.gate import hide_purged
from memvault.core.store import layout
from memvault.core.store.workspace import Workspace
from memvault.core.text.dates import utc_iso, utc_minute
from memvault.core.text.names import shell_word
from memvault.core.text.tokens import one_line, plural
from memvault.features.archive.decay import RankedSession, decay_threshold, rank_sessions
from memvault.features.review.review import vault_health
from memvault.features.score.memory_checks import Links, MemoryCheck, check_memories
from memvault.features.score.provenance import AuditedNotes, Hypothesis
from memvault.features.score.report_tables import (
    MAX_ROWS,
    Grid,
    by_agent,
    by_person,
    by_project,
    left_out,
    ratio,
    shown_points,
)
from memvault.features.score.score import COMPONENTS, QUESTIONS_READ, Loss, Score, shown_score
from memvault.features.score.trend import Point, present_point, recorded_scores
from memvault.features.views.pages import is_shared
from memvault.records import Record

MAX_QUESTIONS = 5
MAX_FINDINGS = 200
MAX_TREND = 60
MAX_LINKED = 16

# A finding's code -> what to do about all such findings, and how.
_ACTIONS = {
    "missing_tag": ("Tag facts and decisions", "Start each with [U], [I], [E] or [D]."),
    "missing_confidence": ("Rate inferences", "End each with (confidence: high), medium or low."),
    "missing_reason": ("Give decisions their reasons", "End each with (because: the reason)."),
    "missing_source": ("Name the sources of external facts", "End each with (source: where it came from)."),
    "archive_due": ("Archive the sessions that are due", "Run: memvault archive"),
    "no_changelog": ("Start a Change Log", "Add a line under ## Change Log in each session."),
    "no_reflection": ("Reflect on finished work", "Run: memvault reflect --all"),
    "empty_reflection": ("Fill in empty Reflections", 'Run: memvault reflect PROJECT --lesson "TEXT"'),
    "no_related": ("Link the project memories", "Run: memvault link"),
    "broken_link": ("Mend broken links", "Correct or remove each link, then run: memvault link"),
    **dict.fromkeys(("stale_row", "orphan_row", "missing_row"), ("Refresh the index", "Run: memvault index")),
}


class Fix(Record):
    title: str
    how: str
    gain: float
    count: int
    first: Loss

    def others(self) -> str:
        return f" and {self.count - 1:,} more" if self.count > 1 else ""


class Doubt(Record):
    """One of `review`'s questions."""

    reason: str
    claims: list[tuple[str, str]]  # Each one's text, and where it is.
    answer: str  # The command that lists its answers.


class LinkMap(Record):
    names: list[str]  # In an order that keeps linked projects together.
    edges: list[tuple[int, int]]
    note: str


class Facts(Record):
    vault: str
    made: str
    score: Score
    change: str  # Against the last recorded score.
    counts: list[tuple[str, int, bool]]  # Label, number, and whether any at all calls for attention.
    health: str  # What the health means, and how it has changed.
    doubts: list[Doubt]
    trend: list[Point]  # It ends with the present score.
    fixes: list[Fix]
    attention: list[tuple[str, str]]  # What costs no points, and still needs someone: what, and what to do.
    projects: Grid
    agents: Grid
    persons: Grid
    threshold: float
    ranking: list[RankedSession]
    links: LinkMap

    def component_rows(self) -> list[tuple[str, str, str, float | None]]:
        """Name, what it counts, passed of total, and that as a share."""
        return [
            (name, COMPONENTS[name], ratio(part.passed, part.total), part.passed / part.total if part.total else None)
            for name, part in self.score.components.items()
        ]

    def trend_grid(self) -> Grid:
        rows = [
            (utc_minute(each.time), shown_score(each.score), "–" if each.health is None else f"{each.health:g}")
            for each in reversed(self.trend)
        ]
        advice = "No earlier score is recorded. Keep one with: memvault score --record"
        return Grid(("Time (UTC)", "Score", "Health"), list(rows), "" if len(rows) > 1 else advice)

    def decay_note(self) -> str:
        faded = sum(ranked.suggest_archive for ranked in self.ranking)
        return (
            f"{plural(len(self.ranking), 'session')} outside the archive, "
            f"with {faded:,} done and under the threshold of {self.threshold:g}."
        )

    def decay_grid(self) -> Grid:
        rows: list[tuple[str, ...]] = [
            (r.session, r.status, f"{r.score:.3f}", f"{r.importance:g}", f"{r.days:.0f}", f"{r.access_count:,}")
            for r in self.ranking[: -MAX_ROWS - 1 : -1]
        ]
        columns = ("Session", "Status", "Retention", "Importance", "Days unused", "Accesses")
        return Grid(columns, rows, left_out(len(self.ranking), MAX_ROWS, "sessions with the lowest retention"))

    def link_grid(self) -> Grid:
        names, edges = self.links.names, self.links.edges
        rows: list[tuple[str, ...]] = [
            (name, ", ".join(names[a + b - n] for a, b in edges if n in (a, b)) or "–") for n, name in enumerate(names)
        ]
        return Grid(("Project", "Linked with"), rows)

    def finding_grid(self) -> Grid:
        findings = self.score.findings
        # Conflicts and unreadable notes cost no points, and must not be crowded out by those that do.
        beside = [loss for loss in findings if not loss.component][: MAX_FINDINGS // 4]
        shown = [loss for loss in findings if loss.component][: MAX_FINDINGS - len(beside)] + beside
        rows: list[tuple[str, ...]] = [
            (f"{f.path}:{f.line}", f.message, f.fix, shown_points(f.points) if f.component else "–") for f in shown
        ]
        cut = f"{len(shown)} of {len(findings):,} findings. All of them: memvault score --json"
        return Grid(("Where", "What", "Fix", "Points"), rows, cut if len(shown) < len(findings) else "")


def percent(share: float) -> int:
    return 100 if share == 1 else min(round(100 * share), 99)


def gather_facts(ws: Workspace, score: Score) -> Facts:
    audit, memories, threshold = AuditedNotes(ws), check_memories(ws), decay_threshold(ws)
    # A team's report is for everyone, and a finding quotes its line.
    private = "A line of a person's own memory needs attention."
    score = score.replace(findings=[f if is_shared(ws, f.path) else f.replace(message=private) for f in score.findings])
    fixes, guesses = _fixes(score), sorted(audit.hypotheses(), key=lambda guess: layout.is_archived(guess.path))
    tiers = Counter(summary.tier for summary in ws.catalog.sessions())
    counts = [
        ("Active sessions", tiers["hot"], False),
        ("Done", tiers["warm"], False),
        ("Archived", tiers["cold"], False),
        ("Hypotheses to verify", len(guesses), False),
        ("Idle sessions", score.idle_sessions, True),
        ("Unsettled conflicts", score.conflicts, True),
    ]
    earlier = [point for point in recorded_scores(ws) if point.time < int(ws.time)]
    last = next((point for point in reversed(earlier) if point.health is not None), None)
    health, doubts = _health(ws, last)
    return Facts(
        vault=os.path.basename(ws.root),
        made=f"{utc_minute(ws.time)} UTC",
        score=score,
        change=_change(score.score, earlier),
        counts=counts,
        health=health,
        doubts=doubts,
        trend=[*_thinned(earlier), *filter(None, [present_point(ws, score)])],
        fixes=fixes,
        attention=_attention(score, [g for g in guesses if is_shared(ws, g.path)])[: max(1, 5 - len(fixes))],
        projects=by_project(ws, score, audit, memories, last.projects if last else {}),
        agents=by_agent(ws, audit),
        persons=by_person(audit),
        threshold=threshold,
        ranking=rank_sessions(ws, threshold),
        links=_link_map(ws, memories),
    )


def _health(ws: Workspace, last: Point | None) -> tuple[str, list[Doubt]]:
    whole = hide_purged(ws, vault_health(ws, QUESTIONS_READ))
    shared = (each for each in whole.questions if all(is_shared(ws, claim.path) for claim in each.claims))
    doubts = [
        Doubt(
            each.reason,
            [(one_line(claim.text, 200), f"{claim.id} in {layout.owner_of(claim.path)}") for claim in each.claims],
            f"memvault review --project {shell_word(each.project)}" if each.project else "memvault review",
        )
        for each in islice(shared, MAX_QUESTIONS)
    ]
    said = (
        f"{plural(whole.total, 'question')}, about {whole.questioned:,} of {plural(whole.standing, 'standing claim')}."
    )
    if not whole.total:
        said = f"No question about {plural(whole.standing, 'standing claim')}."
    step = f" {_step(whole.health, last.health, last.time, 0)}" if last and last.health is not None else ""
    return said + step, doubts


def _change(score: float | None, earlier: list[Point]) -> str:
    if score is None:
        return "There is nothing to measure yet."
    return _step(score, earlier[-1].score, earlier[-1].time, 1) if earlier else "No earlier score to compare with."


def _step(now: float, before: float, moment: float, decimals: int) -> str:
    step = f"{'Up' if now > before else 'Down'} {abs(now - before):.{decimals}f}"
    return f"{step if abs(now - before) >= 0.05 else 'Unchanged'} since {utc_iso(moment)[:10]}."


def _thinned(points: list[Point]) -> list[Point]:
    """At most MAX_TREND real points over the whole span: the last of each equal stretch of time."""
    if len(points) <= MAX_TREND:
        return points
    start, span = points[0].time, points[-1].time - points[0].time + 1
    return list({int((point.time - start) / span * MAX_TREND): point for point in points}.values())


def _fixes(score: Score) -> list[Fix]:
    counted = sum(1 for part in score.components.values() if part.total)
    grouped: dict[tuple[str, str], list[Loss]] = defaultdict(list)
    for loss in score.findings:
        if loss.component:
            grouped[_ACTIONS[loss.code]].append(loss)
    fixes = [
        Fix(*action, 100 / counted * len(lost) / score.components[lost[0].component].total, len(lost), lost[0])
        for action, lost in grouped.items()
    ]
    return sorted(fixes, key=lambda fix: (-fix.gain, fix.title))


def _attention(score: Score, guesses: list[Hypothesis]) -> list[tuple[str, str]]:
    found = [(loss.message, f"{loss.path}:{loss.line}. {loss.fix}") for loss in score.findings if not loss.component]
    return found[:2] + [(f"Hypothesis to verify: {one_line(h.text, 100)}", f"{h.path}:{h.line}") for h in guesses[:2]]


def _link_map(ws: Workspace, memories: dict[str, MemoryCheck]) -> LinkMap:
    links = Links(ws)
    near: dict[str, set[str]] = {path: set() for path in memories}
    for path, check in memories.items():
        for target, _ in check.links:
            if (other := links.follow(target, path)) and other in near and other != path:
                near[path].add(other)
                near[other].add(path)
    # Each next project is the one most linked to those chosen, so that neighbours stand together.
    order: dict[str, int] = {}
    pull: Counter[str] = Counter()
    while len(order) < min(MAX_LINKED, len(near)):
        path = min(near.keys() - order.keys(), key=lambda path: (-pull[path], -len(near[path]), path))
        order[path] = len(order)
        pull.update(near[path])
    edges = sorted((n, order[other]) for path, n in order.items() for other in near[path] if order.get(other, -1) > n)
    alone = sum(not others for others in near.values())
    note = (
        f"{plural(sum(map(len, near.values())) // 2, 'link')} among {plural(len(near), 'project')}; {alone:,} unlinked."
    )
    if len(near) > len(order):
        note += f" Shown: the {len(order)} around the best linked."
    return LinkMap([layout.owner_of(path) for path in order], edges, note if near else "No project memories yet.")
