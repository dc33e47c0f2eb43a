"""The brief: what an agent needs at the start, or after a compaction, within a token budget. Writes nothing."""

from __future__ import annotations

from memvault.core.store.drafts import Draft
from memvault.core.text.dates import age
from memvault.core.text.tokens import count_tokens, plural
from memvault.errors import MemvaultError
from memvault.features.brief.known_lines import known_lines
from memvault.features.brief.lines import ASKED, COUNTED, PINNED, Line, argument, inert
from memvault.features.brief.related_lines import episode_lines, memory_lines, session_lines, shaping_lines
from memvault.features.brief.renderer import Fitted, fit, fit_recall
from memvault.features.brief.told import news_lines, untold
from memvault.features.knowledge.knowledge import Knowledge, knowledge_of, project_knowledge
from memvault.features.knowledge.projects import sessions_of, user_notes
from memvault.features.sessions.lookup import find_session, project_folder, project_of
from memvault.records import Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace
    from memvault.features.brief.told import Told
    from memvault.features.sessions.lifecycle import Opened

BUDGET = 1500
_ACTIVE_LISTED = 8
_SIBLINGS = 3
_DUE_NAMED = 3


class Brief(Result):
    text: str
    tokens: int
    session: str | None = None
    project: str | None = None
    omitted: int = 0  # Lines that were left out or cut short.


class Gathered(Record):
    """All that a brief could say, before it is fitted into a budget."""

    title: str
    lines: list[Line]
    again: str  # The command that prints it.
    known: Knowledge
    project: str | None
    budget: int

    def fit(self, ws: Workspace) -> Fitted:
        return fit(ws, self.title, self.lines, self.budget, self.again)

    def fit_news(self, ws: Workspace, told: Told, since: float) -> Fitted:
        """For a chat that has had a brief. What that one had no room for is no news."""
        later = (line for line in self.lines if line.tier != COUNTED and (line.added or 0) > since)
        chosen = {id(line) for line in (*self.fit(ws).shown, *later)}
        new = untold((line for line in self.lines if id(line) in chosen and line.part != "related"), told)
        lines = untold([*news_lines(ws, self.known, told), *new], {})
        given = {line.id for line in lines if line.mark}
        return fit_recall(ws, [line for line in lines if line.mark or line.id not in given], self.budget)


def build_brief(
    ws: Workspace, session: str | None, *, query: str | None = None, budget: int = BUDGET, project: str | None = None
) -> Brief:
    """With no session, the brief of `project`, else of the repository at `ws.cwd`, else of the whole vault."""
    if not isinstance(budget, int) or budget < 0:
        raise MemvaultError("bad_budget", f"The budget is {budget!r}.", "Give a whole number of tokens, such as 1500.")
    draft = None if session is None else find_session(ws, session)
    if project is not None:
        project = project_folder(ws, project)
    elif draft is None:
        from memvault.features.sessions.working_project import working_project

        project = working_project(ws)
    gathered = gather(ws, draft, project, budget, query=(query or "").strip())
    fitted, name = gathered.fit(ws), draft.session if draft else None
    return Brief(fitted.text, count_tokens(fitted.text), name, gathered.project, fitted.omitted)


def introduce(ws: Workspace, opened: Opened, *, briefed: bool = False) -> Opened:
    """`opened` with what an agent should read first: the brief, and what is due.

    A chat that is `briefed` has had its project's brief, and gets only what the session itself holds.
    """
    from memvault.features.archive.decay import due_sessions

    lines = [f"{'Created' if opened.created else 'Inherited'} session {opened.session} ({opened.path})."]
    try:
        opened.due = [summary.name for summary in due_sessions(ws)]
        named = ", ".join(inert(name) for name in opened.due[:_DUE_NAMED]) + ", …" * (len(opened.due) > _DUE_NAMED)
        due = [f"Due for archiving: {plural(len(opened.due), 'session')} ({named}). See: {ws.program} archive"]
        lines += due if opened.due else []
        budget = max(0, BUDGET - count_tokens("\n".join(lines)) - 1)
        if not (briefed and opened.created):
            gathered = gather(ws, Draft(ws, opened.path), opened.project, budget)
            # Only a session's own lines have a command of their own to fetch them.
            gathered.lines = [line for line in gathered.lines if line.fetch or not briefed]
            lines.insert(1, gathered.fit(ws).text)
    except MemvaultError as error:  # The session is open by now, so this must not look like a failure.
        ws.warn(f"There is no brief. {error.message} {error.hint}")
    opened.text = "\n".join(lines)
    return opened


