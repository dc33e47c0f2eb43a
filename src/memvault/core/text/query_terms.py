"""Any text, read as a question: the words that count, and the terms that each may be found as.

held = [terms(text) for text in texts]
for asked in query_terms(prompt, Vocabulary({each for found in held for each in found})):
    counts = [sum(asked.forms.get(each, 0) for each in found) for found in held]
    ...  # Each text gains asked.weight × bm25.rarity(…) × bm25.saturated(count, …).
"""

from __future__ import annotations

from memvault.core.text.stopwords import STOP_WORDS
from memvault.core.text.terms import term
from memvault.core.text.vocabulary import Vocabulary
from memvault.core.text.words import inner_words, is_unspaced, runs, words
from memvault.records import Record

MOST_WORDS = 64
CHARACTER_WEIGHT = 0.4  # One Chinese character, beside a pair.
INNER_WEIGHT = 0.5  # A word inside an identifier, beside the whole.


class QueryTerm(Record):
    term: str
    weight: float  # 1 for an ordinary word. Its rarity is for the caller to count.
    forms: dict[str, float]  # The vocabulary's terms that it matches, each with its worth. Empty if there are none.


def query_terms(
    text: str, vocabulary: Vocabulary, *, guess: bool = False, stop_words: bool = False, most: int = MOST_WORDS
) -> list[QueryTerm]:
    """The first `most` distinct words that count. `guess` allows for typos and unfinished words.

    Stop words never count, unless `stop_words` is set and the text has nothing else.
    """
    everything = words(text)
    # `IT` and `WHO` are names, unless the whole question is in capitals.
    names = () if text.isupper() else {word.lower() for word in text.split() if len(word) > 1 and word.isupper()}
    counted = [word for word in everything if word not in STOP_WORDS or word in names]
    weighed = [
        (word, CHARACTER_WEIGHT if len(word) == 1 and is_unspaced(word) else 1.0)
        for word in counted or (everything if stop_words else ())
    ]
    inner = (word for run in runs(text) for word in inner_words(run.decode()))
    weighed += [(word, INNER_WEIGHT) for word in inner if word not in STOP_WORDS]
    found: dict[str, QueryTerm] = {}
    for word, weight in weighed:
        if len(found) < most and (own := term(word)) and own not in found:
            found[own] = QueryTerm(own, weight, vocabulary.forms(word, guess=guess))
    return list(found.values())
