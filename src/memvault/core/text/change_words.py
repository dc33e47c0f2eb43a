"""Words by which a statement denies something, or says that it used to be otherwise."""

from __future__ import annotations

import re

from memvault.core.text.patterns import pattern

_DENIAL = pattern(
    r"\b(?:not|no|never|cannot|none|nothing|without|nicht|kein\w*|nie(?:mals)?|pas|jamais|nunca|não|non|niet|geen"
    r"|не|нет|нельзя|никогда|لا|ليس|לא|אין)\b|n['’]t\b|[不没沒未无無别禁勿]|ない|ません|않|없",
    re.I,
)
_CHANGE = pattern(
    r"\b(?:now|no longer|any ?more|instead|replace[ds]|switched|swapped|moved|migrated|upgraded|renamed|changed|removed"
    r"|deleted|dropped|gone|raised|lowered|since|previous(?:ly)?|former(?:ly)?|old|used to|was|were|actually"
    r"|jetzt|nun|nicht mehr|statt|ersetzt|seit|umgestellt|maintenant|désormais|remplacée?|depuis|au lieu"
    r"|ahora|ya no|en vez|en lugar|desde|agora|invece|ora|voortaan|теперь|больше не|вместо|перешли|раньше)\b"
    r"|改[为成用到]|换[为成到]|切[换到]|迁[移到]|升级|不再|现在|已|原[先来]|旧|新的?规|に変更|に移行|今後|대신|이제|변경",
    re.I,
)


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))


def tells_of_change(text: str) -> bool:
    return bool(_CHANGE.search(text))
