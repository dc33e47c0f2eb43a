import shutil

import pytest
from handwritten import NOW, ago, session
from support import Device, needs_symlinks

from memvault.core.markdown.note import Note
from memvault.core.markdown.wikilinks import LinkTargets, links_in

MEMORY = "memory/work/shop/MEMORY.md"


@pytest.fixture
def shop(device):
    def add(*args):
        return device.ok("add", "auth", *args, now=ago(90))["id"]

    device.ok("open", "auth", "--project", "shop", now=ago(90))
    old = add("facts", "Refresh tokens last 30 days", "--tag", "E", "--source", "old docs")
    add("facts", "Refresh tokens last 7 days", "--tag", "E", "--source", "vendor docs", "--supersedes", old)
    add("facts", "The flaky test is a race", "--tag", "I", "--confidence", "low")
    dropped = add("decisions", "Use Redis", "--why", "fast")
    add("decisions", "Use SQLite", "--why", "no server to run", "--supersedes", dropped)
    device.todo = add("todos", "Write the migration")
    device.ok("log", "auth", "It turned out that refresh tokens rotate", now=ago(90))
    device.ok("close", "auth", "--handoff", "Deploy on Monday", now=ago(90))
    return device


def lines(device, part=""):
    blocks = Note(device.read(MEMORY)).of_kind("item")
    return [block.item for block in blocks if block.section == "reflection" and part in block.place]


def texts(device, part):
    return [item.text for item in lines(device, part) if "To write" not in item.text]


def test_it_is_filled_with_evidence(shop):
    result = shop.ok("reflect", "shop")
    assert (result["path"], result["to_write"]) == (MEMORY, ["patterns", "lessons", "hints"])
    assert texts(shop, "Patterns") == [
        'Work came back to "refresh tokens" in 2 notes. Latest: Refresh tokens last 7 days'
    ]
    assert set(texts(shop, "Lessons")) == {
        'No longer holds: "Refresh tokens last 30 days". Now: Refresh tokens last 7 days',
        'No longer holds: "Use Redis". Now: Use SQLite',
        "It turned out that refresh tokens rotate",
    }
    assert [(item.text, item.why) for item in lines(shop, "decisions")] == [("Use SQLite", "no server to run")]
    assert texts(shop, "Hints") == [
        "Handoff: Deploy on Monday",
        "Open todo: Write the migration",
        "Hypothesis to verify: The flaky test is a race",
    ]
    assert [item.hypothesis for item in lines(shop)] == ["race" in item.text for item in lines(shop)]
    assert len(shop.ok("provenance")["hypotheses"]) == 1


def test_a_guess_disproves_nothing_and_may_have_been_right(device):
    body = """## Key Facts
- [U] Port 80 ^me-aaaaaa
- [I] Port 81 (confidence: low) (supersedes: me-aaaaaa) ^me-bbbbbb
- [I] A race (confidence: low) ^me-cccccc
- [U] It is a race (supersedes: me-cccccc) ^me-dddddd
"""
    session(device, "s", body, project="shop")
    device.ok("reflect", "shop")
    assert texts(device, "Lessons") == [
        'In doubt: "Port 80". Hypothesis to verify: Port 81',
        'Guessed: "A race". Found: It is a race',
    ]


@pytest.mark.parametrize(
    "change",
    [
        ("edit", "s", "{}", "--tag", "I", "--confidence", "low"),
        ("edit", "s", "{}", "Nobody owns it"),
        ("remove", "s", "{}"),
        ("retire", "{}", "--why", "he left"),
        ("remember", "Ann took over", "--project", "shop", "--tag", "U", "--supersedes", "{}"),
    ],
)
def test_a_quotation_goes_with_the_write_that_outdates_it(device, change):
    device.ok("open", "s", "--project", "shop")
    claim = device.ok("add", "s", "facts", "Bob owns billing", "--tag", "E", "--source", "wiki")["id"]
    device.ok("add", "s", "todos", "Ask around")
    device.ok("reflect", "shop")
    assert "Bob owns billing" in device.read(MEMORY)
    device.ok(*(word.format(claim) for word in change))
    assert texts(device, "Hints") == ["Open todo: Ask around"]


