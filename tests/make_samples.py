"""Adds to tests/samples what it lacks. A sample stands for what users have stored, so none is ever made again.

Usage, from tests/: ../.venv/bin/python make_samples.py
"""

import json
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from commands import ROOT, call, compgen, train, write_pairs
from tiny_bart import write_hugging_face
from tiny_encoder import write_encoder

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.core.pairs import Pair, Splits
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.pipeline.prepare import write_prepared
from fairseq_compgen.pipeline.source import Source

SAMPLES = ROOT / "tests/samples"
PAIRS = [
    Pair.from_text(f"{verb} {owner}{name}", f"{verb}({call.format(name)})")
    for verb in ("call", "mail")
    for owner, call in (("", "person({})"), ("the boss of ", "boss(person({}))"))
    for name in ("ann", "bob", "cy")
]
WITH_POSITIONS = [
    Pair.from_text(f"{'so ' * at}{verb}ed", f"{verb} p{at}") for verb in ("call", "mail") for at in range(3)
]
SIZES = {f"{side}_{name}": 16 for side in ("encoder", "decoder") for name in ("embed_dim", "hidden_size")}
LASP = SIZES | {"task": "lasp", "splitter_embed_dim": 8, "splitter_hidden_size": 8, "splitter_updates": 150}
ARCHITECTURES = {
    **dict.fromkeys(["lstm_copy_1x512", "lstm_copy_2x512"], SIZES | {"augmenter": "none"}),
    **dict.fromkeys(["lasp_base", "lasp_512", "lasp_base_512"], LASP),
    "transformer_3x3": {"augmenter": "none", "lr": 0.003}
    | {f"{side}_{name}": 16 for side in ("encoder", "decoder") for name in ("embed_dim", "ffn_embed_dim")},
}
"""Those that no sample run has."""

IN_NOTATION_OF = {
    "cogs": Pair.from_text("The owl hooted .", "* owl ( x _ 1 ) ; hoot . agent ( x _ 2 , x _ 1 )"),
    "geoquery/query": Pair.from_text("how big is oz", "answer ( size ( stateid ( 'oz' ) ) )"),
}
"""An invented pair for each benchmark whose form stores what it has learned."""

OWLS = [
    Pair.from_text(f"The {noun} {verb}ed .", f"* {noun} ( x _ 1 ) ; {verb} . agent ( x _ 2 , x _ 1 )")
    for noun in ("owl", "cat")
    for verb in ("hoot", "jump")
]

PARSED_TARGETS = {
    "json": '{{"name": "{0}", "arguments": {{"who": "{1}"}}}}',
    "python": "{0}(who='{1}')",
    "brackets": "[IN:{0} {0} [SL:WHO {1} ] ]",
    "tags": "{0} O B-who",
    "sql": "SELECT {0} FROM people WHERE name = '{1}'",
}


def in_notation(name):
    return [
        Pair.from_text(f"{verb} {who}", PARSED_TARGETS[name].format(verb, who))
        for verb in ("phone", "mail")
        for who in ("Ann", "Bob", "Cy", "Di", "Ed", "Flo")
    ]


def parsed(name, out):
    """A run for JSON, and a prepared folder for the others."""
    write_pairs(Path(f"{name}.tsv"), in_notation(name)[:-1])
    every = write_pairs(Path(f"{name}-all.tsv"), in_notation(name))
    if name == "json":
        run(out, "lstm", SIZES, f"{name}.tsv", every)
    else:
        compgen("prepare", f"{name}.tsv", dev=every, out=out, cwd=Path.cwd())


def parsed_run(name, out):
    write_pairs(Path(f"{name}.tsv"), in_notation(name)[:-1])
    every = write_pairs(Path(f"{name}-all.tsv"), in_notation(name))
    run(out, "lstm", SIZES, f"{name}.tsv", every, "--no-save-optimizer-state", method="none")


def with_line_breaks(out):
    """A run on calls whose .tsv files are quoted."""
    rows = [{"source": " ".join(source).replace(" ", "\n", 1), "target": " ".join(target)} for source, target in PAIRS]
    Path("lines.json").write_text(json.dumps(rows))
    run(out, "lstm", SIZES, "lines.json", "lines.json", "--no-save-optimizer-state", method="none")


