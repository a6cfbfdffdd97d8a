"""Learns a notation with a parser from its training rows: their style, schema, values and replies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.trees import CALL, LIST, Tree, from_tokens
from fairseq_compgen.notations import choices, copying, pointing, schema
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.own import digest
from fairseq_compgen.notations.parsed import unlisted
from fairseq_compgen.notations.replies import may_be_reply
from fairseq_compgen.notations.tokenized import Tokenized, unsaid
from fairseq_compgen.values.learning import learn_roles

STYLE_SAMPLE = 100
"""The style is learned from about this many rows."""

Own = TypeVar("Own", bound=Tokenized)


def learned(kind: type[Own], train: Sequence[Pair], guide: Guide) -> Own:
    train = list(dict.fromkeys(train))
    form = kind({name: ways[0] for name, ways in kind.STYLES.items()} | kind.structure(train))
    trees = {pair: form.tree(pair) for pair in progress(train, "parsing")}
    rows = [(pair, form.source(pair.source), tree) for pair, tree in trees.items() if tree]
    parsed = [(source, tree) for _, source, tree in rows]
    form = replace(
        form.in_style_of(rows[:: len(rows) // STYLE_SAMPLE + 1]).with_order(parsed),
        cases=copying.learn_cases(parsed),
        drops_commas=not any(copying.has_digit_groups(tree) for _, tree in parsed),
    )
    form = _with_schema(form, parsed, guide.tools)
    if not form.has_words:
        values = _values(parsed, guide) if guide.reads_values else {}
        form = replace(form, values=values, enums=choices.learn_choices(parsed, guide.tools))
    if kind.has_tool_calls and rows:
        others = [" ".join(pair.target) for pair, tree in trees.items() if not tree]
        form = _with_calls(form, [tree for _, tree in parsed], others)
    return _checked_on(form, train)


def _with_schema(form: Own, rows: Sequence[tuple[Words, Tree]], tools: dict[str, Any]) -> Own:
    tokens = ((source, form.tokens_of(tree, source)) for source, tree in progress(rows, "learning the notation"))
    trees = [(source, tree) for source, target in tokens if (tree := from_tokens(target or ()))]
    checked = [form.checked(tree) for _, tree in trees]
    return replace(
        form,
        roles=schema.learn_schema(checked, tools),
        tools=tools,
        texts=sorted({text for source, tree in trees for text in unsaid(tree, source)}),
        has_slots=form.has_words or schema.are_slots(checked),
    )


def _values(rows: Sequence[tuple[Words, Tree]], guide: Guide) -> dict[str, Any]:
    valued = [(source, pointing.leaves(tree)) for source, tree in rows]
    is_text = {leaf.role: leaf.is_text for _, leaves in valued for leaf in leaves}
    return learn_roles(valued, guide.now, pointing.declared(guide.tools), guide.rows_for(is_text))


def _with_calls(form: Own, trees: Sequence[Tree], others: Sequence[str]) -> Own:
    """Learns how a chat file lists its calls, and its replies. `others` are the targets that do not parse."""
    listed = [tree.kind == LIST for tree in trees if unlisted(tree).kind == CALL]
    firsts = ([one.kind for one in tree.children[:2]] for tree in trees if tree.kind == LIST)
    return replace(
        form,
        replies=list(dict.fromkeys(filter(may_be_reply, others))),
        has_faulty_rows=not all(map(may_be_reply, others)),
        never_empty=schema.never_empty(trees),
        lists_calls=[CALL, CALL] in firsts,
        lists_one_call=2 * sum(listed) > len(listed) if listed else None,
    )


def _checked_on(form: Own, train: Sequence[Pair]) -> Own:
    """Reads every row back from the model's tokens. One that comes back with another meaning is not parsed."""
    decoded = (model := replace(form, for_model=True)).read_back(train)
    respelled = (row for row in train if decoded[row] != row.target and form.well_formed(row))
    changed = (row for row in respelled if not form.same(row, decoded[row]))
    changed = (row for row in changed if not model.is_of_another_day(row, decoded[row]))
    unread = [row for row in changed if not form.same(row, form.with_spaces(Pair(row.source, decoded[row])))]
    checked = replace(form, unread=list(map(digest, unread)))
    return checked.keeping(decoded | replace(checked, for_model=True).read_back(unread))
