"""Level 2, with the smallest real model."""

import pytest
from support import skip_without_embeddings

from memvault import MemvaultError
from memvault.core.store.workspace import Workspace
from memvault.features.search.models import download_model
from memvault.features.search.semantic import open_model

skip_without_embeddings()

ONNX, SAFETENSORS = "Xenova/all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2"


def use(device, model, download=True):
    device.write("SETTINGS.md", f"---\nsemantic_model: {model}\n---\n")
    ws = Workspace(str(device.root))
    try:
        if download:
            download_model(ws)
    except MemvaultError as error:
        pytest.skip(error.message)
    return ws


def test_meaning_finds_what_words_miss_and_embeds_only_what_changed(device, vault):
    use(device, ONNX)
    device.write("pet.md", "Our puppy chews every shoe")
    device.write("tax.md", "The invoice is due at the end of the quarter")
    assert vault.search("dog") == []
    assert vault.search("dog", semantic=True)[0].path == "pet.md"
    vault.search("dog", semantic=True)  # By now no note is too new for its stat to be trusted.
    device.write("pet.md", "The violin needs new strings")
    tasks = []
    assert vault.search("music", semantic=True, progress=lambda *task: tasks.append(task))[0].path == "pet.md"
    assert [task for task in tasks if task[0] == "Embedding notes"] == [("Embedding notes", 1, 1)]


def test_the_numpy_encoder_agrees_with_onnx(device):
    from huggingface_hub import hf_hub_download

    from memvault.features.search.encoder import Encoder

    texts = ["A short one", "A longer sentence about the tide tables of a northern harbour", "Invoices"]
    expected = open_model(use(device, ONNX))[0].encode(texts)
    use(device, SAFETENSORS)
    weights = hf_hub_download(SAFETENSORS, "model.safetensors")
    found = Encoder(weights.removesuffix("model.safetensors"), weights).encode(texts)
    assert (found * expected).sum(1).min() > 0.97


def test_a_missing_or_broken_model_says_what_to_do(device):
    with pytest.raises(MemvaultError, match="not on this device"):
        open_model(use(device, "example/not-downloaded", download=False))
    assert "--download" in device.fails(2, "search", "x", "--semantic")["error"]["hint"]
    use(device, "./model", download=False)
    device.write("model/tokenizer.json", "{")
    device.write("model/model.onnx", "junk")
    assert device.fails(2, "search", "x", "--semantic")["error"]["code"] == "bad_model"
