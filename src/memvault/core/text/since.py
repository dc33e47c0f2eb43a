"""The value of `--since`: a span back from now, or a date or time."""

from __future__ import annotations

from memvault.core.text.dates import DAY, AmbiguousDate, parse_date
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError

_SPAN = pattern(r"(\d{1,5}(?:\.\d+)?) ?(m|mins?|minutes?|h|hours?|d|days?|w|weeks?|)(?: ago)?")
_UNITS = {"m": 60.0, "h": 3600.0, "d": DAY, "": DAY, "w": 7 * DAY}


def parse_since(since: object, now: float) -> float:
    text = str(since).strip()
    if span := _SPAN.fullmatch(text.lower()):
        return now - float(span[1]) * _UNITS[span[2][:1]]
    try:
        return parse_date(text).timestamp()
    except ValueError as error:
        why = "could be day first or month first" if isinstance(error, AmbiguousDate) else "is no span, date or time"
        raise MemvaultError(
            "bad_since", f"--since {text!r} {why}.", "Give days (7), a span (30m, 2h, 3d, 1w) or 2031-02-03T14:05Z."
        ) from None
