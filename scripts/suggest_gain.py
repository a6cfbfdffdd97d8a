"""Measures what 150 suggested rows add to SNIPS's 350, against 150 random rows. Both get their true labels.

Usage: .venv/bin/python scripts/suggest_gain.py SNIPS_FOLDER --out DIR [--seeds 1 2 3] [--picks random suggested]

The pool is a fixed sample of the other training rows. DIR/base-SEED is the run that suggests. What DIR has is not
made again.
"""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path

from fairseq_compgen import read_pairs, write_pairs

POOL, ADDED = 2000, 150
PICKS = ("random", "suggested")

Rows = list[tuple[str, str]]


def command(*words: object) -> None:
    subprocess.run([Path(sys.executable).with_name("fairseq-compgen"), *map(str, words)], check=True)


def exact_match(rows: Path, snips: Path, out: Path, seed: int) -> float:
    if not (out / "result.json").exists():
        splits = ("--dev", snips / "dev.conll", "--test", snips / "test.conll")
        model = ("--model", "encoder", "--method", "none", "--seed", seed)
        command("run", rows, *splits, *model, "--out", out, "--", "--autocast", "auto")
    return float(json.loads((out / "result.json").read_text())["exact_match"])


def pool_of(snips: Path, known: Rows) -> dict[str, str]:
    """The label of each sentence."""
    labels = dict(read_pairs(next(snips.glob("train.conll*"))))
    others = sorted(labels.keys() - dict(known).keys())
    return {sentence: labels[sentence] for sentence in random.Random(0).sample(others, POOL)}


def suggested(run: Path, pool: list[str]) -> list[str]:
    unlabelled, picked = run.with_name("pool.txt"), run.with_name(f"{run.name}-suggests.tsv")
    unlabelled.write_text("".join(f"{sentence}\n" for sentence in pool), "utf-8")
    if not picked.exists():
        command("suggest", run, "--input", unlabelled, "-n", ADDED, "--out", picked)
    return [sentence for sentence, _ in read_pairs(picked)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snips", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--picks", choices=PICKS, nargs="+", default=PICKS)
    args = parser.parse_args()
    known = read_pairs(args.snips / "train-350.conll")
    pool = pool_of(args.snips, known)
    for seed in args.seeds:
        base = args.out / f"base-{seed}"
        before = exact_match(args.snips / "train-350.conll", args.snips, base, seed)
        for picks in args.picks:
            added = suggested(base, [*pool]) if picks == "suggested" else random.Random(seed).sample([*pool], ADDED)
            rows = args.out / f"{picks}-{seed}.tsv"
            write_pairs(rows, known + [(sentence, pool[sentence]) for sentence in added])
            after = exact_match(rows, args.snips, rows.with_suffix(""), seed)
            print(f"seed {seed}, {len(added)} {picks} rows: exact match {before:.1f} -> {after:.1f}", flush=True)


if __name__ == "__main__":
    main()
