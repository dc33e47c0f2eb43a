"""Words that say how a question is put, not what it is about. Folded as `terms.unstemmed` folds them."""

from __future__ import annotations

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
    der das dem ein eine einen einem einer und ist sind wir wie wer wo wann warum welche welcher welches von zu fur auf
    le les une du est sont qui que quel quelle quand pourquoi dans avec nous el las una cual cuando donde por
    и в во на с со к у о об по за из от до для не а но ли же бы что как кто где когда почему какои какая какие это
    был была было были мы я он она они ты вы
    的 了 吗 呢 吧 是 什 么 什么 怎 怎么 如何 哪 哪些 の は を が に で と か
"""
STOP_WORDS = frozenset((_ENGLISH + _OTHERS).split())
