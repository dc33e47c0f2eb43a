"""Three devices, a carrier between them, and a ledger of what the session must hold in the end.

Every text that is written has a tag such as `k17q`. A version is a tag and whether it is ticked.
The ledger knows only which versions were written and which were taken away: nothing of keys or counts.
"""

import random
import re
from collections import Counter

from core.merge.carriers import CARRIERS, Carrier
from core.merge.replicas import ARCHIVED, LIVE, MemoryReplica

from memvault.core.markdown.note import Note
from memvault.core.merge.reading import Reading

NAMES = ("ada", "bob", "cy")
CLOCK_SKEWS = (0, 5 * 3600, -9 * 3600)
ROUNDS = 8
COMMANDS = ("add", "add", "add", "edit", "tick", "remove", "close", "open", "archive")
HAND_EDITS = ("item", "prose", "reword", "tick", "delete")

_TAG = re.compile(r"\bk\d+q\b")
_WHOLE = re.compile(r"(- \[[ x]\] )?@( \(edited by: \w+\))?( \^[a-z]+-[0-9a-f]{6})?")
_WORDS = ("migrate", "review", "the", "login", "cache", "schema", "before", "Friday", "tokens", "rotate", "quota")


def version_of(line):
    tag = _TAG.search(line)
    return tag and (tag[0], line.startswith("- [x]"))


def body_lines(text):
    return [line for line in text.split("\n") if " · " not in line]


