"""The answer to a new fact or decision: the nearest claims that stand, so that its writer can say which it replaces."""

from __future__ import annotations

from math import sqrt

from memvault.core.policy.gate import hide_purged
from memvault.core.store.layout import owner_of
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError
from memvault.features.knowledge.claim_index import ClaimIndex, project_index
from memvault.features.knowledge.claims import Claim, kind_of
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.review.commands import supersede
from memvault.features.review.likeness import (
    BEST_ODDS,
    COMPARED_KINDS,
    LIKENESS,
    NEAR_DUPLICATE,
    Compared,
    held_by,
    odds,
)
from memvault.features.sessions.item_commands import Related, Similar
from memvault.features.sessions.lookup import project_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace
    from memvault.features.sessions.item_commands import Written

    Scored = tuple[bool, float, Claim]  # With whether it is a near-duplicate.

_SHOWN = 3
_SHOWN_CHARS = 200
_MOST_ANSWERED = 20  # Of one batch. `review` finds what the rest repeat or replace.
_SHARING = 150  # Of the claims that share most words with a new one,
_CANDIDATES = 40  # so many may be near-duplicates, and as many again by meaning.
_WEIGHED = 6  # A cosine is slow, so only these first ones get it,
_WEIGHED_FOR_LENGTH = 16  # and these, which share most for their length.
_PART = 8  # Claims that are loaded at a time.
_LEAST_SCORE = 0.04
_MEANING = 0.2  # What a striking likeness of meaning adds to the cosine of the words.
_MEANING_SECONDS = 5


def advise(ws: Workspace, written: tuple[Written, ...], *, warn: bool) -> tuple[list[Related], list[Similar]]:
    """With `warn`, a near-duplicate gets a warning too. The write has succeeded, so nothing here may fail it."""
    try:
        return _advise(ws, written, warn)
    except Exception as error:
        ws.warn(f"It is saved, but the claims nearest to it could not be found: {error}")
        return [], []


def _advise(ws: Workspace, written: tuple[Written, ...], warn: bool) -> tuple[list[Related], list[Similar]]:
    claims = {item_id: claim for draft, item_id in written if (claim := _as_written(ws, draft, item_id))}
    if not claims:
        return [], []
    draft = written[0][0]
    project = project_of(ws, draft) if draft.session else None if draft.kind == "user" else owner_of(draft.name)
    index = project_index(ws, project, LIKENESS, held_by)
    # The new claims come last, whether or not they have reached the disk.
    index.remove(index.places_of(claims))
    topic = (draft.note.get("topic") or draft.session) if draft.session else ""
    for new in claims.values():
        index.add(new, topic, held_by(new, topic))
    compared = Compared(index.terms, index.holders.count)
    places = dict(enumerate(claims.values(), len(index.ids) - len(claims)))
    disputes = {}
    if any(each in claims for ties in index.ties.values() for tie in ties for each in tie):
        disputes = knowledge_of(ws, index.notes_with(claims), recorded=True).rulings.disputes
    related, similar = [], []
    for n, new in list(places.items())[:_MOST_ANSWERED]:
        ruled_on = {new.supersedes, *(other.id for other in disputes.get(new.id, ()))}
        for old, twin in _nearest(ws, index, compared, n, places, ruled_on):
            # A hash matches only a whole text, so what was purged is hidden before the cut.
            text, command = hide_purged(ws, old.text), supersede(old, new, ws.agent)
            tag = "U" if old.from_user else old.tag
            related.append(Related(old.id, one_line(text, _SHOWN_CHARS), old.path, old.added_iso, tag, new.id, command))
            if twin and warn and not new.supersedes:
                similar.append(Similar(old.id, text[:_SHOWN_CHARS], old.path))
    if similar:
        ws.warn(
            f"This is a near-duplicate of {related[0].id} in {related[0].path}: {related[0].text!r}. "
            f"If it corrects that, run: {related[0].supersede}"
        )
    return related, similar


def _as_written(ws: Workspace, draft: Draft, item_id: str) -> Claim | None:
    """From the draft, since a dry run leaves nothing on disk."""
    for block in draft.note.blocks_with_id(item_id)[:1]:
        if (kind := kind_of(block.item, in_session=bool(draft.session))) in COMPARED_KINDS:
            return Claim(**block.item.fields(), kind=kind, path=draft.path, session=draft.session, added=ws.time)
    return None


