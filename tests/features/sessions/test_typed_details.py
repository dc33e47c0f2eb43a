"""What people type under an item, and batches as agents write them."""

import pytest

NOTE = "context/s/CONTEXT.md"
DETAILS = "\n\t- my evidence\n\t\t* and more\n"


@pytest.fixture
def guess(device):
    device.ok("open", "s")
    item = device.ok("add", "s", "facts", "A race", "--tag", "I", "--confidence", "low")["id"]
    device.write(NOTE, device.read(NOTE).replace(f"^{item}\n", f"^{item}{DETAILS}"))
    return item


def test_an_edit_keeps_the_details_as_typed(device, guess):
    device.ok("edit", "s", guess, "--confidence", "high")
    assert f"- `[I]` A race (confidence: high) ^{guess}{DETAILS}\n" in device.read(NOTE)
    device.ok("edit", "s", guess, device.texts("s")[0].replace("A race", "A lock"))
    assert f"- `[I]` A lock (confidence: high) ^{guess}{DETAILS}\n" in device.read(NOTE)


def test_removing_them_needs_the_users_word(device, guess):
    device.fails(4, "remove", "s", guess)
    device.ok("remove", "s", guess, "--authorized", "drop it all")
    assert device.texts("s") == []


def test_promoting_keeps_them_a_list(device, guess):
    path = device.ok("promote", "s", "--to", "references/work/s.md", "--authorized", "file it")["path"]
    assert device.read(path).endswith(f"- `[I]` A race (confidence: low){DETAILS}")


@pytest.mark.parametrize("details", ["  ```sh\n  make\n  ```\n", "\n  - first\n", "  | a | b |\n"])
def test_a_tick_puts_the_id_above_the_details(device, details):
    device.write(NOTE, f"## Todos\n- [ ] Build\n{details}")
    item = device.ok("show", "s")["items"][0]["id"]
    device.ok("tick", "s", item)
    assert f"- [x] Build ^{item}\n{details}" in device.read(NOTE)
    assert device.ok("show", "s")["items"][0]["id"] == item


@pytest.mark.parametrize(
    "batch",
    [
        "```\n+ Open Questions Why?\n```\n",
        '```json\n[{"Mark": "+", "Section": "questions", "text": "Why?"}]\n```\n',
        '{"mark": "·"}\n{"mark": "+", "section": "questions", "text": "Why?"}\n',
        '{\n"decisions": [{"mark": "+", "section": "questions", "text": "Why?"}]\n}\n',
    ],
)
def test_a_batch_in_its_usual_wrappings(device, batch):
    device.ok("open", "s")
    device.ok("apply", "s", "-", stdin=batch)
    assert device.texts("s", "questions") == ["Why?"]


@pytest.mark.parametrize(
    ("batch", "said"), [('[\n{"mark": "·"},\n,]', "Line 3 is not valid JSON"), ('{"decisions": 5}', "Entry 1")]
)
def test_a_broken_batch_is_refused_with_its_cause(device, batch, said):
    device.ok("open", "s")
    assert said in device.fails(2, "apply", "s", "-", stdin=batch)["error"]["message"]
