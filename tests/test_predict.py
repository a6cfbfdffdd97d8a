"""`predict` and `load(...).parse` on the sample runs: marks, bad rows, pipes and threads."""

import io
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import compgen
from hypothesis import given
from hypothesis import strategies as st
from make_samples import SAMPLES

from fairseq_compgen import CompgenError, load, predict
from fairseq_compgen.cli.main import build_parser
from fairseq_compgen.formats.readers import read_sentences
from fairseq_compgen.runtime.stream import arriving

RUN = SAMPLES / "encoder"
MAIL_ANN = '{"name": "mail", "arguments": {"who": "Ann"}}'


def run_predict(*arguments):
    args = build_parser("predict").parse_args(["predict", str(RUN), *map(str, arguments)])
    args.main(args)


def test_an_unsure_target_is_marked_in_text_and_bare_elsewhere():
    sentences = ["mail Ann", "don't mail Ann"]
    sure, unsure = load(RUN).parse(sentences)
    assert (sure.sure, sure.unused, unsure.sure, unsure.unused) == (True, [], False, ["don't"])
    assert predict(RUN, sentences) == [sure.target, unsure.target]
    assert compgen("predict", RUN, stdin="\n".join(sentences)) == f"{MAIL_ANN}\n<unsure> {unsure.target}\n"
    assert load(RUN).parse(sentences[1:], min_confidence=0)[0].sure
    assert list(json.loads(sure.as_json())) == ["source", "target", "confidence", "sure", "unused", "alternatives"]


def test_a_target_outside_the_schema_has_no_confidence_and_is_marked_in_python_too(tmp_path):
    manifest = shutil.copytree(RUN, tmp_path / "run") / "data/compgen.json"
    stored = json.loads(manifest.read_text())
    stored["forms"]["model"]["learned"]["tools"] = {"mail": {"properties": {"who": {"maxLength": 2}}}}
    manifest.write_text(json.dumps(stored))
    (answer,) = load(tmp_path / "run").parse(["mail Ann"])
    assert (answer.target, answer.confidence, answer.sure) == (MAIL_ANN, 0, False) and answer.faults
    assert predict(tmp_path / "run", ["mail Ann", "mail Cy"]) == [f"<unsure> {MAIL_ANN}", MAIL_ANN.replace("Ann", "Cy")]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"now": "soon"}, "--now must be"), ({"n_best": 0}, "from 1 to 100"), ({"min_confidence": 50}, "from 0 to 1")],
)
def test_bad_options(keywords, message):
    with pytest.raises(CompgenError, match=message):
        load(RUN).parse(["mail Ann"], **keywords)


def test_a_bad_line_spoils_only_itself(monkeypatch, capsys):
    lines = [b"\xef\xbb\xbfmail Ann", b"mail \xff", b"", b"a\0b", b"a " * 2000, b"a" * 300_000, b"mail Ann"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\r\n".join(lines))))
    with pytest.raises(SystemExit, match="1"):
        run_predict("--format", "jsonl")
    output, messages = (text.splitlines() for text in capsys.readouterr())
    assert [json.loads(line)["target"] for line in output] == [MAIL_ANN, "", "", "", "", "", MAIL_ANN]
    assert [line.split(": ")[1] for line in messages] == [f"standard input, line {n}" for n in (2, 4, 5, 6)]


def test_a_line_of_a_pipe_is_answered_before_the_next_comes(monkeypatch):
    (asked, ask), (answered, answer) = ((os.fdopen(r), os.fdopen(w, "w")) for r, w in (os.pipe(), os.pipe()))
    monkeypatch.setattr("sys.stdin", asked)
    monkeypatch.setattr("sys.stdout", answer)
    with asked, answered, ThreadPoolExecutor(2) as pool, answer:
        with ask:
            running = pool.submit(run_predict)
            for _ in range(2):
                print("mail Ann", file=ask, flush=True)
                assert pool.submit(answered.readline).result(60) == MAIL_ANN + "\n"
        running.result()


@given(st.lists(st.lists(st.sampled_from([b"a", b"\r", b"\n", b"\xc3\xa9"]), min_size=1).map(b"".join)))
def test_lines_do_not_depend_on_how_they_arrive(chunks):
    stream, left = io.BytesIO(), iter(chunks)
    stream.read1 = lambda _: next(left, b"")
    found = [one.text for batch in arriving(stream, "input") for one in batch]
    assert found == [line.decode() for line in b"".join(chunks).splitlines()]


def chat(*turns):
    return json.dumps({"messages": [{"role": role, "content": content} for role, content in turns]}).encode()


RESULT = [{"type": "tool_result", "content": "done"}]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("plain.txt", [b"one", b"t\xffo", b"three"]),
        ("table.csv", [b"id,text", b"1,one", b"2,t\xffo", b"3,three"]),
        ("wide.csv", [b"id,text", b"1,one", b"2,t,o", b"3,three"]),
        ("cut.jsonl", [b'{"text": "one"}', b'{"text": "tw', b'{"text": "three"}']),
        ("hollow.jsonl", [b'{"text": "one"}', b"{}", b'{"text": "three"}']),
        ("object.jsonl", [b'{"text": "one"}', b'{"text": {"a": 1}}', b'{"text": "three"}']),
        (
            "chat.jsonl",
            [
                chat(("user", "zero"), ("assistant", "Yes?"), ("user", "one")),
                chat(("nobody", "two")),
                chat(("user", "three"), ("assistant", "Wait."), ("user", RESULT)),
            ],
        ),
    ],
)
def test_a_bad_row_of_a_file_keeps_its_place(name, lines, tmp_path):
    (tmp_path / name).write_bytes(b"\n".join(lines))
    first, bad, last = read_sentences(tmp_path / name)
    assert (first[1:], last[1:]) == (("one", None), ("three", None))
    assert bad.error and bad.where.endswith(f"{name}, line {len(lines) - 1}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wide.txt", "one\ntwo\n".encode("utf-16"), "not UTF-8"),
        ("cut.json", b'[\n{"text": "one"},\n{"text": "two"}\n', "not JSON"),
        ("keys.jsonl", b'{"a": "x y", "b": "x", "c": "y"}\n' * 3, "--source-column"),
    ],
)
def test_a_fault_of_the_whole_file_is_one_error(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CompgenError, match=message):
        read_sentences(tmp_path / name)


@pytest.mark.parametrize("run", ["encoder", "json"])
def test_threads_and_batches_change_no_answer_and_leave_no_words_behind(run):
    parser, sentences = load(SAMPLES / run), [f"{'please ' * (n % 4)}mail Zed{'a' * n}" for n in range(12)]
    together = parser.parse(sentences)
    with ThreadPoolExecutor(4) as pool:
        alone = [answer for (answer,) in pool.map(lambda one: parser.parse([one]), sentences)]
    assert [one.target for one in alone] == [one.target for one in together]
    assert [one.confidence for one in alone] == pytest.approx([one.confidence for one in together], abs=1e-3)
    assert not parser.backend.task.src_dict._unseen_words and not parser.backend.task.tgt_dict._unseen_words


def test_a_sentence_of_several_rows_does_not_shift_the_vectors_of_the_others():
    backend = load(RUN).backend
    sources = [("mail", "Ann"), ("xqzjw" * 15,) * 20, ("phone", "Di") * 11]
    assert backend.vectors(sources)[2] == pytest.approx(backend.search(sources[2:])[0].vector, abs=1e-4)
