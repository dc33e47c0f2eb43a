"""Words in any script. Chinese, Japanese and Korean have no reliable spaces, so they become bigrams."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import CJK

_ASCII_WORD = pattern(r"[a-z0-9]+")
_WORD = pattern(rf"([{CJK}]+)|((?:[^\W_{CJK}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e])+)")


def words(text: str) -> list[str]:
    """Lower-case words and overlapping CJK bigrams, in order."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    import unicodedata

    found = []
    for run, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if len(run) > 1:
            found += [run[n : n + 2] for n in range(len(run) - 1)]
        else:
            found.append(run or word)
    return found
