"""The lines of a brief that answer its query, from anywhere in the vault."""

from __future__ import annotations

from memvault.features.brief.claim_lines import claim_line
from memvault.features.brief.lines import Line, argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

_SHORT_LINE = 25  # Tokens. Few lines cost less, with the place that they come from.
_MOST_LINES = 400


def found_lines(ws: Workspace, query: str, budget: int) -> list[Line]:
    """Enough of what still stands to fill the budget, the best first."""
    from memvault.features.search.hits import snippet
    from memvault.features.search.query import best_lines

    said = set()
    fetch = f"memvault search {argument(query)}" if is_quotable(query) else ""
    best, sought = best_lines(ws, query, min(_MOST_LINES, budget // _SHORT_LINE + 1))
    lines = []
    for rank, found in enumerate(found for found in best if found.stands):
        claim, origin = found.claim, f"{found.note.document.path}:{found.passage.line}"
        if claim and found.known and (claim.tag or claim.author):
            lines.append(claim_line(found.known, claim, "found", rank, origin, fetch))
        elif (text := snippet(ws, found.passage, sought)) not in said:
            said.add(text)
            part = "verify" if claim and claim.hypothesis else "found"
            lines.append(Line(part, text, fetch=fetch, rank=rank, details={"from": origin}))
    return lines


def is_quotable(query: str) -> bool:
    """Whether a query can be repeated in a suggested command."""
    return 0 < len(query) <= 80 and query[0] != "-"
