"""What recurs across sessions: one thing said again and again, or a subject that the work keeps coming back to."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from memvault.core.markdown.wikilinks import replace_links
from memvault.core.text.patterns import pattern
from memvault.core.text.stopwords import LOG_WORDS, names_a_subject
from memvault.core.text.terms import term
from memvault.core.text.words import is_unspaced, words
from memvault.features.knowledge.standing import wording
from memvault.features.reflection.statements import Statement

_CLAUSE_END = pattern(r"[,;:()!?/`\n，。；：、！？]|\.(?:\s|\w)")
_URL = pattern(r"https?://\S+")
_PASSING = ("handoff", "goal", "status", "artifacts")
_MOST = 6


def _telling(word: str) -> bool:
    shortest = 2 if is_unspaced(word[0]) else 3
    return names_a_subject(word) and word not in LOG_WORDS and word[0].isalpha() and shortest <= len(word) <= 24


def _phrases(text: str) -> Iterator[str]:
    """Each pair of telling words that stands together. One word alone recurs by chance."""
    for clause in _CLAUSE_END.split(_URL.sub(",", replace_links(text[:2000]))):
        for first, second in pairwise(words(clause, characters=False)):
            if not (_telling(first) and _telling(second)):
                continue
            if not (is_unspaced(first[0]) or is_unspaced(second[0])):
                yield f"{first} {second}"
            elif first[-1] == second[0]:  # Overlapping pairs of characters.
                yield first + second[1:]


def _terms(said: str) -> set[str]:
    return set(map(term, words(said, characters=False)))


def recurrences(statements: list[Statement], own_name: str) -> list[tuple[str, list[Statement]]]:
    """Each subject, with the latest statement of it in each note. Where the whole statement recurs, it is empty."""
    repeated: dict[str, dict[str, Statement]] = {}
    subjects: dict[str, dict[str, Statement]] = {}
    for each in statements:
        if each.item.section not in _PASSING and not each.item.hypothesis:
            repeated.setdefault(wording(each.item), {}).setdefault(each.path, each)
            for phrase in _phrases(each.item.text):
                subjects.setdefault(phrase, {}).setdefault(each.path, each)
    found = [("", list(said.values())) for said in sorted(repeated.values(), key=len, reverse=True) if len(said) > 1]
    least = 3 if len({each.path for each in statements}) > 5 else 2
    name = _terms(own_name)
    covered = {each for _, said in found for each in _terms(said[0].item.text)}
    for phrase in sorted(
        (phrase for phrase in subjects if len(subjects[phrase]) >= least), key=lambda p: -len(subjects[p])
    ):
        if len(found) < _MOST and covered.isdisjoint(pieces := _terms(phrase)) and not pieces <= name:
            found.append((phrase, list(subjects[phrase].values())))
            covered |= pieces
    return found[:_MOST]
