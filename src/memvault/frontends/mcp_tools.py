"""The MCP tools: the lifecycle, search, shelving and shaping, fifteen in all.

Every chat pays for these descriptions, so they are short, and an optional argument is "" where it is not given.
"""

import json
from collections.abc import Callable
from typing import Any, Literal

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from memvault.core.markdown.fields import GIVEN
from memvault.errors import NeedsConfirmation
from memvault.features.sessions.batches import parse_batch
from memvault.frontends.hooks.formats import HOSTS
from memvault.frontends.reasons import reason
from memvault.records import plain
from memvault.vault import Vault

_WROTE_TO_USER = "This went to the user's memory, which every project is given. For one project, pass project or cwd."

Section = Literal["goal", "status", "facts", "decisions", "todos", "questions", "artifacts", "handoff", "log"]
Action = Literal["edit", "tick", "remove", "retire", "confirm", "pin", "unpin"]
Step = Literal["append", "gate", "resolve", "approve", "mode", "summary", "tail", "verify", "carry"]
Call = Context[Any, Any]


def _author(agent: str | None, client: str) -> str:
    """Copilot and others also start the servers in Claude Code's `.mcp.json`, whose entry names `claude`."""
    hosts = [host.agent for host in HOSTS.values()]
    speaking = next((name for name in hosts if name in client.lower()), None)
    return (speaking if agent in hosts else None) or agent or client or "mcp"


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _fields(*values: str) -> dict[str, Any]:
    return _given(**dict(zip(GIVEN, values, strict=True)))


