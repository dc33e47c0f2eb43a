"""Names that are safe as folders on every system, in wikilinks and in block ids."""

from __future__ import annotations

from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError

# Leaves room for a conflict suffix within Windows' 260 characters and Linux's 255 bytes.
MAX_NAME_BYTES = 80
LONGEST_SLUG = MAX_NAME_BYTES - 20
HAND = "hand"

_RESERVED = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))}
_WORD = pattern(r"[^\W_]+")
_FORBIDDEN = pattern(r'[<>:"\\|?*\x00-\x1f]')
_SAFE = pattern(r"[^\W_](?:[\w. -]*[\w-])?")
_NOT_LATIN = pattern(r"[^a-z0-9]+")


def nfc(text: str) -> str:
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def spellings(name: str) -> list[str]:
    """The name with its accents composed, and decomposed as macOS may store it, if that differs."""
    if name.isascii():
        return [name]
    import unicodedata

    return list(dict.fromkeys([nfc(name), unicodedata.normalize("NFD", name)]))


def fold(name: str) -> str:
    """The form in which macOS and Windows compare names."""
    return nfc(name).casefold()


def is_reserved(name: str) -> bool:
    return name.partition(".")[0].strip().lower() in _RESERVED


def portability_fault(name: str) -> str | None:
    """Why a file name would fail on Windows or macOS, if it would."""
    if bad := _FORBIDDEN.search(name):
        return f"Windows forbids {bad[0]!r} in a name"
    if name.endswith((".", " ")):
        return "Windows forbids a dot or space at the end of a name"
    return "Windows reserves this name" if is_reserved(name) else None


def safe_name(name: str, what: str) -> str:
    """The folder for a session or project. An unsafe name gets a hash, so that no two share a folder."""
    name = nfc(name.strip())
    if not name.strip("./\\") or name.startswith(("_", ".", "/", "\\")) or ".." in name.replace("\\", "/").split("/"):
        raise MemvaultError(
            "bad_name",
            f"{name!r} cannot name a {what}: it is empty, starts with '_', '.' or a slash, or holds '..'.",
            "Use a short name such as auth-refactor.",
        )
    if _SAFE.fullmatch(name) and not is_reserved(name) and len(name.encode()) <= MAX_NAME_BYTES:
        return name
    return f"{slug(name) or what}-{digest(name, 6)}"


def slug(text: str) -> str:
    """Lower-case letters and digits of any script, joined by dashes. May be empty."""
    words = "-".join(_WORD.findall(nfc(text).lower()))
    return words.encode()[:LONGEST_SLUG].decode(errors="ignore").rstrip("-")


def author_name(agent: str) -> str:
    """An agent's name as it stands in a block id, where Obsidian allows only Latin letters and digits."""
    name = _NOT_LATIN.sub("-", agent.lower()).strip("-")[:32].rstrip("-")
    if not name or name == HAND or not agent.isascii():
        return f"{name or 'agent'}-{digest(nfc(agent), 4)}"
    return name


def shell_word(name: str) -> str:
    """The name as one word that sh will not expand. Notes hold it, so it is the same on every system."""
    if name.replace("-", "").replace("_", "").replace(".", "").isalnum():
        return name
    from memvault.core.text.shell_lines import sh_line

    return sh_line([name])


def signature(agent: str | None, person: str | None) -> str:
    """Who wrote something, for a reader: `claude`, or in a team vault `claude for Ana`."""
    return f"{agent} for {person}" if agent and person else agent or ""
