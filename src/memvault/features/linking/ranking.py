"""Each project memory's best links, with their reasons. No I/O."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import CJK
from memvault.core.text.words import words
from memvault.features.linking.bigram import nearest_by_bigrams
from memvault.features.linking.compared_text import subject_term
from memvault.features.linking.tfidf import Vectors, nearest_by_tfidf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    Ranking = list[list[tuple[int, float, list[str]]]]

MOST_LINKS = 5
_TERMS_SHOWN = 3
_LONGEST_TERM = 30
_LONGEST_PHRASE = 6
_UNSPACED = pattern(f"[{CJK}]+")


def rank_links(
    texts: Sequence[str], names: Sequence[str], method: str, threshold: float, progress: Callable[[int], None]
) -> Ranking:
    """For each text: the index, score and shared terms of its nearest, best first."""
    ranking: Ranking = [[] for _ in texts]
    # The bigrams' tables are let go before the vectors, which give the reasons, are built.
    by_bigrams = list(nearest_by_bigrams(texts, threshold, MOST_LINKS)) if method == "bigram" else None
    vectors = Vectors(texts, names)
    nearest = nearest_by_tfidf(vectors, threshold, MOST_LINKS) if by_bigrams is None else by_bigrams
    for done, (a, found) in enumerate(nearest, 1):
        progress(done)
        said = list(dict.fromkeys(words(texts[a], characters=False))) if found else []
        spelled = dict(zip(map(subject_term, reversed(said)), reversed(said), strict=True))
        for b, score in found:
            shared = [spelled[each] for each in vectors.shared(a, b, 3 * _TERMS_SHOWN)]
            ranking[a].append((b, score, _readable(shared, texts[a], texts[b])))
    return ranking


def _readable(shared: list[str], text: str, other: str) -> list[str]:
    shown: list[str] = []
    for word in shared:
        if len(shown) < _TERMS_SHOWN and len(word) <= _LONGEST_TERM and not any(word in known for known in shown):
            shown.append(_phrase(word, text, other) if _UNSPACED.fullmatch(word) else word)
    return shown


def _phrase(bigram: str, text: str, other: str) -> str:
    """A CJK bigram is often half a word, so it grows for as long as both texts go on alike."""
    start = text.find(bigram)
    end = start + len(bigram)

    def grows(left: int, right: int, added: int) -> bool:
        fits = left >= 0 and right <= len(text) and right - left <= _LONGEST_PHRASE
        return fits and bool(_UNSPACED.match(text[added]) and subject_term(text[added])) and text[left:right] in other

    if start < 0:  # It was spelled with compatibility characters.
        return bigram
    while grows(start - 1, end, start - 1):
        start -= 1
    while grows(start, end + 1, end):
        end += 1
    return text[start:end]
