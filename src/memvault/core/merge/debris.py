"""The shapes of what only memvault writes in a note (`rev`, the Change Log, `updated` and ids), whole or in pieces."""

from __future__ import annotations

from memvault.core.markdown.blocks import REV_PREFIX
from memvault.core.text.dates import timestamp
from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

HASH_CHARACTERS = " .=@0123456789abcdef"
_LONGEST_HASH_RUN = 24

# A piece of `rev`: `<!-- rev 85`, `86e57d79d9=2.e7`, `08c51cfd95 e3fe807615`, `log:2ffa`, `.2ffa.817f` or `4.b35e -->`.
_REV_PIECE = pattern(
    r"(?<![\\`])<!-- rev [0-9a-f]|[0-9a-f@]=\d+\.[0-9a-f]{2}|[0-9a-f]{10} [0-9a-f]{10}|log:[0-9a-f]{4}"
    r"|\.[0-9a-f]{4}\.[0-9a-f]{4}|[0-9a-f]{4}\.[0-9a-f]{4}\.|(?:^|[0-9a-f.]{4} |^[0-9a-f]+ )-->$"
)
# A `rev` with nothing in it but what `render_rev` writes: `<!-- rev 8521: 08c51cfd95 @=2.03 log:2ffa -->`.
ONLY_TOKENS = pattern(r"<!-- rev [0-9a-f]{4}: (?:[0-9a-f@=: ]|\.(?!\.)|l?o?g:)*-->")
# One whose checksum has run into another's: `<!-- rev 238e5: `.
_LONG_CHECKSUM = pattern(r"<!-- rev [0-9a-f]{5,8}: ")
# The start of `rev`, or a run of its keys, before an item's bullet: `ecf5: 2d29654- [ ] sow ^ada-c5d19f`.
# A memory has no Change Log, so its `rev` stands right after its last item.
_HASH_BEFORE_ITEM = pattern(
    r"(?:^[0-9a-f]{0,4}: [0-9a-f =.]{0,99}|(?:^|(\^[\w-]{1,64}-[0-9a-f]{6}))[0-9a-f =.:]{0,99}[0-9a-f]{4})"
    r"(?=- .* \^[\w-]+-[0-9a-f]{6}$)"
)
# A Change Log line, whatever its summary says: `- 2031-02-03 14:05Z · ada · closed ^log-1a2abe25546a4699-817f`.
LOG_LINE = pattern(
    r"\S+ +\d{4}-\d\d-\d\d \d\d:\d\dZ · \S+ · (?!.*\dZ · )[^^]*(?:\\\^[^^]*)* \^log-[0-9a-f]{16}-[0-9a-f]{4}\s*"
)
# The start of one, up to any point: `- 2031-0` or `- 2031-02-03 14:05Z · ada · + to`.
CUT_LOG_LINE = pattern(r"- [-\d :]*(?:Z(?: ·?| · .*)?)?")
# Its time or its id: `14:05Z ·` or `^log-1a2a`.
LOG_FRAME = pattern(r"\dZ ·|\^log-[0-9a-f]")
# The event that it names: `^log-1a2abe25546a4699-`.
LOG_EVENT = pattern(r"\^log-[0-9a-f]{16}-")
# The end of its id, which a UUID has too: `546a4699-817f`.
LOG_ID_END = pattern(r"[0-9a-f]{7}-[0-9a-f]{4}")
# A time as a command writes it: `2031-02-03T14:05:09+01:00`.
_COMMAND_TIME = pattern(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d)")
# More of a time after its fraction of a second: `03:04.708813:01:34Z`.
_AFTER_A_FRACTION = pattern(r":\d\d\.\d+:")
# Its date: `2031-02-03T`.
_TIME_START = pattern(r"\d{4}-\d\d-\d\dT")
# The end of one: `3:55Z` or `03:55+01:00`.
_TIME_PIECE = pattern(r"\d:\d\d(?:Z|[+-]\d\d:\d\d)")
# One that is stuck to a word or an id, or stands with no words: `migrate2-28T13:01:34Z` or `status: 3:55Z`.
_STRAY_TIME = pattern(
    r"(?:[g-z](?=\d)|[a-z]-[0-9a-f]{6}|^(?:updated|status|topic|agent|session): |^[-\d ]{0,13})"
    r"[-:.\da-fT]{0,24}\d:\d\d(?:Z|[+-]\d\d:\d\d)(?:$| \^)"
)
# The end of one, right after an item's id: `^ada-c5d19f55Z`.
TIME_AFTER_ID = pattern(r" \^[\w-]+-[0-9a-f]{6}[-:\dT]*\d(?:Z|[+-]\d\d:\d\d)$")
# An item's id: `ada-c5d19f`.
_ITEM_ID = pattern(r"[\w-]+-[0-9a-f]{6}")
# A piece of one: `^ada-c5d` or `a-c5d19f`.
ID_PIECE = pattern(r"\^[\w-]*-[0-9a-f]{3}|[a-z]-[0-9a-f]{6}\b")
# The property that names a session's first writer: `agent: ada`.
_WRITER = pattern(r"agent: [\w-]+")
# A piece of a hash or of a time, or nothing: `4`, `e.86d2 -->` or `3:55Z`.
_FILLER = pattern(r"[0-9a-f.=@ ]*(?:-->)?|[-+:.\da-fTZ]+")
# Nothing but what hashes and times are made of: `-03-01T0`, `5ce-61db` or `log:2ffa -->`.
_NO_WORDS = pattern(r"(?:log:|l(?:og?)?$|[-+\s:.…=@^<>!·\da-fTZ])*")


