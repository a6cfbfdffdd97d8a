import gzip
import json
import re

import pytest
from commands import compgen
from hypothesis import given
from hypothesis import strategies as st
from languages import pair
from ruamel.yaml import YAML

from fairseq_compgen import CompgenError, write_pairs
from fairseq_compgen.cli.main import main
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.formats.readers import read_pairs


def write_like(path, pairs, like):
    return write_pairs(path, [tuple(map(" ".join, one)) for one in pairs], like=like)


def written(folder, name, training, *pairs):
    """The new file's text, once it reads back as these pairs, alone and appended."""
    train, new, both = (folder / f"{stem}-{name}" for stem in ("train", "new", "both"))
    pairs = [pair(one) if isinstance(one, str) else one for one in pairs]
    train.write_bytes(training.encode())
    assert write_like(new, pairs, train) == len(pairs)
    both.write_bytes(train.read_bytes() + new.read_bytes())
    assert read_pairs(new) == pairs and read_pairs(both) == read_pairs(train) + pairs
    return new.read_bytes().decode()


def chat_row(name, call_id="call_7", **more):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": '{"to":"Bo"}'}}
    messages = [
        {"role": "system", "content": f"You {name}."},
        {"role": "user", "content": f"{name} Bo"},
        {"role": "assistant", "content": "Doing that for Bo.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": "done"},
    ]
    return (
        json.dumps({"messages": messages, "tools": [{"type": "function", "function": {"name": name}}], **more}) + "\n"
    )


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)


def test_a_call_gets_the_system_message_and_the_tools_of_its_function(tmp_path):
    training = chat_row("pay", id=1) + chat_row("ring", id=2)
    both = f"pay and ring → [{call('pay')}, {call('ring')}]"
    one, two = map(
        json.loads, written(tmp_path, "a.jsonl", training, f"ring Al → {call('ring', to='Al')}", both).splitlines()
    )
    function = {"name": "ring", "arguments": '{"to": "Al"}'}
    assert one == {
        "messages": [
            {"role": "system", "content": "You ring."},
            {"role": "user", "content": "ring Al"},
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "call_8", "type": "function", "function": function}],
            },
        ],
        "tools": [{"type": "function", "function": {"name": "ring"}}],
        "id": 3,
    }
    assert [tool["function"]["name"] for tool in two["tools"]] == ["pay", "ring"]
    assert [one["id"] for one in two["messages"][2]["tool_calls"]] == ["call_9", "call_10"]


@pytest.mark.parametrize(("old", "form"), [("aB3dE6gH9", r"\w{9}"), ("call_" + "xY1" * 8, r"call_[^\W_]{24}")])
def test_call_ids_are_new_and_of_the_same_form(tmp_path, old, form):
    text = written(tmp_path, "a.jsonl", chat_row("pay", old), *[f"pay → {call('pay')}"] * 20)
    assert len(set(re.findall(f'"id": "({form})"', text)) - {old}) == 20


def dialogue(request, answer):
    return f'{{"messages": [{{"role": "user", "content": {request}}}, {{"role": "assistant", {answer}}}]}}\n'


@pytest.mark.parametrize(
    ("name", "training", "new", "expected"),
    [
        (
            "a.jsonl",
            dialogue('[{"type": "text", "text": "a"}]', r'"content": "```json\n{\n  \"n\": 1\n}\n```"'),
            Pair.as_written("b", '{\n  "n": 1.50\n}'),
            dialogue('[{"type": "text", "text": "b"}]', r'"content": "```json\n{\n  \"n\": 1.50\n}\n```"'),
        ),
        (
            "a.jsonl",
            dialogue('"a"', '"function_call": {"name": "f", "arguments": {}}'),
            f"b → {call('g', x=1)}",
            dialogue('"b"', '"function_call": {"name": "g", "arguments": {"x": 1}}'),
        ),
        ("a.jsonl", dialogue('"a"', '"content": "f(a)"'), "b → f(b)", dialogue('"b"', '"content": "f(b)"')),
        (
            "a.jsonl",
            '{"output":{"to":"Zo\\u00eb"},"lang":"en","input":"pay"}',
            'pay Léa → {"to": "Léa"}',
            '\n{"output":{"to":"L\\u00e9a"},"lang":"en","input":"pay L\\u00e9a"}\n',
        ),
        (
            "a.jsonl",
            '{"id": "7", "text": "go", "tokens": ["go"], "tags": ["O"], "intent": "Go on"}\r\n',
            "to Rome → Go_on O B-city",
            '{"id": "8", "text": "to Rome", "tokens": ["to", "Rome"], "tags": ["O", "B-city"], "intent": "Go on"}\r\n',
        ),
        (
            "a.jsonl",
            '{"translation": {"input": "a", "output": ["A"]}}\n',
            "b → B B",
            '{"translation": {"input": "b", "output": ["B", "B"]}}\n',
        ),
        (
            "a.json",
            '[\n  {\n    "input": "a",\n    "output": "A"\n  }\n]\n',
            "b → B",
            '[\n  {\n    "input": "b",\n    "output": "B"\n  }\n]\n',
        ),
        ("a.json", '[["target", "source"], ["A", "a"]]\n', "b → B", '[["target", "source"], ["B", "b"]]\n'),
        ("a.conll", "# intent = Go\ngo\tO", "# 1 → Play B-n I-n", "\n\n# intent = Play\n#\tB-n\n1\tI-n\n\n"),
        (
            "a.txt",
            "# id: 5\n# text: go on\n1 go VB O\n2 on RP B-way\n\n",
            "to Rome → O B-city",
            "# text: to Rome\n1 to _ O\n2 Rome _ B-city\n\n",
        ),
        (
            "a.csv",
            "id;program;question;note\r\n1;A;a;x\r\n2;B;b;y\r\n",
            'c; d → f("c")',
            'id;program;question;note\r\n3;"f(""c"")";"c; d";\r\n',
        ),
        ("a.csv", '"a","A"\n', "b → B", '"b","B"\n'),
        ("a.tsv", 'a\t{"a": 1}\n', 'b → {"b": 1}', 'b\t{"b": 1}\n'),
        ("a.txt", "in: a\tout: A\n", "b → B", "in: b\tout: B\n"),
    ],
)
def test_a_pair_is_written_as_the_training_file_is(tmp_path, name, training, new, expected):
    assert written(tmp_path, name, training, new) == expected


