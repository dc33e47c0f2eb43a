"""One file with the compiled modules and regular expressions that a kind of command has needed so far.

Opening a hundred files of bytecode and compiling thirty patterns would be a third of a write. An entry is used only
while its source is unchanged, and a file that is missing, damaged or read-only costs only time.
"""

from __future__ import annotations

import _sre  # type: ignore[import-not-found]
import atexit
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec  # The same as importlib's, which would take a millisecond to load.
from _frozen_importlib_external import SourceFileLoader
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from re import Pattern
    from types import CodeType
    from typing import Any


class Precompiled:
    def __init__(self, path: str, package: str) -> None:
        self._path = path
        self._mark = f"{sys.version} {sys.flags.optimize} {package}\n".encode(errors="replace")
        self._modules: dict[str, tuple[tuple[int, int], bytes]] = {}
        self._patterns: dict[str, bytes] = {}
        self._grown = False
        try:
            with open(path, "rb", buffering=0) as file:
                data = memoryview(file.read())
            if data[:4] == self._checksum(data[4:]):
                self._modules, self._patterns = marshal.loads(data[4:])
        except OSError:
            pass

    def find_spec(self, name: str, folders: Sequence[str] | None, _target: object = None) -> ModuleSpec | None:
        """Python asks this first about every import."""
        if not (folders and name.startswith("memvault.")):
            return None
        stem = f"{folders[0]}{os.sep}{name.rpartition('.')[2]}"
        for source, inside in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            try:
                stat = os.stat(source)
            except OSError:
                continue
            spec = ModuleSpec(name, _Loader(name, source, self, (stat.st_size, stat.st_mtime_ns)), origin=source)
            spec.submodule_search_locations, spec.has_location, spec.cached = inside, True, self._path
            return spec
        return None

    def code(self, loader: _Loader) -> CodeType | None:
        signature, kept = self._modules.get(loader.name, (None, b""))
        code: CodeType | None = marshal.loads(kept) if signature == loader.signature else None
        if code is None:
            code = SourceFileLoader.get_code(loader, loader.name)
            self._modules[loader.name] = loader.signature, marshal.dumps(code)
            self._save_at_exit()
        return code

    def pattern(self, source: str) -> Pattern[str]:
        """As `re.compile`, without loading `re`."""
        found: Pattern[str]
        if kept := self._patterns.get(source):
            found = _sre.compile(source, *marshal.loads(kept))
            return found
        import re

        found = re.compile(source)
        if parts := _parts_of(found):
            self._patterns[source] = marshal.dumps(parts)
            self._save_at_exit()
        return found

    def _checksum(self, data: bytes | memoryview) -> bytes:
        """It fails too for another Python's file, or another copy's."""
        return crc32(data, crc32(self._mark)).to_bytes(4)

    def _save_at_exit(self) -> None:
        if not self._grown:
            self._grown = True
            atexit.register(self._save)

    def _save(self) -> None:
        data, temporary = marshal.dumps((self._modules, self._patterns)), f"{self._path}.{os.getpid()}"
        try:
            with open(temporary, "wb") as file:
                file.write(self._checksum(data) + data)
            os.replace(temporary, self._path)
        except OSError:
            try:
                os.unlink(temporary)
            except OSError:
                return


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, kept: Precompiled, signature: tuple[int, int]) -> None:
        self.name, self.path, self._kept, self.signature = name, path, kept, signature

    def get_code(self, fullname: str) -> CodeType | None:
        return self._kept.code(self)


def _parts_of(found: Pattern[str]) -> tuple[Any, ...] | None:
    """What `re` gives its engine. That is no public interface, so they count only if they make the very same pattern."""
    try:
        from re import _compiler, _parser  # type: ignore[attr-defined]

        code = [int(each) for each in _compiler._code(_parser.parse(found.pattern), 0)]
        names = {number: name for name, number in found.groupindex.items()}
        parts = (found.flags, code, found.groups, dict(found.groupindex), tuple(map(names.get, range(found.groups + 1))))
        return parts if _sre.compile(found.pattern, *parts) == found else None
    except Exception:
        return None
