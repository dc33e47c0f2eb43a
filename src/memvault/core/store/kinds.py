"""The kinds of file in a vault, and how each is treated. `Layout.kind_of` gives a path's kind."""

from __future__ import annotations

from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Managed = Literal["session", "user", "project", "log", "shaping"]
    Kind = Managed | Literal["episode", "view", "journal", "conflict", "protocol", "template", "reference", "note"]


class Traits(Record):
    ours: bool = True  # memvault writes it. The others are the user's own.
    managed: bool = False  # Commands write it item by item, and it is reconciled with the journals.
    derived: bool = False  # It only repeats what other files hold, perhaps cut short.
    quotes: bool = False  # It retells a conversation, so a tag or an id in it proves nothing.
    searched: bool = False
    summarized: bool = False  # The catalog keeps a Summary of it.
    named_by_folder: bool = False  # All of its kind have one file name.
    belongs_to: Literal["session", "project", "user"] | None = None  # A session or project is its folder's name.
    template: str = ""  # What a new one starts from.
    zone: str = ""  # For `search --zone`. Without one, its folder decides.

    @property
    def follows_folder(self) -> bool:
        """Whether it is renamed with its session's or project's folder."""
        return self.belongs_to in ("session", "project")


KINDS: dict[Kind, Traits] = {
    "session": Traits(
        managed=True,
        searched=True,
        summarized=True,
        named_by_folder=True,
        belongs_to="session",
        template="_templates/CONTEXT.md",
    ),
    "project": Traits(
        managed=True,
        searched=True,
        summarized=True,
        named_by_folder=True,
        belongs_to="project",
        template="_templates/project-memory.md",
        zone="work",
    ),
    "user": Traits(
        managed=True, searched=True, summarized=True, belongs_to="user", template="memory/user/MEMORY.md", zone="user"
    ),
    "log": Traits(managed=True, searched=True, belongs_to="project", template="_templates/daily-log.md", zone="work"),
    "shaping": Traits(managed=True, belongs_to="session"),
    "episode": Traits(quotes=True, searched=True, zone="episodes"),
    "view": Traits(derived=True),
    "conflict": Traits(derived=True),
    "journal": Traits(),
    "protocol": Traits(ours=False),
    "template": Traits(ours=False),
    "reference": Traits(ours=False, searched=True, zone="references"),
    "note": Traits(ours=False, searched=True),
}

MANAGED_KINDS = tuple(kind for kind, traits in KINDS.items() if traits.managed)
SUMMARIZED_KINDS = tuple(kind for kind, traits in KINDS.items() if traits.summarized)
