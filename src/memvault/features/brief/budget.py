"""Which lines get a place when not all of them fit."""

from __future__ import annotations

from memvault.core.text.dates import utc_iso
from memvault.core.text.tokens import count_tokens, one_line
from memvault.features.brief.lines import ASKED, NEAR, PARTS, PINNED, REST, USER, WORK, Line, inert

ORDINARY = 120  # Tokens. A text up to this length is given whole or not at all: half a rule can say the opposite.
_SHORTEST_CUT = 12  # Less of a text than this says nothing.
_FOR_A_QUERY = 0.85
_FOR_THE_WORK = 0.3


def cost(row: str) -> int:
    """Rounded up for each row, so the sum is never under the count of the joined text."""
    return count_tokens(f"{row}\n")


def heading(part: str) -> list[str]:
    return [f"## {PARTS[part].heading}"] if PARTS[part].heading else []


def render(line: Line, width: int = 0) -> str:
    details = "".join(f" ({name}: {inert(value, 240)})" for name, value in line.details.items())
    day = "" if line.added is None else f" ({utc_iso(line.added)[:10]})"
    row = f"- {line.lead}{inert(line.text, width)}{details}{line.tail}{day}{f' ^{line.id}' if line.id else ''}"
    return "\n  ".join([row, *(render(side, 4 * ORDINARY) for side in line.sides)]) if line.sides else row


def choose(lines: list[Line], whole: list[str], room: int) -> dict[int, str]:
    """The text to print for each line that gets a place, by its index. `whole` has each line as rendered."""
    places = _Places(lines, whole, room)
    places.serve(PINNED)
    places.serve(ASKED, share=_FOR_A_QUERY)
    # After some months the user's own words could fill a brief, so part of it is kept for the work. What the
    # work does not need goes back to them. The session's own facts may share that part, but never enlarge it.
    crowded = places.wanted_by(WORK) > places.room * _FOR_THE_WORK
    places.serve(WORK, *([NEAR] if crowded else []), share=_FOR_THE_WORK)
    places.serve(USER)
    places.serve(ASKED)
    if places.lacks(USER):
        places.serve(WORK)
    else:
        places.serve(WORK, NEAR, REST, first_lines=True)
        places.serve(WORK, NEAR)
        places.serve(REST)
    places.lengthen()
    return places.shown


class _Places:
    def __init__(self, lines: list[Line], whole: list[str], room: int) -> None:
        self.room = room
        self.shown: dict[int, str] = {}
        self._lines, self._whole = lines, whole
        self._costs = [cost(row) for row in whole]
        self._tiers = [line.served_in for line in lines]
        self._headed: set[str] = set()
        self._budget = room
        # A long text gets only this much at first, so that it cannot starve the rest.
        self._slice = max(2 * _SHORTEST_CUT, min(ORDINARY, room // 8))

    def wanted_by(self, tier: int) -> int:
        return sum(self._first_cost(n) for n in self._waiting(tier))

    def lacks(self, tier: int) -> bool:
        """Whether a line of that tier is left out for want of room, where an empty brief could have held it."""
        return any(self._first_cost(n) < self._budget // 2 for n in self._waiting(tier))

    def serve(self, *tiers: int, share: float = 1, first_lines: bool = False) -> None:
        """Give those tiers up to a share of the room that is left; with `first_lines`, one line for each part."""
        kept = self.room - int(self.room * share)
        waiting = sorted(self._waiting(*tiers), key=lambda n: (self._tiers[n], self._lines[n].rank))
        for n in self._in_turns(waiting) if tiers[0] >= WORK else waiting:
            if not (first_lines and self._lines[n].part in self._headed):
                self._place(n, self.room - kept)
        if tiers[0] < WORK:  # These are worth their whole length before a later tier gets anything.
            for n in waiting:
                if n in self.shown and (more := self._costs[n] - cost(self.shown[n])) <= self.room - kept:
                    self.shown[n] = self._whole[n]
                    self.room -= more

    def lengthen(self) -> None:
        """Share what is left among the lines that were cut."""
        short = sorted((n for n, row in self.shown.items() if row != self._whole[n]), key=self._costs.__getitem__)
        for waiting, n in zip(range(len(short), 0, -1), short, strict=True):
            allowed = cost(self.shown[n]) + self.room // waiting
            row = self._whole[n] if self._costs[n] <= allowed else _cut(self._lines[n], allowed) or self.shown[n]
            self.room -= cost(row) - cost(self.shown[n])
            self.shown[n] = row

    def _waiting(self, *tiers: int) -> list[int]:
        return [n for n, tier in enumerate(self._tiers) if tier in tiers and n not in self.shown]

    def _in_turns(self, waiting: list[int]) -> list[int]:
        """The parts take turns in proportion to their shares, so that a long one does not starve the rest."""
        spent = dict.fromkeys(PARTS, 0)
        turns: list[tuple[float, int, int, int]] = []
        for n in waiting:
            part = self._lines[n].part
            turns.append((spent[part] / PARTS[part].share, -PARTS[part].share, len(turns), n))
            spent[part] += self._first_cost(n)
        return [n for *_, n in sorted(turns)]

    def _first_cost(self, n: int) -> int:
        length = count_tokens(self._lines[n].text) if self._costs[n] > ORDINARY else 0
        return max(self._slice, self._costs[n] - length + self._slice) if length > ORDINARY else self._costs[n]

    def _place(self, n: int, room: int) -> None:
        line, needed = self._lines[n], self._first_cost(n)
        header = 0 if line.part in self._headed else sum(map(cost, heading(line.part)))
        if needed + header > room:
            return
        if row := self._whole[n] if needed >= self._costs[n] else _cut(line, needed):
            self.shown[n] = row
            self._headed.add(line.part)
            self.room -= header + cost(row)


def _cut(line: Line, tokens: int) -> str | None:
    """The line with as much of its text as fits in that many tokens."""
    line = line.replace(text=one_line(line.text, 4 * tokens + 2) if tokens > 0 else "")
    low, high = 1, len(line.text) - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if cost(render(line, middle)) <= tokens else (low, middle - 1)
    row = render(line, low)
    return row if count_tokens(line.text[:low]) >= _SHORTEST_CUT // 2 and cost(row) <= tokens else None