def gather(
    ws: Workspace, draft: Draft | None, project: str | None, budget: int, *, query: str = "", unfiled: bool = False
) -> Gathered:
    """With neither session nor project, the vault's latest sessions; with `unfiled`, only those of no project."""
    project = _project_name(ws, draft, project)
    session = draft.session if draft else ""
    sessions = (
        sessions_of(ws, project) if project else ws.catalog.unfiled_sessions() if unfiled else ws.catalog.sessions()
    )
    others = sorted((each for each in sessions if each.name != session), key=lambda each: -(each.updated or 0))
    hot = [summary for summary in others if summary.tier == "hot"]
    active = hot[: _SIBLINGS if draft else _ACTIVE_LISTED]
    done = [summary for summary in others if summary.tier != "hot"][:_SIBLINGS]
    if project:
        known = project_knowledge(ws, project)
        if draft and draft.exists and not any(note.session == session for note in known.notes.values()):
            known = knowledge_of(ws, [*known.notes, draft.name])  # It was asked for beside another project.
    else:
        known = knowledge_of(ws, [*user_notes(ws), *(summary.path for summary in (*active, *done))])

    lines = known_lines(
        known, session, f"{ws.program} show {argument(session)}", budget, work_only=not project, measured=bool(query)
    )
    lines += shaping_lines(ws, [*filter(None, [session]), *(summary.name for summary in active)], session)
    if draft:
        from memvault.features.brief.changes import change_lines

        summary = ws.catalog.summary_of(draft)
        title, again = _title(ws, summary), f"{ws.program} brief {argument(session)}"
        about = " ".join([summary.topic, *(line.text[:300] for line in lines if line.part == "goal")])
        lines += change_lines(ws, draft, f"{ws.program} history {argument(session)}")
        lines += session_lines(ws, known, active, "related")
    else:
        title = f"# Project {inert(project)}" if project else "# Recent sessions"
        again, about = f"{ws.program} brief{f' --project {argument(project)}' if project else ''}", project or ""
        lines += session_lines(ws, known, active if project else [*active, *done], "sessions")
        if (more := len(hot) - len(active)) > 0:
            lines.append(
                Line("sessions", "", f"and {plural(more, 'more active session')}: {ws.program} index", rank=99)
            )
    title += f", for {inert(ws.person, 40)}" if ws.team and ws.person else ""  # Whose word this chat's is.
    lines += memory_lines(ws, project) if project else []
    if project or not unfiled:
        names = {summary.name for summary in sessions} if project else set()
        lines += episode_lines(ws, names, project or "", f"{query} {about}".strip())
    if query:
        from memvault.features.brief.found_lines import found_lines, is_quotable

        lines = _with_found(lines, found_lines(ws, query, budget))
        again += f" --query {argument(query)}" if is_quotable(query) else ""
    return Gathered(title, lines, again, known, project, budget)


def _with_found(lines: list[Line], found: list[Line]) -> list[Line]:
    """What answers the query is served first. A line that the brief holds anyway stays under its own heading."""
    held: dict[str, int] = {}
    for n, line in enumerate(lines):
        if line.part != "changes" and line.tier != COUNTED:
            held.update((each.id or each.text, n) for each in (line, *line.sides))
    texts = {line.text for line in lines if line.mark}
    lines, new = list(lines), []
    for line in found:
        if (place := held.get(line.id or line.text)) is None:
            new += [] if line.text in texts else [line.replace(tier=ASKED)]
        elif lines[place].served_in not in (PINNED, ASKED):
            lines[place] = lines[place].replace(tier=ASKED, rank=line.rank)
    ids = {line.id for line in new}
    return [*(line for line in lines if not (line.tier == COUNTED and line.id in ids)), *untold(new, {})]


def _project_name(ws: Workspace, draft: Draft | None, project: str | None) -> str | None:
    try:
        return project_folder(ws, project) if project else project_of(ws, draft) if draft else None
    except MemvaultError as error:
        ws.warn(f"The project's memory is left out of the brief. {error.message}")
        return draft.session if draft else None


def _title(ws: Workspace, summary: Summary) -> str:
    topic = "" if summary.topic == summary.name else f": {inert(summary.topic, 120)}"
    state = [summary.status, f"project {inert(summary.project, 80)}" if summary.project != summary.name else ""]
    state.append(f"updated {age(ws.time - summary.updated)}" if summary.updated is not None else "")
    return f"# Session {inert(summary.name)}{topic} ({', '.join(filter(None, state))})"
