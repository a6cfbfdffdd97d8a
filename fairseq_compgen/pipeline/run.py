"""A whole run: prepare, augment, train, score and compare. Started again, it skips the stages that are finished."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import damaged
from fairseq_compgen.domains import DEFAULT_ALIGNER
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.calibration import Calibration
from fairseq_compgen.evaluation.comparison import Difference
from fairseq_compgen.evaluation.confidence import Confidence
from fairseq_compgen.evaluation.predictions import read_predictions
from fairseq_compgen.evaluation.result import (
    CALIBRATION,
    CHECKPOINT,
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
from fairseq_compgen.pipeline.checking import warn_if_unread, with_count
from fairseq_compgen.pipeline.checkpoints import shrink
from fairseq_compgen.pipeline.defaults import with_defaults, with_model
from fairseq_compgen.pipeline.flags import KEEPS_MORE, SET_BY_RUN, parse_flags
from fairseq_compgen.pipeline.plan import planned, refitted
from fairseq_compgen.pipeline.prepare import plan_subwords
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.resuming import as_begun
from fairseq_compgen.pipeline.run_folder import RunPlan
from fairseq_compgen.pipeline.settings import METHODS, Run
from fairseq_compgen.pipeline.source import Source, is_users_file, read_source
from fairseq_compgen.pipeline.stage import Stage
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.stored.known import GOLD
from fairseq_compgen.stored.prepared import SPANS, Prepared

logger = logging.getLogger(__name__)

NEXT_REFIT = "refit-next"
"""Where a model on more rows trains, while `predict` still uses the one in RUN/refit."""


def run(settings: Run) -> Iterator[str]:
    """Yields each result as a line of text."""
    for flag in parse_flags(settings.fairseq_flags).keys() & SET_BY_RUN:
        raise CompgenError(f"{flag} cannot follow --; use fairseq-compgen run's own {SET_BY_RUN[flag]}")
    given = settings.draws
    settings, source = _settled(with_defaults(settings))
    plan, source = planned(settings, source)
    if settings.method != "none":
        settings = replace(settings, draws=with_count(source, settings.draws))
        warn_if_unread(source, given)
    scored = Stage(settings, source, plan.scores_the_final)
    scored.folder.plan, scored.folder.source = plan, _place_of(settings)
    scored.prepare()
    with scored.folder.claimed():
        plain = _plain(scored, plan) if settings.compare else None
        final = _finish(plan, scored, plain)
        for stage in filter(None, (scored, plain)):
            result = read_result(stage.out)
            with damaged(stage.out / RESULT):
                yield f"{source.name}, {stage.run.method}: {as_line(result)}"
        if plain:
            yield from _compare(scored, plain, is_shipped=not final)
    if final:
        rows = len(final.source.splits.train)
        yield f"predict uses a model refitted on all {rows} rows. The score is the held-out one, from before that."
    if settings.method != "none" and not source.benchmark:
        Analysis.load(settings.out / "data" / SPANS).warn_if_unexplained()


def _settled(settings: Run) -> tuple[Run, Source]:
    """Reads the data, and chooses the model. Raises if that cannot take the data or the method."""
    data = settings.data
    source = read_source(data, needs_test=True)
    if not source.splits.test:
        raise CompgenError(f"{data.name} has no test pairs to score; prepare it with --test FILE or --holdout")
    settings = with_model(settings, source)
    model = MODELS[settings.model]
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
    if model.splits:
        form = source.forms.model
        find_composition([pair.target for pair in encode_all(form, source.splits.train)], form)
    return settings, replace(source, subwords=subwords)


def _place_of(settings: Run) -> dict[str, Any] | None:
    data = settings.data
    return {"path": str(Path(data.name).resolve()), "layout": asdict(data.layout)} if is_users_file(data) else None


def _finish(plan: RunPlan, scored: Stage, plain: Stage | None) -> Stage | None:
    """Does what is left, and returns the stage in RUN/refit, if there is one.

    Every training comes before the first score. So a new run has no result until its final model is there, and this
    process holds no model while fairseq needs the memory.
    """
    due = [stage for stage in (scored, plain) if stage and not stage.is_scored]
    first = _calibrating(scored) if plan.scores_the_final and scored in due else None
    for stage in due:
        stage.train(after=first)
    final = _final(scored, plan)
    is_final_due = final and not (final.is_trained and final.has_weights and _is_shipped(final, scored, due))
    if final and is_final_due:
        logger.info("training the model that predict will use, on all %d rows", len(final.source.splits.train))
        final.prepare()
        final.train(after=scored)

    for stage in due:
        if not plan.scores_the_final:
            stage.score(stage.calibration())
        else:
            stage.score(first.calibration() if first and stage is scored else _stored(scored.out))
    if final and is_final_due:
        _ship(final, scored, plan)
    if plan.scores_the_final:
        shutil.rmtree(scored.out / CALIBRATION, ignore_errors=True)
    if plan.is_small and parse_flags(scored.run.fairseq_flags).keys().isdisjoint(KEEPS_MORE):
        if final:
            shutil.rmtree((scored.out / CHECKPOINT).parent, ignore_errors=True)
        shrink(scored.out / REFIT if final else scored.out)
        if plain:
            shrink(plain.out)
    return final


def _plain(scored: Stage, plan: RunPlan) -> Stage:
    """The model of --compare, which has the scored model's rows."""
    settings = replace(scored.run, method="none", out=scored.out / PLAIN, compare=False)
    stage = Stage(settings, scored.source, plan.scores_the_final)
    stage.prepare(like=scored.out / "data")
    return stage


