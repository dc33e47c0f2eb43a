"""The installed skill: its text, and its own copy of the code, templates and scripts."""

from __future__ import annotations

import os

from memvault.core.markdown.marked_part import with_block
from memvault.core.store.assets import PACKAGE, asset_folder
from memvault.frontends.install.entries import launcher_of
from memvault.frontends.installs import Install
from memvault.frontends.launcher import shebang

LAUNCHER = "scripts/memvault"
_SPELLING = ("<!-- on this machine -->", "<!-- end -->")
_SKIPPED = ("__pycache__", "_data")


def skill_files(install: Install) -> dict[str, bytes]:
    """By path within the skill. The same from a checkout, a wheel or another installed skill."""
    skill = asset_folder("skill")
    spelling = f"Where this skill or a message says `memvault`, type `{launcher_of(install)}`."
    text = with_block(_read(os.path.join(skill, "SKILL.md")).decode(), *_SPELLING, spelling)
    found = {"SKILL.md": text.encode(errors="surrogateescape"), ".gitignore": b"__pycache__/\n"}
    sources = {
        "references": os.path.join(skill, "references"),
        "scripts": asset_folder("scripts"),
        "templates": asset_folder("templates"),
        "src/memvault": PACKAGE,
    }
    for prefix, source in sources.items():
        for parent, folders, names in os.walk(source):
            folders[:] = sorted(name for name in folders if name not in _SKIPPED and not name.endswith("_cache"))
            for name in sorted(names):
                if not name.endswith((".pyc", ".tmp", ".DS_Store")):
                    path = os.path.relpath(os.path.join(parent, name), source).replace(os.sep, "/")
                    found[f"{prefix}/{path}"] = _read(os.path.join(parent, name))
    found[LAUNCHER] = os.fsencode(shebang(install.python)) + found[LAUNCHER][found[LAUNCHER].index(b'"""') :]
    return found


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
