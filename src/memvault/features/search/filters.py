"""Filters, checked and turned into SQL over the index's `notes` table."""

from __future__ import annotations

from memvault.core.markdown.items import TAGS
from memvault.core.store import layout
from memvault.core.store.kinds import KINDS
from memvault.core.store.layout import ADOPTED, MEMORY_NOTE
from memvault.core.text.dates import parse_since
from memvault.core.text.names import author_name, fold
from memvault.errors import MemvaultError, did_you_mean
from memvault.features.knowledge.projects import project_names, user_notes
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import date

    from memvault.core.store.kinds import Kind
    from memvault.core.store.workspace import Workspace

# Zone -> the zones of notes that it takes in.
ZONES = {
    "context": ("context", "archive"),
    "archive": ("archive",),
    "memory": ("user", "work", "episodes"),
    "user": ("user",),
    "work": ("work",),
    "episodes": ("episodes",),
    "references": ("references",),
    "other": ("other",),
}
_ZONE_OF_FOLDER = (
    (f"{layout.ARCHIVE}/", "archive"),
    (f"{layout.CONTEXT}/", "context"),
    (f"{layout.EPISODES}/", "episodes"),
    (("memory/user/", "user memory/"), "user"),
    (("memory/", "work memory/"), "work"),
)
_VISIBLE = """notes.length IS NOT NULL AND
    (notes.original IS NULL OR NOT EXISTS (SELECT 1 FROM notes AS twin WHERE twin.path = notes.original))"""


class Filters(Record):
    topic: str | None = None  # Part of a note's topic, title, name, aliases or tags.
    status: str | None = None
    since: str | float | date | None = None  # A number of days, or a date.
    project: str | None = None
    agent: str | None = None
    tag: str | None = None  # A provenance tag.
    zone: str | None = None


class Scope:
    """The notes and items that pass the filters. `where` is a condition on `notes`, with named `values`."""

    def __init__(self, ws: Workspace, filters: Filters) -> None:
        self.tag = _one_of("tag", filters.tag.strip("[]` ").upper(), TAGS) if filters.tag else None
        self.agent = author_name(filters.agent) if filters.agent else None
        self.values: dict[str, object] = {"tag": self.tag, "agent": self.agent}
        self._conditions = [_VISIBLE]
        if ws.team:  # Another person's memory says "the user" of someone else.
            own = {f"own{n}": path for n, path in enumerate(user_notes(ws))}
            adopted = (f"instr(notes.path, replace(:{key}, '{MEMORY_NOTE}', '{ADOPTED}/')) = 1" for key in own)
            personal = f"notes.kind = 'user' OR (instr(notes.path, :users) = 1 AND instr(notes.path, '/{ADOPTED}/'))"
            mine = " OR ".join((*(f"notes.path = :{key}" for key in own), *adopted))
            self._require(f"(NOT ({personal}) OR {mine})", **own, users=f"{ws.layout.user}/")
        if filters.topic:
            self._require("instr(notes.topic, :topic)", topic=_storable(fold(filters.topic.strip())))
        if filters.status:
            status = _storable(status_name(filters.status))
            self._require("notes.zone = 'archive'" if status == "archived" else "notes.status = :status", status=status)
        if filters.since is not None:
            self._require("notes.time >= :since", since=parse_since(filters.since, ws.time))
        if filters.project:
            name = _storable(filters.project.strip())
            names = {f"project{n}": each for n, each in enumerate(project_names(ws, name))}
            self._require(f"notes.project IN ({', '.join(f':{key}' for key in names)})", **names)
        if filters.zone:
            zones = ZONES[_one_of("zone", filters.zone.strip("/ ").lower(), tuple(ZONES))]
            self._require(f"notes.zone IN ({', '.join(map(repr, zones))})")
        # An item with no author of its own, and prose, count as the work of the note's agent.
        self.item_where = "(:tag IS NULL OR tag = :tag) AND (:agent IS NULL OR coalesce(author, notes.agent) = :agent)"
        if self.tag or self.agent:
            holds_item = f"EXISTS (SELECT 1 FROM items WHERE note = notes.id AND {self.item_where})"
            self._require(holds_item if self.tag else f"(notes.agent = :agent OR {holds_item})")
        self.where = " AND ".join(self._conditions)

    def _require(self, condition: str, **values: object) -> None:
        self._conditions.append(condition)
        self.values.update(values)


def zone_of(path: str, kind: Kind) -> str:
    return KINDS[kind].zone or next((zone for top, zone in _ZONE_OF_FOLDER if path.startswith(top)), "other")


def status_name(text: str) -> str:
    """`Done`, `closed` and `完成` are all done. A status of the user's own stays as it is."""
    if text in ("", "active", "done"):
        return text
    from memvault.core.store.summaries import parse_status

    return parse_status(text) or fold(text.strip())


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _one_of(name: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        hint = f"{did_you_mean(value, choices)}Use one of: {', '.join(choices)}."
        raise MemvaultError(f"bad_{name}", f"{value!r} is not a {name} to search by.", hint)
    return value
