"""Trains a run's model with fairseq-train, and scores it on the test set through the predictor."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.calibration import distinct
from fairseq_compgen.evaluation.confidence import Confidence
from fairseq_compgen.evaluation.predictions import Row, respelled
from fairseq_compgen.evaluation.result import AUGMENTED, CHECKPOINT, PREDICTIONS, write_result
from fairseq_compgen.evaluation.splits import SPLITS, write_splits
from fairseq_compgen.pipeline.augment import sampler_of
from fairseq_compgen.pipeline.fairseq_command import run_fairseq
from fairseq_compgen.pipeline.flags import Flags, as_words, parse_flags, train_flags, update_limit
from fairseq_compgen.pipeline.loading import import_fairseq, torch_threads
from fairseq_compgen.pipeline.predict import calibrate, open_model
from fairseq_compgen.pipeline.recipes import MODELS, covering, for_online_alone, recipe_for
from fairseq_compgen.pipeline.run_folder import LAST
from fairseq_compgen.pipeline.settings import METHODS, Run
from fairseq_compgen.pipeline.signature import signature
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.stored.checkpoints import recovered_recipe
from fairseq_compgen.stored.prepared import Prepared
from fairseq_compgen.stored.rows import read_rows, write_rows

KEEPS_MORE = ("--keep-interval-updates", "--keep-best-checkpoints", "--keep-last-epochs")


def choose_recipe(run: Run, source: Source) -> Recipe:
    """The recipe for a run that has not stored one."""
    offline, augmenter = METHODS[run.method]
    data = source.name if source.benchmark else (source.tokens, source.notation)
    recipe = recipe_for(run.model, run.size, data, len(set(source.splits.train)), source.forms.model.name)
    if augmenter != "none" and not offline:
        recipe = for_online_alone(recipe)
    if not source.splits.test:  # --refit, whose dev rows are trained on and can choose nothing
        recipe = recipe.keeping_the_last()
    if recipe.max_epoch and offline:
        recipe = covering(recipe, len(source.splits.train), len(read_rows(run.out / AUGMENTED)))
    checkpoint = _latest_checkpoint(run.out)
    return recovered_recipe(recipe, checkpoint["cfg"]) if checkpoint else recipe


def train(run: Run, source: Source, recipe: Recipe) -> None:
    model, (offline, augmenter), extra = MODELS[run.model], METHODS[run.method], parse_flags(run.fairseq_flags)
    if recipe.fp16 and not _can_halve(extra):
        recipe = replace(recipe, fp16=False)
    flags = train_flags(recipe, model.task, extra)
    if model.pretrained and source.subwords.bart:
        flags = source.subwords.bart.flags | flags
        if "--restore-file" in extra:
            del flags["--finetune-from-model"]
    encoder = run.draws.encoder
    if encoder and model.has_encoder:
        flags["--encoder"] = [encoder]
    if augmenter != "none" and source.has_real_sentences and not run.draws.read_back:
        flags["--no-read-back"] = []
    elif augmenter != "none" and encoder and not model.has_encoder:
        flags["--reader"] = [encoder]
    if model.online:
        flags |= {"--sampler": [sampler_of(source, run.draws)], "--augmenter": [augmenter]}
    if offline:
        flags["--augmented"] = [str(run.out / AUGMENTED)]
    flags |= {"--seed": [str(run.draws.seed)], "--save-dir": [str(run.out / "checkpoints")]}
    arguments = [str(run.out / "data"), *as_words(flags)]
    run_fairseq("train", arguments, run.out / "train.log", _threads(run), update_limit(flags))
    if (model.pretrained or model.has_encoder) and extra.keys().isdisjoint(KEEPS_MORE):
        # fairseq cannot save by updates without leaving a numbered copy, and a BART's is over half a gigabyte.
        for path in (run.out / "checkpoints").glob("checkpoint_[0-9]*_[0-9]*.pt"):
            path.unlink()


def evaluate(run: Run, source: Source, recipe: Recipe) -> None:
    folder, test, decoding = run.out, source.splits.test, recipe.decoding
    if not (folder / CHECKPOINT).exists():
        raise CompgenError(f"training left no {folder / CHECKPOINT}; it needs validation and saving turned on")
    predictor = open_model(folder, decoding, parse_flags(run.fairseq_flags))
    with torch_threads(_threads(run)):
        decoded = predictor.decode([" ".join(pair.source) for pair in test])
        calibration = calibrate(predictor, cast(Prepared, Prepared.find(folder / "data")))
    rows = respelled([Row.of(pair, found.target) for pair, found in zip(test, decoded, strict=True)], source.notation)
    write_rows(folder / PREDICTIONS, Row._fields, rows)
    if MODELS[run.model].splits:
        write_splits(folder / SPLITS, [found.spans for found in decoded])
    chances = (calibration.confidences([entry.score for entry in distinct(found.n_best)]) for found in decoded)
    confidence = Confidence(calibration, [round(max(own, default=0), 4) for own in chances])
    confidence.save(folder)
    last = _latest_checkpoint(folder)
    signed = signature(run, source) | {"updates": last and last["optimizer_history"][-1]["num_updates"]}
    signed |= {"beam": decoding.beam, "unnormalized": decoding.unnormalized}
    write_result(folder, rows, source.notation, source.splits.cases, signed, confidence)


def _latest_checkpoint(run: Path) -> Any:
    """The content of the last checkpoint, or else of the best. None if neither can be read."""
    for path in filter(Path.is_file, (run / LAST, run / CHECKPOINT)):
        import_fairseq()  # which lets torch read fairseq's settings
        import torch

        with suppress(Exception):  # it is damaged, which fairseq-train will report
            return torch.load(path, map_location="cpu", mmap=True)
    return None


def _can_halve(extra: Flags) -> bool:
    import torch  # it takes seconds to import

    has_other = extra.get("--autocast", ["off"]) != ["off"] or not extra.keys().isdisjoint(("--cpu", "--amp", "--bf16"))
    return torch.cuda.is_available() and not has_other


def _threads(run: Run) -> int | None:
    """One thread for a small model, which gains little from more and loses much when it shares them."""
    model = MODELS[run.model]
    return 1 if run.size == "small" and not (model.pretrained or model.has_encoder) else None
