"""The Vault methods that keep a vault in order."""

from __future__ import annotations

import os

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.governance.archive import Archived, Restored
    from memvault.governance.decay import Decay
    from memvault.governance.provenance import Audit
    from memvault.governance.reflection import Reflected, ReflectedAll
    from memvault.governance.score import Score
    from memvault.store.workspace import Workspace
    from memvault.views.index import Index


class GovernanceMethods(VaultBase):
    def index(self, notify: bool = False, **options: Unpack[Options]) -> Index:
        """Refresh the views and list the sessions. `notify` also logs an index event."""
        from memvault.views.index import list_sessions
        from memvault.views.refresh import refresh_all

        def operation(ws: Workspace) -> Index:
            if notify:
                from memvault.store.layout import INDEX
                from memvault.writing.transaction import Transaction

                with Transaction(ws) as tx:
                    tx.event("index", INDEX, "refreshed the index")
                    tx.commit()
            ws.catalog.listing()  # Its findings are wanted too, and one sweep serves both.
            refresh_all(ws)
            return list_sessions(ws)

        return self._run(options, operation)

    def archive(self, days: float | None = None, **options: Unpack[Options]) -> Archived:
        """Move the due sessions to the archive: a batch. `days` is a plain cutoff that ignores retention."""
        from memvault.governance.archive import archive

        return self._run(options, lambda ws: archive(ws, days))

    def restore(self, session: str, **options: Unpack[Options]) -> Restored:
        """Bring a session back from the archive. It stays done, and this counts as an access."""
        from memvault.governance.archive import restore

        return self._run(options, lambda ws: restore(ws, session))

    def provenance(self, **options: Unpack[Options]) -> Audit:
        """Find ill-tagged facts and decisions by file and line, and list the hypotheses."""
        from memvault.governance.provenance import provenance

        return self._run(options, provenance)

    def reflect(
        self, project: str, *, patterns: Sequence[str] = (), lessons: Sequence[str] = (), hints: Sequence[str] = (),
        confidence: str | None = None, out: str | os.PathLike[str] | None = None, **options: Unpack[Options],
    ) -> Reflected:  # fmt: skip
        """Bring a project's Reflection up to date, and add your own lines to it. `out` writes it elsewhere."""
        from memvault.governance.reflection import reflect

        written = {"patterns": patterns, "lessons": lessons, "hints": hints}
        return self._run(options, lambda ws: reflect(ws, project, written, confidence, _place(out)))

    def reflect_all(
        self, *, every: bool = False, out: str | os.PathLike[str] | None = None, **options: Unpack[Options]
    ) -> ReflectedAll:
        """Reflect on each project with a done session, or on `every` one. `out` gets one Reflection of them all."""
        from memvault.governance.reflection import reflect_all

        return self._run(options, lambda ws: reflect_all(ws, every, _place(out)))

    def decay(self, threshold: float | None = None, apply: bool = False, **options: Unpack[Options]) -> Decay:
        """Rank sessions and episodes by retention. `apply` archives the suggested sessions: a batch."""
        from memvault.governance.decay import decay

        def operation(ws: Workspace) -> Decay:
            result = decay(ws, threshold)
            if not apply:
                return result
            from memvault.governance.archive import archive_faded

            moved = archive_faded(ws, result.threshold)
            return result.replace(archived=moved.archived, findings=moved.findings)

        return self._run(options, operation)

    def score(
        self, out: str | os.PathLike[str] | None = None, record: bool = False, **options: Unpack[Options]
    ) -> Score:
        """The governance score. `out` is a .md or .html report, and `record` keeps the score for the trend."""
        from memvault.governance.score import measure, record_score

        def operation(ws: Workspace) -> Score:
            result = measure(ws)
            if out is not None:
                from memvault.views.report import write_report

                result.out = write_report(ws, result, os.fspath(out))
            if record:
                record_score(ws, result)
            return result

        return self._run(options, operation)


def _place(out: str | os.PathLike[str] | None) -> str | None:
    return None if out is None else os.fspath(out)
