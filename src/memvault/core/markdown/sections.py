"""The sections that memvault knows, and the many ways people spell their headings."""

from __future__ import annotations

from memvault.core.text.patterns import pattern

# Name -> heading, then aliases. These take part in item keys, so they belong to the vault format.
_SECTIONS = {
    "goal": ("Goal", "goals", "objective", "objectives", "目标", "目標", "任务目标"),
    "status": ("Status", "state", "current status", "current state", "progress", "状态", "狀態", "当前状态", "进展"),
    "facts": ("Key Facts", "fact", "key fact", "关键事实", "事实", "關鍵事實", "事實"),
    "decisions": ("Decisions", "decision", "key decisions", "决策", "决定", "決策", "決定", "关键决策"),
    "todos": ("Todos", "todo", "todo list", "task", "tasks", "待办", "待办事项", "待辦", "待辦事項"),
    "questions": ("Open Questions", "question", "open question", "问题", "待解决问题", "开放问题", "未决问题", "問題"),
    "artifacts": ("Artifacts", "artifact", "artefact", "artefacts", "产物", "产出", "產出"),
    "handoff": ("Handoff", "handoffs", "handover", "handoff notes", "交接", "交接说明"),
    "changelog": ("Change Log", "变更日志", "变更记录", "變更記錄"),
    "reflection": ("Reflection", "reflections", "反思"),
    "related": ("Related Memories", "related memory", "相关记忆"),
    "log": ("Log", "daily log", "日志"),
    "signals": ("Signals",),
}  # fmt: skip

SESSION_SECTIONS = ("goal", "status", "facts", "decisions", "todos", "questions", "artifacts", "handoff")
TAGGED_SECTIONS = ("facts", "decisions")
GENERATED_SECTIONS = ("changelog", "reflection", "related")

_BY_ALIAS = {alias.lower().replace(" ", ""): name for name, aliases in _SECTIONS.items() for alias in (name, *aliases)}
_DECORATION = pattern(r"[(（][^()（）]*[)）]|\{#[^{}]*\}|\s\^[\w-]+$|^\W*(?:[ivx]+[.)]\s|[一二三四五六七八九十]+、)")
_NOT_LETTERS = pattern(r"[\W\d_ℹ]+")


def section_name(title: str) -> str | None:
    """The section that a heading or an argument names, whatever its case, numbering or emoji."""
    lower = title.lower()
    if name := _BY_ALIAS.get(lower.replace(" ", "")):
        return name
    if len(lower) > 80 or (lower.isascii() and lower.replace(" ", "").isalpha()):  # Nothing to strip.
        return None
    letters = _NOT_LETTERS.sub("", _DECORATION.sub("", lower))
    if letters in _BY_ALIAS or letters.isascii():
        return _BY_ALIAS.get(letters)
    # `Key Facts / 关键事实` says the same in two languages.
    name = _BY_ALIAS.get("".join(filter(str.isascii, letters)))
    return name if name and name == _BY_ALIAS.get("".join(c for c in letters if not c.isascii())) else None


def section_heading(name: str) -> str:
    return f"## {_SECTIONS[name][0]}"


def section_order(name: str) -> int:
    """Where a new section goes. The Change Log is always last."""
    names = [known for known in _SECTIONS if known != "changelog"]
    return len(names) + 1 if name == "changelog" else names.index(name) if name in names else len(names)
