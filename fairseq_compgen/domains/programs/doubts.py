"""Removes the links and phrases of free-form sentences that the other rows do not bear out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.terms import Kind, Term
from fairseq_compgen.domains.programs.links import Linker
from fairseq_compgen.domains.programs.phrases import USUALLY_LINKED, Phrase
from fairseq_compgen.domains.programs.statistics import LinkedPair, Statistics

SELDOM_LINKED, MIN_USES = 0.4, 10
"""A token that is this seldom linked, in so many uses, has no word."""

BY_CHANCE = 0.15
"""A link is dropped if no other row has it, and it is at most this share of its word's links."""

RARE = 3
"""Training says too little about a word or token with fewer uses."""

BESIDE = 0.4
"""A stray word is part of its neighbour's phrase if it stands beside this share of the neighbour's uses."""


def with_sure_links(rows: Sequence[LinkedPair]) -> list[LinkedPair]:
    """Replaces a chance link by the one that its word has in other rows, or else drops it.

    It then links a stray word that completes a phrase, as "times" does in "hard times".
    """
    rows = _off_names(rows)
    before = Statistics(rows)
    together = Counter(two for row in rows for two in pairwise(row.pair.source))
    links = Counter((pair.source[word], pair.target[at]) for pair, _, own in rows for word, at in own)
    of_word = Counter(word for word, _ in links.elements())

    def is_sure(word: str, token: str) -> bool:
        if before.uses(1, token) >= MIN_USES and before.linked_share(1, token) < SELDOM_LINKED:
            return False
        return links[word, token] > min(1, BY_CHANCE * of_word[word])

    sure = []
    for (source, target), row in ((row.pair, row) for row in rows):
        kept = {(word, at) for word, at in row.links if is_sure(source[word], target[at])}
        for word in sorted({word for word, _ in row.links} - {word for word, _ in kept}):
            free = set(row.top.words()) - {at for _, at in kept}
            usual = [at for at in free if links[source[word], target[at]] > 1 and is_sure(source[word], target[at])]
            kept |= {(word, at) for at in usual if len(usual) == 1}
        linked = {word for word, _ in kept}
        for at in _strays(row._replace(links=kept), before):
            shares = {
                other: together[source[min(at, other)], source[max(at, other)]] / before.uses(0, source[other])
                for other in linked.intersection((at - 1, at + 1))
            }
            if shares and shares[best := max(sorted(shares), key=shares.__getitem__)] >= BESIDE:
                kept |= {(at, token) for word, token in kept if word == best}
        sure.append(row._replace(links=kept))
    return sure


def _off_names(rows: Sequence[LinkedPair]) -> list[LinkedPair]:
    """Moves the links of a name's function to a call around it, if they mostly lie apart from the name.

    If most rows about books say "stock", it was linked to the `book_id` of `sells ( book_id ( "emma" ) )`.
    """
    is_beside: dict[str, list[bool]] = defaultdict(list)
    for row in rows:
        for call in _name_calls(row):
            own = {word for word, at in row.links if at == call.head}
            both = {word for word, at in row.links if call.head <= at < call.stop}
            if own and both != own:
                is_beside[row.pair.target[call.head]].append(max(both) - min(both) < len(both))
    apart = {token for token, own in is_beside.items() if 2 * sum(own) < len(own)}
    rows_with: dict[tuple[int, str], set[int]] = defaultdict(set)
    for number, row in enumerate(rows if apart else ()):
        for side, tokens in enumerate(row.pair):
            for token in tokens:
                rows_with[side, token].add(number)

    def moved(row: LinkedPair, word: int, at: int) -> int:
        source, target = row.pair
        if target[at] not in apart:
            return at
        around = [term.head for term in row.top.walk() if term.kind is Kind.CALL and term.head < at < term.stop]
        said = rows_with[0, source[word]]
        return max(
            around, key=lambda head: len(said & (own := rows_with[1, target[head]])) / len(said | own), default=at
        )

    return [row._replace(links={(word, moved(row, word, at)) for word, at in row.links}) for row in rows]


def _name_calls(row: LinkedPair) -> list[Term]:
    calls = ((term, [one.kind for one in term.walk()]) for term in row.top.walk() if term.kind is Kind.CALL)
    return [call for call, kinds in calls if Kind.TEXT in kinds and kinds.count(Kind.CALL) == 1]


