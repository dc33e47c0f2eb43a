"""Frontmatter beyond the flat subset, read through PyYAML and python-frontmatter where they are installed."""

from __future__ import annotations

MAX_DEPTH = 20
MAX_ALIASES = 10
MAX_CHARS = 256 * 1024


def yaml_fault(source: str) -> tuple[int, str] | None:
    """The line (from 0) and the reason why YAML is invalid or past the limits. Raises ImportError."""
    import yaml

    if len(source) > MAX_CHARS:
        return 0, f"it is over {MAX_CHARS // 1024} KB"
    depth = aliases = 0
    try:
        # Events only: nothing is built, so neither depth nor aliases can exhaust the stack or memory.
        for event in yaml.parse(source, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_DEPTH or aliases > MAX_ALIASES:
                return 0, f"it nests over {MAX_DEPTH} deep or has over {MAX_ALIASES} aliases"
    except yaml.MarkedYAMLError as error:
        return error.problem_mark.line if error.problem_mark else 0, error.problem or "it cannot be parsed"
    except yaml.YAMLError:
        return 0, "it holds a character that YAML forbids"
    return None


def read_nested(source: str) -> object:
    """The value of one property, with scalars as text. None if it cannot be read. Raises ImportError."""
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        data = None if yaml_fault(source) else YAMLHandler().load(source, Loader=yaml.BaseLoader)
    except yaml.YAMLError:
        return None
    return next(iter(data.values())) if isinstance(data, dict) and data else None
