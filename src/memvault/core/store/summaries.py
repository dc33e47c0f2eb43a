"""What the views and audits need to know of a session or lasting memory, small enough to cache."""

from __future__ import annotations

from memvault.core.markdown.blocks import CHANGE, FRONTMATTER, ITEM, PROSE, RULE, Block
from memvault.core.markdown.frontmatter import Property
from memvault.core.markdown.note import Note
from memvault.core.merge.changelog import logged_changes
from memvault.core.merge.keys import flagged_edits
from memvault.core.store import layout
from memvault.core.text.dates import AmbiguousDate, parse_date
from memvault.records import Finding, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.kinds import Kind

UNQUOTED_FIX = 'Write it as name: "value", with the space and the double quotes.'
REQUIRED = ("session", "topic", "status", "agent", "updated")
IMPORTANCE_WORDS = {"high": 0.9, "medium": 0.5, "low": 0.3, "高": 0.9, "中": 0.5, "低": 0.3}
_STATUS_WORDS = {
    **dict.fromkeys(("active", "open", "in progress", "in-progress", "进行中"), "active"),
    **dict.fromkeys(("done", "closed", "complete", "completed", "finished", "完成", "已完成"), "done"),
}


class Summary(Record):
    path: str
    kind: Kind
    name: str  # The session or project.
    topic: str = ""
    status: str = "active"
    agent: str = ""
    project: str = ""
    repository: str = ""
    checkout: str = ""  # A hash of the folder in which that repository was.
    person: str = ""  # In a team vault, whose memory it is or who opened it.
    importance: float = 0.5
    updated: float | None = None  # None if it is missing or unclear.
    last_access: float | None = None
    access_count: int = 0
    dates_clear: bool = True
    last_change: str = ""  # The latest event in its Change Log.
    has_changelog: bool = False
    flagged: list[tuple[str, int]] = []  # Concurrent edits: id, line.
    rules_on: list[str] = []  # The ids that its corrections and verdicts name.
    faults: list[tuple[int, str, str, str]] = []  # In the frontmatter: line, code, message, fix.
    status_line: int = 1
    changelog_line: int = 1

    @property
    def tier(self) -> str:
        return "cold" if layout.is_archived(self.path) else "warm" if self.status == "done" else "hot"

    @property
    def findings(self) -> list[Finding]:
        return [Finding(self.path, *fault) for fault in self.faults]


def parse_importance(text: str) -> float:
    """Raises ValueError unless it is high, medium, low or a number from 0 to 1."""
    word = text.strip().lower().replace(",", ".")
    value = IMPORTANCE_WORDS.get(word) or (float(word[:-1]) / 100 if word.endswith("%") else float(word))
    if not 0 <= value <= 1:
        raise ValueError(text)
    return value


def parse_status(text: str) -> str | None:
    return _STATUS_WORDS.get(text.lower().strip(" .✅"))


def summarize(path: str, kind: Kind, note: Note) -> Summary:
    summary = Summary(path, kind, "" if kind == "user" else layout.owner_of(path))
    properties = note.properties()
    summary.faults = frontmatter_faults(note, properties)
    for name in ("repository", "checkout", "person"):
        setattr(summary, name, (properties[name].text if name in properties else None) or "")
    if kind == "session":
        _read_session(summary, properties)
    else:
        summary.project = summary.name
    summary.flagged = [(item_id, versions[0].line) for item_id, versions in flagged_edits(note).items()]
    summary.rules_on = [item_id for item in note.rulings() for item_id in item.ruled_ids]
    summary.last_change = max((line.event for line in logged_changes(note)), default="")
    changelog = [block for block in note.blocks if block.section == "changelog"]
    summary.has_changelog = _has_entry(changelog)
    summary.changelog_line = max(changelog[0].line, 1) if changelog else 1
    return summary


def _has_entry(changelog: list[Block]) -> bool:
    """People keep a Change Log as a list, as dated lines or as a table, whose first two lines are its header."""
    if any(block.kind == CHANGE or (block.kind == ITEM and block.item.text) for block in changelog):
        return True
    prose = [block.raw.strip() for block in changelog if block.kind == PROSE]
    return sum(line[0] == "|" for line in prose) > 2 or any(line.lstrip("[*")[:2].isdigit() for line in prose)


def frontmatter_faults(note: Note, properties: dict[str, Property]) -> list[tuple[int, str, str, str]]:
    faults = [
        (p.line, "invalid_frontmatter", f"{p.name} is not valid YAML: {p.fault}.", UNQUOTED_FIX)
        for p in properties.values()
        if p.fault
    ]
    for found in properties.values():
        value = found.value if isinstance(found.value, str) else ""
        dated = len(value) == 10 and value[4] == value[7] == "-" and value.replace("-", "").isdigit()
        if dated and found.name not in ("updated", "last_access") and value[:4] >= "1900":
            _read_date(found, faults)
    rules = [block for block in note.blocks if block.kind == RULE and block.place == FRONTMATTER]
    if len(rules) == 1:
        faults.append(
            (
                rules[0].line,
                "invalid_frontmatter",
                "The frontmatter is not closed.",
                "Add a line '---' after the last property.",
            )
        )
    return faults


def _read_session(summary: Summary, properties: dict[str, Property]) -> None:
    texts = {name: text for name, found in properties.items() if (text := found.text)}

    def fault(name: str, wanted: str) -> None:
        summary.faults.append(
            (properties[name].line, "bad_property", f"{name} is {texts[name]!r}.", f"Set {name} to {wanted}.")
        )

    for name in REQUIRED:
        if name not in texts:
            summary.faults.append(
                (1, "missing_property", f"The property {name} is missing.", f"Add '{name}:' to the frontmatter.")
            )
    summary.topic = texts.get("topic", summary.name)
    summary.agent = texts.get("agent", "")
    summary.project = texts.get("project", summary.name).strip("[]")
    summary.status_line = properties["status"].line if "status" in properties else 1
    if status := parse_status(texts.get("status", "active")):
        summary.status = status
    else:
        fault("status", "active or done")
    try:
        summary.importance = parse_importance(texts.get("importance", "medium"))
    except ValueError:
        fault("importance", "high, medium, low or a number from 0 to 1")
    count = texts.get("access_count", "0").removesuffix(".0")
    if count.isdecimal() and len(count) < 10:
        summary.access_count = int(count)
    else:
        fault("access_count", "a whole number")
    if "updated" in texts:
        summary.updated = _read_date(properties["updated"], summary.faults)
    if "last_access" in texts:
        summary.last_access = _read_date(properties["last_access"], summary.faults)
    summary.dates_clear = summary.updated is not None and ("last_access" in texts) == (summary.last_access is not None)


def _read_date(found: Property, faults: list[tuple[int, str, str, str]]) -> float | None:
    try:
        return parse_date(found.text or "").timestamp()
    except AmbiguousDate:
        code, why = "ambiguous_date", "could be day first or month first"
    except ValueError:
        code, why = "bad_date", "is not a date"
    faults.append((found.line, code, f"{found.name}: {found.text!r} {why}.", "Write it as YYYY-MM-DD."))
    return None
