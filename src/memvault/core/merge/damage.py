"""Mending a note that was cut short, or whose lines were spliced by a tool that merges text.

A line is taken out only if a text merge is proved (see `text_merges`), no `rev` or journal lists the line, and it is
made of what memvault wrote (see `splices`). The merge then restores the lines that it came from.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import BLANK, CHANGE, HEADING, ITEM, PROPERTY, PROSE, REV, RULE, Block, split_lines
from memvault.core.markdown.frontmatter import parse_property
from memvault.core.markdown.note import Note
from memvault.core.merge import debris
from memvault.core.merge.changelog import is_whole, logged_minutes
from memvault.core.merge.hindsight import mark_suspects, review
from memvault.core.merge.keys import REQUIRED, UPDATED, Entry
from memvault.core.merge.reading import Reading
from memvault.core.merge.splices import LONGEST, Material
from memvault.core.merge.text_merges import Evidence
from memvault.core.text.dates import timestamp, utc_iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.merge.journaled import Journaled


def mend(reading: Reading, journaled: Journaled, skeleton: str, device: str) -> Reading:
    """The reading of the mended text, or the same reading if all that happened to the file is typing."""
    evidence = Evidence(reading, journaled, skeleton, device)
    mended = _mended(reading, evidence, journaled, skeleton)
    mark_suspects(mended, evidence)
    review(mended, journaled, evidence.material)
    return mended


def _mended(reading: Reading, evidence: Evidence, journaled: Journaled, skeleton: str) -> Reading:
    if evidence.proves_a_merge():
        repair = _Repair(reading.note, evidence.material)
        mended = _reread(repair.text(), "")
        mended.spliced = repair.taken
        mended.doubted = reading.intact and not reading.by_hand <= reading.keyed.keys()
        _mend_frame(mended.note, journaled)
        return mended
    if reading.intact and evidence.has_traces():
        reading.doubt_removals()
    if evidence.has_a_broken_frame():
        _mend_frame(reading.note, journaled)
    if reading.intact:
        return reading
    if reading.has_rev or any(debris.is_rest_of_rev(block.text) for block in reading.note.of_kind(PROSE)):
        return _reread("".join(_without_rest_of_rev(block, reading) for block in reading.note.blocks), "")
    text = _without_cut_end(reading.note, evidence.material)
    return reading if text is None else _reread(text, skeleton)


def _without_rest_of_rev(block: Block, reading: Reading) -> str:
    """A damaged `rev` is written anew. Its wrapped tokens go with it, and words that were typed into it stay."""
    if block.kind == REV and (words := debris.words_in_rev(block.text)):
        return f"{words}{reading.note.newline}{block.raw}"
    return "" if block.key in reading.by_hand and debris.is_rest_of_rev(block.text) else block.raw


def _reread(text: str, skeleton: str) -> Reading:
    """Read the text with its frontmatter closed and the skeleton's headings in it. What it lacks proves nothing."""
    note = Note(text)
    _close_frontmatter(note)
    for heading in Note(skeleton).of_kind(HEADING):
        note.last_of(heading.place)
    reading = Reading(note.render(), trusted=False)
    reading.merged = True
    return reading


def _without_cut_end(note: Note, material: Material) -> str | None:
    """The text before the block in which a copy was cut short, or None if nothing shows that it was."""
    blocks, end = note.blocks, len(note.blocks)
    # What is left of a code fence is read line by line, so the cut block may have begun many lines up.
    tail = ""
    for at in range(len(blocks) - 1, -1, -1):
        tail = blocks[at].raw + tail
        if blocks[at].key in material.listed or len(tail) > LONGEST:
            break
        if _is_cut(tail.replace("\r\n", "\n").lstrip(" \t"), blocks[-1].place, material):
            end = at
    text = "".join(block.raw for block in blocks[:end])
    if not text.strip("-\r\n"):
        return ""
    unclosed = len(note.of_kind(RULE)) == 1 and not note.of_kind(HEADING)
    return text if end < len(blocks) or unclosed else None


def _is_cut(tail: str, place: str, material: Material) -> bool:
    if tail.startswith(f"{UPDATED}:"):
        return "\n" not in tail
    if debris.CUT_LOG_LINE.fullmatch(tail) and place == "changelog":
        return not is_whole(tail)
    return bool(tail.strip()) and any(whole.startswith(tail) and whole != tail for whole in material.consumed)


