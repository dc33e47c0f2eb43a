"""Before a tool call: ask about an edit under references/, and refuse an edit of a view or a journal.

A call that may go ahead is given the claims that cite its files.
"""

from __future__ import annotations

import os

from memvault.core.store.paths import ignores_case, relative
from memvault.frontends.hooks.formats import HOSTS, can_ask, context_reply, objection_reply
from memvault.frontends.hooks.tools import read_tool_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.frontends.hooks.call import HookCall
    from memvault.frontends.hooks.tools import FileChange, ToolUse


def handle(call: HookCall) -> dict[str, object] | None:
    uses: list[ToolUse] = []
    objections: list[tuple[str, str]] = []
    if not call.attempt(lambda: uses.append(read_tool_use(call))):
        return None
    if call.hook == "pre-tool":
        call.attempt(lambda: _check(call, uses[0], objections))
    if objections:
        return objection_reply(call.host, *max(objections, key=lambda objection: objection[0] == "deny"))
    places = [*uses[0].reads, *(change.path for change in uses[0].changes if not change.path.startswith("/dev/"))]
    texts: list[str] = []
    if places and call.speaks and call.hook == HOSTS[call.host].file_hook:
        from memvault.frontends.hooks.cited_files import context
        from memvault.frontends.hooks.speaker import speaks

        if speaks(call):
            call.attempt(lambda: texts.append(context(call, places)))
    return context_reply(call.host, call.hook, texts[0]) if any(texts) else None


def _check(call: HookCall, use: ToolUse, objections: list[tuple[str, str]]) -> None:
    for change in use.changes:
        # Both spellings count: a link may lead into a vault, and a vault's folder may be a link out of it.
        for place in dict.fromkeys((os.path.abspath(change.path), os.path.realpath(change.path))):
            if (root := _vault_above(place)) and (objection := _judge(call, root, place, change)):
                objections.append(objection)
    if use.session:
        from memvault.frontends.hooks.chats import chat_of, save_chat

        if (chat := chat_of(call)).session != use.session:
            # A chat with no record may be in a project that is switched off, which only the vault knows.
            if not (chat.folder or call.off):
                call.run(lambda ws: None)
            save_chat(call, chat.replace(session=use.session))


def _vault_above(place: str) -> str | None:
    from memvault.core.store.layout import nearest_root

    return nearest_root(os.path.dirname(place))


def _judge(call: HookCall, root: str, place: str, change: FileChange) -> tuple[str, str] | None:
    from memvault.core.store import layout
    from memvault.core.store.settings import Settings
    from memvault.frontends.launcher import command_line

    def command(words: str) -> str:
        return command_line(root, call.agent, words)

    shape, settings = layout.detect_layout(root) or layout.Layout(classic=False), Settings(root)
    path = relative(root, place)
    if ignores_case(root):  # Then References/ and references/ are one folder.
        path = next((view for view in (*shape.views, layout.MOC) if view.lower() == path.lower()), path.lower())
    kind = shape.kind_of(path)
    if kind == "note":  # It may be one of the guarded folders itself.
        kind = shape.kind_of(f"{path}/")
    if kind == "reference" or settings.is_private(path):
        zone = "the user's own library" if kind == "reference" else "a private folder"
        reason = f"{path} is in {zone}, which an agent changes only when the user asks."
        if can_ask(call.host):
            return "ask", reason
        if kind == "reference":
            how = command('promote SOURCE --body FILE --to references/PATH --authorized "their words"')
            reason += f" If they did ask, put the text in a file outside the vault and run: {how}"
        return "deny", reason
    write = command('add SESSION facts "TEXT" --tag U')
    if kind == "journal":
        return "deny", (
            f"{path} is an append-only journal that memvault alone writes. To record something: {write}\n"
            f"To reverse an event: {command('undo EVENT')}"
        )
    if path == layout.MOC and not _alters_generated_part(place, change):
        return None
    if kind == "view" and (path != layout.DASHBOARD or settings.flag("dashboard", True)):
        what = f"The part of {path} between its memvault markers" if path == layout.MOC else path
        return "deny", (
            f"{what} is generated, and an edit would be overwritten. Change what it shows, for example: {write}\n"
            f"To refresh it: {command('index')}"
        )
    return None


def _alters_generated_part(place: str, change: FileChange) -> bool:
    from memvault.core.store.files import read_bytes

    before = (read_bytes(place) or b"").decode(errors="replace").replace("\r\n", "\n")
    after = change.content if change.how == "replace" else before
    for old, new, everywhere in change.edits if change.how == "edit" else ():
        after = after.replace(old, new, -1 if everywhere else 1) if old else after
    generated = _generated_part(before)
    return bool(generated) and generated != _generated_part(after.replace("\r\n", "\n"))


def _generated_part(text: str) -> str:
    from memvault.features.views.home import BEGIN, END

    start, end = text.find(BEGIN), text.rfind(END)
    return text[start:end] if 0 <= start < end else ""
