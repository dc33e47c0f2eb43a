"""Which of a project's claims bear on a prompt, and how many of them are worth giving."""

from __future__ import annotations

from itertools import islice
from math import log, sqrt

from memvault.core.text.everyday import everyday_words, is_everyday, is_short
from memvault.core.text.query_terms import query_terms
from memvault.core.text.terms import term
from memvault.core.text.vocabulary import Vocabulary
from memvault.core.text.words import is_unspaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memvault.features.brief.wording import Wording

_ENDS_READ = 600  # Characters. A long prompt is a paste, with the request before or after it.
_MOST_WORDS = 400
_EVERYDAY = 0.5  # What a word of ordinary talk weighs, beside one that names a subject.
_TOPIC = 0.3  # What a word of its session's topic weighs, beside one of the claim's own.
_USERS_WORD = 1.5  # A missed word of the user's costs more than a missed fact,
_RULE = 1.25  # and so does whatever forbids, obliges or warns.
_FOLLOWED = 2  # This many of the best matches each bring this many later claims on the same thing.
_MOST_COMPARED = 60  # Of a best match's words.
_TOO_COMMON = 60  # Uses. Such a word says little of likeness, and takes the longest to compare.
_ALIKE = 0.5  # Two wordings of one thing seldom share more than this.
_TERSE = 2  # Words that name a subject. So few cannot show that a prompt is about something else.
_LEAST_KNOWN = 0.25  # A paste is full of unknown words, which say nothing against the request beside it.

# A claim's strength is 1 for one rare word in common, which the best claim has by chance.
_WORTH_GIVING = 0.74  # Less than chance, since a missed claim costs more than a needless one.
_LIKELY = 1.2
_MEANING = 0.4  # What likeness in meaning can add. A striking one is worth giving by itself.
_BESIDE_MEANING = 0.85  # Some claim is always the nearest, so what the words show then counts for less.
_WEAKEST = 0.25  # Of the best.
_MOST = 20  # Those that the chat has been told count too.
_CROWDED = 200  # Claims. Among more, so many pass by chance that the bar rises,
_SPARED = 3  # though not for the best few.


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
    index, rules = wording.index, wording.rules()
    scores = _strengths(wording, prompt_ends(prompt))
    if nearness:
        scores = {n: _BESIDE_MEANING * score for n, score in scores.items()}
        _add(scores, {n: _MEANING * near if near < 1 else _WORTH_GIVING for n, near in enumerate(nearness) if near}, 1)
    _follow(wording, scores)
    weighed = {
        n: score * (_USERS_WORD if index.from_user[n] else 1) * (_RULE if n in rules else 1)
        for n, score in scores.items()
    }
    least = max(_WORTH_GIVING, _WEAKEST * max(weighed.values(), default=0))
    ranked = sorted((n for n in weighed if weighed[n] >= least), key=lambda n: (-weighed[n], -index.added[n]))
    raised = _WORTH_GIVING * (len(index.ids) / _CROWDED) ** 0.25
    chosen = ranked[:_SPARED] + [n for n in ranked[_SPARED:_MOST] if weighed[n] >= raised]
    return [(n, scores[n] >= _LIKELY) for n in chosen]


def _strengths(wording: Wording, prompt: str) -> dict[int, float]:
    """How strongly the prompt's words point to each claim that has any, by its place."""
    index = wording.index
    said = everyday_words(prompt)
    everyday = {term(word) for word, is_so in said.items() if is_so}
    doubtful = everyday if wording.may_be_english() else everyday | {term(word) for word in said if is_short(word)}
    scores: dict[int, float] = {}
    known = unknown = 0.0  # Of the words that name a subject.
    for asked in query_terms(prompt, Vocabulary([index.holders.terms()]), most=_MOST_WORDS):
        gains, rarity = wording.gains(asked.forms)
        if topical := {path for path, topic in index.topics.items() if f" {asked.term} " in topic}:
            gains = {n: _TOPIC * rarity for n, path in enumerate(index.paths) if path in topical} | gains
        weight = asked.weight * (_EVERYDAY if asked.term in doubtful else 1)
        _add(scores, gains, weight)
        if asked.term in everyday:
            continue
        if asked.forms:
            known += weight
        else:  # Without spaces, every other pair of characters lies across two words.
            unknown += weight / (2 if is_unspaced(asked.term) else 1)
    familiar = _familiar(known, unknown)
    # The more claims there are, the better the best chance match. Cues are a second wording, and a second chance.
    chance = log(8 + len(index.ids) + sum(index.cued))
    return {n: score * familiar / chance for n, score in scores.items()}


def _familiar(known: float, unknown: float) -> float:
    """The more of a prompt is about things that no claim names, the likelier that the rest matches by chance."""
    if not known:
        return 0
    return 1 if known + unknown <= _TERSE else sqrt(max(_LEAST_KNOWN, known / (known + unknown + 1)))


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
