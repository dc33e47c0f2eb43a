"""Telling a splice from a line that a person typed.

A tool that merges text invents nothing: each line that it garbles is made of pieces of lines that were there. So a
line is a *splice* only if it can be spelled from what memvault wrote in this note. One new word makes it a person's.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, CHANGE_ID_PREFIX, ITEM, PROPERTY, PROSE, REV_PREFIX
from memvault.core.markdown.frontmatter import parse_property
from memvault.core.markdown.items import split_block_id
from memvault.core.merge import debris
from memvault.core.merge.changelog import is_whole
from memvault.core.merge.keys import REQUIRED, UPDATED, is_table_rule, is_updated, property_key
from memvault.core.merge.rev import ARCHIVED
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from memvault.core.merge.journaled import Journaled
    from memvault.core.merge.reading import Reading

LONGEST = 4000  # Characters. Spelling a longer line would cost too much, so it is left as it is.
_PIECES = 4  # A splice is made of at most this many runs of known text.
_MEAN_PIECE = 6  # They are this long on average, since any line can be spelled in shorter ones.
_SHORTEST_PIECE = 4
STATUSES = ("active", "done")
_STATUS_LINES = tuple(f"status: {status}" for status in STATUSES)
_TEXT_PROPERTIES = (*REQUIRED, "project")

# A run of letters: `before` and `c` in `before 5c23`.
_WORD = pattern(r"[^\W\d_]+")
# What stands in a checkbox: the `x` of `- [x]`.
_TICK = pattern(r"(?<=- \[)[ x](?=\])")
# The bullet and checkbox before an item's words: `- ` or `- [x] `.
_BULLET = pattern(r"^\s*- (?:\[[ x]\] )?")


def words_of(item: str) -> str:
    """An item's line without its bullet, checkbox and id."""
    return _BULLET.sub("", split_block_id(item)[0])


