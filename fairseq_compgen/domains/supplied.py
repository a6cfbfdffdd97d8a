"""Word alignments that a user supplies: in a Pharaoh file, or from a function of their own."""

from __future__ import annotations

import hashlib
import pkgutil
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from operator import index
from pathlib import Path
from typing import ClassVar

from fairseq_compgen.core.files import read_lines
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.text import bare
from fairseq_compgen.domains.induced import CLASSES as AUTO
from fairseq_compgen.domains.programs.links import Links
from fairseq_compgen.domains.programs.projection import project
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.spans.derivation import Node

IMPORT_PATH = re.compile(r"\w+(\.\w+)*[:.]\w+(\.\w+)*")

_LINK = re.compile(r"(\d{1,9})([-?pP])(\d{1,9})")


@dataclass(frozen=True)
class Alignments:
    CLASSES: ClassVar[str] = AUTO
    name: str
    links: Mapping[Pair, Links]

    @classmethod
    def read(cls, path: Path, rows: Sequence[Pair], form: Form) -> Alignments:
        """A line for each row. Positions count words, or tokens if any position is too large to be a word's."""
        lines = read_lines(path)
        while len(lines) > len(rows) and not lines[-1].strip():
            lines.pop()
        if len(lines) != len(rows):
            raise CompgenError(f"{path} has {len(lines)} lines, and needs one for each of {len(rows)} training rows")
        given = [_parsed(line, f"{path}, line {number}") for number, line in enumerate(lines, 1)]
        words = [Pair.from_text(*map(" ".join, row)) for row in rows]
        in_words = not any(map(_outside, given, words))
        links: dict[Pair, Links] = {}
        for number, (row, own) in enumerate(zip(rows, given, strict=True), 1):
            pair = form.encode(row) or row
            if in_words:
                sources, targets = map(_tokens_of_words, words[number - 1], pair)
                own = {(word, token) for i, j in own for word in sources[i] for token in targets[j]}
            elif stray := _outside(own, pair):
                raise CompgenError(f"{path}, line {number}: {stray}")
            links.setdefault(pair, own)
        digest = hashlib.sha256(repr([sorted(own) for own in links.values()]).encode()).hexdigest()
        return cls(f"alignments {digest[:12]}", links)

    def align(self, pairs: Sequence[Pair], notation: Notation) -> list[Node]:
        return project(pairs, notation, [self.links[pair] for pair in pairs])


def _parsed(line: str, where: str) -> Links:
    """Links that are only possible, written `0?1` or `0p1`, are left out."""
    links = set()
    for text in re.findall(r"[^\s,;]+", line):
        if not (link := _LINK.fullmatch(text)):
            raise CompgenError(f"{where}: expected links such as 0-1, found {text!r:.40}")
        if link[2] == "-":
            links.add((int(link[1]), int(link[3])))
    return links


def _outside(links: Links, pair: Pair) -> str | None:
    for i, j in sorted(links):
        if not (0 <= i < len(pair.source) and 0 <= j < len(pair.target)):
            sizes = f"{len(pair.source)} source and {len(pair.target)} target tokens"
            return f"the link {i}-{j} lies outside the pair, which has {sizes}, counted from 0"
    return None


def _tokens_of_words(words: Words, tokens: Words) -> list[set[int]]:
    """The tokens of each word, found by matching their characters. Tokens may lack some, as of `{"name":`."""
    texts = [bare(token) for token in tokens]
    word_at, token_at = ([at for at, text in enumerate(side) for _ in text] for side in (words, texts))
    found: list[set[int]] = [set() for _ in words]
    matcher = SequenceMatcher(None, "".join(words), "".join(texts), autojunk=False)
    for in_words, in_tokens, size in matcher.get_matching_blocks():
        for step in range(size):
            found[word_at[in_words + step]].add(token_at[in_tokens + step])
    return found


@dataclass(frozen=True)
class ImportedAligner:
    """A function from a list of (source tokens, target tokens) to each one's (source position, target position)."""

    CLASSES: ClassVar[str] = AUTO
    path: str

    def align(self, pairs: Sequence[Pair], notation: Notation) -> list[Node]:
        if "" not in sys.path:
            sys.path.append("")  # the working folder, as `python -m` has it
        try:
            found = pkgutil.resolve_name(self.path)([(list(source), list(target)) for source, target in pairs])
            links = [{(index(i), index(j)) for i, j in own} for own in found]
        except Exception as error:  # the user's own code
            raise CompgenError(f"the aligner {self.path} failed: {type(error).__name__}: {error}") from error
        if len(links) != len(pairs):
            raise CompgenError(f"the aligner {self.path} gave links for {len(links)} of {len(pairs)} pairs")
        for own, pair in zip(links, pairs, strict=True):
            if stray := _outside(own, pair):
                raise CompgenError(f"the aligner {self.path}, on {' '.join(pair.source)!r}: {stray}")
        return project(pairs, notation, links)
