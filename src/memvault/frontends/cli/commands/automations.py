"""`index`, `archive`, `restore`, `provenance`, `reflect`, `decay` and `score`, and their scripts."""

from __future__ import annotations

import os

from memvault.core.text.tokens import one_line, plural
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import SESSION, Call, Reply, amount, arg, command, text
from memvault.frontends.cli.output import Table, finding_lines, rest_line, runnable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from memvault.features.archive.decay import Decay, Retention
    from memvault.features.reflection.reflect import Reflected, ReflectedAll
    from memvault.features.score.provenance import Audit
    from memvault.features.score.score import Score
    from memvault.features.views.index import Index
    from memvault.records import Finding

_SHOWN_FINDINGS = 20


def _some_findings(findings: Sequence[Finding]) -> list[str]:
    more = rest_line(len(findings), _SHOWN_FINDINGS)
    return ["", *finding_lines(findings[:_SHOWN_FINDINGS]), *more] if findings else []


def _archived_line(call: Call, archived: list[str]) -> str:
    if not archived:
        return "Nothing to archive."
    verb = "Would archive" if call.args.dry_run else "Archived"
    return runnable(f"{verb} {plural(len(archived), 'session')}. `memvault restore SESSION` brings one back.")


@command(arg("--notify", action="store_true", help="also log an index event"), examples=("memvault index",))
def run_index(call: Call) -> Reply:
    """Refresh the views, and list the sessions: HOT (active), WARM (done) and COLD (archived)."""
    index = call.vault.index(call.args.notify)
    return Reply(index, _index_lines(index))


def _index_lines(index: Index) -> Iterator[str | Table]:
    rows = [
        (s.tier.upper(), s.session, s.status, (s.updated or "?")[:10], s.project, one_line(s.topic, 50))
        for s in index.sessions
    ]
    if rows:
        yield Table(("Tier", "Session", "Status", "Updated", "Project", "Topic"), rows)
        yield ", ".join(f"{sum(s.tier == t for s in index.sessions):,} {t}" for t in ("hot", "warm", "cold")) + "."
    else:
        yield runnable("There are no sessions yet. Start one: memvault open SESSION")
    yield from _some_findings(index.findings)


@command(
    arg("--days", metavar="N", type=amount, help="a plain cutoff: every done session unused for this long"),
    examples=("memvault archive --dry-run", "memvault archive --days 90 --yes"),
)
def run_archive(call: Call) -> Reply:
    """Move due sessions to context/_archive/ (a batch). Nothing is deleted or overwritten.

    A done session is due once it is unused for `archive_days` (30) and its retention is under
    `decay_threshold` (0.2), so important and much-used sessions stay longer.
    """
    result = call.vault.archive(call.args.days)
    return Reply(result, [_archived_line(call, result.archived), *_some_findings(result.findings)])


@command(SESSION, examples=("memvault restore auth",))
def run_restore(call: Call) -> Reply:
    """Bring a session back from the archive. It stays done; `open` makes it active."""
    result = call.vault.restore(call.args.session)
    done = f"Restored {result.session} to {result.path}."
    return Reply(result, [done if result.restored else f"{result.session} is not in the archive."])


@command(examples=("memvault provenance",))
def run_provenance(call: Call) -> Reply:
    """Find facts and decisions that lack a tag, confidence, source or reason, and list the hypotheses.

    Exits 1 if an item is ill-tagged. A hypothesis is no fault.
    """
    audit = call.vault.provenance()
    faults = audit.total - audit.passed
    return Reply(audit, _audit_lines(audit), f"{plural(faults, 'ill-tagged item')}." if faults else "")


def _audit_lines(audit: Audit) -> Iterator[str]:
    yield from finding_lines(audit.findings)
    if audit.hypotheses:
        yield "\nHypotheses to verify:" if audit.findings else "Hypotheses to verify:"
        yield from (f"  {h.path}:{h.line}: {h.text}  ^{h.id}" for h in audit.hypotheses)
        yield ""
    yield f"{audit.passed:,} of {audit.total:,} facts and decisions are well tagged."


