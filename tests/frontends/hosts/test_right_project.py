"""Memory neither leaks into another project nor vanishes from its own."""

import subprocess

import pytest
from support import needs

pytestmark = needs("git")

USER = ("--tag", "U")


@pytest.fixture
def enter(monkeypatch):
    def change(folder):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)

    return change


def remote(folder, path):
    subprocess.run(
        ["git", "-C", folder, "config", "remote.origin.url", f"https://example.invalid/{path}.git"], check=True
    )


def test_a_name_taken_in_another_project_is_not_inherited(device, repository, enter):
    enter(repository("shop"))
    device.ok("open", "fix-tests")
    device.ok("open", "filed", "--project", "ops")
    enter(repository("blog"))
    for flags in ((), ("--project", "blog")):
        assert "blog-fix-tests" in device.fails(2, "open", "fix-tests", *flags)["error"]["hint"]
    assert "warnings" not in device.ok("open", "fix-tests", "--project", "shop")
    assert "belongs to the project ops" in device.ok("open", "filed")["warnings"][0]
    assert "(project shop)" in device.run("add", "fix-tests", "todos", "Migrate").out


@pytest.mark.parametrize("first_write", [("open", "s"), ("remember", "Ship with make", *USER)])
@pytest.mark.parametrize(("moved_to", "fresh_clone"), [("team/shop", True), ("team/store", False)])
def test_a_repository_keeps_its_project_when_its_remote_moves(
    device, repository, enter, tmp_path, first_write, moved_to, fresh_clone
):
    enter(folder := repository("shop"))
    remote(folder, "me/shop")
    device.ok(*first_write)
    if fresh_clone:
        subprocess.run(["git", "clone", "-q", folder, folder := tmp_path / "again"], check=True)
        enter(folder)
    remote(folder, moved_to)
    assert device.ok("open", "later")["project"] == "shop"


def test_two_repositories_of_one_name_keep_their_memories_apart(device, repository, enter):
    enter(repository("x/app"))
    first = device.ok("remember", "Uses Redis", *USER)["project"]
    enter(repository("y/app"))
    assert device.ok("remember", "Uses Kafka", *USER)["project"] != first == "app"
    assert "another repository" in device.ok("remember", "Uses Go", "--project", "app", *USER)["warnings"][0]


def test_outside_a_repository_the_folder_names_an_existing_project(device, chat, enter, tmp_path):
    device.ok("open", "draft", "--project", "thesis")
    device.ok("add", "draft", "todos", "Cite the survey")
    device.ok("remember", "Named like the home folder", "--project", "home", *USER)
    enter(tmp_path / "home/thesis/chapters")
    assert device.ok("remember", "Use British spelling", *USER)["project"] == "thesis"
    assert "Cite the survey" in chat().context("session-start")
    assert device.ok("open", "own")["project"] == "own"
    enter(tmp_path / "home/taxes")
    device.fails(2, "remember", "Use British spelling", *USER)
    assert "Cite the survey" not in chat(name="other").context("session-start")


def test_a_dotfiles_repository_does_not_swallow_the_home_folder(device, enter, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "home"], check=True)
    enter(tmp_path / "home")
    assert device.ok("open", "dots")["project"] == "home"
    enter(tmp_path / "home/thesis")
    assert device.ok("open", "draft")["project"] == "draft"


@pytest.mark.parametrize("scope", ["chat", "project"])
def test_switched_off_the_hooks_add_nothing_and_keep_nothing_but_still_guard(
    device, chat, repository, enter, setting, transcript, monkeypatch, scope
):
    enter(folder := repository("shop"))
    device.ok("remember", "Deploys freeze on Fridays", *USER)
    monkeypatch.setenv("MEMVAULT_OFF", "1") if scope == "chat" else setting(projects_off="[Shop]")
    before, off = device.snapshot(), chat(cwd=folder)
    assert off.send("session-start") is None
    assert [off.send("prompt", prompt="deploy on Friday") for _ in range(3)] == [None] * 3
    off.send("pre-tool", tool_name="Bash", tool_input={"command": "memvault open s"})
    off.send("session-end", transcript_path=str(transcript("a secret plan", "noted")))
    assert device.snapshot() == before
    assert not [*device.state.glob("chats/*"), *device.state.glob("dialogues/*")]
    assert "deny" in str(
        off.send("pre-tool", tool_name="Write", tool_input={"file_path": str(device.root / "dashboard.md")})
    )
    monkeypatch.delenv("MEMVAULT_OFF", raising=False)
    assert chat(cwd=repository("blog"), name="on").send("session-start")