RASA = """version: "3.1"
nlu:
  - intent: fly
    examples: |
      - to [NYC](city:New York) from [Rome]{"entity":"city","role":"from"}
  - synonym: New York
    examples: |
      - the big apple
"""


def test_rasa_gets_its_values_and_roles_back(tmp_path):
    text = written(
        tmp_path,
        "nlu.yml",
        RASA,
        "to the big apple's port → [IN:fly to [SL:city the big apple ] 's port ]",
        "NYC-Oslo → [IN:yes [SL:city@from NYC ] - [SL:city Oslo ] ]",
    )
    assert YAML(typ="safe").load(text) == {
        "version": "3.1",
        "nlu": [
            {"intent": "fly", "examples": "- to [the big apple](city:New York)'s port\n"},
            {"intent": "yes", "examples": '- [NYC]{"entity":"city","role":"from","value":"New York"}-[Oslo](city)\n'},
        ],
    }
    assert len(YAML(typ="safe").load(RASA + text.partition("nlu:\n")[2])["nlu"]) == 4


def test_a_pair_that_the_format_cannot_hold_is_left_out(tmp_path, caplog):
    (train := tmp_path / "a.conll").write_text("go\tO\nhome\tB-place\n")
    assert write_like(tmp_path / "new.conll", [pair("a b c → O"), pair("a → O")], train) == 1
    assert "left out 1 pairs that the format cannot hold, such as a b c → O" in caplog.text
    with pytest.raises(CompgenError, match="no pair can be written"):
        write_like(tmp_path / "new.conll", [pair("a b c → O")], train)
    assert read_pairs(tmp_path / "new.conll") == [pair("a → O")]


