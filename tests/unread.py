"""Makes new pairs without the trained checks, which take half a minute a file. test_read_back.py has those."""

import functools
from dataclasses import replace
from unittest import mock

import fairseq_compgen
from fairseq_compgen.pipeline.augment import draw, written_out
from fairseq_compgen.pipeline.settings import Draws

UNREAD = Draws(read_back=False)

spansub = functools.partial(fairseq_compgen.spansub, read_back=False)


few_spare = mock.patch.multiple("fairseq_compgen.pipeline.augment", SPARE=0, FEWEST_SPARE=100)
"""Draws only 100 pairs more than are wanted, for a test that judges each pair and not how the mix chose among them."""

quick_spansub = few_spare(lambda *arguments, **options: spansub(*arguments, **options))


def new_pairs(source, count=UNREAD.count, method="spansub"):
    return list(written_out(source, method, draw(source, method, replace(UNREAD, count=count)).pairs))
