"""GeoQuery in the splits of Shaw et al. (2021), with half of the rows to test on.

The test programs pair functions as training seldom does (`tmcd`), are the longest (`length`), or have templates that
training lacks (`template`).
"""

from __future__ import annotations

from functools import partial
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
    "length_split/train.src": "b589cc46f8085e2e367071c8ffdf04a4141dc8943555e82e055bbae4d05690e8",
    "length_split/train.tgt": "3bf8f4d3e8f7b06d9b1fbb671ebfe8d0b8f0b73c4340a62693740085553d377c",
    "length_split/test.src": "b5167442cc4e0a4e207ce03c6ba9573fe8d0021bc571085fbc69bb932b010d2b",
    "length_split/test.tgt": "c5af60914b45696d07ff4ebd2bf7f11d4366ade3b873c6f36f3900a4093e7f26",
    "template_split/train.src": "dfb6f67d0aaa8e5e56d7f2786de1d20ff55150d4aeb0d64e0a8fb546303240ca",
    "template_split/train.tgt": "43e000e3f1b88434042ac7d6097be443ed022ed9560abd145b5a68b78c007fdd",
    "template_split/test.src": "f082a61d2ec0ae8ebd93ca26df431a958a1f20f3225388487f0eba74563bc3c4",
    "template_split/test.tgt": "8e032fd006efc20caf285384515b9b27c5e3cece697ba522a28f91cfe5f47737",
}


def read(split: str, root: Path | None) -> Splits:
    """The files are parallel text, so reading one of a pair reads both. There is no dev set."""
    names = (f"{split}_split/{name}" for name in ("train.src", "train.tgt", "test.src", "test.tgt"))
    files = (PinnedFile(f"geoquery/shaw/{name}", f"{URL}/{name}", SHA256[name]) for name in names)
    train, _, test, _ = (file.locate(root) for file in files)
    return Splits(read_pairs(train), [], read_pairs(test))


BENCHMARKS = {f"shaw/{split}": Benchmark(partial(read, split)) for split in ("tmcd", "length", "template")}
