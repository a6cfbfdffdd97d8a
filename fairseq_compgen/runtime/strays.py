"""Finds an unknown word that stands where a value would: `basement` in `turn on the basement lights`.

A frame is a word's neighbours. Training shows the frames in which each key's values are named, such as `the _ lights`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

from fairseq_compgen.runtime.outline import Outline, Slot, common_stems, fact

NAMED = 0.6
"""Only keys count whose values are named in this share of their rows. `currency` is not named by `dollars`."""

FILLED, FEWEST = 0.7, 3
"""A key is expected in a frame if its values fill this share of the frame's places, and at least this many."""


def strays(
    row: Outline, languages: tuple[str, ...], keys: Mapping[str, Sequence[str]], facts: Container[str]
) -> Iterator[int]:
    """The places of unknown words where the target either lacks a key, or has a value that nothing else gives."""
    common = common_stems(languages)
    unknown = [at for at, one in enumerate(row.stems) if not (one in common or at in row.used or fact(one) in facts)]
    own = {key for function in row.functions for key in keys.get(function, ())} if unknown else set()
    lacking = own - {one.key for one in row.arguments}
    guessed = {
        one.key
        for one in row.arguments
        if one.key in own and not one.places and not any(fact("means", *one[:2], word) in facts for word in row.stems)
    }
    for at in unknown:
        reasons = [fact("fills", key, frame) for key in lacking for frame in _frames(row, at)]
        reasons += [fact("beside", key, side) for key in guessed for side in _sides(row, at, common)]
        if any(reason in facts for reason in reasons):
            yield at


def learn_strays(rows: Sequence[Outline], languages: tuple[str, ...]) -> tuple[dict[str, list[str]], set[str]]:
    """Returns the keys of each function whose values are few and named, and the facts."""
    common, kept = common_stems(languages), _closed_keys([one for row in rows for one in row.arguments])
    keys: dict[str, set[str]] = {}
    fills: Counter[tuple[str, str]] = Counter()
    beside: set[tuple[str, str]] = set()
    together: Counter[tuple[str, str, str]] = Counter()
    for row in rows:
        for one in (one for one in row.arguments if one.key in kept):
            for function in row.functions:
                keys.setdefault(function, set()).add(one.key)
            fills.update((one.key, frame) for at in one.places for frame in _frames(row, at))
            beside.update((one.key, side) for at in one.places for side in _sides(row, at, common))
            if not one.places:
                together.update((one.key, one.text, word) for word in {row.stems[at] for at in row.words})

    places = Counter(frame for row in rows for at in row.words for frame in _frames(row, at))
    words = Counter(word for row in rows for word in set(row.stems))
    facts = {fact("fills", *one) for one, count in fills.items() if count >= max(FEWEST, FILLED * places[one[1]])}
    facts |= {fact("beside", *one) for one in beside}
    # `lounge` means `living_room` if most of its rows have that value without naming it.
    facts |= {fact("means", *one) for one, count in together.items() if 2 * count >= words[one[2]]}
    return {function: sorted(own) for function, own in keys.items()}, facts


def _closed_keys(arguments: Sequence[Slot]) -> set[str]:
    """The keys whose values are mostly named, and recur. Where values are new each time, the model copies them."""
    given = Counter(one.key for one in arguments)
    named = Counter(one.key for one in arguments if one.places and not any(map(str.isdecimal, one.text)))
    distinct = Counter(key for key, _ in {one[:2] for one in arguments})
    return {key for key, count in named.items() if count >= max(FEWEST, NAMED * given[key], 1.5 * distinct[key])}


def _near(row: Outline, at: int) -> str:
    return row.stems[at] if 0 <= at < len(row.stems) else ""


def _frames(row: Outline, at: int) -> list[str]:
    """The two words before, and the words on both sides. A mark or the sentence's end is no word."""
    far, left, right = _near(row, at - 2), _near(row, at - 1), _near(row, at + 1)
    return [f"{far} {left} _"] * bool(far and left) + [f"{left} _ {right}"] * bool(right)


def _sides(row: Outline, at: int, common: Container[str]) -> list[str]:
    """The frames, and each neighbour that is a content word."""
    left, right = _near(row, at - 1), _near(row, at + 1)
    return _frames(row, at) + [f"{left} _"] * (left not in common) + [f"_ {right}"] * (right not in common)
