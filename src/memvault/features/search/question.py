"""Any text, read as a question: its words, its phrases and the days that it names. Nothing is an operator."""

from __future__ import annotations

from datetime import date

from memvault.core.text.periods import named_periods
from memvault.core.text.terms import phrase, plain
from memvault.core.text.words import is_unspaced, words

MAX_CHARACTERS = 4000
_MAX_PHRASES = 8
_SHORT_QUERY = 4  # Up to this many words, the whole query is also sought as typed.
_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」『』", '"'))
_EDGES = "\"'`.,;:!?()[]{}<>*，。？！"


class Question:
    def __init__(self, text: str, today: date) -> None:
        self.text = " ".join(text[:MAX_CHARACTERS].encode(errors="replace").decode().split())
        parts = self.text.translate(_QUOTES).split('"')
        quoted = parts[1:-1:2]  # A quote that is never closed is punctuation.
        self.terms = phrase(self.text)
        #: The terms of each quoted phrase.
        self.phrases = list(filter(None, map(phrase, quoted)))[:_MAX_PHRASES]
        #: Whether there is nothing but phrases, so that a note without them is no answer.
        self.strict = bool(self.phrases) and not any(words(part) for part in parts[::2])
        #: Texts that are worth more as typed than as words (`blue-green`, `v3.14.2`), with their terms.
        self.literals = {text: terms for text in _literals(self.text, quoted) if (terms := phrase(text))}
        self.periods = named_periods(self.text, list(map(plain, words(self.text))), today)


def _literals(text: str, quoted: list[str]) -> list[str]:
    chunks = [chunk for chunk in (chunk.strip(_EDGES) for chunk in text.split()) if chunk]
    joined = [
        chunk
        for chunk in chunks
        if "'" not in chunk and "’" not in chunk and len(parts := words(chunk)) > 1 and not is_unspaced(parts[0])
    ]
    whole = [text.strip(_EDGES)] if len(chunks) <= _SHORT_QUERY else []
    return [*whole, *quoted, *joined][:_MAX_PHRASES]
