"""Finding the embedding model's files. Only `download_model` touches the network."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec

from memvault.core.store import files
from memvault.core.store.packages import add_packages
from memvault.core.store.state import writable_state_folder
from memvault.core.store.workspace import Workspace
from memvault.errors import MemvaultError

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
POOLING = "1_Pooling/config.json"
# In order of preference: the smallest and quickest first.
WEIGHTS = (
    "onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx", "model.onnx", "model.safetensors",
)  # fmt: skip
_LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")


def model_name(ws: Workspace) -> str:
    return ws.settings.text("semantic_model", DEFAULT_MODEL)


def find_weights(ws: Workspace) -> tuple[str, str]:
    """The model's folder on this device, and its weights file."""
    if not all(map(find_spec, _LIBRARIES)):
        raise MemvaultError(
            "no_extra",
            "Search by meaning needs the libraries of the extra memvault[semantic].",
            f"Add them with: {add_packages(*_LIBRARIES)}. Search works without --semantic.",
        )
    name, own = model_name(ws), _own_folder(ws)
    folder = own or _hub_folder(name)
    if folder and os.path.isfile(os.path.join(folder, TOKENIZER)):
        for weights in WEIGHTS:
            if os.path.isfile(path := os.path.join(folder, weights)):
                return folder, path
    if own:
        hint = f"Set semantic_model in SETTINGS.md to a folder with {TOKENIZER} and model.onnx or model.safetensors."
        raise MemvaultError("no_model", f"There is no embedding model in {own}.", hint)
    hint = (
        "Fetch it once with: memvault search --semantic --download. Or set semantic_model in SETTINGS.md to a folder."
    )
    raise MemvaultError("no_model", f"The embedding model {name} is not on this device.", hint)


def download_model(ws: Workspace) -> None:
    """Fetch the model from the Hugging Face hub, unless it is here already."""
    try:
        find_weights(ws)
    except MemvaultError as error:
        if error.code == "no_extra" or _own_folder(ws) or ws.dry_run:
            raise
        _download(model_name(ws))
    if not ws.dry_run:
        files.write_atomically(_python_record(), os.fsencode(sys.executable))


def python_with_extra() -> str:
    """The Python that last fetched a model on this device, else this one. Hooks may run under another."""
    return os.fsdecode(files.read_bytes(_python_record()) or b"") or sys.executable


def _python_record() -> str:
    return os.path.join(writable_state_folder(), "semantic-python")


def _download(name: str) -> None:
    from huggingface_hub import hf_hub_download

    failures = []

    def fetched(file: str) -> bool:
        try:
            return bool(hf_hub_download(name, file))
        except Exception as error:  # The hub client raises its own errors and its HTTP library's.
            failures.append(f"{file}: {str(error.__cause__ or error).strip().splitlines()[0]}")
            return False

    # The weights come last, so that a model that is found is whole.
    if fetched(TOKENIZER) and fetched(CONFIG):
        fetched(POOLING)
        if any(map(fetched, WEIGHTS)):
            return
    raise MemvaultError(
        "download_failed",
        f"The model {name} could not be fetched ({failures[-1]}).",
        "Check the network and semantic_model in SETTINGS.md, or set it to a folder that holds the model.",
    )


def _own_folder(ws: Workspace) -> str | None:
    """The folder that the setting names, from the vault's root. None if it is a hub name."""
    name = model_name(ws)
    place = os.path.join(ws.root, os.path.expanduser(name))
    return place if os.path.isdir(place) or os.path.isabs(name) or name.startswith((".", "~")) else None


def _hub_folder(name: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, TOKENIZER)
    except ValueError:  # Not a hub name.
        return None
    return os.path.dirname(found) if isinstance(found, str) else None
