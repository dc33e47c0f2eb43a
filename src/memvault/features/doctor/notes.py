"""Faults inside notes: frontmatter, links, leftover merge markers and secrets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memvault.core.markdown.blocks import PROPERTY, PROSE, RULE
from memvault.core.markdown.frontmatter import parse_property
from memvault.core.markdown.nested import yaml_fault
from memvault.core.markdown.wikilinks import LinkTargets, links_in
from memvault.core.merge.copies import certain_original
from memvault.core.policy.gate import scan
from memvault.core.store import layout
from memvault.core.store.settings import guard_sides
from memvault.core.store.summaries import frontmatter_faults, summarize
from memvault.core.text.digests import digest
from memvault.core.text.names import nfc
from memvault.errors import MemvaultError
from memvault.features.doctor import schemas
from memvault.records import Finding

if TYPE_CHECKING:
    from memvault.core.markdown.note import Note
    from memvault.core.store.walk import Listing
    from memvault.core.store.workspace import Workspace
    from memvault.features.doctor.schemas import Fault

MAX_BROKEN_LINKS = 10_000
_NOTES_AT_ONCE = 500


def check_notes(ws: Workspace, listing: Listing) -> list[Finding]:
    # The result for a note also depends on the policy and on which libraries are installed.
    basis = digest(f"{schemas.available()}{_policy_text(ws)}", 8)
    renames = {f"{basis} {ws.journal.renames().all}": "0"}
    rows, broken = ws.catalog.memoized("doctor", listing.files | renames, lambda: _faults(ws, listing, basis))
    if broken > MAX_BROKEN_LINKS:
        ws.warn(f"Only the first {MAX_BROKEN_LINKS:,} of {broken:,} broken links are listed.")
    return [*(Finding(*row) for row in rows), *ws.catalog.unreadable.values()]


def _faults(ws: Workspace, listing: Listing, basis: str) -> tuple[list[list[object]], int]:
    """The fields of each finding, and how many links are broken."""
    with_libraries = schemas.available()
    notes = {
        path: signature
        for path, signature in listing.files.items()
        if path.lower().endswith(".md") and ws.layout.kind_of(path) != "template"
    }

    def examine(path: str, note: Note) -> object:
        copy = certain_original(path.rpartition("/")[2])
        faults = [] if copy else [*_frontmatter(ws, path, note, with_libraries), *_markers(ws, path, note)]
        links = [] if copy else [(link.target, link.line) for link in links_in(note)]
        return [[*faults, *_secrets(ws, path, note)], links]

    targets, paths = LinkTargets(listing.files), sorted(notes)
    findings: list[Finding] = []
    broken = 0
    for start in range(0, len(paths), _NOTES_AT_ONCE):
        ws.progress("Checking notes", start, len(paths))
        part = {path: f"{basis}/{notes[path]}" for path in paths[start : start + _NOTES_AT_ONCE]}
        for path, (faults, links) in ws.catalog.derive("doctor", part, examine, complete=False).items():
            findings += [Finding(path, *fault) for fault in faults]
            for target, line in links:
                if not targets.follow(target, path) and not ws.settings.is_private(target):
                    broken += 1
                    findings += [_broken(ws, path, line, target)] if broken <= MAX_BROKEN_LINKS else []
    return [list(finding.fields().values()) for finding in findings], broken


def _policy_text(ws: Workspace) -> str:
    try:
        return repr(guard_sides(ws.root, layout.POLICY))
    except MemvaultError:
        return ""  # The policy's own check reports it.


def _broken(ws: Workspace, path: str, line: int, target: str) -> Finding:
    unseen = ", unless it is in a private folder" if ws.settings.private and "/" not in target else ""
    fix = "memvault sync" if ws.layout.kind_of(path) == "view" else "Create the note, or correct the link."
    named = f"{layout.CONTEXT}/{target}" if target.count("/") == 1 else target
    if fix != "memvault sync" and (now := ws.journal.renames().path(named)) != nfc(named):
        fix = f"Its folder is now called {layout.owner_of(now)}. Correct the link; `memvault reflect` corrects its own."
    return Finding(path, line, "broken_link", f"[[{target}]] leads to no file{unseen}.", fix)


def _frontmatter(ws: Workspace, path: str, note: Note, with_libraries: bool) -> list[Fault]:
    kind = "settings" if path == layout.SETTINGS else ws.layout.kind_of(path)
    if kind != "session" and note.blocks[:1] and note.blocks[0].kind != RULE and not note.has_frontmatter():
        return []  # Obsidian too takes it for text between two rules.
    blocks, properties = note.of_kind(PROPERTY), note.properties()
    summary = summarize(path, "session", note) if kind == "session" else None
    faults = summary.faults if summary else frontmatter_faults(note, properties)
    for block in blocks:
        found = parse_property(block.text)
        if found and properties[found.name].line != block.line:
            faults.append((block.line, "invalid_frontmatter", f"{found.name} is given twice.", "Keep one."))
        elif not found and not block.raw.lstrip().startswith("#"):
            faults.append((block.line, "invalid_frontmatter", "This line is no property.", "Write 'name: value'."))
    if not with_libraries:
        return faults
    beyond_flat = not faults and any(found.opaque for found in properties.values())
    if beyond_flat and (fault := yaml_fault("\n".join(block.text for block in blocks))):
        message = f"The frontmatter cannot be read as YAML: {fault[1]}."
        faults.append((blocks[0].line + fault[0], "invalid_frontmatter", message, "Simplify or quote the value."))
    if kind in ("session", "episode", "settings"):
        understood: dict[str, object] = {"status": summary.status, "importance": summary.importance} if summary else {}
        reported = {line for line, *_ in faults}
        faults += [fault for fault in schemas.property_faults(kind, note, understood) if fault[0] not in reported]
    return faults


def _markers(ws: Workspace, path: str, note: Note) -> list[Fault]:
    ours = ws.layout.is_managed(path) or ws.layout.kind_of(path) == "view"
    first = next((b for b in note.blocks if b.kind in (PROSE, PROPERTY) and b.raw.startswith("<<<<<<< ")), None)
    fix = "memvault sync" if ours else "Choose between the two sides by hand."
    return [(first.line, "conflict_markers", "git left conflict markers here.", fix)] if first else []


def _secrets(ws: Workspace, path: str, note: Note) -> list[Fault]:
    found = [] if path == layout.POLICY else scan(ws, note.render())
    fix = "Remove it with `memvault purge`, and change it at its source if it is a credential."
    return [(line, "secret", f"This line holds what the policy forbids: {kind}.", fix) for line, kind in found]
