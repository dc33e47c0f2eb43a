"""`install` and `install --uninstall`: a batch, whose files are all staged before the first is replaced."""

from __future__ import annotations

import os
import shutil

from memvault.core.store import files
from memvault.core.store.state import default_vault, set_default_vault
from memvault.core.store.state_folder import state_folder
from memvault.core.store.workspace import Workspace
from memvault.core.writing.batches import confirm
from memvault.errors import MemvaultError
from memvault.frontends.install.hosts import script_in
from memvault.frontends.install.plan import Plan
from memvault.records import Result, Step

_NEXT = {
    "claude-code": "Start a new Claude Code session.",
    "codex": "Start Codex and trust the new hooks in /hooks: until then it skips them in silence.",
    "cursor": "Open a new chat in Cursor.",
    "gemini": "Start a new Gemini CLI session.",
}


class Installed(Result):
    host: str
    vault: str | None
    skill: str
    changed: list[str]
    mcp_ready: bool  # Whether the MCP entry's Python was seen to have the `mcp` package.
    offer: list[str]  # What --allow would add.
    notes: list[str]


def install(ws: Workspace, host: str, project: str | None, *, uninstall: bool, allow: bool, mcp: bool) -> Installed:
    if project is not None:
        if not os.path.isdir(os.path.expanduser(project)):
            raise MemvaultError("not_a_folder", f"{project!r} is not a folder.", "Give --project the project's folder.")
        project = os.path.abspath(os.path.expanduser(project))
    root = None if uninstall else ws.root
    plan = Plan(host, project, root, allow=allow, mcp=mcp)
    if root and default_vault() != root:
        was = f" (it was {default_vault()})" if default_vault() else ""
        plan.steps.append(Step("record", os.path.join(state_folder(), "default-vault"), f"default vault {root}{was}"))
    if root and project and plan.steps:
        plan.warnings.append("These files name paths on this machine. Keep them out of a shared repository.")
    for warning in plan.warnings:
        ws.warn(warning)
    if plan.offer:
        listed = "".join(f"\n  {line}" for line in plan.offer)
        offer = f"To spare a question or a sandbox error at each write, --allow adds to {plan.places.permissions}:"
        plan.notes.append(offer + listed)
    try:
        confirm(ws, plan.steps)
    except MemvaultError as pending:
        pending.details["offer"] = plan.offer
        pending.hint += f"\n{plan.notes[-1]}" if plan.offer else ""
        raise
    if not ws.dry_run:
        _apply(plan)
        plan.notes += [_NEXT[host]] if root and plan.steps else []
    changed = [step.path for step in plan.steps]
    result = Installed(host, root, plan.skill, changed, plan.mcp_ready, plan.offer, plan.notes)
    result.plan = tuple(plan.steps)
    return result


def _apply(plan: Plan) -> None:
    staged: dict[str, files.Staged] = {}
    try:
        for place, data in plan.writes.items():
            if data is not None:
                staged[place] = files.Staged(place, data, "install", durable=place in plan.expected)
        # A running host rewrites its own settings.
        if moved := next((place for place, data in plan.expected.items() if files.read_bytes(place) != data), None):
            raise MemvaultError("changed", f"{moved} changed while the install ran.", "Run the command again.")
        if plan.root and default_vault() != plan.root:
            set_default_vault(plan.root)
        for place, data in plan.writes.items():
            if data is None:
                os.unlink(place)
            else:
                staged[place].publish()
                del staged[place]
                if data.startswith(b"#!") and place not in plan.expected:
                    _make_executable(place)
    finally:
        for file in reversed(staged.values()):
            file.discard()
    if plan.root:
        _make_executable(script_in(plan.skill))
    elif plan.old.files:
        _clear_folders(plan)


def _make_executable(place: str) -> None:
    mode = os.stat(place).st_mode
    os.chmod(place, mode | (mode & 0o444) >> 2)


def _clear_folders(plan: Plan) -> None:
    """Remove the folders that the install made, unless the user has put something in them."""
    for folder, _, _ in os.walk(plan.skill, topdown=False):
        if os.path.basename(folder) == "__pycache__":
            shutil.rmtree(folder, ignore_errors=True)
        files.remove_empty([folder])
    for folder in sorted((os.path.normpath(os.path.join(plan.skill, name)) for name in plan.old.created), reverse=True):
        files.remove_empty([folder])
