"""A project's Reflection: what its sessions and logs add up to."""
