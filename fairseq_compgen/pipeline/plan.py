"""Decides which models a run trains, and on which rows, so that the one which `predict` uses has seen all of SOURCE.

| The test rows are | RUN, which is scored, trains on | Its confidence is fitted by | `predict` uses |
| given, and so are the dev rows | SOURCE | itself | RUN |
| given | SOURCE | RUN/calibration, trained without the dev rows | RUN |
| held out of SOURCE | the rest | itself | RUN/refit, trained on SOURCE |

With --refit, RUN/refit is always trained, and also gets the given dev and test rows.
"""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.holdout import ENOUGH_DEV, hold_out_for_a_while
from fairseq_compgen.evaluation.result import REFIT, RESULT, read_result
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.resuming import as_begun
from fairseq_compgen.pipeline.run_folder import ALL, SOURCE, TRAINING, RunPlan, read_record
from fairseq_compgen.pipeline.settings import Run
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.stored.prepared import Prepared

logger = logging.getLogger(__name__)


def planned(run: Run, source: Source) -> tuple[RunPlan, Source]:
    """Returns the plan, and the splits of the model that is scored."""
    if run.refit:
        source.require_refittable()
    begun, share = read_record(run.out).plan, MODELS[run.model].dev_share
    plan = _continued(begun, run) if begun else _new(run, source)
    if plan.scores_the_final:
        whole = source.joined(["dev"])
        dev = hold_out_for_a_while(whole.splits.train, whole.notation, share, ENOUGH_DEV)
        source = replace(whole, splits=replace(source.splits, train=whole.splits.train, dev=dev))
        plan = plan if begun else replace(plan, scores_the_final=bool(dev))
    elif plan.rows == TRAINING or source.splits.dev:
        source = source.with_dev(share)
    else:
        source = source.without(hold_out_for_a_while(source.splits.train, source.notation, share))
    data = run.data
    has_splits = isinstance(data.source, str) and (data.source in BENCHMARKS or Prepared.find(Path(data.source)))
    given = {"dev": data.dev, "test": data.test or has_splits}
    return plan, as_begun(source, data, Prepared.find(run.out / "data"), filter(given.get, given))


def _new(run: Run, source: Source) -> RunPlan:
    """A benchmark with code of its own follows its paper, which trains once."""
    if run.refit is not None or source.benchmark:
        return RunPlan(ALL if run.refit else TRAINING)
    return RunPlan(SOURCE, scores_the_final=source.held_out == ("dev",))


def _continued(begun: RunPlan, run: Run) -> RunPlan:
    """A run keeps its plan unless a flag asks for another. No flag takes a finished model away from `predict`."""
    is_refitted = (run.out / RESULT).is_file() and "refit" in read_result(run.out)
    if run.refit is False:
        if is_refitted or begun.scores_the_final:
            raise CompgenError(
                f"cannot resume {run.out} with --no-refit, since its model trains on every row."
                " Leave the flag out, or choose another --out"
            )
        return replace(begun, rows=TRAINING)
    if run.refit or (is_refitted and begun.rows == TRAINING):  # an earlier release noted --refit only in the result
        return replace(begun, rows=ALL)
    return begun


def refitted(run: Run, plan: RunPlan, scored: Source) -> Source | None:
    """The rows of the model in RUN/refit, or None if the scored model has had them all."""
    final = scored.joined({TRAINING: (), SOURCE: scored.held_out, ALL: ("dev", "test")}[plan.rows])
    if final is scored:
        return None
    return as_begun(final.watching_itself(), run.data, Prepared.find(run.out / REFIT / "data"), ())
