"""The Python functions, fairseq's own ways into a run, and the files that `predict` and the readers take."""

import gzip
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError

import pandas as pd
import pytest
import torch
from commands import TASK, call, compgen, lines_of
from fairseq.models.transformer import TransformerModel
from hypothesis import given
from hypothesis import strategies as st
from make_samples import SAMPLES
from unread import spansub

from fairseq_compgen import CompgenError, read_pairs, train, write_pairs
from fairseq_compgen.benchmarks.download import fetch
from fairseq_compgen.core import files
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.formats.readers import read_sentences

PAIRS = [("red", "R"), ("blue", "B"), ("green", "G"), ("two red", "R R"), ("two blue", "B B")]
FRAME = pd.DataFrame([pair[::-1] for pair in PAIRS], columns=["program", "question"])
RECORDS = FRAME.to_dict("records")


@pytest.mark.parametrize(
    "held",
    [
        iter(PAIRS),
        FRAME,
        FRAME.assign(id=range(5), seen=pd.NaT),
        pd.DataFrame(PAIRS),
        pd.DataFrame(PAIRS).to_numpy(),
        RECORDS,
        FRAME.to_dict("list"),
        dict(PAIRS).items(),
    ],
    ids=lambda held: type(held).__name__,
)
def test_pairs_may_be_held_in_any_way(held):
    assert spansub(held) == [("two green", "G G")]


@pytest.mark.parametrize(
    ("held", "message"),
    [
        (FRAME.assign(program=["R", None, "G", "R R", "B B"]), "pair 2: 'program' is missing"),
        ({"train": RECORDS}, "pass one split"),
        ("pairs.tsv", "read_pairs reads a file"),
        ([("a", "A"), ("b", 2)], "pair 2: expected a source and a target"),
    ],
)
def test_what_holds_no_pairs(held, message):
    with pytest.raises(CompgenError, match=message):
        spansub(held)


TEXT = st.lists(st.text("ab,\"';=(é", min_size=1, max_size=4), min_size=1, max_size=3).map(" ".join)


@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4), st.sampled_from(["csv", "json", "jsonl.gz"]))
def test_what_is_written_is_read_again(tmp_path_factory, pairs, ending):
    path = tmp_path_factory.getbasetemp() / f"written.{ending}"
    assert write_pairs(path, pairs) == len(pairs) and read_pairs(path) == pairs


def test_an_object_is_a_json_target_and_a_file_can_be_imitated(tmp_path):
    (tmp_path / "like.csv").write_text("program;question\nR;red\nB;blue\n")
    write_pairs(PAIRS[2:3], tmp_path / "new.csv", like=tmp_path / "like.csv")
    write_pairs(tmp_path / "calls.tsv", [("at 9", {"name": "wake", "arguments": {"at": 9.5}})])
    assert (tmp_path / "new.csv").read_text().endswith("G;green\n")
    assert read_pairs(tmp_path / "calls.tsv") == [("at 9", '{"name": "wake", "arguments": {"at": 9.5}}')]


@pytest.mark.parametrize("orient", ["split", "records", "index", "columns", "table"])
@pytest.mark.parametrize("index", [range(5), list("vwxyz")], ids=["numbered", "named"])
@pytest.mark.parametrize("order", [1, -1])
def test_json_in_every_orientation_of_pandas(orient, index, order, tmp_path):
    FRAME.set_axis(index).iloc[:, ::order].to_json(tmp_path / "pairs.json", orient=orient)
    assert read_pairs(tmp_path / "pairs.json") == PAIRS
    assert [text for _, text, _ in read_sentences(tmp_path / "pairs.json", Layout())] == [one for one, _ in PAIRS]


@pytest.mark.parametrize("header", ["", "source,target\n"])
def test_a_tab_inside_a_cell_of_a_csv(header, tmp_path):
    (tmp_path / "pairs.csv").write_text(header + "go\tup,go(up)\ngo\tdown,go(down)\nstop,stop()\n")
    assert read_pairs(tmp_path / "pairs.csv") == [("go up", "go(up)"), ("go down", "go(down)"), ("stop", "stop()")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.txt", "hi, Ann\ncall Bo\n"),
        ("plain.csv", "hi, Ann\ncall Bo\n"),
        ("pairs.txt", "hi, Ann\tgreet(Ann)\ncall Bo\tcall(Bo)\n"),
        ("pairs.csv", '\ufeffMy export\r\n\r\ntarget,source\r\ngreet(Ann),"hi, Ann"\r\ncall(Bo),call Bo\r\n'),
        ("one.csv", 'Utterance\n"hi, Ann"\n\ncall Bo\n'),
        ("unquoted.csv", "text\nhi, Ann\ncall Bo\n"),
        ("unlabelled.tsv", "id\tquestion\tprogram\n1\thi, Ann\t\n2\tcall Bo\t\n"),
        ("rows.jsonl", '{"id": 1, "text": "hi, Ann"}\n{"id": 2, "text": "call Bo"}\n'),
        ("commas.tsv", "hi, Ann\ncall Bo\n"),
        ("column.json", '{"text": ["hi, Ann", "call Bo"]}'),
        ("list.json", '["hi, Ann", "call Bo"]'),
        (
            "chat.jsonl",
            "\n".join(json.dumps({"messages": [{"role": "user", "content": s}]}) for s in ("hi, Ann", "call Bo")),
        ),
        ("tags.conll", "hi,\tO\nAnn\tB-who\n\ncall\tO\nBo\tB-who\n"),
    ],
)
def test_the_sentences_of_a_file(name, text, tmp_path):
    (tmp_path / name).write_text(text, newline="")
    assert [sentence for _, sentence, _ in read_sentences(tmp_path / name, Layout())] == ["hi, Ann", "call Bo"]


