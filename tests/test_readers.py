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
from fairseq_compgen.core.pairs import Pair, as_tsv
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.formats.readers import open_corpus, read_pairs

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
        CLEAN.replace("\t", "\u00a0\t ").rstrip(),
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
        ('{"input": "a", "output": true}', "line 1: 'output' is not text"),
        ('{"x": "a", "y": "A"}', "line 1: there are 2 columns .'x', 'y'.; choose two"),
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


@pytest.mark.parametrize(
    "content",
    [
        "query,question\nSELECT a,show a",
        "Rows for review\n\nsql;Query;note\nSELECT a;show a;fine",
        '[{"db_id": "shop", "query": "SELECT a", "question": "show a"}]',
        '{"id": 1, "query": "show a", "output": "SELECT a"}',
    ],
)
def test_a_column_named_query_is_the_side_that_is_left(tmp_path, content):
    assert read(tmp_path, content) == [pair("show a → SELECT a")]


def test_query_beside_a_name_that_could_be_either_side_settles_nothing(tmp_path):
    with pytest.raises(CompgenError, match="choose with --source-column"):
        read(tmp_path, "id,query,command\n1,list them,ls")
    with pytest.raises(CompgenError, match="could be in 'label' or in 'query'; choose with --target-column"):
        read(tmp_path, '{"query": "list them", "label": "files", "call": "ls()"}')


def test_query_stands_in_for_no_flag_and_makes_no_header_alone(tmp_path):
    with pytest.raises(CompgenError, match="--target-column form must be one of"):
        read(tmp_path, "question,query\nshow a,SELECT a", target_column="form")
    assert read(tmp_path, "what is it\tquery\nstop it\tcommand")[0] == pair("what is it → query")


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


@pytest.mark.parametrize(
    "content",
    [
        {"target": ["open(door)", "wait()"], "source": ["open the door", "wait"]},
        {"source": {"0": "open the door", "1": "wait"}, "target": {"0": "open(door)", "1": "wait()"}},
        {"columns": ["target", "source"], "data": [["open(door)", "open the door"], ["wait()", "wait"]]},
        [["target", "source"], ["open(door)", "open the door"], ["wait()", "wait"]],
    ],
)
def test_json_by_column_or_below_a_header(tmp_path, content):
    assert read(tmp_path, json.dumps(content), "a.json") == [pair("open the door → open(door)"), pair("wait → wait()")]


def test_a_tab_in_a_cell_of_a_csv(tmp_path):
    assert read(tmp_path, "source,target\ngo\tup,UP\n", "a.csv") == [pair("go up → UP")]


@pytest.mark.parametrize("name", ["seqlogical", "semantic_parse"])
def test_trees_beside_their_domain(tmp_path, name):
    assert read(tmp_path, f"domain\tutterance\t{name}\nalarm\tstop\t[IN:STOP stop ]\n") == [
        pair("stop → [IN:STOP stop ]")
    ]


def user(content):
    return {"role": "user", "content": content}


def assistant(content=None, **more):
    return {"role": "assistant", "content": content, **more}


def calling(*arguments):
    return assistant(tool_calls=[{"type": "function", "function": {"name": "pay", "arguments": a}} for a in arguments])


def chat(*dialogues):
    return "".join(json.dumps({"messages": messages}) + "\n" for messages in dialogues)


PAY = '{"name": "pay", "arguments": {"to": "Zoë"}}'


@pytest.mark.parametrize(
    ("answer", "target"),
    [
        (calling('{"to":"Zo\\u00eb"}'), '{"name": "pay", "arguments": {"to":"Zo\\u00eb"}}'),
        (calling({"to": "Zoë"}), PAY),
        (calling({"to": "Zoë"}) | {"content": "One moment."}, PAY),
        (calling({"to": "Zoë"}, {"to": "Zoë"}), f"[{PAY}, {PAY}]"),
        (calling(""), '{"name": "pay", "arguments": {}}'),
        (assistant(function_call={"name": "pay", "arguments": '{"to": "Zoë"}'}), PAY),
        (assistant([{"type": "tool_use", "id": "a", "name": "pay", "input": {"to": "Zoë"}}]), PAY),
        (assistant('{\n "sum":1.50,"n":1E3}'), '{\n "sum":1.50,"n":1E3}'),
        (assistant('```json\n{"note": "a\\nb\\tc   d"}\n```'), '{"note": "a\\nb\\tc   d"}'),
        (assistant([{"type": "text", "text": "pay(Zoë)"}]), "pay(Zoë)"),
        (assistant("```sql\nSELECT 1\nFROM t\n```"), "SELECT 1\nFROM t"),
    ],
)
@pytest.mark.parametrize("asked", ["pay Zoë", [{"type": "text", "text": "pay"}, {"type": "text", "text": "Zoë"}]])
def test_chat(tmp_path, asked, answer, target):
    text = chat([{"role": "system", "content": "Be brief."}, user(asked), answer])
    assert open_corpus(saved_as(tmp_path / "a.txt", text)).rows == [
        (f"{tmp_path}/a.txt, line 1", Pair.as_written("pay Zoë", target))
    ]


