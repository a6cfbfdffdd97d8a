"""The tables of docs/results.md: for each cell its run, its measure, and the paper's figure."""

from __future__ import annotations

from typing import NamedTuple

from fairseq_compgen.benchmarks.grammars import UNSEEN

ALL = "exact_match"
TREE = "tree_match"
SUBSET = "paper_subset"
ERROR = "calibration_error"
GENERATED = "test_pairs_generated"


class Cell(NamedTuple):
    run: str
    """The arguments of `fairseq-compgen run`."""
    measure: str = ALL
    """A key of result.json, or a case."""
    paper: float | None = None


class Table(NamedTuple):
    columns: list[str]
    rows: dict[str, list[Cell | None]]

    @property
    def runs(self) -> list[str]:
        return list(dict.fromkeys(cell.run for row in self.rows.values() for cell in row if cell))


def _across(sources: list[str], flags: str, papers: tuple[float, ...] = (), measure: str = ALL) -> list[Cell | None]:
    """One recipe on several data sets."""
    figures = papers or [None] * len(sources)
    return [Cell(f"{one} {flags}".strip(), measure, paper) for one, paper in zip(sources, figures, strict=True)]


def _measures(run: str, **papers: float | None) -> list[Cell | None]:
    """Several measures of one run."""
    return [Cell(run, measure, paper) for measure, paper in papers.items()]


def _cogs(flags: str, *papers: float | None) -> list[Cell | None]:
    cases = (ALL, "obj_pp_to_subj_pp", "pp_recursion", "cp_recursion")
    return _measures(f"cogs {flags}".strip(), **dict(zip(cases, papers or [None] * 4, strict=True)))


def _geoquery(run: str, paper: float | None = None) -> list[Cell | None]:
    generated = None if "--method none" in run else Cell(f"geoquery/{run}", GENERATED)
    return [*_measures(f"geoquery/{run}", exact_match=None, paper_subset=paper), generated]


def _lasp(run: str, paper: float | None = None) -> list[Cell | None]:
    subset = Cell(run, SUBSET) if run.startswith("geoquery") else None
    return [Cell(run, ALL, paper), subset, None if "lasp-base" in run else Cell(run, "split_share")]


_SCAN = ["scan/jump", "scan/around_right", "scan/turn_left", "scan/length"]
_MCD = ["scan/mcd1", "scan/mcd2", "scan/mcd3"]
_BRACKETED = "cogs --form bracketed"
_TABLE_8 = [*_MCD, _BRACKETED]
_PAPERS_ALIGNER = "--aligner simple-align --method"
_LONGER = f"scan/mcd1 {_PAPERS_ALIGNER} rands2 -- --max-update 5500"
_LEARNED = "--method spansub+l2s2"
_PUBLISHED = "--as-published"
_BRIEF = "-- --max-update 200 --warmup-updates 20 --augmenter-warmup 7"
_VECTORS = "-- --word-vectors sentence-transformers/all-MiniLM-L6-v2"
_LASP = "geoquery/query --model lasp"
_GRAMMARS = [f"grammars/{seed}" for seed in UNSEEN]
_REAL = {
    # The measures of the default method, where that was run.
    **dict.fromkeys(["sgd", "snips/train-350", "topv2/reminder-25"], (TREE, "slot_f1")),
    "sql/geography/query": (TREE,),
    "sql/advising/question": (),
    **dict.fromkeys(["atis/funql", "atis/lambda"], (TREE,)),
}

_ARMS = (" --method none", "", f" {_LEARNED}")

_ONCE = "--no-refit"
"""Data without a dev set was measured with one training, without the rows that became its dev set."""

_FULL_PRECISION = "-- --autocast off"

_ENCODER = {
    # The published figure, and whether the table has a run without augmentation.
    "topv2/reminder-500": (71.9, False),
    "snips": (None, False),
    "geoquery/query --aligner induced": (None, True),
}


def _encoder(data: str, published: float | None, has_plain: bool) -> list[Cell | None]:
    run = f"{data} --model encoder {_LEARNED} {_FULL_PRECISION}"
    others = ("well_formed", ERROR, "confident_half", "cpu_minutes")
    plain = Cell(f"{data} --model encoder --method none {_FULL_PRECISION}", TREE) if has_plain else None
    return [plain, Cell(run, TREE, published), *(Cell(run, measure) for measure in others)]


