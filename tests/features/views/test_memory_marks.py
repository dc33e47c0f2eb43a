"""A lasting memory shows which of its lines no longer hold."""

import shutil

import pytest
from support import Device

MEMORY = "memory/work/shop/MEMORY.md"


@pytest.fixture
def shop(device):
    device.old = device.ok("remember", "The port is 80", "--project", "shop", "--tag", "E", "--source", "docs")["id"]
    device.rule = device.ok("remember", "Use tabs", "--project", "shop", "--tag", "U")["id"]
    device.ok("open", "s", "--project", "shop")
    return device


def body(device):
    return device.read(MEMORY).partition("<!-- rev")[0]


def below(device, claim):
    return body(device).partition(f"^{claim}\n")[2].partition("\n")[0]


def correct(device, claim, text="It moved to 8443"):
    return device.ok("add", "s", "facts", text, "--tag", "E", "--source", "ss -l", "--supersedes", claim)["id"]


def test_a_mark_comes_with_the_correction_and_goes_with_it(shop):
    before = body(shop)
    new = correct(shop, shop.old)
    assert below(shop, shop.old).startswith(f"\t- **No longer holds:** {shop.old} is replaced by [[s/CONTEXT#^{new}|")
    assert [line for line in body(shop).splitlines() if "^memvault-" not in line] == before.splitlines()
    assert shop.ok("sync")["changed"] == []
    shop.ok("undo", shop.ok("why", new)["events"][-1]["id"], "--yes")
    assert body(shop) == before


def test_marks_and_verdicts_are_no_claims_and_no_faults(shop):
    shop.ok("remember", "Ports are listed", "--project", "other", "--tag", "U")
    shop.ok("link", "--yes")
    before = shop.ok("score")["components"]
    shop.ok("retire", shop.old, "--why", "the service is gone")
    assert "was retired by" in below(shop, shop.old)
    assert shop.ok("score")["components"] == before
    assert shop.ok("link", "--yes")["changed"] == []
    assert "holds:" not in str([shop.ok("show", "--project", "shop"), shop.ok("search", "no longer holds retired")])
    assert "holds:" not in shop.run("open", "s").out
    shop.ok("remove", MEMORY, shop.old, "--authorized", "drop it")
    assert "^memvault-" not in body(shop).partition("## Related")[0]
    assert shop.ok("doctor")["findings"] == []


def test_a_dispute_is_marked_in_the_users_memory_too(shop):
    mine = shop.ok("remember", "I like tea", "--user", "--tag", "U")["id"]
    correct(shop, mine, "They like coffee")
    assert f"^{mine}\n\t- **Disputed:** {mine} disagrees with" in shop.read("memory/user/MEMORY.md")


def test_a_correction_typed_by_hand_is_marked_by_a_sync_and_typed_bytes_stay(shop):
    typed = "*   Typed  oddly\r\n    - with a detail\r\n"
    shop.write(MEMORY, shop.read(MEMORY).replace("\n", "\r\n").replace("## Decisions\r\n", f"## Decisions\r\n{typed}"))
    claim = next(item["id"] for item in shop.ok("show", "--project", "shop")["items"] if "oddly" in item["text"])
    note = "context/s/CONTEXT.md"
    shop.write(note, shop.read(note).replace("## Key Facts\n", f"## Key Facts\n- [U] Plainly (supersedes: {claim})\n"))
    shop.ok("sync")
    assert f"{typed}\t- **No longer holds:** {claim} " in shop.read(MEMORY)


def test_two_devices_write_one_mark(shop, tmp_path):
    shutil.copytree(shop.root, tmp_path / "copy")
    other = Device(tmp_path / "copy", tmp_path / "other-state", "phone")
    correct(shop, shop.old)
    other.write("context/s/CONTEXT.md", shop.read("context/s/CONTEXT.md"))
    other.ok("sync")
    shop.write(MEMORY.replace(".md", ".sync-conflict-20310203-140500-ABCDEFG.md"), other.read(MEMORY))
    shop.ok("sync")
    assert shop.read(MEMORY) == other.read(MEMORY)
    assert body(shop).count("No longer holds") == 1


def test_the_first_release_keeps_a_mark_in_its_place(shop, first_release):
    correct(shop, shop.old)
    mark = below(shop, shop.old)
    first_release("remember", "Added by an older device", "--project", "shop", "--tag", "U")
    shop.ok("sync")
    assert below(shop, shop.old) == mark
    assert "Added by an older device" in body(shop)


def test_a_mark_goes_below_the_last_line_of_a_wrapped_claim(shop):
    shop.write(MEMORY, shop.read(MEMORY).replace("The port is 80", "The port\nis 80"))
    correct(shop, shop.old)
    assert "The port\nis 80" in body(shop)
    assert "No longer holds" in below(shop, shop.old)
