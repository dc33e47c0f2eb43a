"""Which of the user's files are searched."""

import json
import subprocess

import pytest
from support import needs

FILES = (
    "a.md", "b.md", "draft-1.md", "#c.md", "build/a.md", "build/keep.md", "doc/a.md", "doc/build/b.md",
    "doc/deep/er/a.md", "src/doc/a.md", "src/b.md", "src/build.md", "x y/a.md",
)  # fmt: skip


def found(vault):
    return {hit.path for hit in vault.search("walrus", 100)}


@needs("git")
@pytest.mark.parametrize(
    ("top", "nested"),
    [
        ("build/\n!build/keep.md", ""),
        ("/build/*\n!/build/keep.md", ""),
        ("a.md\n!doc/a.md", "!a.md"),
        ("doc/**/a.md\ndraft-?.md  ", "/b.md"),
        ("**/build\n\\#c.md\n# b.md", "doc/"),
        ("*\n!*/\n![ab].md", "*.md"),
        ("doc/**\r\nx y\r\n[^a].md\r\n", "build*"),
    ],
)
def test_a_gitignore_is_read_as_git_reads_it(device, vault, top, nested):
    for path in FILES:
        device.write(path, "walrus")
    device.write(".gitignore", top)
    device.write("src/.gitignore", nested)
    subprocess.run(["git", "init", "-q"], cwd=device.root, check=True)
    listing = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    kept = subprocess.run(listing, cwd=device.root, check=True, capture_output=True, text=True).stdout.split("\0")
    assert found(vault) == set(FILES).intersection(kept) != set(FILES)


def test_obsidians_excluded_files_are_left_out_for_as_long_as_they_are_excluded(device, vault):
    for path in FILES:
        device.write(path, "walrus")
    device.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Doc/", "draft", "/(^|\\/)[ab]\\.md$/"]}))
    assert found(vault) == {"#c.md", "build/keep.md", "src/build.md"}
    device.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": None}))
    assert found(vault) == set(FILES)


@pytest.mark.parametrize(
    "settings", ["", "{", "[]", '{"userIgnoreFilters": "a"}', '{"userIgnoreFilters": [1, "", "/(/"]}']
)
def test_settings_that_cannot_be_read_hide_nothing(device, vault, settings):
    device.write("a.md", "walrus")
    device.write(".obsidian/app.json", settings)
    assert found(vault) == {"a.md"}


def test_what_memvault_writes_is_never_ignored(device, vault):
    device.ok("open", "s", "--project", "p")
    device.ok("add", "s", "facts", "A walrus", "--tag", "U")
    device.ok("remember", "Another walrus", "--user", "--tag", "U")
    device.write("context/s/scratch.md", "walrus")
    device.write(".gitignore", "*")
    device.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["context/", "/memory/"]}))
    assert found(vault) == {"context/s/CONTEXT.md", "memory/user/MEMORY.md"}


def test_the_users_own_memory_note_is_searched_and_the_protocol_note_is_not(device, vault):
    assert "memory" in device.read("MEMORY.md").lower()
    assert vault.search("memory") == []
    device.write("MEMORY.md", "# Long-term memory\n\n- The walrus server reboots on Sundays\n")
    assert found(vault) == {"MEMORY.md"}
