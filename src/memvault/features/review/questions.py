"""What needs judgement among a project's claims, each with its reason and the commands that settle it."""

from __future__ import annotations

from memvault.core.text.dates import utc_iso
from memvault.features.knowledge.claims import VERDICT
from memvault.features.knowledge.standing import DISPUTED, EXPIRED, SOURCE_CHANGED, UNDERMINED
from memvault.features.review import commands, pairs
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim
    from memvault.features.knowledge.knowledge import Knowledge

REPLACED, DUPLICATE, OLD_HYPOTHESIS, OLD_TODO = "replaced", "duplicate", "old_hypothesis", "old_todo"
OLD_DAYS = 30

# What is known to mislead comes first, then what may, then what is only untidy. A pair adds its own score.
_WEIGHTS = {DISPUTED: 9, SOURCE_CHANGED: 8, UNDERMINED: 7, REPLACED: 3, DUPLICATE: 3}
_WEIGHTS |= {OLD_HYPOTHESIS: 2, EXPIRED: 1, OLD_TODO: 0}
_REASONS = {
    pairs.SAME: "They say the same thing.",
    pairs.DENIED: "One denies what the other says.",
    pairs.ONE_CHANGE: "They are worded alike, with a part changed.",
    pairs.GUESS_TESTED: "The first is an inference, and the later one may prove or refute it.",
    pairs.TELLS_OF_CHANGE: "The later one tells of a change, and may be about the same thing.",
    pairs.SUBJECT: "They may be about the same thing, and the later one may have taken its place.",
}
_GONE = "it no longer holds"


class Quoted(Record):
    """A claim, as much as is needed to judge it."""

    id: str
    text: str
    tag: str | None
    why: str | None
    source: str | None
    path: str
    added: str | None


class Question(Record):
    kind: str
    ids: list[str]  # One claim, or a pair with the older first.
    reason: str
    answers: list[str]  # Any one of them settles it.
    claims: list[Quoted]
    project: str  # Empty if it is about the user's memory alone.
    weight: float  # The most useful question has the highest.

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Question:
        return cls(**data).replace(claims=[Quoted(**claim) for claim in data["claims"]])


def by_use(questions: list[Question]) -> list[Question]:
    return sorted(questions, key=lambda question: (-question.weight, question.claims[0].added or "", question.ids))


def questions_about(ws: Workspace, known: Knowledge, scope: str) -> list[Question]:
    """The most useful first. A knowledge that has no day gives none that depends on the date."""
    found = [*doubts(known), *(_about_pair(known, pair) for pair in pairs.open_pairs(ws, known, scope))]
    if known.rulings.today:
        found += filter(None, (_about_age(known, claim) for claim in _once(known.items)))
    return by_use(found)


def doubts(known: Knowledge) -> Iterator[Question]:
    """The questions that a claim's standing raises. One claim can raise several, though it has one standing."""
    rulings, disputed, changed = known.rulings, set(), known.with_changed_source()
    resting = (item.id for note in known.notes.values() if note.named_ids for item in note.items)
    suspects = {*changed, *rulings.disputes, *resting}
    for claim in _once([item for item in known.items if item.id in suspects or item.contests]):
        if rulings.fall_of(claim):
            continue
        for other in rulings.disputes.get(claim.id, ()):
            if (sides := frozenset((claim.id, other.id))) not in disputed:
                disputed.add(sides)
                yield _about_dispute(known, claim, other)
        if claim.contests:
            yield _about_marking_down(claim)
        if claim.id in changed:
            yield _about_source(known, claim)
        if (claim.why or claim.source) and (fallen := rulings.undermining(claim)):
            reason = f"It rests on {', '.join(fallen)}, which no longer holds."
            yield _ask(UNDERMINED, [claim], reason, [commands.confirm(claim), commands.retire(claim, _GONE)])


def _once(items: list[Claim]) -> list[Claim]:
    """The claims among them. Concurrent edits leave several versions under one id."""
    return list({item.id: item for item in reversed(items) if item.is_claim}.values())


def _ask(kind: str, claims: list[Claim], reason: str, answers: list[str], score: float = 0) -> Question:
    quoted = [Quoted(c.id, c.text, "U" if c.from_user else c.tag, c.why, c.source, c.path, c.added_iso) for c in claims]
    project = next((claim.project for claim in claims if claim.project), "")
    return Question(kind, [c.id for c in claims], reason, answers, quoted, project, round(_WEIGHTS[kind] + score, 3))


