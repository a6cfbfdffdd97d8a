"""What `compgen run` does for the LASP models besides following their recipe."""

from __future__ import annotations

import argparse

from fairseq_compgen.aligners import DEFAULT_ALIGNER
from fairseq_compgen.benchmarks import GOLD
from fairseq_compgen.cli.recipes import METHODS
from fairseq_compgen.cli.source import Source
from fairseq_compgen.corpus.forms import encode_all
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.models.lasp.composition import find_composition


def lasp_source(args: argparse.Namespace, source: Source) -> Source:
    """Without gold trees, unless they were asked for. It raises for what LASP cannot do, before anything is written."""
    if METHODS[args.method].augmenter != "none":
        offline = ", ".join(name for name, method in METHODS.items() if method.augmenter == "none")
        raise CompgenError(f"--model {args.model} takes the offline methods only ({offline}), not {args.method}")
    if source.subwords.name:
        raise CompgenError(f"--model {args.model} reads whole words, not the subwords {source.subwords.name}")
    if args.model == "lasp":
        form = source.forms.model
        find_composition([pair.target for pair in encode_all(form, source.splits.train)], form)
    if source.aligner == GOLD and not args.aligner:
        return Source.read(argparse.Namespace(**vars(args) | {"aligner": DEFAULT_ALIGNER}), needs_test=True).with_dev()
    return source
