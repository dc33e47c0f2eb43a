"""What an episode must be before it is filed. Every fault is gathered, so that one retry is enough."""

from __future__ import annotations

from memvault.core.markdown.note import Note
from memvault.core.store.workspace import Workspace
from memvault.core.text.names import slug
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import CJK, one_line, plural
from memvault.core.writing.rules import accept_text
from memvault.errors import MemvaultError, Refused, did_you_mean
from memvault.features.shelf.episodes import DIGEST, FOLDERS, MAX_DIGEST_CHARS, Section, sections_of
from memvault.records import Record

MAX_DIGEST_WORDS = 120
MAX_BODY_CHARS = 1_000_000
MAX_LABEL_CHARS = 500
MAX_TAGS = 30

_REQUIRED = {"topic": ("Decisions",), "session": ("Timeline", "Open threads")}
_CJK = pattern(f"[{CJK}]")
_TAG_BREAKS = pattern(r"[\s,#]+")


class Submission(Record):
    """An episode as its writer gives it."""

    slug: str
    title: str
    kind: str
    digest: str
    body: str
    tokens_in: int | None = None
    tags: list[str] = []
    span: str = ""
    session: str = ""
    source: str = ""
    notes: str = ""
    mode: str = ""


class Fault(Record):
    code: str
    message: str
    fix: str


def digest_words(digest: str) -> float:
    """Two CJK characters weigh one word."""
    rest, characters = _CJK.subn(" ", digest)
    return sum(any(map(str.isalnum, word)) for word in rest.split()) + characters / 2


def accept(ws: Workspace, given: Submission, *, as_found: bool = False) -> tuple[Submission, list[Section]]:
    """The episode as it will be stored, and its body's sections. Raises one error that lists every fault.

    An episode from another shelf is taken `as_found`: its writer is gone, so its shape is not judged.
    """
    faults: list[Fault] = []

    def text(value: str, what: str, limit: int = MAX_LABEL_CHARS, *, needed: bool = False) -> str:
        try:
            return accept_text(ws, value, what, limit) if needed or value.strip() else ""
        except Refused:
            raise
        except MemvaultError as error:
            faults.append(
                Fault(error.code, error.message, error.hint if value.strip() else "" if as_found else f"Give --{what}.")
            )
            return ""

    typed_slug = text(given.slug, "slug", needed=True)
    notes = text(given.notes, "notes", MAX_DIGEST_CHARS)
    clean = Submission(
        slug(typed_slug), one_line(text(given.title, "title", needed=True)), given.kind.strip().lower(),
        text(given.digest, "digest", 100_000, needed=True),
        text(given.body, "body", MAX_BODY_CHARS, needed=not as_found),
        given.tokens_in, list(dict.fromkeys(_TAG_BREAKS.sub(" ", text(" ".join(given.tags), "tags", 2000)).split())),
        one_line(text(given.span, "span")), one_line(text(given.session, "session")),
        one_line(text(given.source, "source")), one_line(notes),
        given.mode or ("import" if given.source.strip() else "live"),
    )  # fmt: skip
    if typed_slug and not clean.slug:
        faults.append(Fault("bad_slug", "The slug has no letter or digit.", "Use a short name such as auth-refactor."))
    faults += _label_faults(clean) + ([] if as_found else _digest_faults(clean.digest))
    body = Note(clean.body)
    sections = sections_of(body)
    # A body that was not accepted has no sections to judge.
    if not as_found and (clean.body or not given.body.strip()):
        faults += _section_faults(clean, sections)
    if faults:
        raise invalid(faults)
    if "\t" in notes or "\n" in notes:
        ws.warn("The notes held tabs or newlines, which became spaces: the ledger has one row for each episode.")
    if body.has_frontmatter():
        ws.warn("The body's own frontmatter was left out. An episode's properties come from the flags.")
    return clean, [section for section in sections if section.name != DIGEST]


def invalid(faults: list[Fault]) -> MemvaultError:
    listed = "".join(f"\n- {fault.message} {fault.fix}" for fault in faults)
    return MemvaultError(
        "bad_episode",
        f"The episode has {plural(len(faults), 'fault')}:{listed}",
        "Mend them all, then shelve again. Nothing was written.",
        faults=faults,
    )


def _label_faults(episode: Submission) -> list[Fault]:
    faults = []
    if episode.kind not in FOLDERS:
        fix = f"{did_you_mean(episode.kind, FOLDERS)}Give --kind topic, research or session."
        faults.append(Fault("bad_kind", "The kind is missing or unknown.", fix))
    if episode.mode not in ("live", "import"):
        faults.append(Fault("bad_mode", "The mode is unknown.", "Give --mode live or import."))
    if episode.tokens_in is not None and not 0 <= episode.tokens_in < 10**12:
        faults.append(Fault("bad_tokens", "The token count is out of range.", "Give --tokens-in zero or more."))
    if len(episode.tags) > MAX_TAGS:
        faults.append(Fault("too_many_tags", f"There are {len(episode.tags)} tags.", f"Keep at most {MAX_TAGS}."))
    return faults


def _digest_faults(digest: str) -> list[Fault]:
    if (words := digest_words(digest)) > MAX_DIGEST_WORDS:
        size = f"{words:g} words; the limit is {MAX_DIGEST_WORDS}, or {2 * MAX_DIGEST_WORDS} CJK characters"
    elif len(digest) > MAX_DIGEST_CHARS:
        size = f"{len(digest):,} characters; the limit is {MAX_DIGEST_CHARS:,}"
    else:
        return []
    return [Fault("long_digest", f"The digest has {size}.", "Move the detail to the body.")]


def _section_faults(episode: Submission, sections: list[Section]) -> list[Fault]:
    filled = {section.name for section in sections if section.name and section.content.strip()}
    faults = [
        Fault(
            "missing_section",
            f"A {episode.kind} needs the section {name}, with some text.",
            f"Add '## {name}' to the body, outside any code fence.",
        )
        for name in _REQUIRED.get(episode.kind, ())
        if name not in filled
    ]
    if episode.kind == "research" and not filled - {DIGEST}:
        fix = "Add one such as '## Artifacts' or '## Raw excerpts' to the body."
        faults.append(Fault("missing_section", "Research needs a section with some text, besides the digest.", fix))
    if any(s.name == DIGEST and one_line(s.content) not in ("", one_line(episode.digest)) for s in sections):
        fix = "Take it out of the body, or give it another heading."
        faults.append(Fault("second_digest", "The body has a Digest section that differs from --digest.", fix))
    return faults
