"""Keeping a purged text from coming back through sync."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.store.drafts import Draft
    from memvault.writing.transaction import Transaction

PURGED = "(purged)"


def forget_purged(tx: Transaction, draft: Draft) -> None:
    """Runs on each reconciled draft of a vault that has had a purge, before anything is journaled."""
