"""The facts of the governance report, cut to a bounded size. Both formats draw on these and on nothing else."""

from __future__ import annotations

import os
from collections import Counter, defaultdict

from memvault.core.store import layout
from memvault.core.text.dates import DAY, utc_iso, utc_minute
from memvault.core.text.names import author_name
from memvault.core.text.tokens import one_line, plural
from memvault.features.archive.decay import RankedSession, decay_threshold, rank_sessions
from memvault.features.knowledge.projects import Projects
from memvault.features.score.memory_checks import Links, MemoryCheck, check_memories
from memvault.features.score.provenance import AuditedNotes, Hypothesis
from memvault.features.score.score import COMPONENTS, Loss, Score, recorded_scores, shown_score
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

MAX_ROWS = 25
MAX_FINDINGS = 200
MAX_TREND = 60
MAX_LINKED = 16
BY_HAND = "(typed by hand)"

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


class Grid(Record):
    """A table of plain text."""

    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    note: str = ""  # What was left out, or why there are no rows.


class Fix(Record):
    title: str
    how: str
    gain: float
    count: int
    first: Loss

    def others(self) -> str:
        return f" and {self.count - 1:,} more" if self.count > 1 else ""


class LinkMap(Record):
    names: list[str]  # In an order that keeps linked projects together.
    edges: list[tuple[int, int]]
    note: str


class Facts(Record):
    vault: str
    made: str
    now: float
    score: Score
    change: str  # Against the last recorded score.
    counts: list[tuple[str, int, bool]]  # Label, number, and whether any at all calls for attention.
    trend: list[tuple[float, float]]  # It ends with the present score.
    fixes: list[Fix]
    attention: list[tuple[str, str]]  # What costs no points, and still needs someone: what, and what to do.
    projects: Grid
    agents: Grid
    threshold: float
    ranking: list[RankedSession]
    links: LinkMap

    def component_rows(self) -> list[tuple[str, str, str, float | None]]:
        """Name, what it counts, passed of total, and that as a share."""
        return [
            (name, COMPONENTS[name], _ratio(part.passed, part.total), part.passed / part.total if part.total else None)
            for name, part in self.score.components.items()
        ]

    def trend_grid(self) -> Grid:
        rows = [(utc_minute(moment), shown_score(value)) for moment, value in reversed(self.trend)]
        advice = "No earlier score is recorded. Keep one with: memvault score --record"
        return Grid(("Time (UTC)", "Score"), list(rows), "" if len(rows) > 1 else advice)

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
        return Grid(columns, rows, _left_out(len(self.ranking), MAX_ROWS, "sessions with the lowest retention"))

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


def shown_points(points: float) -> str:
    return "0" if not points else "< 0.1" if points < 0.05 else f"{points:.1f}"


def percent(share: float) -> int:
    return 100 if share == 1 else min(round(100 * share), 99)


def _ratio(passed: int, total: int) -> str:
    return f"{passed:,} / {total:,}" if total else "–"


def _left_out(total: int, shown: int, what: str) -> str:
    return f"The {shown} {what}, of {total:,}." if total > shown else ""


def gather_facts(ws: Workspace, score: Score) -> Facts:
    audit, memories, threshold = AuditedNotes(ws), check_memories(ws), decay_threshold(ws)
    fixes, guesses = _fixes(score), sorted(audit.hypotheses(), key=lambda guess: layout.is_archived(guess.path))
    tiers = Counter(summary.tier for summary in ws.catalog.sessions())
    counts = [
        ("Active sessions", tiers["hot"], False), ("Done", tiers["warm"], False), ("Archived", tiers["cold"], False),
        ("Hypotheses to verify", len(guesses), False),
        ("Idle sessions", score.idle_sessions, True), ("Unsettled conflicts", score.conflicts, True),
    ]  # fmt: skip
    earlier = [point for point in recorded_scores(ws) if point[0] < int(ws.time)]
    return Facts(
        os.path.basename(ws.root), f"{utc_minute(ws.time)} UTC", ws.time, score, _change(score.score, earlier), counts,
        _thinned(earlier) + ([] if score.score is None else [(ws.time, score.score)]), fixes,
        _attention(score, guesses)[: max(1, 5 - len(fixes))],
        _by_project(ws, score, audit, memories), _by_agent(ws, audit), threshold, rank_sessions(ws, threshold),
        _link_map(ws, memories),
    )  # fmt: skip


