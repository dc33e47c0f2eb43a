"""Text to note and back, without losing a byte. No I/O."""
