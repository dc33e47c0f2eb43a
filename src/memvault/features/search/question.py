"""Any text, read as a question: its words, its phrases and the days that it names. Nothing is an operator."""

from __future__ import annotations

from memvault.core.text.periods import named_periods
from memvault.core.text.stems import stem
from memvault.core.text.stopwords import STOP_WORDS
from memvault.core.text.terms import is_unspaced, unstemmed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import date

MAX_CHARACTERS = 4000
MAX_WORDS = 64
_MAX_PHRASES = 8
_SHORT_QUERY = 4  # Up to this many words, the whole query is also sought as typed.
_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」『』", '"'))
_EDGES = "\"'`.,;:!?()[]{}<>*，。？！"


class Question:
    def __init__(self, text: str, today: date) -> None:
        self.text = " ".join(text[:MAX_CHARACTERS].encode(errors="replace").decode().split())
        everything = unstemmed(self.text)
        parts = self.text.translate(_QUOTES).split('"')
        quoted = parts[1:-1:2]  # A quote that is never closed is punctuation.
        self.terms = _phrase(self.text)
        #: Each word that counts, by its stem.
        self.words = {stem(word): word for word in _telling(self.text, everything)[:MAX_WORDS]}
        #: The terms of each quoted phrase.
        self.phrases = [phrase for phrase in map(_phrase, quoted) if phrase][:_MAX_PHRASES]
        #: Whether there is nothing but phrases, so that a note without them is no answer.
        self.strict = bool(self.phrases) and not any(unstemmed(part) for part in parts[::2])
        #: Texts that are worth more as typed than as words (`blue-green`, `v3.14.2`), with their terms.
        self.literals = {text: terms for text in _literals(self.text, quoted) if (terms := _phrase(text))}
        self.periods = named_periods(self.text, everything, today)


def _phrase(text: str) -> str:
    return " ".join(map(stem, unstemmed(text)))


def _telling(text: str, words: list[str]) -> list[str]:
    # `IT` and `WHO` are names, unless the whole question is in capitals.
    capitals = () if text.isupper() else [word.lower() for word in text.split() if len(word) > 1 and word.isupper()]
    return list(dict.fromkeys([word for word in words if word not in STOP_WORDS or word in capitals] or words))


def _literals(text: str, quoted: list[str]) -> list[str]:
    chunks = [chunk for chunk in (chunk.strip(_EDGES) for chunk in text.split()) if chunk]
    joined = [
        chunk
        for chunk in chunks
        if "'" not in chunk and "’" not in chunk and len(words := unstemmed(chunk)) > 1 and not is_unspaced(words[0])
    ]
    whole = [text.strip(_EDGES)] if len(chunks) <= _SHORT_QUERY else []
    return [*whole, *quoted, *joined][:_MAX_PHRASES]
