import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from grayzone.service._cascade import accuracy_rank, precision_rank
from helpers import binormal

Y, S = binormal(4000, 2.5).values()
_RARE = np.arange(4000) % 80 == 0
POOLS = {
    "fine": (Y, S),
    "ties": (Y, S.round()),
    "rare": (_RARE * 1, S - 2.5 * Y + 4 * _RARE),
    "useless": (Y, np.roll(S, 1)),
    "backwards": (Y, -S),
    "no positives": (0 * Y, S),
}
MANY = {"score": abs(S - 1.25), "answers": (S > 1.25) * 1, "accuracy": 0.97, "rng": 0}


def test_the_ranks_of_worked_examples():
    assert accuracy_rank(500, 0.9, 0.1) == 41
    assert [accuracy_rank(m, 0.9, 0.05) for m in (100, 500)] == [5, 39]
    assert [precision_rank(m, 0.9, 0.9, 0.05) for m in (100, 500)] == [5, 38]


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize(
    "promise",
    [{"accuracy": 0.97}, {"recall": 0.9}, {"precision": 0.9}, {"recall": 0.9, "precision": 0.9}],
    ids=str,
)
def test_a_promise_is_broken_no_more_often_than_it_says(pool, promise):
    (y, s), broken = POOLS[pool], 0
    given = {"score": abs(s - 1.25), "answers": s > 1.25} if "accuracy" in promise else {"score": s}
    for seed in range(60):
        out = gz.cascade(**given, oracle=y.take, **promise, confidence=0.8, rng=seed)
        right = out.labels == y
        found = {"accuracy": right, "recall": right[y == 1], "precision": right[out.labels == 1]}
        broken += any(found[k].sum() < least * len(found[k]) for k, least in promise.items())
        assert right[out.asked].all()
    assert broken <= stats.binom(60, 0.2).ppf(0.99)


def test_a_good_score_saves_calls():
    y, s = binormal(100_000, 2.5).values()
    given = {"score": s, "oracle": y.take, "precision": 0.95, "confidence": 0.9}
    assert np.median([gz.cascade(**given, recall=0.95, rng=k).asked.mean() for k in range(9)]) < 0.3
    top = gz.cascade(**given, rng=0)
    assert top.asked.mean() < 0.03
    assert top.labels[y == 1].mean() > 0.4


def test_rows_are_asked_once_in_batches_and_the_threshold_says_which():
    batches = []
    out = gz.cascade(**MANY, oracle=lambda rows: batches.append(rows) or Y[rows], batch_size=50)
    assert max(map(len, batches)) == 50
    assert np.sort(np.concatenate(batches)).tolist() == np.flatnonzero(out.asked).tolist()
    assert out.asked[MANY["score"] < out.threshold].all()
    assert np.array_equal(out.labels[~out.asked], MANY["answers"][~out.asked])


@pytest.mark.parametrize("failure", [ConnectionError, KeyboardInterrupt])
def test_no_answer_is_lost_or_paid_for_twice_when_the_oracle_fails(failure):
    asked = []

    def flaky(rows):
        if len(asked) == 200:
            raise failure
        asked.extend(rows)
        return Y[rows]

    with pytest.raises(failure) as caught:
        gz.cascade(**MANY, oracle=flaky, batch_size=50)
    assert caught.value.known == {row: Y[row] for row in asked}
    out = gz.cascade(**MANY, oracle=lambda k: asked.extend(k) or Y[k], known=caught.value.known)
    assert len(asked) == len(set(asked)) == out.asked.sum()
    assert np.array_equal(out.labels, gz.cascade(**MANY, oracle=Y.take).labels)


def test_text_labels_and_a_class_that_the_cheap_model_never_gives():
    truth = np.array(["cat", "dog", "hedgehog"])[np.where(np.arange(4000) % 50, Y, 2)]
    given = MANY | {"answers": np.array(["cat", "dog"])[MANY["answers"]], "oracle": truth.take}
    with pytest.raises(
        ValueError, match="is 'hedgehog', which is not among 'cat', 'dog'; list"
    ) as caught:
        gz.cascade(**given, known=(known := {}))
    assert (set(known.values()), set(caught.value.unused[1])) == ({"cat", "dog"}, {"hedgehog"})
    out = gz.cascade(**given, known=known, classes=["cat", "dog", "hedgehog"])
    assert np.array_equal(out.labels[out.asked], truth[out.asked])


@pytest.mark.parametrize("label", [2, -1, 0.5, np.nan, None, "yes"])
def test_a_label_out_of_range_is_refused_and_the_rest_are_kept(label):
    with pytest.raises(ValueError, match="not among 0, 1; return 1 for positive") as caught:
        gz.cascade(score=S, oracle=lambda rows: [*Y[rows[1:]], label], recall=0.9)
    assert len(caught.value.known) > 1


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"answers": None}, "pass accuracy with the cheap model's answers"),
        ({"recall": 0.9}, "or for two classes"),
        ({"accuracy": 97}, "accuracy = 97"),
        ({"answers": Y[1:]}, "answers has shape"),
        ({"answers": np.where(Y, np.nan, 0)}, "is missing"),
        ({"classes": [0, 2]}, "is not among the classes"),
        ({"score": np.c_[S, S]}, "one score for each row"),
        ({"oracle": Y}, "pass a function"),
        ({"oracle": lambda rows: Y}, "return one label for each"),
        ({"known": {4000: 1}}, "a key of known = 4000"),
    ],
)
def test_bad_input(given, words):
    with pytest.raises(ValueError, match=words):
        gz.cascade(**MANY | {"oracle": Y.take} | given)


def test_float32_scores_compare_with_the_threshold_as_they_did_inside():
    given = MANY | {"score": MANY["score"].round(1).astype(np.float32)}
    out = gz.cascade(**given, oracle=Y.take)
    assert out.asked[given["score"] < out.threshold].all()
    assert (
        out.asked[given["score"] == given["score"][given["score"] >= out.threshold].min()].mean()
        < 0.5
    )


def test_a_series_in_another_order_is_refused_and_the_error_has_the_seed():
    labels = pytest.importorskip("pandas").Series(Y)
    with pytest.raises(ValueError, match="another order") as caught:
        gz.cascade(**MANY | {"rng": 7}, oracle=lambda rows: labels[rows[::-1]])
    assert (caught.value.rng, len(caught.value.unused[1]) > 1) == (7, True)


def test_progress_is_shown_only_on_request(capsys):
    gz.cascade(oracle=Y.__getitem__, **MANY)
    assert capsys.readouterr().err == ""
    gz.cascade(oracle=Y.__getitem__, progress=True, **MANY)
    assert "Asked" in capsys.readouterr().err
