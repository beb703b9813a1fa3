"""One table of cases for the Rust, torch and Keras forms, with answers from plain loops."""

from dataclasses import dataclass

import numpy as np


def softmax(logits):
    exps = np.exp(logits - np.max(logits, axis=-1, keepdims=True), dtype=float)
    return exps / exps.sum(axis=-1, keepdims=True)


def binned_error(hits, confidence, bins, weights=None):
    weights = np.ones(len(hits)) if weights is None else weights
    number = np.minimum(np.floor(confidence * bins), bins - 1)
    error = 0.0
    for k in np.unique(number[weights > 0]):
        h, c, w = (column[number == k] for column in (hits, confidence, weights))
        error += w.sum() * abs(np.average(h, weights=w) - np.average(c, weights=w))
    return error / weights.sum()


def ece(labels, probabilities, bins=15, weights=None):
    p = probabilities.reshape(-1, probabilities.shape[-1])
    return binned_error(p.argmax(axis=1) == labels.ravel(), p.max(axis=1), bins, weights)


def brier(labels, probabilities):
    truth = np.eye(probabilities.shape[-1])[labels]
    return ((probabilities - truth) ** 2).sum(axis=-1) - 1


def decomposition(labels, p):
    truth, top = np.eye(p.shape[-1])[labels], p.argmax(axis=1)
    overall, group = truth.mean(axis=0), np.array([truth[top == g].mean(axis=0) for g in top])
    distances = [((group - other) ** 2).sum(axis=1).mean() for other in (overall, p)]
    return [-(overall**2).sum(), *distances]


def drawn(*shape, dtype=np.float32):
    rng = np.random.default_rng(shape)
    labels = rng.integers(0, shape[-1], shape[:-1])
    logits = rng.normal(size=shape) + 2 * np.eye(shape[-1])[labels]
    return labels, (2 * logits).astype(dtype)


LOGITS = {
    "two classes": drawn(130, 2),
    "ten classes": drawn(700, 10),
    "many classes": drawn(90, 131),
    "one row": drawn(1, 3),
    "sequences": drawn(6, 7, 4),
    "float16": drawn(70_000, 3, dtype=np.float16),
    "a float16 logit of 8": (np.array([0]), np.array([[8, 0]], np.float16)),
    "whole logits with ties": drawn(200, 4, dtype=np.int32),
    "impossible classes": (np.array([0, 2]), np.array([[0, -np.inf, 1], [-np.inf, 0, -np.inf]])),
    "logits that a softmax rounds into a tie": (
        np.array([1, 1]),
        np.float32([[0, 1e-9], [0, 0.1]]),
    ),
    "huge logits": (np.array([0, 0]), np.array([[1e30, 0], [-1e30, 1e30]], np.float32)),
}


def exact_softmax(logits):
    return softmax(logits.astype(float))


@dataclass
class Stream:
    """What a streaming metric is given, and what it must answer."""

    labels: object
    predictions: object
    ece: float
    brier: float
    weights: object = None
    from_logits: bool = False
    bins: int = 15

    def batches(self, size):
        for start in range(0, len(self.labels), size):
            columns = self.labels, self.predictions, self.weights
            yield [np.asarray(c)[start : start + size] if np.ndim(c) else c for c in columns]


def _stream(*shape, weights=None, encode=lambda labels: labels, from_logits=False):
    labels, logits = drawn(*shape)
    p, flat = exact_softmax(logits), None
    if weights is not None:
        aligned = np.reshape(weights, np.shape(weights)[: labels.ndim]).T
        flat = np.broadcast_to(aligned, labels.T.shape).T.ravel()
    answers = ece(labels, p, 15, flat), np.average(brier(labels, p).ravel(), weights=flat)
    given = logits if from_logits else p.astype(np.float32)
    return Stream(encode(labels), given, *answers, weights, from_logits)


_WEIGHTS = np.random.default_rng(0).integers(0, 5, (40, 5)) / 4
_SIGMOID = [1, 0, 0], [0.9, 0.2, 0.6], 0.3, -0.7266667
STREAMS = {
    "class numbers": _stream(40, 5),
    "logits": _stream(40, 5, from_logits=True),
    "a column of labels": _stream(40, 5, encode=lambda y: y[:, None]),
    "float labels": _stream(40, 5, encode=lambda y: y.astype(np.float32)),
    "one-hot labels": _stream(40, 5, encode=lambda y: np.eye(5)[y]),
    "soft rows": _stream(40, 5, encode=lambda y: 0.05 + 0.75 * np.eye(5)[y]),
    "boolean labels": _stream(40, 2, encode=lambda y: y == 1),
    "one weight": _stream(40, 5, weights=2.5),
    "weights": _stream(40, 5, weights=_WEIGHTS[:, 0]),
    "a column of weights": _stream(40, 5, weights=_WEIGHTS[:, :1]),
    "steps": _stream(40, 5, 3),
    "a weight for each step": _stream(40, 5, 3, weights=_WEIGHTS),
    "a weight for each sequence": _stream(40, 5, 3, weights=_WEIGHTS[:, 0]),
    "a vector of sigmoids": Stream(*_SIGMOID),
    "a column of sigmoids": Stream(_SIGMOID[0], np.c_[_SIGMOID[1]], *_SIGMOID[2:]),
    "sigmoid logits": Stream([1, 0, 0], np.log([9, 0.25, 1.5]), *_SIGMOID[2:], from_logits=True),
    "a soft binary label": Stream([[0.9]], [[0.9]], 0.1, -0.98),
    "NaN of weight 0": Stream([1, 0], [[0.1, 0.9], [np.nan] * 2], 0.1, -0.98, [1.0, 0.0]),
    "float32 0.7 stays in its bin": Stream(
        [1, 0], np.float32([0.7, 0.65]), 0.475, -0.4875, bins=10
    ),
    "certainty is in the last bin": Stream([0, 1], [1.0, 0.95], 0.475, 0.0025, bins=10),
}

_FAIR = [[0.5, 0.5]]
BAD_BATCHES = {
    "a label above the classes": ([2], _FAIR, None, "not a class"),
    "a negative label": ([-1], _FAIR, None, "not a class"),
    "a fractional class": ([0.5], [[0.2, 0.3, 0.5]], None, "not a class"),
    "a binary label of 2": ([2], [0.5], None, "not a probability"),
    "a negative weight": ([0], _FAIR, [-1.0], "negative"),
    "an infinite weight": ([0], _FAIR, [np.inf], "infinite"),
    "logits as probabilities": ([0], [[2.0, -1.0]], None, "not a probability"),
    "several classes at once": ([[1, 1]], [[0.9, 0.9]], None, "not one-hot"),
    "NaN": ([0], [[np.nan, 0.5]], None, "missing"),
}
