"""What counts when two project memories are compared: the words that their writers chose. No I/O."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache

from memvault.core.markdown.blocks import HEADING, ITEM, PROSE, heading_parts
from memvault.core.markdown.escapes import without_comments
from memvault.core.markdown.items import parse_item, split_block_id
from memvault.core.markdown.sections import GENERATED_SECTIONS
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memvault.core.markdown.blocks import Block
    from memvault.core.markdown.note import Note

_MARKED = pattern(r"\x00(.*)")
_WIKILINK = pattern(r"!?\[\[(?:[^\[\]|\n]*[|/])?([^\[\]\n]*)\]\]")

# Rarity discounts common words in any language, but a vault of two or three notes cannot show what is common.
_FUNCTION_WORDS = """
about above after again all already also always am an and another any are as at be because been before being below
between both but by can could did didn do does doesn doing don down during each either else even ever every few for
from get got had has have having he her here him his how if in into is isn it its just like ll made make many may me
might more most much must my need needs never no nor not now of off on once one only or other our out over own per re
same shall she should since so some still such than that the their them then there these they this those though through
to too two under until up upon us use used uses using ve very via was we were what when where whether which while who
why will with within without would yet you your http https www com
project projects memory fact facts decided user users work works new keep runs run day week 项目 用户 记忆 决定
aber als auch auf aus bei bis das dass dem den der des die ein eine einem einen einer es für hat ich im ist mit nach
nicht noch nur oder sich sie sind über um und vom von vor wenn werden wie wir wird zu zum zur
au aux avec ce ces cette dans de du elle en est et il je la le les mais ne nous ou par pas plus pour que qui se sont sur
un une vous al como con del el esta este está las lo los más para pero por sin su una da das dos em na não os uma
che della di gli non sono een het niet op te van voor zijn
без бы был была было быть во все для до его ее если есть же за из или их как ко мы на не нет но он она они от по после
при так то только уже что чтобы это
我们 你们 他们 可以 使用 需要 一个 这个 那个 没有 因为 所以 但是 如果 已经 进行 通过 以及 或者 之后 之前 不要 必须 所有
"""
_STEM = 6
_STOP = frozenset(_FUNCTION_WORDS.split())
_PARTICLES = frozenset("的了是在和与也都就把被吗呢吧这那のはをがにでと을를은는")


def comparable_lines(note: Note) -> str:
    """What a note says, without frontmatter, ids, tags, field names, comments, corrected items and generated sections.

    Headings of the writer's own are marked, since only the whole vault can tell which are a template's.
    """
    corrected = {block.item.supersedes for block in note.of_kind(ITEM)}
    kept = (
        block
        for block in note.blocks
        if block.section not in GENERATED_SECTIONS and not (block.kind == ITEM and block.item.id in corrected)
    )
    text = "\n".join(filter(None, map(_content, kept)))
    return _WIKILINK.sub(r"\1", text) if "[[" in text else text


def comparable_texts(notes: Sequence[str], template: str) -> list[str]:
    """The `comparable_lines` of each note, less the headings of the template and those that most notes share."""
    used = Counter(heading for lines in notes for heading in set(_MARKED.findall(lines)))
    common = {heading for heading, count in used.items() if 2 * count > max(2, len(notes))}
    common.update(_MARKED.findall(template))
    return [_MARKED.sub(lambda found: "" if found[1] in common else found[1], lines) for lines in notes]


def _content(block: Block) -> str:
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
def term(word: str) -> str:
    """The form in which a word is compared, or "" for one that says nothing of a subject."""
    if word in _STOP or word.isdigit():
        return ""
    if word[0] >= "\u1100" and len(word) <= 2:
        hiragana = all("\u3040" <= char <= "\u309f" for char in word)
        return "" if hiragana or not _PARTICLES.isdisjoint(word) else word
    if len(word) < 2:
        return ""
    # Most languages inflect at the end of a word, so its start is a stem that needs no grammar.
    return word.removesuffix("s")[:_STEM] if len(word) > 3 and word.isalpha() else word
