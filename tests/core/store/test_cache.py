"""Whatever happens to a cache, it gives back what was put in or nothing."""

import contextlib
import sqlite3
from pathlib import Path

import pytest

from memvault.runner import run

LARGE = ["word"] * 10 + ["x" * 300_000]


def remember(device, value):
    run(str(device.root), {}, lambda ws: ws.catalog.remember("name", "basis", value))
    return Path(run(str(device.root), {}, lambda ws: ws.cache_folder))


def remembered(device):
    return run(str(device.root), {}, lambda ws: ws.catalog.remembered("name", "basis"))


def test_a_damaged_row_counts_as_missing(device):
    folder = remember(device, {"a": (1, 2)})
    assert remembered(device) == {"a": (1, 2)}
    with contextlib.closing(sqlite3.connect(folder / "catalog.sqlite")) as db, db:
        (kept,) = db.execute("SELECT value FROM derived WHERE path = 'name'").fetchone()
        db.execute("UPDATE derived SET value = ? WHERE path = 'name'", (kept[:-1] + b"\xff",))
    assert remembered(device) is None


@pytest.mark.parametrize("harm", [lambda data: data[:-9], lambda data: b"", lambda data: bytes(4) + data[4:], None])
def test_so_does_a_large_value_whose_file_is_damaged_or_gone(device, harm):
    (file,) = remember(device, LARGE).glob("*.value")
    assert remembered(device) == LARGE
    file.write_bytes(harm(file.read_bytes())) if harm else file.unlink()
    assert remembered(device) is None


def test_a_short_log_is_left_for_the_next_call_and_a_long_one_is_not(device):
    log = remember(device, 0) / "catalog.sqlite-wal"
    sizes = []
    for n in range(30):
        remember(device, [n, "x" * 100_000 + str(n) * 50_000])
        sizes.append(log.stat().st_size if log.exists() else 0)
        assert remembered(device)[0] == n
    assert min(sizes) == 0 < max(sizes) <= 1024 * 1024
