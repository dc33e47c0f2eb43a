"""Where things are in a vault. Paths here are relative to its root, with `/`."""

from __future__ import annotations

import os

from memvault.core.store.kinds import KINDS
from memvault.core.store.paths import ignores_case
from memvault.core.store.state import default_vault
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.kinds import Kind, Traits

MOC = "MOC.md"
DASHBOARD = "dashboard.md"
SETTINGS = "SETTINGS.md"
POLICY = "POLICY.md"
PROTOCOL_NOTES = ("AGENT_PROTOCOL.md", "MEMORY.md", "FRONTMATTER_SPEC.md")
CONTEXT = "context"
INDEX = "context/_index.md"
INDEX_PAGES = "context/_index"
CHANGES_LOG = "context/_changes.log"
JOURNALS = "context/_changes"
ARCHIVE = "context/_archive"
_IN_ARCHIVE = f"{ARCHIVE}/"
ARCHIVE_INDEX = "context/_archive/_index.md"
ARCHIVE_INDEX_PAGES = "context/_archive/_index"
CONFLICTS = "context/_archive/_conflicts"
EPISODES = "memory/episodes"
EPISODE_INDEX = "memory/episodes/INDEX.md"
EPISODE_INDEX_PAGES = "memory/episodes/_index"
LEDGER = "memory/episodes/ledger.tsv"
SHAPING = "memory/shaping"
REFERENCES = "references"
REFERENCE_LAYERS = ("notes", "learning", "work", "reading")
TEMPLATES = "_templates"
ATTACHMENTS = "_attachments"
ADOPTED = "adopted"  # Beside a lasting memory: the long prose and code that `adopt` keeps whole.
SESSION_NOTE = "CONTEXT.md"
MEMORY_NOTE = "MEMORY.md"

_DAILY_LOG = pattern(r"\d{4}-\d\d-\d\d\.md")


class Layout:
    def __init__(self, classic: bool) -> None:
        self.classic = classic
        self.user = "user memory" if classic else "memory/user"
        self.work = "work memory" if classic else "memory/work"
        self.user_note = f"{self.user}/{MEMORY_NOTE}"
        # In a team vault: a folder for each person's memory, and what the whole team has agreed.
        self.people = f"{self.user}/people"
        self.team_note = f"{self.user}/team/{MEMORY_NOTE}"
        self.links = f"{self.work}/_links.md"
        self.link_pages = f"{self.work}/_links"
        # Inside a folder of views that the first release knows, so that it too guards them and does not search them.
        self.project_pages = f"{self.link_pages}/projects"
        self.views = (DASHBOARD, INDEX, CHANGES_LOG, ARCHIVE_INDEX, self.links, EPISODE_INDEX, LEDGER)
        self.view_folders = (INDEX_PAGES, ARCHIVE_INDEX_PAGES, self.link_pages, EPISODE_INDEX_PAGES)
        folders = (CONTEXT, JOURNALS, ARCHIVE, CONFLICTS, "memory", self.user, self.work, EPISODES, SHAPING)
        self.folders = (*folders, *self.view_folders, REFERENCES, TEMPLATES, ATTACHMENTS)
        self._view_prefixes = tuple(f"{folder}/" for folder in self.view_folders)

    def project_note(self, project: str) -> str:
        return f"{self.work}/{project}/{MEMORY_NOTE}"

    def person_note(self, person_key: str) -> str:
        return f"{self.people}/{person_key}/{MEMORY_NOTE}"

    def daily_log(self, project: str, day: str) -> str:
        return f"{self.work}/{project}/{day}.md"

    def from_standard(self, text: str) -> str:
        """A template's path or text, with this layout's folders in place of the standard ones."""
        return text.replace("memory/user", self.user).replace("memory/work", self.work)

    def respelled(self, path: str) -> str:
        """`Context/a` as `context/a`: what the path is called here, on a disk that ignores case."""
        lower = f"{path.lower()}/"
        own = max((folder for folder in self.folders if lower.startswith(f"{folder}/")), key=len, default="")
        return own + path[len(own) :]

    def spelled(self, root: str, path: str) -> str:
        """The user's `Context/` is our `context/` where the disk cannot tell them apart, and theirs elsewhere."""
        ours = self.respelled(path)
        return ours if ours != path and ignores_case(root) else path

    def traits_of(self, path: str) -> Traits:
        return KINDS[self.kind_of(path)]

    def is_managed(self, path: str) -> bool:
        return self.traits_of(path).managed

    def kind_of(self, path: str) -> Kind:
        folder, _, name = path.rpartition("/")
        parent, _, owner = folder.rpartition("/")
        if name == SESSION_NOTE and parent in (CONTEXT, ARCHIVE) and not owner.startswith("_"):
            return "session"
        if path in self.views or path == MOC or path.startswith(self._view_prefixes):
            return "view"
        if path in (self.user_note, self.team_note) or (parent == self.people and name == MEMORY_NOTE):
            return "user"
        if parent == self.work and (name == MEMORY_NOTE or _DAILY_LOG.fullmatch(name)):
            return "project" if name == MEMORY_NOTE else "log"
        if parent == SHAPING and name == "SIGNALS.md":
            return "shaping"
        if parent == EPISODES and owner in ("topics", "research", "sessions"):
            return "episode"
        if path in (*PROTOCOL_NOTES, SETTINGS, POLICY):
            return "protocol"
        return next((kind for prefix, kind in _FOLDER_KINDS if path.startswith(prefix)), "note")


