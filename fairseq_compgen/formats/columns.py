"""Chooses the columns or keys that hold the pair, and tells a header from a first row of data."""

from __future__ import annotations

import functools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.json_text import parsed

logger = logging.getLogger(__name__)

Names = Sequence[Set[str]]
"""What one column may be called, the surest names first."""

SOURCE_NAMES: Names = (
    {"source", "src", "source text"},
    {"input", "in", "utterance", "question", "command", "sentence", "text", "nl", "prompt", "request", "instruction"},
)
TARGET_NAMES: Names = (
    {"target", "tgt", "trg", "target text"},
    {"output", "out", "program", "actions", "logical form", "lf", "mr", "parse", "semantic parse", "reference"},
    {"completion", "funql", "sql", "sparql", "code", "label", "meaning"},
    {"seqlogical", "parse tree", "tool call", "tool calls", "function call"},
)

ANSWER_NAMES = {"answer", "answers", "response"}
"""These name the target only if no other column does. Beside a query, an answer is what the query returns."""

CHAT_NAMES = {"messages", "conversations", "conversation", "contents", "dialog", "dialogue", "chat"}

CALL_NAMES = {"answers", "tool call", "tool calls", "function call"}

BESIDE_QUERY = {"question", "utterance", "sentence", "nl", "sql", "output", "completion", *CALL_NAMES, *ANSWER_NAMES}
"""Beside one of these, a column named `query` is the other side. Beside `request` or `label`, it could be anything."""

LONE_NAMES = {"query", "utt", "tokens", "words", *CHAT_NAMES}
"""More names of the source, in a file that needs no targets."""

MAX_HEADER_WORDS = 3
ENOUGH_ROWS = 5
"""How many rows are needed to tell that the first is unlike them."""

TAG = re.compile(r"O|[BIESLU]-\S+")

_WORD = re.compile(r"[^\W_]+")
_CODE = re.compile(r"[()\[\]{}=]")
_PHRASE = re.compile(r"[a-zA-Z]\S*\s|\s\S*[a-zA-Z]|[^\0-\x7f]")


@dataclass(frozen=True)
class Layout:
    """The flags that say how a file is laid out, where the file does not show it."""

    source_column: str | None = None
    target_column: str | None = None
    """Each a name, or a number from 1."""
    header: bool | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    """The endings of parallel text files."""

    @property
    def columns(self) -> tuple[str | None, str | None]:
        return self.source_column, self.target_column

    @property
    def names(self) -> tuple[Names, Names]:
        source, target = (
            [{plain(given)}] if given and not given.isdecimal() else usual
            for given, usual in zip(self.columns, (SOURCE_NAMES, (*TARGET_NAMES, ANSWER_NAMES)), strict=True)
        )
        return source, target

    def chooses_among(self, keys: Iterable[str]) -> bool:
        """Whether a flag names one of these keys. A flag that does not is meant for another of the command's files."""
        return any(given and (given.isdecimal() or plain(given) in map(plain, keys)) for given in self.columns)


@functools.lru_cache(1000)
def plain(name: str) -> str:
    """`Logical_Form:` and `logicalForm` are `logical form`."""
    return " ".join(_WORD.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:100]))).casefold()


def named(header: Sequence[str], names: Names) -> list[int]:
    """The columns with the surest of these names that the header has."""
    cells = list(map(plain, header))
    return next(filter(None, ([at for at, cell in enumerate(cells) if cell in tier] for tier in names)), [])


def key_named(keys: Iterable[str], names: Names) -> str | None:
    listed = list(keys)
    return next((listed[at] for at in named(listed, names)), None)


def each_named(header: Sequence[str], wanted: Sequence[Names]) -> list[list[int]]:
    """`named` for several columns. If only one of them is not there, it may be named `query`."""
    found = [named(header, names) for names in wanted]
    if found.count([]) == 1 and any(plain(header[at]) in BESIDE_QUERY for own in found for at in own):
        found[found.index([])] = [at for at in named(header, [{"query"}]) if [at] not in found]
    return found


def has_pair(keys: Iterable[str], layout: Layout) -> bool:
    """Whether these keys name both a source and a target."""
    sides = zip(layout.names, (SOURCE_NAMES, TARGET_NAMES), strict=True)
    return all(each_named(list(keys), [[*given, *usual] for given, usual in sides]))


def choose(
    columns: Mapping[str, list[Any]], layout: Layout, where: str, is_ordered: bool, needs_target: bool
) -> tuple[str, str]:
    """Returns the source's and the target's column, given a sample of each column's cells.

    A flag settles a column. Otherwise its name proposes it, and its cells must fit: a column `source` that says
    `crowd` gives way to `utterance`. Raises CompgenError, naming the flag, where two columns could be meant.
    """
    source, target = (
        _flagged(columns, *flag, where) for flag in zip(("source", "target"), layout.columns, strict=True)
    )
    if source and source == target:
        raise CompgenError(f"{where}: --source-column and --target-column are the same column")
    free = [key for key in columns if key not in (source, target)]
    sources, targets = _proposed(columns, free, bool(source))
    others = [key for key in free if key not in (*sources, *targets)]
    if not needs_target and not sources:
        sources = [key for key in free if plain(key) in LONE_NAMES] or (free if len(free) == 1 else [])
    source = source or _settled("source", columns, sources, others, where)
    if needs_target or not source:
        target = target or _settled("target", columns, targets, others, where)
    left = [key for key in free if key not in (source, target) and (any(columns[key]) or len(columns) == 2)]
    if is_ordered and len(left) > 2:  # a column that always says the same, such as the data set's name, is no side
        left = [key for key in left if not _is_constant(columns[key])]
    if len(left) == (not source) + (not target) and (source or target or is_ordered):
        source, target = source or left[0], target or (left[-1] if left else None)
    if not source or (needs_target and not target):
        shown = (f"{cells[0] if key.isdecimal() else key!r:.50}" for key, cells in columns.items())
        flags = "two by name or number with --source-column and --target-column" if needs_target else "--source-column"
        raise CompgenError(f"{where}: there are {len(columns)} columns ({', '.join(shown):.300}); choose {flags}")
    return source, (target or "") if needs_target else ""


