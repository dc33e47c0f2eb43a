"""The governance score: six components, and for each lost point its file, its line and its fix."""

from __future__ import annotations

from memvault.core.merge.copies import certain_original
from memvault.core.store import layout
from memvault.core.text.names import shell_word
from memvault.features.archive.decay import due_sessions
from memvault.features.knowledge.projects import Projects
from memvault.features.review.review import vault_health, with_checkout
from memvault.features.score.index_rows import check_index
from memvault.features.score.memory_checks import Links, MemoryCheck, check_memories
from memvault.features.score.provenance import AuditedNotes
from memvault.features.sessions.lifecycle import idle_sessions
from memvault.records import Finding, Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

    # How many things a component measures, and one finding for each that fails.
    Measured = tuple[int, list[Finding]]

QUESTIONS_READ = 20  # The report asks for as many, and so finds them cached.
COMPONENTS = {
    "provenance": "facts and decisions that are well tagged",
    "archive": "sessions archived, of those archived or due",
    "changelog": "sessions with a Change Log entry",
    "reflection": "projects with a Reflection, of those with a done session",
    "index": "index rows that are right",
    "linking": "project memories whose related links all resolve",
}


class Component(Record):
    passed: int
    total: int


class Loss(Finding):
    """A finding, and what mending it would add to the score."""

    component: str = ""  # Empty if the finding is beside the score.
    points: float = 0.0


class Score(Result):
    score: float | None  # None: there is nothing to measure.
    components: dict[str, Component]
    findings: list[Loss]  # The largest loss first.
    idle_sessions: int
    conflicts: int  # Concurrent edits that need a person, and conflict copies that need a `sync`.
    out: str | None = None
    recorded: bool = False
    health: int = 100  # The share of standing claims that `review` has no question about.
    project_health: dict[str, int] = {}
    questions: int = 0


def overall(components: dict[str, Component]) -> float | None:
    shares = [part.passed / part.total for part in components.values() if part.total]
    if not shares:
        return None
    # Rounding must not turn a vault with a fault into a perfect one.
    return min(round(100 * sum(shares) / len(shares), 2), 100.0 if min(shares) == 1 else 99.99)


def shown_score(score: float) -> str:
    return f"{min(score, 99.9) if score < 100 else score:.1f}".removesuffix(".0")


def measure(ws: Workspace, *, recorded: bool = True) -> Score:
    unread = ws.catalog.findings()
    audit, memories = AuditedNotes(ws), check_memories(ws)
    measured: dict[str, Measured] = {
        "provenance": (audit.total(), audit.faults()),
        "archive": _archive(ws),
        "changelog": _changelog(ws),
        "reflection": _reflection(ws, memories),
        "index": _index(ws),
        "linking": _linking(ws, memories),
    }
    components = {name: Component(total - len(faults), total) for name, (total, faults) in measured.items()}
    counted = sum(1 for part in components.values() if part.total)
    losses = [
        _loss(fault, name, round(100 / counted / total, 4))
        for name, (total, faults) in measured.items()
        for fault in faults
    ]
    losses.sort(key=lambda loss: -loss.points)
    idle, conflicts = _idle(ws), _conflicts(ws)
    beside = [_loss(finding, "", 0.0) for finding in (*conflicts, *unread, *idle)]
    result = Score(overall(components), components, losses + beside, len(idle), len(conflicts))
    whole = vault_health(ws, QUESTIONS_READ)
    whole = whole if recorded else with_checkout(ws, whole)
    projects = {name: each.health for name, each in whole.projects.items()}
    return result.replace(health=whole.health, project_health=projects, questions=whole.total)


def _loss(found: Finding, component: str, points: float) -> Loss:
    return Loss(found.path, found.line, found.code, found.message, found.fix, component, points)


def _archive(ws: Workspace) -> Measured:
    due = [
        Finding(s.path, s.status_line, "archive_due", f"{s.name} is due for archiving.", "Run: memvault archive")
        for s in due_sessions(ws)
    ]
    return sum(layout.is_archived(summary.path) for summary in ws.catalog.sessions()) + len(due), due


def _index(ws: Workspace) -> Measured:
    total, faults = ws.catalog.memoized("index check", ws.catalog.files("session", "view"), lambda: check_index(ws))
    return total, [Finding(**fields) for fields in faults]


def _changelog(ws: Workspace) -> Measured:
    sessions = ws.catalog.sessions()
    fix = "Add a line under ## Change Log that says what changed. Any memvault write to the session adds one."
    return len(sessions), [
        Finding(s.path, s.changelog_line, "no_changelog", f"{s.name} has no Change Log entry.", fix)
        for s in sessions
        if not s.has_changelog
    ]


def _reflection(ws: Workspace, memories: dict[str, MemoryCheck]) -> Measured:
    projects = Projects(ws)
    names, faults = projects.with_done_session(), []
    for name in names:
        path = ws.layout.project_note(name)
        check = memories.get(path)
        if check and check.reflection_filled:
            continue
        fix = f"Run: memvault reflect {shell_word(name)}"
        if check and check.reflection_line:
            message = f"The Reflection of {name} is an empty skeleton."
            faults.append(Finding(path, check.reflection_line, "empty_reflection", message, f'{fix} --lesson "TEXT"'))
        else:
            # A project with no memory yet has only its session to point at.
            path = path if check else next(s.path for s in projects.sessions[name] if s.status == "done")
            faults.append(Finding(path, 1, "no_reflection", f"{name} has a done session and no Reflection.", fix))
    return len(names), faults


def _linking(ws: Workspace, memories: dict[str, MemoryCheck]) -> Measured:
    if len(memories) < 2:
        return 0, []
    links, faults = Links(ws), []
    for path, check in memories.items():
        if not check.related_line:
            message = f"{layout.owner_of(path)} has no Related Memories section."
            faults.append(Finding(path, 1, "no_related", message, "Run: memvault link"))
        elif broken := [(target, line) for target, line in check.links if not links.follow(target, path)]:
            message = f"No note answers to {', '.join(f'[[{target}]]' for target, _ in broken[:5])}."
            fix = "Correct or remove the link. If it was generated, run: memvault link"
            faults.append(Finding(path, broken[0][1], "broken_link", message, fix))
    return len(memories), faults


def _idle(ws: Workspace) -> list[Finding]:
    return [
        Finding(
            s.path, s.status_line, "idle_session", f"{s.name} is active, and unused for {days:.0f} days.",
            f"Pick it up, or run: memvault close {shell_word(s.name)}",
        )
        for s, days in idle_sessions(ws, ws.settings.number("idle_days", 14))
    ]  # fmt: skip


def _conflicts(ws: Workspace) -> list[Finding]:
    found = [
        Finding(
            summary.path, line, "concurrent_edit", f"Concurrent edits left several versions of {item_id}.",
            f"Run: memvault resolve {item_id} --keep N",
        )
        for summary in ws.catalog.summaries()
        for item_id, line in summary.flagged
    ]  # fmt: skip
    for path in sorted(ws.catalog.files("note")):
        folder, _, name = path.rpartition("/")
        if (original := certain_original(name)) and ws.layout.is_managed(f"{folder}/{original}"):
            found.append(Finding(path, 1, "conflict_copy", "A conflict copy is not merged yet.", "Run: memvault sync"))
    return found
