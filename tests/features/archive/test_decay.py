import pytest
from handwritten import NOW, ago, session

from memvault import MemvaultError


def ranking(device, *flags):
    return {row["session"]: row for row in device.ok("decay", *flags, now=NOW)["ranking"]}


# The expected values were worked out with awk, from the formula in the docs.
@pytest.mark.parametrize(
    ("properties", "days", "expected"),
    [
        ({}, 0, 0.5),
        ({}, 30, 0.2032848),
        ({}, 31, 0.1972769),
        ({"importance": "high"}, 100, 0.4939305),
        ({"importance": "Low"}, 10, 0.1971140),
        ({"importance": 0.7, "access_count": 9}, 45.5, 0.4862612),
        ({"importance": 1, "access_count": 3}, 900, 1.3465736),
        ({"importance": 0}, 1, 0),
        ({"last_access": ago(10)}, 200, 0.3704091),
        ({}, -5, 0.5),
    ],
)
def test_retention(device, properties, days, expected):
    session(device, "s", days=days, **properties)
    row = ranking(device)["s"]
    assert row["score"] == pytest.approx(expected, abs=1e-6)
    assert row["importance"] * row["recency"] * row["use"] == pytest.approx(expected, abs=1e-5)
    assert row["suggest_archive"] is (expected < 0.2)


def test_access_events_add_to_the_count_in_the_note(device):
    session(device, "s", days=100, status="active", access_count=2)
    device.ok("open", "s", now=ago(10))
    row = ranking(device)["s"]
    assert (row["access_count"], row["days"]) == (3, 10)
    assert row["score"] == pytest.approx(0.4987831, abs=1e-6)


def test_apply_moves_only_done_sessions_once_confirmed(device):
    session(device, "old", days=90)
    session(device, "abandoned", days=80, status="active")
    session(device, "fresh", days=2)
    session(device, "cold", days=99, archived=True)
    before = device.snapshot()
    assert list(ranking(device)) == ["fresh", "abandoned", "old"]
    assert device.snapshot() == before
    assert [step["path"] for step in device.fails(3, "decay", "--apply", now=NOW)["plan"]] == ["context/old/CONTEXT.md"]
    assert device.ok("decay", "--apply", "--yes", now=NOW)["archived"] == ["old"]
    assert device.ok("decay", "--apply", "--yes", "--threshold", "0.9", now=NOW)["archived"] == ["fresh"]
    assert list(ranking(device)) == ["abandoned"]


def test_a_recalled_episode_is_retained_better(device):
    device.write(
        "memory/episodes/topics/2031-05-02-tides.md", "---\ntitle: Tides\ndate: 2031-05-02\n---\nHigh at six.\n"
    )
    (episode,) = device.ok("decay", now=NOW)["episodes"]
    assert episode["score"] == pytest.approx(0.2002583, abs=1e-6)
    device.ok("recall", episode["id"], now=NOW)
    result = device.ok("decay", now=NOW)
    assert result["episodes"][0]["score"] == pytest.approx(0.5866434, abs=1e-6)
    assert result["ranking"] == []


def test_a_bad_threshold_is_refused(device, vault):
    device.fails(2, "decay", "--threshold", "nan")
    with pytest.raises(MemvaultError, match="threshold"):
        vault.decay(-1)
