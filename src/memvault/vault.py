"""The Python API. Each method imports what it needs when it is called, to keep short commands quick."""

from __future__ import annotations

import os

from memvault.core.markdown.fields import GIVEN, ItemFields
from memvault.core.store.layout import EPISODE_INDEX, INDEX, find_root
from memvault.errors import MemvaultError
from memvault.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from datetime import date
    from typing import TypeVar, Unpack

    from memvault.core.store.workspace import Workspace
    from memvault.features.archive.archive import Archived, Restored
    from memvault.features.archive.decay import Decay
    from memvault.features.brief.brief import Brief
    from memvault.features.doctor.doctor import Diagnosis
    from memvault.features.history.concurrent_edits import Resolved
    from memvault.features.history.item_history import Explained, History
    from memvault.features.history.undo import Undone
    from memvault.features.history.vault_changes import Changes
    from memvault.features.init import Initialized
    from memvault.features.linking.link import Linked
    from memvault.features.moving.adopt import Adopted
    from memvault.features.moving.export import Exported
    from memvault.features.purge.purge import Purged
    from memvault.features.reflection.reflect import Reflected, ReflectedAll
    from memvault.features.review.answers import Ruled
    from memvault.features.review.review import Reviewed
    from memvault.features.score.provenance import Audit
    from memvault.features.score.score import Score
    from memvault.features.search.hits import Hit
    from memvault.features.sessions.batches import Applied, Merged
    from memvault.features.sessions.item_commands import ItemChanged
    from memvault.features.sessions.lifecycle import Closed, Opened
    from memvault.features.sessions.promotion import Promoted
    from memvault.features.sessions.show import Shown
    from memvault.features.sessions.todos import Todos
    from memvault.features.shaping.carry import Carried
    from memvault.features.shaping.readback import ShapingSummary, Signals
    from memvault.features.shaping.signal_commands import Receipt
    from memvault.features.shaping.verify import Verified
    from memvault.features.shelf.memshelf import ShelfImported
    from memvault.features.shelf.recall import Recalled
    from memvault.features.shelf.shelve import Shelved
    from memvault.features.shelf.stats import Stats
    from memvault.features.sync.sync import Synced
    from memvault.features.transcripts.conversations import Conversations, Extracted
    from memvault.features.views.index import Index
    from memvault.runner import Options

    T = TypeVar("T")
    W = TypeVar("W", ItemChanged, Applied)