class _Repair:
    """Takes the splices out of a note whose text merge is proved."""

    def __init__(self, note: Note, material: Material) -> None:
        self._note = note
        self._material = material
        self._strays: list[str] = []  # Lines that landed in the frontmatter and may hold a person's words.
        self.taken: list[Entry] = []

    def text(self) -> str:
        # The frame is mended first, because the keys of all other lines depend on the section that they are in.
        framed = Reading("".join(line for block in self._note.blocks for line in self._framed(block)))
        note = framed.note
        kept = (line for block in note.blocks for line in self._kept(block, framed.keyed))
        note = Note("".join(kept))
        for stray in self._strays:
            note.append("", stray, PROSE)
        return _with_each_section_once(note, self._material)

    def _framed(self, block: Block) -> list[str]:
        """The block's lines, with the frontmatter cleared of splices and each heading freed of what is stuck to it."""
        if block.kind == PROPERTY and block.key not in self._material.listed:
            return self._property(block)
        if block.key and block.key not in self._material.listed and (items := debris.unglued(block.text)):
            self.taken.append(Entry(block.text, block.place, block.kind))
            return [item + self._note.newline for item in items]
        is_new_heading = block.kind == HEADING and block.key and block.key not in self._material.listed
        if is_new_heading and (heading := self._material.run_on_heading(block.text)):
            if debris.has_words(rest := block.text.removeprefix(heading)):
                self.taken.append(Entry(rest, block.place, PROSE))
            return [heading + self._note.newline]
        return [block.raw]

    def _property(self, block: Block) -> list[str]:
        """Each line that stays in the frontmatter is a property that memvault or a person could have meant."""
        first, *rest = split_lines(block.raw)
        found = parse_property(first.rstrip())
        # With the closing `---` gone, a session's own property can seem to have the todos as its list.
        opens_a_value = found and (found.value[0] in "|>" if found.value else found.name not in REQUIRED)
        if first.startswith("#") or (rest and opens_a_value):
            return [block.raw]  # A comment, or a value that is meant to have several lines.
        for line in rest:
            self._leave_frontmatter(line.strip())
        text = first.rstrip()
        if not found:
            self._leave_frontmatter(text)
        elif found.name == UPDATED:
            if debris.is_command_time(found.text or ""):
                return [first]
            self._leave_frontmatter(found.text or "")
        elif not self._material.is_splice(text, PROPERTY):
            return [first]
        else:
            self.taken.append(Entry(text, block.place, PROPERTY))
        return []

    def _leave_frontmatter(self, line: str) -> None:
        material = self._material
        if not debris.has_words(line.removeprefix(UPDATED)):
            return
        if debris.LOG_FRAME.search(line) or material.is_remnant(line) or material.is_splice(line, PROSE):
            self.taken.append(Entry(line, "", PROSE))
        else:
            self._strays.append(line)

    def _kept(self, block: Block, keyed: dict[str, Block]) -> list[str]:
        """The block's text, or nothing if it is a splice or an item's double."""
        text = block.text.strip()
        if block.kind == ITEM and keyed[block.key] is not block:
            return []
        if block.kind == REV and self._material.new_words(words := debris.words_in_rev(text)):
            self.taken.append(Entry(words, block.place, PROSE))
        if block.kind == CHANGE and is_whole(text):
            return [block.raw]
        if block.kind != CHANGE and (not block.key or block.key in self._material.listed):
            return [block.raw]
        # A line of the Change Log may quote a write whose journal has not arrived, so its words prove nothing.
        ours = block.kind == CHANGE or (block.place == "changelog" and debris.LOG_FRAME.search(text))
        if not ours and not self._material.is_splice(text, block.kind):
            return [block.raw]
        # Nobody needs a hash, a time or a repeated line back.
        repeats = not self._material.new_words(text) if ours else self._material.stands_elsewhere(text)
        if debris.has_words(text.removeprefix(UPDATED)) and not repeats:
            self.taken.append(Entry(block.text, block.place, PROSE if block.kind == CHANGE else block.kind))
        return []


def _with_each_section_once(note: Note, material: Material) -> str:
    """A merge can repeat the whole body. What stands under a repeated heading joins the first section of that name."""
    sections: dict[str, list[Block]] = {}
    current: list[Block] = sections.setdefault("", [])
    for block in note.blocks:
        if block.kind == HEADING and block.text in material.headings:
            current = sections.setdefault(block.text, [])
            if current:
                while current[-1].kind == BLANK:
                    current.pop()
                continue
        current.append(block)
    return "".join(block.raw.rstrip("\r\n") + note.newline for blocks in sections.values() for block in blocks)


def _close_frontmatter(note: Note) -> None:
    if len(rules := note.of_kind(RULE)) == 1:
        note.insert_after(note.last_of(rules[0].place), "---", RULE, rules[0].place)


def _mend_frame(note: Note, journaled: Journaled) -> None:
    """Mend what has no key. Two times spliced give a third, and the Change Log has the real ones, to the minute."""
    _close_frontmatter(note)
    minutes, updated = logged_minutes(note), note.get(UPDATED) or ""
    own = None if debris.is_garbled_time(updated) else timestamp(updated)
    if not minutes and own is None and note.of_kind(RULE):  # The Change Log has gone too.
        if logged := [write.ts for write in journaled.writes() if write.change_line]:
            note.set_property(UPDATED, logged[-1], bare=True)
    elif minutes and (own is None or own - own % 60 not in minutes):
        lines = {block.text for block in note.of_kind(CHANGE)}
        exact = [timestamp(write.ts) or 0 for write in journaled.writes() if write.change_line in lines]
        latest = max(exact) if max(exact, default=0) >= max(minutes) else max(minutes) + (own or 0) % 60
        note.set_property(UPDATED, utc_iso(latest), bare=True)