class Material:
    """What memvault is known to have written in one note, from the journals and from the file itself."""

    def __init__(self, reading: Reading, journaled: Journaled, skeleton: str, without: Collection[str] = ()) -> None:
        """`without` names lines that were journaled as hand edits, and are now to be judged themselves."""
        self.listed = {*reading.rev, *journaled.counts}.difference(without)
        self.headings = [line for line in skeleton.split("\n") if line]
        entries = {
            key: entry for key in journaled.counts if key not in without and (entry := journaled.find(key).entry)
        }
        texts = {key: entry.text.strip() for key, entry in entries.items()}
        standing = [block for key, block in reading.keyed.items() if key in self.listed]
        self._standing = {block.text.strip() for block in standing}
        self._lines = {*texts.values(), *self._standing}
        self._ids = {split_block_id(line)[1] for line in self._lines}
        self._properties = {entry.text for entry in entries.values() if entry.kind == PROPERTY}
        self._properties |= {block.text for block in standing if block.kind == PROPERTY}

        log_in_file = {block.text for block in reading.note.of_kind(CHANGE) if is_whole(block.text)}
        writes = journaled.writes()
        log_in_journals = {write.change_line for write in writes}
        self._times = {f"{UPDATED}: {write.ts}" for write in writes}
        self._marks = {line[-4:] for line in log_in_file | log_in_journals} | reading.marks
        # The lines that are not in the file as they were written. A cut or a splice has usually consumed them.
        self.consumed = [text for key, text in texts.items() if key not in reading.keyed]
        self.consumed += [*sorted(log_in_journals - log_in_file), *self.headings, "---", f"{UPDATED}: ", REV_PREFIX]
        self._consumed = "\n".join(self.consumed)
        # The Change Log also quotes the words of lines whose journal has not arrived.
        self._all = "\n".join([self._consumed, *sorted(self._lines | log_in_file), "^log- log:", *STATUSES])

        counts = {key: max(reading.rev.get(key, 0), journaled.counts.get(key, 0)) for key in self.listed - {ARCHIVED}}
        self._absent = {key for key, count in counts.items() if count % 2 and key not in reading.keyed}
        self._replaced = [texts[key] for key in self._absent & texts.keys()]
        # The other side wrote something that has not arrived whole. Its own journal will restore that.
        unexplained = any(line[-4:] not in reading.marks for line in log_in_file - log_in_journals)
        self._awaited = unexplained or not self._absent <= texts.keys()
        self._lacks_its_rev = not reading.sound
        # A property that every session needs has gone, and no other value has taken its place.
        gone = (texts[key].partition(":")[0] for key in texts.keys() & reading.rev.keys() if reading.rev[key] % 2)
        self.lacks_a_property = any(name in REQUIRED and not reading.note.property_block(name) for name in gone)
        self.is_undated = bool(log_in_file) and not reading.note.get(UPDATED)

    def new_words(self, line: str) -> list[str]:
        """The words that memvault never wrote here. A hash that is stuck to either end of one is left out."""
        return [word for word in _WORD.findall(line) if word.strip("abcdefTZ") not in self._all]

    def stands_elsewhere(self, line: str) -> bool:
        """Whether the file has this very line in its right place too."""
        return line in self._standing

    def is_debris(self, line: str) -> bool:
        """Whether the line holds a stray piece of `rev`, the Change Log or `updated`, and no word of a person's."""
        if len(line) > LONGEST:
            return False
        ends_a_rev = self._lacks_its_rev and line.endswith("-->") and "<!--" not in line
        ends_a_log_id = any(piece in self._all for piece in debris.LOG_ID_END.findall(line))
        if not (ends_a_rev or ends_a_log_id or debris.has_a_piece(line)):
            return False
        new = self.new_words(line)  # Where two pieces meet, they can make one.
        return not new or (len(new) == 1 and len(_pieces(new[0], self._all)) <= 2)

    def is_splice(self, text: str, kind: str) -> bool:
        """Whether a text merge can have made this block, which no `rev` or journal lists."""
        if len(text) > LONGEST or text.startswith(("```", "~~~")):
            return False
        if kind == PROPERTY:
            return self._is_spliced_property(text)
        if text in {*self._properties, *_STATUS_LINES, "---"} or self.is_debris(text) or debris.is_writers_name(text):
            return True
        if text in self._lines:  # It was doubled, or it fell under the wrong heading.
            return len(text) > 2 * _MEAN_PIECE and not is_table_rule(text)
        if kind == ITEM and _TICK.sub(" ", text) in self._lines:
            return self._is_a_stray_tick(split_block_id(text)[1])
        if debris.ID_PIECE.search(text):
            return self._is_spliced_item(text)
        # People repeat old words too, but they do not join two of them in the middle.
        pieces = _pieces(text, self._consumed)
        return len(pieces) == 1 or (bool(self._absent) and _are_few(pieces) and self._joins_words(text))

    def _is_a_stray_tick(self, item_id: str) -> bool:
        """A tick is so small a change that it can land on the wrong line, or on another version of its own item."""
        ticked = [line for line in self._lines if "[x]" in line[:8]]
        return self._awaited or any(line not in self._standing or line.endswith(f"^{item_id}") for line in ticked)

    def _is_spliced_item(self, text: str) -> bool:
        rest, item_id = split_block_id(text)
        if item_id and item_id not in self._ids and debris.is_item_id(item_id) and words_of(text) in self._all:
            return False  # This is the other side's new item, and only its token in `rev` was lost.
        # The id of an awaited line is not known here, but its words are.
        pieces = _pieces(rest if self._awaited else text, self._all)
        return _are_few(pieces) or self.is_patched_twice(text)

    def _is_spliced_property(self, text: str) -> bool:
        name, _, value = text.partition(": ")
        if text in self._properties or (text.startswith("status:") and text.partition(":")[2].strip() in STATUSES):
            return False
        if self.has_run_into_ours(text):
            return True
        if value and not name.endswith((*_TEXT_PROPERTIES, UPDATED)):
            # It is a property of the person's own, unless it is what is left of one that has gone.
            return self.is_malformed(text) and self.is_remnant(text)
        return bool(self.stray_hash(text)) or self.is_remnant(text)

    # Some splices have a shape that gives a merge away by itself.

    def stray_hash(self, text: str) -> str:
        """The characters of a hash that stand in a property that the file should have: the `4` of `status: 4done`."""
        return next((stray for _, stray in self._without_a_hash(text)), "")

    def _without_a_hash(self, text: str) -> Iterator[tuple[str, str]]:
        if text.partition(":")[0] in _TEXT_PROPERTIES and len(text) <= LONGEST:
            for start, end in debris.hash_runs(text):
                rest = text[:start] + text[end:]
                if property_key(rest) in self._absent or rest.removeprefix("status: ") in STATUSES:
                    yield rest, text[start:end]

    def keeps_the_end_of_a_rev(self, text: str) -> bool:
        """Whether a property has the last characters of an old `rev` just where its new value parts from its old one.

        A long patch replaces everything from the first changed character to the end of `rev`. If the other side has
        changed that stretch too, the tool deletes a little too little of it. What is left can also be of a property.
        """
        name = text.partition(":")[0]
        # The new value's journal may not be here yet, but `rev` has its key.
        values = [line for line in self._properties - {text} if line.partition(":")[0] == name]
        values += [rest for rest, _ in self._without_a_hash(text)]
        others = (self._properties | self._times).difference(values, [text])
        leftovers = self._marks | {line.partition(": ")[2] for line in others}
        extras = (_put_in(text, new, _shared_start(new, old)) for new in values for old in values if old != new)
        return name in _TEXT_PROPERTIES and any(
            all(any(part in known for known in leftovers) for part in extra.split(".")) for extra in extras if extra
        )

    def is_malformed(self, text: str) -> bool:
        """Whether a line of the frontmatter is no property, or leaves the session without a value that it needs."""
        found = parse_property(text)
        if not found:
            return not text.startswith("#")
        values = [old.text for old in map(parse_property, self._properties) if old and old.name == found.name]
        if found.name == "status":
            return bool(values) and found.text not in STATUSES
        if found.name in ("session", "agent"):  # No command changes these.
            return bool(values) and found.text not in values
        if found.name == "topic" and values and found.text in (None, *STATUSES):
            return True
        if self.lacks_a_property and found.name in _TEXT_PROPERTIES:
            return True
        return not values and (self.lacks_a_property or (self.is_undated and found.name not in _TEXT_PROPERTIES))

    def is_remnant(self, text: str) -> bool:
        """Whether a line of the frontmatter is what a patch leaves of known ones: `sessstatus: done`, `agent:55Z`.

        That is the start of one and the end of one, with at most a piece of a hash or a time between them.
        """
        if text in self._properties or text in _STATUS_LINES or is_updated(text) or len(text) > LONGEST:
            return False
        known = [*self._properties, *_STATUS_LINES, f"{UPDATED}: ", *self._times]
        if debris.is_filler(_between(text, known)):
            return True
        material = "\n".join([*sorted(self._properties), *sorted(self._marks), *STATUSES, f"{UPDATED}: "])
        pieces = _pieces(text.replace(".", "").lstrip(debris.HASH_CHARACTERS), material)
        # A short value, such as `todo`, can be spelled from three pieces by chance.
        return len(pieces) <= 3 and not text.startswith(("status: ", "agent: "))

    def has_run_into_ours(self, text: str) -> bool:
        """Whether a block of the frontmatter runs into a time (`age16:16Z`), into `rev` or into the Change Log."""
        if f" ^{CHANGE_ID_PREFIX}" in text or self.is_debris(text):
            return True
        return debris.ends_in_part_of_a_time(text) and not self.new_words(text)

    def is_patched_twice(self, text: str) -> bool:
        """Whether an item is a known one with a stretch of known words put in, or with a hash stuck to one end."""
        for line, at, extra in _insertions(text, self._lines) if debris.ID_PIECE.search(text) else ():
            stutters = len(extra) >= _MEAN_PIECE and extra[:_MEAN_PIECE] in line and extra[-_MEAN_PIECE:] in line
            if stutters or (at in (0, len(line)) and debris.is_hash(extra)):
                return True
        return False

    def run_on_heading(self, text: str) -> str:
        """The heading that has run into a piece of another line, as in `## Todos5426f7`. `## Goals` has not."""
        for heading in self.headings:
            rest = text.removeprefix(heading)
            if rest == text or len(rest) < 2 or rest[0] == " ":
                continue
            if any(line.endswith(rest) for line in (*self._lines, *_STATUS_LINES)) or self.is_splice(rest, PROSE):
                return heading
        return ""

    def mixes_two_items(self, text: str) -> bool:
        """Whether a splice has the ids of two items, or all the words of another version that is in the file too."""
        item_id = split_block_id(text)[1]
        rivals = (words_of(line) for line in self._standing if item_id and split_block_id(line)[1] == item_id)
        return (text.count(" ^") > 1 or any(words in text for words in rivals)) and self.is_splice(text, ITEM)

    def has_a_seam(self, text: str) -> bool:
        """Whether an item is a splice whose pieces meet in the middle of a word. A new spelling is not."""
        if not (debris.ID_PIECE.search(text) and self._joins_words(text) and self.is_splice(text, ITEM)):
            return False
        return all(len(_between(text, [line])) >= _SHORTEST_PIECE for line in self._replaced)

    def has_a_hash_put_in(self, text: str) -> bool:
        """Whether a line is one that has gone, with a piece of a hash stuck to a word: `- [ ] e5mend the gate`."""
        ends_alike = (line for line in self._replaced if line[-6:] == text[-6:])
        return any(debris.is_plainly_a_hash(extra) for _, _, extra in _insertions(text, ends_alike))

    def is_reworded_from_known_words(self, text: str) -> bool:
        """Whether an item is a splice, and differs from each known line by more than a tick."""
        if not debris.ID_PIECE.search(text) or not self._lines.isdisjoint(_TICK.sub(tick, text) for tick in " x"):
            return False
        return self.is_splice(text, ITEM)

    def _joins_words(self, text: str) -> bool:
        return any(word not in self._all for word in _WORD.findall(text))


