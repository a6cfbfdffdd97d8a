"""Two real processes over gloo on loopback."""

import socket
from concurrent.futures import ThreadPoolExecutor

import launcher
import pytest
import torch
from commands import OBSERVED, TRAIN, call, compgen, same, train, weights
from fairseq.dataclass.configs import CommonConfig, DistributedTrainingConfig, FairseqConfig
from fairseq.distributed import utils as distributed_utils
from omegaconf import OmegaConf

from fairseq_compgen import plugin

DISTRIBUTED = {"cpu": True, "distributed_world_size": 2}


def train_in_two(data, save_dir, **options):
    """With the variables that torchrun would set. The test of docs/fairseq.md runs torchrun itself."""
    options = TRAIN | DISTRIBUTED | {"save_dir": save_dir, "augmenter_warmup": 0} | options
    with socket.create_server(("127.0.0.1", 0)) as free:
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}

    def work(rank):
        call(OBSERVED, data, variables=shared | {"RANK": rank, "LOCAL_RANK": "0"}, **options)

    launcher.start()  # before the threads, as it changes os.environ for a moment
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, "01"))
    return [torch.load(save_dir / f"worker{rank}.pt") for rank in (0, 1)]


@pytest.fixture(scope="module")
def options(files, tmp_path_factory):
    """An epoch has an odd number of batches, so that one worker gets a dummy."""
    augmented = tmp_path_factory.mktemp("offline") / "new.tsv"
    compgen("augment", files[0], out=augmented)
    return {"augmented": augmented, "batch_size": 24, "dropout": 0.2, "num_workers": 1, "max_update": 10}


@pytest.mark.cuda
@pytest.mark.parametrize("precision", [{}, {"fp16": True}, {"autocast": "bf16"}], ids=str)
def test_two_workers_on_a_gpu_keep_one_phi(data, options, tmp_path, precision):
    """They share the GPU, which NCCL would refuse."""
    one, other = train_in_two(data, tmp_path, cpu=None, distributed_backend="gloo", **options, **precision)
    assert same(one["phi"], other["phi"]) and one["batches"] != other["batches"]


def test_cpu_keeps_a_host_with_many_gpus_to_one_worker(monkeypatch):
    """fairseq's default for the number of workers is that of the GPUs."""
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 8)
    workers, calls = DistributedTrainingConfig(distributed_world_size=8), []
    cfg = FairseqConfig(common=CommonConfig(cpu=True), distributed_training=workers)
    plugin.load()
    distributed_utils.call_main(OmegaConf.structured(cfg), calls.append)
    assert [cfg.distributed_training.distributed_world_size for cfg in calls] == [1]


def test_several_workers_on_a_cpu_need_a_launcher(data, tmp_path):
    message = train(data, tmp_path, cpu=True, distributed_world_size=64, fails=True)
    assert "--distributed-world-size 64 needs GPUs. On a CPU, start fairseq-train's workers with torchrun" in message


def test_workers_keep_one_phi_and_resume_to_the_same_weights(data, options, tmp_path):
    one, other = train_in_two(data, tmp_path / "unbroken", **options)
    assert same(one["phi"], other["phi"]) and same(one["phi"], weights(tmp_path / "unbroken")[1])
    assert len(one["batches"]) != len(other["batches"])

    halfway, _ = train_in_two(data, tmp_path / "resumed", **options | {"max_update": 6})
    assert not same(halfway["phi"], one["phi"])
    for worker in train_in_two(data, tmp_path / "resumed", **options):
        assert worker["batches"][0]["update"] >= 6 and same(worker["phi"], one["phi"])
    assert same(weights(tmp_path / "resumed")[0], weights(tmp_path / "unbroken")[0])


def test_workers_with_the_same_rows_draw_different_substitutions(files, tmp_path):
    """Nearly every row is one pair, so that with one stream of draws both would train on the same."""
    rows = files[0].read_text().splitlines(keepends=True)
    (tmp_path / "pairs.tsv").write_text("".join(rows + rows[-1:] * 4000))
    compgen("prepare", tmp_path / "pairs.tsv", dev=files[1], out=tmp_path / "data")
    options = {"max_update": 5, "clean_share": 0, "augmenter": "random", "ddp_backend": "legacy_ddp"}
    workers = train_in_two(tmp_path / "data", tmp_path, **options)
    batches = zip(*(worker["batches"] for worker in workers), strict=True)
    assert all(sorted(one["rows"]) != sorted(other["rows"]) for one, other in batches)
