"""A claim that cites code is flagged when those lines are gone, and at no other time."""

import subprocess

import pytest
from support import needs, needs_symlinks

pytestmark = needs("git")

CODE = """import os

TIMEOUT_SECONDS = 30
RETRIES_ON_FAILURE = 3

def charge(card, amount):
    total = amount + fee(amount)
    return gateway.charge(card, total)
"""


def git(folder, *words):
    subprocess.run(["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True)


def make_repository(folder):
    (folder / "src").mkdir(parents=True)
    (folder / "src/pay.py").write_bytes(CODE.encode())
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", folder.name]):
        git(folder, *words)
    return folder


@pytest.fixture
def repo(device, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    device.ok("open", "s")
    return tmp_path / "shop"


def cite(device, source):
    return device.ok("add", "s", "facts", f"Seen in {source}", "--tag", "E", "--source", source)


def standings(device):
    return [item["standing"] for item in device.ok("show", "s")["items"]]


@pytest.mark.parametrize(
    ("name", "text", "flagged"),
    [
        ("src/pay.py", "# moved\n\n" + CODE, []),
        ("src/pay.py", CODE.replace("    ", "\t").replace("\n", "\r\n").replace("card, total", "card,\n  total"), []),
        ("src/pay.py", CODE.replace("= 30", "= 300"), ["line"]),
        ("src/pay.py", CODE.replace("+ fee", "- fee"), ["range"]),
        ("lib/billing.py", "# renamed\n" + CODE, []),
        ("lib/billing.py", CODE.replace("+ fee", "- fee"), ["range"]),
        ("lib/other.py", "TIMEOUT_SECONDS = 30\n", ["line", "range", "file"]),
    ],
    ids=["moved", "reformatted", "value", "body", "renamed", "renamed and changed", "deleted"],
)
def test_only_lines_that_are_gone_are_flagged(device, repo, name, text, flagged):
    sources = {"line": "src/pay.py:3", "range": "see `src/pay.py#L6-L8`", "file": "src/pay.py"}
    for source in sources.values():
        cite(device, source)
    assert "gateway" not in str(device.snapshot())
    (repo / "src/pay.py").unlink()
    (repo / name).parent.mkdir(exist_ok=True)
    (repo / name).write_bytes(text.encode())
    before = device.snapshot()
    assert [kind for kind, found in zip(sources, standings(device), strict=True) if found != "current"] == flagged
    assert device.snapshot() == before


def test_a_path_from_a_subfolder_or_the_root_holds_in_another_clone(device, repo, tmp_path, monkeypatch):
    monkeypatch.chdir(repo / "src")
    cite(device, "pay.py:3"), cite(device, f"{repo / 'src/pay.py'}:3")
    git(tmp_path, "clone", "-q", str(repo), "clone")
    monkeypatch.chdir(tmp_path / "clone")
    assert standings(device) == ["current"] * 2
    (tmp_path / "clone/src/pay.py").write_bytes(b"TIMEOUT_SECONDS = 5\n")
    assert standings(device) == ["source_changed"] * 2


def test_nothing_is_flagged_from_another_repository_or_from_none(device, repo, tmp_path, monkeypatch):
    cite(device, "src/pay.py:3")
    (make_repository(tmp_path / "blog") / "src/pay.py").write_bytes(b"other\n")
    for folder in ("blog", "cwd"):
        monkeypatch.chdir(tmp_path / folder)
        assert standings(device) == ["current"]


def test_each_branch_can_confirm_its_own_lines(device, repo):
    claim = cite(device, "src/pay.py:3")["id"]
    (repo / "src/pay.py").write_bytes(CODE.replace("= 30", "= 30  # seconds").encode())
    assert standings(device) == ["source_changed"]
    assert device.ok("confirm", claim)["standing"] == "current"
    git(repo, "checkout", "-q", ".")
    assert standings(device) == ["current"]
    (repo / "src/pay.py").unlink()
    assert device.fails(2, "confirm", claim)["error"]["code"] == "no_source"
    assert device.fails(2, "confirm", claim, "--source", "src/pya.py:3")["error"]["code"] == "no_source"
    assert device.ok("confirm", claim, "--source", "the vendor's contract")["standing"] == "current"


@pytest.mark.parametrize(
    "source", ["src/gone.py:3", "src/pay.py:99", "src/pay.py:2", "../outside.py:1", ".git/config:1"]
)
def test_a_source_that_cannot_be_read_is_kept_with_a_warning(device, repo, source):
    (repo.parent / "outside.py").write_bytes(b"private = 1\n")
    assert "will not be noticed" in cite(device, source)["warnings"][0]
    (item,) = device.ok("show", "s")["items"]
    assert (item["source"], item["anchor"], item["standing"]) == (source, None, "current")


@pytest.mark.parametrize("source", ["https://example.com:8443/a.py:3", "localhost:8080", "db.example.com:5432", "Bob"])
def test_a_source_that_is_no_file_gets_no_warning(device, repo, source):
    assert "warnings" not in cite(device, source)


@needs_symlinks
def test_a_link_out_of_the_repository_is_not_followed(device, repo):
    (repo.parent / "outside.py").write_bytes(b"private = 1\n")
    (repo / "link.py").symlink_to(repo.parent / "outside.py")
    cite(device, "link.py:1")
    assert device.ok("show", "s")["items"][0]["anchor"] is None


def test_a_private_folder_of_a_vault_in_the_repository_is_not_read(device, monkeypatch):
    device.write("SETTINGS.md", "---\nformat: 1\nprivate: [Diary]\n---\n")
    device.write("Diary/today.md", "Dear diary\n")
    monkeypatch.chdir(make_repository(device.root))
    device.ok("open", "s")
    cite(device, "Diary/today.md:1"), cite(device, "src/pay.py:3")
    assert [bool(item["anchor"]) for item in device.ok("show", "s")["items"]] == [False, True]


def test_a_changed_source_lowers_the_health_that_is_shown_and_not_the_one_that_is_recorded(device, repo):
    cite(device, "src/pay.py:3")
    device.ok("add", "s", "todos", "Migrate")
    (repo / "src/pay.py").write_bytes(b"gone = 1\n")
    shown = device.ok("score")
    assert (shown["health"], shown["project_health"], shown["questions"]) == (50, {"shop": 50}, 1)
    assert device.ok("score", "--record")["health"] == 100
