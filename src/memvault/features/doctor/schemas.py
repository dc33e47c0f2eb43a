"""Checking properties and events against the shipped JSON Schemas."""

from __future__ import annotations

import json
import os
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from memvault.core.markdown.nested import read_nested
from memvault.core.store.assets import PACKAGE
from memvault.core.store.settings import BOOLEANS
from memvault.errors import did_you_mean

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

    from memvault.core.markdown.note import Note

# A fault before it has a path: line, code, message, fix.
Fault = tuple[int, str, str, str]


def available() -> bool:
    return all(find_spec(name) for name in ("jsonschema", "yaml", "frontmatter"))


@cache
def schema(name: str) -> dict[str, Any]:
    with open(os.path.join(PACKAGE, "schemas", f"{name}.json"), encoding="utf-8") as file:
        loaded: dict[str, Any] = json.load(file)
    return loaded


@cache
def _validator(name: str) -> Validator:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(schema(name))


def event_fault(record: dict[str, Any]) -> str | None:
    error = next(iter(_validator("event").iter_errors(record)), None)
    return f"{error.json_path} fails the rule '{error.validator}'" if error else None


def property_faults(name: str, note: Note, understood: dict[str, object]) -> list[Fault]:
    """`understood` holds the values that memvault reads in more spellings than the schema lists."""
    rules, properties = schema(name)["properties"], note.properties()
    instance: dict[str, Any] = {}
    for key, found in properties.items():
        block = note.property_block(key) if found.opaque and key in rules else None
        if nested := read_nested(block.text) if block and not block.text.endswith("]]") else None:
            instance[key] = nested
        elif found.value and key in rules:
            instance[key] = understood.get(key, _typed(found.value, rules[key]))
    faults = []
    for error in _validator(name).iter_errors(instance):
        if error.path:
            key = str(error.path[0])
            message = f"{key} does not fit the {name} schema."
            faults.append((properties[key].line, "bad_property", message, f"Set {key} to {rules[key]['description']}."))
        else:
            faults.append((1, "missing_property", f"{error.message}.", "Add it to the frontmatter."))
    for key in properties.keys() - rules.keys() if name == "settings" else ():
        if close := did_you_mean(key, rules):
            faults.append((properties[key].line, "unknown_setting", f"There is no setting {key}.", close.strip()))
    return faults


def _typed(value: str | list[str], rule: dict[str, Any]) -> object:
    """The flat reader gives text. This is that text as the type that the schema asks for, if it can be."""
    kind = rule.get("type")
    if kind == "array":
        return value if isinstance(value, list) else [value]
    if isinstance(value, list):
        return _typed(value[0], rule) if len(value) == 1 else value
    if kind in ("number", "integer"):
        try:
            return float(value.replace(",", "."))
        except ValueError:
            return value
    if kind == "boolean":
        return BOOLEANS.get(value.lower(), value)
    return value.lower() if "enum" in rule else value