_REFLECT_ARGUMENTS = (
    arg("--pattern", metavar="TEXT", type=text, action="append", help="add what keeps happening (repeatable)"),
    arg("--lesson", metavar="TEXT", type=text, action="append", help="add what to do differently (repeatable)"),
    arg("--hint", metavar="TEXT", type=text, action="append", help="add advice for the next agent (repeatable)"),
    arg("--confidence", metavar="C", help="of the lines that you add: high, medium (default) or low"),
    arg("--out", metavar="FILE", help="write the Reflection to this file, not to the project's MEMORY.md"),
)


def _own_lines(call: Call) -> dict[str, Any]:
    given = {"patterns": call.args.pattern, "lessons": call.args.lesson, "hints": call.args.hint}
    return {name: value for name, value in (*given.items(), ("confidence", call.args.confidence)) if value}


def _require_no_own_lines(call: Call) -> None:
    if _own_lines(call):
        raise MemvaultError(
            "usage", "A pattern, lesson or hint belongs to one project in a vault.", "Name that project alone."
        )


@command(
    arg("project", metavar="PROJECT", nargs="?"),
    arg("--all", action="store_true", help="instead, every project that has a done session (a batch)"),
    *_REFLECT_ARGUMENTS,
    examples=("memvault reflect shop", 'memvault reflect shop --lesson "Rehearse a migration on a copy first"'),
)
def run_reflect(call: Call) -> Reply:
    """Write a project's Reflection from its sessions and logs. A rerun keeps whatever someone wrote."""
    args = call.args
    if args.all == (args.project is not None):
        raise MemvaultError("usage", "reflect takes one project, or --all.", "See `memvault reflect --help`.")
    if args.all:
        _require_no_own_lines(call)
        return _reflected_all(call.vault.reflect_all(out=args.out))
    return _reflected(call.vault.reflect(args.project, out=args.out, **_own_lines(call)))


@command(
    arg("--work", metavar="DIR", required=True, help="a project's folder, the folder of all projects, or any logs"),
    *_REFLECT_ARGUMENTS,
    examples=("reflect.py --work ~/memory/memory/work/shop", "reflect.py --work ./logs --out reflection.md"),
)
def run_reflect_script(call: Call) -> Reply:
    """Write the Reflection for a folder of logs. Outside a vault it is printed, or written to --out."""
    from memvault.core.store.layout import detect_layout, nearest_root

    args = call.args
    named = os.path.abspath(os.path.expanduser(args.work))
    # Within a vault the path is taken as it was named, so that a symbolic link there is refused, not followed.
    folder = named if nearest_root(named) else os.path.realpath(named)
    root = nearest_root(folder)
    if root is None or (found := detect_layout(root)) is None:
        from memvault.features.reflection.loose_logs import reflect_on_folder

        _require_no_own_lines(call)
        return _reflected(reflect_on_folder(folder, args.out, args.dry_run))
    args.vault, work = root, os.path.join(root, *found.work.split("/"))
    if folder == work:
        _require_no_own_lines(call)
        return _reflected_all(call.vault.reflect_all(every=True, out=args.out))
    if os.path.dirname(folder) != work:
        raise MemvaultError(
            "no_project", f"{args.work} is in a vault, but is no project's folder.", f"Give {work} or a folder in it."
        )
    return _reflected(call.vault.reflect(os.path.basename(folder), out=args.out, **_own_lines(call)))


def _reflected(result: Reflected) -> Reply:
    drawn = f"{plural(result.evidence, 'line')} of evidence from {plural(result.sources, 'note')}"
    where = f"\n{result.path}: {'updated' if result.changed else 'unchanged'}, with {drawn}." if result.path else ""
    waiting = f" Still to write: {', '.join(result.to_write)}." if where and result.to_write else ""
    return Reply(result, [result.text + (f"\n{where}{waiting}" if where else ""), *_some_findings(result.findings)])


def _reflected_all(result: ReflectedAll) -> Reply:
    said = f"Reflected on {plural(len(result.projects), 'project')}; {plural(len(result.changed), 'file')} changed."
    return Reply(result, [*result.changed, said, *_some_findings(result.findings)])


