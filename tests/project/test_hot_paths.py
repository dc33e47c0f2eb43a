"""Exactly what the two calls that run on every turn import.

A module costs about as much as a hundredth of an `add`. Before you add one to a list, see whether it
can be imported where it is used.
"""

import json
import os

from support import modules_loaded

EVERY_CALL = {
    "": "errors records",
    "core.text": "ndjson patterns",
    "frontends.cli": "precompiled startup",
}
IDLE_HOOK = {
    "core.store": "paths",
    "frontends.hooks": "alarm call dispatch formats guard tools" + " shell windows_shells" * (os.name == "nt"),
}
ADD = {
    "": "runner vault",
    "core.markdown": "blocks escapes fences fields frontmatter items note sections verdicts wikilinks",
    "core.merge": "change_summaries changelog journaled keys markers reading reconcile rev",
    "core.policy": "gate secrets",
    "core.store": """
        cache catalog drafts events files journal journal_files journal_tables kinds layout locks paths
        renames settings state state_folder summaries summary_index walk workspace
    """,
    "core.text": "dates digests encoding names stand_ins tokens",
    "core.writing": "publication rules transaction",
    "features.history": "feed",
    "features.knowledge": "claims standing",
    "features.sessions": "item_commands items lookup",
    "features.views": "dashboard drawn feed home index notices outlines pages project_pages refresh",
    "frontends.cli": "arguments command dispatch output",
    "frontends.cli.commands": "items",
}
# With whatever these import in turn, which depends on the version of Python.
HOOK_LIBRARY = "__future__ _json _signal _sre atexit gc os time zlib"
ADD_LIBRARY = f"{HOOK_LIBRARY} _blake2 _datetime _sqlite3 errno itertools"
SYSTEM = "msvcrt posixpath" if os.name == "nt" else "fcntl"
# Windows has no alarm, and there the guard reads every shell line.
HOOK_SYSTEM = "threading re" if os.name == "nt" else ""


def imported(device, *words, **how):
    return modules_loaded(*words, env=os.environ | device.env() | {"PYTHONDONTWRITEBYTECODE": ""}, **how)


def check(device, loaded, own, library):
    expected = set()
    for package, names in (*EVERY_CALL.items(), *own.items()):
        for parts in (["memvault", *filter(None, package.split(".")), name] for name in names.split()):
            expected |= {".".join(parts[: n + 1]) for n in range(len(parts))}
    ours = {name for name in loaded if name.partition(".")[0] == "memvault"}
    assert ours == expected
    assert loaded - ours - imported(device, code=f"import {', '.join(library.split())}") == {"_launch"}


def test_the_idle_hook(device):
    event = json.dumps({"session_id": "1", "cwd": ".", "tool_name": "Bash", "tool_input": {"command": "ls"}})
    check(
        device,
        imported(device, "hook", "pre-tool", stdin=event),
        IDLE_HOOK,
        f"{HOOK_LIBRARY} {HOOK_SYSTEM}",
    )


def test_adding_a_todo(device):
    device.ok("open", "s")
    for text in ("Compile the patterns", "Ship"):
        loaded = imported(device, "add", "s", "todos", text)
    check(device, loaded, ADD, f"{ADD_LIBRARY} {SYSTEM}")
    assert device.texts("s", "todos")


def test_a_fact_and_the_hooks_that_recall_load_no_heavy_part_of_the_library(device, tmp_path):
    """The facts look alike, and the names need quoting, since each of those once brought one in."""
    device.ok("open", "the work", "--project", "the shop")
    event = {"cwd": str(tmp_path), "source": "startup", "prompt": "How many versions does the plugin keep?"}
    for n in range(3):  # The first rounds compile the patterns.
        fact = ("add", "the work", "facts", f"The plugin keeps {n} versions", "--tag", "U")
        calls = [fact, ("hook", "session-start"), ("hook", "prompt")]
        chat = json.dumps(event | {"session_id": f"chat-{n}"})
        loaded = [imported(device, *words, stdin=chat) for words in calls]
    assert "memvault.features.review.pairs" in loaded[0]
    assert "memvault.features.brief.renderer" in loaded[1]
    assert "memvault.features.brief.relevance" in loaded[2]
    allowed = imported(device, code=f"import {', '.join(['os', *HOOK_SYSTEM.split()])}")
    assert {"collections", "functools", "re", "typing"} & set.union(*loaded) <= allowed
