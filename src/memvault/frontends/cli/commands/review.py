"""`review`, and the commands that answer it: `retire`, `confirm` and `pin`."""

from __future__ import annotations

import os

from memvault.core.text.tokens import one_line, plural
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import CWD, Call, Reply, arg, command, text
from memvault.frontends.cli.output import claim_marks, runnable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.review.answers import Ruled
    from memvault.features.review.review import Reviewed

_ID = arg("id", metavar="ID", help="a claim's id, in any session or lasting memory")


@command(
    arg("--project", metavar="P", help="default: the working directory's, else the whole vault"),
    arg("--limit", metavar="N", type=int, default=20, help="how many questions to list (default: 20)"),
    arg("--check", action="store_true", help="exit 1 if a source has changed or a claim is disputed; ignores the date"),
    CWD,
    examples=("memvault review", "memvault review --project shop --check"),
)
def run_review(call: Call) -> Reply:
    """List what may no longer be true, most useful first. Any one of a question's commands settles it.

    Writes nothing. Judge each question yourself: a pair is only a candidate.
    """
    args = call.args
    if args.cwd and not os.path.isdir(args.cwd):  # Or --check would pass, having looked at no source.
        raise MemvaultError("not_a_folder", f"--cwd {args.cwd!r} is not a folder.", "Name the project's checkout.")
    result = call.vault.review(args.project, limit=args.limit, check=args.check, cwd=args.cwd)
    failed = args.check and result.failing
    return Reply(
        result, _review_lines(result), f"{plural(result.failing, 'question')} of source or dispute." if failed else ""
    )


def _review_lines(result: Reviewed) -> Iterator[str]:
    for number, question in enumerate(result.questions, 1):
        where = f" in {one_line(question.project)}" if question.project and not result.project else ""
        yield f"{number}. {question.kind}{where}: {one_line(question.reason, 300)}"
        for claim in question.claims:
            because = f" (because: {one_line(claim.why, 150)})" if claim.why else ""
            yield f"   {claim_marks(claim.id, claim.added, claim.tag)} {one_line(claim.text, 300)}{because}"
        yield from (f"     {runnable(answer)}" for answer in question.answers)
    shown = f", {len(result.questions)} shown" if len(result.questions) < result.total else ""
    asked = f"{plural(result.total, 'question')}{shown}" if result.total else "Nothing to review"
    yield f"{asked} in {result.project or 'the vault'}. Health {result.health}."


def _receipt(call: Call, result: Ruled, verb: str) -> Reply:
    if not result.changed:
        return Reply(result, [f"Unchanged: {result.id} is {result.standing}."])
    outcome = "" if call.args.dry_run else f" It is {result.standing}. To take this back: memvault undo {result.event}"
    return Reply(result, [runnable(f"{verb} {result.id}.{outcome}")])


@command(
    _ID,
    arg("--why", metavar="W", type=text, help="why it no longer holds"),
    arg("--for", metavar="NEW_ID", dest="for_id", help="the newer claim that replaces it"),
    examples=(
        'memvault retire claude-3f9a2c --why "the queue was removed"',
        "memvault retire claude-3f9a2c --for codex-91b0e4",
    ),
)
def run_retire(call: Call) -> Reply:
    """Say that a claim no longer holds. It leaves every brief, and stays in its note and in search.

    What the user said needs --authorized, or a replacement that the user said too.
    """
    return _receipt(call, call.vault.retire(**call.given("id", "why", "for_id")), "Retired")


@command(
    _ID,
    arg("--source", metavar="S", help="where it can be seen now (default: its own source, as it is now)"),
    arg("--beside", metavar="OTHER_ID", help="instead, say that it and this other claim are both true"),
    examples=(
        "memvault confirm claude-3f9a2c --source src/pay.py:92",
        "memvault confirm claude-3f9a2c --beside codex-91b0e4",
    ),
)
def run_confirm(call: Call) -> Reply:
    """Say that a claim still holds, after you have checked it."""
    return _receipt(call, call.vault.confirm(**call.given("id", "source", "beside")), "Confirmed")


@command(_ID, arg("--clear", action="store_true", help="unpin it"), examples=("memvault pin claude-3f9a2c",))
def run_pin(call: Call) -> Reply:
    """Put a claim first in every brief of its project. A correction inherits the pin."""
    return _receipt(call, call.vault.pin(**call.given("id", "clear")), "Unpinned" if call.args.clear else "Pinned")
