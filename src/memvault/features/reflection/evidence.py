"""The evidence for a Reflection: what stands, what was reversed or refuted, and what recurs across sessions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from memvault.core.markdown.items import Item
from memvault.core.markdown.wikilinks import replace_links, wikilink
from memvault.core.store import layout
from memvault.core.text.tokens import one_line
from memvault.features.knowledge.claims import Claim
from memvault.features.knowledge.standing import CURRENT, DISPUTED, HYPOTHESIS, RETIRED, Rulings, standing_of, wording
from memvault.features.reflection.quotations import noted
from memvault.features.reflection.recurrences import recurrences
from memvault.features.reflection.statements import Statement
from memvault.records import Record

# Each kind of line: its part, and the most that are given. They are few, so that they do not bury what the
# project's memory says itself. The project's page has the full lists.
KINDS = {
    "recurring": ("patterns", 3),
    "reversal": ("lessons", 4),
    "refuted": ("lessons", 3),
    "lesson": ("lessons", 3),
    "decision": ("decisions", 5),
    "handoff": ("hints", 1),
    "todo": ("hints", 3),
    "question": ("hints", 1),
    "guess": ("hints", 2),
    "fact": ("hints", 2),
}
_LEADS = {"handoff": "Handoff: ", "todo": "Open todo: ", "question": "Open question: ", "fact": "Keep in mind: "}
_WIDTH = 300
_GUESS = "Hypothesis to verify: "


class Evidence(Record):
    part: str  # patterns, lessons, decisions or hints.
    item: Item


class _Line(Record):
    said: Statement
    lead: str = ""  # `{}` stands for the text of `old`.
    old: Claim | None = None
    others: list[Statement] = []  # Where else it was said.


def choose(
    rulings: Rulings, statements: list[Statement], own_name: str, accept: Callable[[str], str | None]
) -> list[Evidence]:
    """The lines for a Reflection, from statements that are given newest first.

    `accept` returns a text as it may be stored, or None if it may not be copied.
    """
    standings = [(each, standing_of(each.claim, rulings).name if each.claim else CURRENT) for each in statements]
    holding = [each for each, standing in standings if standing in (CURRENT, HYPOTHESIS)]
    # A lasting memory's own claims stand just above the Reflection. Only their reversals are news.
    quotable = [each for each in holding if not each.path.endswith(f"/{layout.MEMORY_NOTE}")]
    paths = {each.path for each in statements}
    changes = [
        *_corrections(rulings, holding, paths),
        *_retirements(rulings, [each for each, standing in standings if standing == RETIRED]),
        *_challenges(rulings, [each for each, standing in standings if standing == DISPUTED], paths),
    ]
    lines = {
        "recurring": [_recurring(subject, said) for subject, said in recurrences(quotable, own_name)],
        "reversal": [line for line in changes if not _of_a_guess(line)],
        "refuted": [line for line in changes if _of_a_guess(line)],
    }
    for each in quotable:
        if each.kind:
            lines.setdefault(each.kind, []).append(_Line(each, _LEADS.get(each.kind, "")))
    chosen: list[Evidence] = []
    told: set[str] = set()
    for kind, (part, most) in KINDS.items():
        # A decision is worth having in its own part too.
        fresh = _not_told(lines.get(kind, ()), set() if kind in ("recurring", "decision") else told)
        items = filter(None, (_item(line, rulings, accept) for line in fresh))
        chosen += [Evidence(part, item) for item in islice(items, most)]
    return chosen


def _not_told(lines: Iterable[_Line], told: set[str]) -> Iterator[_Line]:
    for line in lines:
        if (said := wording(line.said.item)) not in told:
            told.add(said)
            yield line


def _of_a_guess(line: _Line) -> bool:
    return (line.old or line.said.item).hypothesis


def _corrections(rulings: Rulings, holding: list[Statement], paths: set[str]) -> Iterator[_Line]:
    for new in holding:
        replaced = rulings.replaces.get(new.item.id) if new.claim else None
        if not replaced or new.kind in ("todo", "handoff"):
            continue
        old = rulings.by_id[replaced[0]]
        if old.path not in paths:  # Another project's words, or a person's own, are not copied here.
            yield _Line(new, "Correction: ")
        elif new.item.hypothesis:  # A guess disproves nothing.
            yield _Line(new, 'In doubt: "{}". ', old)
        elif old.hypothesis:  # And one that was superseded may have been right.
            yield _Line(new, 'Guessed: "{}". Found: ', old)
        elif wording(old) != wording(new.item):
            yield _Line(new, 'No longer holds: "{}". Now: ', old)


def _retirements(rulings: Rulings, retired: list[Statement]) -> Iterator[_Line]:
    for each in retired:
        old = each.claim
        if old and old.kind in ("fact", "decision"):
            verdict = rulings.retirements.get(old.id)
            reason = Item(verdict.why or "" if verdict else "", old.id)
            lead = 'Refuted guess: "{}". ' if old.hypothesis else 'No longer holds: "{}". '
            yield _Line(each.replace(item=reason, claim=verdict), lead + "Why: " * bool(reason.text), old)


def _challenges(rulings: Rulings, disputed: list[Statement], paths: set[str]) -> Iterator[_Line]:
    """A correction that was too weak to end its claim."""
    for new in disputed:
        old = next((side for side in rulings.disputes.get(new.item.id, ()) if side.id == new.item.supersedes), None)
        if old and old.path in paths:
            yield _Line(new, 'In doubt: "{}". ' + "Disputed by: " * (not new.item.hypothesis), old)


def _recurring(subject: str, said: list[Statement]) -> _Line:
    lead = f'Work came back to "{subject}" in {len(said)} notes. Latest: ' if subject else ""
    return _Line(said[0], lead or f"Said in {len(said)} notes: ", others=said[1:3])


def _excerpt(text: str, width: int = _WIDTH) -> str:
    """One line, with no link or code span left open to swallow the link to its source."""
    text = one_line(replace_links(text), width).replace("[[", "[ [")
    return text.replace("`", "'") if text.count("`") % 2 else text


def _link(said: Statement) -> str:
    return wikilink(layout.lasting_target(said.path), said.label, f"^{said.item.id}" if said.item.author else "")


def _item(line: _Line, rulings: Rulings, accept: Callable[[str], str | None]) -> Item | None:
    item = line.said.item
    given = (item.text, item.why, item.source if item.tag == "E" else "", line.old and line.old.text)
    # Each text is checked whole: a secret that has been cut short is no longer recognised.
    texts = [accept(text) if text else "" for text in given]
    if None in texts:
        return None
    text, why, source, before = (each or "" for each in texts)
    if why in text:
        why = ""  # A person gave the reason in their own words.
    lead = line.lead.replace("{}", _excerpt(before, 140)) + _GUESS * item.hypothesis
    cited = ", ".join([f"{item.author} in " * bool(item.author) + _link(line.said), *map(_link, line.others)])
    return Item(
        f"{lead}{_excerpt(text)}".rstrip(),
        tag=item.tag,
        confidence=item.confidence,
        source=f"{_excerpt(source, 120)}; {cited}" if source else cited,
        why=_excerpt(why, 200) or None,
        until=item.until,
        person=item.person,
        anchor=noted(filter(None, (line.old, line.said.claim, *(each.claim for each in line.others))), rulings),
    )
