"""compgen run --model bart, with a tiny random BART."""

import json
from pathlib import Path

import fairseq  # noqa: F401  (lets weights_only read fairseq's settings)
import torch
from commands import checkpoint, compgen, logged
from preprocessing import command_of

from fairseq_compgen.pipeline.flags import train_flags
from fairseq_compgen.pipeline.recipes import covering, recipe_for
from fairseq_compgen.pretrained.folder import Bart


def run(files, bart, out, *flags, **options):
    compgen("run", files[0], "--", *flags, test=files[1], model="bart", bart=bart, out=out, **options)
    return json.loads((out / "result.json").read_text())


def test_it_learns_keeps_the_first_token_and_leaves_one_checkpoint(files, bart, tmp_path):
    flags = ["--max-update", 300, "--lr", 0.01, "--dropout", 0, "--save-interval-updates", 150, "--autocast", "off"]
    result = run(
        files, bart, tmp_path, *flags, "--adapter-rank", 8, "--augmenter-warmup", 290, "--augmenter-samples", 0
    )
    assert result["exact_match"] > 70
    assert result["signature"]["weights"].endswith(Bart.read(bart).fingerprint)
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["checkpoint_best.pt"]
    scores = [float(line["valid_exact_match"]) for line in logged((tmp_path / "train.log").read_text(), "valid")]
    assert torch.load(tmp_path / "checkpoints/checkpoint_best.pt")["extra_state"]["val_loss"] == max(scores)

    before, after = torch.load(bart / "model.pt")["model"], checkpoint(tmp_path / "checkpoints")["model"]
    changed = [name for name in before if not torch.equal(before[name][: len(after[name])], after[name])]
    assert changed and not any("embed" in name or name.startswith("encoder.layers") for name in changed)

    source, _, prediction = (tmp_path / "predictions.tsv").read_text().splitlines()[0].split("\t")
    assert compgen("predict", tmp_path, stdin=source).strip() == prediction


def test_the_papers_recipe_keeps_its_last_epoch_and_drops_half_precision_on_a_cpu(files, bart, tmp_path):
    flags = ["--max-epoch", 2, "--augmenter-warmup", 0, "--cpu"]
    assert run(files, bart, tmp_path, *flags, method="rands2", size="paper")["total"] == 37
    assert "'fp16': False" in (tmp_path / "train.log").read_text()
    assert [line["epoch"] for line in logged((tmp_path / "train.log").read_text(), "valid")] == [2]


def test_a_folder_that_was_prepared_for_another_bart_asks_for_it(bart_data, tmp_path):
    assert "holds no weights; pass --bart" in compgen("run", bart_data, model="bart", out=tmp_path, fails=True)


def test_the_papers_epochs_cover_the_generated_pairs_and_its_rate_is_fixed():
    recipe = recipe_for("bart", "paper", "geoquery/query")
    flags = train_flags(recipe, "l2s2_augment", {})
    assert flags["--best-checkpoint-metric"] == ["exact_match"] and "--total-num-update" not in flags
    assert flags["--max-epoch"] == flags["--save-interval"] == ["8"]
    assert covering(recipe, 100, 0).max_epoch == 8
    assert covering(recipe, 100, 900).max_epoch == 40


def test_the_script_prepares_with_barts_dictionary(files, bart, tmp_path):
    compgen(*command_of("bart.sh", files[0], tmp_path, "--bart", bart))
    assert Path(tmp_path, "dict.tgt.txt").read_text() == (bart / "dict.txt").read_text()
