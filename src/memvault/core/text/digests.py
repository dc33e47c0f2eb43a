"""Short hashes and random tokens."""

from __future__ import annotations

import os

try:  # The same function as hashlib's, without the cost of loading OpenSSL.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b


def digest(text: str, digits: int) -> str:
    """BLAKE2b of the UTF-8 text, sized to an even number of hex digits."""
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=digits // 2).hexdigest()


def random_hex(digits: int) -> str:
    return os.urandom((digits + 1) // 2).hex()[:digits]
