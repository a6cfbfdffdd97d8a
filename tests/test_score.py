import pytest
from languages import pair

from fairseq_compgen import CompgenError
from fairseq_compgen.evaluation.exact_match import Score, matches
from fairseq_compgen.evaluation.predictions import read_predictions

TEST = [pair("a → A"), pair("b → B"), pair("c → C")]
GENERATED = "a log line\nS-1\tb\nT-1\tB\nH-1\t-0.1\tB\nD-1\t-0.1\tB\nH-1\t-2.0\tX\nD-1\t-2.0\tX\nS-0\ta\nT-0\tA\n"


def score(tmp_path, text, test=None):
    (tmp_path / "out").write_text(text)
    return Score.of((row.reference, row.prediction) for row in read_predictions(tmp_path / "out", test))


def test_what_matches():
    assert matches("A  B", " A B")
    assert not matches("A B", "A") and not matches("A", "a") and not matches("", "")
    assert not matches("A <unk>", "A <unk>") and not matches("<<unk>>", "<<unk>>")


def test_generate_output_in_any_order_with_missing_rows_and_n_best_lists(tmp_path):
    assert score(tmp_path, GENERATED, TEST) == Score(1, 3)
    assert score(tmp_path, GENERATED + "Generate test with beam=2: BLEU4 = 1\n") == Score(1, 2)
    assert score(tmp_path, GENERATED + "Generate test with beam=2: 1 of 5 correct, exact_match 20.00\n") == Score(1, 5)


def test_output_that_was_cut_short_is_pointed_out(tmp_path, caplog):
    assert score(tmp_path, GENERATED) == Score(1, 2)
    assert "ends before fairseq-generate's last line" in caplog.text


def test_a_predictions_file(tmp_path):
    text = "\ufeffSource\tReference\tPrediction\r\na\tA\tA\r\n\r\nb\tB\t\r\n"
    assert score(tmp_path, text) == Score(1, 2)
    assert score(tmp_path, text, TEST) == Score(1, 3)


@pytest.mark.parametrize(
    ("text", "test", "message"),
    [
        ("", None, "no predictions"),
        ("a\tA\tA\nb\n", None, "line 2: expected 3 tab-separated columns"),
        ("a\tA\n", None, "expected 3 columns .source, reference, prediction., found 2"),
        ('utterance,program\na,"f(a, b)"\nb,"f(b, c)"\n', None, "expected 3 columns"),
        ("question,expected,output\na,A,A\n", None, "line 1: is this a header"),
        ("id,utterance,program\n1,a,A\n", None, "line 1: is this a header"),
        ("Satz;Ziel;Vorhersage\n" + "a b;f(a);f(a)\n" * 5, None, "line 1: is this a header"),
        ("z\tZ\tZ\n", TEST, "'z' is not a source of the test set"),
        (GENERATED * 2, TEST, "line 11: row 1 comes twice"),
        (GENERATED, TEST[::-1], "S-0 is not the source of pair 1"),
        (GENERATED, TEST[:1], "has 2 rows, and the test set only 1"),
        ("S-0\ta\nD-0\t-0.1\tA\n", None, "no references"),
    ],
)
def test_faults(tmp_path, text, test, message):
    with pytest.raises(CompgenError, match=message):
        score(tmp_path, text, test)


def test_a_header_says_which_column_is_which(tmp_path):
    text = '"Run 3"\n"Prediction"\t"id"\t"source"\t"reference"\n"R"\t"1"\t"red"\t"R"\n""\t"2"\t"blue"\t"B"\n'
    assert score(tmp_path, text) == Score(1, 2)
    assert score(tmp_path, "utterance,expected,predicted\na,A,A\n") == Score(1, 1)


def test_rows_that_all_lack_a_prediction_are_wrong(tmp_path):
    assert score(tmp_path, "a\tA\t\nb\tB\t\n") == score(tmp_path, '"a","A",""\n"b","B",""\n') == Score(0, 2)


def test_our_own_file_has_no_header(tmp_path):
    (tmp_path / "out").write_text("hi\thello\tbye\n" + "a b\tf(a)\tf(a)\n" * 5)
    assert len(read_predictions(tmp_path / "out", is_ours=True)) == 6
