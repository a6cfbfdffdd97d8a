"""SpanSub and prediction from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from fairseq_compgen.aligners import DEFAULT_ALIGNER
from fairseq_compgen.data.limits import checked
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations import AUTO
from fairseq_compgen.offline.spansub import DEFAULT_COUNT, DEFAULT_DEPTH
from fairseq_compgen.pairs import Pair
from fairseq_compgen.pipeline.augment import new_pairs
from fairseq_compgen.pipeline.predict import check_sentence, load_predictor
from fairseq_compgen.pipeline.settings import Data, Draws
from fairseq_compgen.pipeline.source import read_source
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
    notation: str = AUTO,
    schema: str | os.PathLike[str] | None = None,
    values: str | os.PathLike[str] | None = None,
) -> list[tuple[str, str]]:
    """Up to `n` distinct new (source, target) pairs, made by exchanging spans of the given ones.

    The arguments are those of `compgen augment`. Raises NothingToSubstituteError if no spans can be exchanged,
    and CompgenError for other bad input.
    """
    draws = Draws(n, depth, sampler, seed)
    train = tuple(_read(pair, f"pair {number}") for number, pair in enumerate(pairs, 1))
    if not train:
        raise CompgenError("there are no pairs")
    tools, more = (None if file is None else Path(file) for file in (schema, values))
    source = read_source(Data(train, aligner=aligner, classes=classes, notation=notation, schema=tools, values=more))
    return [(" ".join(pair.source), " ".join(pair.target)) for _, pair in new_pairs(source, "spansub", draws)]


def _read(pair: tuple[str, str], where: str) -> Pair:
    match pair:
        case [str(source), str(target)]:
            return checked(Pair.from_text(source, target), where)
    raise CompgenError(f"{where}: expected a source and a target, both strings, not {pair!r:.80}")


def predict(run: str | os.PathLike[str], sentences: Iterable[str]) -> list[str]:
    """The target that a finished run's model gives each raw sentence, in the notation of its training pairs.

    An empty sentence gets an empty target. The model stays loaded for the next call. Raises CompgenError for bad input.
    """
    if isinstance(sentences, str):
        raise CompgenError("sentences must be a list of strings, not one string")
    texts = [check_sentence(sentence, f"sentence {number}") for number, sentence in enumerate(sentences, 1)]
    return load_predictor(Path(run))(texts)
