"""The commands that answer a question, spelled so that they will not be refused."""

from __future__ import annotations

from memvault.core.text.names import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.features.knowledge.claims import Claim

AUTHORIZED = ' --authorized "<what the user said>"'


def replace(old: Claim, new: Claim) -> str:
    if _is_weaker(new, old):  # A guess replaces no firm claim, but whoever has checked it can end that claim.
        return retire(old, f"{new.id} was checked, and holds")
    return f"memvault retire {old.id} --for {new.id}{_authority(old, new)}"


def supersede(old: Claim, new: Claim, agent: str) -> str:
    """For the writer of `new`. The first release reads `--supersedes` too, so that is given where it can be."""
    if new.author != agent or new.supersedes or _is_weaker(new, old):
        return replace(old, new)
    return edit(new, f"--supersedes {old.id}{_authority(old, new)}")


def retire(claim: Claim, why: str) -> str:
    return f'memvault retire {claim.id} --why "{why}"{AUTHORIZED if claim.from_user else ""}'


def confirm(claim: Claim, flags: str = "") -> str:
    return f"memvault confirm {claim.id} {flags}".rstrip()


def edit(claim: Claim, flags: str) -> str:
    return f"memvault edit {_note(claim)} {claim.id} {flags}"


def tick(claim: Claim) -> str:
    return f"memvault tick {_note(claim)} {claim.id}"


def _authority(old: Claim, new: Claim) -> str:
    return AUTHORIZED if old.from_user and not (new.from_user and new.speaks_for(old)) else ""


def _note(claim: Claim) -> str:
    return shell_word(claim.session or claim.path)


def _is_weaker(new: Claim, old: Claim) -> bool:
    return new.hypothesis and not new.contests and not old.hypothesis