def test_refuted_guesses_and_repeats_are_listed_below_the_projects_own_lines(device):
    for name in ("a", "b"):
        session(
            device,
            name,
            "## Key Facts\n- [U] Run the job twice\n- [U] The job is slow\n" * (name == "a"),
            project="shop",
        )
    device.ok("add", "b", "facts", "Run the job twice.", "--tag", "U")
    guess = device.ok("add", "b", "facts", "The cache is to blame", "--tag", "I", "--confidence", "low")["id"]
    device.ok("retire", guess, "--why", "it fails with the cache off")
    device.ok("reflect", "shop")
    device.ok("reflect", "shop", "--lesson", "Measure first")
    assert texts(device, "Patterns") == ["Said in 2 notes: Run the job twice"]
    assert texts(device, "Lessons") == [
        "Measure first",
        'Refuted guess: "The cache is to blame". Why: it fails with the cache off',
    ]


def test_links_resolve_before_and_after_archiving_and_a_rerun_changes_nothing(shop):
    shop.ok("reflect", "shop")
    for flags in (("--days", "999"), ()):
        shop.ok("archive", "--yes", *flags, now=NOW)
        files = shop.snapshot()
        links = links_in(Note(shop.read(MEMORY)))
        assert len(links) == 9
        for link in links:
            assert link.fragment.encode() in files[LinkTargets(files).follow(link.target, MEMORY)]
        assert shop.ok("reflect", "shop")["changed"] is False
        assert shop.snapshot() == files
    assert "context/_archive/auth/CONTEXT.md" in files


def test_evidence_goes_when_it_is_stale_and_returns_when_it_holds_again(shop):
    shop.ok("reflect", "shop")
    shop.ok("tick", "auth", shop.todo)
    shop.ok("reflect", "shop")
    assert "migration" not in shop.read(MEMORY)
    shop.write("context/auth/CONTEXT.md", shop.read("context/auth/CONTEXT.md").replace("[x]", "[ ]"))
    shop.ok("reflect", "shop")
    assert "Open todo: Write the migration" in shop.read(MEMORY)


def test_what_a_person_edits_adds_or_deletes_stays_so(shop):
    shop.ok("reflect", "shop")
    text = shop.read(MEMORY).replace("Write the migration", "Write the migration, with Ana")
    text = text.replace("### Lessons\n", "### Lessons\nRehearse first.\n\n")
    shop.write(MEMORY, "".join(line for line in text.splitlines(True) if "Deploy on Monday" not in line))
    for _ in range(2):
        assert "lessons" not in shop.ok("reflect", "shop")["to_write"]
        after = shop.read(MEMORY)
        assert after.count("Write the migration") == after.count("with Ana") == after.count("Rehearse first.") == 1
        assert "Deploy on Monday" not in after
        shop.ok("tick", "auth", shop.todo)


def test_an_agent_writes_its_own_lines(shop):
    flags = ("--lesson", "Rehearse first", "--hint", "Ask Ana\n## Decisions", "--confidence", "low")
    assert shop.ok("reflect", "shop", *flags, agent="codex")["to_write"] == ["patterns"]
    assert shop.ok("reflect", "shop", *flags, agent="codex")["changed"] is False
    own = [(item.text, item.hypothesis) for item in lines(shop) if item.author == "codex"]
    assert own == [("Rehearse first", True), ("Ask Ana\n## Decisions", True)]
    assert shop.read(MEMORY).count("To write") == 1
    shop.fails(2, "reflect", "shop", "--lesson", " ")


def test_a_hand_written_reflection_keeps_its_bytes_and_headings(shop):
    typed = "\ufeff# Shop\r\n\r\n## 反思\r\n\r\n### 2. Lessons learned\r\n* Mine\r\n"
    shop.write(MEMORY, typed)
    shop.ok("reflect", "shop")
    after = shop.read(MEMORY)
    assert after.startswith(typed)
    assert after.count("Lessons") == 1
    assert "\n" not in after.replace("\r\n", "")


