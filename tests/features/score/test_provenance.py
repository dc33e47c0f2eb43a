from handwritten import session

BODY = """## Key Facts
- `[U]` Tea at four
    - with milk
- No tag here
* **[I]** Unrated
1. [E] The quota is 600
- 【U】 Any bracket will do
    - [ ] an untagged detail
- [I] Perhaps a race (confidence: low)
```
- in a fence
```
## 决策
- [D] Use SQLite
- [D] Use files because there is no server
## Todos
- [ ] Needs no tag
"""


def test_a_guess_that_has_fallen_is_not_listed(device):
    device.ok("open", "s", "--project", "shop")
    guess = device.ok("add", "s", "facts", "Retired", "--tag", "I", "--confidence", "low")["id"]
    device.ok("retire", guess, "--why", "wrong")
    device.write(
        "context/t/CONTEXT.md", "## Key Facts\n- [I] ~~Struck~~ (confidence: low)\n- [I] Open (confidence: low)\n"
    )
    assert [each["text"] for each in device.ok("provenance")["hypotheses"]] == ["Open"]


def test_each_fault_has_its_line(device):
    path = session(device, "s", BODY)
    result = device.fails(1, "provenance")
    assert [(f["path"], f["line"], f["code"]) for f in result["findings"]] == [
        (path, 11, "missing_tag"),
        (path, 12, "missing_confidence"),
        (path, 13, "missing_source"),
        (path, 21, "missing_reason"),
    ]
    assert (result["passed"], result["total"]) == (4, 8)
    assert [(h["line"], h["text"]) for h in result["hypotheses"]] == [(16, "Perhaps a race")]


def test_lasting_memories_are_audited_and_other_notes_are_not(device):
    for path in ("memory/user/MEMORY.md", "memory/work/shop/MEMORY.md", "references/notes/mine.md"):
        device.write(path, "## Key Facts\n- Untagged\n")
    found = [f["path"] for f in device.fails(1, "provenance")["findings"]]
    assert found == ["memory/user/MEMORY.md", "memory/work/shop/MEMORY.md"]


def test_a_hypothesis_is_no_fault_and_is_listed_until_it_is_superseded(device):
    device.ok("open", "a")
    device.ok("open", "b")
    guess = device.ok("add", "a", "facts", "A race", "--tag", "I", "--confidence", "low")["id"]
    assert [(h["id"], h["author"]) for h in device.ok("provenance")["hypotheses"]] == [(guess, "claude")]
    device.ok("add", "b", "facts", "A clock bug", "--tag", "U", "--supersedes", guess)
    assert device.ok("provenance")["hypotheses"] == []


def test_an_unreadable_note_is_a_finding_but_no_fault(device):
    device.write("context/s/CONTEXT.md", b"## Key Facts\n- caf\xe9\n")
    assert [f["code"] for f in device.ok("provenance")["findings"]] == ["unknown_encoding"]