WORDS = st.lists(st.text("aZ1é語#=:,;|'\"\\/-(){}", min_size=1, max_size=4), min_size=1, max_size=4)
SENTENCES = WORDS.map(" ".join)
VALUES = st.recursive(
    SENTENCES | st.sampled_from(["a\nb\t", 1, 2.5, None, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(SENTENCES, inner, max_size=2),
    max_leaves=4,
)


@given(SENTENCES, st.dictionaries(SENTENCES, VALUES, max_size=2), st.data())
def test_any_call_reads_back(tmp_path_factory, sentence, arguments, data):
    files = {
        "calls.jsonl": chat_row("pay"),
        "reply.jsonl": dialogue('"a"', r'"content": "```json\n{\"\\u00e9\":1}\n```"'),
        "objects.jsonl": '{"text": "a\\/b", "output": {}}',
        "a.csv": "source,target\n=a,A\n",
    }
    name = data.draw(st.sampled_from(list(files)))
    target = json.dumps({"name": "pay", "arguments": arguments}, ensure_ascii=False)
    written(tmp_path_factory.getbasetemp(), name, files[name], Pair.from_text(sentence, target))


@given(WORDS.filter(lambda words: '""' not in " ".join(words)), st.data())
def test_any_tags_read_back(tmp_path_factory, words, data):
    files = {
        "tabs.conll": "# intent = Go\ngo\tO\n",
        "spaces.conll": "# intent = Go\ngo O\n",
        "tags.jsonl": '{"tokens": ["go"], "tags": ["O"], "intent": "Go"}',
    }
    name = data.draw(st.sampled_from(list(files)))
    tags = [data.draw(st.sampled_from(["O", "B-a", "I-a"])) for _ in words]
    written(tmp_path_factory.getbasetemp(), name, files[name], Pair(tuple(words), ("Go", *tags)))


@given(st.lists(st.tuples(SENTENCES, st.sampled_from(["", "city", "a%20b@to#1", "a&b"]), st.booleans()), min_size=1))
def test_any_entities_read_back(tmp_path_factory, stretches):
    source = "".join(text + " " * spaced for text, _, spaced in stretches)
    pieces = (f" [SL:{label} {text} ] " if label else text + " " * spaced for text, label, spaced in stretches)
    written(tmp_path_factory.getbasetemp(), "nlu.yml", RASA, Pair.from_text(source, f"[IN:fly {''.join(pieces)} ]"))


ROWS = [
    (f"{verb} the {thing}", f"{verb}({thing})")
    for verb in ("open", "shut", "lock")
    for thing in ("door", "gate", "box")
][:-1]


@pytest.mark.parametrize(
    ("kind", "out", "flags", "start"),
    [
        ("chat", "new.jsonl", [], '{"messages"'),
        ("chat", "new.jsonl.gz", [], '{"messages"'),
        ("chat", "new.tsv", [], r"[a-z ]+\t\w+\("),
        ("chat", "new.txt", ["--format", "input"], '{"messages"'),
        ("keys", "new.jsonl", ["--format", "input"], '{"input": '),
        ("keys", "new.jsonl", [], '{"input": '),
        ("keys", "new.jsonl", ["--format", "tsv"], None),
        ("chat", "new.txt", ["--format", "tsv"], r"[a-z ]+\t"),
    ],
)
def test_the_format_that_augment_chooses(tmp_path, kind, out, flags, start):
    row = dialogue('"%s"', '"content": "%s"') if kind == "chat" else '{"input": "%s", "output": "%s"}\n'
    (tmp_path / "train.jsonl").write_text("".join(row % both for both in ROWS))
    command = ["augment", str(tmp_path / "train.jsonl"), "--out", str(tmp_path / out), *flags]
    if start is None:
        assert "tab-separated" in compgen(*command, fails=True)
        return
    compgen(*command, origins=tmp_path / "origins.jsonl")
    content = (tmp_path / out).read_bytes()
    lines = (gzip.decompress(content) if out.endswith(".gz") else content).decode().splitlines()
    assert lines and all(re.match(start, line) for line in lines)
    origins = map(json.loads, (tmp_path / "origins.jsonl").read_text().splitlines())
    assert [Pair.from_text(one["source"], one["target"]) for one in origins] == read_pairs(tmp_path / out)


def prompted(prompt, sentence, **arguments):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": sentence}]
    answer = {"role": "assistant", "content": f"<tool_call>{call('book', **arguments)}</tool_call>"}
    return json.dumps({"messages": [*messages, answer]}) + "\n"


TRIPS = "".join(
    prompted(f"Today is {day} May 2024. The user is {user}.", sentence, city=sentence.split()[-1], day=meant, user=user)
    for day, user, sentence, meant in [
        (3, "ann", "tomorrow I fly to Oslo", "2024-05-04"),
        (9, "bob", "book me today to Rome", "2024-05-09"),
        (20, "ann", "in two days I leave for Bern", "2024-05-22"),
    ]
)


def test_a_new_row_gets_the_system_prompt_that_its_values_come_from(tmp_path):
    (train := tmp_path / "train.jsonl").write_text(TRIPS)
    main(["augment", str(train), "--no-read-back", "--out", str(tmp_path / "new.jsonl")])
    prompts = {}
    for row in map(json.loads, (tmp_path / "new.jsonl").read_text().splitlines()):
        prompts.setdefault(row["messages"][1]["content"].split()[0], set()).add(row["messages"][0]["content"])
    assert prompts == {
        "tomorrow": {"Today is 3 May 2024. The user is ann."},
        "book": {"Today is 9 May 2024. The user is bob."},
        "in": {"Today is 20 May 2024. The user is ann."},
    }


def test_a_pair_is_left_out_if_no_system_prompt_has_all_its_values(tmp_path):
    (train := tmp_path / "train.jsonl").write_text(TRIPS)
    pairs = [("off to Graz today", call("book", city="Graz", day="2024-05-09", user=user)) for user in ("ann", "bob")]
    assert write_pairs(tmp_path / "new.jsonl", pairs, like=train) == 1
    assert "The user is bob" in (tmp_path / "new.jsonl").read_text()


def test_half_a_surrogate_pair_beside_the_pair_is_written_as_it_was(tmp_path):
    training = '{"text": "go to Malmö", "target": "go(a)", "note": "cut \\ud83d"}\n'
    assert '"note": "cut \\ud83d"' in written(tmp_path, "a.jsonl", training, "go home → go(b)")


def test_the_items_of_a_listed_target_stay_whole(tmp_path):
    training = '{"text": "go to New York", "target": ["go", "New York", 2]}\n'
    new = written(tmp_path, "a.jsonl", training, "New York, go → New York go 2")
    assert json.loads(new)["target"] == ["New York", "go", 2]
    with pytest.raises(CompgenError, match="no pair can be written"):
        write_pairs(tmp_path / "b.jsonl", [("go to San Remo", "go San Remo 2")], like=tmp_path / "train-a.jsonl")
