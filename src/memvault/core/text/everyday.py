"""The words of ordinary talk.

A project's notes seldom say "sorry" or "meeting", so by rarity alone such a word would pass for its subject.
These are the commonest words that rarity cannot unmask. They are spelled as `words` gives them.
"""

from __future__ import annotations

from memvault.core.text.stopwords import LOG_WORDS, names_a_subject
from memvault.core.text.terms import term
from memvault.core.text.words import is_unspaced, words

_ENGLISH = """
    able actually afternoon ago agree ahead almost alone along alright anything anyway anywhere answer ask away awesome
    bad begin believe best better big bit break bring busy bye call care carry case cheers choose clear clearly close
    continue cool correct couple course cut dear detail different doubt drop early easy end enough entire everyone
    everything exactly example excellent explain explanation fair far fast feel fine follow forget forward four full
    gave give glad go gone good great guess half hand happen happy hard hear hello help hey hi hmm hold home hope hour
    huh idea important indeed interesting kind know late leave little long lose lot love lunch matter mean meant meet
    meeting mind minute miss moment morning near nevermind nice night nope normal number oh ok okay oops opinion option
    part people perfect perhaps pick place plain please pls point possible prefer pretty previous problem proceed pull
    question quick quickly quite rather read ready real really reason redo repeat reply rest right say sec second sense
    short shorter show side simple simply slow small someone something somewhere soon sorry sort sound speak step stop
    strong stuff suggest suppose sure talk tell thank thanks think third thought thx told tomorrow tonight took true
    turn understand undo usual wait whatever wherever whole wish wonder word worry wow write wrong yeah yep yet
"""
_OTHERS = """
    alles also bisschen bitte dank danke dann denke doch egal einfach einmal erst etwas fertig ganz genau gerade gern
    gleich gut hallo heute hier ihr immer ja jetzt kann kannst kein keine klar kurz lass mach machen mal mehr mein mich
    mir morgen muss nein nichts nochmal passt sag schon sehr soll später viel vielen vielleicht warte weiter wieder will
    ahora algo antes así aquí bien bueno claro cosa creo después dime eso espera esto favor gracias hacer hasta hay haz
    hola hoy igual luego mañana mejor mismo mucho muy nada otra otro perdón perfecto poco puedes quiero sigue sí tengo
    tiempo todo vale vamos vez ya
    accord alors après attends aujourd aussi autre avant bon bonjour ça chose comme demain désolé donc encore fais faire
    fois hui juste maintenant merci mieux moi même oui parfait peu peux plaît rien temps tout très trop vas veux voilà
    agora ainda amanhã assim bem beleza bom coisa depois desculpa então fazer hoje isso mais melhor muito obrigada
    obrigado pode quero sim tudo você
    adesso allora ancora avanti bene ciao cosa domani dopo fare grazie meglio molto niente oggi puoi questo scusa tutto
    ага всё давай да дальше делай ещё еще завтра ладно лучше мне можешь можно надо нужно ок очень пожалуйста пока потом
    привет просто раз сделай сегодня сейчас спасибо там теперь тут хорошо это
    继续 谢谢 辛苦 意思 问题 时候 现在 知道 觉得 感觉 应该 可能 东西 事情 一下 一点 一次 一样 一起 一直 前面 后面 上面
    下面 以后 以前 然后 最后 开始 直接 顺便 大概 其实 确定 确实 明白 清楚 简单 随便 合适 意见 想法 办法 方法 说法 情况
    结论 细节 解释 回答 告诉 回来 回头 出来 出去 起来 下来 下去 过来 剩下 休息 吃饭 开会 第一 第二 第三
    多少 多久 不用 不行 不对 不错 不好
    お願 大丈 丈夫 了解 今日 明日 一度 説明 質問 本当 全部 最初 最後 意味
"""
# What any request for work is made of. Tests, commits, comments and the like are not here: people have rules on them.
_REQUESTS = """
    argument change class code create file folder function helper line list loop method module name parameter rename
    replace repo return string util value variable
    ändere datei erstelle füge funktion hinzu klasse methode ordner schreib zeile
    agrega añade archivo arregla cambia carpeta clase código crea escribe fichero función línea lista método pon
    ajoute classe corrige crée dossier écris fichier fonction ligne liste méthode renomme
    adiciona arquivo cria escreve função linha aggiungi cartella funzione riga scrivi
    добавь исправь класс код метод напиши папка список строка файл функция
    函数 文件 代码 变量 参数 目录 列表 関数 変数 追加 修正
"""
# Pronouns, measure words, adverbs and the like. A pair of characters with one of these is seldom a word.
_CHINESE_GLUE = frozenset("我你他她它咱们这那哪啥咋么呢吗吧啊嗯哦呀的得了着是在就都也还再又很太挺把被给帮个些刚才先让")
_BY_START: dict[str, list[str]] = {}  # To stem them all would take longer than the rest of a match.
for _word in (*_ENGLISH.split(), *_OTHERS.split(), *_REQUESTS.split(), *LOG_WORDS):
    _BY_START.setdefault(_word[:3], []).append(_word)


def everyday_words(text: str) -> dict[str, bool]:
    """For each word of a text, whether it is an everyday one."""
    japanese = any("\u3041" <= char <= "\u30fa" for char in text)  # There the same characters make nouns, as in 在庫.
    return {word: is_everyday(word, chinese=not japanese) for word in dict.fromkeys(words(text))}


def is_everyday(word: str, *, chinese: bool = True) -> bool:
    """Whether one of `words` is as likely in small talk as in a request about the work."""
    if is_unspaced(word) and not chinese:  # A Japanese noun is written in kanji or katakana, and has no hiragana.
        return len(word) == 1 or word in _BY_START or any("\u3041" <= char <= "\u309f" for char in word)
    if is_unspaced(word) and (len(word) == 1 or not _CHINESE_GLUE.isdisjoint(word)):
        return True
    if word.isdigit():
        return len(word) < 3  # A count, where a longer number is a port, a year or a status.
    return not names_a_subject(word) or term(word) in map(term, _BY_START.get(word[:3], ()))


def is_short(word: str) -> bool:
    """In any language with an alphabet the commonest words are the shortest. That tells where the lists are thin."""
    return len(word) <= 4 and word.isalpha() and word < "\u0590"
