"""Calibration, and what the report says needs more examples."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from cafe import cafe, target_of, tool_call
from hypothesis import given
from hypothesis import strategies as st

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.evaluation.calibration import ENCODER, Calibration
from fairseq_compgen.evaluation.confidence import Confidence
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.report.weak_spots import weak_spots
from fairseq_compgen.runtime.backend import Hypothesis
from fairseq_compgen.runtime.ranking import ranked

SCORES = st.lists(st.floats(-200, 0) | st.just(-math.inf), max_size=6)


def overconfident(rng, rows):
    """Lists of two whose log odds are four times the true ones. In a tenth neither is right."""
    odds = rng.exponential(1.5, rows)
    lists = [[-np.logaddexp(0, -4 * one) - 0.01, -np.logaddexp(0, 4 * one) - 0.01] for one in odds]
    return lists, [None if rng.random() < 0.1 else int(rng.random() > 1 / (1 + math.exp(-one))) for one in odds]


def test_a_fit_on_some_rows_calibrates_others():
    rng = np.random.default_rng(0)
    fitted, (lists, right) = Calibration.fit(*overconfident(rng, 1500)), overconfident(rng, 3000)

    def error(calibration):
        confidence = Confidence(calibration, [calibration.confidences(scores)[0] for scores in lists])
        return confidence.scores([place == 0 for place in right])["calibration_error"]

    assert fitted.rows == 1500 and fitted.sharpness == pytest.approx(0.25, abs=0.1)
    assert error(fitted) < 0.04 and error(Calibration(1, 1, 0)) > 0.15


def test_a_few_lucky_rows_do_not_make_an_unlikely_target_sure():
    fitted = Calibration.fit([[-0.5]] * 6, [0] * 6, ENCODER)
    assert fitted.confidences([-0.05])[0] > 0.8 and fitted.confidences([-12])[0] < 0.2


@given(SCORES, SCORES, st.lists(st.tuples(SCORES, st.booleans()), max_size=5))
def test_confidences_are_probabilities_in_order_whatever_the_dev_set(scores, further, dev):
    fitted = Calibration.fit([one for one, _ in dev], [0 if one and is_right else None for one, is_right in dev])
    found = fitted.confidences(scores, further)
    assert found == sorted(found, reverse=True) and all(one >= 0 for one in found) and sum(found) <= 1 + 1e-9
    assert found[: len(scores)] == fitted.confidences(scores)


def test_one_target_is_listed_once_and_a_broken_one_has_no_chance():
    def listed(*found):
        hypotheses = [Hypothesis(tuple(text.split()), math.log(chance)) for text, chance in found]
        return [one[:2] for one in ranked("x", ("x",), hypotheses, Form())]

    assert listed(("a", 0.3), ("<ill-formed> b", 0.25), ("a", 0.2)) == [("a", pytest.approx(math.log(0.5)))]
    assert listed(("a a <cut-off>", 0.9)) == [("<cut-off>", -math.inf)]
    assert Calibration().confidences([-math.inf]) == [0]


def test_the_models_own_tokens_are_never_shown():
    train = cafe(30)
    form = learn_notation("json", train).forms(train).model
    written = [("<unparsed>", "(", 'name="', "zzz", '/"'), form.encode(Pair.as_written("zzz", '{"name": "can')).target]
    found = [ranked("zzz", ("zzz",), [Hypothesis(tokens, -0.1)], form)[0][:2] for tokens in written]
    assert found == [("<ill-formed>", -math.inf), ('{"name": "can', -math.inf)]


def test_the_scores_of_confidence():
    confidence, right = Confidence(Calibration(), [0.95, 0.95, 0.25, 1.0]), [True, False, False, True]
    assert confidence.scores(right) == pytest.approx({"calibration_error": (0.9 + 0.25) / 4, "confident_half": 100})
    assert confidence.cut_at(0.95, right) == pytest.approx((0.95, 75, 200 / 3))


def test_the_weakest_spot_is_the_one_that_is_missed_and_rare():
    train = cafe(60)
    wrong = {
        "make two rolls for Ada at noon": "make two rolls for Ada",
        "cancel the order at noon": "make two rolls at 7pm",
    }
    rows = [Row(source, *(target_of(text, tool_call) for text in (source, read))) for source, read in wrong.items()]
    run = SimpleNamespace(train=train, notation=learn_notation("json", train), rows=rows, right=[False, False])
    time, cancel = weak_spots(run)
    assert time == ("slot", "time", sum("at" in pair.source for pair in train), 2, 2, "cancel the order at noon")
    assert (cancel.kind, cancel.name, cancel.wrong) == ("intent", "cancel", 1)
