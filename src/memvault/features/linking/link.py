"""Linking: comparing the project memories, and keeping each one's Related Memories true."""

from __future__ import annotations

from memvault.core.markdown.note import Note
from memvault.core.store import files, layout
from memvault.core.store.walk import walk
from memvault.core.text.digests import digest
from memvault.core.text.tokens import plural
from memvault.core.writing.batches import commit_in_parts, confirm
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.linking.compared_text import comparable_lines, comparable_texts, subject_term
from memvault.features.linking.section import Section, line_parts, read_section, wanted_lines, write_section
from memvault.records import Finding, Record, Result, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memvault.core.store.workspace import Workspace
    from memvault.features.linking.ranking import Ranking

METHODS = ("bigram", "tfidf")

_TEMPLATE = f"{layout.TEMPLATES}/project-memory.md"
_VERSION = 2  # Raise it when a score or a reason is worked out in another way.


class Link(Record):
    """A pair of which at least one counts the other among its five best."""

    a: str
    b: str
    score: float
    terms: list[str]


class Linked(Result):
    method: str
    threshold: float
    projects: int
    links: list[Link]  # Best first.
    changed: list[str]
    findings: list[Finding]


def default_threshold(method: str, projects: int) -> float:
    """A few notes cannot show which words are common, so among them chance alone gives a higher cosine."""
    return 0.15 if method == "bigram" else round(0.07 + 0.1 / max(2, projects), 2)


def link(ws: Workspace, method: str | None, threshold: float | None) -> Linked:
    method = ws.settings.choice("link_method", METHODS, "bigram") if method is None else method
    if method not in METHODS:
        raise MemvaultError(
            "bad_method", f"{method!r} is not a linking method.", f"{did_you_mean(method, METHODS)}Use bigram or tfidf."
        )
    if threshold is not None and not 0 <= threshold <= 1:
        raise MemvaultError("bad_threshold", f"The threshold is {threshold!r}.", "Give a number from 0 to 1.")
    unlisted = walk(ws, ws.layout.work).findings
    signatures = ws.catalog.files("project") | ws.catalog.signatures([_TEMPLATE])
    settled = all(map(files.trusted, signatures.values()))
    basis = digest(repr([_VERSION, method, threshold, signatures]), 32)
    if kept := ws.catalog.remembered("linked", basis):
        return Linked(
            method, kept["threshold"], kept["projects"], [Link(**each) for each in kept["links"]], [], unlisted
        )
    linked = _link(ws, method, threshold, unlisted)
    if settled and not (ws.steps or ws.catalog.unreadable):  # Nothing was to be changed, so nothing will be next time.
        ws.catalog.remember("linked", basis, linked)
    return linked


def _link(ws: Workspace, method: str, threshold: float | None, unlisted: list[Finding]) -> Linked:
    texts, sections = _read_memories(ws)
    paths = list(texts)
    threshold = default_threshold(method, len(paths)) if threshold is None else threshold
    ranking = _ranking(ws, texts, method, threshold)
    best = {path: [(paths[b], terms) for b, _, terms in found] for path, found in zip(paths, ranking, strict=True)}

    def lines_for(path: str, section: Section) -> list[str]:
        def still_shared(other: str, terms: list[str]) -> bool:
            both = (texts[path].lower(), texts[other].lower())
            return all((subject_term(word) or word) in text for word in terms for text in both)

        return wanted_lines(section, best[path], still_shared)

    changes = ((path, _describe(section.generated, lines_for(path, section))) for path, section in sections.items())
    steps = [Step("link", path, detail) for path, detail in changes if detail]
    confirm(ws, steps)
    findings = [*unlisted, *ws.catalog.unreadable.values()]
    changed = [step.path for step in steps]
    if not ws.dry_run:
        changed = _write(ws, changed, lines_for, findings)
    return Linked(method, threshold, len(paths), _pairs(paths, ranking), changed, findings)


def _read_memories(ws: Workspace) -> tuple[dict[str, str], dict[str, Section]]:
    """By path: the text that counts, and the Related Memories as they stand."""
    template = Note(ws.text_if_readable(_TEMPLATE) or "")

    def compute(_: str, note: Note) -> object:
        return comparable_lines(note), *read_section(note).as_dict().values()

    read = ws.catalog.derive(f"link-{_VERSION}", ws.catalog.files("project"), compute)
    texts = comparable_texts([row[0] for row in read.values()], comparable_lines(template))
    return dict(zip(read, texts, strict=True)), {path: Section(*row[1:]) for path, row in read.items()}


def _ranking(ws: Workspace, texts: dict[str, str], method: str, threshold: float) -> Ranking:
    """From the cache if no text has changed, as between a plan and its confirmation, or on a schedule."""
    basis = digest(repr([threshold, *((path, digest(text, 16)) for path, text in texts.items())]), 32)
    if (ranking := ws.catalog.remembered(f"{method} ranking {_VERSION}", basis)) is None:
        from memvault.features.linking.ranking import rank_links

        names = [layout.owner_of(path) for path in texts]
        ranking = rank_links(
            list(texts.values()), names, method, threshold, lambda done: ws.progress("Comparing", done, len(names))
        )
        ws.catalog.remember(f"{method} ranking {_VERSION}", basis, ranking)
    return list(ranking)


def _describe(old: list[str], new: list[str]) -> str:
    """The change in a few words, or "" if there is none. Order does not count, since a merge may not keep it."""
    if sorted(old) == sorted(new):
        return ""
    before, after = ({link for line in lines if (link := line_parts(line)[0])} for lines in (old, new))
    said = [f"{mark} {_names(links)}" for mark, links in (("+", after - before), ("-", before - after)) if links]
    return "; ".join(said) or (f"reword {plural(len(after), 'link')}" if after else "no related project")


def _names(links: set[str]) -> str:
    return ", ".join(sorted(link.rpartition("|")[2].strip("[").partition("]")[0] for link in links))


def _write(
    ws: Workspace, paths: list[str], lines_for: Callable[[str, Section], list[str]], findings: list[Finding]
) -> list[str]:
    def relink(tx: Transaction, path: str) -> bool:
        try:
            draft = tx.draft(path)
        except MemvaultError as error:
            findings.append(error.finding(path))
            return False
        if not draft.primaries:  # It was moved away meanwhile, and must not come back for this.
            draft.adopted = False
            return False
        section = read_section(draft.note)
        lines = lines_for(path, section)
        if detail := _describe(section.generated, lines):
            write_section(draft.note, lines)
            tx.record(draft, "link", path, f"related memories: {detail}")
        return True

    return commit_in_parts(ws, "Linking", paths, relink, findings)


def _pairs(paths: list[str], ranking: Ranking) -> list[Link]:
    pairs: dict[tuple[int, int], Link] = {}
    for a, found in enumerate(ranking):
        for b, score, terms in found:
            pairs.setdefault((min(a, b), max(a, b)), Link(paths[min(a, b)], paths[max(a, b)], score, terms))
    return sorted(pairs.values(), key=lambda pair: (-pair.score, pair.a, pair.b))
