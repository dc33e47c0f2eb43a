"""The templates, skill and scripts that ship with memvault: inside the wheel, or beside `src/`."""

from __future__ import annotations

import os
import sys

PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def asset_folder(name: str) -> str:
    packed = os.path.join(PACKAGE, "_data", name)
    if os.path.isdir(packed):
        return packed
    top = os.path.dirname(os.path.dirname(PACKAGE))
    # An installed skill is its own `skill/` folder, with the rest inside it.
    return top if name == "skill" and os.path.isfile(os.path.join(top, "SKILL.md")) else os.path.join(top, name)


def base_python() -> str:
    """This Python, outside any virtual environment: the skill needs no package, and outlives a deleted one."""
    base = getattr(sys, "_base_executable", "")
    return base if base and os.path.isfile(base) else sys.executable


def own_script() -> str:
    return os.path.join(asset_folder("scripts"), "memvault")


def in_installed_skill() -> bool:
    return os.path.isfile(os.path.join(asset_folder("skill"), "scripts", "memvault"))


def skill_launcher(script: str, python: str) -> list[str]:
    return [python, "-S", script] if os.name == "nt" else [script]


def template(path: str) -> str:
    """A file under `templates/`, which mirrors a new vault."""
    with open(os.path.join(asset_folder("templates"), path), encoding="utf-8") as file:
        return file.read()