def _checked(data: str) -> list[Cell | None]:
    plain, usual, learned = (f"{data} --model encoder{flag}" for flag in _ARMS)
    others = (Cell(usual, measure) for measure in ("well_formed", ERROR, "confident_half", GENERATED))
    return [*(Cell(run, TREE) for run in (plain, usual, learned)), *others]


def _real(data: str, measures: tuple[str, ...]) -> list[Cell | None]:
    run = f"{data} --model lstm"
    learned = f"{run} {_LEARNED}"
    default = [Cell(run, measure) if measure in measures else None for measure in (TREE, "slot_f1")]
    return [Cell(f"{run} --method none", TREE), *default, Cell(learned, TREE), Cell(learned, GENERATED)]


def _timed(flags: str, *papers: float) -> list[Cell | None]:
    run = f"{_PAPERS_ALIGNER} {flags}"
    return [*_across(_MCD, run, papers), Cell(f"{_MCD[0]} {run}", "cpu_minutes")]


def _named(run: str) -> str:
    return f"`{run.removesuffix(_VECTORS).strip()}`" + (", with word vectors" if run.endswith(_VECTORS) else "")


def _published(method: str, *papers: float | None) -> list[Cell | None]:
    """The paper's own method is the default, so it has no flag."""
    sources = [*_MCD, "cogs", "geoquery/question", "geoquery/query", "geoquery/query --model bart"]
    cells: list[Cell | None] = []
    for source, paper in zip(sources, papers, strict=True):
        own, measure = ("spansub", SUBSET) if source.startswith("geoquery") else ("spansub+l2s2", ALL)
        run = f"{source} {_PUBLISHED}" + (f" --method {method}" if method != own else "")
        cells.append(None if paper is None and source != "geoquery/query" else Cell(run, measure, paper))
    return cells


def _hard(data: str, published: float | None = None) -> list[Cell | None]:
    others = (Cell(data, measure) for measure in (ERROR, GENERATED, "cpu_minutes"))
    return [Cell(f"{data} --method none"), Cell(data, ALL, published), *others]


