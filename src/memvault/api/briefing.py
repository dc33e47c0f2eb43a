"""The Vault methods that tell an agent what to read first."""

from __future__ import annotations

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.sessions.lifecycle import Opened


class BriefingMethods(VaultBase):
    def open(
        self, session: str, *, topic: str | None = None, project: str | None = None,
        importance: str | float | None = None, cwd: str = ".", **options: Unpack[Options],
    ) -> Opened:  # fmt: skip
        """Create or inherit a session. Its project defaults to the git repository that `cwd` is in."""
        from memvault.sessions.lifecycle import open_session

        return self._run(options, lambda ws: open_session(ws, session, topic, project, importance, cwd))
