"""Makes new pairs offline, with SpanSub or a baseline."""

from __future__ import annotations

import itertools
import logging
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from fairseq_compgen.augment import BASELINES
from fairseq_compgen.augment.geca import MAX_FRAGMENT, swap_fragments
from fairseq_compgen.augment.mix import Mix, at_random
from fairseq_compgen.augment.new_pairs import NewPair
from fairseq_compgen.augment.origins import Steps, origin_lines
from fairseq_compgen.augment.published import algorithm_1
from fairseq_compgen.augment.spansub import Found, substitute_spans
from fairseq_compgen.checks import FLUENCY, READ_BACK, Checks
from fairseq_compgen.checks.spelling import in_notation
from fairseq_compgen.checks.tally import Tally
from fairseq_compgen.core.files import write_lines
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.formats.output import entries_of, save_entries, writer_for
from fairseq_compgen.pipeline.ahead import texts_ahead
from fairseq_compgen.pipeline.checking import checks_for, commonest_fault, warn_if_few_pass, warn_if_unread, with_count
from fairseq_compgen.pipeline.outputs import refuse_inputs
from fairseq_compgen.pipeline.settings import Data, Draws
from fairseq_compgen.pipeline.source import Source, open_source, read_source
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.loops import PAPER_SAMPLER, SAMPLERS

logger = logging.getLogger(__name__)

Written = TypeVar("Written")
"""A pair in the data's own notation, or its line in a TSV."""

SPARE, FEWEST_SPARE, FEWEST_TO_JUDGE, MOST_SPARE = 2, 250, 1_000, 20_000
"""For the mix and the trained checks to choose from, SPARE more pairs are drawn for each that is wanted."""


class Drawn(NamedTuple):
    pairs: Sequence[NewPair]
    tally: Tally
    shortfall: str = ""
    """Why there are fewer pairs than were wanted."""


def augment(
    data: Data, method: str, draws: Draws, out: Path, origins: Path | None = None, file_format: str | None = None
) -> None:
    if origins and method != "spansub":
        raise CompgenError(f"--origins records swaps of spans, and goes with --method spansub, not {method}")
    corpus = open_source(data)
    if file_format == "input" and not corpus:
        raise CompgenError(f"--format input writes as a file of pairs is written, and {data.name} is not one")
    refuse_inputs(data, {"--out": out, "--origins": origins})
    writer = writer_for(out, corpus, file_format)
    source = read_source(data, corpus=corpus)
    draws = with_count(source, draws)
    warn_if_unread(source, draws)
    steps: Steps = {}
    official_of = _to_official(source, method)
    with texts_ahead(
        lambda made: (official := official_of(made)) and (" ".join(official.source), " ".join(official.target))
    ) as texts:
        pairs, _, shortfall = draw(source, method, draws, steps if origins else None, texts.expect)
        passed, again = itertools.tee(_at_least_one(source, method, zip(pairs, texts.of(pairs), strict=True)))
        entries = entries_of(writer, (written for _, written in passed))
        kept: Iterator[tuple[Any, object]]
        kept = ((made, entry) for (made, _), entry in zip(again, entries, strict=True) if entry is not None)
        if origins:
            kept, listed = itertools.tee(kept)
            made = (cast(NewPair, pair) for pair, _ in listed)
            write_lines(origins, origin_lines(source.analysis.bank, steps, made, official_of))
        written = save_entries(writer, out, (entry for _, entry in kept))
    logger.info("wrote %d new pairs to %s%s", written, out, shortfall and f"; {shortfall}")


def sampler_of(source: Source, draws: Draws) -> str:
    return draws.sampler or (source.benchmark.sampler if source.benchmark else SAMPLERS[0])


def written_out(source: Source, method: str, pairs: Sequence[NewPair]) -> Iterator[Pair]:
    """Returns the pairs in the data's own notation. Raises if there are none."""
    both = zip(pairs, map(_to_official(source, method), pairs), strict=True)
    return (official for _, official in _at_least_one(source, method, both))


