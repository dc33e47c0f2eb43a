"""What the repair of a text merge takes out is shown by `history` and put back by `undo`."""

NOTE = "context/s/CONTEXT.md"


def merged_with_a_shortened_item(device):
    """The Change Log has a line that `rev` has not seen, which proves a merge. A person has shortened an item."""
    device.ok("open", "s")
    item = device.ok("add", "s", "todos", "Freeze the deploys on Fridays")["id"]
    before = device.read(NOTE)
    device.ok("add", "s", "todos", "Alert support")
    text = device.read(NOTE).partition("<!-- rev")[0] + before[before.index("<!-- rev") :]
    device.write(NOTE, text.replace(f" on Fridays ^{item}", f" ^{item}").replace("status: active", "status: 4active"))
    device.ok("sync")
    (repair,) = [event for event in device.ok("history", "s")["events"] if event["action"] == "repair"]
    return item, repair


def test_history_shows_the_lines_that_a_repair_took_out(device):
    _, repair = merged_with_a_shortened_item(device)
    assert sorted(device.texts("s")) == ["Alert support", "Freeze the deploys on Fridays"]
    lines = [(line["change"], line["text"]) for line in repair["lines"]]
    assert lines == [("removed", "status: 4active"), ("removed", "Freeze the deploys")]


def test_undo_puts_them_back_for_good(device):
    item, repair = merged_with_a_shortened_item(device)
    assert device.ok("undo", repair["id"], "--yes")["restored"] == [item]
    device.ok("add", "s", "todos", "Later")
    assert {"Freeze the deploys", "Freeze the deploys on Fridays"} < {*device.texts("s")}
    assert [line for line in device.read(NOTE).split("\n") if line.startswith("status")] == ["status: 4active"]
    assert device.fails(2, "undo", repair["id"], "--yes")["error"]["code"] == "already_undone"
