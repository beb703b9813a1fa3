"""Metrics whose state is a few float64 sums."""

import struct
from functools import partial
from typing import Any

import torch
from torch import Tensor

from grayzone._band import Band, require_band
from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.classes import as_bin_count
from grayzone.calibration._small_batches import small_batch_sums
from grayzone.stats._ratios import RATIOS, as_ratio
from grayzone.torch._batch import Batch, CheckedMetric
from grayzone.torch._tensors import decisions_of, upcast


class _Sums(CheckedMetric):
    __jit_unused_properties__ = [*CheckedMetric.__jit_unused_properties__, "_sums"]  # noqa: RUF012

    def __init__(self, meaning: str, kind: str, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # A MetricCollection merges metrics whose states have equal names and, after one batch,
        # equal values. So the name holds every setting that the sums depend on.
        self._kind, self._state_name = kind, f"{meaning}_of_{kind}"
        self.add_state(self._state_name, torch.zeros(size, dtype=torch.float64), "sum")

    @property
    def _sums(self) -> Tensor:
        return getattr(self, self._state_name)

    def update(self, preds: Any, target: Any, weights: Any = None) -> None:
        """Add a batch.

        Parameters
        ----------
        preds : Tensor of shape (n,), or (..., units) with the classes last
        target : Tensor
            Class numbers or one-hot rows.
        weights : Tensor or float, optional
            Rows of weight 0 are skipped, whatever they hold.
        """
        sums = self._by_shortcut(preds, target) if weights is None else None
        if sums is None:
            batch = Batch(preds, target, weights, self._kind)
            sums = self._if_accepted(batch, self._sums_of(batch))
        setattr(self, self._state_name, self._sums.to(sums.device) + sums)

    def _by_shortcut(self, preds: Any, target: Any) -> Tensor | None:
        if self._kind == "scores" or not all(
            type(x) is Tensor and x.is_cpu for x in (preds, target)
        ):
            return None
        softmax = (lambda logits: upcast(logits).softmax(dim=1)) if self._kind == "logits" else None
        bins, as_array = vars(self).get("num_bins"), partial(to_numpy, "preds")
        sums = small_batch_sums(preds, target, bins, softmax, as_array)
        return None if sums is None else torch.from_numpy(sums)

    def _sums_of(self, batch: Batch) -> Tensor:
        raise NotImplementedError


def _sum_by(values: Tensor, groups: Tensor, size: int) -> Tensor:
    return values.new_zeros(size).index_add_(0, groups, values)  # bincount would wait for a GPU


def _total_weight(batch: Batch) -> Tensor:
    if batch.weights is None:
        return torch.full((1,), len(batch.labels), dtype=torch.float64, device=batch.device)
    return batch.weights.sum(0, keepdim=True)


def _mean(total: Tensor, weight: Tensor) -> Tensor:
    return total / torch.where(weight == 0, 1, weight)


class ExpectedCalibrationError(_Sums):
    """The top-label ECE of all examples since the last reset, over bins of equal width.

    One output unit is a sigmoid, read as ``[1 - p, p]``.

    Parameters
    ----------
    num_bins : int
    from_logits : bool
        Whether the predictions are logits. Otherwise they are probabilities.
    **kwargs
        As for any ``torchmetrics.Metric``.

    Examples
    --------
    >>> ExpectedCalibrationError()(torch.tensor([0.9, 0.2, 0.6]), torch.tensor([1, 0, 0]))
    tensor(0.3000, dtype=torch.float64)
    """

    higher_is_better = False

    def __init__(self, num_bins: int = 15, from_logits: bool = False, **kwargs: Any) -> None:
        bins = as_bin_count("num_bins", num_bins)
        kind = "logits" if from_logits else "probabilities"
        super().__init__(f"gaps_in_{bins}_bins", kind, bins + 1, **kwargs)
        self.num_bins, self.from_logits = bins, bool(from_logits)

    def _sums_of(self, batch: Batch) -> Tensor:
        """Hits minus confidence in each bin, then the weight."""
        confidence, decided = batch.probabilities().max(dim=1)
        if self.from_logits and batch.layout.units > 1:  # the softmax can round two into a tie
            decided = batch.predictions.argmax(dim=1)
        gaps = batch.weighted((decided == batch.classes()).double() - confidence)
        bins = (confidence * self.num_bins).long().clamp_(0, self.num_bins - 1)
        return torch.cat([_sum_by(gaps, bins, self.num_bins), _total_weight(batch)])

    def compute(self) -> Tensor:
        """Return the ECE, which is 0 before any update."""
        return _mean(self._sums[:-1].abs().sum(), self._sums[-1])


class BrierScore(_Sums):
    """The mean `grayzone.brier_score` of all examples since the last reset: from -1 (best) to 1.

    Parameters
    ----------
    from_logits, **kwargs
        As for `ExpectedCalibrationError`.

    Examples
    --------
    >>> BrierScore()(torch.tensor([0.9, 0.2, 0.6]), torch.tensor([1, 0, 0]))
    tensor(-0.7267, dtype=torch.float64)
    """

    higher_is_better = False

    def __init__(self, from_logits: bool = False, **kwargs: Any) -> None:
        super().__init__("brier_sum", "logits" if from_logits else "probabilities", 2, **kwargs)
        self.from_logits = bool(from_logits)

    def _sums_of(self, batch: Batch) -> Tensor:
        """The sum of scores, then the weight."""
        probabilities = batch.probabilities()
        of_true_class = probabilities.gather(1, batch.classes()[:, None])[:, 0]
        scores = (probabilities * probabilities).sum(dim=1).sub_(of_true_class, alpha=2)
        return torch.cat([batch.weighted(scores).sum(0, keepdim=True), _total_weight(batch)])

    def compute(self) -> Tensor:
        """Return the mean score, which is 0 before any update."""
        return _mean(self._sums[0], self._sums[1])


class BandStatistic(_Sums):
    """One statistic of a fixed band, over all examples since the last reset. 0/0 is NaN.

    The score is the single output unit as it comes, or the second of two probabilities. In a
    ``MetricCollection``, the statistics of one band share their six counts.

    Parameters
    ----------
    band : grayzone.Band
    statistic : str
        A name from `grayzone.cms_to_stats`.
    **kwargs
        As for any ``torchmetrics.Metric``.

    Examples
    --------
    >>> BandStatistic(gz.Band(0.3, 0.7), "sn")(torch.tensor([0.1, 0.5, 0.9]), torch.ones(3))
    tensor(0.5000, dtype=torch.float64)
    """

    def __init__(self, band: Band, statistic: str = "sn", **kwargs: Any) -> None:
        definition = as_ratio(statistic)
        bits = struct.pack(">dd", require_band(band).lower, band.upper).hex()
        bits += "_low" if band.low_is_positive else ""
        super().__init__(f"cells_at_{bits}", "scores", 6, **kwargs)
        self.band, self.statistic = band, statistic
        vars(self)["higher_is_better"] = definition.higher_is_better  # Metric refuses setattr

    def _sums_of(self, batch: Batch) -> Tensor:
        decisions, shares = (
            decisions_of(self.band, batch.scores()),
            batch.positive_shares().double(),
        )
        return torch.cat([_sum_by(batch.weighted(x), decisions, 3) for x in (1 - shares, shares)])

    def compute(self) -> Tensor:
        """Return the statistic."""
        return RATIOS[self.statistic].of(self._sums)