def test_two_devices_write_the_same_lines(shop, tmp_path):
    shutil.copytree(shop.root, tmp_path / "other")
    other = Device(tmp_path / "other", tmp_path / "other-state", "desktop")
    shop.ok("reflect", "shop", now=ago(3))
    other.ok("reflect", "shop", agent="codex", now=NOW)
    assert shop.read(MEMORY) == other.read(MEMORY)
    other.ok("add", "auth", "todos", "Count the refresh tokens")
    other.ok("reflect", "shop")
    shop.write(MEMORY.replace(".md", ".sync-conflict-20310601-120000-ABCDEFG.md"), other.read(MEMORY))
    shop.ok("sync")
    assert shop.ok("score")["conflicts"] == 0
    assert shop.read(MEMORY).count("Handoff: Deploy") == shop.read(MEMORY).count("Work came back") == 1


def test_it_is_bounded_and_copies_no_secret_or_structure(device):
    secret = "ghp_" + "aB3dE6gH9j" * 3 + "K2mN5p"
    body = "## Decisions\n" + "".join(f"- [D] Choice {n} {'x' * 900} (because: so)\n" for n in range(40))
    body += f"## Todos\n- [ ] Rotate {secret}\n- [ ] See [[Gone|that]] and [[open `tick %% <b>\n"
    for n in range(10):
        session(device, f"s{n}", body.replace("Choice", f"Choice {n}"), days=n, project="shop")
    device.ok("reflect", "shop")
    assert len(device.read(MEMORY)) < 8000
    assert secret not in device.read(MEMORY)
    assert {link.target.partition("/")[2] for link in links_in(Note(device.read(MEMORY)))} == {"CONTEXT"}


def test_an_unknown_project_is_an_error(shop):
    assert "'shop'" in shop.fails(2, "reflect", "shopp")["error"]["hint"]
    assert "project 'shop'" in shop.fails(2, "reflect", "auth")["error"]["hint"]
    shop.fails(2, "reflect", "../..")


def test_all_takes_projects_with_a_done_session_and_passes_an_unreadable_one(shop):
    session(shop, "busy", status="active")
    session(shop, "bad")
    shop.write("memory/work/bad/MEMORY.md", b"caf\xe9")
    before = shop.snapshot()
    assert shop.ok("reflect", "--all", "--dry-run")["changed"] == [MEMORY]
    assert shop.snapshot() == before
    result = shop.ok("reflect", "--all")
    assert (result["changed"], [f["path"] for f in result["findings"]]) == ([MEMORY], ["memory/work/bad/MEMORY.md"])


def test_out_leaves_the_vault_alone_and_keeps_what_is_in_the_file(shop, tmp_path):
    out, before = tmp_path / "out.md", shop.snapshot()
    out.write_text("# Mine\n\nKeep this.\n")
    shop.ok("reflect", "shop", "--out", out)
    assert out.read_text().startswith("# Mine\n\nKeep this.\n\n## Reflection\n")
    assert shop.ok("reflect", "shop", "--out", out)["changed"] is False
    assert shop.snapshot() == before
    shop.fails(4, "reflect", "shop", "--out", shop.root / "context/auth/CONTEXT.md")


def test_reflecting_on_several_projects_is_a_batch(shop):
    session(shop, "other")
    paths = ["memory/work/other/MEMORY.md", MEMORY]
    shop.fails(3, "reflect", "--all")
    assert [step["path"] for step in shop.ok("reflect", "--all", "--dry-run")["plan"]] == paths
    assert shop.ok("reflect", "--all", "--yes")["changed"] == paths
    assert shop.ok("reflect", "--all")["changed"] == []


@needs_symlinks
def test_the_script_follows_no_link_out_of_the_vault(shop, tmp_path):
    (tmp_path / "diary").mkdir()
    (tmp_path / "diary/2031-01-01.md").write_text("- [U] Private\n")
    (shop.root / "memory/work/linked").symlink_to(tmp_path / "diary")
    assert shop.spawn("--work", shop.root / "memory/work/linked", script="reflect.py").code == 4
