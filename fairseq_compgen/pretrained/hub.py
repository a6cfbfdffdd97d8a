"""Downloads a model's files from the Hugging Face hub."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from fairseq_compgen.pretrained import failing_as

CONFIG = "config.json"
WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
"""In the order that transformers prefers them. An index names the shards of a model that takes several files."""


def weight_files(folder: Path) -> list[Path]:
    """Lists the one file of weights, or the shards, of which some may be missing."""
    path = next((folder / name for name in WEIGHTS if (folder / name).is_file()), folder / WEIGHTS[0])
    if path.suffix != ".json":
        return [path]
    with failing_as(f"{path} is damaged"):
        return [folder / name for name in sorted(set(json.loads(path.read_bytes())["weight_map"].values()))]


def missing_weights(folder: Path) -> list[str]:
    return [path.name for path in weight_files(folder) if not path.is_file()]


def download(name: str, files: Sequence[str], title: str, revision: str | None = None, weights: bool = True) -> Path:
    """Returns the cache's folder with these files, and with weights in one format. An error names it as `title`."""
    from huggingface_hub import snapshot_download  # it is slow to import

    advice = ". Check its name and the network, or give a folder that holds it"
    with failing_as(f"{title} is not a folder, and could not be downloaded from Hugging Face", advice):
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=[CONFIG, *files]))
        for file in WEIGHTS:
            if weights and missing_weights(folder):
                snapshot_download(name, revision=revision, allow_patterns=[file])
                if (folder / file).is_file() and (shards := missing_weights(folder)):
                    snapshot_download(name, revision=revision, allow_patterns=shards)
    return folder
