"""LASP under compgen run and fairseq's own commands."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import TRAIN, call, checkpoint, compgen, generate, lines_of, logged, same, train, write_pairs
from mail import mail

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.evaluation.splits import read_splits
from fairseq_compgen.stored.rows import read_rows

LASP = {"task": "lasp", "arch": "lasp"}
PAIRS = mail(330)


def depth(pair):
    return " ".join(pair.target).count("(")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Every test target is deeper than any of training."""
    folder = tmp_path_factory.mktemp("lasp")
    shallow = write_pairs(folder / "train.tsv", [pair for pair in PAIRS if depth(pair) <= 4])
    deep = write_pairs(folder / "test.tsv", [pair for pair in PAIRS if depth(pair) > 4])
    stages = ["--max-update", 240, "--parser-updates", 20, "--splitter-updates", 200, "--log-interval", 10]
    compgen(
        "run", shallow, "--", *stages, "--batch-size", 16, "--dropout", 0.1, test=deep, model="lasp", out=folder / "run"
    )
    return folder / "run"


def test_it_parses_deeper_than_it_has_seen_which_its_base_parser_cannot(run, tmp_path):
    compgen("run", run / "data", "--", "--max-update", 200, "--batch-size", 16, model="lasp-base", out=tmp_path)
    lasp, base = (json.loads((folder / "result.json").read_text()) for folder in (run, tmp_path))
    assert lasp["exact_match"] > base["exact_match"] + 25
    assert lasp["split_share"] > 90 and "split_share" not in base
    assert lasp["signature"]["method"] == "none"


def test_one_command_runs_and_logs_every_stage(run):
    updates = logged((run / "train.log").read_text(), "train_inner")
    assert [int(update["stage"]) for update in updates] == [1] * 2 + [2] * 20 + [3] * 2
    assert float(updates[0]["split_share"]) == 0 and float(updates[-1]["split_share"]) > 80
    assert float(updates[-1]["correct_share"]) > 60 > float(updates[-1]["changed_share"])


def test_the_split_is_printed_stored_and_drawn(run, tmp_path):
    question = "count replies to messages from Zed"
    options = {"user_dir": "fairseq_compgen", "task": "lasp", "path": run / "checkpoints/checkpoint_best.pt"}
    output = call("fairseq-interactive", run / "data", print_spans=True, stdin=f"{question}\n\n", **options)
    assert "L\t1-6\treplies to messages from Zed\treplies ( $1\n" in output
    assert lines_of("D", output)[0] == compgen("predict", run, min_confidence=0, stdin=question).strip()
    assert lines_of("D", output)[0] == 'count(replies(sent_by(person("Zed"))))'

    compgen("report", run, out=tmp_path / "report.html")
    assert '<span class="box">' in (tmp_path / "report.html").read_text()


def test_it_is_scored_on_the_targets_and_spans_that_fairseq_generate_prints(run):
    flags = {"task": "lasp", "beam": 5, "print_spans": True, "path": run / "checkpoints/checkpoint_best.pt"}
    output = generate(run / "data", run / "checkpoints", **flags)
    assert lines_of("D", output) == dict(enumerate(row[2] for row in read_rows(run / "predictions.tsv")))
    stored = [f"L-{row}\t{span}" for row, spans in enumerate(read_splits(run / "splits.json")) for span in spans]
    assert sorted(stored) == sorted(line for line in output.splitlines() if line.startswith("L-"))


def test_a_resumed_run_has_the_memory_and_weights_of_an_unbroken_one(run, tmp_path):
    options = LASP | {"parser_updates": 2, "splitter_updates": 4, "max_update": 20, "disable_validation": True}
    train(run / "data", tmp_path / "unbroken", **options)
    train(run / "data", tmp_path / "resumed", **options | {"max_update": 15})
    assert "--memory-size (was 4, is 2)" in train(
        run / "data", tmp_path / "resumed", memory_size=2, fails=True, **options
    )
    train(run / "data", tmp_path / "resumed", **options | {"splitter_updates": None})  # it keeps the 4
    unbroken, resumed = (checkpoint(tmp_path / name) for name in ("unbroken", "resumed"))
    assert same(unbroken["model"], resumed["model"])
    memory = resumed["task_state"]["lasp"]["memory"]
    assert memory == unbroken["task_state"]["lasp"]["memory"] and 1 < max(len(splits) for _, splits in memory) <= 4


