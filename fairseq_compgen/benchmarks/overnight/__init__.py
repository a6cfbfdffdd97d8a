"""Two domains of Overnight (Wang, Berant and Liang, 2015): crowd workers' paraphrases, with S-expressions."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.download import RAW, PinnedFile
from fairseq_compgen.core.pairs import Splits
from fairseq_compgen.formats.readers import read_pairs

URL = f"{RAW}/berlino/grammar-prompting/b44075586a4f5e1bc195cc50535a85a5cbcbf322/data/overnight/raw"

SHA256 = {
    "blocks_test.tsv": "0262ababe9c403bfd2736cd7fdcf5afcd624e649eb11cd9906234e292b4f81ac",
    "blocks_train.tsv": "d8bc5d5c74983c8224f23e0d973598ba8ef5db6e8b9b057a390db9d78e9c608d",
    "calendar_test.tsv": "d28310b714f85682e6f3ff804b3940512c7c69fe4f639a913138fdb114722122",
    "calendar_train.tsv": "648512596d28128c204c403b0ca0a6488c879af6933debb94d9faabfda196a34",
}


def read(domain: str, root: Path | None) -> Splits:
    """There is no dev set."""
    names = (f"{domain}_{part}.tsv" for part in ("train", "test"))
    files = (PinnedFile(f"overnight/{name}", f"{URL}/{name}", SHA256[name]) for name in names)
    train, test = (read_pairs(file.locate(root)) for file in files)
    return Splits(train, [], test)


BENCHMARKS = {f"overnight/{domain}": Benchmark(partial(read, domain)) for domain in ("calendar", "blocks")}
