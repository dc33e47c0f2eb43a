"""The standing of a claim: one pure function, which every surface asks, so that no two can disagree."""

from __future__ import annotations

from memvault.core.markdown.verdicts import BOTH, CONFIRM, PIN, REPLACE, RETIRE, read_verdict
from memvault.core.text.patterns import pattern
from memvault.core.text.stand_ins import lru_cache
from memvault.core.text.tokens import one_line
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.core.markdown.items import Item
    from memvault.features.knowledge.claims import Claim

# Where several apply, the last wins.
CURRENT = "current"
HYPOTHESIS = "hypothesis"
DISPUTED = "disputed"
SOURCE_CHANGED = "source_changed"
UNDERMINED = "undermined"
EXPIRED = "expired"
SUPERSEDED = "superseded"
RETIRED = "retired"
DONE = "done"

TO_VERIFY = (HYPOTHESIS, SOURCE_CHANGED, UNDERMINED)
FALLEN = (EXPIRED, SUPERSEDED, RETIRED, DONE)

_ITEM_ID = pattern(r"(?<![\w-])[a-z0-9][a-z0-9-]*-[0-9a-f]{6}(?![\w-])")  # As in "follows from claude-3f9a2c".


class Standing(Record):
    name: str = CURRENT
    superseded_by: str | None = None
    retired_by: str | None = None  # The verdict. None if a person struck the line through.
    disputed_with: tuple[str, ...] = ()  # The other sides. Empty if the dispute is an edit of the claim itself.
    outweighed: bool = False  # In a dispute, whether another side is stronger and so stays in force.
    undermined_by: tuple[str, ...] = ()
    pinned: bool = False

    @property
    def stands(self) -> bool:
        return self.name not in FALLEN

    @property
    def settled(self) -> bool:
        """Whether an agent may act on it without checking first."""
        return self.name == CURRENT or (self.name == DISPUTED and not self.outweighed)

    @property
    def note(self) -> str:
        """A few words for a reader, where the item's own marks do not already show its standing."""
        if self.name == SUPERSEDED:
            return f"SUPERSEDED by: {self.superseded_by}"
        if self.name == DISPUTED:
            sides = ", ".join(self.disputed_with)
            if not sides:
                return "DISPUTED: the user said it and an agent marked it down; it stays in force"
            return f"DISPUTED with {sides}; {'the other' if self.outweighed else 'this one'} stays in force"
        if self.name == UNDERMINED:
            return f"VERIFY: it rests on {', '.join(self.undermined_by)}, which no longer holds"
        if self.name == SOURCE_CHANGED:
            return "VERIFY: its source has changed"
        return self.name.upper() if self.name in (EXPIRED, RETIRED) else ""


_PLAIN = Standing()


def standing_of(claim: Claim, rulings: Rulings, *, source_changed: bool = False) -> Standing:
    others = rulings.disputes.get(claim.id, ())
    undermined_by = rulings.undermining(claim) if claim.why or claim.source else ()
    if fall := rulings.fall_of(claim):
        name = fall
    elif undermined_by:
        name = UNDERMINED
    elif source_changed:
        name = SOURCE_CHANGED
    elif others or claim.contests:
        name = DISPUTED
    elif claim.hypothesis:
        name = HYPOTHESIS
    elif claim.id not in rulings.pinned:
        return _PLAIN
    else:
        name = CURRENT
    corrections, retirement = rulings.corrections.get(claim.id), rulings.retirements.get(claim.id)
    return Standing(
        name,
        superseded_by=max(corrections, key=_strength).id if corrections else None,
        retired_by=retirement.id if retirement else None,
        disputed_with=tuple(dict.fromkeys(other.id for other in others)),
        outweighed=any(rulings.outweighs(other, claim) for other in others),
        undermined_by=undermined_by,
        pinned=claim.id in rulings.pinned,
    )


def named_ids(claim: Claim) -> list[str]:
    """The ids of the other items that this one rules on or rests on."""
    return [*claim.ruled_ids, *(_grounds(claim) if claim.why or claim.source else ())]


