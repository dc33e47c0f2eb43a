"""Reflection: from a project's sessions and logs to the `## Reflection` of its memory."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from memvault.core.markdown.blocks import ITEM
from memvault.core.markdown.fields import CONFIDENCES
from memvault.core.markdown.items import Item, render_item
from memvault.core.markdown.note import Note
from memvault.core.merge.change_summaries import describe
from memvault.core.merge.copies import certain_original
from memvault.core.merge.keys import assign_keys
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.events import MARKED
from memvault.core.store.workspace import Workspace, decode_note
from memvault.core.text.dates import timestamp
from memvault.core.text.digests import random_hex
from memvault.core.text.encoding import encode
from memvault.core.text.names import shell_word
from memvault.core.text.tokens import plural
from memvault.core.writing.batches import confirm
from memvault.core.writing.out_file import OutFile
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.knowledge.projects import Projects
from memvault.features.reflection.evidence import Evidence, choose
from memvault.features.reflection.section import add_own_line, place_of, section_text, unwritten_parts, update_section
from memvault.features.reflection.statements import known_statements, log_entries, log_statements
from memvault.features.sessions.lasting_memories import project_memory
from memvault.records import Finding, Result, Step

REFLECT = "reflect"
OUT_MARK = "<!-- memvault reflection: a rerun keeps what you write here -->"
MAX_SOURCES = 2000  # The newest notes of a project that are read.


class Reflected(Result):
    path: str | None  # None: it was written nowhere.
    project: str
    changed: bool
    sources: int  # The sessions and logs that were read.
    evidence: int  # The lines drawn from them.
    to_write: list[str]  # The parts that still wait for someone's own words.
    text: str
    findings: list[Finding]


class ReflectedAll(Result):
    path: str  # The folder of the project memories, or the file named by `out`.
    projects: list[str]
    changed: list[str]  # Paths.
    findings: list[Finding]


class _Reader:
    """Finds each project's evidence, after one sweep of the vault."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self.projects = Projects(ws)
        self._ruling_on = ws.catalog.rulings_index()
        self._signatures = ws.catalog.listing().files
        self._notes: dict[str, list[str]] = {}
        prefix = f"{ws.layout.work}/"
        for path in ws.catalog.files("project", "log", "note"):
            folder, slash, name = path.removeprefix(prefix).partition("/")
            if path.startswith(prefix) and slash and name.endswith(".md") and not certain_original(name):
                self._notes.setdefault(folder, []).append(path)

    def names(self) -> list[str]:
        return sorted({*self.projects.names(), *self._notes})

    def find(self, name: str) -> str:
        names = self.names()
        folder = name if name in names else self.projects.folder(name)
        if folder in names:
            return folder
        if folder and os.path.isdir(self._ws.locate(f"{self._ws.layout.work}/{folder}")):
            return folder
        owner = next((p for p, sessions in self.projects.sessions.items() if any(s.name == name for s in sessions)), "")
        lead = f"That is a session of the project {owner!r}. " if owner else did_you_mean(name, names)
        raise MemvaultError(
            "no_project",
            f"There is no project {name!r}: no session names it, and {self._ws.layout.work}/ has no such folder.",
            f"{lead}`memvault index` shows each session's project.",
        )

    def evidence(self, projects: Sequence[str]) -> tuple[list[Evidence], int]:
        """With the number of notes that had something to say."""
        ws = self._ws
        dated = [(s.updated or 0, s.path, s.name) for name in projects for s in self.projects.sessions.get(name, ())]
        for path in (path for name in projects for path in self._notes.get(name, ())):
            label = path.rpartition("/")[2].removesuffix(".md")
            dated.append((timestamp(label[:10]) or 0, path, label))
        # Archiving must not reorder them.
        dated.sort(key=lambda each: (each[0], layout.live_path(each[1])), reverse=True)
        paths = [path for _, path, _ in dated[:MAX_SOURCES]]
        known = knowledge_of(ws, paths, recorded=True, ruling_on=self._ruling_on)
        others = {path: self._signatures[path] for path in paths if not ws.layout.traits_of(path).summarized}
        logs = ws.catalog.derive("log entries", others, log_entries, complete=False)
        notes = {layout.live_path(path): note for path, note in known.notes.items()}
        statements = []
        for _, path, label in dated[:MAX_SOURCES]:
            note = notes.get(layout.live_path(path))
            statements += known_statements(note) if note else log_statements(path, label, logs.get(path, []))
        sources = {each.path for each in statements if ws.layout.kind_of(each.path) != "project"}
        return choose(known.rulings, statements, projects[0] if len(projects) == 1 else "", self._accept), len(sources)

    def _accept(self, text: str) -> str | None:
        try:
            return accept_text(self._ws, text, "text")
        except MemvaultError:
            return None


