"""A whole run: prepare, augment, train, score and compare. Started again, it skips the stages that are finished."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.core.files import damaged, new_folder
from fairseq_compgen.domains import DEFAULT_ALIGNER
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.evaluation.comparison import Difference
from fairseq_compgen.evaluation.predictions import read_predictions
from fairseq_compgen.evaluation.result import (
    AUGMENTED,
    PLAIN,
    PREDICTIONS,
    REFIT,
    RESULT,
    add_comparison,
    add_refit,
    read_result,
)
from fairseq_compgen.evaluation.scores import as_line
from fairseq_compgen.models.lasp.composition import find_composition
from fairseq_compgen.notations.forms import encode_all
from fairseq_compgen.pipeline.augment import Drawn, draw, written_out
from fairseq_compgen.pipeline.checking import warn_if_unread, with_count
from fairseq_compgen.pipeline.defaults import with_defaults
from fairseq_compgen.pipeline.flags import SET_BY_RUN, parse_flags
from fairseq_compgen.pipeline.prepare import plan_subwords, write_prepared
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.resuming import as_begun
from fairseq_compgen.pipeline.run_folder import RunFolder
from fairseq_compgen.pipeline.settings import METHODS, Run
from fairseq_compgen.pipeline.signature import fixed_settings
from fairseq_compgen.pipeline.source import Source, read_source
from fairseq_compgen.pipeline.survey import DRAWN
from fairseq_compgen.pipeline.train import choose_recipe, evaluate, train
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.stored.known import GOLD
from fairseq_compgen.stored.prepared import SPANS, Prepared
from fairseq_compgen.stored.rows import write_pairs

logger = logging.getLogger(__name__)


def run(settings: Run) -> Iterator[str]:
    """Yields each result as a line of text, as soon as it is known."""
    for flag in parse_flags(settings.fairseq_flags).keys() & SET_BY_RUN:
        raise CompgenError(f"{flag} cannot follow --; use fairseq-compgen run's own {SET_BY_RUN[flag]}")
    given, settings = settings.draws, with_defaults(settings)
    source = _source_for(settings)
    if settings.method != "none":
        settings = replace(settings, draws=with_count(source, settings.draws))
        warn_if_unread(source, given)
    everything = source.with_every_row() if settings.refit else None
    yield _scored(settings, source)
    if settings.compare:
        plain = replace(settings, method="none", out=settings.out / PLAIN, compare=False)
        yield _scored(plain, source, settings.out / "data")
        yield from _compare(settings.out, plain.out, source)
    if everything:
        refit = replace(settings, out=settings.out / REFIT, compare=False)
        _finish(refit, as_begun(everything, settings.data, Prepared.find(refit.out / "data"), ()))
        add_refit(settings.out, rows := len(everything.splits.train))
        yield f"predict uses a model refitted on all {rows} rows. The score is the held-out one, from before that."
    if settings.method != "none" and not source.benchmark:
        Analysis.load(settings.out / "data" / SPANS).warn_if_unexplained()


def _source_for(settings: Run) -> Source:
    """Reads the data. Raises if the model cannot take the data or the method, before anything is written."""
    model, data = MODELS[settings.model], settings.data
    source = read_source(data, needs_test=True)
    if not source.splits.test:
        raise CompgenError(f"{data.name} has no test pairs to score; prepare it with --test FILE or --holdout")
    subwords = plan_subwords(settings.pieces, data, for_bart=model.pretrained)
    if subwords.name and (model.has_encoder or not model.online):
        raise CompgenError(f"--model {settings.model} reads whole words, not the subwords {subwords.name}")
    if not model.online:
        if METHODS[settings.method].augmenter != "none":
            offline = ", ".join(name for name, method in METHODS.items() if method.augmenter == "none")
            raise CompgenError(
                f"--model {settings.model} takes the offline methods only ({offline}), not {settings.method}"
            )
        if source.aligner == GOLD and not data.aligner:
            source = read_source(replace(data, aligner=DEFAULT_ALIGNER), needs_test=True)
    source = _as_begun(settings, replace(source.with_dev(model.dev_share), subwords=subwords))
    if model.splits:
        form = source.forms.model
        find_composition([pair.target for pair in encode_all(form, source.splits.train)], form)
    return source


def _as_begun(settings: Run, source: Source) -> Source:
    data = settings.data
    has_splits = isinstance(data.source, str) and (data.source in BENCHMARKS or Prepared.find(Path(data.source)))
    given = {"dev": data.dev, "test": data.test or has_splits}
    return as_begun(source, data, Prepared.find(settings.out / "data"), filter(given.get, given))


def _scored(settings: Run, source: Source, prepared: Path | None = None) -> str:
    _finish(settings, source, prepared)
    result = read_result(settings.out)
    with damaged(settings.out / RESULT):
        return f"{source.name}, {settings.method}: {as_line(result)}"


def _finish(settings: Run, source: Source, prepared: Path | None = None) -> None:
    """Does the stages that are left. `prepared` is a folder of the same source, which is copied if it is given."""
    out, flags = settings.out, list(settings.fairseq_flags)
    # A source caches its analysis, which is large. This copy is dropped before training, and the analysis with it.
    analysed = replace(source)
    folder = RunFolder.open(out, fixed_settings(settings, source))
    drawn = _augment(settings, analysed)
    offline = METHODS[settings.method].offline
    generated = written_out(analysed, offline, drawn.pairs) if drawn and offline else None
    with folder.claimed():
        if drawn:
            drawn.tally.save(out)
        if generated:
            logger.info("made %d new pairs", write_pairs(out / AUGMENTED, generated))
        if prepared and not (out / "data").exists():
            with new_folder(out / "data") as draft:
                shutil.copytree(prepared, draft, dirs_exist_ok=True)
        if not (out / "data").exists():
            write_prepared(analysed, out / "data")
        del analysed, drawn, generated
        if folder.finished_with != flags:
            folder.recipe = folder.recipe or choose_recipe(settings, source)
            with folder.training(flags):
                train(settings, source, folder.recipe)
        if source.splits.test and not (out / RESULT).exists():
            evaluate(settings, source, folder.recipe or choose_recipe(settings, source))


def _augment(settings: Run, source: Source) -> Drawn | None:
    """The offline pairs, unless the run has them or needs none. Raises if the method can substitute nothing.

    An online method alone exchanges the same spans as SpanSub, so for a user's data a few pairs are drawn on trial.
    """
    offline, augmenter = METHODS[settings.method]
    try:
        if offline and not (settings.out / AUGMENTED).exists():
            return draw(source, offline, settings.draws)
        if augmenter != "none" and not (offline or (settings.out / "data").exists()):
            source.analysis.bank.require_substitutions()
            if not source.benchmark:
                return draw(source, "spansub", replace(settings.draws, count=DRAWN))
    except NothingToSubstituteError as error:
        raise NothingToSubstituteError(f"{settings.data.name}: {error}. --method none trains without it") from None
    return None


def _compare(augmented: Path, plain: Path, source: Source) -> Iterator[str]:
    test = source.splits.test
    with_it, without = (read_predictions(folder / PREDICTIONS, test, is_ours=True) for folder in (augmented, plain))
    difference = Difference.of(with_it, without, source.notation)
    add_comparison(augmented, without, source.notation, difference)
    yield f"{difference}\n{difference.verdict}"
    if difference.points < 0:
        yield f"The model without it is in {plain}."
