"""Each layout that people have: it is read, written back in its own form, and its settings agree with the new row."""

import csv
import json
import logging

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from commands import compgen
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from unread import spansub

from fairseq_compgen import CompgenError, read_pairs, write_pairs
from fairseq_compgen.core import files
from fairseq_compgen.formats import corpus
from fairseq_compgen.formats.readers import open_corpus, read_sentences
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source

SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}}}


def call(name, to):
    return {"name": name, "arguments": {"to": to}}


def tool(name):
    return {"name": name, "parameters": SCHEMA}


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def openai(text, calls, **settings):
    made = [{"type": "function", "function": c | {"arguments": json.dumps(c["arguments"])}} for c in calls]
    tools = [{"type": "function", "function": tool(c["name"])} for c in calls]
    return {"messages": [said("user", text), said("assistant", None, tool_calls=made)], "tools": tools, **settings}


def bedrock(text, calls):
    uses = [{"toolUse": {"name": c["name"], "input": c["arguments"]}} for c in calls]
    tools = [{"toolSpec": {"name": c["name"], "inputSchema": {"json": SCHEMA}}} for c in calls]
    messages = [said("user", [{"text": text}]), said("assistant", uses)]
    return {"system": [{"text": "Be brief."}], "messages": messages, "toolConfig": {"tools": tools}}


def gemini(text, calls):
    parts = [{"functionCall": {"name": c["name"], "args": c["arguments"]}} for c in calls]
    capitals = {"type": "OBJECT", "properties": {"to": {"type": "STRING"}}}
    tools = [{"functionDeclarations": [{"name": c["name"], "parameters": capitals} for c in calls]}]
    return {
        "contents": [{"role": "user", "parts": [{"text": text}]}, {"role": "model", "parts": parts}],
        "tools": tools,
    }


def sharegpt(text, calls):
    value = json.dumps(calls if calls[1:] else calls[0])
    turns = [{"from": "human", "value": text}, {"from": "function_call", "value": value}]
    return {"conversations": turns, "tools": json.dumps([tool(c["name"]) for c in calls])}


def tagged(text, calls):
    listed = "\n".join(json.dumps(tool(c["name"])) for c in calls)
    system = f"The tools are within <tools></tools>:\n<tools>\n{listed}\n</tools>"
    reply = "\n".join(f"<tool_call>\n{json.dumps(c)}\n</tool_call>" for c in calls)
    return {"messages": [said("system", system), said("user", text), said("assistant", reply)]}


def message_for_each_call(text, calls):
    messages = [said("user", text), *(said("tool_call", json.dumps(c)) for c in calls)]
    return {"tools": [tool(c["name"]) for c in calls], "messages": messages}


def prompt_and_completion(text, calls):
    row = openai(text, calls)
    return {"prompt": row["messages"][:1], "completion": row["messages"][1:], "tools": row["tools"]}


def as_strings(text, calls):
    return {key: json.dumps(value) for key, value in openai(text, calls).items()}


def xlam(text, calls):
    tools = [{"name": c["name"], "parameters": {"to": {"type": "str, optional"}}} for c in calls]
    return {"query": text, "answers": json.dumps(calls), "tools": json.dumps(tools)}


LAYOUTS = [openai, bedrock, gemini, sharegpt, tagged, message_for_each_call, prompt_and_completion, as_strings, xlam]
OLD = [("pay Bo", [call("pay", "Bo")]), ("ring Al", [call("ring", "Al")])]
NEW = [("ring Bo", [call("ring", "Bo")]), ("pay Al, ring Cy", [call("pay", "Al"), call("ring", "Cy")])]


def pairs_of(rows):
    return [(text, json.dumps(calls if calls[1:] else calls[0])) for text, calls in rows]


