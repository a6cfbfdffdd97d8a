"""Training on targets that fill slots, through the real commands."""

import json

import pytest
from cafe import cafe, python, sorted_expression, tags, target_of, tool_call, worded_tree
from commands import TASK, call, compgen, generate, lines_of, logged, train, write_pairs
from languages import pair

from fairseq_compgen import predict
from fairseq_compgen.stored.rows import read_rows


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cafe")
    pairs = cafe(190)
    files = [write_pairs(folder / name, rows) for name, rows in [("train.tsv", pairs[:160]), ("test.tsv", pairs[160:])]]
    (folder / "values.tsv").write_text("name\tUma Rae Park\nname\tKit\n")
    flags = ["--max-update", 350, "--warmup-updates", 30, "--batch-size", 16, "--augmenter-warmup", 300]
    compgen("run", files[0], "-n", 700, "--", *flags, test=files[1], values=folder / "values.tsv", out=folder / "run")
    return folder / "run"


def test_tool_calls_are_learned_and_chosen_by_tree_match(run):
    result = json.loads((run / "result.json").read_text())
    assert result["tree_match"] >= 90 and result["well_formed"] == 100 and result["signature"]["notation"] == "json"
    assert float(logged((run / "train.log").read_text(), "valid")[-1]["valid_tree_match"]) >= 75
    assert "Kit" in (run / "augmented.tsv").read_text()


@pytest.mark.parametrize("name", ["Xavier", "Anna Maria Luisa Della Rovere", "D'Arcy", "St.\u00a0John", "Anne-Marie"])
def test_a_new_value_is_copied_whole(run, name):
    sentence = f"make two rolls for {name} at noon"
    assert predict(run, [sentence]) == [target_of(sentence, tool_call)]


def test_it_is_scored_on_what_fairseq_generate_predicts(run):
    flags = {"beam": 5, "unnormalized": True, "path": run / "checkpoints/checkpoint_best.pt"}
    printed = lines_of("D", generate(run / "data", run / "checkpoints", **flags))
    assert printed == dict(enumerate(row[2] for row in read_rows(run / "predictions.tsv")))


def test_references_can_be_scored(run):
    output = generate(run / "data", run / "checkpoints", score_reference=True)
    assert len(lines_of("H", output)) == 30


def test_fairseq_interactive_answers_in_the_notation(run):
    options = TASK | {"path": run / "checkpoints/checkpoint_best.pt", "stdin": "cancel the order for Ivo\n"}
    output = call("fairseq-interactive", run / "data", **options)
    assert lines_of("D", output) == {0: '{"name": "cancel", "arguments": {"name": "Ivo"}}'}


@pytest.mark.parametrize("written", [python, tags, worded_tree, sorted_expression])
def test_fairseq_train_substitutes_in_a_prepared_folder(written, tmp_path):
    compgen("prepare", write_pairs(tmp_path / "train.tsv", cafe(60, written)), out=tmp_path / "data")
    options = {
        "augmented": tmp_path / "data/train.tsv",
        "augmenter_warmup": 0,
        "clean_share": 0,
        "disable_validation": True,
    }
    output = train(tmp_path / "data", tmp_path / "saved", max_update=3, no_save=True, **options)
    assert all(float(step["substituted"]) > 0.3 for step in logged(output, "train_inner"))


def test_lasp_takes_nested_trees_and_says_so_of_flat_ones(tmp_path):
    flat = write_pairs(tmp_path / "flat.tsv", cafe(30, tags))
    assert "LASP needs targets that nest" in compgen(
        "run", flat, test=flat, model="lasp", out=tmp_path / "no", fails=True
    )
    rows = [
        pair(f"{verb} {who} 's {kin} → [IN:{verb} {verb} [SL:TO [IN:KIN [SL:OF {who} ] 's [SL:KIND {kin} ] ] ] ]")
        for verb in ("call", "text")
        for who in ("Ada", "Bo", "Li")
        for kin in ("son", "aunt")
    ]
    nested = write_pairs(tmp_path / "nested.tsv", rows)
    flags = ["--max-update", 150, "--warmup-updates", 10, "--splitter-updates", 60, "--dropout", 0]
    compgen("run", nested, "--", *flags, dev=nested, test=nested, model="lasp", out=tmp_path / "run")
    assert json.loads((tmp_path / "run/result.json").read_text())["tree_match"] >= 75


def test_line_breaks_tabs_and_runs_of_spaces_stay_in_every_file_of_a_run(tmp_path):
    texts = ["see you\nsoon", "a\tb", "two  spaces", "hello", "thanks", "bye now"]
    rows = [
        (f"{verb} {text} to Bo", json.dumps({"name": verb, "arguments": {"text": text}}))
        for verb in ("mail", "post")
        for text in texts
    ]
    for name, own in ("train", rows[:6] + rows[9:]), ("test", rows[6:9]):
        lines = (json.dumps({"source": source, "target": target}) for source, target in own)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    run, options = tmp_path / "run", {"dev": tmp_path / "train.jsonl", "test": tmp_path / "test.jsonl"}
    line = ["run", tmp_path / "train.jsonl", "--", "--max-update", 80, "--warmup-updates", 5, "--dropout", 0]
    output = compgen(*line, method="spansub", out=run, **options)

    assert set(rows[6:9]) <= set(map(tuple, read_rows(run / "augmented.tsv")))
    assert read_rows(run / "predictions.tsv") == [[source, target, target] for source, target in rows[6:9]]
    assert predict(run, [source for source, _ in rows]) == [target for _, target in rows]
    assert all(len(entry.split()) == 2 for file in run.glob("data/dict.*") for entry in file.read_text().splitlines())
    assert output.endswith(compgen("score", run)) and output.endswith(compgen("score", run / "predictions.tsv"))
    assert compgen(*line, out=run, **options) == output
    compgen("report", run, out=tmp_path / "report.html")


def test_what_was_begun_as_calls_goes_on_as_calls(tmp_path):
    file = write_pairs(tmp_path / "train.tsv", cafe(30, python))
    options = {"test": write_pairs(tmp_path / "test.tsv", cafe(2, python)), "method": "none", "out": tmp_path / "run"}
    flags = ["--max-target-positions", 64, "--max-update"]
    compgen("run", file, "--", *flags, 1, notation="calls", **options)
    compgen("run", file, "--", *flags, 2, **options)
    signature = json.loads((tmp_path / "run/result.json").read_text())["signature"]
    assert (signature["notation"], signature["updates"]) == ("calls", 2)
    assert "already prepared" in compgen("prepare", file, test=options["test"], out=tmp_path / "run/data", errors=True)


def test_a_run_trains_although_a_new_pair_is_spaced_as_no_training_row_is(tmp_path):
    rows = [(f"{verb}{city}。", city) for verb in ("订票去", "我想去") for city in ("北京", "上海", "广州")]
    rows += [(f"{verb}{city}", city) for verb, city in (("订票去", "Oslo"), ("我想去", "Oslo"), ("我想去", "Rome"))]
    file = write_pairs(tmp_path / "a.tsv", [pair(f'{said} → go(to="{city}")') for said, city in rows])
    compgen("run", file, "--", "--max-update", 2, test=file, method="spansub", out=tmp_path / "run")
    assert "去Oslo。" in (tmp_path / "run/augmented.tsv").read_text("utf-8")
    assert "spaced as no training row is" in (tmp_path / "run/train.log").read_text("utf-8")
