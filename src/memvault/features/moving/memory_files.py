"""Which files behind a path are another tool's memory, and what each is called as a source."""

from __future__ import annotations

import os
import re

from memvault.core.store.walk import is_private_place
from memvault.core.store.workspace import MAX_NOTE_BYTES, Workspace
from memvault.core.text.encoding import UnknownEncoding, decode
from memvault.errors import MemvaultError, io_error
from memvault.features.knowledge.repository import checkout_root

MAX_FILES = 5000
INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".clinerules")
MEMORY_FOLDERS = (".cursor/rules", ".claude/rules", ".claude/memory", ".clinerules", "memory-bank")
MEMORY_JSON = ("memory.jsonl", "memory.json")
_MARKDOWN = (".md", ".mdc", ".markdown")
_NOT_ENTERED = ("node_modules", "venv", "vendor", "site-packages", "target", "dist", "build")
_IN_HOME = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".openclaw/workspace", "basic-memory")
_OWN_PART_ONLY = re.compile(r"(?s)(?:\s*<!-- memvault[^\n>]*begin -->.*?<!-- memvault[^\n>]*end -->)*\s*")


def memory_files(ws: Workspace, place: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The files to read, and the other notes there, each with why it is passed over."""
    if not os.path.isdir(place):
        return [place], []
    paths = _listed(ws, place)
    notes = [path for path in paths if path.lower().endswith(_MARKDOWN)]
    if "memory" in os.listdir(place) and {"USER.md", "SOUL.md"}.intersection(paths):
        chosen = [path for path in notes if path in ("MEMORY.md", "USER.md") or path.startswith("memory/")]
        why = "sets the agent up, or is no part of its memory"
    elif (known := [path for path in paths if _is_known(path)]) and not _is_known(f"{os.path.basename(place)}/x.md"):
        chosen = [
            *known,
            *(path for path in notes if path not in known and _is_basic_memory(os.path.join(place, path))),
        ]
        why = "is not one of the memory files that are looked for in a project"
    else:
        chosen, why = [*notes, *(path for path in paths if path.endswith(".jsonl") or path in MEMORY_JSON)], ""
    skipped = [(os.path.join(place, path), why) for path in notes if path not in chosen]
    files: dict[str, str] = {}
    for path in sorted(chosen, key=lambda path: (os.path.islink(os.path.join(place, path)), path)):
        file = os.path.join(place, path)
        real = os.path.realpath(file)
        if not real.startswith(os.path.join(place, "")) or is_private_place(ws, real):
            skipped.append((file, "is a link that leads out of this folder"))
        elif _is_ours(ws, real):
            skipped.append((file, "is memvault's own"))
        else:
            files.setdefault(real, file)  # CLAUDE.md is often a link to AGENTS.md.
    return list(files), skipped


def read_memory_file(place: str, name: str) -> str:
    try:
        if not os.path.isfile(place):
            raise MemvaultError("no_file", f"{name} is not a file or a folder.", "Check the path.")
        if os.path.getsize(place) > MAX_NOTE_BYTES:
            raise MemvaultError("too_large", f"{name} is over {MAX_NOTE_BYTES >> 20} MB.", "Split it first.")
        with open(place, "rb") as file:
            text = decode(file.read())[0]
    except UnknownEncoding as error:
        raise MemvaultError("unknown_encoding", f"{name} cannot be read: {error}.", "Save it as UTF-8.") from None
    except OSError as error:
        raise io_error(error) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def source_name(place: str) -> str:
    """From its repository's top or the home folder, so that it is the same on the user's other devices."""
    home = os.path.realpath(os.path.expanduser("~"))
    top = checkout_root(place if os.path.isdir(place) else os.path.dirname(place))
    if top and top != home:
        return os.path.relpath(place, top).replace(os.sep, "/")
    inside = place.startswith(os.path.join(home, ""))
    return (f"~/{os.path.relpath(place, home)}" if inside else place).replace(os.sep, "/")


def looks_like_memory(place: str) -> bool:
    """By names alone, for `import`, which would take such a file for a transcript."""
    path = os.path.abspath(place).replace(os.sep, "/")
    if os.path.isdir(place):
        return _is_known(f"{path}/x.md") or any(os.path.exists(f"{path}/{n}") for n in ("MEMORY.md", "USER.md"))
    return _is_known(path) or os.path.basename(path) in ("MEMORY.md", "USER.md") or path.endswith(".mdc")


def memory_to_adopt(folder: str) -> list[tuple[str, bool]]:
    """Other tools' memory for that folder and this user: each place, and whether it is the user's own."""
    home, top = os.path.expanduser("~"), checkout_root(folder) or os.path.realpath(folder)
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
    of_project = [os.path.join(top, name) for name in dict.fromkeys((*INSTRUCTIONS, *MEMORY_FOLDERS, *MEMORY_JSON))]
    of_project.append(os.path.join(claude, "projects", re.sub(r"[^A-Za-z0-9]", "-", top), "memory"))
    places = [*((place, False) for place in of_project), *((os.path.join(home, name), True) for name in _IN_HOME)]
    return [(os.path.normpath(place), personal) for place, personal in places if _holds_something(place)]


def _holds_something(place: str) -> bool:
    """More than what `install` or `export` put there."""
    try:
        if os.path.isdir(place):
            return any(name != "memvault.md" for name in os.listdir(place))
        return os.path.isfile(place) and not _OWN_PART_ONLY.fullmatch(read_memory_file(place, place))
    except (OSError, MemvaultError):
        return False


def _listed(ws: Workspace, place: str) -> list[str]:
    paths: list[str] = []
    for parent, folders, names in os.walk(place):
        prefix = "" if parent == place else f"{os.path.relpath(parent, place).replace(os.sep, '/')}/"
        entered = (name for name in folders if name[0] != "." or name in (".cursor", ".claude", ".clinerules"))
        folders[:] = sorted(
            name
            for name in entered
            if name not in _NOT_ENTERED and not is_private_place(ws, os.path.join(parent, name))
        )
        paths += [
            prefix + name for name in sorted(names) if name.lower().endswith((*_MARKDOWN, ".jsonl")) or _is_known(name)
        ]
        if len(paths) > MAX_FILES:
            raise MemvaultError(
                "too_many", f"{place} has over {MAX_FILES:,} notes.", "Adopt a smaller folder at a time."
            )
    return paths


def _is_known(path: str) -> bool:
    in_folder = any(f"/{folder}/" in f"/{path}" for folder in MEMORY_FOLDERS) and path.endswith(_MARKDOWN)
    return in_folder or path.rpartition("/")[2] in (*INSTRUCTIONS, *MEMORY_JSON)


def _is_basic_memory(place: str) -> bool:
    try:
        with open(place, "rb") as file:
            return b"\npermalink:" in file.read(1000).partition(b"\n---")[0]
    except OSError:
        return False


def _is_ours(ws: Workspace, place: str) -> bool:
    return place.startswith(ws.root + os.sep) and ws.layout.kind_of(ws.relative(place)) not in ("note", "reference")
