"""`cascade`: label a whole pool with few calls to an oracle, and keep a promise about the output.

docs/guide/cascades.md gives the argument for each promise. Rows are drawn with replacement, so
that the counts are exactly binomial. A row that is drawn twice is asked once.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band
from grayzone._inputs.arrays import describe, refuse, require_rows, require_same_rows, to_numpy
from grayzone._inputs.binary import as_scores
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng, as_confidence, as_count, as_seed, as_share
from grayzone._types import Array, Floats
from grayzone.service._oracle import Ask, Known, Oracle, keeping_answers

_GROWTH_OF_ZONES = 1.05
_SIZE_FACTOR = 0.35
_POSITIVES_IN_A_PILOT = 10
_MOST_DRAWS_FOR_A_ROW = 3
"""After so many draws, nearly every row has been asked, so the rest are asked too."""


@dataclass(frozen=True, eq=False, repr=False)
class Cascade:
    """What `cascade` returns.

    Attributes
    ----------
    labels : ndarray
        Each row's final label.
    asked : ndarray of bool
        Whether the oracle gave it.
    threshold : float or None
        For `accuracy`: a row that was not sampled kept its cheap answer from this score up.
    band : Band or None
        For `recall` and `precision`: the oracle got the rows that it leaves indeterminate.

    Examples
    --------
    >>> score = np.arange(10_000)
    >>> out = gz.cascade(score=score, oracle=lambda rows: rows >= 9000, recall=0.9, rng=0)
    >>> out.labels.shape, out.band.upper
    ((10000,), inf)
    """

    labels: Array
    asked: Array
    threshold: float | None = None
    band: Band | None = None

    def __repr__(self) -> str:
        used = f"threshold {self.threshold:.6g}" if self.band is None else repr(self.band)
        share = f"{self.asked.sum():,} of {len(self.asked):,} rows ({self.asked.mean():.1%})"
        return f"Cascade that asked the oracle for {share}, with {used}"


@pairs_rows
def cascade(
    *,
    score: ArrayLike,
    oracle: Ask,
    answers: ArrayLike | None = None,
    accuracy: float | None = None,
    recall: float | None = None,
    precision: float | None = None,
    confidence: float = 0.95,
    classes: ArrayLike | None = None,
    sample_size: int | None = None,
    known: Known | None = None,
    batch_size: int = 256,
    rng: Rng = 0,
    progress: bool = False,
) -> Cascade:
    """Label every row of a pool, and ask a dear oracle only for the rows that a promise needs.

    The promise is about the whole output on this pool, in which the oracle's rows count as right.
    It holds for any score, however poor; a better score only saves calls.

    Parameters
    ----------
    score : array_like
        With `accuracy`, how sure the cheap model is of each answer. Otherwise, a score that is
        high for the positive class.
    oracle : callable
        It takes an array of positions in the pool, and returns their labels. For two classes,
        those are 0 and 1. No row is asked twice.
    answers : array_like, optional
        With `accuracy`: the cheap model's label for each row, as numbers or text.
    accuracy : float, optional
        The least share of the final labels that are right.
    recall, precision : float, optional
        For two classes, in place of `accuracy`. Give either or both. With `precision` alone, the
        oracle only checks the top of the ranking, and nothing is promised about recall.
    confidence : float
        The probability, over the random sample, that the promise is kept.
    classes : array_like, optional
        With `accuracy`: all the possible labels. By default, those in `answers`.
    sample_size : int, optional
        The rows to draw, or with `recall` the positives. The default suits the pool and target.
    known : dict, optional
        Labels that the oracle has given, by position. Each new one is added to it at once, so
        after a failure you can pass it again. An error also carries it, as ``error.known``, and the
        seed as ``error.rng``.
    batch_size : int
        The most rows in one call.
    rng : int or numpy.random.Generator
        The same whole number draws the same sample, so a call can be resumed. Trying seeds until
        one asks few rows voids the promise.
    progress : bool
        Show a count of the rows that have been asked.

    Returns
    -------
    Cascade

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> truth, sureness = rng.integers(10, size=20_000), rng.random(20_000)
    >>> cheap = np.where(rng.random(20_000) < sureness**0.2, truth, 0)
    >>> out = gz.cascade(score=sureness, answers=cheap, oracle=truth.take, accuracy=0.95, rng=0)
    >>> bool(np.mean(out.labels == truth) >= 0.95), bool(out.asked.mean() < 0.45)
    (True, True)
    """
    from tqdm.auto import tqdm

    scores, score_type = _as_pool(score)
    promise = _as_promise(answers, classes, accuracy=accuracy, recall=recall, precision=precision)
    if answers is None:
        names, cheap, remedy = np.array([0, 1]), None, "return 1 for positive and 0 for negative"
    else:
        (names, cheap), remedy = _coded(answers, classes, scores), "list every label in classes"
    if not callable(oracle):
        raise ValueError(f"oracle is a {type(oracle).__name__}; pass a function of rows' positions")
    if not (known is None or hasattr(known, "setdefault")):
        raise ValueError(f"known is a {type(known).__name__}; pass a dict of position to label")
    size = None if sample_size is None else as_count("sample_size", sample_size, 1, 10**8)
    batch_size, known = as_count("batch_size", batch_size, 1, 2**53), {} if known is None else known
    risk, seed = 1 - as_confidence(confidence), as_seed(rng)
    with (
        keeping_answers(known, seed),
        tqdm(desc="Asked", unit=" rows", disable=not progress) as bar,
    ):
        asker = Oracle(oracle, known, len(scores), names, remedy, batch_size, bar)
        pool = _Pool(scores, score_type, asker, np.random.default_rng(seed), risk, size)
        threshold, band = None, None
        if cheap is not None:
            threshold = pool.threshold_for_accuracy(cheap, promise["accuracy"])
            is_unsure = scores < threshold
        else:
            band = pool.band_for(**promise)
            cheap, is_unsure = (band.decide(scores) == call for call in (1, 2))
        asker.codes_of(np.flatnonzero(is_unsure))
    return Cascade(names[np.where(asker.asked, asker.codes, cheap)], asker.asked, threshold, band)


def accuracy_rank(rows: int, accuracy: float, risk: float) -> int:
    """The largest k with P(Binomial(rows, 1 - accuracy) < k) <= risk."""
    from scipy.stats import binom

    return _largest_rank(binom(rows, 1 - accuracy).cdf, risk, rows)


def precision_rank(positives: int, recall: float, precision: float, risk: float) -> int:
    """The same for the negatives that are drawn among the most that the precision allows."""
    from scipy.stats import nbinom

    allowed = recall * (1 - precision) / precision
    return _largest_rank(nbinom(positives, 1 / (1 + allowed)).cdf, risk, 2**53)


def _largest_rank(cdf: Callable[[int], Any], risk: float, most: int) -> int:
    return bisect_left(range(most), True, key=lambda count: cdf(count) > risk)


@dataclass(frozen=True)
class _Pool:
    scores: Floats
    score_type: np.dtype[Any]
    oracle: Oracle
    rng: np.random.Generator
    risk: float
    """1 - confidence."""
    sample_size: int | None

    def threshold_for_accuracy(self, cheap: Array, accuracy: float) -> float:
        size = self.sample_size or self._usual_size(accuracy, len(self.scores))
        rows = self.rng.integers(len(self.scores), size=size)
        errors = rows[self.oracle.codes_of(rows) != cheap[rows]]
        return self._just_above(self.scores[errors], accuracy_rank(size, accuracy, self.risk))

    def band_for(self, recall: float | None = None, precision: float | None = None) -> Band:
        if recall is None:
            assert precision is not None
            threshold = self._threshold_for_precision(precision)
            return Band(threshold, threshold)
        wanted = self.sample_size or self._usual_size(recall, self._expected_positives())
        if (rows := self._until_positives(wanted)) is None:
            return Band(-math.inf, math.inf)
        scores, is_positive = self.scores[rows], self.oracle.codes_of(rows) == 1
        rank = accuracy_rank(wanted, recall, self.risk / 2)
        lower = np.sort(scores[is_positive])[rank - 1] if rank else -math.inf
        rank = precision_rank(wanted, recall, precision, self.risk / 2) if precision else 0
        return Band(lower, max(lower, self._just_above(scores[~is_positive], rank)))

    def _just_above(self, scores: Floats, rank: int) -> float:
        """The least value of the scores' type above the score of this rank, from the top."""
        if not 0 < rank <= len(scores):
            return -math.inf if rank else math.inf
        with np.errstate(over="ignore"):
            return float(np.nextafter(np.sort(scores).astype(self.score_type), np.inf)[-rank])

    def _usual_size(self, target: float, cases: float) -> int:
        """A larger sample costs calls, and saves those that a margin of safety would take.

        The margin shrinks as the root of the size, so the sum is least at this power of the cases.
        The floor allows a few errors.
        """
        best = _SIZE_FACTOR * cases ** (2 / 3) / (1 - target) ** (1 / 3)
        floor = 2 * math.log(self.risk / 2) / math.log(target)
        return math.ceil(min(max(best, floor), _MOST_DRAWS_FOR_A_ROW * len(self.scores)))

    def _expected_positives(self) -> float:
        """From a pilot that is no part of the sample, whose size is so fixed before it is drawn."""
        pilot = self._until_positives(_POSITIVES_IN_A_PILOT)
        return 0 if pilot is None else len(self.scores) * _POSITIVES_IN_A_PILOT / len(pilot)

    def _until_positives(self, wanted: int) -> Array | None:
        """The draws up to that many positives, or None if they are too rare to be worth drawing."""
        rows, found = np.empty(0, np.int64), 0
        while found < wanted:
            if len(rows) >= _MOST_DRAWS_FOR_A_ROW * len(self.scores):
                return None
            # Draws after the last positive are wasted, so this stops short of the expected need.
            expected = 0.7 * (wanted - found) * (len(rows) + 1) / (found + 1)
            count = int(min(expected, max(len(rows), wanted))) + 8
            rows = np.r_[rows, self.rng.integers(len(self.scores), size=count)]
            found = int(self.oracle.codes_of(rows).sum())
        return rows[: np.flatnonzero(self.oracle.codes_of(rows))[wanted - 1] + 1]

    def _threshold_for_precision(self, precision: float) -> float:
        """Ever larger zones at the top are tested, up to the first that fails.

        Each row has one place in a random order, and a zone's sample is its earliest rows. So a
        zone's sample is mostly that of the zone before, and few new rows are asked.
        """
        from scipy.stats import hypergeom

        size = self.sample_size or math.ceil(8 * math.log(self.risk) / math.log(precision))
        order = np.argsort(self.scores, kind="stable")[::-1]
        rising, places = self.scores[order[::-1]], self.rng.permutation(len(order))
        threshold, sample, rows = math.inf, order[:0], 0
        while rows < len(order):
            least = rising[-min(max(size, math.ceil(rows * _GROWTH_OF_ZONES)), len(order))]
            end = len(order) - int(rising.searchsorted(least))
            sample, rows = np.r_[sample, order[rows:end]], end
            sample = sample[np.argsort(places[sample])[:size]]
            negatives = np.count_nonzero(self.oracle.codes_of(sample) == 0)
            too_many = math.floor((1 - precision) * rows) + 1
            # The oracle corrects the sampled rows, so a zone that is sampled whole cannot fail.
            if len(sample) < rows and hypergeom.cdf(negatives, rows, too_many, size) > self.risk:
                break
            threshold = float(least)
        return threshold


