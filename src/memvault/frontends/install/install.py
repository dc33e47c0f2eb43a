"""`install` and `install --uninstall`: a batch, whose files are all staged before the first is replaced."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from typing import Any

from memvault import __version__
from memvault.core.store import files
from memvault.core.store.assets import base_python, own_script
from memvault.core.store.packages import MCP, add_packages
from memvault.core.store.state import default_vault, set_default_vault
from memvault.core.store.state_folder import state_folder
from memvault.core.store.workspace import Workspace
from memvault.core.text.shell_lines import shell_line
from memvault.core.writing.batches import confirm
from memvault.errors import MemvaultError
from memvault.frontends.hooks import dialogues
from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.install import entries
from memvault.frontends.install.hosts import CLIENTS, SETUPS, places
from memvault.frontends.install.plan import Plan
from memvault.frontends.install.receipt import Receipt, read_receipt
from memvault.frontends.install.settings_files import JsonSettings
from memvault.frontends.install.toml_settings import TomlSettings
from memvault.frontends.installs import Install, known_install, known_installs, record_install
from memvault.records import Result, Step

_HAS_MCP = "import importlib.metadata as m; raise SystemExit(m.version('mcp').split('.')[0] != '2')"


class Installed(Result):
    host: str
    vault: str | None
    skill: str
    changed: list[str]
    mcp_ready: bool  # Whether the MCP entry's Python was seen to have the `mcp` package.
    offer: list[str]  # What --allow would add.
    notes: list[str]
    entry: dict[str, Any] | None = None  # For a program that only takes an MCP server: what to paste.


def install(ws: Workspace, host: str, project: str | None, *, allow: bool, mcp: bool, sole_memory: bool) -> Installed:
    """What an earlier install was allowed to do, this one keeps."""
    project = _project_folder(project)
    receipt = read_receipt(places(host, project).skill) or Receipt()
    known = known_install(host, project) or Install(host, project)
    wanted = Install(host, project, ws.root, hook_python(), version=__version__)
    wanted.allow = allow or receipt.allow
    wanted.sole_memory = sole_memory or known.sole_memory
    if mcp:
        wanted.mcp_python, wanted.mcp_ready = choose_mcp_python(known)
    plan = Plan(wanted)
    if mcp and not wanted.mcp_ready:
        plan.warnings.append(f"{_no_package()} Or leave the entry out with --no-mcp: skill and hooks do not need it.")
    if default_vault() != ws.root:
        was = f" (it was {default_vault()})" if default_vault() else ""
        path = os.path.join(state_folder(), "default-vault")
        plan.steps.append(Step("record", path, f"default vault {ws.root}{was}"))
    if project and plan.steps:
        plan.warnings.append("These files name paths on this machine. Keep them out of a shared repository.")
    plan.notes += [*_twice(wanted), *_own_memory(wanted), *_start_line(wanted)]
    result = _carry_out(ws, plan)
    result.notes += [SETUPS[host].next_step] if plan.steps and not ws.dry_run else []
    return result


def uninstall(ws: Workspace, host: str, project: str | None) -> Installed:
    return _carry_out(ws, Plan(Install(host, _project_folder(project))))


def client_entry(ws: Workspace, name: str) -> Installed:
    """Nothing is written: these programs' settings hold comments, and move from one version to the next."""
    client = CLIENTS[name]
    server = {**client.server_keys, **entries.mcp_entry(sys.executable, own_script(), ws.root, name)}
    entry = {client.servers: {"memvault": server}}
    if not (ready := has_mcp(sys.executable)):
        ws.warn(_no_package())
    notes = [f"Add this to {client.title}'s {client.file}:", json.dumps(entry, indent=2, ensure_ascii=False)]
    return Installed(name, ws.root, "", [], ready, [], notes, entry)


def _project_folder(project: str | None) -> str | None:
    if project is None:
        return None
    if not os.path.isdir(folder := os.path.abspath(os.path.expanduser(project))):
        raise MemvaultError("not_a_folder", f"{project!r} is not a folder.", "Give --project the project's folder.")
    if os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~")):
        return None  # The hosts' folders there are the user's own.
    return folder


