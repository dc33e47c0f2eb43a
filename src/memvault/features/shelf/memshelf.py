"""Copying the episodes of a shelf in the memshelf layout: `docs/{topics,research,sessions}/*.md`. A batch."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memvault.core.markdown.blocks import HEADING
from memvault.core.markdown.note import Note
from memvault.core.store import files
from memvault.core.store.walk import require_readable
from memvault.core.store.workspace import Workspace, decode_note, read_plain_file
from memvault.core.text.dates import ISO_DAY
from memvault.core.text.digests import digest
from memvault.core.text.names import fold
from memvault.core.text.tokens import one_line
from memvault.core.writing.batches import confirm
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused
from memvault.features.shelf.episodes import DIGEST, FOLDERS, episode_path, list_episodes, read_episode, sections_of
from memvault.features.shelf.shelve import free_id, put_episode, taken_ids
from memvault.features.shelf.submission import MAX_BODY_CHARS, Submission, accept
from memvault.records import Finding, Result, Step


class ShelfImported(Result):
    imported: list[str]
    already_shelved: list[str]
    findings: list[Finding]  # The files that were left out, and why.


def shelf_folder(path: str | os.PathLike[str]) -> str | None:
    """The `docs` folder of the shelf at `path`, which may be that folder itself. None if it is no shelf."""
    place = os.path.abspath(path)
    docs = place if os.path.basename(place) == "docs" else os.path.join(place, "docs")
    return docs if next(_episode_files(docs), None) else None


def _episode_files(docs: str) -> Iterator[tuple[str, str]]:
    """A long episode's sections are repeated in a folder beside it, which is not read."""
    for kind, folder in FOLDERS.items():
        for name in sorted(files.list_names(os.path.join(docs, folder))):
            if name.lower().endswith(".md") and name[0] != "." and name not in ("INDEX.md", "SUBINDEX.md"):
                yield kind, f"{folder}/{name}"


def import_shelf(ws: Workspace, path: str | os.PathLike[str]) -> ShelfImported:
    require_readable(ws, os.fspath(path))
    if (docs := shelf_folder(path)) is None:
        raise MemvaultError(
            "no_shelf", f"{path} has no episodes in docs/topics, docs/research or docs/sessions.", "Check the path."
        )
    result, ledger = ShelfImported([], [], []), _ledger(os.path.join(os.path.dirname(docs), "ledger.tsv"))
    listed = list(_episode_files(docs))
    with Transaction(ws) as tx:
        known = {episode.source: episode.id for episode in list_episodes(ws)}
        taken, steps, sources = taken_ids(ws), [], []
        for done, (kind, name) in enumerate(listed, 1):
            ws.progress("Reading the shelf", done, len(listed))
            try:
                day, given = _read(ws, kind, docs, name, ledger)
                if given.source in known:
                    result.already_shelved.append(known[given.source])
                    continue
                episode, sections = accept(ws, given, as_found=True)
                episode_id = free_id(day, episode.slug, taken)
                put_episode(tx, episode_id, episode, sections)
            except Refused as error:
                raise Refused(error.code, f"docs/{name}: {error.message}", error.hint, **error.details) from None
            except MemvaultError as error:
                fix = "Mend it and import again; the others are not copied twice."
                result.findings.append(Finding(f"docs/{name}", 1, error.code, one_line(error.message), fix))
                continue
            taken.add(fold(episode_id))
            result.imported.append(episode_id)
            sources.append(given.source)
            steps.append(Step("import", episode_path(kind, episode_id), f"from docs/{name}"))
        for finding in result.findings:
            ws.warn(f"{finding.path} is left out. {finding.message}")
        confirm(ws, steps, basis=" ".join(sources))
        tx.commit()
    return result


def _text(place: str, shown: str) -> str:
    if os.path.islink(place) or os.path.islink(os.path.dirname(place)) or not os.path.isfile(place):
        raise MemvaultError("unreadable", f"{shown} is a symbolic link, or not a plain file.", "Copy the real file.")
    return decode_note(shown, read_plain_file(place, shown, 4 * MAX_BODY_CHARS, wait=True) or b"")[0]


def _read(ws: Workspace, kind: str, docs: str, name: str, ledger: dict[str, list[str]]) -> tuple[str, Submission]:
    note, stem = Note(_text(os.path.join(docs, name), name)), name.partition("/")[2][:-3]
    found = read_episode(episode_path(kind, stem), note)
    heading = note.title()
    if heading and heading in (stem, found.title):  # It says no more than the id or the title.
        note.remove(note.of_kind(HEADING)[0])
    sections = sections_of(note)
    summary = "\n\n".join(section.content.strip() for section in sections if section.name == DIGEST)
    body = "\n\n".join(section.text for section in sections if section.name != DIGEST)
    tokens, notes = ledger.get(stem, ["", ""])
    given = Submission(
        stem[11:] if ISO_DAY.match(stem) and stem[11:] else stem, note.get("display_title") or found.title, kind,
        summary or note.get("description") or "", body,
        int(tokens) if tokens.isdecimal() and len(tokens) < 12 and int(tokens) else found.approx_tokens or None,
        found.tags, note.get("span") or "", found.session,
        f"memshelf:{digest(stem + one_line(summary + body), 12)}", found.notes or notes, "import",
    )  # fmt: skip
    return found.date or ws.now.date().isoformat(), given


def _ledger(place: str) -> dict[str, list[str]]:
    """An episode's id -> its `approx_tokens_in` and `notes` cells."""
    try:
        rows = [line.split("\t") for line in _text(place, "ledger.tsv").splitlines()]
    except MemvaultError:
        return {}
    return {row[1]: [row[3], " ".join(row[5:])] for row in rows if len(row) > 3}
