"""Dates, names and token counts."""

import pytest

from memvault.core.text.dates import AmbiguousDate, parse_date, utc_iso
from memvault.core.text.names import author_name, portability_fault, safe_name
from memvault.core.text.tokens import count_tokens
from memvault.errors import MemvaultError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((day, "2031-02-03T00:00:00Z") for day in (
            "2031-02-03", "2031/02/03", "2031.2.3", "2031年2月3日", "3 Feb 2031", "February 3rd, 2031", "03-Feb-2031",
            "Monday, 3 February 2031", "20310203", "[[2031-02-03]]", "２０３１／０２／０３", "2031년 2월 3일",
        )),
        *((moment, "2031-02-03T14:05:00Z") for moment in (
            "2031-02-03 14:05", "2031-02-03T14:05:00Z", "2031-02-03T15:05:00+01:00", "2031/02/03 2:05 PM",
            "2:05 pm on 3 February, 2031", "Mon, 03 Feb 2031 09:05:00 -0500", "2031年2月3日 14:05",
            "2031-2-3 14:05 UTC",
        )),
        ("25/12/2031", "2031-12-25T00:00:00Z"),
        ("12/25/2031", "2031-12-25T00:00:00Z"),
        ("03.03.2031", "2031-03-03T00:00:00Z"),
    ],
)  # fmt: skip
def test_dates(text, expected):
    assert utc_iso(parse_date(text).timestamp()) == expected


def test_day_or_month_first_is_never_guessed():
    with pytest.raises(AmbiguousDate):
        parse_date("03/02/2031")


@pytest.mark.parametrize("text", ["2031-13-45", "soon", "", "{{date}}", "0001-01-01", "3 Feb", "2031-02-03 25:61"])
def test_what_is_no_date(text):
    with pytest.raises(ValueError, match=r"."):
        parse_date(text)


def test_awkward_names_get_safe_folders_of_their_own():
    names = [
        "C++ tips",
        "C# tips",
        "Inlet/outlet",
        "CON",
        "nul.txt",
        "🌵",
        "🌊",
        "海" * 120,
        "海" * 121,
        "a.",
        "a\\b",
        "a",
    ]
    folders = [safe_name(name, "session") for name in names]
    assert len({folder.casefold() for folder in folders}) == len(names)
    for folder in folders:
        assert portability_fault(folder) is None
        assert "/" not in folder
        assert len(folder.encode()) <= 80
        assert safe_name(folder, "session") == folder


@pytest.mark.parametrize("name", ["_archive", "..", ".", "", " ", "../x", "a/../../x", "/etc", ".git"])
def test_names_that_are_refused(name):
    with pytest.raises(MemvaultError):
        safe_name(name, "session")


def test_authors_fit_in_a_block_id_and_stay_distinct():
    assert author_name("Claude Code") == "claude-code"
    assert len({author_name(name) for name in ("甲", "乙", "hand", "agent")} - {"hand"}) == 4


@pytest.mark.parametrize(("text", "tokens"), [("", 0), ("abcd", 1), ("abcde", 2), ("明天去", 3), ("明天 ok", 3)])
def test_tokens(text, tokens):
    assert count_tokens(text) == tokens
