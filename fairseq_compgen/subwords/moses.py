"""Moses tokenisation, with an exact inverse.

Moses's own detokeniser writes good prose, which for `f ( x_1 )` is `f (x _ 1)`.
"""

from __future__ import annotations

import functools
import html
import re
from collections.abc import Callable, Iterable

from fairseq_compgen.core.pairs import Words

_JOINT = re.compile(r" @(-)@ |(?<=\w) (&apos;)(?=\w)|(?<=\w)(&apos;) (?=\w)")
"""What Moses makes of a hyphen or an apostrophe within a word."""


class Moses:
    def __init__(self, encode: Callable[[str], str], cut_words: Iterable[str] = ()) -> None:
        """`cut_words`, such as `x_1`, are those that `encode` splits without leaving a mark."""
        self.encode = encode
        self._cut_words = frozenset(cut_words)
        self._starts = {word[:end] for word in self._cut_words for end in range(1, len(word) + 1)}

    @classmethod
    def of(cls, language: str, cut_words: Iterable[str] = ()) -> Moses:
        """Tokenises as fairseq's `--tokenizer moses` does."""
        from sacremoses import MosesTokenizer  # it is slow to import

        tokenize = MosesTokenizer(language).tokenize
        return cls(functools.partial(tokenize, aggressive_dash_splits=True, return_str=True), cut_words)

    def decode(self, tokens: Words) -> Words:
        parts = html.unescape(_JOINT.sub(r"\1\2\3", " ".join(tokens))).split()
        words, start = [], 0
        while start < len(parts):
            stop = end = start + 1
            while end < len(parts) and (longer := "".join(parts[start : end + 1])) in self._starts:
                end += 1
                stop = end if longer in self._cut_words else stop
            words.append("".join(parts[start:stop]))
            start = stop
        return tuple(words)

    def cut_words(self, texts: Iterable[Words]) -> list[str]:
        """The words of these texts that encoding and decoding do not restore."""
        tokenized = ((words, tuple(self.encode(" ".join(words)).split())) for words in set(texts))
        lost = (set(words) - set(self.decode(tokens)) for words, tokens in tokenized)
        return sorted(set().union(*lost))
