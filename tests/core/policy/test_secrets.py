"""What counts as a secret. Every fake one is put together here, so that no scanner finds it in this file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memvault.core.policy.gate import redact, scan

BODY = "q7Rv2Lx9Tb4Nw8Kd1Zs6Hf3Jm5Pc0YgAe2Uo"
PEM = "PRIVATE" + " KEY-----"
SECRETS = [
    ("{}", "ghp" + "_" + BODY),
    ("{}", "ghp" + "_" + "a" * 36),
    ("密钥是{}。", "github" + "_pat_" + BODY),
    ("id {},", "AKIA" + BODY[:16].upper()),
    ("`{}`", "sk-" + "ant-api03-" + BODY),
    ("({})", "sk-" + "proj-" + BODY),
    ("{}", "xox" + "b-123456789012-" + BODY[:24]),
    ("{}", "sk" + "_live_" + BODY[:24]),
    ("{}", "AIza" + BODY[:33] + "-a"),
    ("?key={}&x=1", "AIza" + BODY[:35]),
    ("{}", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + BODY),
    ("https://hooks.slack.com/services/{}", "T0123456/B0123456/" + BODY[:24]),
    ("see\n{}\nabove", f"-----BEGIN RSA {PEM}\n{BODY}\n{BODY}\nab==\n-----END RSA {PEM}"),
    ('"{}"', f"-----BEGIN {PEM}\\n{BODY}\\n-----END {PEM}"),
    ("cut off: {}", f"-----BEGIN OPENSSH {PEM}\n{BODY}"),
    ("postgres://app:{}@db.internal/app", "tulip"),
    ("redis://:{}@cache:6379", "p@ss" + "w0rd"),
    ("Authorization: Bearer {}", BODY),
    ("DB_PASSWORD={}", "swordfish"),
    ("PASSWORD={}", "supersecret"),
    ("password = {}", "my-S3cret" + "-one"),
    ("password: {}", "swordfish"),
    ("**Password:** {} for staging", "hunter" + "2"),
    ('{{"password": "{}"}}', "correct horse battery"),
    ("user=a&password={}&next=1", "hunter" + "2"),
    ("mysql --password {} db", "hunter" + "2"),
    ("The password for staging is {}.", "Xk9#" + "mP2vL"),
    ("数据库密码：{}，别外传", "Xk9" + "mP2vL"),
    ("aws_secret_access_key = {}", BODY + "/+ab"),
    ("The API key is {} today", BODY),
    ("apiKey: '{}',", BODY[:16]),
    ('{{"out": "done\\n{}"}}', "ghp" + "_" + BODY),
    ('api_key = "{}"', "supersecretvalue"),
    ('secret = "{}"', "hunter" + "2"),
    ("TOKEN={}", "abcdefghijklmnopqrstuvwxyz"),
    ("curl -s -u admin:{} https://host", "tulip"),
    ("export API_TOKEN={}", "0123456789abcdef" * 30),
]
INNOCENT = [
    "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "Request 123e4567-e89b-12d3-a456-426614174000 failed",
    "The password is stored in 1Password, and the token is rotated monthly",
    "Password: at least 12 characters, with one digit",
    "The password is bcrypt-hashed",
    "Reset the password to something stronger",
    "password: required",
    'curl -u "$USER:$PASSWORD" https://host, or curl -u user:password',
    'token = "identifier"; the secret: "keep it simple"',
    "Passwords: see the vault",
    "password = os.environ['DB_PASSWORD']",
    "connect(password=password, token=self.token)",
    "PASSWORD=$DB_PASSWORD and API_KEY=${KEY} and token: <your token>",
    "def login(password: str, token: Optional[str] = None)",
    "postgres://user:password@localhost/db or https://host:8080/a@b",
    "max_tokens=4096; the next token: 1024",
    "Use sk-learn-model-selection-helpers and task-1234567890abcdefghijklmn",
    "Send it as a Bearer authentication header: Bearer YOUR_ACCESS_TOKEN",
    f"The file starts with -----BEGIN {PEM} and ends likewise",
    "GitHub tokens look like ghp" + "_" + "x" * 36,
    "login(user='', passwd='', acct='')",
    "token = stream.read(1)[0]; authkey = current_process().authkey",
    f'{{"page_token": "{BODY}"}}',
    "ob login [--password <password>] [--mfa <code>]",
    "PWD=/home/build/app",
    "密码是必填项",
]


@pytest.mark.parametrize(("frame", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_the_secret_and_nothing_else_is_masked(frame, secret):
    [(_, kind)] = scan(None, frame.format(secret))
    masked = redact(None, frame.format(secret))
    assert masked == frame.format(f"[redacted:{kind}]")
    assert scan(None, masked) == []


@pytest.mark.parametrize("text", INNOCENT)
def test_hashes_prose_and_code_pass(text):
    assert scan(None, text) == []


def test_scan_gives_lines():
    assert scan(None, f"a\n\nghp_{BODY}\npassword={BODY}") == [(3, "github_token"), (4, "password")]


@given(st.lists(st.sampled_from([*INNOCENT, *(frame.format(secret) for frame, secret in SECRETS)]), max_size=6))
def test_each_line_is_judged_alone_whatever_stands_around_it(parts):
    assert redact(None, "\n.\n".join(parts)) == "\n.\n".join(redact(None, part) for part in parts)
