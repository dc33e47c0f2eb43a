"""Recall in the middle of a chat: the claims that bear on a prompt, and those that cite a file."""

from __future__ import annotations

from itertools import islice

from memvault.features.brief.claim_lines import claim_line, said_once
from memvault.features.knowledge.knowledge import knowledge_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from memvault.core.store.workspace import Workspace
    from memvault.features.brief.lines import Line
    from memvault.features.brief.told import Told
    from memvault.features.knowledge.claims import Claim, KnownNote
    from memvault.features.knowledge.knowledge import Knowledge

    Nearness = Callable[[list[str]], Sequence[float]]

PROMPT_BUDGET = 400
FILE_BUDGET = 150
_WITH_GROUNDS = 2
_MOST_LINES = 24  # More than a budget can hold.


def at_prompt(
    ws: Workspace, project: str | None, prompt: str, told: Told, nearness: Nearness | None = None
) -> tuple[Knowledge, list[tuple[Claim, bool]]]:
    """The knowledge of just the notes that matter now, and the claims that bear on the prompt, the best first.

    Each claim comes with whether it matches better than chance. `nearness` adds their likeness in meaning.
    """
    from memvault.features.brief.relevance import bearing_on, has_a_subject
    from memvault.features.brief.wording import Wording

    wording = Wording(ws, project)
    index, found = wording.index, []
    if has_a_subject(prompt) and not all(map(told.__contains__, index.ids)):
        found = bearing_on(wording, prompt, nearness(index.ids) if nearness else ())
    known = knowledge_of(ws, [*index.notes_with(told), *(index.paths[n] for n, _ in found)])
    versions: dict[str, list[Claim]] = {}  # Concurrent edits leave several with one id.
    for claim in known.standing_claims():
        versions.setdefault(claim.id, []).append(claim)
    return known, [(claim, likely) for n, likely in found for claim in versions.pop(index.ids[n], ())]


def prompt_lines(known: Knowledge, found: list[tuple[Claim, bool]], told: Told) -> list[Line]:
    lines = _lines(known, (claim for claim, _ in found), told)
    likely = {claim.id for claim, is_likely in found if is_likely}
    # A place for one more claim is worth more than the grounds of a less likely one, which `why` gives.
    for n, line in enumerate(lines):
        if line.part != "verify" and not (line.id in likely and (n < _WITH_GROUNDS or len(lines) <= 2 * _WITH_GROUNDS)):
            line.details = {name: value for name, value in line.details.items() if name not in ("source", "because")}
    return lines


def file_lines(known: Knowledge, paths: set[str], told: Told) -> list[Line]:
    """The user's word first, then firm claims, the latest first. `paths` are spelled as a source would cite them."""
    from memvault.features.knowledge.anchors import cited_paths

    standing = (item for item in known.standing_items() if item.is_claim)
    claims = [each for each in standing if not all(map(paths.isdisjoint, map(cited_paths, known.sources_of(each))))]
    claims.sort(key=lambda claim: (not claim.from_user, claim.hypothesis, -(claim.added or 0), -claim.line))
    return _lines(known, claims, told)


def cited_names(known: Knowledge) -> set[str]:
    """The names of all the files that a claim may cite, without their folders."""
    from memvault.features.knowledge.anchors import cited_paths

    def in_note(note: KnownNote) -> set[str]:
        return {path.rpartition("/")[2] for item in note.items if item.source for path in cited_paths(item)}

    return set().union(*known.derive("cited names", in_note).values(), *map(in_note, known.beyond))


def _lines(known: Knowledge, claims: Iterable[Claim], told: Told) -> list[Line]:
    heard = [claim for item_id in told if (claim := known.get(item_id)) and not known.rulings.fall_of(claim)]
    new = said_once(known, (claim for claim in claims if claim.id not in told), heard)
    return [claim_line(known, claim, "recalled", n) for n, claim in enumerate(islice(new, _MOST_LINES))]
