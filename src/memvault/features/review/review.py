"""`review`, and `health`: the share of standing claims that it has no question about."""

from __future__ import annotations

from memvault.core.store import files, layout
from memvault.core.text.dates import utc_iso
from memvault.core.text.digests import digest
from memvault.errors import MemvaultError
from memvault.features.knowledge.knowledge import KNOWING_KINDS, knowledge_of, project_knowledge
from memvault.features.knowledge.projects import Projects, user_notes
from memvault.features.knowledge.standing import DISPUTED, SOURCE_CHANGED
from memvault.features.review.pairs import PLAIN_SIGNS, open_pairs
from memvault.features.review.questions import Question, by_use, doubts, questions_about
from memvault.records import Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.knowledge import Knowledge

FAILING_KINDS = (SOURCE_CHANGED, DISPUTED)


class Reviewed(Result):
    questions: list[Question]  # The most useful first, up to the limit.
    total: int
    failing: int  # How many of the total would fail `--check`.
    health: int
    project: str | None  # None if it is the whole vault.


class Health(Record):
    health: int
    standing: int  # The claims that stand,
    questioned: int  # and those of them that review asks about.


class VaultHealth(Health):
    projects: dict[str, Health]  # Of each project's own claims. The user's memory counts only in the whole.
    questions: list[Question]
    total: int
    failing: int


def review(ws: Workspace, named: str | None, limit: int, *, check: bool) -> Reviewed:
    """Of one project and the user's memory, or outside any project of the whole vault."""
    from memvault.features.sessions.working_project import chosen_project

    if limit < 0:
        raise MemvaultError("usage", f"--limit is {limit}.", "Give a number, zero or more.")
    if (project := chosen_project(ws, named)) is None:
        whole = vault_health(ws, limit, dated=not check, personal=True)
        return Reviewed(whole.questions, whole.total, whole.failing, whole.health, None)
    known = project_knowledge(ws, project)
    if check:
        known.forget_the_day()
    questions = questions_about(ws, known, project)
    health = _health({claim.id for claim in known.standing_claims()}, _asked_about(questions))
    failing = sum(question.kind in FAILING_KINDS for question in questions)
    return Reviewed(questions[:limit], len(questions), failing, health.health, project)


def worth_a_look(ws: Workspace, known: Knowledge, project: str) -> int:
    """How many questions are pressing and almost surely real. A loose pair or an old todo would nag every chat."""
    plain = [pair for pair in open_pairs(ws, known, project, hurried=True) if pair.sign in PLAIN_SIGNS]
    return len(plain) + len(list(doubts(known)))


def vault_health(ws: Workspace, limit: int = 5, *, dated: bool = True, personal: bool = False) -> VaultHealth:
    """As recorded, so it may go into a note: without the checkout or, unless `personal`, a team member's own memory.

    Only the projects that have changed are read again.
    """
    shared = [ws.layout.team_note] if ws.team and not personal else user_notes(ws)
    day = utc_iso(ws.time)[:10] if dated else ""
    signatures = ws.catalog.files(*KNOWING_KINDS)
    # The day and the journal are no files. They go in a name, with a signature that is long settled.
    basis = signatures | {f"{day} {ws.journal.bookmark()} {shared}": "0:0:0"}
    data = ws.catalog.memoized(
        f"health {limit} {dated} {shared}", basis, lambda: _gather(ws, shared, day, limit).as_dict()
    )
    data["projects"] = {name: Health(**each) for name, each in data["projects"].items()}
    return VaultHealth(**data | {"questions": list(map(Question.from_dict, data["questions"]))})


def with_checkout(ws: Workspace, recorded: VaultHealth) -> VaultHealth:
    """Counting the changed sources of the working directory's project too. This must not be written down."""
    from memvault.features.sessions.working_project import working_project

    if (project := working_project(ws)) is None or project not in recorded.projects:
        return recorded
    known = project_knowledge(ws, project)
    questions = [each for each in questions_about(ws, known, project) if each.project]
    changed = [each for each in questions if each.kind == SOURCE_CHANGED]
    more = len(_asked_about(changed) - _asked_about(each for each in questions if each.kind != SOURCE_CHANGED))
    whole, own = (_share(each.standing, each.questioned + more) for each in (recorded, recorded.projects[project]))
    return recorded.replace(
        **whole.fields(), projects=recorded.projects | {project: own}, total=recorded.total + len(changed)
    )


