"""Algorithm 1 to the letter, for `--sampler paper`. `spansub.py` makes more distinct pairs in less time."""

from __future__ import annotations

import random
from collections import Counter

from tqdm import tqdm

from fairseq_compgen.augment.new_pairs import NewPair, NewPairs
from fairseq_compgen.augment.origins import Steps
from fairseq_compgen.checks import Checks
from fairseq_compgen.spans.bank import SpanBank


def algorithm_1(
    bank: SpanBank, draws: int, depth: int, seed: int, checks: Checks, steps: Steps | None = None
) -> list[NewPair]:
    """Makes N `draws` in each of K rounds, and returns the distinct new pairs of the last round.

    A draw of a span that only it can replace, or of a pair that fails a quick check, makes nothing.
    """
    bank.require_substitutions()
    rng = random.Random(seed)
    train = {tree.pair: tree for tree in bank.examples}
    origins = {pair: pair for pair in train if bank.form.is_own}
    for number in range(depth):
        new, trees = NewPairs(bank, checks), {}
        # An example that is drawn several times has its spans found once.
        drawn = Counter(rng.choices(list(train), k=draws))
        for pair, times in tqdm(drawn.items(), f"round {number + 1} of {depth}", disable=None, leave=False):
            example = train[pair]
            sites = bank.choices(example, at_least=0)
            for site, pool in rng.choices(sites, k=times) if sites else ():
                if not bank.pools[pool]:
                    continue
                span = rng.choice(bank.pools[pool])
                tree = bank.substituted(example, site, span)
                if tree and (made := new.add(*tree.pair, origins.get(pair), pair)):
                    trees[made] = tree
                    if steps is not None and made not in steps:
                        steps[made] = example, site.span, bank.spans[span]
        kept = new.by_source.values()
        train |= {made: trees[made] for made in kept}
        origins |= {made: made.origin for made in kept if made.origin}
    return new.finish()
