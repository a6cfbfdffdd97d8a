"""Makes new pairs offline, with SpanSub or a baseline."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

from fairseq_compgen.data.files import write_lines
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.offline import BASELINES
from fairseq_compgen.offline.geca import MAX_FRAGMENT, swap_fragments
from fairseq_compgen.offline.new_pairs import in_notation
from fairseq_compgen.offline.origins import Steps, origin_lines
from fairseq_compgen.offline.spansub import substitute_spans
from fairseq_compgen.pairs import Pair
from fairseq_compgen.pipeline.outputs import refuse_inputs
from fairseq_compgen.pipeline.settings import Data, Draws
from fairseq_compgen.pipeline.source import Source, read_source
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.loops import SAMPLERS

logger = logging.getLogger(__name__)


def augment(data: Data, method: str, draws: Draws, out: Path, origins: Path | None = None) -> None:
    if origins and method != "spansub":
        raise CompgenError(f"--origins records swaps of spans, and goes with --method spansub, not {method}")
    source = read_source(data)
    refuse_inputs(data, {"--out": out, "--origins": origins})
    if out.suffix.lower() in (".csv", ".json", ".jsonl"):
        raise CompgenError(f"--out {out}: the new pairs are tab-separated, so name the file .tsv")
    steps: Steps = {}
    pairs = new_pairs(source, method, draws, steps if origins else None)
    if origins:
        pairs, again = itertools.tee(pairs)
        made = (pair for pair, _ in again)
        write_lines(origins, origin_lines(source.analysis.bank, steps, made, source.forms.trees))
    written = write_lines(out, (official for _, official in pairs))
    shortfall = "; the data gave no more" if written < draws.count else ""
    logger.info("wrote %d new pairs to %s%s", written, out, shortfall)


def sampler_of(source: Source, draws: Draws) -> str:
    return draws.sampler or (source.benchmark.sampler if source.benchmark else SAMPLERS[0])


def new_pairs(source: Source, method: str, draws: Draws, steps: Steps | None = None) -> Iterator[tuple[Pair, Pair]]:
    """Each as it was made, and in the data's own notation. Raises if there are none."""
    if method == "geca":
        size = source.benchmark.fragment if source.benchmark else None
        bank = SpanBank.unaligned(source.tokens)
        made = swap_fragments(bank, draws.count, draws.seed, size or MAX_FRAGMENT)
    elif method in BASELINES:
        made = BASELINES[method](source.analysis.bank, draws.count, draws.seed)
    else:
        sampler = sampler_of(source, draws)
        made = substitute_spans(source.analysis.bank, draws.count, draws.depth, draws.seed, sampler, steps)
    pairs = in_notation(made, source.forms.trees)
    if method in BASELINES or (source.benchmark and source.forms.model != source.forms.trees):
        # An exchange can make a target that the model's form cannot write.
        pairs = (both for both in pairs if source.forms.model.encode(both[1]))
    first = next(pairs, None)
    if first is None:
        raise NothingToSubstituteError(f"nothing to substitute: {method} makes no new pair from {source.name}")
    return itertools.chain([first], pairs)
