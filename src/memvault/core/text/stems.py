"""Stems of folded words: Porter2 for English, and light suffix stripping for Russian and Arabic."""

from __future__ import annotations

_VOWELS = "aeiouy"
_SHAPE = bytes(ord("v" if chr(code) in _VOWELS else "c") for code in range(256))


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split())


# Questions are asked in the present tense ("did she buy") about notes in the past ("bought").
_IRREGULAR = _table("""
    ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw
    driven:drive drove:drive fed:feed feet:foot fell:fall felt:feel flew:fly flown:fly forgot:forget forgotten:forget
    fought:fight found:find froze:freeze frozen:freeze gave:give given:give goes:go gone:go got:get grew:grow
    grown:grow heard:hear held:hold hid:hide hidden:hide kept:keep knew:know known:know learnt:learn led:lead lost:lose
    made:make meant:mean men:man met:meet mice:mouse paid:pay ran:run rode:ride said:say sang:sing sat:sit saw:see
    seen:see sent:send shown:show slept:sleep sold:sell spent:spend spoke:speak spoken:speak stole:steal stolen:steal
    stood:stand swam:swim taken:take taught:teach thought:think threw:throw thrown:throw told:tell took:take
    understood:understand went:go woke:wake women:woman won:win wore:wear written:write wrote:write
    dying:die lying:lie tying:tie
""")
_STEP_2 = _table("""
    ization:ize ational:ate fulness:ful ousness:ous iveness:ive tional:tion biliti:ble lessli:less entli:ent ation:ate
    alism:al aliti:al ousli:ous iviti:ive fulli:ful enci:ence anci:ance abli:able izer:ize ator:ate alli:al logi:log
    bli:ble cli:c dli:d eli:e gli:g hli:h kli:k mli:m nli:n rli:r tli:t
""")
_STEP_3 = _table("ational:ate tional:tion alize:al icate:ic iciti:ic ical:ic ness: ful:")
_STEP_4 = _table("""
    ement: ative: ance: ence: able: ible: ment: sion:s tion:t ant: ent: ism: ate: iti: ous: ive: ize: al: er: ic:
""")
_STEPS = tuple((tuple(step), step) for step in (_STEP_2, _STEP_3, _STEP_4))
_ENGLISH_ENDS = ("s", "ed", "ing", "y", "e", "ll", *_STEP_2, *_STEP_3, *_STEP_4)

# Longest first, and folded: й is и.
_RUSSIAN_ENDINGS = """
    иями ями ами ого его ому ему ыми ими иях иям иеи ием ать ять ить еть ешь ишь ете ите ает яет ают яют ала яла ила
    али яли или ало ило ал ял ил ах ях ам ям ов ев еи ои ии ыи ая яя ое ее ые ие ия ию ью ья ье ьи ую юю ом ем ым им
    ых их ет ит ут ют ат ят а я о е ы и у ю ь і
"""
_RUSSIAN = tuple(_RUSSIAN_ENDINGS.split())
_ARABIC_ARTICLES = ("وال", "بال", "كال", "فال", "لل", "ال")
_ARABIC_ENDINGS = ("ات", "ون", "ين", "ان", "ها", "يه", "ه", "ي")


def stem(word: str) -> str:
    if word.isascii():
        return _english(word) if len(word) > 2 and word.isalpha() else word
    if "\u0400" <= word[0] <= "\u04ff":
        return _without(word[:-2] if len(word) > 5 and word.endswith(("ся", "сь")) else word, _RUSSIAN)
    if "\u0600" <= word[0] <= "\u06ff":
        article = next((a for a in _ARABIC_ARTICLES if word.startswith(a) and len(word) > len(a) + 2), "")
        return _without(word[len(article) :], _ARABIC_ENDINGS)
    return word


def _without(word: str, endings: tuple[str, ...]) -> str:
    for ending in endings:
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word[: -len(ending)]
    return word


def _english(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    if not word.endswith(_ENGLISH_ENDS) or word == "news":
        return word
    # A y after a vowel, or at the start, is a consonant.
    shape = word.encode().translate(_SHAPE).decode()
    if "y" in word:
        shape = "".join("c" if c == "y" and (not n or word[n - 1] in "aeiou") else shape[n] for n, c in enumerate(word))
    first = 5 if word.startswith("gener") else 6 if word.startswith("commun") else _region(shape, 0)
    second = _region(shape, first)
    word = _without_inflection(word, shape, first)
    if word[-1] == "y" and len(word) > 2 and word[-2] not in _VOWELS:
        word = word[:-1] + "i"
    for (endings, step), region in zip(_STEPS, (first, first, second), strict=True):
        if word.endswith(endings):
            ending = next(ending for ending in endings if word.endswith(ending))
            kept = len(step[ending]) == 1  # That letter is a condition, not a part of the suffix.
            if len(word) - len(ending) + kept >= region:
                word = word[: -len(ending)] + step[ending]
    last = len(word) - 1
    if word[-1] == "e" and (last >= second or (last >= first and not _ends_short(word[:-1], shape))):
        return word[:-1]
    return word[:-1] if word.endswith("ll") and last >= second else word


def _region(shape: str, start: int) -> int:
    found = shape.find("vc", start)
    return len(shape) if found < 0 else found + 2


def _ends_short(word: str, shape: str) -> bool:
    shape = shape[: len(word)]
    return shape == "vc" or (shape.endswith("cvc") and word[-1] not in "wxy")


def _without_inflection(word: str, shape: str, first: int) -> str:
    if word.endswith(("ies", "ied")):
        return word[:-2] if len(word) > 4 else word[:-1]
    if word.endswith("sses"):
        return word[:-2]
    if word[-1] == "s" and word[-2] not in "us" and "v" in shape[:-2]:
        word = word[:-1]
    if word.endswith("eed"):
        return word[:-1] if len(word) - 3 >= first else word
    for ending in ("ingly", "edly", "ing", "ed"):
        if word.endswith(ending) and "v" in shape[: len(word) - len(ending)]:
            word = word[: -len(ending)]
            if len(word) > 3 and word[-1] == word[-2] and word[-1] in "bdfgmnprt":
                return word[:-1]
            lost_e = word.endswith(("at", "bl", "iz")) or (len(word) <= first and _ends_short(word, shape))
            return f"{word}e" if lost_e else word
    return word
