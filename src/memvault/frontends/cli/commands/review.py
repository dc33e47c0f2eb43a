"""`review`."""

from __future__ import annotations

import os

from memvault.core.text.tokens import one_line, plural
from memvault.errors import MemvaultError
from memvault.frontends.cli.command import CWD, Call, Reply, arg, command
from memvault.frontends.cli.output import runnable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.review.review import Reviewed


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
        result, _lines(result), f"{plural(result.failing, 'question')} of source or dispute." if failed else ""
    )


def _lines(result: Reviewed) -> Iterator[str]:
    for number, question in enumerate(result.questions, 1):
        where = f" in {one_line(question.project)}" if question.project and not result.project else ""
        yield f"{number}. {question.kind}{where}: {one_line(question.reason, 300)}"
        for claim in question.claims:
            marks = " ".join(filter(None, (claim.id, (claim.added or "")[:10], claim.tag and f"[{claim.tag}]")))
            because = f" (because: {one_line(claim.why, 150)})" if claim.why else ""
            yield f"   {marks} {one_line(claim.text, 300)}{because}"
        yield from (f"     {runnable(answer)}" for answer in question.answers)
    shown = f", {len(result.questions)} shown" if len(result.questions) < result.total else ""
    asked = f"{plural(result.total, 'question')}{shown}" if result.total else "Nothing to review"
    yield f"{asked} in {result.project or 'the vault'}. Health {result.health}."
