"""The days that a question names: "on 8 May 2023", "in June", "2023年5月", "last week"."""

from __future__ import annotations

from datetime import date

from memvault.core.text.dates import MONTHS
from memvault.core.text.patterns import pattern
from memvault.records import Record

# Folded spellings in German, French, Spanish, Portuguese, Italian and Russian, and English short forms.
_OTHER_NAMES = (
    "jan januar janvier enero janeiro gennaio январь января январе",
    "feb februar fevrier febrero fevereiro febbraio февраль февраля феврале",
    "mar marz mars marzo marco март марта марте",
    "apr avril abril aprile апрель апреля апреле",
    "mai mayo maio maggio маи мая мае",
    "jun juni juin junio junho giugno июнь июня июне",
    "jul juli juillet julio julho luglio июль июля июле",
    "aug aout agosto август августа августе",
    "sep sept septembre septiembre setembro settembre сентябрь сентября сентябре",
    "oct oktober octobre octubre outubro ottobre октябрь октября октябре",
    "nov novembre noviembre novembro ноябрь ноября ноябре",
    "dec dezember decembre diciembre dezembro dicembre декабрь декабря декабре",
)
_MONTH = {name: n for n, others in enumerate(_OTHER_NAMES, 1) for name in (MONTHS[n - 1], *others.split())}
_BEFORE_MONTH = ("in", "of", "during", "early", "late", "mid", "last", "since", "im", "en", "em", "в")
_FILLERS = ("of", "the", "de", "del")
# Words -> the first and last day, counted back from today. Pairs of Chinese characters are words here.
_DAYS_AGO = {
    **dict.fromkeys(("today", "heute", "hoy", "сегодня", "今天", "今日", "오늘"), (0, 0)),
    **dict.fromkeys(("yesterday", "gestern", "ayer", "вчера", "昨天", "昨日", "어제"), (1, 1)),
    **dict.fromkeys(("this week", "本周"), (6, 0)),
    **dict.fromkeys(("last week", "上周", "先週"), (13, 1)),
}
_YEAR_FIRST = pattern(r"(?<![\d.])(\d{4}) ?[-/.年년] ?(\d\d?)(?!\d)(?: ?[-/.月월] ?(\d\d?)(?!\d))?")
_YEAR_LAST = pattern(r"(?<![\d.])(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)")
_NO_YEAR = pattern(r"(?<![\d年년])(?<![年년] )(\d\d?) ?[月월](?: ?(\d\d?)(?!\d))?")
_YEARS_BACK = 10  # A date with no year is that date in any of these.


class Period(Record):
    """A run of days, as proleptic ordinals."""

    first: int
    last: int


def named_periods(text: str, words: list[str], today: date) -> list[Period]:
    """`words` are the text's folded words. `03/02/2031` gives both readings."""
    named = _spelled_dates([word for word in words if word not in _FILLERS or word == "of"])
    if any(char.isdigit() for char in text):
        named += [(int(y), int(m), int(d or 0)) for y, m, d in _YEAR_FIRST.findall(text)]
        named += [(int(y), int(m), int(d)) for a, b, y in _YEAR_LAST.findall(text) for m, d in ((a, b), (b, a))]
        if not text.isascii():
            named += [(0, int(m), int(d or 0)) for m, d in _NO_YEAR.findall(text)]
        named = named or [(int(word), 0, 0) for word in words if _is_year(word)]
    recent = range(today.year - _YEARS_BACK, today.year + 2)
    periods = [_period(year, m, d) for y, m, d in named[:4] for year in ([y] if y else recent)]
    now, spaced = today.toordinal(), f" {' '.join(words)} "
    periods += [Period(now - first, now - last) for name, (first, last) in _DAYS_AGO.items() if f" {name} " in spaced]
    return [period for period in periods if period]


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal() and word.startswith(("19", "20"))


def _day(word: str) -> int:
    digits = word[:-2] if word.endswith(("st", "nd", "rd", "th", "er")) else word
    return int(digits) if digits.isdecimal() and len(digits) < 3 and int(digits) < 32 else 0


def _spelled_dates(words: list[str]) -> list[tuple[int, int, int]]:
    """Year, month and day (0 where it is not given) around each month's name."""
    found = []
    padded = ["", "", *words, "", ""]
    for n, word in enumerate(padded):
        if month := _MONTH.get(word):
            before, after = padded[n - 1], padded[n + 1 : n + 3]
            day = _day(padded[n - 2] if before == "of" else before) or _day(after[0])
            year = next((int(word) for word in after if _is_year(word)), 0)
            if day or year or before in _BEFORE_MONTH:  # Else "may" and "march" are verbs, and "June" is a person.
                found.append((year, month, day))
    return found


def _period(year: int, month: int, day: int) -> Period | None:
    try:
        first = date(year, month or 1, day or 1).toordinal()
        following = date(year, month + 1, 1) if 0 < month < 12 else date(year + 1, 1, 1)
    except ValueError:
        return None
    return Period(first, first if day else following.toordinal() - 1)