def saved_as(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def test_a_dialogue_gives_its_first_exchange_or_nothing(tmp_path, caplog):
    first = [user("pay Zoë"), calling({"to": "Zoë"})]
    text = chat(
        [*first, {"role": "tool", "content": "ok"}, assistant("Paid.")],
        [*first, user("and Bo"), calling({"to": "Bo"})],
        [assistant("Whom shall I pay?"), user("Bo"), calling({"to": "Bo"})],
        [user([{"type": "image_url"}, {"type": "text", "text": "pay her"}]), calling({"to": "Bo"})],
        [user("pay Al"), calling({"to": "Bo"}) | {"weight": 0}],
        [user("pay Al")],
    )
    assert read(tmp_path, text) == [pair(f"pay Zoë → {PAY}")] * 2
    assert "line 2: only the first request" in caplog.text and "line 3 (and 3 more): left out" in caplog.text


@pytest.mark.parametrize(
    ("record", "target"),
    [
        ('{"text": "pay Bo", "slots": {"to":"Bo","sum":1.50}}', '{"to": "Bo", "sum": 1.50}'),
        ('{"id": 1, "input": "pay Bo", "output": [{"a": 1}, {"b": null}]}', '[{"a": 1}, {"b": null}]'),
        ('{"text": "pay Bo", "output": {"role": "payee", "parts": 2}}', '{"role": "payee", "parts": 2}'),
        ('{"source": "pay Bo", "calls": [{"a": 1}, {"a": 2}]}', '[{"a": 1}, {"a": 2}]'),
        ('{"tokens": ["pay", "Bo"], "ner_tags": ["O", "B-to"], "pos_tags": [1, 2]}', "O B-to"),
        ('{"intent": "Pay", "words": ["pay", "Bo"], "slots": ["O", "B-to"]}', "Pay O B-to"),
        ('{"text": "pay Bo", "intent": "Pay now", "slots": "O B-to"}', "Pay_now O B-to"),
        ('{"tokens": ["pay Bo"], "labels": ["B-title"]}', "B-title I-title"),
    ],
)
def test_objects_and_tags_as_targets(tmp_path, record, target):
    for text in (f"{record}\n{record}", f"[{record},\n{record}]", f'{{"data": [{record}, {record}]}}'):
        assert read(tmp_path, text, "a.json") == [pair(f"pay Bo → {target}")] * 2


CONLL = "# intent = Play\nplay\tO\n#\tB-song\n1\tI-song\n\n# intent = Stop\nstop\tO\n"


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv"])
@pytest.mark.parametrize(
    "content",
    [
        CONLL,
        CONLL.replace("\t", "  "),
        CONLL.replace("\t", "\tNN\tB-NP\t").replace("\n", "\t\r\n"),
        CONLL.replace("\t", " NN B-NP ").replace("\n\n", "\n"),
        "-DOCSTART- -X- O\n\n# a remark\n" + CONLL.replace(" = ", ": ") + "\n\n",
        "word\ttag\n" + CONLL,
        saved((line.split("\t") for line in CONLL.splitlines()), delimiter="\t", quoting=csv.QUOTE_ALL),
        "# intent: Play\n1\tplay\tO\n2\t#\tB-song\n3\t1\tI-song\n\n# text: stop\n# intent: Stop\n1\tstop\tO\n",
    ],
)
def test_conll(tmp_path, content, name):
    assert read(tmp_path, content, name) == [pair("play # 1 → Play O B-song I-song"), pair("stop → Stop O")]


@pytest.mark.parametrize("content", ["to\tO\nRome\tB-city\n", "to O\nRome B-city\n", "O\tto\nB-city\tRome\n"])
def test_conll_without_intents(tmp_path, content):
    assert read(tmp_path, content) == [pair("to Rome → O B-city")]


def test_a_sentence_that_lost_its_intent_is_named(tmp_path, caplog):
    assert len(read(tmp_path, CONLL.replace("1\t", "\n1\t"))) == 3
    assert "line 5: this sentence has no intent" in caplog.text


@pytest.mark.parametrize("separator", "\t,")
def test_a_table_of_tagged_sentences_is_not_conll(tmp_path, separator):
    assert read(tmp_path, f"to Rome{separator}O B-city\n" * 3) == [pair("to Rome → O B-city")] * 3


RASA = """version: "3.1"
nlu:
- intent: book flight
  examples: |
    - fly to [NYC](city:New York)'s airport
    - from [Rome]{"entity": "city", "role": "from", "group": "1"} [sic]
- intent: greet
  examples:
  - text: |
      hi [Bo](name)
    metadata: {mood: glad}
- regex: zip
  examples: |
    - [0-9]{5}
"""


@pytest.mark.parametrize("name", ["nlu.yml", "nlu.txt"])
def test_rasa(tmp_path, name):
    rows = open_corpus(saved_as(tmp_path / name, RASA)).rows
    assert [(where.rpartition(" ")[2], row) for where, row in rows] == [
        ("5", pair("fly to NYC's airport → [IN:book%20flight fly to [SL:city NYC ] 's airport ]")),
        ("6", pair("from Rome [sic] → [IN:book%20flight from [SL:city@from#1 Rome ] [sic] ]")),
        ("10", pair("hi Bo → [IN:greet hi [SL:name Bo ] ]")),
    ]


LAUGHS = "nlu:\nk0: &k0 [a, a]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (chat([user("a"), calling('{"to": ')]), "line 1: the arguments of pay are not a JSON object"),
        (chat([user("a"), assistant("b")]) + '{"text": "a"}', "line 2: expected 'messages'"),
        (chat([user("a"), {"role": "bot"}]), "line 1: a message's role must be one of"),
        (chat([user("a"), assistant()]), "line 1: the target is empty"),
        (
            chat([user("a"), calling('{"a": ' + "[" * 200 + "]" * 200 + "}")]),
            "line 1: the JSON is nested too deeply; the limit is 100",
        ),
        ('{"text": "a", "output": ' + "[" * 10**5, "line 1: the JSON is nested too deeply"),
        ('{"tokens": ["a"], "ner_tags": [3]}', "line 1: the tag 3 is a number.*save the tags by name"),
        ('{"tokens": ["a", "b"], "tags": ["O"]}', "line 1: there are 2 words and 1 tags"),
        (CONLL + "now\n", "line 8: expected 2 columns with a word and its tag, found 1"),
        (CONLL + "now\t0\n", "line 8: expected a tag such as O or B-city, not '0'"),
        ("# intent = A\na\t0\nb\t1\n", "line 1: the tag 0 is a number"),
        ("to,O\nRome,B-city\n,\nhi,O\n", "line 1: these rows are words with their tags"),
        (RASA.replace("York)", "York"), "line 5: an entity is not closed"),
        (RASA.replace('"from",', '"from"'), "line 6: expected JSON such as"),
        (RASA.replace("- from", "from"), "line 6: an example must start with '- '"),
        (RASA.replace("examples: |", "examples: >"), "line 4: expected 'examples: |'"),
        (RASA.replace("  examples:\n", "\texamples:\n"), "line 8: this is not YAML"),
        ("nlu:\n  " + "[" * 10**5, "line 2: the YAML is nested too deeply; the limit is 100"),
        (LAUGHS, "aliases repeat more than the limit"),
        ("nlu:\n- &a [*a]", "line 2: the YAML's aliases"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_fault_in_chat_tags_or_rasa_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(CompgenError, match=message):
        read(tmp_path, content, "a.txt")


@given(
    st.sampled_from([RASA, CONLL, chat([user("a"), calling("{}")]), '{"tokens": ["a"], "tags": ["O"]}\n' * 2]),
    st.data(),
)
def test_any_edit_gives_pairs_or_a_message(tmp_path_factory, text, data):
    start = data.draw(st.integers(0, len(text)))
    typed = data.draw(st.text(st.sampled_from('a1 \t\n"[]{}():#-&*!|\0'), max_size=3))
    edited = text[:start] + typed + text[start + data.draw(st.integers(0, 12)) :]
    try:
        assert all(map(all, read(tmp_path_factory.getbasetemp(), edited, "edited")))
    except CompgenError as error:
        assert "edited" in str(error)


def test_only_the_last_extension_names_the_format(tmp_path):
    (tmp_path / "calls.jsonl.tsv").write_text("call Sam\tcall(sam)\n")
    assert list(map(str, read_pairs(tmp_path / "calls.jsonl.tsv"))) == ["call Sam\tcall(sam)"]
