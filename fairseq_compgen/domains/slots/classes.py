"""Learns which value may fill which hole: its role must agree, and it must read well between the hole's neighbours."""

from __future__ import annotations

import functools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.text import JOINER, bare, text_of
from fairseq_compgen.core.trees import from_tokens
from fairseq_compgen.domains.slots.derivations import END, PHRASE, SENTENCE, START, VALUE, Surroundings, owner_and_name
from fairseq_compgen.domains.slots.functions import told_by_values
from fairseq_compgen.notations.schema import properties
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole, places
from fairseq_compgen.values.roles import slot_of

NAME, NUMBER, WORDS, WORDING, SMALL = "<name>", "<number>", "<words>", "<wording>", "<small word>"
"""The shapes of values. A wording is not copied, as `four` for 4. A small word is one common word, as `my`.
Any other shape is the common word that a value starts with, such as `at`."""

ENDS = (f"{JOINER}.", f"{JOINER}!", f"{JOINER}?", ".", "!", "?")

COMMON = 3
"""A word is common if sentences have it this often outside their values."""

CLOSED_USES, NEW_VALUES = 8, 0.2
"""A role is a closed set if it has CLOSED_USES uses, and under NEW_VALUES of them have a value that occurs once."""

SHORT, NOUNS = 3, 0.8
"""A role's values fit after any word if NOUNS of them have at most SHORT words and start with no common word."""

MOSTLY_SMALL = 10
"""A word follows only small words if it does so this many times more often than it follows other values."""

SHARED = 0.25
"""The values seen beside one word may stand beside another if this share of them already does. Likewise for roles."""

MAX_KINDS = 300
"""A hole is compared with this many kinds of each role, the commonest. A rarer kind stays where training has it."""


class ValueKind(NamedTuple):
    """All that decides where a value fits, without the value itself, so that kinds stay few as rows grow."""

    role: str
    shape: str
    left: str
    right: str
    """The word after it, if the value may have to agree with that word, as in `1 ticket`. Otherwise it is empty.
    The words of a closed set may, since they need not be of one part of speech: `the back door`, `all the doors`."""
    edges: tuple[bool, bool]
    """Whether it is joined to the word before it, and to the one after, as `km` is."""
    is_phrase: bool
    is_numeric: bool = False
    """Whether the target has digits for it, as for `4` and `four`."""
    known_to: frozenset[str] = frozenset()
    """For a number or a member of a closed set, the other roles that have this very value."""
    is_opening: bool = False
    """Whether it has a capital only because it opens a sentence."""
    is_closed_syllable: bool = False
    """Whether its last character is a syllable that ends in a consonant. A Korean particle agrees with that."""


def learn_value_classes(derivations: Sequence[Node], notation: Typed) -> SlotClasses:
    uses = [(node, hole) for tree in dict.fromkeys(derivations) for node, _, hole in places(tree) if hole]
    common = Counter(word.casefold() for tree in derivations for word in tree.rule.words)
    common_words = {word for word, count in common.items() if count >= COMMON}
    fitting = _Fitting([node for node, _ in uses], common_words, told_by_values(derivations), notation)
    kinds = [fitting.kind(node) for node, _ in progress(uses, "grouping values", "values")]
    counted = Counter(kinds)
    numbers = {kind: number for number, kind in enumerate(counted, 1)}
    of_rule = {tree.rule: 0 for tree in derivations if tree.rule.type == SENTENCE and not tree.rule.opaque}
    by_role: dict[str, list[ValueKind]] = defaultdict(list)
    for kind, _ in counted.most_common():
        by_role[kind.role].append(kind)

    @functools.cache
    def fitting_at(site: ValueKind, right: str) -> frozenset[int]:
        offered = (kind for role in fitting.donors[site.role] for kind in by_role[role][:MAX_KINDS])
        return frozenset(numbers[kind] for kind in offered if fitting.fits(kind, site, right))

    @functools.cache
    def including(found: frozenset[int], more: frozenset[int]) -> frozenset[int]:
        return found if more <= found else found | more

    takes: dict[Hole, frozenset[int]] = {None: frozenset({0})}
    for (node, hole), kind in zip(progress(uses, "learning classes", "values"), kinds, strict=True):
        own = of_rule.setdefault(node.rule, numbers[kind])
        found = fitting_at(kind._replace(is_numeric=False, known_to=frozenset()), Surroundings.of(node.rule).right)
        found = including(found, frozenset({own}))
        takes[hole] = including(takes.get(hole, found), found)
    return _merged(of_rule, takes)