def test_a_file_that_is_only_lines_keeps_them_all_and_one_in_doubt_gets_a_warning(tmp_path, caplog):
    (tmp_path / "lines.csv").write_text("call Sam\n\ntext Bo\n")
    assert [text for _, text, _ in read_sentences(tmp_path / "lines.csv", Layout())] == ["call Sam", "", "text Bo"]
    (tmp_path / "doubt.csv").write_text("hi, call Sam\nplease, text Bo\n")
    read_sentences(tmp_path / "doubt.csv", Layout())
    assert "whose first sentence is 'hi'" in caplog.text


def test_a_header_alone_is_no_sentence(tmp_path):
    (tmp_path / "empty.csv").write_text("id,question\n")
    assert read_sentences(tmp_path / "empty.csv", Layout()) == []


def test_predict_does_not_parse_a_header(tmp_path):
    (tmp_path / "new.csv").write_text("id,said\n1,call ann\n")
    assert (
        compgen("predict", SAMPLES / "lstm", input=tmp_path / "new.csv", source_column="said") == "call(person(ann))\n"
    )


def test_predict_prints_one_line_for_each_row(tmp_path):
    (tmp_path / "new.csv").write_text('text\n"call\nann"\n""\ncall bo\n')
    assert compgen("predict", SAMPLES / "lstm", input=tmp_path / "new.csv") == "call(person(ann))\n\ncall(person(bo))\n"


def test_a_file_is_refused_once_it_has_unpacked_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    (tmp_path / "pairs.tsv.gz").write_bytes(gzip.compress(b"a\tA\n" * 2**21)[:-20])  # its broken end is never reached
    with pytest.raises(CompgenError, match=r"pairs\.tsv\.gz holds more than 1 MiB"):
        read_pairs(tmp_path / "pairs.tsv.gz")


def test_a_replaced_output_is_mentioned(tmp_path):
    write_pairs(tmp_path / "pairs.tsv", PAIRS)
    first, second = (
        compgen("augment", tmp_path / "pairs.tsv", out=tmp_path / "new.tsv", errors=True) for _ in range(2)
    )
    assert "the earlier" not in first and f"replaced the earlier {tmp_path / 'new.tsv'}" in second


def test_a_download_outlasts_a_busy_server_and_a_cut_connection():
    answers = [(429, b""), (503, b""), (200, b"wh"), (200, b"whole"), (404, b""), (200, b"never")]

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", "5")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        get, url = fetch.retry_with(sleep=lambda _: None), f"http://127.0.0.1:{server.server_port}/"
        assert get(url) == b"whole"
        with pytest.raises(HTTPError):
            get(url)
        server.shutdown()


def test_a_checkpoint_from_numpy_1_opens_with_weights_only(tmp_path):
    import numpy as np

    torch.save({"loss": np.float64(1.5), "counts": np.arange(2)}, tmp_path / "new.pt", pickle_protocol=2)
    with zipfile.ZipFile(tmp_path / "new.pt") as new, zipfile.ZipFile(tmp_path / "old.pt", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))
    assert b"numpy.core.multiarray" in (tmp_path / "old.pt").read_bytes()
    assert torch.load(tmp_path / "old.pt", weights_only=True)["loss"] == 1.5


def test_fairseqs_own_ways_in_copy_unseen_words():
    run = SAMPLES / "json"
    hub = TransformerModel.from_pretrained(
        run / "checkpoints", "checkpoint_best.pt", str(run / "data"), user_dir="fairseq_compgen"
    )
    expected = '{"name": "mail", "arguments": {"who": "Zed"}}'
    assert hub.translate("mail Zed") == expected
    options = TASK | {"path": run / "checkpoints/checkpoint_best.pt", "stdin": "mail Zed\n", "replace_unk": True}
    assert lines_of("D", call("fairseq-interactive", run / "data", **options)) == {0: expected}


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"modle": "lstm"}, TypeError, "unexpected keyword argument 'modle'"),
        ({"model": "gru"}, CompgenError, "model must be one of auto, lstm, "),
        ({"test": PAIRS, "holdout": "random"}, CompgenError, "do not go together"),
        ({"test": [("a", "")]}, CompgenError, "test pair 1: the target is empty"),
        ({"test": PAIRS, "fairseq_flags": "--lr 1"}, CompgenError, "must be a list"),
    ],
)
def test_train_refuses_bad_keywords_before_it_writes(keywords, error, message, tmp_path):
    with pytest.raises(error, match=message):
        train(PAIRS, tmp_path / "run", **keywords)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("blank", ["", None, float("nan")])
def test_a_blank_record_is_skipped(blank, tmp_path):
    rows = [{"source": "a", "target": "A"}, {"source": blank, "target": blank}]
    assert write_pairs(tmp_path / "pairs.tsv", rows) == 1


def test_writing_over_the_file_that_is_imitated_warns_if_rows_are_lost(tmp_path, caplog):
    write_pairs(file := tmp_path / "pairs.csv", [("a", "A")])
    write_pairs(file, [("a", "A"), ("b", "B")], like=file)
    assert not caplog.text
    write_pairs(file, [("c", "C")], like=file)
    assert "loses those of its rows" in caplog.text
