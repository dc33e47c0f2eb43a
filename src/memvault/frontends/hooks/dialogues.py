"""Dialogues waiting to be shelved: stripped, redacted, outside the vault, and readable by their owner only."""

from __future__ import annotations

import os
import time

from memvault.core.store import files
from memvault.core.store.state import writable_state_folder
from memvault.core.text.dates import utc_minute
from memvault.core.text.digests import digest
from memvault.frontends.hooks.chats import KEPT_DAYS, Chat, load_chat, save_chat
from memvault.frontends.launcher import command_line, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.frontends.hooks.call import HookCall

OFFERS = 3  # Starts at which one dialogue is offered. After that it waits in silence.
_LISTED = 3


def folder() -> str:
    return os.path.join(writable_state_folder(), "dialogues")


def _prefix(ws: Workspace) -> str:
    return f"{digest(ws.root, 8)}-"


def keep(call: HookCall, ws: Workspace, chat: Chat) -> bool:
    """Save the chat's dialogue. Returns whether there is something new to offer."""
    from memvault.features.transcripts.conversations import extract_dialogue
    from memvault.features.transcripts.readers.dialogue import PARTIAL

    transcript = os.path.join(call.cwd, os.path.expanduser(call.text("transcript_path")))
    if not os.path.isfile(transcript) or not os.path.getsize(transcript):
        return False  # A chat that is closed before its first prompt has none.
    os.makedirs(folder(), mode=0o700, exist_ok=True)
    text = extract_dialogue(ws, transcript, deadline=time.monotonic() + call.seconds_left() * 0.6)
    data = text.encode(errors="replace")
    path = os.path.join(folder(), f"{_prefix(ws)}{chat.key}.md")
    before = files.read_bytes(path) or b""
    # One that ran out of time must not replace a longer one. A whole one may be shorter, after a rewind.
    if not data.strip() or data == before or (PARTIAL in text and len(before) >= len(data)):
        return False
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))  # The write keeps this mode.
    files.write_atomically(path, data)
    return True


def offer(call: HookCall, ws: Workspace, chat: Chat) -> str:
    """A few lines on this project's latest waiting dialogues, or nothing."""
    prefix, place = _prefix(ws), folder()
    waiting = [
        (os.stat(os.path.join(place, name)), name) for name in files.list_names(place) if name.startswith(prefix)
    ]
    lines: list[str] = []
    for stat, name in sorted(waiting, key=lambda pair: -pair[0].st_mtime):
        key = name.removeprefix(prefix).removesuffix(".md")
        owner = chat if key == chat.key else load_chat(key)
        # One start more than it is offered at, to see whether the last offer was taken up.
        if stat.st_size and owner.offers <= OFFERS and _same_work(owner, chat):
            owner.offers += 1
            save_chat(call, owner)
            path, when = os.path.join(place, name), utc_minute(stat.st_mtime)
            if _is_shelved(ws, source := _source(path), stat.st_mtime):
                if not call.dry_run:
                    files.remove(path)
            elif owner.offers <= OFFERS:
                lines.append(f"- {word(path)} ({when} UTC, {-(-stat.st_size // 1000):,} kB; SOURCE is {word(source)})")
        if len(lines) == _LISTED:
            break
    if not lines:
        return ""
    shelve = 'shelve --slug SLUG --title "TITLE" --kind session --digest "DIGEST" --body FILE --source SOURCE'
    return "\n".join([
        f"Earlier dialogue is waiting to be shelved (kept {KEPT_DAYS} days). Do not read it yourself: at a pause, have "
        "a fresh subagent judge whether it is worth keeping and write a summary with no personal data to FILE.",
        *lines,
        f"Shelve the summary, and the dialogue is deleted for you: {command_line(ws.root, ws.agent, shelve)}",
    ])  # fmt: skip


def _same_work(owner: Chat, chat: Chat) -> bool:
    if owner.folder == chat.folder:  # A repository's label changes with its first commit.
        return True
    if owner.repository and chat.repository:
        from memvault.features.knowledge.repository import Repository

        remote, _, origin = chat.repository.rpartition(" ")
        return Repository("", remote, origin, origin).matches(owner.repository)
    return owner.project in (chat.project, "")


def _source(path: str) -> str:
    """The turns that a dialogue holds, as `import` names them, so that it can tell that they are shelved."""
    from collections import Counter

    from memvault.features.transcripts.readers.dialogue import read_dialogue
    from memvault.features.transcripts.readers.scan import Scan

    with open(path, encoding="utf-8", errors="replace") as file:
        turns = Counter(conversation.id for conversation, turn in read_dialogue(Scan(), file) if turn)
    return ",".join(f"{name}#1-{count}" for name, count in turns.items()) or "none"


def _is_shelved(ws: Workspace, source: str, kept_at: float) -> bool:
    """Whether these turns were shelved after the dialogue was kept. An agent would have to ask before an `rm`."""
    from memvault.features.shelf.episodes import list_episodes, shelved_at

    same = (episode for episode in list_episodes(ws) if episode.source == source != "none")
    return any(shelved_at(ws, episode) >= kept_at for episode in same)
