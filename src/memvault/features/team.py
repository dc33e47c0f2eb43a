"""Turning a vault into a team's, and saying whose its earlier user memory is. Nothing is moved or lost."""

from __future__ import annotations

from memvault.core.markdown.note import Note
from memvault.core.store import layout
from memvault.core.store.people import person_key, person_name
from memvault.core.store.state import default_person, set_default_person
from memvault.core.store.workspace import Workspace, decode_note
from memvault.core.text.encoding import encode
from memvault.core.writing.rules import require_person
from memvault.core.writing.transaction import Transaction
from memvault.errors import MemvaultError, Refused
from memvault.features.knowledge.knowledge import knowledge_of


def make_team_vault(ws: Workspace) -> None:
    if not ws.team:
        with Transaction(ws) as tx:
            before = ws.read(layout.SETTINGS)
            text, encoding = decode_note(layout.SETTINGS, before or b"")
            settings = Note(text)
            settings.set_property("team", True)
            tx.put(layout.SETTINGS, encode(settings.render(), encoding), before=before)
            tx.commit()
        ws.settings_changed()


def claim_user_memory(ws: Workspace) -> None:
    """It stays where it is, since a device on the first release goes on writing there."""
    if not ws.team:
        raise MemvaultError("no_team", "This vault has one user, whose memory it is.", "Add --team to share the vault.")
    require_person(ws, "The earlier user memory can be claimed only by a person")
    with Transaction(ws) as tx:
        draft = tx.draft(ws.layout.user_note)
        owner = draft.note.get("person")
        if owner and person_key(owner) != person_key(ws.person) and not ws.authorized:
            hint = f'If {owner} agrees, pass their words with --authorized "...".'
            raise Refused("red_line", f"{owner} has claimed {draft.path} already.", hint)
        draft.note.set_property("person", ws.person)
        tx.record(draft, "claim", draft.name, f"claimed by {ws.person}")
        tx.commit()


def keep_person(ws: Workspace) -> None:
    """Make the person of this call the device's default."""
    if not ws.dry_run and (name := person_name(ws.person_as_given)) not in ("", default_person()):
        set_default_person(name)


def advise_team(ws: Workspace) -> None:
    """Say what a team vault still needs on this device."""
    if not ws.person:
        ws.warn("This is a team vault, and this device has no person yet. Run init again with --person NAME.")
    earlier = knowledge_of(ws, [ws.layout.user_note], recorded=True).notes.get(ws.layout.user_note)
    if earlier and (earlier.items or earlier.paragraphs) and not ws.catalog.summaries_of([earlier.path])[0].person:
        ws.warn(
            f"{earlier.path} is briefed to nobody until its owner claims it. If it is yours, "
            "run init again with --claim-user-memory."
        )
