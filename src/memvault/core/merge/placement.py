"""Bringing a note's text in line with its counts, without moving what is already there."""

from __future__ import annotations

from memvault.core.markdown.blocks import BLANK, HEADING, ITEM, PROPERTY, PROSE, Block
from memvault.core.markdown.frontmatter import parse_property
from memvault.core.markdown.items import BULLET, parse_item, split_block_id, stands_alone
from memvault.core.markdown.note import Note
from memvault.core.merge.keys import Entry, is_table_rule


def rearrange(note: Note, keyed: dict[str, Block], gone: set[str], missing: dict[str, Entry]) -> None:
    """Insert the missing entries, then take out the blocks that are gone. Those still serve as anchors."""
    placer = _Placer(note, keyed, gone)
    for key, entry in missing.items():
        placer.place(key, entry)
    kept = [block for block in note.blocks if block.key not in gone or block.kind == HEADING]
    inhabited = {block.place for block in kept if block.kind not in (HEADING, BLANK)}
    # A heading stays while something stands under it; else that would fall into the section above.
    dropped = [b for b in note.blocks if b.key in gone and (b.kind != HEADING or b.place not in inhabited)]
    drop(note, dropped)
    _part_tables(note, missing)


class _Placer:
    """Inserts each entry where its writer had it: at an item's older version, or after the line that it followed."""

    def __init__(self, note: Note, keyed: dict[str, Block], gone: set[str]) -> None:
        self.note = note
        self.gone = gone
        self.placed = dict(keyed)
        self.old_versions = {block.item.id: block for key, block in keyed.items() if key in gone and block.kind == ITEM}
        self.old_values = {property_name(block.text): block for block in note.of_kind(PROPERTY) if block.key in gone}
        self.ends: dict[str, Block] = {}  # Kept, so that rebuilding a long section does not scan it for each item.

    def place(self, key: str, entry: Entry) -> None:
        if entry.kind == HEADING:
            self._end(entry.place)
            return
        anchor = self._anchor(entry)
        block = self.placed[key] = self.note.insert_after(anchor, _fit(entry, anchor), entry.kind, entry.place)
        block.key = key
        if self.ends.get(entry.place) is anchor or not anchor.raw:
            self.ends[entry.place] = block

    def _end(self, place: str) -> Block:
        if place not in self.ends:
            self.ends[place] = self.note.last_of(place)
        return self.ends[place]

    def _anchor(self, entry: Entry) -> Block:
        if entry.kind == ITEM and self.old_versions:
            earlier = self.old_versions.get(parse_item(entry.text.lstrip("\n")).id)
            if earlier and earlier.place == entry.place:
                return earlier
        if entry.kind == PROPERTY and (earlier := self.old_values.get(property_name(entry.text))):
            return earlier
        before = self.placed.get(entry.after) if entry.after else self.note.heading(entry.place)
        if before is None or before.place != entry.place or before is self.ends.get(entry.place):
            return self._end(entry.place)
        blocks = self.note.blocks
        at = blocks.index(before)
        following = next((blocks[n] for n in range(at + 1, len(blocks)) if blocks[n].kind != BLANK), None)
        if following and following.key in self.gone and following.place == entry.place:
            return following  # An edit of a line that has no id.
        if entry.kind == PROPERTY:  # A patch to `updated` shows a text merge only if it finds the lines around it.
            return before
        if entry.kind != PROSE:  # A nested item stays under its parent. Any other goes to the end.
            return before if entry.text.startswith((" ", "\t")) else self._end(entry.place)
        # A new paragraph does not split the paragraph or table that the other side has made longer.
        while entry.text[0] == "\n" and at + 1 < len(blocks) and blocks[at].kind == blocks[at + 1].kind == PROSE:
            at += 1
        return blocks[at]


def _part_tables(note: Note, inserted: dict[str, Entry]) -> None:
    """Put a blank line where one side's table now touches the other side's text, or it would stop being one."""
    blocks = note.blocks
    for at in range(len(blocks) - 2, -1, -1):
        first, second = blocks[at : at + 2]
        if first.kind == second.kind == PROSE and (first.key in inserted) != (second.key in inserted):
            opens = at + 2 < len(blocks) and is_table_rule(blocks[at + 2].raw)
            if opens or (first.raw.startswith("|") and not second.raw.startswith("|")):
                blocks.insert(at + 1, Block(BLANK, note.newline, first.place))


def _fit(entry: Entry, anchor: Block) -> str:
    """The entry's text, unindented if it would otherwise read as more lines of the item before it."""
    content = entry.text.lstrip()
    if anchor.kind != ITEM or not entry.text.lstrip("\n").startswith((" ", "\t")):
        return entry.text
    bullet = BULLET.match(content) if entry.kind == ITEM else None
    return entry.text if bullet and stands_alone(content[bullet.end() :].partition("\n")[0]) else content


def drop(note: Note, blocks: list[Block]) -> None:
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
    drop(note, doubles)


def property_name(text: str) -> str:
    found = parse_property(text)
    return found.name if found else ""


def rival_properties(texts: dict[str, str]) -> list[list[str]]:
    """Groups of keys that give one property different values."""
    by_name: dict[str, list[str]] = {}
    for key, text in texts.items():
        if name := property_name(text):
            by_name.setdefault(name, []).append(key)
    return [keys for keys in by_name.values() if len(keys) > 1]
