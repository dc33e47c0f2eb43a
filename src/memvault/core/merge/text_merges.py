"""Evidence that a tool has merged the text of two versions of a note, as Obsidian Sync does by default.

*Proof* is a mix of two writes that typing does not give. Only with proof may a line be taken out as a splice. A *trace*
is something that a person could leave too. It never costs a line: it only keeps a removal from counting.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, ITEM, PROPERTY, REV, RULE
from memvault.core.markdown.items import split_block_id
from memvault.core.merge import debris
from memvault.core.merge.changelog import KEPT, event_of, log_marks, logged_minutes
from memvault.core.merge.keys import REQUIRED, UPDATED
from memvault.core.merge.rev import ARCHIVED
from memvault.core.merge.splices import Material, words_of
from memvault.core.text.dates import timestamp
from memvault.core.text.patterns import pattern
from memvault.core.text.stand_ins import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.core.merge.journaled import Journaled, Write, Written
    from memvault.core.merge.reading import Reading

_TELLING = 12  # Characters. A shorter text turns up in another line by chance.
_QUARTER_HOUR = 900  # Time zones differ by a multiple of this many seconds.
_RECENT_WRITES = 10

_ID = r"\^[a-z]+-[0-9a-f]{6}$"
# Half a checkbox (`- [x`), an id alone (`^ada-c5d19f`), or a checkbox that has run into an item's words
# (`- [ ] sow - [x] the gate ^ada-c5d19f`).
_BROKEN = pattern(
    rf"^- \[[ x]?$|^(?:- \[[ x]\] +)?{_ID}|(?:^- \[[ x]\]\w|[^\s`] ?- \[[ x]\] |^- \[[ x]\] [^[]*\wx\] ).* {_ID}"
)


class Evidence:
    """What one file and the journals say about how the file came to be."""

    def __init__(self, reading: Reading, journaled: Journaled, skeleton: str, device: str) -> None:
        """`device` is empty if its version was kept as a conflict copy, and so was not patched into this file."""
        self._reading = reading
        self._note = reading.note
        self._journaled = journaled
        self._skeleton = skeleton
        self._device = device
        self._properties = [block.text for block in reading.note.of_kind(PROPERTY)]
        unlisted = (key for key in reading.keyed if key not in reading.rev and key not in journaled.counts)
        # A formatter can wrap one of our lines, so a block of several lines proves nothing.
        self._unlisted = [block for key in unlisted if "\n" not in (block := reading.keyed[key]).text]

    @cached_property
    def material(self) -> Material:
        return Material(self._reading, self._journaled, self._skeleton)

    def proves_a_merge(self) -> bool:
        if self._holds_an_unseen_write():
            return True
        # A person can damage a line of ours by accident. Until a second writer shows, it takes two such lines.
        signs = self._has_two_writers + self._has_a_spliced_rev() + self._has_spliced_frontmatter()
        return signs > 1 or (signs == 1 and self._has_a_spliced_line())

    def has_traces(self) -> bool:
        """Whether the lines that seem removed by hand may have been hit by a text merge instead.

        A fuzzy patch that loses its place gives up on the rest of the note. So one side's changes can land among the
        items, perhaps on the wrong ones, while the Change Log and `rev` stay the other side's.
        """
        reading = self._reading
        absent = reading.by_hand - reading.keyed.keys()
        if all(self._journaled.counts.get(key, 0) >= reading.counts[key] for key in absent):
            return False
        if self._is_behind() or self._repeats_a_removal() or len(self._note.of_kind(RULE)) == 1:
            return True
        if not self._has_two_writers:
            return False
        material = self.material
        spliced = (material.has_a_seam(line) or material.has_a_hash_put_in(line) for line in self._new)
        return material.lacks_a_property or _any_is_broken(self._new, self._gone) or any(spliced)

    def has_a_strange_time(self) -> bool:
        """Whether `updated` is written as a command would, but is the time of none that is known here."""
        moment, minutes = self._moment, logged_minutes(self._note)
        if moment is None or not minutes or moment - moment % 60 in minutes:
            return False
        return all(moment != timestamp(write.ts) for write in self._writes if write.change_line)

    def has_a_broken_frame(self) -> bool:
        """Whether the closing `---` has gone, or `updated` is gone or garbled. Mending those costs nobody a word."""
        rules, updated = len(self._note.of_kind(RULE)), self._note.get(UPDATED) or ""
        if debris.is_garbled_time(updated):
            return True
        watched = rules > 0 and self._reading.has_rev and self._has_two_writers
        return watched and (rules == 1 or self.material.is_undated)

    def _repeats_a_removal(self) -> bool:
        """The file lacks this device's last writes. One of them removed an item that the file's writer removed too.

        The patch then finds its line gone. It can delete one that looks like it, and leave no other sign.
        """
        reading = self._reading
        for own in (write for write in reversed(self._writes) if write.device == self._device and not self._new):
            is_ahead = any(count > reading.rev.get(key, 0) for key, count in own.counts)
            if not is_ahead and (not own.change_line or own.change_line[-4:] in reading.marks):
                break
            if own.counts and not is_ahead and not any(count % 2 for _, count in own.counts):
                entries = (self._journaled.find(key).entry for key, _ in own.counts if key != ARCHIVED)
                if all(entry and entry.kind == PROPERTY for entry in entries):
                    continue
                rivals = (write.counts for write in self._writes if write.change_line and write is not own)
                return own in self._missed or any(pair in own.counts for counts in rivals for pair in counts)
        return False

    # Proof that needs no second writer in the journals, because it shows one.

    def _holds_an_unseen_write(self) -> bool:
        """The file has a part of some write, but its `rev` is from before that write. Only a tool mixes them so."""
        reading = self._reading
        if not reading.sound:
            return len({block.text for block in self._note.of_kind(REV)}) > 1
        if not log_marks(self._note) <= reading.marks or self._has_a_mixed_time():
            return True
        if any(debris.TIME_AFTER_ID.search(line) for line in self._new):
            return True
        return any(_has_foreign_text(line, self._gone, self._unseen) for line in self._new)

    def _has_a_mixed_time(self) -> bool:
        """`updated` has the minutes and seconds of a recent write, but is not the time that this version should have.

        It comes first in a note, so of all the other side's changes it is the most likely to land, if only in part.
        """
        moment = self._moment
        if moment is None or not (self._is_behind() or moment - moment % 60 not in logged_minutes(self._note)):
            return False
        unseen = [timestamp(written.ts) for written in self._unseen if written.change_line]
        unseen += [timestamp(write.ts) for write in self._missed]
        recent = [timestamp(write.ts) for write in self._writes if write.change_line][-_RECENT_WRITES:]
        # A device whose clock is ahead leaves its time in `updated` even after its line has left the Change Log.
        if moment in recent and moment not in unseen and not self._is_behind():
            return False
        times = [*unseen, *(recent if self._has_two_writers else ())]
        return any(time is not None and (time - moment) % _QUARTER_HOUR == 0 for time in times)

    # Proof in a note that two devices write.

    def _has_a_spliced_rev(self) -> bool:
        """An agent that rewrites a note may abridge `rev`. A merge mixes two of them, and leaves little out."""
        reading, revs = self._reading, self._note.of_kind(REV)
        if reading.sound or len(revs) != 1:
            return False
        left_out = (self._journaled.counts.keys() & reading.keyed.keys()) - reading.rev.keys()
        line = revs[0].text
        return debris.is_run_on_rev(line) or (bool(debris.ONLY_TOKENS.fullmatch(line)) and len(left_out) <= 1)

    def _has_spliced_frontmatter(self) -> bool:
        names = [name for text in self._properties if (name := text.partition(":")[0]) in (*REQUIRED, UPDATED)]
        updated = self._note.get(UPDATED) or ""
        if len(names) > len(set(names)) or debris.is_spliced_time(updated):
            return True
        if debris.is_broken_off_time(updated) and not self.material.new_words(updated):
            return True
        typed = (block for block in self._note.of_kind(PROPERTY) if block.key and block.key not in self._reading.rev)
        if any(self.material.has_run_into_ours(block.text) for block in typed):
            return True
        for text in (block.text for block in self._unlisted if block.kind == PROPERTY):
            if self.material.keeps_the_end_of_a_rev(text):
                return True
            if self.material.is_malformed(text) and self.material.is_remnant(text):
                return True
            # A person does turn `Release 2` into `Release 12`, and does reword a topic from its own words.
            stray = self.material.stray_hash(text).strip()
            free = text.startswith(("topic:", "project:"))
            if stray and (not free or self._unseen or (len(stray) >= len("2ffa") and not stray.isdigit())):
                return True
        return False

    def _has_a_spliced_line(self) -> bool:
        material, keyed = self.material, self._reading.keyed
        logged = (block.text for block in self._note.of_kind(CHANGE))
        if any(not debris.LOG_LINE.fullmatch(line) and material.is_debris(line) for line in logged):
            return True
        if any(keyed[block.key] is not block and split_block_id(block.text)[1] for block in self._note.of_kind(ITEM)):
            return True
        lines = [block.text.strip() for block in self._unlisted if block.kind != PROPERTY]
        shapes: list[Callable[[str], object]] = [
            debris.unglued,
            material.is_debris,
            material.is_patched_twice,
            material.mixes_two_items,
            material.run_on_heading,
        ]
        # A slip of the keyboard can join two words, so that counts only while another write is under way.
        shapes += [material.has_a_seam] if self._unseen else []
        shapes += [material.is_reworded_from_known_words] if self._collided and self._device else []
        return any(shape(line) for line in lines for shape in shapes)

    # What both proof and traces ask.

    def _is_behind(self) -> bool:
        """No command leaves `updated` behind the last Change Log line, and a person who sets it moves it forward."""
        logged, moment = self._note.of_kind(CHANGE), self._moment
        if moment is None or not logged:
            return False
        exact = (timestamp(write.ts) for write in self._writes if write.change_line == logged[-1].text)
        return moment < (next(exact, None) or [0.0, *logged_minutes(self._note)][-1])

    @cached_property
    def _moment(self) -> float | None:
        """`updated`, if a command may have written it. A whole minute was probably typed."""
        updated = self._note.get(UPDATED) or ""
        moment = timestamp(updated) if debris.is_command_time(updated) else None
        return moment if moment and moment % 60 else None

    @cached_property
    def _writes(self) -> list[Write]:
        return self._journaled.writes()

    @cached_property
    def _has_two_writers(self) -> bool:
        """Where the other device's journal is not here, its writes still show in `rev` and in the Change Log."""
        reading = self._reading
        # A damaged `rev` can seem to list anything, so only its keys whose lines are in the file count.
        keys = reading.rev.keys() if reading.sound else reading.rev.keys() & reading.keyed.keys()
        logged = "".join(write.change_line for write in self._writes)
        return (
            len({write.device for write in self._writes}) > 1
            or any(write.received for write in self._writes)
            or not reading.marks <= {write.change_line[-4:] for write in self._writes}
            or any(event not in logged for event in debris.LOG_EVENT.findall(self._note.render()))
            or not keys <= self._journaled.counts.keys()
        )

    @cached_property
    def _missed(self) -> list[Write]:
        """The commands that would be in this file's Change Log if its `rev` had seen them."""
        marks = self._reading.marks
        logged = [event_of(block.text) for block in self._note.of_kind(CHANGE) if block.text[-4:] in marks]
        oldest = min(logged, default="") if len(marks) >= KEPT else ""
        events = ((write, event_of(write.change_line)) for write in self._writes if write.change_line[-4:] not in marks)
        return [write for write, event in events if event > oldest and event not in logged]

    @cached_property
    def _unseen(self) -> list[Written]:
        """The journaled writes that the file's `rev` lacks. Whoever edited the file did not have them on screen."""
        counts, rev = self._journaled.counts, self._reading.rev
        if not self._reading.sound:
            return []  # A `rev` that was cut or abridged lacks writes that it had seen.
        return [self._journaled.find(key) for key, count in counts.items() if count > rev.get(key, 0)]

    @cached_property
    def _collided(self) -> bool:
        """Whether the file lacks a command that changed an item, and has another device's change to that item."""
        rev = self._reading.rev
        lacked = (w for w in self._writes if w.change_line and any(n > rev.get(key, 0) for key, n in w.counts))
        twice = (key for write in lacked for key, n in write.counts if not n % 2 and rev.get(key, 0) >= n)
        entries = (self._journaled.find(key).entry for key in twice)
        return self._reading.sound and any(not entry or entry.kind == ITEM for entry in entries)

    @cached_property
    def _gone(self) -> list[str]:
        """The lines that the file's `rev` lists and that the file lacks."""
        absent = (key for key, count in self._reading.rev.items() if count % 2 and key not in self._reading.keyed)
        entries = (self._journaled.find(key).entry for key in absent if key in self._journaled.counts)
        return [entry.text.strip() for entry in entries if entry]

    @cached_property
    def _new(self) -> list[str]:
        """The single lines of the body that the file has and that its `rev` lacks."""
        keyed = self._reading.keyed
        # A line that has since been taken out may have been typed in this very file, which an editor saved again.
        keys = (key for key in keyed.keys() - self._reading.rev.keys() if self._journaled.counts.get(key, 1) % 2)
        return [block.text.strip() for key in keys if (block := keyed[key]).kind != PROPERTY and "\n" not in block.text]


