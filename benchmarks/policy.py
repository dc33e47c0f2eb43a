"""The policy gate's hits and false alarms: python benchmarks/policy.py DATA_DIR

Hits: random fake secrets, in forms that a model wrote down (so they are model-labelled), are planted
in real notes. A hit counts only if no eight characters of the secret are left after masking.
Alarms: every line that the gate stops in the data as it is. Each is listed, masked, to be judged.
"""

import json
import random
import string
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from memvault.core.policy.gate import redact, scan

RANDOM = random.Random(1)
ROUNDS = 100
ALNUM = string.ascii_letters + string.digits
WORDS = ("tulip", "harbor", "violet", "monkey", "winter", "pepper", "dragon", "copper")
PEM = "PRIVATE" + " KEY-----"


def draw(count, alphabet=ALNUM):
    return "".join(RANDOM.choices(alphabet, k=count))


def strong():
    return draw(RANDOM.randint(10, 20), ALNUM + "!#%*-_")


def weak():
    return RANDOM.choice(WORDS) + RANDOM.choice(WORDS) + RANDOM.choice(["", "1", "2031", "!"])


def base64url(count):
    return draw(count, ALNUM + "-_")


# Group -> (the line around the secret, a maker of the secret).
FORMS = {
    "provider tokens": [
        ("use ghp_{} for CI", lambda: draw(36)),
        ("`github_pat_{}`", lambda: f"{draw(22)}_{draw(59)}"),
        ("glpat-{}", lambda: base64url(20)),
        ("AKIA{},", lambda: draw(16, string.ascii_uppercase + "234567")),
        ("sk-ant-api03-{}", lambda: base64url(95)),
        ("这是sk-proj-{}。", lambda: base64url(100)),
        ("xoxb-{}", lambda: f"{draw(12, string.digits)}-{draw(24)}"),
        ("(sk_live_{})", lambda: draw(24)),
        ("AIza{}", lambda: base64url(35)),
        ("npm_{}", lambda: draw(36)),
        ("hf_{}", lambda: draw(34, string.ascii_letters)),
        ("eyJ{}", lambda: f"{base64url(33)}.eyJ{base64url(60)}.{base64url(43)}"),
    ],
    "private keys": [
        (
            f"-----BEGIN RSA {PEM}\n{{}}\n-----END RSA {PEM}",
            lambda: "\n".join(draw(64, ALNUM + "+/") for _ in range(9)),
        ),
        (f'"-----BEGIN {PEM}\\n{{}}\\n-----END {PEM}"', lambda: "\\n".join(draw(64, ALNUM + "+/") for _ in range(9))),
    ],
    "URLs and headers": [
        ("postgres://app:{}@db.internal/app", strong),
        ("https://deploy:{}@example.org/repo.git", weak),
        ("curl -H 'Authorization: Bearer {}'", lambda: base64url(40)),
    ],
    "assignments": [
        *(
            (line, maker)
            for line in ("DB_PASSWORD={}", "password: {}", '"password": "{}",')
            for maker in (strong, weak)
        ),
        ("aws_secret_access_key = {}", lambda: draw(40, ALNUM + "+/")),
        ("api_key='{}'", lambda: draw(32, "0123456789abcdef")),
        ("密码：{}", strong),
    ],
    "passwords in a sentence": [
        (line, maker)
        for line in ("The password is {} for now.", "Log in as admin with {}.")
        for maker in (strong, weak)
    ],
    "unlabelled random strings": [("Try {} instead.", lambda: draw(40))],
}


def corpora(data):
    for vault in sorted(path for path in (data / "vaults").iterdir() if path.is_dir()):
        yield vault.name, [path.read_text("utf-8", "replace") for path in sorted(vault.rglob("*.md"))]
    talks = [json.loads(path.read_bytes()) for path in sorted((data / "locomo").glob("*.json"))]
    parts = [part for talk in talks for part in talk.get("conversation", talk).values() if isinstance(part, list)]
    yield "locomo turns", [turn["text"] for part in parts for turn in part if "dia_id" in turn]
    yield "raw transcripts", [path.read_text("utf-8", "replace") for path in sorted(data.glob("transcripts/*/*.json*"))]


def is_caught(note, line, secret):
    lines = note.split("\n")
    lines.insert(RANDOM.randint(0, len(lines)), line.format(secret))
    masked = redact(None, "\n".join(lines))
    return not any(
        piece in masked and piece not in note for piece in (secret[n : n + 8] for n in range(len(secret) - 7))
    )


def main(data):
    notes = []
    print("Alarms on the data as it is")
    for name, texts in corpora(data):
        started = time.perf_counter()
        alarms = [(text, line) for text in texts for line, _ in scan(None, text)]
        seconds, size = time.perf_counter() - started, sum(map(len, texts))
        print(f"  {name}: {len(alarms)} in {len(texts):,} texts, {size:,} characters, {seconds * 1000:.0f} ms")
        for text, line in alarms:
            masked = redact(None, text.split("\n")[line - 1])
            at = masked.find("[redacted:")
            print(f"    {masked[max(0, at - 60) : at + 60].strip()}")
        notes += texts[:400]
    print("Hits on planted secrets")
    for group, forms in FORMS.items():
        tally = Counter(is_caught(RANDOM.choice(notes), line, make()) for line, make in forms for _ in range(ROUNDS))
        print(f"  {group}: {tally[True]:,} of {tally.total():,}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "vaults").is_dir():
        sys.exit("usage: python benchmarks/policy.py DATA_DIR, a folder with vaults/, locomo/ and transcripts/")
    main(Path(sys.argv[1]))
