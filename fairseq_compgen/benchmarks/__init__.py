"""The only code that knows a data set."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fairseq_compgen.benchmarks import scan
from fairseq_compgen.corpus.pairs import Splits


@dataclass(frozen=True)
class Benchmark:
    read: Callable[[Path | None], Splits]
    """Reads from a root folder, or from the cache."""
    aligner: str = "induced"
    paper_lstm: str | None = None
    """The architecture that the paper used here, if not its usual one."""


BENCHMARKS = {
    **{f"scan/{split}": Benchmark(partial(scan.read_text_split, split)) for split in scan.TEXT_SPLITS},
    **{
        f"scan/{split}": Benchmark(partial(scan.read_mcd_split, split), paper_lstm="lstm_copy_1x512")
        for split in scan.MCD_SPLITS
    },
}
