"""Erasing a text in every form that memvault gives it, and finding one of which only a hash is kept. No I/O."""

from __future__ import annotations

import re

from memvault.core.markdown.items import AUTHOR, PURGED, is_signed, signed, split_block_id
from memvault.core.markdown.wikilinks import replace_links
from memvault.core.policy.structure import Span, restated, without_dates
from memvault.core.text.digests import digest
from memvault.core.text.names import LONGEST_SLUG, slug, spellings
from memvault.core.text.patterns import pattern
from memvault.core.text.words import words

_MIN_CUT = 4  # A shorter beginning gives nothing away, and would match by chance.
_MIN_CUT_SLUG = 8
_SPACE = r"(?:\s|\\[nrt]|\\)+"
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;"})
# Where single words of a text end up: `to "late refund" in 4 notes. Latest`, `(auto: shares refund, invoice)`,
# and the first release's `"refund" comes up 4 times`.
_TERMS = pattern(
    r'(?<=")[^"\\\n]{1,80}(?=\\?" (?:comes up \d|in \d+ notes\. Latest))|(?<=\(auto: shares )[^()\n]+(?=\))'
)
_TERM = pattern(r"[^, ][^,]*")
_LINK_REASON = pattern(r"(?<=\(auto: shares )(?:[^()\n]|\(purged\))+(?=\))")
# What follows the slug in a name: a number or hash that sets it apart, and the file's type.
_AFTER_SLUG = pattern(r"(?:-(?:\d{1,3}|[0-9a-f]{6}))?(?:-md)?$")
_NAME_PARTS = pattern(r'[/"|\[\]]')
_LETTERS = pattern(r"[^\W_]+")


def canonical(text: str) -> str:
    """What is left the same by Markdown's escapes, an item's indentation and a view's single line."""
    return " ".join(text.replace("\\", "").split())


class Eraser:
    def __init__(self, text: str) -> None:
        self.text = canonical(text)
        self._pattern = re.compile("|".join(map(_as_written, dict.fromkeys([self.text, *spellings(self.text)]))))
        self._forms = [form for form in dict.fromkeys(map(canonical, _restatements(self.text))) if form]
        others = [form for form in self._forms if form != self.text and len(form) >= _MIN_CUT]
        self._restated = re.compile("|".join(map(_as_written, others))) if others else None
        self._words = set(words(self.text))
        self._slug = slug(without_dates(self.text))

    def spans(self, text: str, *, derived: bool = False) -> list[Span]:
        """Where it stands.

        It also counts cut short or respelled: in the lines where memvault does that, and anywhere in `derived` text.
        """
        spans = [match.span() for match in self._pattern.finditer(text)]
        if "…" not in text and not (self._restated and self._restated.search(text)):
            return spans
        for start, end in [(0, len(text))] if derived else restated(text):
            spans += [match.span() for match in self._restated.finditer(text, start, end)] if self._restated else []
            cut = text.find("…", start, end)
            while cut >= 0:
                spans += filter(None, (self._beginning(form, text, cut) for form in self._forms))
                cut = text.find("…", cut + 1, end)
        return spans

    def term_spans(self, text: str) -> list[Span]:
        """Its words, where a Reflection counts them or a link gives them as its reason."""
        lists = _TERMS.finditer(text) if any(sign in text for sign in (" comes up ", ". Latest", "(auto: ")) else ()
        terms = (term for each in lists for term in _TERM.finditer(text, *each.span()))
        return [term.span() for term in terms if self._gave(term[0])]

    def is_in_name(self, name: str) -> bool:
        """Whether a name or path holds it: as it is, as a slug, or as the end of a slug that was cut short."""
        for part in _NAME_PARTS.split(without_dates(name)):
            slugged = "-".join(_LETTERS.findall(spellings(part)[0].lower()))
            if self._pattern.search(part) or (len(self._slug) >= _MIN_CUT and self._slug in slugged):
                return True
            stem = _AFTER_SLUG.sub("", slugged, count=1)
            beginnings = (self._slug[:length] for length in range(_MIN_CUT_SLUG, len(self._slug)))
            if len(stem.encode()) > LONGEST_SLUG - 4 and stem.endswith(tuple(beginnings)):
                return True
        return False

    def _gave(self, term: str) -> bool:
        return term != PURGED[1:-1] and (self._words.issuperset(words(term) or [""]) or self.text.lower() in term)

    @staticmethod
    def _beginning(form: str, text: str, end: int) -> Span | None:
        start = text.find(form[0], max(text.rfind("\n", 0, end) + 1, end - 600), end)
        while start >= 0:
            shown = canonical(text[start:end])
            if len(shown) >= _MIN_CUT and form.startswith(shown):
                return start, end
            start = text.find(form[0], start + 1, end)
        return None


