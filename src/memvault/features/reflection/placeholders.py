"""Telling what someone wrote in a Reflection from the skeleton that waits to be filled."""

from __future__ import annotations

from memvault.core.markdown.blocks import ITEM, PROSE, Block
from memvault.core.markdown.escapes import without_comments
from memvault.core.text.patterns import pattern

TO_WRITE = "*To write:*"

_VARIABLE = pattern(r"\{\{[^{}]*+\}\}")

_LABEL = pattern(r"^(?:\*\*[^*]+\*\*|[^:：]{0,40}[:：][*_]*)")

_PLACEHOLDER = pattern(
    r"(?i)[\W_]*+(?:(?:todo|tbd|tbc|none(?: yet)?|nothing yet|n/?a|empty|pending|placeholder|无|暂无)?[\W_]*$"
    r"|to be (?:filled|written|added|done)|to (?:fill|write)\b|fill (?:in|me|this)|todo:|待(?:填|补|写|定|完善))"
)


def says_something(block: Block) -> bool:
    """False for the parts of a skeleton: a heading, a comment, a bare label, an empty bullet or a placeholder."""
    if block.kind not in (ITEM, PROSE):
        return False
    text = _VARIABLE.sub("", without_comments(block.item.text if block.kind == ITEM else block.text)).strip()
    return not (_PLACEHOLDER.match(text) or _PLACEHOLDER.match(_LABEL.sub("", text)))
