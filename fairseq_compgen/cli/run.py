"""Prepare, train, decode and score. Run again, it resumes. Flags after -- go to fairseq-train."""

from __future__ import annotations

import argparse
import logging
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from fairseq_compgen import __version__
from fairseq_compgen.cli import recipes
from fairseq_compgen.cli.arguments import add_draw_arguments, add_source_arguments, add_subword_arguments, subwords_of
from fairseq_compgen.cli.augment import new_pairs, sampler_of
from fairseq_compgen.cli.bart_run import keep_best_and_last, with_weights
from fairseq_compgen.cli.fairseq_command import run_fairseq
from fairseq_compgen.cli.flags import Flags, as_words, parse_flags, update_limit
from fairseq_compgen.cli.lasp_run import lasp_source
from fairseq_compgen.cli.prepare import write_prepared
from fairseq_compgen.cli.run_folder import RunFolder
from fairseq_compgen.cli.source import Source
from fairseq_compgen.corpus.files import damaged, new_folder, read_lines, write_lines
from fairseq_compgen.corpus.forms import encode_all
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.prepared import SPANS
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.evaluation.comparison import Difference
from fairseq_compgen.evaluation.exact_match import Score
from fairseq_compgen.evaluation.predictions import read_predictions
from fairseq_compgen.evaluation.result import (
    AUGMENTED,
    CHECKPOINT,
    PLAIN,
    PREDICTIONS,
    RESULT,
    add_comparison,
    read_result,
    write_result,
)
from fairseq_compgen.evaluation.splits import SPLITS, read_printed, write_splits
from fairseq_compgen.evaluation.training_log import read_points
from fairseq_compgen.spans.analysis import Analysis

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or that of a run to resume"
    )
    default = "default: %(default)s"
    parser.add_argument("--model", choices=recipes.MODELS, default="lstm", help=default)
    parser.add_argument("--method", choices=recipes.METHODS, help="default: spansub+l2s2, and none for LASP")
    parser.add_argument("--size", choices=["small", "paper"], default="small", help=default)
    parser.add_argument(
        "--compare", action="store_true", help="also train without augmentation, in DIR/none, and say which is better"
    )
    add_draw_arguments(parser)
    add_subword_arguments(parser)


def main(args: argparse.Namespace) -> None:
    extra = parse_flags(args.fairseq_flags)
    for flag in extra.keys() & recipes.SET_BY_RUN:
        raise CompgenError(f"{flag} cannot follow --; use compgen run's own {recipes.SET_BY_RUN[flag]}")
    if ":" in str(args.out):
        raise CompgenError(f"--out {args.out} has a colon, which fairseq would read as a list of folders")
    args.method = args.method or ("none" if recipes.is_lasp(args.model) else "spansub+l2s2")
    if args.compare and args.method == "none":
        raise CompgenError("--compare sets a method beside --method none, so it needs another")
    source = Source.read(args, needs_test=True).with_dev()
    if not source.splits.test:
        raise CompgenError(f"{args.source} has no test pairs to score; prepare it with --test FILE or --holdout")
    source = replace(source, subwords=subwords_of(args, for_bart=args.model == "bart"))
    if recipes.is_lasp(args.model):
        source = lasp_source(args, source)
    _run(args, source, extra)
    if args.compare:
        _compare(args, source, extra)
    if args.method != "none" and not source.benchmark:
        Analysis.load(args.out / "data" / SPANS).warn_if_unexplained()


def _run(args: argparse.Namespace, source: Source, extra: Flags, data: Path | None = None) -> None:
    """`data` is a folder that was prepared from the same source."""
    source = replace(source)  # the caller's copy must not keep the analysis
    run = RunFolder.open(args.out, _settings(args, source, extra))
    generated = _augment(args, source)

    result = run.path / RESULT
    with run.claimed():
        if generated:
            logger.info("made %d new pairs", write_lines(run.path / AUGMENTED, generated))
        if data and not (run.path / "data").exists():
            with new_folder(run.path / "data") as draft:
                shutil.copytree(data, draft, dirs_exist_ok=True)
        if not (run.path / "data").exists():
            write_prepared(source, run.path / "data")
        source = replace(source)  # forgets the analysis, whose memory training needs
        if run.finished_with != args.fairseq_flags:
            with run.training(args.fairseq_flags):
                _train(args, source, extra)
        if not result.exists():
            _evaluate(args, source, extra)
    stored = read_result(run.path)
    with damaged(result):
        print(f"{source.name}, {args.method}: {Score(stored['correct'], stored['total'])}", flush=True)


def _compare(args: argparse.Namespace, source: Source, extra: Flags) -> None:
    plain = argparse.Namespace(**vars(args) | {"method": "none", "out": args.out / PLAIN})
    _run(plain, source, extra, args.out / "data")
    rows = [read_predictions(folder / PREDICTIONS, source.splits.test) for folder in (args.out, plain.out)]
    difference = Difference.of(*rows)
    add_comparison(args.out, rows[1], difference)
    print(f"{difference}\n{difference.verdict}")
    if difference.points < 0:
        print(f"The model without it is in {plain.out}.")


