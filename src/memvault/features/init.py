"""Making a vault. It can be repeated, works among existing notes, and never overwrites a file."""

from __future__ import annotations

import os

from memvault.core.markdown.note import Note
from memvault.core.store import files, layout
from memvault.core.store.assets import asset_folder, template
from memvault.core.store.state import set_default_vault
from memvault.core.store.workspace import Workspace
from memvault.core.text.names import fold
from memvault.errors import MemvaultError
from memvault.features.team import advise_team, claim_user_memory, keep_person, make_team_vault
from memvault.features.views.pages import MARK
from memvault.records import Result, Step


class Initialized(Result):
    root: str
    layout: str
    created: list[str]


def choose_place(folder: str, name: str | None) -> tuple[str, layout.Layout]:
    """The root and the layout of the vault to be."""
    root = os.path.realpath(os.path.expanduser(folder))
    if not folder.strip() or (os.path.lexists(root) and not os.path.isdir(root)):
        raise MemvaultError("not_a_folder", f"{folder!r} is not a folder.", "Name a folder, new or existing.")
    if name not in (None, "standard", "classic"):
        raise MemvaultError("bad_layout", f"{name!r} is not a layout.", "Use standard or classic.")
    found = layout.detect_layout(root)
    if found and name and found.classic != (name == "classic"):
        raise MemvaultError("bad_layout", f"{root} is already a vault with the other layout.", "Leave out --layout.")
    classic = name == "classic" or (name is None and os.path.isdir(os.path.join(root, layout.Layout(True).user)))
    return root, found or layout.Layout(classic)


def init(ws: Workspace, *, default: bool, team: bool, claim: bool) -> Initialized:
    """A person who is named for the call becomes this device's default."""
    result = _make(ws, default)
    if not ws.dry_run:
        if team:
            make_team_vault(ws)
        if claim:
            claim_user_memory(ws)
        keep_person(ws)
        if ws.team:
            advise_team(ws)
    return result


def _make(ws: Workspace, default: bool) -> Initialized:
    ws.settings.require_known_format()
    missing = {path: text for path, text in _starting_files(ws).items() if not _taken(ws, path)}
    folders = [ws.layout.user, ws.layout.work, layout.ARCHIVE, layout.ATTACHMENTS]
    folders += [f"{layout.REFERENCES}/{layer}" for layer in layout.REFERENCE_LAYERS]
    folders = [path for path in folders if not ws.settings.is_private(path)]
    # Every place is checked before the first is written, so a refusal leaves the folder as it was.
    places = {path: ws.locate(path) for path in (*missing, *folders)}
    for path in (*missing, *(f"{folder}/" for folder in folders)):
        _require_folders(ws, path)
    _warn_of_twins(ws, folders)
    result = Initialized(ws.root, "classic" if ws.layout.classic else "standard", list(missing))
    if ws.dry_run:
        ws.steps += [Step("create", path) for path in missing]
        return result
    files.make_folders(ws.root)
    with ws.lock:
        for path in folders:
            files.make_folders(places[path])
        for path, text in missing.items():
            if not os.path.lexists(places[path]):
                files.write_atomically(places[path], text.encode(), ws.token)
        ws.settings_changed()
        if not any(ws.exists(path) for path in ws.layout.views if path != layout.DASHBOARD):
            from memvault.features.views.refresh import refresh_all

            refresh_all(ws)
            result.created += ws.changed
    if default:
        set_default_vault(ws.root)
    return result


def _starting_files(ws: Workspace) -> dict[str, str]:
    source = asset_folder("templates")
    texts = {}
    for parent, _, names in sorted(os.walk(source)):
        for name in sorted(names):
            path = os.path.relpath(os.path.join(parent, name), source).replace(os.sep, "/")
            texts[ws.layout.from_standard(path)] = ws.layout.from_standard(template(path))
    own = _taken(ws, layout.DASHBOARD) and MARK.encode() not in (
        files.read_bytes(os.path.join(ws.root, layout.DASHBOARD)) or b""
    )
    if own and not ws.exists(layout.SETTINGS):
        settings = Note(texts[layout.SETTINGS])
        settings.set_property("dashboard", False)
        texts[layout.SETTINGS] = settings.render()
        ws.warn("This folder has a dashboard.md of its own, so the generated one is off. See SETTINGS.md.")
    return {path: text for path, text in texts.items() if not ws.settings.is_private(path)}


def _taken(ws: Workspace, path: str) -> bool:
    """Whether the name exists in any letter case: a second spelling would collide on macOS and Windows."""
    folder, _, name = path.rpartition("/")
    if name in (layout.MOC, layout.SETTINGS) and not ws.exists(layout.MOC) and not ws.exists(layout.SETTINGS):
        return False  # One of these makes it a vault.
    return fold(name) in map(fold, files.list_names(os.path.join(ws.root, folder)))


def _warn_of_twins(ws: Workspace, folders: list[str]) -> None:
    new = {top for path in folders if not ws.exists(top := path.partition("/")[0])}
    for name in sorted(files.list_names(ws.root)):
        if fold(name) in new:
            ws.warn(
                f"A vault needs {fold(name)}/, which macOS and Windows cannot tell from your {name}/. "
                "Before you sync with one of them, rename yours."
            )


def _require_folders(ws: Workspace, path: str) -> None:
    while path := path.rpartition("/")[0]:
        if ws.exists(path) and not os.path.isdir(os.path.join(ws.root, path)):
            raise MemvaultError(
                "not_a_folder",
                f"{path} is a file, and a vault needs a folder there.",
                "Rename it, or choose another folder.",
            )
