"""Says which sorts of phrase make sense in a piece of a target, from those that training has there."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence

from fairseq_compgen.domains.programs.sorts import COMMON, is_name
from fairseq_compgen.domains.programs.surroundings import Use
from fairseq_compgen.spans.derivation import Pattern

COVERS = 0.75
"""One sort stands in for another if the frames that have had it account for this share of the other's uses."""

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
    def __init__(self, outer: Sequence[Use], sort_uses: Counter[Hashable], wrappers: Container[Pattern]) -> None:
        had: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        # Modifiers and wrappers take unlike sorts, so they are no evidence that two sorts are alike.
        self._frames: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        self._sorts: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        names = set()
        for use in outer:
            for at, part in enumerate(use.parts):
                had[frame := frame_of(use, at, sort_uses)][part.sort] += 1
                names.update([part.sort] * is_name(part.node))
                if not (part.is_core or use.node.rule.target in wrappers):
                    self._frames[part.sort][frame] += 1
                    self._sorts[frame][part.sort] += 1
        self._shared = {sort: self._find_shared(sort) for sort in self._frames}
        self._names = names
        self.sorts_in = {frame: set(own) for frame, own in had.items()}
        """The sorts that each frame takes."""
        for name in names.intersection(self._frames):  # a name goes where the phrases go that stand in for it
            for frame in (frame for sort in self._stand_ins(name) - names for frame in self._frames[sort]):
                self.sorts_in[frame].add(name)
        for frame, own in had.items():
            self.sorts_in[frame].update(*[self._stand_ins(sort, frame) for sort in own if sort in self._frames])
            if own.total() >= NO_NAMES and names.isdisjoint(own):
                self.sorts_in[frame] -= names

    def _find_shared(self, sort: Hashable) -> dict[Hashable, int]:
        """Counts, for each sort that has several frames in common with this one, this one's uses in those."""
        shared: dict[Hashable, list[int]] = defaultdict(list)
        for frame, count in self._frames[sort].items():
            for other in self._sorts[frame]:
                shared[other].append(count)
        return {other: sum(counts) for other, counts in shared.items() if len(counts) > 1}

    def _stand_ins(self, sort: Hashable, frame: Hashable = None) -> set[Hashable]:
        """Returns the sorts that go nearly wherever this one does, as "the largest state" does for a state's name.

        That a phrase never stands in `frame` does not count against it. That another kind of name never does counts.
        """
        total = self._frames[sort].total()
        elsewhere = total - self._frames[sort][frame]
        shared = self._shared[sort].items()
        return {other for other, uses in shared if uses >= COVERS * (total if other in self._names else elsewhere)}
