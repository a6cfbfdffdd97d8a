"""Mixed precision. What a CPU can do runs on both devices."""

from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
from commands import (
    checkpoint,
    compgen,
    generate,
    last_score,
    logged,
    same,
    train,
    train_observed,
    weights,
    write_pairs,
)
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.optim.sgd import SGD
from mail import mail
from test_lasp_models import build
from tiny_bart import model_flags

from fairseq_compgen import plugin
from fairseq_compgen.evaluation.result import read_result
from fairseq_compgen.models.hardware import has_bf16
from fairseq_compgen.models.lasp.trajectory import FIN, SHIFT
from fairseq_compgen.pipeline.flags import parse_flags
from fairseq_compgen.pipeline.train import _can_halve
from fairseq_compgen.tasks.precision import Autocast, keep_recurrence_single, overflowed

CUDA = pytest.mark.cuda


def steps_of_phi(save_dir):
    optimizer = checkpoint(save_dir)["task_state"]["l2s2_augment"]["optimizer"]
    return {int(state["step"]) for state in optimizer["state"].values()}


@CUDA
@pytest.mark.parametrize("precision", [{}, {"fp16": True}, {"amp": True}, {"autocast": "bf16"}], ids=str)
def test_the_lstm_learns_on_a_gpu_and_decodes_on_either_device(data, tmp_path, precision):
    assert "CUDA enviroments" in train(data, tmp_path, max_update=300, augmenter_warmup=20, **precision)
    assert min(last_score(generate(data, tmp_path, cpu=cpu)) for cpu in (None, True)) > 85


@CUDA
def test_the_default_run_of_the_encoder_predicts_and_exports_on_a_gpu(encoder, tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", mail(200))
    flags = ["--", "--max-update", 60, "--lr", 0.01]
    compgen("run", file, "-n", 200, *flags, dev=file, test=file, model="encoder", encoder=encoder, out=tmp_path / "run")
    assert "CUDA enviroments" in (tmp_path / "run/train.log").read_text()
    assert read_result(tmp_path / "run")["exact_match"] > 10
    compgen("export", tmp_path / "run", out=tmp_path / "package")


@CUDA
def test_lasp_goes_through_its_stages_on_a_gpu_and_decodes_alike_on_either_device(tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", mail(200))
    compgen("prepare", file, test=file, out=tmp_path / "data")
    stages = {"parser_updates": 20, "splitter_updates": 200, "max_update": 240, "distributed_world_size": 1}
    assert "CUDA enviroments" in train(tmp_path / "data", tmp_path, task="lasp", arch="lasp", **stages)
    on_gpu, on_cpu = (last_score(generate(tmp_path / "data", tmp_path, task="lasp", cpu=cpu)) for cpu in (None, True))
    assert on_gpu > 60 and on_gpu == pytest.approx(on_cpu, abs=2)


@pytest.mark.parametrize(
    ("arch", "cpu"),
    [("bart_lean", True), *(pytest.param(arch, None, marks=CUDA) for arch in ("bart_lean", "bart_base"))],
)
def test_bf16_changes_the_rounding_alone_and_every_weight_stays_single(bart_data, bart, tmp_path, arch, cpu):
    options = model_flags(bart, arch) | {"max_update": 3, "augmenter_warmup": 1, "dropout": 0, "lr": 1e-3, "cpu": cpu}
    outputs = [train(bart_data, tmp_path / choice, autocast=choice, **options) for choice in ("off", "bf16")]
    exact, rounded = (float(logged(output, "train_inner")[0]["loss"]) for output in outputs)
    assert rounded == pytest.approx(exact, rel=0.02)
    theta, phi = weights(tmp_path / "bf16")
    assert not same(theta, weights(tmp_path / "off")[0])
    assert {w.dtype for w in (*theta.values(), *phi.values()) if w.is_floating_point()} == {torch.float32}
    assert "of 37 correct" in generate(bart_data, tmp_path / "bf16", autocast="bf16", cpu=cpu, max_len_b=4)


@pytest.mark.parametrize(
    "precision",
    [
        {"fp16": True, "fp16_init_scale": 2**16, "cpu": True, "fp16_no_flatten_grads": True},
        pytest.param({"fp16": True, "fp16_init_scale": 2**16}, marks=CUDA),
        pytest.param({"amp": True, "fp16_init_scale": 2**16, "amp_batch_retries": 20}, marks=CUDA),
    ],
    ids=["fp16 on a cpu", "fp16", "amp"],
)
def test_phi_is_not_updated_on_a_step_that_overflowed(data, tmp_path, precision):
    batches = train_observed(data, tmp_path, max_update=3, augmenter_warmup=0, **precision)["batches"]
    assert len(batches) > 3
    assert steps_of_phi(tmp_path) == {3}
    assert {w.dtype for w in weights(tmp_path)[1].values() if w.is_floating_point()} == {torch.float32}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=CUDA)])
