"""The callback that tunes a band on validation data."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from grayzone._band import Band
from grayzone._inputs.batches import binary_columns
from grayzone._inputs.binary import as_sample
from grayzone._inputs.scalars import as_choice
from grayzone.thresholds._epoch import epoch_figures, tag_budgets


class BandTuner(keras.callbacks.Callback):
    """After each epoch, find the exact band for each budget and log how it does.

    For a budget of 0.4 the logs gain ``val_sn_eq_sp_40``, ``val_sn_40``, ``val_sp_40``,
    ``val_indet_frac_40``, ``val_lower_40``, ``val_upper_40`` and ``val_frontier_auc_40``, beside
    ``val_auroc``. List it before the callbacks that monitor these, and give those a ``mode``.

    Parameters
    ----------
    validation_data : tuple or dataset
        ``(x, y)`` or ``(x, y, sample_weight)``, or a finite dataset of such batches. The score is
        the model's single output unit, or the second of two probabilities.
    budgets : sequence of float
        Shares of the cases that may be indeterminate.
    filepath : str or path, optional
        Where to save the bands, such as ``"band-{budget}.json"``. It may also hold ``{epoch}``,
        counted from 1, and the names of the logs.
    monitor : str, optional
        Save only when this log improves, as ``ModelCheckpoint(save_best_only=True)`` does.
    mode : {"max", "min"}, optional
        Which way `monitor` improves. Required with it.
    batch_size : int, optional
        For predicting on a tuple.

    Attributes
    ----------
    bands : dict of float to grayzone.Band
        The band of each budget after the best epoch, or without `monitor` after the latest.

    Examples
    --------
    >>> x, y = np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([0, 1, 0, 1])
    >>> model = keras.Sequential([keras.layers.Dense(1, kernel_initializer="ones")])
    >>> model.compile(keras.optimizers.SGD(0.0), "mse")
    >>> tuner = BandTuner((x, y), budgets=[0.5])
    >>> model.fit(x, y, callbacks=[tuner], verbose=0).history["val_sn_eq_sp_50"]
    [1.0]
    >>> tuner.bands
    {0.5: Band(lower=1.5, upper=3.5)}
    """

    def __init__(
        self,
        validation_data: Any,
        budgets: Sequence[float] = (0.0, 0.4),
        *,
        filepath: str | os.PathLike[str] | None = None,
        monitor: str | None = None,
        mode: str | None = None,
        batch_size: int | None = None,
    ) -> None:
        super().__init__()
        if isinstance(validation_data, Iterator):
            raise ValueError("validation_data can be read only once; pass a tuple or a dataset")
        self._data, self._batch_size = validation_data, batch_size
        self._budgets = tag_budgets(budgets)
        self._filepath = None if filepath is None else os.fspath(filepath)
        if self._filepath and len(self._budgets) > 1 and "{budget}" not in self._filepath:
            raise ValueError(
                f"filepath = {filepath!r} names one file for all budgets; add {{budget}}"
            )
        self._monitor, self._best = monitor, -math.inf
        self._sign = -1 if monitor and as_choice("mode", mode, ("max", "min")) == "min" else 1
        self.bands: dict[float, Band] = {}

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        logs = {} if logs is None else logs
        figures, _ = epoch_figures(as_sample(*self._predict()), self._budgets)
        logs.update({f"val_{name}": value for name, value in figures.items()})
        if self._monitor:
            value = self._sign * logs[as_choice("monitor", self._monitor, logs)]
            if not value > self._best:
                return
            self._best = value
        for tag, budget in self._budgets.items():
            band = self.bands[budget] = Band(figures[f"lower_{tag}"], figures[f"upper_{tag}"])
            if self._filepath:
                path = Path(self._filepath.format_map(logs | {"epoch": epoch + 1, "budget": tag}))
                path.parent.mkdir(parents=True, exist_ok=True)
                band.save(path)

    def _predict(self) -> list[Any]:
        """Labels, scores and weights."""
        data, parts = self._data, []
        is_tuple = isinstance(data, tuple) or (
            isinstance(data, list) and not isinstance(data[-1], tuple)
        )
        for batch in [data] if is_tuple else data:
            x, y, weights = keras.utils.unpack_x_y_sample_weight(batch)
            if y is None:
                raise ValueError("validation_data has no labels; pass (x, y)")
            if is_tuple:
                outputs = self.model.predict(x, batch_size=self._batch_size, verbose=0)
            else:
                outputs = self.model.predict_on_batch(x)
            parts.append(binary_columns(y, outputs, weights))
        if not parts:
            raise ValueError("validation_data is empty; pass at least one batch")
        return [np.concatenate(column) for column in zip(*parts, strict=True)]
