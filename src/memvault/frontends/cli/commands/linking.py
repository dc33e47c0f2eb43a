"""`link`."""

from __future__ import annotations

from memvault.core.store.layout import owner_of
from memvault.core.text.tokens import plural
from memvault.frontends.cli.command import Call, Reply, amount, arg, command
from memvault.frontends.cli.output import Table, finding_lines, rest_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.features.linking.link import Linked

_SHOWN = 30


@command(
    arg("--method", choices=("bigram", "tfidf"), help="default: the link_method setting, else bigram"),
    arg("--threshold", metavar="X", type=amount, help="the lowest score to link, from 0 to 1 (bigram: 0.15)"),
    examples=("memvault link --dry-run", "memvault link --yes", "memvault link --method bigram --threshold 0.3 --yes"),
)
def run_link(call: Call) -> Reply:
    """Give each project memory a Related Memories section with its five best links at most. A batch."""
    result = call.vault.link(method=call.args.method, threshold=call.args.threshold)
    return Reply(result, _lines(result, call.args.dry_run))


def _lines(result: Linked, dry_run: bool) -> Iterator[str | Table]:
    yield from finding_lines(result.findings)
    if best := result.links[:_SHOWN]:
        rows = [(f"{link.score:.2f}", owner_of(link.a), owner_of(link.b), ", ".join(link.terms)) for link in best]
        yield from [""] * bool(result.plan)
        yield Table(("Score", "Project", "Project", "Shared terms"), rows)
    yield from rest_line(len(result.links), _SHOWN)
    yield (
        f"{plural(len(result.links), 'link')} among {plural(result.projects, 'project')} "
        f"({result.method}, from {result.threshold:g}); "
        f"{plural(len(result.changed), 'note')} {'would change' if dry_run else 'changed'}."
    )
