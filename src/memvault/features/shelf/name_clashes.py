"""Two devices may take one slug on one day. Whatever the sync tool made of that, both episodes are kept.

Each shelved note names the event that holds its text. Of the episodes that claim an id, the one
with the lowest event id keeps it, and each other gets a suffix made from its own, so that every
device reaches the same files. A missing note with nothing in its place was deleted on purpose.
"""

from __future__ import annotations

from memvault.core.markdown.note import Note
from memvault.core.merge.copies import certain_original, possible_originals
from memvault.core.merge.markers import split_sides
from memvault.core.store.workspace import Workspace, decode_note
from memvault.core.text.digests import digest
from memvault.core.text.encoding import encode
from memvault.core.writing.publication import set_aside
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError
from memvault.features.shelf.episodes import SHELVE, STAMP, Episode, episodes_and_copies, id_of
from memvault.records import Record

# An episode was given its own id. From then on its absence is a deletion, not a lost race.
REFILE = "refile"


class _Version(Record):
    folder: str
    stamp: str
    text: str
    encoding: str = ""
    in_place: bool = False  # Whether it is the file that has the contested name.


def heal_episodes(ws: Workspace) -> None:
    with ws.lock:
        ws.journal.look_again()
        notes = episodes_and_copies(ws)
        if not notes:
            return
        claims = _claims(notes)
        homes: dict[str, list[Episode]] = {}
        for episode, _ in notes:
            homes.setdefault(episode.stamp, []).append(episode)
        lost, moved = _displaced(ws, claims, homes)
        copies = {episode.path for episode, is_copy in notes if is_copy}
        for name, claimants in claims.items():
            if len(claimants) > 1 or name in lost or claimants[0].path in copies or claimants[0].conflicted:
                try:
                    _settle(ws, name, claimants, lost.get(name, []), homes)
                except MemvaultError as error:
                    ws.warn(f"The episodes named {name} were left as they are. {error.message}")
        if moved:
            with Transaction(ws) as tx:
                for episode in moved:
                    _record_refiling(tx, episode.path, episode.stamp)
                tx.commit()


def _claims(notes: list[tuple[Episode, bool]]) -> dict[str, list[Episode]]:
    """The files that claim each id."""
    stamps = {episode.path: episode.stamp for episode, _ in notes}
    claims: dict[str, list[Episode]] = {}
    for episode, is_copy in notes:
        folder, _, name = episode.path.rpartition("/")
        claimed = id_of(certain_original(name) or name) if is_copy else episode.id
        original = f"{episode.stated_id}.md"
        # `n 2.md` is an ordinary name too. It is a copy if another episode has the name that it was given.
        rival = stamps.get(f"{folder}/{original}", episode.stamp) != episode.stamp
        if rival and episode.stamp and original in possible_originals(name):
            claimed = episode.stated_id
        claims.setdefault(claimed, []).append(episode)
    return claims


def _displaced(
    ws: Workspace, claims: dict[str, list[Episode]], homes: dict[str, list[Episode]]
) -> tuple[dict[str, list[str]], list[Episode]]:
    """Among the shelvings whose id another has: the stamps in no note, by id, and those refiled elsewhere."""
    refiled = {str(event.data.get(STAMP)) for event in ws.journal.of_action(REFILE)}
    lost: dict[str, list[str]] = {}
    moved = []
    for stamp, path in ws.journal.targets(SHELVE).items():
        holders = [episode.stamp for episode in claims.get(id_of(path), ())]
        if any(holders) and stamp not in holders and stamp not in refiled:
            if stamp in homes:
                moved.append(homes[stamp][0])
            else:
                lost.setdefault(id_of(path), []).append(stamp)
    return lost, moved


def _settle(
    ws: Workspace, name: str, claimants: list[Episode], lost: list[str], homes: dict[str, list[Episode]]
) -> None:
    found = {episode.path: data for episode in claimants if (data := ws.read(episode.path)) is not None}
    versions = [version for path, data in found.items() for version in _versions_in(name, path, data)]
    versions += [version for stamp in lost if (version := _journaled(ws, stamp))]
    # A note in place that has no stamp is a person's, and keeps its name.
    versions.sort(key=lambda v: (v.stamp or ("" if v.in_place else "~"), not v.in_place, v.folder, v.text))
    kept = {
        (stamp, _essence(ws.read_text(episode.path) or ""))
        for stamp in {version.stamp for version in versions} - {""}
        for episode in homes.get(stamp, ())
        if episode.path not in found
    }
    placed: dict[str, bytes] = {}
    with Transaction(ws) as tx:
        for version in versions:
            essence = _essence(version.text)
            repeated = any(stamp == version.stamp for stamp, _ in kept)
            if (version.stamp, essence) in kept or (repeated and _is_unedited(ws, version)):
                continue
            kept.add((version.stamp, essence))
            if placed:
                path = f"{version.folder}/{name}-{digest(version.stamp, 6)}.md"
                if repeated or not version.stamp or ws.exists(path):  # One episode, edited on two devices.
                    path = f"{version.folder}/{name}-{digest(essence, 6)}.md"
                text = _with_id(version.text, id_of(path))
                _record_refiling(tx, path, version.stamp)
                ws.warn(f"Two episodes had the id {name}. One of them is now {id_of(path)}.")
            else:
                path, text = f"{version.folder}/{name}.md", version.text
            placed[path] = encode(text, version.encoding)
        # The contested name is written last, once what it held is safe under another.
        for path, data in reversed(placed.items()):
            if ws.read(path) != data:
                tx.put(path, data, before=found.get(path))
        tx.commit()
    for path, data in found.items():
        if path not in placed and ws.read(path) == data:
            ws.changed.append(path)
            if not ws.dry_run:
                set_aside(ws, path)
    ws.catalog.look_again()


def _versions_in(name: str, path: str, data: bytes) -> list[_Version]:
    text, encoding = decode_note(path, data)
    sides = split_sides(text)
    stamps = [Note(side).get(STAMP) or "" for side in sides]
    if len(set(stamps)) == 1:  # Any markers are part of what the episode quotes.
        sides, stamps = [text], stamps[:1]
    folder = path.rpartition("/")[0]
    in_place = path == f"{folder}/{name}.md"
    return [_Version(folder, stamp, side, encoding, in_place) for stamp, side in zip(stamps, sides, strict=True)]


def _journaled(ws: Workspace, stamp: str) -> _Version | None:
    if (event := ws.journal.event(stamp)) and event.action == SHELVE:
        text = event.data.get("text")
        if isinstance(text, str) and ws.layout.kind_of(event.target) == "episode":
            return _Version(event.target.rpartition("/")[0], stamp, text)
    return None


def _is_unedited(ws: Workspace, version: _Version) -> bool:
    shelved = _journaled(ws, version.stamp)
    return shelved is not None and _essence(shelved.text) == _essence(version.text)


def _essence(text: str) -> str:
    return _with_id(text.replace("\r\n", "\n"), "any").strip()


def _with_id(text: str, episode_id: str) -> str:
    note = Note(text)
    if note.property_block("id"):
        note.set_property("id", episode_id)
    return note.render()


def _record_refiling(tx: Transaction, path: str, stamp: str) -> None:
    tx.noticed(REFILE, path, "given its own id", data={STAMP: stamp})
