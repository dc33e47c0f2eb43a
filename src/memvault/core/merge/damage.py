"""Mending a note that was cut short, or whose lines were spliced by a tool that merges text.

Only a file whose `rev` is missing or shows a merge comes here. A line is taken out only if no `rev` or journal lists
it and it is made of what memvault wrote; the merge then restores the lines that it came from.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, HEADING, ITEM, PROPERTY, REV, REV_PREFIX, RULE, Block, split_lines
from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import is_whole, logged_changes
from memvault.core.merge.keys import UPDATED, is_table_rule, is_updated
from memvault.core.merge.reading import SEAM, Reading
from memvault.core.merge.rev import ARCHIVED
from memvault.core.text.dates import timestamp, utc_iso
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.merge.reconcile import Journaled

_PIECES = 4  # A splice is made of at most this many runs of known text,
_MEAN_PIECE = 6  # which are this long on average. Any line can be spelled in shorter ones.
_LONGEST_SPLICE = 4000

_REV_DEBRIS = pattern(r"\b(?:[0-9a-f]{10}(?:=[\d.a-f]+)?|log:[0-9a-f.]+) -->\s*$|(?<![\\`])<!-- rev [0-9a-f]{4}: ")
_LOG_DEBRIS = pattern(r"\^log-[0-9a-f]{8}|\dZ · .*(?:\dZ · |[0-9a-f]{5}-[0-9a-f]{4}$)|^- [-\d]+ [:\d]+Z · [^·]*$")
_CUT_LOG_LINE = pattern(r"- [-\d :]*(?:Z(?: ·?| · .*)?)?")
_ITEM_ID = pattern(r"\^[\w-]*-[0-9a-f]{3}|[a-z]-[0-9a-f]{6}\b")
_TICK = pattern(r"(?<=- \[)[ x](?=\])")


def mend(reading: Reading, journaled: Journaled, skeleton: str) -> Reading:
    """The reading of the mended text. Its `spliced` lists the lines that were taken out."""
    unlisted = (block for key, block in reading.keyed.items() if key in reading.by_hand and key not in journaled.counts)
    merged = reading.has_rev or any("\n" not in block.text and _REV_DEBRIS.search(block.text) for block in unlisted)
    mender = _Mender(reading, journaled, skeleton)
    text = mender.without_splices() if merged else mender.without_cut_end()
    if text is None:
        return reading
    mended = Reading(_with_frame(text, "" if merged else skeleton), trusted=False)
    mended.merged, mended.spliced = True, mender.spliced
    if merged:
        _mend_updated(mended.note)
    return mended


class _Mender:
    def __init__(self, reading: Reading, journaled: Journaled, skeleton: str) -> None:
        self.note = reading.note
        self.listed = {*reading.rev, *journaled.counts}
        self.headings = [line for line in skeleton.split("\n") if line]
        self.spliced: list[str] = []
        written = {key: journaled.find(key) for key in journaled.counts}
        texts = {key: found.entry.text.strip() for key, found in written.items() if found.entry}
        self.known = set(texts.values())
        # A splice is made of lines that are no longer in the file as they were.
        gone = [text for key, text in texts.items() if key not in reading.keyed]
        logged = {found.change_line for found in written.values()} - {block.text for block in self.note.blocks}
        self.wholes = [*gone, *sorted(logged), *self.headings, "---", f"{UPDATED}: ", REV_PREFIX]
        self.material = "\n".join(self.wholes)
        counts = {key: max(reading.rev.get(key, 0), journaled.counts.get(key, 0)) for key in self.listed - {ARCHIVED}}
        absent = [key for key, count in counts.items() if count % 2 and key not in reading.keyed]
        # The other side wrote a line that has not arrived whole. Its own journal will restore it.
        self.awaited = any(key not in texts for key in absent)
        self.damaged = bool(absent)  # With nothing missing, a line that repeats old words was typed.
        self.tick_astray = self.awaited or any("[x]" in texts[key][:8] for key in absent)

    def without_cut_end(self) -> str | None:
        """The text before the block in which a copy was cut short, or None if nothing shows that it was."""
        blocks, end = self.note.blocks, len(self.note.blocks)
        # What is left of a code fence is read line by line, so the cut block may have begun many lines up.
        tail = ""
        for at in range(len(blocks) - 1, -1, -1):
            tail = blocks[at].raw + tail
            if blocks[at].key in self.listed or len(tail) > _LONGEST_SPLICE:
                break
            if self._is_cut(tail.replace("\r\n", "\n").lstrip(" \t")):
                end = at
        text = "".join(block.raw for block in blocks[:end])
        if not text.strip("-\r\n"):
            return ""
        unclosed = len(self.note.of_kind(RULE)) == 1 and not self.note.of_kind(HEADING)
        return text if end < len(blocks) or unclosed else None

    def _is_cut(self, tail: str) -> bool:
        if tail.startswith(f"{UPDATED}:"):
            return "\n" not in tail
        if _CUT_LOG_LINE.fullmatch(tail) and self.note.blocks[-1].place == "changelog":
            return not is_whole(tail)
        return bool(tail.strip()) and any(whole.startswith(tail) and whole != tail for whole in self.wholes)

    def without_splices(self) -> str:
        lines = (line for block in self.note.blocks for line in self._parted(block))
        parted = Reading("".join(lines))
        return "".join(
            line
            for block in parted.note.blocks
            if block.kind != ITEM or parted.keyed[block.key] is block
            for line in ([block.raw] if self._is_sound(block) else self._typed_lines(block))
        )

    def _parted(self, block: Block) -> list[str]:
        """A heading with text stuck to it takes its whole section out of place, so it is freed first."""
        if block.kind == HEADING and block.key and block.key not in self.listed:
            for heading in self.headings:
                rest = block.raw.removeprefix(heading)
                if rest != block.raw and self._is_splice(rest.strip()):
                    return [heading + self.note.newline, rest]
        return [block.raw]

    def _is_sound(self, block: Block) -> bool:
        if block.kind == CHANGE:
            return is_whole(block.text)
        if block.kind == PROPERTY and is_updated(block.raw):
            return "\n" not in block.text
        return block.kind == REV or not block.key or block.key in self.listed

    def _typed_lines(self, block: Block) -> list[str]:
        if block.kind == CHANGE:
            return []
        if block.kind == PROPERTY and is_updated(block.raw):
            return split_lines(block.raw)[:1]
        text = block.text.strip()
        if block.kind == ITEM and text not in self.known and _TICK.sub(" ", text) in self.known:
            splice = self.tick_astray  # A tick is so small a change that it can land on the wrong line.
        else:
            splice = not text.startswith(("```", "~~~")) and self._is_splice(text)
        if splice and not _REV_DEBRIS.search(text):
            self.spliced.append(block.text)
        return [] if splice else [block.raw]

    def _is_splice(self, text: str) -> bool:
        if "\n" not in text and (_REV_DEBRIS.search(text) or _LOG_DEBRIS.search(text)):
            return True
        if _ITEM_ID.search(text) and (self.awaited or SEAM.search(text)):
            return True
        if text in self.known and len(text) > 2 * _MEAN_PIECE and not is_table_rule(text):
            return True  # Doubled, or under the wrong heading.
        allowed = max(1, min(_PIECES, len(text) // _MEAN_PIECE))
        return self.damaged and len(text) <= _LONGEST_SPLICE and _pieces(text, self.material) <= allowed


def _pieces(text: str, material: str) -> int:
    """How few runs of `material` spell `text`, counting no further than one too many."""
    pieces = 0
    while text and pieces <= _PIECES:
        low, high = 0, len(text)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if text[:middle] in material else (low, middle - 1)
        text, pieces = text[low:], pieces + 1
    return pieces


def _with_frame(text: str, skeleton: str) -> str:
    """The text with its frontmatter closed, and with the skeleton's headings."""
    note = Note(text)
    if len(rules := note.of_kind(RULE)) == 1:
        note.insert_after(note.last_of(rules[0].place), "---", RULE, rules[0].place)
    for heading in Note(skeleton).of_kind(HEADING):
        note.last_of(heading.place)
    return note.render()


def _mend_updated(note: Note) -> None:
    """Two times spliced give a third. The Change Log has the real ones, to the minute."""
    minutes = [moment for logged in logged_changes(note) if (moment := timestamp(logged.when)) is not None]
    own = timestamp(note.get(UPDATED))
    if minutes and (own is None or own - own % 60 not in minutes):
        note.set_property(UPDATED, utc_iso(max(minutes)), bare=True)
