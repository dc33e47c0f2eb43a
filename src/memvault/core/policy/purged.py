"""Keeping what was purged from coming back through sync."""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, HEADING, ITEM, PROSE
from memvault.core.markdown.items import PURGED
from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import event_of
from memvault.core.merge.keys import assign_keys
from memvault.core.policy.eraser import Eraser, Fingerprint, canonical_bytes, erase
from memvault.core.policy.structure import Span, erasable
from memvault.core.store import layout
from memvault.core.store.events import PURGE
from memvault.core.store.renames import Renames, folder_of, name_of
from memvault.core.store.workspace import decode_note
from memvault.core.text.digests import digest
from memvault.core.text.encoding import encode
from memvault.core.text.patterns import pattern
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from memvault.core.policy.gate import Shown
    from memvault.core.store.drafts import Draft
    from memvault.core.store.events import Event
    from memvault.core.store.workspace import Workspace
    from memvault.core.writing.transaction import Transaction

ERASE = "erase"  # The action that records its effect on one note.

_HASH = pattern(r"[0-9a-f]{34}")


class ErasedSession(Record):
    event: str  # The purge's id, which is above that of every event that its device held.
    salt: str
    name_hash: str
    keys: set[str]  # Of all that the session had held.


class Purges:
    """What has been purged. The journals hold hashes; a text is known only once it has been met again."""

    def __init__(self) -> None:
        self.events: set[str] = set()
        self.fingerprints: list[Fingerprint] = []
        self.erasers: dict[str, Eraser] = {}
        self.sessions: list[ErasedSession] = []
        self.renames = Renames()
        self.searched: set[str] = set()  # The notes that have been looked through for the texts.

    def add(self, event: Event) -> None:
        """Whatever is malformed in the event is ignored."""
        self.events.add(event.id)
        salt, texts, keys = str(event.data.get("salt")), event.data.get("texts"), event.data.get("keys")
        for entry in texts if isinstance(texts, list) else ():
            match entry:
                case [int(length), str(hashed)] if length > 0 and _HASH.fullmatch(hashed):
                    self.fingerprints.append(Fingerprint(salt, length, hashed))
        if isinstance(keys, list):
            self.sessions.append(ErasedSession(event.id, salt, str(event.data.get("session")), set(map(str, keys))))

    def learn(self, text: str) -> None:
        """Know again each purged text that stands whole in `text`."""
        unknown = [each for each in self.fingerprints if each.hash not in self.erasers]
        data = canonical_bytes(text) if unknown else b""
        for fingerprint in unknown:
            if found := fingerprint.find(data):
                self.erasers[fingerprint.hash] = Eraser(found)

    @property
    def all_known(self) -> bool:
        return all(each.hash in self.erasers for each in self.fingerprints)

    def spans(self, text: str, *, derived: bool = False, keep_names: bool = False) -> list[Span]:
        """Where a purged text stands, outside a note's structure."""
        found = [span for eraser in self.erasers.values() for span in eraser.spans(text, derived=derived)]
        return erasable(text, found, keep_names=keep_names)

    def clean(self, text: str, *, derived: bool = False, keep_names: bool = True) -> str:
        """Without the texts and the terms that were drawn from them. What names a file or folder stays."""
        terms = [span for eraser in self.erasers.values() for span in eraser.term_spans(text)]
        return erase(text, [*self.spans(text, derived=derived, keep_names=keep_names), *terms])

    def is_in_name(self, name: str) -> bool:
        return any(eraser.is_in_name(name) for eraser in self.erasers.values())

    def shown_path(self, path: str) -> str:
        parts = self.clean(path, keep_names=False).split("/")
        return "/".join(PURGED + ".md" * part.endswith(".md") if self.is_in_name(part) else part for part in parts)

    def of_session(self, session: str) -> list[ErasedSession]:
        """Another device may have renamed it before it heard of the purge."""
        if not self.sessions:
            return []
        names = (session, *map(name_of, self.renames.former(folder_of(layout.session_note(session)))))
        return [each for each in self.sessions if any(each.name_hash == session_hash(each.salt, n) for n in names)]


