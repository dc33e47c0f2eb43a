"""What a project knows, as the lines of a brief: the part that each claim goes to, and its rank there."""

from __future__ import annotations

from itertools import chain, islice
from zlib import crc32

from memvault.core.markdown.sections import TAGGED_SECTIONS
from memvault.core.text.stand_ins import tally
from memvault.core.text.stopwords import lays_down_a_rule
from memvault.core.text.tokens import count_tokens
from memvault.features.brief.claim_lines import claim_line, item_line, said_once, strongest_wordings
from memvault.features.brief.lines import COUNTED, NEAR, PARTS, REST, Line
from memvault.features.brief.renderer import are_vast
from memvault.features.knowledge.standing import wording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.knowledge.claims import Claim, KnownNote
    from memvault.features.knowledge.knowledge import Knowledge

_HANDOFFS = 3  # Of other sessions.
_ROUTINE = 3  # A session with fewer claims than this, all of them plain facts, did a small job.
_A_REAL_HANDOFF = 40  # Tokens. Nobody writes this much about a small job.
_OLDEST_FIRST = ("goal", "todos", "questions")  # Within one session, where they are a plan or a sequence.
_PART_OF_KIND = {"todo": "todos", "decision": "decisions", "question": "questions", "fact": "facts"}


def known_lines(
    known: Knowledge, session: str, show: str, budget: int, *, work_only: bool = False, measured: bool = False
) -> list[Line]:
    """`session` is the one that the brief is for, if any, and `show` the command that prints it.

    `work_only` takes just todos and handoffs from sessions.
    Unless they are all to be `measured`, a vast project's lines that are only counted have just their text.
    """
    own = next((note for note in known.notes.values() if session and note.session == session), None)
    items = [item for item in known.standing_items() if not work_only or _is_work(known, item)]
    handoffs = _sessions_to_hear(known, items, own)
    wanted = [
        item
        for item in items
        if item.is_claim
        or item.session == session
        or item.id in known.rulings.pinned
        or (item.kind == "handoff" and item.session in handoffs)
    ]
    read = known.derive("rules, wordings", _rules_and_wordings)
    rules = {item_id for ids, _ in read.values() for item_id in ids}
    placed = {id(item): _place(known, item, session, handoffs, rules) for item in wanted}
    ranked = sorted(wanted, key=lambda item: placed[id(item)][1])
    lines: list[tuple[tuple[float, ...], Line]] = []
    spent: dict[tuple[str, float], int] = {}
    ranked = _without_repeats(known, ranked, {path: hashes for path, (_, hashes) in read.items()})
    bare = not measured and are_vast(item.text for item in ranked)
    for rank, item in enumerate(ranked):
        part, (tier, *_) = placed[id(item)]
        fetch = show if session and item.session == session else ""
        if (used := spent.get((part, tier), 0)) <= budget + 100:
            used = spent[part, tier] = used + min(count_tokens(item.text), 24) + 4
        if used > budget + 100:
            fields = {"part": "verify" if item.hypothesis else part, "text": item.text, "id": item.id, "fetch": fetch}
            line = Line.from_sparse(fields) if bare else item_line(item, part, fetch=fetch)
            line.tier, line.added = COUNTED, item.added
        else:
            line = claim_line(known, item, part, rank, _origin(known, item, session, work_only), fetch)
            line.tier = int(tier)
        # A session's own items are printed as its note has them, and the rest by rank.
        lines.append(((0, item.line) if fetch else (1, rank), line))
    for note in known.notes.values():
        lines += [((0, n) if note is own else (2, n), line) for n, line in _paragraph_lines(note, own, handoffs, show)]
    return [line for _, line in sorted(lines, key=lambda pair: pair[0])]


def _is_work(known: Knowledge, item: Claim) -> bool:
    return item.kind in ("todo", "handoff") or not item.session or item.path not in known.notes


def _rules_and_wordings(note: KnownNote) -> tuple[list[str], list[int]]:
    """The ids of its rules, and a hash of each item's wording."""
    hashes = [crc32(wording(item).encode(errors="replace")) for item in note.items]
    return [item.id for item in note.items if lays_down_a_rule(item.text)], hashes


def _without_repeats(known: Knowledge, ranked: list[Claim], hashes: dict[str, list[int]]) -> list[Claim]:
    """Only the few that share a wording or a dispute need a closer look."""
    hashes = hashes | {note.path: _rules_and_wordings(note)[1] for note in known.beyond}
    counts = tally(chain.from_iterable(hashes.values()))
    suspects = set(known.rulings.disputes)
    for note in (*known.notes.values(), *known.beyond):
        suspects.update(
            [item.id for item, each in zip(note.items, hashes[note.path], strict=False) if counts[each] > 1]
        )
    kept = set(map(id, said_once(known, strongest_wordings(known, [item for item in ranked if item.id in suspects]))))
    return [item for item in ranked if item.id not in suspects or id(item) in kept]


