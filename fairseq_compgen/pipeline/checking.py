"""Sets up the checks for a source, and says what they rejected."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from dataclasses import replace

from fairseq_compgen.checks import FAULTS, Checks, Judge
from fairseq_compgen.checks.tally import Tally
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations import PARSED, detect
from fairseq_compgen.pipeline.fairseq_command import KERNEL_CACHES
from fairseq_compgen.pipeline.loading import import_fairseq, torch_threads
from fairseq_compgen.pipeline.settings import Default, Draws
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.report.user_text import UserText
from fairseq_compgen.spans.bank import SpanBank

logger = logging.getLogger(__name__)

READ_COUNT = 10_000
"""The default of -n where a model reads each pair."""

FEW = 0.5
"""It is worth a warning if less than this share of the pairs pass."""


def checks_for(source: Source, bank: SpanBank, draws: Draws) -> Checks:
    """The reader is trained when the first pair reaches it, on one thread, so that any machine gets the same one."""
    if not reads_back(source, draws):
        return Checks(bank)

    def on_one_thread(judge: Judge) -> Judge:
        def judged(pairs: Sequence[Pair]) -> list[bool]:
            with torch_threads(1):
                return judge(pairs)

        return judged

    def judges() -> dict[str, Judge]:
        for name, value in KERNEL_CACHES.items():
            os.environ.setdefault(name, value)
        import_fairseq()  # it takes seconds
        from fairseq_compgen.read_back.judges import trained_judges

        with torch_threads(1):
            trained = trained_judges(source.tokens, source.forms, draws.encoder)
        return {name: on_one_thread(judge) for name, judge in trained.items()}

    return Checks(bank, judges)


def reads_back(source: Source, draws: Draws) -> bool:
    return draws.read_back and source.has_real_sentences


def with_count(source: Source, draws: Draws) -> Draws:
    """Lowers a default -n where each pair will be read back."""
    is_lowered = isinstance(draws.count, Default) and reads_back(source, draws)
    return replace(draws, count=Default(min(draws.count, READ_COUNT))) if is_lowered else draws


def warn_if_unread(source: Source, draws: Draws) -> None:
    if not draws.read_back and source.has_real_sentences:
        logger.warning("warning: with --no-read-back, no model checks the new pairs, so more of them will be wrong")


def warn_if_few_pass(source: Source, tally: Tally) -> None:
    if tally.passing < FEW and not source.benchmark:
        logger.warning("warning: %s%s", commonest_fault(source, tally), _advice(source))


def commonest_fault(source: Source, tally: Tally) -> str:
    name = max(tally.rejected, key=tally.share)
    example = UserText(source.forms.trees, source.splits.train).of(tally.examples[name][0])
    return (
        f"{tally.passing:.0%} of the new pairs pass the checks. `{name}` rejects {tally.rejected[name]} of"
        f" {tally.seen[name]}, since {FAULTS[name]}, as in: {example}"
    )


def _advice(source: Source) -> str:
    if source.notation.title not in PARSED and (title := detect(source.splits.train)) in PARSED:
        return f"\nThe targets are {title}, and were read as {source.notation.title}. Try --notation {title}."
    return "\nfairseq-compgen spans shows what each check rejects."
