"""The words and phrases that a project's notes keep coming back to."""

from __future__ import annotations

from itertools import pairwise

from memvault.core.text.patterns import pattern
from memvault.core.text.stopwords import LOG_WORDS, names_a_subject
from memvault.core.text.terms import term as term_of
from memvault.core.text.words import words

_CLAUSE_END = pattern(r"[,;:()!?\n，。；：、！？]|\.\s")
_URL = pattern(r"https?://\S+")


def _telling(word: str) -> bool:
    shortest = 3 if word < "\u1100" else 2
    return names_a_subject(word) and word not in LOG_WORDS and word[0].isalpha() and shortest <= len(word) <= 24


def terms_in(text: str) -> list[str]:
    """The telling words of one statement, and each pair of them that stands together."""
    found: dict[str, None] = {}
    for clause in _CLAUSE_END.split(_URL.sub(",", text[:2000])):
        kept = [word if _telling(word) else "" for word in words(clause, characters=False)]
        found.update(dict.fromkeys(filter(None, kept)))
        for first, second in pairwise(kept):
            if first and second and max(first, second) < "\u1100":
                found[f"{first} {second}"] = None
            elif first >= "\u1100" and second and first[-1] == second[0]:  # Overlapping CJK bigrams.
                found[first + second[1:]] = None
    return list(found)


def _pieces(said: str) -> set[str]:
    return set(map(term_of, words(said, characters=False)))


def recurring_terms(notes: list[dict[str, int]], own_name: str, limit: int) -> list[tuple[str, int, list[int]]]:
    """Each term with its number of statements and the positions of its notes. The most widespread is first."""
    counts: dict[str, int] = {}
    holders: dict[str, list[int]] = {}
    for position, terms in enumerate(notes):
        for term, count in terms.items():
            counts[term] = counts.get(term, 0) + count
            holders.setdefault(term, []).append(position)
    recurring = [term for term, count in counts.items() if count > 2 or len(holders[term]) > 1]
    # Of a phrase and its words, equally common, the phrase says more.
    recurring.sort(key=lambda term: (-len(holders[term]), -counts[term], -len(words(term, characters=False)), term))
    chosen: list[str] = []
    name = _pieces(own_name)
    said: set[str] = set()
    for term in recurring:
        # One word used twice is often chance, so it is given only where there is little else.
        room = limit if counts[term] > 2 or " " in term else 2
        if len(chosen) < room and said.isdisjoint(pieces := _pieces(term)) and not pieces <= name:
            chosen.append(term)
            said |= pieces
    return [(term, counts[term], holders[term]) for term in chosen]
