"""The installs made on this device, listed in the state folder for `doctor` and the hooks.

A project's own files cannot serve for this: they may have come with a clone, from someone else.
"""

from __future__ import annotations

import os

from memvault.core.store import files
from memvault.core.store.state_folder import state_folder
from memvault.core.text.ndjson import json_line, parse_json
from memvault.frontends.hooks.formats import HOSTS
from memvault.records import Record


class Install(Record):
    host: str
    project: str | None  # None for the user's.
    vault: str = ""
    python: str = ""  # It runs the hooks, and needs no package.
    mcp_python: str = ""  # Empty with no MCP entry.
    mcp_ready: bool = False  # Whether that Python was seen to have the `mcp` package.
    allow: bool = False
    sole_memory: bool = False
    version: str = ""


def _path() -> str:
    return os.path.join(state_folder(), "installs.json")


def known_installs() -> list[Install]:
    """A damaged list counts as empty. `doctor` still finds the user's installs, and the current project's."""
    blank = Install("", "").fields()
    try:
        listed = parse_json(files.read_bytes(_path()) or b"[]")
        rows = [{key: row[key] for key in blank if key in row} for row in listed]
    except (ValueError, TypeError):
        return []
    sound = (row for row in rows if all(type(value) is type(blank[key]) for key, value in row.items()))
    return [
        Install(**{**blank, **row, "project": row.get("project") or None}) for row in sound if row.get("host") in HOSTS
    ]


def known_install(host: str, project: str | None) -> Install | None:
    return next((each for each in known_installs() if (each.host, each.project) == (host, project)), None)


def record_install(install: Install) -> None:
    """One with no vault is taken off the list."""
    before = known_installs()
    after = [each for each in before if (each.host, each.project) != (install.host, install.project)]
    after += [install] if install.vault else []
    if after != before:
        rows = [{**each.as_dict(), "project": each.project or ""} for each in after]
        files.write_atomically(_path(), f"{json_line(rows)}\n".encode())