def _change(score: float | None, earlier: list[tuple[float, float]]) -> str:
    if score is None:
        return "There is nothing to measure yet."
    if not earlier:
        return "No earlier score to compare with."
    moment, before = earlier[-1]
    step = f"{'Up' if score > before else 'Down'} {abs(score - before):.1f}"
    return f"{step if abs(score - before) >= 0.05 else 'Unchanged'} since {utc_iso(moment)[:10]}."


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """At most MAX_TREND real points over the whole span: the last of each equal stretch of time."""
    if len(points) <= MAX_TREND:
        return points
    start, span = points[0][0], points[-1][0] - points[0][0] + 1
    return list({int((moment - start) / span * MAX_TREND): (moment, value) for moment, value in points}.values())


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


def _by_project(ws: Workspace, score: Score, audit: AuditedNotes, memories: dict[str, MemoryCheck]) -> Grid:
    projects = Projects(ws)
    owners = {path: layout.owner_of(path) for path in memories}
    owners |= {summary.path: name for name, sessions in projects.sessions.items() for summary in sessions}
    passed: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for tally in audit.tallies():
        passed[owners.get(tally.path, "")] += tally.passed
        total[owners.get(tally.path, "")] += tally.total
    guesses = Counter(owners.get(guess.path, "") for guess in audit.hypotheses())
    lost: dict[str, float] = defaultdict(float)
    for loss in score.findings:
        lost[owners.get(loss.path, "")] += loss.points
    names = sorted(projects.names(), key=lambda name: (-lost[name], -len(projects.sessions.get(name, ())), name))
    rows: list[tuple[str, ...]] = []
    for name in names[:MAX_ROWS]:
        sessions, check = projects.sessions.get(name, []), memories.get(ws.layout.project_note(name))
        expected = any(summary.status == "done" for summary in sessions)
        rows.append((
            name, shown_points(lost[name]), f"{len(sessions):,}", _ratio(passed[name], total[name]),
            f"{guesses[name]:,}", f"{sum(s.open_todos for s in sessions if s.tier != 'cold'):,}",
            "yes" if check and check.reflection_filled else "missing" if expected else "–",
        ))  # fmt: skip
    columns = ("Project", "Points lost", "Sessions", "Well tagged", "Hypotheses", "Open todos", "Reflection")
    return Grid(
        columns, rows, _left_out(len(names), MAX_ROWS, "projects that lose most") if rows else "No projects yet."
    )


def _by_agent(ws: Workspace, audit: AuditedNotes) -> Grid:
    opened = Counter(author_name(summary.agent) for summary in ws.catalog.sessions() if summary.agent)
    passed: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for tally in audit.tallies():
        passed[tally.author or BY_HAND] += tally.passed
        total[tally.author or BY_HAND] += tally.total
    guesses = Counter(guess.author or BY_HAND for guess in audit.hypotheses())
    writes = Counter({who or BY_HAND: n for who, n in ws.journal.write_counts(ws.time - 30 * DAY).items()})
    names = sorted({*opened, *total, *guesses, *writes}, key=lambda who: (-total[who], -writes[who], who))
    rows: list[tuple[str, ...]] = [
        (who, f"{opened[who]:,}", _ratio(passed[who], total[who]), f"{guesses[who]:,}", f"{writes[who]:,}")
        for who in names[:MAX_ROWS]
    ]
    columns = ("Agent", "Sessions opened", "Well tagged", "Hypotheses", "Writes in 30 days")
    return Grid(columns, rows, _left_out(len(names), MAX_ROWS, "agents with most facts") if rows else "No agents yet.")


def _link_map(ws: Workspace, memories: dict[str, MemoryCheck]) -> LinkMap:
    links = Links(ws)
    near: dict[str, set[str]] = {path: set() for path in memories}
    for path, check in memories.items():
        for target, _ in check.links:
            if (other := links.resolve(target, path)) and other in near and other != path:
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