_FOLDER_KINDS: tuple[tuple[str, Kind], ...] = (
    (f"{JOURNALS}/", "journal"),
    (f"{CONFLICTS}/", "conflict"),
    (f"{TEMPLATES}/", "template"),
    (f"{REFERENCES}/", "reference"),
)


def session_note(session: str) -> str:
    """A session's live path. It is the note's name in the journals, archived or not."""
    return f"{CONTEXT}/{session}/{SESSION_NOTE}"


def shaping_note(session: str) -> str:
    return f"{SHAPING}/{session}/SIGNALS.md"


def archived_path(path: str) -> str:
    return f"{ARCHIVE}/{path.removeprefix(f'{CONTEXT}/')}"


def live_path(path: str) -> str:
    return f"{CONTEXT}/{path.removeprefix(_IN_ARCHIVE)}" if path.startswith(_IN_ARCHIVE) else path


def is_archived(path: str) -> bool:
    return path.startswith(_IN_ARCHIVE)


def conflicts_of(path: str) -> str:
    """The folder to which a note's conflict copies go once they are merged."""
    return f"{CONFLICTS}/{owner_of(path) or 'root'}"


def owner_of(path: str) -> str:
    """The session or project that a managed note belongs to: its folder's name."""
    return path.rpartition("/")[0].rpartition("/")[2]


def lasting_target(path: str) -> str:
    """A link target that survives archiving. Obsidian finds a note by the end of its path."""
    return live_path(path).removeprefix(f"{CONTEXT}/") if path.endswith(f"/{SESSION_NOTE}") else path


def detect_layout(folder: str) -> Layout | None:
    """The layout of the vault whose root is `folder`, or None if it is no root."""
    if os.path.isfile(os.path.join(folder, MOC)) or os.path.isfile(os.path.join(folder, SETTINGS)):
        for layout in (Layout(classic=False), Layout(classic=True)):
            if os.path.isdir(os.path.join(folder, layout.user)):
                return layout
    return None


def nearest_root(start: str) -> str | None:
    folder = os.path.abspath(start)
    while not detect_layout(folder):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def find_root(chosen: str | None, start: str = ".") -> str:
    """The vault that was asked for, else the nearest above `start`, else the user's default."""
    if chosen is None:
        chosen = os.environ.get("MEMVAULT_VAULT") or nearest_root(start)
    if chosen is None:
        chosen = default_vault()
    if chosen is None:
        raise MemvaultError(
            "no_vault",
            "No vault was named, none is above this folder, and there is no default.",
            "Pass --vault DIR, or make one with: memvault init DIR --default",
        )
    root = os.path.realpath(os.path.expanduser(chosen))
    if not chosen or not detect_layout(root):
        above = nearest_root(root) if chosen else None
        raise MemvaultError(
            "no_vault",
            f"{chosen!r} is not a vault: it needs MOC.md or SETTINGS.md, and a user-memory folder.",
            f"The vault's root is {above}." if above else "Check the path, or make one with: memvault init DIR",
        )
    return root
