"""Records what a release promises: the keys, attributes, arguments and exit codes that `script.py` meets.

To record a release, give its tree:

    git archive TAG --prefix=release/ | tar -x -C /tmp
    python tests/project/releases/recorder.py /tmp/release > tests/project/releases/VERSION.json

Each step becomes a list of short statements, such as `exit 4` or `items[].id: text`. A later release
may add statements, and must keep them all.
"""

import asyncio
import contextlib
import inspect
import io
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import script

TYPES = {bool: "boolean", int: "number", float: "number", str: "text", list: "list", tuple: "list"}
NAMED_BY_DATA = ("files",)  # Objects whose keys differ from run to run.


def shape(value, path=""):
    """Every key or attribute in a value, with its type. A null says only that the key is there."""
    if path == "warnings":  # Whether a step warns is no promise.
        return
    if path:
        yield path if value is None else f"{path}: {TYPES.get(type(value), 'object')}"
    if path in ("ok", "error.code"):
        yield f"{path} = {value}"
    if hasattr(value, "as_dict"):
        value = {name: getattr(value, name) for name in value.as_dict()}
    if isinstance(value, list | tuple):
        for member in value:
            yield from shape(member, f"{path}[]")
    elif isinstance(value, dict) and path not in NAMED_BY_DATA:
        for key, member in value.items():
            yield from shape(member, f"{path}.{key}" if path else key)


class Recorder:
    """What `script.py` drives. A step that fails gives `{}`, so one break does not hide the others."""

    def __init__(self, tree):
        self.tree, self.steps = tree, {}

    def note(self, step, statements):
        while step in self.steps:
            step += " (again)"
        self.steps[step] = sorted(set(statements))

    def _printed(self, step, code, out):
        reply = json.loads(out) if out.startswith("{") else {}
        self.note(step, [f"exit {code}", *shape(reply), *["prints"] * bool(out)])
        return reply

    def _main(self, words, stdin=""):
        from memvault.frontends.cli import main

        out = io.StringIO()
        with (
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            try:
                return main(words), out.getvalue()
            except SystemExit as stop:
                return stop.code, out.getvalue()

    def _spawn(self, name, words):
        program = ["bash"] if name.endswith(".sh") else [sys.executable, "-S"]
        done = subprocess.run([*program, self.tree / "scripts" / name, *words], capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout

    def command(self, line, *values, stdin="", as_json=True):
        """Each `{}` in the line takes one of the values, such as an id, which the step's name leaves out."""
        words = shlex.split(line.format(*values)) + ["--json"] * as_json
        return self._printed(f"memvault {line}", *self._main(words, stdin))

    def script(self, line, *values):
        name, *words = shlex.split(line.format(*values))
        return self._printed(line, *self._spawn(name, [*words, "--json"]))

    def flags(self, name):
        is_script = name.partition(" ")[0].endswith((".py", ".sh"))
        first, *rest = [*name.split(), "--help"]
        code, out = self._spawn(first, rest) if is_script else self._main([first, *rest])
        listed = (line.strip().partition("  ")[0] for line in out.splitlines() if re.match(r" {2}-", line))
        flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(listed))
        self.note(f"flags of {name if is_script else f'memvault {name}'}", [f"exit {code}", *flags])

    def method(self, vault, name, /, *arguments, **keywords):
        from memvault import MemvaultError

        step = f"Vault.{name}({', '.join(['_'] * len(arguments) + list(keywords))})"
        try:
            result = getattr(vault, name)(*arguments, **keywords)
        except MemvaultError as error:
            names = ("code", "message", "hint", "exit_code", "details", "plan", "plan_id")
            attributes = {name: getattr(error, name) for name in names if hasattr(error, name)}
            self.note(step, [f"exit {error.exit_code}", *shape({"error": attributes})])
            return error
        self.note(step, ["returns", *shape(result), *shape({"plan": result.plan} if hasattr(result, "plan") else {})])
        return result

    def signatures(self, vault, options):
        """`options` have been seen to work, so a method takes them whether it names them or not."""
        with contextlib.suppress(TypeError):  # In 0.1.0 only two methods took it, by name.
            options = [*options, "cwd"] if vault.stats(cwd=".") else options
        for name, method in inspect.getmembers(vault, inspect.ismethod):
            if name == "__init__" or not name.startswith("_"):
                statements = []
                for place, parameter in enumerate(inspect.signature(method).parameters.values()):
                    if parameter.kind is parameter.VAR_KEYWORD:
                        statements += options
                        continue
                    statements.append(parameter.name)
                    if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                        statements.append(f"{parameter.name} is argument {place + 1}")
                    if parameter.default is not parameter.empty and parameter.name not in (*options, "cwd"):
                        statements.append(f"{parameter.name} = {parameter.default!r}")
                self.note(f"arguments of Vault.{name}", statements)

    def serve(self, scenario):
        """Run the scenario against a real MCP server, through the real client."""
        from mcp import Client, StdioServerParameters

        async def main():
            words = [str(self.tree / "scripts/memvault"), "mcp"]
            async with Client(
                StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
            ) as client:
                for tool in (await client.list_tools()).tools:
                    self.note(f"arguments of tool {tool.name}", _arguments(tool.input_schema))
                self.note("resources", (str(each.uri) for each in (await client.list_resources()).resources))

                async def call(tool, **arguments):
                    reply = await client.call_tool(tool, arguments)
                    text = reply.content[0].text
                    result = json.loads(text) if text.startswith("{") else {}
                    outcome = "fails" if reply.is_error else "returns"
                    self.note(f"tool {tool}({', '.join(arguments)})", [outcome, *shape(result)])
                    return result

                await scenario(call)

        asyncio.run(main())


def _arguments(schema):
    for name, described in schema["properties"].items():
        yield name
        yield f"{name}: {described.get('type')}"
        if name not in schema.get("required", ()):
            yield f"{name} is optional"


def record(tree):
    sys.path.insert(0, str(tree / "src"))
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "PYTHONPYCACHEPREFIX") if name in os.environ}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        home = os.path.join(os.path.realpath(scratch), "home")  # `install` must find no real host.
        os.mkdir(home)
        os.environ.clear()
        os.environ.update(kept, HOME=home, USERPROFILE=home, MEMVAULT_STATE=f"{home}/state", MEMVAULT_AGENT="claude")
        recorder = Recorder(tree)
        script.play(recorder)
    return recorder.steps


if __name__ == "__main__":
    steps = record(Path(sys.argv[1]).resolve())
    print("{\n" + ",\n".join(f"{json.dumps(step)}: {json.dumps(said)}" for step, said in steps.items()) + "\n}")