class Tools:
    """Each public method is a tool. They run in parallel threads, and each call has its own workspace."""

    def __init__(
        self, root: str, agent: str | None, *, person: str | None = None, dry_run: bool = False, redact: bool = False
    ) -> None:
        self._root, self._agent, self._person, self._dry_run, self._redact = root, agent, person, dry_run, redact
        self._cwd = "."  # The last that a call gave. A client may start the server anywhere.

    def _run(
        self,
        ctx: Call,
        operation: Callable[[Vault], object],
        confirm: str = "",
        authorized: str = "",
        cwd: str = "",
    ) -> str:
        cwd = self._cwd = cwd or self._cwd
        warnings: list[str] = []
        client = ctx.session.client_params
        try:
            vault = Vault(
                self._root, agent=_author(self._agent, client.client_info.name if client else ""),
                yes=confirm or False, authorized=authorized, dry_run=self._dry_run, redact=self._redact,
                warn=warnings.append, person=self._person, cwd=cwd,
            )  # fmt: skip
            result = plain(operation(vault))
        except NeedsConfirmation as pending:
            hint = "Show the plan to the user. If they agree, repeat the call with confirm set to plan_id."
            result = {"applied": False, "message": pending.message, **plain(pending.details), "hint": hint}
        except Exception as error:  # The SDK would show nothing of any other exception.
            raise ToolError(reason(error)) from error
        warnings += ["The server is in a dry run: nothing is changed."] * self._dry_run
        if isinstance(result, str):
            reply = "\n".join([result, *(f"warning: {warning}" for warning in warnings)])
        else:
            reply = json.dumps({**result, "warnings": warnings} if warnings else result, ensure_ascii=False)
        return reply.encode("utf-8", "backslashreplace").decode()

    def open(self, ctx: Call, session: str, topic: str = "", project: str = "", cwd: str = "") -> str:
        """Start a session, or carry on with one, and get its brief. Call it before you write. cwd is your working
        directory: it gives the project and the files that sources cite, and later calls keep it."""
        return self._run(ctx, lambda vault: vault.open(session, **_given(topic=topic, project=project)), cwd=cwd)

    def brief(
        self, ctx: Call, session: str = "", query: str = "", project: str = "", cwd: str = "", budget: int = 1500
    ) -> str:
        """What the project knows, within budget tokens: the user's rules, handoffs, todos, decisions and facts. With a
        query, what bears on that. Use it at the start and after compaction."""
        options = _given(session=session, query=query, project=project)
        return self._run(ctx, lambda vault: vault.brief(budget=budget, **options).text, cwd=cwd)

    def show(self, ctx: Call, session: str = "", project: str = "", user: bool = False) -> str:
        """Every item of a session, or of a project's or the user's memory, with its id, provenance and standing."""

        def operation(vault: Vault) -> object:
            shown = vault.show(session or None, project=project or None, user=user)
            return {**shown.as_dict(), "items": [_without_blanks(item.as_dict()) for item in shown.items]}

        return self._run(ctx, operation)

    def todos(self, ctx: Call, project: str = "", all: bool = False) -> str:
        """A project's open todos, of closed sessions too."""
        return self._run(ctx, lambda vault: vault.todos(project or None, all=all))

    def add(
        self,
        ctx: Call,
        session: str,
        section: Section,
        text: str,
        tag: str = "",
        confidence: str = "",
        why: str = "",
        source: str = "",
        supersedes: str = "",
        cues: str = "",
        until: str = "",
        authorized: str = "",
    ) -> str:
        """Add an item to a session; section log is the project's daily log. A fact needs a tag: U (the user said it),
        I (you inferred it; needs confidence high, medium or low) or E (you read or ran it; needs source, such as
        src/pay.py:88). A decision needs why. supersedes is the id that it corrects. cues are other words that someone
        would type when it matters; until is its last day. If it replaces one under related, retire that with change."""
        given = _fields(tag, confidence, why, source, supersedes, cues, until)
        if section == "log":
            if given:
                raise ToolError("A log line takes only text. Put a fact under facts, with its tag.")
            return self._run(ctx, lambda vault: vault.log(session, text))
        return self._run(ctx, lambda vault: vault.add(session, section, text, **given), authorized=authorized)

    def change(
        self,
        ctx: Call,
        id: str,
        action: Action,
        session: str = "",
        text: str = "",
        tag: str = "",
        confidence: str = "",
        why: str = "",
        source: str = "",
        supersedes: str = "",
        cues: str = "",
        until: str = "",
        other: str = "",
        authorized: str = "",
    ) -> str:
        """Change one item. edit, tick and remove need session. retire says it no longer holds: give why, or the id that
        replaces it as other. confirm says it still holds, perhaps with a new source, or that it and other are both
        true. pin puts it first in every brief. Ending the user's claim, or rewording or removing another author's item,
        needs authorized: the user's own words asking for it."""
        given = _fields(tag, confidence, why, source, supersedes, cues, until)
        actions: dict[str, Callable[[Vault], object]] = {
            "edit": lambda vault: vault.edit(session, id, text or None, **given),
            "tick": lambda vault: vault.tick(session, id),
            "remove": lambda vault: vault.remove(session, id),
            "retire": lambda vault: vault.retire(id, why=why or None, for_id=other or None),
            "confirm": lambda vault: vault.confirm(id, source=source or None, beside=other or None),
            "pin": lambda vault: vault.pin(id),
            "unpin": lambda vault: vault.pin(id, clear=True),
        }
        if action in ("edit", "tick", "remove") and not session:
            raise ToolError(f"{action} needs session: any session of the item's project, or a memory's path.")
        return self._run(ctx, actions[action], authorized=authorized)

    def apply(self, ctx: Call, session: str, decisions: list[dict[str, str]], confirm: str = "") -> str:
        """Make several changes, all or none. Each has mark (+ add, ~ edit, - remove, x tick), section or id, and the
        rest as in add. For your regular update, of additions and ticks only, set confirm to "update": that is agreed
        already. Any other batch returns a plan; once the user agrees, repeat the call with confirm set to plan_id."""

        def operation(vault: Vault) -> object:
            agreed = confirm == "update" and all(line.mark in "+x·" for line in parse_batch(decisions))
            return vault.apply(session, decisions, yes=agreed or confirm)

        return self._run(ctx, operation)

    def remember(
        self,
        ctx: Call,
        text: str,
        tag: str,
        project: str = "",
        confidence: str = "",
        why: str = "",
        source: str = "",
        supersedes: str = "",
        cues: str = "",
        until: str = "",
        cwd: str = "",
        team: bool = False,
    ) -> str:
        """Keep a fact beyond the session. For a project, give project or cwd. With neither it is about the user, and is
        briefed in every project; team is for what a whole team has agreed. The rest is as in add."""
        given = _fields(tag, confidence, why, source, supersedes, cues, until)
        user = not (project or cwd or team)

        def operation(vault: Vault) -> object:
            result = vault.remember(text, user=user, team=team, project=project or None, **given).as_dict()
            return {**result, "note": _WROTE_TO_USER} if user else result

        return self._run(ctx, operation, cwd=cwd)

    def review(self, ctx: Call, project: str = "", limit: int = 10) -> str:
        """Claims that may no longer be true, most useful first. Check each, and answer it with change."""
        return self._run(ctx, lambda vault: vault.review(project or None, limit=limit))

    def move(
        self,
        ctx: Call,
        action: Literal["adopt", "export"],
        path: str = "",
        project: str = "",
        user: bool = False,
        format: Literal["markdown", "jsonl"] = "markdown",
        confirm: str = "",
    ) -> str:
        """adopt brings in the CLAUDE.md, rules or memory folder at path, and is confirmed like apply. export gives what
        stands, or writes it into its own part of the file at path. user means personal memory."""
        if action == "export":
            return self._run(
                ctx, lambda vault: vault.export(project or None, format=format, out=path or None, user=user)
            )
        return self._run(ctx, lambda vault: vault.adopt(path or ".", project=project or None, user=user), confirm)

    def close(self, ctx: Call, session: str, handoff: str = "") -> str:
        """Mark a session done. Write the handoff for an agent who knows nothing of this chat."""
        return self._run(ctx, lambda vault: vault.close(session, handoff=handoff or None))

    def search(
        self, ctx: Call, query: str = "", topic: str = "", project: str = "", status: str = "", since: str = "",
        tag: str = "", limit: int = 10,
    ) -> str:  # fmt: skip
        """Ranked search of the whole vault, archive included. status is active or done; since is days or a date; tag
        is U, I, E or D. Rely only on a hit whose standing is current."""
        filters = _given(topic=topic, project=project, status=status, since=since, tag=tag)

        def operation(vault: Vault) -> object:
            hits = vault.search(query or None, limit, **filters)
            return {"results": [_without_blanks(hit.as_dict()) for hit in hits]}

        return self._run(ctx, operation)

    def shelve(
        self, ctx: Call, slug: str, title: str, kind: Literal["topic", "research", "session"], digest: str, body: str,
        session: str = "", tokens_in: int = 0,
    ) -> str:  # fmt: skip
        """File a finished topic as an episode, and keep only the digest (at most 120 words) in context. body is
        Markdown with ## sections: a topic needs Decisions, a session Timeline and Open threads, research any one."""
        more = _given(session=session, tokens_in=tokens_in)
        return self._run(
            ctx, lambda vault: vault.shelve(slug=slug, title=title, kind=kind, digest=digest, body=body, **more)
        )

    def recall(self, ctx: Call, id: str, section: str = "") -> str:
        """Fetch a shelved episode by id or slug. Ask for one section when that is enough."""
        return self._run(ctx, lambda vault: vault.recall(id, section or None).text)

    def shape(
        self, ctx: Call, session: str, step: Step, value: str = "", text: str = "", effect: str = "",
        inferred: bool = False, confirm: str = "",
    ) -> str:  # fmt: skip
        """Record the shaping of a vague request. By step, value is: append, a type (shape, decision, discard, tension,
        source, artifact); gate, ASK, PROPOSE, DEFER or STOP; resolve, the gate's id; mode, SHAPING or SYNTHESIS. text
        is the signal; for approve the user's own words; for verify the artifact. SYNTHESIS needs every gate resolved,
        summary, then approve. carry copies decisions to the session, and is confirmed like apply."""
        more = _given(effect=effect)
        steps: dict[str, Callable[[Vault], object]] = {
            "append": lambda vault: vault.shape_append(session, value, text, inferred=inferred, **more),
            "gate": lambda vault: vault.shape_gate(session, value, text, **more),
            "resolve": lambda vault: vault.shape_resolve(session, value, text, inferred=inferred, **more),
            "approve": lambda vault: vault.shape_approve(session, text),
            "mode": lambda vault: vault.shape_mode(session, value, text or None),
            "summary": lambda vault: vault.shape_summary(session),
            "tail": lambda vault: vault.shape_tail(session),
            "verify": lambda vault: vault.shape_verify(session, artifact=text or None),
            "carry": lambda vault: vault.shape_carry(session),
        }
        return self._run(ctx, steps[step], confirm)


def _without_blanks(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not False and value not in (None, "", [])}
