"""Reads and writes CoNLL: a line for each word and its tag, and an empty line after each sentence."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from fairseq_compgen.core.pairs import words_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.columns import TAG, Layout, plain
from fairseq_compgen.formats.corpus import Corpus, File, Writer
from fairseq_compgen.formats.tagged import intent_and_tags, one_word, tagged_texts

logger = logging.getLogger(__name__)

ENDINGS = {".conll", ".bio", ".iob", ".iob2"}
SAMPLE = 5000

NOTE = re.compile(r"(#[ \t]*([\w.-]+)[ \t]*[=:][ \t]*)(.*)")
"""A comment that names a fact about its sentence, such as `# intent = PlayMusic`."""

_WORD_NAMES = {"word", "words", "token", "tokens", "form", "text"}
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_SPACES = re.compile("[ \t]+")


class Columns(NamedTuple):
    word: int
    tag: int
    width: int
    has_tabs: bool
    is_bio: bool

    def cells(self, line: str) -> list[str]:
        return _cells(line, self.has_tabs)


TWO_COLUMNS = Columns(0, 1, 2, has_tabs=False, is_bio=False)


@dataclass
class Block:
    """The lines of one sentence."""

    line: int
    notes: list[re.Match[str]] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)

    @property
    def intent(self) -> str | None:
        return next((note[3] for note in self.notes if note[2].lower() == "intent"), None)


def read_conll(file: File) -> Corpus | None:
    columns = _columns(file.path, file.lines, file.layout)
    if columns is None:
        return None
    header = _header(file.lines, columns, file.layout)
    found = list(_sentences(file.path, file.lines, columns, header))
    without = [sentence.line for sentence in found if not sentence.intent]
    if 0 < len(without) < len(found):
        logger.warning(
            "warning: %s, line %d: this sentence has no intent, though others do. An empty line ends a sentence",
            *(file.path, without[0]),
        )
    texts = []
    for sentence in found:
        words, tags = ([row[at] for row in sentence.rows] for at in (columns.word, columns.tag))
        texts.append(tagged_texts(sentence.intent, words, tags, f"{file.path}, line {sentence.line}"))
    return Corpus(texts, lambda: _writer(file, columns, header, found), endings={file.ending, *ENDINGS})


def _columns(path: Path, lines: list[str], layout: Layout) -> Columns | None:
    """Returns where the words and tags are, or None if the file is not CoNLL."""
    sample = [_unquoted(line) for line in lines[:SAMPLE]]
    body = [line for line in sample if line and not line.startswith(("#", "-DOCSTART-"))]
    is_sure = bool(ENDINGS & {suffix.lower() for suffix in path.suffixes[-2:]}) or any(
        line.startswith("-DOCSTART-") or ((note := NOTE.match(line)) and note[2].lower() == "intent") for line in sample
    )
    body = body or [line for line in sample if line and not NOTE.match(line)]
    has_tabs = 2 * sum("\t" in line for line in body) > len(body)
    rows = [_cells(line, has_tabs) for line in body]
    width = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    usual = [row for row in rows if len(row) == width]
    if not 2 <= width <= 30:
        return TWO_COLUMNS if is_sure else None
    columns = list(zip(*usual, strict=True))
    has_gaps = "\n\n" in "\n".join(sample).strip() or any(map(NOTE.match, sample))
    bio = [at for at, column in enumerate(columns) if _are_tags(column, len(rows), is_sure or has_gaps)]
    # `PER` and `O`, without prefixes
    bare = [at for at, column in enumerate(columns) if has_gaps and 2 * column.count("O") > len(rows)]
    tag = (bio or bare or [width - 1])[-1]
    word = next((at for at in range(width) if at != tag and not _is_counter(columns[at], width)), int(tag == 0))
    one_word_each = 5 * sum(" " in row[word] or " " in row[tag] for row in usual) <= len(usual)
    if not (is_sure or ((bio or bare) and one_word_each and (has_gaps or has_tabs or width == 2))):
        return None
    if not one_word_each and not bio:
        return None  # a table of pairs, whatever its name
    word, tag = (
        _chosen(given, found, usual[0], f"{path}: --{side}-column")
        for side, given, found in zip(("source", "target"), layout.columns, (word, tag), strict=True)
    )
    return Columns(word, tag, width, has_tabs, tag in bio)


def _are_tags(column: tuple[str, ...], rows: int, may_all_be_outside: bool) -> bool:
    tags = list(filter(TAG.fullmatch, column))
    return 3 * len(tags) >= 2 * rows and (may_all_be_outside or set(tags) != {"O"})


def _is_counter(column: tuple[str, ...], width: int) -> bool:
    """Whether this numbers the words or the sentences, or is blank."""
    return width > 2 and all(re.fullmatch(r"\d+(?:[.-]\d+)?|_", cell) for cell in column[len(column) > 1 :])


def _chosen(given: str | None, found: int, header: list[str], flag: str) -> int:
    """Returns the column that a flag gives. A name that the file lacks is meant for another of the command's files."""
    names = list(map(plain, header))
    if given and given.isdecimal():
        if not 1 <= int(given) <= len(header):
            raise CompgenError(f"{flag} {given} must be one of the {len(header)} columns")
        return int(given) - 1
    return names.index(plain(given)) if given and plain(given) in names else found


