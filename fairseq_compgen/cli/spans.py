"""Show what was learned from the training pairs: classes, spans and a tree."""

from __future__ import annotations

import argparse

from fairseq_compgen.cli.source import Source, add_source_arguments
from fairseq_compgen.errors import NothingToSubstituteError

SHOWN = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)


def main(args: argparse.Namespace) -> None:
    source = Source.read(args)
    analysis = source.analysis
    trees, bank = analysis.derivations, analysis.bank
    unexplained = [tree for tree in trees if not tree.explained]
    print(f"{source.name}: {len(trees)} distinct training pairs, aligner {analysis.aligner}")
    print(f"Unexplained: {len(unexplained)} ({100 * len(unexplained) / len(trees):.1f}%)")
    for tree in unexplained[:3]:
        print(f"  {tree.rule}")

    classes = analysis.classes.members()
    print(f"\nClasses, by {analysis.classes.name}: {len(classes)}. The largest:")
    for number, members in enumerate(classes[:SHOWN], 1):
        more = [f"and {len(members) - SHOWN} more"] if len(members) > SHOWN else []
        print(f"  {number:2}. " + "\n      ".join(members[:SHOWN] + more))

    print(f"\nSpans: {len(bank.spans)}. The most frequent that can be exchanged:")
    for span, count in bank.most_used(SHOWN):
        print(f"  {count:6}  {span}")

    example = sorted(trees, key=lambda tree: (tree.explained, len(tree.source)))[
        (len(trees) + len(unexplained) - 1) // 2
    ]
    print(f"\nOne example: {' '.join(example.source)} → {' '.join(example.target)}\n{example.outline('  ')}")
    try:
        bank.require_substitutions()
    except NothingToSubstituteError as error:
        print(f"\nThere is {error}.")
