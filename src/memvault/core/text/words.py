"""Text as lower-case words, in any script. `terms` turns them into the form in which they are compared.

Scripts that are written without spaces give each character and each pair, interleaved, so that the
words of any part of a sentence are a contiguous run of the words of the whole.
"""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import CJK

BREAK = "|"  # The run that stands for a line break.

_UNSPACED = pattern(f"([{CJK}\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]+)")  # With Thai, Lao, Burmese and Khmer.
_SYMBOLS = pattern(r"\+\+(?<=[A-Za-z]\+\+)|#(?<=\b[A-Za-z]#)(?![A-Za-z^])")  # The ends of `C++` and `F#`.
_SEPARATED = bytes(c if c > 127 or c == 10 or chr(c).isalnum() else 32 for c in range(256))
_UNSEEN = "\xad\u200d\u0640"  # A soft hyphen, a joiner, and the stroke that stretches an Arabic word.
_WIDE_MARKS = "，：；（）？！"
_LONGEST_IDENTIFIER = 60  # A longer run of mixed capitals is encoded data.


class _Letters(dict[int, str]):
    """A `str.translate` table that spaces out emoji and turns punctuation into spaces."""

    def __missing__(self, code: int) -> str:
        import unicodedata

        char = chr(code)
        category = unicodedata.category(char)
        if char in _UNSEEN or 0xFE00 <= code <= 0xFE0F:  # Those choose how an emoji is drawn.
            kept = ""
        elif category[0] in "LMN":
            kept = char
        else:
            kept = f" {char} " if category == "So" and code >= 0x2600 else " "
        self[code] = kept
        return kept


_LETTERS = _Letters()


def words(text: str, *, characters: bool = True) -> list[str]:
    """The words in order, with their accents. Without `characters`, an unspaced script gives only its pairs."""
    return [word for run in runs(text.replace("\n", " ")) for word in words_of_run(run.decode(), characters)]


def runs(text: str) -> list[bytes]:
    """What stands between ASCII spaces and punctuation, and BREAK for each newline. Bytes are split fastest."""
    if "++" in text or "#" in text:
        text = _SYMBOLS.sub(lambda found: "sharp " if found[0] == "#" else "plusplus ", text)
    return text.encode(errors="replace").translate(_SEPARATED).replace(b"\n", b" | ").split()


def words_of_run(run: str, characters: bool = True) -> list[str]:
    if run.isascii():
        return [run.lower()]
    import unicodedata

    for mark in _WIDE_MARKS:  # A text with nothing to normalise passes ten times as quickly.
        run = run.replace(mark, " ")
    lower = unicodedata.normalize("NFKC", run).lower().translate(_LETTERS)
    if not lower or max(lower) < "\u0e01":
        return lower.split()
    found: list[str] = []
    for n, part in enumerate(_UNSPACED.split(lower)):
        if n % 2 == 0:
            found += part.split()
        elif characters or len(part) == 1:
            both = [""] * (2 * len(part) - 1)
            both[::2], both[1::2] = part, map(str.__add__, part, part[1:])
            found += both
        else:
            found += map(str.__add__, part, part[1:])
    return found


def inner_words(run: str) -> list[str]:
    """The words that capitals mark inside an identifier: `parseHTTPHeader` has parse, http and header."""
    if run[1:] == run[1:].lower() or run.isupper():
        return []
    if not run.isascii() and len(names := _UNSPACED.sub(" ", run).translate(_LETTERS).split()) > 1:
        return [word for name in names for word in inner_words(name)]
    if len(run) > _LONGEST_IDENTIFIER:
        return []
    marked = "".join(f" {char}" if _starts_word(run, n) else char for n, char in enumerate(run))
    return [word for word in words(marked) if len(word) > 1 and not is_unspaced(word)] if " " in marked else []


def _starts_word(run: str, n: int) -> bool:
    if not (n and run[n].isupper()):
        return False
    # After another capital it takes two small letters, so that `URLs` stays whole.
    after = run[n + 1 : n + 3]
    return run[n - 1].islower() or (run[n - 1].isascii() and len(after) == 2 and all(map(str.islower, after)))


def is_unspaced(word: str) -> bool:
    return word >= "\u0e01" and bool(_UNSPACED.match(word))
