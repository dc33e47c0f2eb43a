"""A workspace: one operation's handle on a vault, with who is acting, when, and under what options."""

from __future__ import annotations

import os

from memvault.core.store import files, paths
from memvault.core.store.layout import Layout, detect_layout, find_root
from memvault.core.store.locks import Lock
from memvault.core.store.settings import Settings
from memvault.core.store.state import device_name, device_token, writable_state_folder
from memvault.core.text.dates import local_now, parse_date
from memvault.core.text.digests import digest
from memvault.core.text.encoding import UnknownEncoding, decode
from memvault.core.text.names import author_name
from memvault.core.text.stand_ins import cached_property
from memvault.errors import MemvaultError, Refused, read_hint, reason_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime

    from memvault.core.policy.purged import Purges
    from memvault.core.policy.user_rules import Policy
    from memvault.core.store.catalog import Catalog
    from memvault.core.store.events import Event
    from memvault.core.store.journal import Journal
    from memvault.records import Step

    Warn = Callable[[str], None]
    Progress = Callable[[str, int, int], None]

MAX_NOTE_BYTES = 16 * 1024 * 1024

# Variables that each host sets for the commands that it runs.
_HOSTS = {
    "CLAUDECODE": "claude",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "codex",
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
    "COPILOT_CLI": "copilot",
}


class Unreadable(MemvaultError):
    """One note cannot be read. A command over the whole vault reports it and goes on."""


class Workspace:
    def __init__(
        self,
        root: str,
        *,
        agent: str | None = None,
        person: str | None = None,
        now: datetime | None = None,
        cwd: str | os.PathLike[str] | None = None,
        dry_run: bool = False,
        yes: bool | str = False,
        authorized: str | None = None,
        redact: bool = False,
        lock_timeout: float = 120.0,
        warn: Warn | None = None,
        progress: Progress | None = None,
        layout: Layout | None = None,
    ) -> None:
        """Only the runner makes one. `layout` is for a folder that is not yet a vault."""
        self.root = root
        self.layout = layout or detect_layout(root) or detect_layout(find_root(root)) or Layout(classic=False)
        self.agent_as_given = agent or _default_agent()
        self.agent = author_name(self.agent_as_given)
        self.person_as_given = person
        self.now = (now if now.tzinfo else now.astimezone()) if now else _now()
        self.cwd = os.fspath(cwd or ".")  # The working directory of the call, which decides the project.
        self.dry_run = dry_run
        self.yes = yes
        self.authorized = (authorized or "").strip()
        self.redact = redact
        self.warn: Warn = warn or (lambda message: None)
        self.progress: Progress = progress or (lambda task, done, total: None)
        self.steps: list[Step] = []  # The plan of a batch or a dry run.
        self.committed: list[Event] = []  # What this operation has journaled.
        self.changed: list[str] = []  # The notes and files that it has written or moved.
        self.files_read: set[str] = set()  # What it may quote from.
        self.unfinished: set[str] = set()  # Notes that are behind the journal because a write failed.
        self.views_fresh = False  # Whether the views have been refreshed since the last change.
        # The gate reads each of these once, and leaves None where the vault has no rule or no purge.
        self.policy: Policy | None = None
        self.policy_read = False
        self.purges: Purges | None = None
        self.purges_read = False
        # A hook's, by `time.monotonic`. With one, a read makes do with what there is time to take in.
        self.deadline: float | None = None
        self.left_unread = False
        self._lock_timeout = lock_timeout
        self._person: str | None = None
        self._settings: Settings | None = None
        self._journal: Journal | None = None
        self._catalog: Catalog | None = None

    @cached_property
    def state(self) -> str:
        return writable_state_folder()

    @cached_property
    def cache_folder(self) -> str:
        return os.path.join(self.state, "cache", digest(self.root, 16))

    @cached_property
    def program(self) -> str:
        """How a brief spells the command. An installed skill is not on the PATH, and is allowed by its own path."""
        from memvault.core.store.assets import base_python, in_installed_skill, own_script, skill_launcher
        from memvault.core.text.shell_lines import shell_line

        return shell_line(skill_launcher(own_script(), base_python())) if in_installed_skill() else "memvault"

    @cached_property
    def device(self) -> str:
        return device_name(self.state)

    @cached_property
    def token(self) -> str:
        return device_token(self.state)

    @property
    def settings(self) -> Settings:
        if self._settings is None:
            self._settings = Settings(self.root)
        return self._settings

    @property
    def team(self) -> bool:
        return self.settings.flag("team")

    @property
    def person(self) -> str:
        """Who the user is. Empty in a vault with one user, and on a team's device that has not been told."""
        if self._person is None and self.team:
            from memvault.core.store.people import person_name

            self._person = person_name(self.person_as_given)
        return self._person or ""

    def is_self(self, agent: str | None, person: str | None) -> bool:
        """Whether a writer is the one now acting. In a team, one person's Claude is not another's."""
        if agent != self.agent or not self.team:
            return agent == self.agent
        from memvault.core.store.people import person_key

        return person_key(person) == person_key(self.person)

    @property
    def behind(self) -> bool:
        """Whether notes or journals have been left for later, so that what is known here is not all there is."""
        return self.left_unread or bool(self._journal and self._journal.behind)

    @property
    def patience(self) -> float:
        """How long to wait for a cache that another process is writing."""
        return 0.5 if self.deadline else 2.0

    @cached_property
    def lock(self) -> Lock:
        file = os.path.join(self.state, "locks", digest(self.root, 16))
        return Lock(file, self.root, timeout=self._lock_timeout)

    @property
    def journal(self) -> Journal:
        if self._journal is None:
            from memvault.core.store.journal import Journal

            self._journal = Journal(self.root, self.cache_folder, hurried=bool(self.deadline))
            self._journal.cache.patience = self.patience
        return self._journal

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            from memvault.core.store.catalog import Catalog

            self._catalog = Catalog(self)
        return self._catalog

    def settings_changed(self) -> None:
        self._settings = None

    def notes_changed(self) -> None:
        if self._catalog:
            self._catalog.look_again()

    def close(self) -> None:
        """Let go of the caches. They open again if they are needed."""
        for opened in (self._journal, self._catalog):
            if opened:
                opened.cache.close(leave_log=True)
        self._catalog = None

    @property
    def time(self) -> float:
        return self.now.timestamp()

    @property
    def ts(self) -> str:
        return self.now.isoformat(timespec="seconds")

    def locate(self, path: str) -> str:
        """The place on disk of a vault path. Iron rule 4: never outside the vault, never in a private folder."""
        parts = path.split("/")
        if any(
            part in ("", ".", "..") or "\0" in part or (os.name == "nt" and ("\\" in part or ":" in part))
            for part in parts
        ):
            raise Refused(
                "outside_vault",
                f"{path!r} is not a path inside the vault.",
                "Give a path from the vault's root, without '..'.",
            )
        if self.settings.is_private(path):
            raise Refused(
                "private", f"{path} is in a folder that SETTINGS.md lists as private.", "Choose another place."
            )
        place = self.root
        for part in parts:
            place = os.path.join(place, part)
            if os.path.islink(place):
                raise Refused(
                    "symlink",
                    f"{self.relative(place)} is a symbolic link, and memvault follows none.",
                    "Put the real file or folder in its place.",
                )
        return place

    def relative(self, place: str) -> str:
        """The vault path of a place on disk. For one outside the vault, a path that `locate` refuses."""
        return self.layout.spelled(self.root, paths.relative(self.root, place))

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.root, path))

    def read(self, path: str) -> bytes | None:
        """A file's bytes, or None if it does not exist."""
        if (data := read_plain_file(self.locate(path), path)) is not None:
            self.files_read.add(path)
        return data

    def read_text(self, path: str) -> str | None:
        data = self.read(path)
        return None if data is None else decode_note(path, data)[0]

    def text_if_readable(self, path: str) -> str | None:
        """For a caller that can do without the file, and leaves its faults for others to report."""
        try:
            return self.read_text(path)
        except MemvaultError:
            return None


