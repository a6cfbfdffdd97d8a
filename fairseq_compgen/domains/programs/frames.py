"""Says which sorts of phrase make sense in a piece of a target, from those that training has there."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from fairseq_compgen.domains.programs.sorts import COMMON, Sorts, has_one_argument, head, is_name
from fairseq_compgen.domains.programs.surroundings import WHOLE, Use

COVERS = 0.75
"""One sort stands in for another if the frames that have had it account for this share of the other's uses."""

STEM = 4
"""A shorter symbol may begin another by chance."""

NO_NAMES = 10
"""A frame that has had no name in this many uses takes none, as `count ( $1 )` does not."""


def frame_of(outer: Use, at: int, sort_uses: Counter[Hashable]) -> Hashable:
    """A hole's frame is its rule's target, with the sorts in the other holes: a time goes with `start`, not `length`.

    If no word is linked to the rule's head, any of its words may matter, so they are part of the frame too.
    """
    rule = outer.node.rule
    others = [one.sort if sort_uses[one.sort] >= COMMON else None for one in outer.parts if one is not outer.parts[at]]
    return rule.target, () if rule.label else rule.words, at, *others


class Frames:
    def __init__(self, outer: Sequence[Use], sorts: Sorts) -> None:
        sort_uses = Counter(part.sort for use in outer for part in use.parts)
        had: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        # Modifiers and wrappers take unlike sorts, so they are no evidence that two sorts are alike.
        self._frames: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        self._sorts: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        names = set()
        for use in outer:
            for at, part in enumerate(use.parts):
                had[frame := frame_of(use, at, sort_uses)][part.sort] += 1
                names.update([part.sort] * is_name(part.node))
                if not (part.is_core or use.node.rule.target in sorts.wrappers):
                    self._frames[part.sort][frame] += 1
                    self._sorts[frame][part.sort] += 1
        self._shared = {sort: self._find_shared(sort) for sort in self._frames}
        self._names = names
        self._namesakes = [
            {name, sort} for name in names for sort in sort_uses if is_named_after(name, sort) and sort not in names
        ]
        self.things = ({use.sort for use in outer if sorts.modifies(head(use.node))} - sorts.relations).union(
            *self._namesakes
        )
        """The sorts that have modifiers or names, and the sorts of those names."""
        self.sorts_in = {frame: set(own) for frame, own in had.items()}
        """The sorts that each frame takes."""
        for name in (
            names.intersection(self._frames) - self.things
        ):  # a name goes where the phrases go that stand in for it
            for frame in (frame for sort in self._stand_ins(name) - names for frame in self._frames[sort]):
                self.sorts_in[frame].add(name)
        for frame, own in had.items():
            self.sorts_in[frame].update(*map(self.like, own))
            self.sorts_in[frame].update(*[self._stand_ins(sort, frame) for sort in own if sort in self._frames])
            if own.total() >= NO_NAMES and names.isdisjoint(own):
                self.sorts_in[frame] -= names
                if len(self.things.intersection(own)) > 1:  # what counts shops and authors also counts books
                    self.sorts_in[frame] |= self.things - names
        # A sentence that ends in `price ( $1 )` takes what the rule `price ( $1 )` takes.
        alone = {use.node.rule.roles: frame_of(use, 0, sort_uses) for use in outer if has_one_argument(use.node)}
        for use in outer:
            if use.setting == WHOLE and use.node.rule.roles in alone and use.node.rule.target not in sorts.wrappers:
                self.sorts_in[frame_of(use, 0, sort_uses)] |= self.sorts_in[alone[use.node.rule.roles]]

    def like(self, sort: Hashable) -> set[Hashable]:
        """Returns the sort, with its names' sort, or with the sort that these names are of."""
        return {sort}.union(*[both for both in self._namesakes if sort in both])

    def _find_shared(self, sort: Hashable) -> dict[Hashable, int]:
        """Counts, for each sort that has several frames in common with this one, this one's uses in those."""
        shared: dict[Hashable, list[int]] = defaultdict(list)
        for frame, count in self._frames[sort].items():
            for other in self._sorts[frame]:
                shared[other].append(count)
        return {other: sum(counts) for other, counts in shared.items() if len(counts) > 1}

    def _stand_ins(self, sort: Hashable, frame: Hashable = None) -> set[Hashable]:
        """Returns the sorts that go nearly wherever this one does, as "the oldest shop" does for a shop's name.

        That a phrase never stands in `frame` does not count against it. That another kind of name never does counts.
        """
        total = self._frames[sort].total()
        elsewhere = total - self._frames[sort][frame]
        shared = self._shared[sort].items()
        return {other for other, uses in shared if uses >= COVERS * (total if other in self._names else elsewhere)}


def is_named_after(name: Hashable, sort: Hashable) -> bool:
    """Whether a name's function spells out a sort, as `town_name` and `townid` do `town`, and `township` does not."""
    if not (isinstance(name, str) and isinstance(sort, str) and len(stem := sort.strip("_")) >= STEM):
        return False
    return name.startswith(stem) and not re.match("[a-z]{3}", name[len(stem) :])