@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_a_recurrent_layer_keeps_its_small_gradients_under_bf16(kind, device):
    layer, inputs = kind(8, 8).to(device), torch.randn(5, 2, 8, device=device).bfloat16()
    state = torch.zeros(1, 2, 8, device=device)

    def gradient(forward, dtype):
        start = (state.to(dtype),) * 2 if kind is torch.nn.LSTM else state.to(dtype)
        return torch.autograd.grad(1e-9 * forward(inputs.to(dtype), start)[0].sum(), layer.weight_hh_l0)[0]

    exact = gradient(layer, torch.float32)
    if device == "cpu" and has_bf16():  # where training leaves it to autocast
        keep_recurrence_single(layer)
    assert exact.any() and gradient(Autocast("bf16", layer)(layer), torch.bfloat16).equal(exact)


def test_bf16_on_a_cpu_without_it_runs_an_lstm_and_leaves_torchs_settings_alone(monkeypatch):
    monkeypatch.setattr("fairseq_compgen.tasks.precision.has_bf16", lambda device: False)
    layer, inputs = torch.nn.LSTM(8, 8), torch.randn(5, 2, 8)
    exact = layer(inputs)[0]
    assert Autocast("bf16", layer)(layer)(inputs)[0].equal(exact)
    assert torch.backends.mkldnn.enabled


@pytest.mark.parametrize("gradient", [1.0, torch.inf, torch.nan])
def test_an_overflow_under_amp_is_seen_in_the_gradients(gradient):
    weight = torch.nn.Parameter(torch.ones(2))
    weight.grad = torch.tensor([1.0, gradient])
    optimizer = AMPOptimizer.__new__(AMPOptimizer)  # its scaler needs a GPU
    optimizer.fp32_optimizer = SimpleNamespace(optimizer=torch.optim.SGD([weight]))
    assert overflowed(optimizer) == (gradient != 1)


def test_under_amp_the_gradients_are_unscaled_once():
    plugin.load()
    weight = torch.nn.Parameter(torch.ones(2))
    optimizer = AMPOptimizer.__new__(AMPOptimizer)
    optimizer.fp32_optimizer = SGD(Namespace(lr=[1], momentum=0, weight_decay=0), [weight])
    optimizer._grad_scaler = torch.amp.GradScaler("cpu", init_scale=128)
    optimizer.backward(weight.sum() / 2)
    optimizer.clip_grad_norm(10)
    optimizer.step()
    assert weight.tolist() == [0.5, 0.5]


def test_autocast_is_for_the_device_that_the_model_will_be_on():
    model = torch.nn.Linear(1, 1)
    assert Autocast("off", model, amp=True).dtype is None
    assert Autocast("off", model, amp=True, device=torch.device("cuda")).dtype is torch.float16


@pytest.mark.parametrize(("flags", "halved"), [("", True), ("--autocast off", True), ("--autocast bf16", False)])
def test_a_recipe_drops_fp16_for_another_precision(flags, halved, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert _can_halve(parse_flags(flags.split())) == halved


@pytest.mark.parametrize("precision", ["autocast", "another device"])
def test_lasp_keeps_its_tensors_of_one_kind(precision):
    """With `meta` as the default device, a tensor that is made without naming its device cannot meet the weights."""
    model = build().train()
    question, trajectory = model.question(tuple("abcd")), (SHIFT, SHIFT, 2, SHIFT, 2, SHIFT, FIN)
    with torch.backends.mkldnn.flags(False), torch.autocast("cpu") if precision == "autocast" else torch.device("meta"):
        log_prob = model.splitter.log_probs([question], [(0, trajectory)], model.span_vectors({}))
    assert log_prob.isfinite().all() and log_prob.dtype == torch.float32


def test_under_fp16_the_module_of_lasp_that_rests_takes_no_step(tmp_path):
    compgen("prepare", write_pairs(tmp_path / "pairs.tsv", mail(30)), out=tmp_path / "data")
    half = {"fp16": True, "fp16_no_flatten_grads": True, "fp16_init_scale": 1, "cpu": True, "disable_validation": True}
    train(tmp_path / "data", tmp_path, task="lasp", arch="lasp", parser_updates=0, max_update=3, **half)
    steps = {state["step"] for state in checkpoint(tmp_path)["last_optimizer_state"]["state"].values()}
    assert steps == {1, 2}


def test_two_kinds_of_precision_are_refused(data, tmp_path):
    assert "cannot be used with --fp16" in train(data, tmp_path, max_update=1, autocast="bf16", fp16=True, fails=True)