def has_a_piece(line: str) -> bool:
    """Whether the line holds a piece of `rev`, of a Change Log line or of a command's time."""
    return any(shape.search(line) for shape in (_REV_PIECE, LOG_FRAME, _STRAY_TIME, TIME_AFTER_ID))


def unglued(line: str) -> list[str]:
    """The items of a line in which a piece of `rev` stands before a bullet. Empty for any other line."""
    found = _HASH_BEFORE_ITEM.search(line)
    if not found:
        return []
    return [part for part in (line[: found.start()] + (found[1] or ""), line[found.end() :]) if part]


def is_command_time(text: str) -> bool:
    return bool(_COMMAND_TIME.fullmatch(text)) and timestamp(text) is not None


def is_spliced_time(value: str) -> bool:
    """Whether a value of `updated` is like `2031-0a3-01T04:42Z`. A person's or a linter's has no zone, or is whole."""
    if is_command_time(value):
        return False
    if timestamp(value) is not None:
        return (value.endswith("Z") or bool(_TIME_PIECE.search(value))) and "." not in value
    return (
        has_a_piece(value)
        or bool(_TIME_PIECE.search(value))
        or (len(value) > len("2031-02-03") and bool(_NO_WORDS.fullmatch(value)))
    )


def is_garbled_time(value: str) -> bool:
    """Whether it ends as a time with a zone does, has no words and is no such time: `2031-055Z`."""
    has_a_zone = value.endswith("Z") or bool(_TIME_PIECE.search(value))
    # Python reads whatever follows a fraction of a second as more of it.
    return has_a_zone and not has_words(value) and (timestamp(value) is None or bool(_AFTER_A_FRACTION.search(value)))


def is_broken_off_time(value: str) -> bool:
    """Whether a value starts as a command's time does and goes on as something else: `2031-03-01T03:us: done`."""
    return bool(_TIME_START.match(value)) and timestamp(value) is None


def ends_in_part_of_a_time(line: str) -> bool:
    """As `topic: Login 02:21Z` does. A property whose whole value is a time does not."""
    return (
        any(found.end() == len(line) for found in _TIME_PIECE.finditer(line))
        and timestamp(line.partition(": ")[2]) is None
    )


def has_words(line: str) -> bool:
    return not _NO_WORDS.fullmatch(line)


def is_filler(text: str) -> bool:
    """Whether a patch can have left this inside a line. The letters of a hash also spell `dead`, which it has not."""
    return bool(_FILLER.fullmatch(text)) and not (text.isalpha() and len(text) > 2)


def is_item_id(text: str) -> bool:
    return bool(_ITEM_ID.fullmatch(text))


def is_writers_name(line: str) -> bool:
    return bool(_WRITER.fullmatch(line))


def is_hash(text: str) -> bool:
    return bool(text.strip(" .")) and not text.strip(HASH_CHARACTERS)


def is_plainly_a_hash(text: str) -> bool:
    """`e5` is. `ed` may be the end of a word, and `25` a number."""
    return text.isalnum() and is_hash(text) and not text.isalpha() and not text.isdigit()


def hash_runs(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each short stretch that could be part of a hash."""
    for start in range(len(text)):
        for end in range(start + 1, min(start + _LONGEST_HASH_RUN, len(text)) + 1):
            if text[end - 1] not in HASH_CHARACTERS:
                break
            yield start, end


def is_run_on_rev(line: str) -> bool:
    """Whether another of our lines has run into this `rev`, as in `log:2ffa.81- 2031-02-03 14:05Z · ada`."""
    return (
        any(shape.search(line) for shape in (LOG_FRAME, _TIME_PIECE, _LONG_CHECKSUM, ID_PIECE))
        or line.count(REV_PREFIX) > 1
    )


def is_rest_of_rev(line: str) -> bool:
    """Whether the line holds tokens of `rev` and nothing else, as when a formatter has wrapped that line."""
    return bool(_REV_PIECE.search(line) and _NO_WORDS.fullmatch(line))


def words_in_rev(line: str) -> str:
    """Whatever was typed into the `rev` comment, from its first word to its last."""
    parts = line.removeprefix(REV_PREFIX).split(" ")
    typed = [n for n, part in enumerate(parts) if has_words(part)]
    return " ".join(parts[typed[0] : typed[-1] + 1]) if typed else ""
