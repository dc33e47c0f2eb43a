"""`purge`: planning an erasure, recording it, carrying it out, and saying what it cannot reach."""

from __future__ import annotations

import os

from memvault.core.markdown.blocks import ITEM
from memvault.core.markdown.fields import BY_LABEL
from memvault.core.markdown.items import PURGED, parse_item
from memvault.core.policy.eraser import Eraser, Fingerprint, canonical, canonical_bytes
from memvault.core.policy.purged import ErasedSession, Purges, purges_of, session_hash
from memvault.core.store import files, layout
from memvault.core.store.assets import template
from memvault.core.store.drafts import Draft
from memvault.core.store.events import PURGE, next_event_id
from memvault.core.store.kinds import KINDS
from memvault.core.store.renames import folder_of, name_of
from memvault.core.store.walk import is_unicode
from memvault.core.text.digests import random_hex
from memvault.core.text.names import spellings
from memvault.core.writing.batches import confirm
from memvault.core.writing.rules import MAX_ITEM_CHARS, require_writable
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.purge.cleaner import Cleaner, cleaned_record, device_records
from memvault.features.sessions.lookup import find_session, notes_holding
from memvault.features.shaping.signals import parse_signal
from memvault.records import Finding, Result, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memvault.core.store.workspace import Workspace

MIN_BYTES = 4
_MIN_LINE_BYTES = 16
_MAX_LINES = 100
_KEEPERS = {
    ".git": "git history, here and on every remote",
    ".trash": "Obsidian's trash, in .trash/",
    ".stversions": "Syncthing's old versions, in .stversions/",
    ".obsidian": "Obsidian's File recovery snapshots and Sync history",
}


class Purged(Result):
    changed: list[str]
    findings: list[Finding]  # Files that hold it, or may, and were left.
    cannot_reach: list[str]
    failed: list[str] = []  # Those of the findings that could not be read or replaced. The purge is then unfinished.


def purge_text(ws: Workspace, text: str) -> Purged:
    # A note keeps each line of prose apart in the journals, so a long line is sought alone too.
    lines = [line for line in text.splitlines() if len(canonical_bytes(line)) >= _MIN_LINE_BYTES]
    if len(lines) > _MAX_LINES:
        raise MemvaultError("too_long", f"The text has over {_MAX_LINES} lines.", "Purge it in parts.")
    return _purge_texts(ws, [text, *lines])


def purge_item(ws: Workspace, item_id: str) -> Purged:
    """Every wording that the item has had."""
    item_id = item_id.removeprefix("^")
    events = ws.journal.of_item(item_id)
    entries = (change.entry for event in events for change in event.changes)
    items = [parse_item(entry.text.lstrip("\n")) for entry in entries if entry and entry.kind == ITEM]
    items += [item for path in notes_holding(ws, item_id) for item in Draft(ws, path).note.items()]
    texts = [signal[0].text if (signal := parse_signal(item)) else item.text for item in items if item.id == item_id]
    if not (texts := [text for text in texts if text != PURGED]):
        raise MemvaultError("no_item", "No item with that id has a text to erase.", "`memvault show` lists the ids.")
    return _purge_texts(ws, texts)


def _purge_texts(ws: Workspace, texts: list[str]) -> Purged:
    texts = list(dict.fromkeys(map(canonical, texts)))
    for text in texts:
        _require_erasable(text)
    salt, wanted = random_hex(32), Purges()
    with ws.lock:
        known, new = purges_of(ws), []
        for text in texts:
            data = canonical_bytes(text)
            fingerprint = next((old for old in known.fingerprints if old.length == len(data) and old.find(data)), None)
            if fingerprint is None:
                new.append(fingerprint := Fingerprint.of(text, salt))
            wanted.erasers[fingerprint.hash] = known.erasers[fingerprint.hash] = Eraser(text)
        ws.authorized = wanted.clean(ws.authorized, keep_names=False)
        record = {"salt": salt, "texts": [[each.length, each.hash] for each in new]}
        return _carry_out(Cleaner(ws, wanted), [record] if new else [], "a text", [])


def _require_erasable(text: str) -> None:
    if len(text) > MAX_ITEM_CHARS:
        raise MemvaultError("too_long", f"The text has over {MAX_ITEM_CHARS:,} characters.", "Purge it in parts.")
    if not is_unicode(text):
        raise MemvaultError("bad_text", "The text is not valid UTF-8.", "Convert it to UTF-8.")
    own_words = f"{template(KINDS['session'].template)} status: active done {PURGED} {' '.join(BY_LABEL)} high medium"
    if len(text.encode()) < MIN_BYTES or text in canonical(own_words):
        raise MemvaultError(
            "too_common",
            f"The text is under {MIN_BYTES} bytes, or is part of every note's structure.",
            "Give the whole of the text that leaked.",
        )


