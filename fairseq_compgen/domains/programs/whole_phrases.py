"""Teaches that any phrase nests in any other, by putting a whole question where another has a thing of its sort.

"who is the author of emma" and "which book has the most pages" give "who is the author of the book has the
most pages" (after Jia and Liang, 2016). Its target is right, but nobody would say it so. Such a row is therefore made
in training batches only. It reaches the pairings that no exchange can, since training has no wording for them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from fairseq_compgen.core.pairs import Pair, Words, occurrences
from fairseq_compgen.domains.programs.frames import is_named_after
from fairseq_compgen.domains.programs.sorts import Sorts, head, is_name
from fairseq_compgen.spans.derivation import Node, Path, Rule
from fairseq_compgen.spans.loops import Chance, pick

HOLE = "\t"
"""Marks the hole on both sides of a piece. It cannot be mistaken for a token, since none holds a tab."""

DEEPER, MOST_WORDS = 0.35, 14
"""The chance that the phrase in a hole has a hole itself, while the sentence has at most so many words."""

WITH_ARTICLE, WITH_FILLER = 0.8, 0.4
"""The chances that a phrase gets an article, and that a word without meaning follows its noun, as "that" may."""

USUAL = 0.05
"""The words without meaning are those that open this share of the questions for things, such as "which"."""


class Want(NamedTuple):
    """What a hole takes."""

    noun: str
    is_bare: bool
    """Whether the phrase must begin with the noun on both sides, as after "the oldest"."""


class Piece(NamedTuple):
    """A sentence or a phrase. It has a HOLE if it has `wants`."""

    pair: Pair
    wants: tuple[Want, ...] = ()


class WholePhrases:
    """Works on pairs in the form of derivations. It is falsy unless free-form sentences ask for things by a noun.

    A noun is a function such as `town`: one that a name's function spells out, or that stands under a modifier.
    """

    share = 0.9
    """The share of the changed rows that it replaces."""

    def __init__(self, examples: Sequence[Node]) -> None:
        trees = [tree for tree in examples if tree.rule.has_surroundings]
        self._sorts = sorts = Sorts(trees)
        self._articles = sorts.articles
        nodes = [node for tree in trees for node in tree.walk() if node.rule.target not in sorts.wrappers]
        calls = {two for tree in trees for two in _first_arguments(tree.target)}
        functions = {function for function, _ in calls}
        names: set[Hashable] = {outer for outer, inner in calls if inner == '"'}
        names |= {head(node) for node in nodes if node.rule.calls and is_name(node)}
        kinds = {(noun, name) for noun in functions - names for name in names if is_named_after(name, noun)}
        modified = {inner for outer, inner in calls if sorts.modifies(outer) and not sorts.modifies(inner)}
        alone = {outer for outer, inner in calls if inner not in functions}  # as in `town ( all )`
        self._nouns = {noun for noun, _ in kinds} | (modified & functions) - (sorts.relations - alone)
        kinds |= {(outer, inner) for outer, inner in calls if outer in self._nouns and inner in names}
        self._takes: dict[Hashable, set[str]] = defaultdict(set)
        """For each function, the nouns of the names that it has had. In "the town of Ayr", the name must stay one."""
        for outer, inner in calls:
            self._takes[outer] |= {noun for noun, name in kinds if name == inner and outer not in self._nouns}
        labels = {node.rule.label for node in nodes if head(node) in self._nouns}
        uses = Counter(word for tree in trees for word in tree.source)
        self._article = next((word for word, _ in uses.most_common() if word in sorts.articles), None)
        """The commonest, since a rarer one may be no article, as the "of" of "of Ayr" is not."""
        firsts = Counter(tree.source[0] for tree in trees)
        self._noun_words = {word for word in labels if 2 * firsts[word] < uses[word]}
        openings = Counter(
            tuple(takewhile(lambda word: word not in self._noun_words | sorts.articles, tree.source))
            for tree in trees
            if self._unwrapped(tree.target)[0] in self._nouns
        )
        self._openings = {one for one, count in openings.items() if count > 1}
        """How the rows begin whose targets begin with a noun: "which", "give me"."""
        usual = (one for one in self._openings if openings[one] >= USUAL * openings.total())
        self._fillers = sorted({opening[0] for opening in usual if opening})

        phrases: dict[tuple[Want, bool], list[Piece]] = defaultdict(list)
        for tree in trees:
            for want, piece in self._phrases(tree):
                phrases[want, bool(piece.wants)].append(piece)
        known = {want for want, has_hole in phrases if not has_hole}
        self._by_want = {key: _by_shape(pieces, known) for key, pieces in phrases.items()}
        self._sentences = _by_shape([piece for tree in trees for piece in self._with_holes(tree)], known)

    def __bool__(self) -> bool:
        return bool(self._sentences)

    def made(self, chance: Chance) -> Pair:
        """Each shape of target is equally likely to be drawn, so rare functions get their turn."""
        pair, wants = pick(pick(self._sentences, chance), chance)
        while wants:
            want, goes_on = pick(wants, chance), len(pair.source) <= MOST_WORDS and chance.random() < DEEPER
            shapes = self._by_want.get((want, goes_on)) or self._by_want[want, False]
            (words, target), wants = pick(pick(shapes, chance), chance)
            if words[0] in self._noun_words and words[1:] and self._fillers and chance.random() < WITH_FILLER:
                words = (words[0], pick(self._fillers, chance), *words[1:])
            if self._article and not want.is_bare and chance.random() < WITH_ARTICLE:
                words = (self._article, *words)
            pair = Pair(_filled(pair.source, words), _filled(pair.target, target))
        return pair

    def _phrases(self, tree: Node) -> Iterator[tuple[Want, Piece]]:
        """Yields a row's phrases for things, and the row itself without its opening if it asks for a thing."""
        inner = [node for _, node in _placed(tree) if node.children and self._sort(node) in self._nouns]
        found = [piece for node in inner for piece in (Piece(node.pair), *self._with_holes(node))]
        found += [Piece(self._asked(pair), wants) for pair, wants in (Piece(tree.pair), *self._with_holes(tree))]
        for (words, target), wants in found:
            if len(words) > 1 and (noun := self._noun_of(words, target, wants)):
                piece = Piece(Pair(words[words[0] in self._articles :], target), wants)
                yield Want(noun, False), piece
                if target[0] == noun and piece.pair.source[0] in self._noun_words:
                    yield Want(noun, True), piece

    def _noun_of(self, words: Words, target: Words, wants: Sequence[Want]) -> str | None:
        """The noun that a phrase is about. "the size of the town" is about none, since `size` takes names."""
        if target[0] in self._sorts.relations - self._nouns:
            return None
        for at, word in enumerate(words):
            if word == HOLE:
                return wants[0].noun if wants[0].is_bare else None
            if word in self._noun_words:
                return next((token for token in target if token in self._nouns), None)
            if (word in self._articles) == bool(at):  # only an article and its modifiers may come first
                break
        return None

    def _asked(self, row: Pair) -> Pair:
        """What a row asks for: "state has the most people" of "which state has the most people ?", or no words."""
        words, target = row
        start = max((len(one) for one in self._openings if words[: len(one)] == one), default=len(words))
        ends_in_mark = words[-1] != HOLE and not any(map(str.isalnum, words[-1]))
        return Pair(words[start : len(words) - ends_in_mark], self._unwrapped(target))

    def _unwrapped(self, target: Words) -> Words:
        """Takes off what goes around any phrase, such as `answer ( $1 )`."""
        for wrapper in self._sorts.wrappers:
            if 0 in wrapper and target[: (before := wrapper.index(0))] == wrapper[:before]:
                target = target[before : len(target) - len(wrapper) + before + 1]
        return target

    def _with_holes(self, top: Node) -> Iterator[Piece]:
        """Yields a phrase or a row with a hole in place of each of its things."""
        for path, node in _placed(top):
            pair = top.replaced(path, Node(Rule((HOLE,), (HOLE,)))).pair
            if pair.target.count(HOLE) != 1 or self._unwrapped(pair.target) == (HOLE,):
                continue
            if not node.rule.calls:  # the words of a name, whose function goes with them: `town_id ( " $1 " )`
                if not (found := occurrences(("(", '"', HOLE, '"', ")"), pair.target)):
                    continue
                pair = Pair(pair.source, (*pair.target[: found[0] - 1], HOLE, *pair.target[found[0] + 5 :]))
            if is_name(node):
                nouns = self._takes[next((one for one, inner in _first_arguments(pair.target) if inner == HOLE), "")]
                wants = [Want(noun, False) for noun in sorted(nouns)]
            else:
                noun, is_bare = self._sort(node), node.source[0] in self._noun_words
                is_whole = node.source[0] in self._articles or (is_bare and (node.children or len(node.source) == 1))
                wants = [Want(str(noun), is_bare)] if noun in self._nouns and is_whole else []
            if wants:
                yield Piece(pair, tuple(wants))

    def _sort(self, node: Node) -> Hashable:
        return self._sorts.of(node, "")


def _first_arguments(target: Words) -> Iterator[tuple[str, str]]:
    """Yields each function with the token that its first argument begins with."""
    return ((one, inner) for one, mark, inner in zip(target, target[1:], target[2:], strict=False) if mark == "(")


def _placed(top: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Yields the nodes below one, but for those that cannot move freely, such as a term with a variable."""
    for at, child in enumerate(top.children):
        if child.rule.type in ("", "text"):
            yield (*path, at), child
        yield from _placed(child, (*path, at))


def _by_shape(pieces: Sequence[Piece], known: set[Want]) -> list[list[Piece]]:
    """Groups pieces by their functions. A hole keeps only the `known` wants, and is of no use without one."""
    groups: dict[Words, list[Piece]] = defaultdict(list)
    for pair, wants in dict.fromkeys(pieces):
        if (kept := tuple(filter(known.__contains__, wants))) or not wants:
            groups[tuple([function for function, _ in _first_arguments(pair.target)])].append(Piece(pair, kept))
    return list(groups.values())


def _filled(words: Words, inner: Words) -> Words:
    at = words.index(HOLE)
    return (*words[:at], *inner, *words[at + 1 :])