@command(
    arg(
        "--threshold", "--score-threshold", metavar="X", type=amount,
        help="suggest done sessions under this retention (default: the decay_threshold setting, 0.2)",
    ),
    arg("--apply", action="store_true", help="archive the suggested sessions (a batch)"),
    examples=("memvault decay", "memvault decay --threshold 0.1 --apply --yes"),
)  # fmt: skip
def run_decay(call: Call) -> Reply:
    """Rank sessions and episodes by retention: importance × recency × use.

    Recency is exp(-0.06 × (1 - importance) × days since the last access), and use is
    1 + 0.25 × ln(1 + accesses). Only done sessions are suggested for the archive.
    """
    result = call.vault.decay(call.args.threshold, call.args.apply)
    return Reply(result, _decay_lines(call, result))


def _factor_cells(r: Retention) -> tuple[str, ...]:
    return (
        f"{r.score:.3f}",
        f"{r.importance:g}",
        f"{r.recency:.3f} ({r.days:.0f} d)",
        f"{r.use:.2f} ({r.access_count}×)",
    )


def _decay_lines(call: Call, result: Decay) -> Iterator[str | Table]:
    factors = ("Retention", "Importance", "Recency", "Use")
    rows = []
    for r in result.ranking:
        advice = "archive" if r.suggest_archive else "close it first" if r.score < result.threshold else ""
        rows.append((r.session, r.status, *_factor_cells(r), advice))
    yield Table(("Session", "Status", *factors, "Suggestion"), rows) if rows else "There are no sessions to rank."
    if result.episodes:
        yield ""
        yield Table(("Episode", *factors), [(episode.id, *_factor_cells(episode)) for episode in result.episodes])
    if call.args.apply:
        yield _archived_line(call, result.archived)
    elif suggested := sum(ranked.suggest_archive for ranked in result.ranking):
        yield f"\n{plural(suggested, 'done session')} under {result.threshold:g}. Add --apply to archive."
    yield from _some_findings(result.findings)


@command(
    arg("--out", metavar="FILE", help="also write a report: FILE.md or FILE.html"),
    arg("--fail-under", metavar="N", type=amount, help="exit 1 if the score is under N"),
    arg("--record", action="store_true", help="keep this score for the report's trend"),
    examples=("memvault score", "memvault score --record --out report.html", "memvault score --fail-under 80"),
)
def run_score(call: Call) -> Reply:
    """The governance score out of 100, with the file, line and fix for each lost point. Mends nothing."""
    result, least = call.vault.score(call.args.out, call.args.record), call.args.fail_under
    under = least is not None and result.score is not None and result.score < least
    faults = f"The score, {result.score:g}, is under {least:g}." if under else ""
    return Reply(result, _score_lines(result, faults), faults)


def _health_line(result: Score) -> str:
    lowest = sorted((health, name) for name, health in result.project_health.items() if health < 100)[:3]
    projects = f" Lowest: {', '.join(f'{name} {health}' for health, name in lowest)}." if lowest else ""
    review = runnable("memvault review")
    asked = f"`{review}` has {plural(result.questions, 'question')}." if result.questions else "No questions."
    return f"Health: {result.health} / 100. {asked}{projects}"


def _score_lines(result: Score, faults: str) -> Iterator[str | Table]:
    from memvault.features.score.score import COMPONENTS, shown_score

    if result.score is None:
        yield "Governance score: none yet, since there is nothing to measure."
    else:
        yield f"Governance score: {shown_score(result.score)} / 100"
        yield f"{_health_line(result)}\n"
        rows = [
            (name, f"{part.passed:,} / {part.total:,}" if part.total else "-", COMPONENTS[name])
            for name, part in result.components.items()
        ]
        yield Table(("Component", "Passed", "Counts"), rows)
        yield f"\n{plural(result.idle_sessions, 'idle session')}, {plural(result.conflicts, 'unsettled conflict')}."
    priced = [
        loss.replace(message=f"{loss.message} (-{max(loss.points, 0.01):.2f})") if loss.points else loss
        for loss in result.findings
    ]
    yield from _some_findings(priced)
    ending = [
        f"Report: {result.out}" if result.out else "",
        "Recorded for the trend." if result.recorded else "",
        faults,
    ]
    if any(ending):
        yield "\n" + "\n".join(filter(None, ending))
