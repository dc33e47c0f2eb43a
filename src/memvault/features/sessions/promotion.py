"""Promoting: filing a note in a layer of `references/`, on the user's request."""

from __future__ import annotations

import os

from memvault.core.markdown.blocks import BLANK, CHANGE, CONTINUATION, HEADING, ITEM, REV, Block
from memvault.core.markdown.escapes import quote
from memvault.core.markdown.items import render_item
from memvault.core.markdown.note import Note
from memvault.core.markdown.quotation import as_quotation
from memvault.core.markdown.remote_content import defuse
from memvault.core.markdown.wikilinks import wikilink
from memvault.core.store import files, layout
from memvault.core.store.drafts import Draft
from memvault.core.store.workspace import MAX_NOTE_BYTES, Workspace, decode_note
from memvault.core.text.encoding import encode
from memvault.core.text.names import fold, portability_fault
from memvault.core.text.tokens import one_line
from memvault.core.writing.rules import accept_text, require_writable
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused
from memvault.features.knowledge.knowledge import knowledge_of
from memvault.features.sessions.lookup import find_session
from memvault.features.sessions.typed_words import own_item
from memvault.records import Result

TOPIC_INDEX = "_index.md"


class Promoted(Result):
    path: str
    source: str
    index: str


def promote(ws: Workspace, source: str, to: str, topic: str | None, text: str | None) -> Promoted:
    """`text` is the distilled note. Without it, the source's own text is filed."""
    with Transaction(ws) as tx:
        origin, note = _read_source(ws, source)
        name = layout.owner_of(origin) if ws.layout.traits_of(origin).named_by_folder else _stem(origin)
        path = _target(ws, to, name)
        require_writable(ws, path)
        topic = one_line(accept_text(ws, topic, "topic", 200)) if topic else _topic_of(path)
        text = accept_text(ws, _content(ws, origin, note) if text is None else text, "note", MAX_NOTE_BYTES // 4)
        filed = Note(defuse(text))
        filed = filed if filed.has_frontmatter() else Note(f"---\n---\n{filed.render()}")
        if layer := _layer_of(path):
            filed.set_property("layer", layer)
        filed.set_property("topic", topic)
        filed.set_property("source", wikilink(layout.lasting_target(origin), name))
        filed.set_property("created", ws.now.date().isoformat(), bare=True)
        filed.set_property("agent", ws.agent)
        tx.put(path, f"{filed.render().rstrip()}\n".encode())
        index = _list_in_index(tx, path, topic)
        tx.event("promote", path, f"filed {origin} as {path}")
        tx.commit()
    return Promoted(path, origin, index)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def _vault_path(ws: Workspace, typed: str) -> str:
    if os.path.isabs(typed):
        return ws.relative(typed)
    return ws.layout.spelled(ws.root, typed.replace("\\", "/").removeprefix("./"))


def _read_source(ws: Workspace, source: str) -> tuple[str, Note]:
    """A note by its path in the vault, or a session by its name."""
    path = _vault_path(ws, os.path.realpath(source) if os.path.isabs(source) else source)
    for candidate in (path, f"{path}.md"):
        if candidate.lower().endswith(".md") and (text := ws.read_text(candidate)) is not None:
            managed = ws.layout.is_managed(candidate)
            return candidate, Draft(ws, candidate).note if managed else Note(text)
    if "/" in path or path.endswith(".md"):
        raise MemvaultError(
            "no_note",
            f"There is no note {source!r} in the vault.",
            "Give its path from the vault's root, or a session.",
        )
    draft = find_session(ws, source)
    return draft.path, draft.note


def _content(ws: Workspace, origin: str, note: Note) -> str:
    """A person's note as it is. Of a managed one, only what it says: no ids, empty sections or fallen claims."""
    if not ws.layout.is_managed(origin):
        text = "".join(block.raw for block in note.body())
        return as_quotation(text) if ws.layout.traits_of(origin).quotes else text
    known = knowledge_of(ws, [origin], recorded=True)
    # A ticked todo is still part of what the note says.
    left_out = {item.id for item in known.items if item.verdict or not (item.done or known.standing(item).stands)}
    parts = [f"# {quote(topic)}"] if (topic := note.get("topic")) else []
    heading = ""
    for block in note.body():
        if block.reads_as in (BLANK, CHANGE, CONTINUATION, REV) or block.section == "changelog":
            continue
        if block.kind == HEADING:
            heading = f"\n{block.text}"
        elif block.reads_as != ITEM or block.item.id not in left_out:
            parts += [heading] if heading else []
            heading = ""
            parts.append(_without_ids(block) if block.reads_as == ITEM else block.text)
    return "\n".join(parts)


def _without_ids(block: Block) -> str:
    bare = own_item(block).replace(id="", supersedes=None, cues=None, anchor=None, authorized=None)
    return render_item(bare) + block.parts[2]


def _target(ws: Workspace, to: str, name: str) -> str:
    to = _vault_path(ws, to)
    if to.endswith("/") or to == layout.REFERENCES or os.path.isdir(ws.locate(to)):
        to = f"{to.rstrip('/')}/{name}"
    path = to if to.endswith(".md") else f"{to}.md"
    ws.locate(path)
    parts = path.split("/")
    if parts[0] != layout.REFERENCES:
        raise Refused(
            "not_in_references",
            f"{to} is not in references/.",
            f"Use --to references/LAYER/NAME.md, where LAYER is one of {', '.join(layout.REFERENCE_LAYERS)}.",
        )
    if accept_text(ws, path, "path", 200) != path or parts[-1] == TOPIC_INDEX:
        raise MemvaultError("bad_name", "That name cannot be used for a note.", "Choose another.")
    for depth, part in enumerate(parts):
        fault = portability_fault(part) or ("Obsidian hides it or cannot link to it" if _unlinkable(part) else None)
        if fault:
            raise MemvaultError("bad_name", f"{part!r} cannot be used: {fault}.", "Choose a plainer name.")
        parent = os.path.join(ws.root, *parts[:depth])
        # A folder that is there may be used, though the user has a `References` beside it.
        if depth < len(parts) - 1 and os.path.isdir(os.path.join(parent, part)):
            continue
        if twin := next((other for other in files.list_names(parent) if fold(other) == fold(part)), None):
            taken = "/".join([*parts[:depth], twin])
            raise MemvaultError("exists", f"{taken} is taken, and nothing is overwritten.", "Choose another name.")
    return path


def _unlinkable(name: str) -> bool:
    return name.startswith(".") or "%%" in name or any(char in name for char in "#^[]")


def _layer_of(path: str) -> str:
    """Empty for a place of the user's own choosing in `references/`."""
    folder = path.split("/")[1]
    return folder if folder in layout.REFERENCE_LAYERS else ""


def _topic_of(path: str) -> str:
    folders = path.split("/")[2 if _layer_of(path) else 1 : -1]
    return folders[0] if folders else "General"


def _list_in_index(tx: Transaction, path: str, topic: str) -> str:
    """The index is the user's note too, so it gains one line and is otherwise left as it is."""
    layer = _layer_of(path)
    index_path = "/".join(filter(None, (layout.REFERENCES, layer, TOPIC_INDEX)))
    title = (layer or layout.REFERENCES).capitalize()
    before = tx.ws.read(index_path)
    text, encoding = decode_note(index_path, before) if before else (f"# {title} by topic\n", "")
    index = Note(text)
    wanted = Note(f"## {quote(topic)}").blocks[0].place
    place = next((block.place for block in index.of_kind(HEADING) if fold(block.place) == fold(wanted)), wanted)
    index.append(place, f"- {wikilink(path, _stem(path))}")
    tx.put(index_path, encode(index.render(), encoding), before=before)
    return index_path