def _as_pool(score: Any) -> tuple[Floats, np.dtype[Any]]:
    scores, score_type = as_scores("score", score)
    require_rows("score", scores)
    if scores.size != max(scores.shape, default=0):
        raise ValueError(
            f"score has shape {scores.shape}; pass one score for each row, such as the largest "
            "probability, or for two classes the positive one's"
        )
    return scores.ravel(), score_type


def _as_promise(answers: Any, classes: Any, **targets: float | None) -> dict[str, float]:
    promise = {k: as_share(k, value) for k, value in targets.items() if value is not None}
    is_for_many = promise.keys() == {"accuracy"} and answers is not None
    is_for_two = promise and "accuracy" not in promise and answers is None and classes is None
    if not (is_for_many or is_for_two):
        raise ValueError(
            "pass accuracy with the cheap model's answers; or for two classes, pass recall, "
            "precision or both. answers and classes go only with accuracy"
        )
    return promise


def _coded(answers: Any, classes: Any, scores: Floats) -> tuple[Array, Array]:
    """The classes, and each answer's position among them."""
    given = to_numpy("answers", answers)
    require_same_rows(score=scores, answers=given)
    labels = given.ravel().tolist()
    is_missing = np.array([each is None or (each == each) is not True for each in labels])
    refuse("answers", given.ravel(), is_missing, "is missing", "give it any label and a low score")
    names = np.array(list(dict.fromkeys(labels)), given.dtype)
    names = names if classes is None else to_numpy("classes", classes).ravel()
    code_of = {label: code for code, label in enumerate(names.tolist())}
    codes = np.array([code_of.get(each, -1) for each in labels])
    fault = f"is not among the classes, {describe(names)}"
    refuse("answers", given.ravel(), codes < 0, fault, "add it to classes")
    return names, codes
