"""Writes a value with the tokens that its sentence has for it, so that a model can copy it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Set
from operator import add

from fairseq_compgen.core.copies import stretches
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.text import cut_text, single_spaced, text_of
from fairseq_compgen.core.trees import ATOM, CALL, TEXT, Tree
from fairseq_compgen.notations.schema import arguments, name_of

CASES: dict[str, Callable[[str], str]] = {
    "same": str,
    "capital": lambda text: text.title() if text.islower() else text,  # `oslo` gives Oslo, and `NYC` stays
    "lower": str.lower,
    "title": str.title,
    "upper": str.upper,
}

Cases = dict[str, str]
"""For a role, how it changes the letter case of what it copies. Any that is not listed keeps it."""

SHOUTED, SHOUTED_SHARE = 3, 0.1
"""`title` needs this many values, and this share of all, that no gentler rule explains."""

_DIGIT_GROUPS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")


def plain_number(token: str) -> str:
    return token.replace(",", "") if _DIGIT_GROUPS.fullmatch(token) else token


def has_digit_groups(tree: Tree) -> bool:
    """Whether a target itself has an atom such as `200,000`, whose commas must then stay."""
    return any(node.kind == ATOM and plain_number(node.text) != node.text for node in tree.walk())


def is_shown(case: str, spellings: Set[tuple[str, str]]) -> bool:
    """Whether some (wording, value) pairs are evidence enough for a rule.

    `title` would also spoil `NYC` and `DeKalb`, so one shouted `OSLO` is not enough for it.
    """
    needed = sum(said.title() == value != CASES["capital"](said) for said, value in spellings)
    return case != "title" or needed >= max(SHOUTED, SHOUTED_SHARE * len(spellings))


def learn_cases(rows: Iterable[tuple[Words, Tree]]) -> Cases:
    """Each role gets the rule that explains most of its values, among the rules that change none of them.

    A tie goes to the rule of the role's key in other functions, and then to a rule that the whole file follows.
    """
    spellings: dict[str, set[tuple[str, str]]] = defaultdict(set)
    barred: dict[str, set[str]] = defaultdict(set)
    for source, tree in rows:
        for argument in (one for one in arguments(tree) if one.tree.kind == TEXT):
            text = argument.tree.text
            spoken = list(map(text_of, stretches(text, source)))
            spellings[argument.role].update((said, text) for said in spoken)
            if text in spoken:
                barred[argument.role].update(case for case, to in CASES.items() if text not in map(to, spoken))
    explained = {role: _explained(own) for role, own in spellings.items()}
    by_key: dict[str, Counter[str]] = defaultdict(Counter)
    for role, own in explained.items():
        by_key[role.rpartition(".")[2]] += own
    needed = Counter(case for own in by_key.values() for case in own if own[case] > own["same"])
    everywhere = {case for case, keys in needed.items() if keys > 1}.difference(*barred.values())

    def best(role: str) -> str:
        allowed = (case for case in CASES if case not in barred[role] and is_shown(case, spellings[role]))
        own, of_key = explained[role], by_key[role.rpartition(".")[2]]
        return max(allowed, key=lambda case: (own[case], of_key[case], case in everywhere))

    return {role: case for role in explained if (case := best(role)) != "same"}


def _explained(spellings: Iterable[tuple[str, str]]) -> Counter[str]:
    """Counts the values that each rule gives. `Call me` is no vote for `capital`, which would write `Call Me`."""
    giving = ((case, text) for said, text in spellings for case, to in CASES.items() if to(said) == text)
    return Counter(case for case, text in giving if case != "capital" or text.istitle())


def with_words(tree: Tree, source: Words, cases: Cases, drops_commas: bool) -> Tree:
    """Gives each text its tokens, and a number those of `200,000` if the sentence writes it so."""

    def leaf(node: Tree, role: str) -> Tree:
        if node.kind == ATOM:
            grouped = (token for token in source if token != node.text == plain_number(token))
            return node._replace(words=tuple(grouped)[:1]) if drops_commas and node.text not in source else node
        recased = CASES[cases.get(role, "same")]
        copies = (words for words in stretches(node.text, source) if recased(text_of(words)) == node.text)
        return node._replace(words=next(copies, ()) or cut_text(node.text))

    return each_leaf(tree, leaf)


def with_texts(tree: Tree, source: Words, cases: Cases, drops_commas: bool) -> Tree:
    """The inverse of `with_words`."""

    def leaf(node: Tree, role: str) -> Tree:
        if node.kind == ATOM:
            return node._replace(text=plain_number(node.text)) if drops_commas and node.text in source else node
        is_recased = role in cases and node.words and occurrences(node.words, source)
        return node._replace(text=CASES[cases[role]](node.text)) if is_recased else node

    return each_leaf(tree, leaf)


def single_spaced_copies(tree: Tree, source: Words) -> Tree:
    """The tree for a model, which reads its sentence with single spaces and must find each copied text there."""

    def leaf(node: Tree, _: str) -> Tree:
        is_copy = node.kind == TEXT and node.text == node.text.strip() and stretches(node.text, source)
        return node._replace(words=single_spaced(node.words)) if is_copy else node

    return each_leaf(tree, leaf)


def spaced_as_in(sentence: str, tree: Tree) -> Tree | None:
    """The inverse of `single_spaced_copies`, or None if it changes nothing: `a b` becomes the sentence's `a  b`."""

    def leaf(node: Tree, _: str) -> Tree:
        words = node.text.split(" ") if node.kind == TEXT and node.text.casefold() not in sentence.casefold() else ()
        found = len(words) > 1 and all(words) and re.search(r"(\s+)".join(map(re.escape, words)), sentence, re.I)
        return node._replace(text="".join(map(add, words, (*found.groups(), "")))) if found else node

    spaced = each_leaf(tree, leaf)
    return spaced if [node.text for node in spaced.walk()] != [node.text for node in tree.walk()] else None


def each_leaf(tree: Tree, change: Callable[[Tree, str], Tree], role: str = "") -> Tree:
    """Changes each leaf, given its role."""
    if tree.is_leaf:
        return change(tree, role)
    owner = tree.text if tree.kind == CALL else role
    roles = (f"{owner}.{name_of(child, tree, at)}" for at, child in enumerate(tree.children))
    return tree.holding([each_leaf(child, change, own) for child, own in zip(tree.children, roles, strict=True)])
