"""The user's files that Obsidian or git is told to ignore. What memvault writes is never among them."""

from __future__ import annotations

import re
from collections.abc import Collection

from memvault.core.store import files, layout
from memvault.core.store.obsidian import excluded_files
from memvault.core.store.workspace import Workspace
from memvault.core.text.patterns import pattern

_GITIGNORE = ".gitignore"
_ESCAPED = pattern(r"\\(.)")  # `\*` is a star.
_TRAILING_SPACES = pattern(r"(?<!\\) +$")


class Ignored:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._ours = (f"{layout.CONTEXT}/", "memory/", f"{ws.layout.user}/", f"{ws.layout.work}/")
        self._filters = excluded_files(ws)
        self._starts = tuple(each.lower() for each in self._filters if not _is_regex(each))
        self._gitignores: dict[str, str] = {}  # A folder, with its slash -> the text of its .gitignore.
        self._rules: dict[str, list[_Rule]] = {}
        self._folders: dict[str, bool] = {"": False}
        self._noticed = 0

    def skips(self, folder: str, hidden: list[str]) -> bool:
        """Whether a walk that has met those dot-files so far need not enter the folder."""
        self.notice(hidden)
        if not folder or not (self._starts or self._gitignores) or f"{folder}/".startswith(self._ours):
            return False
        return f"{folder}/".lower().startswith(self._starts) or self._git_ignores_folder(folder)

    def notice(self, hidden: list[str]) -> None:
        for path in hidden[self._noticed :]:
            if path.rpartition("/")[2] == _GITIGNORE:
                self._gitignores[path.removesuffix(_GITIGNORE)] = files.text_or_nothing(f"{self._ws.root}/{path}")
        self._noticed = len(hidden)

    @property
    def basis(self) -> str:
        """Changes whenever `among` could."""
        return repr((self._filters, self._gitignores))

    def among(self, paths: Collection[str]) -> set[str]:
        if not (self._filters or self._gitignores):
            return set()
        found = {path for path in paths if path.lower().startswith(self._starts) or self._git_ignores(path)}
        for source in filter(_is_regex, self._filters):
            found.update(self._matching(source, paths))
        return {path for path in found if not self._ws.layout.traits_of(path).ours}

    def _matching(self, source: str, paths: Collection[str]) -> list[str]:
        from memvault.core.policy.bounded_patterns import BoundedPattern

        listed = "\n".join(paths) + "\n"
        try:
            spans = BoundedPattern(f"(?i){source[1:-1]}").spans(listed)
        except (re.error, OSError, OverflowError, RecursionError) as error:
            self._ws.warn(f"Obsidian's excluded files {source} are still searched: {error}. Simplify it in Obsidian.")
            return []
        return [listed[listed.rfind("\n", 0, start) + 1 : listed.find("\n", start)] for start, _ in spans]

    def _git_ignores_folder(self, folder: str) -> bool:
        if folder not in self._folders:
            self._folders[folder] = self._git_ignores(folder, is_folder=True)
        return self._folders[folder]

    def _git_ignores(self, path: str, *, is_folder: bool = False) -> bool:
        """Nothing comes back from an ignored folder. Else the nearest .gitignore's last matching line decides."""
        if self._git_ignores_folder(path.rpartition("/")[0]):
            return True
        end = len(path)
        while end > 0:
            end = path.rfind("/", 0, end - 1) + 1
            if path[:end] in self._gitignores:
                names = path[end:].split("/")
                for rule in self._rules_of(path[:end]):
                    if (is_folder or not rule.folders_only) and rule.matches(names):
                        return not rule.negated
        return False

    def _rules_of(self, folder: str) -> list[_Rule]:
        if folder not in self._rules:
            lines = (_TRAILING_SPACES.sub("", line) for line in reversed(self._gitignores[folder].splitlines()))
            self._rules[folder] = [_Rule(line) for line in lines if line and line[0] != "#"]
        return self._rules[folder]


class _Rule:
    """One line of a .gitignore."""

    def __init__(self, line: str) -> None:
        self.negated = line.startswith("!")
        self.folders_only = line.endswith("/")
        line = line.removeprefix("!").removesuffix("/")
        self._anchored = "/" in line  # Without a slash it matches a name at any depth.
        self._parts = [part if part == "**" else _Name(part) for part in line.removeprefix("/").split("/")]

    def matches(self, names: list[str]) -> bool:
        if not self._anchored:
            return isinstance(self._parts[0], str) or self._parts[0].matches(names[-1])
        matched = {0}  # How many of the names the parts so far can stand for.
        for number, part in enumerate(self._parts, 1):
            if isinstance(part, str):  # Any folders; at the end, anything inside.
                matched = set(range(min(matched) + (number == len(self._parts)), len(names) + 1))
            else:
                matched = {n + 1 for n in matched if n < len(names) and part.matches(names[n])}
            if not matched:
                return False
        return len(names) in matched


class _Name:
    """A pattern for one name. Most are a name or an ending, and compiling a hundred would slow every search."""

    def __init__(self, glob: str) -> None:
        self._glob = glob
        self._simple = not any(mark in glob.removeprefix("*") for mark in "*?[\\")

    def matches(self, name: str) -> bool:
        if self._simple:
            return name.endswith(self._glob[1:]) if self._glob[:1] == "*" else name == self._glob
        from fnmatch import fnmatchcase

        glob = _ESCAPED.sub(lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], self._glob)
        return fnmatchcase(name, glob.replace("[^", "[!"))


def _is_regex(source: str) -> bool:
    return len(source) > 2 and source[0] == source[-1] == "/"
