"""SNIPS (Coucke et al., 2018) in the split of Goo et al. (2018), written as CoNLL."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib import resources

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.download import RAW, DerivedFile, fetch, read_splits

URL = f"{RAW}/monologg/JointBERT/00324f60dda4a491b2913bc3065ae93966caea3f/data/snips"

SHA256 = {
    "dev.conll": "57efd71bbc5353eacf0e2f030deb41d504016fea1acc3cf0a88f6ff300d0b44c",
    "test.conll": "eeddb91b96727d9cb55b5a6dba7a5868b3993d4171475b5cdf49a0d1f0c8d909",
    "train-350.conll": "9aaf898fa62f60fc0669b46e34b246e8aa992b74595267bfe80f45c421c621e1",
    "train.conll": "b2c52ebb9be093cd809d23fba77716ef94a1db48bb34134107c624abdeb90f9b",
}


def as_conll(url: str, rows: Sequence[int] | None = None) -> str:
    """The folder at `url` has three parallel files: sentences, tags and intents. `rows` count from 0."""
    columns = (fetch(f"{url}/{name}").splitlines() for name in ("seq.in", "seq.out", "label"))
    blocks = [_block(*(line.decode() for line in row)) for row in zip(*columns, strict=True)]
    return "\n".join(blocks if rows is None else (blocks[row] for row in rows))


def _block(sentence: str, tags: str, intent: str) -> str:
    lines = (f"{word}\t{tag}\n" for word, tag in zip(sentence.split(), tags.split(), strict=True))
    return f"# intent = {intent.strip()}\n{''.join(lines)}"


def _sample(url: str) -> str:
    """Gives the rows of the training set that were drawn at random for `train-350`, in its order."""
    return as_conll(url, list(map(int, resources.files(__package__).joinpath("train-350.txt").read_text().split())))


def files(train: str) -> list[DerivedFile]:
    parts = [
        (train, "train", as_conll if train == "train" else _sample),
        ("dev", "dev", as_conll),
        ("test", "test", as_conll),
    ]
    return [
        DerivedFile(f"snips/{name}.conll", f"{URL}/{folder}", SHA256[f"{name}.conll"], derive)
        for name, folder, derive in parts
    ]


BENCHMARKS = {
    name: Benchmark(partial(read_splits, files(train)))
    for name, train in [("snips", "train"), ("snips/train-350", "train-350")]
}
