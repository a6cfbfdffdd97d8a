"""fairseq-train, which at its end writes what each worker trained on, and its φ, to SAVE_DIR/workerN.pt."""

import sys
from pathlib import Path

import torch
from fairseq.tasks.translation import TranslationTask
from fairseq_cli.train import cli_main

stock, seen = TranslationTask.train_step, {"batches": []}


def train_step(task, sample, model, criterion, optimizer, update_num, ignore_grad=False):
    seen["task"] = task
    if not ignore_grad:
        sources, targets = sample["net_input"]["src_tokens"], sample["target"]
        rows = [
            (source[source != 1].tolist(), target[target != 1].tolist())
            for source, target in zip(sources, targets, strict=True)
        ]
        seen["batches"].append({"update": update_num, "rows": rows, "width": max(sources.size(1), targets.size(1))})
    return stock(task, sample, model, criterion, optimizer, update_num, ignore_grad)


if __name__ == "__main__":
    TranslationTask.train_step = train_step
    if not torch.cuda.is_available():
        torch.Tensor.cuda = lambda tensor: tensor  # fairseq calls it after an overflow, even under --cpu
    cli_main()
    training = seen.pop("task").training
    seen["phi"] = training.state_dict()["l2s2_augment"].get("augmenter")
    torch.save(seen, Path(sys.argv[sys.argv.index("--save-dir") + 1], f"worker{training.rank}.pt"))
