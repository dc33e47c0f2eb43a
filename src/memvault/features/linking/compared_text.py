"""What counts when two project memories are compared: the words that their writers chose. No I/O."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from memvault.core.markdown.blocks import HEADING, ITEM, PROSE, Block, heading_parts
from memvault.core.markdown.escapes import without_comments
from memvault.core.markdown.items import is_mark, parse_item, split_block_id
from memvault.core.markdown.note import Note
from memvault.core.markdown.sections import GENERATED_SECTIONS
from memvault.core.markdown.verdicts import VERDICTS_PLACE
from memvault.core.markdown.wikilinks import replace_links
from memvault.core.text.patterns import pattern
from memvault.core.text.stopwords import names_a_subject

_MARKED = pattern(r"\x00(.*)")

_STEM = 6


def comparable_lines(note: Note) -> str:
    """What a note says, without frontmatter, ids, tags, field names, comments, corrected items and generated sections.

    Headings of the writer's own are marked, since only the whole vault can tell which are a template's.
    """
    corrected = {item.supersedes for item in note.rulings()}
    kept = (
        block
        for block in note.blocks
        if block.section not in GENERATED_SECTIONS and not (block.kind == ITEM and block.item.id in corrected)
    )
    text = "\n".join(filter(None, map(_content, kept)))
    return replace_links(text, lambda link: link.label or link.words.rpartition("/")[2])


def comparable_texts(notes: Sequence[str], template: str) -> list[str]:
    """The `comparable_lines` of each note, less the headings of the template and those that most notes share."""
    used = Counter(heading for lines in notes for heading in set(_MARKED.findall(lines)))
    common = {heading for heading, count in used.items() if 2 * count > max(2, len(notes))}
    common.update(_MARKED.findall(template))
    return [_MARKED.sub(lambda found: "" if found[1] in common else found[1], lines) for lines in notes]


def _content(block: Block) -> str:
    if is_mark(block.raw) or block.place == VERDICTS_PLACE:
        return ""
    if block.kind == ITEM:
        hidden = (shown := without_comments(block.text)) != block.text
        item = parse_item(shown, block.section) if hidden else block.item
        return " ".join([item.text, *(said for said in (item.source, item.why) if said and said not in item.text)])
    if block.kind == PROSE:
        return split_block_id(without_comments(block.text))[0]
    if block.kind == HEADING and "\n" in block.place:
        level, title = heading_parts(block.text)
        return "" if level == 1 and title.startswith("Project:") else f"\0{without_comments(title)}"
    return ""


def character_bigrams(text: str) -> set[str]:
    letters = "".join(text.lower().split())
    return set(map(str.__add__, letters, letters[1:]))


@lru_cache(maxsize=1 << 16)
def subject_term(word: str) -> str:
    """The form in which a word is compared, or "" for one that says nothing of a subject."""
    if not names_a_subject(word):
        return ""
    # Most languages inflect at the end of a word, so its start is a stem that needs no grammar. Search's stems join
    # more words, which helps a question and blurs a whole note: they cost linking 0.02 of its precision.
    return word.removesuffix("s")[:_STEM] if len(word) > 3 and word.isalpha() else word
