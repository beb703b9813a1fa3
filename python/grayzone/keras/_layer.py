"""The decision as part of a model.

jax has no float64 by default, so a variable cannot hold a threshold as such. Each oriented
threshold is a row of float32 numbers instead, from which it can be multiplied out exactly.
"""

import math
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from grayzone._band import (
    Band,
    band_from,
    band_record,
    in_own_units,
    oriented_band,
    thresholds_in,
)
from grayzone._band_list import GivenBands, first_bands, next_bands
from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.direction import oriented
from grayzone.keras._tensors import Tensor, cast, dtype_of, shape_of

_FOR_FLOAT32, _ZERO_REACHES = 0, 1
_TERMS = range(2, 5)
"""They add up to the significand."""
_FACTORS = range(5, 14)
"""Powers of two, which scale it."""
_SIGNED = _FACTORS[-1]
"""This factor also has the sign that orients the scores."""
_MOST_EXPONENT = 120


@keras.saving.register_keras_serializable("grayzone")
class BandLayer(keras.layers.Layer):
    """Turns scores into decisions, as `grayzone.Band.decide` does, and NaN into indeterminate.

    It gives 0 for negative, 1 for positive and 2 for indeterminate, as int32. With several bands,
    the last axis of the scores has one for each, or one that they share. The thresholds are a
    weight that no training, averaging or dtype policy changes.

    Parameters
    ----------
    bands : Band, or sequence or dict of Band, or int
        One for each output. A number gives that many, which leave everything indeterminate until
        they are tuned or loaded.
    **kwargs
        As for any Keras layer.

    Examples
    --------
    >>> layer = BandLayer([gz.Band(0.2, 0.7), gz.Band(0.5, 0.5)])
    >>> np.asarray(layer(np.float32([[0.1, 0.1], [0.6, 0.6]]))).tolist()
    [[0, 0], [2, 1]]
    """

    def __init__(self, bands: GivenBands | int = 1, **kwargs: Any) -> None:
        super().__init__(**{"autocast": False, **kwargs})
        listed, self._names = first_bands(bands)
        self.supports_masking = True
        self._parts = self.add_weight(
            shape=(2, _FACTORS.stop, len(listed)),
            initializer=lambda shape, dtype: ops.convert_to_tensor(_encoded(listed)),
            dtype="float32",
            trainable=False,
            autocast=False,
            name="thresholds",
        )
        self.built = True

    @property
    def bands(self) -> tuple[Band, ...]:
        """The band of each output."""
        parts = to_numpy("the thresholds", self._parts.value).astype(np.float64)
        are_low = parts[0, _SIGNED] < 0
        return tuple(map(in_own_units, map(Band, *map(_multiplied_out, parts)), are_low))

    def update(self, bands: GivenBands) -> None:
        """Replace the bands with the same number of new ones.

        Examples
        --------
        >>> layer = BandLayer()
        >>> layer.update(gz.Band(0.2, 0.7))
        >>> layer.bands
        (Band(lower=0.2, upper=0.7),)
        """
        self._parts.assign(_encoded(next_bands(bands, self._parts.shape[-1], self._names)))

    def __call__(self, scores: Any, **kwargs: Any) -> Any:
        if isinstance(scores, dict):
            raise ValueError("scores is a dict; concatenate the heads, in the order of the bands")
        if isinstance(scores, np.ndarray) and keras.backend.backend() != "jax":
            scores = ops.convert_to_tensor(scores, scores.dtype.name)  # Keras would round float64
        return super().__call__(scores, **kwargs)

    def call(self, scores: Tensor) -> Tensor:
        self._decided_shape(shape_of(scores))
        parts = ops.convert_to_tensor(self._parts)
        lower, upper = (parts[k, :, 0] if self._parts.shape[-1] == 1 else parts[k] for k in (0, 1))
        is_called_negative = ~_reaches(scores, lower) & ~ops.isnan(scores)
        return 2 - 2 * cast(is_called_negative, "int32") - cast(_reaches(scores, upper), "int32")

    def compute_output_spec(self, scores: Any) -> Any:
        return keras.KerasTensor(self._decided_shape(shape_of(scores)), "int32")

    def _decided_shape(self, shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        if (size := self._parts.shape[-1]) == 1:
            return shape
        if not shape or shape[-1] not in (None, 1, size):
            raise ValueError(
                f"scores has shape {shape}; pass a last axis of {size} outputs, "
                "or of 1 for a score that all the bands share"
            )
        return *shape[:-1], size

    def get_config(self) -> dict[str, Any]:
        bands = list(map(band_record, self.bands))
        return {**super().get_config(), "bands": bands, "outputs": self._names and [*self._names]}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        others = {name: value for name, value in config.items() if name not in ("bands", "outputs")}
        bands = [band_from(record) for record in config["bands"]]
        names = config["outputs"]
        return cls(dict(zip(names, bands, strict=True)) if names else bands, **others)


def _encoded(bands: list[Band]) -> Any:
    """Shape (2, parts, outputs), with the lower thresholds first."""
    rows = [
        [*map(_parts_of, (high.lower, high.upper), thresholds_in(high, "float32"))]
        for high in map(oriented_band, bands)
    ]
    parts = np.array(rows, np.float32).transpose(1, 2, 0).copy()
    parts[:, _SIGNED] *= [oriented(1, band.low_is_positive) for band in bands]
    return parts


def _parts_of(threshold: float, for_float32: float) -> list[float]:
    rest, exponent = math.frexp(threshold)
    parts = [for_float32, float(threshold <= 0)]
    for _ in _TERMS:
        parts.append(float(np.float32(rest)))
        rest = rest - parts[-1] if math.isfinite(rest) else 0
    for _ in _FACTORS:
        step = max(-_MOST_EXPONENT, min(exponent, _MOST_EXPONENT))
        parts.append(2.0**step)
        exponent -= step
    return parts


def _multiplied_out(parts: Tensor) -> Tensor:
    return math.prod((abs(parts[k]) for k in _FACTORS), start=sum(parts[k] for k in _TERMS))


def _reaches(scores: Tensor, parts: Tensor) -> Tensor:
    """Whether the oriented scores reach the thresholds. Infinity is the extreme finite value."""
    given = dtype_of(scores)
    is_narrow = given != "float64" and "float" in given
    if is_narrow or (given != "float64" and keras.backend.backend() == "jax"):
        dtype, thresholds = "float32", parts[_FOR_FLOAT32]
    else:
        dtype, thresholds = "float64", _multiplied_out(cast(parts, "float64"))
    wide = cast(scores, dtype) * cast(ops.sign(parts[_SIGNED]), dtype)
    limit = ops.convert_to_tensor(
        float(np.finfo(given if given == "float16" else dtype).max), dtype
    )
    # Plain operators keep float64, which Keras's own would narrow.
    is_high, is_low, is_zero = wide > limit, wide < -limit, wide == 0
    return (
        (is_high & (limit >= thresholds))
        | (is_low & (-limit >= thresholds))
        | (is_zero & (parts[_ZERO_REACHES] > 0))  # some backends read a tiny threshold as 0
        | (~(is_high | is_zero) & (wide >= thresholds))
    )
