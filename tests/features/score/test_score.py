import pytest
from handwritten import NOW, session

LOGGED = "## Change Log\n- 2031-01-01 started\n"


def score(device, *flags):
    return device.ok("score", *flags, now=NOW)


def part(device, name):
    return tuple(score(device)["components"][name].values())


@pytest.fixture
def mixed(device):
    session(
        device, "a", f"## Key Facts\n- [U] One\n- Two\n- [U] Three\n{LOGGED}", days=20, status="active", project="p"
    )
    session(device, "b", f"## Decisions\n- [D] Four (because: so)\n{LOGGED}", days=90, project="p")
    session(device, "c", "## Change Log\n| When | What |\n|---|---|\n", days=90, project="q", archived=True)
    device.ok("index")
    session(device, "d", LOGGED, days=90, project="r")
    device.write("memory/work/p/MEMORY.md", "## Reflection\n- Rehearse\n## Related Memories\n- [[q/MEMORY]]\n")
    device.write("memory/work/q/MEMORY.md", "## Reflection\n### Lessons\n-\n## Related Memories\n- [[Gone]]\n")
    return device


def test_the_score_is_the_mean_of_its_components(mixed):
    before = mixed.snapshot()
    result = score(mixed)
    assert {name: tuple(each.values()) for name, each in result["components"].items()} == {
        "provenance": (3, 4),
        "archive": (1, 3),
        "changelog": (3, 4),
        "reflection": (1, 3),
        "index": (3, 4),
        "linking": (1, 2),
    }
    assert result["score"] == 56.94  # (9 + 4 + 9 + 4 + 9 + 6) / 72
    assert (result["idle_sessions"], result["conflicts"]) == (1, 0)
    assert mixed.snapshot() == before


def test_each_lost_point_has_a_file_and_a_line(mixed):
    result = score(mixed)
    assert {(f["code"], f["path"], f["line"]) for f in result["findings"] if f["points"]} == {
        ("missing_tag", "context/a/CONTEXT.md", 11),
        ("archive_due", "context/b/CONTEXT.md", 4),
        ("archive_due", "context/d/CONTEXT.md", 4),
        ("no_changelog", "context/_archive/c/CONTEXT.md", 9),
        ("empty_reflection", "memory/work/q/MEMORY.md", 1),
        ("no_reflection", "context/d/CONTEXT.md", 1),
        ("missing_row", "context/d/CONTEXT.md", 1),
        ("broken_link", "memory/work/q/MEMORY.md", 5),
    }
    assert result["score"] + sum(f["points"] for f in result["findings"]) == pytest.approx(100, abs=0.01)


def test_fail_under_and_no_score(device):
    assert score(device, "--fail-under", "50")["score"] is None
    session(device, "a")
    assert device.fails(1, "score", "--fail-under", "50", now=NOW)["score"] == 0
    assert score(device, "--fail-under", "0")["score"] == 0


@pytest.mark.parametrize(
    ("body", "filled"),
    [
        ("", 0),
        ("### Patterns\n-\n### Lessons\n- [ ] \n", 0),
        ("<!-- write\nhere -->\n- **Lessons:**\n- Patterns: TBD\n- ...\n", 0),
        ("_To be filled in by the agent_\n- （待填写）\n- TODO\n", 0),
        ("- Lessons: rehearse first\n", 1),
        ("Nothing beats a rehearsal.\n", 1),
        ("- Todos pile up on Fridays\n", 1),
        ("- 先演练\n", 1),
    ],
)
def test_a_skeleton_is_no_reflection(device, body, filled):
    session(device, "a", project="Shop")
    device.write("memory/work/shop/MEMORY.md", f"## Reflection\n{body}## Notes\n- Other\n")
    assert part(device, "reflection") == (filled, 1)


def test_a_generated_reflection_counts_only_with_something_in_it(device):
    session(device, "a")
    device.ok("reflect", "a")
    assert part(device, "reflection") == (0, 1)
    device.ok("reflect", "a", "--lesson", "Write things down")
    assert part(device, "reflection") == (1, 1)


@pytest.mark.parametrize(
    "index",
    [
        "# Index\n| Session | Status |\n|--|--|\n| a | active |\n| **b** | 🟢 Active |\n| ghost | done |\n",
        "## 🔥 HOT\n- [[a/CONTEXT|A]]\n- [b](b/CONTEXT.md)\n## WARM\n- `ghost`: x\n- a remark\n## COLD\n- (none)\n",
        "## HOT\nTopic | Session\n--|--\nx | [[context/a/CONTEXT|A]]\ny | [[b]]\nz | ghost\n",
    ],
)
def test_a_hand_written_index(device, index):
    session(device, "a", status="active")
    session(device, "b")
    session(device, "c")
    device.write("context/_index.md", index)
    assert part(device, "index") == (1, 4)
    codes = [f["code"] for f in score(device)["findings"] if f["component"] == "index"]
    assert codes == ["stale_row", "orphan_row", "missing_row"]


def test_a_generated_index_is_right_on_every_page_and_with_any_name(device):
    for n in range(230):
        session(device, f"s{n}", days=n, archived=n % 2 == 0, topic='"a | b \\\\ [[c]] ' + "long " * 30 + '"')
    for name in ("C# tips (old)", "none", "50% [x]", "v1.md", "明天"):
        session(device, name, status="active")
    device.ok("index")
    assert part(device, "index") == (235, 235)
    session(device, "s229", status="active")
    (device.root / "context/_archive/s228/CONTEXT.md").unlink()
    assert part(device, "index") == (233, 235)


def test_linking_needs_two_memories_and_reads_only_its_section(device):
    device.write("Pond.md", "")
    links = "- [[Pond.md]] [[Pond#^id|p]] `[[code]]` [up](../../../Pond.md)"
    device.write("memory/work/p/MEMORY.md", f"[[Gone]]\n## Related Memories\n{links}\n")
    assert part(device, "linking") == (0, 0)
    device.write("memory/work/q/MEMORY.md", "# Q\n")
    assert part(device, "linking") == (1, 2)


def test_conflicts_are_counted_beside_the_score(device):
    path = session(device, "a", "## Goal\n- One ^me-abc123\n- Two ^me-abc123\n")
    device.write(path.replace(".md", " (conflicted copy 2031-01-01).md"), "")
    result = score(device)
    assert result["conflicts"] == 2
    assert {f["code"] for f in result["findings"] if not f["points"]} == {"concurrent_edit", "conflict_copy"}