def with_types(out):
    """A run whose compgen.json, of version 5, has the types of its programs."""
    run(out, "lstm", SIZES, "train.tsv", "all.tsv", "--no-save-optimizer-state", method="none")


def with_lexicon(out):
    """A run whose compgen.json, of version 7, has a lexicon, since each of these openings is in one sentence only."""
    openings = ["please", "kindly", "now", "just", "quickly", "first"]
    rows = [Pair((opening, *source), target) for opening, (source, target) in zip(openings, PAIRS[::2], strict=True)]
    write_pairs(Path("spoken.tsv"), [*PAIRS, *rows])
    run(out, "lstm", SIZES, "spoken.tsv", "all.tsv", method="none")
    record = Path(out, "run.json")
    record.write_text(record.read_text().replace(f"{Path.cwd()}/", ""))


def with_values(out):
    """A run whose compgen.json, of version 6, has roles that are read, an enum and a reply."""
    said = {"tomorrow": "2022-03-16", "today": "2022-03-15", "in 3 days": "2022-03-18", "yesterday": "2022-03-14"}
    rows = [
        Pair.as_written(f"{count} for {room} {words}", f'go(n={n}, room="{room.lower()}", on="{day}")')
        for count, n in (("two", 2), ("7", 7))
        for room in ("Hall", "Den")
        for words, day in said.items()
    ]
    write_pairs(Path("values.tsv"), [*rows, Pair.as_written("thanks a lot", "You are welcome.")])
    rooms = {"properties": {"room": {"enum": ["hall", "den"]}}}
    Path("tools.json").write_text(json.dumps([{"name": "go", "parameters": rooms}]))
    run(out, "lstm", SIZES, "values.tsv", "values.tsv", method="none", schema="tools.json")
    record = Path(out, "run.json")
    record.write_text(record.read_text().replace(f"{Path.cwd()}/", ""))


def run(out, model, options, file="train.tsv", every="all.tsv", *switches, **own):
    flags = [
        word for name, value in options.items() if name != "task" for word in (f"--{name.replace('_', '-')}", value)
    ]
    flags = ["--", *flags, "--max-update", 300, "--warmup-updates", 10, "--dropout", 0, *switches]
    flags += ["--no-save-optimizer-state"] * (model != "lstm")
    compgen("run", file, *flags, dev=every, test=every, model=model, out=out, cwd=Path.cwd(), **own)
    for pattern in ("*.log", ".lock", "checkpoints/checkpoint_*_*.pt"):
        for file in Path(out).glob(pattern):  # logs name this machine's paths
            file.unlink()


def exported(run, out):
    """Only the data, since `load` runs none of an export's code."""
    compgen("export", run, out="package", cwd=Path.cwd())
    shutil.copytree("package/compgen_parser/model", Path(out, "model"))


def checkpoint(out):
    options = {"max_update": 400, "dropout": 0, "no_save_optimizer_state": True} | ARCHITECTURES[Path(out).stem]
    train("lstm/data", "saved", arch=Path(out).stem, cwd=Path.cwd(), **options)
    shutil.move("saved/checkpoint_last.pt", out)
    shutil.rmtree("saved")


def bart(out):
    compgen("convert-bart", write_hugging_face(Path("tiny"), d_model=16).resolve(), out=out, cwd=Path.cwd())


def with_encoder(out):
    """It also has the first confidence.json."""
    options = {"decoder_hidden_size": 16, "lr": 0.02}
    write_pairs(Path("json.tsv"), in_notation("json")[:-1])
    every = write_pairs(Path("json-all.tsv"), in_notation("json"))
    run(out, "encoder", options, "json.tsv", every, encoder=write_encoder(Path("tiny-encoder")), method="none")


def with_positions(out):
    """The first with --position-tokens, --copy-stems and --word-vectors."""
    file = write_pairs(Path("positions.tsv"), WITH_POSITIONS)
    options = SIZES | {"position_tokens": "p", "word_vectors": write_encoder(Path("tiny-encoder"))}
    run(out, "lstm", options, file, file, "--copy-stems", "--no-save-optimizer-state", method="none")


