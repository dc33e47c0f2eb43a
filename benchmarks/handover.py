"""What reaches a new chat unasked, through the start and prompt hooks, after months of a project.

usage: python benchmarks/handover.py DATA_DIR [PROJECT]... [--in-process] [--misses] [--model NAME] [--all]

DATA_DIR holds `projects/*.json`. Each has `sessions`, with their `items`, `ticks` and `handoff`, and later
`prompts`: one of kind `needs` lists the items that it needs, while a `task` and `chatter` need none.
"""

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

import lines
from project_history import TODAY, items_of, project_files, read_history, replay, use_model

from memvault.core.markdown.escapes import unescape_text
from memvault.core.text.tokens import count_tokens, one_line
from memvault.features.brief.brief import BUDGET
from memvault.features.brief.recall import PROMPT_BUDGET
from memvault.frontends.hooks import instructions
from memvault.frontends.hooks.dispatch import run_hook

SCRIPT = Path(__file__).resolve().parent.parent / "scripts/memvault"


def as_a_host_does(words, event):
    command = [sys.executable, "-S", SCRIPT, *words]
    return subprocess.run(command, input=event.encode(), capture_output=True, check=True).stdout.decode()


def in_process(words, event):
    """The same code, without the cost of starting Python."""
    stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(event.encode()))
    try:
        with contextlib.redirect_stdout(io.StringIO()) as out:
            run_hook(words)
    finally:
        sys.stdin = stdin
    return out.getvalue()


def chats(history, folder, run, *, cues, model):
    """Each prompt in a new chat, with what the chat had been given before it, and what the prompt brought."""
    vault, repository, _ = replay(history, folder, cues=cues)
    if model:
        use_model(vault, model)

    def hook(name, chat, **fields):
        event = json.dumps({"session_id": f"chat-{chat}", "cwd": str(repository), **fields})
        reply = run(["hook", name, "--vault", vault.root, "--seconds", "600"], event)
        return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""

    for n, prompt in enumerate(history["prompts"]):
        start = hook("session-start", n, source="startup")
        if n % 2 or prompt["kind"] == "chatter":
            start += hook("prompt", n, prompt="hi")
        added = hook("prompt", n, prompt=prompt["text"])
        if count_tokens(start) > BUDGET + instructions.BUDGET or count_tokens(added) > PROMPT_BUDGET:
            raise SystemExit(f"Over budget at {prompt['text']!r}: {count_tokens(start)} and {count_tokens(added)}.")
        yield prompt, start, added


def measure(history, *, cues, run=in_process, misses=False, model=None):
    """The share of prompts whose needs were handed over, and the mean tokens added for each kind of prompt."""
    items, handed, tokens = items_of(history), [], {"needs": [], "task": [], "chatter": []}
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(MEMVAULT_STATE=f"{folder}/state", MEMVAULT_NOW=TODAY.isoformat())
        for prompt, start, added in chats(history, folder, run, cues=cues, model=model):
            tokens[prompt["kind"]].append(count_tokens(added))
            context = unescape_text(start + added)
            missing = [items[key]["text"] for key in prompt["needs"] if one_line(items[key]["text"]) not in context]
            handed += [not missing] if prompt["kind"] == "needs" else []
            if missing and misses:
                print(f"{prompt['text']}\n    {missing}", file=sys.stderr)
        if (log := Path(folder, "state/hook-errors.log")).exists():
            raise SystemExit(f"A hook failed: {log.read_text(encoding='utf-8')}")
    return {"handed": mean(handed), **{kind: mean(counts) for kind, counts in tokens.items()}}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("projects", nargs="*", help="only these, by their files' names")
    parser.add_argument("--in-process", action="store_true", help="call the hooks' code without starting a process")
    parser.add_argument("--misses", action="store_true", help="print each prompt that was not served")
    parser.add_argument("--model", help="recall by meaning too, with this embedding model")
    parser.add_argument("--all", action="store_true", help="then the measures of search, from the rest of DATA_DIR")
    args = parser.parse_args()
    files = [file for file in project_files(args.data) if not args.projects or file.stem in args.projects]
    if not files:
        parser.error(f"there is no such projects/*.json in {args.data}")
    options = {"run": in_process if args.in_process else as_a_host_does, "misses": args.misses, "model": args.model}
    results = {cues: [measure(read_history(file), cues=cues, **options) for file in files] for cues in (False, True)}
    print(f"| Measure | {' | '.join(file.stem for file in files)} | Mean |\n|---|{'--:|' * (len(files) + 1)}")
    rows = [("Handed over", "handed", 2), ("Idle tokens, a task", "task", 0), ("Idle tokens, chatter", "chatter", 0)]
    for title, name, digits in [*rows, ("Tokens when a claim is needed", "needs", 0)]:
        for cues, each in results.items():
            values = [result[name] for result in each]
            cells = " | ".join(f"{value:.{digits}f}" for value in (*values, mean(values)))
            print(f"| {title}, {'with' if cues else 'without'} cues | {cells} |", flush=True)
    if args.all:
        print("\n| Measure | Questions | Result |\n|---|--:|--:|")
        for name, value, count in lines.rows(args.data):
            print(f"| {name} | {count:,} | {value:.3f} |")


if __name__ == "__main__":
    main()
