"""Makes new pairs without the trained checks, which take half a minute a file. test_read_back.py has those."""

import functools
from dataclasses import replace

import fairseq_compgen
from fairseq_compgen.pipeline.augment import draw, written_out
from fairseq_compgen.pipeline.settings import Draws

UNREAD = Draws(read_back=False)

spansub = functools.partial(fairseq_compgen.spansub, read_back=False)


def new_pairs(source, count=UNREAD.count, method="spansub"):
    return list(written_out(source, method, draw(source, method, replace(UNREAD, count=count)).pairs))
