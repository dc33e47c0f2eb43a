"""The rules in POLICY.md: `refuse`, `mask`, `replace` and `allow`."""

from __future__ import annotations

import re
from unicodedata import normalize

from memvault.core.policy.secrets import mask
from memvault.core.text.patterns import pattern
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.policy.bounded_patterns import BoundedPattern
    from memvault.core.policy.gate import Hit, RuleLine

_BUILT_IN = {
    "email": pattern(r"(?a)(?<![\w.%+-])(?!git@)[\w.%+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}\b"),
    # With a country code, in the North American grouping, with a leading zero and groups, or a Chinese mobile.
    "phone": pattern(
        r"(?a)(?<![\w.+/:^-])(?:\+[1-9](?:[ .()-]{0,2}\d){7,14}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
        r"|0\d{1,4}[ -]\d{3,4}[ -]?\d{3,4}|1[3-9]\d[ -]?\d{4}[ -]?\d{4})(?![\w-]|\.\d)",
    ),
}
_MASK = pattern(r"\[redacted:[\w-]+\]")
_SEPARATORS = pattern(r"[\s_-]+")
_FORMS = "Write one of: refuse LABEL: PATTERN, mask LABEL: PATTERN, mask email, replace NAME -> CODE, allow TEXT."


class Policy:
    """`faults` never quote a rule, since a rule may spell out what it protects."""

    def __init__(self, lines: list[RuleLine], faults: list[Finding]) -> None:
        self.faults = faults
        self._built_in: list[tuple[str, str | None]] = []
        self._patterns: dict[int, tuple[BoundedPattern, str, str | None]] = {}
        self._codes: dict[str, str] = {}
        self._allowed: list[str] = []
        self._lines = lines
        for number, (_, _, line) in enumerate(lines):
            self._read(number, line)

    def apply(self, text: str, secrets: list[Hit]) -> list[Hit]:
        """The secrets and this policy's own hits, less what is allowed or already masked."""
        hits = list(secrets)
        for label, replacement in self._built_in:
            if label != "email" or "@" in text:
                hits += [(*match.span(), label, replacement) for match in _BUILT_IN[label].finditer(text)]
        for number, (bounded, label, replacement) in list(self._patterns.items()):
            try:
                hits += [(start, end, label, replacement) for start, end in bounded.spans(text)]
            except OSError as error:
                del self._patterns[number]
                self._fault(
                    number, f"The pattern {error}.", "Simplify it: avoid a repeat inside a repeat, as in (a+)+."
                )
        hits += self._names(text)
        if not hits:
            return hits
        safe = bytearray(len(text))
        for source in (*map(re.escape, self._allowed), _MASK.pattern):
            for match in re.finditer(source, text):
                safe[match.start() : match.end()] = b"\1" * len(match[0])
        return [hit for hit in hits if 0 in safe[hit[0] : hit[1]]]

    def _names(self, text: str) -> list[Hit]:
        """Longer names first. A code is left alone even if it holds a name, so applying twice changes nothing."""
        folded = text.casefold() if self._codes else ""
        present = {name: code for name, code in self._codes.items() if _SEPARATORS.split(name)[0].casefold() in folded}
        if not present:
            return []
        choices = sorted([*present.items(), *((code, "") for code in present.values())], key=lambda c: -len(c[0]))
        source = "|".join(f"({_whole_words(name)})" for name, _ in choices)
        found = ((match, choices[(match.lastindex or 1) - 1][1]) for match in re.finditer(source, text, re.IGNORECASE))
        return [(*match.span(), "name", code) for match, code in found if code]

    def _read(self, number: int, line: str) -> None:
        verb, rest = (*line.split(None, 1), "")[:2]
        verb = verb.lower()
        name, _, code = (part.strip() for part in rest.replace("→", "->").partition("->"))
        if verb in ("refuse", "mask"):
            label, _, source = (part.strip() for part in rest.partition(":"))
            self._read_pattern(number, label, source, mask(label) if verb == "mask" else None)
        elif verb == "replace" and name.strip("_-") and code:
            self._codes.update({normalize(form, name): code for form in ("NFC", "NFD")})
        elif verb == "allow" and rest:
            self._allowed.append(rest)
        else:
            self._fault(number, "This line is not a rule.", _FORMS)

    def _read_pattern(self, number: int, label: str, source: str, replacement: str | None) -> None:
        if not source and label in _BUILT_IN:
            self._built_in.append((label, replacement))
        elif not source or not label.replace("-", "").replace("_", "").isalnum():
            self._fault(number, "This rule needs a one-word label, a colon and a pattern.", _FORMS)
        else:
            from memvault.core.policy.bounded_patterns import BoundedPattern

            try:
                self._patterns[number] = (BoundedPattern(source), label, replacement)
            except (re.error, OverflowError, RecursionError, ValueError) as error:
                reason = error.msg if isinstance(error, re.error) else "it is too large"
                self._fault(number, f"The pattern is not valid: {reason}.", "Write it as a Python regular expression.")

    def _fault(self, number: int, message: str, fix: str) -> None:
        self.faults.append(Finding(*self._lines[number][:2], "bad_policy", message, fix))


def _whole_words(name: str) -> str:
    """`Ann Lee` is found in `ann-lee`, and not in `Joann Leeds`. Scripts without spaces need no boundary."""
    letter = r"[^\W_\u2e80-\U0003ffff]"
    before, after = (char.isalnum() and char < "\u2e80" for char in (name[0], name[-1]))
    body = r"[\s_-]{1,20}".join(map(re.escape, _SEPARATORS.split(name)))
    return f"{f'(?<!{letter})' if before else ''}{body}{f'(?!{letter})' if after else ''}"
