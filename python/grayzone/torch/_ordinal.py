"""Modules that turn a score into an ordered grade, and keep their thresholds in a checkpoint."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from torch import Tensor

from grayzone._inputs.arrays import as_ordered, contiguous, fits_float64, require_same_rows
from grayzone._inputs.scalars import as_count
from grayzone._types import Array, Floats
from grayzone.grades._criteria import CRITERIA, MOST_GRADES, Criterion
from grayzone.grades._search import Cuts, as_grades, best_cuts, checked_totals
from grayzone.torch._tensors import as_tensor, float64_device, keeping_dtype


class OrdinalThresholding(torch.nn.Module):
    """Gives each score a grade, by thresholds that it does not tune.

    A score that equals a threshold gets the lower grade, as in `torch.searchsorted`. Loading takes
    the checkpoint's dtype and bits, and casts of the model leave the thresholds alone.

    Parameters
    ----------
    num_classes : int
        The number of grades, from 2 to 256.

    Attributes
    ----------
    thresholds : Tensor
        The only buffer, which starts as ``num_classes - 1`` zeros.

    Examples
    --------
    >>> OrdinalThresholding(3)(torch.tensor([-1.0, 0.0, 1.0]))
    tensor([0, 0, 2])
    """

    thresholds: Tensor

    def __init__(self, num_classes: int) -> None:
        super().__init__()
        self.num_classes = as_count("num_classes", num_classes, 2, MOST_GRADES)
        self.register_buffer("thresholds", torch.zeros(self.num_classes - 1))

    def is_valid(self) -> bool:
        """Say whether the thresholds never decrease, and none is NaN."""
        return torch.equal(self.thresholds, self.thresholds.sort().values)

    def forward(self, scores: Tensor) -> Tensor:
        """Give each score's grade, as int64 on the scores' device."""
        scores = as_tensor("scores", scores)
        if not torch.compiler.is_compiling():
            self._require_usable(scores)
        is_narrow = scores.is_floating_point() and scores.dtype != torch.float64
        dtype = torch.promote_types(self.thresholds.dtype, torch.float32)
        dtype = dtype if is_narrow else torch.float64
        device = float64_device(scores.device) if dtype == torch.float64 else scores.device
        thresholds, values = (each.to(device).to(dtype) for each in (self.thresholds, scores))
        return torch.searchsorted(thresholds, values.contiguous()).to(scores.device)

    def tune_thresholds(
        self, *, scores: Tensor, labels: Tensor, available_thresholds: Tensor | None = None
    ) -> Tensor | None:
        """Do nothing. A subclass sets the thresholds here."""
        return None

    def _require_usable(self, scores: Tensor) -> None:
        if scores.isnan().any():
            as_ordered("scores", scores)  # which names the first NaN
        if not self.is_valid():
            raise ValueError(
                f"the thresholds {self.thresholds.tolist()} decrease or are NaN; tune them again, "
                "and leave them out of any averaging of weights"
            )

    def _load_from_state_dict(self, state_dict: Mapping[str, Any], prefix: str, *args: Any) -> None:
        saved = state_dict.get(f"{prefix}thresholds")
        if isinstance(saved, Tensor) and saved.shape == self.thresholds.shape:
            self._store(saved)
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _store(self, thresholds: Tensor) -> None:
        with torch.inference_mode(False):  # or nothing could later be copied into the buffer
            device = float64_device(self.thresholds.device)
            self.thresholds = thresholds.detach().to(device, copy=True)

    def _apply(self, fn: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any) -> Self:
        return super()._apply(keeping_dtype(fn), *args, **kwargs)


class OptimalOrdinalThresholdingViaDynamicProgramming(OrdinalThresholding):
    """The base of the modules that find their criterion's best thresholds exactly.

    Each subclass has a search of its own, which does not call `mean_cost`. For another criterion,
    subclass `OrdinalThresholding`.

    Attributes
    ----------
    direction : {"min", "max"}
        Whether the lowest or the highest value of the criterion is best.

    Examples
    --------
    >>> isinstance(MaxKappaOrdinalThresholding(3), OptimalOrdinalThresholdingViaDynamicProgramming)
    True
    """

    direction: ClassVar[Literal["min", "max"]]
    _criterion: ClassVar[Criterion]

    def __init_subclass__(cls, criterion: str | None = None, **more: Any) -> None:
        super().__init_subclass__(**more)
        if criterion is not None:
            cls._criterion, cls.direction = CRITERIA[criterion], CRITERIA[criterion].direction

    def tune_thresholds(
        self, *, scores: Tensor, labels: Tensor, available_thresholds: Tensor | None = None
    ) -> Tensor:
        """Set the best thresholds, and return the criterion that they reach.

        Parameters
        ----------
        scores, labels : Tensor
            Scores that rise with the grade, and grades from 0.
        available_thresholds : Tensor, optional
            Choose among these and both infinities. By default, any split of the scores will do.
        """
        grades, totals = self._grades(labels)
        values = _as_floats("scores", scores)
        require_same_rows(labels=grades, scores=values)
        # No threshold lies below minus infinity, so that score always gets grade 0.
        first_cut = int(values.min() == -np.inf)

        def search(keys: Array) -> Cuts:
            return best_cuts(self._criterion, contiguous(keys), grades, totals, first_cut=first_cut)

        if available_thresholds is None:
            cuts = search(values)
            thresholds = _between_scores(cuts, values.dtype)
        else:
            given = _as_floats("available_thresholds", available_thresholds)
            choices = np.union1d(given, np.array([-np.inf, np.inf], given.dtype))
            cuts = search(choices.searchsorted(values))  # the lowest choice at or above each score
            # A cut takes the choice of the highest score below it, or else minus infinity.
            thresholds = choices[[int(cuts.scores[k - 1]) if k else 0 for k in cuts.places]]
        self._store(torch.from_numpy(thresholds))
        return _on_device_of(scores, cuts.value)

    def mean_cost(self, *, labels: Tensor, preds: Tensor | int) -> Tensor:
        """Give the criterion for predicted grades, or for one grade that every row gets."""
        size, (grades, _) = self.num_classes, self._grades(labels)
        predicted = as_grades("preds", preds, size)
        if predicted.ndim:
            require_same_rows(labels=grades, preds=predicted)
        cell_of_row = grades.ravel().astype(np.intp) * size + predicted.ravel()
        cells = np.bincount(cell_of_row, minlength=size**2).reshape(size, size)
        return _on_device_of(labels, float(self._criterion.value(contiguous(cells))))

    def best_constant_output_classifier(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Give the criterion of the best single grade for every row, and that grade."""
        totals, criterion = self._grades(labels)[1], self._criterion
        values = [float(criterion.value(np.outer(totals, each))) for each in np.eye(len(totals))]
        # Kappa is 0 for every grade, and rounding should not choose among those.
        best = (np.argmin if self.direction == "min" else np.argmax)(np.round(values, 12))
        return _on_device_of(labels, values[best]), _on_device_of(labels, int(best))

    def _grades(self, labels: Tensor) -> tuple[Array, Floats]:
        if not hasattr(self, "_criterion"):
            raise TypeError(
                f"{type(self).__name__} has no criterion; use a module such as "
                "MaxKappaOrdinalThresholding, or subclass OrdinalThresholding"
            )
        grades = as_grades("labels", labels, self.num_classes)
        return grades, checked_totals(self._criterion, "labels", grades, None, self.num_classes)


