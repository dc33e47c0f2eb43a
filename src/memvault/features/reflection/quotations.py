"""A line of a Reflection notes what it quotes, so that it can be taken out when that changes.

The note is the line's anchor, which reading view hides: `%%anchor: claude-3f9a2c=81d0%%`, a hash for each claim.
"""

from __future__ import annotations

from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.standing import Rulings

_NOTED = pattern(r" %%anchor:((?: [\w-]+=[0-9a-f]+)+)%%")
_LAST_LINK = pattern(r"#\^([\w-]+)\|[^\]]*\]\]\)")  # As in "(source: [[auth/CONTEXT#^claude-3f9a2c|auth]])".


def _stamp(claim: Claim, rulings: Rulings) -> str:
    said = (claim.text[:1000], claim.tag, claim.confidence, claim.why or None, claim.until, bool(claim.contests))
    return digest(repr((said, rulings.fall_of(claim), claim.id in rulings.disputes)), 4)


def noted(claims: Iterable[Claim], rulings: Rulings) -> str:
    return " ".join(f"{claim.id}={_stamp(claim, rulings)}" for claim in claims)


def quoted_ids(line: str) -> list[str]:
    found = _NOTED.search(line)
    return [each.partition("=")[0] for each in found[1].split()] if found else _LAST_LINK.findall(line)


def is_outdated(
    line: str, find: Callable[[str], Claim | None], is_gone: Callable[[str], bool], rulings: Rulings
) -> bool:
    """Whether a claim that it quotes has been removed, reworded or rated anew, or has a new standing."""
    if found := _NOTED.search(line):
        stamps = (each.partition("=") for each in found[1].split())
        return any(
            _stamp(claim, rulings) != stamp if (claim := find(item_id)) else is_gone(item_id)
            for item_id, _, stamp in stamps
        )
    # The first release's lines only link to their source, which may be a log.
    claims = filter(None, map(find, _LAST_LINK.findall(line)))
    return any(rulings.fall_of(claim) or (claim.tag and f"`[{claim.tag}]`" not in line) for claim in claims)
