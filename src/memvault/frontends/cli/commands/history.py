"""The commands that look back, and that take a change back."""

from __future__ import annotations

from memvault.core.markdown.fields import visible_fields
from memvault.core.text.names import signature
from memvault.core.text.tokens import one_line, plural
from memvault.frontends.cli.command import Call, Reply, arg, command, count
from memvault.frontends.cli.output import finding_lines, rest_line, runnable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.history.item_history import Account
    from memvault.features.history.timeline import Happened, Touched

_ID = arg("id", metavar="ID", help="an item's id, from `memvault show` or `memvault search`")
_LINES = 10
_SPEAKERS = {"hand-edit": "by hand", "received": "elsewhere"}
_GROUNDS = {"U": "the user said it", "I": "inferred", "E": "from an external system", "D": "a decision"}
_STATES = {
    "superseded": "No longer current: it has been corrected.",
    "removed": "No longer current: it has been removed.",
    "conflict": "Concurrent edits left more than one version; `memvault resolve` shows them.",
}


def _when(ts: str) -> str:
    return f"{ts[:16].replace('T', ' ')}Z"


def _event_lines(events: list[Happened], *, places: bool = False) -> Iterator[str]:
    rows = [
        (
            event.id,
            _when(event.ts),
            signature(event.agent, event.person) or _SPEAKERS.get(event.action, ""),
            event.session or event.note,
        )
        for event in events
    ]
    widths = [min(24, max((len(row[n]) for row in rows), default=0)) for n in range(3 + places)]
    for event, row in zip(events, rows, strict=True):
        said = event.summary or f"{event.action} {event.target}"
        yield "  ".join([*map(str.ljust, map(one_line, row), widths), one_line(said)])
        # A command's summary already holds its one line.
        lines = event.lines if event.action in _SPEAKERS else [line for line in event.lines if line.was and line.id]
        yield from (f"    {_line(line)}" for line in lines[:_LINES])
        yield from rest_line(len(lines), _LINES, "    ")
        if event.authorized:
            yield f"    authorized: {one_line(event.authorized, 200)}"
        if event.restore:
            yield f"    This dropped {plural(len(event.dropped), 'item')} that an agent wrote. Restore: {event.restore}"


def _line(line: Touched) -> str:
    place = f" {line.section}" if line.section else ""
    was = f" (was: {one_line(line.was, 100)})" if line.was else ""
    text = f"{'(hypothesis) ' * line.hypothesis}{one_line(line.text, 100)}{was}"
    return f"{line.change}{place}: {text}{f' ^{line.id}' if line.id else ''}"


@command(
    arg("--since", metavar="S", help="days (7), a span (30m, 2h, 3d, 1w), a date or a time"),
    arg("--session", metavar="ID", help="only this session, or the lasting memory at this path"),
    arg("--limit", metavar="N", type=count, help="the latest N (default: 100, or 1000 with --since or --session)"),
    examples=("memvault changes", "memvault changes --since 2h --session auth"),
)
def run_changes(call: Call) -> Reply:
    """Who did what, oldest first. Hand edits are included."""
    result = call.vault.changes(since=call.args.since, session=call.args.session, limit=call.args.limit)
    more = ["Earlier changes are left out; --limit shows more."] if result.more else []
    lines = [*_event_lines(result.events, places=call.args.session is None)] or ["No changes."]
    return Reply(result, [*more, *lines, *finding_lines(result.findings)])


@command(
    arg("session", metavar="SESSION", help="a session, or the path of a lasting memory or daily log"),
    arg("id", metavar="ID", nargs="?", help="only this item"),
    examples=("memvault history auth", "memvault history auth claude-3f9a2c"),
)
def run_history(call: Call) -> Reply:
    """Every change to a session or an item, with the ids that `undo` takes."""
    result = call.vault.history(call.args.session, call.args.id)
    return Reply(result, [*_event_lines(result.events)] or [f"No change to {result.path} is on record."])


def _account_lines(lead: str, account: Account) -> Iterator[str]:
    guess = account.hypothesis and not account.contests
    yield f"{lead}{'(hypothesis to verify) ' * guess}{one_line(account.text)} ^{account.id}"
    who = f"Written by {signature(account.author, account.person)}" if account.author else "Typed by hand"
    yield f"    {who}{f' on {_when(account.written)}' if account.written else ''}, in {account.path}"
    grounds = [_GROUNDS.get(account.tag or ""), *(f"{label}: {value}" for label, value in visible_fields(account))]
    if any(grounds):
        yield f"    Grounds: {'; '.join(filter(None, grounds))}"
    if account.state in _STATES:
        yield f"    {runnable(_STATES[account.state])}"
    elif account.standing_note:
        yield f"    {account.standing_note}"


@command(_ID, examples=("memvault why claude-3f9a2c",))
def run_why(call: Call) -> Reply:
    """Who wrote an item, when and on what grounds, what it replaced and what replaced it."""
    result = call.vault.why(call.args.id)
    accounts = [("", result), *(("Replaced: ", a) for a in result.replaced)]
    accounts += [("Replaced by: ", account) for account in result.replaced_by]
    lines = [line for lead, account in accounts for line in _account_lines(lead, account)]
    return Reply(result, [*lines, *(["", *_event_lines(result.events)] if result.events else ())])


@command(
    arg("event", metavar="EVENT", help="an event's id, from `memvault changes` or `memvault history`"),
    arg("--dropped", action="store_true", help="only put back the agents' items that the event took out"),
    examples=("memvault undo 19cae9d1f2b04c7e", "memvault undo edit-5b0c1e77a2 --dropped --yes"),
)
def run_undo(call: Call) -> Reply:
    """Reverse an event, or a hand edit. More than one item is a batch."""
    result = call.vault.undo(call.args.event, dropped=call.args.dropped)
    lines = [*(f"Restored {item}" for item in result.restored), *(f"Removed {item}" for item in result.removed)]
    return Reply(
        result, [*lines, runnable(f"Undid {result.undone} in {result.path}. `memvault undo {result.id}` redoes it.")]
    )


@command(
    _ID,
    arg("--keep", metavar="N", type=count, help="the version to keep; without it, the versions are listed"),
    examples=("memvault resolve claude-3f9a2c", "memvault resolve claude-3f9a2c --keep 2"),
)
def run_resolve(call: Call) -> Reply:
    """Settle an item that was edited in two places at once. The other version stays in the history."""
    result = call.vault.resolve(call.args.id, keep=call.args.keep)
    if result.kept:
        return Reply(result, [f"Kept in {result.path}:", result.versions[result.kept - 1].markdown])
    versions = [f"{version.number}  {version.markdown}" for version in result.versions]
    return Reply(
        result, [f"In {result.path}:", *versions, runnable(f"Choose with: memvault resolve {result.id} --keep N")]
    )
