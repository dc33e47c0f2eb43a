"""The brief: what an agent needs at the start, or after a compaction, within a token budget. Writes nothing."""

from __future__ import annotations

from memvault.core.markdown.note import Note
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.text.dates import age
from memvault.core.text.names import fold
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens, plural
from memvault.core.text.words import words
from memvault.errors import MemvaultError
from memvault.features.brief.note_lines import (
    argument,
    entries,
    handoff_lines,
    hint_lines,
    item_line,
    lasting_lines,
    session_lines,
)
from memvault.features.brief.related_lines import episode_lines, hit_lines, is_quotable, link_lines, session_line
from memvault.features.brief.renderer import Line, fit, inert
from memvault.features.sessions.lookup import find_session, project_folder, project_of
from memvault.records import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace
    from memvault.features.sessions.lifecycle import Opened

BUDGET = 1500
_SESSIONS_READ = 8  # Of other sessions: for their todos, and in search of the last handoff.
_OPEN_HINT = pattern(r"- Open (?:todo|question): .*\[\[([^\W_][^/\[\]|]*)/CONTEXT#\^([\w-]+)\|.* \^memvault-")
_SIBLINGS = 3
_DUE_NAMED = 3


class Brief(Result):
    text: str
    tokens: int
    session: str | None = None
    project: str | None = None
    omitted: int = 0  # Lines that were left out or cut short.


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
        from memvault.features.sessions.repositories import find_repository, project_for

        repository = find_repository(ws)
        project = project_for(ws, repository) if repository else None
    return _brief(ws, draft, project, (query or "").strip(), budget)


def introduce(ws: Workspace, opened: Opened) -> Opened:
    """`opened` with what an agent should read first: where the protocol is, the brief, and what is due."""
    from memvault.features.archive.decay import due_sessions

    lines = [f"{'Created' if opened.created else 'Inherited'} session {opened.session} ({opened.path})."]
    protocol = ", ".join(layout.PROTOCOL_NOTES)
    missing = "" if all(map(ws.exists, layout.PROTOCOL_NOTES)) else " (`memvault init` restores the missing ones)"
    lines.append(f"Protocol: read {protocol} in {ws.root}{missing}")
    try:
        opened.due = [summary.name for summary in due_sessions(ws)]
        named = ", ".join(inert(name) for name in opened.due[:_DUE_NAMED]) + ", …" * (len(opened.due) > _DUE_NAMED)
        due = [f"Due for archiving: {plural(len(opened.due), 'session')} ({named}). See: memvault archive"]
        lines += due if opened.due else []
        budget = BUDGET - count_tokens("\n".join(lines)) - 1
        lines.insert(2, _brief(ws, Draft(ws, opened.path), opened.project, "", max(0, budget)).text)
    except MemvaultError as error:  # The session is open by now, so this must not look like a failure.
        ws.warn(f"There is no brief. {error.message} {error.hint}")
    opened.text = "\n".join(lines)
    return opened


def _sessions_of(ws: Workspace, project: str | None) -> list[Summary]:
    """The sessions of a project, or of the vault for None, the latest first."""
    wanted = project and fold(project)
    sessions = (summary for summary in ws.catalog.sessions() if wanted is None or fold(summary.project) == wanted)
    return sorted(sessions, key=lambda summary: -(summary.updated or 0))


