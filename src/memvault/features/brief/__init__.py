"""What an agent is told, within a token budget. Nothing here writes to the vault."""
