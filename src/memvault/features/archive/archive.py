"""Moving done sessions to the archive, and bringing one back."""

from __future__ import annotations

from memvault.core.merge.reading import read_file, shares_history
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.summaries import Summary, summarize
from memvault.core.store.workspace import Workspace, decode_note
from memvault.core.text.tokens import plural
from memvault.core.writing.batches import commit_in_parts, confirm
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.archive.decay import ArchiveRule, due_rule
from memvault.features.knowledge.claims import Claim
from memvault.features.knowledge.knowledge import stamps_of, vault_knowledge
from memvault.features.sessions.lookup import find_session
from memvault.features.sessions.todos import first_todos, open_todos
from memvault.records import Finding, Result, Step


class Archived(Result):
    archived: list[str]
    findings: list[Finding]


class Restored(Result):
    session: str
    path: str
    restored: bool  # False if it was not in the archive.


def archive(ws: Workspace, days: float | None, threshold: float | None = None) -> Archived:
    """The sessions that are due. With a `threshold`, those under that retention, however lately they were used."""
    with Transaction(ws):  # The lock is held from planning to the last move.
        rule = due_rule(ws, days) if threshold is None else ArchiveRule(ws, 0, threshold)
        findings = ws.catalog.findings()  # First, so that the sessions come from the same sweep.
        candidates = [summary.path for summary in ws.catalog.sessions() if rule.chooses(summary)]
        # A journal or a conflict copy may know of work that the note does not show yet.
        reconciled = _reconciled_summaries(ws, candidates, findings)
        reasons = {path: rule.reason(summary) for path, summary in reconciled.items() if rule.chooses(summary)}
        steps = [Step("archive", path, reason) for path, reason in reasons.items()]
        _name_open_todos(ws, steps)
        confirm(ws, steps)
        moved = list(reasons) if ws.dry_run else _move(ws, reasons, findings)
    return Archived([layout.owner_of(path) for path in moved], findings)


def _reconciled_summaries(ws: Workspace, paths: list[str], findings: list[Finding]) -> dict[str, Summary]:
    twins = ws.catalog.signatures(filter(ws.catalog.listing().files.__contains__, map(layout.archived_path, paths)))
    stamps = {path: f"{twins.get(layout.archived_path(path))} {stamp}" for path, stamp in stamps_of(ws, paths).items()}
    rows = ws.catalog.cached("reconciled", stamps, lambda path: list(_reconciled(Draft(ws, path)).as_dict().values()))
    findings += [ws.catalog.unreadable[path] for path in stamps if path not in rows]
    return {path: Summary(*fields) for path, fields in rows.items()}


def _name_open_todos(ws: Workspace, steps: list[Step]) -> None:
    """They stay open, and in `todos` and the briefs. Whoever agrees to the plan should still know of them."""
    by_path = {step.path: step for step in steps}
    for known in vault_knowledge(ws, by_path):
        todos: dict[str, list[Claim]] = {}
        for todo in open_todos(known):
            todos.setdefault(todo.path, []).append(todo)
        for path in todos.keys() & by_path.keys():
            by_path[path].detail += f"; keeps {plural(len(todos[path]), 'open todo')}: {first_todos(ws, todos[path])}"


def _reconciled(draft: Draft) -> Summary:
    place = layout.archived_path(draft.name)
    # A twin that shares this note's history is merged with it. Anything else there is another session.
    if place in draft.primaries and draft.name in draft.primaries and not _same_session(draft, place):
        raise MemvaultError(
            "archive_taken",
            f"{place} is another note with this name, so the session was not archived.",
            "Rename one of the two folders.",
        )
    return summarize(draft.name, "session", draft.note)


def _same_session(draft: Draft, twin: str) -> bool:
    live, archived = (decode_note(place, draft.primaries[place])[0] for place in (draft.name, twin))
    return live == archived or shares_history(archived, {key for r in read_file(live) for key in r.rev})


def _move(ws: Workspace, reasons: dict[str, str], findings: list[Finding]) -> list[str]:
    def move(tx: Transaction, path: str) -> bool:
        draft = tx.draft(path)
        if summarize(draft.name, "session", draft.note).status != "done":
            return False
        tx.record(draft, "archive", draft.name, reasons[path], logged=False, archived=True, always=True)
        return True

    return commit_in_parts(ws, "Archiving", list(reasons), move, findings)


def restore(ws: Workspace, name: str) -> Restored:
    with Transaction(ws) as tx:
        draft = find_session(ws, name, tx)
        restored = draft.state.archived or draft.name not in draft.primaries
        if restored:
            tx.record(draft, "restore", draft.name, "restored from the archive", logged=False, always=True)
            tx.commit()
    return Restored(draft.session, draft.name, restored)
