"""The form in which words are compared. A term is a word's stem, with one spelling of each letter."""

from __future__ import annotations

from memvault.core.text.stems import stem
from memvault.core.text.words import BREAK, inner_words, runs, words, words_of_run

# Letters that have no accent to drop, each with the plain letter that people type for it.
_PLAIN = {
    **dict(zip("øłđðħı", "olddhi", strict=True)),
    **dict(zip("ßþæœ", ("ss", "th", "ae", "oe"), strict=True)),
    **dict(zip("ςךםןףץ", "σכמנפצ", strict=True)),  # Greek and Hebrew letters at the end of a word.
    **dict(zip("ىیکٱةۀ", "ييكاهه", strict=True)),  # Arabic and Persian.
    "\u093c": "",  # Devanagari's optional dot,
    "\u0901": "\u0902",  # and its two signs for a nasal.
}
_INNER = "\0"  # On both sides of an identifier's inner words, until they are moved to the end of their line.
_REMEMBERED = 200_000


class _PlainLetters(dict[int, str]):
    """A `str.translate` table that drops accents, and gives every script's digits as 0 to 9."""

    def __missing__(self, code: int) -> str:
        import unicodedata

        char = chr(code)
        if char in _PLAIN:
            plain = _PLAIN[char]
        elif char.isdecimal():
            plain = str(int(char))
        elif unicodedata.category(char)[0] == "M":  # In Indic scripts and Thai a mark is a vowel, not an accent.
            plain = char if 0x900 <= code < 0x1AB0 else ""
        elif code < 0x900 or 0x1E00 <= code < 0x2000:
            base = unicodedata.normalize("NFD", char)[0]
            plain = _PLAIN.get(base, base)
        else:
            plain = char
        self[code] = plain
        return plain


class _Terms(dict[bytes, str]):
    """The terms of each run of letters. Most runs recur, so this is what makes indexing quick."""

    def __missing__(self, run: bytes) -> str:
        text = run.decode()
        if text.isascii():
            found = self[run.lower()] if run != run.lower() else stem(text)
        else:
            found = _joined(words_of_run(text))
        if not text.islower() and (inner := inner_words(text)):
            found += f"{_INNER} {_joined(inner)}{_INNER}"
        if len(self) > _REMEMBERED:
            self.clear()
        if len(run) < 40:
            self[run] = found
        return found


_PLAIN_LETTERS = _PlainLetters()
_TERMS = _Terms()


def plain(word: str) -> str:
    """One of `words`, without accents."""
    return word if word.isascii() or "\u3000" <= word < "\ua000" else word.translate(_PLAIN_LETTERS)


def term(word: str) -> str:
    """The term of one of `words`. Empty if it is nothing but accents."""
    return stem(letters) if (letters := plain(word)) else ""


def terms(text: str) -> list[str]:
    """The terms of the text's words in order, and then those of the words inside its identifiers."""
    return term_lines(text.replace("\n", " ")).split()


def term_lines(text: str) -> str:
    """The `terms` of each line, with a space before and after each, and BREAK between the lines."""
    found = f" {' '.join(filter(None, map(_TERMS.__getitem__, runs(text))))} "
    return BREAK.join(map(_inner_words_last, found.split(BREAK))) if _INNER in found else found


def phrase(text: str) -> str:
    """The text as it stands in the `term_lines` of any text that holds it, whatever its capitals there."""
    return _joined(words(text))


def _joined(found: list[str]) -> str:
    """Chinese and Japanese have two words for each character, and each is its own term."""
    return " ".join(filter(None, [word if "\u3000" <= word < "\ua000" else term(word) for word in found]))


def _inner_words_last(line: str) -> str:
    """They must not come between the words of a phrase."""
    if _INNER not in line:
        return line
    pieces = line.split(_INNER)
    return f"{''.join(pieces[::2]).rstrip()}{''.join(pieces[1::2])} "
