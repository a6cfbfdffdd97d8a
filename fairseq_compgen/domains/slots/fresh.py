"""Adds to the classes values that training lacks, for the roles whose values are read from the sentence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fairseq_compgen.core.text import cut_text
from fairseq_compgen.core.trees import from_tokens
from fairseq_compgen.domains.slots.derivations import VALUE, role_of
from fairseq_compgen.notations import pointing
from fairseq_compgen.notations.schema import arguments
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole
from fairseq_compgen.values.fresh import READ, Said, Site, for_each_style

Styles = dict[tuple[object, ...], list[tuple[Hole, Site]]]
"""The holes whose values are read, grouped by the words that they take."""


def styles_of(derivations: Sequence[Node], notation: Typed) -> Styles:
    styles: Styles = defaultdict(list)
    for tree in dict.fromkeys(derivations) if notation.values else ():
        top = from_tokens(tree.target) if tree.children else None
        read = [one for one in (arguments(top) if top else ()) if one.tree.is_leaf and one.role in notation.read_roles]
        for number, (role, child) in enumerate(zip(tree.rule.roles, tree.children, strict=False) if read else ()):
            for argument in (one for one in read if role_of(one) == role):
                leaf = pointing.leaf_of(argument.tree, argument.role)
                sites = (Site(leaf, tree.source, one) for one in notation.read_roles.pointers(leaf, tree.source))
                for site in (one for one in sites if one.words == child.source and not child.children):
                    styles[site.style].append(((tree.rule, number), site))
    return styles


def with_new_values(classes: SlotClasses, derivations: Sequence[Node], notation: Typed) -> SlotClasses:
    styles = styles_of(derivations, notation)
    new = for_each_style([[site for _, site in own] for own in styles.values()], notation.read_roles)
    return with_said(classes, zip(styles.values(), new, strict=True))


def with_said(classes: SlotClasses, offers: Iterable[tuple[list[tuple[Hole, Site]], list[Said]]]) -> SlotClasses:
    """Makes a class of each list of wordings, and lets its holes take it."""
    of_rule, takes = dict(classes.of_rule), dict(classes.takes)
    for number, (sites, found) in enumerate(offers, max(of_rule.values(), default=0) + 1):
        is_text = sites[0][1].leaf.is_text
        for words, text in found:
            target = ('"', *cut_text(text), '"') if is_text else (text,)
            of_rule.setdefault(Rule(words, target, f"{READ} {number}", types=(VALUE,)), number)
        takes.update({hole: takes[hole] | {number} for hole, _ in sites if found})
    return SlotClasses(of_rule, takes, classes.name)
