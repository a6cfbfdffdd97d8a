"""Show what was learned from the training pairs: coverage, classes, spans, sample swaps and a tree."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from fairseq_compgen.cli.arguments import add_source_arguments
from fairseq_compgen.cli.source import Source, refuse_inputs
from fairseq_compgen.corpus.files import write_lines
from fairseq_compgen.corpus.forms import encode_all
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.evaluation.report.examples import Marked, substitutions
from fairseq_compgen.spans.class_file import class_file_lines

logger = logging.getLogger(__name__)

SHOWN = 12
MEMBERS = 6
COUNTED = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="F.txt", help="write the classes, to edit and pass to --classes")
    parser.add_argument("--tokens", type=Path, metavar="F.txt", help="write 'source ||| target' tokens for an aligner")


def main(args: argparse.Namespace) -> None:
    source = Source.read(args)
    refuse_inputs(args, {"--out": args.out, "--tokens": args.tokens})
    if args.out and args.out.is_file():
        raise CompgenError(f"--out {args.out} exists and may hold your edits; remove it, or choose another name")
    if args.tokens:
        pairs = encode_all(source.forms.trees, source.splits.train)
        write_lines(args.tokens, (" ||| ".join(map(" ".join, pair)) for pair in pairs))
    if args.out:
        write_lines(args.out, class_file_lines(source.analysis.derivations, source.analysis.classes))
        logger.info("wrote the classes to %s", args.out)
    _show(source)


def _show(source: Source) -> None:
    analysis = source.analysis
    trees, bank = analysis.derivations, analysis.bank
    unexplained = [tree for tree in trees if not tree.explained]
    print(f"{source.name}: {len(trees)} distinct training pairs, aligner {analysis.aligner}")
    sample = trees[:: len(trees) // COUNTED + 1]
    covered = sum(any(choice.site.path for choice in bank.choices(tree)) for tree in sample)
    print(f"Coverage: {100 * covered / len(sample):.1f}% have a part that can be exchanged")
    print(f"Unexplained: {len(unexplained)} ({100 * len(unexplained) / len(trees):.1f}%)")
    for tree in unexplained[:3]:
        print(f"  {tree.rule}")

    classes = analysis.classes.members()
    print(f"\nClasses, by {analysis.classes.name}: {len(classes)}. The largest:")
    for members in classes[:SHOWN]:
        more = [f"and {len(members) - MEMBERS} more"] if len(members) > MEMBERS else []
        print("  - " + "\n    ".join(sorted(members, key=len)[:MEMBERS] + more))

    print(f"\nSpans: {len(bank.spans)}. The most frequent that can be exchanged:")
    for span, count in bank.most_used(SHOWN):
        print(f"  {count:6}  {span}")

    print("\nSample swaps:")
    for swap in substitutions(bank):
        for lead, (words, tokens) in zip(("  from", "  to  "), swap, strict=True):
            print(f"{lead}  {_marked(words)} → {_marked(tokens)}")

    example = sorted(trees, key=lambda tree: (tree.explained, len(tree.source)))[
        (len(trees) + len(unexplained) - 1) // 2
    ]
    print(f"\nOne example: {' '.join(example.source)} → {' '.join(example.target)}\n{example.outline('  ')}")
    try:
        bank.require_substitutions()
    except NothingToSubstituteError as error:
        print(f"\nThere is {error}.")


def _marked(stretches: Marked) -> str:
    return " ".join(f"«{text}»" if is_marked else text for text, is_marked in stretches)
