"""Reconciling: one pure function from a note's files and the journals to the note that loses nothing.

A note is a causal-length set. Each key has a count that only rises; odd is present, even is
removed; and merging takes the highest count. docs/merging.md has a worked example.

`reading` compares each file with its own `rev`, `damage` mends one that was cut or garbled, and
`placement` brings the text of the first file, the *base*, in line with the highest counts.
"""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, ITEM, PROPERTY, Block
from memvault.core.markdown.frontmatter import parse_property
from memvault.core.markdown.items import split_block_id
from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import is_whole, log_marks, logged_changes, merge_changes
from memvault.core.merge.journaled import Change, Journaled
from memvault.core.merge.keys import REQUIRED, UPDATED, Entry, assign_keys, entries_of, is_updated
from memvault.core.merge.reading import Reading, read_file
from memvault.core.merge.rev import ARCHIVED, Counts, raise_to, render_rev, total
from memvault.core.text.dates import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


class Reconciled:
    """A note and its counts, which agree with each other after every call to `count_changes`."""

    def __init__(self, note: Note, keyed: dict[str, Block], counts: Counts) -> None:
        self.note = note
        self.keyed = keyed
        self.counts = counts
        self.by_hand: list[Change] = []  # Not yet in the journals here, and typed into a file.
        self.received: list[Change] = []  # Not yet in the journals here, and recorded in a `rev`.
        self.put_back: list[Change] = []  # Not yet in the journals here, and restored by this reconcile.
        self.caught_up: list[Change] = []  # Removals that came by journal, where a text merge may repeat them.
        self.overruled: list[str] = []  # Property lines that lost to a concurrent value.
        self.spliced: list[Entry] = []  # Lines that a text merge had garbled.
        self.doubted = False  # Whether lines were put back because a text merge may have taken them.
        self.rev_in_note: Counts | None = None
        self.marks_in_note: set[str] = set()
        self.managed = False  # Whether a file has a `rev` or git's markers.

    @property
    def archived(self) -> bool:
        return bool(self.counts.get(ARCHIVED, 0) % 2)

    def set_archived(self, archived: bool) -> list[Change]:
        if archived == self.archived:
            return []
        self.counts[ARCHIVED] = self.counts.get(ARCHIVED, 0) + 1
        return [Change(ARCHIVED, self.counts[ARCHIVED])]

    def count_changes(self) -> list[Change]:
        """Read the note afresh, as the next reader will, and raise the count of each key that came or went."""
        self.note = Note(self.note.render())
        self.keyed = assign_keys(self.note)
        present = {key for key, count in self.counts.items() if count % 2 and key != ARCHIVED}
        changed = present.symmetric_difference(self.keyed)
        for key in changed:
            self.counts[key] = self.counts.get(key, 0) + 1
        return self.changes(changed)

    def changes(self, keys: set[str]) -> list[Change]:
        entries = entries_of(self.note, keys)
        ordered = [*sorted(keys - entries.keys()), *entries]
        return [Change(key, self.counts[key], entries.get(key)) for key in ordered]

    def render(self) -> str:
        marks = log_marks(self.note)
        if self.counts != self.rev_in_note or not marks <= self.marks_in_note:
            self.note.set_last_line(render_rev(self.counts, marks))
            self.rev_in_note, self.marks_in_note = dict(self.counts), marks
        return self.note.render()


