"""SQL is a notation, and also the form that its derivations and models have."""

from __future__ import annotations

import contextlib
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, TypeVar

from fairseq_compgen.core.copies import is_part_of_name
from fairseq_compgen.core.pairs import Pair, Words, as_written, words_of
from fairseq_compgen.core.terms import Term, parse_terms
from fairseq_compgen.core.text import cut, join, reads_as, single_spaced, spaced_as
from fairseq_compgen.core.trees import TEXT, Tree
from fairseq_compgen.notations.calls import VALUE
from fairseq_compgen.notations.copying import spaced_as_in
from fairseq_compgen.notations.forms import Form, Forms
from fairseq_compgen.notations.grammar import Grammar, OrUnparsed
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.own import OwnForm
from fairseq_compgen.notations.sql import faults, pointing
from fairseq_compgen.notations.sql.aliases import Part, Reader
from fairseq_compgen.notations.sql.grammar import SqlGrammar
from fairseq_compgen.notations.sql.items import CACHED, IllFormedError, Shape, is_literal, words_in
from fairseq_compgen.notations.sql.lexemes import Lexed, lex, without_stale_comments
from fairseq_compgen.notations.sql.literals import Literal, Query, folded, mentions, roles
from fairseq_compgen.notations.sql.merges import Merger, learn_merges
from fairseq_compgen.notations.sql.same import are_same
from fairseq_compgen.notations.sql.schema import Schema
from fairseq_compgen.notations.sql.shorthand import EXTREMES, expanded, shortened, with_tables
from fairseq_compgen.notations.sql.style import Style
from fairseq_compgen.notations.sql.usage import Usage, learn_style
from fairseq_compgen.notations.sql.writing import Origin, Template
from fairseq_compgen.values.chart import places
from fairseq_compgen.values.formats import Format
from fairseq_compgen.values.learning import learn_roles
from fairseq_compgen.values.mention import NUMBER
from fairseq_compgen.values.roles import Leaf, Role