def preprocessed(out):
    for side, language in enumerate("xy"):
        Path(f"text.{language}").write_text(
            "".join(" ".join(pair[side]).replace("(", " ( ").replace(")", " )") + "\n" for pair in PAIRS[1:])
        )
    call(
        "fairseq-preprocess",
        source_lang="x",
        target_lang="y",
        trainpref="text",
        validpref="text",
        destdir=out,
        cwd=Path.cwd(),
    )
    train(out, "unsaved", max_update=1, no_save=True, cwd=Path.cwd())
    Path(out, "preprocess.log").unlink()


def in_form(name, out):
    pairs = [IN_NOTATION_OF[name]]
    write_prepared(
        Source(name, Splits(pairs, pairs, []), Calls(), BENCHMARKS[name].learn_forms(pairs), "induced", "auto"),
        Path(out),
    )


def as_published(out):
    """A run on invented rows of COGS, with run.json 5 and the classes `ends` of spans.json 3."""
    forms = BENCHMARKS["cogs"].learn_forms(OWLS)
    write_prepared(Source("cogs", Splits(OWLS[:-1], OWLS, OWLS), Calls(), forms, "gold", "ends"), Path("owls"))
    flags = ["--", *(word for name, size in SIZES.items() for word in (f"--{name.replace('_', '-')}", size))]
    flags += ["--max-update", 200, "--warmup-updates", 10, "--no-save-optimizer-state"]
    compgen("run", "owls", "-n", 200, *flags, as_published=True, method="spansub", out=out, cwd=Path.cwd())
    for file in (*Path(out).glob("*.log"), Path(out, ".lock")):
        file.unlink()


def in_pieces(out):
    compgen(
        "prepare",
        "train.tsv",
        dev="all.tsv",
        bpe="sentencepiece",
        pieces=40,
        tokenizer="moses",
        out=out,
        cwd=Path.cwd(),
    )


# A name that ends in -4 has version 4 of compgen.json, and version 2 of run.json, result.json and the task's state.
MAKERS = {
    "lstm": lambda out: run(out, "lstm", SIZES),
    "classes.txt": lambda out: compgen("spans", "train.tsv", out=out, cwd=Path.cwd()),
    "origins.jsonl": lambda out: compgen("augment", "train.tsv", out="new.tsv", origins=out, cwd=Path.cwd()),
    "preprocessed": preprocessed,
    "lasp": lambda out: run(out, "lasp", LASP),
    "converted": bart,
    "bart": lambda out: run(
        out, "bart", {"lr": 0.02, "adapter_rank": 8, "autocast": "off"}, bart="converted", method="spansub"
    ),
    "pieces": in_pieces,
    "encoder": with_encoder,
    "positions": with_positions,
    **{name: partial(parsed, name) for name in PARSED_TARGETS},
    **{f"{name}-run": partial(parsed_run, name) for name in PARSED_TARGETS if name != "json"},
    **{f"{name}-4": partial(parsed_run, name) for name in PARSED_TARGETS},
    "lines-4": with_line_breaks,
    "types-5": with_types,
    "checks-5": lambda out: run(out, "lstm", SIZES, method="spansub"),  # run.json 3, and the first checks.json
    "values-6": with_values,  # run.json 4, and confidence.json 2
    "published": as_published,
    "lexicon-7": with_lexicon,
    "export-lexicon": partial(exported, "lexicon-7"),  # export.json 2
    "export-encoder": partial(exported, "encoder"),
    "export-lstm": partial(exported, "json"),
    "classes-2.txt": lambda out: compgen("spans", "python", out=out, cwd=Path.cwd()),
    **{name.partition("/")[0]: partial(in_form, name) for name in IN_NOTATION_OF},
    **{f"{name}.pt": checkpoint for name in ARCHITECTURES},
}

if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    SAMPLES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(shutil.copytree(SAMPLES, folder, dirs_exist_ok=True))
        write_pairs(Path("train.tsv"), PAIRS[:-1])
        write_pairs(Path("all.tsv"), PAIRS)
        for name, make in MAKERS.items():
            if not (SAMPLES / name).exists():
                make(name)
                shutil.copytree(name, SAMPLES / name) if Path(name).is_dir() else shutil.copy(name, SAMPLES)
