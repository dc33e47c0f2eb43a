"""Bringing a note's text in line with its counts, without moving what is already there."""

from __future__ import annotations

from memvault.markdown.blocks import BLANK, HEADING, ITEM, PROPERTY, PROSE, Block
from memvault.markdown.frontmatter import parse_property
from memvault.markdown.items import BULLET, parse_item, split_block_id, stands_alone
from memvault.markdown.note import Note
from memvault.merge.keys import Entry


def rearrange(note: Note, keyed: dict[str, Block], gone: set[str], missing: dict[str, Entry]) -> None:
    """Insert the missing entries, then take out the blocks that are gone. Those still serve as anchors."""
    placed = dict(keyed)
    old_versions = {keyed[key].item.id: keyed[key] for key in gone if keyed[key].kind == ITEM}
    for key, entry in missing.items():
        if entry.kind == HEADING:
            note.last_of(entry.place)
            continue
        anchor = _anchor(note, entry, placed, gone, old_versions)
        placed[key] = note.insert_after(anchor, _fit(entry, anchor), entry.kind, entry.place)
        placed[key].key = key
    kept = [block for block in note.blocks if block.key not in gone or block.kind == HEADING]
    inhabited = {block.place for block in kept if block.kind not in (HEADING, BLANK)}
    # A heading stays while something stands under it; else that would fall into the section above.
    _drop(
        note,
        [
            block
            for block in note.blocks
            if block.key in gone and (block.kind != HEADING or block.place not in inhabited)
        ],
    )


def _anchor(note: Note, entry: Entry, placed: dict[str, Block], gone: set[str], old: dict[str, Block]) -> Block:
    if entry.kind == ITEM and old:
        earlier = old.get(parse_item(entry.text.lstrip("\n")).id)
        if earlier and earlier.place == entry.place:
            return earlier
    before = placed.get(entry.after) if entry.after else note.heading(entry.place)
    if before is None or before.place != entry.place:
        return note.last_of(entry.place)
    following = next((b for b in note.blocks[note.blocks.index(before) + 1 :] if b.kind != BLANK), None)
    if following and following.key in gone and following.place == entry.place:
        return following  # An edit of a line that has no id.
    # Prose and nested items depend on their neighbours. Other items go to the end.
    return before if entry.kind == PROSE or entry.text.startswith((" ", "\t")) else note.last_of(entry.place)


def _fit(entry: Entry, anchor: Block) -> str:
    """The entry's text, unindented if it would otherwise read as more lines of the item before it."""
    content = entry.text.lstrip()
    if anchor.kind != ITEM or not entry.text.lstrip("\n").startswith((" ", "\t")):
        return entry.text
    bullet = BULLET.match(content) if entry.kind == ITEM else None
    return entry.text if bullet and stands_alone(content[bullet.end() :].partition("\n")[0]) else content


def _drop(note: Note, blocks: list[Block]) -> None:
    """Remove the blocks, and the blank line that each would leave doubled."""
    dropped = set(blocks)
    kept: list[Block] = []
    after_drop = False
    for block in note.blocks:
        if block not in dropped and not (after_drop and block.kind == BLANK and kept and kept[-1].kind == BLANK):
            kept.append(block)
        after_drop = block in dropped
    note.blocks = kept


def drop_doubles(note: Note) -> None:
    """Undo a text merge's doubling of a line that a command wrote, or of a section's heading."""
    seen: set[str] = set()
    doubles = []
    place = ""
    for block in note.blocks:
        if block.kind == PROPERTY or (block.kind == ITEM and split_block_id(block.text)[1]):
            name = block.key or "updated"
            if name in seen:
                doubles.append(block)
            seen.add(name)
        elif block.kind == HEADING:
            if block.place == place:
                doubles.append(block)
            place = block.place
    _drop(note, doubles)


def rival_properties(texts: dict[str, str]) -> list[list[str]]:
    """Groups of keys that give one property different values."""
    by_name: dict[str, list[str]] = {}
    for key, text in texts.items():
        if found := parse_property(text):
            by_name.setdefault(found.name, []).append(key)
    return [keys for keys in by_name.values() if len(keys) > 1]