def saved(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def rows_like(folder, old, pairs):
    write_pairs(folder / "new.jsonl", pairs, like=saved(folder / "old.jsonl", old))
    return [json.loads(line) for line in (folder / "new.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_chat_layout_is_read_and_written_with_the_tools_that_it_calls(tmp_path, layout):
    assert rows_like(tmp_path, [layout(*row) for row in OLD], pairs_of(NEW)) == [layout(*row) for row in NEW]
    assert read_pairs(tmp_path / "old.jsonl") == pairs_of(OLD) and read_pairs(tmp_path / "new.jsonl") == pairs_of(NEW)
    schemas = {} if layout is xlam else {"pay": SCHEMA, "ring": SCHEMA}  # xLAM's are learned from the calls
    assert open_corpus(tmp_path / "old.jsonl").guide().tools == schemas
    assert [text for _, text, _ in read_sentences(tmp_path / "new.jsonl")] == [text for text, _ in NEW]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("ending", ["csv", "json", "parquet", "xlsx"])
def test_any_store_of_records_holds_any_chat_layout(tmp_path, layout, ending):
    old, new = tmp_path / f"old.{ending}", tmp_path / f"new.{ending}"
    write_pairs(old, pairs_of(OLD), like=[layout(*row) for row in OLD])
    write_pairs(new, pairs_of(NEW), like=old)
    assert read_pairs(new) == pairs_of(NEW)
    assert set(open_corpus(new).guide().tools) == (set() if layout is xlam else {"pay", "ring"})


def test_a_row_does_not_forbid_its_own_calls(tmp_path):
    def forced(text, calls):
        choice = {"type": "function", "function": {"name": calls[0]["name"]}}
        return openai(text, calls, tool_choice=choice, parallel_tool_calls=False)

    one, two = rows_like(tmp_path, [forced(*row) for row in OLD], pairs_of(NEW))
    assert one == forced(*NEW[0]) and two == openai(*NEW[1], parallel_tool_calls=True)


def test_no_row_calls_a_function_that_its_prompt_does_not_describe(tmp_path):
    def row(text, calls):
        prompt = said("system", f"You may call {calls[0]['name']}.")
        return {"messages": [prompt, *tagged(text, calls)["messages"][1:]]}

    assert rows_like(tmp_path, [row(*one) for one in OLD], pairs_of(NEW)) == [row(*NEW[0])]


def test_a_query_gets_the_prompt_with_its_own_tables(tmp_path):
    def row(table, name):
        messages = [said("system", f"CREATE TABLE {table}"), said("user", f"{table} {name}")]
        return {"messages": [*messages, said("assistant", f"SELECT *\nFROM {table} WHERE name = '{name}'")]}

    old = [row("boat", "Tern"), row("boat", "Gull"), row("cat", "Tom"), row("cat", "Kit")]
    new = [("cat Tern", "SELECT *\nFROM cat WHERE name = 'Tern'")]
    assert rows_like(tmp_path, old, new) == [row("cat", "Tern")]


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Bo, then.</think>\n<tool_call>\n{'arguments': {'to': 'Bo'}, 'name': 'pay'}\n</tool_call>",
        '[TOOL_CALLS] [{"name": "pay", "arguments": {"to": "Bo"}}]',
        '<|python_tag|>{"name": "pay", "parameters": {"to": "Bo"}}<|eom_id|>',
        """<functioncall> {"name": "pay", "arguments": '{"to": "Bo"}'} <|endoftext|>""",
        'Paying.<tool_call>{"name": "pay", "parameters": {"to": "Bo"}}',
    ],
)
def test_other_ways_to_write_a_call_as_text(tmp_path, reply):
    file = saved(tmp_path / "a.jsonl", [{"prompt": "pay Bo", "completion": reply}])
    assert read_pairs(file) == pairs_of(OLD[:1])


def test_a_broken_call_in_tags_is_named(tmp_path):
    file = saved(tmp_path / "a.jsonl", [{"messages": [said("user", "a"), said("assistant", '<tool_call>{"name": ')]}])
    with pytest.raises(CompgenError, match="line 1: the call after <tool_call> is not JSON"):
        read_pairs(file)


@pytest.mark.parametrize("unit", [{"type": ["string", "null"]}, {"type": "STRING", "nullable": True}])
def test_rows_from_python_keep_their_tools_and_a_nullable_argument_its_nulls(unit):
    def row(to, coin):
        made = openai(
            f"pay {to}" + (f" in {coin}" if coin else " now"), [{"name": "pay", "arguments": {"to": to, "in": coin}}]
        )
        properties = {"to": {"type": "string", "enum": ["Al", "Bo", "Cy", "Di"]}, "in": unit | {"enum": ["yen", "won"]}}
        return made | {"tools": [{"name": "pay", "parameters": {"type": "object", "properties": properties}}]}

    rows = [row(to, None) for to in ("Al", "Bo", "Di")] + [row(to, "yen") for to in ("Al", "Bo", "Cy", "Ed")]
    new = dict(spansub(rows))
    assert json.loads(new["pay Cy now"])["arguments"] == {"to": "Cy", "in": None}
    assert "pay Ed now" not in new and "pay Ed now" in dict(spansub([{"messages": one["messages"]} for one in rows]))


def test_parquet_does_not_give_a_call_the_arguments_of_other_functions(tmp_path):
    calls = [{"name": "pay", "arguments": {"sum": 3}}, call("ring", "Al")]
    rows = [{"id": n, "text": f"do {n}", "tool_calls": [one]} for n, one in enumerate(calls)]
    parquet.write_table(table := pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    pairs = read_pairs(tmp_path / "a.parquet")
    assert [json.loads(target) for _, target in pairs] == calls
    write_pairs(tmp_path / "b.parquet", pairs, like=tmp_path / "a.parquet")
    new = parquet.read_table(tmp_path / "b.parquet")
    assert new.schema == table.schema and new["id"].to_pylist() == [2, 3]


TREE = "to New York's port", "[IN:fly to [SL:city New York ] 's port ]"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            {"id": 4, "intent": "fly", "utt": "to Rome", "annot_utt": "to [city : Rome]"},
            {"id": 5, "intent": "fly", "utt": TREE[0], "annot_utt": "to [city : New York]'s port"},
        ),
        ({"text": "to [Rome](city)", "label": "fly"}, {"text": "to [New York](city)'s port", "label": "fly"}),
        (
            {"text": "to Rome", "intent": "fly", "entities": [{"entity": "city", "start": 3, "end": 7}]},
            {
                "text": TREE[0],
                "intent": "fly",
                "entities": [{"entity": "city", "start": 3, "end": 11, "value": "New York"}],
            },
        ),
        (
            {"fly": [{"data": [{"text": "to "}, {"text": "Rome", "entity": "city"}]}]},
            {"fly": [{"data": [{"text": "to "}, {"text": "New York", "entity": "city"}, {"text": "'s port"}]}]},
        ),
    ],
)
def test_annotated_sentences_are_intent_trees(tmp_path, old, new):
    assert rows_like(tmp_path, [old], [TREE]) == [new]
    assert read_pairs(tmp_path / "old.jsonl") == [("to Rome", "[IN:fly to [SL:city Rome ] ]")]