def hook_python() -> str:
    if os.name == "nt" and set(python := base_python()) & set("$`"):
        raise MemvaultError(
            "bad_python_path",
            f"No one command runs {python} in cmd, PowerShell and Git Bash alike.",
            "Run the install with a Python whose path has no $ or backquote.",
        )
    return base_python()


def installed_server(host: str, project: str | None) -> Any:
    path = places(host, project).mcp
    return (TomlSettings(path) if path.endswith(".toml") else JsonSettings(path)).server(SETUPS[host].servers)


def choose_mcp_python(known: Install) -> tuple[str, bool]:
    """A Python, and whether it has the `mcp` package: the running one, else the one that the last install chose."""
    earlier = [known.mcp_python] if known.mcp_python else []
    # A project's file may have come from someone else, so a program that only it names is never run.
    if known.project is None:
        earlier += entries.server_command(installed_server(known.host, None))[:1]
    ready = next((python for python in dict.fromkeys([sys.executable, *earlier]) if has_mcp(python)), None)
    return ready or sys.executable, ready is not None


def has_mcp(python: str) -> bool:
    try:
        done = subprocess.run([python, "-P", "-c", _HAS_MCP], stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def _no_package() -> str:
    return f"The MCP server will not start until its package is there: {add_packages(MCP)}."


def _twice(wanted: Install) -> list[str]:
    """A word on the same host's installs at the other scope, which will run beside this one."""
    title = HOSTS[wanted.host].title
    if wanted.project:
        others = ["you"] if os.path.isdir(places(wanted.host, None).skill) else []
    else:
        others = [each.project for each in known_installs() if each.host == wanted.host and each.project]
    return [
        f"memvault is already installed in {title} for {other}. Where both apply, one speaks, for the project's vault."
        for other in others
    ]


def _own_memory(wanted: Install) -> list[str]:
    title = HOSTS[wanted.host].title
    if SETUPS[wanted.host].own_memory and not wanted.sole_memory:
        return [f"{title} also tells its model to keep a private memory. --sole-memory switches that off."]
    if wanted.sole_memory and not SETUPS[wanted.host].own_memory:
        return [f"memvault knows no setting that switches off a memory of {title}'s own."]
    return []


def _start_line(wanted: Install) -> list[str]:
    if not (wanted.allow and (flags := entries.start_flags(wanted))):
        return []
    return [
        f"{HOSTS[wanted.host].title} has no setting for --allow. Started as below, it runs memvault, and reads any "
        f"file in the vault, without asking:\n  {shell_line([wanted.host, *flags])}"
    ]


def _carry_out(ws: Workspace, plan: Plan) -> Installed:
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
        pending.hint = "\n".join([pending.hint, *plan.notes])
        raise
    if not ws.dry_run:
        apply(plan, as_default=True)
    changed, done = [step.path for step in plan.steps], plan.install
    result = Installed(done.host, plan.root or None, plan.skill, changed, done.mcp_ready, plan.offer, plan.notes)
    result.plan = tuple(plan.steps)
    return result


def apply(plan: Plan, *, as_default: bool) -> None:
    staged: dict[str, files.Staged] = {}
    try:
        for place, data in plan.writes.items():
            if data is not None:
                staged[place] = files.Staged(place, data, "install", durable=place in plan.expected)
        # A running host rewrites its own settings.
        if moved := next((place for place, data in plan.expected.items() if files.read_bytes(place) != data), None):
            raise MemvaultError("changed", f"{moved} changed while the install ran.", "Run the command again.")
        if plan.root and as_default and default_vault() != plan.root:
            set_default_vault(plan.root)
        if plan.root:
            record_install(plan.install)
            os.makedirs(dialogues.folder(), mode=0o700, exist_ok=True)  # Gemini warns if it is missing.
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
        _make_executable(entries.script_of(plan.install))
        return
    record_install(plan.install)
    if plan.old.files:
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
