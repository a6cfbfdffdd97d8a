"""Parts of speech (section 4.2), from the Brill tagger that TextBlob ships with its lexicon."""

from __future__ import annotations

import functools
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pairs import Words

TAG_SIZE = 30

TAGS = """
    CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ
    WDT WP WP$ WRB . , : ( ) "
""".split()  # noqa: SIM905
"""The Penn Treebank's. They are numbered from 1, and anything else is 0."""

_NUMBERS = {tag: number for number, tag in enumerate(TAGS, 1)}


@functools.cache
def tagger() -> Any:
    try:
        from textblob.en import parser
    except ImportError:
        raise CompgenError("--pos-tags needs TextBlob: pip install 'fairseq-compgen[pos]'") from None
    return parser


@functools.lru_cache(50_000)
def tags_of(words: Words) -> list[int]:
    return [_NUMBERS.get(tag, 0) for _, tag in tagger().find_tags(list(words))]
