"""GeoQuery's TMCD split (Shaw et al., 2021), whose test programs pair functions as its training programs seldom do."""

from __future__ import annotations

from pathlib import Path

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.download import RAW, PinnedFile
from fairseq_compgen.core.pairs import Splits
from fairseq_compgen.formats.readers import read_pairs

URL = f"{RAW}/berlino/grammar-prompting/b44075586a4f5e1bc195cc50535a85a5cbcbf322/data/geoquery"

SHA256 = {
    "tmcd_split/train.src": "e804bff7cc3ac2aba1105f3c16fd0d9e5b65d753f501a2a694c7f0a1d538da5c",
    "tmcd_split/train.tgt": "b973455f9c4b15e6f3d52c2f710bb5ea9e2c74de720ac2b2374123632a762470",
    "tmcd_split/test.src": "0331f303b5f3dc51cea58ca2c787c80fa449ead7075c20e670955f38f809869c",
    "tmcd_split/test.tgt": "930dde249a2d94a0dc78349c71a47e3004e483866a4b27a0964eb3a8404a21f5",
}


def read(root: Path | None) -> Splits:
    """The files are parallel text, so reading one of a pair reads both. There is no dev set."""
    files = (PinnedFile(f"geoquery/shaw/{name}", f"{URL}/{name}", sha256) for name, sha256 in SHA256.items())
    train, _, test, _ = (file.locate(root) for file in files)
    return Splits(read_pairs(train), [], read_pairs(test))


BENCHMARKS = {"shaw/tmcd": Benchmark(read)}
