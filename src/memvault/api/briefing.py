"""The Vault methods that tell an agent what to read first."""

from __future__ import annotations

from memvault.api.base import VaultBase, refresh_views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.api.brief import Brief
    from memvault.sessions.lifecycle import Opened
    from memvault.store.workspace import Workspace


class BriefingMethods(VaultBase):
    def open(
        self, session: str, *, topic: str | None = None, project: str | None = None,
        importance: str | float | None = None, cwd: str = ".", **options: Unpack[Options],
    ) -> Opened:  # fmt: skip
        """Create or inherit a session, and say what to read first.

        Its project defaults to the git repository that `cwd` is in.
        """
        from memvault.api.brief import introduce
        from memvault.sessions.lifecycle import open_session

        def operation(ws: Workspace) -> Opened:
            opened = open_session(ws, session, topic, project, importance, cwd)
            if not ws.dry_run:
                refresh_views(ws, everything=True)
            return introduce(ws, opened)

        return self._run(options, operation)

    def brief(
        self, session: str | None = None, *, query: str | None = None, budget: int = 1500,
        project: str | None = None, cwd: str = ".", **options: Unpack[Options],
    ) -> Brief:  # fmt: skip
        """What an agent needs now, in at most `budget` tokens. Writes nothing.

        With no session it is the brief of `project`, else of the git repository that `cwd` is in, else of the vault.
        """
        from memvault.api.brief import build_brief

        return self._run(
            options, lambda ws: build_brief(ws, session, query=query, budget=budget, project=project, cwd=cwd)
        )