@pytest.mark.parametrize("above", ["intent,annotation\n", "Requests\n\nIntent,Text\n", ""])
def test_a_table_of_intents_and_marked_sentences(tmp_path, above):
    (tmp_path / "a.csv").write_text(above + "fly,to [city : Rome]\nfly,away\n")
    assert read_pairs(tmp_path / "a.csv") == [("to Rome", "[IN:fly to [SL:city Rome ] ]"), ("away", "[IN:fly away ]")]


def test_a_marked_sentence_on_each_line(tmp_path):
    (tmp_path / "a.txt").write_text("to [city : Rome]\nwell, go [day : now]\nstop\n")
    assert read_pairs(tmp_path / "a.txt")[1] == ("well, go now", "[IN:none well, go [SL:day now ] ]")
    write_pairs(tmp_path / "b.txt", read_pairs(tmp_path / "a.txt"), like=tmp_path / "a.txt")
    assert (tmp_path / "b.txt").read_text() == (tmp_path / "a.txt").read_text()


def test_a_completion_keeps_the_space_that_all_start_with(tmp_path):
    old, new = ({"prompt": f"pay {to}", "completion": f" pay({to})\n"} for to in ("Al", "Bo"))
    assert rows_like(tmp_path, [old], [("pay Bo", "pay(Bo)")]) == [new]


def test_a_program_with_a_colon_in_brackets_is_no_annotation(tmp_path):
    (tmp_path / "a.csv").write_text("text,code\nfrom a to b,x[a : b]\n")
    assert read_pairs(tmp_path / "a.csv") == [("from a to b", "x[a : b]")]


def test_snips_gives_its_listed_values_to_each_slot_of_their_entity(tmp_path):
    def document(words):
        chunks = [{"text": "to "}, {"text": words, "entity": "place", "slot_name": "goal"}]
        entities = {"place": {"data": [{"value": "Oslo", "synonyms": ["Christiania"]}]}}
        return {"language": "en", "entities": entities, "intents": {"fly": {"utterances": [{"data": chunks}]}}}

    assert rows_like(tmp_path, [document("Rome")], [("to Oslo", "[IN:fly to [SL:goal Oslo ] ]")]) == [document("Oslo")]
    assert [one[:2] for one in open_corpus(tmp_path / "old.jsonl").guide().values] == [
        ("goal", "Oslo"),
        ("goal", "Christiania"),
    ]


