"""Reflection on a folder of logs that lies in no vault."""

from __future__ import annotations

import os

from memvault.core.markdown.note import Note
from memvault.core.store import files
from memvault.core.store.workspace import decode_note, read_plain_file
from memvault.core.writing.out_file import OutFile
from memvault.errors import MemvaultError
from memvault.features.knowledge.standing import Rulings
from memvault.features.reflection.evidence import choose
from memvault.features.reflection.reflect import MAX_SOURCES, OUT_MARK, Reflected, write_file
from memvault.features.reflection.section import section_text, unwritten_parts, update_section
from memvault.features.reflection.statements import loose_statements


def _logs(folder: str) -> list[str]:
    """The notes in the folder and in the folders directly under it. Dated names come newest first."""
    paths = []
    for name in files.list_names(folder):
        below = os.path.join(folder, name)
        inner = files.list_names(below) if os.path.isdir(below) and not os.path.islink(below) else []
        paths += [name, *(f"{name}/{each}" for each in inner)]
    notes = (path for path in paths if path.endswith(".md") and "/." not in f"/{path}" and path.isprintable())
    plain = [p for p in notes if os.path.isfile(place := os.path.join(folder, p)) and not os.path.islink(place)]
    return sorted(plain, key=lambda path: path.rpartition("/")[::-1], reverse=True)[:MAX_SOURCES]


def reflect_on_folder(folder: str, out: str | None, dry_run: bool) -> Reflected:
    """Nothing is written but `out`, if it is given."""
    if not os.path.isdir(folder):
        raise MemvaultError("no_folder", f"{folder} is not a folder.", "Give --work a project's folder of logs.")
    file = None if out is None else OutFile(None, out, OUT_MARK)
    sources, findings = [], []
    for path in _logs(folder):
        place = os.path.join(folder, *path.split("/"))
        try:
            if not (file and place == file.path):
                sources.append(loose_statements(path, Note(decode_note(path, read_plain_file(place, path) or b"")[0])))
        except MemvaultError as error:
            findings.append(error.finding(path))
    if not sources and not findings:
        raise MemvaultError(
            "no_logs", f"{folder} is in no vault, and holds no Markdown.", "Give --work a project's folder of logs."
        )
    name = os.path.basename(folder)
    statements = [each for source in sources for each in source]
    evidence = choose(
        Rulings((each.claim for each in statements if each.claim), ""), statements, name, lambda text: text
    )
    if file:
        note, changed = write_file(file, evidence, dry_run=dry_run)
    else:
        note, changed = Note(""), False
        update_section(note, evidence)
    path_written = file.path if file else None
    return Reflected(
        path_written, name, changed, len(sources), len(evidence), unwritten_parts(note), section_text(note), findings
    )
