"""Measures where `--as-published` still departs from SpanSub's paper. It reads training rows only, and trains nothing.

Usage: .venv/bin/python scripts/audit_departures.py [--from ROOT]
"""

from __future__ import annotations

import argparse
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq_compgen.errors import exit_on_error
from fairseq_compgen.pipeline.augment import draw
from fairseq_compgen.pipeline.defaults import with_defaults
from fairseq_compgen.pipeline.settings import Data, Run
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.eligible import Span
from fairseq_compgen.spans.end_classes import EndClasses

EXAMPLES, DRAWS = 500, 20_000


def _ends(classes: Any, span: Span) -> Any:
    """Equation 1 alone, which knows nothing of holes."""
    if not isinstance(classes, EndClasses):
        return classes.of_span(span)[0]
    units = [classes.of_symbol[token] for token in span.detached().top.target if token in classes.of_symbol]
    return (*units[:1], *units[-1:])


def share_with_other_holes(bank: SpanBank) -> float:
    """How often a span that is drawn by equation 1 alone has another number of holes than the one it would replace."""
    by_ends = Counter(_ends(bank.classes, span) for span in bank.spans)
    by_holes = Counter((_ends(bank.classes, span), len(span.open_slots)) for span in bank.spans)
    examples = random.Random(0).choices(bank.examples, k=EXAMPLES)
    spans = [choice.site.span for example in examples for choice in bank.choices(example)]
    keys = [(ends, len(span.open_slots)) for span in spans if (ends := _ends(bank.classes, span)) in by_ends]
    return sum(1 - by_holes[key] / by_ends[key[0]] for key in keys) / len(keys)


@exit_on_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="root", type=Path, metavar="ROOT", help="read the benchmarks here")
    root = parser.parse_args().root
    for name in ("scan/mcd1", "cogs", "geoquery/query"):
        run = with_defaults(Run(Path("unused"), Data(name, root), as_published=True))
        source = read_source(run.data)
        tally = draw(source, "spansub", replace(run.draws, count=DRAWS)).tally
        holes = share_with_other_holes(source.analysis.bank)
        print(f"{name}: {holes:.1%} of draws have other holes; the checks reject {1 - tally.passing:.2%} of new pairs")


if __name__ == "__main__":
    main()