def test_a_rasa_project_is_one_corpus(tmp_path):
    (data := tmp_path / "bot/data/nlu").mkdir(parents=True)
    (tmp_path / "bot/config.yml").write_text("nlu:\n  url: none\n")
    (data / "a.yml").write_text(
        "nlu:\n- intent: fly\n  examples: |\n    - to [Rome](city)\n    - to [Bern](city)\n- intent: unused\n"
    )
    (data / "rules.yml").write_text("rules: []\n")
    example = {
        "text": "to NYC",
        "intent": "fly",
        "entities": [{"start": 3, "end": 6, "entity": "city", "value": "NY"}],
    }
    lookups = [{"name": "city", "elements": ["Oslo"]}, {"name": "day", "elements": "days.txt"}]
    saved(data / "b.json", [{"rasa_nlu_data": {"common_examples": [example], "lookup_tables": lookups}}])
    compgen("augment", tmp_path / "bot", out=tmp_path / "new.yml")
    assert read_pairs(tmp_path / "new.yml") == [("to Oslo", "[IN:fly to [SL:city Oslo ] ]")]
    assert [text for text, _ in read_pairs(tmp_path / "bot")] == ["to Rome", "to Bern", "to NYC"]
    assert "one of the input files" in compgen("augment", tmp_path / "bot", out=data / "a.yml", fails=True)


def test_spider_gives_its_queries_and_a_new_row_gets_its_database(tmp_path):
    def row(table, name, tree):
        query, question = f"SELECT age FROM {table} WHERE name = '{name}'", f"How old is the {table} {name}?"
        tokens = [*question[:-1].split(), "?"]
        return {"db_id": f"{table}s", "query": query, "question": question, "question_toks": tokens, "sql": tree}

    old = [row(table, name, {"from": name}) for table, names in (("boat", "ABC"), ("cat", "DEF")) for name in names]
    new = row("cat", "A", None)
    assert rows_like(tmp_path, old, [(new["question"], new["query"])]) == [new]
    assert read_pairs(tmp_path / "old.jsonl")[0] == (old[0]["question"], old[0]["query"])


@pytest.mark.parametrize(
    "text",
    [
        "source,utterance,program\ncrowd,call Bo,call(Bo)\nlogs,call Al,call(Al)\n",
        "reference,text,sql\nT-1,call Bo,call(Bo)\nT-2,call Al,call(Al)\n",
        "instruction,input,output\nParse this.,call Bo,call(Bo)\nParse this.,call Al,call(Al)\n",
        "instruction,input,output\ncall Bo,,call(Bo)\ncall Al,,call(Al)\n",
        "id,text,program\n1,call Bo,call(Bo)\nprogram,id,text\ncall(Al),2,call Al\n",
        "source,target\ncall Bo,call(Bo)\nOutput,Input\ncall(Al),call Al\n",
    ],
)
def test_a_columns_cells_must_fit_its_name(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_pairs(tmp_path / "a.csv") == [("call Bo", "call(Bo)"), ("call Al", "call(Al)")]


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("source,text,target\nthe call logs,call Bo,call(Bo)\n", "--source-column"),
        ("source,phrase,target\ncrowd,call Bo,call(Bo)\n", "--source-column"),
        ("question,sql,output\nhow many,SELECT 1,one row\n", "--target-column"),
    ],
)
def test_two_columns_that_could_be_meant_stop_the_command(tmp_path, text, flag):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(CompgenError, match=f"could be in .* choose with {flag}"):
        read_pairs(tmp_path / "a.csv")


def test_the_columns_are_named_and_the_file_is_read_once(tmp_path, caplog, monkeypatch):
    reads = []
    monkeypatch.setattr(corpus, "read_bytes", lambda path: reads.append(path) or files.read_bytes(path))
    with caplog.at_level(logging.INFO, "fairseq_compgen"):
        opened = open_corpus(saved(tmp_path / "a.jsonl", [prompt_and_completion(*row) for row in OLD]))
    assert opened.guide().tools and opened.writer().entry(*pairs_of(NEW)[0]) and len(reads) == 1
    assert "the sentences are in 'prompt', and the targets in 'completion'" in caplog.text


