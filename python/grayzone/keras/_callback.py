"""The callback that tunes a band on validation data."""

import inspect
import math
import os
import traceback
from collections.abc import Sequence
from pathlib import Path
from string import Formatter
from typing import Any

import keras

from grayzone._band import BAND_FILE, BandRecord, band_file_text
from grayzone._inputs.direction import as_direction
from grayzone._inputs.outputs import as_ignore_index, as_output_names
from grayzone._inputs.scalars import as_choice
from grayzone._stored import Stored
from grayzone._writing import Output, write_whole
from grayzone.keras._layer import BandLayer
from grayzone.keras._validation import Validation
from grayzone.thresholds._epoch import (
    Epoch,
    GivenChoices,
    as_choices,
    as_rule,
    bands_by_key,
    check_layer,
    tune,
)


class BandTuner(Stored, keras.callbacks.Callback):
    """After each epoch, find the exact band for each budget or rule, and log how it does.

    For a budget of 0.4 the logs gain ``val_sn_eq_sp_40``, ``val_sn_40``, ``val_sp_40``,
    ``val_indet_frac_40``, ``val_lower_40``, ``val_upper_40`` and ``val_frontier_auc_40``, beside
    ``val_auroc``. List it before the callbacks that monitor these, and give those a ``mode``.
    A rule's names end in its class, as in ``val_ppv_targets``. Where a rule cannot be met or a
    class is missing, there is a warning, and the band leaves every score indeterminate.

    When `fit` ends, the bands are tuned once more, on the weights that the model is left with. That
    is after every other callback, so it allows for ``restore_best_weights`` and ``use_ema``.

    Parameters
    ----------
    validation_data : tuple or dataset
        ``(x, y)`` or ``(x, y, sample_weight)``, or a finite dataset of such batches. The score is
        the model's single output unit, or the second of two probabilities. Masked steps are
        skipped.
    budgets : float or Rule, or a sequence or dict of them
        A float is the share of the cases that may be indeterminate. A dict names them.
    outputs : int or sequence of str, optional
        The number or the names of several labels or heads, which each get their own band. Their
        logs have the name after ``val_``, or ``mean`` for the mean where they are defined.
    ignore_index : int, optional
        A label that marks a row to be skipped, for that output alone.
    layer : BandLayer, optional
        A layer to keep up to date. It gets the tuner's `bands`, or if it is part of the model, the
        bands of each epoch. There must then be one budget or rule.
    filepath : str or path, optional
        Where to save the bands, such as ``"band-{budget}.json"``. It may also hold ``{output}``,
        ``{epoch}``, counted from 1, and the names of the logs.
    monitor : str, optional
        Keep the bands only when this log improves. Beside a ``ModelCheckpoint`` with the same
        `monitor`, they then stay those of its file, unless a callback restores the best weights.
    mode : {"max", "min"}, optional
        Which way `monitor` improves. Required with it.
    batch_size : int, optional
        For predicting on a tuple.
    low_is_positive : bool
        Whether low scores mean positive, as for a distance.

    Attributes
    ----------
    bands : dict
        By budget or by a rule's name: a `grayzone.Band`, or with `outputs` a dict of them.

    Examples
    --------
    >>> import keras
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
        budgets: GivenChoices = (0.0, 0.4),
        *,
        outputs: int | Sequence[str] | None = None,
        ignore_index: int | None = None,
        layer: BandLayer | None = None,
        filepath: str | os.PathLike[str] | None = None,
        monitor: str | None = None,
        mode: str | None = None,
        batch_size: int | None = None,
        low_is_positive: bool = False,
    ) -> None:
        super().__init__()
        self._budgets, self._outputs = as_choices(budgets), as_output_names(outputs)
        ignored = as_ignore_index(ignore_index, is_binary=True)
        self._validation = Validation(validation_data, batch_size, self._outputs, ignored)
        if layer is not None:
            check_layer(layer, BandLayer, self._budgets, self._outputs)
        self._layer, self._low_is_positive = layer, as_direction(low_is_positive)
        self._filepath = None if filepath is None else os.fspath(filepath)
        for field, each in (("budget", self._budgets), ("output", self._outputs or ())):
            if self._filepath and len(each) > 1 and f"{{{field}}}" not in self._filepath:
                raise ValueError(
                    f"filepath = {filepath!r} names one file for all {field}s; add {{{field}}}"
                )
        self._monitor, self._best = monitor, -math.inf
        self._sign = -1 if monitor and as_choice("mode", mode, ("max", "min")) == "min" else 1
        self._fields: dict[str, Any] = {}
        self._is_for_checkpoint = False
        self.bands: dict[float | str, Any] = {}

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        others = [each for each in _callbacks_of_fit() if each is not self]
        savers = [each for each in others if self._saves_the_best_epoch(each)]
        restorers = [each for each in others if getattr(each, "restore_best_weights", False)]
        self._is_for_checkpoint = bool(savers) and not restorers
        if self._has_one_file() and any(each.save_best_only for each in savers):
            for each in restorers:
                if each.monitor != self._monitor or each.min_delta or each.start_from_epoch:
                    raise ValueError(
                        "the checkpoint and the restored weights may be of different epochs, and "
                        f"filepath = {self._filepath!r} can hold the band of only one; give both "
                        "one monitor and no min_delta, or drop restore_best_weights, or drop this "
                        "tuner's monitor to keep the band of the restored weights"
                    )

    def _saves_the_best_epoch(self, callback: Any) -> bool:
        """Whether it is a checkpoint that keeps the weights of this tuner's best epoch."""
        if not (self._monitor and hasattr(callback, "save_best_only")):
            return False
        if callback.save_best_only:
            return bool(callback.monitor == self._monitor)
        return "{epoch" in str(callback.filepath)

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        logs = {} if logs is None else logs
        tuned = self._tuned()
        logs.update({f"val_{name}": value for name, value in tuned.figures.items()})
        self._fields = logs | {"epoch": epoch + 1}
        lacking = {self._monitor, *self._names_in_filepath()} - {None, *self._fields}
        if any(map(self._is_logged_by_validation, lacking)):
            return
        if self._monitor:
            value = self._sign * logs[as_choice("monitor", self._monitor, logs)]
            if not value > self._best:
                return
            self._best = value
        self._keep(tuned)

    def on_train_end(self, logs: dict[str, Any] | None = None) -> None:
        """Callbacks that are listed later may read the bands, or may replace the weights."""
        self._finish()
        _callbacks_of_fit().append(keras.callbacks.LambdaCallback(on_train_end=self._finish))

    def _finish(self, logs: dict[str, Any] | None = None) -> None:
        if self._fields and (self._is_layer_in_model() or not self._is_for_checkpoint):
            tuned = self._tuned()
            if not self._is_for_checkpoint:
                self._keep(tuned, saves=self._has_one_file())

    def _names_in_filepath(self) -> set[str]:
        named = {part[1] for part in Formatter().parse(self._filepath or "") if part[1]}
        return named - {"budget", "output"}

    def _has_one_file(self) -> bool:
        """For each budget and output. One that is named after its epoch stays with that epoch."""
        return self._filepath is not None and not self._names_in_filepath()

    def _is_logged_by_validation(self, name: Any) -> bool:
        """With ``validation_freq``, some epochs lack such a log."""
        return name.startswith("val_") and name.removeprefix("val_") in self._fields

    def _is_layer_in_model(self) -> bool:
        layer = self._layer
        return layer is not None and any(each is layer.weights[0] for each in self.model.weights)

    def _tuned(self) -> Epoch:
        tuned = tune(
            self._validation.samples(self.model),
            self._budgets,
            self._outputs,
            low_is_positive=self._low_is_positive,
        )
        if self._layer is not None and self._is_layer_in_model():
            self._layer.update(*tuned.bands.values())
        return tuned

    def _keep(self, tuned: Epoch, *, saves: bool = True) -> None:
        self.bands.update(bands_by_key(tuned, self._budgets))
        if self._layer is not None:
            self._layer.update(*tuned.bands.values())
        texts = {}
        for tag, bands in tuned.bands.items() if self._filepath and saves else ():
            for output, band in (bands if self._outputs else {"": bands}).items():
                fields = self._fields | {"budget": tag, "output": output}
                path = Path(str(self._filepath).format_map(fields))
                path.parent.mkdir(parents=True, exist_ok=True)
                about = BandRecord(rule=as_rule(self._budgets[tag]).to_dict())
                texts[path] = Output(band_file_text(band, about), BAND_FILE)
        write_whole(texts)


def _callbacks_of_fit() -> list[Any]:
    """The list that Keras is going through, which it gives no callback."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if isinstance(caller := frame.f_locals.get("self"), keras.callbacks.CallbackList):
            return caller.callbacks
    return []
