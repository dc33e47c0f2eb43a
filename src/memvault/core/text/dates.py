"""Dates as people write them. A time with no zone is read as UTC, so every device reads it alike."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import UTC, datetime, timedelta, timezone
else:
    from _datetime import UTC, datetime, timedelta, timezone  # Python 3.11's module first defines them all in Python.

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
DAY = 86400.0
_EPOCH = datetime(1970, 1, 1)
ISO_DAY = pattern(r"\d{4}-\d\d-\d\d")

_TIME = pattern(
    r"(?:^|(?<=[\s,t日일]))(\d{1,2})(?:[:时時点](\d\d)分?(?::?(\d\d)秒?(?:[.,]\d+)?)?|(?=\s*[ap]\.?m\b))"
    r"\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(?:(?:z|utc|gmt)(?![a-z]))?\s*(?:([+-])(\d\d?):?(\d\d)?)?"
)
_YEAR_FIRST = pattern(r"(\d{4})\s*[-/.年년_ ]\s*(\d{1,2})\s*[-/.月월_ ]\s*(\d{1,2})\s*[日号일.]?")
_YEAR_LAST = pattern(r"(\d{1,2})\s*[-/.]\s*(\d{1,2})\s*[-/.]\s*(\d{4})")
_FILLER = pattern(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|(?:星期|周|週)[一二三四五六日天]|\([月火水木金土日]\)"
    r"|\b(?:on|at|of|the)\b|(?<=\d)(?:st|nd|rd|th)\b|[,()]"
)
_HALF_DAYS = {"上午": "a", "午前": "a", "오전": "a", "下午": "p", "午後": "p", "오후": "p"}
_DASHES = str.maketrans("‐–−", "---")

_SPAN = pattern(r"(\d{1,5}(?:\.\d+)?) ?(m|mins?|minutes?|h|hours?|d|days?|w|weeks?|)(?: ago)?")
_UNITS = {"m": 60.0, "h": 3600.0, "d": DAY, "": DAY, "w": 7 * DAY}


class AmbiguousDate(ValueError):
    """Day first and month first both give a date, and not the same one."""


def parse_date(text: str) -> datetime:
    """The moment that `text` names, with a zone. Raises ValueError, or its subclass AmbiguousDate."""
    text = text.strip().removeprefix("[[").removesuffix("]]")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_spelled(text)
    if not 1900 <= moment.year <= 2500:
        raise ValueError(f"{text!r} is out of range")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def first_date(*texts: str | None) -> datetime | None:
    """The first of the texts that is a clear date."""
    for text in filter(None, texts):
        try:
            return parse_date(text)
        except ValueError:
            continue
    return None


def local_now() -> datetime:
    return datetime.now().astimezone()


def timestamp(text: str | None) -> float | None:
    """Seconds since the epoch, or None when there is no clear date."""
    return moment.timestamp() if (moment := first_date(text)) else None


def day_of(*texts: str) -> str | None:
    """The first clear date among the texts, as YYYY-MM-DD."""
    return moment.date().isoformat() if (moment := first_date(*texts)) else None


def utc_iso(seconds: float) -> str:
    # Not `fromtimestamp`, which Windows refuses before 1970.
    return f"{(_EPOCH + timedelta(0, int(seconds))).isoformat()}Z"


def utc_minute(seconds: float) -> str:
    return utc_iso(seconds)[:16].replace("T", " ")


def age(seconds: float) -> str:
    """A span of time in a word or two."""
    days = int(seconds // DAY)
    if days < 1:
        return "today"
    if days < 60:
        return f"{days} day{'s' if days > 1 else ''} ago"
    return f"{days // 30} months ago" if days < 730 else f"{days // 365} years ago"


def month_number(word: str) -> int | None:
    word = word.lower().rstrip(".")
    return next((n for n, name in enumerate(MONTHS, 1) if len(word) >= 3 and name.startswith(word)), None)


def _parse_spelled(text: str) -> datetime:
    import re
    import unicodedata

    if len(text) > 80:
        raise ValueError("too long for a date")
    rest = unicodedata.normalize("NFKC", text).lower().translate(_DASHES)
    half = next((word for word in _HALF_DAYS if word in rest), "")
    rest = rest.replace(half, " ") if half else rest
    hour = minute = second = 0
    zone = UTC
    if clock := _TIME.search(rest):
        hour, minute, second = int(clock[1]), int(clock[2] or 0), int(clock[3] or 0)
        if (said := clock[4] or _HALF_DAYS.get(half)) and hour <= 12:
            hour = hour % 12 + (12 if said == "p" else 0)
        if clock[5]:
            offset = timedelta(hours=int(clock[6]), minutes=int(clock[7] or 0))
            zone = timezone(offset if clock[5] == "+" else -offset)
        rest = re.sub(r"(?<=\d)t$", "", rest[: clock.start()]) + " " + rest[clock.end() :]
    year, month, day = _parse_day(_FILLER.sub(" ", rest).strip(), text)
    return datetime(year, month, day, hour, minute, second, tzinfo=zone)


def _parse_day(rest: str, text: str) -> tuple[int, int, int]:
    import re

    if found := _YEAR_FIRST.fullmatch(rest):
        return int(found[1]), int(found[2]), int(found[3])
    if found := _YEAR_LAST.fullmatch(rest):
        first, second, year = map(int, found.groups())
        if first != second and 0 < first <= 12 and 0 < second <= 12:
            raise AmbiguousDate(f"{text!r} could be day first or month first")
        return (year, first, second) if second > 12 else (year, second, first)
    words = re.findall(r"[^\W\d]+", rest)
    numbers = sorted(re.findall(r"\d+", rest), key=len)
    month = month_number(words[0]) if len(words) == 1 else None
    if month and len(numbers) == 2 and len(numbers[0]) <= 2 and len(numbers[1]) == 4:
        return int(numbers[1]), month, int(numbers[0])
    raise ValueError(f"{text!r} is not a date")


def parse_since(since: object, now: float) -> float:
    """The value of `--since`: a span back from now, or a date or time."""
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