TABLES = {
    "published": Table(
        ["`--method`", "MCD1", "MCD2", "MCD3", "COGS", "GeoQuery `question`", "`query`", "`query`, BART"],
        {
            "`spansub`": _published("spansub", 63.4, 72.9, 74.0, 91.8, 82.4, 81.4, 89.5),
            "`l2s2`": _published("l2s2", 55.1, 54.3, 70.8, 89.7, None, None, None),
            "`spansub+l2s2`": _published("spansub+l2s2", 67.4, 73.0, 80.2, 92.3, None, None, None),
        },
    ),
    "brief": Table(
        ["`--method`", "All rows", "Paper's subset", "CPU-minutes"],
        {
            f"`{method}`": _measures(
                f"geoquery/query --model bart {_PUBLISHED} --method {method} {_BRIEF}",
                exact_match=None,
                paper_subset=None,
                cpu_minutes=None,
            )
            for method in ("spansub", "l2s2", "spansub+l2s2")
        },
    ),
    "hard": Table(
        ["Data", "`none`", "The default", "Calibration error", "Generated", "CPU-minutes"],
        {
            f"`{data}`": _hard(data, published)
            for data, published in {
                "shaw/tmcd": 56.6,
                "shaw/length": 52.2,
                "overnight/calendar": None,
                f"overnight/blocks {_ONCE}": None,
            }.items()
        },
    ),
    "checked": Table(
        [
            "Data",
            "`none`",
            "The default",
            "`spansub+l2s2`",
            "Well-formed",
            "Calibration error",
            "The surer half",
            "Generated",
        ],
        {f"`{data}`": _checked(data) for data in ("sgd", "snips/train-350", "topv2/reminder-25")},
    ),
    "encoder": Table(
        ["Data", "`none`", "`spansub+l2s2`", "Well-formed", "Calibration error", "The surer half", "CPU-minutes"],
        {f"`{data}`": _encoder(data, *settings) for data, settings in _ENCODER.items()},
    ),
    "ablation": Table(
        ["Method", "MCD1", "MCD2", "MCD3", "COGS"],
        {
            "`none`": _across(_TABLE_8, "--method none", (8.9, 11.9, 6.0, 55.4)),
            "`rands2`": [None, None, None, Cell(f"{_BRACKETED} --method rands2", ALL, 89.7)],
            "`l2s2`": [None, None, None, Cell(f"{_BRACKETED} --method l2s2", ALL, 89.7)],
            "`spansub`": _across(_TABLE_8, "--method spansub", (63.4, 72.9, 74.0, 91.8)),
            "`spansub+rands2`, the default": _across(_TABLE_8, "", (63.3, 66.2, 71.2, 91.9)),
            "`spansub+l2s2`": _across(_TABLE_8, _LEARNED, (67.4, 73.0, 80.2, 92.3)),
            "The same, `--model transformer`": [
                *_across(_MCD, f"--model transformer {_LEARNED}", (27.0, 80.2, 63.3)),
                None,
            ],
            "Generated, by SpanSub": [*_across(_MCD, _LEARNED, measure=GENERATED), None],
        },
    ),
    "online": Table(
        ["Method", "MCD1", "MCD2", "MCD3", "CPU-minutes, MCD1"],
        {
            "`rands2`": _timed("rands2", 46.6, 52.3, 58.8),
            "`rands2 -- --max-update 5500`": [Cell(_LONGER), None, None, Cell(_LONGER, "cpu_minutes")],
            "`l2s2`": _timed("l2s2", 55.1, 54.3, 70.8),
        },
    ),
    "grammars": Table(
        ["Seeds of the languages", *(f"+{offset}" for offset in range(10))],
        {f"{UNSEEN[at]} on": _across(_GRAMMARS[at : at + 10], f"--model lstm {_ONCE}") for at in (0, 10)},
    ),
    "scan": Table(
        ["Split", "Exact match", "Generated"],
        {
            f"`{name}`": _measures(f"{name} {_LEARNED}", exact_match=paper, test_pairs_generated=None)
            for name, paper in zip(_SCAN, (100, 100, None, None), strict=True)
        },
    ),
    "cogs": Table(
        ["Flags", "All", "Subject PP", "PP recursion", "CP recursion"],
        {
            f"`{_PUBLISHED}`": _cogs(_PUBLISHED, 92.3, 93.7, 45.1, 10.7),
            "The default": _cogs(""),
            "`--form bracketed`": _cogs("--form bracketed"),
            "The same, `--method none`": _cogs("--form bracketed --method none", 55.4, 0, 0, 0.9),
        },
    ),
    "geoquery": Table(
        ["Split and flags", "All rows", "Paper's subset", "Generated"],
        {
            _named(run): _geoquery(run, paper)
            for run, paper in {
                f"question {_LEARNED}": None,
                "question --method none": 75.2,
                "query --form official": None,
                "query": None,
                "query --depth 1": None,
                f"query {_LEARNED}": None,
                f"query {_VECTORS}": None,
                f"query --aligner induced {_LEARNED}": None,
                f"query --aligner induced {_VECTORS}": None,
                "query --method none": 58.6,
                "query --method geca": 60.6,
                "query --method lexsym": 80.2,
                "query --method subs": 77.7,
                f"length {_LEARNED}": None,
            }.items()
        },
    ),
    "bart": Table(
        ["Split and method", "All rows", "Paper's subset", "Generated"],
        {
            f"`{split}`, `{method}`": _geoquery(f"{split} --model bart --method {method}", paper)
            for split, method, paper in [
                ("query", "none", 71.9),
                ("query", "spansub", 89.5),
                ("query", "spansub+l2s2", None),
                ("question", "spansub", 90.6),
            ]
        },
    ),
    "real": Table(
        ["Data", "`none`", "The default", "Its slot F1", "`spansub+l2s2`", "Generated"],
        {f"`{data}`": _real(data, measures) for data, measures in _REAL.items()},
    ),
    "lasp": Table(
        ["Arguments", "All rows", "SpanSub's subset", "`split_share`"],
        {
            _named(run): _lasp(run, paper)
            for run, paper in {
                f"{_LASP}-base": 62.4,
                f"{_LASP} {_PUBLISHED}": 77.7,
                _LASP: None,
                f"{_LASP} --method spansub {_VECTORS}": None,
                "geoquery/question --model lasp-base": None,
                "geoquery/question --model lasp": None,
                "cwq/resplit --model lasp-base": None,
                "cwq/resplit --model lasp": None,
            }.items()
        },
    ),
}
