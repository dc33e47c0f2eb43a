"""The Vault methods that check a vault and file its references."""

from __future__ import annotations

from memvault.api.base import VaultBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from memvault.api.base import Options
    from memvault.api.doctor import Diagnosis
    from memvault.sessions.promotion import Promoted


class CheckMethods(VaultBase):
    def doctor(self, *, fix: bool = False, **options: Unpack[Options]) -> Diagnosis:
        """Check the vault. With `fix`, mend what is safe to mend: a batch."""
        from memvault.api.doctor import doctor

        return self._run(options, lambda ws: doctor(ws, fix))

    def promote(
        self, source: str, to: str, *, topic: str | None = None, body: str | None = None, **options: Unpack[Options]
    ) -> Promoted:
        """File a note or session in a layer of `references/`. Needs `authorized`, the user's own words."""
        from memvault.sessions.promotion import promote

        return self._run(options, lambda ws: promote(ws, source, to, topic, body))