def _as_floats(name: str, values: Any) -> Array:
    """float32 if that holds every value of the type, and otherwise float64."""
    if not fits_float64(array := as_ordered(name, values)):
        raise ValueError(f"{name} has values that float64 would round; convert them first")
    return array.astype(np.promote_types(array.dtype, np.float32), copy=False)


def _between_scores(cuts: Cuts, dtype: np.dtype[Any]) -> Array:
    """For each cut, a threshold that is at least the score below it and under the score above."""
    scores, places = np.r_[-np.inf, cuts.scores, np.inf], np.array(cuts.places)
    low, high = scores[places], scores[places + 1]
    with np.errstate(invalid="ignore"):
        middle = (low / 2 + high / 2).astype(dtype)
    inside = np.where((low <= middle) & (middle < high), middle, low)
    return np.where(places == len(cuts.scores), np.inf, inside).astype(dtype)


def _on_device_of(other: Any, value: float) -> Tensor:
    return torch.tensor(value, device=other.device if isinstance(other, Tensor) else None)


_Optimal = OptimalOrdinalThresholdingViaDynamicProgramming


class MaxAccuracyOrdinalThresholding(_Optimal, criterion="accuracy"):
    """Tunes its thresholds for the highest accuracy.

    Examples
    --------
    >>> module = MaxAccuracyOrdinalThresholding(3)
    >>> module.tune_thresholds(scores=torch.arange(5.0), labels=torch.tensor([0, 1, 0, 1, 2]))
    tensor(0.8000)
    """


class MinAbsoluteErrorOrdinalThresholding(_Optimal, criterion="absolute_error"):
    """Tunes its thresholds for the lowest mean absolute error.

    Examples
    --------
    >>> module = MinAbsoluteErrorOrdinalThresholding(3)
    >>> module.tune_thresholds(scores=torch.arange(5.0), labels=torch.tensor([0, 1, 0, 1, 2]))
    tensor(0.2000)
    """


class MaxMacroRecallOrdinalThresholding(_Optimal, criterion="macro_recall"):
    """Tunes its thresholds for the highest mean of the grades' recalls.

    Examples
    --------
    >>> module = MaxMacroRecallOrdinalThresholding(3)
    >>> module.tune_thresholds(scores=torch.arange(5.0), labels=torch.tensor([0, 1, 0, 1, 2]))
    tensor(0.8333)
    """


class MaxMacroPrecisionOrdinalThresholding(_Optimal, criterion="macro_precision"):
    """Tunes its thresholds for the highest mean of the grades' precisions.

    Examples
    --------
    >>> module = MaxMacroPrecisionOrdinalThresholding(3)
    >>> module.tune_thresholds(scores=torch.arange(5.0), labels=torch.tensor([0, 1, 0, 1, 2]))
    tensor(0.8889)
    """


class MaxMacroF1OrdinalThresholding(_Optimal, criterion="macro_f1"):
    """Tunes its thresholds for the highest mean of the grades' F1 scores.

    Examples
    --------
    >>> module = MaxMacroF1OrdinalThresholding(3)
    >>> module.tune_thresholds(scores=torch.arange(5.0), labels=torch.tensor([0, 1, 0, 1, 2]))
    tensor(0.8222)
    """


class MaxKappaOrdinalThresholding(_Optimal, criterion="kappa"):
    """Tunes its thresholds for the highest kappa with quadratic weights.

    Examples
    --------
    >>> module = MaxKappaOrdinalThresholding(3)
    >>> module.tune_thresholds(scores=torch.arange(5.0), labels=torch.tensor([0, 1, 0, 1, 2]))
    tensor(0.8387)
    """
