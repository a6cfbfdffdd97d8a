"""Fills in the options that a command leaves out: from the run's own record, the paper, the model or the rows."""

from __future__ import annotations

import logging
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.domains.given_values import WITH_VALUES
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pipeline.checking import reads_back
from fairseq_compgen.pipeline.flags import OF_THE_LSTM, parse_flags
from fairseq_compgen.pipeline.published import published_options
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.run_folder import read_record
from fairseq_compgen.pipeline.settings import AUTO_MODEL, Default, Pieces, Run, check_choice
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER, PINNED, fetch_encoder
from fairseq_compgen.pretrained.language import encoder_for
from fairseq_compgen.read_back import needing_encoder
from fairseq_compgen.recipe import TwoRateAdam
from fairseq_compgen.stored.prepared import Prepared

logger = logging.getLogger(__name__)

_CHECKPOINT_FLAGS = ("--restore-file", "--finetune-from-model", "--continue-once")


def with_defaults(run: Run) -> Run:
    """Fills in what can be known before the rows are read. `with_model` does the rest."""
    check_choice("model", run.model, (AUTO_MODEL, *MODELS))
    recorded = read_record(run.out).settings
    if run.model == AUTO_MODEL:
        run = replace(run, model=recorded.get("--model") or ("lstm" if run.follows_the_paper else AUTO_MODEL))
        check_choice("model", run.model, (AUTO_MODEL, *MODELS))
    model, data, draws = MODELS.get(run.model, MODELS["lstm"]), run.data, run.draws
    usual: dict[str, Any] = {"--method": model.method, "-n": model.count, "--depth": draws.depth}
    published = published_options(run)
    usual |= published | (recorded if recorded.get("--model") == run.model else {})
    is_settled = "-n" in recorded or "-n" in published
    count = (int if is_settled else Default)(usual["-n"]) if isinstance(draws.count, Default) else draws.count
    depth = int(usual["--depth"]) if isinstance(draws.depth, Default) else draws.depth
    draws = replace(draws, count=count, depth=depth, sampler=draws.sampler or usual.get("--sampler"))
    draws = replace(draws, read_back=draws.read_back and recorded.get("the reader") != "none")
    draws = replace(draws, encoder=draws.encoder or _encoder_in(recorded))
    if published.get("--classes"):
        data = replace(data, classes=data.classes or usual["--classes"].partition(WITH_VALUES)[0])
    benchmark = BENCHMARKS.get(data.name)
    forms = [form.name for form in benchmark.forms] if benchmark and benchmark.recipe else []
    if published.get("--aligner") or published.get("--form") or (forms and usual.get("--form") in (None, *forms)):
        data = replace(data, form=data.form or usual.get("--form"), aligner=data.aligner or usual.get("--aligner"))
    return replace(run, method=run.method or usual["--method"], data=data, draws=draws)


def with_model(run: Run, source: Source) -> Run:
    """Chooses the model and the encoder by the training rows, where nothing else has, and says what it chose."""
    if run.model == AUTO_MODEL:
        model, reason = _suited_model(run, source)
        logger.info("--model auto takes %s, %s", model, reason)
        count = Default(MODELS[model].count) if isinstance(run.draws.count, Default) else run.draws.count
        run = replace(run, model=model, draws=replace(run.draws, count=count))
    if run.draws.encoder or not (MODELS[run.model].has_encoder or _needs_reader(run, source)):
        return run
    with needing_encoder() if _needs_reader(run, source) else nullcontext():
        encoder = _suited_encoder(source)
    if encoder != DEFAULT_ENCODER:
        logger.info("the sentences do not look English, so the encoder is %s", encoder)
    return replace(run, draws=replace(run.draws, encoder=encoder))


def _suited_model(run: Run, source: Source) -> tuple[str, str]:
    """The model, and why. A command that makes sense only for the LSTM gets the LSTM."""
    flags, name = parse_flags(run.fairseq_flags), run.data.source
    if flags.get("--arch") == ["encoder"]:
        return "encoder", "for --arch"
    if source.benchmark:
        return "lstm", "as the benchmark's paper does"
    if not source.has_real_sentences:
        return "lstm", "since the sentences are of a closed command language"
    prepared = Prepared.find(Path(name)) if isinstance(name, str) else None
    if run.pieces != Pieces() or (prepared and prepared.subwords):
        return "lstm", "since the encoder reads no subwords"
    for flag, values in flags.items():
        is_for_all_weights = flag == "--optimizer" and values != [TwoRateAdam().name]  # it would undo the pre-training
        if flag.replace("--no-", "--", 1) in (*OF_THE_LSTM, "--arch", *_CHECKPOINT_FLAGS) or is_for_all_weights:
            return "lstm", f"for {flag}. --model encoder is more accurate on real sentences"
    if not (run.draws.encoder or _needs_reader(run, source)):
        try:
            fetch_encoder(_suited_encoder(source))
        except CompgenError as error:
            logger.warning("warning: %s", error)
            return "lstm", "since no encoder can be had. It is less accurate on real sentences"
    return "encoder", "since these are real sentences"


def _needs_reader(run: Run, source: Source) -> bool:
    return run.method != "none" and reads_back(source, run.draws)


def _suited_encoder(source: Source) -> str:
    return encoder_for([source.forms.to_model(pair) or pair for pair in set(source.tokens)])


def _encoder_in(recorded: dict[str, Any]) -> str | None:
    """The encoder that a run was begun with, if it is a pinned one. Any other must be named again."""
    names = {str(recorded.get(setting)).partition(" ")[0] for setting in ("the weights", "the reader")}
    return next((name for name in PINNED if Path(name).name in names), None)
