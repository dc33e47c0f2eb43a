"""The Vault class, and the operations that span the other packages."""
