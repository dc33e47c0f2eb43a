"""Which sessions and notes belong to each project."""

from __future__ import annotations

from memvault.core.store import layout
from memvault.core.text.names import fold, safe_name
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.summaries import Summary
    from memvault.core.store.workspace import Workspace


class Projects:
    """The projects that have a folder, and those that only a session names so far."""

    def __init__(self, ws: Workspace) -> None:
        self._folders = {layout.owner_of(path) for path in ws.catalog.files("project", "log")}
        self._folded = {fold(folder): folder for folder in sorted(self._folders, reverse=True)}
        self.sessions: dict[str, list[Summary]] = {}
        for summary in ws.catalog.sessions():
            self.sessions.setdefault(self.folder(summary.project) or summary.name, []).append(summary)

    def folder(self, name: str) -> str | None:
        """The folder for a project's name, however its case was typed. None if no folder can have that name."""
        if name in self._folders:
            return name
        if found := self._folded.get(fold(name)):
            return found
        try:
            safe = safe_name(name, "project")
        except MemvaultError:
            return None
        return self._folded.setdefault(fold(safe), safe)

    def names(self) -> list[str]:
        return sorted({*self._folders, *self.sessions})

    def with_done_session(self) -> list[str]:
        return sorted(name for name, sessions in self.sessions.items() if any(s.status == "done" for s in sessions))