def _by_meaning(ws: Workspace, new: Claim, load_earlier: Callable[[], dict[int, Claim]]) -> dict[int, float]:
    """Those that are nearer than usual, by their place. If the model fails, the words alone decide."""
    try:
        if not ws.settings.flag("semantic_recall"):
            return {}
        from memvault.features.search.meaning import nearness

        earlier = load_earlier()
        found = nearness(ws, new.searched, list(earlier.values()), _MEANING_SECONDS, stoppable=False)
    except MemvaultError as error:
        ws.warn(f"{error.message} {error.hint}")
        return {}
    return {n: near for n, near in zip(earlier, found, strict=False) if near}


def _sharing_most(index: ClaimIndex, compared: Compared, n: int) -> dict[int, float]:
    """The earlier claims that share most with this one, each with a rough count. Of equals, the latest come first."""
    rough = [0.0] * len(index.ids)
    for each, value in compared.vector(n).items():
        worth = value * compared.weight(each)
        for other in index.holders.places(each):
            rough[other] += worth
    # A common word brings in most of the project, so only those that can be among the best are ranked in full.
    least = min(sorted(filter(None, rough[:n]))[-_SHARING:], default=1)
    best = sorted([(rough[at], index.added[at], at) for at in range(n) if rough[at] >= least], reverse=True)
    return {at: count for count, _, at in best[:_SHARING]}


def _candidates(index: ClaimIndex, sharing: dict[int, float], meaning: dict[int, float]) -> tuple[list[int], set[int]]:
    """The claims that may be near-duplicates, and those of them that are worth a cosine."""
    by_words = list(sharing)
    for_length = sorted(by_words, key=lambda at: -sharing[at] / sqrt(index.lengths[at]))
    by_meaning = sorted(meaning, key=meaning.__getitem__)[-_CANDIDATES:]
    weighed = {*by_words[:_WEIGHED], *for_length[:_WEIGHED_FOR_LENGTH], *by_meaning}
    return sorted(weighed.union(by_words[:_CANDIDATES])), weighed


def _nearest(
    ws: Workspace, index: ClaimIndex, compared: Compared, n: int, new: dict[int, Claim], ruled_on: set[str | None]
) -> list[tuple[Claim, bool]]:
    """The few earlier claims that are nearest, each with whether it is a near-duplicate. Those come first."""

    def claims_at(places: Collection[int]) -> dict[int, Claim]:
        stored = [at for at in places if at not in new]
        return (index.claims_at(ws, stored) if stored else {}) | {at: new[at] for at in places if at in new}

    def best(rows: list[Scored]) -> list[Scored]:
        return sorted(rows, key=lambda row: (*row[:2], row[2].added or 0, row[2].line), reverse=True)[:_SHOWN]

    meaning = _by_meaning(ws, new[n], lambda: claims_at(range(n)))
    candidates, weighed = _candidates(index, _sharing_most(index, compared, n), meaning)
    alike = {at: compared.dice(n, at) for at in candidates if index.ids[at] not in ruled_on}
    twins = [at for at in alike if alike[at] >= NEAR_DUPLICATE]
    scored = best([(True, alike[at], old) for at, old in claims_at(twins).items()])
    # Whoever says what a claim corrects has looked already, and is shown only what it nearly repeats.
    if new[n].supersedes or len(scored) == _SHOWN:
        return [(old, True) for _, _, old in scored]
    others = [at for at in alike if at in weighed and at not in twins]
    near = {at: compared.cosine(n, at) + _MEANING * meaning.get(at, 0) for at in others}
    others.sort(key=near.__getitem__, reverse=True)
    # Their odds need their notes, so they are loaded in parts, for as long as any could still be among the best.
    while others:
        for at, old in claims_at(others[:_PART]).items():
            score = near[at] * odds(old, new[n])
            if score >= _LEAST_SCORE and (meaning.get(at, 0) > 0.4 or compared.shared(n, at)):
                scored = best([*scored, (False, score, old)])
        least = scored[-1][1] if len(scored) == _SHOWN else _LEAST_SCORE
        others = [at for at in others[_PART:] if near[at] * BEST_ODDS >= least]
    return [(old, twin) for twin, _, old in scored]
