"""The `rev` comment: a count for each key that a note has ever held. Odd is present, even is removed.

    <!-- rev 8521: 08c51cfd95 86e57d79d9=2.e7 log:2ffa.817f -->

After the checksum come a line that is present, a line that was added and then removed, and the checks of the Change
Log's lines. Because a removal stays listed, an old copy of the note cannot bring the line back.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import REV_PREFIX
from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

ARCHIVED = "@"
_MARKS = "log:"

Counts = dict[str, int]

# A key, with its count and that count's check if it is above 1: `08c51cfd95`, `86e57d79d9=2.e7` or `@=2.03`.
_TOKEN = pattern(r"(?<![0-9a-f])([0-9a-f]{10}|@)(?:=([0-9]{1,6})\.([0-9a-f]{2})|(?![0-9a-f]))")


def _token(key: str, count: int) -> str:
    """A count above 1 can remove an item, so it has a check of its own that outlasts damage to the line."""
    counted = f"{key}={count}"
    return f"{counted}.{digest(counted, 2)}"


def render_rev(counts: Counts, marks: Collection[str] = ()) -> str:
    """`marks` stand for the Change Log lines that were in the note when this was written."""
    tokens = [key if count == 1 else _token(key, count) for key, count in sorted(counts.items()) if count]
    body = " ".join([*tokens, *([_MARKS + ".".join(sorted(marks))] if marks else [])])
    return f"{REV_PREFIX}{digest(body, 4)}: {body} -->"


def parse_rev(line: str) -> tuple[Counts, bool]:
    """The counts that can be trusted in the line, and whether its checksum holds."""
    checksum, _, body = line.strip().removeprefix(REV_PREFIX).removesuffix("-->").partition(":")
    body = body.strip()
    sound = checksum == digest(body, 4)
    counts: Counts = {}
    for key, count, check in _TOKEN.findall(body if sound else line):
        if sound or not count or check == digest(f"{key}={count}", 2):
            counts[key] = max(counts.get(key, 0), int(count or 1))
    return counts, sound


def parse_marks(line: str) -> set[str]:
    return set(line.partition(_MARKS)[2].partition(" ")[0].split(".")) - {""}


def total(counts: Counts) -> int:
    """Rises with every change to a note's content."""
    return sum(counts.values()) - counts.get(ARCHIVED, 0)


def raise_to(counts: Counts, higher: Counts) -> None:
    for key, count in higher.items():
        if count > counts.get(key, 0):
            counts[key] = count
