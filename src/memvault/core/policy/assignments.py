"""Telling `password = <a secret>` from prose, placeholders and code that only handles one."""

from __future__ import annotations

import re
from itertools import pairwise

from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memvault.core.policy.secrets import Span

_ASSIGNMENT = pattern(
    r"(?i)(?:(?P<password>pass(?:word|wd|phrase)|(?<![a-z])pwd|(?<=[_.])pass|密[码碼]|口令|パスワード)"
    r"|secret|token|(?:api|access|secret|private|account|auth|signing|encryption|master)[ _-]?key|密钥|令牌)"
    r"(?:[\\\"'`*]{0,3}[ \t]{0,20}(?P<sign>=>|:=|=(?!=)|[:\uff1a])(?:\*\*(?= ))?"
    r"|(?P<said>(?: (?:for|of|to|on)(?: \S{1,30}){1,3}?)? is:?(?: now)? |[是为]| to )| (?=[^\s-]))[ \t]{0,20}",
)
_VALUE = pattern(r"\\?([\"'`])((?:(?!\\?\1)[^\n]){1,300})\\?\1|[\"'`]?([!#-&(-_a-~]{1,300})")
_REST = pattern(r"[!#-&(-_a-~]*")
_NEXT_FIELD = pattern(r"[&;,]\w+=|\\n")
_PLACEHOLDER = pattern(
    r"\$[{(]|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|%\w+%$|%s$|%\(|\{.*\}$|\{\{|\*+$"
    r"|<[A-Za-z_|-][^<>]*>\W*$|<[A-Za-z_-]+$|\[[A-Za-z_:.() -]+\]*$"
    r"|(?i:x{3,}$|your[a-z _-]+$|.*(?:redacted|purged|placeholder|[_-]here$|xxxxxx|\*\*\*|\.\.\.$)"
    r"|(?:pass(?:word|wd)?|pwd?|token)$)"
)
# A call or subscript, an attribute, a constant, a variable named after a secret, a path or a URL.
_CODE = pattern(
    r"[A-Za-z_][A-Za-z_.]{2,}(?:64|32|256)?(?:\((?:\w*[),]|[\w.]*$|\w+[.=(\[])|\[(?:[\w:.-]*\]|$))"
    r"|\(?[A-Za-z_]{2,}(?:\.[A-Za-z_]{2,})+!?$|[A-Z]+(?:_[A-Z][A-Z0-9]*)+$"
    r"|(?:[a-z_]*_)?(?:passw(?:or)?d|secret|token|key)(?:_[a-z_]+)?$|[a-z]+(?:Password|Secret|Token|Key)$"
    r"|~/|\.{0,2}/[a-z._-]{3,}(?:/|$)|\w+://"
)
_CURSOR = pattern(r"(?i)(?:page|next|continuation|sync)_?$")
_TERM = pattern(
    r"(?i)(?:1password|argon2\w*|pbkdf2|base\d\d|sha\d*|md5|aes\d*|utf\d*|oauth2?|2fa|e2ee?|fido2|[ehr]s\d{3}|v\d+"
    r"|\d{1,4}[a-z]{0,5}\+?|[a-z]+)"
)
_PLAIN_ANSWERS = {
    "true", "false", "none", "null", "nil", "undefined", "empty", "blank", "string", "text", "bytes", "optional",
    "mandatory", "unknown", "unset", "reset", "same", "hidden", "forgotten", "secure", "strong", "weak", "default",
    "missing", "pending", "wrong", "incorrect", "correct", "invalid", "valid", "todo", "never", "always", "okay",
    "done", "sent", "bcrypt", "scrypt", "bitwarden", "keepass", "lastpass", "keychain", "vault", "prompt",
    "credentials", "value", "input",
}  # fmt: skip


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.match(value))


def assigned_secrets(text: str) -> Iterator[Span]:
    done = 0
    for key in _ASSIGNMENT.finditer(text):
        found = _VALUE.match(text, key.end()) if key.end() >= done else None
        if not found:
            continue
        quoted = bool(found[2])
        value = found[2] or _NEXT_FIELD.split(found[3])[0].rstrip(".,;:\\")
        if not quoted and "(" not in value and "{" not in value:
            value = value.rstrip(")}")
        start = found.start(2 if quoted else 3)
        end = start + len(value)
        if len(value) >= 4 and not is_placeholder(value) and _is_secret(text, key, value, end, quoted):
            if not quoted and len(found[3]) == 300 and (rest := _REST.match(text, end)):
                end = rest.end()
            done = end
            yield start, end, "password" if key["password"] else "secret_assignment"


def _is_secret(text: str, key: re.Match[str], value: str, end: int, quoted: bool) -> bool:
    before = text[max(0, key.start() - 16) : key.start()]
    flag = before.endswith("--")
    if not (key["sign"] or key["said"] or flag) or value.lower() in _PLAIN_ANSWERS:
        return False
    tight = key["sign"] == "=" and key[0].endswith("=")
    # No variable is meant by a plain word in quotes, or after `PASSWORD=`.
    literal = value.isalpha() and (quoted or (tight and key[0].isupper()))
    if (_CODE.match(value) and not literal) or _CURSOR.search(before):
        return False
    spoken = bool(key["said"])
    random = " " not in value and _looks_random(value)
    in_a_name = before[-1:] == "_" or key[0].isupper()
    if not key["password"]:
        if in_a_name and tight and "secret" in key[0].lower():
            return len(value) >= 8
        # A literal in code or in an environment file. A short one after `token` is more often a lexer's.
        in_code = (quoted and text[end] != "`" and " " not in value) or (tight and key[0].isupper())
        if in_code and not spoken and len(value) >= (16 if key[0].lower().startswith("token") else 6):
            return True
        return len(value) >= (16 if spoken else 8) and random and (len(value) >= 20 or not value.isalpha())
    if spoken:
        return random and len(value) >= 6
    if random or tight or (quoted and text[end] != "`"):
        return True
    # A plain word is a password only where it is all that follows, as in a settings file.
    alone = not text[end : end + 40].partition("\n")[0].strip(" \t\r`")
    return alone and len(value) >= 6 and not flag and not value.endswith(("ed", "ing", "ly"))


def _looks_random(value: str) -> bool:
    """Not words, numbers and technical terms joined by hyphens or slashes."""
    if value.isalpha():
        return sum(a.islower() and b.isupper() for a, b in pairwise(value)) >= 3
    return not all(_TERM.fullmatch(part) for part in re.split(r"[-_/.]", value.rstrip("?!")) if part)