def read_plain_file(place: str, name: str, limit: int = MAX_NOTE_BYTES, *, wait: bool = False) -> bytes | None:
    """As `files.read_bytes`, with each fault as an Unreadable that calls the file `name`."""
    try:
        if not os.path.isfile(place):
            if not os.path.lexists(place):
                return None
            raise Unreadable("unreadable", f"{name} is not a plain file.", "Move it aside.")
        if os.path.getsize(place) > limit:
            raise Unreadable("too_large", f"{name} is over {round(limit / 2**20)} MB.", "Split it into smaller notes.")
        return files.read_bytes(place, wait=wait)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Unreadable("unreadable", f"{name} cannot be read: {reason_of(error)}.", read_hint(error)) from None


def decode_note(path: str, data: bytes) -> tuple[str, str]:
    try:
        return decode(data)
    except UnknownEncoding as error:
        raise Unreadable("unknown_encoding", f"{path} was left alone: {error}.", "Save it as UTF-8.") from None


def _default_agent() -> str:
    environ = os.environ
    host = next((name for variable, name in _HOSTS.items() if environ.get(variable)), None)
    if name := environ.get("MEMVAULT_AGENT") or host or environ.get("LOGNAME") or environ.get("USER"):
        return name
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "user"


def _now() -> datetime:
    if fixed := os.environ.get("MEMVAULT_NOW"):
        try:
            return parse_date(fixed)
        except ValueError:
            raise MemvaultError(
                "bad_time", f"MEMVAULT_NOW is {fixed!r}.", "Use an ISO 8601 time such as 2031-02-03T14:05:00Z."
            ) from None
    return local_now()
