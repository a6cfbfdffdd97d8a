"""`--model encoder` and its confidence, through the real commands."""

import json
import shutil

import pytest
from cafe import cafe, target_of, tool_call
from commands import TASK, call, checkpoint, compgen, generate, lines_of, logged, same, train, write_pairs

from fairseq_compgen import predict
from fairseq_compgen.pipeline.checkpoints import shrink
from fairseq_compgen.pipeline.run_folder import read_record
from fairseq_compgen.stored.rows import read_rows

OFFLINE = {"HF_HUB_OFFLINE": "1"}
SMALL = ["--decoder-hidden-size", 48, "--lr", 0.01, "--pretrained-lr-scale", 0.3, "--autocast", "off"]


@pytest.fixture(scope="module")
def run(encoder, tmp_path_factory):
    """`--model auto` chooses it. Its encoder is gone afterwards."""
    folder, pairs = tmp_path_factory.mktemp("encoder_run"), cafe(190)
    files = [write_pairs(folder / name, rows) for name, rows in [("train.tsv", pairs[:160]), ("test.tsv", pairs[160:])]]
    options = {"model": None, "encoder": shutil.copytree(encoder, folder / "encoder"), "out": folder / "run"}
    options["method"] = "spansub+l2s2"
    compgen("run", files[0], "-n", 500, "--", *SMALL, "--max-update", 250, test=files[1], **options)
    shutil.rmtree(folder / "encoder")
    return folder / "run"


def test_it_learns_with_l2s2(run):
    result, steps = (
        json.loads((run / "result.json").read_text()),
        logged((run / "train.log").read_text(), "train_inner"),
    )
    assert result["tree_match"] >= 85 and result["well_formed"] == 100 and result["confident_half"] >= 90
    assert float(steps[-1]["substituted"]) > 0.1 and float(steps[-1]["augmenter_reward"]) > 0
    assert {path.name for path in (run / "checkpoints").iterdir()} == {"checkpoint_best.pt"}
    assert result["signature"]["model"] == "encoder" and read_record(run).recipe.autocast == "auto"
    assert checkpoint(run / "checkpoints")["last_optimizer_state"]["state"] == {}


@pytest.mark.parametrize("name", ["Xavier", "McÉowyn ØSTBY", "D'Arcy", "St.\u00a0John"])
def test_a_value_comes_back_as_typed_though_the_tokenizer_loses_its_letters(run, name):
    sentence = f"make two rolls for {name} at noon"
    assert predict(run, [sentence]) == [target_of(sentence, tool_call)]


def test_json_lines_need_neither_the_network_nor_the_encoders_folder(run):
    sentences = [line.split("\t")[0] for line in (run / "predictions.tsv").read_text().splitlines()]
    output = compgen("predict", run, format="jsonl", n_best=8, stdin="\n".join(["", *sentences]), variables=OFFLINE)
    empty, *answers = map(json.loads, output.splitlines())
    assert empty == {"source": "", "target": "", "confidence": 0, "sure": False, "unused": [], "alternatives": []}
    assert [answer["target"] for answer in answers] == predict(run, sentences)
    stored = json.loads((run / "confidence.json").read_text())
    assert [answer["confidence"] for answer in answers] == pytest.approx(stored["test"], abs=0.01)
    assert stored["calibration"]["rows"] == 24
    for answer in answers:
        targets, confidences = (
            [one[key] for one in (answer, *answer["alternatives"])] for key in ("target", "confidence")
        )
        assert len(set(targets)) == 8 and all(map(json.loads, targets))
        assert list(confidences) == sorted(confidences, reverse=True) and sum(confidences) <= 1
    assert "goes with --format jsonl" in compgen("predict", run, n_best=2, fails=True)


def test_fairseqs_own_commands_decode_it(run):
    options = TASK | {"path": run / "checkpoints/checkpoint_best.pt", "stdin": "cancel the order for Ivy\n"}
    output = call("fairseq-interactive", run / "data", **options)
    assert lines_of("D", output) == {0: '{"name": "cancel", "arguments": {"name": "Ivy"}}'}
    assert len(lines_of("H", generate(run / "data", run / "checkpoints", score_reference=True))) == 30


def test_it_is_scored_on_what_fairseq_generate_predicts(run):
    flags = {"beam": 3, "unnormalized": True, "beam_margin": 5, "path": run / "checkpoints/checkpoint_best.pt"}
    printed = lines_of("D", generate(run / "data", run / "checkpoints", **flags))
    assert printed == dict(enumerate(row[2] for row in read_rows(run / "predictions.tsv"))) and len(printed) == 30


def test_the_report_helps_to_choose_a_threshold(run, tmp_path):
    compgen("report", run, out=tmp_path / "report.html")
    page, result = (tmp_path / "report.html").read_text(), json.loads((run / "result.json").read_text())
    assert f'<tr><td>0</td><td class="number">100.0</td><td class="number">{result["tree_match"]:.1f}</td>' in page
    assert 'alt="Accuracy against the share of rows answered"' in page


def test_a_resumed_training_on_flat_targets_ends_as_an_unbroken_one(data, encoder, tmp_path):
    options = {"arch": "encoder", "encoder": encoder, "optimizer": "two_rate_adam", "disable_validation": True}
    for folder, updates in [("whole", 4), ("broken", 2), ("broken", 4)]:
        train(data, tmp_path / folder, max_update=updates, augmenter_warmup=1, **options)
    assert same(*(checkpoint(tmp_path / folder)["model"] for folder in ("whole", "broken")))

    saved = (tmp_path / "whole").rename(tmp_path / "checkpoints")  # it trains on without the optimisers' moments too
    shutil.copy(saved / "checkpoint_last.pt", saved / "checkpoint_best.pt")
    shrink(tmp_path)
    output = train(data, saved, max_update=5, augmenter_warmup=1, restore_file=saved / "checkpoint_best.pt", **options)
    assert [step["num_updates"] for step in logged(output, "train_inner")] == ["5"]


def test_an_encoder_that_cannot_be_had_gets_one_error_and_leaves_nothing(files, tmp_path):
    options = {"test": files[1], "out": tmp_path / "run", "fails": True, "variables": OFFLINE, "afresh": True}
    error = compgen("run", files[0], model="encoder", encoder="nobody/nothing", **options).splitlines()[-1]
    assert error.startswith("error: the encoder nobody/nothing is not a folder, and could not be downloaded")
    assert not (tmp_path / "run").exists()