def reflect(
    ws: Workspace, name: str, written: Mapping[str, Sequence[str]], confidence: str | None, out: str | None
) -> Reflected:
    if confidence is not None and confidence.lower() not in CONFIDENCES:
        raise MemvaultError("bad_provenance", f"{confidence!r} is not a confidence.", "Use high, medium or low.")
    own = [
        (
            part,
            Item(accept_text(ws, text, part.removesuffix("s")), tag="I", confidence=(confidence or "medium").lower()),
        )
        for part, texts in written.items()
        for text in ([texts] if isinstance(texts, str) else texts)
    ]
    reader = _Reader(ws)
    project = reader.find(name)
    evidence, sources = reader.evidence([project])
    path = ws.layout.project_note(project)
    if out is None or os.path.realpath(os.path.expanduser(out)) == ws.locate(path):
        note, changed = _write_memory(ws, project, evidence, own)
    else:
        file = OutFile(ws, out, OUT_MARK)
        note, changed = write_file(file, evidence, [(part, _signed_by(ws, item)) for part, item in own])
        path = file.path
    return Reflected(
        path, project, changed, sources, len(evidence), unwritten_parts(note), section_text(note),
        list(ws.catalog.unreadable.values()),
    )  # fmt: skip


def reflect_all(ws: Workspace, every: bool, out: str | None) -> ReflectedAll:
    reader = _Reader(ws)
    projects = reader.names() if every else reader.projects.with_done_session()
    changed: list[str] = []
    findings: list[Finding] = []
    if out is not None:
        file = OutFile(ws, out, OUT_MARK)
        changed += [file.path] if write_file(file, reader.evidence(projects)[0])[1] else []
        return ReflectedAll(file.path, projects, changed, list(ws.catalog.unreadable.values()))
    ws.settings.require_known_format()
    stale: dict[str, list[Evidence]] = {}
    for done, project in enumerate(projects, 1):
        ws.progress("Reflecting", done, len(projects))
        with _reported(findings, ws.layout.project_note(project)):
            evidence = reader.evidence([project])[0]
            if _update(ws, Draft(ws, ws.layout.project_note(project)), project, evidence):
                stale[project] = evidence
    if len(stale) > 1:
        confirm(ws, [Step(REFLECT, ws.layout.project_note(name), _said(found)) for name, found in stale.items()])
    for done, (project, evidence) in enumerate(stale.items(), 1):
        ws.progress("Writing", done, len(stale))
        with _reported(findings, ws.layout.project_note(project)):
            # A dry run's plan is already made, and must not list each note twice.
            if (ws.dry_run and len(stale) > 1) or _write_memory(ws, project, evidence, [])[1]:
                changed.append(ws.layout.project_note(project))
    unread = ws.catalog.unreadable | {finding.path: finding for finding in findings}
    return ReflectedAll(ws.layout.work, projects, changed, list(unread.values()))


@contextmanager
def _reported(findings: list[Finding], path: str) -> Iterator[None]:
    """One project's fault is a finding, and the others go on."""
    try:
        yield
    except MemvaultError as error:
        if error.code == "locked":
            raise
        findings.append(error.finding(path))


def _update(ws: Workspace, draft: Draft, project: str, evidence: list[Evidence]) -> bool:
    """Whether the draft's Reflection was out of date."""
    before = draft.note.render()
    call = f"memvault reflect {shell_word(project)}".replace("`", "'")
    added = update_section(draft.note, evidence, call)
    assign_keys(draft.note)
    for block in added:
        if _struck_out(ws, draft, block.key):
            draft.note.remove(block)
    return draft.note.render() != before


def _said(evidence: list[Evidence]) -> str:
    return f"reflected: {plural(len(evidence), 'line')} of evidence"


def _signed_by(ws: Workspace, item: Item) -> Item:
    return item.replace(id=f"{ws.agent}-{random_hex(6)}", person=ws.person or None)


def _add_own(note: Note, part: str, item: Item) -> bool:
    """False if the part already says so: a retry must not double a line."""
    place = place_of(note, part)
    if any(block.place == place and block.item.text == item.text for block in note.of_kind(ITEM)):
        return False
    add_own_line(note, place, render_item(item))
    return True


def _write_memory(
    ws: Workspace, project: str, evidence: list[Evidence], own: list[tuple[str, Item]]
) -> tuple[Note, bool]:
    with Transaction(ws) as tx:
        draft = project_memory(tx, project)
        events = []

        def update() -> None:
            _update(ws, draft, project, evidence)
            events.append(tx.record(draft, REFLECT, draft.name, _said(evidence)))

        if not draft.note.heading("reflection") or not own:
            update()
        for part, item in own:
            item = _signed_by(ws, item)
            if _add_own(draft.note, part, item):
                events.append(tx.record(draft, "add", item.id, describe("add", item.replace(section=part))))
        if own:
            update()
        tx.commit()
    return draft.note, any(events)


def _struck_out(ws: Workspace, draft: Draft, key: str) -> bool:
    """Whether the line was in the note, and something other than a reflection took it out."""
    count = draft.state.counts.get(key, 0)
    return (
        count > 0 and count % 2 == 0 and {REFLECT, MARKED}.isdisjoint(ws.journal.actions_behind(draft.name, key, count))
    )


def write_file(
    file: OutFile, evidence: list[Evidence], own: Sequence[tuple[str, Item]] = (), *, dry_run: bool = False
) -> tuple[Note, bool]:
    """Update the Reflection in a file that is no managed note. The rest of the file stays as it is."""
    text, encoding = decode_note(file.path, file.before) if file.before else (f"{OUT_MARK}\n", "")
    note = Note(text)
    update_section(note, evidence)
    if [part for part, item in own if _add_own(note, part, item)]:
        update_section(note, evidence)
    data = encode(note.render(), encoding)
    file.write(data, dry_run=dry_run)
    return note, data != file.before
