"""`adopt`: another tool's memory becomes claims of a lasting memory. A batch, which leaves the originals alone."""

from __future__ import annotations

import difflib
import os
from typing import NamedTuple

from memvault.core.markdown.items import Item, render_item
from memvault.core.markdown.note import Note
from memvault.core.markdown.quotation import as_quotation
from memvault.core.markdown.remote_content import defuse
from memvault.core.markdown.verdicts import REPLACE, RETIRE, VERDICTS_PLACE, Verdict, read_verdict
from memvault.core.policy.gate import NOTHING_WRITTEN
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.walk import is_private_place
from memvault.core.store.workspace import MAX_NOTE_BYTES, Workspace
from memvault.core.text.digests import digest
from memvault.core.text.names import nfc, slug
from memvault.core.text.tokens import one_line, plural
from memvault.core.writing.batches import confirm
from memvault.core.writing.rules import accept_text
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused
from memvault.features.knowledge.claims import Claim
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.knowledge.repository import checkout_root, repository_at
from memvault.features.moving.exported_claims import is_export, read_back
from memvault.features.moving.json_memory import json_records, read_records
from memvault.features.moving.markdown_memory import read_markdown
from memvault.features.moving.memory_files import memory_files, read_memory_file, source_name
from memvault.features.moving.statements import Reading, Statement
from memvault.features.sessions.lasting_memories import lasting_memory
from memvault.records import Finding, Result, Step

AUTHOR = "adopt"  # No agent said these, and neither did the user.
_PLACE = "\n## Adopted"
_REWORDED = 0.6  # How alike a new statement and one that has gone must be for the new one to supersede it.
_NAMED = 5


class Adopted(Result):
    path: str  # The memory.
    adopted: list[dict[str, str]]  # An `id` for each new claim, and a `path` for each note of prose and code.
    retired: list[str]  # Claims whose statement has left its source.
    skipped: list[Finding]


class _Source(NamedTuple):
    """Two repositories can each give a `CLAUDE.md` to one memory, and neither is a new version of the other."""

    name: str
    repository: str


def adopt(ws: Workspace, named: str, *, user: bool, team: bool, project: str | None) -> Adopted:
    place = os.path.realpath(os.path.join(ws.cwd, os.path.expanduser(named)))
    if is_private_place(ws, place):
        raise Refused("private", f"{named} is in a folder that SETTINGS.md lists as private.", "Choose another path.")
    files, passed_over = memory_files(ws, place)
    with Transaction(ws) as tx:
        adoption = _Adoption(tx, lasting_memory(tx, user=user, team=team, project=project)[0])
        adoption.name_passed_over(passed_over)
        for file in files:
            try:
                adoption.take_file(file)
            except MemvaultError as error:
                if file == place or error.code == "bad_policy":
                    raise
                adoption.result.skipped.append(error.finding(source_name(file)))
        if os.path.isdir(place):
            adoption.retire_deleted(place)
        if not files and not adoption.steps:
            hint = "Name CLAUDE.md, AGENTS.md, a rules or memory folder, a folder of notes, or memory.jsonl."
            raise MemvaultError("no_memory", f"{named} holds no memory that can be adopted.", hint)
        if adoption.steps:
            confirm(ws, adoption.steps)
            tx.record(adoption.draft, "adopt", adoption.draft.name, f"adopted: {plural(len(adoption.steps), 'change')}")
            tx.commit()
    return adoption.result


