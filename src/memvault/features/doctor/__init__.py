"""`doctor`: the vault's checks, and the repairs that are safe."""