def _calibrating(scored: Stage) -> Stage:
    """Trains a model without the dev rows. It needs no augmentation, unless it must also show when to stop a BART."""
    settings, source, out = scored.run, scored.source, scored.out / CALIBRATION
    logger.info("training a first model without %d rows, to fit the confidence on them", len(source.splits.dev))
    source = replace(source, splits=replace(source.splits, test=[], cases={})).without(source.splits.dev)
    method = settings.method if MODELS[settings.model].pretrained else "none"
    settings = replace(settings, method=method, out=out, compare=False)
    try:
        stage = Stage(settings, as_begun(source, settings.data, Prepared.find(out / "data"), ()))
    except CompgenError:  # it was trained with a flag that has been put right since
        shutil.rmtree(out)
        stage = Stage(settings, source)
    stage.prepare()
    stage.train()
    logger.info(
        "training the model that is scored and that predict will use, on all %d rows", len(scored.source.splits.train)
    )
    return stage


def _final(scored: Stage, plan: RunPlan) -> Stage | None:
    source, out = refitted(scored.run, plan, scored.source), scored.out / REFIT
    if source is None:
        return None
    if (before := Prepared.find(out / "data")) and len(before.pairs("train")) < len(source.splits.train):
        out = scored.out / NEXT_REFIT
    return Stage(replace(scored.run, out=out, compare=False), source, is_final=True)


def _is_shipped(final: Stage, scored: Stage, due: list[Stage]) -> bool:
    return scored not in due and final.out.name == REFIT and "refit" in read_result(scored.out)


def _ship(final: Stage, scored: Stage, plan: RunPlan) -> None:
    """Calibrates the final model on every row that the scored one lacks, and hands it to `predict`."""
    refit, can_calibrate = scored.out / REFIT, scored.has_weights and not plan.scores_the_final
    final.finish(scored.calibration(with_test=True) if can_calibrate else _stored(refit, scored.out))
    if final.out != refit:
        shutil.rmtree(refit)
        final.out.rename(refit)
    add_refit(scored.out, len(final.source.splits.train))


def _stored(*folders: Path) -> Calibration:
    """The calibration in the first of these folders that has one."""
    return next((found.calibration for found in map(Confidence.find, folders) if found), Calibration())


def _compare(scored: Stage, plain: Stage, is_shipped: bool) -> Iterator[str]:
    test, notation = scored.source.splits.test, scored.source.notation
    with_it, without = (read_predictions(stage.out / PREDICTIONS, test, is_ours=True) for stage in (scored, plain))
    difference = Difference.of(with_it, without, notation)
    add_comparison(scored.out, without, notation, difference)
    yield f"{difference}\n{difference.verdict}"
    if difference.points < 0:
        advice = "" if is_shipped else " It lacks the held-out rows; --method none trains one on every row."
        yield f"The model without it is in {plain.out}.{advice}"
