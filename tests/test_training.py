"""The task under the real fairseq-train and fairseq-generate."""

import re

import pytest
from commands import ROOT, call, checkpoint, compgen, generate, last_score, logged, same, train, weights
from mail import intents, mail, s_expressions

from fairseq_compgen.core.files import write_lines
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.text import cut_marks
from fairseq_compgen.core.tokens import split_target


def test_substitution_teaches_a_word_that_training_has_only_on_its_own(data, tmp_path):
    """The model that substitutes is trained by hydra, with the shipped config."""
    options = {"max_update": 300, "best_checkpoint_metric": "exact_match", "maximize_best_checkpoint_metric": True}
    train(data, tmp_path / "plain", augmenter="none", **options)
    settings = [f"task.data={data}", f"checkpoint.save_dir={tmp_path}/l2s2", f"hydra.run.dir={tmp_path}"]
    settings += ["optimization.max_update=300", "lr_scheduler.warmup_updates=30", "task.augmenter_warmup=20"]
    settings += ["common.log_interval=1", "dataset.batch_size=16"]
    output = call("fairseq-hydra-train", *settings, config_dir=ROOT / "fairseq_compgen/config", config_name="lstm")
    assert last_score(generate(data, tmp_path / "plain")) < 20
    assert last_score(generate(data, tmp_path / "l2s2", path=tmp_path / "l2s2/checkpoint_best.pt")) > 85

    output = re.sub(r"\[(\w+)\]\[INFO\] - ", r"| \1 | ", output)  # hydra has its own log format
    updates = logged(output, "train_inner")
    assert {float(update["substituted"]) for update in updates[:20]} == {0}
    assert 0.3 < sum(float(update["substituted"]) for update in updates[20:]) / 280 < 0.5
    assert float(updates[30]["augmenter_reward"]) > 0 and float(updates[30]["augmenter_entropy"]) > 0
    (validation,) = logged(output, "valid")
    assert float(validation["valid_exact_match"]) >= 75
    assert not {"valid_substituted", "valid_augmenter_reward"} & validation.keys()


def test_until_the_warm_up_ends_the_task_is_translation(data, tmp_path):
    options = {"arch": "lstm", "encoder_embed_dim": 16, "decoder_embed_dim": 16, "decoder_out_embed_dim": 16}
    train(data, tmp_path / "stock", task="translation", user_dir=None, max_update=6, **options)
    output = train(data, tmp_path / "ours", max_update=6, augmenter_warmup=6, **options)
    assert same(checkpoint(tmp_path / "stock")["model"], checkpoint(tmp_path / "ours")["model"])
    assert "nothing will be substituted online in this run" in output


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "lstm", "decoder_out_embed_dim": 16, "augmenter": "random", "update_freq": 3, "eval_bleu": True},
        {"arch": "lstm", "decoder_out_embed_dim": 16, "augmenter_samples": 0, "update_freq": 2},
        {"arch": "transformer", "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_embed_dim": 16}
        | {"criterion": "label_smoothed_cross_entropy", "label_smoothing": 0.1, "batch_size": None, "max_tokens": 60},
    ],
    ids=["lstm", "own loss", "transformer"],
)
def test_a_stock_model_trains_under_the_task_and_decodes_without_it(data, tmp_path, options):
    output = train(
        data, tmp_path, max_update=6, augmenter_warmup=1, encoder_embed_dim=16, decoder_embed_dim=16, **options
    )
    updates = logged(output, "train_inner")
    assert max(float(update["substituted"]) for update in updates) > 0
    assert options.get("augmenter") == "random" or float(updates[-1]["augmenter_reward"]) > 0
    assert max(float(update["bsz"]) for update in updates) > 16 or "update_freq" not in options
    assert "of 37 correct" in generate(data, tmp_path, max_len_b=8)
    assert "BLEU4" in generate(data, tmp_path, task="translation", user_dir=None, scoring=None, max_len_b=8)
    assert not any("fc1_weight" in name for name in checkpoint(tmp_path)["model"])


