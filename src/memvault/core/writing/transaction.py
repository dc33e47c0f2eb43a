"""The one write path: lock, reconcile, rules, journal, atomic replace.

The journal append is the commit point. Everything that can run out of space happens before it,
so a failure leaves the vault as it was. After it, the change is kept whatever else fails: the
next reconcile finishes the note from the journal.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE
from memvault.core.merge.changelog import change_line, event_of, merge_changes
from memvault.core.merge.keys import UPDATED
from memvault.core.merge.rev import total
from memvault.core.store import files, layout
from memvault.core.store.drafts import Draft
from memvault.core.store.events import (
    CAUGHT_UP,
    FOUND,
    HAND_EDIT,
    RECEIVED,
    REPAIR,
    SEEN,
    SPLICED,
    Event,
    next_event_id,
)
from memvault.core.store.renames import FROM, RENAME, Rename, folder_of, is_session, name_of
from memvault.core.text.dates import utc_iso
from memvault.core.text.tokens import one_line, plural
from memvault.core.writing.publication import Publication
from memvault.core.writing.rules import accept_text, require_writable
from memvault.errors import MemvaultError, read_hint, reason_of
from memvault.records import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from memvault.core.merge.journaled import Change
    from memvault.core.store.workspace import Workspace

_RETRIES = 5


class Transaction:
    """Changes that are made together or not at all. Nothing reaches the disk before `commit`."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self._drafts: dict[str, Draft] = {}
        self._events: list[Event] = []
        self._files: dict[str, tuple[bytes | None, bytes]] = {}
        self._renames: list[Rename] = []
        self._latest = ""

    def __enter__(self) -> Self:
        self.ws.settings.require_known_format()
        self.ws.lock.__enter__()
        self.ws.journal.look_again()
        return self

    def __exit__(self, *_: object) -> None:
        self.ws.lock.__exit__()

    def draft(self, path: str) -> Draft:
        """The note, reconciled. Edit `draft.note`, then `record` the change. Committing heals it either way."""
        if path not in self._drafts:
            draft = Draft(self.ws, path)
            self._drafts[path] = self._drafts.setdefault(draft.name, draft)
            if self._drafts[path] is draft:
                self._record_renames()
                if self.ws.journal.has_purge():
                    from memvault.core.policy.purged import forget_purged

                    forget_purged(self, draft)
                self._record_findings(draft)
        return self._drafts[path]

    def record(
        self, draft: Draft, action: str, target: str, summary: str, *,
        logged: bool = True, archived: bool = False, always: bool = False, data: dict[str, Any] | None = None,
    ) -> Event | None:  # fmt: skip
        """Count what was done to `draft.note`. Returns None if that was nothing, unless `always` is set.

        `logged` gives a session a Change Log line and a new `updated`. Any write but `archived` revives it.
        """
        changes = draft.state.count_changes()
        if not changes and not always:
            return None
        if archived:  # Archived anew if it already was, so that this write does not pass for one that revives it.
            draft.state.set_archived(False)
        if draft.is_unmarked_copy:  # Or it would pass for a rename once the original is deleted.
            draft.is_unmarked_copy = False
            self.ws.journal.notice_rename(folder_of(draft.name), folder_of(draft.name))
            self._record_renames()
        changes += draft.state.set_archived(archived)
        self._latest = max([self._latest, *(event_of(block.text) for block in draft.note.of_kind(CHANGE))])
        event = self.event(action, target, summary, session=draft.session, data=data)
        event.note, event.changes = draft.name, changes
        if archived:
            event.data = {**event.data, SEEN: total(draft.state.counts)}
        draft.adopted = True
        if logged and draft.kind == "session":
            event.logged = True
            merge_changes(draft.note, [change_line(event.id, event.ts, event.agent, event.summary)])
            draft.note.set_property(UPDATED, self.ws.ts, bare=True)
        return event

    def event(
        self, action: str, target: str, summary: str = "", *, session: str = "", data: dict[str, Any] | None = None
    ) -> Event:
        """Journal something that changes no managed note."""
        ws = self.ws
        authorized = accept_text(ws, ws.authorized, "authorization") if ws.authorized else ""
        self._latest = next_event_id(ws.time, max(self._latest, ws.journal.latest_id()))
        event = Event(utc_iso(ws.time), session, action, target, ws.agent, one_line(summary, 200))
        event.device, event.authorized, event.id, event.data = ws.device, authorized, self._latest, data or {}
        event.person = ws.person
        self._events.append(event)
        return event

    def noticed(
        self, action: str, target: str, summary: str, *, session: str = "", data: dict[str, Any] | None = None
    ) -> Event:
        """An event for what was found or mended on the way. It is not the caller's doing, so it names nobody."""
        event = self.event(action, target, summary, session=session, data=data)
        event.agent = event.person = event.authorized = ""
        return event

    def put(self, path: str, data: bytes, *, before: bytes | None = None) -> None:
        """Write a whole file that is no managed note. `before` is what it must hold now; None means absent."""
        require_writable(self.ws, path)
        if self.ws.read(path) != before:
            raise MemvaultError(
                "changed", f"{path} changed after it was read, so it was left alone.", "Run the command again."
            )
        if data != before:
            self._files[path] = (before, data)

    def commit(self) -> None:
        ws = self.ws
        drafts = {draft.name: draft for draft in self._drafts.values() if draft.adopted}
        publications = [p for p in (Publication(ws, draft) for draft in drafts.values()) if p.needed]
        while ws.journal.files.unreadable:
            journal, error = ws.journal.files.unreadable.popitem()
            ws.warn(f"The journal {journal} was skipped: {reason_of(error)}. {read_hint(error)}")
        events = [event for event in self._events if not event.note or event.note in drafts or not event.changes]
        if ws.dry_run:
            paths = [*(publication.path for publication in publications), *self._files]
            ws.changed += paths
            ws.steps = ws.steps or _steps(events, paths, drafts)
            return
        self._commit(publications, events)
        ws.committed += events
        ws.views_fresh = ws.views_fresh and not (events or publications or self._files)
        if publications or self._files:
            ws.notes_changed()
        for publication in publications:
            self._publish(publication)

    def _record_renames(self) -> None:
        """Journal the renames that this device has noticed, ahead of anything that uses the new names."""
        renames = self.ws.journal.renames()
        new = [rename for rename in renames.unrecorded if rename not in self._renames]
        self._renames += new
        for rename in (each for each in new if each in renames.to_record):
            old, session = name_of(rename.old), name_of(rename.new) if is_session(rename.new) else ""
            target = f"{rename.new}/{layout.SESSION_NOTE if session else layout.MEMORY_NOTE}"
            said = "became a folder of its own" if rename.old == rename.new else f"renamed from {old}"
            self.noticed(RENAME, target, said, session=session, data={FROM: old})
        for rename in new:
            if is_session(rename.old) and self.ws.exists(signals := layout.shaping_note(name_of(rename.old))):
                try:
                    self.draft(signals)  # Committing moves them to the new name.
                except MemvaultError as error:
                    self.ws.warn(error.message)

    def _record_findings(self, draft: Draft) -> None:
        """Journal what the reconcile found, so that it is safe from now on."""
        state = draft.state
        if not draft.exists:
            return
        # What the merge took out is journaled too, so that nothing is destroyed.
        dropped = {"overruled": state.overruled} if state.overruled else {}
        found: list[tuple[str, list[Change], dict[str, Any]]]
        found = [(RECEIVED, state.received, dropped), (HAND_EDIT, state.by_hand, {})]
        found += [(RECEIVED, state.caught_up, {CAUGHT_UP: True})] if state.caught_up else []
        for action, changes, data in found:
            if changes or data:
                added = sum(change.count % 2 for change in changes)
                summary = f"{plural(added, 'line')} added, {len(changes) - added} removed"
                event = self.noticed(action, draft.name, summary, session=draft.session, data=data)
                event.note, event.changes = draft.name, changes
        if state.doubted:
            # With this on record, the same doubt does not bring the lines back a second time.
            event = self.noticed(REPAIR, draft.name, "put back lines after a text merge", session=draft.session)
            event.note, event.changes = draft.name, state.put_back
            self.ws.warn(
                f"A sync tool seems to have merged the text of {draft.name}, so the lines that it lacked were put "
                "back. If you removed them, remove them again; if not, set the tool to make conflict files."
            )
        if state.spliced:
            lines = plural(len(state.spliced), "line")
            taken = {SPLICED: [[entry.text, entry.place, entry.kind] for entry in state.spliced]}
            summary = f"took out {lines} that a sync tool had garbled"
            event = self.noticed(REPAIR, draft.name, summary, session=draft.session, data=taken)
            event.note = draft.name
            self.ws.warn(
                f"A sync tool merged the text of {draft.name} and garbled {lines}, now taken out. If you typed any of "
                f"it, run `memvault undo {event.id}`. Set the tool to make conflict files instead."
            )

    def _commit(self, publications: list[Publication], events: list[Event]) -> None:
        ws = self.ws
        staged: dict[str, files.Staged] = {}
        placed: list[str] = []
        try:
            if events:
                ws.locate(f"{layout.JOURNALS}/{ws.device}")
            for publication in publications:
                publication.stage()
            for path, (_, data) in self._files.items():
                staged[path] = files.Staged(ws.locate(path), data, ws.token)
            # No reconcile would finish a whole file later, so those go in place before the commit point.
            for path, file in staged.items():
                placed.append(path)
                file.publish()
            if events:
                ws.journal.append(ws.device, ws.token, events)
        except files.AppendKept as error:
            ws.warn(f"The change was kept, but the disk did not confirm it ({error.strerror}).")
        except (OSError, MemvaultError):
            self._take_back(placed)
            for file in reversed(staged.values()):
                file.discard()
            for publication in reversed(publications):
                publication.discard()
            raise
        ws.changed += placed

    def _take_back(self, placed: list[str]) -> None:
        for path in placed:
            before, place = self._files[path][0], self.ws.locate(path)
            try:
                if before is not None and files.read_bytes(place) != before:
                    files.write_atomically(place, before, self.ws.token)
                elif before is None:
                    files.remove(place)
            except OSError as error:
                self.ws.warn(f"{path} was written and could not be taken back ({error.strerror}).")

    def _publish(self, publication: Publication) -> None:
        try:
            for _ in range(_RETRIES):
                if publication.publish():
                    return
                # Someone replaced the note meanwhile. The journal holds our change, so merge again.
                publication.discard()
                again = Transaction(self.ws)
                publication = Publication(self.ws, again.draft(publication.draft.name))
                again._commit([publication], again._events)
            reason = "it keeps changing"
        except OSError as error:
            reason = error.strerror or str(error)
        except MemvaultError as error:
            reason = error.message
        publication.discard()
        self.ws.unfinished.add(publication.draft.name)
        self.ws.warn(
            f"The change is kept in the journal, but {publication.path} may not show it yet ({reason}). "
            "The next write, or `memvault sync`, finishes it."
        )


def _steps(events: list[Event], paths: list[str], drafts: dict[str, Draft]) -> list[Step]:
    made = [event for event in events if event.action not in FOUND]
    steps = [Step(e.action, drafts[e.note].path if e.note in drafts else e.target, e.summary) for e in made]
    named = {step.path for step in steps}
    return steps + [Step("write", path) for path in paths if path not in named]