def _is_constant(cells: list[Any]) -> bool:
    return cells.count(cells[0]) == len(cells) >= ENOUGH_ROWS


def _flagged(columns: Iterable[str], side: str, given: str | None, where: str) -> str | None:
    if not given:
        return None
    keys = list(columns)
    number = int(given) if given.isdecimal() else None
    found = named(keys, [{plain(given)}]) if number is None else [at for at in range(len(keys)) if at + 1 == number]
    if len(found) != 1:
        listed = ", ".join(map(repr, keys))
        raise CompgenError(f"{where}: --{side}-column {given} must be one of the columns, which are {listed:.300}")
    return keys[found[0]]


def _proposed(columns: Mapping[str, list[Any]], free: list[str], has_source: bool) -> tuple[list[str], list[str]]:
    """The columns whose names suit the source, and those that suit the target. The surest come first."""

    def called(*tiers: Set[str]) -> list[str]:
        return [key for tier in tiers for key in free if plain(key) in tier]

    sources, targets = called(*SOURCE_NAMES), called(*TARGET_NAMES)
    if not BESIDE_QUERY.isdisjoint(map(plain, columns)):
        has_source = has_source or any(could_be("source", key, columns[key]) for key in sources)
        (targets if has_source or (sources and not targets) else sources).extend(called({"query"}))
    if not any(could_be("target", key, columns[key]) for key in targets):
        targets += called(ANSWER_NAMES)
    return sources, targets


def _settled(
    side: str, columns: Mapping[str, list[Any]], proposed: list[str], others: list[str], where: str
) -> str | None:
    """The one proposed column whose cells fit. If none fits, it is the first, unless another column would fit."""
    fitting = [key for key in proposed if could_be(side, key, columns[key])]
    if proposed and not fitting:
        texts = (key for key in others if side == "target" or isinstance(columns[key][0], str))
        fitting = [proposed[0], *(key for key in texts if could_be(side, key, columns[key]))]
    if rivals := [key for key in fitting[1:] if columns[key] != columns[fitting[0]]]:
        raise CompgenError(
            f"{where}: the {side} could be in {fitting[0]!r} or in {rivals[0]!r}; choose with --{side}-column"
        )
    return next(iter(fitting), None)


def could_be(side: str, key: str, cells: list[Any]) -> bool:
    """Whether the cells look like sentences, or like targets. Ids, categories and one repeated text do not."""
    if plain(key) == "sql":  # Spider has the query's parse tree there
        cells = [cell for cell in cells if isinstance(parsed(cell), str)]
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    if not texts:
        kind = list if side == "source" else dict | list
        return any(cell and isinstance(cell, kind) for cell in cells)
    kinds = len(set(texts))
    if side == "source":
        is_varied = 4 * kinds > len(texts) and (kinds > 1 or len(texts) == 1)
        return is_varied and any(map(_PHRASE.search, texts))
    return any(_PHRASE.search(text) or _CODE.search(text) for text in texts)


def could_be_names(cells: Sequence[str]) -> bool:
    return not any(len(cell.split()) > MAX_HEADER_WORDS or _CODE.search(cell) for cell in cells)


def is_header(first: Sequence[str], below: Sequence[Sequence[str]], where: str) -> bool:
    """Whether a first row with unknown names is a header. Raises if it could be either."""
    verdict = looks_like_header(first, below)
    if verdict is None:
        raise CompgenError(f"{where}: is {first[0]!r}, {first[1]!r} a header? Pass --header or --no-header")
    if verdict:
        logger.warning("warning: %s is read as a header; --no-header makes it a pair", where)
    return verdict


def looks_like_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool | None:
    """Compares the first (source, target) with those below it. Returns None if it could be either."""
    if first[0] == first[1] or not could_be_names(first):
        return False
    has_name = named(first[:1], SOURCE_NAMES) or named(first[1:], TARGET_NAMES)
    if len(below) < ENOUGH_ROWS:
        return bool(has_name and below) and all(_CODE.search(target) for _, target in below)
    styles = Counter((_style(source), _style(target)) for source, target in below)
    uses = [Counter(word for row in below for word in set(_words(row[side]))) for side in (0, 1)]
    is_new = [not any(uses[side][word] for word in _words(first[side])) for side in (0, 1)]
    style = _style(first[0]), _style(first[1])
    is_unlike = all(is_new) and style[0] == style[1] and all(target != style[1] for _, target in styles)
    if is_unlike or all(is_code for _, (is_code, _, _) in styles):
        return True
    if style[0] != style[1] and styles[style]:
        return False
    # New words are a sign of a header only if few other rows have nothing but words of their own.
    lone_rows = sum(all(uses[side][word] == 1 for side in (0, 1) for word in _words(row[side])) for row in below)
    if (all(is_new) and 10 * lone_rows < len(below)) or (any(is_new) and has_name):
        return None
    return False


def look_swapped(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most rows have code in their first cell, and none in their last."""
    return 2 * sum(bool(_CODE.search(row[0])) and not _CODE.search(row[-1]) for row in rows) > len(rows)


def _style(cell: str) -> tuple[bool, bool, bool]:
    return bool(_CODE.search(cell)), cell.isupper(), cell.islower()


def _words(cell: str) -> list[str]:
    return _WORD.findall(cell.casefold())