def _settings(args: argparse.Namespace, source: Source, extra: Flags) -> dict[str, str]:
    settings = {f"the {split} data": mark for split, mark in source.fingerprints.items()}
    settings.update({f"--{name}": str(getattr(args, name)) for name in ("model", "method", "size", "seed")})
    settings.update({"--aligner": source.aligner, "--classes": source.classes})
    settings.update({"--form": source.forms.model.name, "--sampler": sampler_of(source, args)})
    settings.update({f"the {name}": value for name, value in _pretraining(args, source).items()})
    if recipes.METHODS[args.method].offline:
        settings.update({"-n": str(args.count), "--depth": str(args.depth)})
    fixed = {flag: values for flag, values in extra.items() if flag not in recipes.MAY_CHANGE}
    return settings | {f"fairseq-train {flag}": " ".join(values) or "set" for flag, values in fixed.items()}


def _pretraining(args: argparse.Namespace, source: Source) -> dict[str, str]:
    """Empty for a run on whole words."""
    bart = source.subwords.bart
    weights = {"weights": f"{bart.name} {bart.fingerprint}"} if bart and args.model == "bart" else {}
    return ({"subwords": source.subwords.name} if source.subwords.name else {}) | weights


def _augment(args: argparse.Namespace, source: Source) -> Iterator[Pair] | None:
    """The offline pairs, unless the run has or needs none. Raises before anything is written if the method is idle."""
    offline, augmenter = recipes.METHODS[args.method]
    try:
        if offline and not (args.out / AUGMENTED).exists():
            return (official for _, official in new_pairs(source, offline, args))
        if augmenter != "none" and not (args.out / "data").exists():
            source.analysis.bank.require_substitutions()
    except NothingToSubstituteError as error:
        raise NothingToSubstituteError(f"{args.source}: {error}. --method none trains without it") from None
    return None


def _train(args: argparse.Namespace, source: Source, extra: Flags) -> None:
    offline, augmenter = recipes.METHODS[args.method]
    flags = recipes.train_flags(_kind(source), args.model, args.size, extra)
    if bart := source.subwords.bart if args.model == "bart" else None:
        generated = len(read_lines(args.out / AUGMENTED)) if offline else 0
        flags = with_weights(flags, extra, bart, len(source.splits.train), generated)
    if not recipes.is_lasp(args.model):
        flags.update({"--sampler": [sampler_of(source, args)], "--augmenter": [augmenter]})
    flags.update({"--seed": [str(args.seed)], "--save-dir": [str(args.out / "checkpoints")]})
    if offline:
        flags["--augmented"] = [str(args.out / AUGMENTED)]
    if "--max-epoch" in flags:  # fairseq validates and saves when updates run out, but not when epochs do
        flags |= {
            flag: flags["--max-epoch"] for flag in ("--validate-interval", "--save-interval") if flag not in extra
        }
    arguments = [str(args.out / "data"), *as_words(flags)]
    run_fairseq("train", arguments, args.out / "train.log", _threads(args), update_limit(flags))
    if bart:
        keep_best_and_last(args.out / "checkpoints", extra)


def _evaluate(args: argparse.Namespace, source: Source, extra: Flags) -> None:
    folder, test = args.out, source.splits.test
    checkpoint = folder / CHECKPOINT
    if not checkpoint.exists():
        raise CompgenError(f"training left no {checkpoint}; it needs validation and saving turned on")
    flags = recipes.generate_flags(_kind(source), args.model)
    flags.update({"--path": [str(checkpoint)], "--results-path": [str(folder)]})
    trained = recipes.train_flags(_kind(source), args.model, args.size, extra)
    flags.update({flag: trained[flag] for flag in recipes.ALSO_IN_DECODING if flag in trained})
    (folder / "generate.log").unlink(missing_ok=True)
    run_fairseq("generate", [str(folder / "data"), *as_words(flags)], folder / "generate.log", _threads(args))
    rows = read_predictions(folder / "generate-test.txt", test)
    write_lines(folder / PREDICTIONS, ("\t".join(row) for row in rows))
    decoding = {"beam": int(*flags["--beam"]), "unnormalized": "--unnormalized" in flags}
    if args.model == "lasp":
        write_splits(folder / SPLITS, read_printed(folder / "generate.log", len(test)))
    write_result(folder, rows, source.splits.cases, _signature(args, source) | decoding)


def _kind(source: Source) -> str:
    return source.benchmark or recipes.kind_of(encode_all(source.forms.trees, source.splits.train))


def _threads(args: argparse.Namespace) -> int | None:
    """A small model gains little from more threads, and loses much when it shares them."""
    return 1 if args.size == "small" and args.model != "bart" else None


def _signature(args: argparse.Namespace, source: Source) -> dict[str, object]:
    signature = {
        "data": source.name,
        "splits": source.fingerprints,
        "aligner": source.aligner,
        "classes": source.classes,
        "form": source.forms.model.name,
        "sampler": sampler_of(source, args),
        **{name: getattr(args, name) for name in ("method", "model", "size", "seed")},
        **_pretraining(args, source),
        "flags": shlex.join(args.fairseq_flags),
        "updates": max((point.update for point in read_points(args.out / "train.log")), default=None),
        "versions": {"fairseq-compgen": __version__, "fairseq": version("fairseq"), "torch": version("torch")},
    }
    return signature | ({"n": args.count, "depth": args.depth} if recipes.METHODS[args.method].offline else {})
