import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from languages import beads, pair
from mail import mail

from fairseq_compgen import CompgenError
from fairseq_compgen.data.columns import Layout
from fairseq_compgen.data.readers import read_pairs
from fairseq_compgen.pairs import Pair, as_tsv

CLEAN = "café noir\tBLACK COFFEE\nthé\tTEA\n"


def read(tmp_path, content, name="train.tsv", **layout):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_pairs(tmp_path / name, Layout(**layout))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\t\t\n\n\t\n"),
        CLEAN.replace(" ", "\u00a0 ").rstrip(),
        "Source\tTarget\n" + CLEAN,
        "My drinks\t\n\nutterance\tprogram\n" + CLEAN,
        "OUTPUT\tINPUT\nBLACK COFFEE\tcafé noir\nTEA\tthé\n",
        '"café noir"\t"BLACK COFFEE"\n"thé"\t"TEA"\n',
        "IN: café noir OUT: BLACK COFFEE\nIN: thé OUT: TEA\n",
        "\ufeffin: café noir\tout: BLACK COFFEE\r\n\r\n IN:thé OUT:TEA",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == [pair("café noir → BLACK COFFEE"), pair("thé → TEA")]


def test_gzip(tmp_path):
    assert read(tmp_path, gzip.compress(CLEAN.encode()), "train.tsv.gz") == read(tmp_path, CLEAN)


def test_quotes_are_text_unless_a_spreadsheet_put_them_there(tmp_path):
    assert read(tmp_path, 'name\t"Ada"\n') == read(tmp_path, 'name\t"""Ada"""\n') == [pair('name → "Ada"')]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "alone\n", "train.tsv, line 3: expected 2 tab-separated columns, found 1"),
        ("\n\tB\n", "line 2: the source is empty"),
        ("IN: a OUT: A\nIN: b\n", "line 2: expected 'IN: source OUT: target'"),
        ("IN: a OUT:\n", "line 1: the target is empty"),
        ("\n \n", "there are no pairs"),
        ("source\ttarget\n", "there are no pairs"),
        (CLEAN.encode("cp1252"), "line 1: this is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
        ("a </s>\tA\n", "line 1: the source holds </s>"),
        ("a\t" + "A " * 1001, "line 1: the target has 1001 words and marks, and the limit is 1000"),
        ("a\tf(" + "x," * 600 + "x)", "line 1: the target has 1204 words and marks"),
        ("a\t" + "f(" * 101 + ")" * 101, "line 1: the target nests 101 brackets deep, and the limit is 100"),
        ("a" * 10**6 + "\tA", "line 1: the source has 1000000 characters, and the limit is 20000"),
        ("a\tb\tc\n", "line 1: there are 3 columns .*--source-column and --target-column"),
        ("a,A\nb,B\nc,f(x, y)\n", "line 3: expected 2 comma-separated columns, found 3; .*needs double quotes"),
        ('a,A\nb,"B\nc,C\n', "line 2: .*a quoted cell must end at its closing quote"),
        ("a,b;c\n", "either ',' or ';' could separate the columns"),
        ("a\tA\ninput\toutput\nb\tB\n", "line 2: this looks like a header, and the rows above it like data"),
        ('{"input": "a", "output": "A"}\n{"input": "b"\n{}', "line 2: this is not JSON"),
        ('[{"input": "a", "output": "A"},\n {"input": "b"}]', "line 2, item 2: 'output' is missing"),
        ('{"input": "a", "output": {"f": 1}}', "line 1: 'output' is not text"),
        ('{"x": "a", "y": "A"}', "line 1: the keys are 'x', 'y'; choose two"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(CompgenError, match=message):
        read(tmp_path, content)


CALLS = [pair('say hi, Ann → say("hi", Ann)'), pair("wait → wait(1; 2)")]
RECORDS = [{"id": n, "utterance": " ".join(s), "logicalForm": " ".join(t)} for n, (s, t) in enumerate(CALLS)]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(
        [cell if isinstance(cell, str) else " ".join(cell) for cell in r] for r in rows
    )
    return text.getvalue()


@pytest.mark.parametrize("separator", ",;|\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("above", [[], [["Input", "Output"]], [["Calls, 2nd try", ""], [], ["question", "program"]]])
def test_a_spreadsheets_file(tmp_path, separator, quoting, above):
    assert read(tmp_path, "\ufeff" + saved(above + CALLS, delimiter=separator, quoting=quoting), "a.csv") == CALLS


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, RECORDS)),
        "\r\n\r\n".join(json.dumps(dict(reversed(record.items()))) for record in RECORDS),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"version": 1, "data": RECORDS}),
        json.dumps([["source", "target"], *(list(map(" ".join, row)) for row in CALLS)]),
        "\n".join(json.dumps(row._asdict()) for row in CALLS),
        "\n".join(json.dumps({"translation": record}) for record in RECORDS),
    ],
    ids=lambda value: repr(value)[:30],
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
def test_json(tmp_path, content, name):
    assert read(tmp_path, content, name) == CALLS


