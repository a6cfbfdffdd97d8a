"""Learns classes for free-form sentences. A phrase must suit both the words around a hole and the target around it."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from fairseq_compgen.domains.programs.frames import Frames, frame_of
from fairseq_compgen.domains.programs.inflections import Inflections
from fairseq_compgen.domains.programs.seams import Edges, Seams
from fairseq_compgen.domains.programs.sorts import Sorts, head
from fairseq_compgen.domains.programs.surroundings import Setting, Use, uses_of
from fairseq_compgen.spans import context_classes
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole


class Filler(NamedTuple):
    """What decides where a phrase may go."""

    type: str
    edges: Edges
    sort: Hashable
    noun: str
    function: Hashable

    @classmethod
    def of(cls, use: Use) -> Filler:
        return cls(use.node.rule.type, Edges.of(use), use.sort, use.noun, head(use.node) if use.parts else None)


class Place(NamedTuple):
    """What decides which phrases a hole takes."""

    type: str
    setting: Setting
    frame: Hashable
    function: Hashable
    core: tuple[Hashable, str] | None
    """The sort and the noun that must stay, as the phrase around the hole has them too."""


def learn_surrounding_classes(derivations: Sequence[Node]) -> SlotClasses:
    trees = list(dict.fromkeys(derivations))
    sorts = Sorts(trees)
    outer = [use for root in uses_of(trees, sorts) for use in root.walk() if use.parts]
    sort_uses = Counter(part.sort for use in outer for part in use.parts)
    frames = Frames(outer, sorts)
    seams = Seams((part for use in outer for part in use.parts), sorts.articles, frames.things, Inflections(trees).of)
    number: dict[Filler, int] = {}
    fillers: dict[Rule, set[int]] = defaultdict(set)
    places: dict[Hole, Place] = {}
    had: dict[Hole, set[int]] = defaultdict(set)
    nests_in_itself = set()
    for use in outer:
        for at, part in enumerate(use.parts):
            hole, filler, function = (use.node.rule, at), Filler.of(part), head(use.node)
            core = (part.sort, part.noun) if part.is_core else None
            places[hole] = Place(filler.type, part.setting, frame_of(use, at, sort_uses), function, core)
            had[hole].add(number.setdefault(filler, len(number)))
            fillers[part.node.rule].add(number[filler])
            nests_in_itself |= {function} & {filler.function, filler.sort}
    by_edges: dict[Edges, list[Filler]] = defaultdict(list)
    for filler in number:
        by_edges[filler.edges].append(filler)

    @functools.cache
    def suited(place: Place) -> frozenset[int]:
        wanted = frames.sorts_in[place.frame]
        return frozenset(
            number[one]
            for edges in seams.reading_well(place.setting)
            for one in by_edges[edges]
            if one.sort in wanted and one.type == place.type and place.core in (None, (one.sort, one.noun))
            if not (place.core and sorts.modifies(one.function))  # "the oldest shop with the most books"
            if place.function in nests_in_itself or place.function not in (one.function, one.sort)
        )

    taken = {hole: suited(place) | had[hole] for hole, place in places.items()}
    return _merged(fillers, taken, [tree.rule for tree in trees if not tree.rule.opaque])


def _merged(fillers: dict[Rule, set[int]], taken: dict[Hole, frozenset[int]], sentences: list[Rule]) -> SlotClasses:
    """Makes one class of the rules that the same holes take. A hole takes a rule if it takes any of its fillers."""
    distinct = {own: at for at, own in enumerate(dict.fromkeys(taken.values()))}
    takers: dict[int, list[int]] = defaultdict(list)
    for own, at in distinct.items():
        for filler in own:
            takers[filler].append(at)
    classes: dict[frozenset[int], int] = {}
    of_rule = {
        rule: classes.setdefault(frozenset(at for one in fillers.get(rule, ()) for at in takers[one]), len(classes))
        for rule in (*fillers, *sentences)
    }
    of_rule |= context_classes.classes_of_lone_names(sentences, {rule: of_rule[rule] for rule in fillers})
    members: list[list[int]] = [[] for _ in distinct]
    for own, number in classes.items():
        for at in own:
            members[at].append(number)
    sets = list(map(frozenset, members))
    takes: dict[Hole, frozenset[int]] = {hole: sets[distinct[own]] for hole, own in taken.items()}
    takes[None] = frozenset(of_rule[rule] for rule in sentences)
    return SlotClasses(of_rule, takes, "surroundings")
