"""What an install added, kept in the skill's folder, so that an uninstall takes away that and nothing else."""

from __future__ import annotations

import json
import os
from typing import Any

from memvault.core.store import files
from memvault.errors import MemvaultError
from memvault.records import Record

RECEIPT = ".installed.json"


class Receipt(Record):
    """Paths are relative to the skill's folder, so that a project can be moved."""

    files: list[str] = []  # The skill's own.
    created: list[str] = []  # Settings files and folders that did not exist.
    containers: dict[str, list[list[str]]] = {}  # By file: the keys of JSON objects and lists that did not exist.
    permissions: list[dict[str, Any]] = []  # The entries that the user did not have already.
    allow: bool = False
    settings: list[dict[str, Any]] = []  # The keys of each value that was set, with the value that it had before.

    def render(self) -> bytes:
        # The first release refuses a key that it does not know.
        fields = {key: value for key, value in self.as_dict().items() if value or key != "settings"}
        return f"{json.dumps(fields, indent=1)}\n".encode()


def read_receipt(skill: str) -> Receipt | None:
    path = os.path.join(skill, RECEIPT)
    if (data := files.read_bytes(path)) is None:
        return None
    try:
        receipt = Receipt(**json.loads(data))
        if any(type(value) is not type(getattr(Receipt, name)) for name, value in vars(receipt).items()):
            raise ValueError("a field has the wrong type")
        if any(os.path.isabs(name) or ".." in name.replace("\\", "/").split("/") for name in receipt.files):
            raise ValueError("it lists a file outside the skill")
    except (ValueError, TypeError) as error:
        raise MemvaultError(
            "bad_receipt", f"{path} is damaged: {error}.", f"Delete the folder {skill}, then run the command again."
        ) from None
    return receipt
