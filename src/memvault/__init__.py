"""A shared memory for AI agents, kept as Markdown. The public API is `Vault` and `MemvaultError`."""

from memvault.errors import MemvaultError

__version__ = "0.1.0"
__all__ = ["MemvaultError", "Vault", "__version__"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.vault import Vault
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use: a hook with nothing to do never needs it.
        if name == "Vault":
            from memvault.vault import Vault

            return Vault
        raise AttributeError(f"module 'memvault' has no attribute {name!r}")
