"""What a project knows: its claims, and the standing of each."""
