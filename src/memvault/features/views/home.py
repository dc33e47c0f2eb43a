"""`MOC.md`: the home page. Only the part between its markers is generated; the rest is the user's."""

from __future__ import annotations

from itertools import islice

from memvault.core.markdown.blocks import split_lines
from memvault.core.markdown.escapes import quote
from memvault.core.markdown.fences import FENCES
from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import files, layout
from memvault.core.store.workspace import Unreadable, decode_note
from memvault.core.text.encoding import encode
from memvault.core.text.ndjson import json_line
from memvault.features.views.drawn import Drawn
from memvault.features.views.outlines import GUESS, USERS, Outlines, memories_of, of_notes, project_key
from memvault.features.views.pages import is_shared, summary_link
from memvault.features.views.project_pages import claim_line, pages_where, today

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace

BEGIN = "<!-- memvault:begin -->"
END = "<!-- memvault:end -->"
ROWS = 5
PROJECTS = 12
SESSIONS_READ = 30


def write_home(ws: Workspace, front: list[Summary], notes: list[Summary], copies: list[str]) -> None:
    """`front` is the index's front page. `notes` holds at least every note with a flagged edit."""
    before = ws.read(layout.MOC)
    try:
        text, encoding = decode_note(layout.MOC, before or b"")
        others = {copy: ws.read_text(copy) or "" for copy in copies}
    except Unreadable:
        return  # Left alone. `doctor` names the cause.
    sides = [text]
    if "<<<<<<< " in text:
        from memvault.core.merge.markers import split_sides

        sides = split_sides(text)
    if not (parts := own_text(sides[0])):
        return
    for other in (*sides[1:], *others.values()):
        # Our own rewrite can push what a person typed into a conflict copy, so it is brought back.
        theirs = own_text(other) or (other, "")
        parts = (_with_lines_of(parts[0], theirs[0], parts[1]), _with_lines_of(parts[1], theirs[1], parts[0]))
    newline = "\r\n" if "\r\n" in text else "\n"
    generated = f"{BEGIN}\n{_render(ws, front, notes)}\n{END}".replace("\n", newline)
    data = encode(parts[0] + generated + parts[1], encoding)
    ws.changed += [*([layout.MOC] if data != before else []), *copies]
    if not ws.dry_run and (data == before or _replace(ws, data, before)):
        from memvault.core.writing.publication import set_aside

        for copy in copies:
            set_aside(ws, copy)


def _replace(ws: Workspace, data: bytes, before: bytes | None) -> bool:
    staged = files.Staged(ws.locate(layout.MOC), data, ws.token)
    try:
        if unchanged := ws.read(layout.MOC) == before:
            staged.publish()
    finally:
        staged.discard()
    return unchanged


def own_text(text: str) -> tuple[str, str] | None:
    """The text before and after the markers. None if there is no pair of them outside code."""
    head, begin, rest = text.partition(f"\n{BEGIN}\n")
    inside, end, tail = rest.partition(f"\n{END}")
    alone = text.count(BEGIN) == text.count(END) == 1
    if end and alone and not any(mark in inside for mark in ("<!--", "%%", *FENCES)):
        text = f"{head}{begin}{end}{tail}"  # Plain lines between them cannot move either, so they are not parsed.
    offset, start = 0, None
    for block in Note(text).blocks:
        if block.raw.rstrip() == BEGIN:
            start = offset  # The last one before the end: a stray marker must not swallow the user's text.
        elif block.raw.rstrip() == END and start is not None:
            return text[:start], text[offset + len(END) :]
        offset += len(block.raw)
    return None


def _with_lines_of(ours: str, theirs: str, elsewhere: str) -> str:
    """`ours`, with each line that only `theirs` has put after the line that it followed there."""
    lines, at = split_lines(ours), 0
    known = {line.strip() for line in split_lines(elsewhere)}
    gap = ""
    for line in split_lines(theirs):
        held = [own.strip() for own in lines]
        if not line.strip():
            gap = line
            continue
        if line.strip() in held:
            at = held.index(line.strip()) + 1
        elif line.strip() not in known:
            if at and not lines[at - 1].endswith("\n"):
                lines[at - 1] += "\n"
            lines.insert(at, gap + (line if line.endswith("\n") else f"{line}\n"))
            at += 1
        gap = ""
    return "".join(lines)


def _render(ws: Workspace, front: list[Summary], notes: list[Summary]) -> str:
    latest = sorted(front, key=lambda session: (-(session.updated or 0), session.name))
    projects = _projects(ws, latest)
    memories = [name for name in memories_of(ws, [USERS, *projects]) if is_shared(ws, name)]
    read = of_notes(ws, [*(session.path for session in latest[:SESSIONS_READ]), *memories])
    known = Outlines(ws, read, today(ws))
    drawn = Drawn(ws, "home")
    decisions, guesses = (
        drawn.latest(part, known.notes, ROWS, lambda claim: f"- {claim_line(ws, known, claim, 110)}")
        for part in ("decision", GUESS)
    )
    drawn.save()
    active = sorted([session for session in front if session.tier == "hot"][:ROWS], key=lambda session: session.name)
    flagged = sorted((note for note in notes if note.flagged), key=lambda note: note.path)[:ROWS]
    sections = {
        "Needs a person": [f"- Conflict in {summary_link(n)}: `memvault resolve {n.flagged[0][0]}`" for n in flagged],
        "Projects": [" · ".join(projects.values()) or "None yet."],
        "Active sessions": [f"- {summary_link(session)}: {quote(session.topic, 80)}" for session in active]
        or ["None."],
        "Recent decisions": decisions,
        "Hypotheses to verify": guesses,
        "References": [
            " · ".join(
                _optional(ws, f"{layout.REFERENCES}/{n}/_index.md", n) or f"`{n}/`" for n in layout.REFERENCE_LAYERS
            )
        ],
    }
    pages = (
        (layout.DASHBOARD, "Dashboard"), (layout.INDEX, "All sessions"), (ws.layout.user_note, "User memory"),
        (layout.EPISODE_INDEX, "Episodes"), (ws.layout.links, "Links"), (layout.PROTOCOL_NOTES[0], "Protocol"),
    )  # fmt: skip
    top = " · ".join(link for path, label in pages if (link := _optional(ws, path, label)))
    return (
        "\n\n".join([top, *(f"## {title}\n" + "\n".join(lines) for title, lines in sections.items() if lines)]) + "\n"
    )


def _optional(ws: Workspace, path: str, label: str) -> str:
    return wikilink(path, label) if ws.exists(path) else ""


def _projects(ws: Workspace, latest: list[Summary]) -> dict[str, str]:
    """Links to the projects that were worked on last, and to others if there is room, by name."""
    keys = list(dict.fromkeys(map(project_key, {session.project: session for session in latest}.values())))
    listed = "SELECT project FROM json_each(?) AS asked CROSS JOIN pages ON project = asked.value WHERE +listed LIMIT ?"
    pages = pages_where(ws, f"project IN ({listed})", json_line(keys), PROJECTS)
    pages |= pages_where(ws, "listed ORDER BY project LIMIT ?", PROJECTS) if len(pages) < PROJECTS else {}
    return {key: pages[key].link for key in sorted(islice(pages, PROJECTS))}