def purge_session(ws: Workspace, name: str) -> Purged:
    with ws.lock:
        draft = find_session(ws, name)
        drafts = (draft, Draft(ws, layout.shaping_note(draft.session)))
        keys = {key for each in drafts for key in (*each.state.counts, *ws.journal.about(each.name).counts)}
        salt, wanted = random_hex(32), Purges()
        # Each line of a journal has the name that its writer knew.
        former = map(name_of, ws.journal.renames().former(folder_of(draft.name)))
        names = [form for each in (draft.session, *former) for form in spellings(each)]
        hashes, event_id = [session_hash(salt, each) for each in names], next_event_id(ws.time, ws.journal.latest_id())
        wanted.sessions += [ErasedSession(event_id, salt, name_hash, keys) for name_hash in hashes]
        cleaner = Cleaner(ws, wanted)
        notes = [path for each in drafts for path in (*each.primaries, *each.copies)]
        aside = tuple(f"{layout.CONFLICTS}/{each}/{note}" for each in names for note in ("CONTEXT", "SIGNALS"))
        folders = tuple(f"{place.rpartition('/')[0]}/" for place in draft.places)
        for path in cleaner.own_listing():
            if path.startswith(aside):
                notes.append(path)
            elif path.startswith(folders) and path not in notes:
                cleaner.left.append(
                    Finding(path, 1, "not_a_note", "It is not the session's note.", "Delete it yourself.")
                )
        records = [{"salt": salt, "session": name_hash, "keys": sorted(keys)} for name_hash in hashes]
        result = _carry_out(cleaner, records, "a session", notes)
    result.cannot_reach.append("what the session gave to daily logs, lasting memories, reflections and episodes")
    return result


def _carry_out(cleaner: Cleaner, records: list[dict[str, Any]], what: str, doomed: list[str]) -> Purged:
    """The record comes first: if the rest is cut short, the next `sync` finishes it."""
    ws, hide = cleaner.ws, cleaner.purges.shown_path
    ws.settings.require_known_format()
    listing = cleaner.listing() if cleaner.purges.erasers else cleaner.own_listing()
    dirty = [path for path in cleaner.survey(listing.keys() - set(doomed)) if _may_change(cleaner, path)]
    cleaner.report_names(listing if cleaner.purges.erasers else ())
    steps = [Step("delete", path) for path in doomed]
    steps += [Step(PURGE, hide(path), _describe(cleaner, path)) for path in dirty]
    on_device = (place for place in device_records(ws) if cleaned_record(cleaner.purges, place))
    steps += [Step(PURGE, hide(place), "a chat's record or waiting dialogue") for place in on_device]
    if records:
        steps.append(Step("record", layout.JOURNALS, f"a salted hash, to keep {what} from coming back"))
    if steps:
        steps.append(Step("clear", "(cache)", "it is rebuilt when next needed"))
    confirm(ws, steps)
    if steps and not ws.dry_run:
        with Transaction(ws) as tx:
            for record in records:
                tx.event(PURGE, "", f"purged {what}", data=record)
            tx.commit()
        for path in doomed:
            _delete(cleaner, path)
        cleaner.clean([*dirty, layout.CHANGES_LOG])
        # Every vault's: this one may have been moved or copied, and has then left a cache under its old path.
        cleaner.clean_device(os.path.dirname(ws.cache_folder))
        ws.changed = [hide(path) for path in ws.changed]
    changed = [hide(path) for path in (*doomed, *dirty)] if ws.dry_run else ws.changed
    return Purged(sorted(set(changed)), cleaner.left, _out_of_reach(ws), cleaner.failed)


def _may_change(cleaner: Cleaner, path: str) -> bool:
    try:
        require_writable(cleaner.ws, path)
        if path == layout.POLICY:
            raise MemvaultError("policy", "It holds the text, perhaps as a rule.", "Edit it yourself.")
    except MemvaultError as error:
        cleaner.leave(path, error)
        return False
    return True


def _describe(cleaner: Cleaner, path: str) -> str:
    kind = cleaner.kind(path)
    if cleaner.original(path) != path or kind == "conflict":
        return "conflict copy"
    return kind if KINDS[kind].ours else "your own note"


def _delete(cleaner: Cleaner, path: str) -> None:
    try:
        files.remove(cleaner.ws.locate(path), empty_folders=1)
        cleaner.ws.changed.append(path)
    except (OSError, MemvaultError) as error:
        cleaner.fail(path, error)


def _out_of_reach(ws: Workspace) -> list[str]:
    return [
        *(words for name, words in _KEEPERS.items() if ws.exists(name)),
        *([] if ws.exists(".git") else ["the git history of any repository that holds this vault"]),
        "backups, a sync service's old versions, and agents' transcripts",
        "reports and exports that were written outside the vault",
        "other devices, until they receive the journals and run `memvault sync`",
        "private folders, dot-folders and symbolic links, which are never read",
    ]