UNPARSED = "UNPARSED"
"""Starts the tokens of a target that does not parse. The rest of them are its text."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class Sql(OwnForm):
    name: ClassVar[str] = "sql"
    title: ClassVar[str] = "sql"
    nested: ClassVar[bool] = True
    stored_style: dict[str, Any] = field(default_factory=dict)
    stored_schema: dict[str, Any] = field(default_factory=dict)
    """The fields of a `Style` and of a `Schema`."""
    merges: list[list[str]] = field(default_factory=list)
    """Only a model's form has any."""
    examples: dict[str, str] = field(default_factory=dict)
    """For each shape that training does not write in the file's usual style, a query that shows how it does."""
    for_model: bool = False

    @classmethod
    def learn(cls, train: Sequence[Pair], guide: Guide = Guide()) -> Sql:  # noqa: B008
        """The schema is learned twice, because it takes one to tell which table a bare column of a join is from."""
        train = list(dict.fromkeys(train))
        sql = cls(asdict(learn_style(train, guide)))
        for _ in range(2):
            rows = [(cut(source), query) for source, target in train if (query := sql.read(target))]
            sql = cls(sql.stored_style, asdict(Schema.learn(rows, guide)))
        by_database: dict[str, set[str]] = defaultdict(set)
        for pair in train:
            if pair in guide.databases and (query := sql.read(pair.target)):
                by_database[guide.databases[pair]] |= query.names
        if len(by_database) > 1:
            sql = cls(sql.stored_style, sql.stored_schema | {"databases": list(map(sorted, by_database.values()))})
        valued = [(source, pointing.leaves(query)) for source, query in rows]
        valued = [(source, [one for one in own if one.role]) for source, own in valued]
        is_text = {leaf.role: leaf.is_text for _, own in valued for leaf in own}
        declared = {name: Role([Format(NUMBER)], False) for name in (*sql.schema.numeric, "LIMIT", "COUNT")}
        values = learn_roles(valued, guide.now, declared, guide.rows_for(is_text)) if guide.reads_values else {}
        return replace(sql, values=values, examples=sql._unusual([" ".join(target) for _, target in train]))

    def _unusual(self, texts: Sequence[str]) -> dict[str, str]:
        """Takes the commonest layout of each shape. A comment that only one row has is about that row alone."""
        layouts: dict[str, dict[Shape, list[str]]] = defaultdict(lambda: defaultdict(list))
        for text in texts:
            if (query := self.read((text,))) and (lexed := self._lexed(text)):
                layouts[_outline(query.shape)][lexed.layout].append(text)
        examples = {}
        for outline, own in layouts.items():
            text, *others = max(own.values(), key=len)
            query, lexed = self.read((text,)), self._lexed(text)
            assert query and lexed
            if (others or not "".join(lexed.gaps).strip()) and self._written(query.shape, lexed.values) != text:
                examples[outline] = text
        return examples

    @functools.cached_property
    def style(self) -> Style:
        return Style(**self.stored_style)

    @functools.cached_property
    def schema(self) -> Schema:
        return Schema(**self.stored_schema)

    def forms(self, train: Sequence[Pair]) -> Forms:
        train = list(dict.fromkeys(train))
        trees, model = replace(self, merges=[], for_model=False), replace(self, merges=[], for_model=True)
        queries = [model._pointed(query, cut(source)) for source, target in train if (query := self.read(target))]
        return Forms(trees, replace(model.keeping(model.read_back(train)), merges=learn_merges(queries)))

    def converted(self, pair: Pair, old: Form) -> Pair | None:
        if not isinstance(old, Sql):
            return super().converted(pair, old)
        if not (self.merges or old.merges or self.values) and single_spaced(pair.source) == pair.source:
            return pair
        query = old.query(pair.target, pair.source)
        return self._tokens(pair.source, query) if query else Pair(self._source(pair.source), pair.target)

    @property
    def symbols(self) -> Words:
        return ("(", ")", *EXTREMES, *self._merger.symbols)

    def source(self, words: Words) -> Words:
        return self._source(cut(words))

    def _source(self, tokens: Words) -> Words:
        return single_spaced(tokens) if self.for_model else tokens

    def sentence(self, tokens: Words) -> Words:
        return join(tokens)

    def read(self, target: Words) -> Query | None:
        """Returns the query of a target as the file has it."""
        lexed = self._lexed(" ".join(target))
        if not (lexed and (shape := self._cached(Sql._shape, lexed.lexemes))):
            return None
        return Query(shape, tuple([Literal.of(text, f'"{at}' in shape) for at, text in enumerate(lexed.values)]))

    def query(self, tokens: Words, source: Words = ()) -> Query | None:
        """Returns the query of some tokens. A model's need their `source`, from which values are read."""
        try:
            query = Query.of(self._merger.split(tokens))
            query = pointing.resolved(query, source, self.read_roles) if self.for_model and self.values else query
        except IllFormedError:
            return None
        return query if self._cached(Sql._template, query.shape, "") else None

    def encode(self, pair: Pair) -> Pair:
        source, query = cut(pair.source), self.read(pair.target)
        if query is None:
            return Pair(self._source(source), (UNPARSED, *cut(pair.target)))
        said = [self._as_said(*both, source) for both in zip(query.literals, roles(query.shape), strict=True)]
        return self._tokens(source, query._replace(literals=tuple(said)) if len(set(said)) == len(said) else query)

    def _as_said(self, literal: Literal, role: str, source: Words) -> Literal:
        """Gives a literal the sentence's capitals and digit groups if decoding undoes them, so it can be copied."""
        if literal.opening and self.schema.type_of(role) not in self.schema.cases:
            return literal
        for start in mentions(literal.value, source):
            said = literal._replace(value=cut(join(source[start : start + len(literal.value)])))
            if self.schema.cased(said.core, role) == literal.core:
                return said
        return literal

    def _tokens(self, source: Words, query: Query) -> Pair:
        """A model reads its sentence with single spaces, and must find each copied value there."""
        if (plain := self._source(source)) != source:
            copies = (
                one._replace(value=single_spaced(one.value)) if mentions(one.value, source) else one
                for one in query.literals
            )
            query = query._replace(literals=tuple(copies))
        return Pair(plain, self._merger.merge(self._pointed(query, plain)))

    def _pointed(self, query: Query, source: Words) -> Query:
        return pointing.pointed(query, source, self.read_roles) if self.for_model and self.values else query

    def leaves(self, tokens: Pair) -> list[Leaf]:
        query = self.query(tokens.target, tokens.source)
        return pointing.leaves(query) if query else []

    def decode(self, pair: Pair) -> Pair | None:
        if pair.target[:1] == (UNPARSED,):
            return Pair(join(pair.source), join(pair.target[1:]))
        if not (query := self.query(pair.target, pair.source)):
            return None
        values, example = self._values(query), self.examples and self.examples.get(_outline(query.shape))
        text = (example and self._spliced(query.shape, values, example)) or self._written(query.shape, values)
        return Pair(join(pair.source), as_written(text))

    def rewritten(self, made: Pair, origin: Pair) -> Pair | None:
        """Returns None in the rare case that the origin's text would make the query mean something else."""
        if not ((query := self.query(made.target)) and self.read(origin.target)):
            return self.decode(made)
        gone = set(folded(cut(origin.source))).difference(folded(made.source))
        text = self._spliced(query.shape, self._values(query), " ".join(origin.target), gone)
        return Pair(join(spaced_as(cut(origin.source), made)), as_written(text)) if text else None

    def spelled_out(self, part: Words) -> Words:
        """Gives each SELECT its FROM, and writes `GROUP_BY` as two words."""
        with contextlib.suppress(IllFormedError):
            query = Query.of(part)
            part = query._replace(shape=with_tables(query.shape)).tokens()
        return tuple([word for token in part for word in words_in(token)])

    def with_spaces(self, prediction: Pair) -> Words:
        sentence, text = " ".join(prediction.source), " ".join(prediction.target)
        if words_of(sentence) == prediction.source or not (query := self.read(prediction.target)):
            return prediction.target
        leaves = (Tree(TEXT, one.core) for one in query.literals)
        texts = ((spaced_as_in(sentence, leaf) or leaf).text for leaf in leaves)
        values = list(map(Literal.around, query.literals, texts))
        return as_written(self._spliced(query.shape, values, text) or text)

    def _values(self, query: Query) -> list[str]:
        return [
            literal.around(self.schema.cased(literal.core, role)) if literal.opening else literal.core
            for literal, role in zip(query.literals, roles(query.shape), strict=True)
        ]

    def _written(self, shape: Shape, values: Sequence[str], origin: str = "") -> str:
        template = self._cached(Sql._template, shape, origin)
        return template.filled(values, roles(shape)) if template else ""

    def _spliced(self, shape: Shape, values: Sequence[str], origin: str, gone: Iterable[str] = ()) -> str:
        """Writes a query into the origin's text, and reads it back. Returns "" if it is then another query.

        `gone` has the words that the origin's sentence has lost.
        """
        lexed = self._lexed(text := self._written(shape, values, origin))
        found = lexed and self._cached(Sql._shape, lexed.lexemes)
        if not (lexed and found and _filled(found, lexed.values) == _filled(shape, values)):
            return ""
        old = "".join(lexed.gaps).strip() and self._lexed(origin)
        return without_stale_comments(lexed, old, gone) if old else text

    def admits(self, made: Pair) -> bool:
        query = self.query(made.target)
        is_sound = query and self._cached(Sql._faults, query.shape) == 0
        return bool(query and is_sound and not faults.of_literals(query, made.source, self.schema, self.read_roles))

    def reads_back(self, made: Pair, official: Pair) -> bool:
        return reads_as(cut(official.source), made.source)

    def grammar(self, any_text: bool = False) -> Grammar:
        return OrUnparsed(SqlGrammar(self._merger), UNPARSED)

    def penalty(self, official: Pair) -> float:
        source, query = cut(official.source), self.read(official.target)
        if query is None:
            return math.inf
        of_values = faults.of_literals(query, source, self.schema, self.read_roles)
        return of_values + faults.of_copying(query, source, self.schema) + (self._cached(Sql._faults, query.shape) or 0)

    def accepts(self, written: Pair) -> bool:
        return self.decode(written) is not None and not self._unsaid(self.leaves(written), written.source)

    def faults(self, official: Pair) -> list[str]:
        if (query := self.read(official.target)) is None:
            return [] if self.well_formed(official) else ["it does not parse as sql"]
        leaves = pointing.leaves(query)
        counts = (one for one in leaves if one.role in ("LIMIT", "OFFSET"))
        odd = [f"{one.role} {one.text} is no count" for one in counts if not one.text.isdecimal()]
        return odd + self._unsaid(leaves, self.source(official.source))

    def _unsaid(self, leaves: Sequence[Leaf], source: Words) -> list[str]:
        """A pattern has no role, and may end anywhere: `'O%'`."""
        new = [one for one in leaves if one.is_text and one.text not in self.schema.constants.get(one.role, ())]
        parts = [one.text for one in new if one.role and is_part_of_name(one.text, source)]
        unsafe = [one.text for one in new if self.style.is_unsafe(one.text)]
        faults = self.unsupported(leaves, source) + [f"{text} is only a part of a name" for text in parts]
        return faults + [f"the backslash in {text} could end its string" for text in unsafe]

    def used(self, official: Pair) -> set[int]:
        query, source = self.read(official.target), self.source(official.source)
        leaves = pointing.leaves(query) if query else ()
        return places(one for leaf in leaves for one in self.read_roles.pointers(leaf, source)) | super().used(official)

    def well_formed(self, pair: Pair) -> bool:
        return self._lexed(" ".join(pair.target)) is not None

    def parse(self, tokens: Words) -> Term | None:
        """Returns the tree of the brackets and strings."""
        plain = ['"' if token.strip("%·") == '"' else token for token in self._merger.split(tokens)]
        return None if tokens[:1] == (UNPARSED,) else parse_terms(plain, s_expressions=False)

    def template(self, pair: Pair) -> Words:
        query = self.read(pair.target)
        return tuple([VALUE if is_literal(item) else item for item in query.shape]) if query else pair.target

    def same(self, reference: Pair, prediction: Words) -> bool:
        one, other = self._lexed(" ".join(reference.target)), self._lexed(" ".join(prediction))
        return reference.target == prediction or bool(one and other and are_same(one, other, self.schema.types))

    def _lexed(self, text: str) -> Lexed | None:
        return lex(text, self.style.names)

    @functools.cached_property
    def _merger(self) -> Merger:
        return Merger(self.merges)

    @functools.cached_property
    def _cache(self) -> dict[tuple[Any, ...], Any]:
        return {}

    def _cached(self, work: Callable[..., Result], *arguments: Shape | str) -> Result | None:
        """Returns None if the query is ill-formed."""
        key = (work.__name__, *arguments)
        with contextlib.suppress(KeyError):
            return self._cache[key]
        if len(self._cache) > CACHED:
            self._cache.clear()
        result = None
        with contextlib.suppress(IllFormedError):
            result = work(self, *arguments)
        self._cache[key] = result
        return result

    def _parts(self, lexemes: Shape) -> list[Part]:
        return Reader(lexemes, self.schema.types, self.style.is_numbered).parts()

    def _shape(self, lexemes: Shape) -> Shape:
        """Raises for the rare query that its items would not give back."""
        long = tuple([part.item for part in self._parts(lexemes)])
        shape = shortened(long)
        if not self._cached(Sql._template, shape, "") or expanded(shape) != long:
            raise IllFormedError
        return shape

    def _template(self, shape: Shape, origin: str) -> Template:
        if not (lexed := origin and self._lexed(origin)):
            return Template(expanded(shape), self.style, self.schema.types)
        parts = self._cached(Sql._parts, lexed.lexemes) or []
        style = self.style.like(Usage().add(lexed, parts).style())
        return Template(expanded(shape), style, self.schema.types, Origin(lexed, parts))

    def _faults(self, shape: Shape) -> float:
        return faults.of_shape(shape, self.schema)


def _outline(shape: Shape) -> str:
    return " ".join([item[0] if is_literal(item) else item for item in shape])


def _filled(shape: Shape, values: Sequence[str]) -> list[str]:
    return [item[0] + values[int(item[1:])] if is_literal(item) else item for item in expanded(shape)]
