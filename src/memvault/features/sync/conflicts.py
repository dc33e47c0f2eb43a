"""Finding the conflicts that are left for a person. Nothing here changes a file."""

from __future__ import annotations

from memvault.core.merge.copies import certain_original, is_temporary, possible_originals
from memvault.core.merge.keys import assign_keys, flagged_edits
from memvault.core.store import layout
from memvault.core.store.drafts import Draft
from memvault.core.store.settings import guard_copies
from memvault.core.store.walk import walk
from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError
from memvault.records import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.workspace import Workspace

_STAMPED = pattern(r"\d{4}-?\d\d-?\d\d|copy git |\.conflict\d|\.\.path[12]")
_SAMPLED_LINES = 64
_SHARED_LINES = 0.75


def flagged_findings(ws: Workspace) -> list[Finding]:
    flagged = {note.path: note.flagged for note in ws.catalog.summaries() if note.flagged}
    flagged |= ws.catalog.derive("flagged", ws.catalog.files("log", "shaping"), _flagged)
    return [
        Finding(
            path, line, "concurrent_edit", f"Concurrent edits left two versions of {item_id}.",
            f"See them with `memvault resolve {item_id}`, and choose with `memvault resolve {item_id} --keep N`.",
        )
        for path, edits in flagged.items()
        for item_id, line in edits
    ]  # fmt: skip


def _flagged(_: str, note: Note) -> list[tuple[str, int]]:
    assign_keys(note)
    return [(item_id, versions[0].line) for item_id, versions in flagged_edits(note).items()]


def copy_findings(ws: Workspace) -> list[Finding]:
    """Conflict copies anywhere in the vault. `sync` folds in those of managed notes before it looks."""
    swept = (layout.CONTEXT, "memory", ws.layout.user, ws.layout.work)
    others = walk(ws, skip=swept).files | ws.catalog.files("note", "episode")
    found = ws.catalog.memoized("conflict copies", others, lambda: _copies_among(ws, others))
    findings = {fields["path"]: Finding(**fields) for fields in found}
    names = [path for path in others if "/" not in path]
    for guard in (layout.SETTINGS, layout.POLICY):
        for name in guard_copies(ws.root, guard, names):
            message = f"This looks like a conflict copy of {guard}. While both are here, the stricter of them holds."
            findings[name] = Finding(
                name, 1, "conflict_copy", message, f"Keep what you want of it in {guard}, then delete it."
            )
    return list(findings.values())


def lookalike_findings(ws: Workspace) -> list[Finding]:
    """Files beside a managed note with ordinary names such as `CONTEXT 2.md`, which only their content gives away."""
    named = [path for path in ws.catalog.files("note") if not certain_original(path.rpartition("/")[2])]
    originals = {
        f"{folder}/{n}" for folder, _, name in (p.rpartition("/") for p in named) for n in possible_originals(name)
    }
    findings = {}
    for original in sorted(filter(ws.layout.is_managed, originals)):
        try:
            draft = Draft(ws, original)
        except MemvaultError:
            continue  # The note is reported as unreadable.
        for path in draft.copies.keys() & named:
            findings[path] = Finding(
                path, 1, "conflict_copy", f"A sync tool's conflict copy of {original}.", "memvault sync"
            )
        for path in draft.lookalikes:
            stem = original.rpartition("/")[2].removesuffix(".md")
            findings[path] = Finding(
                path,
                1,
                "possible_copy",
                f"This began as a copy of {original}. It may be your own note or a conflict copy, so it is left alone.",
                "If it is yours, delete its last line, `<!-- rev … -->`. "
                f"To merge it, rename it to '{stem} (conflicted copy).md' and run `memvault sync`.",
            )
    return list(findings.values())


def _copies_among(ws: Workspace, others: dict[str, str]) -> list[Finding]:
    findings = []
    suspects: dict[str, str] = {}
    for path in others:
        folder, slash, name = path.rpartition("/")
        if is_temporary(name):
            continue
        if source := certain_original(name):
            original = f"{folder}{slash}{source}"
            # "Essay (conflict of interest).md", with no Essay.md beside it, is only a title.
            if ws.exists(original) or _STAMPED.search(name, len(source.rpartition(".")[0])):
                findings.append(_finding(ws, path, original, "This is a conflict copy of"))
        elif name.endswith(".md") and not name.endswith(" 1.md"):  # That is Obsidian's "Make a copy".
            candidates = (f"{folder}{slash}{shorter}" for shorter in possible_originals(name))
            if original := next((candidate for candidate in candidates if candidate in others), ""):
                suspects[path] = original
    lines = ws.catalog.derive("lines", {path: others[path] for pair in suspects.items() for path in pair}, _sample)
    return findings + [
        _finding(ws, path, original, "By its name and its lines, this looks like a conflict copy of")
        for path, original in suspects.items()
        if _alike(set(lines.get(path, ())), set(lines.get(original, ())))
    ]


def _sample(_: str, note: Note) -> list[str]:
    """Hashes of the body's lines, without the headings and properties that a template gives to many notes."""
    content = (block.text.strip() for block in note.blocks if block.kind in ("item", "prose"))
    return sorted({digest(text, 8) for text in content})[:_SAMPLED_LINES]


def _alike(ours: set[str], theirs: set[str]) -> bool:
    return len(ours & theirs) >= max(3, _SHARED_LINES * max(len(ours), len(theirs)))


def _finding(ws: Workspace, path: str, original: str, lead: str) -> Finding:
    merged = ws.layout.is_managed(original)
    fix = (
        "Run `memvault sync`, which folds it in."
        if merged
        else f"Keep what you want of it in {original}, then delete it."
    )
    return Finding(path, 1, "conflict_copy", f"{lead} {original}.", fix)
