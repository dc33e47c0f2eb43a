"""`context-update.py`: a session named by its path."""

from __future__ import annotations

import os

from memvault.core.markdown.fields import GIVEN
from memvault.core.store import layout
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import Call, Reply, arg, command, text
from memvault.frontends.cli.commands.items import FIELD_FLAGS, consequences

_CONTEXT = arg("--context", metavar="PATH", required=True, help="a session's CONTEXT.md, or its folder")


def _session(call: Call) -> str:
    """The session that --context names. Its vault becomes the call's vault."""
    given: str = call.args.context
    folder = os.path.abspath(os.path.expanduser(given))
    if os.path.basename(folder) == layout.SESSION_NOTE:
        folder = os.path.dirname(folder)
    root = layout.nearest_root(folder)
    parent = os.path.relpath(os.path.dirname(folder), root).replace(os.sep, "/") if root else ""
    if parent not in (layout.CONTEXT, layout.ARCHIVE):
        raise MemvaultError(
            "no_session", f"{given} is not a session in a vault.", "Give the path VAULT/context/SESSION/CONTEXT.md."
        )
    call.args.vault = root
    return os.path.basename(folder)


@command(
    _CONTEXT,
    arg("--mark", metavar="+|~|-|·", required=True, help="add, modify, delete or leave"),
    arg("--section", metavar="S", required=True),
    arg("--summary", metavar="TEXT", type=text, required=True, help="the item's text, or what was changed by hand"),
    arg("--item", metavar="ID", help="the item to modify or delete; without it, a hand edit is only recorded"),
    *FIELD_FLAGS,
)
def _log(call: Call) -> Reply:
    """Make one decision about an item, and put it in the Change Log."""
    args, session = call.args, _session(call)
    result = call.vault.log_change(session, args.mark, args.section, args.summary, id=args.item, **call.given(*GIVEN))
    receipt = f"Recorded in {result.path}{''.join(f': {item_id}' for item_id in result.ids)}"
    return Reply(result, [receipt, *consequences(result)])


@command(_CONTEXT, arg("--base", metavar="UPDATED", help="the note's `updated` value when you last read it"))
def _merge(call: Call) -> Reply:
    """Reconcile the note, and say whether someone else wrote since --base."""
    session = _session(call)
    result = call.vault.merge(session, base=call.args.base)
    lines = [f"{result.path} {'was merged' if result.changed else 'is up to date'} (updated {result.updated})."]
    if call.args.base:
        who = ", ".join(result.others) or "Someone else"
        lines.append(
            f"{who} wrote since then: read it again." if result.concurrent else "Nobody else wrote since then."
        )
    return Reply(result, lines)


script = {"log": _log, "merge": _merge}