def _about_pair(known: Knowledge, pair: pairs.Pair) -> Question:
    old, new = known.rulings.by_id[pair.old], known.rulings.by_id[pair.new]
    both = commands.confirm(old, f"--beside {new.id}")
    if pair.sign != pairs.SAME:
        answers = [commands.replace(old, new), both, commands.replace(new, old)]
        return _ask(REPLACED, [old, new], _REASONS[pair.sign], answers, pair.score)
    # The copy to keep is the more trusted, then the one that every project sees, then the later.
    spare, kept = sorted((old, new), key=lambda claim: (claim.from_user, not claim.hypothesis, not claim.project))
    return _ask(DUPLICATE, [old, new], _REASONS[pair.sign], [commands.replace(spare, kept), both], pair.score)


def _about_dispute(known: Knowledge, claim: Claim, other: Claim) -> Question:
    if other.kind == VERDICT:
        reason = f"The user said it, and {other.author} retired it without their word. It stays in force."
        return _ask(DISPUTED, [claim], reason, [commands.confirm(claim), commands.retire(claim, _GONE)])
    old, new = sorted((claim, other), key=lambda c: (c.supersedes in (claim.id, other.id), c.added or 0, c.id))
    ending = commands.retire(old, f"{new.id} holds")
    if new.supersedes == old.id and old.from_user and not new.speaks_for(old):
        reason, ending = "The second corrects what the user said, without their word.", commands.replace(old, new)
    elif new.supersedes == old.id and new.hypothesis:
        reason = "The second corrects a firm claim, and is only a guess."
    else:
        reason = "Two corrections disagree."
    answers = [ending, commands.retire(new, f"{old.id} holds"), commands.confirm(old, f"--beside {new.id}")]
    in_force = new if known.standing(old).outweighed else old
    return _ask(DISPUTED, [old, new], f"{reason} Meanwhile {in_force.id} is in force.", answers)


def _about_marking_down(claim: Claim) -> Question:
    how = f"ended it on {claim.until}" if claim.until else "marked it down"
    reason = f"The user said it, and {claim.edited_by or 'an agent'} {how}. It stays in force."
    restore = "--tag U" + " --confidence high" * (claim.tag == "U" and claim.hypothesis)
    answers = [
        commands.edit(claim, restore + " --until none" * bool(claim.until)),
        commands.edit(claim, f"--tag {claim.tag}{commands.AUTHORIZED}"),
        commands.retire(claim, _GONE),
    ]
    return _ask(DISPUTED, [claim], reason, answers)


def _about_source(known: Knowledge, claim: Claim) -> Question:
    latest = known.latest_source(claim) or claim
    if known.checkout.can_renew(latest):
        reason, confirm = f"The lines at {latest.source} have changed.", commands.confirm(claim)
    else:
        reason = f"{latest.source} is no longer in this checkout."
        confirm = commands.confirm(claim, '--source "<where it can be seen now>"')
    return _ask(SOURCE_CHANGED, [claim], reason, [confirm, commands.retire(claim, "its source has changed")])


def _about_age(known: Knowledge, claim: Claim) -> Question | None:
    if (fall := known.rulings.fall_of(claim)) == EXPIRED:
        reason = f"It held until {claim.until}, and has left the briefs. Confirm it only if it holds for good."
        confirm = commands.confirm(claim) + (commands.AUTHORIZED if claim.from_user else "")
        return _ask(EXPIRED, [claim], reason, [commands.retire(claim, "its time has passed"), confirm])
    guess = claim.hypothesis and not claim.contests and claim.kind != "question"
    if fall or not (claim.kind == "todo" or guess) or not (since := _unattended_since(known, claim)):
        return None
    if claim.kind == "todo":
        answers = [commands.tick(claim), commands.retire(claim, "no longer wanted"), commands.confirm(claim)]
        return _ask(OLD_TODO, [claim], f"It has been open since {since}.", answers)
    answers = [commands.edit(claim, "--confidence high"), commands.retire(claim, "a wrong guess")]
    return _ask(OLD_HYPOTHESIS, [claim], f"It has been a guess since {since}.", [*answers, commands.confirm(claim)])


def _unattended_since(known: Knowledge, claim: Claim) -> str | None:
    """The day it was written, if that is long ago. Confirming it once it is old answers the question for good."""
    added = claim.added or known.notes[claim.path].updated
    if not added:
        return None
    confirmed = [item.added for item in known.rulings.confirmations.get(claim.id, ())]
    if any(not time or _day(time) >= _day(added, OLD_DAYS) for time in confirmed):
        return None
    return _day(added) if _day(max([added, *filter(None, confirmed)]), OLD_DAYS) <= known.rulings.today else None


def _day(time: float, days_later: int = 0) -> str:
    return utc_iso(time + days_later * 86400)[:10]
