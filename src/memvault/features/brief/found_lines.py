"""The lines of a brief that answer its query, from anywhere in the vault."""

from __future__ import annotations

from datetime import date

from memvault.features.brief.claim_lines import claim_line
from memvault.features.brief.lines import Line, argument
from memvault.features.knowledge.projects import is_anothers_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.search.found import Found

_SHORT_LINE = 15  # Tokens. Few lines cost less, with the place that they come from.
_MOST_LINES = 2000
_WIDEST, _NARROWEST = 400, 160  # Characters.


def found_lines(ws: Workspace, query: str, budget: int) -> list[Line]:
    """Enough of what still stands to fill the budget, the best first."""
    from memvault.features.search.hits import snippet
    from memvault.features.search.query import best_lines

    fetch = f"{ws.program} search {argument(query)}" if is_quotable(query) else ""
    best, sought = best_lines(ws, query, min(_MOST_LINES, budget // _SHORT_LINE + 1))
    said: set[tuple[str, bool]] = set()
    named: dict[str, str] = {}
    lines = []
    usable = (found for found in best if found.stands and not is_anothers_memory(ws, found.note.document.path))
    for rank, found in enumerate(usable):
        claim, path = found.claim, found.note.document.path
        is_claim = claim and (claim.tag or claim.author)
        text = claim.text if claim and is_claim else snippet(ws, found.passage, sought, _width(found, best[0]))
        if (saying := (text, bool(claim and claim.from_user))) in said:  # That the user says so too is news.
            continue
        said.add(saying)
        if claim and is_claim and found.known:
            line = claim_line(found.known, claim, "found", rank, _origin(found), fetch)
        else:
            # A path is a quarter of a line, so a note's later lines give only its name, unless two notes share it.
            name, day = path.rpartition("/")[2], found.note.day
            repeated = named.get(name) == path
            named.setdefault(name, path)
            line = Line("verify" if claim and claim.hypothesis else "found", text, fetch=fetch, rank=rank)
            line.details = {"from": f"{name if repeated else path}:{found.passage.line}"}
            line.tail = f" ({date.fromordinal(day)})" if day and not repeated else ""
        lines.append(line)
    return lines


def _width(found: Found, best: Found) -> int:
    """The room of a line of prose goes with how well it matches."""
    return max(_NARROWEST, round(_WIDEST * found.score / best.score))


def _origin(found: Found) -> str:
    """A claim's id leads to its line, so its session is enough."""
    document = found.note.document
    return f"session {document.name}" if document.kind == "session" else f"{document.path}:{found.passage.line}"


def is_quotable(query: str) -> bool:
    """Whether a query can be repeated in a suggested command."""
    return 0 < len(query) <= 80 and query[0] != "-"
