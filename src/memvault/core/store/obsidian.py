"""What Obsidian's own settings say about the vault."""

from __future__ import annotations

from memvault.core.store import files, layout
from memvault.core.store.events import REPAIR
from memvault.core.text.ndjson import json_or_none

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace

REMOTELY_SAVE = ".obsidian/plugins/remotely-save"
# A new vault has the Sync plugin on whether or not it is used, so any of these outweighs it.
_SIGNS_OF_ANOTHER_TOOL = (layout.CONFLICTS, ".stfolder", ".git", REMOTELY_SAVE)
_LATEST_REPAIRS = 50


def excluded_files(ws: Workspace) -> list[str]:
    """Each is the start of a path in any case, or a /regular expression/."""
    settings = _settings(ws, "app")
    filters = settings.get("userIgnoreFilters") if isinstance(settings, dict) else None
    listed = filters if isinstance(filters, list) else ()
    return [each.strip() for each in listed if isinstance(each, str) and each.strip()]


def merges_text(ws: Workspace, note: str) -> bool:
    """Whether a clash in that note is likely to be settled by patching its text, as Obsidian Sync does by default."""
    if ws.exists(layout.conflicts_of(note)):
        return False
    if any(event.spliced() for event in ws.journal.of_action(REPAIR, limit=_LATEST_REPAIRS)):
        return True
    plugins = _settings(ws, "core-plugins")  # A table of all, or in older versions a list of those that are on.
    is_on = (
        plugins.get("sync") is True if isinstance(plugins, dict) else isinstance(plugins, list) and "sync" in plugins
    )
    return is_on and not any(map(ws.exists, _SIGNS_OF_ANOTHER_TOOL))


def _settings(ws: Workspace, name: str) -> object:
    return json_or_none(files.text_or_nothing(f"{ws.root}/.obsidian/{name}.json"))
