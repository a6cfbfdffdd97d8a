"""The check `values`: each number, duration, time and date of a new target must be what its sentence says."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.notations.own import OwnForm
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.values.mention import MOMENT, TIME
from fairseq_compgen.values.misfits import learn_fit
from fairseq_compgen.values.roles import Leaf, Pointer, Roles, has_digits

PLAIN: tuple[Hashable, ...] = ()
"""What a value depends on if its own words say it all."""


def learn_values(bank: SpanBank) -> Callable[[Pair, Pair], bool] | None:
    """A value that needs more than its words must be read as in the old pair: `dinner at 8` like `dinner at 7`."""
    form = bank.form
    if not (isinstance(form, OwnForm) and form.values):
        return None
    roles = form.read_roles
    unsaid = {name: [text for text, cues in role.recalled.items() if not cues] for name, role in roles.by_name.items()}

    @functools.lru_cache(10_000)
    def understood(pair: Pair) -> dict[str, set[Hashable]]:
        leaves = [one for one in form.leaves(pair) if one.role in roles and has_digits(one.text)]
        found: dict[str, set[Hashable]] = defaultdict(set)
        for leaf, pointer in zip(leaves, roles.pointed(leaves, pair.source), strict=True):
            found[leaf.role].add(_how(leaf, pointer, pair.source, roles))
        return found

    fits = learn_fit((one.pair for one in bank.examples), form.leaves, roles)

    def passes(made: Pair, before: Pair) -> bool:
        new, old = understood(made), understood(before)
        # A new phrase may bring a value that goes unsaid, as `the oldest` brings LIMIT 1.
        return fits(made, before) and all(own <= {PLAIN, *(old.get(role) or unsaid[role])} for role, own in new.items())

    return passes


def _how(leaf: Leaf, pointer: Pointer | None, source: Words, roles: Roles) -> Hashable:
    """What, besides its words, a value depends on."""
    role = roles.by_name[leaf.role]
    if pointer is None:
        if role.recalled.get(leaf.text) == []:  # it often goes unsaid
            return leaf.text
        # A sum is not read, and holds while its terms stay. `full` gives 100 in any sentence.
        terms = [source[one.start : one.stop] for one in roles.mentions(source, role.formats[0].kind) if one.is_clear]
        return PLAIN if not terms and roles.supports(leaf, source) else (leaf.text, *terms)
    if not (mention := pointer.mention):
        return PLAIN
    if sum(one.kind == mention.kind for one in role.formats) > 1:  # `5 km` is 5000, and `5 m` is 5
        return pointer.format, source[pointer.start - 1 : pointer.start], source[pointer.stop : pointer.stop + 1]
    is_open = not mention.is_clear or (mention.kind in (TIME, MOMENT) and len(mention.readings) > 1)
    return (pointer.marks, mention.shape) if pointer.marks or is_open else PLAIN