def test_phi_moves_at_every_update_and_theta_does_not_feel_its_rate(data, tmp_path):
    """θ's first substituted batch is drawn before φ first moves, so only a crossing gradient could change it."""
    for name, rate in (("still", 0), ("moving", 0.1)):
        train(data, tmp_path / name, max_update=1, augmenter_warmup=0, augmenter_lr=rate, update_freq=2)
    (theta, phi), (other_theta, other_phi) = weights(tmp_path / "still"), weights(tmp_path / "moving")
    assert same(theta, other_theta) and not same(phi, other_phi)
    optimizer = checkpoint(tmp_path / "moving")["task_state"]["l2s2_augment"]["optimizer"]
    assert {int(state["step"]) for state in optimizer["state"].values()} == {1}


def test_a_folder_from_fairseq_preprocess_is_induced_once_even_if_read_only(tmp_path):
    rows = [*(Pair(cut_marks(row.source), split_target(row.target)) for row in mail(100)), Pair((), ("x",))]
    for side, language in enumerate(["x", "y"]):
        write_lines(tmp_path / f"all.{language}", (" ".join(row[side]) for row in rows))
    prefix, folder = tmp_path / "all", tmp_path / "bin"
    call("fairseq-preprocess", source_lang="x", target_lang="y", trainpref=prefix, validpref=prefix, destdir=folder)
    options = {"max_update": 7, "augmenter_warmup": 0, "cwd": tmp_path}
    first, second = (train(folder, tmp_path / name, **options) for name in ("first", "second"))
    assert float(logged(first, "train")[0]["train_substituted"]) > 0
    assert "inducing spans" in first and "inducing spans" not in second

    (cache,) = folder.glob("compgen-spans.*.json")
    cache.unlink()
    cache.mkdir()  # permissions would not stop root
    train(folder, tmp_path / "third", variables={"XDG_CACHE_HOME": str(tmp_path / "cache")}, **options)
    assert (tmp_path / "cache/fairseq-compgen" / cache.name).is_file()
    assert all(same(weights(tmp_path / "first")[0], weights(tmp_path / name)[0]) for name in ("second", "third"))


@pytest.mark.parametrize("notation", [intents, s_expressions])
def test_a_folder_whose_brackets_are_glued_to_words_is_substituted_in(tmp_path, notation):
    rows = mail(200, notation)
    for side, language in enumerate(["x", "y"]):
        write_lines(tmp_path / f"all.{language}", (" ".join(row[side]) for row in rows))
    prefix, folder = tmp_path / "all", tmp_path / "bin"
    call("fairseq-preprocess", source_lang="x", target_lang="y", trainpref=prefix, validpref=prefix, destdir=folder)
    output = train(folder, tmp_path / "run", max_update=7, augmenter_warmup=0, clean_share=0)
    assert float(logged(output, "train")[0]["train_substituted"]) > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "adversarial_nll"}, "--criterion adversarial_nll would make the model worse"),
        ({"augmenter_criterion": "cross_entropy"}, "--augmenter-criterion must be adversarial_nll"),
        ({"clean_share": 1.5}, "--clean-share must be at least 0 and below 1, not 1.5"),
        ({"best_checkpoint_metric": "exact_match"}, "needs --maximize-best-checkpoint-metric"),
        ({"augmented": "missing.tsv"}, "missing.tsv: No such file"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_bad_flags_get_one_message(data, tmp_path, options, message):
    assert message in train(data, tmp_path, max_update=1, fails=True, **options)


def test_it_never_trains_on_as_if_augmenting(tmp_path):
    (tmp_path / "pairs.tsv").write_text("good morning\tGREET\nsee you\tPART\n")
    compgen("prepare", tmp_path / "pairs.tsv", out=tmp_path / "data")
    assert "nothing to substitute" in train(tmp_path / "data", tmp_path, max_update=1, fails=True)


def test_a_run_that_ends_within_the_warm_up_says_so(data, tmp_path):
    assert "nothing was substituted" in train(data, tmp_path, max_epoch=1, afresh=True)
