"""Joins the modules of notes.py into one file: `python -m memvault.features.shaping.bundle > scripts/notes.py`."""

from __future__ import annotations

import ast
import os

_MODULES = ("vocabulary", "notebook", "notes_command")
_HEAD = '''#!/usr/bin/env python3
"""Append-only shaping signals, with no vault. This one file runs anywhere; see `notes.py --help`.

Generated from memvault.features.shaping. To change it, edit the source and run:
    python -m memvault.features.shaping.bundle > scripts/notes.py
"""

from __future__ import annotations
'''
_FOOT = 'if __name__ == "__main__":\n    sys.exit(main(sys.argv[1:]))\n'


def build() -> str:
    imports: set[str] = set()
    for_types: dict[str, set[str]] = {}
    aliases, bodies = [], []
    for module in _MODULES:
        with open(os.path.join(os.path.dirname(__file__), f"{module}.py"), encoding="utf-8") as file:
            source = file.read()
        # Everything up to the last import, or the block of imports for annotations, is the module's preamble.
        preamble = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom | ast.If)]
        imports.update(ast.unparse(node) for node in preamble if isinstance(node, ast.Import))
        for node in (inner for outer in preamble if isinstance(outer, ast.If) for inner in outer.body):
            if isinstance(node, ast.ImportFrom):
                for_types.setdefault(node.module or "", set()).update(alias.name for alias in node.names)
            else:
                aliases.append(f"    {ast.unparse(node)}")
        bodies.append("\n".join(source.split("\n")[preamble[-1].end_lineno :]).strip())
    typed = [f"    from {module} import {', '.join(sorted(names))}" for module, names in sorted(for_types.items())]
    top = [_HEAD, *sorted(imports), "", "TYPE_CHECKING = False", "if TYPE_CHECKING:", *typed, "", *aliases]
    return "\n\n\n".join(["\n".join(top), *bodies, _FOOT])


if __name__ == "__main__":
    print(build(), end="")
