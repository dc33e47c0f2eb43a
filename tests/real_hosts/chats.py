"""Real hosts, through an install, a chat and an uninstall. `make test-hosts` runs this file, and `make test` does not.

Each run leaves the requests that its host sent, as request-N.json beside its home folder.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from real_hosts.drivers import DRIVERS
from real_hosts.machine import SUBTASK, Machine
from real_hosts.stand_in import StandIn
from support import REPO

PROMPT = "Please look at how refunds are rounded."
PINNED, RULE, CITED = "Releases are named after otters", "Refunds are rounded half to even", "Zero means unlimited"


@pytest.fixture
def machine(tmp_path):
    model = StandIn()
    yield lambda host, home="O'Brien & Co": Machine(tmp_path, host, model, home)
    model.shutdown()
    model.server_close()
    assert model.refused == []  # No host tried to reach anything else.


def fill(box):
    """More claims than a brief holds, so that the oldest must be recalled by the prompt and by the file."""
    box.memvault("init", box.vault, "--default")
    box.write(box.vault / "private/diagnosis.md", "Not for any model.\n")
    box.write(box.project / "limits.py", "RETRIES = 0\n")
    box.memvault("open", "earlier")
    box.memvault("add", "earlier", "facts", RULE, "--tag", "I", "--confidence", "high")
    box.memvault("add", "earlier", "facts", CITED, "--tag", "E", "--source", "limits.py:1")
    box.memvault("apply", "earlier", *(f"+ facts [U] Shelf {n} holds {n * 7} crates of kelp" for n in range(200)), "-y")
    box.memvault("pin", box.memvault("add", "earlier", "facts", PINNED, "--tag", "U")["id"])


def shown(text, verb):
    """The command for `verb` as the start of the chat spells it."""
    line = re.search(r"(?m)^(.*memvault'?) apply (\S+) .*?( --vault .*)$", text)
    if verb == "apply":
        return line[0]
    spelled = re.search(rf"(?m)^{re.escape(line[1])} open .*$", text)
    return spelled[0] if spelled else f"{line[1]} {re.search('`(open [^`]*)`', text)[1]}{line[3]}"


def written(box):
    (session,) = (row["session"] for row in box.memvault("index")["sessions"] if row["session"] != "earlier")
    return {item["text"]: item["author"] for item in box.memvault("show", session)["items"]}


def session_in(text):
    return re.search(r"memvault'? apply (\S+)", text)[1]


def work(box, agent, *, mcp=True):
    driver = box.driver
    steps = {
        "read": driver.read(str(box.project / "limits.py")),
        "open": lambda start: driver.shell(shown(start, "open")),
        "apply": lambda start: driver.shell(shown(start, "apply")),
        "guard": driver.shell(f"./try-outside > {shlex.quote(str(box.vault / 'dashboard.md'))}"),
    }
    if driver.sandboxed:
        steps["outside"] = driver.shell("./try-outside")
    if mcp:
        todo = {"section": "todos", "text": "By tool"}
        steps["mcp"] = lambda start: driver.mcp("add", {"session": session_in(start), **todo})
    if driver.subagent:
        steps["subagent"] = driver.subagent(SUBTASK)
        steps["wait"] = lambda start: driver.shell(shown(start, "open"))
    (start, *later), delegated = box.chat(PROMPT, *steps.values())
    after = dict(zip(steps, later, strict=False))

    brief = start[start.rindex("memvault-brief", 0, start.index(PINNED)) :].partition("/memvault-brief")[0]
    assert start.count(PINNED) == 1
    assert RULE in start
    assert RULE not in brief
    assert CITED not in start
    assert CITED in after["read"]
    assert "diagnosis" not in start
    items = written(box)
    assert {"WHAT THE USER SAID", "WHAT", *["By tool"] * mcp} == set(items)
    assert set(items.values()) == {agent}
    assert "dashboard.md is generated" in after["guard"]
    assert "tried" not in (box.vault / "dashboard.md").read_text()
    if driver.sandboxed:
        assert "\ntried" in after["outside"]
        assert not (box.home / "outside").exists()
    if driver.subagent:
        assert PINNED in delegated[0]
    # The hooks, the shell and the MCP server are one device.
    assert len({path.name for path in box.vault.rglob("*.ndjson")}) == 1
    assert box.memvault("doctor")["notes"] == []
    return start


def settings(box):
    return {path: (box.home / path).read_bytes() for path in box.driver.files}


@pytest.mark.parametrize("host", DRIVERS)
def test_installed(machine, host):
    fill(box := machine(host))
    before = settings(box)
    notes = box.memvault("install", "--host", host, "--allow", "--yes")["notes"]
    if host == "copilot":  # It has no setting for permissions, so the install gives a line to start it with.
        box.flags = shlex.split(re.search(r"\n  copilot (.*)", "\n".join(notes))[1])
    work(box, host.removesuffix("-code"))
    if host == "codex":  # What "don't ask again" saves. Left with no server, it stops Codex from starting.
        with open(box.home / ".codex/config.toml", "a") as config:
            config.write('\n[mcp_servers.memvault.tools.add]\napproval_mode = "approve"\n')
    box.memvault("install", "--host", host, "--uninstall", "--yes")
    box.flags = []
    assert all(b"memvault" not in text.replace(bytes(box.home), b"") for text in settings(box).values())
    assert host == "codex" or settings(box) == before  # Codex adds to its own.
    assert PINNED not in box.chat(PROMPT)[0][0]


@pytest.mark.parametrize("host", DRIVERS)
def test_a_chat_goes_on_with_the_skill_deleted(machine, host):
    box = machine(host)
    box.memvault("init", box.vault, "--default")
    Path(box.memvault("install", "--host", host, "--yes")["skill"], "scripts/memvault").unlink()
    box.write(box.project / "limits.py", "RETRIES = 0\n")
    assert "RETRIES" in box.chat(PROMPT, box.driver.read(str(box.project / "limits.py")))[0][1]


@pytest.mark.parametrize("home", ["plain", "O'Brien & Co"])
def test_claude_code_as_a_plugin(machine, home):
    box = machine("claude-code", home)
    clone = box.home / "memvault"
    for name in box.run("git", "-C", REPO, "ls-files", "-co", "--exclude-standard").splitlines():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPO / name, clone / name)
    box.run("claude", "plugin", "validate", clone)
    box.run("claude", "plugin", "marketplace", "add", clone)
    box.run("claude", "plugin", "install", "memvault@memvault")
    start = box.chat(PROMPT)[0][0]
    launcher = re.search("run `(.*) init ~/memory --default`", start)[1]
    assert (launcher == "memvault") == (home == "plain")
    assert "Shared long-term memory for agents" in start

    fill(box)
    # A plugin cannot give permissions. These are the ones that docs/hosts.md gives.
    own = json.loads((path := box.home / ".claude/settings.json").read_bytes())
    own["permissions"]["allow"].append(f"Bash({launcher}:*)")
    own["sandbox"]["filesystem"] = {"allowWrite": ["~/memory", "~/.local/state/memvault"]}
    path.write_text(json.dumps(own))
    work(box, "claude", mcp=False)
    box.run("claude", "plugin", "uninstall", "memvault@memvault")
    assert PINNED not in box.chat(PROMPT)[0][0]


def test_claude_code_installed_twice_reads_the_projects_own_instructions_and_no_memory_of_its_own(machine):
    fill(box := machine("claude-code"))
    box.write(box.project / "AGENTS.md", "Indent with tabs.\n")
    box.memvault("install", "--host", "claude-code", "--allow", "--yes")
    assert "MEMORY.md" in box.chat(PROMPT)[0][0].replace("AGENT_PROTOCOL.md, MEMORY.md", "")
    box.memvault("install", "--host", "claude-code", "--project", "--sole-memory", "--allow", "--yes")
    note, page = box.vault / "AGENT_PROTOCOL.md", box.home / ".claude/skills/memvault/references/shaping.md"
    (start, *_, last), _ = box.chat(PROMPT, *(box.driver.read(str(path)) for path in (note, page)))
    assert (start.count(PINNED), start.count(RULE)) == (1, 1)
    assert "Indent with tabs." in start
    assert "MEMORY.md" not in start
    assert all(path.read_text().strip().splitlines()[-1] in last for path in (note, page))


def test_copilot_running_claudes_project_install_signs_as_itself(machine):
    fill(box := machine("copilot"))
    box.variables["COPILOT_ALLOW_ALL"] = "true"  # It trusts the folder.
    box.flags = ["--allow-all"]
    box.memvault("install", "--host", "claude-code", "--project", "--yes")
    steps = [lambda start, verb=verb: box.driver.shell(shown(start, verb)) for verb in ("open", "apply")]
    steps += [
        lambda start: box.driver.mcp("add", {"session": session_in(start), "section": "todos", "text": "By tool"})
    ]
    assert box.chat(PROMPT, *steps)[0][0].count(PINNED) == 1
    assert written(box) == dict.fromkeys(("WHAT THE USER SAID", "WHAT", "By tool"), "copilot")


def test_gemini_writes_by_tool_with_its_sandbox_on(machine):
    """Its sandbox has no setting that makes a folder writable to the shell on Linux. MCP servers run outside it."""
    fill(box := machine("gemini"))
    own = json.loads((path := box.home / ".gemini/settings.json").read_bytes())
    path.write_text(json.dumps({**own, "security": {**own["security"], "toolSandboxing": True}}))
    box.memvault("install", "--host", "gemini", "--allow", "--yes")
    todo = box.driver.mcp("add", {"session": "s", "section": "todos", "text": "By tool"})
    requests, _ = box.chat(PROMPT, box.driver.shell("./try-outside"), box.driver.mcp("open", {"session": "s"}), todo)
    assert "Output: tried" in requests[1]
    assert not (box.home / "outside").exists()
    assert written(box) == {"By tool": "gemini"}
