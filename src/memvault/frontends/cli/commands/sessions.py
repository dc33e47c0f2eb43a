"""`open`, `brief`, `show`, `todos` and `close`."""

from __future__ import annotations

from memvault.core.markdown.fields import visible_fields
from memvault.core.markdown.sections import SESSION_SECTIONS, section_heading
from memvault.core.text.tokens import one_line, plural
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import CWD, SESSION, Call, Reply, amount, arg, command, count, text
from memvault.frontends.cli.output import runnable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.sessions.show import Shown, ShownItem


@command(
    SESSION,
    arg("--topic", metavar="T", type=text, help="what the session is about"),
    arg("--project", metavar="P", help="default: this git repository, else the session's name"),
    arg("--importance", metavar="X", help="high, medium, low, or 0 to 1; important sessions fade slowly"),
    CWD,
    arg("--briefed", action="store_true", help="this chat has had the project's brief: print only the session's own"),
    examples=('memvault open auth --topic "Move login to OAuth"',),
)
def run_open(call: Call) -> Reply:
    """Create a session or inherit one, and print what to read first."""
    result = call.vault.open(**call.given("session", "topic", "project", "importance", "briefed", "cwd"))
    return Reply(result, [result.text])


@command(
    arg("session", metavar="SESSION", nargs="?"),
    arg("--query", metavar="Q", type=text, help="also recall what the vault holds on this"),
    arg("--budget", metavar="TOKENS", type=count, default=1500, help="never print more than this (default: 1500)"),
    arg("--project", metavar="P", help="default: the session's, else this git repository's"),
    CWD,
    examples=("memvault brief auth", 'memvault brief auth --query "token storage" --budget 600', "memvault brief"),
)
def run_brief(call: Call) -> Reply:
    """Print what an agent needs at the start or after a compaction, within a token budget. Writes nothing."""
    result = call.vault.brief(**call.given("session", "query", "budget", "project", "cwd"))
    return Reply(result, [result.text] if result.text else [])


@command(
    arg("session", metavar="SESSION", nargs="?"),
    arg("--project", metavar="P", help="instead, this project's memory (default: the working directory's)"),
    arg("--user", action="store_true", help="instead, the user's memory"),
    arg("--team", action="store_true", help="instead, what the team has agreed"),
    examples=("memvault show auth", "memvault show --project shop", "memvault show --user"),
)
def run_show(call: Call) -> Reply:
    """Print a session's or memory's items with their ids and standing, once every copy is merged. Writes nothing."""
    shown = call.vault.show(**call.given("session", "project", "user", "team"))
    return Reply(shown, _note_lines(shown))


@command(
    arg("--project", metavar="P", help="default: the working directory's; outside a project, all"),
    arg("--all", action="store_true", help="those of every project"),
    examples=("memvault todos", "memvault todos --all"),
)
def run_todos(call: Call) -> Reply:
    """List the open todos, oldest first, of done and archived sessions too. Writes nothing."""
    result = call.vault.todos(call.args.project, all=call.args.all)
    lines = [
        f"- [ ] {one_line(todo.text)}  ({todo.session or todo.path}{(todo.added and f', {todo.added[:10]}') or ''})"
        f"  ^{todo.id}"
        for todo in result.todos
    ]
    return Reply(result, [*lines, runnable("Tick one with: memvault tick SESSION ID")] if lines else ["No open todos."])


def _note_lines(shown: Shown) -> Iterator[str]:
    if shown.session:
        yield f"{shown.session}: {shown.topic}"
        updated = shown.updated or "unknown"
        yield f"{shown.status} ({shown.tier}), project {shown.project}, updated {updated}, {shown.path}"
    else:
        yield f"The memory of {f'project {shown.project}' if shown.project else 'the user or team'}: {shown.path}"
    for section in dict.fromkeys([*SESSION_SECTIONS, *(item.section for item in shown.items), *shown.prose]):
        lines = [_item_line(item) for item in shown.items if item.section == section]
        if lines := [*([shown.prose[section]] if section in shown.prose else []), *lines]:
            yield "\n" + (section_heading(section) if section in SESSION_SECTIONS else f"## {section or 'Notes'}")
            yield from lines
    for item_id in shown.conflicts:
        yield runnable(
            f"\nConcurrent edits left several versions of {item_id}. Keep one: memvault resolve {item_id} --keep N"
        )


def _item_line(item: ShownItem) -> str:
    marks = (
        ("[x] " if item.done else "[ ] " if item.section == "todos" else ""),
        ("CONFLICT: " if item.conflict else ""),
        (f"[{item.tag}] " if item.tag else ""),
        ("Hypothesis, to verify: " if item.hypothesis and not item.contests else ""),
    )
    said = "".join(f" ({label}: {value})" for label, value in visible_fields(item))
    standing = f" ({item.standing_note})" if item.standing_note else ""
    return f"- {''.join(marks)}{item.text}{said}{standing}  ^{item.id}".replace("\n", "\n    ")


@command(
    arg("session", metavar="SESSION", nargs="?"),
    arg("--handoff", metavar="TEXT", type=text, help="what the next agent should know"),
    arg("--idle", metavar="DAYS", type=amount, help="instead, close every session unused for this long (a batch)"),
    examples=('memvault close auth --handoff "Migration written; deploy on Monday"', "memvault close --idle 14 --yes"),
)
def run_close(call: Call) -> Reply:
    """Mark a session done. Warns of open todos and a missing handoff."""
    args = call.args
    if (args.session is None) == (args.idle is None) or (args.idle is not None and args.handoff is not None):
        raise MemvaultError("usage", "close takes one session, or --idle DAYS alone.", "See `memvault close --help`.")
    if args.session is not None:
        result = call.vault.close(args.session, handoff=args.handoff)
        return Reply(result, [f"Closed {result.closed[0]}."])
    result = call.vault.close_idle(args.idle)
    return Reply(result, [f"Closed {plural(len(result.closed), 'idle session')}."])