def _place(
    known: Knowledge, item: Claim, session: str, handoffs: list[str], rules: set[str]
) -> tuple[str, tuple[float, ...]]:
    """An item's part, and a key that orders it, tier first. A correction gets the best of those that it replaced."""
    line = _with_forebears(known, item) if item.id in known.rulings.replaces else [item]
    own = bool(session) and any(each.session == session for each in line)
    lasting = next((each for each in line if not each.session), None)
    part = _PART_OF_KIND.get(item.kind, item.kind)
    tier = None
    if item.id in known.rulings.pinned:
        part = "pinned"
    elif part in TAGGED_SECTIONS and any(each.from_user for each in line) and (item.from_user or not item.hypothesis):
        part = "user"
    elif part == "facts" and lasting:
        part = "user" if not lasting.project else "hints" if lasting.section == "reflection" else "project"
        tier = NEAR
    elif part in ("facts", "questions") and not (own or lasting):
        tier = REST
    # An order that breaks a rule seldom shares a word with it, while a question about a fact names the fact.
    # So a prompt can be left to find a fact, and the rules come first here.
    is_rule = part == "user" and any(
        each.id in rules if each.path in known.notes else lays_down_a_rule(each.text) for each in line
    )
    if part == "handoff" and item.session in handoffs and not own:
        order = (handoffs.index(item.session), -item.line)
    elif own and part in _OLDEST_FIRST:
        order = (0, item.line)
    else:
        order = (-int(_when(known, item)), item.line if part in _OLDEST_FIRST else -item.line)
    return part, (PARTS[part].tier if tier is None else tier, not is_rule, not own, not lasting, *order)


def _when(known: Knowledge, item: Claim) -> float:
    note = known.notes.get(item.path)
    return item.added or (note and note.updated) or 0


def _with_forebears(known: Knowledge, item: Claim) -> list[Claim]:
    line, seen = [item], {item.id}
    for each in line:
        earlier = [old for old in known.rulings.replaces.get(each.id, ()) if old not in seen]
        seen.update(earlier)
        line += filter(None, map(known.get, earlier))
    return line


def _origin(known: Knowledge, item: Claim, session: str, always: bool) -> str:
    """Whose handoff it is, or whose todo while that session is still at work. Other claims are the project's."""
    note = known.notes.get(item.path)
    in_hand = item.kind == "todo" and (always or (note is not None and note.status == "active"))
    return f"session {item.session}" if item.session not in ("", session) and (in_hand or not item.is_claim) else ""


def _sessions_to_hear(known: Knowledge, items: list[Claim], own: KnownNote | None) -> list[str]:
    """The other sessions whose handoffs matter, the most important first.

    That is the last one which did real work, then the very last, whose handoff may be all that it left.
    """
    left: dict[str, list[Claim]] = {}
    for item in items:
        left.setdefault(item.path, []).append(item)
    written = []
    for note in known.notes.values():
        handoff = [item for item in left.get(note.path, ()) if item.kind == "handoff"]
        texts = [item.text for item in handoff] + [p.text for p in note.paragraphs if p.section == "handoff"]
        if texts and note is not own:
            when = max((item.added or 0 for item in handoff), default=0) or note.updated or 0
            written.append((when, note.session, note.path, " ".join(texts)))

    def did_real_work(path: str, handoff: str) -> bool:
        claims = [item for item in left.get(path, ()) if item.is_claim]
        real = len(claims) >= _ROUTINE or any(claim.kind != "fact" or claim.from_user for claim in claims)
        return real or count_tokens(handoff) >= _A_REAL_HANDOFF

    latest = sorted(written, reverse=True)
    real_work = list(islice((name for _, name, path, text in latest if did_real_work(path, text)), _HANDOFFS))
    names = [name for _, name, *_ in latest]
    return list(dict.fromkeys([*real_work[:1], *names[:1], *(real_work or names)]))[:_HANDOFFS]


def _paragraph_lines(note: KnownNote, own: KnownNote | None, handoffs: list[str], show: str) -> list[tuple[int, Line]]:
    """What a person typed as prose, each with its line number."""
    lines = []
    for each in note.paragraphs:
        lead = "[untagged] " if each.section in TAGGED_SECTIONS or not note.session else ""
        line = Line(each.section if note.session else note.kind, each.text, lead, rank=each.line / 1000)
        if not note.session:
            line.tier = NEAR
        elif note is own:
            line.fetch = show
        elif each.section == "handoff" and note.session in handoffs:
            line.details, line.added = {"from": f"session {note.session}"}, note.updated
        elif each.section in TAGGED_SECTIONS:
            line.tier, line.rank, line.added = REST, 1e6, note.updated
        else:
            continue
        lines.append((each.line, line))
    return lines
