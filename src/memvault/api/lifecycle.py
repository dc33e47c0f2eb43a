"""The Vault methods that an agent uses through a session."""

from __future__ import annotations

from memvault.api.base import VaultBase
from memvault.writing.policy import hide_purged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.sessions.batches import Applied, Merged
    from memvault.sessions.items import ItemChanged
    from memvault.sessions.lifecycle import Closed, Shown


class LifecycleMethods(VaultBase):
    def add(
        self, session: str, section: str, text: str, *, tag: str | None = None, confidence: str | None = None,
        why: str | None = None, source: str | None = None, supersedes: str | None = None, **options: Unpack[Options],
    ) -> ItemChanged:  # fmt: skip
        """Add an item to a section of a session."""
        from memvault.sessions.items import Provenance
        from memvault.sessions.updates import add

        provenance = Provenance(tag, confidence, why, source, supersedes)
        return self._run(options, lambda ws: add(ws, session, section, text, provenance))

    def edit(
        self, session: str, id: str, text: str | None = None, *, tag: str | None = None, confidence: str | None = None,
        why: str | None = None, source: str | None = None, supersedes: str | None = None, **options: Unpack[Options],
    ) -> ItemChanged:  # fmt: skip
        """Reword an item, or change its provenance. `session` may also be a lasting memory's path."""
        from memvault.sessions.items import Provenance
        from memvault.sessions.updates import edit

        provenance = Provenance(tag, confidence, why, source, supersedes)
        return self._run(options, lambda ws: edit(ws, session, id, text, provenance))

    def tick(self, session: str, id: str, *, done: bool = True, **options: Unpack[Options]) -> ItemChanged:
        """Tick a todo or an open question, or clear its tick."""
        from memvault.sessions.updates import tick

        return self._run(options, lambda ws: tick(ws, session, id, done))

    def remove(self, session: str, id: str, **options: Unpack[Options]) -> ItemChanged:
        """Remove an item that this agent wrote."""
        from memvault.sessions.updates import remove

        return self._run(options, lambda ws: remove(ws, session, id))

    def apply(self, session: str, decisions: str | Sequence[object], **options: Unpack[Options]) -> Applied:
        """Apply many decisions, all or none: the text of a batch file, or a list of dictionaries."""
        from memvault.sessions.batches import apply, parse_decisions

        return self._run(options, lambda ws: apply(ws, session, parse_decisions(decisions)))

    def log_change(
        self, session: str, mark: str, section: str, summary: str, *, id: str | None = None, tag: str | None = None,
        confidence: str | None = None, why: str | None = None, source: str | None = None,
        supersedes: str | None = None, **options: Unpack[Options],
    ) -> Applied:  # fmt: skip
        """Make one `+ ~ - ·` decision. With no id, `~` and `-` only record a change made by hand."""
        from memvault.sessions.batches import Decision, log_change
        from memvault.sessions.items import Provenance

        decision = Decision(mark, section, id or "", summary, Provenance(tag, confidence, why, source, supersedes))
        return self._run(options, lambda ws: log_change(ws, session, decision))

    def merge(self, session: str, *, base: str | None = None, **options: Unpack[Options]) -> Merged:
        """Reconcile one session, and say whether someone else wrote since `base`, an `updated` value."""
        from memvault.sessions.batches import merge

        return self._run(options, lambda ws: merge(ws, session, base))

    def log(self, session: str, text: str, **options: Unpack[Options]) -> ItemChanged:
        """Add a line to today's log of the session's project."""
        from memvault.sessions.memories import log

        return self._run(options, lambda ws: log(ws, session, text))

    def remember(
        self, text: str, *, user: bool = False, project: str | None = None, tag: str | None = None,
        confidence: str | None = None, why: str | None = None, source: str | None = None,
        supersedes: str | None = None, **options: Unpack[Options],
    ) -> ItemChanged:  # fmt: skip
        """Keep a lasting fact about the user or one project."""
        from memvault.sessions.items import Provenance
        from memvault.sessions.memories import remember

        provenance = Provenance(tag, confidence, why, source, supersedes)
        return self._run(options, lambda ws: remember(ws, text, user, project, provenance))

    def show(self, session: str, **options: Unpack[Options]) -> Shown:
        """A session's items, reconciled in memory. Writes nothing."""
        from memvault.sessions.lifecycle import show

        return self._run(options, lambda ws: hide_purged(ws, show(ws, session)))

    def close(self, session: str, *, handoff: str | None = None, **options: Unpack[Options]) -> Closed:
        """Mark a session done. Warns of open todos and a missing handoff."""
        from memvault.sessions.lifecycle import close

        return self._run(options, lambda ws: close(ws, session, handoff))

    def close_idle(self, days: float, **options: Unpack[Options]) -> Closed:
        """Close every active session that nobody has used for that many days. A batch."""
        from memvault.sessions.lifecycle import close_idle

        return self._run(options, lambda ws: close_idle(ws, days))
