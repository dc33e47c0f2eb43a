"""Words that say how something is put, not what it is about. They are spelled as `words` gives them."""

from __future__ import annotations

from memvault.core.text.patterns import pattern
from memvault.core.text.stand_ins import lru_cache

_ENGLISH = """
    a about after again all also am an and any are aren as at be because been before being between both but by can
    could couldn d did didn do does doesn doing don during each for from had has hasn have haven having he her here
    hers herself him himself his how i if in into is isn it its itself just ll m many me more most much my myself no
    nor not of on or other our ours re s she should so some such t than that the their theirs them themselves then
    there these they this those through to too until us ve very was wasn we were weren what when where which while who
    whom whose why will with would you your yours
"""
# Only words that mean nothing else in English. A word that is common in a vault weighs little in any case.
_OTHERS = """
    aber als auch auf aus bei das dass dem der ein eine einem einen einer für ich ist nach nicht noch nur oder sich sie
    sind über und vom von vor wann warum welche welcher welches wenn wer werden wie wir wird wo zu zum zur
    au avec ces cette dans du elle est je le les mais nous ou pourquoi quand que quel quelle qui sont une vous
    como cómo cual cuál cuando cuándo donde dónde el esta está las los más pero por qué una não uma che della gli sono
    een het niet voor zijn я
    а без бы был была были было быть в во все всё вы где для до его ее её если есть же за и из или их к как какая какие
    какой когда кто ли мы на не нет но о об он она они от по после почему при с со так то только ты у уже что чтобы это
    في من على إلى عن ما ماذا متى أين كيف هل هو هي التي الذي את של על עם מה מי איך מתי איפה למה זה הוא היא
    的 了 吗 呢 吧 是 什 么 什么 怎 怎么 如何 哪 哪些 の は を が に で と か
"""
STOP_WORDS = frozenset((_ENGLISH + _OTHERS).split())

#: The stop words that turn a statement into its opposite.
NEGATIONS = frozenset(("no", "nor", "not", "t", "nicht", "não", "niet", "не", "нет", "без"))

#: What any work log says. Two notes that share these may be alike, but they are not what a project is about.
_LOGGED = """
    across add added adds against around back came cannot check checked come days done find finish finished first fix
    fixed found gets goes going instead keeps last later left less let likely look makes maybe move moved needed next
    nothing old onto probably put ran said says see seems session set start started take takes thing things three time
    today todo tried try turned update updated want wants way well went won worked working write wrote yes yesterday
    今天 昨天 明天 完成
"""
LOG_WORDS = frozenset(_LOGGED.split())

# Everyday words, and other languages' stop words that are also names. A question may turn on one of them.
_EVERYDAY = """
    above already always another below day decided down either else even ever every fact facts few get got keep like
    made make may memory might must need needs never new now off once one only out over own per project projects run
    runs same shall since still though two under up upon use used user users uses using via week whether within without
    work works yet http https www com
    al aux bis ce con da de del den des di die dos em en es este et hat il im la lo mit na ne non op os par para pas
    plus pour se sin su sur te um un van
    我们 你们 他们 需要 可以 已经 使用 进行 这个 那个 一个 没有 因为 所以 但是 如果 通过 以及 或者 之后 之前
    不要 必须 所有 项目 用户 记忆 决定
"""
_NO_SUBJECT = STOP_WORDS.union(_EVERYDAY.split())
_PARTICLES = frozenset("的了是在和与也就都把被很吗呢吧这那我你他のはをがにでと을를은는")

_DENIAL = pattern(
    r"(?i)\b(?:not|no|never|cannot|none|nothing|without|nicht|kein\w*|nie(?:mals)?|pas|jamais|nunca|não|non|niet|geen"
    r"|не|нет|нельзя|никогда|لا|ليس|לא|אין)\b|n['’]t\b|[不没沒未无無别禁勿]|ない|ません|않|없",
)
_CHANGE = pattern(
    r"(?i)\b(?:now|no longer|any ?more|instead|replace[ds]|switched|swapped|moved|migrated|upgraded|renamed|changed"
    r"|removed|deleted|dropped|gone|raised|lowered|since|previous(?:ly)?|former(?:ly)?|old|used to|was|were|actually"
    r"|jetzt|nun|nicht mehr|statt|ersetzt|seit|umgestellt|maintenant|désormais|remplacée?|depuis|au lieu"
    r"|ahora|ya no|en vez|en lugar|desde|agora|invece|ora|voortaan|теперь|больше не|вместо|перешли|раньше)\b"
    r"|改[为成用到]|换[为成到]|切[换到]|迁[移到]|升级|不再|现在|已|原[先来]|旧|新的?规|に変更|に移行|今後|대신|이제|변경",
)


def names_a_subject(word: str) -> bool:
    """Whether a word could say what a note is about. Rarity would tell, but a few notes cannot show what is rare."""
    if word in _NO_SUBJECT or word.isdigit():
        return False
    if word < "\u1100":
        return len(word) > 1
    return _PARTICLES.isdisjoint(word) and not all("\u3040" <= char <= "\u309f" for char in word)  # Kana endings.


# Words that forbid or oblige, in the languages that have stop words here.
_RULE = pattern(
    r"(?i)\b(?:never|always|must|mustn|only|not|no|don.t|cannot|can.t|nothing|nobody|avoid|without|forbidden|should"
    r"|nie(?:mals)?|immer|nicht|kein\w*|nur|muss|müssen|jamais|toujours|pas|doi(?:t|vent)|nunca|siempre|sempre|solo"
    r"|sólo|deben?|não|non|mai|nooit|altijd|niet|не|нельзя|никогда|всегда|только|долж\w+|لا|يجب|فقط|אסור|תמיד|רק)\b"
    r"|不[要能得许准可用]|[别禁勿]|必须|务必|一律|只|ない|必ず|のみ|금지|반드시|항상|말 것"
)


def lays_down_a_rule(text: str) -> bool:
    """Whether a text forbids or obliges, as far as its words show. "Never push to main" does."""
    return bool(_RULE.search(text))


@lru_cache(maxsize=256)
def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def tells_of_change(text: str) -> bool:
    """Whether it says that something used to be otherwise."""
    return bool(_CHANGE.search(text))
