"""`show` and `close`."""

from __future__ import annotations

from memvault.core.markdown.sections import SESSION_SECTIONS, section_heading
from memvault.core.text.tokens import plural
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import Call, Reply, amount, arg, command, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.sessions.lifecycle import Shown, ShownItem


@command(arg("session", metavar="SESSION"), examples=("memvault show auth",))
def run_show(call: Call) -> Reply:
    """Print a session's items with their ids, as they stand once every copy is merged. Writes nothing."""
    shown = call.vault.show(call.args.session)
    return Reply(shown, _session_lines(shown))


def _session_lines(shown: Shown) -> Iterator[str]:
    yield f"{shown.session}: {shown.topic}"
    yield f"{shown.status} ({shown.tier}), project {shown.project}, updated {shown.updated or 'unknown'}, {shown.path}"
    for section in dict.fromkeys([*SESSION_SECTIONS, *(item.section for item in shown.items), *shown.prose]):
        lines = [_item_line(item) for item in shown.items if item.section == section]
        if lines := [*([shown.prose[section]] if section in shown.prose else []), *lines]:
            yield "\n" + (section_heading(section) if section in SESSION_SECTIONS else f"## {section or 'Notes'}")
            yield from lines
    for item_id in shown.conflicts:
        yield f"\nConcurrent edits left several versions of {item_id}. Keep one: memvault resolve {item_id} --keep N"


def _item_line(item: ShownItem) -> str:
    marks = (
        ("[x] " if item.done else "[ ] " if item.section == "todos" else ""),
        ("CONFLICT: " if item.conflict else ""),
        (f"[{item.tag}] " if item.tag else ""),
        ("Hypothesis, to verify: " if item.hypothesis else ""),
    )
    fields = {
        "confidence": item.confidence, "source": item.source, "because": item.why,
        "supersedes": item.supersedes, "SUPERSEDED by": item.superseded_by, "edited by": item.edited_by,
    }  # fmt: skip
    said = "".join(f" ({name}: {value})" for name, value in fields.items() if value)
    return f"- {''.join(marks)}{item.text}{said}  ^{item.id}".replace("\n", "\n    ")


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
