"""Finds a pre-trained encoder's files, by its name on the Hugging Face hub or in a folder."""

from __future__ import annotations

import contextlib
import functools
import hashlib
from pathlib import Path

from fairseq_compgen.errors import CompgenError

DEFAULT_ENCODER = "intfloat/e5-small-v2"

PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DEFAULT_ENCODER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
}
"""The revisions that the documented figures are of. Any other name is taken at its main branch."""

CONFIG = "config.json"
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_TOKENIZER = ("tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model")


def fetch_encoder(name: str) -> Path:
    """The folder that holds it. A name is downloaded once, and after that needs no network."""
    folder = Path(name) if Path(name).is_dir() else _from_hub(name)
    if not _is_whole(folder):
        raise CompgenError(f"the encoder {name} needs {CONFIG} and {WEIGHTS[0]}, as save_pretrained writes them")
    return folder


@functools.cache
def weights_fingerprint(folder: Path) -> str:
    weights = next(folder / name for name in WEIGHTS if (folder / name).is_file())
    return hashlib.sha256(weights.read_bytes()).hexdigest()[:12]


def _is_whole(folder: Path) -> bool:
    return (folder / CONFIG).is_file() and any((folder / name).is_file() for name in WEIGHTS)


def _from_hub(name: str) -> Path:
    import huggingface_hub  # it is slow to import

    if name.startswith((".", "/", "~")):
        raise CompgenError(f"--encoder {name}: no such folder")
    download = functools.partial(huggingface_hub.snapshot_download, name, revision=PINNED.get(name))
    with contextlib.suppress(Exception):  # it is not in the cache
        if _is_whole(folder := Path(download(allow_patterns=[CONFIG], local_files_only=True))):
            return folder
    try:
        for weights in WEIGHTS:
            download(allow_patterns=[CONFIG, *_TOKENIZER])  # first, so that a cache with the weights is complete
            if _is_whole(folder := Path(download(allow_patterns=[weights]))):
                break
    except Exception as error:  # the hub and its HTTP client raise many kinds
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise CompgenError(
            f"the encoder {name} is not a folder, and could not be downloaded from Hugging Face ({cause:.160})."
            " Check its name and the network, or pass --encoder a folder that holds it"
        ) from None
    return folder
