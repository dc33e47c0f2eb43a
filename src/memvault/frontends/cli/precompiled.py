"""One file with the compiled modules and regular expressions that a kind of command has needed so far.

Opening a hundred files of bytecode and compiling thirty patterns would be a third of a write. An entry is used only
while its source is unchanged, and a file that is missing, damaged or read-only costs only time.

The file also lists what each module imported as it was loaded. Those are loaded ahead of it, without importlib, whose
locks and searches take longer than running a module does. So `-X importtime` counts them as part of that module.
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
    from collections.abc import Callable, Sequence
    from re import Pattern
    from types import ModuleType
    from typing import Any

    Signature = tuple[int, int]  # A source's size and time.

_LONGEST_LIST = 2**20  # Bytes. A damaged length must not fill memory.


class Precompiled:
    def __init__(self, path: str) -> None:
        self._path = path
        self._mark = ascii((sys.version, sys.flags.optimize, __file__, os.stat(__file__).st_mtime_ns)).encode()
        self._listed: dict[str, tuple[Signature, int, int, int]] = {}  # With each one's offset, size and checksum.
        self._compiled: dict[str, tuple[Signature, bytes]] = {}  # In this call.
        self._patterns: dict[str, bytes] = {}
        self._needs: dict[str, list[str]] = {}  # For each module, those of ours that it was the first to import.
        self._loading: list[str] = []  # The same so far, for the module that is being loaded now.
        self._grown = False
        try:
            self._read = _reader(path)
            start = self._read(8, 0)
            self._code_at = 8 + min(int.from_bytes(start[4:]), _LONGEST_LIST)
            if start[:4] == self._checksum(head := self._read(self._code_at - 8, 8)):
                self._listed, self._patterns, self._needs = marshal.loads(head)
        except OSError:
            return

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

    def execute(self, loader: _Loader, module: ModuleType) -> None:
        name = loader.name
        if kept := self._kept(name, loader.signature):
            code = marshal.loads(kept)
        else:
            code = loader.get_code(name)
            self._compiled[name], self._needs[name] = (loader.signature, marshal.dumps(code)), []
            self._save_at_exit()
        if "threading" in sys.modules:  # Another thread could be importing too, and then the locks are needed.
            exec(code, vars(module))
            return
        self._loading.append(name)
        outer = self._loading
        try:
            self._loading = [] if kept else self._needs[name]  # Only a new module's list is filled in.
            for needed in self._needs[name]:
                if needed not in sys.modules:
                    self._load(needed)
            exec(code, vars(module))
        finally:
            self._loading = outer

    def _load(self, name: str) -> None:
        """As `import` would. One that cannot be found is left for the statement that names it."""
        above, _, own = name.rpartition(".")
        package = sys.modules.get(above)
        spec = self.find_spec(name, package.__path__) if package else None
        if not (spec and spec.loader):
            return
        module = type(sys)(name)
        module.__spec__, module.__loader__, module.__file__, module.__package__ = spec, spec.loader, spec.origin, above
        if spec.submodule_search_locations:
            module.__path__, module.__package__ = spec.submodule_search_locations, name
        try:
            sys.modules[name] = module
            spec.loader.exec_module(module)
        except BaseException:  # A hook's time can run out here.
            sys.modules.pop(name, None)
            raise
        setattr(package, own, module)

    def _kept(self, name: str, wanted: Signature) -> bytes:
        signature, offset, size, checksum = self._listed.get(name, (None, 0, 0, 0))
        try:
            data = self._read(size, self._code_at + offset) if signature == wanted else b""
        except OSError:
            return b""
        return data if crc32(data) == checksum else b""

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

    def _checksum(self, data: bytes) -> bytes:
        """It fails too for the file of another Python, or of another copy or version of memvault."""
        return crc32(data, crc32(self._mark)).to_bytes(4)

    def _save_at_exit(self) -> None:
        if not self._grown:
            self._grown = True
            atexit.register(self._save)

    def _save(self) -> None:
        """A checksum, the length of the contents list, that list, and then each module's code."""
        earlier = {name: (signature, self._kept(name, signature)) for name, (signature, *_) in self._listed.items()}
        listed, codes = {}, bytearray()
        for name, (signature, code) in (earlier | self._compiled).items():
            listed[name] = signature, len(codes), len(code), crc32(code)
            codes += code
        head = marshal.dumps((listed, self._patterns, self._needs))
        temporary = f"{self._path}.{os.getpid()}"
        try:
            with open(temporary, "wb") as file:
                file.write(self._checksum(head) + len(head).to_bytes(4) + head + codes)
            os.replace(temporary, self._path)
        except OSError:
            try:
                os.unlink(temporary)
            except OSError:
                return


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, kept: Precompiled, signature: Signature) -> None:
        self.name, self.path, self._kept, self.signature = name, path, kept, signature

    def exec_module(self, module: ModuleType) -> None:
        self._kept.execute(self, module)


def _reader(path: str) -> Callable[[int, int], bytes]:
    """Takes a size and an offset. Windows cannot replace a file that is open, so there it is read whole."""
    if sys.platform == "win32":
        with open(path, "rb") as file:
            data = file.read()
        return lambda size, offset: data[offset : offset + size]
    descriptor = os.open(path, os.O_RDONLY)
    return lambda size, offset: os.pread(descriptor, size, offset)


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
