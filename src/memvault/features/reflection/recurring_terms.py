"""The words and phrases that a project's notes keep coming back to."""

from __future__ import annotations

from itertools import pairwise

from memvault.core.text.patterns import pattern
from memvault.core.text.stopwords import STOP_WORDS
from memvault.core.text.words import words

_CLAUSE_END = pattern(r"[,;:()!?\n，。；：、！？]|\.\s")
_URL = pattern(r"https?://\S+")
# The words of any work log. They do not say what a project is about.
_COMMON_WORDS = """
above across add added adds against already always another around back below came cannot check checked come
day days decided done down else even ever every few find finish finished first fix fixed found get gets goes
going got instead keep keeps last later left less let like likely look made make makes may maybe might move
moved must need needed needs never new next nothing now off old once one only onto out over own per probably
put ran run runs said same says see seems session set since start started still take takes thing things three
time today todo tried try turned two under update updated upon use used user uses using via want wants way
week well went whether within without won work worked working works write wrote yes yesterday yet
今天 昨天 明天 我们 需要 可以 已经 使用 进行 完成 这个 一个 没有 因为 所以 但是 如果
"""
_COMMON = STOP_WORDS.union(_COMMON_WORDS.split())
_PARTICLES = frozenset("的了是在和与也就都把被很这那我你他")


def _telling(word: str) -> bool:
    if word in _COMMON or not word[0].isalpha() or len(word) > 24:
        return False
    return len(word) > 2 if word < "\u1100" else len(word) > 1 and _PARTICLES.isdisjoint(word)


def terms_in(text: str) -> list[str]:
    """The telling words of one statement, and each pair of them that stands together."""
    found: dict[str, None] = {}
    for clause in _CLAUSE_END.split(_URL.sub(",", text[:2000])):
        kept = [word if _telling(word) else "" for word in words(clause)]
        found.update(dict.fromkeys(filter(None, kept)))
        for first, second in pairwise(kept):
            if first and second and max(first, second) < "\u1100":
                found[f"{first} {second}"] = None
            elif first >= "\u1100" and second and first[-1] == second[0]:  # Overlapping CJK bigrams.
                found[first + second[1:]] = None
    return list(found)


def _pieces(term: str) -> set[str]:
    return {word.removesuffix("s") for word in words(term)}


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
    recurring.sort(key=lambda term: (-len(holders[term]), -counts[term], -len(words(term)), term))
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
