"""The `rev` comment: a count for each key that a note has ever held. Odd is present, even is removed."""

from __future__ import annotations

from memvault.markdown.blocks import REV_PREFIX
from memvault.text.digests import digest
from memvault.text.patterns import pattern

ARCHIVED = "@"

Counts = dict[str, int]

_TOKEN = pattern(r"(?<!\S)([0-9a-f]{10}|@)(?:=([0-9]{1,6}))?(?!\S)")


def render_rev(counts: Counts) -> str:
    body = " ".join([key if count == 1 else f"{key}={count}" for key, count in sorted(counts.items()) if count])
    return f"{REV_PREFIX}{digest(body, 4)}: {body} -->"


def parse_rev(line: str) -> tuple[Counts, bool]:
    """The counts that can be read from the line, and whether its checksum holds."""
    checksum, _, body = line.strip().removeprefix(REV_PREFIX).removesuffix("-->").partition(":")
    body = body.strip()
    counts: Counts = {}
    for key, count in _TOKEN.findall(body):
        counts[key] = max(counts.get(key, 0), int(count or 1))
    return counts, checksum == digest(body, 4)


def raise_to(counts: Counts, higher: Counts) -> None:
    for key, count in higher.items():
        if count > counts.get(key, 0):
            counts[key] = count
