"""Audits the trajectory memory of LASP's checkpoints on GeoQuery against the gold span trees of the training rows.

Usage: .venv/bin/python scripts/audit_lasp.py CHECKPOINT... [--from ROOT] [--split query]

A span is right if it has the words of every predicate in its meaning, and those of no other predicate. Each checkpoint
gets a line of per cents:

    right     spans of the best trajectories that are right
    found     sub-programs with contiguous words that the best trajectory has a right span for
    best      questions whose best trajectory has only right spans, and finds them all
    any       questions for which the memory holds such a trajectory
    changed   questions whose best trajectory differs from that in the checkpoint before
"""

import argparse
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import fairseq  # noqa: F401  (lets weights_only read its settings)
import torch

from fairseq_compgen.benchmarks.geoquery import files
from fairseq_compgen.benchmarks.geoquery.anchors import GoldSpans, Lexicon, anchors, stretch
from fairseq_compgen.benchmarks.geoquery.forms import ANY_STATE, Official, program
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.models.lasp.pieces import Split, read_memory


def content(target: Words) -> Words:
    """The tokens that the official and the compact form share."""
    return tuple(token for token in target if token not in ("(", ")", "'", ",", ANY_STATE, "answer"))


class Gold:
    """One question's gold tree."""

    def __init__(self, pair: Pair, spans: GoldSpans, lexicon: Lexicon) -> None:
        leaves = anchors(pair, spans, lexicon)
        self._words = {word for leaf in leaves.values() if leaf for word in range(leaf.start, leaf.stop)}
        calls = [call for call in program(pair.target).walk() if call.start in leaves]
        ranges = [(content(pair.target[call.start : call.stop]), stretch(call, leaves)) for call in calls]
        self.spans = {(meaning, self._within(*words)) for meaning, words in ranges if words}
        self._whole = {span for span in self.spans if span[0] == content(pair.target)}

    def _within(self, start: int, stop: int) -> frozenset[int]:
        return frozenset(self._words.intersection(range(start, stop)))

    def counts(self, split: Split) -> Counter[str]:
        """Leaves out a span with the whole program, such as all but `what is`, since that is optional."""
        made = {(content(meaning), self._within(start, stop)) for start, stop, meaning in split} - self._whole
        wanted = self.spans - self._whole
        return Counter(right=len(made & wanted), made=len(made), wanted=len(wanted), exact=made == wanted)


def read_gold(split: str, root: Path | None) -> dict[Words, Gold]:
    trees = {Official().encode(pair) or pair: spans for pair, spans in files.read_span_trees(split, root).items()}
    lexicon = Lexicon(trees)
    return {pair.source: Gold(pair, spans, lexicon) for pair, spans in trees.items()}


def audit(memory: Mapping[Pair, list[Split]], before: Mapping[Pair, list[Split]], gold: Mapping[Words, Gold]) -> str:
    total: Counter[str] = Counter()
    for pair, splits in memory.items():
        if splits and pair.source in gold:
            counts = list(map(gold[pair.source].counts, splits))
            changed = set(splits[0]) != set((before.get(pair) or splits)[0])
            total.update(counts[0], questions=1, any=any(one["exact"] for one in counts), changed=changed)
    shares = {"right": ("right", "made"), "found": ("right", "wanted"), "best": ("exact", "questions")}
    shares |= {name: (name, "questions") for name in ("any", "changed")}
    return "  ".join(f"{name} {100 * total[part] / (total[whole] or 1):.1f}" for name, (part, whole) in shares.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoints", nargs="+", type=Path)
    parser.add_argument("--from", dest="root", type=Path)
    parser.add_argument("--split", choices=files.SUFFIXES, default="query")
    args = parser.parse_args()
    gold = read_gold(args.split, args.root)
    before: dict[Pair, list[Split]] = {}
    for path in args.checkpoints:
        memory = read_memory(torch.load(path, map_location="cpu", weights_only=True)["task_state"]["lasp"]["memory"])
        print(path, audit(memory, before, gold), sep="  ")
        before = memory


if __name__ == "__main__":
    main()
