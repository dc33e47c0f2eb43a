"""Who the user is. A vault has one user, with no name, unless its settings say `team: true`."""

from __future__ import annotations

import os

from memvault.core.store.state import default_person
from memvault.core.text.digests import digest
from memvault.core.text.names import is_reserved, slug
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError

MAX_NAME = 60


def person_name(given: str | None) -> str:
    """The name that was given, else $MEMVAULT_PERSON, else this device's default. Empty if there is none."""
    name = one_line(given or os.environ.get("MEMVAULT_PERSON") or default_person()).lstrip("@")
    # It stands in a field of each item, which a bracket would end.
    if name and (len(name) > MAX_NAME or not slug(name) or not name.isprintable() or set(name) & set("()（）\\`%<^")):
        hint = f"Use at most {MAX_NAME} letters, digits, spaces, dots and dashes."
        raise MemvaultError("bad_person", f"{one_line(name, 80)!r} cannot name a person.", hint)
    return name


def person_key(name: str | None) -> str:
    """`Ana López` and `ana-lópez` are one person. This is also the name of their memory's folder."""
    key = slug(name or "")
    return f"{key}-{digest(key, 4)}" if is_reserved(key) else key