def _insertions(text: str, lines: Iterable[str]) -> Iterator[tuple[str, int, str]]:
    """Each of the lines that gives `text` if something is put in at one place, with that place and that something."""
    for line in lines:
        start = _shared_start(line, text)
        if extra := _put_in(text, line, start):
            yield line, start, extra


def _put_in(text: str, line: str, at: int) -> str:
    """What gives `text` if it is put into the line at that place. Empty if nothing does."""
    end = at + len(text) - len(line)
    return text[at:end] if end > at and text[:at] == line[:at] and text[end:] == line[at:] else ""


def _between(text: str, lines: list[str]) -> str:
    """What is left of the text without the longest start and the longest end that it shares with any of the lines."""
    start = max(_shared_start(text, line) for line in lines)
    end = max(_shared_start(text[::-1], line[::-1]) for line in lines)
    return text[start : len(text) - end]


def _shared_start(first: str, second: str) -> int:
    differing = (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(first), len(second)))


def _are_few(pieces: list[str]) -> bool:
    """A short piece between two others is more likely a word or a digit that someone typed."""
    long_enough = all(len(piece) >= _SHORTEST_PIECE for piece in pieces[1:-1])
    return long_enough and len(pieces) <= min(_PIECES, sum(map(len, pieces)) // _MEAN_PIECE)


def _pieces(text: str, material: str) -> list[str]:
    """The fewest runs of `material` that spell `text`. If few runs cannot, the list is longer than any limit here."""
    pieces: list[str] = []
    while text and len(pieces) <= _PIECES:
        # Taking the longest run each time gives the fewest, since any part of a run is a run too.
        low, high = 0, len(text)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if text[:middle] in material else (low, middle - 1)
        if not low:  # A character that memvault never wrote here.
            return [""] * (_PIECES + 1)
        pieces.append(text[:low])
        text = text[low:]
    return pieces
