"""Finds a pre-trained encoder's files, by its name on the Hugging Face hub or in a folder."""

from __future__ import annotations

import contextlib
import functools
import hashlib
from pathlib import Path

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pretrained.hub import CONFIG, WEIGHTS, download, missing_weights, weight_files

DEFAULT_ENCODER = "intfloat/e5-small-v2"

MASKED_ENCODER = "distilbert/distilbert-base-uncased"
"""The English masked language model that the fluency check reads with, in place of the default encoder."""

PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DEFAULT_ENCODER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MASKED_ENCODER: "12040accade4e8a0f71eabdb258fecc2e7e948be",
}
"""The revisions behind the documented figures. Any other name is taken at its main branch."""

_TOKENIZER = ("tokenizer*", "special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt", "*.model")
_VOCABULARIES = (("tokenizer.json",), ("vocab.txt",), ("vocab.json", "merges.txt"), ("*.model",))
"""Each is enough to build a tokenizer."""


def fetch_encoder(name: str) -> Path:
    """Returns the encoder's folder. A name is downloaded once, and after that needs no network."""
    folder = Path(name) if Path(name).is_dir() else _from_hub(name)
    missing = missing_weights(folder)
    if missing or not (folder / CONFIG).is_file():
        weights = missing[0] if missing else WEIGHTS[0]
        raise CompgenError(f"the encoder {name} needs {CONFIG} and {weights}, as save_pretrained writes them")
    return folder


@functools.cache
def weights_fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in weight_files(folder):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:12]


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download  # it is slow to import

    if name.startswith((".", "/", "~")):
        raise CompgenError(f"--encoder {name}: no such folder")
    with contextlib.suppress(Exception):  # it is not in the cache
        cached = snapshot_download(name, revision=PINNED.get(name), allow_patterns=[CONFIG], local_files_only=True)
        if _is_whole(Path(cached)):
            return Path(cached)
    return download(name, _TOKENIZER, f"the encoder {name}", PINNED.get(name))


def _is_whole(cached: Path) -> bool:
    """Whether the cache has all that is needed. Another program may have fetched the weights alone.

    Without tokenizer_config.json, a cased BERT's tokenizer would turn everything to lower case.
    """

    def has(*patterns: str) -> bool:
        return all(any(cached.glob(pattern)) for pattern in patterns)

    has_vocabulary = any(has(*files) for files in _VOCABULARIES)
    return has(CONFIG, "tokenizer_config.json") and has_vocabulary and not missing_weights(cached)