def draw(
    source: Source,
    method: str,
    draws: Draws,
    steps: Steps | None = None,
    found: Found | None = None,
    checks: Checks | None = None,
) -> Drawn:
    """Makes new pairs that pass every check. Real sentences are picked from a larger pool.

    A caller that wants the tally even if no pair passes gives its own `checks`.
    """
    bank = SpanBank.unaligned(source.tokens, source.forms.trees) if method == "geca" else source.analysis.bank
    checks, sampler, count = checks or checks_for(source, bank, draws), sampler_of(source, draws), draws.count
    is_mixed = method == "spansub" and sampler == "balanced" and source.has_real_sentences
    has_slots = domain_of(bank.form).is_intent_with_values
    is_free_form = any(tree.rule.has_surroundings for tree in bank.examples)
    mix = Mix(list(dict.fromkeys(source.tokens)), has_slots, is_free_form) if is_mixed else None
    fewest = FEWEST_TO_JUDGE if checks.has_judges else FEWEST_SPARE
    spare = min(max(SPARE * count, fewest), MOST_SPARE) if mix or checks.has_judges else 0
    is_published = method == "spansub" and sampler == PAPER_SAMPLER
    drawn = draws if is_published else replace(draws, count=count + spare)
    pool = _pool(source, method, drawn, bank, checks, steps, None if spare else found, mix)
    pairs, rng = pool, random.Random(draws.seed)
    if spare:
        pairs = mix.picked(pool, count, checks.judged, rng) if mix else at_random(pool, count, checks.judged, rng)
    if not pairs and checks.tally.rejected:
        raise NothingToSubstituteError(f"nothing to substitute: {commonest_fault(source, checks.tally)}")
    warn_if_few_pass(source, checks.tally)
    if len(pairs) == count or is_published:
        return Drawn(pairs, checks.tally)
    is_held_back = len(pairs) + sum(checks.tally.rejected[name] for name in (FLUENCY, READ_BACK)) < len(pool)
    cause = "more would crowd out the functions that have run out" if is_held_back else "the data gave no more"
    return Drawn(
        pairs, checks.tally, cause + " that pass the checks" * bool(checks.tally.rejected and not is_held_back)
    )


def _pool(
    source: Source,
    method: str,
    draws: Draws,
    bank: SpanBank,
    checks: Checks,
    steps: Steps | None,
    found: Found | None,
    mix: Mix | None,
) -> list[NewPair]:
    """The method's pairs that pass the quick checks."""
    count, seed, sampler = draws.count, draws.seed, sampler_of(source, draws)
    if method == "geca":
        if source.guide.values:
            logger.warning("warning: --method geca does not draw on listed values, so they are unused")
        size = source.benchmark.fragment if source.benchmark else None
        return swap_fragments(bank, count, seed, checks, size or MAX_FRAGMENT)
    if method in BASELINES:
        return BASELINES[method](bank, count, seed, checks)
    if sampler == PAPER_SAMPLER:
        return algorithm_1(bank, count, draws.depth, seed, checks, steps)
    return substitute_spans(bank, count, draws.depth, seed, sampler, steps, found, checks, mix)


def _to_official(source: Source, method: str) -> Callable[[NewPair], Pair | None]:
    """Returns a function that writes a new pair with the spelling of the training row that it began as."""
    forms = source.forms
    rows = dict(zip(source.tokens, source.splits.train, strict=True)) if forms.trees.is_own else {}
    # An exchange can make a target that the model's form cannot write.
    may_fail = method in BASELINES or (source.benchmark and forms.model != forms.trees)

    def official_of(made: NewPair) -> Pair | None:
        official = in_notation(made, forms.trees, made.origin and rows.get(made.origin))
        return None if official and may_fail and not forms.model.encode(official) else official

    return official_of


def _at_least_one(
    source: Source, method: str, pairs: Iterable[tuple[Pair, Written | None]]
) -> Iterator[tuple[Pair, Written]]:
    """Returns the pairs that could be written in the data's notation. Raises if there are none."""
    kept = ((made, written) for made, written in pairs if written)
    first = next(kept, None)
    if first is None:
        raise NothingToSubstituteError(f"nothing to substitute: {method} makes no new pair from {source.name}")
    return itertools.chain([first], kept)
