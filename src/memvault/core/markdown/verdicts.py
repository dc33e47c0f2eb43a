"""A verdict: an item that rules on a claim elsewhere, in its hidden field, as in `%%verdict: retire claude-3f9a2c%%`.

The claim's own line is left as it is. So two devices that rule differently each add a line, and lose nothing.
"""

from __future__ import annotations

from memvault.records import Record

# Not a known section: those take part in item keys, and the first release would not know this one.
VERDICTS_PLACE = "\n## Verdicts"

RETIRE = "retire"  # It no longer holds.
REPLACE = "replace"  # The claim in `others` supersedes it.
CONFIRM = "confirm"  # It still holds, in spite of the fallen grounds, last day and unauthorized verdicts in `others`.
BOTH = "both"  # It and the claim in `others` are both true.
PIN = "pin"
_NAMES = {RETIRE: 1, REPLACE: 2, BOTH: 2, PIN: 1}  # How many claims each names.


class Verdict(Record):
    kind: str
    claim: str
    others: tuple[str, ...] = ()

    @property
    def written(self) -> str:
        return " ".join((self.kind, self.claim, *self.others))


def read_verdict(written: str | None) -> Verdict | None:
    """A kind that a later release adds is read too, and rules nothing here."""
    words = (written or "").split()
    if len(words) > 2:
        words = _without_typed_words(words)
    return Verdict(words[0], words[1], tuple(words[2:])) if len(words) > 1 else None


def _without_typed_words(words: list[str]) -> list[str]:
    """Ids have a hyphen. Where enough words do, the others are a person's."""
    kind = next((word for word in words if word in _NAMES), "")
    named = [word for word in words if "-" in word[1:]]
    return [kind, *named] if kind and len(named) >= _NAMES[kind] else words
