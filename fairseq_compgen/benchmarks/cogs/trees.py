"""Derivations and classes for COGS, from its logical forms in their bracketed form."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from fairseq_compgen.benchmarks.cogs.forms import Term, is_primitive, parse
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Pattern, Rule, opaque, with_roles
from fairseq_compgen.spans.eligible import Hole, places
from fairseq_compgen.spans.end_classes import EndClasses, with_ends

CLASSES = "frames"

NOUN, NAME, VERB = "noun", "name", "verb"
NAMED, PLAIN, MODIFIED = "named phrase", "plain phrase", "modified phrase"
CLAUSE, SENTENCE, PRIMITIVE = "clause", "sentence", "primitive"

WELL_KNOWN = 20
"""A verb with this many uses is taken to have been seen in all of its frames."""

PEERS = 3
AGREED = 0.9
"""A verb gains a frame that this share of its well-known peers have, if there are at least PEERS of them."""

MakeNode = Callable[[Rule, tuple[Node, ...]], Node]


def align(pairs: Sequence[Pair], notation: Notation) -> list[Node]:
    shared = functools.cache(Node)
    return [derive(pair, shared) for pair in pairs]


def derive(pair: Pair, make: MakeNode = Node) -> Node:
    if is_primitive(pair):
        (word,) = pair.source
        kind = NAME if pair.target == pair.source else VERB if "e" in pair.target else NOUN
        target = tuple(0 if token == word else token for token in pair.target)
        return make(_rule((0,), target, PRIMITIVE), (_leaf(word, kind, make),))
    if top := parse(pair):
        clause, start, stop = _phrase(top, pair.source, make)
        tree = make(Rule((*pair.source[:start], 0, *pair.source[stop:]), (0,), SENTENCE), (clause,))
        if tree.pair == pair:
            return tree
    return opaque(pair)


@functools.lru_cache(10_000)
def _rule(source: Pattern, target: Pattern, label: str) -> Rule:
    return with_roles(Rule(source, target, label), Calls())


def _leaf(word: str, kind: str, make: MakeNode) -> Node:
    return make(Rule((word,), (word,), kind), ())


def _phrase(term: Term, source: Words, make: MakeNode) -> tuple[Node, int, int]:
    """A term's tree, and where its words start and stop."""
    word, position, mark, arguments = term
    if mark:
        noun = make(Rule((source[position - 1], 0), (mark, 0), PLAIN), (_leaf(word, NOUN, make),))
        head = noun, position - 1, position + 1
    elif arguments:
        head = _leaf(word, VERB, make), position, position + 1
    else:
        head = make(Rule((0,), (0,), NAMED), (_leaf(word, NAME, make),)), position, position + 1
    if not arguments:
        return head

    parts = [head]
    for role, argument in arguments:
        if role == "xcomp":
            parts.append((_leaf(argument.word, VERB, make), argument.position, argument.position + 1))
        else:
            parts.append(_phrase(argument, source, make))
    order = sorted(range(len(parts)), key=lambda part: parts[part][1])
    start = stop = parts[order[0]][1]
    words: Pattern = ()
    for slot, part in enumerate(order):
        words += (*source[stop : parts[part][1]], slot)
        stop = parts[part][2]
    tokens: Pattern = (order.index(0),)
    for part, (role, _) in enumerate(arguments, 1):
        tokens += ("(" if part == 1 else ",", role, "=", order.index(part))
    rule = _rule(words, (*tokens, ")"), MODIFIED if mark else CLAUSE)
    return make(rule, tuple([parts[part][0] for part in order])), start, stop


def learn_frame_classes(derivations: Sequence[Node]) -> SlotClasses:
    """A verb's class is the set of its frames, the slots that it can stand in. Any other class is a category."""
    uses = Counter((slot, node.rule) for tree in derivations for node, _, slot in places(tree) if not node.rule.opaque)
    frames = _frames(uses)
    numbers: dict[Hashable, int] = {}
    of_rule = {rule: numbers.setdefault(frames.get(rule, rule.label), len(numbers)) for _, rule in uses}
    takes: dict[Hole, set[int]] = defaultdict(set)
    for slot, rule in uses:
        takes[slot].add(of_rule[rule])
        # Wherever a verb takes a noun phrase, it takes one of any kind: this puts a modified one in the subject.
        if slot and slot[0].label == CLAUSE and rule.label in (NAMED, PLAIN, MODIFIED):
            takes[slot].update(numbers[kind] for kind in (NAMED, PLAIN, MODIFIED) if kind in numbers)
    for verb, slots in frames.items():
        for slot in slots:
            takes[slot].add(of_rule[verb])
    return SlotClasses(of_rule, {slot: frozenset(taken) for slot, taken in takes.items()}, CLASSES)


def learn_end_classes(derivations: Sequence[Node]) -> EndClasses:
    """Equation 1 over the paper's three kinds of word. A verb keeps to its frames, which decide its roles."""
    holes = learn_frame_classes(derivations)
    kinds = {NOUN: NOUN, NAME: NOUN, VERB: VERB, MODIFIED: "preposition"}
    return with_ends(holes, {rule.words[0]: kinds[rule.label] for rule in holes.of_rule if rule.label in kinds})


def _frames(uses: Counter[tuple[Hole, Rule]]) -> dict[Rule, frozenset[Hole]]:
    """Each verb's frames, with those of its peers: well-known verbs that have all its frames and a like ending."""
    seen: dict[Rule, Counter[Hole]] = defaultdict(Counter)
    for (slot, rule), count in uses.items():
        if rule.label == VERB:
            seen[rule][slot] = count
    frames = {}
    for verb, own in seen.items():
        peers = [
            slots
            for other, slots in seen.items()
            if slots.total() >= WELL_KNOWN and own.keys() <= slots.keys() and _is_regular(other) == _is_regular(verb)
        ]
        shared = Counter(slot for slots in peers for slot in slots) if len(peers) >= PEERS else Counter()
        frames[verb] = frozenset(own) | {slot for slot, count in shared.items() if count >= AGREED * len(peers)}
    return frames


def _is_regular(verb: Rule) -> bool:
    """Whether one word serves as past tense and as participle."""
    return verb.words[0].endswith("ed")