def _brief(ws: Workspace, draft: Draft | None, project: str | None, query: str, budget: int) -> Brief:
    project = _project_name(ws, draft, project)
    sessions = _sessions_of(ws, project)
    others = [summary for summary in sessions if draft is None or summary.name != draft.session]
    hot = [summary for summary in others if summary.tier == "hot"]
    active = hot[: _SIBLINGS if draft else _SESSIONS_READ + _SIBLINGS]
    notes = _Notes(ws, draft, set(ws.catalog.superseded()))
    user = notes.read(ws.layout.user_note)
    memory = notes.read(ws.layout.project_note(project)) if project else Note("")
    listed = [] if draft else [(s, notes.read(s.path)) for s in active[:_SESSIONS_READ]]
    superseded = notes.superseded

    lines = lasting_lines(user, superseded, "user", "user memory")
    if draft:
        from memvault.features.brief.changes import change_lines

        name, summary = argument(draft.session), ws.catalog.summary_of(draft)
        lines += session_lines(draft.note, superseded, f"memvault show {name}")
        lines += change_lines(ws, draft, f"memvault history {name}")
        title, again = _title(ws, summary), f"memvault brief {name}"
        about = " ".join([summary.topic, *(line.text[:300] for line in lines if line.part == "goal")])
    else:
        title = f"# Project {inert(project)}" if project else "# Recent sessions"
        again, about = f"memvault brief{f' --project {argument(project)}' if project else ''}", project or ""
        lines += _overview(ws, listed, superseded)
        rest = active[_SESSIONS_READ:] or [summary for summary in others if summary.tier == "warm"][:_SIBLINGS]
        lines += [session_line(ws, summary, "sessions", len(lines) + n) for n, summary in enumerate(rest)]
        if (more := len(hot) - len(active)) > 0:
            lines.append(Line("sessions", "", f"and {plural(more, 'more active session')}: memvault index", rank=1))
    if not any(line.part == "handoff" for line in lines):
        lines += _last_handoff(notes, others)
    lines += lasting_lines(memory, superseded, "project", "project memory")
    # A hint that cites an item of a note read here would repeat it, or say that a ticked todo is open.
    briefed = [draft.note] if draft else [note for _, note in listed]
    stale = {block.item.id for note in briefed for block in note.of_kind("item")} | _settled_since(memory, notes)
    stale |= {line.id for line in lines if line.part == "handoff"}
    lines += hint_lines(memory, superseded | stale)
    lines += [session_line(ws, summary, "related", n) for n, summary in enumerate(active if draft else ())]
    lines += link_lines(memory)
    names = {summary.name for summary in sessions} if project else set()
    lines += episode_lines(ws, names, project or "", f"{query} {about}".strip())
    if query:
        _favour(lines, query)
        lines += hit_lines(ws, query, superseded, lines)
        again += f" --query {argument(query)}" if is_quotable(query) else ""
    fitted = fit(ws, title, lines, budget, again)
    return Brief(fitted.text, count_tokens(fitted.text), draft.session if draft else None, project, fitted.omitted)


class _Notes:
    """Reads notes as they stand once reconciled, and gathers the ids that they and the vault supersede."""

    def __init__(self, ws: Workspace, draft: Draft | None, superseded: set[str]) -> None:
        self._ws = ws
        self._read: dict[str, Note] = {}

        self.superseded = set(superseded)
        if draft:
            self._gather(draft)

    def read(self, path: str) -> Note:
        if path not in self._read:
            self._read[path] = Note("")
            try:
                if not self._ws.settings.is_private(path):
                    self._gather(Draft(self._ws, path))
            except MemvaultError as error:
                self._ws.warn(f"{error.message} It is left out of the brief. {error.hint}")
        return self._read[path]

    def _gather(self, draft: Draft) -> None:
        self._read.update(dict.fromkeys(draft.places, draft.note))
        corrections = (block.item for block in draft.note.of_kind("item") if "upersedes" in block.raw)
        self.superseded.update(item.supersedes for item in corrections if item.supersedes)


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


def _overview(ws: Workspace, listed: list[tuple[Summary, Note]], superseded: set[str]) -> list[Line]:
    """Active sessions with their open todos. Every session is kept before any todo, then a todo of each in turn."""
    lines = []
    for summary, note in listed:
        lines.append(session_line(ws, summary, "sessions", 0))
        origin, fetch = f"session {summary.name}", f"memvault show {argument(summary.name)}"
        for n, (_, entry) in enumerate(entries(note, superseded, lambda section: section == "todos")):
            if not isinstance(entry, str):
                lines.append(item_line(entry, "todos", origin, fetch if len(listed) == 1 else "", n))
    return lines


def _settled_since(memory: Note, notes: _Notes) -> set[str]:
    """The todos and questions that a Reflection calls open, and that have been ticked or removed since."""
    cited = (found for block in memory.of_kind("item") if (found := _OPEN_HINT.match(block.raw)))
    return {
        found[2]
        for found in cited
        if all(block.item.done for block in notes.read(layout.session_note(found[1])).blocks_with_id(found[2]))
    }


def _last_handoff(notes: _Notes, sessions: list[Summary]) -> list[Line]:
    """From the latest sessions, or else the latest done ones."""
    done = [session for session in sessions[_SESSIONS_READ:] if session.tier != "hot"]
    for session in (*sessions[:_SESSIONS_READ], *done[:_SIBLINGS]):
        if lines := handoff_lines(notes.read(session.path), notes.superseded, session.name):
            return lines
    return []


def _favour(lines: list[Line], query: str) -> None:
    """Move the lines that share words with the query to the front of their parts, the rarer words first."""
    wanted = set(words(query))
    shared = [wanted.intersection(words(line.text)) for line in lines]
    holders = {word: sum(word in found for found in shared) for word in wanted}
    for line, found in zip(lines, shared, strict=True):
        line.rank -= 1e9 * sum(1 / holders[word] for word in sorted(found))