class World:
    def __init__(self, carrier, make_replica=MemoryReplica, *, created_apart=False):
        self.carrier = Carrier(CARRIERS[carrier])
        self.replicas = [make_replica(name) for name in NAMES]
        self.texts = {}  # By tag.
        self.written, self.taken = set(), set()
        self.exempt = set()  # Tags that fall under a documented limit.
        self.unseen = {}  # By device: its note just after a hand edit, and the tags that no reconcile has seen.
        self.at_risk = set()
        self.past = {name: [] for name in NAMES}
        for replica, skew in zip(self.replicas, CLOCK_SKEWS, strict=True):
            replica.time += skew
            if self.carrier.kind.obsidian_sync:
                replica.turn_on_obsidian_sync()
        for replica in self.replicas if created_apart else self.replicas[:1]:
            self._run(replica, "open", 0)
        if not created_apart:
            for _ in range(2):
                self._run(self.replicas[0], "add", 0)
            for replica in self.replicas:
                self.deliver_all(replica)

    def command(self, device, action, pick, crash=False):
        replica = self.replicas[device]
        self._before_reconcile(replica)
        self._run(replica, action, pick, crash)

    def sync(self, device):
        self._before_reconcile(self.replicas[device])
        self.replicas[device].sync()

    def deliver(self, device, pick):
        replica = self.replicas[device]
        if waiting := self.carrier.waiting(replica):
            self.carrier.exchange(replica, waiting[pick % len(waiting)], pick // 7)

    def deliver_all(self, replica, pick=0):
        waiting = self.carrier.waiting(replica)
        for n, path in enumerate(waiting):
            self.carrier.exchange(replica, path, pick + n)
        return bool(waiting)

    def hand_edit(self, device, how, pick):
        replica = self.replicas[device]
        path, text = self._note(replica)
        if text is None or "\n## Todos\n" not in text or "\n## Handoff\n" not in text:
            return
        lines = text.split("\n")
        if how in ("item", "prose"):
            old, new = None, f"- [ ] {self._new_text()}" if how == "item" else self._new_text()
            lines.insert(lines.index("## Todos" if how == "item" else "## Handoff") + 1, new)
        elif tagged := [line for line in body_lines(text) if version_of(line)]:
            old = tagged[pick % len(tagged)]
            new = old.replace("- [ ]", "- [x]") if how == "tick" else None
            if how == "reword":
                new = old.replace(self.texts.get(version_of(old)[0], old), self._new_text())
            if new in lines:  # A line that a person types twice is left as typed, so it is no fault.
                return
            lines[lines.index(old) : lines.index(old) + 1] = [new] if new else []
            reading = Reading(text)
            key = next((key for key, block in reading.keyed.items() if block.text == old), None)
            if not reading.intact or not reading.rev.get(key, 0) % 2:
                self.exempt.add(version_of(old)[0])  # Reversed before `rev` recorded it.
        else:
            return
        self._record(old and version_of(old), new and version_of(new))
        tags = {version_of(line)[0] for line in (old, new) if line}
        earlier, waiting = self.unseen.get(replica.name, (None, set()))
        self.at_risk |= set() if earlier == text else waiting
        self.unseen[replica.name] = ("\n".join(lines), tags | (waiting if earlier == text else set()))
        self.past[replica.name].append((path, text))
        replica.put(path, "\n".join(lines))

    def overwrite_stale(self, device, pick):
        """An editor saves a buffer that it read long ago."""
        replica = self.replicas[device]
        if past := self.past[replica.name]:
            self.exempt |= self._not_yet_seen()
            replica.put(*past[pick % len(past)])

    def settle(self):
        """Deliver and sync until nothing moves. Returns the rounds that it took, or None if it never does."""
        for rounds in range(ROUNDS + 1):
            moved = False
            for device, replica in enumerate(self.replicas):
                moved |= self.deliver_all(replica, rounds + device)
                before = dict(replica.snapshot())
                self.sync(device)
                moved |= before != replica.snapshot()
                moved |= self.deliver_all(replica, rounds + device)
            if not moved:
                return rounds
        return None

    def faults(self):
        """Settle, then name each broken invariant."""
        self.rounds = self.settle()
        if self.rounds is None:
            return {"unsettled": True}
        held = [{p: c for p, c in r.snapshot().items() if self.carrier.carries(p)} for r in self.replicas]
        notes = [path for path in held[0] if "/s/" in path and "_conflicts" not in path]
        if not held[0] == held[1] == held[2] or notes not in ([LIVE], [ARCHIVED]):
            return {"diverged": notes}
        text = held[0][notes[0]]
        exempt = self.exempt_tags()
        lines = [line for line in body_lines(text) if version_of(line)]
        found = Counter(version_of(line) for line in lines if self._is_whole(line))
        absent = [v for v in self.written - self.taken if v not in found and v[0] not in exempt]
        faults = {
            "lost": [(tag, ticked) for tag, ticked in absent if (tag, not ticked) not in found],
            "misticked": [(tag, ticked) for tag, ticked in absent if (tag, not ticked) in found],
            "revived": [v for v in found if v in self.taken and v[0] not in exempt],
            "doubled": [v for v, times in found.items() if times > 1],
            "garbled": [*self._strange_lines(text), *(v for v in found if v not in self.written)],
            "frontmatter": self._frontmatter_faults(text),
        }
        return {name: cases for name, cases in faults.items() if cases}

    def exempt_tags(self):
        """A carrier that keeps conflict copies must keep even the hand edits that no reconcile has seen."""
        return self.exempt | (set() if self.carrier.kind.on_conflict == "copy" else self._not_yet_seen())

    def _is_whole(self, line):
        text = self.texts.get(version_of(line)[0], "?")
        return bool(_WHOLE.fullmatch(line.replace(text, "@")))

    def _strange_lines(self, text):
        headings = Counter(block.text for block in Note(text).of_kind("heading"))
        yield from (heading for heading, times in headings.items() if times > 1)
        for block in Note(text).blocks:
            if block.kind in ("item", "prose"):
                sound = block.place != "changelog" and version_of(block.text) and self._is_whole(block.text)
            elif block.kind == "change":
                sound = re.fullmatch(r"- [-\d]{10} [:\d]{5}Z( · [^·]+){2}", block.text)
            else:
                sound = "\n" not in block.place or block.kind != "heading"
            if not sound:
                yield block.text

    def _frontmatter_faults(self, text):
        values = [block.text for block in Note(text).of_kind("property")]
        wanted = ("session: s", r"topic: topic \d", "status: (active|done)", "agent: (ada|bob|cy)")
        wanted += (r"updated: 2031-(02-28|03-01)T\d\d:\d\d:\d\d(Z|\+00:00)",)
        counts = [sum(bool(re.fullmatch(form, value)) for value in values) for form in wanted]
        others = ("project: p", "aliases: [s]")  # A real vault writes these too.
        whole = counts == [1] * 5 and len([v for v in values if v not in others]) == 5
        return [] if whole and len(Note(text).of_kind("rule")) == 2 else ["---", *values]

    def _run(self, replica, action, pick, crash=False):
        def choose(items):
            items = [item for item in items if item.section == "todos" and _TAG.search(item.text)]
            ids = Counter(item.id for item in items)
            items = [item for item in items if ids[item.id] == 1 and not (action == "tick" and item.done)]
            if action in ("close", "archive"):
                return (action,)
            if action == "open":
                return action, f"topic {(pick + len(replica.name) + ord(replica.name[0])) % 3}"
            if action == "add" or not items:
                text = self._new_text()
                self._record(None, version_of(text))
                return "add", text
            item = items[pick % len(items)]
            old = (_TAG.search(item.text)[0], bool(item.done))
            if action == "edit":
                text = self._new_text()
                self._record(old, (version_of(text)[0], old[1]))
                return action, item.id, text
            self._record(old, (old[0], True) if action == "tick" else None)
            return action, item.id

        replica.time += 47
        if (note := self._note(replica))[1]:
            self.past[replica.name].append(note)
        replica.run(choose, crash)

    def _before_reconcile(self, replica):
        text, tags = self.unseen.pop(replica.name, (None, set()))
        if text != self._note(replica)[1]:
            self.at_risk |= tags

    def _not_yet_seen(self):
        return self.at_risk.union(*(tags for _, tags in self.unseen.values()))

    def _note(self, replica):
        files = replica.snapshot()
        return next(((path, files[path]) for path in (LIVE, ARCHIVED) if path in files), (None, None))

    def _new_text(self):
        number = len(self.texts) + 1
        words = [_WORDS[(number * step + step // 2) % len(_WORDS)] for step in (3, 5, 7, 2)[: 2 + number % 3]]
        self.texts[f"k{number}q"] = text = " ".join([words[0], f"k{number}q", *words[1:]])
        return text

    def _record(self, old, new):
        self.taken.update([old] if old else [])
        self.written.update([new] if new else [])


def play(seed, carrier, make_replica=MemoryReplica, steps=20, *, by_hand=True):
    """One random schedule. The same seed always gives the same one. Without `by_hand`, only commands write."""
    chance = random.Random(seed)
    world = World(carrier, make_replica, created_apart=chance.random() < 0.1)
    for _ in range(steps):
        device, pick, roll = chance.randrange(3), chance.randrange(1000), chance.random()
        if roll < 0.35:
            world.command(device, chance.choice(COMMANDS), pick, crash=chance.random() < 0.12)
        elif roll < 0.52 and not by_hand:
            world.command(device, chance.choice(COMMANDS), pick)
        elif roll < 0.47:
            world.hand_edit(device, chance.choice(HAND_EDITS), pick)
        elif roll < 0.52:
            world.overwrite_stale(device, pick)
        elif roll < 0.62:
            world.sync(device)
        elif roll < 0.85:
            world.deliver(device, pick)
        else:
            world.deliver_all(world.replicas[device], pick)
    return world