def test_parallel_text(tmp_path):
    sources, targets = ("\n\n".join(" ".join(row[side]) for row in CALLS) for side in (0, 1))
    for name, text in {"a.src": sources, "a.tgt.gz": targets, "a.en": sources, "a.lf": targets + "\n\n"}.items():
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if "gz" in name else text.encode())
    assert read_pairs(tmp_path / "a") == read_pairs(tmp_path / "a.src") == read_pairs(tmp_path / "a.tgt.gz") == CALLS
    languages = Layout(source_lang="en", target_lang="lf")
    assert read_pairs(tmp_path / "a.en", languages) == CALLS
    (tmp_path / "a.lf").write_text("one()")
    with pytest.raises(CompgenError, match=r"a\.en has 3 lines and .*a\.lf has 1"):
        read_pairs(tmp_path / "a", languages)


def test_a_header_picks_its_columns_among_others(tmp_path):
    text = "id\tProgram\tQuestion\tnote\n1\tR\tred\n2\tB B\ttwo blue\tchecked\n"
    assert read(tmp_path, text) == [pair("red → R"), pair("two blue → B B")]
    assert read(tmp_path, text * 2) == read(tmp_path, text) * 2


def test_flags_choose_columns_where_names_do_not(tmp_path):
    rows = "1,rot,R\n2,blau,B\n"
    wanted = [pair("rot → R"), pair("blau → B")]
    assert read(tmp_path, "Nr,Satz,Form\n" + rows, source_column="satz", target_column="FORM") == wanted
    assert read(tmp_path, rows, source_column="2", target_column="3") == wanted
    assert read(tmp_path, "Nr,Satz,Form\n" + rows, source_column="2", target_column="3", header=True) == wanted
    assert read(tmp_path, '{"de": "rot", "f": "R"}', source_column="de") == wanted[:1]
    with pytest.raises(CompgenError, match="--source-column Frage must be one of the columns, which are 'Nr', 'Satz'"):
        read(tmp_path, "Nr,Satz,Form\n" + rows, source_column="Frage")


@pytest.mark.parametrize("rows", [mail(30), beads()])
@pytest.mark.parametrize("header", ["Frage\tProgramm\n", "english\tmy notation\n", "Title\n\nsatz\tform\n"])
def test_a_header_with_unknown_names_is_never_a_pair(tmp_path, rows, header):
    assert read(tmp_path, header + as_tsv(rows)) == rows


def test_a_first_row_that_could_be_a_header_is_asked_about(tmp_path):
    rows = [pair(f"{a} {b} → {b} {a}") for a in "abcd" for b in "abcd"]
    text = "frage\tform\n" + as_tsv(rows)
    with pytest.raises(CompgenError, match="line 1: is 'frage', 'form' a header"):
        read(tmp_path, text)
    assert read(tmp_path, text, header=True) == rows
    assert read(tmp_path, text, header=False) == [pair("frage → form"), *rows]


def test_a_word_that_only_the_first_row_defines_is_no_header(tmp_path):
    rows = [pair("ko → WHITE"), *beads()]
    assert read(tmp_path, as_tsv(rows)) == rows


@given(st.text(st.sampled_from('ab ,;\t\n"[]{}:1('), max_size=30), st.sampled_from(["a.csv", "a.json", "a"]))
def test_any_text_gives_pairs_or_a_message(tmp_path_factory, text, name):
    try:
        assert all(isinstance(row, Pair) and all(row) for row in read(tmp_path_factory.getbasetemp(), text, name))
    except CompgenError as error:
        assert name in str(error)


def test_columns_that_look_swapped_are_named(tmp_path, caplog):
    (file := tmp_path / "pairs.csv").write_text("f(a),one thing\ng(b),another thing\n")
    assert read_pairs(file)[0].source == ("f(a)",)
    assert "--source-column 2 --target-column 1 swaps them" in caplog.text
    caplog.clear()
    assert read_pairs(file, Layout(source_column="2"))[0].target == ("f(a)",)
    assert not caplog.text


def test_columns_that_are_named_the_wrong_way_round_get_the_warning_too(tmp_path, caplog):
    (tmp_path / "pairs.csv").write_text("Satz;Programm\nruf Ada;rufen(Ada)\nruf Ivo;rufen(Ivo)\n")
    read_pairs(tmp_path / "pairs.csv", Layout("Programm", "Satz"))
    assert "--source-column 1 --target-column 2 swaps them" in caplog.text


def test_a_short_row_does_not_put_the_header_in_doubt(tmp_path):
    rows = [f"ruf Nummer {n};rufen({n})" for n in range(20)]
    (tmp_path / "pairs.csv").write_text("\n".join(["Satz;Programm", *rows, "ruf an"]))
    with pytest.raises(CompgenError, match="line 22: expected 2"):
        read_pairs(tmp_path / "pairs.csv")
