"""SpanSub and prediction from Python."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from fairseq_compgen.aligners import DEFAULT_ALIGNER, analyse
from fairseq_compgen.augment.new_pairs import in_notation
from fairseq_compgen.augment.spansub import DEFAULT_COUNT, DEFAULT_DEPTH, substitute_spans
from fairseq_compgen.corpus.files import damaged
from fairseq_compgen.corpus.forms import encode_all
from fairseq_compgen.corpus.limits import checked, fault
from fairseq_compgen.corpus.notation import Notation
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.prepared import Prepared
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.result import CHECKPOINT, RESULT, read_result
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
    notation = Notation.learn(train)
    new = substitute_spans(analyse(encode_all(notation, train), aligner, classes).bank, n, depth, seed, sampler)
    return [(" ".join(pair.source), " ".join(pair.target)) for _, pair in in_notation(new, notation)]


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


def check_sentence(sentence: object, where: str) -> str:
    if not isinstance(sentence, str):
        raise CompgenError(f"{where}: expected a string, not {sentence!r:.80}")
    if sentence.strip() and (found := fault("source", tuple(sentence.split()))):
        raise CompgenError(f"{where}: the sentence {found}")
    return sentence


def load_predictor(run: Path) -> Callable[[Sequence[str]], list[str]]:
    for needed in (RESULT, CHECKPOINT, "data/dict.src.txt"):
        if not (run / needed).is_file():
            raise CompgenError(f"{run} is not a finished run of compgen run: it has no {needed}")
    return _loaded(run.resolve(), (run / CHECKPOINT).stat().st_mtime_ns)


@functools.lru_cache(2)
def _loaded(run: Path, saved_at: int) -> Callable[[Sequence[str]], list[str]]:
    result = read_result(run)
    if not Prepared.find(run / "data"):
        raise CompgenError(f"{run / 'data'} is not a folder that compgen prepared")
    from fairseq_compgen.tasks.predictor import Predictor  # fairseq takes seconds to import

    with damaged(run / RESULT):
        beam, unnormalized = result["signature"]["beam"], result["signature"]["unnormalized"]
    return Predictor(run / CHECKPOINT, run / "data", beam, unnormalized)