def reconcile(
    live: str | None, archived: str | None, copies: Sequence[str], journaled: Journaled,
    skeleton: Callable[[], str] = str, *, doubtful: Sequence[str] = (), device: str = "",
    merges_text: Callable[[], bool] = bool, now: str = "",
) -> Reconciled:  # fmt: skip
    """Merge the live note, its archived twin, their conflict copies and the journals.

    `skeleton` gives the headings of a note that has to be rebuilt. A `doubtful` copy may be one
    that a person made and trimmed, so what it lacks is not taken for removed. `device` names this one.
    `merges_text` says whether the vault's sync tool is likely to patch notes, and `now` dates what is found.
    """
    # A tool that has kept this device's version as a copy has not patched it into the note.
    readings = _read_primaries(live, archived, journaled, skeleton, "" if copies else device)
    # The fullest copy first, and the same one on every device: it is the base if the note is missing.
    others = [
        reading
        for texts, trusted in ((copies, True), (doubtful, False))
        for text in sorted(texts)
        if text.strip()
        for reading in read_file(text, trusted=trusted)
    ]
    readings += sorted(others, key=lambda reading: (not reading.intact, -sum(reading.counts.values())))
    readings = readings or [Reading(skeleton())]
    base = readings[0]

    counts = dict(journaled.counts)
    for reading in readings:
        raise_to(counts, reading.counts)
    result = Reconciled(base.note, base.keyed, counts)
    result.rev_in_note, result.marks_in_note = base.rev if base.intact else None, base.marks
    result.spliced = [line for reading in readings for line in reading.spliced]
    result.doubted = any(reading.doubted for reading in readings)
    if journaled.has_a_clash and not copies and merges_text():
        from memvault.core.merge.clashes import put_back

        result.doubted |= put_back(counts, readings, journaled, skeleton(), now)
    result.managed = any(reading.has_rev or reading.side for reading in readings)
    if len(readings) > 1 or base.merged or base.doubted or base.spliced or counts != base.counts:
        gone = [key for key, block in base.keyed.items() if block.kind == ITEM and journaled.counts.get(key) == 2]
        _merge_into_base(result, readings, journaled)
        if gone and not copies and merges_text():
            result.caught_up = [Change(key, 2) for key in gone if counts[key] == 2]

    # What the journals here do not know was either typed into a file, or came in the `rev` of another device's copy.
    unjournaled = {key for key, count in counts.items() if count > journaled.counts.get(key, 0)}
    typed = {key for r in readings for key in r.by_hand if key in unjournaled and r.counts[key] == counts[key]}
    typed -= {key for r in readings for key in typed if r.rev.get(key) == counts[key]}
    raised = (key for key in unjournaled - typed if all(counts[key] > r.rev.get(key, 0) for r in readings))
    restored = {key for key in raised if result.doubted and counts[key] % 2 and key != ARCHIVED}
    result.by_hand, result.put_back = result.changes(typed), result.changes(restored)
    result.received = result.changes(unjournaled - typed - restored)
    return result


def _read_primaries(
    live: str | None, archived: str | None, journaled: Journaled, skeleton: Callable[[], str], device: str
) -> list[Reading]:
    """Read the files that have the note's own name, and mend each that does not look as a command left it."""
    texts = {in_archive: text for in_archive, text in ((False, live), (True, archived)) if text and text.strip()}
    readings = []
    for in_archive, text in texts.items():
        sides = read_file(text)
        if len(sides) == 1 and not sides[0].is_as_written and (sides[0].has_rev or journaled.counts):
            from memvault.core.merge.damage import mend

            sides = [mend(sides[0], journaled, skeleton(), device)]
        if len(sides) == 1 and (sides[0].intact or len(texts) == 1):
            sides[0].found_in(in_archive)
        readings += sides
    return readings


def _merge_into_base(result: Reconciled, readings: list[Reading], journaled: Journaled) -> None:
    """Change the base's text until it holds exactly the keys whose count is odd."""
    from memvault.core.merge.placement import drop_doubles, rearrange

    base, counts = readings[0], result.counts
    missing = _missing_entries(counts, readings, journaled)
    _choose_properties(result, base, missing, journaled)
    if not base.has_rev:
        _drop_retyped(base, counts, missing, journaled)
    _revive_if_written(result, readings, journaled)
    times = [
        value.text or ""
        for reading in readings
        for block in reading.note.of_kind(PROPERTY)
        if is_updated(block.raw) and (value := parse_property(block.text))
    ]
    if base.doubted:  # Or the same trace would also undo the next removal.
        times += [f"{logged.when[:16].replace(' ', 'T')}:00Z" for logged in logged_changes(base.note)[-1:]]
    if base.merged:
        drop_doubles(base.note)
    rearrange(base.note, base.keyed, {key for key in base.keyed if not counts[key] % 2}, missing)

    # A write that only a journal has brought gets the Change Log line and the time that its own device gave it.
    only_journaled = (k for k, n in journaled.counts.items() if all(n > r.counts.get(k, 0) for r in readings))
    late = [written for written in map(journaled.find, only_journaled) if written.ts]
    lines = [
        block.text for r in readings[1:] for block in r.note.of_kind(CHANGE) if not r.merged or is_whole(block.text)
    ]
    merge_changes(base.note, lines + [written.change_line for written in late if written.change_line])
    _take_latest(base, times + [written.ts for written in late if written.change_line])
    result.count_changes()


