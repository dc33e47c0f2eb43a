"""`doctor` names each kind of fault, and `--fix` mends only what is safe."""

import json
import subprocess
import sys

import pytest
from support import REPO, Device, needs_both_cases, needs_memory_cap, needs_symlinks, not_on_windows

NOTE = "context/auth/CONTEXT.md"


@pytest.fixture
def used(device):
    device.ok("open", "auth", "--topic", "Login")
    device.ok("add", "auth", "todos", "Migrate")
    return device


def faults(device):
    return [(found["code"], found["path"], found["line"]) for found in device.fails(1, "doctor")["findings"]]


def journal(device):
    (path,) = device.root.glob("context/_changes/laptop/*")
    return path


def test_a_vault_that_commands_made_is_clean(used):
    used.ok("log", "auth", "x")
    used.ok("remember", "[U] tea", "--user")
    assert used.ok("doctor") == {"ok": True, "findings": [], "fixed": [], "notes": []}


@pytest.mark.parametrize(
    ("path", "content", "code", "line"),
    [
        ("a.md", "---\nok: 1\ntopic: plan: repaint shed\n---\n", "invalid_frontmatter", 3),
        ("a.md", "---\nmood: *calm*\n---\n", "invalid_frontmatter", 2),
        ("a.md", "---\nmade: {{date}}\n---\n", "invalid_frontmatter", 2),
        ("a.md", "---\ndue: 2031-13-45\n---\n", "bad_date", 2),
        ("a.md", "---\ntopic: a\n\nNo closing line.\n", "invalid_frontmatter", 1),
        ("a.md", "---\na: 1\na: 2\n---\n", "invalid_frontmatter", 2),
        ("a.md", "---\na: [1, {b\n---\n", "invalid_frontmatter", 2),
        ("a.md", "one\n[[Nowhere]] `[[code]]` [[auth/CONTEXT#^x|fine]]\n", "broken_link", 2),
        ("a.md", "x\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "conflict_markers", 2),
        ("a.md", "\ntoken " + "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6", "secret", 2),
        ("a.md", "café".encode("cp1252"), "unknown_encoding", 1),
        ("a.sync-conflict-20310203-140500-ABCDEFG.md", "x", "conflict_copy", 1),
        (".a.md.icloud", "x", "icloud_placeholder", 1),
        pytest.param("what?.md", "x", "unportable_name", 1, marks=not_on_windows("`?` in file names")),
        pytest.param("nul.txt", "x", "unportable_name", 1, marks=not_on_windows("files named `nul`")),
        pytest.param("moc.md", "x", "name_collision", 1, marks=needs_both_cases),
        ("SETTINGS.md", "---\nformat: 9\n---\n", "newer_format", 2),
        ("SETTINGS.md", "---\nformat: 1\nlink_method: magic\n---\n", "bad_property", 3),
        ("SETTINGS.md", "---\nprivte: [diary]\n---\n", "unknown_setting", 2),
    ],
)
def test_each_fault_is_named_by_file_and_line(used, path, content, code, line):
    used.write(path, content)
    assert faults(used) == [(code, path, line)]
    assert "aB3dE6" not in used.run("doctor").out


def test_a_nested_value_is_checked_against_the_schema(used):
    used.write(NOTE, used.read(NOTE).replace("topic: Login", "topic:\n  en: Login"))
    assert faults(used) == [("bad_property", NOTE, 3)]


@needs_symlinks
def test_symlinks_are_reported_once_and_not_followed(used, tmp_path):
    (tmp_path / "outside.md").write_text("[[Broken]]")
    (used.root / "out.md").symlink_to(tmp_path / "outside.md")
    (used.root / "loop").symlink_to(used.root / "loop")
    assert faults(used) == [("symlink", "loop", 1), ("symlink", "out.md", 1)]


def test_two_machines_with_one_name(used, tmp_path):
    Device(used.root, tmp_path / "other state", "laptop").ok("add", "auth", "todos", "More")
    assert faults(used) == [("device_name_reused", "context/_changes/laptop", 1)]


def test_an_event_that_breaks_the_schema(used):
    event = json.loads(journal(used).read_text().split("\n")[0])
    with journal(used).open("a") as file:
        file.write(json.dumps({**event, "logged": "yes"}) + "\n")
    assert [(code, line) for code, _, line in faults(used)] == [("bad_event", 3)]


def test_fix_shows_its_plan_and_leaves_the_users_notes(used):
    used.write("mine.md", "---\ntopic: a: b\n---\n")
    used.write(NOTE, used.read(NOTE).replace("topic: Login", "topic: Login: OAuth"))
    used.write("context/auth/CONTEXT 2.md", used.read(NOTE).replace("## Goal\n", "## Goal\n- From the copy\n"))
    used.write("context/auth/.memvault-dead-CONTEXT.md.tmp", "half")
    with journal(used).open("a") as file:
        file.write('{"ts":"2031')
    (used.state / "hook-errors.log").write_text('{"ts": "then", "event": "prompt", "message": "boom"}\n')
    assert "boom" in used.run("doctor").out
    plan = used.fails(3, "doctor", "--fix")["plan"]
    assert sorted(step["action"] for step in plan) == ["delete", "delete", "quote", "sync", "write-off"]
    used.run("doctor", "--fix", "--yes")
    assert faults(used) == [("invalid_frontmatter", "mine.md", 2)]
    assert 'topic: "Login: OAuth"\n' in used.read(NOTE)
    assert used.texts("auth") == ["From the copy", "Migrate"]


def test_without_libraries_it_says_so_and_runs_the_rest(used):
    used.write("a.md", "[[Nowhere]]")
    done = used.spawn("doctor", "--json")
    assert (done.code, [found["code"] for found in done.json["findings"]]) == (1, ["broken_link"])
    assert "jsonschema" in done.err


@needs_memory_cap
def test_past_the_limits_there_is_a_refusal_within_a_cap_on_memory_and_time(used):
    import resource

    laughs = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 30))
    used.write("laughs.md", f"---\nk0: &k0 [x]\n{laughs}---\n")
    used.write("deep.md", f"---\na: {'[' * 5000}{']' * 5000}\n---\n")
    with (used.root / "huge.md").open("wb") as file:
        file.truncate(2**31)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    def run(*args, **options):
        command = [sys.executable, REPO / "scripts/memvault", *args, "--vault", used.root, "--json"]
        return json.loads(subprocess.run(command, capture_output=True, preexec_fn=cap, **options).stdout)

    found = {finding["path"]: finding["code"] for finding in run("doctor")["findings"]}
    assert found == {"deep.md": "invalid_frontmatter", "laughs.md": "invalid_frontmatter", "huge.md": "too_large"}
    with (used.root / "huge.md").open("rb") as endless:
        assert run("add", "auth", "todos", "-", stdin=endless)["error"]["code"] == "too_large"


def test_quoting_a_value_keeps_what_follows_a_hash(device):
    device.ok("open", "s")
    note = "context/s/CONTEXT.md"
    device.write(note, device.read(note).replace("topic: s", "topic: bug: crash #12"))
    device.ok("doctor", "--fix", "--yes")
    assert 'topic: "bug: crash" #12\n' in device.read(note)


def test_a_flood_of_broken_links_is_cut_short_and_counted(used):
    used.write("a.md", "[[Nowhere]]\n" * 10_003)
    found = used.fails(1, "doctor")
    assert (len(found["findings"]), found["warnings"]) == (
        10_000,
        ["Only the first 10,000 of 10,003 broken links are listed."],
    )