def _gather(ws: Workspace, shared: list[str], day: str, limit: int) -> VaultHealth:
    projects, signatures = Projects(ws), ws.catalog.files(*KNOWING_KINDS)
    notes = {
        name: [ws.layout.project_note(name), *(session.path for session in projects.sessions.get(name, ()))]
        for name in projects.names()
    }
    ruling_on = ws.catalog.rulings_index()
    # A large vault has too many claims and questions to hold, so only ids and the first questions are kept.
    standing: dict[str, str] = {}
    kinds: dict[str, str] = {}
    asked: set[str] = set()
    first: list[Question] = []
    for done, (name, paths) in enumerate({"": shared, **notes}.items()):
        ws.progress("Reviewing projects", done, len(notes))
        found = _recorded(ws, name, paths, shared, signatures, ruling_on, day)
        standing[name] = " ".join(found["standing"])
        new = {f"{each['kind']} {each['ids']}": Question.from_dict(each) for each in found["questions"]}
        new = {key: question for key, question in new.items() if key not in kinds}
        kinds.update((key, question.kind) for key, question in new.items())
        asked |= _asked_about(new.values())
        first = by_use([*first, *new.values()])[:limit]
    healths = {name: _health(set(ids.split()), asked) for name, ids in standing.items()}
    whole = _share(sum(each.standing for each in healths.values()), sum(each.questioned for each in healths.values()))
    return VaultHealth(
        **whole.fields(),
        projects={name: health for name, health in healths.items() if name},
        questions=first,
        total=len(kinds),
        failing=sum(kind in FAILING_KINDS for kind in kinds.values()),
    )


def _recorded(
    ws: Workspace,
    project: str,
    paths: list[str],
    shared: list[str],
    signatures: dict[str, str],
    ruling_on: Callable[[set[str]], list[str]],
    day: str,
) -> dict[str, Any]:
    """One project's standing ids and questions. They are kept while no note that bears on them changes or arrives."""

    def basis(kept: dict[str, Any]) -> str:
        watched = sorted({*paths, *shared, *kept["read"], *ruling_on(set(kept["ids"]))})
        seen = [files.trusted(signatures[path]) if path in signatures else None for path in watched]
        stamps = ws.journal.note_stamps(map(layout.live_path, watched))
        return "" if "" in seen else digest(repr((day, seen, stamps)), 32)

    name = f"questions {bool(day)} {shared} {project}"
    kept: dict[str, Any] | None = ws.catalog.remembered(name, "")
    if kept and kept["basis"] and kept["basis"] == basis(kept):
        return kept
    known = knowledge_of(ws, [*shared, *paths], recorded=True)
    if not day:
        known.forget_the_day()
    own = (each for each in questions_about(ws, known, project) if each.project or not project)
    # In a team, a shared claim may be in dispute with a personal one, which a report must not quote.
    unshared = {c.path for c in known.rulings.by_id.values() if ws.team and not c.project} - set(shared)
    kept = {
        "ids": list(known.rulings.by_id),
        "read": sorted({item.path for item in known.rulings.by_id.values()}),
        "standing": [claim.id for claim in known.standing_claims() if claim.path in paths],
        "questions": [each.as_dict() for each in own if unshared.isdisjoint(claim.path for claim in each.claims)],
    }
    ws.catalog.remember(name, "", kept | {"basis": basis(kept)})
    return kept


def _asked_about(questions: Iterable[Question]) -> set[str]:
    return {item_id for question in questions for item_id in question.ids}


def _health(standing: set[str], asked: set[str]) -> Health:
    return _share(len(standing), len(standing & asked))


def _share(standing: int, questioned: int) -> Health:
    """Rounded down, so that 100 means that there is no question at all about what stands."""
    return Health(100 * max(0, standing - questioned) // standing if standing else 100, standing, questioned)
