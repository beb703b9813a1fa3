"""Streaming metrics."""

from typing import Any, Self

import keras
from keras import ops

from grayzone._band import Band, json_number, require_band
from grayzone._inputs.classes import as_bin_count
from grayzone.keras._masks import mask_of
from grayzone.keras._summaries import BandCells, BinGaps, BrierSum, Summary, advance
from grayzone.keras._tensors import Tensor, as_tensor, is_building_on_torch
from grayzone.stats._ratios import RATIOS, as_ratio


class _Sums(keras.metrics.Metric):
    """A vector of sums in two float parts, since one float32 stops counting at 2**24.

    Both parts add up across replicas, which is how Keras combines them.
    """

    def __init__(
        self, summary: Summary, name: str, dtype: Any, higher_is_better: bool | None
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        if higher_is_better is not None:  # what EarlyStopping and ModelCheckpoint look for
            self._direction = "up" if higher_is_better else "down"
        self._summary = summary
        state_type = "float64" if self.dtype == "float64" else "float32"
        self._rounded = self.add_variable((summary.size,), "zeros", state_type, name="rounded")
        self._carry = self.add_variable((summary.size,), "zeros", state_type, name="carry")

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        if is_building_on_torch():
            return
        weights = None if sample_weight is None else as_tensor("sample_weight", sample_weight)
        batch = (
            as_tensor("y_true", y_true),
            as_tensor("y_pred", y_pred),
            weights,
            mask_of(y_pred),
        )
        rounded, carry = advance(self._summary, self._rounded.value, self._carry.value, batch)
        self._rounded.assign(rounded)
        self._carry.assign(carry)

    def _sums(self) -> Tensor:
        return ops.add(self._rounded, self._carry)

    def _mean(self, total: Tensor) -> Tensor:
        """A total over the weight of all examples, which must be the last of the sums."""
        weight = self._sums()[-1]
        return total / ops.where(weight == 0, 1, weight)


@keras.saving.register_keras_serializable("grayzone")
class ExpectedCalibrationError(_Sums):
    """The top-label ECE of all examples since the last reset, over bins of equal width.

    Labels are class numbers or one-hot rows. One output unit is a sigmoid, read as ``[1 - p, p]``.

    Parameters
    ----------
    num_bins : int
    from_logits : bool
        Whether the predictions are logits. Otherwise they are probabilities.
    name, dtype
        As for any Keras metric. The state is never narrower than float32.

    Examples
    --------
    >>> round(float(ExpectedCalibrationError()([1, 0, 0], [0.9, 0.2, 0.6])), 3)
    0.3
    """

    def __init__(
        self, num_bins: int = 15, from_logits: bool = False, name: str = "ece", dtype: Any = None
    ) -> None:
        bins = as_bin_count("num_bins", num_bins)
        super().__init__(BinGaps(bool(from_logits), bins), name, dtype, higher_is_better=False)
        self.num_bins, self.from_logits = bins, bool(from_logits)

    def result(self) -> Tensor:
        return self._mean(ops.sum(ops.abs(self._sums()[:-1])))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "num_bins": self.num_bins, "from_logits": self.from_logits}


@keras.saving.register_keras_serializable("grayzone")
class BrierScore(_Sums):
    """The mean `grayzone.brier_score` of all examples since the last reset: from -1 (best) to 1.

    Parameters
    ----------
    from_logits, name, dtype
        As for `ExpectedCalibrationError`.

    Examples
    --------
    >>> round(float(BrierScore()([1, 0, 0], [0.9, 0.2, 0.6])), 4)
    -0.7267
    """

    def __init__(
        self, from_logits: bool = False, name: str = "brier_score", dtype: Any = None
    ) -> None:
        super().__init__(BrierSum(bool(from_logits)), name, dtype, higher_is_better=False)
        self.from_logits = bool(from_logits)

    def result(self) -> Tensor:
        return self._mean(self._sums()[0])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "from_logits": self.from_logits}


@keras.saving.register_keras_serializable("grayzone")
class BandStatistic(_Sums):
    """One statistic of a fixed band, over all examples since the last reset. 0/0 is NaN.

    The score is the model's single output unit as it comes, or the second of two probabilities.

    Parameters
    ----------
    band : grayzone.Band
    statistic : str
        A name from `grayzone.cms_to_stats`.
    name : str, optional
        By default, the statistic's.
    dtype : optional

    Examples
    --------
    >>> float(BandStatistic(gz.Band(0.3, 0.7), "sn")([1, 1, 1], [0.1, 0.5, 0.9]))
    0.5
    """

    def __init__(
        self, band: Band, statistic: str = "sn", name: str | None = None, dtype: Any = None
    ) -> None:
        definition = as_ratio(statistic)
        summary = BandCells(require_band(band))
        super().__init__(summary, name or statistic, dtype, definition.higher_is_better)
        self.band, self.statistic = band, statistic

    def result(self) -> Tensor:
        return RATIOS[self.statistic].of(self._sums())

    def get_config(self) -> dict[str, Any]:
        band = [
            json_number(self.band.lower),
            json_number(self.band.upper),
            self.band.low_is_positive,
        ]
        return {**super().get_config(), "band": band, "statistic": self.statistic}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        lower, upper, *direction = config["band"]
        return cls(**{**config, "band": Band(float(lower), float(upper), *direction)})
