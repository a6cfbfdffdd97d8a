"""Compares the pairs that a run's augmenter φ chooses with random ones: how hard they are, and how many are rejected.

Usage: .venv/bin/python scripts/audit_augmenter.py RUN

It reads no test row. A substitution is rejected if it fails a check, or changes nothing.
"""

import argparse
import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.pipeline.loading import import_fairseq
from fairseq_compgen.pipeline.run_folder import LAST

import_fairseq()

from fairseq import checkpoint_utils, tasks  # noqa: E402
from fairseq.trainer import Trainer  # noqa: E402

from fairseq_compgen import plugin  # noqa: E402
from fairseq_compgen.augment.online.choosers import RandomChooser  # noqa: E402
from fairseq_compgen.criterions.adversarial_nll import AdversarialNll  # noqa: E402

BATCH = 64


def restored(run: Path) -> Any:
    """The task, with θ and φ as training left them."""
    plugin.load()
    cfg = checkpoint_utils.load_checkpoint_to_cpu(str(run / LAST))["cfg"]
    cfg.task.data, cfg.task.augmented, cfg.checkpoint.no_save = str(run / "data"), None, True
    task = tasks.setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    cfg.optimization.max_update = 0
    trainer.load_checkpoint(str(run / LAST), reset_optimizer=True)
    return task


def substituted(task: Any, chooser: type[RandomChooser], rows: int) -> list[Pair | None]:
    """One substitution in each of some training rows, without nesting or edits, which are never φ's choice."""
    training, rng, made = task.training, np.random.default_rng(0), []
    own = training.chooser
    usable = [(pair, tree) for pair, tree in own.trees.known.items() if pair and own.bank.choices(tree)]
    for _ in range(rows // BATCH):
        pairs, trees = zip(*(usable[row] for row in rng.integers(len(usable), size=BATCH)), strict=True)
        choices = list(map(own.bank.choices, trees))
        generated, _ = chooser._generate(own, list(range(len(pairs))), list(trees), choices, training.model, rng)
        made += generated
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, metavar="RUN", help="a run with --method l2s2 or spansub+l2s2")
    parser.add_argument("--rows", type=int, default=3200, help="that are substituted in (default: %(default)s)")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    task = restored(args.run)
    training, criterion = task.training, AdversarialNll(task, per_token=False)
    if type(training.chooser) in (RandomChooser, type(None)):
        parser.error(f"{args.run} has no learned augmenter")
    training.model.eval()
    training.chooser._picks_hardest = False  # so that only φ chooses
    print("| Chosen by | New | θ's loss, in nats | θ gives under a half | Rejected |\n|---|---|---|---|---|")
    choosers: dict[str, type[RandomChooser]] = {"chance": RandomChooser, "φ": type(training.chooser)}
    for name, chooser in choosers.items():
        drawn = substituted(task, chooser, args.rows)
        made = list(filter(None, drawn))
        batches = (
            batch
            for start in range(0, len(made), BATCH)
            for batch in training.batcher.batches(made[start : start + BATCH], training.chooser._device)
        )
        losses = torch.cat([criterion.nll(training.model, batch) for batch in batches])
        new = [pair for pair in made if pair not in training.chooser.trees.known]
        missed, rejected = (losses > np.log(2)).float().mean(), 1 - len(made) / len(drawn)
        print(f"| {name} | {len(new) / len(drawn):.1%} | {losses.mean():.3f} | {missed:.1%} | {rejected:.1%} |")


if __name__ == "__main__":
    main()