def _has_foreign_text(line: str, gone: list[str], unseen: list[Written]) -> bool:
    """Words that a command wrote elsewhere, under an id; or words typed elsewhere, under another item's id."""
    if not (item_id := split_block_id(line)[1]):
        return False
    for written in unseen:
        if written.entry and written.entry.kind != PROPERTY:
            text = written.entry.text.strip()
            words = words_of(text)
            is_another = split_block_id(text)[1] != item_id
            if (
                is_another and len(words) > 2 * _TELLING
            ):  # A patch that lands on the wrong item can lose its last piece.
                words = words[: 2 * _TELLING]
            foreign = len(words) >= _TELLING and words in line and not any(words in old for old in gone)
            if foreign and (written.ts or is_another):
                return True
    return False


def _any_is_broken(lines: list[str], gone: list[str]) -> bool:
    """Whether a checkbox or a line that is gone has been cut, or has run into other words."""
    by_end: dict[str, list[str]] = {}
    cut: set[str] = set()
    for old in gone:
        if item_id := split_block_id(old)[1]:
            by_end.setdefault(old[-2:], []).append(old)
            cut.update(old[:-n] for n in range(1, len(item_id)))
    return any(
        _BROKEN.search(line) or line in cut or any(_is_rest_of(line, old) for old in by_end.get(line[-2:], ()))
        for line in lines
    )


def _is_rest_of(line: str, item: str) -> bool:
    """Whether the line has the item's end but no bullet (`he gate ^ada-03018a`), or no readable id (`- [ ] men8a`)."""
    item_id = split_block_id(item)[1]
    if split_block_id(line)[1]:
        return item.endswith(line) and words_of(item) not in line
    ends = (item_id[n:] for n in range(len(item_id) - 1))
    return line.endswith(f"^{item_id}") or any(line.endswith(e) and item.startswith(line[: -len(e)]) for e in ends)
