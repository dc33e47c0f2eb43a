"""Keys: the identity of each item, property, line of prose and extra heading in a note."""

from __future__ import annotations

from memvault.core.markdown.blocks import BLANK, FRONTMATTER, HEADING, ITEM, PROPERTY, PROSE, Block
from memvault.core.markdown.items import BULLET
from memvault.core.markdown.note import Note
from memvault.core.markdown.sections import section_name
from memvault.core.text.digests import digest
from memvault.core.text.names import HAND
from memvault.records import Record

# Changes on every write, so it is merged by taking the latest and has no key.
UPDATED = "updated"
# The properties that a merge never leaves a session without.
REQUIRED = ("session", "topic", "status", "agent")


class Entry(Record):
    """What it takes to put a block back into a note."""

    text: str  # Starts with a newline if the block opens a paragraph.
    place: str
    kind: str
    after: str = ""  # The key of the block before it, in the same place.

    @property
    def fits_a_note(self) -> bool:
        if self.kind == PROPERTY or self.place == FRONTMATTER:
            return self.kind == PROPERTY and self.place == FRONTMATTER
        known, extra, heading = self.place.partition("\n")
        if (known and section_name(known) != known) or (extra and not heading.startswith("#")):
            return False
        return (
            bool(BULLET.match(self.text.lstrip().partition("\n")[0]))
            if self.kind == ITEM
            else (self.kind == PROSE or (self.kind == HEADING and bool(extra)))
        )


def assign_keys(note: Note) -> dict[str, Block]:
    """Set each block's key. Returns the first block of each key, in the note's order."""
    keyed: dict[str, Block] = {}
    repeats: dict[str, int] = {}
    for at, block in enumerate(note.blocks):
        kind = block.kind
        if kind == ITEM:
            content = block.raw.strip()
            if not content.startswith("- "):
                bullet = BULLET.match(content)
                content = "- " + content[bullet.end() if bullet else 1 :]
            if content[-13:-6] == f" ^{HAND}-":  # So a typed line ticked by hand and by a command is one item.
                content = content[:-13]
        elif kind == PROSE or (kind == PROPERTY and not is_updated(block.raw)):
            content = block.raw
        elif kind == HEADING and "\n" in block.place:
            content = ""
        else:
            continue
        name = _name(block.place, content)
        if kind == PROSE:
            if "\n" in block.text:  # In code, indentation has a meaning.
                name = "\n".join([block.place, *(line.rstrip() for line in block.text.strip().split("\n"))])
            elif at and is_table_rule(content):  # Each table has its own, however alike they look.
                name = f"{name}\n{note.blocks[at - 1].key}"
            # Unlike an item, a repeated line of prose means something each time.
            seen = repeats[name] = repeats.get(name, -1) + 1
            name = f"{name}\n{seen}"
        block.key = digest(name, 10)
        keyed.setdefault(block.key, block)
    return keyed


def property_key(text: str) -> str:
    """The key that a property would have."""
    return digest(_name(FRONTMATTER, text), 10)


def _name(place: str, content: str) -> str:
    """Spacing and the bullet's shape are left out, so that a formatter changes no key."""
    return f"{place}\n{' '.join(content.split())}"


def is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-: \t\r\n")


def is_updated(raw: str) -> bool:
    return raw.partition(":")[0].strip("\"' ").lower() == UPDATED


def entries_of(note: Note, keys: set[str]) -> dict[str, Entry]:
    """The entries of those keys, from a note whose keys are assigned."""
    entries: dict[str, Entry] = {}
    before: Block | None = None
    spaced = False
    for block in note.blocks if keys else ():
        if block.key in keys and block.key not in entries:
            after = before.key if before and before.place == block.place else ""
            opens = spaced and (block.kind == PROSE or (block.kind == ITEM and before and before.kind == PROSE))
            entries[block.key] = Entry(f"\n{block.text}" if opens else block.text, block.place, block.kind, after)
        spaced = block.kind == BLANK
        before = before if spaced else block
    return entries


def flagged_edits(note: Note) -> dict[str, list[Block]]:
    """The ids that concurrent edits left on more than one item, with one block for each version."""
    versions: dict[str, dict[str, Block]] = {}
    blocks = [block for block in note.item_blocks() if "^" in block.item_text]
    endings = [word for block in blocks for word in block.item_text.split() if word[0] == "^"]
    for block in blocks if len(set(endings)) < len(endings) else ():  # Seldom, so that few items are parsed.
        if f"^{block.item.id}" in block.item_text:  # Two wrappings of one text are one version.
            content = " ".join(BULLET.sub("", block.item_text, count=1).split())
            versions.setdefault(block.item.id, {}).setdefault(_name(block.place, content), block)
    return {item_id: list(blocks.values()) for item_id, blocks in versions.items() if len(blocks) > 1}
