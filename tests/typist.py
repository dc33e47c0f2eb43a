"""A person and a formatter who type in real notes, between the commands of two agents.

Each claim holds a word of its own (`claim7x`), and so does each thing typed (`typed12x`). The laws follow those words,
and know nothing of ids or fields. For a long run: `python tests/typist.py FIRST_SEED LAST_SEED`.
"""

import contextlib
import os
import random
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from memvault import Vault
from memvault.errors import MemvaultError
from memvault.features.knowledge.knowledge import vault_knowledge
from memvault.runner import run

SPACES = " " * 6 + "\t\u00a0\u2003\u2009\u202f\u3000\u2028\x85"
REMARKS = ["{}", "{}", "{}", "({})", "{}!", "{}: really", "— {}", "*{}*", "注意 {}", "{} (see above)", "[[{}]]", "`{}`"]
FALLEN, TO_VERIFY, SETTLED, USERS_WORD = range(4)

# A word typed into the middle of one of these unmakes it. That is the person's doing, as deleting it would be.
_ONE_PIECE = re.compile(
    r"^\s*[-*+]\s+|~~|`\[[UIED]\]`|\[[\sxX/-]\]|\^?[a-z]+-[0-9a-f]{6}|%%\w+:|%%|\d{4}-\d\d-\d\d|claim\d+x|typed\d+x"
    r"|\((?:supersedes|until):|\(authorized:[^)]*\)|retire|low\)?|:\s*low"
)
_ITEM = re.compile(r"[-*+]\s")


class LawBroken(AssertionError):
    pass