def _missing_entries(counts: Counts, readings: list[Reading], journaled: Journaled) -> dict[str, Entry]:
    """The present keys that the base lacks, with their text: from copies first, then from journals."""
    wanted = {key for key, count in counts.items() if count % 2 and key not in readings[0].keyed} - {ARCHIVED}
    missing: dict[str, Entry] = {}
    for reading in readings[1:]:
        missing.update(entries_of(reading.note, wanted - missing.keys()))
    for key in journaled.counts:
        if key in wanted and key not in missing and (entry := journaled.find(key).entry):
            missing[key] = entry
    for key in wanted - missing.keys():
        # Nobody holds the text. Forget the addition, but never count it as a removal: it may yet arrive.
        counts[key] -= 1
        if not counts[key]:
            del counts[key]
    return missing


def _choose_properties(result: Reconciled, base: Reading, missing: dict[str, Entry], journaled: Journaled) -> None:
    """A property has one value. Every device picks the same one, and `active` beats `done`."""
    from memvault.core.merge.placement import property_name, rival_properties

    texts = {key: b.text for key, b in base.keyed.items() if b.kind == PROPERTY and result.counts[key] % 2}
    texts.update({key: entry.text for key, entry in missing.items() if entry.kind == PROPERTY})
    for rivals in rival_properties(texts):
        if not base.merged and not any(key in missing for key in rivals):
            continue  # A person typed the key twice. That is theirs to mend.
        # In a note rewritten without its `rev`, a value that nobody has seen is the writer's new one.
        fresh = [key for key in rivals if not base.has_rev and key in base.keyed and key not in journaled.counts]
        winner = min(fresh or rivals, key=lambda key: (" ".join(texts[key].lower().split()), key))
        for key in rivals:
            if key != winner:
                result.counts[key] += 1
                result.overruled.append(texts[key])
                missing.pop(key, None)
    left = {property_name(text) for key, text in texts.items() if result.counts[key] % 2}
    if not left.issuperset(REQUIRED):
        for key, entry in _former_values(result, base, journaled).items():
            if (name := property_name(entry.text)) in REQUIRED and name not in left:
                result.counts[key] += 1
                left.add(name)
                if key not in base.keyed:
                    missing[key] = entry


def _former_values(result: Reconciled, base: Reading, journaled: Journaled) -> dict[str, Entry]:
    """What a session falls back on for a property that has no value left: the file's, or else the last one set.

    Two devices can each replace the value that the other chose, and a text merge can take the line itself.
    """
    values = {key: Entry(b.text, b.place, PROPERTY) for key, b in base.keyed.items() if b.kind == PROPERTY}
    awaited = any(count > result.counts.get(key, 0) for key, count in base.rev.items())
    if not awaited and any(map(base.note.property_block, REQUIRED)):
        added = (key for write in reversed(journaled.writes()) if write.change_line for key, n in write.counts if n % 2)
        values |= {key: entry for key in added if (entry := journaled.find(key).entry) and entry.kind == PROPERTY}
    return {key: entry for key, entry in values.items() if entry.replace(after="") not in result.spliced}


def _drop_retyped(base: Reading, counts: Counts, missing: dict[str, Entry], journaled: Journaled) -> None:
    """A rewrite that leaves out `rev` often leaves out the ids too. Such an item gives way to its original."""
    originals = {(e.place, split_block_id(e.text.strip())[0]) for e in missing.values() if e.kind == ITEM}
    for key, block in base.keyed.items():
        if key not in journaled.counts and counts[key] == 1 and (block.place, block.text.strip()) in originals:
            counts[key] += 1


def _revive_if_written(result: Reconciled, readings: list[Reading], journaled: Journaled) -> None:
    """A write that the archiving device had not seen brings the session back."""
    if not result.archived:
        return
    highest = result.counts[ARCHIVED]
    archived = [reading for reading in readings if reading.sound and reading.counts.get(ARCHIVED) == highest]
    unseen = any(count > reading.counts.get(key, 0) for reading in archived for key, count in result.counts.items())
    if not archived and journaled.counts.get(ARCHIVED) == highest:  # The journal came before the archived note.
        seen = journaled.find(ARCHIVED).seen
        unseen = seen is not None and total(result.counts) > seen
    result.set_archived(not unseen)


def _take_latest(base: Reading, times: list[str]) -> None:
    """Set `updated` to the latest of those times."""
    dated = [(moment, text) for text in times if (moment := timestamp(text)) is not None]
    own = base.note.get(UPDATED)
    own_moment = timestamp(own)
    if own and own_moment is None and not base.merged:
        return  # What a person typed stays, even if it cannot be read.
    if dated and (own_moment is None or max(dated)[0] > own_moment):
        base.note.set_property(UPDATED, max(dated)[1], bare=True)