def session_hash(salt: str, session: str) -> str:
    return digest(salt + session, 32)


def purges_of(ws: Workspace) -> Purges:
    """The vault's purges. The texts that were met stay known, in memory, for the rest of the operation."""
    purges = ws.purges = ws.purges or Purges()
    purges.renames = ws.journal.renames()
    for event_id in ws.journal.targets(PURGE):
        if event_id not in purges.events and (event := ws.journal.event(event_id)):
            purges.add(event)
    return purges


def hidden(ws: Workspace, purges: Purges, shown: Shown) -> Shown:
    """A copy without each purged text, nor a beginning of one that was cut short."""
    texts: list[str] = []
    paths = set(ws.files_read)

    def gather(name: str, text: str) -> str:
        (paths.add if name == "path" else texts.append)(text)
        return text

    with_texts(shown, gather)
    purges.learn("\0".join(texts))
    # A hash matches only a whole text. So where a text was cut, the whole is sought in the notes behind it.
    if any("…" in text for text in texts):
        for path in paths - purges.searched:
            purges.searched.add(path)
            purges.learn("" if purges.all_known else ws.text_if_readable(path) or "")
    if not purges.erasers:
        return shown
    # Ids and paths are left, so that they still work.
    copy: Shown = with_texts(
        shown, lambda key, text: text if key in ("id", "path") else purges.clean(text, derived=True, keep_names=False)
    )
    return copy


def with_texts(value: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    """A copy in which each text has gone through `change`, with the name of its field."""
    if isinstance(value, str):
        return change(name, value)
    if isinstance(value, Record):
        copy = object.__new__(type(value))
        copy.__dict__ = with_texts(value.__dict__, change)
        return copy
    if isinstance(value, dict):
        return {key: with_texts(member, change, key) for key, member in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_texts(member, change) for member in value)
    return value


def forget_purged(tx: Transaction, draft: Draft) -> None:
    """Runs on each reconciled draft of a vault that has had a purge, before anything is journaled."""
    purges, state = purges_of(tx.ws), draft.state
    sources = {path: decode_note(path, data) for path, data in (draft.primaries | draft.copies).items()}
    before = draft.note.render()
    for text in {before, *(text for text, _ in sources.values())}:
        purges.learn(text)
    sessions = purges.of_session(draft.session)
    for path in draft.copies:  # A merged copy is kept in _conflicts/.
        text, encoding = sources[path]
        if (cleaned := without_purged(purges, sessions, text)) != text:
            tx.put(path, encode(cleaned, encoding), before=draft.copies[path])
            draft.copies[path] = encode(cleaned, encoding)
    state.overruled = [purges.clean(line) for line in state.overruled]
    state.spliced = [entry.replace(text=purges.clean(entry.text)) for entry in state.spliced]
    if (cleaned := without_purged(purges, sessions, before)) == before:
        return
    state.note = Note(cleaned)
    changes = state.count_changes()
    erased = {change.key for change in changes}
    state.by_hand = state.changes({change.key for change in state.by_hand} - erased)
    state.put_back = state.changes({change.key for change in state.put_back} - erased)
    state.received = state.changes({change.key for change in state.received} - erased)
    if changes:
        event = tx.event(ERASE, draft.name, "erased what was purged", session=draft.session)
        event.note, event.changes = draft.name, changes


def without_purged(purges: Purges, sessions: list[ErasedSession], text: str) -> str:
    """Of an erased session, only its properties and what the purging device had not seen may come back."""
    if sessions:
        note = Note(text)
        assign_keys(note)
        for erased in sessions:
            note.blocks = [
                block
                for block in note.blocks
                if not (block.kind in (ITEM, PROSE, HEADING) and block.key in erased.keys)
                and not (block.kind == CHANGE and event_of(block.text) < erased.event)
            ]
        text = note.render()
    return purges.clean(text)
