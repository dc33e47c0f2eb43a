"""Text as search terms: folded, stemmed and separated by spaces.

Scripts that are written without spaces give each character and each pair, interleaved, so that the
terms of any part of a sentence are a contiguous run of the terms of the whole.
"""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.core.text.stems import stem
from memvault.core.text.tokens import CJK

BREAK = "|"  # The term that stands for a line break.

_UNSPACED = pattern(f"([{CJK}\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]+)")  # With Thai, Lao, Burmese and Khmer.
_SYMBOLS = pattern(r"\+\+(?<=[A-Za-z]\+\+)|#(?<=\b[A-Za-z]#)(?![A-Za-z^])")
_SEPARATED = bytes(c if c > 127 or c == 10 or chr(c).isalnum() else 32 for c in range(256)).lower()
_SPELLED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "\xad": "", "\u200d": "", "\u0640": ""}
_REMEMBERED = 200_000


class _Letters(dict[int, str]):
    """A `str.translate` table that drops accents, spaces out emoji and turns punctuation into spaces."""

    def __missing__(self, code: int) -> str:
        import unicodedata

        char = chr(code)
        category = unicodedata.category(char)
        if char in _SPELLED:
            folded = _SPELLED[char]
        elif category[0] == "M":  # In Indic scripts and Thai a mark is a vowel, not an accent.
            folded = char if 0x900 <= code < 0x1AB0 else ""
        elif category[0] not in "LN":
            folded = f" {char} " if category == "So" and code >= 0x2600 else " "
        elif code < 0x900 or 0x1E00 <= code < 0x2000:
            base = unicodedata.normalize("NFD", char)[0]
            folded = _SPELLED.get(base, base)
        else:
            folded = char
        self[code] = folded
        return folded


class _Terms(dict[bytes, str]):
    """The terms of each run of letters. Most runs recur, so this is what makes indexing quick."""

    def __missing__(self, run: bytes) -> str:
        text = run.decode()
        found = stem(text) if text.isascii() else " ".join(map(stem, _split(text)))
        if len(self) > _REMEMBERED:
            self.clear()
        if len(run) < 40:
            self[run] = found
        return found


_LETTERS = _Letters()
_TERMS = _Terms()


def _runs(text: str) -> list[bytes]:
    if "++" in text or "#" in text:
        text = _SYMBOLS.sub(lambda found: "sharp " if found[0] == "#" else "plusplus ", text)
    return text.encode(errors="replace").translate(_SEPARATED).replace(b"\n", b" | ").split()


def _split(run: str) -> list[str]:
    import unicodedata

    folded = unicodedata.normalize("NFKC", run).casefold().translate(_LETTERS)
    if not folded or max(folded) < "\u0e01":
        return folded.split()
    found = []
    for n, part in enumerate(_UNSPACED.split(folded)):
        if n % 2:
            both = [""] * (2 * len(part) - 1)
            both[::2], both[1::2] = part, map(str.__add__, part, part[1:])
            found += both
        else:
            found += part.split()
    return found


def terms(text: str) -> str:
    """The text's terms, with a space before and after each, and BREAK for each newline."""
    return f" {' '.join(filter(None, map(_TERMS.__getitem__, _runs(text))))} "


def unstemmed(text: str) -> list[str]:
    """The words that `terms` stems, in order."""
    runs = (run.decode() for run in _runs(text.replace("\n", " ")))
    return [word for run in runs for word in ([run] if run.isascii() else _split(run))]


def is_unspaced(word: str) -> bool:
    return word >= "\u0e01" and bool(_UNSPACED.match(word))