def test_a_workbook_is_read_below_its_title_and_written_as_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Rows")
    for row in (["Requests"], [], ["id", "Question", "Program"], [1, "add one", 1], [], [2, "add  two", "a(2)"]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_pairs(tmp_path / "a.xlsx") == [("add one", "1"), ("add  two", "a(2)")]
    write_pairs(tmp_path / "b.xlsx", [("007", "=SUM(A1)")], like=tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "b.xlsx")["Rows"][2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("3", "s"), ("007", "s"), ("=SUM(A1)", "s")]


def test_a_new_csv_cell_starts_a_formula_only_as_its_column_does(tmp_path):
    (tmp_path / "a.csv").write_text("source,target\nsum it,=SUM(A1)\n")
    new = [("add it", "=SUM(B1)"), ("@Bo add it", "=SUM(B1)"), ("=1", "=1"), ("plus", "+1")]
    assert write_pairs(tmp_path / "b.csv", new, like=tmp_path / "a.csv") == 1
    assert read_pairs(tmp_path / "b.csv") == new[:1]


def test_the_extension_decides_the_format(tmp_path):
    (like := tmp_path / "a.tsv").write_text("a\tA\n")
    for ending, read in {
        "csv": pd.read_csv,
        "json": pd.read_json,
        "xlsx": pd.read_excel,
        "parquet": pd.read_parquet,
    }.items():
        write_pairs(tmp_path / f"b.{ending}", [("b", "B")], like=like)
        assert read(tmp_path / f"b.{ending}").to_dict("records") == [{"source": "b", "target": "B"}]
    with pytest.raises(CompgenError, match=r"cannot be written as \.yml"):
        write_pairs(tmp_path / "b.yml", [("b", "B")], like=like)


SPACED = st.lists(st.sampled_from(["a", "é", '{"a": ""}', ",", " ", "  ", "\n", "\u3000"]), max_size=5).map("".join)
TEXTS = SPACED.map("x {} (y)".format)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=3), st.sampled_from(["tsv", "csv", "jsonl", "xlsx"]))
def test_white_space_is_kept(tmp_path_factory, pairs, ending):
    write_pairs(path := tmp_path_factory.getbasetemp() / f"spaced.{ending}", pairs)
    assert read_pairs(path) == pairs
    if ending == "tsv":
        with path.open(newline="", encoding="utf-8") as file:
            assert list(map(tuple, csv.reader(file, "excel-tab"))) == pairs


