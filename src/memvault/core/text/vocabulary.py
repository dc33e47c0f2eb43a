"""The terms that some texts hold, and which of them a typed word may stand for."""

from __future__ import annotations

from memvault.core.text.terms import plain, term
from memvault.core.text.words import is_unspaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# What a form is worth, where the word itself is worth 1.
RESPELLED = 0.8  # The same word: `Mueller` for `Müller`, or behind an attached article.
KIN = 0.3  # Another inflection, or a compound that holds it.
GUESS = 0.15  # What the writer may have meant.

_MOST_FORMS = 12
_LONGEST_WORD = 64
_TWO_LETTERS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Inflections of the main European languages, for which there is no stemmer here.
_INFLECTIONS = "a e i n o s u y as em en er es et os ar ir ern om ie ow ach ami ung ungen ado ada t te ten st x"
_ENDINGS = frozenset(("", *_INFLECTIONS.split()))
_JOINTS = ("", "s", "n", "en", "es", "e")  # Between the parts of a compound: Arbeit-s-zeit.
# Conjunctions, prepositions and articles that Hebrew and Arabic write as part of the next word.
_HEBREW = [a + b + c for a in ("", "ו") for b in ("", "ש", "כש") for c in ("", "ה", "ב", "ל", "כ", "מ", "מה")]
_ARABIC = [a + b for a in ("", "و", "ف") for b in ("", "ب", "ل", "ك", "ال", "بال", "كال", "لل")]
_ATTACHED = frozenset(_HEBREW + _ARABIC)
_HEBREW_ENDINGS = ("", "ימ", "ות", "ה", "ת", "י")


class Vocabulary:
    """Distinct terms, kept as one text, since `str.find` goes through 100,000 of them in under a millisecond."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._text = f" {' '.join(terms)} "

    def __contains__(self, term: str) -> bool:
        return f" {term} " in self._text

    def forms(self, word: str, *, guess: bool = False) -> dict[str, float]:
        """The terms here that one of `words` may stand for, each with its worth, the best first.

        `guess` adds what a person at a search box may have meant: typos, and the starts of words.
        """
        own, letters = term(word), plain(word)
        found = {own: 1.0} if own in self else {}
        if len(letters) < 3 or len(letters) > _LONGEST_WORD or is_unspaced(word):
            return found
        known = bool(found)
        sources = [(RESPELLED, self._respelled(word, known)), (RESPELLED, self._with_attached(letters))]
        sources += [(KIN, self._inflected(letters)), (KIN, self._compounds(own, known))]
        if not known:
            sources += [(RESPELLED, self._hashes(letters)), (KIN, self._parts(letters))]
        for worth, terms in sources:
            for each in sorted(set(terms), key=lambda each: (len(each), each)):
                found.setdefault(each, worth)
        if guess and not letters.isdigit():
            guesses = {*self._holding(f" {letters}")} if len(letters) > 3 or not found else set()
            guesses.update(() if known else self._mistyped(own))
            for each in sorted(guesses, key=lambda each: (len(each), each)):
                found.setdefault(each, GUESS if known else KIN)
        return dict(sorted(found.items(), key=lambda pair: -pair[1])[:_MOST_FORMS])

    def _holding(self, piece: str) -> Iterator[str]:
        """The terms with that piece in them. A space in it stands for the start or the end of the term."""
        text, end = self._text, 0
        while (at := text.find(piece, end)) >= 0:
            end = text.find(" ", at + 1)
            yield text[text.rfind(" ", 0, at + 1) + 1 : end]

    def _respelled(self, word: str, known: bool) -> Iterator[str]:
        """`ue` for `ü`, and back. Short words are left alone, or a poet would be a pot."""
        longer, shorter = word.translate(_TWO_LETTERS), word
        if len(word) > (4 if known else 3):
            for pair in ("ae", "oe", "ue", "aa"):
                shorter = shorter.replace(pair, pair[0])
        for spelling in {longer, shorter} - {word}:
            if term(spelling) in self:
                yield term(spelling)
            yield from self._inflected(plain(spelling)) if not known else ()

    def _with_attached(self, letters: str) -> Iterator[str]:
        if not "\u05d0" <= letters < "\u0700":
            return
        bare = (letters[n:] for n in range(min(6, len(letters) - 2)) if letters[:n] in _ATTACHED)
        bases = {base for word in bare for end in _HEBREW_ENDINGS if len(base := term(word).removesuffix(end)) > 2}
        for base in bases:
            for each in self._holding(base):
                before, _, after = each.rpartition(base)
                if before in _ATTACHED and after in _HEBREW_ENDINGS:
                    yield each

    def _inflected(self, letters: str) -> Iterator[str]:
        """Terms that differ from the word only in their ending."""
        if len(letters) < 4 or letters.isdigit():
            return
        for each in self._holding(f" {letters[: max(4, len(letters) - 5)]}"):
            shared = _shared_start(letters, each)
            if any(letters[n:] in _ENDINGS and each[n:] in _ENDINGS for n in range(4, shared + 1)):
                yield each
            elif shared >= 5 and max(len(letters), len(each)) - shared <= 3 and each.isalpha() == letters.isalpha():
                yield each  # The endings of most languages are not listed, but they are short.

    def _compounds(self, own: str, known: bool) -> Iterator[str]:
        """Terms that the word is a part of. A short word is often in another by chance, as port is in support."""
        if len(own) < 4 or own.isdigit():
            return
        for each in self._holding(own):
            before, _, after = each.partition(own)
            if not before:
                sure = len(own) >= 5 or (len(after) >= 4 and self._is_part(after))
            elif len(before) >= 3 and (after in _ENDINGS or len(after) >= 4):
                sure = len(own) >= 6 or (len(before) >= 4 and (not known or self._is_part(before)))
            else:
                sure = False
            if sure:
                yield each

    def _is_part(self, piece: str) -> bool:
        return any(term(piece.removesuffix(joint)) in self for joint in _JOINTS if piece.endswith(joint))

    def _parts(self, letters: str) -> Iterator[str]:
        """The terms that a long word starts or ends with: `Datenbank` and `Kunden`, for `Kundendatenbank`."""
        if len(letters) < 8 or not letters.isalpha():
            return
        yield from (each for each in self._holding(f" {letters[:5]}") if letters.startswith(each))
        yield from (each for n in range(3, len(letters) - 4) if len(each := term(letters[n:])) > 4 and each in self)

    def _hashes(self, letters: str) -> Iterator[str]:
        """A commit is named by any start of its hash. Short runs of digits are numbers."""
        if len(letters) >= (7 if letters.isdigit() or letters.isalpha() else 4) and not letters.strip(
            "0123456789abcdef"
        ):
            for each in self._holding(f" {letters[:7]}"):
                if (each.startswith(letters) or letters.startswith(each)) and not (each + letters).isdigit():
                    yield each

    def _mistyped(self, own: str) -> Iterator[str]:
        """Terms one slip away. One slip leaves the start or the end of a word as it was."""
        if len(own) >= 5 and own.isalpha():
            start, end = own[: (len(own) - 1) // 2], own[(len(own) + 1) // 2 :]
            near = (each for piece in (f" {start}", f"{end} ") for each in self._holding(piece))
            yield from (each for each in near if abs(len(each) - len(own)) <= 1 and _one_slip_apart(own, each))


def _shared_start(a: str, b: str) -> int:
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _one_slip_apart(a: str, b: str) -> bool:
    """Whether one letter was changed, added or dropped, or two were swapped."""
    same = _shared_start(a, b)
    a, b = a[same:], b[same:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
