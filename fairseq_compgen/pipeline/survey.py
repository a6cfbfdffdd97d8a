"""Describes what was learned from the training pairs, for a user to judge and correct."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fairseq_compgen.augment.coverage import coverage
from fairseq_compgen.core.files import write_lines
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.pipeline.augment import draw
from fairseq_compgen.pipeline.checking import checks_for, warn_if_unread
from fairseq_compgen.pipeline.outputs import refuse_inputs
from fairseq_compgen.pipeline.settings import Data, Draws
from fairseq_compgen.pipeline.source import Source, read_source
from fairseq_compgen.report.examples import Marked, most_used, rejections, substitutions
from fairseq_compgen.report.user_text import UserText
from fairseq_compgen.spans.class_file import class_file_lines
from fairseq_compgen.spans.eligible import places

logger = logging.getLogger(__name__)

SHOWN = 12
MEMBERS = 6
DRAWN = 1000
"""This many pairs are generated to show what the checks reject."""


def survey(data: Data, draws: Draws, out: Path | None = None, tokens: Path | None = None) -> Iterator[str]:
    """Returns the lines of the description. It writes the classes to `out`, and the tokenised pairs to `tokens`."""
    source = read_source(data)
    refuse_inputs(data, {"--out": out, "--tokens": tokens})
    if out and out.is_file():
        raise CompgenError(f"--out {out} exists and may hold your edits; remove it, or choose another name")
    if tokens:
        write_lines(tokens, (" ||| ".join(map(" ".join, pair)) for pair in source.tokens))
    if out:
        analysis = source.analysis
        write_lines(out, class_file_lines(analysis.derivations, analysis.classes, source.notation.title))
        logger.info("wrote the classes to %s", out)
    return _described(source, draws)


def _described(source: Source, draws: Draws) -> Iterator[str]:
    analysis = source.analysis
    trees, bank = analysis.derivations, analysis.bank
    text = UserText(source.forms.trees, source.splits.train)
    unexplained = [tree for tree in trees if not tree.explained]
    yield f"{source.name}: {len(trees)} distinct training pairs, aligner {analysis.aligner}"
    yield f"Notation: {source.notation.title}"
    covered = coverage(bank)
    yield (
        f"Coverage: {covered.rows:.1f}% have a part that can be exchanged."
        f" Those parts hold {covered.units:.1f}% of the targets' {covered.unit}"
    )
    yield f"Unexplained: {len(unexplained)} ({100 * len(unexplained) / len(trees):.1f}%)"
    for tree in unexplained[:3]:
        yield f"  {text.of(tree.pair)}"
    warn_if_unread(source, draws)
    checks = checks_for(source, bank, draws)
    with suppress(NothingToSubstituteError):
        draw(source, "spansub", replace(draws, count=DRAWN), checks=checks)
    if checks.tally.seen:
        yield f"\nChecks: {checks.tally.passing:.0%} of the new pairs pass them all"
    for check in rejections(checks.tally, text):
        cause = f", since {check.fault}" if check.rejected else ""
        yield f"  {check.name}: rejects {check.rejected} of {check.seen}{cause}"
        yield from (f"    {example}" for example in check.examples)

    classes = analysis.classes.members()
    yield f"\nClasses, by {analysis.classes.name}: {len(classes)}. The largest:"
    for members in classes[:SHOWN]:
        more = [f"and {len(members) - MEMBERS} more"] if len(members) > MEMBERS else []
        yield "  - " + "\n    ".join([str(text.of_rule(rule)) for rule in members[:MEMBERS]] + more)

    yield f"\nSpans: {len(bank.spans)}. The most frequent that can be exchanged:"
    for span, count in most_used(bank, text, SHOWN):
        yield f"  {count:6}  {span}"

    yield "\nSample swaps:"
    for swap in substitutions(bank, text):
        for lead, (words, tokens) in zip(("  from", "  to  "), swap, strict=True):
            yield f"{lead}  {_marked(words)} → {_marked(tokens)}"

    example = sorted(trees, key=lambda tree: (tree.explained, len(tree.source)))[
        (len(trees) + len(unexplained) - 1) // 2
    ]
    yield f"\nOne example: {text.of(example.pair)}"
    yield from (f"{'  ' * (len(path) + 1)}{text.of_rule(node.rule)}" for node, path, _ in places(example))
    try:
        bank.require_substitutions()
    except NothingToSubstituteError as error:
        yield f"\nThere is {error}."


def _marked(stretches: Marked) -> str:
    return "".join(f"«{text}»" if is_marked else text for text, is_marked in stretches)
