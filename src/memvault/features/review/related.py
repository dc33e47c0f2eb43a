"""The answer to a new fact or decision: the nearest claims that stand, so that its writer can say which it replaces."""

from __future__ import annotations

from memvault.core.policy.gate import hide_purged
from memvault.core.store.layout import owner_of
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError
from memvault.features.knowledge.claims import Claim, kind_of
from memvault.features.knowledge.knowledge import project_knowledge
from memvault.features.review.commands import supersede
from memvault.features.review.likeness import COMPARED_KINDS, NEAR_DUPLICATE, Compared, odds
from memvault.features.sessions.item_commands import Related, Similar
from memvault.features.sessions.lookup import project_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.drafts import Draft
    from memvault.core.store.workspace import Workspace
    from memvault.features.sessions.item_commands import Written

_SHOWN = 3
_SHOWN_CHARS = 200
_MOST_ANSWERED = 20  # Of one batch. `review` finds what the rest repeat or replace.
_CANDIDATES = 40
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
    known = project_knowledge(ws, project, recorded=True)
    compared = Compared(known, list(claims.values()))
    related, similar = [], []
    for n, new in list(enumerate(claims.values(), len(compared.claims) - len(claims)))[:_MOST_ANSWERED]:
        ruled_on = {new.supersedes, *(other.id for other in known.rulings.disputes.get(new.id, ()))}
        meaning = _by_meaning(ws, new, compared.claims[:n])
        nearest = [(old, twin) for old, twin in _nearest(compared, n, meaning) if old.id not in ruled_on]
        # Whoever says what a claim corrects has looked already, and is shown only what it nearly repeats.
        nearest = [(old, twin) for old, twin in nearest if twin or not new.supersedes][:_SHOWN]
        for old, twin in nearest:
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


def _by_meaning(ws: Workspace, new: Claim, earlier: list[Claim]) -> dict[int, float]:
    """Those that are nearer than usual, by their place. If the model fails, the words alone decide."""
    try:
        if not ws.settings.flag("semantic_recall"):
            return {}
        from memvault.features.search.meaning import nearness

        found = nearness(ws, new.searched, earlier, _MEANING_SECONDS, stoppable=False)
    except MemvaultError as error:
        ws.warn(f"{error.message} {error.hint}")
        return {}
    return {n: near for n, near in enumerate(found) if near}


def _nearest(compared: Compared, n: int, meaning: dict[int, float]) -> list[tuple[Claim, bool]]:
    """The earlier claims that are near, each with whether it is a near-duplicate. Those come first."""
    worth = {each: value * compared.weight(each) for each, value in compared.vector(n).items()}
    rough = [sum(filter(None, map(worth.get, terms))) for terms in compared.terms[:n]]
    by_words = sorted(filter(rough.__getitem__, range(n)), key=rough.__getitem__)[-_CANDIDATES:]
    scored = []
    for other in {*by_words, *sorted(meaning, key=meaning.__getitem__)[-_CANDIDATES:]}:
        near = meaning.get(other, 0)
        score = (compared.cosine(n, other) + _MEANING * near) * odds(compared.claims[other], compared.claims[n])
        if (alike := compared.dice(n, other)) >= NEAR_DUPLICATE:
            scored.append((True, alike, other))
        elif score >= _LEAST_SCORE and (near > 0.4 or compared.shared(n, other)):
            scored.append((False, score, other))
    return [(compared.claims[other], twin) for twin, _, other in sorted(scored, reverse=True)]
