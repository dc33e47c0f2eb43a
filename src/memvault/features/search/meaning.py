"""How near some claims are to a text in meaning, where the vault asks for that with `semantic_recall`.

Hooks run under `python -S`, which sees no installed package. So the model runs in a process of its own, under
the Python that fetched the model on this device. That process can also be stopped when time runs out.
"""

from __future__ import annotations

import json
import os
import subprocess
import time
from importlib.util import find_spec
from statistics import fmean, pstdev

from memvault import errors
from memvault.core.policy.gate import hide_purged
from memvault.features.search.models import python_with_extra

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memvault.core.store.workspace import Workspace
    from memvault.features.knowledge.claims import Claim

# It loads this very copy of the package, without putting the folder around it on the path.
_PROGRAM = """
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
spec = PathFinder.find_spec("memvault", [sys.argv[1]])
spec.loader.exec_module(sys.modules.setdefault("memvault", module_from_spec(spec)))
from memvault.frontends.model_process import main
main()
"""
# Models differ in what a likeness means, so it is judged in standard deviations above the project's mean.
_USUAL, _STRIKING = 1.0, 4.0
_FEWEST = 20  # Claims. Fewer do not show what is usual.


def nearness(ws: Workspace, text: str, claims: list[Claim], seconds: float, *, stoppable: bool = True) -> list[float]:
    """For each claim, from 0 for a usual likeness to 1 for a striking one. Raises if the model cannot be run.

    Unless it must be `stoppable`, the model runs in this process where it can, so that a server loads it once.
    """
    if len(claims) < _FEWEST:
        return []
    texts = hide_purged(ws, [claim.searched for claim in claims])
    until = time.time() + 0.7 * seconds  # Claims that are not embedded by then are left for the next call.
    if not stoppable and find_spec("onnxruntime"):
        from memvault.features.search.semantic import likeness

        return _scaled(likeness(ws, text, texts, until))
    asked = {"root": ws.root, "question": text, "texts": texts, "until": until}
    package = os.path.dirname(os.path.dirname(errors.__file__))
    # -P keeps the working directory, which is the user's repository, off the path.
    command = [python_with_extra(), "-P", "-c", _PROGRAM, package]
    try:
        done = subprocess.run(command, input=json.dumps(asked).encode(), capture_output=True, timeout=seconds)
        fault = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] if done.returncode else None
    except (OSError, subprocess.TimeoutExpired) as error:
        fault = f"It took over {seconds:.1f} s." if isinstance(error, subprocess.TimeoutExpired) else f"{error}."
    if fault is not None:
        hint = "Run `memvault search --semantic --download` from the Python with the extra, or unset semantic_recall."
        raise errors.MemvaultError("no_meaning", f"Claims were matched by their words alone. {fault}", hint)
    return _scaled(json.loads(done.stdout))


def _scaled(likeness: list[float | None]) -> list[float]:
    known = [value for value in likeness if value is not None]
    if len(known) < _FEWEST or not (spread := pstdev(known)):
        return []
    mean = fmean(known)
    deviations = (0 if value is None else (value - mean) / spread for value in likeness)
    return [min(1, max(0, (each - _USUAL) / (_STRIKING - _USUAL))) for each in deviations]