class Typist:
    def __init__(self, root, seed):
        self.root, self.seed, self.random = Path(root), seed, random.Random(seed)
        self.unmakes_marks = seed % 5 == 4  # Then only the words are held to a law.
        self.vault, self.session = Vault.init(self.root), "work"
        self.ids, self.typed, self.unsearched, self.done = {}, [], set(), []
        self.vault.open(self.session, project="shop")
        self._write_claims()

    def play(self, steps):
        by_hand = [self.type_in_a_line] * 4 + [self.type_at_an_end, self.type_under, self.change_a_space, self.wrap] * 2
        by_hand += [self.press_enter, self.duplicate, self.strike, self.reformat, self.rename]
        commands = [self.reword, self.reword, self.set_cues, self.tick, self.remove, self.vault.sync, self.read]
        trust = self.trust()
        for _ in range(steps):
            step = self.random.choice(by_hand if self.random.random() < 0.65 else commands)
            self.done.append(step.__name__)
            with contextlib.suppress(MemvaultError):  # A refusal is an answer. Any other exception is a traceback.
                step()
            before, trust = trust, self.trust()
            risen = [word for word, rank in trust.items() if rank > before.get(word, FALLEN)]
            self._require(not risen or self.unmakes_marks or step == self.remove, f"more trusted: {risen}")
            held = "".join(path.read_text(encoding="utf-8") for path in self.notes())
            lost = [word for word in self.typed if word not in held]
            self._require(not lost, f"lost: {lost}")
        if not self.unmakes_marks:
            unfound = [word for word in self.typed if word not in self.unsearched and not self.vault.search(word)]
            self._require(not unfound, f"lost to search: {unfound}")

    def trust(self):
        known = run(str(self.root), {}, lambda ws: next(vault_knowledge(ws)))
        said = [(each.text, SETTLED) for note in known.notes.values() for each in note.paragraphs]
        for claim in known.claims:
            standing = known.standing(claim)
            firm = USERS_WORD if claim.is_users_word else SETTLED
            said.append((claim.text, firm if standing.settled else TO_VERIFY if standing.stands else FALLEN))
        ranks = {}
        for text, rank in said:
            for word in re.findall(r"claim\d+x", text):
                ranks[word] = max(rank, ranks.get(word, FALLEN))
        return ranks

    def notes(self):
        return [self.root / "context" / self.session / "CONTEXT.md", self.root / "memory/work/shop/MEMORY.md"]

    def _require(self, holds, law):
        if not holds:
            notes = "\n".join(path.read_text(encoding="utf-8") for path in self.notes())
            raise LawBroken(f"{law}\nseed {self.seed}, after {' '.join(self.done)}\n{notes}")

    # What the agents do.

    def _write_claims(self):
        def add(section, **fields):
            word = f"claim{len(self.ids)}x"
            agent = self.random.choice(["claude", "codex"])
            if section:
                made = self.vault.add(self.session, section, self._text(word), agent=agent, **fields)
            else:
                made = self.vault.remember(self._text(word), project="shop", agent=agent, **fields)
            self.ids[word] = made.id
            return made.id

        add("facts", tag="U", supersedes=add("facts", tag="U"), cues="ship, go live")
        add("facts", tag="I", confidence="low")
        add("facts", tag="E", source="the docs (v2)", until="2001-02-03")
        self.vault.retire(add("facts", tag="I", confidence="high"), why="it was moved")
        add("decisions", why="it is simple (one file)", confidence="low")
        add("decisions", why="no server", supersedes=add("decisions", why="a first try"))
        self.vault.tick(self.session, add("todos"))
        add("todos")
        add("", tag="E", source="the log", supersedes=add("", tag="I", confidence="medium"))
        add("", tag="D", why="a hunch", confidence="low")

    def _text(self, word):
        forms = ["The gateway {} listens on port 8443 for all public traffic", "{} is (mostly) true: keep it", "Use {}"]
        return self.random.choice([*forms, "First {} line\nand a second one"]).format(word)

    def _some_claim(self):
        word, item_id = self.random.choice(list(self.ids.items()))
        return word, item_id, item_id.partition("-")[0]

    def reword(self):
        word, item_id, author = self._some_claim()
        self.vault.edit(self.session, item_id, self._text(word), agent=author)

    def set_cues(self):
        _, item_id, author = self._some_claim()
        self.vault.edit(self.session, item_id, cues=self.random.choice(["a, b", "rollout"]), agent=author)

    def tick(self):
        self.vault.tick(self.session, self.ids[self.random.choice(["claim8x", "claim9x"])])

    def remove(self):
        _, item_id, author = self._some_claim()
        self.vault.remove(self.session, item_id, agent=author)

    def read(self):
        self.vault.brief(self.session), self.vault.show(self.session), self.vault.review("shop")

    # What the person and the formatter do.

    @contextlib.contextmanager
    def _editing(self):
        """A note's lines, and the first and last of one item's. Whatever follows without a gap counts as its own."""
        path = self.random.choice([*self.notes(), self.notes()[0]])
        lines = path.read_text(encoding="utf-8").split("\n")
        end = next((n for n, line in enumerate(lines) if line.startswith(("## Change Log", "<!-- rev"))), len(lines))
        first = last = self.random.choice([n for n in range(end) if _ITEM.match(lines[n])])
        while lines[last + 1].strip() and not re.match(r"\t?[-*+]\s|#|<!--", lines[last + 1]):
            last += 1
        yield lines, first, last
        path.write_bytes("\n".join(lines).encode())

    def _remark(self, *, searched=True):
        self.typed.append(word := f"typed{len(self.typed)}x")
        if not searched:
            self.unsearched.add(word)
        return self.random.choice(REMARKS).format(word)

    def _space(self):
        return self.random.choice(SPACES)

    def type_in_a_line(self):
        with self._editing() as (lines, first, last):
            text = "\n".join(lines[first : last + 1])
            pieces = re.finditer(r"typed\d+x|^\s*[-*+]\s" if self.unmakes_marks else _ONE_PIECE, text)
            taken = {at for piece in pieces for at in range(piece.start() + 1, piece.end())}
            at = self.random.choice([at for at in range(2, len(text) + 1) if at not in taken])
            # Search leaves out the bookkeeping of a verdict, as a brief does.
            remark = self._remark(searched="%%verdict" not in text)
            lines[first : last + 1] = [f"{text[:at]}{self._space()}{remark}{self._space()}{text[at:]}"]

    def type_at_an_end(self):
        with self._editing() as (lines, _, last):
            lines[last] += self.random.choice([self._space(), ", ", "。"]) + self._remark()

    def type_under(self):
        with self._editing() as (lines, _, last):
            start = self.random.choice(["  ", "  ", "\t", "", "  - ", "\t- ", "  > ", "\n  ", "\u3000"])
            lines.insert(last + 1, start + self._remark())

    def change_a_space(self):
        with self._editing() as (lines, first, last):
            n = self.random.randint(first, last)
            if spaces := [found.start() for found in re.finditer(r"(?<=\S) ", lines[n])]:
                at = self.random.choice(spaces)
                lines[n] = lines[n][:at] + self._space() + lines[n][at + 1 :]

    def press_enter(self):
        with self._editing() as (lines, first, _):
            if spaces := [
                found.start() for found in re.finditer(r"(?<=\S) (?=[\w(^%])", lines[first]) if found.start() > 6
            ]:
                at = self.random.choice(spaces)
                lines[first] = lines[first][:at] + self.random.choice(["\n  ", "\n", "\n\t"]) + lines[first][at + 1 :]

    def wrap(self):
        with self._editing() as (lines, first, _):
            indent, width = self.random.choice(["  ", "  ", "", "    "]), self.random.randint(16, 80)
            options = {"break_long_words": False, "break_on_hyphens": False, "expand_tabs": False}
            lines[first : first + 1] = textwrap.wrap(lines[first], width, subsequent_indent=indent, **options)

    def duplicate(self):
        with self._editing() as (lines, first, last):
            lines[last + 1 : last + 1] = lines[first : last + 1]

    def strike(self):
        with self._editing() as (lines, first, last):
            start = re.match(r"[-*+] (?:\[.\] )?" + self.random.choice(["", r"(?:`\[.\]` )?"]), lines[first])
            if start and first == last and "~~" not in lines[first] and "%%verdict" not in lines[first]:
                end = self.random.choice([len(lines[first]), len(lines[first].rpartition(" ^")[0] or lines[first])])
                lines[first] = f"{start[0]}~~{lines[first][start.end() : end]}~~{lines[first][end:]}"

    def reformat(self):
        with self._editing() as (lines, first, _):
            lines[first] = self.random.choice("*+-") + lines[first][1:] + self.random.choice(["", "  "])

    def rename(self):
        folder = self.root / "context" / self.session
        self.session = f"work-{len(self.done)}"
        folder.rename(folder.with_name(self.session))


def main(first, last):
    broken = 0
    for seed in range(first, last + 1):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["MEMVAULT_STATE"] = f"{folder}/state"
            try:
                Typist(f"{folder}/vault", seed).play(30)
            except LawBroken as law:
                broken += 1
                print(law)
    print(f"{last - first + 1} runs, {broken} broke a law")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
