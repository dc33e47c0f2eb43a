"""The commands that write items."""

from __future__ import annotations

import os

from memvault.core.markdown.fields import GIVEN
from memvault.frontends.cli.command import LITERAL, SESSION, Call, Reply, arg, command, read_input, text
from memvault.frontends.cli.output import claim_marks, runnable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.sessions.batches import Applied
    from memvault.features.sessions.item_commands import ItemChanged, Related

TEXT = arg("text", metavar="TEXT", type=text, help="the text, or - to read it from stdin")
_NOTE = arg("session", metavar="SESSION", help="a session, or the path of a lasting memory")
_ID = arg("id", metavar="ID", help="an id from `memvault show`")
FIELD_FLAGS = (
    arg("--tag", metavar="U|I|E|D", help="the user said it, you inferred it, an external system, a decision"),
    arg("--confidence", metavar="C", help="high, medium or low; needed with --tag I"),
    arg("--why", metavar="W", help="the reason; needed for a decision"),
    arg("--source", metavar="S", help="where it came from; needed with --tag E"),
    arg("--supersedes", metavar="ID", help="the item that this corrects, in any session or lasting memory"),
    arg("--cues", metavar="'A, B'", help="other words that someone would type when this matters; searched, not shown"),
    arg("--until", metavar="DATE", help="the last day on which it holds; 'none' clears it"),
)


def _receipt(result: ItemChanged, verb: str) -> Reply:
    whose = f"project {result.project}" if result.project else "for every project"
    receipt = f"{verb if result.changed else 'Unchanged:'} {result.id} in {result.path} ({whose})"
    return Reply(result, [receipt, *consequences(result)])


def consequences(result: ItemChanged | Applied) -> list[str]:
    ended = [f"Superseded: {' '.join(result.superseded)}"] if result.superseded else []
    return [*ended, *_related_lines(result.related)]


def _related_lines(related: list[Related]) -> list[str]:
    """An agent pays for each line, so only the nearest claim's command is spelled out."""
    lines = []
    for written in dict.fromkeys(each.to for each in related):
        near = [each for each in related if each.to == written]
        lines.append(f"Nearest to {written}:")
        lines += [f"  {claim_marks(each.id, each.added, each.tag)} {each.text}" for each in near]
        first, *others = ("--authorized" in each.supersede for each in near)
        aside = " (a [U] claim needs --authorized)" if any(others) and not first else ""
        which = "one, run this with its id" if others else "that"
        lines.append(f"Only if it replaces {which}{aside}: {runnable(near[0].supersede)}")
    return lines


@command(
    SESSION,
    arg("section", metavar="SECTION", help="goal, status, facts, decisions, todos, questions, artifacts or handoff"),
    TEXT,
    *FIELD_FLAGS,
    examples=(
        'memvault add auth facts "Deploys freeze on Fridays" --tag U',
        'memvault add auth facts "The flaky test is a race" --tag I --confidence low',
        'memvault add auth decisions "Keep tokens in SQLite" --why "no server to run"',
        'memvault add auth todos "Write the migration"',
    ),
)
def run_add(call: Call) -> Reply:
    """Add an item. A fact needs its tag, and a decision its reason."""
    return _receipt(call.vault.add(**call.given("session", "section", "text", *GIVEN)), "Added")


@command(
    _NOTE,
    _ID,
    arg("text", metavar="TEXT", type=text, nargs="?", help="the new text, or - to read it from stdin"),
    *FIELD_FLAGS,
    examples=(
        'memvault edit auth claude-3f9a2c "Deploys freeze from Thursday"',
        "memvault edit auth codex-91b0e4 --confidence high",
    ),
)
def run_edit(call: Call) -> Reply:
    """Reword an item that you wrote, or change the provenance of any item."""
    return _receipt(call.vault.edit(**call.given("session", "id", "text", *GIVEN)), "Edited")


@command(
    _NOTE,
    _ID,
    arg("--clear", action="store_true", help="clear the tick instead"),
    examples=("memvault tick auth codex-5d21c8",),
)
def run_tick(call: Call) -> Reply:
    """Tick a todo or an open question, whoever wrote it."""
    args = call.args
    return _receipt(call.vault.tick(args.session, args.id, done=not args.clear), "Cleared" if args.clear else "Ticked")


@command(_NOTE, _ID, examples=("memvault remove auth claude-3f9a2c",))
def run_remove(call: Call) -> Reply:
    """Remove an item that you wrote. It stays in the history, and `undo` brings it back."""
    return _receipt(call.vault.remove(call.args.session, call.args.id), "Removed")


def _batch_lines(word: str) -> str:
    """An argument type: a line of a batch, or else the lines of a file or of stdin."""
    word = word.removeprefix(LITERAL)
    first, *rest = word.split(None, 1) or [""]
    # A line with a wrong mark should be refused as a line, and a wrong path as a missing file.
    is_line = rest and "/" not in first and "\\" not in first and not os.path.exists(word)
    return word if is_line else read_input(word)


@command(
    SESSION,
    arg(
        "lines",
        metavar="LINE|FILE",
        type=_batch_lines,
        nargs="*",
        help="'+ SECTION TEXT', '~ ID TEXT', '- ID', 'x ID' or '· ID'; or a file of such lines or JSON; - for stdin",
    ),
    examples=(
        'memvault apply auth "+ facts [U] Deploy after 19:00 (cues: ship, go live)" "x codex-5d21c8" --yes',
        "printf '%s\\n' '+ facts [U] Staging is on port 8443' '+ todos Rotate the key' | memvault apply auth - --yes",
    ),
)
def run_apply(call: Call) -> Reply:
    """Apply many changes to a session, all or none. More than one change is a batch."""
    result = call.vault.apply(call.args.session, "\n".join(call.args.lines))
    receipt = f"Applied to {result.path} (project {result.project}): {' '.join(result.ids) or 'no change'}"
    # The writer has just typed these lines, and an agent would pay to read them again.
    return Reply(result, [receipt, *consequences(result)], shows_plan=call.args.dry_run)


@command(SESSION, TEXT, examples=('memvault log auth "Tried the device flow; the vendor rejects it"',))
def run_log(call: Call) -> Reply:
    """Add a line to today's log of the session's project."""
    return _receipt(call.vault.log(call.args.session, call.args.text), "Logged")


@command(
    TEXT,
    arg("--user", action="store_true", help="a preference or standing fact of the user"),
    arg("--team", action="store_true", help="in a team vault, something that the whole team has agreed"),
    arg("--project", metavar="P", help="a fact about this project (default: the working directory's)"),
    *FIELD_FLAGS,
    examples=('memvault remember "Prefers short commit messages" --user --tag U',),
)
def run_remember(call: Call) -> Reply:
    """Keep a fact beyond the session."""
    return _receipt(call.vault.remember(**call.given("text", "user", "team", "project", *GIVEN)), "Remembered")
