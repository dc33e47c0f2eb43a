"""From the name that a caller typed to a session's or project's folder."""

from __future__ import annotations

import os
import sys

from memvault.core.markdown.sections import SESSION_SECTIONS, section_name
from memvault.core.store import files, layout
from memvault.core.store.drafts import Draft
from memvault.core.store.kinds import MANAGED_KINDS
from memvault.core.text.names import fold, nfc, safe_name, spellings
from memvault.errors import MemvaultError, did_you_mean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.core.writing.transaction import Transaction

_SESSION_PARENTS = (layout.CONTEXT, layout.ARCHIVE)


def _folder(ws: Workspace, name: str, what: str, parents: tuple[str, ...], *, creating: bool) -> str:
    # A folder that a person made keeps its name, however odd.
    plain = name and name.isprintable() and name[0] not in "._" and "/" not in name and "\\" not in name
    folder = name if plain and _is_or_was(ws, parents, name) else safe_name(name, what)
    # On Linux an existing folder proves the spelling. Elsewhere `Auth` finds `auth`, and only a listing tells.
    if sys.platform != "linux" or (creating and not _exists(ws, parents, folder)):
        names = _names(ws, parents)
        if folder not in names and (twin := next((n for n in names if fold(n) == fold(folder)), None)):
            if nfc(twin) != nfc(folder):
                raise MemvaultError(
                    "name_taken",
                    f"The {what} {twin!r} exists, and macOS and Windows cannot tell it from {folder!r}.",
                    f"Use {twin!r}, or choose another name.",
                )
            return twin
    return folder


def _exists(ws: Workspace, parents: tuple[str, ...], name: str) -> bool:
    return any(ws.exists(f"{parent}/{name}") for parent in parents)


def _is_or_was(ws: Workspace, parents: tuple[str, ...], name: str) -> bool:
    if any(_exists(ws, parents, form) for form in (name, *spellings(name))):
        return True
    folder = f"{parents[0]}/{name}"
    return nfc(folder) in ws.journal.renames().folders or ws.journal.knows_folder(folder)


def _names(ws: Workspace, parents: tuple[str, ...]) -> list[str]:
    listed = (name for parent in parents for name in files.list_names(os.path.join(ws.root, parent)))
    return [name for name in listed if name[0] not in "._"]


def session_folder(ws: Workspace, name: str, *, creating: bool = False) -> str:
    return _folder(ws, name, "session", _SESSION_PARENTS, creating=creating)


def project_folder(ws: Workspace, name: str) -> str:
    from memvault.core.store.renamed_folders import current_project

    return current_project(ws, _folder(ws, name, "project", (ws.layout.work,), creating=True))


def find_session(ws: Workspace, name: str, tx: Transaction | None = None) -> Draft:
    """An existing session, reconciled: for writing if `tx` is given, else in memory only."""
    path = layout.session_note(session_folder(ws, name))
    draft = tx.draft(path) if tx else Draft(ws, path)
    if not draft.exists:
        raise MemvaultError(
            "no_session",
            f"There is no session {name!r}.",
            f"{did_you_mean(name, _names(ws, _SESSION_PARENTS))}"
            "`memvault index` lists them, and `memvault open` starts one.",
        )
    return draft


def find_section(name: str) -> str:
    section = section_name(name)
    if section is None or section not in SESSION_SECTIONS:
        raise MemvaultError(
            "no_section",
            f"{name!r} is not a section that takes items.",
            f"{did_you_mean(name, SESSION_SECTIONS)}Use one of: {', '.join(SESSION_SECTIONS)}.",
        )
    return section


def project_of(ws: Workspace, session: Draft) -> str:
    """The folder of the project that a session belongs to."""
    return project_folder(ws, project_named_in(session) or session.session)


def project_named_in(draft: Draft) -> str | None:
    """The project that a note says it belongs to, with no look at the disk. None for a user's memory."""
    if draft.kind == "user":
        return None
    named = (draft.note.get("project") or "").strip("[]") if draft.session else ""
    return named or layout.owner_of(draft.name)


def notes_holding(ws: Workspace, item_id: str) -> list[str]:
    """The live paths of the managed notes that hold the item, or once did."""
    notes = ws.journal.notes_holding(item_id)
    if not notes:  # Typed by hand, or carried here without its journal.
        held = ws.catalog.derive(
            "item_ids", ws.catalog.files(*MANAGED_KINDS), lambda _, note: " ".join(i.id for i in note.items())
        )
        notes = [layout.live_path(path) for path, ids in held.items() if item_id in ids and item_id in ids.split()]
    return sorted(n for n in notes if ws.layout.is_managed(n) and not ws.settings.is_private(n))


def no_item(item_id: str) -> MemvaultError:
    return MemvaultError(
        "no_item", f"No note has an item {item_id!r}.", "`memvault show` and `memvault search` give ids."
    )
