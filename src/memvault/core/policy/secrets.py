"""Finding secrets in a text: provider tokens, private keys, and passwords in URLs and assignments.

Each pattern has a few substrings that any match must hold. Most texts hold none of them, and so
compile no pattern. Every pattern takes time in proportion to the text.
"""

from __future__ import annotations

from memvault.core.text.patterns import pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Span = tuple[int, int, str]  # start, end, kind

_START = r"(?<![A-Za-z0-9](?<!\\[nrt]))"  # In pasted JSON, a token may follow a written-out \n.
_PREFIXED = (
    ("aws_key", ("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("github_token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{20,}"),
    ("github_token", ("github_pat_",), r"github_pat_[A-Za-z0-9_]{30,}"),
    ("gitlab_token", ("glpat-", "glrt-", "gldt-"), r"gl(?:pat|rt|dt)-[\w-]{20,}"),
    ("anthropic_key", ("sk-ant-",), r"sk-ant-[\w-]{20,}"),
    ("openai_key", ("sk-",), r"(?<![_-])sk-(?!ant-)[\w-]{20,}"),
    ("stripe_key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("slack_token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    ("google_key", ("AIza",), r"AIza[\w-]{30,}"),
    ("google_token", ("ya29.", "GOCSPX-"), r"(?:ya29\.|GOCSPX-)[\w.-]{19,}[\w-]"),
    ("npm_token", ("npm_",), r"npm_[A-Za-z0-9]{30,}"),
    ("pypi_token", ("pypi-Ag",), r"pypi-Ag[\w-]{30,}"),
    ("huggingface_token", ("hf_",), r"hf_[A-Za-z0-9]{30,}"),
    ("sendgrid_key", ("SG.",), r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    ("digitalocean_token", ("_v1_",), r"do[opr]_v1_[a-f0-9]{40,}"),
    ("shopify_token", ("shpat_", "shpss_", "shpca_"), r"shp(?:at|ss|ca)_[a-fA-F0-9]{32,}"),
    ("docker_token", ("dckr_pat_",), r"dckr_pat_[\w-]{20,}"),
    ("vault_token", ("hvs.",), r"hvs\.[\w-]{24,}"),
    ("age_key", ("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    ("api_key", ("gsk_", "xai-", "pplx-", "lin_api_", "ntn_"), r"(?:gsk_|xai-|pplx-|lin_api_|ntn_)[A-Za-z0-9]{32,}"),
    ("telegram_token", (":AA",), r"\d{8,10}:AA[\w-]{32,}"),
    ("jwt", ("eyJ",), r"(?<![_-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
    ("webhook", ("hooks.slack.com/",), r"(?<=hooks\.slack\.com/services/)T\w{5,20}/B\w{5,20}/\w{16,}"),
    ("webhook", ("/api/webhooks/",), r"(?<=/api/webhooks/)\d{15,22}/[\w-]{40,}"),
)

_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_FOOTER = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Lines of base64 or `Name: value`, parted by white space, by quote marks, or by \n written out as in JSON.
_KEY_LINES = r"(?:(?:[\s>]|\\[rn]){0,80}(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*))*"
_URL_PASSWORD = r"://[^\s/:@]{0,100}:([^\s/]{1,200})@[\w\[]"
_CURL_PASSWORD = r"\bcurl [^\n]{0,300}?(?<= )(?:-u ?|--user[ =])[\"']?[^\s:]{1,100}:([^\s\"'`]{1,200})"
_AUTHORIZATION = r"(?i)\b(?:bearer|authorization[\"']?: *[\"']?(?:basic|token)) +([A-Za-z0-9._~+/=-]{12,})"
_ASSIGNMENT_WORDS = ("pass", "pwd", "secret", "token", "key", "密码", "密碼", "口令", "密钥", "令牌", "パスワード")


def find_secrets(text: str) -> Iterator[Span]:
    """Spans may overlap; the more exact kinds come first."""
    for kind, marks, source in _PREFIXED:
        for mark in marks:
            if mark in text:
                for match in pattern(f"(?a){_START}{source}").finditer(text):
                    if _is_token(match[0]):
                        yield match.start(), match.end(), kind
                break
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    if "://" in text and "@" in text:
        yield from _passwords(_URL_PASSWORD, text, "url_password")
    if "curl " in text:
        yield from _passwords(_CURL_PASSWORD, text, "password")
    lower = text.lower()
    if "bearer " in lower or "authorization" in lower:
        for match in pattern(_AUTHORIZATION).finditer(text):
            if _is_token(match[1]) and not pattern(r"[A-Z_-]+\.?|[a-z/.]+").fullmatch(match[1]):
                yield match.start(1), match.end(1), "authorization_header"
    if any(word in lower and _may_assign(lower, word) for word in _ASSIGNMENT_WORDS):
        from memvault.core.policy.assignments import assigned_secrets

        yield from assigned_secrets(text)


def _passwords(source: str, text: str, kind: str) -> Iterator[Span]:
    from memvault.core.policy.assignments import is_placeholder

    return ((*match.span(1), kind) for match in pattern(source).finditer(text) if not is_placeholder(match[1]))


def _may_assign(lower: str, word: str) -> bool:
    """Whether an assignment's sign follows the word closely. Talk of tokens and keys seldom has one."""
    at = lower.find(word)
    while at >= 0:
        after = lower[at + len(word) : at + len(word) + 60]
        if word == "pass" and after.startswith(("word", "phrase")) and (" is" in after or " to " in after):
            return True
        after = after.removeprefix("word").removeprefix("wd").removeprefix("phrase")
        if after.lstrip(" \t\"'`*\\").startswith(("=", ":", "\uff1a", "是", "为")):
            return True
        if after.startswith(" is") and any(len(said) >= 16 for said in after.split()[1:3]):
            return True
        if word == "pass" and lower.endswith("--", 0, at):
            return True
        at = lower.find(word, at + 1)
    return False


def _is_token(candidate: str) -> bool:
    """False for words joined by hyphens (`sk-learn-model-selection`) and for `ghp_xxxxxxxx`."""
    if candidate.lower().endswith(("xxxxxxxx", "_here", "-here")):
        return False
    parts = candidate.replace("_", "-").replace(".", "-").split("-")
    return any(len(part) >= 20 or not _is_word(part) for part in parts)


def _is_word(part: str) -> bool:
    letters = part.rstrip("0123456789")
    plain = not letters or (letters.isalpha() and (letters.islower() or letters.istitle()))
    return plain and len(part) - len(letters) <= 4 and len(letters) < 16


def _private_keys(text: str) -> Iterator[Span]:
    for match in pattern(f"{_KEY_HEADER}({_KEY_LINES})(?:[^-]{{0,200}}({_KEY_FOOTER}))?").finditer(text):
        rest_of_line = text[match.end() : match.end() + 80].partition("\n")[0]
        # A sentence that only names the header is prose.
        if match[1] or match[2] or not rest_of_line.strip():
            yield match.start(), match.end(), "private_key"


def mask(kind: str) -> str:
    return f"[redacted:{kind}]"