def _strays(row: LinkedPair, statistics: Statistics) -> list[int]:
    """Lists the positions of the stray words: those that have no link here, and usually have one."""
    linked = {word for word, _ in row.links}
    usual = (at for at, word in enumerate(row.pair.source) if statistics.linked_share(0, word) >= USUALLY_LINKED)
    return [at for at in usual if at not in linked]


def fold_doubtful(sentences: Sequence[tuple[LinkedPair, Phrase]], statistics: Statistics, linker: Linker) -> None:
    """Makes each phrase whose edge is in doubt part of the rule around it. The phrases inside it remain.

    An edge is in doubt beside a stray word, and where it parts a token without a link from the word that likely causes
    it: `after $1 → time ( $1 )` in `start > time ( … )`. If nothing explains a rare token, its word may be
    anywhere, so only names remain. A call without a word of its own is no phrase either.
    """
    strays = [set(_strays(row, statistics)) for row, _ in sentences]
    whole = {
        _text(row, phrase)
        for (row, sentence), own in zip(sentences, strays, strict=True)
        for phrase in sentence.walk()
        if own.isdisjoint((phrase.start - 1, phrase.stop))
    }
    tails = Counter(row.pair.source[_last_linked(row) + 1 :] for row, _ in sentences)
    for (row, sentence), own in zip(sentences, strays, strict=True):
        after = _last_linked(row) + 1
        if tails[row.pair.source[after:]] == 1:  # words that end no other row belong to this row's last phrase
            own.add(after)
        _fold(row, sentence, own, whole, statistics, linker)


def _last_linked(row: LinkedPair) -> int:
    return max((word for word, _ in row.links), default=-1)


def _text(row: LinkedPair, phrase: Phrase) -> Pair:
    return Pair(row.pair.source[phrase.start : phrase.stop], row.pair.target[phrase.term.start : phrase.term.stop])


def _fold(
    row: LinkedPair, sentence: Phrase, strays: set[int], whole: set[Pair], statistics: Statistics, linker: Linker
) -> None:
    """`whole` has the phrases that some row has with no stray word beside them."""
    source, target = row.pair
    unlinked = set(row.top.words()) - {token for _, token in row.links}
    unlinked -= {call.head for call in _name_calls(row) if statistics.linked_share(1, target[call.head]) == 0}
    # A token with a link counts too if a stray word likely causes it, as the link may then be wrong.
    likely = ((at, linker.causes(source, target[at])) for at in (row.top.words() if strays else unlinked))
    causes = {at: own for at, words in likely if (own := words if at in unlinked else words & strays)}
    has_unknown = any(statistics.uses(1, target[at]) < RARE for at in unlinked - causes.keys())

    def is_doubtful(phrase: Phrase) -> bool:
        words, tokens = set(range(phrase.start, phrase.stop)), range(phrase.term.start, phrase.term.stop)
        is_single = not phrase.parts and all(part.kind is not Kind.CALL for part in phrase.term.parts)
        inside = (
            at for at in causes if at in tokens and not (is_single and statistics.linked_share(1, target[at]) == 0)
        )
        if any(causes[at].isdisjoint(words) for at in inside):
            return True
        is_beside_stray = not strays.isdisjoint((phrase.start - 1, phrase.stop))
        if is_single:  # what a name implies outside itself is kept by its sort
            return is_beside_stray and _text(row, phrase) not in whole
        return (
            is_beside_stray
            or has_unknown
            or (
                not phrase.label
                and phrase.term.head in unlinked
                and statistics.linked_share(1, target[phrase.term.head]) >= USUALLY_LINKED
                and any(p.term.kind is Kind.CALL for p in phrase.parts)
            )
            or any(own <= words for at, own in causes.items() if at not in tokens)
            or [(part.start, part.stop) for part in phrase.parts] == [(phrase.start, phrase.stop)]
        )

    def kept(phrases: list[Phrase]) -> list[Phrase]:
        found = []
        for phrase in phrases:
            phrase.parts = kept(phrase.parts)
            found += [phrase] if not is_doubtful(phrase) else [] if phrase.again else phrase.parts
        return found

    sentence.parts = kept(sentence.parts)
