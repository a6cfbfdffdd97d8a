import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from languages import pair

from fairseq_compgen import CompgenError
from fairseq_compgen.corpus.files import new_folder, read_versioned, write_versioned
from fairseq_compgen.corpus.holdout import hold_out
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.readers import read_pairs

CLEAN = "café noir\tBLACK COFFEE\nthé\tTEA\n"


def read(tmp_path, content, name="train.tsv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_pairs(tmp_path / name)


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
        ("a\tb\tc\n", "line 1: expected 2 tab-separated columns, found 3"),
        ("a;b\n", "line 1: .*if ';' separates the columns, save the file with tabs"),
        ("\n\tB\n", "line 2: the source is empty"),
        ("IN: a OUT: A\nIN: b\n", "line 2: expected 'IN: source OUT: target'"),
        ("IN: a OUT:\n", "line 1: the target is empty"),
        ("\n \n", "there are no pairs"),
        ("source\ttarget\n", "there are no pairs"),
        (CLEAN.encode("cp1252"), "line 1: this is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
        ("a </s>\tA\n", "line 1: the source holds </s>"),
        ("a\t" + "A " * 1001, "line 1: the target has 1001 words, and the limit is 1000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(CompgenError, match=message):
        read(tmp_path, content)


words = st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=3).map(tuple)


@given(st.lists(st.builds(Pair, words, words), min_size=1, max_size=60))
def test_holding_out_loses_no_word_and_leaks_no_source(pairs):
    train, dev = hold_out(pairs)
    assert set(train) | set(dev) == set(pairs)
    assert not {pair.source for pair in train} & {pair.source for pair in dev}
    for side in (0, 1):
        assert {word for pair in train for word in pair[side]} == {word for pair in pairs for word in pair[side]}


def test_a_twentieth_is_held_out():
    pairs = [pair(f"{a} {b} → {a} {b}") for a in range(10) for b in range(10)]
    assert [len(part) for part in hold_out(pairs)] == [95, 5]


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "out") as draft:
        (draft / "half").touch()
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_a_newer_or_damaged_format_is_refused_by_name(tmp_path):
    write_versioned(tmp_path / "x.json", 2, {})
    with pytest.raises(CompgenError, match=r"x\.json has format version 2, and this fairseq-compgen reads up to 1"):
        read_versioned(tmp_path / "x.json", 1)
    (tmp_path / "x.json").write_text('{"format_')
    with pytest.raises(CompgenError, match=r"x\.json is damaged"):
        read_versioned(tmp_path / "x.json", 1)


def test_a_header_picks_its_columns_among_others(tmp_path):
    (tmp_path / "pairs.tsv").write_text("id\tProgram\tQuestion\tnote\n1\tR\tred\n2\tB B\ttwo blue\tchecked\n")
    assert list(map(str, read_pairs(tmp_path / "pairs.tsv"))) == ["red\tR", "two blue\tB B"]