class Vault:
    """A vault on disk. Methods return typed results, print nothing, and raise MemvaultError."""

    def __init__(self, root: str | os.PathLike[str] | None = None, **options: Unpack[Options]) -> None:
        """Open a vault: `root`, else $MEMVAULT_VAULT, else the nearest one above here, else the default."""
        self.root = find_root(None if root is None else os.fspath(root))
        self._options = options

    def _run(self, options: Options, operation: Callable[[Workspace], T]) -> T:
        return run(self.root, self._options | options, operation)

    @classmethod
    def init(
        cls,
        root: str | os.PathLike[str],
        *,
        layout: str | None = None,
        default: bool = False,
        team: bool = False,
        person: str | None = None,
        claim_user_memory: bool = False,
    ) -> Vault:
        """Make a vault, or complete one, without overwriting any file. `layout` is standard or classic."""
        made = initialize(os.fspath(root), layout, default=default, team=team, claim=claim_user_memory, person=person)
        return cls(made.root, person=person)

    def open(
        self, session: str, *, topic: str | None = None, project: str | None = None,
        importance: str | float | None = None, briefed: bool = False, **options: Unpack[Options],
    ) -> Opened:  # fmt: skip
        """Create or inherit a session, and say what to read first.

        Its project defaults to the git repository that `cwd` is in. `briefed` leaves out the project's brief.
        """
        from memvault.features.brief.brief import introduce
        from memvault.features.sessions.lifecycle import open_session
        from memvault.features.views.refresh import refresh_views

        def operation(ws: Workspace) -> Opened:
            opened = open_session(ws, session, topic, project, importance)
            if not ws.dry_run:
                refresh_views(ws)
            return introduce(ws, opened, briefed=briefed)

        return self._run(options, operation)

    def brief(
        self, session: str | None = None, *, query: str | None = None, budget: int = 1500,
        project: str | None = None, **options: Unpack[Options],
    ) -> Brief:  # fmt: skip
        """What an agent needs now, in at most `budget` tokens. Writes nothing.

        With no session it is the brief of `project`, else of the git repository that `cwd` is in, else of the vault.
        """
        from memvault.features.brief.brief import build_brief

        return self._run(options, lambda ws: build_brief(ws, session, query=query, budget=budget, project=project))

    def add(
        self, session: str, section: str, text: str, *, tag: str | None = None, confidence: str | None = None,
        why: str | None = None, source: str | None = None, supersedes: str | None = None,
        cues: str | Sequence[str] | None = None, until: str | date | None = None, **options: Unpack[Options],
    ) -> ItemChanged:  # fmt: skip
        """Add an item to a section of a session."""
        from memvault.features.sessions.item_commands import add

        given = _given(tag, confidence, why, source, supersedes, cues, until)
        return self._run(options, lambda ws: _advised(ws, add(ws, session, section, text, given), warn=True))

    def edit(
        self, session: str, id: str, text: str | None = None, *, tag: str | None = None, confidence: str | None = None,
        why: str | None = None, source: str | None = None, supersedes: str | None = None,
        cues: str | Sequence[str] | None = None, until: str | date | None = None, **options: Unpack[Options],
    ) -> ItemChanged:  # fmt: skip
        """Reword an item, or change its provenance. `session` may also be a lasting memory's path."""
        from memvault.features.sessions.item_commands import edit

        given = _given(tag, confidence, why, source, supersedes, cues, until)
        return self._run(options, lambda ws: _advised(ws, edit(ws, session, id, text, given)))

    def tick(self, session: str, id: str, *, done: bool = True, **options: Unpack[Options]) -> ItemChanged:
        """Tick a todo or an open question, or clear its tick."""
        from memvault.features.sessions.item_commands import tick

        return self._run(options, lambda ws: tick(ws, session, id, done))

    def remove(self, session: str, id: str, **options: Unpack[Options]) -> ItemChanged:
        """Remove an item that this agent wrote."""
        from memvault.features.sessions.item_commands import remove

        return self._run(options, lambda ws: remove(ws, session, id))

    def apply(self, session: str, decisions: str | Sequence[object], **options: Unpack[Options]) -> Applied:
        """Apply many decisions, all or none: the text of a batch file, or a list of dictionaries."""
        from memvault.features.sessions.batches import apply, parse_batch

        return self._run(options, lambda ws: _advised(ws, apply(ws, session, parse_batch(decisions))))

    def log_change(
        self, session: str, mark: str, section: str, summary: str, *, id: str | None = None, tag: str | None = None,
        confidence: str | None = None, why: str | None = None, source: str | None = None,
        supersedes: str | None = None,
        cues: str | Sequence[str] | None = None, until: str | date | None = None, **options: Unpack[Options],
    ) -> Applied:  # fmt: skip
        """Make one `+ ~ - ·` decision. With no id, `~` and `-` only record a change made by hand."""
        from memvault.features.sessions.batches import BatchLine, log_change

        line = BatchLine(
            mark, section, id or "", summary, _given(tag, confidence, why, source, supersedes, cues, until)
        )
        return self._run(options, lambda ws: _advised(ws, log_change(ws, session, line)))

    def merge(self, session: str, *, base: str | None = None, **options: Unpack[Options]) -> Merged:
        """Reconcile one session, and say whether someone else wrote since `base`, an `updated` value."""
        from memvault.features.sessions.batches import merge

        return self._run(options, lambda ws: merge(ws, session, base))

    def log(self, session: str, text: str, **options: Unpack[Options]) -> ItemChanged:
        """Add a line to today's log of the session's project."""
        from memvault.features.sessions.lasting_memories import log

        return self._run(options, lambda ws: log(ws, session, text))

    def remember(
        self, text: str, *, user: bool = False, team: bool = False, project: str | None = None, tag: str | None = None,
        confidence: str | None = None, why: str | None = None, source: str | None = None,
        supersedes: str | None = None,
        cues: str | Sequence[str] | None = None, until: str | date | None = None, **options: Unpack[Options],
    ) -> ItemChanged:  # fmt: skip
        """Keep a lasting fact about the user, the team or one project: by default the working directory's."""
        from memvault.features.sessions.lasting_memories import remember

        given = _given(tag, confidence, why, source, supersedes, cues, until)
        return self._run(
            options,
            lambda ws: _advised(ws, remember(ws, text, given, user=user, team=team, project=project), warn=True),
        )

    def show(
        self,
        session: str | None = None,
        *,
        project: str | None = None,
        user: bool = False,
        team: bool = False,
        **options: Unpack[Options],
    ) -> Shown:
        """The items of a session, or of a project's or the user's memory, reconciled in memory. Writes nothing."""
        from memvault.features.sessions.show import show

        return self._run(options, lambda ws: show(ws, session, project, user, team))

    def todos(self, project: str | None = None, *, all: bool = False, **options: Unpack[Options]) -> Todos:
        """A project's open todos, those of done and archived sessions too. `all` gives every project's."""
        from memvault.features.sessions.todos import list_todos

        return self._run(options, lambda ws: list_todos(ws, project, every_project=all))

    def review(
        self, project: str | None = None, *, limit: int = 20, check: bool = False, **options: Unpack[Options]
    ) -> Reviewed:
        """What may no longer be true, most useful first. `check` leaves out whatever depends on the date."""
        from memvault.features.review.review import review

        return self._run(options, lambda ws: review(ws, project, limit, check=check))

    def retire(
        self, id: str, *, why: str | None = None, for_id: str | None = None, **options: Unpack[Options]
    ) -> Ruled:
        """Say that a claim no longer holds, or that the claim `for_id` replaces it."""
        from memvault.features.review.answers import retire

        return self._run(options, lambda ws: retire(ws, id, why, for_id))

    def confirm(
        self, id: str, *, source: str | None = None, beside: str | None = None, **options: Unpack[Options]
    ) -> Ruled:
        """Say that a claim still holds, with its source as it is now; or that it and `beside` are both true."""
        from memvault.features.review.answers import confirm

        return self._run(options, lambda ws: confirm(ws, id, source, beside))

    def pin(self, id: str, *, clear: bool = False, **options: Unpack[Options]) -> Ruled:
        """Put a claim first in every brief of its project, or stop doing so."""
        from memvault.features.review.answers import pin

        return self._run(options, lambda ws: pin(ws, id, clear))

    def close(self, session: str, *, handoff: str | None = None, **options: Unpack[Options]) -> Closed:
        """Mark a session done. Warns of open todos and a missing handoff."""
        from memvault.features.sessions.lifecycle import close

        return self._run(options, lambda ws: close(ws, session, handoff))

    def close_idle(self, days: float, **options: Unpack[Options]) -> Closed:
        """Close every active session that nobody has used for that many days. A batch."""
        from memvault.features.sessions.lifecycle import close_idle

        return self._run(options, lambda ws: close_idle(ws, days))

    def index(self, notify: bool = False, **options: Unpack[Options]) -> Index:
        """Refresh the views and list the sessions. `notify` also logs an index event."""
        from memvault.features.views.index import list_sessions
        from memvault.features.views.refresh import refresh_all

        def operation(ws: Workspace) -> Index:
            if notify:
                from memvault.core.writing.transaction import Transaction

                with Transaction(ws) as tx:
                    tx.event("index", INDEX, "refreshed the index")
                    tx.commit()
            ws.catalog.listing()  # Its findings are wanted too, and one sweep serves both.
            refresh_all(ws)
            return list_sessions(ws)

        return self._run(options, operation)

    def archive(self, days: float | None = None, **options: Unpack[Options]) -> Archived:
        """Move the due sessions to the archive: a batch. `days` is a plain cutoff that ignores retention."""
        from memvault.features.archive.archive import archive

        return self._run(options, lambda ws: archive(ws, days))

    def restore(self, session: str, **options: Unpack[Options]) -> Restored:
        """Bring a session back from the archive. It stays done, and this counts as an access."""
        from memvault.features.archive.archive import restore

        return self._run(options, lambda ws: restore(ws, session))

    def provenance(self, **options: Unpack[Options]) -> Audit:
        """Find ill-tagged facts and decisions by file and line, and list the hypotheses."""
        from memvault.features.score.provenance import provenance

        return self._run(options, provenance)

    def reflect(
        self, project: str, *, patterns: Sequence[str] = (), lessons: Sequence[str] = (), hints: Sequence[str] = (),
        confidence: str | None = None, out: str | os.PathLike[str] | None = None, **options: Unpack[Options],
    ) -> Reflected:  # fmt: skip
        """Bring a project's Reflection up to date, and add your own lines to it. `out` writes it elsewhere."""
        from memvault.features.reflection.reflect import reflect

        written = {"patterns": patterns, "lessons": lessons, "hints": hints}
        return self._run(options, lambda ws: reflect(ws, project, written, confidence, _place(out)))

    def reflect_all(
        self, *, every: bool = False, out: str | os.PathLike[str] | None = None, **options: Unpack[Options]
    ) -> ReflectedAll:
        """Reflect on each project with a done session, or on `every` one. `out` gets one Reflection of them all."""
        from memvault.features.reflection.reflect import reflect_all

        return self._run(options, lambda ws: reflect_all(ws, every, _place(out)))

    def decay(self, threshold: float | None = None, apply: bool = False, **options: Unpack[Options]) -> Decay:
        """Rank sessions and episodes by retention. `apply` archives the suggested sessions: a batch."""
        from memvault.features.archive.decay import decay

        def operation(ws: Workspace) -> Decay:
            result = decay(ws, threshold)
            if not apply:
                return result
            from memvault.features.archive.archive import archive

            moved = archive(ws, None, result.threshold)
            return result.replace(archived=moved.archived, findings=moved.findings)

        return self._run(options, operation)

    def score(
        self, out: str | os.PathLike[str] | None = None, record: bool = False, **options: Unpack[Options]
    ) -> Score:
        """The score and the health. `out` is a .md or .html report, and `record` keeps both for the trend."""
        from memvault.features.score.score import measure

        def operation(ws: Workspace) -> Score:
            result = measure(ws, recorded=record or out is not None)
            if out is not None:
                from memvault.features.score.report import write_report

                result.out = write_report(ws, result, os.fspath(out))
            if record:
                from memvault.features.score.trend import record_score

                record_score(ws, result)
            return result

        return self._run(options, operation)

    def search(
        self, query: str | None = None, limit: int = 10, semantic: bool = False, *, topic: str | None = None,
        status: str | None = None, since: str | float | date | None = None, project: str | None = None,
        author: str | None = None, tag: str | None = None, zone: str | None = None,
        also: Sequence[str | os.PathLike[str]] = (), download: bool = False, **options: Unpack[Options],
    ) -> list[Hit]:  # fmt: skip
        """The best passages for a question, best first. With no query, the newest notes that pass the filters.

        A search writes nothing, so an `agent` given to this call is taken as `author`.
        `also` names more vaults to read. `download` allows fetching the model that `semantic` needs.
        """
        from memvault.features.search.filters import Filters
        from memvault.features.search.query import search

        filters = Filters(topic, status, since, project, author or options.get("agent"), tag, zone)
        others = {other.root: other for other in (Vault(root, **self._options) for root in also)}
        hits = []
        for vault in ({self.root: self} | others).values():
            if download:
                from memvault.features.search.models import download_model

                vault._run(options, download_model)
            found = vault._run(
                options, lambda ws: search(ws, query or "", limit=limit, semantic=semantic or download, filters=filters)
            )
            hits += found if vault.root == self.root else [hit.replace(vault=vault.root) for hit in found]
        if others:
            hits.sort(key=lambda hit: (hit.score, "" if query else hit.updated), reverse=True)
        return hits[:limit]

    def link(self, *, method: str | None = None, threshold: float | None = None, **options: Unpack[Options]) -> Linked:
        """Give each project memory its Related Memories, by `bigram` or `tfidf`. A batch."""
        from memvault.features.linking.link import link
        from memvault.features.views.links import write_links_view

        def operation(ws: Workspace) -> Linked:
            linked = link(ws, method, threshold)
            if not ws.dry_run:
                ws.settings.require_known_format()
                with ws.lock:
                    write_links_view(ws)
            return linked

        return self._run(options, operation)

    def sync(self, *, git: bool = False, timeout: float = 60, **options: Unpack[Options]) -> Synced:
        """Reconcile every note, fold in conflict copies and refresh the views.

        With `git`, also commit, pull and push, spending at most `timeout` seconds on the network.
        """
        if git:
            from memvault.features.sync.git_sync import sync_git

            return self._run(options, lambda ws: sync_git(ws, timeout=timeout))
        from memvault.features.sync.sync import sync

        return self._run(options, sync)

    def changes(
        self, *, since: str | float | date | None = None, session: str | None = None, limit: int | None = None,
        **options: Unpack[Options],
    ) -> Changes:  # fmt: skip
        """The latest events, oldest first. `since` is a number of days, a span such as "2h", a date or a time."""
        from memvault.features.history.vault_changes import changes

        return self._run(options, lambda ws: changes(ws, since, session, limit))

    def history(self, session: str, id: str | None = None, **options: Unpack[Options]) -> History:
        """Every change to a session, or to one of its items. `session` may also be a lasting memory's path."""
        from memvault.features.history.item_history import history

        return self._run(options, lambda ws: history(ws, session, id))

    def why(self, id: str, **options: Unpack[Options]) -> Explained:
        """Who wrote an item, when and on what grounds, what it replaced and what replaced it."""
        from memvault.features.history.item_history import why

        return self._run(options, lambda ws: why(ws, id))

    def undo(self, event: str, *, dropped: bool = False, **options: Unpack[Options]) -> Undone:
        """Reverse an event. With `dropped`, only put back the agents' items that it took out."""
        from memvault.features.history.undo import undo

        return self._run(options, lambda ws: undo(ws, event, dropped))

    def resolve(self, id: str, *, keep: int | None = None, **options: Unpack[Options]) -> Resolved:
        """Keep one version of an item that was edited in two places at once. Without `keep`, list the versions."""
        from memvault.features.history.concurrent_edits import resolve

        return self._run(options, lambda ws: resolve(ws, id, keep))

    def shelve(
        self, *, slug: str, title: str, kind: str, digest: str, body: str, tokens_in: int | None = None,
        tags: Sequence[str] = (), span: str | None = None, session: str | None = None, source: str | None = None,
        notes: str | None = None, mode: str | None = None, **options: Unpack[Options],
    ) -> Shelved:  # fmt: skip
        """File a finished topic as an episode. `body` is Markdown text; `source` is what `import` calls its origin."""
        from memvault.features.shelf.shelve import shelve
        from memvault.features.shelf.submission import Submission
        from memvault.features.sync.auto_push import finish_shelving

        labels = (label or "" for label in (span, session, source, notes, mode))
        given = Submission(
            slug, title, kind, digest, body, tokens_in, [tags] if isinstance(tags, str) else list(tags), *labels
        )

        def operation(ws: Workspace) -> Shelved:
            push = ws.settings.flag("auto_push")  # Read first: a bad setting must leave the vault as it was.
            shelved = shelve(ws, given)
            finish_shelving(ws, push, id=shelved.id, path=shelved.path, text=shelved.text)
            return shelved

        return self._run(options, operation)

    def recall(self, id: str, section: str | None = None, **options: Unpack[Options]) -> Recalled:
        """An episode, or one section of it. Counts as an access."""
        from memvault.features.shelf.recall import recall

        return self._run(options, lambda ws: recall(ws, id, section))

    def stats(self, **options: Unpack[Options]) -> Stats:
        """What the shelf costs and saves, in estimated tokens."""
        from memvault.features.shelf.episodes import list_episodes
        from memvault.features.shelf.stats import measure
        from memvault.features.views.shelf import render_indexes

        def operation(ws: Workspace) -> Stats:
            episodes = list_episodes(ws)
            for finding in ws.catalog.unreadable.values():
                ws.warn(f"{finding.message} It is not counted.")
            return measure(episodes, render_indexes(episodes)[EPISODE_INDEX])

        return self._run(options, operation)

    def import_list(
        self,
        path: str | os.PathLike[str],
        *,
        find: str | None = None,
        skip_long_lines: bool = False,
        **options: Unpack[Options],
    ) -> Conversations:
        """The conversations in a transcript file, folder or zip, with proposed segments and what is shelved."""
        from memvault.features.transcripts.conversations import list_conversations

        return self._run(options, lambda ws: list_conversations(ws, path, find, skip_long_lines, ws.progress))

    def import_extract(
        self,
        path: str | os.PathLike[str],
        id: str,
        out: str | os.PathLike[str],
        *,
        skip_long_lines: bool = False,
        **options: Unpack[Options],
    ) -> Extracted:
        """Write one conversation's clean dialogue to `out`, outside the vault. `ID#3-9` takes only those turns."""
        from memvault.features.transcripts.conversations import extract

        return self._run(options, lambda ws: extract(ws, path, id, out, skip_long_lines, ws.progress, ws.dry_run))

    def import_shelf(self, path: str | os.PathLike[str], **options: Unpack[Options]) -> ShelfImported:
        """Copy the episodes of a shelf in the memshelf layout. A batch."""
        from memvault.features.shelf.memshelf import import_shelf
        from memvault.features.sync.auto_push import finish_shelving

        def operation(ws: Workspace) -> ShelfImported:
            push = ws.settings.flag("auto_push")
            result = import_shelf(ws, path)
            if result.imported:
                finish_shelving(ws, push, imported=result.imported)
            return result

        return self._run(options, operation)

    def shape_append(
        self, session: str, type: str, text: str, *, effect: str | None = None, inferred: bool = False,
        supersedes: str | None = None, **options: Unpack[Options],
    ) -> Receipt:  # fmt: skip
        """Append a shape, decision, discard, tension, source or artifact signal."""
        from memvault.features.shaping.signal_commands import append

        return self._run(options, lambda ws: append(ws, session, type, text, effect, inferred, supersedes))

    def shape_gate(
        self, session: str, strategy: str, text: str, *, effect: str | None = None, **options: Unpack[Options]
    ) -> Receipt:
        """Open a gate with one strategy: ASK, PROPOSE, DEFER or STOP."""
        from memvault.features.shaping.signal_commands import open_gate

        return self._run(options, lambda ws: open_gate(ws, session, strategy, text, effect))

    def shape_resolve(
        self, session: str, gate: str, text: str, *, effect: str | None = None, inferred: bool = False,
        **options: Unpack[Options],
    ) -> Receipt:  # fmt: skip
        """Close a gate, named by its id or number, with a decision."""
        from memvault.features.shaping.signal_commands import answer_gate

        return self._run(options, lambda ws: answer_gate(ws, session, str(gate), text, effect, inferred))

    def shape_approve(self, session: str, words: str, **options: Unpack[Options]) -> Receipt:
        """Record the operator's approval, in their own words."""
        from memvault.features.shaping.signal_commands import approve

        return self._run(options, lambda ws: approve(ws, session, words))

    def shape_mode(self, session: str, state: str, text: str | None = None, **options: Unpack[Options]) -> Receipt:
        """Move to SHAPING or SYNTHESIS. A refusal lists what is in the way."""
        from memvault.features.shaping.signal_commands import change_mode

        return self._run(options, lambda ws: change_mode(ws, session, state, text))

    def shape_tail(self, session: str, *, limit: int = 5, **options: Unpack[Options]) -> Signals:
        """The latest signals."""
        from memvault.features.shaping.readback import tail

        return self._run(options, lambda ws: tail(ws, session, limit))

    def shape_export(self, session: str, **options: Unpack[Options]) -> Signals:
        """Every signal."""
        from memvault.features.shaping.readback import tail

        return self._run(options, lambda ws: tail(ws, session, None))

    def shape_summary(self, session: str, **options: Unpack[Options]) -> ShapingSummary:
        """The state, decisions, open gates and discarded paths. Counts as the readback that SYNTHESIS needs."""
        from memvault.features.shaping.readback import summary

        return self._run(options, lambda ws: summary(ws, session))

    def shape_carry(self, session: str, **options: Unpack[Options]) -> Carried:
        """Copy decisions and open gates to the session's Decisions and Open Questions. A batch."""
        from memvault.features.shaping.carry import carry

        return self._run(options, lambda ws: carry(ws, session))

    def shape_verify(
        self, session: str, *, artifact: str | None = None, name: str = "artifact", **options: Unpack[Options]
    ) -> Verified:
        """Check the log and, if its text is given, the final artifact, which findings call `name`."""
        from memvault.features.shaping.verify import verify

        return self._run(options, lambda ws: verify(ws, session, artifact, name))

    def adopt(
        self,
        path: str | os.PathLike[str],
        *,
        project: str | None = None,
        user: bool = False,
        team: bool = False,
        **options: Unpack[Options],
    ) -> Adopted:
        """Bring in another tool's memory, as claims of a lasting memory. A batch."""
        from memvault.features.moving.adopt import adopt

        return self._run(options, lambda ws: adopt(ws, os.fspath(path), user=user, team=team, project=project))

    def export(
        self,
        project: str | None = None,
        *,
        format: str = "markdown",
        out: str | os.PathLike[str] | None = None,
        budget: int = 4000,
        user: bool = False,
        **options: Unpack[Options],
    ) -> Exported:
        """What stands as Markdown within `budget` tokens, or every claim as `jsonl`. `user` adds personal memory."""
        from memvault.features.moving.export import export

        return self._run(options, lambda ws: export(ws, project, format, _place(out), budget, user=user))

    def purge(
        self, text: str | None = None, *, item: str | None = None, session: str | None = None,
        **options: Unpack[Options],
    ) -> Purged:  # fmt: skip
        """Erase for good a text, the text of an item, or a whole session. A batch."""
        from memvault.features.purge.purge import purge_item, purge_session, purge_text

        if text is not None and item is None and session is None:
            return self._run(options, lambda ws: purge_text(ws, text))
        if item is not None and text is None and session is None:
            return self._run(options, lambda ws: purge_item(ws, item))
        if session is not None and text is None and item is None:
            return self._run(options, lambda ws: purge_session(ws, session))
        raise MemvaultError("usage", "purge takes one of a text, an item or a session.", "See `memvault purge --help`.")

    def doctor(self, *, fix: bool = False, **options: Unpack[Options]) -> Diagnosis:
        """Check the vault. With `fix`, mend what is safe to mend: a batch."""
        from memvault.features.doctor.doctor import doctor

        return self._run(options, lambda ws: doctor(ws, fix))

    def promote(
        self, source: str, to: str, *, topic: str | None = None, body: str | None = None, **options: Unpack[Options]
    ) -> Promoted:
        """File a note or session in a layer of `references/`. Needs `authorized`, the user's own words."""
        from memvault.features.sessions.promotion import promote

        return self._run(options, lambda ws: promote(ws, source, to, topic, body))


def initialize(
    folder: str, layout_name: str | None, *, default: bool, team: bool, claim: bool, **options: Unpack[Options]
) -> Initialized:
    """What `Vault.init` does, with the result that the command prints."""
    from memvault.features.init import choose_place, init

    root, layout = choose_place(folder, layout_name)
    return run(root, options, lambda ws: init(ws, default=default, team=team, claim=claim), layout=layout)


def _advised(ws: Workspace, result: W, *, warn: bool = False) -> W:
    """Answer a write's facts and decisions with their related claims, and with `warn` its near-duplicates."""
    if written := vars(result).pop("written", ()):
        from memvault.features.review.related import advise

        result.related, similar = advise(ws, written, warn=warn)
        if warn:
            vars(result)["similar"] = similar
    return result


def _given(*values: object) -> ItemFields:
    """A caller's values for the fields in GIVEN, each as text: a list of cues is joined, and a date spelled."""
    joined = (", ".join(value) if isinstance(value, list | tuple) else value for value in values)
    return ItemFields(**{name: str(value) for name, value in zip(GIVEN, joined, strict=True) if value is not None})


def _place(out: str | os.PathLike[str] | None) -> str | None:
    return None if out is None else os.fspath(out)