@pytest.mark.parametrize("text", ['text\ncall Bo\n""\ncall Al\n', "id,text\n1,call Bo\n,\n3,call Al\n \n,\n"])
def test_an_empty_cell_is_a_row_to_predict(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert [sentence for _, sentence, _ in read_sentences(tmp_path / "a.csv")] == ["call Bo", "", "call Al"]


def test_each_unused_value_is_named(tmp_path, caplog):
    (tmp_path / "values.tsv").write_text("to\tDi\ntown\tRome\nsum\ta lot\n")
    pairs = [(f"pay {to} {n}", f'pay(to="{to}", sum={n})') for to, n in (("Al", 1), ("Bo", 2), ("Cy", 3))]
    assert "pay Di 1" in dict(spansub(pairs, values=tmp_path / "values.tsv"))
    assert "'Rome' of the slot 'town' is unused" in caplog.text and "'a lot' of the slot 'sum' is unused" in caplog.text
    assert "'Di'" not in caplog.text


def test_the_schema_is_learned_without_the_dev_rows(tmp_path):
    rows = [openai(f"{name} {to}", [call(name, to)]) for name in ("pay", "ring", "text") for to in "ABCDEFGH"]
    whole = read_source(Data(str(saved(tmp_path / "all.jsonl", rows))))
    source = whole.with_dev(0.2)
    assert source.splits.dev and source.notation is not whole.notation
    assert source.notation == learn_notation("json", source.splits.train, source.guide)


def glaive(text, calls):
    (one,) = calls
    made = f"""{{"name": "{one["name"]}", "arguments": '{json.dumps(one["arguments"])}'}}"""
    return [("USER", text), ("ASSISTANT", f"<functioncall> {made} <|endoftext|>")]


def transcript(text, calls):
    return {"system": "SYSTEM: Help.", "chat": "\n\n\n".join(map(": ".join, glaive(text, calls)))}


def hyphenated_role(text, calls):
    made = glaive(text, calls)[1][1].removeprefix("<functioncall> ").removesuffix(" <|endoftext|>")
    return {"conversations": [{"from": "human", "value": text}, {"from": "function-call", "value": made}]}


def as_python_prints(text, calls):
    return {"messages": [said("user", text), said("assistant", f"<tool_call>\n{calls[0]!r}\n</tool_call>")]}


def with_stop_marks(text, calls):
    return {"prompt": f"{text}\n\n###\n\n", "completion": f" {json.dumps(calls[0])} END"}


@pytest.mark.parametrize("layout", [transcript, hyphenated_role, as_python_prints, with_stop_marks])
def test_a_call_that_is_not_plain_json_is_written_as_it_was_read(tmp_path, layout):
    new = [("ring O'Neil", [call("ring", "O'Neil")])]
    assert rows_like(tmp_path, [layout(*row) for row in OLD], pairs_of(new)) == [layout(*new[0])]
    assert read_pairs(tmp_path / "old.jsonl") == pairs_of(OLD) and read_pairs(tmp_path / "new.jsonl") == pairs_of(new)


def test_arrow_keeps_the_null_of_a_required_argument_and_no_other(tmp_path):
    calls = [{"name": "pay", "arguments": {"sum": 3, "to": None}}, {"name": "ring", "arguments": {"loud": True}}]
    tools = [{"name": "pay", "parameters": {"required": ["sum", "to"]}}, tool("ring")]
    rows = [
        {"text": f"do {n}", "tool_calls": [one], "tools": tools} for n, one in enumerate([*calls, call("pay", "Al")])
    ]
    parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    write_pairs(tmp_path / "b.parquet.gz", pd.read_parquet(tmp_path / "a.parquet"))
    for name in ("a.parquet", "b.parquet.gz"):
        assert [json.loads(target) for _, target in read_pairs(tmp_path / name)[:2]] == calls


def test_a_formula_that_was_never_computed_is_its_own_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (["request", "formula"], ["add it", "=SUM(A:A)"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    write_pairs(tmp_path / "b.out", read_pairs(tmp_path / "a.xlsx"), like=tmp_path / "a.xlsx")
    assert read_pairs(tmp_path / "b.out") == [("add it", "=SUM(A:A)")]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_line_break_in_a_cell_is_not_the_files_line_end(tmp_path, end):
    (old := tmp_path / "a.csv").write_bytes(f'source,target{end}"a\rb","f(\n)"{end}'.encode())
    assert read_pairs(old) == [("a\rb", "f(\n)")]
    write_pairs(tmp_path / "b.csv", read_pairs(old), like=old)
    assert (tmp_path / "b.csv").read_bytes() == old.read_bytes()


@pytest.mark.parametrize(
    "row",
    [
        {"text": "to Rome", "intent": "fly", "entities": [{"entity": "city", "start": 3, "end": 7}]},
        {"question": "how many", "query": "SELECT 1", "sql": {"select": [False, []]}},
    ],
)
def test_a_table_holds_offsets_and_spiders_keys(tmp_path, row):
    pairs = read_pairs(saved(tmp_path / "a.jsonl", [row]))
    write_pairs(tmp_path / "b.csv", pairs, like=[row])
    assert read_pairs(tmp_path / "b.csv") == pairs


def test_columns_without_names_and_those_left_empty_are_named(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("call Bo,red,call(Bo)\ncall Al,blue,call(Al)\n")
    with caplog.at_level(logging.INFO, "fairseq_compgen"):
        read_pairs(tmp_path / "a.csv", source_column=1, target_column=3)
        rows_like(tmp_path, [{"text": f"a {n}", "code": f"f({n})", "by": n} for n in "xy"], [("a z", "f(z)")])
    assert "the sentences are in column 1, and the targets in column 3" in caplog.text
    assert "new rows have no value under 'by'" in caplog.text


@pytest.mark.parametrize("value", ["many", "500", "2.5"])
def test_a_value_that_the_schema_forbids_is_named(tmp_path, caplog, value):
    tools = [{"name": "pay", "parameters": {"properties": {"sum": {"type": "integer", "maximum": 99}}}}]
    sums = (("Al", 1), ("Bo", 2), ("Cy", 3))
    rows = [
        openai(f"pay {to} {n}", [{"name": "pay", "arguments": {"to": to, "sum": n}}], tools=tools) for to, n in sums
    ]
    (tmp_path / "values.tsv").write_text(f"sum\t{value}\nsum\t7\n")
    assert "pay Al 7" in dict(spansub(rows, values=tmp_path / "values.tsv"))
    assert f"'{value}' of the slot 'sum' is unused" in caplog.text and "'7'" not in caplog.text


def test_a_schema_without_required_arguments_leaves_no_empty_call(caplog):
    def row(*names):
        return openai(" and ".join(f"ring up {to}" for to in names), [call("ring", to) for to in names])

    rows = [*map(row, ("Al", "Bo", "Cy", "Di")), row("Al", "Bo"), row("Cy", "Al"), row("Di", "Cy")]
    with caplog.at_level(logging.INFO, "fairseq_compgen"):
        new = spansub(rows)
    assert ("ring up Bo and ring up Di", json.dumps([call("ring", "Bo"), call("ring", "Di")])) in new
    assert "{}" not in caplog.text + "".join(target for _, target in new)


@pytest.mark.parametrize("is_xlam", [False, True])
def test_a_row_gets_the_version_of_its_tool_that_allows_its_call(tmp_path, is_xlam):
    def row(text, declared, **arguments):
        properties = {key: {"type": "string"} for key in declared}
        tools = [{"name": "pay", "parameters": properties if is_xlam else {"properties": properties}}]
        return openai(text, [{"name": "pay", "arguments": arguments}], tools=tools)

    old = [row("a", ["to"], to="Al"), row("b", ["to", "day"], to="Bo"), row("c", ["to", "coin"], to="Cy")]
    new = [("d", {"to": "Di", "coin": "yen"}), ("e", {"day": "Monday", "coin": "yen"})]
    pairs = pairs_of((text, [{"name": "pay", "arguments": arguments}]) for text, arguments in new)
    assert rows_like(tmp_path, old, pairs) == [row("d", ["to", "coin"], **new[0][1])]


def test_a_reply_in_python_gets_the_tools_that_it_calls(tmp_path):
    def row(*names):
        reply = "[" + ", ".join(f'{name}(to="Bo")' for name in names) + "]"
        return {"tools": list(map(tool, names)), "messages": [said("user", "do it"), said("assistant", reply)]}

    (new,) = rows_like(tmp_path, [row("pay"), row("ring")], [("do it", '[pay(to="Bo"), ring(to="Bo")]')])
    assert new | {"tools": sorted(new["tools"], key=str)} == row("pay", "ring")


def test_a_call_may_follow_a_message_that_announces_it(tmp_path):
    request, answer = (row := openai(*OLD[0]))["messages"]
    old = row | {"messages": [request, said("assistant", "One moment."), answer]}
    assert rows_like(tmp_path, [old], pairs_of(OLD[:1])) == [row]


def test_a_cell_beside_the_pair_may_be_long(tmp_path):
    (path := tmp_path / "a.csv").write_text('text,target,context\ngo home,go(),"' + "a, b " * 40_000 + '"\n')
    assert read_pairs(path) == [("go home", "go()")]
    path.write_text('text,target\n"go home,go()\n' + f"go {'x ' * 500},go()\n" * 190)
    with pytest.raises(CompgenError, match=r"line 2: .*a quoted cell must end"):
        open_corpus(path)


def test_a_workbook_with_damaged_bytes_is_refused(tmp_path):
    write_pairs(path := tmp_path / "a.xlsx", [("go home", "go()")])
    content = path.read_bytes()
    start = content.index(b"xl/worksheets/sheet1.xml") + len("xl/worksheets/sheet1.xml")
    path.write_bytes(content[:start] + b"\xff" * 8 + content[start + 8 :])
    with pytest.raises(CompgenError, match="not an Excel workbook"):
        open_corpus(path)


def test_offsets_that_count_an_emoji_as_two_are_refused(tmp_path):
    def rows(start, value):
        entity = {"start": start, "end": start + 4, "entity": "city", "value": value}
        (path := tmp_path / "a.jsonl").write_text(json.dumps({"text": "😀 to Oslos port", "entities": [entity]}))
        return read_pairs(path)

    assert rows(5, "Oslo") == rows(5, "oslo") == rows(5, "Kristiania")
    with pytest.raises(CompgenError, match="line 1: the entity from 6 to 10 has the words 'slos', and not 'Oslo'"):
        rows(6, "Oslo")