def _restatements(text: str) -> list[str]:
    """As it is, and as a Reflection, a quoted field, a hidden field and an HTML report write it."""
    plain = replace_links(text)
    hidden = text.replace("%", " ").replace("`", " ")
    return [text, plain, plain.replace("`", "'"), text.replace('"', "'"), hidden, text.translate(_HTML)]


def _as_written(text: str) -> str:
    """A pattern for a canonical text, with any escapes and any white space."""
    escape = "" if text[0].isalnum() and text[0].isascii() else r"(?<!\\)\\*"
    return escape + _SPACE.join(r"\\*".join(map(_spellings, word)) for word in text.split(" "))


def _spellings(char: str) -> str:
    """The character itself, or as JSON may write it."""
    if char.isascii():
        return re.escape(char)
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escaped = r"\\+".join(f"u(?i:{unit})" for unit in units)
    return rf"(?:{re.escape(char)}|(?<=\\){escaped})"


def erase(text: str, spans: list[Span]) -> str:
    if not spans:
        return text
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], PURGED]
        done = max(done, end)
    return _still_generated(text, "".join(parts) + text[done:])


def _still_generated(before: str, after: str) -> str:
    """A generated line must not come to look like a person's, or nothing would ever replace it."""
    after = _LINK_REASON.sub(lambda found: found[0].replace(PURGED, PURGED[1:-1]), after)
    untouched = {split_block_id(line)[1] for line in before.split("\n") if f"^{AUTHOR}-" in line and is_signed(line)}
    lines = after.split("\n")
    for n, line in enumerate(lines if untouched else ()):
        text, block_id = split_block_id(line)
        if block_id in untouched and PURGED in text:
            lines[n] = signed(text) + line[len(line.rstrip()) :]
    return "\n".join(lines)


class Fingerprint:
    """A salted hash and a length, by which a text is known again.

    Hashing every window of a vault would take minutes. So the hash's first byte depends on only
    three bytes of the window, and is worked out for all windows at once; one in 256 is then hashed.
    """

    def __init__(self, salt: str, length: int, hashed: str = "") -> None:
        self.salt, self.length, self.hash = salt, length, hashed
        self._tables = [bytes.fromhex("".join(digest(f"{salt} {n} {k}", 128) for k in range(4))) for n in range(3)]

    @classmethod
    def of(cls, text: str, salt: str) -> Fingerprint:
        data = canonical_bytes(text)
        made = cls(salt, len(data))
        made.hash = made._sieve(data).hex() + made._digest(data)
        return made

    def find(self, data: bytes) -> str | None:
        """The text itself, if `data`, which is canonical, holds it."""
        sieve, mark = self._sieve(data), bytes.fromhex(self.hash[:2])
        at = sieve.find(mark)
        while at >= 0:
            if self._digest(window := data[at : at + self.length]) == self.hash[2:]:
                return window.decode(errors="replace")
            at = sieve.find(mark, at + 1)
        return None

    def _digest(self, window: bytes) -> str:
        return digest(self.salt + window.decode("latin-1"), 32)

    def _sieve(self, data: bytes) -> bytes:
        windows, mixed = max(0, len(data) - self.length + 1), 0
        for table, offset in zip(self._tables, (0, self.length // 2, self.length - 1), strict=True):
            mixed ^= int.from_bytes(data[offset : offset + windows].translate(table))
        return mixed.to_bytes(windows)


def canonical_bytes(text: str) -> bytes:
    return canonical(text).encode(errors="replace")