class _Adoption:
    def __init__(self, tx: Transaction, draft: Draft) -> None:
        self._tx, self._ws, self.draft = tx, tx.ws, draft
        self.result = Adopted(draft.path, [], [], [])
        self.steps: list[Step] = []
        self._known = knowledge_of(tx.ws, [draft.name], recorded=True)
        self._earlier: dict[_Source, list[Claim]] = {}
        for claim in (claim for claim in self._known.items if claim.adopted):
            source = _Source(claim.source or "", (claim.adopted or "").partition(".")[2])
            self._earlier.setdefault(source, []).append(claim)
        self._ids = {item.id for item in self._known.items}
        # The statements that the memory has, standing or not, unless it was adoption that ended them.
        self._held = {_mark(claim) for claims in self._earlier.values() for claim in claims if not self._ended(claim)}

    def take_file(self, place: str) -> None:
        name = accept_text(self._ws, source_name(place), "path", 1000)
        text = read_memory_file(place, name)
        if place.lower().endswith((".json", ".jsonl", ".ndjson")) or text.lstrip().startswith('{"'):
            records = json_records(text, name)
            if is_export(records):
                items, skipped = read_back(self._ws, records, name, self.draft)
                self.result.skipped += skipped
                for place_in_note, item in items:
                    self._write(place_in_note, item)
                return
            reading = read_records(records)
            if records and not (reading.statements or reading.whole):
                hint = "For a chat's transcript, use `memvault import`."
                raise MemvaultError("unknown_format", f"{name} is JSON, but holds no entity, relation or memory.", hint)
        else:
            reading = read_markdown(text, os.path.basename(place))
        if not (reading.statements or reading.whole):
            reading.skipped.append((1, "a file that says nothing of its own"))
        source = _Source(name, self._repository_mark(os.path.dirname(place), name))
        self._take_statements(source, reading.statements)
        self._take_whole(source, reading)
        self._name_skipped(name, reading.skipped)

    def retire_deleted(self, folder: str) -> None:
        """The claims of files that were in the folder, and are no longer."""
        prefix = source_name(folder)
        repository = self._repository_mark(folder, prefix)
        prefix = "" if prefix == "." else f"{prefix}/"
        for source in self._earlier:
            inside = source.repository == repository and source.name.startswith(prefix)
            if inside and not os.path.lexists(os.path.join(folder, source.name.removeprefix(prefix))):
                self._take_statements(source, [])

    def name_passed_over(self, files: list[tuple[str, str]]) -> None:
        fix = "Adopt it by its own path if you want it."
        self.result.skipped += [Finding(source_name(file), 1, "passed_over", f"It {why}.", fix) for file, why in files]

    def _repository_mark(self, folder: str, name: str) -> str:
        """Of the repository's name, which its clones share. Empty if `name` tells the file's place by itself."""
        if name.startswith("~/") or os.path.isabs(name) or not (top := checkout_root(folder)):
            return ""
        found = repository_at(self._ws, top)
        return digest(found.name if found else os.path.basename(top), 4)

    def _take_statements(self, source: _Source, statements: list[Statement]) -> None:
        name = source.name
        present = {digest(nfc(f"{each.todo} {each.text}"), 12): each for each in statements}
        standing = (claim for claim in self._earlier.get(source, ()) if self._known.standing(claim).stands)
        gone = {claim.text: claim for claim in standing if _mark(claim) not in present}
        for mark, statement in present.items():
            if mark in self._held or not (text := self._admitted(statement.text, name, statement.line)):
                continue
            adopted = f"{mark}.{source.repository}".rstrip(".")
            item = Item(text, self._id_for(mark), tag="E", source=name, dated=statement.dated, adopted=adopted)
            if self._was_deleted(item.id):
                continue
            if before := difflib.get_close_matches(text, gone, n=1, cutoff=_REWORDED):
                item.supersedes = (old := gone.pop(before[0])).id
                self._held.discard(_mark(old))
            self._held.add(mark)
            self._write(_PLACE, item.replace(done=False if statement.todo else None))
        for claim in gone.values():
            verdict = Verdict(RETIRE, claim.id).written
            item = Item(
                f"{claim.id} no longer holds", self._id_for(verdict), why=f"no longer in {name}", verdict=verdict
            )
            self.draft.note.append(VERDICTS_PLACE, render_item(item))
            self._held.discard(_mark(claim))
            self.result.retired.append(claim.id)
            self.steps.append(Step("retire", self.draft.path, one_line(claim.text, 120)))

    def _take_whole(self, source: _Source, reading: Reading) -> None:
        """A note beside the memory, which search finds. One that a person has changed is theirs."""
        ws, name = self._ws, source.name
        stem = slug(name.rpartition("/")[2].rpartition(".")[0]) or "memory"
        path = f"{self.draft.name.rpartition('/')[0]}/{layout.ADOPTED}/{stem}-{digest(source.repository + name, 6)}.md"
        before = ws.read(path)
        parts = [self._admitted(part, name, 1, MAX_NOTE_BYTES // 4) for part in reading.whole]
        if not any(parts) and before is None:
            return
        body = defuse(as_quotation("\n\n".join(filter(None, parts)))) + "\n"
        if before is not None:
            old = Note(before.decode(errors="replace"))
            if old.get("digest") == digest(body, 12):
                return
            if old.get("digest") != digest(before.decode(errors="replace").partition("\n---\n")[2], 12):
                fix = "Rename or delete it, and adopt again, to get the source's new text."
                self.result.skipped.append(Finding(path, 1, "edited", "It has been edited, so it was left alone.", fix))
                return
        note = Note("")
        owner = {"project": layout.owner_of(self.draft.name)} if self.draft.kind == "project" else {}
        for key, value in {**owner, "adopted_from": name, "digest": digest(body, 12)}.items():
            note.set_property(key, value)
        self._tx.put(path, (note.render() + body).encode(), before=before)
        self.result.adopted.append({"path": path})
        self.steps.append(Step("write", path, f"the long prose and code of {name}"))

    def _write(self, place: str, item: Item) -> None:
        self.draft.note.append(place, render_item(item))
        if not item.verdict:
            self.result.adopted.append({"id": item.id})
            self.steps.append(Step("add", self.draft.path, one_line(item.text, 120)))
        elif (verdict := read_verdict(item.verdict)) and (claim := self._known.get(verdict.claim)):
            # A later export's ruling on a claim that an earlier one brought.
            self.result.retired += [claim.id] if verdict.kind in (RETIRE, REPLACE) else []
            self.steps.append(Step(verdict.kind, self.draft.path, one_line(claim.text, 120)))

    def _admitted(self, text: str, name: str, line: int, *limit: int) -> str:
        """What the gate refuses is left out and named, and the rest of the file still comes."""
        try:
            return accept_text(self._ws, text, "statement", *limit)
        except MemvaultError as error:
            if error.code == "bad_policy":
                raise
            message = error.message.removesuffix(NOTHING_WRITTEN)
            self.result.skipped.append(Finding(name, line, error.code, message, error.hint))
            return ""

    def _name_skipped(self, name: str, skipped: list[tuple[int, str]]) -> None:
        for what in dict.fromkeys(what for _, what in skipped):
            lines = [line for line, each in skipped if each == what]
            listed = ", ".join(map(str, lines[:_NAMED])) + ", …" * (len(lines) > _NAMED)
            message = f"Passed over {what}: {'line' if len(lines) == 1 else 'lines'} {listed}."
            self.result.skipped.append(
                Finding(name, lines[0], "not_a_statement", message, "Add it by hand if it matters.")
            )

    def _id_for(self, mark: str) -> str:
        """The same on every device, so that two which adopt one file write one line."""
        while (item_id := f"{AUTHOR}-{digest(self.draft.name + mark, 6)}") in self._ids or self._is_elsewhere(item_id):
            mark += "+"
        self._ids.add(item_id)
        return item_id

    def _is_elsewhere(self, item_id: str) -> bool:
        return any(note != self.draft.name for note in self._ws.journal.notes_holding(item_id))

    def _was_deleted(self, item_id: str) -> bool:
        """What someone took out stays out. After an `undo` of the adoption it may come again."""
        written = self._ws.journal.of_item(item_id)
        since = (e for e in self._ws.journal.latest_events(self.draft.name) if e.id > written[-1].id) if written else ()
        return bool(written) and not any(event.data.get("undone") == written[-1].id for event in since)

    def _ended(self, claim: Claim) -> bool:
        standing = self._known.standing(claim)
        return any(by and by.startswith(f"{AUTHOR}-") for by in (standing.retired_by, standing.superseded_by))


def _mark(claim: Claim) -> str:
    """The fingerprint of the statement that it was made from."""
    return (claim.adopted or "").partition(".")[0]