def _grounds(claim: Claim) -> list[str]:
    said = f"{claim.why or ''} {claim.source or ''}"
    return [found for found in _ITEM_ID.findall(said) if found != claim.id] if "-" in said else []


def _strength(claim: Claim) -> tuple[bool, bool, float, str]:
    """The user's word, then a firm claim, then the later one."""
    return claim.is_users_word, claim.from_user or not claim.hypothesis, claim.added or 0, claim.id


class Rulings:
    """What the corrections and verdicts among a set of items say of each other, by the id ruled on."""

    def __init__(self, items: Iterable[Claim], today: str) -> None:
        self.today = today  # Empty if nothing is to expire.
        self.by_id: dict[str, Claim] = {}
        self.corrections: dict[str, list[Claim]] = {}  # Those that supersede it.
        self.replaces: dict[str, list[str]] = {}  # The other way round.
        self.retirements: dict[str, Claim] = {}
        self.confirmations: dict[str, list[Claim]] = {}
        self.both_true: set[frozenset[str]] = set()
        self.disputes: dict[str, list[Claim]] = {}
        self.pinned: set[str] = set()
        self._doubts_answered: dict[str, set[str]] = {}  # The grounds, last days and verdicts that a confirm saw.
        self._challenges: list[tuple[Claim, Claim]] = []  # An item, and the claim that it failed to end.
        self._earlier: dict[str, Claim] = {}  # A ruling still names a typed item once lines are typed under it.
        ruling = []
        for item in items:
            self.by_id.setdefault(item.id, item)
            if item.supersedes or item.verdict:
                ruling.append(item)
            if "\n" in item.text:
                self._earlier.update(dict.fromkeys(item.earlier_ids, item))
        for item in ruling:
            self._take(item)
        self._pass_on_challenges()
        self._failed = {(new.id, old.id) for new, old in self._challenges}
        self._break_circles()
        self._find_disputes()
        self.pinned.update(heir.id for item_id in list(self.pinned) for heir in self.heirs(item_id))

    @property
    def turn_on_times(self) -> bool:
        """Whether some standing depends on which of two items was written first."""
        rivals = any(len(corrections) > 1 for corrections in self.corrections.values())
        return bool(self.disputes) or rivals or any(map(self.undermining, self.by_id.values()))

    def fall_of(self, claim: Claim) -> str | None:
        """Why the claim no longer stands, if it does not."""
        if claim.done:
            return DONE
        if claim.cancelled or claim.id in self.retirements:
            return RETIRED
        if claim.id in self.corrections:
            return SUPERSEDED
        if claim.until and claim.until < self.today and not claim.contests:
            return None if claim.until in self._doubts_answered.get(claim.id, ()) else EXPIRED
        return None

    def outweighs(self, one: Claim, other: Claim) -> bool:
        """In a dispute. Between equals, a claim that the other failed to end stays in force, and else the later."""
        sides = ((one, other), (other, one))
        first, second = ((*_strength(a)[:2], (b.id, a.id) in self._failed, *_strength(a)[2:]) for a, b in sides)
        return first > second

    def heirs(self, item_id: str) -> list[Claim]:
        """The corrections that have taken a claim's place in the end."""
        later = (self.by_id[found] for found in sorted(self.successors(item_id)))
        return [claim for claim in later if claim.id not in self.corrections]

    def successors(self, item_id: str) -> set[str]:
        """The ids that correct this one, those that correct them, and so on."""
        found: set[str] = set()
        pending = [item_id]
        while pending:
            new = {correction.id for correction in self.corrections.get(pending.pop(), ())} - found
            found |= new
            pending += new
        return found

    def undermining(self, claim: Claim) -> tuple[str, ...]:
        """The claims named in its reason or source that have fallen since."""
        answered = self._doubts_answered.get(claim.id, ())
        return tuple(
            found for found in dict.fromkeys(_grounds(claim)) if found not in answered and self._fell(found, claim)
        )

    def _fell(self, ground_id: str, claim: Claim) -> bool:
        ground = self.by_id.get(ground_id)
        if ground is None or self.fall_of(ground) not in (SUPERSEDED, RETIRED):
            return False
        if ground_id == claim.supersedes or claim.id in self.successors(ground_id):
            return False
        # A reason may well say that an earlier claim was dropped.
        enders = [*self.corrections.get(ground_id, ()), *filter(None, [self.retirements.get(ground_id)])]
        return not any(ender.added and claim.added and ender.added < claim.added for ender in enders)

    def _named(self, item_id: str) -> Claim | None:
        return self.by_id.get(item_id) or self._earlier.get(item_id)

    def _take(self, item: Claim) -> None:
        if item.supersedes and (old := self._named(item.supersedes)) and old.id != item.id:
            self._correct(old, item, item)
        verdict = None if item.cancelled else read_verdict(item.verdict)
        if verdict is None or (claim := self._named(verdict.claim)) is None:
            return
        if verdict.kind == PIN:
            self.pinned.add(claim.id)
        elif verdict.kind == CONFIRM:
            self.confirmations.setdefault(claim.id, []).append(item)
            self._doubts_answered.setdefault(claim.id, set()).update(verdict.others)
        elif verdict.kind == BOTH:
            self.both_true.update(frozenset((claim.id, other)) for other in verdict.others)
        elif verdict.kind == REPLACE:
            for new in filter(None, map(self.by_id.get, verdict.others)):
                self._correct(claim, new, item)
        elif verdict.kind == RETIRE and claim.from_user and not item.speaks_for(claim):
            self._challenges.append((item, claim))
        elif verdict.kind == RETIRE:
            self.retirements.setdefault(claim.id, item)

    def _correct(self, old: Claim, new: Claim, ruling: Claim) -> None:
        """`ruling` is the item that says so: the correction itself, or a verdict."""
        allowed = not old.from_user or ruling.speaks_for(old) or new.speaks_for(old)
        a_guess_against_a_fact = new.hypothesis and not new.contests and not old.hypothesis and not ruling.authorized
        if not allowed or a_guess_against_a_fact:
            self._challenges.append((new, old))
        elif old.id not in self.replaces.setdefault(new.id, []):
            self.corrections.setdefault(old.id, []).append(new)
            self.replaces[new.id].append(old.id)

    def _pass_on_challenges(self) -> None:
        """A correction takes its claim's place in a dispute too. Else correcting twice would end the dispute unseen."""
        self._challenges += [
            (heir, old)
            for new, old in self._challenges
            if {new.id, old.id} not in self.both_true
            for heir in self.heirs(new.id)
            if wording(heir) != wording(old)
        ]

    def _break_circles(self) -> None:
        """Two devices can each replace the other's choice. Then neither claim may vanish."""
        circular = [
            (new, self.by_id[old])
            for old, corrections in self.corrections.items()
            for new in corrections
            if old in self.replaces and old in self.successors(new.id)
        ]
        for new, old in circular:
            self.corrections[old.id].remove(new)
            self.replaces[new.id].remove(old.id)
            if not self.corrections[old.id]:
                del self.corrections[old.id]
        self._challenges += circular

    def _find_disputes(self) -> None:
        pairs = list(self._challenges)
        for old in (old for old, corrections in self.corrections.items() if len(corrections) > 1):
            heirs = self.heirs(old)
            pairs += [(a, b) for n, a in enumerate(heirs) for b in heirs[:n] if wording(a) != wording(b)]
        for first, second in pairs:
            answered = {first.id, second.id} in self.both_true or first.id in self._doubts_answered.get(second.id, ())
            if not (answered or self.fall_of(first) or self.fall_of(second)):
                self.disputes.setdefault(first.id, []).append(second)
                self.disputes.setdefault(second.id, []).append(first)


def wording(claim: Item) -> str:
    """The text without its case, spacing and final stop. Claims with one wording say the same thing."""
    return _plain(claim.text)


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    return one_line(text).casefold().rstrip(".。")
