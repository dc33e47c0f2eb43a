from unittest import mock

from handwritten import ago, session


def test_index_lists_every_tier_and_a_rerun_writes_nothing(device):
    session(device, "cold", days=50, archived=True)
    session(device, "warm", days=3, status="Done")
    session(device, "hot", days=9, status="active", topic=1984)
    rows = device.ok("index")["sessions"]
    assert [(r["session"], r["status"], r["tier"]) for r in rows] == [
        ("hot", "active", "hot"),
        ("warm", "done", "warm"),
        ("cold", "done", "cold"),
    ]
    assert (rows[0]["topic"], rows[0]["updated"]) == ("1984", ago(9).replace("+00:00", "Z"))
    stats = {path: path.stat().st_mtime_ns for path in device.root.rglob("*")}
    device.ok("index")
    assert stats == {path: path.stat().st_mtime_ns for path in device.root.rglob("*")}


def test_notify_logs_an_event(device):
    device.ok("index")
    assert '"action":"index"' not in device.read("context/_changes.log")
    device.ok("index", "--notify")
    assert device.read("context/_changes.log").count('"action":"index"') == 1


def test_a_broken_note_is_a_finding_and_still_has_its_row(device):
    path = session(device, "odd", topic="plan: repaint shed", updated="soon")
    result = device.ok("index")
    assert [(row["session"], row["updated"]) for row in result["sessions"]] == [("odd", None)]
    assert [(f["path"], f["line"]) for f in result["findings"]] == [(path, 3), (path, 6)]


def test_further_pages_follow_their_sessions_and_are_mended(device):
    def settle():
        """Only a file that has been left alone for a while is trusted by its stat."""
        with mock.patch("memvault.core.store.files.trusted", lambda signature: signature):
            for _ in range(3):
                device.ok("index")

    for n in range(110):
        session(device, f"s{n}", days=n)
    settle()
    (page,) = (device.root / "context/_index").iterdir()
    right = page.read_text()
    page.write_text(right.replace("| done |", "| active |", 1))
    settle()
    assert page.read_text() == right
    session(device, "s109", days=109, topic="Renamed")
    settle()
    assert "Renamed" in page.read_text()
