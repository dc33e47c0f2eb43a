"""LoCoMo, BEAM and XQuAD as vaults with questions, for `retrieval.py` and `lines.py`."""

import gzip
import json
import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

PROJECT = "chat"


@dataclass
class Question:
    text: str
    gold_notes: set[str]  # Paths.
    gold_lines: list[str]
    old_lines: list[str] = field(default_factory=list)  # What the gold lines have made outdated.


@dataclass
class Corpus:
    name: str
    notes: dict[str, str]  # Path -> text.
    questions: list[Question]

    def write(self, root: Path) -> None:
        """Add the notes to the vault at `root`."""
        for path, text in self.notes.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, encoding="utf-8")


def locomo(data: Path) -> list[Corpus]:
    """A vault for each conversation, with a note for each session and a line for each turn."""
    return [_conversation(file) for file in sorted(data.glob("locomo/*.json"))]


def _conversation(file: Path) -> Corpus:
    data = json.loads(file.read_text(encoding="utf-8"))
    conversation, notes, said = data.get("conversation", data), {}, {}
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            day = conversation[f"{name}_date_time"]
            lines = {turn["dia_id"]: _turn(turn) for turn in turns}
            notes[_reference(name)] = "\n".join(["---", f'date: "{day}"', "---", day, *lines.values(), ""])
            said |= lines
    questions = []
    for each in data["qa"]:
        evidence = " ".join(each.get("evidence", []))
        sessions = {_reference(f"session_{n}") for n in re.findall(r"D(\d+)", evidence)}
        if each["category"] <= 4 and sessions:
            turns = [said[turn] for turn in re.findall(r"D\d+:\d+", evidence) if turn in said]
            questions.append(Question(each["question"], sessions, turns))
    return Corpus(file.stem, notes, questions)


def _turn(turn: dict) -> str:
    image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return " ".join(f"{turn['speaker']}: {turn['text']}{image}".split())


def xquad(data: Path) -> list[Corpus]:
    """A vault for each language, with a reference note for each paragraph."""
    return [
        Corpus(
            vault["id"],
            {_reference(name): "\n".join([*note["lines"], ""]) for name, note in vault["notes"].items()},
            _questions(vault, _reference),
        )
        for vault in _vaults(data / "xquad")
    ]


def beam(data: Path) -> list[Corpus]:
    """A vault for each chat: done sessions of one project, a day apart, with their lines as facts."""
    return [
        Corpus(
            vault["id"],
            {_session(name): _done(name, n, note["lines"]) for n, (name, note) in enumerate(vault["notes"].items())},
            _questions(vault, _session),
        )
        for vault in _vaults(data / "beam")
    ]


def _done(name: str, number: int, facts: list[str]) -> str:
    day = date(2025, 1, 1) + timedelta(number)
    head = f"---\nsession: {name}\nproject: {PROJECT}\nstatus: done\nagent: claude\nupdated: {day}T10:00:00Z\n---\n"
    return f"{head}## Key Facts\n" + "".join(
        f"- `[U]` {fact} ^claude-{number:02x}{n:04x}\n" for n, fact in enumerate(facts)
    )


def _vaults(folder: Path) -> list[dict]:
    files = sorted(folder.glob("*.jsonl.gz"))
    return [json.loads(line) for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]


def _questions(vault: dict, path_of) -> list[Question]:
    def lines(places):
        return [vault["notes"][name]["lines"][n] for name, n in places]

    return [
        Question(
            each["text"],
            set(map(path_of, each["gold_notes"])),
            lines(each["gold_lines"]),
            lines(each.get("old_lines", ())),
        )
        for each in vault["questions"]
        if each["gold_notes"]
    ]


def _reference(name: str) -> str:
    return f"references/notes/{name}.md"


def _session(name: str) -> str:
    return f"context/{name}/CONTEXT.md"