def _unquoted(line: str) -> str:
    """Quotes are text, unless a spreadsheet put them around every cell, or around a doubled quote."""
    line = line.strip()
    if '"' not in line:
        return line
    cells = [(cell, _QUOTED.fullmatch(cell)) for cell in line.split("\t")]
    is_all = all(quoted for _, quoted in cells)
    return "\t".join(
        quoted[1].replace('""', '"') if quoted and (is_all or '""' in quoted[1]) else cell for cell, quoted in cells
    ).strip()


def _cells(line: str, has_tabs: bool) -> list[str]:
    if has_tabs and "\t" in line.strip():
        return [cell.strip(" ") for cell in line.strip(" \t").split("\t")]
    return _SPACES.split(line.strip(" \t"))


def _sentences(path: Path, lines: list[str], columns: Columns, header: list[str] | None) -> Iterator[Block]:
    sentence = None
    for number, raw in enumerate([*lines, ""], 1):
        line = _unquoted(raw)
        cells = columns.cells(line)
        is_word = len(cells) == columns.width and (not columns.is_bio or TAG.fullmatch(cells[columns.tag]))
        if line.startswith("#") and "\t" not in line:  # `# O` is a word, and `# my note` is not
            is_word = is_word and columns.is_bio and (columns.width == 2 or not columns.has_tabs)
        note = None if is_word else NOTE.fullmatch(line)
        ends = not line or line.startswith("-DOCSTART-") or cells == header
        if sentence and (ends or (note and sentence.rows and note[2].lower() == "intent" and sentence.intent)):
            if sentence.rows:
                yield sentence
            # An empty line may stand between a sentence and its comments.
            sentence = None if sentence.rows else sentence
        if ends or (line.startswith("#") and not (is_word or note or "\t" in line)):
            continue
        sentence = sentence or Block(number)
        if note:
            sentence.notes.append(note)
        elif len(cells) != columns.width:
            raise CompgenError(
                f"{path}, line {number}: expected {columns.width} columns with a word and its tag, found {len(cells)};"
                " tabs or spaces separate them"
            )
        elif not is_word:
            raise CompgenError(
                f"{path}, line {number}: expected a tag such as O or B-city, not {cells[columns.tag]!r:.50}"
            )
        else:
            sentence.rows.append(cells)


def _header(lines: list[str], columns: Columns, layout: Layout) -> list[str] | None:
    first = next((columns.cells(_unquoted(line)) for line in islice(lines, SAMPLE) if line.strip()), [])
    if layout.header is False or len(first) != columns.width or TAG.fullmatch(first[columns.tag]):
        return None
    return first if layout.header or plain(first[columns.word]) in _WORD_NAMES else None


def _writer(file: File, columns: Columns, header: list[str] | None, known: list[Block]) -> Writer:
    separator = "\t" if columns.has_tabs else " "
    intents = {one_word(one.intent): one.intent for one in known if one.intent}
    others = [_other_column(known, at) for at in range(columns.width)]
    model = next((one for one in known if one.intent), known[0])
    text = "".join(row[columns.word] for row in model.rows)
    # Only the comments with the intent and with the sentence are written. Any other is about its own sentence.
    notes = [note for note in model.notes if note[2].lower() == "intent" or re.sub(r"\s", "", note[3]) == text]

    def entry(source: str, target: str) -> str | None:
        words, tagged = words_of(source), intent_and_tags(source, target)
        if tagged is None or any(word.startswith("-DOCSTART-") for word in words):
            return None
        intent, tags = intents.get(tagged[0] or "", tagged[0]), tagged[1]
        if (columns.is_bio and not all(map(TAG.fullmatch, tags))) or (intent and not intents):
            return None
        said = [(note[1], intent if note[2].lower() == "intent" else " ".join(words)) for note in notes]
        written = [f"{start}{value}" for start, value in said if value]
        for number, (word, tag) in enumerate(zip(words, tags, strict=True)):
            cells = [other(number, intent) for other in others]
            cells[columns.word], cells[columns.tag] = word, tag
            written.append(separator.join(cells))
        return "\n".join([*written, ""])

    above = [separator.join(header)] if header else []
    return Writer(entry, file.saver(lambda entries: chain(above, entries), line_ends=2))


def _other_column(known: list[Block], at: int) -> Callable[[int, str | None], str]:
    """Returns a function from a word's place and the intent to its cell. `_` is CoNLL's mark for an unknown one."""
    for first in (0, 1):
        if all(row[at] == str(number) for one in known for number, row in enumerate(one.rows, first)):
            return lambda number, _: str(number + first)
    if all(row[at] == one.intent for one in known for row in one.rows):
        return lambda _, intent: intent or "_"
    cells = {row[at] for one in known for row in one.rows}
    constant = cells.pop() if len(cells) == 1 else "_"
    return lambda _number, _intent: constant
