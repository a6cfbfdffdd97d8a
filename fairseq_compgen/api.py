"""SpanSub from Python."""

from __future__ import annotations

from collections.abc import Iterable

from fairseq_compgen.aligners import DEFAULT_ALIGNER, analyse
from fairseq_compgen.augment.spansub import DEFAULT_COUNT, DEFAULT_DEPTH, substitute_spans
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.readers import checked
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.spans.loops import SAMPLERS


def spansub(
    pairs: Iterable[tuple[str, str]],
    n: int = DEFAULT_COUNT,
    *,
    depth: int = DEFAULT_DEPTH,
    seed: int = 1,
    aligner: str = DEFAULT_ALIGNER,
    classes: str | None = None,
    sampler: str = SAMPLERS[0],
) -> list[tuple[str, str]]:
    """Up to `n` distinct new (source, target) pairs, made by exchanging spans of the given ones.

    The arguments are those of `compgen augment`. Raises NothingToSubstituteError if no spans can be exchanged,
    and CompgenError for other bad input.
    """
    for name, value in (("n", n), ("depth", depth)):
        if value < 1:
            raise CompgenError(f"{name} must be 1 or more, not {value}")
    if sampler not in SAMPLERS:
        raise CompgenError(f"sampler must be one of {', '.join(SAMPLERS)}, not {sampler!r}")
    train = [_read(pair, f"pair {number}") for number, pair in enumerate(pairs, 1)]
    if not train:
        raise CompgenError("there are no pairs")
    new = substitute_spans(analyse(train, aligner, classes).bank, n, depth, seed, sampler)
    return [(" ".join(pair.source), " ".join(pair.target)) for pair in new]


def _read(pair: tuple[str, str], where: str) -> Pair:
    match pair:
        case [str(source), str(target)]:
            return checked(Pair.from_text(source, target), where)
    raise CompgenError(f"{where}: expected a source and a target, both strings, not {pair!r:.80}")
