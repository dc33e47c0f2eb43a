"""Which of a project's claims bear on a prompt, and how many of them are worth giving."""

from __future__ import annotations

from itertools import islice
from math import ceil, log, sqrt

from memvault.core.text.everyday import everyday_words, is_everyday
from memvault.core.text.query_terms import query_terms
from memvault.core.text.terms import term
from memvault.core.text.vocabulary import Vocabulary
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memvault.features.brief.wording import Wording

_ENDS_READ = 600  # Characters. A long prompt is a paste, with the request before or after it.
_MOST_WORDS = 400
_EVERYDAY = 0.5  # What a word of ordinary talk weighs, beside one that names a subject.
_TOPIC = 0.3  # What a word of its session's topic weighs, beside one of the claim's own.
_USERS_WORD = 1.3  # A missed rule costs more than a missed fact.
_MEANING = 0.5  # What a striking likeness in meaning adds, as a share of the best score by words.
_FOLLOWED = 2  # This many of the best matches each bring this many later claims on the same thing.
_MOST_COMPARED = 60  # Of a best match's words.
_TOO_COMMON = 60  # Uses. Such a word says little of likeness, and takes the longest to compare.
_ALIKE = 1 / 3  # Two wordings of one thing seldom share more than this.

# Evidence is a score divided by what the best claim would score by chance, with one rare word in common.
_NO_SIGN, _SURE = 0.8, 1.45  # Between these the number of claims that are given rises from none to _MOST.
_MOST = 16  # Those that the chat has been told count too.
_WEAKEST = 0.25  # Of the best score.
_BY_ITSELF = 1.0  # Whatever the prompt as a whole shows, a claim with this much evidence is given,
_WORTH_THE_RISK = 0.6  # or with this much if it is the user's word, or matches much of the prompt,
_MOST_BY_THEMSELVES = 3  # but only a few of them.


class Match(Record):
    """How a prompt's words meet some claims, each by its place in their list."""

    scores: dict[int, float]
    evidence: dict[int, float]  # From the words that name a subject, since small talk matches by chance.
    subjects: float  # How many of those words the claims know.
    whole: float  # The evidence of a claim that had all of them.


def prompt_ends(prompt: str) -> str:
    return prompt if len(prompt) <= 2 * _ENDS_READ else f"{prompt[:_ENDS_READ]}\n{prompt[-_ENDS_READ:]}"


def has_a_subject(prompt: str) -> bool:
    """False for "ok, go ahead", which no claim can bear on."""
    return not all(everyday_words(prompt_ends(prompt)).values())


def bearing_on(wording: Wording, prompt: str, nearness: Sequence[float] = ()) -> list[tuple[int, bool]]:
    """The best first: many if the prompt is clearly about the project, and on weak evidence a few or none.

    Each claim's place comes with whether it matches better than chance would.
    `nearness` is each claim's likeness to the prompt in meaning, from 0 to 1, if that is known.
    """
    match = _match(wording, prompt_ends(prompt))
    scores = match.scores
    best = max(scores.values(), default=1)
    for n, near in enumerate(nearness):
        if near:
            scores[n] = scores.get(n, 0) + _MEANING * near * best
    _follow(wording, scores)
    scores = {n: score * (_USERS_WORD if wording.index.from_user[n] else 1) for n, score in scores.items()}
    ranked = sorted(scores, key=lambda n: (-scores[n], -wording.index.added[n]))
    count = _worth_giving(match)
    chosen = {n for n in ranked[:count] if scores[n] >= _WEAKEST * scores[ranked[0]]}

    def stands_out(n: int) -> bool:
        evidence = match.evidence.get(n, 0)
        worth_the_risk = wording.index.from_user[n] or evidence >= 0.4 * match.whole
        return evidence >= (_WORTH_THE_RISK if worth_the_risk else _BY_ITSELF) or bool(nearness and nearness[n] >= 1)

    chosen.update([n for n in ranked if stands_out(n)][:_MOST_BY_THEMSELVES])
    return [(n, match.evidence.get(n, 0) >= _BY_ITSELF) for n in ranked if n in chosen]


def _worth_giving(match: Match) -> int:
    """A subject of the project has several claims and several words. A chance match has one of each."""
    evidence = sum(sorted(match.evidence.values())[-3:]) / 3 * sqrt(min(1, match.subjects / 4))
    a_hint = match.subjects >= 2 and max(match.evidence.values()) >= _WORTH_THE_RISK
    return max(a_hint, ceil(_MOST * min(1, (evidence - _NO_SIGN) / (_SURE - _NO_SIGN))))


def _match(wording: Wording, prompt: str) -> Match:
    everyday = {term(word) for word, is_so in everyday_words(prompt).items() if is_so}
    # The more claims there are, the better the best chance match. Cues are a second wording, and a second chance.
    chance = log(8 + len(wording.index.ids) + sum(wording.index.cued))
    match = Match({}, {}, 0, 0)
    for asked in query_terms(prompt, Vocabulary([wording.index.holders.terms()]), most=_MOST_WORDS):
        gains, rarity = wording.gains(asked.forms)
        weight = asked.weight * (_EVERYDAY if asked.term in everyday else 1)
        if asked.term not in everyday:
            match.subjects += weight * max(asked.forms.values(), default=0)
            match.whole += weight * rarity / chance
            _add(match.evidence, gains, weight / chance)
        if topical := {path for path, topic in wording.index.topics.items() if f" {asked.term} " in topic}:
            gains = {n: _TOPIC * rarity for n, path in enumerate(wording.index.paths) if path in topical} | gains
        _add(match.scores, gains, weight)
    return match


def _follow(wording: Wording, scores: dict[int, float]) -> None:
    """Add to the scores of later claims that are like the best matches.

    People ask in the words that they know, which are those of the old state of things. The claim that
    changed it may share none with the prompt, and its writer may not have said what it supersedes.
    """
    index = wording.index
    bonus: dict[int, float] = {}
    for best in sorted(scores, key=lambda n: -scores[n])[:_FOLLOWED]:
        alike: dict[int, float] = {}
        several: set[int] = set()  # One word in common says nothing.
        rare = (each for each in dict.fromkeys(index.terms[best].split()) if index.holders.count(each) <= _TOO_COMMON)
        for each in islice((each for each in rare if not is_everyday(each)), _MOST_COMPARED):
            gains, _ = wording.gains({each: 1})
            several |= gains.keys() & alike.keys()
            _add(alike, gains, 1)
        later = (n for n in sorted(several) if index.added[n] > index.added[best])
        for n in sorted(later, key=lambda n: -alike[n])[:_FOLLOWED]:
            bonus[n] = max(bonus.get(n, 0), scores[best] * min(1, alike[n] / alike[best] / _ALIKE))
    _add(scores, bonus, 1)


def _add(scores: dict[int, float], gains: dict[int, float], weight: float) -> None:
    for n, gain in gains.items():
        scores[n] = scores.get(n, 0) + weight * gain