def train_in_two(data, save_dir, **options):
    """With the variables that torchrun would set. fairseq stops if the workers' gradients ever differ."""
    options = TRAIN | LASP | {"save_dir": save_dir, "cpu": True, "distributed_world_size": 2} | options
    with socket.create_server(("127.0.0.1", 0)) as free:
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    variables = [shared | {"RANK": rank, "LOCAL_RANK": "0"} for rank in "01"]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda own: call("fairseq-train", data, variables=own, **options), variables))
    return checkpoint(save_dir)


def test_two_workers_keep_one_memory_and_resume_to_the_same_weights(run, tmp_path):
    """An epoch has five batches, so it is three updates, and in the last one worker gets a dummy."""
    rows = (run / "data/train.tsv").read_text().splitlines()
    options = {"batch_size": -(-len(rows) // 5), "required_batch_size_multiple": 1, "disable_validation": True}
    options |= {"parser_updates": 1, "splitter_updates": 3}
    unbroken = train_in_two(run / "data", tmp_path / "unbroken", max_update=10, **options)
    halfway = train_in_two(run / "data", tmp_path / "resumed", max_update=7, ddp_backend="legacy_ddp", **options)
    assert len(halfway["task_state"]["lasp"]["memory"]) == len(set(rows))
    resumed = train_in_two(run / "data", tmp_path / "resumed", max_update=10, **options)
    assert same(unbroken["model"], resumed["model"]) and unbroken["task_state"] == resumed["task_state"]
    steps = [state["step"] for state in resumed["last_optimizer_state"]["state"].values()]
    assert (max(steps), min(steps)) == (7, 3), "each module rests in the other's turns"


def test_the_pretrained_parser_finds_split_points_and_the_modules_take_turns(run, tmp_path):
    options = {"parser_updates": 99, "max_update": 105, "no_trajectory_search": True, "splitter_updates": 0}
    updates = logged(train(run / "data", tmp_path, pretraining="parser", **LASP | options), "train_inner")[99:]
    assert all(update["stage"] == "2" and float(update["split_share"]) > 25 for update in updates)
    assert [bool(update.get("splitter_loss")) for update in updates] == [True, False, False] * 2
    assert [bool(update.get("parser_loss")) for update in updates] == [False, True, True] * 2


def test_clauses_are_concatenated_after_heuristic_splits_and_spansub_mixes_in(run, tmp_path):
    verbs, nouns = ["own", "see", "paint", "sell", "find", "lose"], ["car", "hat", "dog", "cup", "map", "key", "pen"]
    pairs = [
        Pair.from_text(f"who can {verb} some {noun}", f"SELECT ?x WHERE {{ ?y a {noun} . ?x {verb} ?y }}")
        for verb in verbs
        for noun in nouns
    ]
    file = write_pairs(tmp_path / "pairs.tsv", pairs)
    stages = ["--max-update", 100, "--parser-updates", 10, "--splitter-updates", 70, "--dropout", 0, "--batch-size", 21]
    compgen("run", file, "--", *stages, "--warmup-updates", 10, test=file, model="lasp", out=tmp_path / "sparql")
    result = json.loads((tmp_path / "sparql/result.json").read_text())
    assert result["exact_match"] > 80 and result["split_share"] > 50

    stages = ["--max-update", 4, "--parser-updates", 0, "--log-interval", 1]
    compgen("run", run / "data", "-n", 200, "--", *stages, model="lasp", method="spansub", out=tmp_path / "mixed")
    log = (tmp_path / "mixed/train.log").read_text()
    assert "ends the run before trajectory search" in log
    assert "mixing 200 generated pairs" in log and float(logged(log, "train_inner")[0]["split_share"]) > 75


def test_the_base_parser_writes_brackets_that_do_not_match(tmp_path):
    pairs = [Pair.from_text(*pair) for pair in [("smile", "ok : )"), ("range", "x [ 0 , 1 )"), ("frown", "no : (")]]
    file = write_pairs(tmp_path / "pairs.tsv", pairs * 4)
    flags = ["--max-update", 60, "--dropout", 0, "--rare-dropout", 0]
    assert "12 of 12" in compgen(
        "run", file, "--", *flags, dev=file, test=file, model="lasp-base", out=tmp_path / "run"
    )


def test_what_lasp_cannot_do_is_refused_before_training(files, data, run, tmp_path):
    out = tmp_path / "run"
    assert "most of these are neither" in compgen("run", files[0], model="lasp", out=out, fails=True)
    assert "offline methods only" in compgen("run", run / "data", model="lasp", method="l2s2", out=out, fails=True)
    assert not out.exists()
    assert "most of these are neither" in train(data, out, fails=True, **LASP)
    assert "need --task lasp" in train(data, out, arch="lasp", fails=True)
    assert "does not take --prefix-size" in generate(
        run / "data", run / "checkpoints", task="lasp", prefix_size=1, fails=True
    )