def _merged(of_rule: dict[Rule, int], takes: dict[Hole, frozenset[int]]) -> SlotClasses:
    """Makes one class of the kinds that fit exactly the same holes."""
    distinct = list(dict.fromkeys(takes.values()))
    homes: dict[int, list[int]] = defaultdict(list)
    for home, kinds in enumerate(distinct):
        for kind in kinds:
            homes[kind].append(home)
    numbers: dict[tuple[int, ...], int] = {}
    number_of = {kind: numbers.setdefault(tuple(homes[kind]), len(numbers)) for kind in sorted(homes)}
    merged = {kinds: frozenset(map(number_of.__getitem__, kinds)) for kinds in distinct}
    return SlotClasses(
        {rule: number_of[kind] for rule, kind in of_rule.items()},
        {hole: merged[kinds] for hole, kinds in takes.items()},
    )


class _Fitting:
    """Counts where the values of training stand, and tells from that whether a kind of value fits a hole."""

    def __init__(self, parts: list[Node], common: set[str], apart: set[tuple[str, str]], notation: Typed) -> None:
        self._common, self._apart, self._has_words = common, apart, notation.has_words
        self._values: dict[str, Counter[str]] = defaultdict(Counter)
        self._beside: dict[tuple[str, int, str], set[str]] = defaultdict(set)
        self._shapes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._types: dict[str, set[bool]] = defaultdict(set)
        self._names: Counter[str] = Counter()
        self._followed_by: Counter[tuple[str, str, bool]] = Counter()
        self._spellings = common | {node.source[0] for node in parts}
        self._endings = {(_ends_closed(node), Surroundings.of(node.rule).right) for node in parts}
        short: Counter[str] = Counter()
        for node in progress(parts, "counting values", "values"):
            (role, left, right), shape = Surroundings.of(node.rule), self._shape(node)
            self._values[role][_value(node)] += 1
            self._types[role].add('"' in node.target)
            self._names[role] += shape == NAME
            short[role] += shape in (NAME, WORDS, SMALL) and len(node.source) <= SHORT
            for side, word in enumerate((left, right)):
                self._beside[slot_of(role), side, word].add(text_of(node.source).casefold())
            self._shapes[role, left][shape] += 1
            self._followed_by[role, right, shape == SMALL] += 1
        self._named = {role for role, values in self._values.items() if 2 * self._names[role] > values.total()}
        self._nouns = {role for role, values in self._values.items() if short[role] >= NOUNS * values.total()}
        self._closed = {role: set(values) for role, values in self._values.items() if _is_closed(values)}
        for role in self._values:
            owner, name = owner_and_name(role)
            given = properties(notation.tools, owner).get(name)
            if isinstance(given, dict) and "enum" in given:
                self._closed[role] = {str(value).casefold() for value in given["enum"]}
        self._closed_keys = {slot_of(role) for role in self._closed}
        self._goes_beside = functools.cache(self._find_goes_beside)
        self.donors = {role: [other for other in self._values if self._gives(other, role)] for role in self._values}
        """For each role, the roles whose values it may take."""
        self._takers = {role: [one for one in self._values if role in self.donors[one]] for role in self._values}

    def kind(self, node: Node) -> ValueKind:
        role, left, right = Surroundings.of(node.rule)
        shape, edges = self._shape(node), (node.source[0].startswith(JOINER), node.source[-1].endswith(JOINER))
        if node.rule.type == PHRASE:
            return ValueKind(role, shape, left, "", edges, is_phrase=True)
        agrees = shape in (NUMBER, WORDING, SMALL) or (role in self._closed and role not in self._named)
        first = node.source[0]
        is_opening = left in (START, *ENDS) and first != first.lower() and first.lower() in self._spellings
        kind = ValueKind(role, shape, left, right if agrees else "", edges, is_phrase=False, is_opening=is_opening)
        kind = kind._replace(is_closed_syllable=_ends_closed(node))
        if slot_of(role) not in self._closed_keys and shape not in (NUMBER, WORDING):
            return kind
        value = _value(node)
        others = (one for one in self._takers[role] if one != role)
        known_to = frozenset(one for one in others if value in self._closed.get(one, self._values[one]))
        return kind._replace(is_numeric=value[:1].isdecimal(), known_to=known_to)

    def _shape(self, node: Node) -> str:
        first = node.source[0]
        if node.rule.type == VALUE and not set(node.source) <= set(node.target):
            return WORDING
        if len(node.source) == 1 and bare(first)[-1].isdecimal():
            return NUMBER
        if len(node.source) == 1 and first.casefold() in self._common:
            return SMALL
        if first[0].isupper() and len(first) > 1 and Surroundings.of(node.rule).left not in (START, *ENDS):
            return NAME
        return WORDS if first.casefold() not in self._common else first

    def _gives(self, donor: str, role: str) -> bool:
        """A role takes values from itself, from its key in other functions, and from roles with the same names.

        A position, as in `lock(door)`, has no key to go by. It takes values from any role that has all of its own.
        """
        if donor == role or self._types[role] != self._types[donor] or (donor, role) in self._apart:
            return donor == role
        own, theirs = self._values[role], self._values[donor]
        fewest, are_names = min(len(own), len(theirs)), self._named >= {role, donor}
        shared = len(own.keys() & theirs.keys())
        if slot_of(donor) != slot_of(role):
            # Where the target marks words, a rule includes its label, and cannot go under another.
            is_alike = are_names or (shared == len(own) and owner_and_name(role)[1].isdecimal())
            return not self._has_words and is_alike and shared >= max(2, SHARED * fewest)
        are_nouns = self._nouns >= {role, donor} and (shared > 0 or fewest >= CLOSED_USES)
        return shared >= SHARED * fewest or are_nouns or are_names

    def fits(self, kind: ValueKind, site: ValueKind, right: str) -> bool:
        """`site` is the kind of the value that training has in the hole, and `right` the word after it."""
        if kind.edges != site.edges or (right[0] == JOINER and (kind.is_closed_syllable, right) not in self._endings):
            return False
        if kind.is_opening and site.left not in (START, *ENDS):
            return False
        if kind.role != site.role and site.role not in kind.known_to:
            if kind.is_phrase or site.role in self._closed:
                return False
            if NUMBER in (kind.shape, site.shape):
                return kind.shape == site.shape and self._keeps_neighbours(kind, site, right)
        is_glued = site.left.endswith(JOINER) or (right.startswith(JOINER) and right[-1].isalnum())
        if is_glued and kind.shape != site.shape:
            return False
        if kind.shape == SMALL:  # `me` and `my` have one role
            return (kind.left, kind.right) == (site.left, right)
        others, small = (self._followed_by[site.role, right, is_small] for is_small in (False, True))
        if site.shape == SMALL and small > MOSTLY_SMALL * others + 1:  # a name can replace `me`, but not `my`
            return False
        if kind.right or (site.right and site.shape != SMALL and right not in (END, *ENDS)):
            if not self._goes_beside(kind.role, kind.right, site.role, right, 1):
                return False
            if {kind.shape, site.shape} <= {NUMBER, WORDING} and kind.is_numeric and kind.right == right:
                return kind.left == site.left or kind.left[-1].isalnum() == site.left[-1].isalnum()
        shapes = self._shapes[site.role, site.left]
        if kind.shape not in (WORDS, WORDING, NUMBER) and kind.shape in shapes:
            return True
        is_missed = kind.shape not in shapes and shapes.total() >= CLOSED_USES
        is_noun = (
            kind.shape in (WORDS, NAME) and self._nouns >= {kind.role, site.role} and not (is_missed or kind.right)
        )
        if is_noun and START not in (kind.left, site.left):
            return True
        return self._goes_beside(kind.role, kind.left, site.role, site.left, 0)

    def _keeps_neighbours(self, kind: ValueKind, site: ValueKind, right: str) -> bool:
        sides = ((kind.left, site.left, 0), (kind.right, right, 1))
        return all(self._goes_beside(kind.role, own, site.role, word, side) for own, word, side in sides)

    def _find_goes_beside(self, role: str, own: str, other_role: str, word: str, side: int) -> bool:
        """Whether values that had the neighbour `own` can have `word`."""
        values, there = self._beside[slot_of(role), side, own], self._beside[slot_of(other_role), side, word]
        return own == word or (bool(values) and len(values & there) >= SHARED * len(values))


def _value(node: Node) -> str:
    leaf = from_tokens(node.target)
    return (leaf.text if leaf and leaf.is_leaf else text_of(node.source)).casefold()


def _ends_closed(node: Node) -> bool:
    last = bare(node.source[-1])[-1]
    return last.isalpha() and sum(map(str.isalpha, unicodedata.normalize("NFD", last))) > 2


def _is_closed(values: Counter[str]) -> bool:
    return values.total() >= CLOSED_USES and list(values.values()).count(1) < NEW_VALUES * values.total()
