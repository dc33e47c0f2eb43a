#!/usr/bin/env python3
"""Append-only shaping signals, with no vault. This one file runs anywhere; see `notes.py --help`.

The signals are an append-only file of numbered, checksummed records, and every reply is one line of JSON.
A record reaches the disk before the meta file counts it, and both happen under one lock. So a
crash can leave the meta file behind the records but never ahead, and one that is ahead proves a loss.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import json
import os
import sys
import time
from collections import Counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO, NoReturn

    Json = dict[str, Any]


# The same as in a vault. This file may import nothing, so a test keeps the two alike.
TYPES = ("mode", "shape", "gate", "decision", "discard", "tension", "source", "artifact")
TAIL_LIMIT = 5

LOG, META, EXPORT = "session_notes.jsonl", "session_meta.json", "session_export.json"
_RECORD = {"id": str, "ts": str, "session_id": str, "seq": int, "type": str, "text": str, "checksum": str}
# `chain` hashes every checksum up to `last_seq`; `size` is the log's length at that point.
_META = {"session_id": str, "created": str, "last_seq": int, "chain": str, "size": int}


class NotesError(Exception):
    def __init__(self, message: str, exit_code: int = 2) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def compact(value: object) -> str:
    """One line for every reader: the rare line breaks that JSON allows are escaped."""
    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def checksum(record: Json) -> str:
    body = {name: value for name, value in record.items() if name != "checksum"}
    return _hash(json.dumps(body, ensure_ascii=False, separators=(",", ":"), sort_keys=True))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def _now() -> str:
    return os.environ.get("MEMVAULT_NOW") or time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _parse(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


def _fits(value: Any, fields: dict[str, type]) -> bool:
    return isinstance(value, dict) and all(type(value.get(name)) is kind for name, kind in fields.items())


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def _replace(path: str, value: Json) -> None:
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary, "wb") as file:
            file.write(f"{json.dumps(value, ensure_ascii=False, indent=2)}\n".encode("utf-8", "backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def _lock(file: BinaryIO) -> None:
    """Held until the file is closed or the process dies."""
    if sys.platform == "win32":
        import msvcrt

        file.seek(2**31 - 2)  # A lock there bars other readers from its bytes, so it lies past the end.
        for tries_left in range(11, -1, -1):  # Each try gives up after ten seconds, which a busy machine can take.
            try:
                msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
                break
            except OSError:
                if not tries_left:
                    raise
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX)


class Notebook:
    def __init__(self, folder: str, *, dry_run: bool = False) -> None:
        self.folder = os.path.abspath(os.path.expanduser(folder))
        self.log, self.meta = (os.path.join(self.folder, name) for name in (LOG, META))
        self.dry_run = dry_run
        self.warnings: list[str] = []
        self._faults: list[str] = []

    def init(self) -> Json:
        with self._locked(writing=True):
            known = self._read_meta()
            meta = known or self._catch_up(None)
            if not known and not self.dry_run:
                _replace(self.meta, meta)
        return {"session_id": meta["session_id"], "path": self.log, "created": not known}

    def append(self, kind: str, text: str, effect: str | None) -> Json:
        if kind not in TYPES:
            raise NotesError(f"Unknown type. Use one of: {', '.join(TYPES)}.")
        if not text.strip():
            raise NotesError("The text is empty. Give some text, or - to read it from stdin.")
        if any("\ud800" <= char <= "\udfff" for char in text + (effect or "")):
            raise NotesError("The text is not valid UTF-8. Convert it first.")
        with self._locked(writing=True) as file:
            meta = self._catch_up(self._read_meta())
            seq = meta["last_seq"] + 1
            record = {"id": f"n{seq:05}", "ts": _now(), "session_id": meta["session_id"], "seq": seq}
            record.update(type=kind, text=text, **({"effect": effect} if effect and effect.strip() else {}))
            record["checksum"] = checksum(record)
            if file:
                size = self._write(file, f"{compact(record)}\n".encode())
                meta.update(last_seq=seq, chain=_hash(meta["chain"] + record["checksum"]), size=size)
                try:
                    _replace(self.meta, meta)
                except OSError as error:
                    self.warnings.append(f"The record is saved, but {META} is behind ({error.strerror}).")
        return {"note_id": record["id"], "seq": seq, "path": self.log}

    def tail(self, limit: int) -> Json:
        if limit < 0:
            raise NotesError("The limit is negative. Give a whole number of zero or more.")
        with self._locked():
            records = self._records()[-limit:] if limit else []
        return {"count": len(records), "records": records}

    def summary(self) -> Json:
        with self._locked():
            records = self._records()
        last = records[-1] if records else {}
        by_type = Counter(record["type"] for record in records)
        return {
            "total": len(records),
            "by_type": by_type,
            "last_note_id": last.get("id"),
            "last_type": last.get("type"),
        }

    def export(self, output: str | None) -> Json:
        path = os.path.realpath(os.path.expanduser(output) if output else os.path.join(self.folder, EXPORT))
        own = any(os.path.realpath(name).lower() == path.lower() for name in (self.log, self.meta))
        if own or (os.path.exists(path) and not os.path.isfile(path)):
            raise NotesError(f"The export cannot replace {path}. Give another file with --output.")
        with self._locked():
            records = self._records()
            session_id = (self._read_meta() or (records[0] if records else {})).get("session_id")
        if not self.dry_run:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            _replace(
                path, {"session_id": session_id, "exported": _now(), "record_count": len(records), "records": records}
            )
        return {"record_count": len(records), "path": path}

    def verify(self) -> Json:
        with self._locked():
            records, meta = self._records(), self._read_meta()
        if not meta and not os.path.exists(self.log):
            raise NotesError(f"There are no notes in {self.folder}. Check --dir, or run init.")
        faults, chain, highest = self._faults, "", 0
        for record in records:
            if record["checksum"] != checksum(record) or record["id"] != f"n{record['seq']:05}":
                faults.append(f"{record['id']} was changed")
            if record["seq"] <= highest:
                faults.append(f"{record['id']} is {'repeated' if record['seq'] == highest else 'out of order'}")
            highest = max(highest, record["seq"])
            chain = _hash(chain + record["checksum"]) if meta and record["seq"] <= meta["last_seq"] else chain
        before = 0
        for seq in sorted({*(record["seq"] for record in records), max(highest, meta["last_seq"] if meta else 0) + 1}):
            if seq > before + 1:
                faults.append(f"n{before + 1:05}{f' to n{seq - 1:05} are' if seq > before + 2 else ' is'} missing")
            before = seq
        if not meta:
            self.warnings.append(f"{META} is missing or damaged, so a lost last record would go unseen.")
        elif not faults and chain != meta["chain"]:
            faults.append("a record was changed, and its checksum with it")
        failure = {"ok": False, "error": f"Verification failed: {'; '.join(faults[:10])}."} if faults else {}
        return {**failure, "record_count": len(records), "faults": faults}

    @contextlib.contextmanager
    def _locked(self, *, writing: bool = False) -> Iterator[BinaryIO | None]:
        """Gives the log to append to, unless nothing may be written. Readers wait too, to see both files agree."""
        writing = writing and not self.dry_run
        if writing:
            os.makedirs(self.folder, exist_ok=True)
        elif not os.path.exists(self.log):
            yield None
            return
        with open(self.log, "a+b", 0) if writing else open(self.log, "rb", 0) as file:
            _lock(file)
            yield file if writing else None

    @staticmethod
    def _write(file: BinaryIO, data: bytes) -> int:
        """Append whole or not at all, on a line of its own. Returns the new size."""
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 1))
        data = data if file.read(1) in (b"", b"\n") else b"\n" + data
        try:
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
        return file.seek(0, os.SEEK_END)

    def _read_meta(self) -> Json | None:
        meta = _parse(_read(self.meta))
        return meta if _fits(meta, _META) else None

    def _catch_up(self, meta: Json | None) -> Json:
        """Count the records that the meta file has not. A number that was once given out is never given again."""
        size = os.path.getsize(self.log) if os.path.exists(self.log) else 0
        if meta and meta["size"] == size:
            return meta
        records = self._records()
        session_id = records[0]["session_id"] if records else os.urandom(8).hex()
        meta = meta or {"session_id": session_id, "created": _now(), "last_seq": 0, "chain": "", "size": size}
        for record in records:
            if record["seq"] > meta["last_seq"]:
                meta.update(last_seq=record["seq"], chain=_hash(meta["chain"] + record["checksum"]))
        return meta

    def _records(self) -> list[Json]:
        records = []
        for number, line in enumerate(_read(self.log).split(b"\n"), 1):
            record = _parse(line)
            if _fits(record, _RECORD):
                records.append(record)
            elif record is not None:
                self._faults.append(f"line {number} is not a record")
                self.warnings.append(f"Line {number} of {LOG} is not a record, and was skipped.")
            elif line.strip():
                self.warnings.append(f"Line {number} of {LOG} is torn, and was skipped.")
        return records


_COMMANDS = {
    "init": "start the notes; safe to repeat",
    "append": "append a signal, and reply with only its receipt",
    "tail": "the latest records",
    "summary": "how many records there are of each type",
    "export": "write every record to one JSON file",
    "verify": "find a changed, missing or reordered record; exits 1 if there is one",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise NotesError(f"{message}. See notes.py --help.")


def _parse_arguments(words: list[str]) -> argparse.Namespace:
    common = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    common.add_argument("--dir", help="the folder of the notes (default: the working directory)")
    common.add_argument("--dry-run", action="store_true", help="give the reply, and change nothing")
    common.add_argument("--json", "--yes", action="store_true", help="accepted, and without effect")
    parser = _Parser(prog="notes.py", description="Append-only shaping signals, with no vault.", parents=[common])
    commands = parser.add_subparsers(dest="command", required=True)
    made = {name: commands.add_parser(name, help=summary, parents=[common]) for name, summary in _COMMANDS.items()}
    made["append"].add_argument("--type", required=True, help=", ".join(TYPES))
    made["append"].add_argument("--text", required=True, help="the signal, or - to read it from stdin")
    made["append"].add_argument("--effect", help="what it changes for the artifact")
    made["tail"].add_argument("--limit", type=int, default=TAIL_LIMIT, help=f"default: {TAIL_LIMIT}")
    made["export"].add_argument("--output", metavar="FILE", help="default: session_export.json beside the notes")
    joined: list[str] = []
    for word in words:  # A text may start with a dash.
        joined.append(f"{joined.pop()}={word}" if joined[-1:] in (["--text"], ["--effect"]) else word)
    args = parser.parse_args(joined)
    # Before Python 3.13, argparse turns a value of `--` into an empty list.
    return argparse.Namespace(**{name: "--" if value == [] else value for name, value in vars(args).items()})


def _enclosing_vault(folder: str) -> str | None:
    while True:
        marked = any(os.path.isfile(os.path.join(folder, name)) for name in ("MOC.md", "SETTINGS.md"))
        if marked and any(os.path.isdir(os.path.join(folder, name)) for name in ("memory/user", "user memory")):
            return folder
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _admitted(folder: str, texts: list[str]) -> list[str]:
    """Notes that are kept inside a vault pass its policy gate, and only that needs memvault itself."""
    root = _enclosing_vault(os.path.realpath(folder))
    if root is None:
        return texts
    above = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    sys.path.append(os.path.dirname(os.path.dirname(above)) if above.endswith("_data") else os.path.join(above, "src"))
    try:
        from memvault.core.policy.gate import admit
        from memvault.core.store.workspace import Workspace
        from memvault.errors import MemvaultError
    except ImportError:
        raise NotesError(f"{root} is a vault. Use `memvault shape` there, or another --dir.", 4) from None
    try:
        return [admit(Workspace(root), text, "signal") for text in texts]
    except MemvaultError as error:
        raise NotesError(error.message, error.exit_code) from None


def _reply(args: argparse.Namespace) -> dict[str, Any]:
    notebook = Notebook(getattr(args, "dir", "."), dry_run="dry_run" in args)
    if args.command == "append":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").strip() if args.text == "-" else args.text
        fields = notebook.append(args.type, *_admitted(notebook.folder, [text, args.effect or ""]))
    elif args.command == "tail":
        fields = notebook.tail(args.limit)
    elif args.command == "export":
        fields = notebook.export(args.output)
    else:
        fields = getattr(notebook, args.command)()
    extras = {"warnings": notebook.warnings, "dry_run": notebook.dry_run}
    return {**fields, **{name: value for name, value in extras.items() if value}}


def main(words: list[str]) -> int:
    reply: dict[str, Any] = {"ok": True, "command": None}
    try:
        args = _parse_arguments(words)
        reply["command"] = args.command
        reply.update(_reply(args))
        code = 0 if reply["ok"] else 1
    except NotesError as error:
        reply, code = {"ok": False, "error": str(error)}, error.exit_code
    except OSError as error:
        reply, code = {"ok": False, "error": f"Could not use {error.filename or 'the notes'}: {error.strerror}."}, 2
    sys.stdout.buffer.write(f"{compact(reply)}\n".encode("utf-8", "backslashreplace"))
    return code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
