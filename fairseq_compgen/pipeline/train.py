"""Chooses a model's recipe, and trains it with fairseq-train."""

from __future__ import annotations

from dataclasses import replace

from fairseq_compgen.evaluation.result import AUGMENTED, CHECKPOINT
from fairseq_compgen.pipeline.augment import sampler_of
from fairseq_compgen.pipeline.checkpoints import read_checkpoint
from fairseq_compgen.pipeline.fairseq_command import run_fairseq
from fairseq_compgen.pipeline.flags import KEEPS_MORE, Flags, as_words, parse_flags, train_flags, update_limit
from fairseq_compgen.pipeline.published import published_recipe
from fairseq_compgen.pipeline.recipes import MODELS, covering, for_online_alone, recipe_for
from fairseq_compgen.pipeline.run_folder import LAST
from fairseq_compgen.pipeline.settings import METHODS, Run
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.stored.checkpoints import recovered_recipe
from fairseq_compgen.stored.rows import read_rows


def choose_recipe(run: Run, source: Source, is_final: bool = False) -> Recipe:
    """The recipe for a run that has not stored one."""
    offline, augmenter = METHODS[run.method]
    data = source.name if source.benchmark else (source.tokens, source.notation)
    recipe = recipe_for(run.model, run.size, data, len(set(source.splits.train)), source.forms.model.name)
    if run.follows_the_paper:
        recipe = published_recipe(run, recipe)
    elif augmenter != "none" and not offline:
        recipe = for_online_alone(recipe)
    if is_final:  # its dev rows are trained on, and can choose nothing
        recipe = recipe.keeping_the_last()
    if recipe.max_epoch and offline:
        recipe = covering(recipe, len(source.splits.train), len(read_rows(run.out / AUGMENTED)))
    checkpoint = read_checkpoint(run.out / LAST) or read_checkpoint(run.out / CHECKPOINT)
    return recovered_recipe(recipe, checkpoint["cfg"]) if checkpoint else recipe


def train(run: Run, source: Source, recipe: Recipe, stop: int | None = None, is_final: bool = False) -> None:
    """`stop` ends training at that update, and leaves the schedule of the learning rate as it is."""
    model, (offline, augmenter), extra = MODELS[run.model], METHODS[run.method], parse_flags(run.fairseq_flags)
    if recipe.fp16 and not _can_halve(extra):
        recipe = replace(recipe, fp16=False)
    flags = train_flags(recipe, model.task, extra)
    if stop:
        flags["--max-update"] = [str(min(stop, update_limit(flags) or stop))]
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
    run_fairseq(
        "train", arguments, run.out / "train.log", threads_for(run), update_limit(flags), shows_dev=not is_final
    )
    if (model.pretrained or model.has_encoder) and extra.keys().isdisjoint(KEEPS_MORE):
        # fairseq cannot save by updates without leaving a numbered copy, and a BART's is over half a gigabyte.
        for path in (run.out / "checkpoints").glob("checkpoint_[0-9]*_[0-9]*.pt"):
            path.unlink()


def _can_halve(extra: Flags) -> bool:
    import torch  # it takes seconds to import

    has_other = extra.get("--autocast", ["off"]) != ["off"] or not extra.keys().isdisjoint(("--cpu", "--amp", "--bf16"))
    return torch.cuda.is_available() and not has_other


def threads_for(run: Run) -> int | None:
    """One thread for a small model, which gains little from more and loses much when it shares them."""
    model = MODELS[run.model]
    return 1 if run.size == "small" and not (model.pretrained or model.has_encoder) else None
