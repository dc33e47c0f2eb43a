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
    def __init__(self, path: str) -> None:
        self._path = path
        self._mark = ascii((sys.version, sys.flags.optimize, __file__, os.stat(__file__).st_mtime_ns)).encode()
        self._modules: dict[str, tuple[tuple[int, int], bytes | memoryview]] = {}
        self._patterns: dict[str, bytes] = {}
        self._grown = False
        try:
            with open(path, "rb", buffering=0) as file:
                data = memoryview(file.read())
        except OSError:
            return
        if data[:4] == self._checksum(data[4:]):
            end = 8 + int.from_bytes(data[4:8])
            listed, self._patterns = marshal.loads(data[8:end])
            for name, signature, size in listed:
                self._modules[name], end = (signature, data[end : end + size]), end + size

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
        """It fails too for the file of another Python, or of another copy or version of memvault."""
        return crc32(data, crc32(self._mark)).to_bytes(4)

    def _save_at_exit(self) -> None:
        if not self._grown:
            self._grown = True
            atexit.register(self._save)

    def _save(self) -> None:
        """A checksum, the length of the contents list, that list, and then each module's code, to be used in place."""
        listed = [(name, signature, len(code)) for name, (signature, code) in self._modules.items()]
        head = marshal.dumps((listed, self._patterns))
        data = b"".join([len(head).to_bytes(4), head, *(code for _, code in self._modules.values())])
        temporary = f"{self._path}.{os.getpid()}"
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
    """What `re` gives its engine. That is no public interface, so they count only if they make the same pattern."""
    try:
        from re import _compiler, _parser  # type: ignore[attr-defined]

        code = [int(each) for each in _compiler._code(_parser.parse(found.pattern), 0)]
        names = {number: name for name, number in found.groupindex.items()}
        parts = (
            found.flags,
            code,
            found.groups,
            dict(found.groupindex),
            tuple(map(names.get, range(found.groups + 1))),
        )
        return parts if _sre.compile(found.pattern, *parts) == found else None
    except Exception:
        return None
